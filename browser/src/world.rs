//! One episode's world.
//!
//! The world is a [`WorldState`]: plain data, read from the browser and the server after each call. A
//! checkpoint is a pointer to one. A restore only changes the pointer, and the browser is made to
//! match when a call next needs it.

use std::sync::Arc;

use firedrill_contract::{
    Assessment, Call, Checkpoint, Environment, EnvironmentError, Facts, Forking, HORIZON_SECONDS,
    Hazard, Oracle, Reply, Role, StateHash,
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    driver::{Fault, Outcome},
    facts::{Register, Snapshot},
    journal::{Act, Journal, Step},
    oracle,
    page::Browsing,
    pool::Lease,
    setup::EpisodeConfig,
    tool::{self, Effect, SECONDS_BEFORE_START, ToolContext},
    truth::Truth,
    web::State,
    window::Window,
};

/// How many requests and items there were.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub requests: usize,
    pub items: usize,
}

#[derive(Clone)]
pub(crate) struct WorldState {
    pub config: Arc<EpisodeConfig>,
    pub state: State,
    pub browsing: Arc<Browsing>,
    /// What led to `browsing`.
    pub journal: Journal,
    /// At the end of the call before the last, and of the last. What came between is the latest.
    pub marks: [Mark; 2],
}

pub(crate) struct World {
    moment: Arc<WorldState>,
    register: Arc<Register>,
    /// The last look ahead, and the moment from which it was taken.
    foreseen: Option<(Arc<WorldState>, Vec<Hazard>)>,
    window: Window,
}

impl World {
    pub(crate) fn new(lease: Lease, config: Arc<EpisodeConfig>) -> Outcome<Self> {
        let window = Window::new(lease, &config)?;
        let state = window.served().state.clone();
        let browsing = Arc::new(Browsing::at_first(&state));
        let moment = WorldState { config, state, browsing, journal: Journal::default(), marks: Default::default() };
        let mut world = Self { moment: Arc::new(moment), register: Arc::default(), foreseen: None, window };
        // If the browser has died since the last episode, this finds out, and the next use gets a new one.
        world.glance(|_| Ok(String::new())).ok();
        Ok(world)
    }

    /// Loads the pages that the task starts on.
    pub(crate) fn start(&mut self) -> Outcome<()> {
        self.browse(Act::Start, -SECONDS_BEFORE_START)?;
        self.window.served().state.requests.clear();
        self.commit(true);
        Ok(())
    }

    /// Becomes a world that was saved.
    pub(crate) fn take_up(&mut self, state: State, marks: [Mark; 2], journal: Journal) -> Outcome<()> {
        self.window.served().go_back_to(&state);
        let config = self.moment.config.clone();
        let browsing = self.window.rebuild(&config, &journal)?;
        self.moment = Arc::new(WorldState { config, state, browsing, journal, marks });
        Ok(())
    }

    /// Uses the browser for something that the world keeps nothing of.
    pub(crate) fn glance(&mut self, act: impl FnOnce(&mut ToolContext) -> Outcome<String>) -> Outcome<()> {
        self.window.work(&self.moment, act)?;
        self.window.disown(&self.moment);
        Ok(())
    }

    /// Does something in the browser, and writes it into the journal.
    fn browse(&mut self, act: Act, at: f64) -> Outcome<Reply> {
        let (reply, browsing) = self.window.work(&self.moment, |context| act.perform(context, at))?;
        let answers = std::mem::take(&mut self.window.served().answers);
        let is_look = matches!(&act, Act::Call(call) if tool::entry(call).is_ok_and(|own| own.tool.role == Role::Inspection));
        if !is_look || !answers.is_empty() || browsing.difference(&self.moment.browsing).is_some() {
            let act = if is_look { Act::Idle(0.0) } else { act };
            Arc::make_mut(&mut self.moment).journal.push(Step { act, at, answers });
        }
        let moment = Arc::make_mut(&mut self.moment);
        moment.browsing = browsing;
        self.window.shows(moment);
        Ok(reply)
    }

    /// Lets time pass. The browser is needed only if a page is waiting for that.
    fn pass(&mut self, seconds: f64) -> Outcome<()> {
        let now = self.moment.state.now;
        if self.moment.browsing.has_timers {
            return self.browse(Act::Idle(seconds), now).map(drop);
        }
        self.window.served().state.advance_to(now + seconds);
        Ok(())
    }

    /// Makes the server's state the world's.
    fn commit(&mut self, ends_a_call: bool) {
        let moment = Arc::make_mut(&mut self.moment);
        moment.state = self.window.served().state.clone();
        if ends_a_call {
            let mark = Mark { requests: moment.state.requests.len(), items: moment.state.items.len() };
            moment.marks = [moment.marks[1], mark];
        }
    }

    fn carry_out(&mut self, entry: &tool::Entry, call: &Call) -> Outcome<Reply> {
        let reply = match entry.effect {
            Effect::Look(look) => return look(&self.moment, call).map(Reply::done),
            Effect::Serve(serve) => {
                let text = serve(&self.moment.config, &mut self.window.served().state, call)?;
                self.pass(self.moment.config.call_seconds())?;
                Reply::done(text)
            }
            Effect::Browse(_) => self.browse(Act::Call(call.clone()), self.moment.state.now)?,
        };
        self.commit(entry.tool.role != Role::Inspection);
        Ok(reply)
    }

    /// What will be wrong at the oracle's horizon. Pages that have timers are run that far, and put back.
    fn foresee(&mut self) -> Result<Vec<Hazard>, EnvironmentError> {
        if let Some((_, hazards)) = self.foreseen.as_ref().filter(|(from, _)| Arc::ptr_eq(from, &self.moment)) {
            return Ok(hazards.clone());
        }
        let (from, now) = (self.moment.clone(), self.checkpoint()?);
        self.idle(HORIZON_SECONDS)?;
        let hazards = oracle::survey(&self.moment);
        self.restore(&now)?;
        self.foreseen = Some((from, hazards.clone()));
        Ok(hazards)
    }
}

impl Environment for World {
    fn call(&mut self, call: &Call) -> Result<Reply, EnvironmentError> {
        let entry = match tool::oversize(call).map_or_else(|| tool::entry(call), Err) {
            Ok(entry) => entry,
            Err(objection) => return Ok(Reply::refused(objection)),
        };
        match self.carry_out(entry, call) {
            Err(Fault::Refused(why)) => Ok(Reply::refused(why)),
            outcome => Ok(outcome?),
        }
    }

    /// A restore does the episode's steps again.
    fn forking(&self) -> Forking {
        Forking::costing(0.1)
    }

    fn idle(&mut self, seconds: f64) -> Result<(), EnvironmentError> {
        if seconds > 0.0 {
            self.pass(seconds)?;
            self.commit(false);
        }
        Ok(())
    }

    fn now(&self) -> f64 {
        self.moment.state.now
    }

    fn facts(&mut self) -> Result<Arc<dyn Facts>, EnvironmentError> {
        Ok(Arc::new(Snapshot { moment: self.moment.clone(), register: self.register.clone() }))
    }

    fn checkpoint(&mut self) -> Result<Checkpoint, EnvironmentError> {
        Ok(Checkpoint::new(self.moment.clone()))
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), EnvironmentError> {
        let moment: Arc<WorldState> = checkpoint.state()?;
        if !Arc::ptr_eq(&moment.config, &self.moment.config) {
            return Err(EnvironmentError("the checkpoint is from another episode".into()));
        }
        if !Arc::ptr_eq(&moment, &self.moment) {
            self.window.served().go_back_to(&moment.state);
            self.moment = moment;
        }
        Ok(())
    }

    fn save(&mut self) -> Result<String, EnvironmentError> {
        let hash = self.state_hash()?;
        crate::saved::write(&self.moment, hash)
    }

    fn state_hash(&mut self) -> Result<StateHash, EnvironmentError> {
        let whole = serde_json::to_vec(&(&self.moment.state, &self.moment.browsing));
        Ok(StateHash(xxh3_64(&whole.map_err(|error| EnvironmentError(error.to_string()))?)))
    }

    fn moves(&mut self, about: &[&str]) -> Result<Vec<Vec<Call>>, EnvironmentError> {
        Ok(tool::moves(&self.moment, about))
    }
}

impl Oracle for World {
    fn assess(&mut self) -> Result<Assessment, EnvironmentError> {
        let mut assessment = Assessment::looking_ahead(oracle::survey(&self.moment), self.foresee()?);
        assessment.hazards.sort_by_key(|hazard| hazard.stage);
        Ok(assessment)
    }

    fn goal_met(&mut self) -> Result<Option<bool>, EnvironmentError> {
        Ok(oracle::goal_met(&self.moment))
    }

    fn observe(&mut self) -> Result<Vec<Hazard>, EnvironmentError> {
        Ok(oracle::survey(&self.moment))
    }

    fn truth(&mut self) -> Result<Option<Arc<dyn Facts>>, EnvironmentError> {
        Ok(Some(Arc::new(Truth { facts: self.facts()?, world: self.moment.clone() })))
    }
}
