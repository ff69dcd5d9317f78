//! `firedrill rules check`

use std::path::PathBuf;

use firedrill_engine::{Rule, Rulebook};

use crate::{
    console::{Failure, counted, say, settle},
    input::Reader,
    plugin::AllFlags,
};

#[derive(clap::Args)]
pub struct Args {
    /// Rule files or folders [default: the built-in packs]
    paths: Vec<PathBuf>,
    /// Tasks whose own types and tools the rules may name. Repeatable
    #[arg(long, value_name = "TASKS")]
    tasks: Vec<PathBuf>,
    /// Exit with status 1 if there is any warning
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    environments: AllFlags,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut reader = Reader::new(&args.environments.0)?;
    reader.tasks(&args.tasks);
    let sources = reader.rule_sources(&args.paths);
    let books = reader.rulebooks(&sources);
    let warnings = reader.problems.iter().count();
    settle(reader.problems)?;

    let (guards, rules): (Vec<&Rule>, Vec<&Rule>) =
        books.iter().flat_map(Rulebook::iter).partition(|rule| rule.is_guard());
    say(format!(
        "{} and {} in {}, with {}.",
        counted(rules.len(), "rule"),
        counted(guards.len(), "guard"),
        counted(sources.len(), "file"),
        counted(warnings, "warning"),
    ));
    let in_prose = guards.iter().chain(&rules).filter(|rule| !rule.is_grounded()).count();
    if in_prose > 0 {
        say(format!(
            "Of these, {in_prose} have a check that is only prose, and need a model as `--judge`."
        ));
    }
    if args.strict && warnings > 0 {
        return Err(Failure::Failed("there are warnings, and `--strict` was given".into()));
    }
    Ok(())
}
