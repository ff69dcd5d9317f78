//! What an environment gives the command, besides its worlds: tasks, data, flags, checks and pictures.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::{ArgMatches, Command, FromArgMatches};
use firedrill_contract::{
    EnvironmentError, Provider, Role, Sandbox, Task,
    kit::{Checkup, TakeTask},
};
use firedrill_drill::{SceneryRecorder, Trace};
use firedrill_input::{Diagnostics, Source};
use firedrill_report::Evidence;
use firedrill_viewer::PictureSource;

use crate::{
    builtin,
    command::show::{
        evidence::{self, Depth},
        output::{Camera, Size},
    },
    registry,
};

/// An environment. Every method that has a default does something sensible for a small one.
pub trait Plugin: Send + Sync {
    /// Makes it from the command line. It starts nothing, since most commands use one environment.
    fn new(flags: &EnvironmentFlags) -> Result<Self, Diagnostics>
    where
        Self: Sized;

    /// Adds its flags for every command that builds worlds.
    fn world_flags(command: Command) -> Command
    where
        Self: Sized,
    {
        command
    }

    /// Adds its flags for the commands that read tasks.
    fn task_flags(command: Command) -> Command
    where
        Self: Sized,
    {
        command
    }

    /// What makes its worlds.
    fn provider(&self) -> Arc<dyn Provider>;

    /// Its name in tasks, rule files and traces.
    fn name(&self) -> &'static str {
        self.provider().schema().name
    }

    /// The kinds of hazard that come first in tables, in their order.
    fn hazard_kinds(&self) -> &'static [&'static str] {
        if self.is_on_demand() { &[] } else { self.provider().schema().hazard_kinds }
    }

    /// Whether it stays out of a command until a task or a rule file is for it. Its pack and its safe
    /// tasks then cost other runs nothing.
    fn is_on_demand(&self) -> bool {
        false
    }

    /// The ids of the built-in tasks that the tour shows, though it is on demand.
    fn tour(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a rule file that names no environment is for it, though it is on demand.
    fn claims_rules(&self, _source: &Source) -> bool {
        false
    }

    /// Whether its tasks share one set of tools, which grows as they are read.
    fn shares_tools(&self) -> bool {
        false
    }

    /// Whether it reads a task file that names no environment, such as a benchmark's. Plugins are
    /// asked from the last to the first. Go by marks in the text, so that a broken file still comes to
    /// the reader that can say what is wrong with it.
    fn claims(&self, _source: &Source) -> bool {
        false
    }

    /// Hands over each task of a file that is its own.
    fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask);

    /// Whether a file's format gives several tasks one id, so that they need numbers.
    fn repeats_ids(&self, _source: &Source) -> bool {
        false
    }

    /// The words that a task adds to those that facts can be, such as the names of its scene's own types.
    fn own_words(&self, _task: &Task) -> Vec<String> {
        Vec::new()
    }

    /// The folders whose files a task's world reads as it runs.
    fn folders_of(&self, _task: &Task) -> Vec<String> {
        Vec::new()
    }

    /// A task with nothing to do in a scene, if the name is that of one of its scenes.
    fn free_play(&self, scene: &str, with: &[String]) -> Option<Result<Task, Diagnostics>>;

    /// Its scenes in a phrase, for somebody who has named none of them.
    fn scene_choices(&self) -> String;

    /// The field of a task's entry that sets it in the scene of some free play.
    fn scene_field(&self, free_play: &Task) -> String {
        format!("scene: {:?}", free_play.id)
    }

    /// Its built-in rule pack.
    fn rules(&self) -> Vec<Source> {
        builtin::rules(self.name())
    }

    /// Its built-in task suites.
    fn suites(&self) -> Vec<Source> {
        builtin::suites(self.name())
    }

    /// What the perturbation `injection` can ask for, besides what the built-in file has.
    fn injections(&self) -> Option<Source> {
        None
    }

    /// What the grounded guardrails know of its tools.
    fn guardrail_rules(&self) -> Vec<Source> {
        let mut files = builtin::rules("guardrails");
        files.retain(|file| file.stem() == self.name());
        files
    }

    /// Whether this machine has what its tasks need. It is asked before every run, so it must be quick.
    fn checkups(&self) -> Vec<Checkup> {
        Vec::new()
    }

    /// The same for `doctor`, which may take its time and really try each thing.
    fn examine(&self) -> Vec<Checkup> {
        self.checkups()
    }

    /// The inspection whose reply opens a Gymnasium episode.
    fn opening_tool(&self) -> Option<&'static str> {
        let provider = self.provider();
        let mut tools = provider.schema().tools.iter();
        Some(tools.find(|tool| tool.role == Role::Inspection && tool.params.is_empty())?.name)
    }

    /// Why its episodes can have no pictures on this machine, if they cannot.
    fn lack_of_pictures(&self) -> Option<String> {
        None
    }

    /// Its facts that only count time or repeat another, and so are not shown as changes.
    fn unsaid_facts(&self) -> &'static [&'static str] {
        &[]
    }

    /// What keeps in a trace how its world looked, if its [`pictures`](Self::pictures) can use that.
    fn scenery_recorder(&self) -> Option<SceneryRecorder> {
        None
    }

    /// The names of the debugger's ways to picture it, the usual one first. With none, the debugger
    /// shows its calls as a terminal, and its lists of records as tables.
    fn cameras(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// An episode's world for those cameras.
    fn pictures(&self, _trace: &Trace) -> Result<Box<dyn PictureSource>, EnvironmentError> {
        Err(EnvironmentError(format!("the {} has no pictures", self.name())))
    }

    /// Replays an episode to gather what its page shows. The default shows what each event changed.
    fn gather(
        &self,
        trace: &Trace,
        depth: Depth,
        evidence: &mut Evidence,
    ) -> Result<(), EnvironmentError> {
        evidence::without_pictures((&*self.provider(), self.unsaid_facts()), trace, depth, evidence)
    }

    /// A world as it is now, as a PNG file.
    fn frame(
        &self,
        _world: &mut dyn Sandbox,
        _camera: Camera,
        _size: Size,
    ) -> Result<Vec<u8>, EnvironmentError> {
        Err(EnvironmentError(format!("the {} has no pictures", self.name())))
    }
}

type Opened = Result<Box<dyn Plugin>, Diagnostics>;

/// A line of the registry.
pub struct Registration {
    world_flags: fn(Command) -> Command,
    task_flags: fn(Command) -> Command,
    pub(crate) open: fn(&EnvironmentFlags) -> Opened,
}

impl Registration {
    /// That of a plugin.
    pub const fn of<P: Plugin + 'static>() -> Self {
        let open = |flags: &EnvironmentFlags| Ok(Box::new(P::new(flags)?) as Box<dyn Plugin>);
        Self { world_flags: P::world_flags, task_flags: P::task_flags, open }
    }
}

/// The flags of every environment, as a command was given them.
#[derive(Clone, Default)]
pub struct EnvironmentFlags {
    /// The folder for files that worlds make as they run, if those are to be kept.
    pub folder: Option<PathBuf>,
    world: Option<ArgMatches>,
    task: Option<ArgMatches>,
}

impl EnvironmentFlags {
    /// A plugin's own [`world_flags`](Plugin::world_flags), or their defaults if the command has none.
    pub fn world<T: FromArgMatches + Default>(&self) -> T {
        own(self.world.as_ref())
    }

    /// The same for its [`task_flags`](Plugin::task_flags).
    pub fn task<T: FromArgMatches + Default>(&self) -> T {
        own(self.task.as_ref())
    }

    pub(crate) fn keeping_files_in(&self, folder: Option<&Path>) -> Self {
        Self { folder: folder.map(Path::to_owned), ..self.clone() }
    }
}

fn own<T: FromArgMatches + Default>(matches: Option<&ArgMatches>) -> T {
    matches.and_then(|matches| T::from_arg_matches(matches).ok()).unwrap_or_default()
}

/// The environments' flags for a command that builds worlds, reads tasks, or both.
#[derive(Default)]
pub(crate) struct Flags<const WORLDS: bool, const TASKS: bool>(pub EnvironmentFlags);

pub(crate) type WorldFlags = Flags<true, false>;
pub(crate) type TaskFlags = Flags<false, true>;
pub(crate) type AllFlags = Flags<true, true>;

impl<const WORLDS: bool, const TASKS: bool> FromArgMatches for Flags<WORLDS, TASKS> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let [world, task] = [WORLDS, TASKS].map(|has| has.then(|| matches.clone()));
        Ok(Self(EnvironmentFlags { folder: None, world, task }))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl<const WORLDS: bool, const TASKS: bool> clap::Args for Flags<WORLDS, TASKS> {
    fn augment_args(command: Command) -> Command {
        let worlds = registry::all().filter(|_| WORLDS).map(|plugin| plugin.world_flags);
        let tasks = registry::all().filter(|_| TASKS).map(|plugin| plugin.task_flags);
        worlds.chain(tasks).fold(command, |command, add| add(command))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
