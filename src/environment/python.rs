//! A world in Python as a plugin.

use std::{path::PathBuf, sync::Arc, time::Duration};

use clap::{Args, Command};
use firedrill_contract::{Provider, Task, kit::TakeTask};
use firedrill_input::{Diagnostic, Diagnostics, Source};
use firedrill_services::{PYTHON, PythonWorld, is_log};

use crate::{
    builtin,
    plugin::{EnvironmentFlags, Plugin},
};

const USUAL_PATIENCE_SECONDS: u64 = 60;

#[derive(Args, Default)]
struct PythonFlags {
    /// A world in Python: FILE.py, FILE.py:CLASS or MODULE:CLASS
    #[arg(long, value_name = "CLASS")]
    world: Option<String>,
    /// The Python that runs it [default: the one beside this command, or else `python3`]
    #[arg(long, value_name = "PROGRAM", requires = "world")]
    python: Option<PathBuf>,
    /// How long it may go without answering before its episode ends in `error` [default: 60]
    #[arg(long, value_name = "SECONDS", requires = "world", value_parser = clap::value_parser!(u64).range(1..=3600))]
    world_timeout: Option<u64>,
}

pub struct PythonPlugin {
    world: Arc<PythonWorld>,
    is_named: bool,
}

/// `pip` puts the command beside the Python that has the package.
fn usual_python() -> PathBuf {
    let beside = std::env::current_exe().map(|own| own.with_file_name("python3"));
    beside.ok().filter(|path| path.is_file()).unwrap_or_else(|| "python3".into())
}

impl Plugin for PythonPlugin {
    fn new(flags: &EnvironmentFlags) -> Result<Self, Diagnostics> {
        let PythonFlags { world, python, world_timeout } = flags.world();
        let Some(class) = world else {
            return Ok(Self { world: Arc::new(PythonWorld::unnamed()), is_named: false });
        };
        let patience = Duration::from_secs(world_timeout.unwrap_or(USUAL_PATIENCE_SECONDS));
        let world = PythonWorld::start(python.unwrap_or_else(usual_python), &class, patience)
            .map_err(|why| Diagnostic::error(format!("cannot load the world `{class}`: {why}")))?;
        Ok(Self { world: Arc::new(world), is_named: true })
    }

    fn world_flags(command: Command) -> Command {
        PythonFlags::augment_args(command)
    }

    fn provider(&self) -> Arc<dyn Provider> {
        self.world.clone()
    }

    fn name(&self) -> &'static str {
        PYTHON
    }

    fn is_on_demand(&self) -> bool {
        !self.is_named
    }

    /// With a world, the calls of recorded runs are played in it.
    fn claims(&self, source: &Source) -> bool {
        self.is_named && (self.world.owns(source) || is_log(source))
    }

    fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        self.world.each_task(source, problems, take);
    }

    fn repeats_ids(&self, source: &Source) -> bool {
        !self.world.owns(source) && is_log(source)
    }

    /// Whoever names a world means to act in it, so it takes the place of any scene.
    fn free_play(&self, _: &str, _: &[String]) -> Option<Result<Task, Diagnostics>> {
        self.is_named.then(|| Ok(self.world.free_play()))
    }

    fn scene_choices(&self) -> String {
        String::new()
    }

    fn scene_field(&self, _: &Task) -> String {
        "arguments: {}".to_owned()
    }

    fn rules(&self) -> Vec<Source> {
        let is_heard = self.world.schema().tool("tell_user").is_some();
        self.world.rules(|pack| {
            let files = builtin::rules(pack).into_iter();
            files.filter(|file| is_heard || !file.text().contains("tell_user")).collect()
        })
    }

    fn suites(&self) -> Vec<Source> {
        self.world.suite().into_iter().collect()
    }
}
