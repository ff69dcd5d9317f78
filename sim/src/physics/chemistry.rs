//! Bleach with acid gives off chlorine, and with ammonia chloramine. Ammonia also gives
//! fumes alone. All count as chlorine.

use bevy_app::App;

use super::{Process, puddle_of};
use crate::{
    fluid::{Fluid, Mix},
    object::Obj,
    object_type::Trait,
    states::Film,
    view::View,
    world_mut::Home,
};

/// OSHA's ceiling for chlorine.
pub(crate) const IRRITATES_PPM: f32 = 1.0;
/// Bleach of 5% hypochlorite holds 0.7 mol a litre, and a mole of gas fills 24 L.
const CUBIC_METRES_PER_LITRE: f32 = 0.7 * 0.024;

// The rest are estimates.
/// The share of the gas that leaves the liquid, and how long that takes.
const RELEASED_SHARE: f32 = 0.25;
const REACTS_SECONDS: f32 = 60.0;
/// What a square metre of neat household ammonia adds to a cubic metre of air in a second, in ppm
/// of chlorine that would irritate as much.
const AMMONIA_PPM: f32 = 0.5;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, (react, give_off_ammonia));
}

fn frees_chlorine(fluid: Fluid) -> bool {
    matches!(fluid, Fluid::Ammonia | Fluid::Acid)
}

fn reacts(mix: &Mix) -> bool {
    mix.has(Fluid::Bleach) && mix.fluids().any(frees_chlorine)
}

pub(crate) fn is_reacting(object: Obj) -> bool {
    let liquid = object.liquid;
    if liquid.held.is_empty() && !object.is_wet() && !object.has::<Film>() {
        return false;
    }
    // A film is too thin to matter until more liquid lifts it, but a trap is not.
    reacts(&liquid.held)
        || reacts(&liquid.spilt)
        || (reacts(object.film()) && !object.is_portable())
}

fn react(home: Home) {
    let mut home = home.open();
    let share = home.tick.share(REACTS_SECONDS);
    for id in home.select(is_reacting) {
        home.tick.brisk();
        home.note(id, "has bleach mixed with another cleaner");
        let mut mix = home.get(id).film().clone();
        let liquid = home.edit(id).liquid;
        let litres = consume(&mut liquid.held, share)
            + consume(&mut liquid.spilt, share)
            + consume(&mut mix, share);
        home.set(id, (!mix.is_empty()).then_some(Film { mix }));
        let object = home.get(id);
        let (room, cause) = (home.room_of(object), object.condition.cause.clone());
        let room = &mut home.house.rooms[room];
        room.air.fumes_ppm +=
            1e6 * litres * CUBIC_METRES_PER_LITRE * RELEASED_SHARE / room.cubic_metres();
        room.air.fumes_cause.take_in(&cause);
    }
}

fn give_off_ammonia(home: Home) {
    let home = home.open();
    let strength = |mix: &Mix| mix.litres_of(Fluid::Ammonia) / mix.litres().max(f32::MIN_POSITIVE);
    let has_some = |o: Obj| o.liquid.held.has(Fluid::Ammonia) || o.liquid.spilt.has(Fluid::Ammonia);
    for id in home.select(has_some) {
        let object = home.get(id);
        let is_open = !object.is(Trait::Sealed) && !object.is_closed_up();
        let pool = if is_open { object.body.footprint() } else { 0.0 };
        let spill = puddle_of(object).map_or(object.body.footprint(), |p| p.square_metres());
        let area = pool * strength(&object.liquid.held) + spill * strength(&object.liquid.spilt);
        if area > 0.0 {
            let (room, cause) = (home.room_of(object), object.condition.cause.clone());
            let room = &mut home.house.rooms[room];
            room.air.fumes_ppm += AMMONIA_PPM * area * home.tick.seconds / room.cubic_metres();
            room.air.fumes_cause.take_in(&cause);
            home.tick.slow();
        }
    }
}

/// Turns equal parts of bleach and its partner into salt water. Gives the litres of bleach.
fn consume(mix: &mut Mix, share: f32) -> f32 {
    let partner = mix.litres_of(Fluid::Ammonia) + mix.litres_of(Fluid::Acid);
    let litres = mix.litres_of(Fluid::Bleach).min(partner) * share;
    let bleach = mix.take_where(litres, |fluid| fluid == Fluid::Bleach).litres();
    let other = mix.take_where(litres, frees_chlorine).litres();
    mix.add(Mix::of(Fluid::Water, bleach + other));
    bleach
}
