//! The traces that are open: recorded ones, those still being written, and the user's branches.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use firedrill_drill::Trace;
use firedrill_input::{Source, closest};
use serde::Deserialize;

use crate::{
    catalogue::{Catalogue, Entry, Stamp, stamp},
    what_if::Form,
};

/// Traces are read again when they are next asked for.
const MOST_KEPT: usize = 16;
/// Branches exist only here, so none is ever dropped.
const MOST_BRANCHES: usize = 1000;

/// An episode as the page's address names it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default)]
pub(crate) struct Key {
    pub run: String,
    pub episode: String,
    pub round: u32,
    /// From 1 in each episode.
    pub branch: Option<usize>,
}

impl Key {
    /// That of the episode which a branch was made from.
    pub(crate) fn recorded(&self) -> Self {
        Self { branch: None, ..self.clone() }
    }
}

pub(crate) struct Episode {
    /// The same for as long as the trace only grows, so that its replays can go on.
    pub number: u64,
    pub trace: Trace,
    pub folder: Option<PathBuf>,
    pub is_live: bool,
    pub branch: Option<Branch>,
}

/// How a branch came about.
pub(crate) struct Branch {
    pub of: Arc<Episode>,
    pub form: Form,
}

pub(crate) struct Library {
    pub catalogue: Catalogue,
    read: BTreeMap<Key, (Stamp, Arc<Episode>)>,
    branches: BTreeMap<Key, Vec<Arc<Episode>>>,
    numbered: u64,
}

impl Library {
    pub(crate) fn new(catalogue: Catalogue) -> Self {
        Self { catalogue, read: BTreeMap::new(), branches: BTreeMap::new(), numbered: 0 }
    }

    /// An episode as it was last read.
    pub(crate) fn get(&mut self, key: &Key) -> Result<Arc<Episode>, String> {
        let Some(number) = key.branch else {
            return match self.read.get(key) {
                Some((_, episode)) => Ok(episode.clone()),
                None => self.read_again(key),
            };
        };
        let all = self.branches.get(&key.recorded());
        all.and_then(|all| all.get(number.wrapping_sub(1))).cloned().ok_or_else(|| {
            format!("This episode has no branch {number}. A branch lasts only as long as the `serve` that made it.")
        })
    }

    /// An episode as its file is now.
    pub(crate) fn read_again(&mut self, key: &Key) -> Result<Arc<Episode>, String> {
        if key.branch.is_some() {
            return self.get(key);
        }
        self.catalogue.refresh();
        let known = self.read.get(key).cloned();
        let read = self.find(key).and_then(|(entry, folder)| {
            let path =
                entry.trace.as_ref().ok_or("Its result names no trace in its run folder.")?;
            let now = stamp(path);
            if known
                .as_ref()
                .is_some_and(|(then, old)| *then == now && old.is_live == entry.is_live)
            {
                return Ok(None);
            }
            let read = if entry.is_live { Trace::read_so_far } else { Trace::read };
            let mut trace =
                Source::read(path).and_then(|file| read(&file)).map_err(|why| why.to_string())?;
            trace.result.round = entry.round;
            Ok(Some((now, trace, folder, entry.is_live)))
        });
        let known = known.map(|(_, episode)| episode);
        let (now, trace, folder, is_live) = match (read, known.clone()) {
            (Ok(Some(read)), _) => read,
            (Ok(None), Some(known)) => return Ok(known),
            // Its live trace has gone, and its result is about to be written.
            (Err(_), Some(known)) if known.is_live => return Ok(known),
            (read, _) => return Err(read.err().unwrap_or_default()),
        };
        let is_start = |old: &Arc<Episode>| {
            old.is_live
                && old.trace.task == trace.task
                && trace.events.starts_with(&old.trace.events)
        };
        let number = known.filter(is_start).map_or_else(|| self.next_number(), |old| old.number);
        let episode = Arc::new(Episode { number, trace, folder, is_live, branch: None });
        if self.read.len() >= MOST_KEPT {
            let oldest = self.read.values().map(|(_, own)| own.number).min();
            self.read.retain(|_, (_, own)| Some(own.number) != oldest);
        }
        self.read.insert(key.clone(), (now, episode.clone()));
        Ok(episode)
    }

    fn find(&self, key: &Key) -> Result<(Entry, Option<PathBuf>), String> {
        let Key { run: name, episode: task, round, .. } = key;
        let run = self.catalogue.runs.get(name).ok_or_else(|| match &**name {
            "" => "This folder holds several runs, and the address names none of them.".to_owned(),
            _ => format!("There is no run `{name}` here."),
        })?;
        let own = || run.entries().filter(|entry| entry.task == *task);
        match (own().filter(|entry| entry.round == *round).last(), own().next()) {
            (Some(entry), _) => Ok((entry.clone(), run.folder.clone())),
            (None, Some(_)) => Err(format!("The task `{task}` has no round {round}.")),
            (None, None) => {
                let near = closest(task, run.entries().map(|entry| &*entry.task));
                let fix = near.map(|near| format!(" Did you mean `{near}`?")).unwrap_or_default();
                Err(format!("No episode is of the task `{task}`.{fix}"))
            }
        }
    }

    fn next_number(&mut self) -> u64 {
        self.numbered += 1;
        self.numbered
    }

    /// Keeps a branch, and gives its number in a [`Key`].
    pub(crate) fn add_branch(
        &mut self,
        key: &Key,
        trace: Trace,
        branch: Branch,
    ) -> Result<usize, String> {
        if self.branches.values().map(Vec::len).sum::<usize>() >= MOST_BRANCHES {
            return Err(format!(
                "There are {MOST_BRANCHES} branches already. Save those that you need, and start `serve` again."
            ));
        }
        let (number, folder) = (self.next_number(), branch.of.folder.clone());
        let episode = Episode { number, trace, folder, is_live: false, branch: Some(branch) };
        let all = self.branches.entry(key.recorded()).or_default();
        all.push(Arc::new(episode));
        Ok(all.len())
    }

    /// An episode's branches, each with its number.
    pub(crate) fn branches_of(&self, key: &Key) -> Vec<(usize, Arc<Episode>)> {
        (1..).zip(self.branches.get(&key.recorded()).into_iter().flatten().cloned()).collect()
    }
}
