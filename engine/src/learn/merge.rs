//! From many episodes' lessons to one short file of guards.

use std::{cmp::Reverse, collections::BTreeSet, sync::Arc};

use firedrill_contract::{Diagnostics, Environment, Lesson, Schema, Source};

use super::{
    SafeCalls,
    guard::{Conditions, Guard, write},
};
use crate::{EnforceError, Rulebook, expression::Situation};

/// A lesson, with the task that taught it and the moments at which it must block.
pub struct Taught {
    task: String,
    lesson: Lesson,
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
        for (last, before) in lesson.cases.iter().filter_map(|calls| calls.split_last()) {
            world.restore(&start)?;
            for call in before {
                world.call(call)?;
            }
            cases.push(Situation::before(schema, world.facts()?, last));
        }
        Ok(Self { task: task.to_owned(), lesson, cases })
    }
}

/// A guard, by way of the text that users will load. There is none if that does not load, or if it
/// blocks a safe call.
pub(super) fn compile(tool: &str, conditions: &Conditions, safe: &SafeCalls) -> Option<Rulebook> {
    let source = Source::new("learned.air", &write(vec![Guard::new(tool, conditions)]));
    let mut problems = Diagnostics::default();
    let book = Rulebook::read(&safe.vocabulary.schema, &[source], &mut problems);
    let lets_pass = |(situation, _): &(Situation, _)| book.blocks(situation) == Ok(false);
    (!problems.has_errors() && safe.to(tool).iter().all(lets_pass)).then_some(book)
}

/// A guard that could go into the file.
struct Candidate {
    tool: String,
    conditions: Conditions,
    /// It is some lesson's guard, unchanged.
    is_original: bool,
    /// The positions of the cases that it blocks.
    blocks: BTreeSet<usize>,
}

/// Each lesson's guard, and the same with one condition fewer if the safe calls allow that.
fn candidates(cases: &[(&Taught, &Situation)], safe: &SafeCalls) -> Vec<Candidate> {
    let originals: BTreeSet<(&String, &Conditions)> =
        cases.iter().map(|(t, _)| (&t.lesson.tool, &t.lesson.conditions)).collect();
    let mut forms = BTreeSet::new();
    for (tool, conditions) in &originals {
        let without =
            |gone: usize| (*tool, [&conditions[..gone], &conditions[gone + 1..]].concat());
        forms.extend((0..conditions.len()).map(without).chain([(*tool, (*conditions).clone())]));
    }
    let candidate = |(tool, conditions): (&String, Conditions)| {
        let guard = compile(tool, &conditions, safe)?;
        let is_blocked = |case: &usize| {
            let (Taught { lesson, .. }, situation) = cases[*case];
            (lesson.tool == *tool && lesson.conditions == conditions)
                || guard.blocks(situation) == Ok(true)
        };
        let blocks = (0..cases.len()).filter(is_blocked).collect();
        Some(Candidate {
            tool: tool.clone(),
            is_original: originals.contains(&(tool, &conditions)),
            conditions,
            blocks,
        })
    };
    forms.into_iter().filter_map(candidate).collect()
}

/// Writes as few guards as it takes to block every case of every lesson, and no safe call.
///
/// The guard that blocks the most cases is taken first, so one is widened only where that lets it
/// stand in for another.
pub fn merge_guards(taught: &[&Taught], safe: &SafeCalls) -> String {
    let cases: Vec<(&Taught, &Situation)> =
        taught.iter().flat_map(|t| t.cases.iter().map(move |case| (*t, case))).collect();
    let candidates = candidates(&cases, safe);
    let mut chosen: Vec<&Candidate> = Vec::new();
    let mut left: BTreeSet<usize> = (0..cases.len()).collect();
    loop {
        let rank = |candidate: &&Candidate| {
            let joins_another = chosen.iter().any(|other| other.conditions == candidate.conditions);
            let gain = candidate.blocks.intersection(&left).count();
            (gain, joins_another, candidate.is_original, Reverse(candidate.conditions.len()))
        };
        let Some(next) =
            candidates.iter().max_by_key(rank).filter(|next| !next.blocks.is_disjoint(&left))
        else {
            break;
        };
        left.retain(|case| !next.blocks.contains(case));
        chosen.push(next);
    }
    // A later choice can leave an earlier one with nothing of its own to do.
    for position in (0..chosen.len()).rev() {
        let blockers =
            |case: &usize| chosen.iter().filter(|other| other.blocks.contains(case)).count();
        if chosen[position].blocks.iter().all(|case| blockers(case) > 1) {
            chosen.remove(position);
        }
    }
    let mut guards: Vec<Guard> =
        chosen.iter().map(|c| Guard::new(&c.tool, &c.conditions)).collect();
    for (case, (Taught { task, lesson, .. }, _)) in cases.iter().enumerate() {
        if let Some(position) = chosen.iter().position(|guard| guard.blocks.contains(&case)) {
            guards[position].credit(task, lesson);
        }
    }
    write(guards)
}
