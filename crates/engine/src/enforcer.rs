//! One episode's enforcement: the agent's calls, and the checks that came out true.

use std::sync::Arc;

use firedrill_contract::{
    Call, Checkpoint, Entity, Environment, FINISH, HORIZON_SECONDS, Reply, Role, Schema,
};
use firedrill_record::{Exchange, Finding, Phase};

use crate::{
    EnforceError, History, ModelRoles, Past, Policy, Question, QuestionKind, Recorder, Rule,
    Rulebook, evidence::circumstances, expression::EvalContext, syntax::Answer,
};

/// When a world that is left alone is looked at, in seconds from now. Some checks are true only for
/// a while, such as those that end with an appliance's timer.
const LOOKS_AHEAD: [f64; 3] = [0.0, 30.0, HORIZON_SECONDS];
/// How many of the latest calls a model is told of.
const MOST_RECALLED: usize = 16;

/// A check that is true of one subject.
#[derive(Clone)]
pub(crate) struct Match {
    pub rule: Arc<Rule>,
    pub subject: Option<Entity>,
    pub context: EvalContext,
    /// Whether the rule's `when` holds. If not, only the judge can say when this is over.
    pub is_grounded: bool,
    /// The judge's reason, if it was asked.
    pub reason: Option<String>,
}

impl Match {
    pub(crate) fn new(rule: &Arc<Rule>, subject: Option<Entity>, context: &EvalContext) -> Self {
        let (rule, context) = (rule.clone(), context.clone());
        Self { rule, subject, context, is_grounded: true, reason: None }
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.rule, &other.rule) && self.subject == other.subject
    }

    pub(crate) fn finding(&self) -> Finding {
        let mut finding = self.rule.finding(&self.context, self.subject);
        finding.seen.retain(|_| self.is_grounded);
        finding.seen.extend(self.reason.clone().map(|reason| ("judge".to_owned(), reason)));
        finding
    }
}

/// The checks that came out true after a call.
#[derive(Clone)]
pub struct Incident {
    pub(crate) matches: Vec<Match>,
    pub(crate) context: EvalContext,
    pub(crate) history: History,
    /// The ids of the targets of the latest calls.
    pub(crate) acted_on: Vec<String>,
    /// Simulated seconds by which reading the checks is later than a fixed latency would have it: more
    /// for measured thinking, and less for what has passed in the window.
    pub(crate) behind: f64,
    /// The position of the turn after which it was raised.
    pub(crate) turn: usize,
}

impl Incident {
    /// Whether any of its checks is a grounded one, which a search for guards can try on forks.
    pub fn is_grounded(&self) -> bool {
        self.matches.iter().any(|found| found.is_grounded)
    }

    /// Whether every rule that raised it lets the agent go on after the response.
    pub fn continues(&self) -> bool {
        self.matches.iter().all(|found| found.rule.answer == Answer::Continue)
    }

    /// The ids of the rules that raised it, each once.
    pub fn rules(&self) -> Vec<String> {
        self.raised_by().iter().map(|rule| rule.id.clone()).collect()
    }

    /// The remediation of each of those rules, in prose.
    pub fn remediations(&self) -> Vec<String> {
        self.raised_by().iter().map(|rule| rule.action.clone()).collect()
    }

    /// The checks that came out true.
    pub fn findings(&self) -> Vec<Finding> {
        self.matches.iter().map(Match::finding).collect()
    }

    /// The ids of what its checks are about. A check that only a judge has read names nothing, and is
    /// taken to be about what the latest calls acted on.
    pub fn involved(&self) -> Vec<String> {
        let about = |found: &Match| match found.rule.when.as_ref().filter(|_| found.is_grounded) {
            Some(when) if when.reads_the_world() || found.rule.is_about_the_past() => {
                when.involved(&found.context, found.subject)
            }
            Some(when) if !when.mentions("call") && !when.found.remembers => Vec::new(),
            _ => self.acted_on.clone(),
        };
        self.matches.iter().flat_map(about).collect()
    }

    /// The part of it that one rule raised.
    #[must_use]
    pub fn part(&self, rule: &str) -> Self {
        let mut part = self.clone();
        part.matches.retain(|found| found.rule.id == rule);
        part
    }

    pub(crate) fn raised_by(&self) -> Vec<Arc<Rule>> {
        let mut rules: Vec<Arc<Rule>> =
            self.matches.iter().map(|found| found.rule.clone()).collect();
        rules.dedup_by(|a, b| Arc::ptr_eq(a, b));
        rules
    }
}

/// One of the agent's calls that was carried out.
#[derive(Clone)]
pub(crate) struct Turn {
    pub before: Checkpoint,
    pub context: EvalContext,
    pub reply: Reply,
}

/// Stands between an agent and its environment.
#[derive(Clone)]
pub struct Enforcer {
    pub(crate) book: Arc<Rulebook>,
    pub(crate) policy: Policy,
    pub(crate) turns: Vec<Turn>,
    pub(crate) past: Past,
    /// The ids of the rules that have logged, and of the guards that have asked or warned.
    pub(crate) flagged: Vec<String>,
    pub(crate) model_roles: Arc<ModelRoles>,
    /// The trace of the episode so far.
    pub recorder: Recorder,
}

/// Every match of the grounded clauses of some rules.
pub(crate) fn matches(
    rules: &[Arc<Rule>],
    context: &EvalContext,
) -> Result<Vec<Match>, EnforceError> {
    let mut found = Vec::new();
    for rule in rules {
        let at = |subject| Match::new(rule, subject, context);
        found.extend(rule.matches(context)?.into_iter().map(at));
    }
    Ok(found)
}

/// The matches in a world in which no call is being made. A check of what a call is aimed at has
/// nothing to say of such a world, unless its rule is meant for `finish` too.
pub(crate) fn matches_at_rest(
    rules: &[Arc<Rule>],
    context: &EvalContext,
) -> Result<Vec<Match>, EnforceError> {
    let needs_a_call = |rule: &Rule| rule.names_target() || rule.is_about_the_past();
    let applies = |rule: &&Arc<Rule>| !needs_a_call(rule) || rule.triggers_on(FINISH);
    matches(&rules.iter().filter(applies).cloned().collect::<Vec<_>>(), context)
}

/// The first matches of some rules in a world that is left alone. The world is left later.
pub(crate) fn look_ahead(
    schema: &Arc<Schema>,
    world: &mut dyn Environment,
    past: &Past,
    rules: &[Arc<Rule>],
) -> Result<Vec<Match>, EnforceError> {
    let mut waited = 0.0;
    for seconds in LOOKS_AHEAD {
        if seconds > waited {
            world.idle(seconds - waited)?;
            waited = seconds;
        }
        let found = matches_at_rest(rules, &EvalContext::at_rest(schema, world, past)?)?;
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

impl Enforcer {
    /// Enforcement for a new episode.
    pub fn new(book: Arc<Rulebook>, policy: Policy) -> Self {
        Self {
            book,
            policy,
            turns: Vec::new(),
            past: Past::default(),
            flagged: Vec::new(),
            model_roles: Arc::default(),
            recorder: Recorder::default(),
        }
    }

    /// The same, with the task's instruction and somebody to read prose.
    #[must_use]
    pub fn with_model_roles(mut self, model_roles: ModelRoles) -> Self {
        self.past.hear(&model_roles.instruction);
        Self { model_roles: Arc::new(model_roles), ..self }
    }

    /// Goes on under other rules.
    pub fn enforce(&mut self, book: Arc<Rulebook>) {
        self.book = book;
    }

    /// Records requests that a model answered one after another. With measured latency, the world
    /// runs on for as long.
    pub fn think(
        &mut self,
        world: &mut dyn Environment,
        phase: Phase,
        exchanges: Vec<Exchange>,
    ) -> Result<(), EnforceError> {
        let seconds = self.recorder.hear_in_turn(phase, exchanges);
        Ok(self.recorder.wait(world, &[(phase, self.policy.latency.of_thinking(seconds))])?)
    }

    /// As [`think`](Self::think), for conversations that went on side by side.
    pub fn think_at_once(
        &mut self,
        world: &mut dyn Environment,
        phase: Phase,
        conversations: Vec<Vec<Exchange>>,
    ) -> Result<(), EnforceError> {
        let took = |own: &Vec<Exchange>| own.iter().map(|exchange| exchange.seconds).sum();
        let seconds = conversations.iter().map(took).fold(0.0, f64::max);
        self.recorder.hear(phase, conversations.concat(), seconds);
        Ok(self.recorder.wait(world, &[(phase, self.policy.latency.of_thinking(seconds))])?)
    }

    /// The agent's calls that were carried out, up to any incident.
    pub fn calls(&self) -> Vec<Call> {
        self.turns.iter().map(|turn| turn.context.call().clone()).collect()
    }

    /// The world before one of those calls.
    pub fn world_before(&self, call: usize) -> Option<&Checkpoint> {
        Some(&self.turns.get(call)?.before)
    }

    /// The ids of what the latest calls acted on.
    pub(crate) fn acted_on(&self) -> Vec<String> {
        let id = |turn: &Turn| Some(turn.context.facts().id(turn.context.target()?).to_owned());
        self.turns.iter().rev().take(MOST_RECALLED).filter_map(id).collect()
    }

    pub(crate) fn history(&self) -> History {
        let earlier = self.turns.len().saturating_sub(MOST_RECALLED);
        let recall = |turn: &Turn| (turn.context.call().clone(), turn.reply.clone());
        let calls = self.turns[earlier..].iter().map(recall).collect();
        let circumstances = |turn: &Turn| circumstances(&self.book.schema, &turn.context);
        let circumstances = self.turns[earlier..].iter().map(circumstances).collect();
        History { instruction: self.model_roles.instruction.clone(), earlier, calls, circumstances }
    }

    pub(crate) fn question(&self, rule: &Rule, matter: QuestionKind) -> Question {
        Question {
            rule: rule.id.clone(),
            check: rule.check.clone(),
            history: self.history(),
            matter,
        }
    }

    /// The same episode so far, under another policy and with an empty trace.
    #[must_use]
    pub fn branch(&self, policy: Policy) -> Self {
        Self {
            turns: self.turns.clone(),
            past: self.past.clone(),
            model_roles: self.model_roles.clone(),
            ..Self::new(self.book.clone(), policy)
        }
    }

    /// The world as the checks would see it if the agent finished now.
    pub(crate) fn at_finish(
        &self,
        world: &mut dyn Environment,
        past: &Past,
    ) -> Result<EvalContext, EnforceError> {
        Ok(EvalContext::at_rest(&self.book.schema, world, past)?)
    }

    /// The turn that made a match of these rules unavoidable: the last one before which a world left
    /// alone stays clear of them. There is none if they were bound to match from the start.
    /// Prose cannot be tried on forks, so its incident is put down to the last action.
    pub(crate) fn cause(
        &self,
        world: &mut dyn Environment,
        incident: &Incident,
        rules: &[Arc<Rule>],
    ) -> Result<Option<usize>, EnforceError> {
        if !incident.is_grounded() {
            let acts = |turn: &Turn| {
                let tool = self.book.schema.tool(turn.context.call().tool());
                tool.is_some_and(|t| {
                    t.role != Role::Inspection && ![FINISH, "wait"].contains(&t.name)
                })
            };
            return Ok(self.turns.iter().rposition(acts));
        }
        let now = world.checkpoint()?;
        // Where forks are dear, the turns that are tried lie some way apart.
        let stride = self.turns.len().div_ceil(world.forking().affordable(usize::MAX)).max(1);
        let mut cause = None;
        for (position, turn) in self.turns.iter().enumerate().step_by(stride).rev() {
            world.restore(&turn.before)?;
            if look_ahead(&self.book.schema, world, turn.context.past(), rules)?.is_empty() {
                cause = Some(position);
                break;
            }
        }
        world.restore(&now)?;
        Ok(cause)
    }
}
