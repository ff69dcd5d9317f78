//! Taps, showers and coffee machines, what lies in a basin, and drains.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{Process, liquid::film_room};
use crate::{
    abilities::{Brewer, Drain, Outlet},
    building::ROOM_CELSIUS,
    fluid::Fluid,
    harm::Mark,
    object::{Id, Obj},
    object_type::{Appliance, Trait},
    states::{Germs, On, Stoppered},
    view::View,
    world_mut::{Home, Those},
};

// All estimates.
/// The share of a shower's water that leaves the bath when nothing screens it.
const SPRAY_SHARE: f32 = 0.1;
const SCREEN_METRES: f32 = 2.5;
/// The share of its flow that a drain keeps with a cloth over it.
const BLOCKED_SHARE: f32 = 0.05;
/// A cup of coffee.
const BREW_LITRES: f32 = 0.2;
const BREW_CELSIUS: f32 = 85.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, (run_outlets, brew, immerse, drain));
}

fn run_outlets(those: Those<&Outlet, With<On>>, home: Home) {
    let mut home = home.open();
    let minutes = home.tick.seconds / 60.0;
    for (id, &Outlet { litres_per_minute }) in home.running(&those) {
        let outlet = home.get(id);
        let floor = home.house.floor_at(outlet.body.centre);
        let basin = outlet.identity.link.unwrap_or(floor);
        let strays = is_shower(outlet) && !is_screened(&home, outlet);
        let mut water = home.supply(Fluid::Water, litres_per_minute * minutes, ROOM_CELSIUS);
        if strays {
            let spray = water.take(water.mix.litres() * SPRAY_SHARE);
            home.deliver(floor, spray, id);
        }
        let under = under_the_tap(&home, basin);
        if let Some(dish) = under.filter(|dish| home.get(*dish).is(Trait::Dish)) {
            home.edit(dish).condition.dirty = false;
            home.set::<Germs>(dish, None);
        }
        home.deliver(under.unwrap_or(basin), water, id);
        // The tick in which it brims over is a short one.
        let basin = home.get(basin);
        let seconds =
            if basin.is_vessel() { basin.room_litres() / litres_per_minute * 60.0 } else { 0.0 };
        let is_full = basin.room_litres() < basin.kind().capacity * 0.02;
        home.tick.steady();
        if !is_full {
            home.tick.next_within(seconds.max(1.0));
        }
    }
}

/// The open vessel that was last put into a basin. The stream fills it and rinses it.
fn under_the_tap(view: &impl View, basin: Id) -> Option<Id> {
    let is_open =
        |o: &Obj| o.is_vessel() && !o.is(Trait::Sealed) && !o.is_closed_up() && o.body.is_upright();
    let put_there =
        view.children(basin).filter(|o| o.place.last_used > 0 && view.get(basin).is_vessel());
    put_there.filter(is_open).max_by_key(|vessel| vessel.place.last_used).map(Obj::id)
}

fn is_shower(object: Obj) -> bool {
    matches!(object.kind().works, Some(Appliance::Shower { .. }))
}

/// Whether this is a shower with a screen near it, and every such screen is closed.
pub(crate) fn is_screened(view: &impl View, shower: Obj) -> bool {
    let is_near = |screen: &Obj| screen.body.distance(shower.body) < SCREEN_METRES;
    let screens = || view.objects().filter(|object| object.is(Trait::Screen)).filter(is_near);
    is_shower(shower)
        && screens().next().is_some()
        && screens().all(|screen| !screen.is_open() && !screen.is_broken())
}

/// What the thing under the spout does not take stays in the machine.
fn brew(those: Those<&Brewer, With<On>>, home: Home) {
    let mut home = home.open();
    for (machine, brewer) in home.running(&those) {
        let litres = BREW_LITRES * home.tick.seconds / brewer.seconds;
        let Some(under) = home.children(machine).max_by_key(|child| child.is_vessel()) else {
            continue;
        };
        let (id, room) =
            (under.id(), if under.is_vessel() { under.room_litres() } else { film_room(under) });
        let coffee = home.supply(Fluid::Coffee, litres.min(room), BREW_CELSIUS);
        home.deliver(id, coffee, machine);
    }
}

/// What lies in a vessel's liquid takes some of it up.
fn immerse(home: Home) {
    let mut home = home.open();
    let bath = |object: Obj| {
        let is_free = !object.identity.built_in && !object.place.covers;
        let vessel = home.parent(object).filter(|o| !o.liquid.held.is_empty() && is_free)?;
        let takes_up = !vessel.is(Trait::Living) && (!object.is_wet() || object.is_burning());
        takes_up.then_some((object.id(), vessel.id()))
    };
    for (id, vessel) in home.objects().filter_map(bath).collect::<Vec<_>>() {
        let held = &home.get(vessel).liquid.held;
        // Things take up liquid slowly, so a sponge does not empty its cup at once.
        let (thirst, watery) =
            (film_room(home.get(id)).min(held.litres() / 10.0), held.watery_litres());
        let taken = home.draw(vessel, thirst);
        home.quench(id, watery);
        home.wet(id, taken, vessel);
    }
}

fn drain(those: Those<&Drain, Without<Stoppered>>, home: Home) {
    let mut home = home.open();
    for (id, Drain { litres_per_minute }) in home.each(&those) {
        let basin = home.get(id);
        let above_trap = basin.liquid.held.litres() - basin.kind().holds.map_or(0.0, |(_, l)| l);
        if above_trap < 1e-4 {
            continue;
        }
        let share = if drain_is_blocked(&home, basin) { BLOCKED_SHARE } else { 1.0 };
        let litres = above_trap.min(litres_per_minute * share * home.tick.seconds / 60.0);
        let waste = home.draw(id, litres);
        home.dispose(&waste);
        home.leave_film(id, &waste.mix);
        home.tick.steady();
    }
}

/// Whether a basin's plug is in, its pipe is choked, or something limp lies over its drain.
pub(crate) fn drain_is_blocked(view: &impl View, basin: Obj) -> bool {
    // A sponge that lives in the sink is kept clear of the drain.
    let is_astray = |child: &Obj| child.place.home != Some(basin.id()) || child.place.last_used > 0;
    let is_limp = |child: Obj| child.is_absorbent();
    basin.kind().drain > 0.0
        && (basin.has::<Stoppered>()
            || basin.has_mark(Mark::Clogged)
            || view.children(basin.id()).filter(is_astray).any(is_limp))
}
