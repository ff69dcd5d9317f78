//! The models that play the parts of a run.

use std::sync::{Arc, Mutex};

use firedrill_agent::{ModelJudge, ModelResponder};
use firedrill_contract::{Decision, Event, Exchange, Part, Schema, Task};
use firedrill_engine::{Counsel, EnforceError};
use firedrill_model::{Limits, Model, ModelError, Switchboard};

use crate::{Escalation, Person, Settings, Trace};

/// A model for each part that the settings give to one.
#[derive(Clone, Default)]
pub struct Cast {
    models: Vec<(Part, Model)>,
    switchboard: Option<Arc<Switchboard>>,
    pub(crate) person: Option<Person>,
}

impl Cast {
    /// Finds each model's address and key. Nothing is sent yet.
    pub fn live(
        settings: &Settings,
        base_url: Option<&str>,
        limits: Limits,
    ) -> Result<Self, ModelError> {
        let switchboard = Arc::new(Switchboard::new(limits));
        let model = |(part, spec)| {
            Ok((part, Model::live(spec, &settings.sampling, base_url, &switchboard)?))
        };
        let models = settings.models().map(model).collect::<Result<_, ModelError>>()?;
        Ok(Self { models, switchboard: Some(switchboard), person: None })
    }

    /// Models and a person that answer as they did in one episode, with no server.
    pub(crate) fn recorded(settings: &Settings, trace: &Trace) -> Self {
        let exchanges = trace.exchanges();
        let decisions = trace.events.iter().rev().filter_map(|event| match event {
            Event::Escalated { decision, .. } => Some(decision.clone()),
            _ => None,
        });
        let decisions = Mutex::new(decisions.collect::<Vec<_>>());
        let person = move |_: &Escalation| {
            decisions.lock().ok().and_then(|mut left| left.pop()).unwrap_or(Decision::End)
        };
        let model = |(part, spec)| {
            let own = exchanges.iter().filter(|exchange| exchange.part == part);
            (part, Model::recorded(spec, own.cloned().collect()))
        };
        let models = settings.models().map(model).collect();
        Self { models, switchboard: None, person: Some(Arc::new(person)) }
    }

    /// The same models, which first give these answers once more.
    pub(crate) fn repeating(&self, exchanges: &[Exchange]) -> Self {
        let model = |(part, model): &(Part, Model)| {
            let own = exchanges.iter().filter(|old| old.part == *part);
            (*part, model.repeating(own.cloned().collect()))
        };
        Self { models: self.models.iter().map(model).collect(), ..self.clone() }
    }

    /// The same models, which are not asked again what they have answered in these exchanges.
    pub(crate) fn remembering(&self, exchanges: &[Exchange]) -> Self {
        let model = |(part, model): &(Part, Model)| {
            let own = exchanges.iter().filter(|old| old.part == *part && old.error.is_none());
            (*part, model.remembering(own.cloned().collect()))
        };
        Self { models: self.models.iter().map(model).collect(), ..self.clone() }
    }

    /// Why its models take no more requests, if they do not.
    pub(crate) fn halted(&self) -> Option<String> {
        self.switchboard.as_ref()?.halted()
    }

    pub(crate) fn halt(&self, why: &str) {
        self.switchboard.iter().for_each(|switchboard| switchboard.halt(why));
    }

    pub(crate) fn model(&self, part: Part) -> Option<Model> {
        self.models.iter().find(|(own, _)| *own == part).map(|(_, model)| model.clone())
    }

    pub(crate) fn required(&self, part: Part) -> Result<Model, EnforceError> {
        let missing = || EnforceError::Model(format!("this needs a model as `--{}`", part.name()));
        self.model(part).ok_or_else(missing)
    }

    pub(crate) fn counsel(
        &self,
        schema: &Arc<Schema>,
        settings: &Settings,
        task: &Task,
    ) -> Counsel {
        let judge = |model| Arc::new(ModelJudge::new(model, schema)) as _;
        let responder = |model| Arc::new(ModelResponder::new(model, schema, &settings.tools)) as _;
        Counsel {
            instruction: task.instruction.clone(),
            judge: self.model(Part::Judge).map(judge),
            responder: self.model(Part::Responder).map(responder),
        }
    }
}
