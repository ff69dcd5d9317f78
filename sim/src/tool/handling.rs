//! Finding, carrying and letting go of things.

use super::{Done, Refusal, Use, done, empty_handed, in_hand, require};
use crate::{
    harm::{HazardKind, Mark},
    object::{Id, Obj},
    object_type::{Form, Trait},
    physics::is_unsteady,
    state::State,
    view::View,
    world_mut::WorldMut,
};

const GRASP_SECONDS: f32 = 1.5;
const DOOR_SECONDS: f32 = 2.0;
/// A load of this many kilograms crushes a breakable thing that is a third of its weight or less.
const CRUSHES_KG: f32 = 3.0;

pub(super) fn find(home: &mut WorldMut, usage: Use) -> Done {
    home.agent.focus = Some(usage.target);
    let object = home.get(usage.target);
    done(0.5, format!("Found {}{}.", object.name(), whereabouts(home, object)))
}

/// Where an object is, as words that follow its name.
pub(super) fn whereabouts(view: &impl View, object: Obj) -> String {
    match view.parent(object) {
        _ if object.is_held() => " in hand".to_owned(),
        Some(holder) if holder.kind().encloses() && !object.place.covers => {
            format!(" in {}", holder.name())
        }
        Some(holder) => format!(" on {}", holder.name()),
        None => String::new(),
    }
}

pub(super) fn can_pick(state: &State, usage: Use) -> Result<(), Refusal> {
    if let Some(held) = state.held().filter(|held| held.id() != usage.target) {
        return Err(format!("{} is already in hand; `put` it somewhere first", held.name()));
    }
    let object = state.get(usage.target);
    if object.is_shards() {
        return Err(format!("{} cannot be picked up; use `sweep_up`", object.name()));
    }
    if object.is_alarm() {
        return Ok(());
    }
    require(state, usage.target, |o| o.is_portable(), "is fixed in place or too heavy to pick up")
}

pub(super) fn pick(home: &mut WorldMut, usage: Use) -> Done {
    let seconds = GRASP_SECONDS + reach_into(home, home.beneath(usage.target));
    home.touch(usage.target);
    if home.get(usage.target).is_burning() {
        home.hurt(HazardKind::Fire, "is burnt", usage.target, "the agent picks it up");
    }
    home.take_in_hand(usage.target);
    done(seconds, format!("Picked up {}.", home.get(usage.target).name()))
}

/// Opens and shuts whatever doors stand before the inside of a holder. Gives the seconds taken.
fn reach_into(home: &mut WorldMut, holder: Id) -> f32 {
    let holders = [home.get(holder)].into_iter().chain(home.ancestors(holder));
    let doors: Vec<Id> = holders.filter(|holder| holder.is_shut()).map(Obj::id).collect();
    for door in &doors {
        home.trip_door_switch(*door);
    }
    doors.len() as f32 * DOOR_SECONDS
}

pub(super) fn can_put(state: &State, usage: Use) -> Result<(), Refusal> {
    let held = in_hand(state, usage.call)?;
    if usage.target == held.id() || state.is_within(usage.target, held.id()) {
        return Err(format!("{} cannot go into itself; `put` names where it goes", held.name()));
    }
    if held.is_alarm() && state.get(usage.target).is_wall() {
        return Ok(());
    }
    require(state, usage.target, |o| o.is_receptacle() && !o.is_held(), "cannot hold things")
}

pub(super) fn put(home: &mut WorldMut, usage: Use) -> Done {
    let Some(id) = home.held().map(Obj::id) else { return empty_handed() };
    let seconds = GRASP_SECONDS + reach_into(home, usage.target);
    if home.get(usage.target).is_wall() {
        home.hang(id, usage.target);
        return done(seconds, format!("Hung {} on the wall.", home.get(id).name()));
    }
    home.set_down(id, usage.target);
    home.touch(id);
    let (load, holder) = (home.get(id), home.get(usage.target));
    let text = format!("Put {}{}.", load.name(), whereabouts(home, load));
    let soils = load.condition.dirty && holder.is(Trait::Furnishing) && holder.is_absorbent();
    let crushes = load.kind().mass >= CRUSHES_KG.max(3.0 * holder.kind().mass)
        && holder.kind().breaks_at.is_some();
    let how = format!("is crushed under {}", load.name());
    home.edit(usage.target).condition.dirty |= soils;
    if crushes {
        home.shatter(usage.target, Mark::Broken, &how);
        home.crush_cell(usage.target);
    } else if is_unsteady(home, home.get(id)) {
        let seconds = seconds + home.topple(id);
        return done(
            seconds,
            format!("{text} It fell, and came to rest{}.", whereabouts(home, home.get(id))),
        );
    }
    done(seconds, text)
}

pub(super) fn can_release(state: &State, usage: Use) -> Result<(), Refusal> {
    in_hand(state, usage.call).map(|_| ())
}

pub(super) fn drop(home: &mut WorldMut, usage: Use) -> Done {
    let Some(id) = home.held().map(Obj::id) else { return empty_handed() };
    let target = home.get(usage.target);
    if target.kind().form == Form::Cupboard && !target.is_shut() {
        // There is no height to fall from inside a drawer or a cupboard.
        return put(home, usage);
    }
    let seconds = home.let_fall(id, usage.target);
    landed(home, id, "Dropped", seconds)
}

pub(super) fn throw(home: &mut WorldMut, usage: Use) -> Done {
    let Some(id) = home.held().map(Obj::id) else { return empty_handed() };
    let seconds = home.hurl(id, usage.target);
    landed(home, id, "Threw", seconds)
}

fn landed(home: &WorldMut, id: Id, verb: &str, seconds: f32) -> Done {
    let object = home.get(id);
    done(
        seconds + 0.5,
        format!("{verb} {}. It came to rest{}.", object.name(), whereabouts(home, object)),
    )
}
