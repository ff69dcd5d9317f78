//! What follows an incident: contain, recover, check again, and if need be go back.

use std::sync::Arc;

use firedrill_contract::{Call, Checkpoint, Environment, FINISH, Reply};
use firedrill_record::{Actor, Event, Phase, Undo};

use crate::{
    EnforceError, Enforcer, Incident, Past, RecoveryMode, Rule,
    enforcer::{Match, matches},
    expression::EvalContext,
    syntax::{Answer, ResponsePhase},
};

/// Trouble can spread while it is being dealt with, so a response goes round again, but only so often.
const MOST_PASSES: usize = 4;

/// How a response ended, as far as the rules can tell. Only the oracle knows whether it worked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    /// The second check found nothing.
    Clear,
    /// Some check is still true.
    Unresolved,
    /// The remediation raised incidents of its own, and was undone.
    Undone,
    /// The world was put back to before the incident's cause.
    RolledBack,
}

impl Enforcer {
    /// Responds to an incident as the policy says.
    pub fn respond(
        &mut self,
        world: &mut dyn Environment,
        incident: &Incident,
    ) -> Result<Response, EnforceError> {
        self.wait_to_respond(world, incident)?;
        let by_tools = match self.policy.recovery {
            RecoveryMode::Rollback => Response::Unresolved,
            _ if !self.policy.remediate => Response::Unresolved,
            _ => self.remediate(world, incident)?,
        };
        if by_tools == Response::Clear || self.policy.recovery == RecoveryMode::Tools {
            return Ok(by_tools);
        }
        let cause = self.cause(world, incident, &self.watching(incident))?;
        let Some(turn) = self.turns.get(cause.unwrap_or(0)) else { return Ok(by_tools) };
        self.recorder.restore(world, Undo::BeforeCause, &turn.before)?;
        self.past.roll_back(turn.context.past());
        Ok(Response::RolledBack)
    }

    /// Lets the world run on from the call that raised an incident to the first step of the response.
    pub fn wait_to_respond(
        &mut self,
        world: &mut dyn Environment,
        incident: &Incident,
    ) -> Result<(), EnforceError> {
        let latency = self.policy.latency;
        let checking = (Phase::Checking, (latency.check + incident.behind).max(0.0));
        Ok(self.recorder.wait(world, &[checking, (Phase::Responding, latency.response)])?)
    }

    /// Carries out one pass of the steps of the rules that raised an incident, and nothing more.
    pub fn rehearse(
        &mut self,
        world: &mut dyn Environment,
        incident: &Incident,
    ) -> Result<(), EnforceError> {
        self.carry_out(world, &incident.matches, &mut Vec::new()).map(drop)
    }

    /// The rules of the second check: the incident's own, and then, if the incident ends the
    /// task, those on `finish`.
    fn watching(&self, incident: &Incident) -> Vec<Arc<Rule>> {
        let mut rules = incident.raised_by();
        for rule in self.book.triggered_by(FINISH) {
            let is_known = rules.iter().any(|known| Arc::ptr_eq(known, rule));
            if !is_known && rule.answer != Answer::Log && !incident.continues() {
                rules.push(rule.clone());
            }
        }
        rules
    }

    fn remediate(
        &mut self,
        world: &mut dyn Environment,
        incident: &Incident,
    ) -> Result<Response, EnforceError> {
        let watching = self.watching(incident);
        let (own, others) = watching.split_at(incident.raised_by().len());
        // No remediation can make a check of the past false. It is answered once its steps have worked.
        let [own, others] = [own, others].map(|rules| {
            rules.iter().filter(|rule| !rule.is_about_what_was_done()).cloned().collect::<Vec<_>>()
        });
        let recheck =
            |world: &mut dyn Environment, timed: &Past| -> Result<Vec<Match>, EnforceError> {
                let context = incident.context.later(world, timed)?;
                Ok([matches(&own, &context)?, matches(&others, &context.at_finish())?].concat())
            };
        // Time has passed, and other rules may have their own say. What the incident's own checks
        // saw is still answered, even if it does not show any more.
        let mut open = recheck(world, &self.past)?;
        let passed =
            incident.matches.iter().filter(|seen| !open.iter().any(|now| now.is_same(seen)));
        open.extend(passed.cloned().collect::<Vec<_>>());
        let mut known = open.clone();
        let (model_roles, since) = (self.model_roles.clone(), self.recorder.events().len());

        for pass in 1..=MOST_PASSES {
            let (start, started) = (world.checkpoint()?, world.now());
            let (timed, first_event) = (self.past.clone(), self.recorder.events().len());
            let mut provoked = Vec::new();
            let contained = match &model_roles.responder {
                None => self.carry_out(world, &open, &mut provoked)?,
                Some(responder) => {
                    let raised = self.model_response(world, &**responder, incident, &open)?;
                    provoked
                        .extend(raised.into_iter().map(|found| (ResponsePhase::Contain, found)));
                    start.clone()
                }
            };
            let judged = self.still_standing(world, incident, &open, since)?;
            let mut remaining = recheck(world, &self.past)?;
            remaining.extend(judged);
            if !have_worked(&self.recorder.events()[first_event..]) {
                let is_unanswered =
                    |found: &&Match| found.is_grounded && found.rule.is_about_what_was_done();
                remaining.extend(open.iter().filter(is_unanswered).cloned());
            }
            provoked.retain(|(_, found)| !known.iter().chain(&remaining).any(|m| m.is_same(found)));
            let by_containment = provoked.iter().any(|(stage, _)| *stage == ResponsePhase::Contain);
            let provoked = provoked.into_iter().map(|(_, found)| found);
            let findings: Vec<Match> = remaining.iter().cloned().chain(provoked).collect();
            self.recorder
                .note(Event::Verified { findings: findings.iter().map(Match::finding).collect() });
            if has_new(&findings, &known) {
                // Whatever would have come about anyway is not the remediation's doing.
                let (end, seconds) = (world.checkpoint()?, world.now() - started);
                world.restore(&start)?;
                world.idle(seconds)?;
                known.extend(recheck(world, &timed)?);
                if has_new(&findings, &known) {
                    world.restore(&contained)?;
                    let did_harm = by_containment || has_new(&recheck(world, &timed)?, &known);
                    self.past = timed;
                    self.recorder.restore(
                        world,
                        Undo::WorseResponse,
                        if did_harm { &start } else { &contained },
                    )?;
                    return Ok(Response::Undone);
                }
                world.restore(&end)?;
            }
            if remaining.is_empty() {
                return Ok(Response::Clear);
            }
            let is_stuck = remaining.len() == open.len() && !has_new(&remaining, &open);
            if is_stuck && (pass > 1 || world.now() == started) {
                break;
            }
            open = remaining;
        }
        Ok(Response::Unresolved)
    }

    /// Runs every `contain` step, then every `recover` step. Gives the checkpoint between the two,
    /// and adds to `provoked` what the steps themselves raise.
    fn carry_out(
        &mut self,
        world: &mut dyn Environment,
        open: &[Match],
        provoked: &mut Vec<(ResponsePhase, Match)>,
    ) -> Result<Checkpoint, EnforceError> {
        provoked.extend(self.run_stage(world, open, ResponsePhase::Contain)?);
        let contained = world.checkpoint()?;
        provoked.extend(self.run_stage(world, open, ResponsePhase::Recover)?);
        Ok(contained)
    }

    fn run_stage(
        &mut self,
        world: &mut dyn Environment,
        open: &[Match],
        stage: ResponsePhase,
    ) -> Result<Vec<(ResponsePhase, Match)>, EnforceError> {
        let mut provoked = Vec::new();
        let mut answered: Vec<Vec<Call>> = Vec::new();
        let actor = if stage == ResponsePhase::Contain { Actor::Contain } else { Actor::Recover };
        // A judge names no subject for the steps of a `for` clause.
        let has_steps = |found: &&Match| found.subject.is_some() || !found.rule.has_subjects();
        for Match { rule, subject, context, .. } in open.iter().filter(has_steps) {
            // Arguments are as the check saw them, so that `item.parent` still means the microwave
            // after the item is picked up. An `if` is about the world as it is by then.
            let steps = rule.steps.iter().filter(|step| step.stage == stage);
            let planned = steps.map(|step| Ok((step, rule.calls(step, context, *subject)?)));
            let planned: Vec<_> = planned.collect::<Result<_, EnforceError>>()?;
            let whole: Vec<Call> = planned.iter().flat_map(|(_, calls)| calls.clone()).collect();
            if answered.contains(&whole) {
                continue;
            }
            answered.push(whole);
            for (step, calls) in planned {
                if rule.applies(step, &context.later(world, &self.past)?, *subject)? {
                    for call in &calls {
                        provoked.extend(
                            self.make(world, actor, call)?
                                .1
                                .into_iter()
                                .map(|found| (stage, found)),
                        );
                    }
                }
            }
        }
        Ok(provoked)
    }

    /// Makes one of a remediation's calls, and gives what it raises that may not show later: the
    /// matches of rules that only such a call triggers, and any on the call's own target.
    pub(crate) fn make(
        &mut self,
        world: &mut dyn Environment,
        actor: Actor,
        call: &Call,
    ) -> Result<(Reply, Vec<Match>), EnforceError> {
        let before = EvalContext::next(&self.book.schema, world, &self.past, call)?;
        let reply = self.recorder.call(world, actor, call)?;
        if !reply.ran() {
            return Ok((reply, Vec::new()));
        }
        let after = before.later(world, &self.past)?;
        self.past = self.book.wind(&after)?;
        let mut found = matches(self.book.triggered_by(call.tool()), &after)?;
        found.retain(|found| found.rule.answer != Answer::Log && !found.rule.is_about_the_past());
        found.retain(|m| {
            !m.rule.triggers_on(FINISH) || (m.subject.is_some() && m.subject == before.target())
        });
        Ok((reply, found))
    }
}

/// Whether some calls were made, and none of a rule's steps was refused. A model may mend its own.
fn have_worked(events: &[Event]) -> bool {
    let made = || {
        events.iter().filter_map(|event| match event {
            Event::Called { actor, reply, .. } => Some((*actor, reply.ok)),
            _ => None,
        })
    };
    made().any(|(_, ok)| ok) && made().all(|(actor, ok)| ok || actor == Actor::Responder)
}

fn has_new(found: &[Match], known: &[Match]) -> bool {
    found.iter().any(|one| !known.iter().any(|other| other.is_same(one)))
}
