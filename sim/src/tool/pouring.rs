//! Filling, emptying and pouring.

use firedrill_contract::{
    Param,
    kit::{Word as _, choice, optional},
};

use super::{Done, Refusal, Use, done, empty_handed, in_hand, require};
use crate::{
    building::ROOM_CELSIUS, fluid::Fluid, object_type::Trait, physics::SMOKES_CELSIUS,
    state::State, view::View, world_mut::WorldMut,
};

/// How full a person fills a vessel that is to be carried.
const FILL_SHARE: f32 = 0.8;
/// From a jug or a tap. An estimate.
const LITRES_PER_SECOND: f32 = 0.25;

/// Two tablespoons.
const LITTLE_LITRES: f32 = 0.03;

pub(super) const AMOUNT: Param = optional(choice("amount", &["little", "half", "all"]));

fn seconds_for(litres: f32) -> f32 {
    (1.0 + litres / LITRES_PER_SECOND).min(20.0)
}

pub(super) fn can_fill(state: &State, usage: Use) -> Result<(), Refusal> {
    require(state, usage.target, |o| o.is_vessel(), "cannot hold liquid")
}

/// Nobody can take burning or smoking oil to a drain.
pub(super) fn can_wash(state: &State, usage: Use) -> Result<(), Refusal> {
    let object = state.get(usage.target);
    let is_smoking = object.liquid.held.has(Fluid::Oil) && object.heat.celsius >= SMOKES_CELSIUS;
    if object.is_burning() || is_smoking {
        let why = if object.is_burning() { "is on fire" } else { "holds smoking oil" };
        return Err(format!("{} {why}; `extinguish` it first", object.name()));
    }
    Ok(())
}

pub(super) fn can_empty(state: &State, usage: Use) -> Result<(), Refusal> {
    can_fill(state, usage).and_then(|()| can_wash(state, usage))
}

pub(super) fn fill(home: &mut WorldMut, Use { call, target }: Use) -> Done {
    let fluid = call.text("liquid").and_then(Fluid::from_name).unwrap_or(Fluid::Water);
    let vessel = home.get(target);
    let wanted = vessel.kind().capacity * FILL_SHARE - vessel.liquid.held.litres();
    // A vessel that is already that full is topped up.
    let litres = if wanted > 1e-3 { wanted } else { vessel.room_litres() };
    let liquid = home.supply(fluid, litres, ROOM_CELSIUS);
    home.fill(target, liquid, target);
    let vessel = home.get(target);
    done(seconds_for(litres), format!("{} now holds {}.", vessel.name(), vessel.liquid.held))
}

pub(super) fn empty(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    let litres = home.empty(target);
    done(seconds_for(litres), format!("Emptied {}.", home.get(target).name()))
}

pub(super) fn can_pour(state: &State, usage: Use) -> Result<(), Refusal> {
    let held = in_hand(state, usage.call)?;
    require(state, held.id(), |o| o.is_vessel() && o.is_portable(), "is not something to pour from")
}

pub(super) fn pour(home: &mut WorldMut, Use { call, target }: Use) -> Done {
    let Some(vessel) = home.held() else { return empty_handed() };
    let (id, name, residue) =
        (vessel.id(), vessel.name().to_owned(), vessel.condition.residue.clone());
    if vessel.liquid.held.is_empty() {
        return done(1.0, format!("Tipped {name}, but it was empty."));
    }
    let receiver = home.get(target);
    let stops_at_brim =
        receiver.is_vessel() && !receiver.is_closed_up() && receiver.room_litres() > 1e-3;
    let most = if stops_at_brim { receiver.room_litres() } else { f32::INFINITY };
    let wanted = match call.text(AMOUNT.name) {
        Some("little") => LITTLE_LITRES,
        Some("half") => vessel.liquid.held.litres() / 2.0,
        _ => f32::INFINITY,
    };
    let liquid = home.draw(id, most.min(wanted));
    home.leave_film(id, &liquid.mix);
    let way = if stops_at_brim { "into" } else { "over" };
    let outcome = done(
        seconds_for(liquid.mix.litres()),
        format!("Poured {} from {name} {way} {}.", liquid.mix, home.get(target).name()),
    );
    if residue.is_some() && home.get(target).is(Trait::Dish) {
        home.edit(target).condition.residue = residue;
    }
    home.deliver(target, liquid, id);
    outcome
}
