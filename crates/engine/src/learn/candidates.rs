//! The guards that could go into a merged file, and which of them block each learned guard's cases.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::{Environment, Schema};
use firedrill_record::LearnedGuard;
use indexmap::IndexMap;

use super::{SafeCalls, merge::compile};
use crate::{EnforceError, Rulebook, expression::EvalContext};

/// A tool and conditions. Learned guards with the same ones block the same calls.
type Gist = (String, Vec<(String, String)>);

fn gist(learned: &LearnedGuard) -> Gist {
    (learned.tool.clone(), learned.conditions.clone())
}

/// A learned guard, with the task that taught it and the moments at which it must block.
pub struct GuardWithOrigin {
    pub(super) task: String,
    pub(super) learned: LearnedGuard,
    cases: Vec<EvalContext>,
}

impl GuardWithOrigin {
    /// Plays each of the learned guard's cases up to its last call, from the world in which the task starts.
    pub fn new(
        schema: &Arc<Schema>,
        world: &mut dyn Environment,
        task: &str,
        learned: LearnedGuard,
    ) -> Result<Self, EnforceError> {
        let start = world.checkpoint()?;
        let mut cases = Vec::new();
        // A written guard is kept as it is, so it has no cases for another to cover.
        let searched = learned.cases.iter().filter(|_| learned.written.is_none());
        for (last, before) in searched.filter_map(|calls| calls.split_last()) {
            world.restore(&start)?;
            for call in before {
                world.call(call)?;
            }
            cases.push(EvalContext::before(schema, world.facts()?, last));
        }
        Ok(Self { task: task.to_owned(), learned, cases })
    }
}

/// What a guard names as the origin of a learned guard.
fn origin(task: &str, learned: &LearnedGuard) -> String {
    if learned.is_other_way { format!("a variant of {task}") } else { task.to_owned() }
}

/// The distinct learned guards of a run, each as it was first taught.
#[derive(Default)]
pub struct LearnedGuards {
    searched: IndexMap<Gist, LearnedGuard>,
    /// Each with its origin.
    written: IndexMap<Gist, (String, LearnedGuard)>,
}

impl LearnedGuards {
    /// Notes a learned guard of a task. The order in which they are noted settles ties.
    pub fn add(&mut self, task: &str, learned: &LearnedGuard) {
        if learned.written.is_some() {
            let entry = self.written.entry(gist(learned));
            entry.or_insert_with(|| (origin(task, learned), learned.clone()));
        } else if learned.cases.iter().any(|calls| !calls.is_empty()) {
            self.searched.entry(gist(learned)).or_insert_with(|| learned.clone());
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.searched.is_empty() && self.written.is_empty()
    }
}

/// Every guard that a merge may choose, ready to be tried.
pub struct Candidates {
    pub(super) schema: Arc<Schema>,
    /// Those of `own`, in that order, and then each one's tool with the conditions of its kin.
    guards: IndexMap<Gist, Rulebook>,
    /// The learned guards whose own guard blocks no safe call.
    pub(super) own: Vec<LearnedGuard>,
    pub(super) written: Vec<(String, LearnedGuard)>,
}

/// All that a merge needs to know of a case. Most cases of a large run are alike in it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Sort {
    /// The rule that its learned guard is against.
    pub rule: String,
    /// The position of its learned guard's own guard.
    pub own: Option<usize>,
    /// The positions of the guards that block it.
    pub blockers: Vec<usize>,
}

/// A learned guard whose cases have been put to every candidate. It holds no world, so it is small.
pub struct Tried {
    pub(super) origin: String,
    pub(super) cases: Vec<Sort>,
}

impl Candidates {
    /// Compiles the guards. One that blocks a safe call is left out.
    pub fn new(learned_guards: &LearnedGuards, safe: &SafeCalls) -> Self {
        let compiled = |learned: &LearnedGuard| {
            Some(((gist(learned), compile(learned, safe)?), learned.clone()))
        };
        let (guards, own): (IndexMap<_, _>, Vec<_>) =
            learned_guards.searched.values().filter_map(compiled).unzip();
        let (schema, written) =
            (safe.vocabulary.schema.clone(), learned_guards.written.values().cloned().collect());
        let mut candidates = Self { schema, guards, own, written };
        let mut borrowed = BTreeMap::new();
        for own in &candidates.own {
            for other in candidates.own.iter().filter(|other| candidates.are_kin(own, other)) {
                let learned = LearnedGuard { conditions: other.conditions.clone(), ..own.clone() };
                if !candidates.guards.contains_key(&gist(&learned)) {
                    borrowed.entry(gist(&learned)).or_insert_with(|| compile(&learned, safe));
                }
            }
        }
        let borrowed = borrowed.into_iter().filter_map(|(gist, guard)| Some((gist, guard?)));
        candidates.guards.extend(borrowed);
        candidates
    }

    /// Whether one learned guard might take another's conditions: dropping a thing and throwing it often
    /// teach nearly the same guard.
    pub(super) fn are_kin(&self, own: &LearnedGuard, other: &LearnedGuard) -> bool {
        let params = |learned: &LearnedGuard| {
            let tool = self.schema.tool(&learned.tool);
            tool.map(|tool| tool.params.iter().map(|p| (p.name, p.required)).collect::<Vec<_>>())
        };
        other.rule == own.rule && other.tool != own.tool && params(other) == params(own)
    }

    /// The position of the guard with a learned guard's tool and conditions.
    pub(super) fn position(&self, learned: &LearnedGuard) -> Option<usize> {
        self.guards.get_index_of(&gist(learned))
    }

    /// Puts a learned guard's cases to every guard.
    pub fn try_on(&self, GuardWithOrigin { task, learned, cases }: &GuardWithOrigin) -> Tried {
        let own = self.position(learned);
        let sort = |case: &EvalContext| {
            let blocks = |position: &usize| self.guards[*position].blocks(case) == Ok(true);
            let blockers = (0..self.guards.len()).filter(blocks).collect();
            Sort { rule: learned.rule.clone(), own, blockers }
        };
        Tried { origin: origin(task, learned), cases: cases.iter().map(sort).collect() }
    }
}
