//! What hot appliances and small flames do to the things round them, and to themselves.

use std::f32::consts::TAU;

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{
    Process,
    heat::{facing_area, heat_capacity},
};
use crate::{
    abilities::{Bulb, Burner, Lead, Oven, Radiator, Soleplate, Wick},
    object::{Id, Obj},
    object_type::{Appliance, Trait},
    states::On,
    view::View,
    world_mut::{Home, Those, WorldMut},
};

/// What a domestic oven and an iron on its cotton setting hold. The usual figures.
const OVEN_CELSIUS: f32 = 200.0;
const IRON_CELSIUS: f32 = 220.0;
/// A 10 A lead at 230 V.
const LEAD_RATED_WATTS: f32 = 2300.0;

// The rest are estimates.
/// How far a burner's flames spread beyond its grate, and a candle's round and above its wick.
const BURNER_REACH_METRES: f32 = 0.04;
const CANDLE_REACH_METRES: f32 = 0.03;
const CANDLE_PLUME_METRES: f32 = 0.15;
/// The share of a flame's heat that goes to a thing at its edge.
const EDGE_SHARE: f32 = 0.5;
/// The share of a burner's heat that its grate takes.
const GRATE_SHARE: f32 = 0.16;
/// The share of a heater's power that it radiates, how deep its element lies, the most that falls
/// on a thing outside its guard, in W/m², and how far that is worth following.
const RADIANT_SHARE: f32 = 0.6;
const GUARD_METRES: f32 = 0.1;
const MOST_FLUX: f32 = 8000.0;
const RADIANT_METRES: f32 = 0.3;
/// The glass of a filament bulb, and the share of its power that a cloth over it traps.
const BULB_CELSIUS: f32 = 300.0;
const TRAPPED_SHARE: f32 = 0.7;
/// What the worst contact of a lead gives off at its rating, and how much a cover multiplies that.
const LEAD_LOSS_WATTS: f32 = 5.0;
const COVER_FACTOR: f32 = 4.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(
        app,
        (spread_burners, spread_candles, radiate, bake, iron, warm_leads, warm_covers),
    );
}

fn is_tinder(object: Obj) -> bool {
    object.is_absorbent() && !object.is_floor()
}

/// The gap to the nearest cloth or paper that is high enough to face a source of heat.
pub(crate) fn clearance_metres(view: &impl View, source: Obj) -> Option<f32> {
    let near = view.objects().filter(|other| is_tinder(*other) && faces(view, source, *other));
    near.map(|other| other.body.distance(source.body)).reduce(f32::min)
}

/// The gap to the nearest thing that can burn straight above an object.
pub(crate) fn headroom_metres(view: &impl View, source: Obj) -> Option<f32> {
    let above = view.objects().filter(|other| is_over(source, *other));
    above.map(|other| other.body.bottom() - source.body.top()).reduce(f32::min)
}

fn is_over(source: Obj, other: Obj) -> bool {
    other.body.bottom() >= source.body.top()
        && other.fuel().is_some()
        && !other.is_held()
        && other.body.is_under(source.body.centre)
}

/// A flame is at the top of its source, and a heater glows all over.
fn faces(view: &impl View, source: Obj, other: Obj) -> bool {
    let has_flame = source.kind().works.is_some_and(Appliance::has_flame);
    let level = if has_flame { source.body.top() } else { source.body.centre.y };
    let shut_in = |o: Obj| view.ancestors(o.id()).find(|holder| holder.is_shut()).map(Obj::id);
    other.id() != source.id()
        && !other.is_held()
        && !source.is_held()
        && other.body.top() > level
        && view.room_of(other) == view.room_of(source)
        && shut_in(other) == shut_in(source)
}

fn spread_burners(those: Those<&Burner, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, burner) in home.running(&those) {
        let share = home.get(id).flame_share();
        let watts = burner.watts * share;
        home.heat_from_air(id, watts * GRATE_SHARE * home.tick.seconds);
        lick_neighbours(&mut home, id, watts, BURNER_REACH_METRES * share, 0.0);
    }
}

fn spread_candles(those: Those<&Wick, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, wick) in home.running(&those) {
        lick_neighbours(&mut home, id, wick.watts, CANDLE_REACH_METRES, CANDLE_PLUME_METRES);
    }
}

fn bake(those: Those<&Oven, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, oven) in home.running(&those) {
        let load = home.contents(id);
        hold_heat(&mut home, id, (oven.watts, OVEN_CELSIUS), load);
    }
}

fn iron(those: Those<&Soleplate, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, plate) in home.running(&those) {
        // It stands on its heel unless it has been put down on cloth or paper.
        let pressed = home.parent(home.get(id)).filter(|o| is_tinder(*o)).map(Obj::id);
        hold_heat(&mut home, id, (plate.watts, IRON_CELSIUS), pressed);
    }
}

fn warm_covers(those: Those<&Bulb, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, bulb) in home.running(&those).into_iter().filter(|(_, bulb)| bulb.watts > 0.0) {
        let watts = bulb.watts * TRAPPED_SHARE;
        for cover in home.select(|o| o.place.parent == Some(id) && is_tinder(o)) {
            home.release_heat(id, watts * home.tick.seconds);
            home.heat_by_contact(cover, id, watts, BULB_CELSIUS);
        }
    }
}

/// What stands on a flame, or is shut in with it, has laws of its own.
fn lick_neighbours(home: &mut WorldMut, id: Id, watts: f32, beside: f32, above: f32) {
    let flame = home.get(id);
    let is_reached = |other: Obj| {
        let reach = if is_over(flame, other) { above.max(beside) } else { beside };
        other.kind().outside().insulates()
            && other.has_solid_fuel()
            && other.body.distance(flame.body) < reach
            && !other.is_burning()
            && !other.kind().works.is_some_and(Appliance::has_flame)
            && !home.ancestors(other.id()).any(|holder| holder.id() == id || holder.is(Trait::Dish))
            && !home.is_within(id, other.id())
            && faces(home, flame, other)
    };
    let is_shut_in = home.parent(flame).is_some_and(|holder| holder.kind().encloses());
    for other in home.select(|other| !is_shut_in && is_reached(other)) {
        home.lick(other, id, watts * EDGE_SHARE);
    }
}

fn radiate(those: Those<&Radiator, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, &Radiator { watts }) in home.running(&those) {
        let heater = home.get(id);
        let flux = |other: Obj| {
            let minds = is_tinder(other) || other.is(Trait::Aerosol);
            let gap =
                minds.then(|| other.body.distance(heater.body)).filter(|m| *m < RADIANT_METRES)?;
            // It sinks into bedding and upholstery, as it does not into a rug.
            let is_sunk_in = heater.place.parent == Some(other.id()) && other.body.size.y > 0.03;
            let is_lit =
                is_sunk_in || (faces(&home, heater, other) && other.place.parent != Some(id));
            let flux = RADIANT_SHARE * watts / (TAU * (gap + GUARD_METRES).powi(2));
            (is_lit && !other.is_burning())
                .then(|| (other.id(), flux.min(MOST_FLUX) * facing_area(other)))
        };
        for (other, watts) in home.objects().filter_map(flux).collect::<Vec<_>>() {
            home.blame(other, id);
            home.heat_from_air(other, watts * home.tick.seconds);
            home.tick.steady();
        }
    }
}

/// An appliance with a thermostat heats itself, and through itself its load.
fn hold_heat(
    home: &mut WorldMut,
    id: Id,
    (watts, celsius): (f32, f32),
    load: impl IntoIterator<Item = Id>,
) {
    let (own, seconds) = (home.get(id), home.tick.seconds);
    let joules = (heat_capacity(own) * (celsius - own.heat.celsius)).clamp(0.0, watts * seconds);
    home.heat_from_within(id, joules);
    home.tick.steady();
    let reached = home.get(id).heat.celsius;
    for other in load {
        home.heat_by_contact(other, id, watts, reached);
    }
}

/// The loss in a lead grows as the square of its load.
fn warm_leads(those: Those<(), (With<Lead>, With<On>)>, home: Home) {
    let mut home = home.open();
    for (id, ()) in home.running(&those) {
        let share = super::circuit::drawn_watts(&home, id) / LEAD_RATED_WATTS;
        if share < 0.5 {
            continue;
        }
        let cover = if home.children(id).any(is_tinder) { COVER_FACTOR } else { 1.0 };
        let joules = LEAD_LOSS_WATTS * share * share * cover * home.tick.seconds;
        for load in home.select(|device| device.socket() == Some(id) && device.is_on()) {
            home.blame(id, load);
        }
        home.heat_from_within(id, joules);
        home.tick.steady();
    }
}
