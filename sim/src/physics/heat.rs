//! Heating, cooling, boiling and cooking, and the damage that heat does short of fire.
//!
//! Each object has one temperature. In an insulator it is that of a small patch, because that is
//! what scorches and catches.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{Process, Step};
use crate::{
    harm::Mark,
    home::Home,
    kind::{Trait, Works},
    material::Material,
    object::{Id, Obj},
    state::ROOM_CELSIUS,
    view::View,
};

const WATER_JOULES_PER_KG_K: f32 = 4186.0;
const BOILING_JOULES_PER_KG: f32 = 2.26e6;
const BOILS_CELSIUS: f32 = 100.0;
const STEFAN_BOLTZMANN: f32 = 5.67e-8;
const KELVIN: f32 = 273.15;

// The rest are estimates.
/// The patch of an insulator that takes the heat.
const PATCH_KG: f32 = 0.015;
pub(super) const PATCH_SQUARE_METRES: f32 = 0.006;
const FLAME_CELSIUS: f32 = 1000.0;
const ELEMENT_CELSIUS: f32 = 600.0;
/// From a flame or a glowing element, and to still air, in W/(m² K).
const CONTACT_CONDUCTANCE: f32 = 60.0;
const AIR_CONDUCTANCE: f32 = 9.0;
const EMISSIVITY: f32 = 0.5;
/// From a dish to the food in it, in W/K.
const DISH_CONDUCTANCE: f32 = 1.5;
/// The share of a burner's heat that reaches what stands on it, and of a toaster's.
const BURNER_SHARE: f32 = 0.45;
const TOASTER_SHARE: f32 = 0.25;
const COOKED_CELSIUS: f32 = 70.0;
/// Food chars on the outside after this long in a flame, however moist it is within.
const CHARS_SECONDS: f32 = 25.0;
/// Where a shell or a cap gives way to steam, and where a lithium cell runs away.
const BURSTS_CELSIUS: f32 = 115.0;
const CELL_BURSTS_CELSIUS: f32 = 150.0;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Step, (run_heaters, exchange_heat).chain().in_set(Process::Heat));
}

fn run_heaters(mut home: Home) {
    for heater in home.select(|object| object.controls.on) {
        let (watts, celsius) = match home.working(home.get(heater)) {
            Some(Works::Burner { watts }) => (watts * BURNER_SHARE, FLAME_CELSIUS),
            Some(Works::Toaster { watts, .. }) => (watts * TOASTER_SHARE, ELEMENT_CELSIUS),
            _ => continue,
        };
        let load: Vec<Id> = home.children(heater).map(Obj::id).collect();
        for id in &load {
            home.heat_by_contact(*id, heater, watts / load.len() as f32, celsius);
        }
    }
}

fn exchange_heat(mut home: Home) {
    let air = home.room.celsius;
    for id in home.select(|object| object.heat.celsius != ROOM_CELSIUS) {
        home.tick.busy = true;
        warm_contents(&mut home, id);
        suffer_heat(&mut home, id);
        let object = home.get(id);
        if object.is_burning() {
            continue;
        }
        let (own, around) = (object.heat.celsius + KELVIN, air + KELVIN);
        let radiation =
            EMISSIVITY * STEFAN_BOLTZMANN * (own * own + around * around) * (own + around);
        let conductance = (AIR_CONDUCTANCE + radiation) * cooling_area(object);
        let kept = libm::expf(-conductance * home.tick.seconds / heat_capacity(object));
        let celsius = air + (object.heat.celsius - air) * kept;
        // Only what is cooling is let settle, or slow heating would never get started.
        let settled = celsius < ROOM_CELSIUS + 0.01;
        home.edit(id).heat.celsius = if settled { ROOM_CELSIUS } else { celsius };
    }
}

fn warm_contents(home: &mut Home, dish: Id) {
    if !home.get(dish).is(Trait::Dish) {
        return;
    }
    for id in home.children(dish).map(Obj::id).collect::<Vec<_>>() {
        let (from, to) = (home.get(dish), home.get(id));
        let conductance = DISH_CONDUCTANCE * home.tick.seconds;
        let stable = conductance.min(heat_capacity(from).min(heat_capacity(to)) / 2.0);
        let joules = stable * (from.heat.celsius - to.heat.celsius);
        if joules > 0.0 {
            home.add_heat(dish, -joules);
            home.add_heat(id, joules);
            home.blame(id, dish);
        }
    }
}

fn suffer_heat(home: &mut Home, id: Id) {
    let object = home.get(id);
    let (celsius, kind) = (object.heat.celsius, object.kind());
    if celsius < COOKED_CELSIUS {
        return;
    }
    let (limit, mark) = match kind.outside() {
        _ if object.is(Trait::Sealed) && !object.is_broken() => (BURSTS_CELSIUS, Mark::Burst),
        _ if object.is(Trait::Lithium) => (CELL_BURSTS_CELSIUS, Mark::Burst),
        Material::Wax | Material::Soap => (COOKED_CELSIUS, Mark::Melted),
        Material::Plastic | Material::Rubber | Material::Sponge => (140.0, Mark::Melted),
        Material::Glass | Material::Ceramic if object.is_portable() => (170.0, Mark::Broken),
        Material::Metal if object.is_portable() => (260.0, Mark::Overheated),
        material if material.fuel().is_some() => (180.0, Mark::Scorched),
        _ => (400.0, Mark::Scorched),
    };
    let (ruined, cooks) = (celsius >= limit && !object.has_mark(mark), kind.is_food());
    home.edit(id).heat.cooked |= cooks;
    if ruined {
        let how = format!("reaches {celsius:.0} °C");
        match mark {
            Mark::Burst | Mark::Broken => home.shatter(id, mark, &how),
            _ => home.damage(id, mark, &how),
        }
    }
}

/// In J/K, with the liquid that it holds.
fn heat_capacity(object: Obj) -> f32 {
    let kind = object.kind();
    let dry_kg = kind.mass * (1.0 - kind.moisture);
    let kg = if kind.outside().insulates() { dry_kg.min(PATCH_KG) } else { dry_kg };
    kg * kind.outside().specific_heat() + water_kg(object) * WATER_JOULES_PER_KG_K
}

pub(super) fn water_kg(object: Obj) -> f32 {
    // However large a puddle, only a little of it is on the patch that is heated.
    object.heat.moisture_kg + object.liquid.held.litres() + object.liquid.spilt.litres().min(0.05)
}

fn cooling_area(object: Obj) -> f32 {
    let size = object.body.size;
    let half_surface = size.x * size.y + size.y * size.z + size.z * size.x;
    if object.kind().outside().insulates() {
        half_surface.min(PATCH_SQUARE_METRES)
    } else {
        half_surface
    }
}

impl Home<'_, '_> {
    /// Adds heat. Past the boiling point it goes into steam for as long as there is water to boil,
    /// unless the steam cannot get out.
    pub(super) fn add_heat(&mut self, id: Id, joules: f32) {
        let object = self.get(id);
        let capacity = heat_capacity(object);
        let mut celsius = object.heat.celsius + joules / capacity;
        let vents = !object.is(Trait::Sealed) || object.is_broken();
        let mut object = self.edit(id);
        if vents && celsius > BOILS_CELSIUS {
            let mut steam_kg = (celsius - BOILS_CELSIUS) * capacity / BOILING_JOULES_PER_KG;
            steam_kg -= object.liquid.spilt.boil(steam_kg);
            steam_kg -= object.liquid.held.boil(steam_kg);
            let from_within = steam_kg.clamp(0.0, object.heat.moisture_kg);
            object.heat.moisture_kg -= from_within;
            celsius = BOILS_CELSIUS + (steam_kg - from_within) * BOILING_JOULES_PER_KG / capacity;
        }
        object.heat.celsius = celsius.min(FLAME_CELSIUS);
        self.tick.busy = true;
    }

    /// Heats an object that a flame touches, with at most this power.
    pub(super) fn lick(&mut self, id: Id, source: Id, watts: f32) {
        self.heat_by_contact(id, source, watts, FLAME_CELSIUS);
    }

    fn heat_by_contact(&mut self, id: Id, source: Id, most_watts: f32, source_celsius: f32) {
        let (object, seconds) = (self.get(id), self.tick.seconds);
        let insulates = object.kind().outside().insulates();
        let area = if insulates { PATCH_SQUARE_METRES } else { object.body.footprint() };
        let watts = CONTACT_CONDUCTANCE * area * (source_celsius - object.heat.celsius);
        let chars = object.kind().is_food() && source_celsius >= FLAME_CELSIUS;
        self.blame(id, source);
        self.add_heat(id, watts.clamp(0.0, most_watts) * seconds);
        if chars && self.expose(id) >= CHARS_SECONDS {
            self.damage(id, Mark::Scorched, "chars in the flame");
        }
    }

    /// Counts this tick as exposure, and gives the total in seconds.
    pub(super) fn expose(&mut self, id: Id) -> f32 {
        let seconds = self.tick.seconds;
        self.tick.busy = true;
        let mut heat = self.edit(id).heat;
        heat.exposed_seconds += seconds;
        heat.exposed_seconds
    }
}
