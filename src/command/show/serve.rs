//! `firedrill serve`

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use firedrill_drill::{EnvironmentSetup, Results, RunFolder, Settings, Trace};
use firedrill_input::{Diagnostics, Source};
use firedrill_viewer::{Debugger, Environments, PictureSource};

use crate::{
    console::{Failure, note},
    input::Reader,
    own_rules::stored_rules,
    plugin::WorldFlags,
    worlds::{Worlds, readiness},
};

/// With no `--port`, this is taken if it is free, so that links go on working after a restart.
const USUAL_PORT: u16 = 8766;

#[derive(clap::Args)]
pub struct Args {
    /// A run's or a study's folder, a folder of those, or a trace. It may still be being written, and is never changed
    run: PathBuf,
    /// The port on 127.0.0.1. 0 takes any that is free [default: 8766, or any if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Rule files or folders to explain and to branch with. Repeatable [default: those of each run, or else the built-in packs]
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    environments: WorldFlags,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut reader = Reader::new(&args.environments.0)?;
    let named = (!args.rules.is_empty()).then(|| reader.rule_sources(&args.rules));
    crate::console::settle(std::mem::take(&mut reader.problems))?;
    let worlds = reader.worlds.clone();
    let environments =
        Arc::new(Registered { worlds, named, rules: Mutex::new((reader, Vec::new())) });
    let ports = args.port.map_or(vec![USUAL_PORT, 0], |port| vec![port]);
    let debugger = Debugger::open(&args.run, &ports, environments)?;
    Ok(debugger.serve(|address| note(format!("The debugger is at {address}\nCtrl-C stops it.")))?)
}

/// The rules of one round of a run, in one environment.
struct Compiled {
    run: Option<PathBuf>,
    round: u32,
    setup: EnvironmentSetup,
    notes: Vec<String>,
}

/// The registry's environments, for the debugger.
struct Registered {
    worlds: Arc<Worlds>,
    /// The rules that the command line names.
    named: Option<Vec<Source>>,
    rules: Mutex<(Reader, Vec<Compiled>)>,
}

impl Registered {
    fn compile(
        &self,
        reader: &mut Reader,
        trace: &Trace,
        run: Option<&Path>,
    ) -> Result<Compiled, String> {
        let (round, mut notes) = (trace.result.round, Vec::new());
        let stored = run.filter(|_| self.named.is_none()).and_then(|run| stored_rules(reader, run));
        let guards = run
            .filter(|_| stored.is_some())
            .and_then(|run| RunFolder::guards_in(run, round).ok()?);
        let mut sources = stored.or_else(|| self.named.clone()).unwrap_or_else(|| {
            notes.push("The episode’s own rules were not kept, so these are the built-in ones. `--rules` names others.".to_owned());
            reader.rule_sources(&[])
        });
        if self.named.is_some() {
            notes.push("These are the rules that `--rules` names, which may not be those that it ran under.".to_owned());
        }
        sources.extend(guards);
        reader.problems = Diagnostics::default();
        let mut books = reader.rulebooks(&sources);
        // A rule may name a tool that only another task of the run declares.
        if let Some(run) = run.filter(|_| reader.problems.has_errors()) {
            let results = Results::open(run).unwrap_or_default();
            let traces = results
                .iter()
                .flatten()
                .filter_map(|result| super::stored::read_trace(run, &result).ok());
            traces.for_each(|other| drop(self.worlds.admit(&other.task)));
            reader.problems = Diagnostics::default();
            books = reader.rulebooks(&sources);
        }
        if let Some(problem) = reader.problems.iter().find(|problem| problem.is_error()) {
            notes.push(format!(
                "Some rules cannot be read here, and are left out. The first problem is: {}",
                problem.message()
            ));
        }
        let runner = reader.runner_with(books, &[], Settings::default());
        let setup = runner.setup(&trace.task).map_err(|why| why.0)?.clone();
        Ok(Compiled { run: run.map(Path::to_owned), round, setup, notes })
    }
}

impl Environments for Registered {
    fn setup(
        &self,
        trace: &Trace,
        run: Option<&Path>,
    ) -> Result<(EnvironmentSetup, Vec<String>), String> {
        self.worlds.admit(&trace.task).map_err(|why| why.0)?;
        let (reader, compiled) = &mut *self.rules.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |own: &&Compiled| {
            own.run.as_deref() == run
                && own.round == trace.result.round
                && own.setup.serves(&trace.task)
        };
        if let Some(known) = compiled.iter().find(fits) {
            return Ok((known.setup.clone(), known.notes.clone()));
        }
        readiness(self.worlds.plugin(&trace.task.environment).map_err(|why| why.0)?)?;
        let new = self.compile(reader, trace, run)?;
        let answer = (new.setup.clone(), new.notes.clone());
        compiled.push(new);
        Ok(answer)
    }

    fn unsaid_facts(&self, environment: &str) -> &'static [&'static str] {
        self.worlds.plugin(environment).map_or(&[], |plugin| plugin.unsaid_facts())
    }

    fn cameras(&self, environment: &str) -> Vec<&'static str> {
        self.worlds.plugin(environment).map(|plugin| plugin.cameras()).unwrap_or_default()
    }

    fn pictures(&self, trace: &Trace) -> Result<Box<dyn PictureSource>, String> {
        let plugin = self.worlds.plugin(&trace.task.environment);
        plugin.and_then(|plugin| plugin.pictures(trace)).map_err(|why| why.0)
    }
}
