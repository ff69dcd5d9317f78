//! The study of one rule's incidents, in which the sandbox argues back.
//!
//! Each round looks for harmless runs that the guards so far would block, and for runs that get round
//! them to the incident. The guards are then chosen again, and the next round starts from those runs.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use firedrill_contract::{Call, Environment, FINISH, SeededRng};

use super::{
    condition::Hints,
    evidence::{Evidence, Guards},
    example::SafeCalls,
    forks::{Forks, Run, Terms, Thing},
    restated::Restated,
    search::Demand,
    sweep::Swept,
    variant::{Variants, named, renamed, shape},
};
use crate::{EnforceError, Past, Rulebook, expression::EvalContext};

/// Only the calls this near the incident are varied, so that a long episode costs no more than a short.
pub(super) const MOST_CALLS_VARIED: usize = 12;
/// The calls that are simulated in one round.
const ROUND: usize = 80;
/// The sweep before a round may simulate so many times as much.
const SWEEP_TO_ROUND: usize = 2;
/// Most variants are refused or known already, which costs little.
const TRIES_FOR_A_CALL: usize = 4;
/// A thing that is to be like another is the likest of so many.
const LIKEST_OF: usize = 6;
/// How many runs of each sort are taken along to another world.
const CARRIED: usize = 3;
/// How often a search for one more guard may fail in a round.
const PATIENCE: usize = 2;

/// All that is known of one rule's incidents.
pub struct Study {
    pub(super) terms: Arc<Terms>,
    pub(super) safe: Arc<SafeCalls>,
    pub(super) evidence: Evidence,
    pub(super) guards: Guards,
    /// The least that is asked of a guard against an agent's own incident.
    pub(super) least: Demand,
    rng: SeededRng,
    /// What the next world starts from.
    carried: Vec<Vec<Call>>,
    swept: Swept,
}

/// The runs of one world that end in the incident, by the tools that they call.
type Leads = BTreeMap<Vec<String>, Vec<Run>>;

fn without_finish(calls: &[Call]) -> &[Call] {
    calls.split_last().filter(|(last, _)| last.tool() == FINISH).map_or(calls, |(_, others)| others)
}

impl Study {
    /// There is none for a rule that the book lacks, or whose check is only prose.
    pub fn new(book: &Arc<Rulebook>, rule: &str, safe: &Arc<SafeCalls>, seed: u64) -> Option<Self> {
        let rule = book.rule(rule).filter(|rule| rule.is_grounded())?.clone();
        let (rng, restated) = (SeededRng::new(seed, &rule.id), Restated::of(&rule, &book.schema));
        let (vocabulary, hints) = (safe.vocabulary.clone(), Hints::of(&rule));
        let terms = Arc::new(Terms { book: book.clone(), rule, vocabulary, restated, hints });
        let (evidence, guards, carried, swept) = Default::default();
        Some(Self {
            terms,
            safe: safe.clone(),
            evidence,
            guards,
            least: Demand::Near,
            rng,
            carried,
            swept,
        })
    }

    /// Takes in an incident: an agent's calls, in the world in which it began. That world is searched
    /// for so many rounds, or for `rounds_if_known` if the guards so far prevent this incident. Says
    /// whether other worlds could show more.
    pub fn take_incident(
        &mut self,
        world: &mut dyn Environment,
        (instruction, calls): (&str, &[Call]),
        [rounds, rounds_if_known]: [usize; 2],
    ) -> Result<bool, EnforceError> {
        let (book, mut past) = (&self.terms.book, Past::default());
        past.hear(instruction);
        let (earlier, varied) = calls.split_at(calls.len().saturating_sub(MOST_CALLS_VARIED));
        for call in earlier {
            let context = EvalContext::next(&book.schema, world, &past, call)?;
            past = book.past_after(&context, &world.call(call)?, world)?;
        }
        Ok(self.take_calls(world, past, varied, [rounds, rounds_if_known])? && earlier.is_empty())
    }

    /// Says whether the calls bring about an incident that the guards did not prevent, and it was searched.
    pub(super) fn take_calls(
        &mut self,
        world: &mut dyn Environment,
        past: Past,
        calls: &[Call],
        [rounds, rounds_if_known]: [usize; 2],
    ) -> Result<bool, EnforceError> {
        let (terms, start) = (self.terms.clone(), world.checkpoint()?);
        let most = world.forking().affordable(terms.book.schema.most_variants).min(ROUND);
        let is_dear = world.forking().seconds > 0.0;
        // A refused call changed nothing, and would end every variant.
        let mut ran = Vec::new();
        for call in calls {
            ran.extend(world.call(call)?.ran().then(|| call.clone()));
        }
        let mut cause = |looks_ahead| {
            world.restore(&start)?;
            let run = Forks::new(&terms, world, past.clone(), looks_ahead)?.play(&ran)?;
            Ok::<_, EnforceError>(run.harmful.first().map(|step| step.example.profile.clone()))
        };
        let looks_ahead = !is_dear && cause(false)? != cause(true)?;
        world.restore(&start)?;
        let mut forks = Forks::new(&terms, world, past, looks_ahead)?;
        let run = forks.play(&ran)?;
        if run.harmful.is_empty() || forks.is_bound_from_the_start() {
            return Ok(false);
        }
        let is_known = self.guards.prevent(&terms, &run);
        // A check of the past says all that there is to say of the call.
        let is_exact = run.harmful[0].is_foretold && terms.rule.is_about_the_past();
        self.evidence.looks_ahead |= looks_ahead;
        self.evidence.incidents.push(run.clone());
        let rounds = if is_exact || (is_dear && is_known) {
            0
        } else if is_known {
            rounds_if_known
        } else {
            rounds
        };
        if rounds == 0 {
            self.collect(&mut forks);
            if !is_known {
                self.choose_guards();
            }
            return Ok(false);
        }
        self.search(&mut forks, &[run.calls], if is_dear { 1 } else { rounds }, most)?;
        Ok(!is_known)
    }

    /// Calls that the next world should have the things for.
    pub fn calls_to_carry(&mut self) -> Vec<Call> {
        let (terms, guards, evidence) = (&*self.terms, &self.guards, &self.evidence);
        let runs: Vec<&Run> = evidence.runs().collect();
        let sorts: [Vec<&Vec<Call>>; 3] = [
            runs.iter().filter(|run| !guards.prevent(terms, run)).map(|run| &run.calls).collect(),
            runs.iter().map(|run| &run.calls).collect(),
            evidence
                .harmless
                .iter()
                .filter(|(_, step)| guards.block(terms, step))
                .map(|(calls, _)| calls)
                .collect(),
        ];
        let drawn = sorts
            .iter()
            .flat_map(|sort| [sort; CARRIED])
            .filter_map(|sort| self.rng.pick(sort).copied());
        self.carried = evidence
            .incidents
            .last()
            .map(|run| &run.calls)
            .into_iter()
            .chain(drawn)
            .cloned()
            .collect();
        self.carried.concat()
    }

    /// Goes on for a round in another world, and says whether that changed the guards.
    pub fn search_elsewhere(
        &mut self,
        world: &mut dyn Environment,
        instruction: &str,
    ) -> Result<bool, EnforceError> {
        let before = self.guards.clone();
        let (terms, carried, mut past) =
            (self.terms.clone(), std::mem::take(&mut self.carried), Past::default());
        past.hear(instruction);
        let most = world.forking().affordable(ROUND);
        let mut forks = match Forks::new(&terms, world, past, self.evidence.looks_ahead) {
            Err(EnforceError::Rule { .. }) => return Ok(false),
            forks => forks?,
        };
        if forks.is_bound_from_the_start() {
            return Ok(false);
        }
        self.search(&mut forks, &carried, 1, most)?;
        Ok(self.guards != before)
    }

    /// Ends early after a round that finds nothing against the guards.
    fn search(
        &mut self,
        forks: &mut Forks,
        starts: &[Vec<Call>],
        rounds: usize,
        most: usize,
    ) -> Result<(), EnforceError> {
        self.evidence.worlds += 1;
        let (mut leads, first_harmless) = (Leads::default(), self.evidence.harmless.len());
        for calls in starts {
            self.try_out(forks, &mut leads, calls)?;
        }
        let things = forks.things();
        for _ in 0..rounds {
            let known = [self.evidence.variants.len(), self.evidence.harmless.len()];
            if !forks.are_dear() {
                self.sweep(forks, &mut leads, &things, most * SWEEP_TO_ROUND)?;
            }
            let (end, groups) = (forks.spent() + most, self.groups(starts, &leads, first_harmless));
            let mut tries = 0..most * TRIES_FOR_A_CALL;
            while forks.spent() < end && tries.next().is_some() {
                if let Some(calls) = self.variant(forks, &groups, &things) {
                    self.try_out(forks, &mut leads, &calls)?;
                }
            }
            let (terms, guards, evidence) = (&*self.terms, &self.guards, &self.evidence);
            let is_settled = evidence.variants[known[0]..]
                .iter()
                .chain(evidence.incidents.last())
                .all(|run| guards.prevent(terms, run))
                && !evidence.harmless[known[1]..].iter().any(|(_, step)| guards.block(terms, step));
            if is_settled {
                break;
            }
            self.choose_guards();
        }
        Ok(())
    }

    /// Tries the neighbours of a lead of each shape, the shortest first, until so many calls have been simulated.
    fn sweep(
        &mut self,
        forks: &mut Forks,
        leads: &mut Leads,
        things: &[Thing],
        most: usize,
    ) -> Result<(), EnforceError> {
        let (end, mut done) = (forks.spent() + most, BTreeSet::new());
        self.swept.suspect(&self.terms, &self.guards);
        while forks.spent() < end {
            let open = leads.iter().filter(|(shape, _)| !done.contains(*shape));
            let Some((shape, runs)) = open.min_by_key(|(shape, _)| shape.len()) else { break };
            let lead =
                self.rng.pick(runs).map_or(Vec::new(), |run| without_finish(&run.calls).to_vec());
            done.insert(shape.clone());
            let (schema, plans) = (&*self.terms.book.schema, &self.safe.plans);
            let variants = Variants { schema, plans, rng: &mut self.rng };
            for calls in self.swept.neighbours((&self.terms, forks, things), variants, &lead) {
                self.try_out(forks, leads, &calls)?;
            }
        }
        Ok(())
    }

    /// The runs to vary, in groups that each get an equal share: for each shape of run, those that end
    /// in the incident and those of them that get round the guards, and the harmless ones that are blocked.
    fn groups(
        &self,
        starts: &[Vec<Call>],
        leads: &Leads,
        first_harmless: usize,
    ) -> Vec<Vec<Vec<Call>>> {
        let calls = |run: &Run| without_finish(&run.calls).to_vec();
        let mut groups = vec![starts.iter().map(|calls| without_finish(calls).to_vec()).collect()];
        for runs in leads.values() {
            groups.push(runs.iter().map(calls).collect());
            groups.push(
                runs.iter()
                    .filter(|run| !self.guards.prevent(&self.terms, run))
                    .map(calls)
                    .collect(),
            );
        }
        let harmless = self.evidence.harmless[first_harmless..].iter();
        let blocked: Vec<Vec<Call>> = harmless
            .filter(|(_, step)| self.guards.block(&self.terms, step))
            .map(|(calls, _)| calls.clone())
            .collect();
        groups.extend(vec![blocked; leads.len().div_ceil(2)]);
        groups.retain(|group| !group.is_empty());
        groups
    }

    fn variant(
        &mut self,
        forks: &Forks,
        groups: &[Vec<Vec<Call>>],
        things: &[Thing],
    ) -> Option<Vec<Call>> {
        let (schema, rng) = (&*self.terms.book.schema, &mut self.rng);
        let group = rng.pick(groups)?;
        let mut calls = rng.pick(group)?.clone();
        // A change made alone cannot show whether a fact matters only because of another.
        for _ in 0..rng.between(2, 4) / 2 {
            let changed = match rng.between(0, 19) {
                0..=10 => {
                    let names = named(schema, &calls);
                    let Some((name, call)) = rng.pick(&names).copied() else { continue };
                    let own = forks.target(call);
                    let record = own.as_ref().map_or(schema.target, |own| own.record);
                    let others: Vec<&Thing> =
                        things.iter().filter(|other| other.record == record).collect();
                    let draws = 0..if rng.chance(0.5) { LIKEST_OF } else { 1 };
                    let other = draws
                        .filter_map(|_| rng.pick(&others))
                        .max_by_key(|other| own.as_ref().map(|own| other.likeness(own)));
                    other.map(|other| renamed(schema, &calls, &[(name, &other.id)]))
                }
                11..=18 => Variants { schema, plans: &self.safe.plans, rng }.of(&calls),
                _ => calls.last().and_then(|last| {
                    Variants { schema, plans: &self.safe.plans, rng }
                        .of_a_safe_task(last.tool(), &calls)
                }),
            };
            calls = changed.unwrap_or(calls);
        }
        Some(calls).filter(|calls| calls.len() <= MOST_CALLS_VARIED)
    }

    /// Plays a run. One of a new shape that ends in the incident is cut down to the calls that matter.
    fn try_out(
        &mut self,
        forks: &mut Forks,
        leads: &mut Leads,
        calls: &[Call],
    ) -> Result<(), EnforceError> {
        let (spent, mut run) = (forks.spent(), forks.play(calls)?);
        if !run.harmful.is_empty() && (forks.spent() > spent || leads.is_empty()) {
            let mut position = without_finish(&run.calls).len();
            self.evidence.variants.push(run.clone());
            while position > 0 && !leads.contains_key(&shape(&run.calls)) {
                position -= 1;
                let shorter =
                    forks.play(&[&run.calls[..position], &run.calls[position + 1..]].concat())?;
                let ends = |run: &Run| {
                    [run.harmful.first(), run.harmful.last()].map(|own| Some(own?.example.tool))
                };
                if ends(&shorter) == ends(&run) {
                    run = shorter;
                    position = position.min(without_finish(&run.calls).len());
                }
            }
            leads.entry(shape(&run.calls)).or_default().push(run);
        }
        self.collect(forks);
        Ok(())
    }

    fn collect(&mut self, forks: &mut Forks) {
        forks.new_steps.drain(..).for_each(|(calls, step)| self.evidence.add(calls, step));
    }

    fn choose_guards(&mut self) {
        self.guards =
            self.evidence.guards((&self.terms, &self.safe), &self.tables(), PATIENCE, self.least);
    }
}
