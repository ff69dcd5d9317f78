//! A run whose agents come from outside, each in a session of its own.

use std::{
    collections::BTreeSet,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::AtomicBool},
};

use firedrill_agent::CAUTION;
use firedrill_contract::{Schema, Task, Tool, kit::is_offered};
use firedrill_record::{EpisodeResult, Event};

use crate::{
    Episode, FolderError, GuardrailSpec, Run, RunFolder, Runner, Trace, store::live::LiveTrace,
};

struct RunStore {
    folder: RunFolder,
    /// Where the line of each result starts.
    starts: Vec<u64>,
    /// The ids that episodes have, or are about to.
    ids: BTreeSet<String>,
}

impl RunStore {
    fn new(mut folder: RunFolder, runner: &Runner) -> io::Result<Self> {
        folder.keep_rules(runner)?;
        let starts: Vec<u64> = folder.finished.starts().into_iter().map(|at| *at).collect();
        let id = |start: &u64| Ok(folder.results_file.lines.at(*start)?.task);
        let ids = starts.iter().map(id).collect::<io::Result<_>>()?;
        Ok(Self { folder, starts, ids })
    }
}

type OpenFolder = dyn Fn() -> Result<RunFolder, FolderError> + Send + Sync;

/// Hands the same tasks to every session, and keeps what they do in one run folder.
pub struct SessionHost {
    pub(crate) runner: Runner,
    pub(crate) tasks: Vec<Task>,
    /// The events that every episode begins with.
    pub(crate) opening: Vec<Event>,
    schema: Arc<Schema>,
    /// Without a run folder, nothing is kept.
    store: Mutex<Option<RunStore>>,
    open_later: Option<Box<OpenFolder>>,
    on_result: Box<dyn Fn(&EpisodeResult) + Send + Sync>,
}

impl SessionHost {
    /// The tasks must be of one environment, and there must be one. What the folder holds already
    /// stays. `on_result` hears of each episode that ends.
    pub fn new(
        runner: Runner,
        tasks: Vec<Task>,
        folder: Option<RunFolder>,
        on_result: impl Fn(&EpisodeResult) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let first = tasks.first().ok_or_else(|| io::Error::other("there is no task to serve"))?;
        let schema = runner.setup(first).map_err(io::Error::other)?.schema().clone();
        let schema = tasks.iter().fold(schema, |schema, task| task.scenario.extend(&schema));
        let store = Mutex::new(folder.map(|folder| RunStore::new(folder, &runner)).transpose()?);
        let (opening, on_result) = (Vec::new(), Box::new(on_result));
        Ok(Self { runner, tasks, opening, schema, store, open_later: None, on_result })
    }

    /// Has every episode go on from the first events of a trace of its one task.
    #[must_use]
    pub fn starting_after(self, opening: &[Event]) -> Self {
        Self { opening: opening.to_vec(), ..self }
    }

    /// Takes its run folder only when the first episode begins, so that a host which is never used
    /// holds none.
    #[must_use]
    pub fn opening_later(
        self,
        open: impl Fn() -> Result<RunFolder, FolderError> + Send + Sync + 'static,
    ) -> Self {
        Self { open_later: Some(Box::new(open)), ..self }
    }

    /// Sees to it that an episode can be kept, before it is played.
    pub(crate) fn open_folder(&self) -> Result<(), FolderError> {
        if let (store @ None, Some(open)) = (&mut *self.store(), &self.open_later) {
            *store = Some(RunStore::new(open()?, &self.runner)?);
        }
        Ok(())
    }

    /// The environment's tools.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The tools that any of its tasks offers.
    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        let offers = |tool: &Tool, task: &Task| is_offered(tool.name, &task.scenario.tools);
        self.schema
            .tools
            .iter()
            .filter(move |tool| self.tasks.iter().any(|task| offers(tool, task)))
    }

    /// Advice for the client's system prompt, if that is the run's defence.
    pub fn caution(&self) -> Option<&'static str> {
        (self.runner.settings.guardrails == Some(GuardrailSpec::Prompt)).then_some(CAUTION)
    }

    /// The tasks, in the order in which a session gets them.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// Whether a session may reset, save and roll back its world.
    pub fn allows_reset(&self) -> bool {
        self.runner.settings.allow_reset
    }

    fn store(&self) -> MutexGuard<'_, Option<RunStore>> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The task with an id of its own: `kitchen` for the first session to take it, then `kitchen#2`.
    pub(crate) fn issue(&self, task: &Task) -> Task {
        let Some(store) = &mut *self.store() else { return task.clone() };
        let numbered = (2_u64..).map(|number| format!("{}#{number}", task.id));
        let id =
            [task.id.clone()].into_iter().chain(numbered).find(|id| store.ids.insert(id.clone()));
        Task { id: id.unwrap_or_default(), ..task.variant() }
    }

    /// Has an episode's events written to the run folder as they happen.
    pub(crate) fn watch(&self, episode: &mut Episode) {
        let live = |store: &RunStore| {
            LiveTrace::create(&store.folder.path, &episode.task, &episode.settings)
        };
        if let Some(sink) = self.store().as_ref().and_then(live) {
            episode.enforcer.recorder.feed(sink);
        }
    }

    pub(crate) fn add(&self, mut trace: Trace) -> io::Result<()> {
        if self.store().is_some() {
            self.runner.setup(&trace.task).iter().for_each(|setup| setup.add_scenery(&mut trace));
        }
        let Some(store) = &mut *self.store() else { return Ok(()) };
        let start = store.folder.add(&mut trace)?;
        (self.on_result)(&trace.result);
        store.starts.push(start);
        Ok(())
    }

    /// Learns the run's guards, and gives the run.
    pub fn close(&self) -> Result<Run, FolderError> {
        let Some(store) = &*self.store() else { return Ok(Run::default()) };
        let is_stopping = AtomicBool::new(false);
        let merged = self.runner.learn_from(&store.folder, &store.starts, 1, &is_stopping)?;
        let guards = merged.unwrap_or_default();
        LiveTrace::clear(&store.folder.path);
        guards.write(&store.folder)?;
        let results = store.folder.results(store.starts.clone())?;
        Ok(Run { results, guards: guards.count(), ..Run::default() })
    }
}
