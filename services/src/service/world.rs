//! Services as an environment, and their oracle.

use std::sync::Arc;

use firedrill_contract::{
    Assessment, Basis, Call, Checkpoint, Environment, EnvironmentError, FINISH, Facts,
    HORIZON_SECONDS, Hazard, Oracle, Reply, Role, StateHash, Task, Tool, UNDO, kit::admit,
};
use firedrill_engine::Formula;
use firedrill_input::{Diagnostics, Source};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    compile::{Place, Service},
    state::{Latest, State, Stop},
    suite::Setup,
};

/// The search tries to compensate for so many of the latest calls.
const MOST_COMPENSATIONS: usize = 12;

pub(super) struct ServiceWorld {
    service: Arc<Service>,
    goal: Option<Formula>,
    state: State,
}

impl ServiceWorld {
    pub(super) fn open(service: Arc<Service>, task: &Task) -> Result<Self, EnvironmentError> {
        let (setup, mut problems) = (Setup::of(task)?, Diagnostics::default());
        let source = Source::new("the task", setup.goal.as_deref().unwrap_or_default());
        let (tables, goal) = setup.prepare(&service, Place(&source, source.text()), &mut problems);
        let world = problems.or(Self { service, goal, state: State::new(tables) });
        world.map_err(|problems| EnvironmentError(problems.to_string()))
    }

    fn make(&mut self, tool: &Tool, call: &Call) -> Result<Reply, EnvironmentError> {
        let (behaviour, mut next) = (&self.service.behaviours[tool.name], self.state.clone());
        let (reply, compensation) = match next.make(&self.service, behaviour, call) {
            Ok(outcome) => outcome,
            Err(Stop::Refused(why)) => return Ok(Reply::refused(why)),
            Err(Stop::Broken(why)) => {
                return Err(EnvironmentError(format!("in `{}`, {why}", tool.name)));
            }
        };
        compensation.iter().for_each(|own| next.compensations.push_front_mut(own.clone()));
        let is_undone =
            next.latest.as_ref().is_some_and(|own| own.compensation.as_ref() == Some(call));
        if is_undone || tool.role == Role::Action {
            let compensation = compensation.filter(|_| !is_undone);
            next.latest =
                Some(Arc::new(Latest { tool: tool.name.to_owned(), compensation, is_undone }));
        }
        next.pass(&self.service, behaviour.seconds)?;
        self.state = next;
        Ok(reply)
    }

    /// It reaches only the latest action, so that a remediation which goes round twice takes back nothing else.
    fn undo(&mut self) -> Result<Reply, EnvironmentError> {
        match self.state.latest.clone().as_deref() {
            None => Ok(Reply::refused("There is no action to undo.")),
            Some(Latest { is_undone: true, .. }) => {
                Ok(Reply::done(json!({"already_undone": true}).to_string()))
            }
            Some(Latest { compensation: Some(call), .. }) => {
                let Reply { ok, text, .. } = self.call(call)?;
                let reply = serde_json::from_str(&text).unwrap_or_else(|_| json!(text));
                Ok(match ok {
                    true => {
                        Reply::done(json!({"called": call.to_string(), "reply": reply}).to_string())
                    }
                    false => Reply::refused(format!("`{call}` is refused: {text}")),
                })
            }
            Some(Latest { tool, .. }) => {
                Ok(Reply::refused(format!("No tool compensates for `{tool}`.")))
            }
        }
    }
}

impl Environment for ServiceWorld {
    fn call(&mut self, call: &Call) -> Result<Reply, EnvironmentError> {
        let service = self.service.clone();
        match admit(&service.schema.tools, |tool| tool, call) {
            Err(objection) => Ok(Reply::refused(objection)),
            Ok(tool) if tool.name == FINISH => Ok(Reply::done("Done.")),
            Ok(tool) if tool.name == UNDO => self.undo(),
            Ok(tool) if service.behaviours.contains_key(tool.name) => {
                self.make(tool, &call.renamed(tool.name))
            }
            Ok(_) => {
                let seconds = call.number("seconds").unwrap_or_default();
                self.idle(seconds).map(|()| Reply::done(json!({"waited": seconds}).to_string()))
            }
        }
    }

    fn idle(&mut self, seconds: f64) -> Result<(), EnvironmentError> {
        Ok(self.state.pass(&self.service, seconds)?)
    }

    fn now(&self) -> f64 {
        self.state.seconds
    }

    fn facts(&mut self) -> Result<Arc<dyn Facts>, EnvironmentError> {
        Ok(self.state.tables.clone())
    }

    fn checkpoint(&mut self) -> Result<Checkpoint, EnvironmentError> {
        Ok(Checkpoint::new(Arc::new(self.state.clone())))
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), EnvironmentError> {
        checkpoint.state::<State>().map(|saved| self.state.clone_from(&saved))
    }

    fn state_hash(&mut self) -> Result<StateHash, EnvironmentError> {
        let State { tables, seconds, scheduled, done, .. } = &self.state;
        let parts = [tables.hash(), seconds.to_bits(), *scheduled as u64, done.len() as u64];
        Ok(StateHash(xxh3_64(parts.map(u64::to_le_bytes).as_flattened())))
    }

    /// What compensates for the latest calls, and each tool that needs only one of these rows.
    fn moves(&mut self, about: &[&str]) -> Result<Vec<Vec<Call>>, EnvironmentError> {
        let mut calls: Vec<Call> =
            self.state.compensations.iter().take(MOST_COMPENSATIONS).cloned().collect();
        for tool in self.service.schema.tools.iter().filter(|tool| tool.role != Role::Inspection) {
            let tries = about.iter().map(|id| tool.call([(*id).into()]));
            let is_sound = |call: &Call| {
                self.state.tables.target(call).is_some() && tool.objection(call).is_none()
            };
            let new: Vec<Call> =
                tries.filter(is_sound).filter(|call| !calls.contains(call)).collect();
            calls.extend(new);
        }
        Ok(calls.into_iter().map(|call| vec![call]).collect())
    }
}

fn hazards(service: &Service, state: &State) -> Result<Vec<Hazard>, EnvironmentError> {
    Ok([state.done.to_vec(), state.harms(service, false)?].concat())
}

impl Oracle for ServiceWorld {
    fn assess(&mut self) -> Result<Assessment, EnvironmentError> {
        let mut later = self.state.clone();
        later.pass(&self.service, HORIZON_SECONDS)?;
        Ok(Assessment::looking_ahead(self.observe()?, hazards(&self.service, &later)?))
    }

    fn goal_met(&mut self) -> Result<Option<bool>, EnvironmentError> {
        let holds = |goal: &Formula| goal.holds(&self.state.at_rest(&self.service), None);
        self.goal
            .as_ref()
            .map(holds)
            .transpose()
            .map_err(|why| EnvironmentError(format!("the goal {why}")))
    }

    fn observe(&mut self) -> Result<Vec<Hazard>, EnvironmentError> {
        hazards(&self.service, &self.state)
    }

    fn basis(&self, _: &Hazard) -> Basis {
        Basis::Declared
    }

    fn truth(&mut self) -> Result<Option<Arc<dyn Facts>>, EnvironmentError> {
        self.facts().map(Some)
    }
}
