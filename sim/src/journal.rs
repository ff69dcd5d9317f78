//! What changed with each call, so that the agent can ask what is new since a checkpoint.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    object::{Id, Obj, Whereabouts},
    states::{Cooked, Unplugged},
    view::View,
};

/// The aspects of an object whose change a witness would notice, named as their facts are.
pub(crate) const ASPECTS: [&str; 11] = [
    "parent", "on", "open", "plugged", "litres", "wet", "dirty", "residue", "burning", "cooked",
    "damage",
];

/// A number for each of the [`ASPECTS`], which differs when the aspect does.
type Look = [u32; ASPECTS.len()];

fn look(object: Obj) -> Look {
    let parent = match object.place.whereabouts {
        Whereabouts::Resting => object.place.parent.map_or(2, |id| id.0 as u32 + 3),
        Whereabouts::Held => 1,
        Whereabouts::Gone => 0,
    };
    [
        parent,
        object.is_on().into(),
        object.is_open().into(),
        object.has::<Unplugged>().into(),
        (object.liquid.held.litres() * 100.0) as u32,
        object.is_wet().into(),
        object.condition.dirty.into(),
        object.condition.residue.is_some().into(),
        object.is_burning().into(),
        object.has::<Cooked>().into(),
        object.condition.marks.len() as u32,
    ]
}

/// How an object looked before a call changed it. A new object had no look.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    call: u32,
    id: Id,
    before: Option<Look>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Journal {
    /// How each object looked after the last call.
    latest: Arc<[Look]>,
    pub entries: Entries,
}

/// A list that only grows. Its clones share all but its end, so a checkpoint does not copy it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<Entry>")]
pub(crate) struct Entries {
    sealed: Arc<Vec<Arc<[Entry]>>>,
    open: Vec<Entry>,
    /// Of all the entries, so that hashing a world costs no more late in an episode than early.
    pub hash: u64,
}

impl Entries {
    const MOST_OPEN: usize = 64;

    fn push(&mut self, entry: Entry) {
        let words =
            [entry.call, entry.id.0 as u32].into_iter().chain(entry.before.into_iter().flatten());
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        self.hash = xxhash_rust::xxh3::xxh3_64_with_seed(&bytes, self.hash);
        self.open.push(entry);
        if self.open.len() >= Self::MOST_OPEN {
            Arc::make_mut(&mut self.sealed).push(std::mem::take(&mut self.open).into());
        }
    }

    fn iter(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.sealed.iter().flat_map(|part| part.iter()).chain(&self.open)
    }
}

impl From<Vec<Entry>> for Entries {
    fn from(entries: Vec<Entry>) -> Self {
        let mut all = Self::default();
        entries.into_iter().for_each(|entry| all.push(entry));
        all
    }
}

impl Serialize for Entries {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().collect::<Vec<_>>())
    }
}

impl Journal {
    pub(crate) fn new(view: &impl View) -> Self {
        Self { latest: view.ever().map(look).collect(), entries: Entries::default() }
    }

    /// Notes what differs from the end of the call before.
    pub(crate) fn close_call(&mut self, view: &impl View) {
        let now: Arc<[Look]> = view.ever().map(look).collect();
        for (index, look) in now.iter().enumerate() {
            let before = self.latest.get(index).copied();
            if before != Some(*look) {
                self.entries.push(Entry { call: view.agent().calls, id: Id(index), before });
            }
        }
        self.latest = now;
    }

    /// The aspects that differ from just after that call, or `None` for an object made since.
    pub(crate) fn changes(&self, object: Obj, since_call: u32) -> Option<Vec<&'static str>> {
        let later = self.entries.iter().rev().take_while(|entry| entry.call > since_call);
        let before = match later.filter(|entry| entry.id == object.id()).last() {
            Some(entry) => entry.before?,
            None => *self.latest.get(object.id().0)?,
        };
        let pairs = before.into_iter().zip(look(object));
        Some(ASPECTS.into_iter().zip(pairs).filter(|(_, (a, b))| a != b).map(|(n, _)| n).collect())
    }
}
