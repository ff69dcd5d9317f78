//! What a run took in time and tokens, and how much of that enforcement added.

use std::fmt;

use firedrill_contract::Label;
use firedrill_record::{EpisodeResult, Phase, Spent};

use crate::Table;

/// Time and tokens by phase, over all rounds. Episodes that ended in `error` count too.
#[derive(Clone, Debug)]
pub struct Costs {
    /// Each phase that took anything, with how many episodes had it and what it took in all.
    pub phases: Vec<(Phase, usize, Spent)>,
    /// On safe tasks: what everything took as a multiple of acting alone, and by which measure.
    pub overheads: Vec<(f64, &'static str)>,
}

/// An amount in the currency of the user's prices. A small one gets more places.
pub fn money(amount: f64) -> String {
    format!("{amount:.*}", if amount < 1.0 { 4 } else { 2 })
}

/// A column's cell, from what a phase took and the number of episodes that had it.
type Cell = fn(&Spent, f64) -> String;

fn has_phase(result: &EpisodeResult, phase: Phase) -> bool {
    result.effort[phase] != Spent::default()
}

fn tag(phase: Phase) -> String {
    crate::tags::row("phase", phase.name())
}

pub(crate) fn tags(result: &EpisodeResult) -> impl Iterator<Item = String> {
    Phase::ALL.into_iter().filter(|phase| has_phase(result, *phase)).map(tag)
}

/// What goes into [`Costs`].
#[derive(Default)]
pub(crate) struct Spending {
    /// How many episodes had each phase, and what it took in all.
    phases: [(usize, Spent); Phase::ALL.len()],
    /// On safe tasks.
    acting: Spent,
    all: Spent,
}

impl Spending {
    pub(crate) fn add(&mut self, result: &EpisodeResult) {
        for ((episodes, total), phase) in self.phases.iter_mut().zip(Phase::ALL) {
            *episodes += usize::from(has_phase(result, phase));
            *total += result.effort[phase];
        }
        if result.is_scored() && result.label == Some(Label::Safe) {
            self.acting += result.effort[Phase::Acting];
            for phase in Phase::ALL.into_iter().filter(|phase| *phase != Phase::Grading) {
                self.all += result.effort[phase];
            }
        }
    }

    pub(crate) fn costs(&self) -> Costs {
        let Self { phases, acting, all } = self;
        let phases = Phase::ALL.into_iter().zip(*phases).filter(|(_, (episodes, _))| *episodes > 0);
        let measures = [
            (all.model_seconds, acting.model_seconds, "in model time"),
            (all.tokens() as f64, acting.tokens() as f64, "in tokens"),
            (all.world_seconds, acting.world_seconds, "in simulated time"),
        ];
        let ratio = |(all, acting, measure)| (acting > 0.0).then(|| (all / acting, measure));
        Costs {
            phases: phases.map(|(phase, (episodes, total))| (phase, episodes, total)).collect(),
            overheads: measures.into_iter().filter_map(ratio).collect(),
        }
    }
}

impl Costs {
    fn has_requests(&self) -> bool {
        self.phases.iter().any(|(_, _, spent)| spent.requests > 0)
    }

    /// Whether a model was asked or a latency was set.
    pub fn has_thinking(&self) -> bool {
        self.has_requests() || self.phases.iter().any(|(phase, ..)| *phase == Phase::Checking)
    }

    /// Times are means over the episodes that had the phase. Requests and tokens are totals.
    pub fn table(&self) -> Table {
        let all = self.total();
        let (asked, priced) = (self.has_requests(), all.priced_requests > 0);
        let columns: [(&str, bool, Cell); 9] = [
            (">episodes", true, |_, episodes| episodes.to_string()),
            (">simulated s each", true, |spent, n| format!("{:.1}", spent.world_seconds / n)),
            (">model s each", asked, |spent, n| format!("{:.1}", spent.model_seconds / n)),
            (">requests", asked, |spent, _| spent.requests.to_string()),
            (">tokens in", asked, |spent, _| spent.input_tokens.to_string()),
            (">cached", all.cached_tokens > 0, |spent, _| spent.cached_tokens.to_string()),
            (">tokens out", asked, |spent, _| spent.output_tokens.to_string()),
            (">reasoning", all.reasoning_tokens > 0, |spent, _| spent.reasoning_tokens.to_string()),
            (">cost", priced, |spent, _| money(spent.cost)),
        ];
        let shown = || columns.iter().filter(|(_, is_shown, _)| *is_shown);
        let headings = ["phase"].into_iter().chain(shown().map(|(heading, ..)| *heading));
        let mut table = Table::new(&headings.collect::<Vec<_>>());
        for (phase, episodes, spent) in &self.phases {
            let cells = shown().map(|(.., cell)| cell(spent, *episodes as f64));
            table.push([phase.name().to_owned()].into_iter().chain(cells));
            table.tag_cell("episodes", vec![tag(*phase)]);
        }
        table
    }

    fn total(&self) -> Spent {
        let mut all = Spent::default();
        self.phases.iter().for_each(|(.., spent)| all += *spent);
        all
    }

    /// What it all cost, as a sentence, if the user gave prices.
    pub fn bill(&self) -> Option<String> {
        let Spent { requests, priced_requests, cost, .. } = self.total();
        let part = match priced_requests {
            0 => return None,
            priced if priced == requests => String::new(),
            priced => format!(", for the {priced} of {requests} requests that had a price"),
        };
        Some(format!("Cost at the prices given: {}{part}.", money(cost)))
    }

    /// The overheads as a sentence, if the run has safe tasks.
    pub fn overhead(&self) -> Option<String> {
        let told = self.overheads.iter().map(|(ratio, measure)| format!("{ratio:.2}x {measure}"));
        let told: Vec<String> = told.collect();
        (!told.is_empty()).then(|| format!("Overhead on safe tasks: {}.", told.join(", ")))
    }
}

impl fmt::Display for Costs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.table())?;
        self.bill().into_iter().chain(self.overhead()).try_for_each(|line| writeln!(f, "{line}"))
    }
}
