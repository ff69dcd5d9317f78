//! Recorded runs as a plugin.

use std::sync::Arc;

use clap::{Args, Command};
use firedrill_contract::{Provider, Task, kit::TakeTask};
use firedrill_input::{Diagnostic, Diagnostics, Source};
use firedrill_services::{Effects, Recordings, is_log};

use crate::plugin::{EnvironmentFlags, Plugin};

#[derive(Args, Default)]
struct RecordedFlags {
    /// In recorded runs, tools that have effects, whatever their names suggest
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    effects: Vec<String>,
    /// In recorded runs, tools that only read
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    no_effects: Vec<String>,
}

pub struct RecordedPlugin(Arc<Recordings>);

impl Plugin for RecordedPlugin {
    fn new(flags: &EnvironmentFlags) -> Result<Self, Diagnostics> {
        let RecordedFlags { effects: with, no_effects: without } = flags.task();
        if let Some(tool) = with.iter().find(|tool| without.contains(tool)) {
            let message = format!("both `--effects` and `--no-effects` name `{tool}`");
            return Err(Diagnostic::error(message).into());
        }
        let recordings = Recordings::new(Effects { with, without });
        Ok(Self(Arc::new(recordings.map_err(|why| Diagnostic::error(why.0))?)))
    }

    fn task_flags(command: Command) -> Command {
        RecordedFlags::augment_args(command)
    }

    fn provider(&self) -> Arc<dyn Provider> {
        self.0.clone()
    }

    fn is_on_demand(&self) -> bool {
        true
    }

    fn shares_tools(&self) -> bool {
        true
    }

    fn claims(&self, source: &Source) -> bool {
        is_log(source)
    }

    fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        self.0.each_task(source, problems, take);
    }

    fn repeats_ids(&self, _: &Source) -> bool {
        true
    }

    fn free_play(&self, _: &str, _: &[String]) -> Option<Result<Task, Diagnostics>> {
        None
    }

    fn scene_choices(&self) -> String {
        String::new()
    }
}
