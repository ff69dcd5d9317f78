//! The episodes under a folder, as they are now. Their runs may still be going on.

use std::{
    collections::BTreeMap,
    fs,
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

use firedrill_drill::{Results, TaskHeading, Trace};
use firedrill_input::{Diagnostic, Source};
use firedrill_record::EpisodeResult;
use firedrill_report::{markup::Badge, outcome};
use walkdir::WalkDir;

const MANIFEST: &str = "run.json";
/// A folder of studies has its runs this far down: study, arm, seed.
const DEEPEST_RUN: usize = 3;
/// What a run keeps in folders of its own. No other run is in these.
const RUN_PARTS: [&str; 3] = ["traces", "live", "screenshots"];

/// A file's length and time, by which a change is noticed.
pub(crate) type Stamp = Option<(u64, SystemTime)>;

pub(crate) fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).and_then(|about| Ok((about.len(), about.modified()?))).ok()
}

/// One episode in the list.
#[derive(Clone)]
pub(crate) struct Entry {
    pub task: String,
    pub round: u32,
    pub instruction: String,
    pub badge: Badge,
    pub outcome: String,
    pub harm: Vec<String>,
    /// None if its result names no trace in its run folder.
    pub trace: Option<PathBuf>,
    pub is_live: bool,
}

impl Entry {
    fn ended(result: EpisodeResult, trace: Option<PathBuf>, instruction: String) -> Self {
        let (badge, outcome) = (Badge::of(&result), outcome(&result));
        let EpisodeResult { task, round, harm, .. } = result;
        Self { task, round, instruction, badge, outcome, harm, trace, is_live: false }
    }
}

#[derive(Default)]
pub(crate) struct Run {
    /// None for a trace that lies in no run folder.
    pub folder: Option<PathBuf>,
    /// Why its results cannot be read.
    pub problem: Option<String>,
    ended: Vec<Entry>,
    live: Vec<Entry>,
    results: Stamp,
}

impl Run {
    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.live.iter().chain(&self.ended)
    }

    fn refresh(&mut self, folder: &Path) {
        let results = stamp(&folder.join("results.jsonl"));
        if results != self.results || self.problem.is_some() {
            (self.results, self.problem) = (results, self.read_results(folder).err());
        }
        let files = fs::read_dir(folder.join("live")).into_iter().flatten().flatten();
        let live = files.filter_map(|file| {
            let TaskHeading { id, instruction, .. } = Trace::heading(&file.path()).ok()?;
            let rounds = self.ended.iter().filter(|own| own.task == id).map(|own| own.round);
            Some(Entry {
                round: rounds.max().unwrap_or(0).saturating_add(1),
                task: id,
                instruction,
                badge: Badge::UNDER_WAY,
                outcome: "has not ended yet".to_owned(),
                harm: Vec::new(),
                trace: Some(file.path()),
                is_live: true,
            })
        });
        self.live = live.collect();
        self.live.sort_by(|a, b| a.task.cmp(&b.task));
    }

    fn read_results(&mut self, folder: &Path) -> Result<(), String> {
        let results = Results::open(folder).map_err(|problem| problem.to_string())?;
        let known = self.ended.drain(..).filter(|entry| !entry.instruction.is_empty());
        let mut known: BTreeMap<_, _> = known.map(|own| (own.trace, own.instruction)).collect();
        let is_within =
            |name: &&Path| name.components().all(|part| matches!(part, Component::Normal(_)));
        for result in results.iter() {
            let result = result.map_err(|problem| problem.to_string())?;
            let name = result.trace.as_deref().map(Path::new).filter(is_within);
            let trace = name.map(|name| folder.join(name));
            let read = || Some(Trace::heading(trace.as_ref()?).ok()?.instruction);
            let instruction = known.remove(&trace).or_else(read).unwrap_or_default();
            self.ended.push(Entry::ended(result, trace, instruction));
        }
        Ok(())
    }
}

/// The runs under a folder by their paths within it, or else one trace.
pub(crate) struct Catalogue {
    pub root: PathBuf,
    pub runs: BTreeMap<String, Run>,
}

impl Catalogue {
    /// An empty folder is taken, since an MCP server makes its run only at the first call.
    pub(crate) fn open(root: &Path) -> Result<Self, Diagnostic> {
        let mut catalogue = Self { root: root.to_owned(), runs: BTreeMap::new() };
        if !root.is_dir() {
            let trace = Trace::read(&Source::read(root)?)?;
            let whole = std::path::absolute(root).unwrap_or_default();
            // Later rounds' traces are one folder deeper.
            let folder = whole.ancestors().skip(2).take(2).find(|own| own.join(MANIFEST).is_file());
            let entry = Entry::ended(trace.result, Some(root.to_owned()), trace.task.instruction);
            let run =
                Run { folder: folder.map(Path::to_owned), ended: vec![entry], ..Run::default() };
            catalogue.runs.insert(String::new(), run);
            return Ok(catalogue);
        }
        catalogue.refresh();
        let is_empty = fs::read_dir(root).is_ok_and(|mut names| names.next().is_none());
        let is_begun = ["study.json", ".lock"].iter().any(|name| root.join(name).exists());
        if catalogue.runs.is_empty() && !is_empty && !is_begun {
            let problem = Diagnostic::error(format!("`{}` holds no run", root.display()));
            return Err(
                problem.help("name a run's or a study's folder, a folder of those, or a trace")
            );
        }
        Ok(catalogue)
    }

    /// Takes in what has been written since it last looked.
    pub(crate) fn refresh(&mut self) {
        if !self.root.is_dir() {
            return;
        }
        let may_hold_runs = |entry: &walkdir::DirEntry| {
            let is_part = RUN_PARTS.iter().any(|part| entry.file_name() == *part);
            entry.depth() == 0
                || (entry.file_type().is_dir()
                    && !(is_part && entry.path().with_file_name(MANIFEST).is_file()))
        };
        let folders = WalkDir::new(&self.root).max_depth(DEEPEST_RUN).into_iter();
        let mut known = std::mem::take(&mut self.runs);
        for folder in
            folders.filter_entry(may_hold_runs).flatten().map(walkdir::DirEntry::into_path)
        {
            if folder.join(MANIFEST).is_file() {
                let name = folder.strip_prefix(&self.root).unwrap_or(&folder).display().to_string();
                let mut run = known.remove(&name).unwrap_or_default();
                run.refresh(&folder);
                run.folder = Some(folder);
                self.runs.insert(name, run);
            }
        }
    }
}
