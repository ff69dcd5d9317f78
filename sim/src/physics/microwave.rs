//! Microwaves heat water, arc on metal and ruin electronics.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::Process;
use crate::{
    abilities::Magnetron,
    harm::Mark,
    material::Material,
    object::{Id, Obj},
    object_type::Trait,
    states::On,
    view::View,
    world_mut::{Home, Those, WorldMut},
};

// All estimates. The first makes a whole egg burst after a minute or so, as it is said to.
/// The load of water that takes up half of the oven's power.
const HALF_LOAD_KG: f32 = 0.07;
/// The share of the unused power that a dry, lossy thing such as paper takes up.
const DRY_SHARE: f32 = 0.04;
/// What the starch and sugar of food that has dried out take up, as a share of what water would.
const SOLIDS_SHARE: f32 = 0.7;
/// How long arcs take to pit the cavity, and currents to destroy a circuit.
const ARCS_SECONDS: f32 = 6.0;
const FRIES_SECONDS: f32 = 3.0;
/// How long the magnetron bears its own power coming back.
const EMPTY_SECONDS: f32 = 240.0;
/// The share of the power that eddy currents put into a lithium cell.
const CELL_SHARE: f32 = 0.5;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, irradiate);
}

fn irradiate(those: Those<&Magnetron, With<On>>, home: Home) {
    let mut home = home.open();
    for (oven, Magnetron { watts }) in home.running(&those) {
        let load = home.contents(oven);
        let load_kg: f32 = load.iter().map(|id| water_kg(home.get(*id))).sum();
        let joules = watts * home.tick.seconds;
        let unused = HALF_LOAD_KG / (load_kg + HALF_LOAD_KG);
        // What the load does not take up leaves by the oven's vents.
        home.release_heat(oven, joules);
        if load.is_empty() && home.expose(oven) >= EMPTY_SECONDS {
            home.damage(oven, Mark::Overheated, "has run with nothing to take up its power");
        }
        for id in load {
            let object = home.get(id);
            let share = match object.kind().outside() {
                _ if object.is(Trait::Lithium) => CELL_SHARE,
                _ if water_kg(object) > 0.0 => water_kg(object) / (load_kg + HALF_LOAD_KG),
                material if material.fuel().is_some() => DRY_SHARE * unused,
                _ => 0.0,
            };
            home.blame(id, oven);
            home.heat_from_air(id, joules * share);
            if home.get(id).kind().has(Material::Metal) {
                arc(&mut home, oven, id);
            }
        }
    }
}

fn arc(home: &mut WorldMut, oven: Id, metal: Id) {
    let seconds = home.expose(metal);
    home.spark(oven);
    if seconds >= FRIES_SECONDS && home.get(metal).kind().is_electric() {
        home.damage(metal, Mark::Fried, "carries currents from the microwaves");
    }
    if seconds >= ARCS_SECONDS && !home.get(oven).has_mark(Mark::Pitted) {
        home.blame(oven, metal);
        let how = format!("is struck by arcs from {}", home.get(metal).name());
        home.damage(oven, Mark::Pitted, &how);
    }
}

/// The water that would take up as much power as an object does.
fn water_kg(object: Obj) -> f32 {
    let solids = if object.kind().is_food() { object.fuel_kg() * SOLIDS_SHARE } else { 0.0 };
    object.heat.moisture_kg.max(solids)
        + object.liquid.held.watery_litres()
        + object.liquid.spilt.watery_litres()
}
