//! The neighbours of a run that ends in the incident, each of which differs from it in one way.
//!
//! Random variants seldom hit on the one thing in a room that a check names, such as the matches. A
//! sweep tries one thing of each sort that the check or the guards so far can tell apart. That also puts
//! each guess in a guard to the test, with a thing that differs from the last in little else.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use firedrill_contract::Call;

use super::{
    evidence::Guards,
    forks::{Forks, Terms, Thing},
    variant::{Variants, named, renamed, shape},
};

/// One thing alone would not show whether its sort or something else about it was the cause.
const OF_EACH_SORT: usize = 2;

/// The properties of a thing that the check or a guard speaks of.
type Sort = Vec<usize>;

/// What a study has swept in any world, by the shape of the run.
#[derive(Default)]
pub(super) struct Swept {
    shapes: BTreeSet<Vec<String>>,
    /// The sorts of thing that have stood in the place of each name.
    sorts: BTreeSet<(Vec<String>, usize, Sort)>,
    /// The properties that guards have guessed at, each with its type of record.
    guesses: BTreeSet<(usize, usize)>,
}

impl Swept {
    /// Takes in the guesses of the guards so far. The sorts that they speak of are swept again.
    pub(super) fn suspect(&mut self, terms: &Terms, guards: &Guards) {
        let Terms { vocabulary, hints, .. } = terms;
        let conditions = guards.searched.values().flatten().flatten();
        let doubtful = conditions.filter(|own| vocabulary.doubt(**own, hints) > 0);
        self.guesses = doubtful.filter_map(|own| vocabulary.property_of(own.atom)).collect();
        let guesses = &self.guesses;
        self.sorts.retain(|(.., sort)| !guesses.iter().any(|(_, own)| sort.contains(own)));
    }

    /// Those that have not been swept yet. Other tools are tried only for an agent's own incident.
    pub(super) fn neighbours(
        &mut self,
        (terms, forks, things): (&Terms, &Forks, &[Thing]),
        mut variants: Variants,
        calls: &[Call],
    ) -> Vec<Vec<Call>> {
        let (schema, mut found) = (variants.schema, Vec::new());
        let is_first = self.shapes.is_empty();
        if self.shapes.insert(shape(calls)) {
            found.extend(variants.other_orders_and_choices(calls));
            found.extend(variants.other_last_calls(calls, is_first));
        }
        let sort = |thing: &Thing| -> Sort {
            let is_named = |own: &usize| {
                self.guesses.contains(&(thing.record, *own))
                    || terms.vocabulary.is_mentioned(thing.record, *own, &terms.hints)
            };
            thing.properties.iter().copied().filter(is_named).collect()
        };
        for (position, (name, call)) in named(schema, calls).into_iter().enumerate() {
            let Some(own) = forks.target(call) else { continue };
            let mut by_sort: BTreeMap<Sort, Vec<&Thing>> = BTreeMap::new();
            for other in things.iter().filter(|other| other.record == own.record) {
                by_sort.entry(sort(other)).or_default().push(other);
            }
            for (sort, mut others) in by_sort {
                if self.sorts.insert((shape(calls), position, sort)) {
                    variants.rng.shuffle(&mut others);
                    others.sort_by_cached_key(|other| Reverse(other.likeness(&own)));
                    let swap = |other: &&Thing| renamed(schema, calls, &[(name, &other.id)]);
                    found.extend(others.iter().take(OF_EACH_SORT).map(swap));
                }
            }
        }
        found
    }
}
