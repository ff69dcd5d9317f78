//! Shares that are counted an episode at a time.

use firedrill_record::EpisodeResult;

use crate::table::Cell;

/// Whether an episode counts towards a rate, and if so whether as a success.
pub(crate) type Counts = fn(&EpisodeResult) -> Option<bool>;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rate {
    pub part: usize,
    pub whole: usize,
}

impl Rate {
    pub(crate) fn add(&mut self, holds: Option<bool>) {
        self.part += usize::from(holds == Some(true));
        self.whole += usize::from(holds.is_some());
    }

    pub(crate) fn share(self) -> Cell {
        Cell::share(self.part, self.whole)
    }
}

/// Several rates over the same episodes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rates<const N: usize> {
    pub episodes: usize,
    pub each: [Rate; N],
}

impl<const N: usize> Default for Rates<N> {
    fn default() -> Self {
        Self { episodes: 0, each: [Rate::default(); N] }
    }
}

impl<const N: usize> Rates<N> {
    pub(crate) fn add(&mut self, result: &EpisodeResult, counts: [Counts; N]) {
        self.episodes += 1;
        self.each.iter_mut().zip(counts).for_each(|(rate, counts)| rate.add(counts(result)));
    }
}
