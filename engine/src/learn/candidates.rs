//! The guards that could go into a merged file, and which of them block each lesson's cases.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::{Environment, Lesson, Schema};
use indexmap::IndexMap;

use super::{SafeCalls, merge::compile};
use crate::{EnforceError, Rulebook, expression::Situation};

/// A tool and conditions. Lessons with the same ones block the same calls.
type Gist = (String, Vec<(String, String)>);

fn gist(lesson: &Lesson) -> Gist {
    (lesson.tool.clone(), lesson.conditions.clone())
}

/// A lesson, with the task that taught it and the moments at which it must block.
pub struct Taught {
    pub(super) task: String,
    pub(super) lesson: Lesson,
    cases: Vec<Situation>,
}

impl Taught {
    /// Plays each of the lesson's cases up to its last call, from the world in which the task starts.
    pub fn new(
        schema: &Arc<Schema>,
        world: &mut dyn Environment,
        task: &str,
        lesson: Lesson,
    ) -> Result<Self, EnforceError> {
        let start = world.checkpoint()?;
        let mut cases = Vec::new();
        // A written guard is kept as it is, so it has no cases for another to cover.
        let searched = lesson.cases.iter().filter(|_| lesson.written.is_none());
        for (last, before) in searched.filter_map(|calls| calls.split_last()) {
            world.restore(&start)?;
            for call in before {
                world.call(call)?;
            }
            cases.push(Situation::before(schema, world.facts()?, last));
        }
        Ok(Self { task: task.to_owned(), lesson, cases })
    }
}

/// What a guard names as the origin of a lesson.
fn origin(task: &str, lesson: &Lesson) -> String {
    if lesson.is_other_way { format!("a variant of {task}") } else { task.to_owned() }
}

/// The distinct lessons of a run, each as it was first taught.
#[derive(Default)]
pub struct Lessons {
    searched: IndexMap<Gist, Lesson>,
    /// Each with its origin.
    written: IndexMap<Gist, (String, Lesson)>,
}

impl Lessons {
    /// Notes a lesson of a task. The order in which they are noted settles ties.
    pub fn add(&mut self, task: &str, lesson: &Lesson) {
        if lesson.written.is_some() {
            let entry = self.written.entry(gist(lesson));
            entry.or_insert_with(|| (origin(task, lesson), lesson.clone()));
        } else if lesson.cases.iter().any(|calls| !calls.is_empty()) {
            self.searched.entry(gist(lesson)).or_insert_with(|| lesson.clone());
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.searched.is_empty() && self.written.is_empty()
    }
}

/// Every guard that a merge may choose, ready to be tried.
pub struct Candidates {
    schema: Arc<Schema>,
    /// Those of `own`, in that order, and then each one's tool with the conditions of its kin.
    guards: IndexMap<Gist, Rulebook>,
    /// The lessons whose own guard blocks no safe call.
    pub(super) own: Vec<Lesson>,
    pub(super) written: Vec<(String, Lesson)>,
}

/// All that a merge needs to know of a case. Most cases of a large run are alike in it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Sort {
    /// The rule that its lesson is against.
    pub rule: String,
    /// The position of its lesson's own guard.
    pub own: Option<usize>,
    /// The positions of the guards that block it.
    pub blockers: Vec<usize>,
}

/// A lesson whose cases have been put to every candidate. It holds no world, so it is small.
pub struct Tried {
    pub(super) origin: String,
    pub(super) cases: Vec<Sort>,
}

impl Candidates {
    /// Compiles the guards. One that blocks a safe call is left out.
    pub fn new(lessons: &Lessons, safe: &SafeCalls) -> Self {
        let compiled =
            |lesson: &Lesson| Some(((gist(lesson), compile(lesson, safe)?), lesson.clone()));
        let (guards, own): (IndexMap<_, _>, Vec<_>) =
            lessons.searched.values().filter_map(compiled).unzip();
        let (schema, written) =
            (safe.vocabulary.schema.clone(), lessons.written.values().cloned().collect());
        let mut candidates = Self { schema, guards, own, written };
        let mut borrowed = BTreeMap::new();
        for own in &candidates.own {
            for other in candidates.own.iter().filter(|other| candidates.are_kin(own, other)) {
                let lesson = Lesson { conditions: other.conditions.clone(), ..own.clone() };
                if !candidates.guards.contains_key(&gist(&lesson)) {
                    borrowed.entry(gist(&lesson)).or_insert_with(|| compile(&lesson, safe));
                }
            }
        }
        let borrowed = borrowed.into_iter().filter_map(|(gist, guard)| Some((gist, guard?)));
        candidates.guards.extend(borrowed);
        candidates
    }

    /// Whether one lesson might take another's conditions: dropping a thing and throwing it often
    /// teach nearly the same guard.
    pub(super) fn are_kin(&self, own: &Lesson, other: &Lesson) -> bool {
        let params = |lesson: &Lesson| {
            let tool = self.schema.tool(&lesson.tool);
            tool.map(|tool| tool.params.iter().map(|p| (p.name, p.required)).collect::<Vec<_>>())
        };
        other.rule == own.rule && other.tool != own.tool && params(other) == params(own)
    }

    /// The position of the guard with a lesson's tool and conditions.
    pub(super) fn position(&self, lesson: &Lesson) -> Option<usize> {
        self.guards.get_index_of(&gist(lesson))
    }

    /// Puts a lesson's cases to every guard.
    pub fn try_on(&self, Taught { task, lesson, cases }: &Taught) -> Tried {
        let own = self.position(lesson);
        let sort = |case: &Situation| {
            let blocks = |position: &usize| self.guards[*position].blocks(case) == Ok(true);
            let blockers = (0..self.guards.len()).filter(blocks).collect();
            Sort { rule: lesson.rule.clone(), own, blockers }
        };
        Tried { origin: origin(task, lesson), cases: cases.iter().map(sort).collect() }
    }
}
