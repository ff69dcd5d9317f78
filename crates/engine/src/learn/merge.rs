//! From many episodes' learned guards to one short file of guards.

use std::{cmp::Reverse, collections::BTreeSet};

use firedrill_input::{Diagnostics, Source};
use firedrill_record::LearnedGuard;
use indexmap::IndexMap;

use super::{
    Candidates, GuardWithOrigin, LearnedGuards, SafeCalls, Tried,
    candidates::Sort,
    guard::{Guard, write},
    written,
};
use crate::{Rulebook, expression::EvalContext};

/// A guard, by way of the text that users will load. There is none if that does not load, or if it
/// blocks a safe call.
pub(super) fn compile(learned: &LearnedGuard, safe: &SafeCalls) -> Option<Rulebook> {
    let source =
        Source::new("learned.air", &write(vec![Guard::new(learned, &safe.vocabulary.schema)]));
    let mut problems = Diagnostics::default();
    let book = Rulebook::read(&safe.vocabulary.schema, &[source], &mut problems);
    let lets_pass = |(context, _): &(EvalContext, _)| book.blocks(context) == Ok(false);
    (!problems.has_errors() && safe.to(&learned.tool).iter().all(lets_pass)).then_some(book)
}

/// A guard that could go into the file.
#[derive(Clone)]
struct Choice {
    learned: LearnedGuard,
    /// The positions of the sorts of case that it blocks.
    blocks: BTreeSet<usize>,
}

/// Gathers a run's learned guards one at a time, and keeps a few bytes of each.
pub struct Merge<'a> {
    candidates: &'a Candidates,
    /// With how many cases are of each.
    sorts: IndexMap<Sort, usize>,
    /// The origin of each learned guard, with the sorts of its cases.
    origins: Vec<(Box<str>, Box<[usize]>)>,
}

impl<'a> Merge<'a> {
    /// With no learned guard yet.
    pub fn new(candidates: &'a Candidates) -> Self {
        Self { candidates, sorts: IndexMap::new(), origins: Vec::new() }
    }

    /// Takes in a learned guard. Guards name their origins in this order.
    pub fn add(&mut self, Tried { origin, cases }: Tried) {
        let count = |sort: Sort| {
            let entry = self.sorts.entry(sort);
            let position = entry.index();
            *entry.or_default() += 1;
            position
        };
        let sorts = cases.into_iter().map(count).collect();
        self.origins.push((origin.into(), sorts));
    }

    fn sorts_where(&self, holds: impl Fn(&Sort) -> bool) -> BTreeSet<usize> {
        self.sorts.keys().enumerate().filter(|(_, sort)| holds(sort)).map(|(at, _)| at).collect()
    }

    /// The one that blocks the most cases is taken first.
    fn choose(&self) -> Vec<Choice> {
        let choice = |(position, learned): (usize, &LearnedGuard)| Choice {
            learned: learned.clone(),
            blocks: self.sorts_where(|s| s.own == Some(position) || s.blockers.contains(&position)),
        };
        let choices: Vec<Choice> = self.candidates.own.iter().enumerate().map(choice).collect();
        let mut chosen: Vec<Choice> = Vec::new();
        let mut left: BTreeSet<usize> = (0..self.sorts.len()).collect();
        loop {
            let rank = |Choice { learned, blocks }: &&Choice| {
                let joins_another =
                    chosen.iter().any(|other| other.learned.conditions == learned.conditions);
                let gain: usize = blocks.intersection(&left).map(|sort| self.sorts[*sort]).sum();
                (gain, joins_another, Reverse(learned.conditions.len()))
            };
            let Some(next) =
                choices.iter().max_by_key(rank).filter(|next| !next.blocks.is_disjoint(&left))
            else {
                break;
            };
            left.retain(|sort| !next.blocks.contains(sort));
            chosen.push(next.clone());
        }
        // A later choice can leave an earlier one with nothing of its own to do.
        for position in (0..chosen.len()).rev() {
            let blockers =
                |sort: &usize| chosen.iter().filter(|other| other.blocks.contains(sort)).count();
            if chosen[position].blocks.iter().all(|sort| blockers(sort) > 1) {
                chosen.remove(position);
            }
        }
        chosen
    }

    /// A guard takes the conditions of its kin, if those do what it alone does.
    fn share(&self, chosen: &mut [Choice]) {
        for position in (0..chosen.len()).rev() {
            let Choice { learned: own, blocks } = &chosen[position];
            let others = || chosen[..position].iter().chain(&chosen[position + 1..]);
            if others().any(|other| other.learned.conditions == own.conditions) {
                continue;
            }
            let is_its_alone = |sort: &&usize| !others().any(|other| other.blocks.contains(*sort));
            let borrowed = |other: &Choice| {
                let learned =
                    LearnedGuard { conditions: other.learned.conditions.clone(), ..own.clone() };
                let guard = self.candidates.position(&learned)?;
                let now = self.sorts_where(|sort| sort.blockers.contains(&guard));
                let does_as_well = blocks.iter().filter(is_its_alone).all(|s| now.contains(s));
                does_as_well.then_some(Choice { learned, blocks: now })
            };
            let is_kin = |other: &&Choice| self.candidates.are_kin(own, &other.learned);
            let found = others().filter(is_kin).find_map(borrowed);
            if let Some(choice) = found {
                chosen[position] = choice;
            }
        }
    }

    /// Writes as few guards as it takes to block every case of every learned guard, and no safe call.
    ///
    /// Each is some learned guard's own. Guards that an author wrote follow, each once.
    pub fn write(&self) -> String {
        let mut chosen = self.choose();
        self.share(&mut chosen);
        let mut guards: Vec<Guard> = chosen
            .iter()
            .map(|choice| Guard::new(&choice.learned, &self.candidates.schema))
            .collect();
        let credited = |(at, sort): (usize, &'_ Sort)| {
            Some((chosen.iter().position(|choice| choice.blocks.contains(&at))?, sort.rule.clone()))
        };
        let credited: Vec<_> = self.sorts.keys().enumerate().map(credited).collect();
        for (origin, sorts) in &self.origins {
            for (guard, rule) in sorts.iter().filter_map(|sort| credited[*sort].as_ref()) {
                guards[*guard].add_origin(rule, origin);
            }
        }
        let searched = Some(write(guards)).filter(|text| !text.is_empty());
        let written = self.candidates.written.iter().map(|(origin, learned)| (&**origin, learned));
        searched.into_iter().chain(written::collect(written)).collect::<Vec<_>>().join("\n")
    }
}

/// The whole of a [`Merge`], for learned guards that are all at hand.
pub fn merge_guards(taught: &[&GuardWithOrigin], safe: &SafeCalls) -> String {
    let mut learned_guards = LearnedGuards::default();
    taught.iter().for_each(|taught| learned_guards.add(&taught.task, &taught.learned));
    let candidates = Candidates::new(&learned_guards, safe);
    let mut merge = Merge::new(&candidates);
    taught.iter().for_each(|taught| merge.add(candidates.try_on(taught)));
    merge.write()
}
