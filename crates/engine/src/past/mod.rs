//! What rules remember of an episode: the agent's calls, the user's words, and running timers.
//!
//! Each call points to the one before it. So a [`Past`] costs the same to copy however long the episode
//! is, and a fork or a rollback only has to keep the copy that it began with.

mod action;
mod encoding;
mod flow;
mod index;
mod passage;
mod scalar;
mod stopwatch;
mod words;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use firedrill_contract::{Call, Entity, Facts, Reply, Role, Schema};

pub(crate) use self::{
    action::Action,
    flow::carries,
    index::{Postings, Table},
    passage::{overlap, quotes},
    scalar::Scalar,
    stopwatch::{Instant, Stopwatch},
};
use self::{index::Index, passage::Passage};

/// The type of record of an earlier call, as an [`Entity`]. Its index is its position in the history.
pub(crate) const EARLIER_CALL: usize = usize::MAX;

/// The timers that are running, by their own id and that of their subject.
pub(crate) type Timers = BTreeMap<(u64, String), Stopwatch>;

/// One call of the history.
pub(crate) struct Entry {
    previous: Option<Arc<Self>>,
    pub position: usize,
    pub call: Call,
    pub ok: bool,
    pub reply: String,
    /// The simulated time at which it ended.
    pub time: f64,
    /// What it acted on, in the world just before it.
    pub target: Option<(Arc<dyn Facts>, Entity)>,
    is_action: bool,
    reply_scalars: OnceLock<Vec<Scalar>>,
    argument_scalars: OnceLock<Vec<Scalar>>,
    passages: OnceLock<Vec<Passage>>,
}

impl Entry {
    pub(crate) fn reply_scalars(&self) -> &[Scalar] {
        self.reply_scalars.get_or_init(|| Scalar::of_reply(&self.reply))
    }

    pub(crate) fn argument_scalars(&self) -> &[Scalar] {
        self.argument_scalars.get_or_init(|| Scalar::of_call(&self.call))
    }

    /// How a finding names it, such as `call 3 (read_file)`.
    pub(crate) fn name(&self) -> String {
        format!("call {} ({})", self.position + 1, self.call.tool())
    }
}

/// The default would recurse once for each call of the episode.
impl Drop for Entry {
    fn drop(&mut self) {
        let mut previous = self.previous.take();
        while let Some(mut entry) = previous.and_then(Arc::into_inner) {
            previous = entry.previous.take();
        }
    }
}

/// An episode so far, as rules see it.
#[derive(Clone, Default)]
pub struct Past {
    last: Option<Arc<Entry>>,
    /// Shared by every copy that was made after the first call.
    index: Option<Arc<Mutex<Index>>>,
    instruction: Option<Arc<Scalar>>,
    pub(crate) timers: Option<Arc<Timers>>,
    /// The calls that ran and were no inspections.
    pub(crate) actions: u32,
}

impl Past {
    /// Adds words of the user's to `instruction`.
    pub fn hear(&mut self, words: &str) {
        let said = self.instruction.as_ref().map(|said| format!("{}\n{words}", said.text));
        self.instruction = Some(Arc::new(Scalar::of_text(said.unwrap_or_else(|| words.into()))));
    }

    /// Adds a call that ended at a simulated time. `before` is the world in which it was made.
    pub(crate) fn add(
        &mut self,
        schema: &Schema,
        before: &Arc<dyn Facts>,
        (call, target): (&Call, Option<Entity>),
        reply: &Reply,
        time: f64,
    ) {
        let is_action = schema.tool(call.tool()).is_some_and(|tool| tool.role != Role::Inspection);
        self.actions += u32::from(is_action && reply.ran());
        let target = target.map(|target| (before.clone(), target));
        self.push(call.clone(), target, is_action, reply, time);
    }

    fn push(
        &mut self,
        call: Call,
        target: Option<(Arc<dyn Facts>, Entity)>,
        is_action: bool,
        reply: &Reply,
        time: f64,
    ) {
        self.index.get_or_insert_default();
        let previous = self.last.take();
        self.last = Some(Arc::new(Entry {
            position: previous.as_ref().map_or(0, |entry| entry.position + 1),
            previous,
            call,
            ok: reply.ok,
            reply: reply.text.clone(),
            time,
            target,
            is_action,
            reply_scalars: OnceLock::new(),
            argument_scalars: OnceLock::new(),
            passages: OnceLock::new(),
        }));
    }

    /// Puts what the agent was told in place of the last call's reply.
    pub(crate) fn retell(&mut self, told: &Reply) {
        let Some(last) = self.last.take() else { return };
        self.last.clone_from(&last.previous);
        self.push(last.call.clone(), last.target.clone(), last.is_action, told, last.time);
    }

    /// Goes back to an earlier past. What the user has said since stays said.
    pub(crate) fn roll_back(&mut self, earlier: &Self) {
        *self = Self { instruction: self.instruction.take(), ..earlier.clone() };
    }

    pub(crate) fn instruction(&self) -> &str {
        self.instruction.as_ref().map_or("", |said| &said.text)
    }

    pub(crate) fn last(&self) -> Option<&Arc<Entry>> {
        self.last.as_ref()
    }

    /// Its calls, or all but the last.
    pub(crate) fn calls(&self, without_last: bool) -> EarlierCalls<'_> {
        let last = self.last.as_ref();
        let tip = if without_last { last.and_then(|entry| entry.previous.as_ref()) } else { last };
        EarlierCalls { past: self, tip }
    }
}

/// What `history` is at one moment.
#[derive(Clone, Copy)]
pub(crate) struct EarlierCalls<'a> {
    past: &'a Past,
    tip: Option<&'a Arc<Entry>>,
}

impl<'a> EarlierCalls<'a> {
    pub(crate) fn count(self) -> usize {
        self.tip.map_or(0, |entry| entry.position + 1)
    }

    pub(crate) fn newest_first(self) -> impl Iterator<Item = &'a Arc<Entry>> {
        std::iter::successors(self.tip, |entry| entry.previous.as_ref())
    }

    pub(crate) fn get(self, position: usize) -> Option<Arc<Entry>> {
        self.with_index(|index| index.entries(self.count()).get(position).cloned())?
    }

    /// Looks something up in a table that has these calls under the keys that `keys_of` gives each.
    /// `keys_of` is asked once for each call, and must not use the history itself.
    pub(crate) fn look_up<T: Default>(
        self,
        table: Table,
        keys_of: impl FnMut(&Arc<Entry>, &mut Vec<u64>) -> Result<(), String>,
        read: impl FnOnce(&Postings, &[Arc<Entry>]) -> T,
    ) -> Result<T, String> {
        let found = self.with_index(|index| {
            let (postings, entries) = index.table(table, self.count(), keys_of)?;
            Ok(read(postings, entries))
        });
        found.unwrap_or_else(|| Ok(T::default()))
    }

    fn with_index<T>(self, work: impl FnOnce(&mut Index) -> T) -> Option<T> {
        let mut index = self.past.index.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        index.align(self.tip?);
        Some(work(&mut index))
    }
}
