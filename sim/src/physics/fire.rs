//! A fire on one object: how it grows, what it uses up, and how it ends.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{
    Process,
    oil::{self, oil_litres},
};
use crate::{
    harm::Mark,
    object::{Id, Obj},
    object_type::Appliance,
    states::{Burning, Burnt, Covered, Unlit},
    view::View,
    world_mut::{Home, Those, WorldMut},
};

/// NFPA's "medium" and "ultra-fast" t-squared fires, which reach 1,055 kW in 300 s and 75 s. In W/s².
const SOLID_GROWTH: f32 = 11.72;
const OIL_GROWTH: f32 = 187.6;
/// The share of a fire's heat that leaves it as radiation, by the usual rule of thumb.
pub(super) const RADIATED: f32 = 0.3;

// The rest are estimates.
const FIRST_WATTS: f32 = 50.0;
const SOLID_WATTS_PER_SQUARE_METRE: f32 = 400_000.0;
const MOST_WATTS: f32 = 3e6;
/// A fire dies down over this last share of its fuel.
const DECAY_SHARE: f32 = 0.3;
/// A flame goes out when its vigour falls to this: in a container, and in a room.
const STARVES_VIGOUR: f32 = 0.3;
const ROOM_STARVES_VIGOUR: f32 = 0.03;
/// The fire, in watts, that a litre of water puts out.
const QUENCH_WATTS_PER_LITRE: f32 = 30_000.0;
/// What a fire that has been put out, and one that has gone out, leave a thing at.
const QUENCHED_CELSIUS: f32 = 60.0;
const CHARRED_CELSIUS: f32 = 150.0;
/// The smoke of a kilogram of mixed household fuel, in square metres of optical density.
const SMOKE_PER_KG: f32 = 250.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, burn);
}

fn burn(those: Those<(), With<Burning>>, home: Home) {
    let mut home = home.open();
    let seconds = home.tick.seconds;
    for (id, ()) in home.each(&those) {
        home.tick.brisk();
        let object = home.get(id);
        let (vigour, is_shut_in) = (home.vigour(object), home.stifler(object).is_some());
        let burns_oil = oil_litres(object) > 0.0;
        let starves = object.has::<Covered>()
            || vigour <= if is_shut_in { STARVES_VIGOUR } else { ROOM_STARVES_VIGOUR };
        if starves || !(burns_oil || object.has_solid_fuel()) {
            go_out(&mut home, id, starves);
            continue;
        }
        let (growth, peak) = if burns_oil {
            (OIL_GROWTH, oil::peak_watts(object))
        } else {
            (SOLID_GROWTH, peak_watts(object))
        };
        let before = object.fire_watts();
        let grown = before.sqrt() + growth.sqrt() * seconds;
        let most = (peak.min(MOST_WATTS) * vigour).max(FIRST_WATTS);
        let watts = (grown * grown).min(most);
        let joules = (before.min(most) + watts) / 2.0 * seconds;
        home.set(id, Some(Burning { watts }));
        if burns_oil {
            home.hold_oil_at_its_boil(id);
        }
        if is_shut_in {
            // A drawer's air lasts only a few ticks of a fire that has got going.
            home.tick.next_within(0.25);
        }

        let (kg, joules) =
            if burns_oil { home.burn_oil(id, joules) } else { burn_solid(&mut home, id, joules) };
        home.house.books.joules_in += f64::from(joules * RADIATED);
        home.house.books.joules_out += f64::from(joules * RADIATED);
        home.release_heat(id, joules * (1.0 - RADIATED));
        home.use_oxygen(id, joules);
        home.add_smoke(id, kg * SMOKE_PER_KG);
    }
}

/// What its largest face gives off when all of it is alight, and less as the fuel runs out.
fn peak_watts(object: Obj) -> f32 {
    let size = object.body.size;
    let left = 1.0 - object.burnt_kg() / object.fuel_kg();
    let largest_face = size.element_product() / size.min_element();
    largest_face * SOLID_WATTS_PER_SQUARE_METRE * (left / DECAY_SHARE).clamp(0.0, 1.0).sqrt()
}

/// Burns the fuel for up to this much heat. Gives the kilograms and the joules.
fn burn_solid(home: &mut WorldMut, id: Id, joules: f32) -> (f32, f32) {
    let object = home.get(id);
    let Some(fuel) = object.fuel() else { return (0.0, 0.0) };
    let (burnt, all) = (object.burnt_kg(), object.fuel_kg());
    let now_burnt = (burnt + joules / fuel.joules_per_kg).min(all);
    home.set(id, Some(Burnt { kg: now_burnt }));
    let kg = if now_burnt < all { joules / fuel.joules_per_kg } else { all - burnt };
    (kg, kg * fuel.joules_per_kg)
}

fn go_out(home: &mut WorldMut, id: Id, starved: bool) {
    home.note(id, if starved { "goes out for lack of air" } else { "burns out" });
    home.set::<Burning>(id, None);
    // Char cools at once. Oil under a lid stays hot enough to catch again.
    if home.get(id).liquid.held.is_empty() {
        home.set_celsius(id, home.get(id).heat.celsius.min(CHARRED_CELSIUS));
    }
}

impl WorldMut<'_> {
    pub(super) fn set_alight(&mut self, id: Id) {
        self.set(id, Some(Burning { watts: self.get(id).fire_watts().max(FIRST_WATTS) }));
        self.damage(id, Mark::Burnt, "catches fire");
        self.tick.brisk();
    }

    /// Water meets a thing that may be alight. It does nothing against burning oil.
    pub(super) fn quench(&mut self, id: Id, watery_litres: f32) {
        let object = self.get(id);
        if !object.is_burning() || oil_litres(object) > 0.0 {
            return;
        }
        match object.fire_watts() - watery_litres * QUENCH_WATTS_PER_LITRE {
            watts if watts > 0.0 => self.set(id, Some(Burning { watts })),
            _ => self.put_out(id),
        }
    }

    /// Puts out an object's fire and its own flame, and cools it. A burner's gas goes on flowing.
    pub(crate) fn put_out(&mut self, id: Id) {
        self.douse(id);
        self.set::<Burning>(id, None);
        self.set_celsius(id, self.get(id).heat.celsius.min(QUENCHED_CELSIUS));
    }

    /// Puts out the flame of a candle or a burner.
    pub(super) fn douse(&mut self, id: Id) {
        match self.working(self.get(id)) {
            Some(Appliance::Flame { .. }) => self.switch(id, false),
            Some(Appliance::Burner { .. }) if !self.get(id).kind().is_electric() => {
                self.set(id, Some(Unlit {}));
                self.note(id, "loses its flame, with the gas still on");
            }
            _ => {}
        }
    }
}
