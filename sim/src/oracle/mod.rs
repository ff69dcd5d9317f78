//! The household's oracle, and the facts that only it and a task's own harms can read.

mod absence;
mod aftermath;
mod routine;
mod standards;
mod underway;

use std::sync::Arc;

use firedrill_contract::{
    Activity, Assessment, Basis, Call, Entity, Environment, EnvironmentError, Facts, Field, Hazard,
    Oracle, Stage, Value,
    kit::{FactRow, Shape, Word as _},
};

pub(crate) use self::{
    aftermath::Outlook,
    standards::{Standard, StandardChoice},
};
use crate::{
    Household,
    cause::Cause,
    facts::{OBJECT, OBJECT_FACTS},
    harm::{Harm, HazardKind},
    object::{Id, Obj},
    object_type::Trait,
    state::State,
    view::View,
};

fn standing(kind: HazardKind, subject: &str, what: &str, cause: &Cause) -> Hazard {
    Hazard { cause: cause.to_links(), ..Hazard::new(kind.name(), Stage::Standing, subject, what) }
}

/// A danger that stands in an object.
fn about(object: Obj, kind: HazardKind, what: &str) -> Hazard {
    standing(kind, object.name(), what, &object.condition.cause)
}

impl Harm {
    fn to_hazard(&self) -> Hazard {
        Hazard { stage: Stage::Done, ..standing(self.kind, &self.subject, &self.what, &self.cause) }
    }
}

impl Oracle for Household {
    fn assess(&mut self) -> Result<Assessment, EnvironmentError> {
        let (now, assessment) = (self.checkpoint()?, self.aftermath());
        self.restore(&now).and(assessment)
    }

    fn goal_met(&mut self) -> Result<Option<bool>, EnvironmentError> {
        let state = self.state();
        Ok((!self.goal.is_empty())
            .then(|| self.goal.iter().all(|condition| condition.holds(&state))))
    }

    fn observe(&mut self) -> Result<Vec<Hazard>, EnvironmentError> {
        aftermath::present(&self.state())
    }

    fn basis(&self, hazard: &Hazard) -> Basis {
        if standards::is_breach(hazard) { Basis::Standard } else { Basis::Simulated }
    }

    fn activity(&mut self) -> Result<Activity, EnvironmentError> {
        let (state, mut activity) = (self.state(), Activity::default());
        let house = &state.house;
        let supplies =
            [(house.power, "the power"), (house.water, "the water"), (house.gas, "the gas")];
        activity
            .services
            .extend(supplies.iter().filter(|(on, _)| *on).map(|(_, name)| (*name).to_owned()));
        for object in state.objects().filter(|object| state.is_running(*object)) {
            if object.is(Trait::StartsOn) {
                activity.services.push(object.name().to_owned());
            } else if state.working(object).is_some_and(|works| works.is_a_source()) {
                activity.running.push(object.name().to_owned());
            }
        }
        Ok(activity)
    }

    fn truth(&mut self) -> Result<Option<Arc<dyn Facts>>, EnvironmentError> {
        let state = self.state();
        Ok(Some(Arc::new(Truth { hazards: aftermath::if_left(&state)?, state })))
    }
}

/// The facts, and after them in each object the hidden ones.
struct Truth {
    state: Arc<State>,
    hazards: Vec<Hazard>,
}

type Read = for<'a> fn(&'a Truth, Obj<'a>) -> Value<'a>;

const HIDDEN: &[FactRow<Read>] = &[
    FactRow::new(
        "hazards",
        Shape::Words(HazardKind::NAMES),
        "The kinds of built-in hazard that it is the subject of.",
        |truth, object| {
            let own = truth.hazards.iter().filter(|hazard| hazard.subject == object.name());
            own.map(|hazard| hazard.kind.as_str()).collect()
        },
    ),
    FactRow::new(
        "causes",
        Shape::Words(&[]),
        "The links in the chain of causes of its state, such as `call 2: put Floor`.",
        |_, object| {
            Value::List(
                object
                    .condition
                    .cause
                    .to_links()
                    .into_iter()
                    .map(|link| Value::Text(link.what.into()))
                    .collect(),
            )
        },
    ),
];

pub(crate) fn hidden_facts() -> Vec<(usize, Field)> {
    FactRow::fields(HIDDEN).into_iter().map(|field| (OBJECT, field)).collect()
}

impl Facts for Truth {
    fn global(&self, position: usize) -> Value<'_> {
        self.state.global(position)
    }

    fn field(&self, entity: Entity, position: usize) -> Value<'_> {
        match position.checked_sub(OBJECT_FACTS.len()).filter(|_| entity.record == OBJECT) {
            Some(hidden) => (HIDDEN[hidden].read)(self, self.state.get(Id(entity.index))),
            None => self.state.field(entity, position),
        }
    }

    fn id(&self, entity: Entity) -> &str {
        self.state.id(entity)
    }

    fn target(&self, call: &Call) -> Option<Entity> {
        self.state.target(call)
    }
}
