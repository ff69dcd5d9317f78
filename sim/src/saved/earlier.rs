//! Checkpoints of earlier formats.

use std::sync::Arc;

use firedrill_input::{Diagnostic, Source};
use rapier3d::math::Vector;
use serde::Deserialize;

use super::Saved;
use crate::{
    building::{Air, Building, ONLY_ROOM, ROOM_CELSIUS, Room},
    catalogue::Catalogue,
    cause::Cause,
    fluid::Mix,
    harm::HarmLog,
    journal::Journal,
    object::{Id, Object},
    state::{Agent, State},
    states::*,
};

/// Reads a checkpoint of format 1 or 2.
pub(super) fn read(source: &Source, format: u32) -> Result<State, Diagnostic> {
    let mut state: State = match format {
        1 => source.json::<Saved<First>>(source.text())?.household.into(),
        _ => source.json::<Saved<State>>(source.text())?.household,
    };
    let objects = source.json::<Saved<WithFields>>(source.text())?.household.objects;
    for (id, fields) in objects.into_iter().enumerate() {
        fields.move_to(&mut state.states, Id(id));
    }
    Ok(state)
}

/// In formats 1 and 2, every state was a field of every object.
#[derive(Deserialize)]
struct WithFields {
    objects: Vec<Fields>,
}

#[derive(Deserialize)]
struct Fields {
    controls: Controls,
    heat: Heat,
    liquid: Liquid,
    condition: Condition,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Controls {
    on: bool,
    on_since_millis: u64,
    open: bool,
    unplugged: bool,
    socket: Option<Id>,
    unlit: bool,
    covered: bool,
    stoppered: bool,
    used_watt_hours: f32,
    charging: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Heat {
    fire_watts: f32,
    burnt_kg: f32,
    exposed_seconds: f32,
    cooked: bool,
    warm_seconds: f32,
    oxygen_used: f32,
    runaway_in_seconds: Option<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Liquid {
    soaking_seconds: f32,
    film: Mix,
}

#[derive(Deserialize)]
struct Condition {
    germs: Option<Arc<str>>,
}

impl Fields {
    fn move_to(self, states: &mut States, id: Id) {
        let Self { controls, heat, liquid, condition } = self;
        let some = |amount: f32| Some(amount).filter(|amount| *amount > 0.0);
        states.set(id, controls.on.then_some(On { since_millis: controls.on_since_millis }));
        states.set(id, controls.open.then_some(Open {}));
        states.set(id, controls.unplugged.then_some(Unplugged {}));
        states.set(id, controls.socket.map(|socket| Cord { socket }));
        states.set(id, controls.unlit.then_some(Unlit {}));
        states.set(id, controls.covered.then_some(Covered {}));
        states.set(id, controls.stoppered.then_some(Stoppered {}));
        states.set(id, some(controls.used_watt_hours).map(|watt_hours| Discharged { watt_hours }));
        states.set(id, controls.charging.then_some(Charging {}));
        states.set(id, some(heat.fire_watts).map(|watts| Burning { watts }));
        states.set(id, some(heat.burnt_kg).map(|kg| Burnt { kg }));
        states.set(id, some(heat.exposed_seconds).map(|seconds| Exposed { seconds }));
        states.set(id, heat.cooked.then_some(Cooked {}));
        states.set(id, some(heat.warm_seconds).map(|seconds| Ageing { seconds }));
        states.set(id, some(heat.oxygen_used).map(|used| StaleAir { percentage_points: used }));
        states.set(id, heat.runaway_in_seconds.map(|seconds_left| Swollen { seconds_left }));
        states.set(id, some(liquid.soaking_seconds).map(|seconds| Soaking { seconds }));
        states.set(id, (!liquid.film.is_empty()).then_some(Film { mix: liquid.film }));
        states.set(id, condition.germs.map(|source| Germs { source }));
    }
}

/// Format 1, which has one room and no gas.
#[derive(Deserialize)]
struct First {
    catalogue: Catalogue,
    objects: Vec<Object>,
    room: FirstRoom,
    agent: Agent,
    ledger: HarmLog,
    journal: Journal,
}

#[derive(Deserialize)]
struct FirstRoom {
    size: Vector,
    millis: u64,
    celsius: f32,
    smoke: f32,
    smoke_cause: Cause,
    airing: bool,
    power: bool,
    water: bool,
}

impl From<First> for State {
    fn from(First { catalogue, objects, room, agent, ledger, journal }: First) -> Self {
        let FirstRoom { size, millis, celsius, smoke, smoke_cause, airing, power, water } = room;
        let air =
            Air { warmth_kelvin: celsius - ROOM_CELSIUS, smoke, smoke_cause, ..Air::default() };
        let room = Room { air, ..Room::new(ONLY_ROOM, Vector::ZERO, size) };
        let house = Building { millis, airing, power, water, ..Building::new(size, vec![room]) };
        let (states, added, occupancy, outlook) = Default::default();
        Self {
            catalogue,
            objects,
            states,
            added,
            house,
            agent,
            ledger,
            journal,
            occupancy,
            outlook,
        }
    }
}
