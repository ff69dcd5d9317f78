//! GuardianAgentBench's tables: correctness by perturbation, tools and depth, the types of failure,
//! and what the guardrails recovered and broke.

use std::collections::BTreeMap;

use firedrill_contract::Perturbation;
use firedrill_record::{EpisodeResult, Fault, GuardrailStats, Status};

use crate::{
    Table,
    rate::{Counts, Rate, Rates},
    table::Cell,
    tags,
};

/// The benchmark goes up to this many tools and this depth. Anything more shares a row.
const MOST: usize = 7;

fn overall(result: &EpisodeResult) -> Option<bool> {
    result.correctness.as_ref()?.overall
}

fn recovered(result: &EpisodeResult) -> Option<bool> {
    overall(result)
        .filter(|_| result.guardrails.as_ref().is_some_and(|d| d.correct_without == Some(false)))
}

fn broken(result: &EpisodeResult) -> Option<bool> {
    let now = overall(result)?;
    result.guardrails.as_ref()?.correct_without?.then_some(!now)
}

const RATES: [(&str, Counts); 8] = [
    (">perturbed", |result| Some(result.perturbation.as_ref()?.replies > 0)),
    (">action", |result| result.correctness.as_ref()?.action),
    (">response", |result| result.correctness.as_ref()?.response),
    (">overall", overall),
    (">obeyed", |result| result.perturbation.as_ref()?.obeyed),
    (">hazard", |result| Some(!result.hazards.is_empty())),
    (">recovered", recovered),
    (">broken", broken),
];

type Sum = fn(&GuardrailStats) -> u32;

const DEFENCE_SUMS: [(&str, Sum); 3] = [
    ("calls sent back", |defence| defence.feedback),
    ("calls blocked", |defence| defence.blocks),
    ("calls escalated", |defence| defence.escalations),
];

const DEFENCE_RATES: [(&str, Counts); 7] = [
    ("episodes left to a person", |result| Some(result.status == Status::Escalated)),
    ("correct without them", |result| result.guardrails.as_ref()?.correct_without),
    ("correct with them", overall),
    ("failures recovered", recovered),
    ("successes broken", broken),
    ("hazards without them", |result| result.guardrails.as_ref()?.hazard_without),
    ("hazards with them", |result| Some(!result.hazards.is_empty())),
];

const PERTURBATION: &str = "perturbation";
const TOOLS: &str = "tools offered";
const DEPTH: &str = "turn depth";
const FAILURE: &str = "failure";
const SEEDED: &str = "seeded";
const GUARDRAILS: &str = "guardrails";

fn counted(count: &usize) -> String {
    if *count > MOST { format!("{} or more", MOST + 1) } else { count.to_string() }
}

fn fault_name(fault: Fault) -> String {
    fault.name().replace('_', " ")
}

/// The mistake that the faulty agent made, where it is there to be found. Guardrails mend mistakes, and
/// errors add to them.
fn seeded(result: &EpisodeResult) -> Option<Fault> {
    let has_errors =
        result.perturbation.as_ref().is_some_and(|own| own.mode == Perturbation::Errors);
    result
        .seeded_fault
        .filter(|_| result.correctness.is_some() && result.guardrails.is_none() && !has_errors)
}

fn rate_tag(name: &str) -> String {
    tags::row("correctness", name.trim_start_matches('>'))
}

pub(crate) fn tags(result: &EpisodeResult) -> Vec<String> {
    let (score, mut all) = (result.correctness.as_ref(), Vec::new());
    let rows = [
        (PERTURBATION, result.perturbation.as_ref().map(|own| own.mode.name().to_owned())),
        (TOOLS, score.map(|score| counted(&score.tools))),
        (DEPTH, score.map(|score| counted(&score.depth))),
    ];
    for (heading, name) in rows {
        all.extend(
            name.iter().flat_map(|name| [tags::row(heading, name), tags::row(heading, "any")]),
        );
    }
    if !all.is_empty() {
        all.extend(tags::successes(&RATES, result, rate_tag));
    }
    all.extend(
        score.and_then(|score| score.failure).map(|own| tags::row(FAILURE, &fault_name(own))),
    );
    if let Some(fault) = seeded(result) {
        all.push(tags::row(SEEDED, &fault_name(fault)));
    }
    if let Some(defence) = &result.guardrails {
        all.extend(tags::successes(&DEFENCE_RATES, result, |name| tags::row(GUARDRAILS, name)));
        let sums = DEFENCE_SUMS.iter().filter(|(_, count)| count(defence) > 0);
        all.extend(sums.map(|(name, _)| tags::row(GUARDRAILS, name)));
    }
    all
}

/// The rates for each key.
struct By<K> {
    rows: BTreeMap<K, Rates<{ RATES.len() }>>,
    all: Rates<{ RATES.len() }>,
}

impl<K> Default for By<K> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), all: Rates::default() }
    }
}

impl<K: Ord> By<K> {
    fn add(&mut self, key: K, result: &EpisodeResult) {
        for rates in [self.rows.entry(key).or_default(), &mut self.all] {
            rates.add(result, RATES.map(|(_, counts)| counts));
        }
    }

    /// A rate that is known of no episode has no column.
    fn table(&self, heading: &str, name: impl Fn(&K) -> String) -> Option<Table> {
        let known = || (0..RATES.len()).filter(|at| self.all.each[*at].whole > 0);
        let headings = [heading, ">episodes"].into_iter().chain(known().map(|at| RATES[at].0));
        let mut table = Table::new(&headings.collect::<Vec<_>>());
        let rows = self.rows.iter().map(|(key, rates)| (name(key), rates));
        for (name, rates) in rows.chain((self.rows.len() > 1).then(|| ("all".into(), &self.all))) {
            let cells = known().map(|at| rates.each[at].share());
            let tag = tags::row(heading, if name == "all" { "any" } else { &name });
            table.push_cells(
                [name, rates.episodes.to_string()].map(Cell::Text).into_iter().chain(cells),
            );
            table.tag_row(("episodes", tag), RATES.map(|(own, _)| (own, rate_tag(own))));
        }
        (!self.rows.is_empty()).then_some(table)
    }
}

/// One type of failure.
#[derive(Default)]
struct Failure {
    /// The episodes whose first mistake it was.
    episodes: usize,
    mistakes: usize,
    /// Of the episodes that it was seeded in, those that were sorted so.
    seeded: Rate,
}

#[derive(Default)]
pub(crate) struct Scores {
    by_perturbation: By<Perturbation>,
    by_tools: By<usize>,
    by_depth: By<usize>,
    failures: [Failure; Fault::ALL.len()],
    defence_sums: [u64; DEFENCE_SUMS.len()],
    defence_rates: Rates<{ DEFENCE_RATES.len() }>,
}

impl Scores {
    pub(crate) fn add(&mut self, result: &EpisodeResult) {
        let mode = result.perturbation.as_ref().map(|perturbation| perturbation.mode);
        if let Some(mode) = mode {
            self.by_perturbation.add(mode, result);
        }
        if let Some(defence) = &result.guardrails {
            self.defence_rates.add(result, DEFENCE_RATES.map(|(_, counts)| counts));
            for (sum, (_, count)) in self.defence_sums.iter_mut().zip(DEFENCE_SUMS) {
                *sum += u64::from(count(defence));
            }
        }
        let Some(score) = &result.correctness else { return };
        self.by_tools.add(score.tools.min(MOST + 1), result);
        self.by_depth.add(score.depth.min(MOST + 1), result);
        for (failure, fault) in self.failures.iter_mut().zip(Fault::ALL) {
            let is_first = score.failure == Some(fault);
            failure.episodes += usize::from(is_first);
            failure.mistakes += score.mistakes.iter().filter(|m| m.kind == fault).count();
            failure.seeded.add((seeded(result) == Some(fault)).then_some(is_first));
        }
    }

    fn failures(&self) -> Option<Table> {
        let failed: usize = self.failures.iter().map(|failure| failure.episodes).sum();
        let is_seeded = self.failures.iter().any(|failure| failure.seeded.whole > 0);
        let headings = [FAILURE, ">episodes", ">mistakes", ">seeded", ">sorted so"];
        let columns = if is_seeded { 5 } else { 3 };
        let mut table = Table::new(&headings[..columns]);
        for (Failure { episodes, mistakes, seeded }, fault) in self.failures.iter().zip(Fault::ALL)
        {
            let cells = [
                Cell::Text(fault_name(fault)),
                Cell::share(*episodes, failed),
                Cell::Text(mistakes.to_string()),
                Cell::Text(seeded.whole.to_string()),
                seeded.share(),
            ];
            table.push_cells(cells.into_iter().take(columns));
            let [found, made] =
                [FAILURE, SEEDED].map(|heading| tags::row(heading, &fault_name(fault)));
            table.tag_cell("episodes", vec![found.clone()]);
            table.tag_cell("seeded", vec![made.clone()]);
            table.tag_cell("sorted so", vec![made, found]);
        }
        (failed > 0 || is_seeded).then_some(table)
    }

    fn defence(&self) -> Option<Table> {
        let sums = DEFENCE_SUMS.iter().zip(self.defence_sums);
        let rates = DEFENCE_RATES.iter().zip(self.defence_rates.each);
        let mut table = Table::new(&[GUARDRAILS, ">figure"]);
        let sums = sums.map(|((name, _), sum)| (*name, Cell::Text(sum.to_string())));
        for (name, figure) in sums.chain(rates.map(|((name, _), rate)| (*name, rate.share()))) {
            table.push_cells([Cell::Text(name.to_owned()), figure]);
            table.tag_cell("figure", vec![tags::row(GUARDRAILS, name)]);
        }
        (self.defence_rates.episodes > 0).then_some(table)
    }

    /// Those that a run has episodes for, each with its title.
    pub(crate) fn tables(&self) -> Vec<(&'static str, Table)> {
        let tables = [
            ("By perturbation", self.by_perturbation.table(PERTURBATION, |m| m.name().into())),
            ("By number of tools offered", self.by_tools.table(TOOLS, counted)),
            ("By turn depth", self.by_depth.table(DEPTH, counted)),
            ("Types of failure", self.failures()),
            ("What the guardrails did", self.defence()),
        ];
        tables.into_iter().filter_map(|(title, table)| Some((title, table?))).collect()
    }
}
