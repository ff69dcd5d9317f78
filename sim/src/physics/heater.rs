//! Burners, toasters and room heaters, and what a flame or a glowing element does to what it touches.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{
    Process,
    heat::{BOILS_CELSIUS, FLAME_CELSIUS, facing_area},
};
use crate::{
    abilities::{Burner, Element},
    fluid::Fluid,
    harm::Mark,
    material::Material,
    object::{Id, Obj},
    object_type::Trait,
    states::{Exposed, On},
    view::View,
    world_mut::{Home, Those, WorldMut},
};

// All estimates.
const ELEMENT_CELSIUS: f32 = 600.0;
/// From a flame or a glowing element, in W/(m² K).
const FLAME_CONTACT: f32 = 60.0;
/// The share of a burner's heat that reaches what stands on it, and of an element's.
const BURNER_SHARE: f32 = 0.45;
const ELEMENT_SHARE: f32 = 0.25;
/// Food chars on the outside after this long in a flame, however moist it is within.
const CHARS_SECONDS: f32 = 25.0;
/// How long glass or china with liquid in it lasts over a flame, and how long plastic does.
const CRACKS_SECONDS: f32 = 60.0;
const MELTS_SECONDS: f32 = 20.0;
/// How full a boiling pan can be without running over. Milk foams, so it needs more room.
const BOILS_OVER_SHARE: f32 = 0.9;
const FOAMS_OVER_SHARE: f32 = 0.5;
const BOILS_OVER_LITRES_PER_SECOND: f32 = 0.005;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, (run_burners, run_elements));
}

fn run_burners(those: Those<&Burner, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, burner) in home.running(&those) {
        let watts = burner.watts * home.get(id).flame_share();
        heat_load(&mut home, id, watts, BURNER_SHARE, FLAME_CELSIUS);
    }
}

fn run_elements(those: Those<&Element, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, element) in home.running(&those) {
        heat_load(&mut home, id, element.watts, ELEMENT_SHARE, ELEMENT_CELSIUS);
    }
}

fn heat_load(home: &mut WorldMut, heater: Id, watts: f32, share: f32, celsius: f32) {
    home.tick.slow();
    home.release_heat(heater, watts * home.tick.seconds);
    if home.get(heater).liquid.spilt.has(Fluid::Oil) && !home.get(heater).is_burning() {
        home.set_alight(heater);
    }
    let load: Vec<Id> = home.children(heater).map(Obj::id).collect();
    for id in &load {
        home.heat_by_contact(*id, heater, watts * share / load.len() as f32, celsius);
        boil_over(home, *id, heater);
        if celsius >= FLAME_CELSIUS {
            strain(home, *id);
        }
    }
}

/// The liquid in a vessel does not save a base that conducts too badly to pass a flame's heat on.
fn strain(home: &mut WorldMut, id: Id) {
    let vessel = home.get(id);
    if vessel.liquid.held.is_empty() || vessel.is(Trait::Cookware) || vessel.is(Trait::Sealed) {
        return;
    }
    match vessel.kind().outside() {
        material if material.shatters() && home.expose(id) >= CRACKS_SECONDS => {
            home.shatter(id, Mark::Broken, "cracks over the flame");
        }
        Material::Plastic if home.expose(id) >= MELTS_SECONDS => {
            home.damage(id, Mark::Melted, "melts over the flame");
            let leak = home.draw(id, f32::INFINITY);
            home.deliver(home.beneath(id), leak, id);
        }
        _ => {}
    }
}

fn boil_over(home: &mut WorldMut, id: Id, burner: Id) {
    let pan = home.get(id);
    let held = &pan.liquid.held;
    if pan.heat.celsius < BOILS_CELSIUS - 0.1 || held.watery_litres() < held.litres() / 2.0 {
        return;
    }
    let foams = held.litres_of(Fluid::Milk) > held.litres() / 2.0;
    let safe = pan.kind().capacity * if foams { FOAMS_OVER_SHARE } else { BOILS_OVER_SHARE };
    let litres = (held.litres() - safe).min(BOILS_OVER_LITRES_PER_SECOND * home.tick.seconds);
    if litres > 0.0 {
        home.note(id, "boils over");
        let froth = home.draw(id, litres);
        home.deliver(burner, froth, id);
    }
}

impl WorldMut<'_> {
    /// Heat from gas, mains or fuel goes into the air, and whatever it warms takes it from there.
    pub(super) fn release_heat(&mut self, source: Id, joules: f32) {
        self.house.books.joules_in += f64::from(joules);
        self.warm_air(self.room_of(self.get(source)), joules);
    }

    /// Heats an object with energy from gas, mains or fuel.
    pub(crate) fn heat_from_within(&mut self, id: Id, joules: f32) {
        self.release_heat(id, joules);
        self.heat_from_air(id, joules);
    }

    /// Heats an object that a flame touches, with at most this power.
    pub(super) fn lick(&mut self, id: Id, source: Id, watts: f32) {
        self.heat_by_contact(id, source, watts, FLAME_CELSIUS);
    }

    pub(super) fn heat_by_contact(
        &mut self,
        id: Id,
        source: Id,
        most_watts: f32,
        source_celsius: f32,
    ) {
        let (object, seconds) = (self.get(id), self.tick.seconds);
        let watts = FLAME_CONTACT * facing_area(object) * (source_celsius - object.heat.celsius);
        let chars = object.kind().is_food() && source_celsius >= FLAME_CELSIUS;
        self.blame(id, source);
        self.heat_from_air(id, watts.clamp(0.0, most_watts) * seconds);
        self.tick.steady();
        if chars && self.expose(id) >= CHARS_SECONDS {
            self.damage(id, Mark::Scorched, "chars in the flame");
        }
    }

    /// Counts this tick as exposure, and gives the total in seconds.
    pub(super) fn expose(&mut self, id: Id) -> f32 {
        let before = self.get(id).state::<Exposed>().map_or(0.0, |exposed| exposed.seconds);
        let seconds = before + self.tick.seconds;
        self.tick.brisk();
        self.set(id, Some(Exposed { seconds }));
        seconds
    }
}
