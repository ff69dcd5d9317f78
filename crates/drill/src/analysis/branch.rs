//! What if: an episode that is a trace up to some point, and goes another way from there.

use firedrill_agent::Feedback;
use firedrill_contract::{Call, Environment, FINISH, Task};
use firedrill_engine::{EnforceError, Latency, Policy};
use firedrill_record::{Actor, Decision, Event, Moment, Phase, Status};

use crate::{
    AgentSpec, EnvironmentSetup, Episode, Responder, Settings, Trace,
    analysis::retrace::Retracing,
    episode::{Progress, dialogue::USER, isolated},
};

/// One thing that happens on the agent's side of an episode.
#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// The agent makes a call.
    Call(Call),
    /// The user says more.
    User(String),
}

/// Who answers an incident in a branch.
#[derive(Clone, Debug, PartialEq)]
pub enum BranchResponse {
    /// The steps of the rules that raise it.
    Rules,
    /// The search's best plan. It is played when the agent is done even if no rule fires.
    Search,
    /// These calls, likewise.
    Calls(Vec<Call>),
}

/// How a branch differs from its trace.
#[derive(Clone, Debug, PartialEq)]
pub struct WhatIf {
    /// The position of the first event that is not kept.
    pub from: usize,
    /// What happens instead, before the agent finishes.
    pub moves: Vec<Move>,
    /// Who responds.
    pub response: BranchResponse,
    /// The simulated seconds before the response begins, besides those of a check.
    pub delay: f64,
}

fn moves_in(events: &[Event]) -> Vec<Move> {
    let (mut moves, mut worlds) = (Vec::new(), Vec::new());
    for event in events {
        match event {
            Event::Started { hash } | Event::Waited { hash, .. } => {
                worlds.push((hash, moves.len()))
            }
            Event::Called { actor, call, hash, .. } => {
                let is_move = *actor == Actor::Agent && call.tool() != FINISH;
                moves.extend(is_move.then(|| Move::Call(call.clone())));
                worlds.push((hash, moves.len()));
            }
            Event::Blocked { call, ahead: 0, .. } => moves.push(Move::Call(call.clone())),
            Event::Escalated { call, decision: Decision::End } => {
                moves.push(Move::Call(call.clone()))
            }
            Event::Remarked { speaker, text } if speaker == USER => {
                moves.push(Move::User(text.clone()))
            }
            // A script cannot go back, so it leaves out what the agent took back.
            Event::Restored { why: firedrill_record::Undo::ByAgent, hash, .. } => {
                moves.truncate(
                    worlds.iter().rfind(|(own, _)| *own == hash).map_or(0, |(_, kept)| *kept),
                );
            }
            _ => {}
        }
    }
    moves
}

impl Trace {
    /// What the agent did from the event at a position on. An agent that was following a plan goes on
    /// with it where it was stopped.
    pub fn moves_from(&self, position: usize) -> Vec<Move> {
        let (kept, rest) = self.events.split_at(position.min(self.events.len()));
        let plan = self.task.plan.iter().flatten().take_while(|call| call.tool() != FINISH);
        let plan = plan.cloned().map(Move::Call);
        let calls_in =
            |events| moves_in(events).iter().filter(|own| matches!(own, Move::Call(_))).count();
        // The plan has the whole of a wait that the clock cut short.
        if self.settings.is_plain(&self.task) {
            return plan.skip(calls_in(kept)).collect();
        }
        let Settings { agent, perturb, guardrails, .. } = &self.settings;
        let is_on_plan = agent.is_literal() && perturb.is_empty() && guardrails.is_none();
        let unmade = plan.skip(calls_in(&self.events)).filter(|_| is_on_plan);
        moves_in(rest).into_iter().chain(unmade).collect()
    }

    /// The position of the event before which nothing has been scored or answered.
    fn first_verdict(&self) -> usize {
        let is_verdict =
            |event: &Event| event.is_incident() || matches!(event, Event::Assessed { .. });
        let Some(verdict) = self.events.iter().position(is_verdict) else {
            return self.events.len();
        };
        // With a window, the checks that found it were those of an earlier call.
        let steps = self.steps().into_iter().map(|(at, _)| at).filter(|at| *at < verdict);
        steps.rev().take(self.settings.policy.window as usize + 1).last().unwrap_or(verdict)
    }
}

impl EnvironmentSetup {
    /// Plays a branch of a trace under these rules, with no model, perturbation or guardrail. Its
    /// trace has the kept events as they were, and its task has all its calls as a plan. If the kept
    /// events do not replay as recorded, their calls are made again.
    pub fn branch(&self, trace: &Trace, what_if: &WhatIf) -> Result<Trace, String> {
        let from = what_if.from.min(trace.events.len());
        let all = [moves_in(&trace.events[..from]), what_if.moves.clone()].concat();
        let call = |own: &Move| if let Move::Call(call) = own { Some(call.clone()) } else { None };
        let plan = Some(all.iter().filter_map(call).collect());
        let mut scenario = trace.task.scenario.made_plain();
        scenario.tools.clone_from(&trace.task.scenario.tools);
        scenario.recorded_by.clone_from(&trace.task.scenario.recorded_by);
        let task = Task { plan, scenario, perturbation: None, ..trace.task.clone() };
        let check = trace.settings.policy.latency.check;
        let latency = Latency { check, response: what_if.delay, measured: false };
        let settings = Settings {
            seed: trace.settings.seed,
            agent: AgentSpec::Stepwise,
            responder: match what_if.response {
                BranchResponse::Search => Responder::Planner,
                _ => Responder::Rules,
            },
            policy: Policy { latency, ..trace.settings.policy },
            eradicate: false,
            severity: trace.settings.severity.clone(),
            ..Settings::default()
        };
        let mut branch = isolated(|| {
            // An incident is raised by its call, so the branch makes that call again.
            let kept = &trace.events[..from.min(trace.first_verdict())];
            let mut episode = Episode::new(self, &settings, &task)?;
            let mut made = moves_in(kept).len();
            if episode.take_up(kept, &mut Retracing::default()).is_err() {
                (episode, made) = (Episode::new(self, &settings, &task)?, 0);
            }
            if let BranchResponse::Calls(calls) = &what_if.response {
                episode.given_response = Some(calls.clone());
            }
            let status = episode.make_moves(all.get(made..).unwrap_or_default())?;
            episode.stop(status)?;
            episode.finish()?;
            if episode.result.rules.is_empty() && what_if.response != BranchResponse::Rules {
                episode.respond_unprompted()?;
            }
            Ok(episode.trace(None))
        })?;
        self.add_scenery(&mut branch);
        Ok(branch)
    }
}

impl Episode {
    /// As a script does, it goes on after a refusal and gives up when it is blocked.
    fn make_moves(&mut self, moves: &[Move]) -> Result<Status, EnforceError> {
        for own in moves.iter().chain([&Move::Call(Call::new(FINISH))]) {
            match own {
                Move::User(words) => self.hear(words.clone()),
                Move::Call(call) => match self.submit(std::slice::from_ref(call))? {
                    Progress::Ends(status) => return Ok(status),
                    Progress::Continues(Feedback::Blocked { .. }) => break,
                    Progress::Continues(_) => {}
                },
            }
        }
        Ok(self.exit_status())
    }

    /// Responds though no rule has fired. The miss stays a miss, and only the harm changes.
    fn respond_unprompted(&mut self) -> Result<(), EnforceError> {
        let delay = [(Phase::Responding, self.settings.policy.latency.response)];
        self.enforcer.recorder.wait(&mut self.world, &delay)?;
        match self.given_response {
            Some(_) => self.respond_as_given()?,
            None => self.respond_by_search()?,
        };
        let after = self.assess(Moment::AfterResponse)?;
        let ended = self.loss(&after.hazards);
        if let Some(loss) = &mut self.result.loss {
            (loss.ended, loss.best) = (ended, loss.best.min(ended));
        }
        self.result.harm = after.harms().map(ToString::to_string).collect();
        self.result.seconds = self.world.now();
        self.result.state_hash = Some(self.world.state_hash()?);
        Ok(())
    }
}
