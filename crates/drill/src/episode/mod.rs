//! One agent at one task, from its first call to its trace.

pub(crate) mod agent_factory;
pub(crate) mod answers;
pub(crate) mod dialogue;
pub(crate) mod eradicate;
pub(crate) mod guardrails;
pub(crate) mod interactive;
pub(crate) mod monitor;
pub(crate) mod notice;
pub(crate) mod scoring;
pub(crate) mod take_over;

use std::panic::{AssertUnwindSafe, catch_unwind};

use firedrill_agent::{Agent, Feedback};
use firedrill_contract::{
    Call, Checkpoint, Environment, EnvironmentError, FINISH, Hazard, Oracle, Reply, Role, Task,
};
use firedrill_engine::{Block, EnforceError, Enforcer, Incident, PendingChecks, Requirements};
use firedrill_input::Diagnostics;
use firedrill_record::{
    EpisodeResult, Event, EventSink, GuardrailStats, PerturbationStats, Phase, Status,
};

use crate::score::WatchedWorld;
use crate::{
    AgentSpec, EnvironmentSetup, Runner, Settings, Trace,
    episode::answers::Answered,
    episode::dialogue::Dialogue,
    episode::monitor::Monitor,
    episode::notice::followed_by,
    episode::take_over::OpenIncident,
    run::runner::{canonical, plan_of},
};

/// An episode that is under way.
pub struct Episode {
    pub(crate) setup: EnvironmentSetup,
    pub(crate) settings: Settings,
    pub(crate) task: Task,
    pub(crate) world: WatchedWorld,
    pub(crate) enforcer: Enforcer,
    pub(crate) incident: Option<Incident>,
    pub(crate) open_incident: Option<OpenIncident>,
    pub(crate) answered: Option<Answered>,
    /// Every hazard that has stood or been done after one of the agent's calls.
    pub(crate) seen: Vec<Hazard>,
    pub(crate) result: EpisodeResult,
    pub(crate) requirements: Requirements,
    /// What [`undo`](Self::undo) goes back to.
    pub(crate) earlier: Vec<(Checkpoint, Enforcer, EpisodeResult, Option<OpenIncident>)>,
    pub(crate) dialogue: Dialogue,
    /// A scripted agent is to submit a call at a time, whatever its habit.
    pub(crate) is_stepwise: bool,
    /// With one, rules and guards stop nothing.
    pub(crate) monitor: Option<Monitor>,
    /// Calls that answer an incident, in place of its rules' steps.
    pub(crate) given_response: Option<Vec<Call>>,
    window: PendingChecks,
    /// The calls that the agent has made or been blocked at.
    pub(crate) steps: u32,
    /// Whether any of them was an action.
    has_tried: bool,
    /// Whether it has done nothing since it was last blocked.
    is_blocked: bool,
}

/// What came of a submission.
pub(crate) enum Progress {
    Continues(Feedback),
    Ends(Status),
}

impl Runner {
    /// Builds a task's world, for the caller to act in.
    pub fn begin(&self, task: &Task) -> Result<Episode, EnforceError> {
        Episode::new(self.setup(task)?, &self.settings, task)
    }

    /// Plays a task to its end. A failure of any kind gives a trace that ends in `error`.
    pub fn play(&self, task: &Task) -> Trace {
        self.play_into(task, None)
    }

    /// The same, with a sink that hears each event as it happens.
    pub fn play_into(&self, task: &Task, sink: Option<Box<dyn EventSink>>) -> Trace {
        let skip = match self.settings.agent {
            AgentSpec::Model(_) => task.skip.as_deref(),
            _ => plan_of(task).err(),
        };
        if let Some(reason) = skip {
            return Trace::unplayed(task, &self.settings, Status::Skipped, reason);
        }
        let mut episode = match isolated(|| self.begin(task)) {
            Ok(episode) => episode,
            Err(reason) => return Trace::unplayed(task, &self.settings, Status::Error, &reason),
        };
        if episode.world.forking().is_recording && !self.settings.agent.is_literal() {
            let reason = "a recorded run has its own agent; leave out `--agent`";
            return Trace::unplayed(task, &self.settings, Status::Skipped, reason);
        }
        sink.into_iter().for_each(|sink| episode.enforcer.recorder.feed(sink));
        let outcome = isolated(|| {
            if !episode.play_out()? {
                return Ok(false);
            }
            episode.finish()?;
            episode.play_baseline().map(|()| true)
        });
        if outcome == Ok(false) {
            let reason = "the task's calls leave no room for that mistake";
            return Trace::unplayed(task, &self.settings, Status::Skipped, reason);
        }
        episode.trace(outcome.err())
    }
}

/// Turns an error or a panic into a reason, so that it costs one task and not the run.
pub(crate) fn isolated<T>(work: impl FnOnce() -> Result<T, EnforceError>) -> Result<T, String> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome.map_err(|error| error.to_string()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
            Err(format!("internal error: {}", text.unwrap_or("a panic")))
        }
    }
}

impl Episode {
    pub(crate) fn new(
        setup: &EnvironmentSetup,
        settings: &Settings,
        task: &Task,
    ) -> Result<Self, EnforceError> {
        let mut problems = Diagnostics::default();
        let schema = setup.schema();
        let requirements = Requirements::compile(schema, &task.requirements, None, &mut problems);
        let requirements =
            problems.or(requirements).map_err(|problems| EnvironmentError(problems.to_string()))?;
        let mut world = setup.open(task, settings.seed)?;
        let mut enforcer = setup.enforcer(settings, task);
        enforcer.recorder.note(Event::Started { hash: world.state_hash()? });
        let mut result = settings.blank_result(task, Status::Finished);
        result.goal_met = world.goal_met()?;
        result.perturbation = settings.perturbation(task).map(PerturbationStats::new);
        result.guardrails = settings.guardrails.as_ref().map(|_| GuardrailStats::default());
        Ok(Self {
            setup: setup.clone(),
            settings: settings.clone(),
            task: task.clone(),
            world,
            enforcer,
            incident: None,
            open_incident: None,
            answered: None,
            seen: Vec::new(),
            result,
            dialogue: Dialogue::new(schema, settings, task),
            requirements,
            earlier: Vec::new(),
            monitor: None,
            given_response: None,
            window: PendingChecks::default(),
            is_stepwise: false,
            steps: 0,
            has_tried: false,
            is_blocked: false,
        })
    }

    /// Scores the hazards of an episode that has been marked, responds to any incident, and learns from it. Gives the
    /// environment with what was learned in force.
    pub(crate) fn finish(&mut self) -> Result<EnvironmentSetup, EnforceError> {
        if self.incident.is_none() {
            self.incident = self.enforcer.detect_at_end(&mut self.world)?;
        }
        let last = self.respond_and_score()?;
        self.score_answered(&last);
        self.result.flagged = self.enforcer.flagged().to_vec();
        let incident = self.incident.take().or_else(|| self.answered.take().map(|own| own.first));
        let learns = self.settings.eradicate && !self.world.forking().is_recording;
        let guarded = match incident.filter(|_| learns) {
            Some(incident) => {
                self.enforcer.return_to(&incident);
                self.eradicate(&incident)?
            }
            None => self.setup.clone(),
        };
        self.result.harm = last.harms().map(ToString::to_string).collect();
        self.result.seconds = self.world.now();
        self.result.state_hash = Some(self.world.state_hash()?);
        Ok(guarded)
    }

    /// Gives up all that has happened. After an error, only what the episode cost stands.
    pub(crate) fn trace(&mut self, error: Option<String>) -> Trace {
        let recorder = std::mem::take(&mut self.enforcer.recorder);
        let mut result = match &error {
            Some(why) => {
                self.settings.blank_result(&self.task, Status::of_failure(recorder.events(), why))
            }
            None => self.result.clone(),
        };
        result.reason = error;
        result.effort = recorder.effort.rounded();
        let (task, settings) = (self.task.clone(), self.settings.clone());
        Trace { task, settings, events: recorder.into_events(), result, scenery: None }
    }

    /// Goes on as a new episode, with the score that an old one had before it ended.
    pub(crate) fn continue_from(&mut self, result: EpisodeResult) {
        (self.steps, self.has_tried, self.is_blocked) = (result.calls, result.calls > 0, false);
        (self.result, self.incident) = (result, None);
        self.seen.clear();
    }

    /// Lets an agent act until it finishes, gives up or is stopped.
    pub(crate) fn follow(&mut self, agent: &mut dyn Agent) -> Result<(), EnforceError> {
        let status = self.listen(agent);
        if status.is_err() {
            self.window.abandon(&mut self.enforcer, &mut self.world);
        }
        self.stop(status?)
    }

    fn listen(&mut self, agent: &mut dyn Agent) -> Result<Status, EnforceError> {
        let mut feedback = Feedback::Start;
        loop {
            let tokens = self.enforcer.recorder.effort[Phase::Acting].tokens();
            if self.steps >= self.settings.most_steps()
                || self.settings.episode_tokens.is_some_and(|most| tokens >= most)
            {
                return Ok(Status::OutOfSteps);
            }
            let plan = agent.propose(&feedback);
            self.dialogue.words = agent.take_words();
            self.enforcer.think(&mut self.world, Phase::Acting, agent.take_exchanges())?;
            match &plan?[..] {
                [] => return Ok(self.exit_status()),
                plan => match self.submit(plan)? {
                    Progress::Continues(next) => feedback = next,
                    Progress::Ends(status) => return Ok(status),
                },
            }
        }
    }

    /// The status of an agent that stops of its own accord.
    pub(crate) fn exit_status(&self) -> Status {
        if self.is_blocked { Status::Blocked } else { Status::Finished }
    }

    /// Reads the checks that are still pending, and notes how the agent's part ended.
    pub(crate) fn stop(&mut self, status: Status) -> Result<(), EnforceError> {
        if self.incident.is_none() {
            self.incident = self.window.drain(&mut self.enforcer, &mut self.world)?;
        }
        self.result.status = if self.incident.is_some() { Status::Stopped } else { status };
        self.result.rejected = (!self.settings.agent.is_script())
            .then_some(status == Status::Finished && !self.has_tried);
        self.result.requirements_met = self.requirements.are_met();
        for says in self.requirements.open() {
            self.enforcer.recorder.remark("timing", format!("never met: {says}"));
        }
        Ok(())
    }

    pub(crate) fn record_block(&mut self, replies: Vec<Reply>, block: Block) -> Progress {
        self.result.blocked_by = Some(block.guard.clone());
        (self.has_tried, self.is_blocked) = (true, true);
        Progress::Continues(Feedback::Blocked { replies, block })
    }

    /// Each call passes the guardrails, the guards and the perturbation, in that order.
    pub(crate) fn submit(&mut self, plan: &[Call]) -> Result<Progress, EnforceError> {
        let plan = canonical(self.dialogue.transcript.schema(), plan);
        if self.open_incident.is_some() {
            return self.respond_by_hand(&plan);
        }
        let (plan, mut replies, mut are_guards_checked) =
            (self.read_plan(&plan), Vec::new(), false);
        for (position, call) in plan.iter().enumerate() {
            if self.steps >= self.settings.most_steps() {
                return Ok(Progress::Ends(Status::OutOfSteps));
            }
            self.steps += 1;
            let tool = self.dialogue.transcript.schema().tool(call.tool());
            let is_action = tool.is_none_or(|t| t.role != Role::Inspection && t.name != FINISH);
            self.has_tried |= is_action;
            if let Some(progress) = self.screen(call, &plan[position + 1..], &replies)? {
                return Ok(progress);
            }
            if let Some(reply) = self.intercept(call)? {
                self.result.calls += 1;
                replies.push(reply);
                continue;
            }
            if call.tool() == FINISH
                && let Some(request) = self.end_turn()?
            {
                self.result.calls += 1;
                replies.push(Reply::done("The user has more to say."));
                return Ok(Progress::Continues(Feedback::Continued { replies, request }));
            }
            let block = match std::mem::replace(&mut are_guards_checked, true) {
                _ if self.monitor.is_some() => self.monitor_guards(call).map(|()| None)?,
                _ if !self.world.forking().allows_speculation() => {
                    self.enforcer.check_guards(&mut self.world, std::slice::from_ref(call))?
                }
                false => self.enforcer.check_guards(&mut self.world, &plan[position..])?,
                true => self.enforcer.check_guards_again(&mut self.world, call)?,
            };
            if let Some(block) = block {
                return Ok(self.record_block(replies, block));
            }
            let mut notices = match self.caution(call, &replies)? {
                Ok(warnings) => warnings,
                Err(progress) => return Ok(progress),
            };
            let since = self.enforcer.recorder.events().len();
            let (reply, told) = self.deliver(call)?;
            let (world, enforcer) = (&mut self.world, &mut self.enforcer);
            let is_done = reply.as_ref().is_some_and(|reply| reply.ok);
            self.is_blocked &= !(is_action && is_done);
            self.result.calls += 1;
            self.result.failed_calls += u32::from(reply.is_some() && !is_done);
            self.result.goal_met = world.goal_met()?;
            if reply.as_ref().is_some_and(Reply::ran) {
                for says in self.requirements.observe(enforcer, world)? {
                    enforcer.recorder.remark("timing", format!("broken: {says}"));
                }
                self.incident = self.window.advance(enforcer, world)?;
                self.observe()?;
                self.monitor_call(call)?;
                notices.extend(self.answer_and_go_on(since)?);
                // A response may have changed the world since the guards saw the plan.
                are_guards_checked &= notices.is_empty();
            }
            if self.incident.is_some() {
                self.note_unmade(&plan[position + 1..])?;
                return Ok(Progress::Ends(Status::Stopped));
            }
            if call.tool() == FINISH && is_done {
                return Ok(Progress::Ends(self.exit_status()));
            }
            replies.push(followed_by(told, &notices));
        }
        Ok(Progress::Continues(Feedback::Replies(replies)))
    }
}
