//! `firedrill report`, and the report that `run` writes.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
};

use firedrill_drill::{Results, Trace, for_each};
use firedrill_input::{Diagnostic, did_you_mean};
use firedrill_record::{EpisodeResult, Event};
use firedrill_report::{Comparison, EpisodePage, Image, Report, Summary};

use super::{
    choice::{Extent, choose},
    evidence::{Depth, gather},
    output::Output,
    stored::{StoredRun, heading},
};
use crate::{
    console::{Failure, Progress, counted, note, say},
    interrupt,
    plugin::WorldFlags,
    worlds::Worlds,
};

/// So that a large run stays quick, in the making and in the opening.
const USUAL_PAGES: usize = 200;
const USUAL_PICTURES: usize = 10;
/// The first this many episodes that have a page are tried with delays.
const MOST_SWEPT: usize = 50;
const DRAFT_PAGES: usize = 20;
const MOST_LISTED: usize = 20;
const PICTURES_VARIABLE: &str = "FIREDRILL_PICTURES";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Tables {
    /// By the files' own labels, by hazard kind and by basis
    Scores,
    /// The columns of AIR's paper: executed, detected, remediated and eradicated
    Air,
}

/// The flags that `run` takes for its report.
#[derive(clap::Args)]
pub struct ReportArgs {
    /// Do not write report.html
    #[arg(long)]
    pub no_report: bool,
    /// Which tables to print
    #[arg(long, value_name = "NAME", default_value = "scores")]
    pub table: Tables,
    #[command(flatten)]
    pictures: Pictures,
}

#[derive(clap::Args)]
struct Pictures {
    /// How many episodes get frames or screenshots in the report, failures first [default: FIREDRILL_PICTURES, or 10]
    #[arg(long, value_name = "N")]
    pictures: Option<usize>,
}

impl Pictures {
    fn count(&self) -> usize {
        let from_variable = || {
            let text = std::env::var(PICTURES_VARIABLE).ok().filter(|text| !text.is_empty())?;
            let unread = |_: &_| {
                note(format!("warning: {PICTURES_VARIABLE} is `{text}`, which is no number"))
            };
            text.trim().parse().inspect_err(unread).ok()
        };
        self.pictures.or_else(from_variable).unwrap_or(USUAL_PICTURES)
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// A run folder
    run: PathBuf,
    /// A second run folder, to see which episodes changed outcome
    other: Option<PathBuf>,
    /// The page to write [default: report.html in the run, or comparison.html in the second]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// How many episodes get a page of their own, failures first
    #[arg(long, value_name = "N", default_value_t = USUAL_PAGES)]
    pages: usize,
    #[command(flatten)]
    pictures: Pictures,
    /// A task whose episodes get a page and pictures in any case. Repeatable
    #[arg(long, value_name = "ID")]
    episode: Vec<String>,
    #[command(flatten)]
    environments: WorldFlags,
}

/// Writes report.html at the end of a run.
pub fn write(
    report_args: &ReportArgs,
    worlds: &Worlds,
    folder: &Path,
    results: &Results,
    summary: &Summary,
) -> Result<(), Failure> {
    if report_args.no_report {
        return Ok(());
    }
    let pictures = report_args.pictures.count();
    let extent = Extent { pages: USUAL_PAGES, pictures, swept: MOST_SWEPT, tasks: &[] };
    let report = make(worlds, folder, (results, summary), &summary.most_telling(), extent)?;
    Output::new(&folder.join("report.html"))?.fill(|file| report.write(|at| results.get(at), file))
}

/// Writes report.html for a run that goes on, without the parts that take time.
pub fn draft(worlds: &Worlds, folder: &Path) -> Result<(), Failure> {
    let StoredRun { results, summary } = &StoredRun::read(folder, worlds)?;
    let extent = Extent { pages: DRAFT_PAGES, pictures: 0, swept: 0, tasks: &[] };
    let report = make(worlds, folder, (results, summary), &summary.most_telling(), extent)?;
    Output::new(&folder.join("report.html"))?.fill(|file| report.write(|at| results.get(at), file))
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let worlds = Worlds::new(&args.environments.0)?;
    let first = StoredRun::read(&args.run, &worlds)?;
    let second = args.other.as_ref().map(|folder| StoredRun::read(folder, &worlds)).transpose()?;
    let results = first.results.iter().chain(second.iter().flat_map(|run| run.results.iter()));
    let ids = results.take_while(|_| !args.episode.is_empty()).map(|result| Ok(result?.task));
    let ids: BTreeSet<String> = ids.collect::<io::Result<_>>()?;
    if let Some(id) = args.episode.iter().find(|id| !ids.contains(*id)) {
        let fix = did_you_mean(id, ids.iter().map(String::as_str));
        return Err(Diagnostic::error(format!("no episode is of the task `{id}`"))
            .help(fix)
            .into());
    }
    let usual = args
        .other
        .as_ref()
        .map_or(args.run.join("report.html"), |other| other.join("comparison.html"));
    let path = args.out.clone().unwrap_or(usual);
    let output = Output::new(&path)?;
    let extent = Extent {
        pages: args.pages,
        pictures: args.pictures.count(),
        swept: MOST_SWEPT,
        tasks: &args.episode,
    };
    match args.other.as_ref().zip(second.as_ref()) {
        Some((other, second)) => {
            let page = compare(&worlds, [(&args.run, &first), (other, second)], extent)?;
            output.write(&page)?;
        }
        None => {
            let StoredRun { results, summary } = &first;
            let report =
                make(&worlds, &args.run, (results, summary), &summary.most_telling(), extent)?;
            output.fill(|file| report.write(|at| results.get(at), file))?;
        }
    }
    say(format!("Report: {}", path.display()));
    Ok(())
}

fn compare(
    worlds: &Worlds,
    runs: [(&Path, &StoredRun); 2],
    extent: Extent,
) -> Result<Vec<u8>, Failure> {
    let [first, second] = runs.map(|(_, run)| run.results.iter().collect::<io::Result<Vec<_>>>());
    let (first, second) = (first?, second?);
    let comparison = Comparison::new([&first, &second]);
    let changed = comparison.changed();
    // Each page shows an episode twice.
    let extent =
        Extent { pages: extent.pages.div_ceil(2), pictures: extent.pictures.div_ceil(2), ..extent };
    let [first, second] = [0, 1].map(|side| {
        let ((folder, run), order) = (runs[side], changed.iter().map(|pair| pair[side]));
        make(worlds, folder, (&run.results, &run.summary), &order.collect::<Vec<_>>(), extent)
    });
    if !changed.is_empty() {
        say(comparison.list(MOST_LISTED));
        say("");
    }
    say(format!("{}.", comparison.headline()));
    let names = runs.map(|(folder, _)| folder.display().to_string());
    Ok(comparison.html([&names[0], &names[1]], [&first?, &second?])?)
}

/// `order` has the positions of the episodes that may get a page, the most deserving first.
fn make<'a>(
    worlds: &Worlds,
    folder: &Path,
    (results, summary): (&Results, &'a Summary),
    order: &[usize],
    extent: Extent,
) -> Result<Report<'a>, Failure> {
    let mut named = Vec::new();
    for (position, result) in results.iter().enumerate().take_while(|_| !extent.tasks.is_empty()) {
        named.extend(extent.tasks.contains(&result?.task).then_some(position));
    }
    let chosen = choose(worlds, folder, results, (&named, order), extent)?;
    let (mut remarks, rules) = (chosen.remarks, StoredRun::rules(folder));
    let (chosen, has_rules) =
        (chosen.episodes, rules.as_ref().is_none_or(|rules| !rules.is_empty()));

    let pictured = chosen.iter().filter(|(.., depth)| depth.pictures).count();
    let progress = (pictured > 0).then(|| Progress::new(pictured, "episodes pictured"));
    let mut told = BTreeMap::new();
    let jobs = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
    let work = |(_, trace, depth): &(usize, Trace, Depth)| gather(worlds, trace, *depth);
    for_each(&chosen, jobs, work, |at, mut evidence| -> Result<(), Failure> {
        interrupt::check()?;
        let (position, Trace { task, events, .. }, depth) = chosen[at].clone();
        if let Some(progress) = progress.as_ref().filter(|_| depth.pictures) {
            evidence.pictures.extend(replied_pictures(folder, &events));
            progress.advance();
        }
        told.insert(
            position,
            EpisodePage { task, events, result: results.get(position)?, evidence, has_rules },
        );
        Ok(())
    })?;
    remarks.push(format!(
        "This report has a page for {} and pictures for {pictured}, failures first. `firedrill report` gives more with `--pages N`, `--pictures N` or `--episode ID`, and `firedrill serve` shows every episode.",
        counted(told.len(), "episode")
    ));
    let (settings, folder) = (StoredRun::settings(folder)?, folder.to_owned());
    let instruction = Box::new(move |result: &EpisodeResult| heading(&folder, result).instruction);
    Ok(Report { settings, summary, told, rules, instruction, remarks })
}

/// The first few pictures that the agent was given, by the position of their events.
fn replied_pictures(folder: &Path, events: &[Event]) -> Vec<(usize, Image)> {
    let read = |(position, event): (usize, &Event)| match event {
        Event::Called { reply, .. } => Some((
            position,
            Image(std::fs::read(folder.join(reply.pictures.first()?.path())).ok()?),
        )),
        _ => None,
    };
    events.iter().enumerate().filter_map(read).take(4).collect()
}
