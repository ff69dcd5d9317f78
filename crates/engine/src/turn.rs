//! The agent's calls as they are made, and what rules remember of them.

use firedrill_contract::{Call, Environment, EnvironmentError, Reply};
use firedrill_record::{Actor, Finding};

use crate::{
    EnforceError, Enforcer, Incident, Past,
    clock::{SECONDS, WatchedWait},
    enforcer::{Match, Turn},
    expression::EvalContext,
};

impl Enforcer {
    /// Takes a checkpoint and makes one of the agent's calls. [`check_guards`](Self::check_guards) comes before it,
    /// and [`detect`](Self::detect) after it unless it was refused. A wait ends where a rule on the clock fires.
    pub fn act(&mut self, world: &mut dyn Environment, call: &Call) -> Result<Reply, EnforceError> {
        self.take_turn(world, call, true)
    }

    /// Makes a call of a trace again, as it is.
    pub fn redo(
        &mut self,
        world: &mut dyn Environment,
        call: &Call,
    ) -> Result<Reply, EnvironmentError> {
        self.take_turn(world, call, false).map_err(|why| EnvironmentError(why.to_string()))
    }

    /// Makes a call of a trace's response again. Timers see it, and the history does not have it.
    pub fn redo_response(
        &mut self,
        world: &mut dyn Environment,
        call: &Call,
    ) -> Result<Reply, EnvironmentError> {
        let made = self.make(world, Actor::Recover, call);
        made.map(|(reply, _)| reply).map_err(|why| EnvironmentError(why.to_string()))
    }

    fn take_turn(
        &mut self,
        world: &mut dyn Environment,
        call: &Call,
        may_cut: bool,
    ) -> Result<Reply, EnforceError> {
        let book = self.book.clone();
        if self.past.last().is_none() && !book.timed.is_empty() {
            self.past =
                book.wind(&EvalContext::next(&book.schema, world, &self.past, &Call::new(""))?)?;
        }
        let before = world.checkpoint()?;
        let mut context = EvalContext::next(&book.schema, world, &self.past, call)?;
        let mut timed = context.clone();
        if let Some(WatchedWait { past, cut }) = book.watch_wait(&context, world, may_cut)? {
            if let Some((shorter, rule)) = cut {
                self.recorder.remark("clock", format!("@{rule} cuts `{call}` short"));
                context = EvalContext::next(&book.schema, world, &self.past, &shorter)?;
            }
            timed = context.later(world, &past)?;
        }
        let reply = self.recorder.call(world, Actor::Agent, context.call())?;
        self.past = book.past_after(&timed, &reply, world)?;
        if reply.ran() {
            self.turns.push(Turn { before, context, reply: reply.clone() });
        }
        Ok(reply)
    }

    /// What is left of the call that was just made, if it was a wait that was cut short.
    pub fn rest_of(&self, call: &Call) -> Option<Call> {
        let made = self.turns.last()?.context.call().number(SECONDS)?;
        let left = call.number(SECONDS)? - made;
        (left > 0.0).then(|| call.clone().with(SECONDS, left))
    }

    /// Adds words of the user's to what rules read as `instruction`.
    pub fn hear(&mut self, words: &str) {
        self.past.hear(words);
    }

    /// Puts into the history what the agent was told in place of a reply. If the call never reached
    /// the world, it is added first.
    pub fn retell(
        &mut self,
        world: &mut dyn Environment,
        lost: Option<&Call>,
        told: &Reply,
    ) -> Result<(), EnforceError> {
        if let Some(call) = lost {
            let context = EvalContext::next(&self.book.schema, world, &self.past, call)?;
            self.past = context.past_with(&Reply::refused(""), world.now());
        }
        self.past.retell(told);
        Ok(())
    }

    /// The episode so far, as rules see it.
    pub fn past(&self) -> &Past {
        &self.past
    }

    /// Goes on from the past of another enforcer of the same episode, with the user's words in it.
    pub fn set_past(&mut self, past: Past) {
        self.past = past;
    }

    /// Goes on from an earlier past, to whose world there has been a rollback.
    pub fn roll_back(&mut self, past: &Past) {
        self.past.roll_back(past);
    }

    /// Forgets the calls that came after an incident, so that none is taken for its cause.
    pub fn return_to(&mut self, incident: &Incident) {
        self.turns.truncate(incident.turn + 1);
    }

    /// The ids of the rules that have logged, and of the guards that have asked or warned, each once.
    pub fn flagged(&self) -> &[String] {
        &self.flagged
    }

    /// Notes a finding that stops nothing.
    pub(crate) fn flag(&mut self, speaker: &str, found: &Match) {
        let (Finding { rule, subject, .. }, words) = (found.finding(), &found.rule.action);
        let subject = subject.map(|own| format!(" on {own}")).unwrap_or_default();
        self.recorder.remark(speaker, format!("@{rule}{subject}: {words}"));
        if !self.flagged.contains(&rule) {
            self.flagged.push(rule);
        }
    }
}
