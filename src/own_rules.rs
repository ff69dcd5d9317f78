//! The rules that a run was played under, and the models that may stand in for its judge and responder.

use std::path::{Path, PathBuf};

use firedrill_drill::{Responder, RunFolder, Runner, Settings, Trace};
use firedrill_input::{Diagnostic, Source};
use firedrill_model::ModelSpec;

use crate::{input::Reader, models::Models, plugin::Plugin};

/// The flags with which `replay` and `feasibility` have models read the rules' prose.
#[derive(clap::Args)]
pub struct ProseModels {
    /// A model that carries out the remediations from their prose
    #[arg(long, value_name = "MODEL", help_heading = "Models")]
    responder: Option<ModelSpec>,
    #[command(flatten)]
    models: Models,
}

impl ProseModels {
    fn settings(&self, seed: u64) -> Settings {
        let mut settings = Settings::default();
        (settings.seed, settings.responder) =
            (seed, self.responder.clone().map_or(Responder::Rules, Responder::Model));
        self.models.apply(&mut settings);
        settings
    }

    pub fn are_given(&self) -> bool {
        self.settings(0).models().next().is_some()
    }

    /// A runner with the rules that the command line names. Failing those it has the rules of a run, and
    /// with no run the built-in packs.
    pub fn runner(
        &self,
        reader: &mut Reader,
        named: &[PathBuf],
        run: Option<&Path>,
        seed: u64,
    ) -> Runner {
        let stored = run.filter(|_| named.is_empty()).and_then(|run| stored_rules(reader, run));
        let runner = match stored {
            Some(rules) => reader.runner_of_what_can_run(&rules, self.settings(seed)),
            None => {
                let rules = reader.rule_sources(named);
                reader.runner(&rules, &[], self.settings(seed))
            }
        };
        self.models.engage(runner, &mut reader.problems)
    }
}

/// The run folder that a trace file lies in.
pub fn run_of(trace: &Source) -> Option<PathBuf> {
    // Later rounds' traces are one folder deeper.
    let path = std::path::absolute(trace.name()).ok()?;
    path.ancestors()
        .skip(2)
        .take(2)
        .find(|folder| folder.join("run.json").is_file())
        .map(Path::to_owned)
}

pub fn stored_rules(reader: &mut Reader, run: &Path) -> Option<Vec<Source>> {
    let rules = reader.problems.keep(RunFolder::rules_in(run))?;
    // The rules may name a tool that only another task of the run has.
    if reader.worlds.in_use().any(Plugin::shares_tools) {
        for source in reader.files(&run.join("traces"), &["jsonl"]) {
            drop(Trace::read(&source).map(|trace| reader.worlds.admit(&trace.task)));
        }
    }
    if rules.is_none() {
        let message =
            format!("`{}` does not hold its rules, so the built-in packs are used", run.display());
        reader
            .problems
            .push(Diagnostic::warning(message).help("if it had others, name them with `--rules`"));
    }
    rules
}
