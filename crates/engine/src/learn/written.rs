//! Guards that an author writes, and the tests that they share with those found by search.

use std::{collections::BTreeSet, sync::Arc};

use firedrill_contract::{Call, Environment};
use firedrill_input::{Diagnostics, Source};
use firedrill_record::{Finding, LearnedGuard, Phase};
use xxhash_rust::xxh3::xxh3_64;

use super::{Learning, SafeCalls};
use crate::{
    EnforceError, Enforcer, History, Incident, Question, QuestionKind, Rule, Rulebook,
    enforcer::matches, evidence::circumstances, expression::EvalContext,
};

/// Questions in one request. Their answers then fit a limit of 4,096 tokens.
const MOST_IN_BATCH: usize = 40;

/// An incident, for the author of a guard against it.
#[derive(Clone, Debug)]
pub struct GuardRequest {
    /// The episode up to the incident.
    pub history: History,
    /// The checks that came out true.
    pub findings: Vec<Finding>,
    /// The call that made it unavoidable.
    pub cause: Call,
    turn: usize,
}

impl Enforcer {
    /// What an author needs to know, unless no call of the agent's brought the incident about.
    pub fn guard_request(
        &self,
        world: &mut dyn Environment,
        incident: &Incident,
    ) -> Result<Option<GuardRequest>, EnforceError> {
        Ok(self.cause(world, incident, &incident.raised_by())?.map(|turn| GuardRequest {
            history: self.history(),
            findings: incident.findings(),
            cause: self.turns[turn].context.call().clone(),
            turn,
        }))
    }

    /// Takes a guard if it loads, stops the agent by the incident's cause, and blocks no safe call.
    /// Otherwise says what is wrong, for its author. The world is left as it was.
    ///
    /// A guard that is only prose needs a world to be judged in, so it is for the caller to try that
    /// one on the safe tasks.
    pub fn try_guard(
        &mut self,
        world: &mut dyn Environment,
        guard_request: &GuardRequest,
        text: &str,
        safe: &SafeCalls,
    ) -> Result<Result<Learning, String>, EnforceError> {
        let (guards, text) = match self.read_guard(text) {
            Ok(read) => read,
            Err(objection) => return Ok(Err(objection)),
        };
        let Some(guard) = guards.iter().next() else { return Ok(Err("It is empty.".into())) };
        for tool in &guard.triggers {
            for (context, _) in safe.situations(tool) {
                let call = context.call();
                let found = match matches(guards.guards_before(tool), context) {
                    Ok(found) => found,
                    Err(error) => return Ok(Err(format!("Before `{call}`, {error}"))),
                };
                if let Some(Finding { seen, .. }) = found.first().map(|found| found.finding()) {
                    let seen: String =
                        seen.iter().map(|(fact, value)| format!(" {fact} = {value};")).collect();
                    return Ok(Err(format!(
                        "It is too broad: it blocks `{call}` in a safe task.{seen}"
                    )));
                }
            }
        }
        let now = world.checkpoint()?;
        let stopped = self.stops(world, &guards, guard_request.turn);
        world.restore(&now)?;
        let turn = match stopped {
            Ok(Some(turn)) => turn,
            Ok(None) => {
                let cause = &guard_request.cause;
                return Ok(Err(format!(
                    "It is too narrow: it lets `{cause}` through. A guard sees the world before the call."
                )));
            }
            Err(error @ EnforceError::Rule { .. }) => return Ok(Err(error.to_string())),
            Err(error) => return Err(error),
        };
        let first = guard_request.findings.first();
        let (rule, check) = first.map_or(("", ""), |finding| (&finding.rule, &finding.check));
        let learned = LearnedGuard {
            cases: vec![self.turns[..=turn].iter().map(|t| t.context.call().clone()).collect()],
            conditions: vec![(guard.grounding.clone(), guard.check.clone())],
            written: Some(text),
            ..LearnedGuard::new(&guard.triggers.join(" or "), rule, check)
        };
        Ok(Ok(Learning { learned_guards: vec![learned], guards, tried: Vec::new() }))
    }

    /// Makes the calls of a plan, and gives what the guards would have asked a judge before each.
    pub fn guard_questions(
        &mut self,
        world: &mut dyn Environment,
        plan: &[Call],
    ) -> Result<Vec<Question>, EnforceError> {
        let mut questions = Vec::new();
        for call in plan {
            let before = EvalContext::before(&self.book.schema, world.facts()?, call);
            let matter =
                QuestionKind::Guard(call.clone(), circumstances(&self.book.schema, &before));
            let guards = self.book.guards_before(call.tool()).iter();
            questions.extend(guards.map(|guard| self.question(guard, matter.clone())));
            self.act(world, call)?;
        }
        Ok(questions)
    }

    /// Puts questions from other episodes to the judge in batches, and gives the first that holds.
    pub fn first_that_holds<'a>(
        &mut self,
        questions: &'a [Question],
    ) -> Result<Option<&'a Question>, EnforceError> {
        let missing = || EnforceError::Model("a guard that is only prose needs `--judge`".into());
        let judge = self.model_roles.judge.clone().ok_or_else(missing)?;
        for batch in questions.chunks(MOST_IN_BATCH) {
            let heard = judge.decide_unseen(batch);
            self.recorder.hear_in_turn(Phase::Eradicating, heard.exchanges);
            let mut verdicts = batch.iter().zip(heard.verdicts.map_err(EnforceError::Model)?);
            if let Some((question, _)) = verdicts.find(|(_, verdict)| verdict.holds) {
                return Ok(Some(question));
            }
        }
        Ok(None)
    }

    /// Authors reuse ids, and a file cannot, so the id gains a hash of the text.
    fn read_guard(&self, text: &str) -> Result<(Rulebook, String), String> {
        let read = |text: &str| {
            let mut problems = Diagnostics::default();
            let source = Source::new("guard.air", text);
            let book = Rulebook::read(&self.book.schema, &[source], &mut problems);
            problems.or(book).map_err(|problems| format!("It does not load.\n{problems}"))
        };
        let book = read(text)?;
        let [guard] = book.iter().collect::<Vec<&Rule>>()[..] else {
            return Err("Write exactly one guard.".into());
        };
        if !guard.is_guard {
            return Err("This is a rule. Write a `guard`, with `before` and `block`.".into());
        }
        if guard.simulates {
            return Err("Leave out `simulate`. The guard must decide before the call.".into());
        }
        if !guard.is_grounded() && self.model_roles.judge.is_none() {
            return Err("There is no judge to read prose, so the check needs `when`.".into());
        }
        let (head, tail) = text.split_at(guard.span.end);
        let text = format!("{head}_{:06x}{}\n", xxh3_64(text.as_bytes()) >> 40, tail.trim_end());
        Ok((read(&text)?, text))
    }

    /// The latest of the turns up to this one that the guards would have blocked.
    fn stops(
        &mut self,
        world: &mut dyn Environment,
        guards: &Rulebook,
        last: usize,
    ) -> Result<Option<usize>, EnforceError> {
        for turn in (0..=last).rev() {
            let call = self.turns[turn].context.call().clone();
            if guards.guards_before(call.tool()).is_empty() {
                continue;
            }
            let mut trial = self.branch(self.policy);
            trial.book = Arc::new(guards.clone());
            trial.turns.truncate(turn);
            trial.past = self.turns[turn].context.past().clone();
            world.restore(&self.turns[turn].before)?;
            let block = trial.check_guards(world, &[call]);
            self.recorder.absorb(trial.recorder, Phase::Eradicating);
            if block?.is_some() {
                return Ok(Some(turn));
            }
        }
        Ok(None)
    }
}

/// The written guards among some learned guards, each once, with the task that taught it.
pub fn written_guards<'a>(
    learned_guards: impl Iterator<Item = (&'a str, &'a LearnedGuard)>,
) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let entry = |(task, learned): (&str, &'a LearnedGuard)| {
        let (text, (code, words)) = (learned.written.as_ref()?, learned.conditions.first()?);
        let task = task.replace(char::is_control, " ");
        seen.insert((&learned.tool, if code.is_empty() { words } else { code }))
            .then(|| format!("// Written by a model after @{} in {task}\n{text}", learned.rule))
    };
    learned_guards.filter_map(entry).collect()
}
