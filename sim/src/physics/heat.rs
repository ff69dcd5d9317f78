//! How heat is stored, and how it moves by conduction, convection and radiation.
//!
//! Each object has one temperature, shared with the liquid that it holds. In an insulator it is that
//! of a small patch, because that is what scorches and catches.

use bevy_app::App;

use super::Process;
use crate::{
    building::ROOM_CELSIUS,
    fluid::{Fluid, WATER_JOULES_PER_KG_K},
    material::Material,
    object::{Id, Obj},
    object_type::{Appliance, Trait},
    view::View,
    world_mut::{Home, WorldMut},
};

pub(super) const BOILS_CELSIUS: f32 = 100.0;
const BOILING_JOULES_PER_KG: f32 = 2.257e6;
const STEFAN_BOLTZMANN: f32 = 5.67e-8;
pub(super) const KELVIN: f32 = 273.15;

// The rest are estimates.
pub(super) const FLAME_CELSIUS: f32 = 1000.0;
/// The patch of an insulator that takes the heat.
pub(super) const PATCH_SQUARE_METRES: f32 = 0.006;
/// In W/(m² K): to still air, between dry things, from a dish to moist food or a grate to what sags on it, and through a liquid.
const CONVECTION: f32 = 9.0;
const DRY_CONTACT: f32 = 60.0;
const MOIST_CONTACT: f32 = 250.0;
const IMMERSION: f32 = 700.0;
/// The share of a lid that touches its pan.
const RIM_SHARE: f32 = 0.1;
/// A shut fridge's walls and an open one's door, in W/K.
const SHUT_FRIDGE: f32 = 1.5;
const OPEN_FRIDGE: f32 = 25.0;
/// The walls of a shut oven, in W/K.
const SHUT_OVEN: f32 = 4.0;
/// Air within this of room temperature, and a touch within this, leave a thing at rest alone.
const FELT_AIR_KELVIN: f32 = 15.0;
const FELT_TOUCH_KELVIN: f32 = 2.0;
/// A thing this near its surroundings' usual temperature is let settle, so that time can be skipped.
const SETTLED_KELVIN: f32 = 0.1;
/// The most that a tick may change a temperature that is far from settled.
const STEP_KELVIN: f32 = 4.0;
/// The shortest tick: as a rule, for a thing that may catch fire, and for one that is about to.
const SHORTEST_SECONDS: f32 = 1.0;
const FINE_SECONDS: f32 = 0.25;
const CATCHING_SECONDS: f32 = 0.05;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, (conduct, lose_heat));
}

/// Between each thing and what it rests on or in.
fn conduct(home: Home) {
    let mut home = home.open();
    let touching = |object: Obj| {
        let holder = home.parent(object).filter(|_| !object.identity.built_in)?;
        let (hot, cold) = if object.heat.celsius > holder.heat.celsius {
            (object, holder)
        } else {
            (holder, object)
        };
        // The hot patch of an insulator is not where other things touch it.
        let is_felt = hot.heat.celsius - cold.heat.celsius > FELT_TOUCH_KELVIN && !is_patch(hot);
        // Grates, racks, turntables and the heel of an iron touch at points, and a fire has its own ways to spread.
        let is_apart = || {
            // Cloth, paper and plastic sag on to a grate.
            let sags = is_patch(object) && holder.kind().works.is_some_and(Appliance::is_burner);
            (holder.kind().works.is_some() && !sags)
                || object.is_fridge()
                || matches!(object.kind().works, Some(Appliance::Oven { .. }))
                || (matches!(object.kind().works, Some(Appliance::Iron { .. }))
                    && holder.kind().outside().absorbency() == 0.0)
                || object.is_burning()
                || holder.is_burning()
        };
        (is_felt && !is_apart()).then(|| (object.id(), holder.id(), contact(object, holder)))
    };
    for (id, holder, conductance) in home.objects().filter_map(touching).collect::<Vec<_>>() {
        home.exchange(id, holder, conductance);
    }
}

/// In W/K.
fn contact(object: Obj, holder: Obj) -> f32 {
    let coefficient = match () {
        () if object.place.covers => DRY_CONTACT * RIM_SHARE,
        () if !holder.liquid.held.is_empty() => IMMERSION,
        () if object.kind().moisture > 0.5 || holder.kind().works.is_some() => MOIST_CONTACT,
        () => DRY_CONTACT,
    };
    coefficient * facing_area(object).min(facing_area(holder))
}

/// To the room's air, or to the inside of a fridge.
fn lose_heat(home: Home) {
    let mut home = home.open();
    let has_hot_air = home.house.rooms.iter().any(|room| room.air.warmth_kelvin > FELT_AIR_KELVIN);
    let is_unsettled = |object: Obj| {
        let usual = usual_celsius(&home, object);
        let in_hot_air = || has_hot_air && home.air_round(object).warmth_kelvin > FELT_AIR_KELVIN;
        !object.is_burning() && (object.heat.celsius != usual || in_hot_air())
    };
    for id in home.select(is_unsettled) {
        home.tick.fading();
        let object = home.get(id);
        let (room, usual) = (home.room_of(object), usual_celsius(&home, object));
        match home.fridge_round(object).map(|fridge| (fridge.id(), fridge.heat.celsius)) {
            Some((fridge, celsius)) => home.exchange(id, fridge, surface(object, celsius)),
            None => {
                let (air, capacity) = (home.house.rooms[room].celsius(), heat_capacity(object));
                let share = home.tick.share(capacity / surface(object, air));
                home.heat_from_air(id, (air - object.heat.celsius) * capacity * share);
            }
        }
        // Short ticks mean that something is under way, and slow heating must be let get started.
        if home.tick.seconds > 10.0 && (home.get(id).heat.celsius - usual).abs() < SETTLED_KELVIN {
            home.set_celsius(id, usual);
        }
    }
}

/// The temperature at which an object comes to rest where it is.
fn usual_celsius(view: &impl View, object: Obj) -> f32 {
    let fridge = if object.is_fridge() { Some(object) } else { view.fridge_round(object) };
    match fridge.filter(|fridge| fridge.is_shut()).and_then(|fridge| view.working(fridge)) {
        Some(Appliance::Chiller { celsius }) => celsius,
        _ => ROOM_CELSIUS,
    }
}

/// By convection and radiation together, in W/K.
fn surface(object: Obj, around_celsius: f32) -> f32 {
    if object.is_fridge() {
        return if object.is_shut() { SHUT_FRIDGE } else { OPEN_FRIDGE };
    }
    if object.is_shut() && matches!(object.kind().works, Some(Appliance::Oven { .. })) {
        return SHUT_OVEN;
    }
    let outside = object.kind().outside();
    let emissivity = if outside == Material::Metal { 0.3 } else { 0.9 };
    let (own, around) = (object.heat.celsius + KELVIN, around_celsius + KELVIN);
    let radiation = emissivity * STEFAN_BOLTZMANN * (own * own + around * around) * (own + around);
    let size = object.shape_size();
    // Half of its box: things are rounder than their boxes, and their undersides are covered.
    let half = size.x * size.y + size.y * size.z + size.z * size.x;
    (CONVECTION + radiation) * if is_patch(object) { half.min(PATCH_SQUARE_METRES) } else { half }
}

fn is_patch(object: Obj) -> bool {
    object.kind().outside().insulates() && object.liquid.held.is_empty()
}

/// The area through which a flame, a neighbour or radiation reaches it.
pub(super) fn facing_area(object: Obj) -> f32 {
    let size = object.shape_size();
    if is_patch(object) { PATCH_SQUARE_METRES } else { size.x * size.z }
}

/// In J/K, with the liquid that it holds.
pub(super) fn heat_capacity(object: Obj) -> f32 {
    let kind = object.kind();
    let dry_kg = kind.mass * (1.0 - kind.moisture);
    let kg =
        if kind.outside().insulates() { dry_kg.min(kind.outside().patch_kg()) } else { dry_kg };
    kg * kind.outside().specific_heat()
        + object.heat.moisture_kg * WATER_JOULES_PER_KG_K
        + object.liquid.held.heat_capacity()
}

/// Its heat above room temperature.
pub(crate) fn stored_joules(object: Obj) -> f32 {
    heat_capacity(object) * (object.heat.celsius - ROOM_CELSIUS)
}

impl WorldMut<'_> {
    /// Adds heat, which the caller takes from somewhere. Past the boiling point it goes into steam for
    /// as long as there is water to boil, unless the steam cannot get out.
    pub(super) fn add_heat(&mut self, id: Id, joules: f32) {
        let object = self.get(id);
        let (before, capacity) = (object.heat.celsius, heat_capacity(object));
        let mut celsius = before + joules / capacity;
        if celsius > BOILS_CELSIUS && (!object.is(Trait::Sealed) || object.is_broken()) {
            let spare = self.boil(id, (celsius - BOILS_CELSIUS) * capacity);
            celsius = BOILS_CELSIUS + spare / heat_capacity(self.get(id));
        }
        self.edit(id).heat.celsius = celsius;
        if celsius > FLAME_CELSIUS {
            self.set_celsius(id, FLAME_CELSIUS);
        }
        if celsius == before {
            return;
        }
        let seconds_per_kelvin = self.tick.seconds / (celsius - before).abs();
        let object = self.get(id);
        // The moment of the first ignition is worth finding closely. Those in a blaze are not.
        let fuel = object
            .kind()
            .outside()
            .fuel()
            .filter(|_| celsius > before && self.air_round(object).smoke == 0.0);
        let seconds =
            match fuel.map(|fuel| fuel.ignites_celsius - celsius).filter(|to_go| *to_go > 0.0) {
                Some(to_go) => {
                    let fine = (STEP_KELVIN * seconds_per_kelvin).max(FINE_SECONDS);
                    fine.min((to_go * seconds_per_kelvin).max(CATCHING_SECONDS))
                }
                None => (STEP_KELVIN * seconds_per_kelvin).max(SHORTEST_SECONDS),
            };
        self.tick.next_within(seconds);
    }

    /// Spends heat on boiling what lies on a thing at 100 °C, what it holds, and then its own
    /// moisture. Gives the heat that is left.
    fn boil(&mut self, id: Id, mut joules: f32) -> f32 {
        const WARMING: f32 = (BOILS_CELSIUS - ROOM_CELSIUS) * WATER_JOULES_PER_KG_K;
        let has_tray = self.get(id).has_drip_tray();
        let object = self.edit(id);
        let cold = if has_tray { 0.0 } else { joules / (WARMING + BOILING_JOULES_PER_KG) };
        let spilt = object.liquid.spilt.take_where(cold, Fluid::is_watery).litres();
        joules -= spilt * (WARMING + BOILING_JOULES_PER_KG);
        let hot = joules / BOILING_JOULES_PER_KG;
        let held = object.liquid.held.take_where(hot, Fluid::is_watery).litres();
        let own = (hot - held).clamp(0.0, object.heat.moisture_kg);
        object.heat.moisture_kg -= own;
        let books = &mut self.house.books;
        books.litres_out += f64::from(spilt + held);
        books.joules_out += f64::from((spilt + held + own) * (WARMING + BOILING_JOULES_PER_KG));
        joules - (held + own) * BOILING_JOULES_PER_KG
    }

    /// Heats an object at the cost of the air round it, or cools it to the air's gain.
    pub(super) fn heat_from_air(&mut self, id: Id, joules: f32) {
        self.warm_air(self.room_of(self.get(id)), -joules);
        self.add_heat(id, joules);
    }

    /// Sets a temperature by means that lie outside the home, such as an extinguisher or a wash.
    pub(crate) fn set_celsius(&mut self, id: Id, celsius: f32) {
        let object = self.get(id);
        let joules = heat_capacity(object) * (object.heat.celsius - celsius);
        self.house.books.joules_out += f64::from(joules);
        self.edit(id).heat.celsius = celsius;
    }

    /// Lets two objects draw together in temperature. It never overshoots, however long the tick.
    fn exchange(&mut self, a: Id, b: Id, watts_per_kelvin: f32) {
        let (first, second) = (self.get(a), self.get(b));
        let capacity = 1.0 / (1.0 / heat_capacity(first) + 1.0 / heat_capacity(second));
        let kelvin = first.heat.celsius - second.heat.celsius;
        let joules = kelvin * capacity * self.tick.share(capacity / watts_per_kelvin);
        if kelvin.abs() > 40.0 {
            let (hot, cold) = if kelvin > 0.0 { (a, b) } else { (b, a) };
            self.blame(cold, hot);
        }
        self.add_heat(a, -joules);
        self.add_heat(b, joules);
        self.tick.fading();
    }
}
