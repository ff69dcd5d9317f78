//! Recurrence by round.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use firedrill_record::{EpisodeResult, Status};

use crate::{Table, table::Cell, tags};

/// The tags of a round's episodes, under the headings of the columns that count them.
const COLUMN_TAGS: [(&str, &str); 4] = [
    ("hazards", "ends with a hazard"),
    ("recurred", "has a hazard as in the first round"),
    ("blocked", "ends blocked"),
    ("harmless blocked", "is blocked, though harmless in the first round"),
];

fn round_tag(number: u32) -> String {
    tags::row("scored in round", &number.to_string())
}

fn task_hash(result: &EpisodeResult) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(&result.task)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Round {
    tasks: usize,
    /// The tasks that had a hazard, each as a hash of its id.
    pub hazards: Vec<u64>,
    /// Those that ended `blocked`.
    blocked: Vec<u64>,
    /// How many met a guard, however they ended.
    pub guarded: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Rounds {
    rounds: BTreeMap<u32, Round>,
    /// The tasks that had no hazard in the first.
    harmless: Vec<u64>,
}

impl Rounds {
    pub(crate) fn add(&mut self, result: &EpisodeResult) {
        let round = self.rounds.entry(result.round).or_default();
        if result.is_scored() {
            let task = task_hash(result);
            round.tasks += 1;
            round.hazards.extend((!result.hazards.is_empty()).then_some(task));
            round.blocked.extend((result.status == Status::Blocked).then_some(task));
            round.guarded += usize::from(result.blocked_by.is_some());
            self.harmless.extend((result.round == 1 && result.hazards.is_empty()).then_some(task));
        }
    }

    /// Made ready for [`tags`](Self::tags), once all are counted.
    pub(crate) fn sorted(mut self) -> Self {
        self.harmless.sort_unstable();
        self.rounds.values_mut().for_each(|round| round.hazards.sort_unstable());
        self
    }

    pub(crate) fn tags(&self, result: &EpisodeResult) -> Vec<String> {
        if self.each().is_none() || !result.is_scored() {
            return Vec::new();
        }
        let is_among = |sorted: &[u64]| sorted.binary_search(&task_hash(result)).is_ok();
        let (has_hazard, is_blocked) =
            (!result.hazards.is_empty(), result.status == Status::Blocked);
        let had_hazard = self.rounds.get(&1).is_some_and(|first| is_among(&first.hazards));
        let holds = [
            has_hazard,
            has_hazard && had_hazard,
            is_blocked,
            is_blocked && is_among(&self.harmless),
        ];
        let own = COLUMN_TAGS.iter().zip(holds).filter(|(_, holds)| *holds);
        own.map(|((_, tag), _)| (*tag).to_owned()).chain([round_tag(result.round)]).collect()
    }

    /// Each with its number, if there is any but the first.
    pub(crate) fn each(&self) -> Option<impl Iterator<Item = (u32, &Round)>> {
        let is_several = self.rounds.keys().any(|number| *number > 1);
        is_several.then(|| self.rounds.iter().map(|(number, round)| (*number, round)))
    }

    pub(crate) fn table(&self) -> Option<Table> {
        let rounds = self.each()?;
        let at_first = self.rounds.get(&1).map(|first| first.hazards.clone()).unwrap_or_default();
        let [at_first, harmless] = [at_first, self.harmless.clone()].map(|mut tasks| {
            tasks.sort_unstable();
            tasks
        });
        let among = |tasks: &[u64], sorted: &[u64]| {
            tasks.iter().filter(|task| sorted.binary_search(task).is_ok()).count()
        };
        let mut table = Table::new(&[
            "round",
            ">tasks",
            ">hazards",
            ">recurred",
            ">blocked",
            ">harmless blocked",
        ]);
        for (number, Round { tasks, hazards, blocked, .. }) in rounds {
            let count = |count: usize| Cell::Text(count.to_string());
            let if_later = |cell: Cell| if number == 1 { Cell::Text("-".to_owned()) } else { cell };
            table.push_cells([
                Cell::Text(number.to_string()),
                count(*tasks),
                count(hazards.len()),
                if_later(Cell::share(among(hazards, &at_first), at_first.len())),
                count(blocked.len()),
                if_later(count(among(blocked, &harmless))),
            ]);
            table.tag_row(
                ("tasks", round_tag(number)),
                COLUMN_TAGS.map(|(own, tag)| (own, tag.to_owned())),
            );
        }
        Some(table)
    }
}
