//! What the forks have shown of one rule's incident, and the guards that follow from it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use firedrill_contract::{Call, FINISH, Role};

use super::{
    condition::Condition,
    example::{Example, SafeCalls},
    forks::{Run, Step, Terms},
    search::{Aim, Demand},
    table::Table,
    vocabulary::Profile,
};

/// A rule's own check guards a tool that no agent used only if it foretells so many variants.
const LEAST_FORETOLD: usize = 5;

/// The guards against one rule's incident.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Guards {
    /// By tool. Each blocks a call of which all its conditions hold.
    pub searched: BTreeMap<&'static str, Vec<Vec<Condition>>>,
    /// The tools before which the rule's own check stands.
    pub restated: BTreeSet<&'static str>,
}

#[derive(Default)]
pub(super) struct Evidence {
    /// By tool, each distinct one once.
    pub examples: BTreeMap<&'static str, Vec<Arc<Example>>>,
    known: BTreeSet<(&'static str, Profile, bool, Vec<String>)>,
    /// The runs that end in the incident. Those of agents come first.
    pub incidents: Vec<Run>,
    pub variants: Vec<Run>,
    /// The harmless calls, each with those that lead up to it.
    pub harmless: Vec<(Vec<Call>, Step)>,
    /// Some forks were left to run on, which those of other rules were not.
    pub looks_ahead: bool,
    pub worlds: usize,
}

impl Guards {
    pub(super) fn block(&self, terms: &Terms, step: &Step) -> bool {
        let all_hold = |own: &Vec<Condition>| {
            own.iter().all(|one| terms.vocabulary.holds(*one, &step.example))
        };
        (step.is_foretold && self.restated.contains(step.example.tool))
            || self.searched.get(step.example.tool).is_some_and(|own| own.iter().any(all_hold))
    }

    pub(super) fn prevent(&self, terms: &Terms, run: &Run) -> bool {
        run.harmful.iter().any(|step| self.block(terms, step))
    }
}

fn is_among(steps: &[&Step], example: &Example) -> bool {
    !example.is_harmless && steps.iter().any(|step| step.example.profile == example.profile)
}

impl Evidence {
    pub(super) fn add(&mut self, calls: Vec<Call>, step: Step) {
        let Example { tool, profile, raised, is_harmless, .. } = &*step.example;
        let raised = raised.iter().map(|rule| rule.id.clone()).collect();
        if self.known.insert((tool, profile.clone(), *is_harmless, raised)) {
            self.examples.entry(tool).or_default().push(step.example.clone());
            if *is_harmless {
                self.harmless.push((calls, step));
            }
        }
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = &Run> {
        self.incidents.iter().chain(&self.variants)
    }

    /// The tools of the calls that lead to the incident.
    pub(super) fn tools(&self) -> BTreeSet<&'static str> {
        self.runs().flat_map(|run| &run.harmful).map(|step| step.example.tool).collect()
    }

    /// Whether the rule's own check, asked before a tool, lets every harmless call pass.
    pub(super) fn can_restate(&self, terms: &Terms, safe: &SafeCalls, tool: &str) -> bool {
        !self.harmless.iter().any(|(_, step)| step.is_foretold && step.example.tool == tool)
            && !safe.situations(tool).iter().any(|(context, _)| terms.restated.blocks(context))
    }

    /// Guards stand before the call that makes the incident unavoidable. Where ordinary work makes that
    /// call too, they stand before the one at which the rule fires.
    pub(super) fn guards(
        &self,
        (terms, safe): (&Terms, &SafeCalls),
        tables: &BTreeMap<&'static str, Arc<Table>>,
        patience: usize,
        least: Demand,
    ) -> Guards {
        let mut guards = Guards::default();
        let can_be_put_right = terms.rule.triggers.iter().all(|tool| *tool == FINISH);
        let demands = Demand::ALL.into_iter().filter(|own| *own >= least);
        let mut passes: Vec<_> = demands.flat_map(|own| [(own, false), (own, true)]).collect();
        // A late guard may come after the harm. It is still the better one where the rule waits for the
        // finish. An episode's own study is about one incident, so it takes more doubtful early guards first.
        let mut actions = terms.book.schema.tools.iter().filter(|tool| tool.role == Role::Action);
        let is_always_checked = actions.all(|tool| terms.rule.triggers_on(tool.name));
        let least_before_a_late_one = match least {
            _ if !terms.rule.triggers_on(FINISH) => Demand::Any,
            Demand::Any if is_always_checked => Demand::Any,
            Demand::Any => Demand::Plain,
            _ => Demand::Causes,
        };
        passes.sort_by_key(|(demand, is_late)| *is_late || *demand < least_before_a_late_one);
        for (demand, is_late) in passes {
            for tool in self.tools() {
                let open = |runs: &'_ [Run], guards: &Guards| -> Vec<Step> {
                    let runs = runs.iter().filter(|run| !guards.prevent(terms, run));
                    let steps =
                        runs.flat_map(
                            |run| if is_late { &run.harmful[1..] } else { &run.harmful[..1] },
                        );
                    steps.filter(|step| step.example.tool == tool).cloned().collect()
                };
                let both =
                    |guards: &Guards| (open(&self.incidents, guards), open(&self.variants, guards));
                let (mut incidents, mut variants) = both(&guards);
                let foretold = |steps: &[Step]| steps.iter().filter(|own| own.is_foretold).count();
                if (foretold(&incidents) > 0 || foretold(&variants) >= LEAST_FORETOLD)
                    && self.can_restate(terms, safe, tool)
                {
                    guards.restated.insert(tool);
                    (incidents, variants) = both(&guards);
                }
                let Some(table) = tables.get(tool).filter(|_| {
                    !incidents.is_empty() || (!variants.is_empty() && demand == Demand::Causes)
                }) else {
                    continue;
                };
                let (incidents, all): (Vec<&Step>, Vec<&Step>) =
                    (incidents.iter().collect(), incidents.iter().chain(&variants).collect());
                let is_cause = |row: &Arc<Example>| match is_late || guards.restated.contains(tool)
                {
                    true => is_among(&all, row),
                    false => row.raises(&terms.rule),
                };
                let causes = table.rows_where(is_cause);
                let incidents = table.rows_where(|row| is_among(&incidents, row)).and(&causes);
                let (hints, proven) = (&terms.hints, Vec::new());
                let aim = Aim {
                    table,
                    hints,
                    causes,
                    incidents,
                    proven,
                    demand,
                    is_late,
                    can_be_put_right,
                    patience,
                };
                guards.searched.entry(tool).or_default().extend(aim.cover());
            }
        }
        guards
    }
}
