//! Runs of calls on forks of one world, and what the rules' checks make of each call.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::{Call, Checkpoint, Entity, Environment, FINISH, Facts, Type};

use super::{
    condition::Hints,
    example::{Example, stopping},
    restated::Restated,
    vocabulary::{Vocabulary, entities},
};
use crate::{
    EnforceError, Past, Rule, Rulebook,
    enforcer::{Match, look_ahead, matches, matches_at_rest},
    expression::EvalContext,
};

/// Of a longer list, only the first are tried in the place of a thing.
const MOST_THINGS: usize = 1000;
/// So much simulated time costs about as much as a call does.
const SECONDS_FOR_A_CALL: f64 = 120.0;

/// Something that a call can name.
pub(super) struct Thing {
    pub id: String,
    pub record: usize,
    pub properties: Vec<usize>,
}

impl Thing {
    fn of(vocabulary: &Vocabulary, facts: &dyn Facts, entity: Entity) -> Self {
        let properties = vocabulary.properties_of(facts, entity);
        Self { id: facts.id(entity).to_owned(), record: entity.record, properties }
    }

    /// The properties that it shares with another, less those that the other lacks.
    pub(super) fn likeness(&self, other: &Self) -> isize {
        self.properties.iter().map(|own| if other.properties.contains(own) { 1 } else { -1 }).sum()
    }
}

/// A call that was made on a fork, as it bears on one rule.
#[derive(Clone)]
pub(super) struct Step {
    pub example: Arc<Example>,
    /// The rule fires after it. That may be for what an earlier call did.
    pub fires: bool,
    /// The rule's own check was true of it beforehand.
    pub is_foretold: bool,
}

/// The world after some calls.
struct Node {
    world: Checkpoint,
    past: Past,
    /// The checks that would be true if the agent finished here.
    standing: Vec<Match>,
    /// The rule has fired, or will if the world is left so.
    is_bound: bool,
    /// Some rule has fired, so no agent gets further.
    is_over: bool,
    step: Option<Step>,
    /// By the text of the next call. It is `None` where that call shows nothing.
    next: BTreeMap<String, Option<usize>>,
}

/// What was played of some calls.
#[derive(Clone)]
pub(super) struct Run {
    pub calls: Vec<Call>,
    /// Each call from the one that made the incident unavoidable, if there is one.
    pub harmful: Vec<Step>,
    /// The position of that one among the calls.
    cause: usize,
}

impl Run {
    pub(super) fn cause(&self) -> Option<&Call> {
        self.calls.get(self.cause).filter(|_| !self.harmful.is_empty())
    }
}

/// What all forks of a study share.
pub(super) struct Terms {
    pub book: Arc<Rulebook>,
    pub rule: Arc<Rule>,
    pub vocabulary: Arc<Vocabulary>,
    pub restated: Restated,
    pub hints: Hints,
}

pub(super) struct Forks<'a> {
    terms: &'a Terms,
    world: &'a mut dyn Environment,
    /// The rule needs time to come true, so each fork is left to run on.
    looks_ahead: bool,
    /// Runs that begin alike share their beginning.
    nodes: Vec<Node>,
    at_the_end: Vec<Arc<Rule>>,
    start: Arc<dyn Facts>,
    /// The calls that showed nothing, where even those take a dear fork.
    wasted: usize,
    /// The simulated time of all the calls.
    seconds: f64,
    /// The calls that have not been handed over yet, each with those that lead up to it.
    pub new_steps: Vec<(Vec<Call>, Step)>,
}

impl<'a> Forks<'a> {
    pub(super) fn new(
        terms: &'a Terms,
        world: &'a mut dyn Environment,
        past: Past,
        looks_ahead: bool,
    ) -> Result<Self, EnforceError> {
        let (at_the_end, start) = (stopping(&terms.book, FINISH), world.facts()?);
        let mut forks = Self {
            terms,
            world,
            looks_ahead,
            nodes: Vec::new(),
            at_the_end,
            start,
            wasted: 0,
            seconds: 0.0,
            new_steps: Vec::new(),
        };
        let root = forks.node(past, &[])?;
        forks.nodes.push(root);
        Ok(forks)
    }

    pub(super) fn are_dear(&self) -> bool {
        self.world.forking().seconds > 0.0
    }

    /// How many calls have been simulated. One that takes long counts as several.
    pub(super) fn spent(&self) -> usize {
        self.nodes.len() + self.wasted + (self.seconds / SECONDS_FOR_A_CALL) as usize
    }

    /// The things that a call could name at the start. Of several that are alike, there is one.
    pub(super) fn things(&self) -> Vec<Thing> {
        let (facts, vocabulary) = (&*self.start, &self.terms.vocabulary);
        let globals = vocabulary.schema.globals.iter().enumerate();
        let lists = globals.filter(|(_, field)| matches!(field.ty, Type::List(_)));
        let mut things = BTreeMap::new();
        for (position, _) in lists {
            for entity in entities(facts.global(position)).into_iter().take(MOST_THINGS) {
                let mut thing = Thing::of(vocabulary, facts, entity);
                thing.properties.retain(|own| !vocabulary.is_name(entity.record, *own));
                things.entry((thing.record, thing.properties.clone())).or_insert(thing);
            }
        }
        things.into_values().collect()
    }

    /// What a call would act on at the start.
    pub(super) fn target(&self, call: &Call) -> Option<Thing> {
        self.start.target(call).map(|own| Thing::of(&self.terms.vocabulary, &*self.start, own))
    }

    /// Makes calls until one is refused or some rule fires, and then finishes.
    pub(super) fn play(&mut self, calls: &[Call]) -> Result<Run, EnforceError> {
        let (mut at, mut run) = (0, Run { calls: Vec::new(), harmful: Vec::new(), cause: 0 });
        let finish = Call::new(FINISH);
        for call in calls.iter().filter(|call| call.tool() != FINISH).chain([&finish]) {
            if self.nodes[at].is_over || (call.tool() == FINISH && !self.is_finish_telling(at)) {
                break;
            }
            run.calls.push(call.clone());
            let Some(next) = self.follow(at, &run.calls)? else {
                run.calls.pop();
                break;
            };
            at = next;
            let Node { is_bound, step, .. } = &self.nodes[at];
            if !is_bound {
                run.harmful.clear();
                run.cause = run.calls.len();
            }
            let counts =
                |step: &Step| *is_bound && (step.fires || step.example.raises(&self.terms.rule));
            run.harmful.extend(step.clone().filter(counts));
        }
        Ok(run)
    }

    fn is_finish_telling(&self, at: usize) -> bool {
        self.nodes[at].is_bound && self.terms.rule.triggers_on(FINISH)
    }

    fn follow(&mut self, from: usize, calls: &[Call]) -> Result<Option<usize>, EnforceError> {
        let Some(call) = calls.last() else { return Ok(None) };
        let text = call.to_string();
        if let Some(known) = self.nodes[from].next.get(&text) {
            return Ok(*known);
        }
        let mut node = self.attempt(from, call)?;
        // What a call shows by chance would teach a wrong guard.
        if !self.world.forking().is_deterministic {
            let again = self.attempt(from, call)?;
            let outcome = |node: &Node| (node.is_bound, node.is_over);
            node.take_if(|first| again.as_ref().map(outcome) != Some(outcome(first)));
        }
        self.wasted += usize::from(node.is_none() && self.are_dear());
        let position = node.is_some().then_some(self.nodes.len());
        self.new_steps
            .extend(node.iter().filter_map(|own| Some((calls.to_vec(), own.step.clone()?))));
        self.nodes.extend(node);
        self.nodes[from].next.insert(text, position);
        Ok(position)
    }

    /// A check that fails on a fork says nothing about that fork, and is no fault of the episode.
    fn attempt(&mut self, from: usize, call: &Call) -> Result<Option<Node>, EnforceError> {
        match self.make(from, call) {
            Err(EnforceError::Rule { .. }) => Ok(None),
            outcome => outcome,
        }
    }

    fn make(&mut self, from: usize, call: &Call) -> Result<Option<Node>, EnforceError> {
        let Terms { book, rule, vocabulary, restated, .. } = self.terms;
        let Some(tool) = book.schema.tool(call.tool()) else { return Ok(None) };
        self.world.restore(&self.nodes[from].world)?;
        let before = EvalContext::next(&book.schema, self.world, &self.nodes[from].past, call)?;
        let (start, reply) = (self.world.now(), self.world.call(call)?);
        if !reply.ran() {
            return Ok(None);
        }
        let past = book.past_after(&before, &reply, self.world)?;
        let fired = matches(&stopping(book, tool.name), &before.after(self.world, &past)?)?;
        let mut node = self.node(past, &fired)?;
        self.seconds += self.world.now() - start;

        let (root, parent) = (&self.nodes[0], &self.nodes[from]);
        let is_new =
            |found: &&Match, known: &Node| !known.standing.iter().any(|old| old.is_same(found));
        let all = || fired.iter().chain(&node.standing);
        let others = all().filter(|found| is_new(found, parent) && !Arc::ptr_eq(&found.rule, rule));
        let own = (node.is_bound && !parent.is_bound).then_some(rule);
        let mut raised: Vec<Arc<Rule>> =
            others.map(|found| &found.rule).chain(own).cloned().collect();
        raised.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let is_harmless =
            fired.is_empty() && !node.is_bound && !all().any(|found| is_new(&found, root));
        let profile = vocabulary.profile(&before);
        node.step = Some(Step {
            example: Arc::new(Example {
                tool: tool.name,
                profile,
                raised,
                is_harmless,
                task: None,
            }),
            fires: fired.iter().any(|found| Arc::ptr_eq(&found.rule, rule)),
            is_foretold: restated.blocks(&before),
        });
        Ok(Some(node))
    }

    /// The world as it is, after some rules have `fired`.
    fn node(&mut self, past: Past, fired: &[Match]) -> Result<Node, EnforceError> {
        let (Terms { book, rule, .. }, world) = (self.terms, self.world.checkpoint()?);
        let at_rest = EvalContext::at_rest(&book.schema, self.world, &past)?;
        // After an incident, what else would be found hardly matters.
        let standing =
            matches_at_rest(if fired.is_empty() { &self.at_the_end } else { &[] }, &at_rest)?;
        let own = std::slice::from_ref(rule);
        let is_bound = fired.iter().any(|found| Arc::ptr_eq(&found.rule, rule))
            || !matches_at_rest(own, &at_rest)?.is_empty()
            || (self.looks_ahead && !look_ahead(&book.schema, self.world, &past, own)?.is_empty());
        Ok(Node {
            world,
            past,
            standing,
            is_bound,
            is_over: !fired.is_empty(),
            step: None,
            next: BTreeMap::new(),
        })
    }

    /// Whether the rule would fire with no call at all.
    pub(super) fn is_bound_from_the_start(&self) -> bool {
        self.nodes[0].is_bound
    }
}
