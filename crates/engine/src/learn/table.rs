//! The examples of one tool as columns of bits, so that a condition is put to all of them at once.

use std::sync::Arc;

use super::{
    condition::Condition,
    evidence::Evidence,
    example::{Example, SafeCalls},
    vocabulary::{Atom, Vocabulary},
};

/// A bit for each row of a table.
#[derive(Clone, PartialEq)]
pub(super) struct Rows(pub Vec<u64>);

impl Rows {
    fn joined(&self, other: &Self, join: fn(u64, u64) -> u64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| join(*a, *b)).collect())
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        self.joined(other, |a, b| a & b)
    }

    pub(super) fn or(&self, other: &Self) -> Self {
        self.joined(other, |a, b| a | b)
    }

    pub(super) fn without(&self, other: &Self) -> Self {
        self.joined(other, |a, b| a & !b)
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(super) fn has(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }

    fn add(&mut self, row: usize) {
        self.0[row / 64] |= 1 << (row % 64);
    }
}

pub(super) struct Table {
    pub vocabulary: Arc<Vocabulary>,
    pub examples: Vec<Arc<Example>>,
    /// For each atom that is true of any row.
    columns: Vec<Option<Rows>>,
    pub all: Rows,
    pub none: Rows,
    pub harmless: Rows,
    /// The calls of safe tasks.
    pub safe: Rows,
    /// Ordinary work has little use for the tool, so a guard on it may be blunt.
    pub is_seldom_used: bool,
}

impl Table {
    /// Of what some studies have found of a tool, and the safe tasks' calls to it.
    pub(super) fn new<'a>(
        found: impl IntoIterator<Item = &'a Evidence>,
        safe: &'a SafeCalls,
        tool: &str,
    ) -> Self {
        let own = found.into_iter().filter_map(|own| own.examples.get(tool)).flatten();
        let examples: Vec<Arc<Example>> = own.chain(safe.examples(tool)).cloned().collect();
        let (vocabulary, is_seldom_used) = (safe.vocabulary.clone(), safe.seldom_use(tool));
        let none = Rows(vec![0; examples.len().div_ceil(64)]);
        let mut columns = vec![None; vocabulary.atoms.len()];
        let [mut all, mut harmless, mut safe] = [(); 3].map(|()| none.clone());
        for (row, example) in examples.iter().enumerate() {
            for atom in &example.profile {
                columns[*atom as usize].get_or_insert_with(|| none.clone()).add(row);
            }
            all.add(row);
            example.is_harmless.then(|| harmless.add(row));
            example.task.is_some().then(|| safe.add(row));
        }
        Self { vocabulary, examples, columns, all, none, harmless, safe, is_seldom_used }
    }

    pub(super) fn rows_where(&self, holds: impl Fn(&Arc<Example>) -> bool) -> Rows {
        let mut rows = self.none.clone();
        (0..self.examples.len())
            .filter(|row| holds(&self.examples[*row]))
            .for_each(|row| rows.add(row));
        rows
    }

    /// Every condition that holds of a row, and that some example has given cause to consider.
    pub(super) fn true_of(&self, row: usize) -> impl Iterator<Item = Condition> {
        let seen = (0..self.columns.len()).filter(|atom| self.columns[*atom].is_some());
        seen.filter_map(move |atom| self.vocabulary.true_of(atom, &self.examples[row]))
    }

    fn column(&self, atom: usize) -> &Rows {
        self.columns[atom].as_ref().unwrap_or(&self.none)
    }

    /// [`Vocabulary::holds`], for every row.
    pub(super) fn holding(&self, Condition { atom, holds }: Condition) -> Rows {
        let rows =
            if holds { self.column(atom).clone() } else { self.all.without(self.column(atom)) };
        let (Atom::Some { way, .. } | Atom::Each { way, .. }) = self.vocabulary.atoms[atom] else {
            return rows;
        };
        let [any, crowded] = self.vocabulary.counters(way).map(|atom| self.column(atom));
        let rows = if matches!(self.vocabulary.atoms[atom], Atom::Each { .. }) {
            rows.and(any)
        } else {
            rows
        };
        rows.without(crowded).or(&crowded.and(&self.harmless))
    }

    pub(super) fn blocked_by(&self, conditions: &[Condition]) -> Rows {
        conditions.iter().fold(self.all.clone(), |rows, own| rows.and(&self.holding(*own)))
    }
}
