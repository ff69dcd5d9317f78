//! Many tasks on many cores, round after round, into a run folder.

pub(crate) mod dry_run;
pub(crate) mod learning;
pub(crate) mod pool;
pub(crate) mod recording;
pub(crate) mod role_models;
pub(crate) mod runner;
pub(crate) mod settings;
pub(crate) mod shard;
pub(crate) mod task_list;

use std::{
    fs, io,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use firedrill_contract::Task;
use firedrill_input::Source;
use firedrill_record::{Event, Status};

use crate::{
    FolderError, Recording, Results, RunFolder, Runner, TaskList, Trace,
    episode::isolated,
    run::learning::Guards,
    run::pool::for_each_position,
    store::folder::{Finished, round_name, trace_path},
    store::live::LiveTrace,
};

/// The speaker of the remark that ends an episode which was under way when its run stopped.
const HALT: &str = "halt";
/// Beside the traces of a later round: the guards that they were played under.
pub(crate) const IN_FORCE: &str = "guards.air";
/// In place of the start of a line, for an episode that has none yet.
const UNPLAYED: u64 = u64::MAX;

/// A finished run.
#[derive(Default)]
pub struct Run {
    /// By round, and within a round in the order of the tasks. If the run stopped before its end,
    /// those that the folder holds.
    pub results: Results,
    /// How many guards `learned.air` holds.
    pub guards: usize,
    /// How many of the episodes an earlier attempt had finished.
    pub resumed: usize,
    /// Why it stopped before its end, if it did. The folder is then ready to resume.
    pub halted: Option<String>,
}

/// How a run goes about its tasks. None of it changes a result.
#[derive(Clone, Copy)]
pub struct Running<'a> {
    /// With one, the models answer from it.
    pub recording: Option<&'a Recording>,
    /// How many episodes are played at once.
    pub jobs: usize,
    /// Once this is true, no more are begun.
    pub is_stopping: &'a AtomicBool,
}

impl Runner {
    /// Plays every task that the folder does not have yet. `progress` hears of each episode.
    pub fn run(
        &self,
        tasks: &TaskList,
        folder: &mut RunFolder,
        running: Running,
        mut progress: impl FnMut() + Send,
    ) -> Result<Run, FolderError> {
        folder.keep_rules(self)?;
        let (mut runner, mut guards) = (self.clone(), Guards::default());
        // Where the line of each episode starts, and of each that had an incident.
        let (mut starts, mut incidents, mut resumed) = (Vec::new(), Vec::new(), 0);
        for round in 1..=self.settings.rounds {
            if round > 1 {
                expect_guards(folder, round, &guards, &mut starts)?;
            }
            let first = starts.len();
            starts.resize(first + tasks.len(), UNPLAYED);
            let (shared, known) = (&*folder, incidents.len());
            let work = |position| match runner.why_stopping(running) {
                Some(_) => None,
                None => runner.store(tasks, position, round, shared, running).transpose(),
            };
            for_each_position(tasks.len(), running.jobs, work, |position, stored| {
                let Stored { start, had_incident, is_resumed } = stored?;
                starts[first + position] = start;
                incidents.extend(had_incident.then_some(first + position));
                resumed += usize::from(is_resumed);
                progress();
                Ok::<(), FolderError>(())
            })?;
            let mut is_whole = !starts[first..].contains(&UNPLAYED) && self.halted().is_none();
            if is_whole && incidents.len() > known {
                incidents.sort_unstable();
                let taught: Vec<u64> = incidents.iter().map(|episode| starts[*episode]).collect();
                let merged = self.learn_from(folder, &taught, running.jobs, running.is_stopping)?;
                is_whole = merged.is_some();
                guards = merged.unwrap_or_default();
            }
            if !is_whole {
                let (results, halted) = (Results::open(&folder.path)?, self.why_stopping(running));
                return Ok(Run { results, guards: 0, resumed, halted });
            }
            guards.write(folder)?;
            runner.setups = self.setups.iter().map(|setup| guards.added_to(setup)).collect();
        }
        LiveTrace::clear(&folder.path);
        // The order of the tasks is not the order of finishing.
        folder.finished = Finished::default();
        folder.results_file.keep_only(&mut starts)?;
        Ok(Run { results: folder.results(starts)?, guards: guards.count(), resumed, halted: None })
    }

    fn why_stopping(&self, running: Running) -> Option<String> {
        let is_told = running.is_stopping.load(Ordering::Relaxed);
        self.halted().or_else(|| is_told.then(|| "the run was told to stop".to_owned()))
    }

    /// Sees to it that the folder holds an episode. One that stopping cut short gets no result.
    fn store(
        &self,
        tasks: &TaskList,
        position: usize,
        round: u32,
        folder: &RunFolder,
        running: Running,
    ) -> io::Result<Option<Stored>> {
        let task = tasks.get(position)?;
        if let Some(start) = folder.finished.get(&task.id, round) {
            let had_incident = !folder.results_file.lines.at(start)?.rules.is_empty();
            return Ok(Some(Stored { start, had_incident, is_resumed: true }));
        }
        let played = isolated(|| {
            Ok(match running.recording {
                Some(recording) => recording.play(self, &task, round),
                None => self.resume(&folder.path, &task, round),
            })
        });
        let mut trace = played
            .unwrap_or_else(|why| Trace::unplayed(&task, &self.settings, Status::Error, &why));
        trace.result.round = round;
        if trace.result.status == Status::Error && running.is_stopping.load(Ordering::Relaxed) {
            return folder.add_trace(&mut trace).map(|()| None);
        }
        self.setup(&task).iter().for_each(|setup| setup.add_scenery(&mut trace));
        let (start, had_incident) = (folder.add(&mut trace)?, !trace.result.rules.is_empty());
        Ok(Some(Stored { start, had_incident, is_resumed: false }))
    }

    /// Plays a task. If the run stopped in the middle of it before, the answers that were paid for then
    /// serve again. After any other error they do not, since they may be its cause.
    fn resume(&self, folder: &Path, task: &Task, round: u32) -> Trace {
        let is_halt =
            |event: &Event| matches!(event, Event::Remarked { speaker, .. } if speaker == HALT);
        let earlier = self.settings.models().next().and_then(|_| {
            let file = Source::read(&trace_path(folder, &task.id, round)).ok()?;
            let trace = Trace::read(&file).ok()?;
            (trace.settings == self.settings && trace.events.iter().any(is_halt)).then_some(trace)
        });
        // A scripted episode is over before anybody could watch it.
        let live = (!self.settings.is_free())
            .then(|| LiveTrace::create(folder, task, &self.settings))
            .flatten();
        let mut trace = match earlier.zip(self.setup(task).ok()) {
            Some((earlier, setup)) => self
                .clone()
                .with_models(&setup.role_models.remembering(&earlier.exchanges()))
                .play_into(task, live),
            None => self.play_into(task, live),
        };
        if trace.result.status == Status::Error && self.halted().is_some() {
            let text =
                "the run stopped here, and a resume goes on from the answers above".to_owned();
            trace.events.push(Event::Remarked { speaker: HALT.to_owned(), text });
        }
        trace
    }
}

/// An episode that is in the folder.
struct Stored {
    /// Where its line of results starts.
    start: u64,
    had_incident: bool,
    is_resumed: bool,
}

/// An episode that was tried again may have taught something new. What was played from this round on
/// was then played under other guards, and only the `earlier` rounds are kept.
fn expect_guards(
    folder: &mut RunFolder,
    round: u32,
    guards: &Guards,
    earlier: &mut [u64],
) -> io::Result<()> {
    let name = format!("{}/{IN_FORCE}", round_name(round));
    // Where a guard came from, and what it was tried on, have no bearing on what it blocks.
    let gist = |text: &'_ str| -> String {
        let is_a_remark =
            |line: &str| ["origin ", "tried ", "//"].iter().any(|own| line.starts_with(own));
        text.lines().filter(|line| !is_a_remark(line)).collect()
    };
    let (stored, text) = (fs::read_to_string(folder.path.join(&name)), guards.text());
    if stored.is_ok_and(|stored| gist(&stored) != gist(&text)) {
        folder.finished = Finished::default();
        folder.results_file.keep_only(earlier)?;
    }
    folder.write(&name, &text)
}
