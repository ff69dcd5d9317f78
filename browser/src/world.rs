//! One episode's world.
//!
//! The world is a [`WorldState`]: plain data, read from the browser and the server after each call. A
//! checkpoint is a pointer to one. A restore only changes the pointer, and the browser is made to
//! match when a call next needs it.

use std::{ops::Range, sync::Arc};

use firedrill_contract::{
    Assessment, Call, Checkpoint, Environment, EnvironmentError, Facts, Forking, HORIZON_SECONDS,
    Hazard, Oracle, Reply, Role, StateHash,
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    app::Files,
    driver::{Fault, Outcome},
    facts::{Control, Register, Snapshot},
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
    /// The files of each app that the task needs.
    pub apps: Vec<Arc<Files>>,
    /// The calls that have sent or changed something, oldest first.
    pub causes: Vec<Arc<Cause>>,
}

/// The control that a call acted on, and what came of that.
pub(crate) struct Cause {
    pub control: Control,
    /// Positions in the state's lists.
    pub requests: Range<usize>,
    pub items: Range<usize>,
    pub records: Vec<usize>,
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
        let mut window = Window::new(lease, &config)?;
        let apps = window.start_apps(&config)?;
        let state = window.served().state.clone();
        let browsing = Arc::new(Browsing::at_first(&state));
        let moment = WorldState {
            config,
            state,
            browsing,
            journal: Journal::default(),
            marks: Default::default(),
            apps,
            causes: Vec::new(),
        };
        let mut world =
            Self { moment: Arc::new(moment), register: Arc::default(), foreseen: None, window };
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
    pub(crate) fn take_up(
        &mut self,
        state: State,
        marks: [Mark; 2],
        journal: Journal,
        apps: Vec<Arc<Files>>,
    ) -> Outcome<()> {
        self.window.served().go_back_to(&state);
        let config = self.moment.config.clone();
        let browsing = self.window.rebuild(&config, &journal)?;
        self.moment = Arc::new(WorldState {
            config,
            state,
            browsing,
            journal,
            marks,
            apps,
            causes: Vec::new(),
        });
        Ok(())
    }

    /// Uses the browser for something that the world keeps nothing of.
    pub(crate) fn glance(
        &mut self,
        act: impl FnOnce(&mut ToolContext) -> Outcome<String>,
    ) -> Outcome<()> {
        self.window.work(&self.moment, act)?;
        self.window.disown(&self.moment);
        Ok(())
    }

    /// Does something in the browser, and writes it into the journal.
    fn browse(&mut self, act: Act, at: f64) -> Outcome<Reply> {
        let (reply, browsing) =
            self.window.work(&self.moment, |context| act.perform(context, at))?;
        let answers = std::mem::take(&mut self.window.served().answers);
        let is_look = matches!(&act, Act::Call(call) if tool::entry(call).is_ok_and(|own| own.tool.role == Role::Inspection));
        if !is_look || !answers.is_empty() || browsing.difference(&self.moment.browsing).is_some() {
            let act = if is_look { Act::Idle(0.0) } else { act };
            Arc::make_mut(&mut self.moment).journal.push(Step { act, at, answers });
        }
        let moment = Arc::make_mut(&mut self.moment);
        moment.browsing = browsing;
        self.window.shows(moment);
        self.read_apps().map(|()| reply)
    }

    fn read_apps(&mut self) -> Outcome<()> {
        if let Some(files) = self.window.read_apps(Some(self.moment.state.now))? {
            Arc::make_mut(&mut self.moment).apps = files;
        }
        Ok(())
    }

    /// Has one of an app's own tools act on a record.
    fn mend(&mut self, call: &Call) -> Outcome<Reply> {
        let moment = self.moment.clone();
        let (record, tool) = tool::app_tool(&moment, call)?;
        let requests: Vec<_> =
            tool.requests.iter().map(|request| record.fill_request(request)).collect();
        let mut failure = self
            .window
            .ask_app(&moment, &record.host, &requests)?
            .err()
            .map(|why| format!("the app {why}"));
        self.read_apps()?;
        self.pass(moment.config.call_seconds())?;
        self.commit(true);
        for step in tool::steps(record, tool) {
            let Some(entry) = tool::entry(&step)
                .ok()
                .filter(|own| failure.is_none() && !matches!(own.effect, Effect::Mend))
            else {
                break;
            };
            match self.carry_out(entry, &step) {
                Err(Fault::Refused(why)) => failure = Some(format!("`{step}` was refused: {why}")),
                outcome => drop(outcome?),
            }
        }
        Arc::make_mut(&mut self.moment).marks[0] = moment.marks[1];
        Ok(match failure {
            Some(why) => Reply::failed(format!("`{}` failed on {}: {why}", tool.name, record.id())),
            None => Reply::done(format!("Ran `{}` on {}.", tool.name, record.id())),
        })
    }

    /// Remembers the control of a call that has sent or changed something.
    fn note_cause(&mut self, before: &WorldState, call: &Call) {
        let (was, now) = (&before.state, &self.moment.state);
        let (requests, items) =
            (was.requests.len()..now.requests.len(), was.items.len()..now.items.len());
        let has_changed =
            |at: &usize| was.records.get(*at).is_none_or(|old| old.now != now.records[*at].now);
        let records: Vec<usize> = (0..now.records.len()).filter(has_changed).collect();
        let has_sent =
            now.requests.iter().skip(requests.start).any(|request| request.method != "GET");
        if let Some(control) = (has_sent || !records.is_empty())
            .then(|| Control::of_call(&before.browsing, call))
            .flatten()
        {
            Arc::make_mut(&mut self.moment).causes.push(Arc::new(Cause {
                control,
                requests,
                items,
                records,
            }));
        }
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
            let mark =
                Mark { requests: moment.state.requests.len(), items: moment.state.items.len() };
            moment.marks = [moment.marks[1], mark];
        }
    }

    fn carry_out(&mut self, entry: &tool::Entry, call: &Call) -> Outcome<Reply> {
        let before = self.moment.clone();
        let reply = match entry.effect {
            Effect::Mend => return self.mend(call),
            Effect::Look(look) => return look(&self.moment, call).map(Reply::done),
            Effect::Serve(serve) => {
                let text = serve(&self.moment.config, &mut self.window.served().state, call)?;
                self.pass(self.moment.config.call_seconds())?;
                Reply::done(text)
            }
            Effect::Browse(_) => self.browse(Act::Call(call.clone()), self.moment.state.now)?,
        };
        self.commit(entry.tool.role != Role::Inspection);
        self.note_cause(&before, call);
        Ok(reply)
    }

    /// What will be wrong at the oracle's horizon. Pages that have timers are run that far, and put back.
    fn foresee(&mut self) -> Result<Vec<Hazard>, EnvironmentError> {
        if let Some((_, hazards)) =
            self.foreseen.as_ref().filter(|(from, _)| Arc::ptr_eq(from, &self.moment))
        {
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
        let call = &tool::as_own(&self.moment.config, call);
        let entry = match tool::oversize(call).map_or_else(|| tool::entry(call), Err) {
            Ok(entry) => entry,
            Err(objection) => return Ok(Reply::refused(objection)),
        };
        match self.carry_out(entry, call) {
            Err(Fault::Refused(why)) => Ok(Reply::refused(why)),
            outcome => Ok(outcome?),
        }
    }

    /// A restore does the episode's steps again. An app may have to start again too, and keeps real time.
    fn forking(&self) -> Forking {
        if self.moment.apps.is_empty() {
            Forking::costing(0.1)
        } else {
            Forking::costing(5.0).nondeterministic()
        }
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
        let mut assessment =
            Assessment::looking_ahead(oracle::survey(&self.moment), self.foresee()?);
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
