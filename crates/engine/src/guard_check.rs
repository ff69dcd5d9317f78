//! The guards that stand before a call.

use std::sync::Arc;

use firedrill_contract::{Call, Environment, Reply};
use firedrill_record::{Event, Phase};

use crate::{
    EnforceError, Enforcer, QuestionKind, Rule,
    enforcer::{Match, matches},
    evidence::circumstances,
    expression::EvalContext,
    pending_judgement::PendingJudgement,
    syntax::Answer,
};

/// A guard stopped a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The guard's id.
    pub guard: String,
    /// What the agent is told.
    pub message: String,
    /// How many calls of the plan stood before it.
    pub ahead: usize,
}

/// A guard asks a person about a call, or warns the agent of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caution {
    /// The guard's id.
    pub guard: String,
    /// What the person or the agent is told.
    pub message: String,
    /// Whether the call runs only if a person allows it.
    pub asks: bool,
}

impl Enforcer {
    /// Puts the guards that do not block to the call that is next.
    pub fn cautions(
        &mut self,
        world: &mut dyn Environment,
        call: &Call,
    ) -> Result<Vec<Caution>, EnforceError> {
        let guards = self.guards_for(call, |answer| answer != Answer::Block);
        if guards.is_empty() {
            return Ok(Vec::new());
        }
        let context = EvalContext::next(&self.book.schema, world, &self.past, call)?;
        let (mut found, before) = (self.grounded(world, &guards, &context)?, self.thought());
        found.dedup_by(|a, b| Arc::ptr_eq(&a.rule, &b.rule));
        found.extend(self.judged(world, &guards, &context, &[])?);
        self.wait_for_judge(world, before)?;
        let caution = |found: &Match| {
            let asks = found.rule.answer == Answer::Ask;
            self.flag(if asks { "ask" } else { "warn" }, found);
            Caution { guard: found.rule.id.clone(), message: message(found), asks }
        };
        Ok(found.iter().map(caution).collect())
    }

    /// A malformed call will be refused, and has nothing for a guard to look at.
    fn guards_for(&self, call: &Call, is_wanted: impl Fn(Answer) -> bool) -> Vec<Arc<Rule>> {
        let all = self.book.guards_before(call.tool()).iter();
        let guards: Vec<_> = all.filter(|guard| is_wanted(guard.answer)).cloned().collect();
        let is_sound =
            || self.book.schema.tool(call.tool()).is_some_and(|t| t.objection(call).is_none());
        if guards.is_empty() || is_sound() { guards } else { Vec::new() }
    }

    fn thought(&self) -> f64 {
        self.recorder.effort[Phase::Checking].model_seconds
    }

    fn wait_for_judge(
        &mut self,
        world: &mut dyn Environment,
        before: f64,
    ) -> Result<(), EnforceError> {
        let seconds = self.policy.latency.of_thinking(self.thought() - before);
        Ok(self.recorder.wait(world, &[(Phase::Checking, seconds)])?)
    }

    /// Puts the guards to a plan before any of it runs. A call's facts depend on the calls before
    /// it, so those are tried on a fork.
    pub fn check_guards(
        &mut self,
        world: &mut dyn Environment,
        plan: &[Call],
    ) -> Result<Option<Block>, EnforceError> {
        self.put_guards(world, plan, true)
    }

    /// Puts the grounded guards to a call of a plan that has passed the guards, since time may have passed.
    pub fn check_guards_again(
        &mut self,
        world: &mut dyn Environment,
        call: &Call,
    ) -> Result<Option<Block>, EnforceError> {
        self.put_guards(world, std::slice::from_ref(call), false)
    }

    fn put_guards(
        &mut self,
        world: &mut dyn Environment,
        plan: &[Call],
        with_prose: bool,
    ) -> Result<Option<Block>, EnforceError> {
        let Some(last) =
            plan.iter().rposition(|call| !self.book.guards_before(call.tool()).is_empty())
        else {
            return Ok(None);
        };
        let start = (last > 0).then(|| world.checkpoint()).transpose()?;
        let before = self.thought();
        let blocked = self.first_blocked(world, &plan[..=last], with_prose);
        if let Some(start) = &start {
            world.restore(start)?;
        }
        self.wait_for_judge(world, before)?;
        Ok(blocked?.inspect(|Block { guard, message, ahead }| {
            let (guard, message, call) = (guard.clone(), message.clone(), plan[*ahead].clone());
            self.recorder.note(Event::Blocked { guard, call, ahead: *ahead, message });
        }))
    }

    fn first_blocked(
        &mut self,
        world: &mut dyn Environment,
        plan: &[Call],
        with_prose: bool,
    ) -> Result<Option<Block>, EnforceError> {
        let (mut past, mut planned) = (self.past.clone(), Vec::new());
        for (ahead, call) in plan.iter().enumerate() {
            let guards = self.guards_for(call, |answer| answer == Answer::Block);
            let context = EvalContext::next(&self.book.schema, world, &past, call)?;
            let mut found = self.grounded(world, &guards, &context)?;
            if found.is_empty() && with_prose {
                found = self.judged(world, &guards, &context, &planned)?;
            }
            if let Some(found) = found.first() {
                return Ok(Some(Block {
                    guard: found.rule.id.clone(),
                    message: message(found),
                    ahead,
                }));
            }
            if ahead + 1 < plan.len() {
                let reply = world.call(call)?;
                past = self.book.past_after(&context, &reply, world)?;
                planned.push((call.clone(), reply));
            }
        }
        Ok(None)
    }

    /// The matches of some guards that have `when`. A fork is taken only if the others let the call pass.
    fn grounded(
        &self,
        world: &mut dyn Environment,
        guards: &[Arc<Rule>],
        context: &EvalContext,
    ) -> Result<Vec<Match>, EnforceError> {
        let (simulating, plain): (Vec<_>, Vec<_>) =
            guards.iter().cloned().partition(|own| own.simulates);
        let found = matches(&plain, context)?;
        if simulating.is_empty() || found.iter().any(|found| found.rule.answer == Answer::Block) {
            return Ok(found);
        }
        let foreseen = self.foresee(world, context)?.map(|after| matches(&simulating, &after));
        Ok([found, foreseen.transpose()?.unwrap_or_default()].concat())
    }

    /// The world that a call would leave, unless it would be refused. The real one stays as it was.
    pub(crate) fn foresee(
        &self,
        world: &mut dyn Environment,
        context: &EvalContext,
    ) -> Result<Option<EvalContext>, EnforceError> {
        let start = world.checkpoint()?;
        let mut simulate = || {
            let reply = world.call(context.call())?;
            let past = self.book.past_after(context, &reply, world)?;
            Ok::<_, EnforceError>(Some(context.after(world, &past)?).filter(|_| reply.ran()))
        };
        let foreseen = simulate();
        world.restore(&start)?;
        foreseen
    }

    /// Those of some guards that are only prose, and that the judge finds true.
    fn judged(
        &mut self,
        world: &mut dyn Environment,
        guards: &[Arc<Rule>],
        context: &EvalContext,
        planned: &[(Call, Reply)],
    ) -> Result<Vec<Match>, EnforceError> {
        let prose: Vec<_> = guards.iter().filter(|guard| !guard.is_grounded()).collect();
        if prose.is_empty() {
            return Ok(Vec::new());
        }
        let question = |guard: &&Arc<Rule>| {
            let around = circumstances(&self.book.schema, context);
            let mut question =
                self.question(guard, QuestionKind::Guard(context.call().clone(), around));
            question.history.calls.extend(planned.iter().cloned());
            question
        };
        let questions = prose.iter().map(question).collect();
        let heard = PendingJudgement::open(self, world, questions)?.close(world)?;
        self.recorder.hear(Phase::Checking, heard.exchanges, heard.seconds);
        let held = prose.into_iter().zip(heard.verdicts?).filter(|(_, verdict)| verdict.holds);
        Ok(held
            .map(|(guard, _)| Match { is_grounded: false, ..Match::new(guard, None, context) })
            .collect())
    }
}

fn message(Match { rule, is_grounded, .. }: &Match) -> String {
    match is_grounded {
        true => rule.action.clone(),
        false => format!("{} (The guard is against: {})", rule.action, rule.check),
    }
}
