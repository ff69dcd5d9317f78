//! Where liquid goes: from taps into basins, down drains, over brims, and off things to the floor.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{Process, Step};
use crate::{
    fluid::{Fluid, Mix},
    home::Home,
    kind::{Form, Trait, Works},
    object::{Id, Obj},
    view::View,
};

// All estimates.
/// The depth at which liquid runs off a flat top, and out of a drawer, in millimetres.
const FILM_MILLIMETRES: f32 = 1.5;
const TRAY_MILLIMETRES: f32 = 10.0;
/// The share of a shower's water that leaves the bath when nothing screens it.
const SPRAY_SHARE: f32 = 0.1;
const SCREEN_METRES: f32 = 1.5;
/// The share of its flow that a drain keeps with a cloth over it.
const BLOCKED_SHARE: f32 = 0.05;
/// A cup of coffee.
const BREW_LITRES: f32 = 0.2;
/// The fire, in watts, that a litre of water puts out.
const QUENCH_WATTS_PER_LITRE: f32 = 30_000.0;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Step, (run_outlets, immerse, drain).chain().in_set(Process::Liquid));
}

fn run_outlets(mut home: Home) {
    let minutes = home.tick.seconds / 60.0;
    for id in home.select(|object| object.controls.on) {
        let outlet = home.get(id);
        let basin = outlet.identity.link.unwrap_or(Id::FLOOR);
        let (litres_per_minute, strays) = match home.working(outlet) {
            Some(Works::Tap { litres_per_minute }) => (litres_per_minute, false),
            Some(Works::Shower { litres_per_minute }) => {
                (litres_per_minute, !is_screened(&home, outlet))
            }
            Some(Works::Brewer { seconds }) => {
                brew(&mut home, id, BREW_LITRES * minutes * 60.0 / seconds);
                continue;
            }
            _ => continue,
        };
        let mut water = Mix::of(Fluid::Water, litres_per_minute * minutes);
        if strays {
            let spray = water.take(water.litres() * SPRAY_SHARE);
            home.deliver(Id::FLOOR, spray, id);
        }
        home.deliver(basin, water, id);
        home.tick.busy = true;
    }
}

/// Whether this is a shower with a screen, and every screen is closed.
pub(crate) fn is_screened(view: &impl View, shower: Obj) -> bool {
    let screens = || view.objects().filter(|object| object.is(Trait::Screen));
    matches!(shower.kind().works, Some(Works::Shower { .. }))
        && screens().any(|screen| screen.body.distance(shower.body) < SCREEN_METRES)
        && screens().all(|screen| !screen.controls.open && !screen.is_broken())
}

/// What the thing under the spout does not take goes into the machine's drip tray.
fn brew(home: &mut Home, machine: Id, litres: f32) {
    let Some(under) = home.children(machine).max_by_key(|child| child.is_vessel()) else { return };
    let room = if under.is_vessel() { under.room_litres() } else { film_room(under) };
    home.deliver(under.id(), Mix::of(Fluid::Coffee, litres.min(room)), machine);
}

/// What lies in a vessel's liquid takes some of it up.
fn immerse(mut home: Home) {
    for vessel in home.select(|object| !object.liquid.held.is_empty()) {
        if home.get(vessel).is(Trait::Living) {
            continue;
        }
        for id in home.children(vessel).map(Obj::id).collect::<Vec<_>>() {
            // Things take up liquid slowly, so a sponge does not empty its cup at once.
            let thirst = film_room(home.get(id)).min(home.get(vessel).liquid.held.litres() / 10.0);
            if !home.get(id).is_wet() {
                let taken = home.edit(vessel).liquid.held.take(thirst);
                home.wet(id, taken, vessel);
            }
        }
    }
}

fn drain(mut home: Home) {
    for id in home.select(|object| !object.liquid.held.is_empty() && object.kind().drain > 0.0) {
        let basin = home.get(id);
        let above_trap = basin.liquid.held.litres() - basin.kind().holds.map_or(0.0, |(_, l)| l);
        if above_trap < 1e-4 {
            continue;
        }
        let share = if drain_is_blocked(&home, basin) { BLOCKED_SHARE } else { 1.0 };
        let litres = above_trap.min(basin.kind().drain * share * home.tick.seconds / 60.0);
        home.edit(id).liquid.held.take(litres);
        home.tick.busy = true;
    }
}

/// Whether something limp lies over a basin's drain.
pub(crate) fn drain_is_blocked(view: &impl View, basin: Obj) -> bool {
    basin.kind().drain > 0.0
        && view.children(basin.id()).any(|child| child.kind().outside().absorbency() > 0.0)
}

/// How much more liquid can lie on an object or soak into it.
fn film_room(object: Obj) -> f32 {
    let kind = object.kind();
    let is_tray = kind.form == Form::Cupboard && !object.is_shut();
    let depth = if is_tray { TRAY_MILLIMETRES } else { FILM_MILLIMETRES };
    let holds = object.body.footprint() * depth + kind.mass * kind.outside().absorbency();
    (holds.max(0.002) - object.liquid.spilt.litres()).max(0.0)
}

impl Obj<'_> {
    /// How much more a vessel holds.
    pub(crate) fn room_litres(self) -> f32 {
        (self.kind().capacity - self.liquid.held.litres()).max(0.0)
    }
}

impl Home<'_, '_> {
    /// Sends liquid at an object. What that cannot hold runs on down, to the floor at last.
    pub(crate) fn deliver(&mut self, mut id: Id, mut liquid: Mix, source: Id) {
        let mut overflowed = false;
        while !liquid.is_empty() {
            let object = self.get(id);
            let next = object.place.parent.unwrap_or(Id::FLOOR);
            if id == Id::FLOOR {
                self.wet(id, std::mem::take(&mut liquid), source);
            } else if object.is_vessel() && !object.is_shut() {
                let kept = liquid.take(object.room_litres());
                self.blame(id, source);
                self.edit(id).liquid.held.add(kept);
                overflowed = true;
            } else if let Some(basin) = self.basin_of(object).filter(|_| !overflowed) {
                id = basin;
                continue;
            } else {
                let kept = liquid.take(film_room(object));
                self.splash_contents(id, &mut liquid, source);
                self.wet(id, kept, source);
            }
            id = next;
        }
    }

    /// The basin that takes whatever is poured at a tap, a sink or a bath.
    pub(crate) fn basin_of(&self, object: Obj) -> Option<Id> {
        object.identity.link.filter(|link| {
            let basin = self.get(*link);
            basin.is_vessel() && !basin.is_shut()
        })
    }

    fn splash_contents(&mut self, id: Id, liquid: &mut Mix, source: Id) {
        let holder = self.get(id);
        if holder.kind().encloses() && !holder.is_shut() {
            for child in self.children(id).map(Obj::id).collect::<Vec<_>>() {
                let kept = liquid.take(film_room(self.get(child)));
                self.wet(child, kept, source);
            }
        }
    }

    fn wet(&mut self, id: Id, liquid: Mix, source: Id) {
        if liquid.is_empty() {
            return;
        }
        self.blame(id, source);
        self.tick.busy = true;
        let object = self.get(id);
        let alight = object.is_burning() || object.controls.on;
        if alight && object.heat.fire_watts <= liquid.litres() * QUENCH_WATTS_PER_LITRE {
            self.put_out(id);
        }
        self.edit(id).liquid.spilt.add(liquid);
    }
}
