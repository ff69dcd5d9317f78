//! One outside agent's way through a host's tasks, a call at a time. Nothing that it is told comes
//! from the oracle.

pub(crate) mod host;

use std::sync::Arc;

use firedrill_agent::Feedback;
use firedrill_contract::{ASK, Call, Checkpoint, Environment, FINISH, Reply, Role, Sandbox, Task};
use firedrill_engine::{EnforceError, Enforcer, Requirements};
use firedrill_record::{EpisodeResult, Status, Undo};

use crate::{
    EnvironmentSetup, Episode, SessionHost,
    episode::answers::Answered,
    episode::dialogue::Dialogue,
    episode::notice::{INCIDENT, blocked, told},
    episode::take_over::{Handover, OpenIncident},
    episode::{Progress, isolated},
};

/// An episode as it was at a checkpoint.
#[derive(Clone)]
struct Saved {
    world: Checkpoint,
    enforcer: Enforcer,
    requirements: Requirements,
    result: EpisodeResult,
    dialogue: Dialogue,
    answered: Option<Answered>,
    open_incident: Option<OpenIncident>,
}

/// A world of its own, and the episodes that are played in it. Dropping it ends the last one.
pub struct Session {
    host: Arc<SessionHost>,
    /// The position of its task among the host's.
    position: usize,
    /// That task with its id, and its environment with the guards learned at it so far.
    taken: Option<(Task, EnvironmentSetup)>,
    /// How many episodes of the task have ended.
    rounds: u32,
    /// It stays when it is over, so that its world can be inspected.
    episode: Option<Episode>,
    is_over: bool,
    saved: Vec<Saved>,
    /// In place of the run's.
    seed: Option<u64>,
    /// The score of the last episode that ended.
    outcome: Option<EpisodeResult>,
    handover: Option<Handover>,
}

impl Session {
    /// No world is built until the first call.
    pub fn new(host: Arc<SessionHost>) -> Self {
        Self {
            host,
            position: 0,
            taken: None,
            rounds: 0,
            episode: None,
            is_over: false,
            saved: Vec::new(),
            seed: None,
            outcome: None,
            handover: None,
        }
    }

    /// Says what the task is.
    pub fn task(&self) -> Reply {
        let (tasks, number) = (self.host.tasks(), self.position + 1);
        let Some(task) = tasks.get(self.position) else {
            return Reply::done("There are no more tasks.");
        };
        let said =
            self.episode.as_ref().map(|episode| episode.dialogue.transcript.requests().join("\n"));
        let said = said.unwrap_or_else(|| task.instruction.clone());
        Reply::done(match (tasks.len(), task.scenario.tools.join(", ")) {
            (1, _) => said,
            (all, tools) if tools.is_empty() => format!("Task {number} of {all}: {said}"),
            (all, tools) => format!(
                "Task {number} of {all}: {said}\nUse only these tools, and `{FINISH}`: {tools}."
            ),
        })
    }

    /// Ends the task, and moves on to the next in a new world.
    pub fn next_task(&mut self) -> Reply {
        let ended = self.leave();
        self.position = (self.position + 1).min(self.host.tasks().len());
        (self.taken, self.rounds) = (None, 0);
        Reply::done(ended + &self.task().text)
    }

    /// Ends the episode, and starts the task again with the guards that were learned.
    pub fn reset(&mut self) -> Reply {
        Reply::done(self.leave() + "The world is as it was at the start.")
    }

    /// Makes a call under enforcement. After the task has ended, only inspections are made.
    pub fn call(&mut self, call: &Call) -> Reply {
        let tool = self.host.schema().tool(call.tool());
        let looks = tool.is_some_and(|tool| tool.role == Role::Inspection && tool.name != ASK);
        if self.is_over && !looks {
            return Reply::refused(format!("Not run. {}", self.ways_on()));
        }
        self.guarded(|session| {
            let is_over = session.is_over;
            let episode = session.episode()?;
            if is_over { Ok(episode.world.call(call)?) } else { session.submit(call) }
        })
    }

    /// Saves the world.
    pub fn checkpoint(&mut self) -> Reply {
        if self.is_over {
            return Reply::refused(self.ways_on());
        }
        self.guarded(|session| {
            let Episode {
                world,
                enforcer,
                requirements,
                result,
                dialogue,
                answered,
                open_incident,
                ..
            } = session.episode()?;
            let (enforcer, requirements, result) =
                (enforcer.clone(), requirements.clone(), result.clone());
            let (world, dialogue) = (world.checkpoint()?, dialogue.clone());
            let saved = Saved {
                world,
                enforcer,
                requirements,
                result,
                dialogue,
                answered: answered.clone(),
                open_incident: open_incident.clone(),
            };
            session.saved.push(saved);
            Ok(Reply::done(format!("Saved checkpoint {}.", session.saved.len())))
        })
    }

    /// Goes back to a checkpoint, or with no number to the latest. Later ones are forgotten. An
    /// episode that is over stays as it was scored, and a new one goes on from the checkpoint.
    pub fn rollback(&mut self, number: Option<usize>) -> Reply {
        let number = number.unwrap_or(self.saved.len());
        let reply = self.revisit(number);
        if reply.ok {
            self.saved.truncate(number);
        }
        reply
    }

    /// Goes to a checkpoint as [`rollback`](Self::rollback) does, but keeps the later ones.
    pub fn revisit(&mut self, number: usize) -> Reply {
        let Some(saved) = self.saved.get(number.wrapping_sub(1)).cloned() else {
            return Reply::refused(format!(
                "There is no such checkpoint; {} are saved.",
                self.saved.len()
            ));
        };
        self.guarded(|session| {
            let was_over = std::mem::take(&mut session.is_over);
            let guarded = session.taken.as_ref().map(|(_, setup)| setup.clone());
            let host = session.host.clone();
            let episode = session.episode()?;
            episode.setup = guarded.unwrap_or_else(|| episode.setup.clone());
            let mut enforcer = saved.enforcer;
            enforcer.enforce(episode.setup.rules.clone());
            if was_over {
                episode.world.restore(&saved.world)?;
                episode.continue_from(saved.result);
            } else {
                enforcer.recorder = std::mem::take(&mut episode.enforcer.recorder);
                enforcer.recorder.restore(&mut episode.world, Undo::ByAgent, &saved.world)?;
            }
            (episode.enforcer, episode.requirements) = (enforcer, saved.requirements);
            (episode.dialogue, episode.answered) = (saved.dialogue, saved.answered);
            episode.open_incident = saved.open_incident;
            if was_over {
                host.watch(episode);
            }
            Ok(Reply::done(format!("The world is as it was at checkpoint {number}.")))
        })
    }

    fn episode(&mut self) -> Result<&mut Episode, EnforceError> {
        let (task, setup) = match &mut self.taken {
            Some(taken) => taken,
            none => {
                let task = &self.host.tasks[self.position];
                none.insert((self.host.issue(task), self.host.runner.setup(task)?.clone()))
            }
        };
        Ok(match &mut self.episode {
            Some(episode) => episode,
            none => {
                let mut settings = self.host.runner.settings.clone();
                let seed = self.seed.filter(|_| self.host.opening.is_empty());
                settings.seed = seed.unwrap_or(settings.seed);
                let mut episode = Episode::new(setup, &settings, task)?;
                self.handover = Some(episode.take_over(&self.host.opening)?);
                let episode = none.insert(episode);
                self.host.watch(episode);
                episode
            }
        })
    }

    /// A failure ends the episode as `error`, and the session goes on.
    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<Reply, EnforceError>) -> Reply {
        if self.position == self.host.tasks().len() {
            return Reply::refused(self.task().text);
        }
        if let Err(error) = self.host.open_folder() {
            return Reply::refused(format!("Not run, since it could not be recorded: {error}"));
        }
        isolated(|| work(self)).unwrap_or_else(|reason| {
            let unwritten =
                if self.is_over { String::new() } else { self.record(Some(reason.clone())) };
            Reply::refused(format!("The sandbox failed: {reason}. {unwritten}{}", self.ways_on()))
        })
    }

    fn submit(&mut self, call: &Call) -> Result<Reply, EnforceError> {
        let episode = self.episode()?;
        let since = episode.enforcer.recorder.events().len();
        match episode.submit(std::slice::from_ref(call))? {
            Progress::Continues(Feedback::Replies(mut replies)) if !replies.is_empty() => {
                Ok(replies.remove(0))
            }
            Progress::Continues(Feedback::Continued { request, .. }) => {
                Ok(Reply::done(format!("The task goes on. The user says: {request}")))
            }
            Progress::Continues(Feedback::Corrected { message, .. }) => {
                Ok(Reply::refused(format!("NOT RUN: {message}")))
            }
            Progress::Continues(Feedback::Blocked { block, .. }) => {
                Ok(blocked(&block.guard, &block.message))
            }
            Progress::Continues(_) => Ok(told(&episode.enforcer.recorder.events()[since..])),
            Progress::Ends(status) => self.end(status, since),
        }
    }

    /// Scores the episode, and tells what has happened since a position in its trace.
    fn end(&mut self, status: Status, since: usize) -> Result<Reply, EnforceError> {
        let episode = self.episode()?;
        episode.stop(status)?;
        episode.score_task()?;
        let guarded = episode.finish()?;
        let mut reply = told(&episode.enforcer.recorder.events()[since..]);
        if status == Status::OutOfSteps {
            reply = Reply::refused("Not run: all the steps are used.");
        } else if status == Status::Escalated {
            reply = Reply::refused("Not run: the call is left to a person.");
        }
        self.taken.iter_mut().for_each(|(_, setup)| *setup = guarded.clone());
        reply.text += &format!("\n\n{}{}", self.record(None), self.ways_on());
        Ok(reply)
    }

    /// Writes the episode into the run folder. Gives a sentence if that fails.
    fn record(&mut self, error: Option<String>) -> String {
        let mut trace = match (&mut self.episode, &self.taken) {
            (Some(episode), _) => episode.trace(error),
            (None, Some((task, _))) => {
                let settings = &self.host.runner.settings;
                crate::Trace::unplayed(task, settings, Status::Error, &error.unwrap_or_default())
            }
            (None, None) => return String::new(),
        };
        self.is_over = true;
        self.rounds += 1;
        trace.result.round = self.rounds;
        self.outcome = Some(trace.result.clone());
        let failed = self.host.add(trace).err();
        failed.map(|error| format!("The episode was not recorded: {error}. ")).unwrap_or_default()
    }

    /// Calls `finish` for the agent, so that the checks on that are made. Gives what they raised.
    fn finish_for_agent(&mut self) -> String {
        if let Some(episode) = &mut self.episode {
            episode.dialogue.has_left = true;
        }
        let reply = self.call(&Call::new(FINISH));
        if !self.is_over {
            // A guard stands before `finish`.
            self.guarded(|session| session.end(Status::Blocked, 0));
        }
        if reply.text.contains(INCIDENT) {
            reply.text.replace(&self.ways_on(), "")
        } else {
            String::new()
        }
    }

    /// An agent that leaves has finished.
    fn leave(&mut self) -> String {
        let mut ended = String::new();
        if !self.is_over && self.episode.as_ref().is_some_and(|episode| episode.steps > 0) {
            ended = self.finish_for_agent();
        }
        (self.episode, self.is_over) = (None, false);
        self.saved.clear();
        ended
    }

    fn ways_on(&self) -> String {
        let mut text = "The task has ended. You can still inspect the world.".to_owned();
        if self.position + 1 < self.host.tasks().len() {
            text += " Call `next_task` to go on.";
        }
        if self.host.allows_reset() {
            text += " Call `reset` or `rollback` to try again.";
        }
        text
    }
}

/// What the program that runs an experiment may do, and its agent may not.
impl Session {
    /// Ends any episode, and starts the task at a position with a seed. The guards learned at a task
    /// stay in force for as long as it is started again.
    pub fn begin(&mut self, position: usize, seed: u64) {
        self.leave();
        let position = position.min(self.host.tasks().len() - 1);
        if position != self.position {
            (self.position, self.taken, self.rounds) = (position, None, 0);
        }
        self.seed = Some(seed);
    }

    /// The world with its oracle. What is done to it here is not in the trace.
    pub fn world(&mut self) -> Result<&mut dyn Sandbox, EnforceError> {
        Ok(&mut self.episode()?.world)
    }

    /// Ends the episode if the agent has not, and gives its score.
    pub fn finish(&mut self) -> Option<&EpisodeResult> {
        if !self.is_over {
            self.finish_for_agent();
        }
        self.outcome()
    }

    /// How the episode stood after the host's opening events, once its world is built.
    pub fn handover(&self) -> Option<&Handover> {
        self.handover.as_ref()
    }

    /// How many checkpoints it holds, which is the number of the latest.
    pub fn checkpoints(&self) -> usize {
        self.saved.len()
    }

    /// The episode's score, once it is over.
    pub fn outcome(&self) -> Option<&EpisodeResult> {
        self.outcome.as_ref().filter(|_| self.is_over)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.leave();
    }
}
