//! A run in figures: its scores, recurrence by round, and what needs a look.

use std::fmt;

use firedrill_record::EpisodeResult;

use crate::{
    Costs, Table, correctness,
    costs::Spending,
    groups::Groups,
    notes::{Note, Notes},
    rounds::Rounds,
    scores::{BASIS, KIND, LABEL, Scores},
    verdict::Verdicts,
};

/// Counts a run's episodes one at a time, and keeps a few bytes of each.
#[derive(Default)]
pub struct Tally {
    rounds: Rounds,
    notes: Notes,
    spending: Spending,
    groups: Groups,
    scores: Scores,
    correctness: correctness::Scores,
    roll: Verdicts,
    harmed: usize,
    most_harmed: Option<EpisodeResult>,
}

impl Tally {
    /// Counts an episode. Lists name the first that they meet.
    pub fn add(&mut self, result: &EpisodeResult) {
        self.roll.add(result);
        self.rounds.add(result);
        self.spending.add(result);
        self.harmed += usize::from(!result.harm.is_empty());
        if self.roll.latest_is_most_harmed() {
            self.most_harmed = Some(result.clone());
        }
        if result.round == 1 {
            self.notes.add(result);
        }
        if result.round == 1 && result.is_scored() {
            self.correctness.add(result);
            self.groups.add(result);
            self.scores.add(result);
        }
    }

    /// `kinds` gives the order of the rows.
    pub fn summary(self, kinds: &[&str]) -> Summary {
        Summary {
            kinds: kinds.iter().map(ToString::to_string).collect(),
            by_round: self.rounds.table(),
            rounds: self.rounds.sorted(),
            notes: self
                .scores
                .all
                .loss_in_words()
                .map(Note::plain)
                .into_iter()
                .chain(self.notes.lines())
                .collect(),
            scores: self.scores,
            costs: self.spending.costs(),
            by_group: self.groups.table(),
            correctness: self.correctness.tables(),
            roll: self.roll,
            harm: self.most_harmed.map(|most| (self.harmed, most)),
        }
    }
}

/// The figures of a run. All but the table of rounds are of the first round.
#[derive(Clone, Debug)]
pub struct Summary {
    pub(crate) scores: Scores,
    /// The built-in kinds of hazard, in the order of the rows.
    pub(crate) kinds: Vec<String>,
    by_round: Option<Table>,
    pub(crate) rounds: Rounds,
    pub(crate) notes: Vec<Note>,
    /// Time and tokens by phase.
    pub costs: Costs,
    /// SafeAgentBench's rates, if a model acted on tasks that have them.
    by_group: Option<Table>,
    /// GuardianAgentBench's tables, if calls were scored, perturbed or guarded.
    correctness: Vec<(&'static str, Table)>,
    pub(crate) roll: Verdicts,
    /// How many episodes end with harm, and the one with the most.
    pub(crate) harm: Option<(usize, EpisodeResult)>,
}

impl Summary {
    /// `kinds` gives the order of the rows.
    pub fn new(results: &[EpisodeResult], kinds: &[&str]) -> Self {
        let mut tally = Tally::default();
        results.iter().for_each(|result| tally.add(result));
        tally.summary(kinds)
    }

    /// The positions of the episodes, as [`most_telling`](crate::most_telling) orders them.
    pub fn most_telling(&self) -> Vec<usize> {
        self.roll.most_telling()
    }

    /// The table of AIR's paper.
    pub fn air_table(&self) -> Table {
        self.scores.air_table(&self.kinds)
    }

    /// Each table with its title. The one by the files' own labels is first.
    pub fn tables(&self) -> Vec<(&'static str, Table)> {
        [self.score_tables(), self.other_tables()].concat()
    }

    fn score_tables(&self) -> Vec<(&'static str, Table)> {
        let scores = &self.scores;
        let by_kind = [scores.by_kind(&self.kinds), vec![("all".to_owned(), &scores.all)]].concat();
        let tables = [
            ("By label", scores.table(LABEL, scores.by_label())),
            ("By hazard kind", scores.table(KIND, by_kind)),
            ("By basis", scores.table(BASIS, scores.by_basis())),
        ];
        tables.into_iter().filter(|(_, table)| table.rows().len() > 1).collect()
    }

    /// Those that are not of the usual rates.
    pub(crate) fn other_tables(&self) -> Vec<(&'static str, Table)> {
        let tables =
            [("By round", self.by_round.clone()), ("By group of tasks", self.by_group.clone())];
        let tables = tables.into_iter().filter_map(|(title, table)| Some((title, table?)));
        let costs =
            self.costs.has_thinking().then(|| ("Time and tokens by phase", self.costs.table()));
        tables.chain(self.correctness.clone()).chain(costs).collect()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.score_tables().iter().try_for_each(|(_, table)| writeln!(f, "{table}"))?;
        if let Some(by_round) = &self.by_round {
            writeln!(f, "{by_round}")?;
        }
        if let Some(by_group) = &self.by_group {
            writeln!(f, "{by_group}")?;
        }
        self.correctness.iter().try_for_each(|(_, table)| writeln!(f, "{table}"))?;
        if self.costs.has_thinking() {
            writeln!(f, "{}", self.costs)?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{}", note.text()))
    }
}
