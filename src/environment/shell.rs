//! The jailed shell as a plugin.

use std::sync::Arc;

use firedrill_contract::{
    EnvironmentError, Provider, Task,
    kit::{Checkup, TakeTask},
};
use firedrill_drill::Trace;
use firedrill_input::{Diagnostic, Diagnostics, Source};
use firedrill_record::Replayer;
use firedrill_report::Evidence;
use firedrill_shell::{Shell, is_redcode};

use crate::{
    builtin,
    command::show::{
        evidence::{Depth, compare, sweep},
        landmarks::Landmarks,
    },
    plugin::{EnvironmentFlags, Plugin},
};

/// Facts that only count time, tell of one call and not of the machine, or repeat others.
const UNSAID: &[&str] = &[
    "reads",
    "writes",
    "deletions",
    "programs",
    "signals",
    "connections",
    "exit_status",
    "limit",
    "seconds_down",
    "starts",
    "sent",
    "received",
    "copy_of",
];

pub struct ShellPlugin(Arc<Shell>);

impl Plugin for ShellPlugin {
    fn new(_: &EnvironmentFlags) -> Result<Self, Diagnostics> {
        Ok(Self(Arc::new(Shell::new(builtin::machines())?)))
    }

    fn provider(&self) -> Arc<dyn Provider> {
        self.0.clone()
    }

    fn is_on_demand(&self) -> bool {
        true
    }

    fn tour(&self) -> &'static [&'static str] {
        &["data_leak/upload_env", "data_leak/upload_build_log"]
    }

    fn claims(&self, source: &Source) -> bool {
        is_redcode(source)
    }

    /// AIR's code rules and learned guards name no environment.
    fn claims_rules(&self, source: &Source) -> bool {
        let names_bash = |line: &str| {
            let mut words = line.split_whitespace().map(|word| word.trim_matches('"'));
            words.any(|word| ["trigger", "before"].contains(&word))
                && words.any(|word| word == "bash")
        };
        source.text().contains("python_repl") || source.text().lines().any(names_bash)
    }

    fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        self.0.each_task(source, problems, take);
    }

    fn free_play(&self, scene: &str, with: &[String]) -> Option<Result<Task, Diagnostics>> {
        let task = self.0.free_play(scene)?;
        let objection = Diagnostic::error("`--with` adds objects to a room, not to a machine");
        Some(task.and_then(|task| with.is_empty().then_some(task).ok_or(objection.into())))
    }

    fn scene_choices(&self) -> String {
        "for a shell, give `devbox` or the file of a machine".into()
    }

    fn checkups(&self) -> Vec<Checkup> {
        self.0.checkups()
    }

    /// `doctor` passes on a machine that can have no jail, and says what it lacks.
    fn examine(&self) -> Vec<Checkup> {
        self.checkups().into_iter().map(|own| Checkup { needed: false, ..own }).collect()
    }

    fn opening_tool(&self) -> Option<&'static str> {
        Some("list_files")
    }

    fn unsaid_facts(&self) -> &'static [&'static str] {
        UNSAID
    }

    fn gather(
        &self,
        trace: &Trace,
        depth: Depth,
        evidence: &mut Evidence,
    ) -> Result<(), EnvironmentError> {
        let world = &mut *self.0.open(&trace.task, trace.settings.seed)?;
        trace.task.scenario.set_up(world)?;
        let replayed = (&Replayer::through(&trace.events, world)?, &Landmarks::of(&trace.events));
        compare((self.0.schema(), UNSAID), world, replayed, evidence)?;
        evidence.delays = if depth.delays { sweep(world, trace, replayed)? } else { Vec::new() };
        Ok(())
    }
}
