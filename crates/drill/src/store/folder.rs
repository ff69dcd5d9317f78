//! A run's folder: `run.json`, `results.jsonl`, a trace for each episode, and the guards.

use std::{
    collections::BTreeMap,
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use firedrill_input::{Diagnostic, Source};
use firedrill_record::{EpisodeResult, Status};
use fs_err::{self as fs, OpenOptions};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::{
    AgentSpec, Inputs, Results, Settings, Shard, Trace,
    store::disk::{is_scratch, make_folder_for, put, replace},
    store::inputs::hash,
    store::live::LiveTrace,
    store::manifest::{MANIFEST, Manifest},
    store::results_file::ResultsFile,
};

const LOCK: &str = ".lock";
/// With a number, the name of a run folder within another. See [`RunFolder::open_or_nest`].
const NESTED: &str = "server-";
/// The characters of an id, and the digits of its hash, in the name of a trace.
const LONGEST_SLUG: usize = 80;
const SHORT_HASH: usize = 8;
const LONG_HASH: usize = 16;

/// Why a run folder could not be used.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// The folder is not this run's, and has been left as it was.
    #[error(transparent)]
    Refused(#[from] Diagnostic),
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The episodes that a folder holds, each with the start of its line of results.
#[derive(Default)]
pub(crate) struct Finished(BTreeMap<[u8; 16], u64>);

impl Finished {
    fn key(task: &str, round: u32) -> [u8; 16] {
        xxh3_128_with_seed(task.as_bytes(), round.into()).to_le_bytes()
    }

    /// Those that are wanted and whose traces are whole. Also says whether that is all in the file.
    pub(crate) fn read(
        folder: &Path,
        results: &Results,
        is_wanted: impl Fn(&EpisodeResult) -> bool,
    ) -> Result<(Self, bool), FolderError> {
        let (mut finished, mut lines, mut refusal) = (Self::default(), 0, Ok(()));
        let is_whole = results.scan(|start, result| {
            lines += 1;
            match Trace::is_whole(&trace_path(folder, &result.task, result.round)) {
                Ok(true) if is_wanted(&result) => finished.insert(&result, start),
                Ok(_) => {}
                Err(problem) => refusal = Err(problem),
            }
        })?;
        let is_all = is_whole && lines == finished.0.len();
        refusal.map(|()| (finished, is_all))
    }

    pub(crate) fn get(&self, task: &str, round: u32) -> Option<u64> {
        self.0.get(&Self::key(task, round)).copied()
    }

    fn insert(&mut self, result: &EpisodeResult, start: u64) {
        self.0.insert(Self::key(&result.task, result.round), start);
    }

    /// In the order of the file.
    pub(crate) fn starts(&mut self) -> Vec<&mut u64> {
        let mut starts: Vec<&mut u64> = self.0.values_mut().collect();
        starts.sort_unstable();
        starts
    }
}

/// A run folder that this process has to itself.
pub struct RunFolder {
    pub(crate) path: PathBuf,
    pub(crate) results_file: ResultsFile,
    /// The episodes that an earlier attempt finished.
    pub(crate) finished: Finished,
    /// Whether its episodes cost money, and so are worth waiting for the disk.
    needs_fsync: bool,
    /// Several episodes may have the same picture.
    pictures: Mutex<()>,
    /// Why other runs are not kept out, where the file system has no locks.
    lock_failure: Option<io::Error>,
    _lock: File,
}

impl RunFolder {
    /// Makes the folder, or takes up the same run in it. A folder that holds anything else, or that
    /// another process is using, is refused.
    pub fn open(path: &Path, settings: &Settings, inputs: &Inputs) -> Result<Self, FolderError> {
        Self::open_shard(path, settings, inputs, None)
    }

    /// The same for one shard of a run.
    pub fn open_shard(
        path: &Path,
        settings: &Settings,
        inputs: &Inputs,
        shard: Option<Shard>,
    ) -> Result<Self, FolderError> {
        Self::claim(path, &Manifest::new(settings, inputs, shard))
    }

    /// Opens a folder, or else the first of `server-2`, `server-3` and so on within it that is free and
    /// holds no other run. Clients start several servers with one configuration, and change it.
    pub fn open_or_nest(
        path: &Path,
        settings: &Settings,
        inputs: &Inputs,
    ) -> Result<Self, FolderError> {
        Self::expect_usable(path)?;
        let (mut place, mut number) = (path.to_owned(), 1);
        loop {
            match Self::open(&place, settings, inputs) {
                Err(FolderError::Refused(_)) if place.exists() => number += 1,
                opened => return opened,
            }
            place = path.join(format!("{NESTED}{number}"));
        }
    }

    /// Makes the folder if need be, and refuses one that holds anything but runs. It takes no lock.
    pub fn expect_usable(path: &Path) -> Result<(), FolderError> {
        make(path)?;
        if has_manifest(path)? {
            Manifest::read(path)?;
        }
        Ok(())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the user should know before episodes go into it.
    pub fn warning(&self) -> Option<Diagnostic> {
        let (path, error) = (self.path.display(), self.lock_failure.as_ref()?);
        let problem = Diagnostic::warning(format!("cannot lock `{path}`: {error}"));
        Some(
            problem.help("nothing keeps another run out of this folder, so do not start one in it"),
        )
    }

    /// The episodes in a run's results whose traces are gone, or end in another result.
    pub fn unsupported_results(path: &Path) -> Result<Vec<String>, FolderError> {
        let mut unsupported = Vec::new();
        for result in Results::open(path)?.iter() {
            let result = result?;
            let file = Source::read(&trace_path(path, &result.task, result.round));
            if !file.and_then(|file| Trace::read(&file)).is_ok_and(|trace| trace.result == result) {
                unsupported.push(result.task);
            }
        }
        Ok(unsupported)
    }

    /// Refuses a folder that is not a run's, or whose format is newer.
    pub fn expect_readable(path: &Path) -> Result<(), Diagnostic> {
        Manifest::expect_in(path).map(drop)
    }

    pub(crate) fn claim(path: &Path, manifest: &Manifest) -> Result<Self, FolderError> {
        make(path)?;
        // Not even a lock goes into a folder that is refused, and another run may win the lock.
        holds_run(path, manifest)?;
        let lock = path.join(LOCK);
        let lock = OpenOptions::new().create(true).append(true).open(lock)?.into_file();
        let lock_failure = match lock.try_lock() {
            Ok(()) => None,
            Err(TryLockError::WouldBlock) => return Err(refusal(path, "is in use by another run")),
            // Clusters' file systems often have no locks, and runs must still work there.
            Err(TryLockError::Error(error)) => Some(error),
        };
        if !holds_run(path, manifest)? {
            let text = serde_json::to_string_pretty(manifest).map_err(io::Error::from)? + "\n";
            replace(&path.join(MANIFEST), |file| file.write_all(text.as_bytes()))?;
        }
        let mut results_file = ResultsFile::open(path)?;
        // Episodes that ended in `error` are tried again, unless their agent came from outside.
        let is_outside = matches!(manifest.settings.agent, AgentSpec::Mcp | AgentSpec::Python);
        let is_kept = |result: &EpisodeResult| is_outside || result.status != Status::Error;
        let (mut finished, is_all) = Finished::read(path, &results_file.lines, is_kept)?;
        for name in names_in(path)?.iter().filter(|name| is_scratch(name)) {
            fs::remove_file(path.join(name))?;
        }
        LiveTrace::clear(path);
        if !is_all {
            results_file.keep_only(finished.starts())?;
        }
        let (needs_fsync, pictures) = (!manifest.settings.is_free(), Mutex::default());
        Ok(Self {
            path: path.to_owned(),
            results_file,
            finished,
            needs_fsync,
            pictures,
            lock_failure,
            _lock: lock,
        })
    }

    /// Takes in an episode from another folder, as if it had been played here.
    pub(crate) fn adopt(&mut self, from: &Path, result: &EpisodeResult) -> io::Result<()> {
        // One that is here already may have been played again since an earlier merge.
        if self.finished.get(&result.task, result.round).is_none() {
            let name = trace_name_in(from, &result.task, result.round);
            let original = from.join(&name);
            put(&self.path.join(&name), &fs::read(original)?)?;
            self.finished.insert(result, self.results_file.add(result, false)?);
        }
        Ok(())
    }

    /// Writes a file into the folder, whole or not at all.
    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let path = self.path.join(name);
        make_folder_for(&path)?;
        replace(&path, |file| file.write_all(text.as_bytes()))
    }

    /// Reads an episode's trace back.
    pub fn trace(&self, result: &EpisodeResult) -> Result<Trace, Diagnostic> {
        Trace::read(&Source::read(&trace_path(&self.path, &result.task, result.round))?)
    }

    /// Stores an episode, and gives the start of its line. Its trace is written first, so a result
    /// always has one.
    pub(crate) fn add(&self, trace: &mut Trace) -> io::Result<u64> {
        self.add_trace(trace)?;
        self.results_file.add(&trace.result, self.needs_fsync)
    }

    /// Stores all of an episode but its result.
    pub(crate) fn add_trace(&self, trace: &mut Trace) -> io::Result<()> {
        let name = trace_name_in(&self.path, &trace.result.task, trace.result.round);
        trace.result.trace = Some(name.clone());
        for picture in trace.pictures() {
            picture.png().map(|png| self.add_picture(&picture.path(), png)).transpose()?;
        }
        match trace.to_jsonl()? {
            text if self.needs_fsync => self.write(&name, &text),
            text => put(&self.path.join(name), text.as_bytes()),
        }
    }

    /// A picture's name is its hash, so one that is there and whole is left alone.
    pub(crate) fn add_picture(&self, name: &str, png: &[u8]) -> io::Result<()> {
        let _turn = self.pictures.lock().unwrap_or_else(PoisonError::into_inner);
        let path = self.path.join(name);
        if fs::read(&path).is_ok_and(|old| old == png) { Ok(()) } else { put(&path, png) }
    }

    /// The results on these lines.
    pub(crate) fn results(&self, starts: Vec<u64>) -> io::Result<Results> {
        let mut results = Results::none_of(&self.path)?;
        results.starts = starts;
        Ok(results)
    }
}

fn refusal(folder: &Path, why: &str) -> FolderError {
    let problem = Diagnostic::error(format!("`{}` {why}", folder.display()));
    FolderError::Refused(problem.help("choose another folder with `--out`"))
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().display().to_string());
    fs::read_dir(folder)?.map(name).collect()
}

fn make(folder: &Path) -> Result<(), FolderError> {
    fs::create_dir_all(folder)
        .map_err(|error| refusal(folder, &format!("cannot be a run folder: {error}")))
}

/// Whether a folder holds a run, or else nothing of its own. One that holds anything else is refused.
fn has_manifest(folder: &Path) -> Result<bool, FolderError> {
    let is_nested =
        |name: &str| name.strip_prefix(NESTED).is_some_and(|number| number.parse::<u32>().is_ok());
    let is_ours = |name: &String| name == LOCK || name == ".run.json.new" || is_nested(name);
    // Another process may be making the run, and writes its manifest before all else.
    let is_bare = names_in(folder)?.iter().all(is_ours);
    match folder.join(MANIFEST).exists() {
        false if !is_bare => Err(refusal(folder, "is not empty, and is not a run folder")),
        has_one => Ok(has_one),
    }
}

/// Whether a folder holds this run, or else nothing to keep. One that holds anything else is refused.
fn holds_run(folder: &Path, manifest: &Manifest) -> Result<bool, FolderError> {
    if !has_manifest(folder)? {
        return Ok(false);
    }
    let stored = Manifest::read(folder)?;
    // A server may have refused the first request. Mending its flags then loses nothing.
    let is_unplayed = || {
        let is_lost = |result: io::Result<EpisodeResult>| {
            result.is_ok_and(|result| matches!(result.status, Status::Error | Status::Skipped))
        };
        Results::open(folder).is_ok_and(|results| results.iter().all(is_lost))
    };
    match stored.differences_on_resuming(manifest).join(", ") {
        differences if differences.is_empty() => Ok(true),
        _ if stored.differs_only_in_models(manifest) && is_unplayed() => Ok(false),
        differences => Err(refusal(folder, &format!("holds a run that differs in: {differences}"))),
    }
}

/// The folder of a round's traces.
pub(crate) fn round_name(round: u32) -> String {
    if round > 1 { format!("traces/round-{round}") } else { "traces".to_owned() }
}

/// The id is cut down to letters and digits so that it cannot name a path. Its hash keeps it unique,
/// and is longer where the rest tells less of the id.
pub(crate) fn trace_name(task: &str, round: u32) -> String {
    let is_spelt_out = task.is_ascii() && task.len() <= LONGEST_SLUG;
    name_with(task, round, if is_spelt_out { SHORT_HASH } else { LONG_HASH })
}

/// The name of an episode's trace in a folder. A stored run may have the short hash for any id.
pub(crate) fn trace_name_in(folder: &Path, task: &str, round: u32) -> String {
    let (name, short) = (trace_name(task, round), name_with(task, round, SHORT_HASH));
    if name != short && folder.join(&short).exists() { short } else { name }
}

pub(crate) fn trace_path(folder: &Path, task: &str, round: u32) -> PathBuf {
    folder.join(trace_name_in(folder, task, round))
}

fn name_with(task: &str, round: u32, digits: usize) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
    let slug: String = task.chars().take(LONGEST_SLUG).map(plain).collect();
    let (slug, hash) = (slug.trim_start_matches('-'), hash([task].into_iter()));
    format!("{}/{slug}-{}.jsonl", round_name(round), &hash[..digits])
}
