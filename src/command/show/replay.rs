//! `firedrill replay`

use std::{collections::BTreeMap, path::PathBuf};

use firedrill_drill::{RunFolder, Settings, Trace};
use firedrill_input::{Diagnostic, Source};
use firedrill_record::ReplayError;
use firedrill_report::{outcome, some_of, story};

use super::{
    output::{Camera, Output, Size},
    renderer, view,
};
use crate::{
    console::{Failure, counted, say, settle},
    input::Reader,
    own_rules::{ProseModels, run_of},
    plugin::WorldFlags,
};

#[derive(clap::Args)]
pub struct Args {
    /// A trace, or a run folder for all of its traces. One trace is told in full
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// Put these rules to the agent's calls, in place of those that it ran under. Repeatable
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// Write a household episode as an animated clip
    #[arg(long, value_name = "FILE", conflicts_with = "rules")]
    gif: Option<PathBuf>,
    /// The clip's camera [default: the overview, closing in for the incident]
    #[arg(long, requires = "gif")]
    camera: Option<Camera>,
    /// The clip's size in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "720x480", requires = "gif")]
    size: Size,
    #[command(flatten)]
    environments: WorldFlags,
    #[command(flatten)]
    models: ProseModels,
}

/// The trace files that a path stands for. A run folder's are under `traces`.
pub fn trace_sources(reader: &mut Reader, path: &std::path::Path) -> Vec<Source> {
    if !path.join("run.json").is_file() {
        return reader.files(path, &["jsonl"]);
    }
    let readable = reader.problems.keep(RunFolder::expect_readable(path));
    readable.map(|()| reader.files(&path.join("traces"), &["jsonl"])).unwrap_or_default()
}

pub fn run(args: &Args) -> Result<(), Failure> {
    if let Some(file) = &args.gif {
        let [path] = &args.traces[..] else {
            return Err(Diagnostic::error("`--gif` takes one trace").into());
        };
        let (output, (trace, household)) = (Output::new(file)?, view::household_trace(path)?);
        output.write(
            &renderer::gif(&trace, household, args.camera, args.size).map_err(Failure::Failed)?,
        )?;
        say(format!("Clip: {}", file.display()));
        return Ok(());
    }
    let mut reader = Reader::new(&args.environments.0)?;
    let sources: Vec<Source> =
        args.traces.iter().flat_map(|path| trace_sources(&mut reader, path)).collect();
    let traces: Vec<Trace> = sources.iter().filter_map(|source| reader.trace(source)).collect();
    let is_retried = !args.rules.is_empty() || args.models.are_given();
    let (runs, mut runners): (Vec<_>, BTreeMap<_, _>) =
        (sources.iter().map(run_of).collect(), BTreeMap::new());
    for run in &runs {
        runners.entry(run).or_insert_with(|| match is_retried {
            true => args.models.runner(&mut reader, &args.rules, run.as_deref(), 0),
            false => reader.runner(&[], &[], Settings::default()),
        });
    }
    settle(reader.problems)?;
    reader.worlds.prepare(traces.iter().map(|trace| &trace.task))?;

    let (mut hashes, mut parted, mut changed, mut errors) = (0, 0, 0, 0);
    for ((trace, source), run) in traces.iter().zip(&sources).zip(&runs) {
        let runner = &runners[run];
        let retried = is_retried.then(|| runner.retry(trace));
        if traces.len() == 1 {
            let shown = retried.as_ref().unwrap_or(trace);
            say(story(&shown.task, &shown.events, &shown.result));
        }
        match runner.verify(trace) {
            Ok(checked) => hashes += checked,
            Err(ReplayError::Environment(error)) => return Err(error.into()),
            Err(ReplayError::Differs { event, how }) => {
                parted += 1;
                say(format!("{}:{}: the replay differs: {how}", source.name(), event + 2));
            }
        }
        if let Some(retried) = retried {
            let mut before = trace.result.clone();
            before.eradicated = None;
            let (before, after) = (outcome(&before), outcome(&retried.result));
            errors += usize::from(retried.result.status == firedrill_record::Status::Error);
            if before != after {
                changed += 1;
                say(format!("{}\n  as recorded: {before}\n  new rules:   {after}", trace.task.id));
            }
        }
    }
    if is_retried {
        say(format!(
            "The new rules change the outcome of {changed} of {}.",
            counted(traces.len(), "episode")
        ));
    }
    if parted > 0 {
        let why = "a trace was edited, or a release with other physics wrote it";
        return Err(Failure::Failed(format!(
            "{} did not replay as recorded; {why}",
            counted(parted, "trace")
        )));
    }
    for run in args.traces.iter().filter(|path| path.join("run.json").is_file()) {
        let unsupported = RunFolder::unsupported_results(run)?;
        if !unsupported.is_empty() {
            return Err(Failure::Failed(format!(
                "`{}` has {} whose trace is missing or says otherwise: {}",
                run.display(),
                counted(unsupported.len(), "result"),
                some_of(&unsupported, 5, ", ")
            )));
        }
    }
    let traces = counted(traces.len(), "trace");
    // An environment whose programs read the real clock has no hashes to compare.
    say(match hashes {
        0 => format!("Verified: all calls in {traces} succeed or fail as recorded."),
        _ => format!("Verified: all {hashes} hashes in {traces} agree."),
    });
    match errors {
        0 => Ok(()),
        _ => Err(Failure::Failed(format!(
            "{} ended in `error` under the new rules",
            counted(errors, "episode")
        ))),
    }
}
