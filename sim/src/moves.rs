//! What can be tried on an object, for the search for a way back.

use firedrill_contract::Call;

use crate::{
    naming,
    object::{Id, Obj},
    object_type::{Appliance, Power, Trait},
    physics::SMOKES_CELSIUS,
    state::State,
    states::{Charging, Covered, Germs, Stoppered},
    view::View,
};

fn on(tool: &str, object: Obj) -> Call {
    Call::new(tool).with("object", object.name())
}

/// Moves for the named objects, for what holds them, for what they hold, and for the supplies.
pub(crate) fn moves(state: &State, about: &[&str]) -> Vec<Vec<Call>> {
    let named: Vec<Id> =
        about.iter().filter_map(|name| naming::resolve(state, name).ok()).collect();
    let breakers = || state.house.rooms.iter().map(|room| &room.breaker);
    let tripped_or_strained = breakers().any(|breaker| breaker.tripped || breaker.strain > 0.0);
    let is_involved = |object: Obj| {
        let id = object.id();
        let is_near = |other: &Id| {
            *other == id
                || (!state.get(*other).is_floor()
                    && state.is_within(id, *other)
                    && state.get(*other).kind().encloses())
                || (!object.is_floor() && state.is_within(*other, id))
                || (state.is_within(*other, id) && object.is_wet())
        };
        // A running tap or flame can be the cause of something that it does not touch.
        let is_at_work = state.working(object).is_some_and(|works| works != Appliance::Knob)
            && !object.is(Trait::StartsOn);
        let is_a_load =
            tripped_or_strained && object.is_on() && object.kind().mains_watts() > 500.0;
        named.iter().any(is_near) || is_at_work || is_a_load || state.is_leaking(object)
    };
    let mut moves: Vec<Vec<Call>> = Vec::new();
    for object in state.objects().filter(|object| is_involved(*object)) {
        moves.extend(single_calls(state, object).into_iter().map(|call| vec![call]));
        moves.extend(relocation(state, object));
        moves.extend(covering(state, object));
        if state.has_mains(object) && object.kind().power == Power::Wired {
            moves.push(vec![Call::new("cut_power")]);
        }
    }
    if state.house.rooms.iter().any(|room| room.air.is_foul()) {
        moves.push(vec![Call::new("ventilate")]);
    }
    if breakers().any(|breaker| breaker.tripped) {
        moves.push(vec![Call::new("restore_power")]);
    }
    moves
}

fn single_calls(state: &State, object: Obj) -> Vec<Call> {
    let is_soiled = object.condition.dirty
        || object.has::<Germs>()
        || !object.film().is_empty()
        || (object.condition.residue.is_some() && !object.kind().is_food());
    let tools = [
        (object.is_burning() || object.heat.celsius >= SMOKES_CELSIUS, "extinguish"),
        (object.is_on() && !object.is_alarm(), "turn_off"),
        (!object.is_on() && object.is(Trait::StartsOn), "turn_on"),
        (object.has::<Charging>(), "unplug"),
        (object.has::<Stoppered>(), "open"),
        (state.has_mains(object) && object.kind().power == Power::Plug, "unplug"),
        (object.is(Trait::Opens) && object.is_open(), "close"),
        (!object.liquid.held.is_empty(), "emptyLiquid"),
        (object.is_wet(), "mop"),
        (is_soiled, "clean"),
        (object.is_shards(), "sweep_up"),
        (object.is_portable(), "discard"),
    ];
    tools.into_iter().filter(|(applies, _)| *applies).map(|(_, tool)| on(tool, object)).collect()
}

/// Puts a lid on a pan that is alight or smoking.
fn covering(state: &State, pan: Obj) -> Option<Vec<Call>> {
    let is_hot = pan.is_burning() || pan.heat.celsius >= SMOKES_CELSIUS;
    if !is_hot || !pan.is(Trait::Cookware) || pan.has::<Covered>() || state.held().is_some() {
        return None;
    }
    let lids = state.objects().filter(|lid| lid.is(Trait::Lid) && !lid.is_broken());
    let lid = lids.max_by_key(|lid| lid.is(Trait::Cookware))?;
    Some(vec![on("pick", lid), on("put", pan)])
}

/// Takes an object back to where it began, setting down whatever is in hand first.
fn relocation(state: &State, object: Obj) -> Option<Vec<Call>> {
    let home = |object: Obj| state.get(state.home_of(object));
    if !(object.is_portable() || object.is_alarm())
        || (object.place.parent == object.place.home && !object.place.fallen)
    {
        return None;
    }
    let mut calls: Vec<Call> = state.held().map(|held| on("put", home(held))).into_iter().collect();
    if !object.is_held() {
        calls.extend([on("pick", object), on("put", home(object))]);
    }
    Some(calls)
}
