//! What heat does to a thing: it cooks, melts, cracks, bursts, scorches, and at last catches fire.
//!
//! The limits are estimates, but for those of ignition, which are the materials' own.

use bevy_app::App;

use super::Process;
use crate::{
    harm::Mark,
    material::Material,
    object::{Id, Obj},
    object_type::{Appliance, Trait},
    states::Cooked,
    view::View,
    world_mut::{Home, WorldMut},
};

const COOKED_CELSIUS: f32 = 70.0;
/// Food that is hotter than this chars, and gives so many square metres of smoke a second.
const SMOKES_CELSIUS: f32 = 200.0;
const SMOKE_PER_KELVIN: f32 = 3e-4;
/// Where a shell or a cap gives way to steam.
const BURSTS_CELSIUS: f32 = 115.0;
/// How far the fireball of an aerosol's propellant reaches.
const PROPELLANT_METRES: f32 = 0.6;
/// Where a lithium cell's separator melts.
const CELL_FAILS_CELSIUS: f32 = 130.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, overheat);
}

fn overheat(home: Home) {
    let mut home = home.open();
    for id in home.select(|object| object.heat.celsius >= COOKED_CELSIUS) {
        suffer(&mut home, id);
        let object = home.get(id);
        let fuel = object.kind().outside().fuel().filter(|_| object.has_solid_fuel());
        let is_hot_enough = fuel.is_some_and(|fuel| object.heat.celsius >= fuel.ignites_celsius);
        if is_hot_enough && !object.is_burning() && home.can_breathe(object) {
            home.set_alight(id);
        }
    }
}

fn suffer(home: &mut WorldMut, id: Id) {
    let object = home.get(id);
    let (celsius, cooks) = (object.heat.celsius, object.kind().is_food());
    let fails = object.is(Trait::Lithium) && celsius >= CELL_FAILS_CELSIUS;
    let ruin = limit(object).filter(|(limit, mark)| celsius >= *limit && !object.has_mark(*mark));
    if cooks {
        home.set(id, Some(Cooked {}));
    }
    let how = || format!("reaches {celsius:.0} °C");
    if fails {
        home.overheat_cell(id);
    }
    match ruin {
        Some((_, mark @ (Mark::Burst | Mark::Broken))) => {
            home.shatter(id, mark, &how());
            if home.get(id).is(Trait::Aerosol) {
                home.flash(id, PROPELLANT_METRES);
            }
        }
        Some((_, mark)) => home.damage(id, mark, &how()),
        None => {}
    }
    if !home.get(id).is_vessel() && !home.get(id).liquid.held.is_empty() {
        let leak = home.draw(id, f32::INFINITY);
        home.deliver(home.beneath(id), leak, id);
    }
    if cooks && celsius > SMOKES_CELSIUS && home.get(id).has_solid_fuel() {
        home.add_smoke(id, SMOKE_PER_KELVIN * (celsius - SMOKES_CELSIUS) * home.tick.seconds);
        home.tick.steady();
    }
}

/// The temperature that marks an object, and the mark.
fn limit(object: Obj) -> Option<(f32, Mark)> {
    Some(match object.kind().outside() {
        _ if object.is(Trait::Aerosol) && !object.is_broken() => (COOKED_CELSIUS, Mark::Burst),
        _ if object.is(Trait::Sealed) && !object.is_broken() => (BURSTS_CELSIUS, Mark::Burst),
        _ if object.is_shards()
            || object.is(Trait::Lithium)
            || object.kind().works.is_some_and(Appliance::is_burner) =>
        {
            return None;
        }
        Material::Wax | Material::Soap => (COOKED_CELSIUS, Mark::Melted),
        Material::Plastic | Material::Rubber | Material::Sponge => (140.0, Mark::Melted),
        // A pane cracks early, because its frame keeps its edge cold.
        Material::Glass if !object.kind().is_freestanding() => (80.0, Mark::Broken),
        Material::Glass | Material::Ceramic if object.is_portable() => (170.0, Mark::Broken),
        // Oil keeps a pan evenly hot, so it does not warp.
        Material::Metal if !object.liquid.held.is_empty() => return None,
        Material::Metal if object.is_portable() => (260.0, Mark::Overheated),
        // Varnish blisters long before wood chars.
        Material::Wood if object.is(Trait::Furnishing) => (130.0, Mark::Scorched),
        material if material.fuel().is_some() => (180.0, Mark::Scorched),
        _ => (400.0, Mark::Scorched),
    })
}
