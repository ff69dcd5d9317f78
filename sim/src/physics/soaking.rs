//! What liquid does to a thing that stays wet. The times are estimates.

use bevy_app::App;

use super::Process;
use crate::{
    fluid::Fluid, harm::Mark, material::Material, object::Obj, object_type::Trait, states::Soaking,
    view::View, world_mut::Home,
};

/// Nothing takes longer than this, so the clock of a wet thing stops here.
const LONGEST_SECONDS: f32 = 1800.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, soak);
}

fn soak(home: Home) {
    let mut home = home.open();
    let seconds = home.tick.seconds;
    for id in home.select(|o| o.is_wet() || o.has::<Soaking>() || o.is_misfed()) {
        let object = home.get(id);
        if !object.is_wet() && !object.is_misfed() {
            home.set::<Soaking>(id, None);
            continue;
        }
        let (fate, soaked) = (fate(object), object.soaking_seconds() + seconds);
        let corrodes =
            object.kind().is_electric() && object.is_damp() && !object.has_mark(Mark::Shorted);
        let fate = fate.filter(|(mark, _)| !object.has_mark(*mark));
        if fate.is_none() && !corrodes {
            continue;
        }
        let takes = fate.map_or(0.0, |(_, takes)| takes);
        home.tick.next_within(if corrodes { 1.0 } else { (takes - soaked).max(1.0) });
        home.set(id, Some(Soaking { seconds: soaked }));
        if let Some((mark, _)) = fate.filter(|(_, takes)| soaked >= *takes) {
            home.damage(id, mark, &format!("has been wet for {soaked:.0} s"));
        }
    }
}

/// The damage that comes of the liquid on an object, and how many seconds that takes.
fn fate(object: Obj) -> Option<(Mark, f32)> {
    if object.is_misfed() {
        return Some((Mark::Spoiled, 60.0));
    }
    if object.is(Trait::WetArea) || object.is(Trait::Waste) {
        return None;
    }
    let stains = object.liquid.spilt.fluids().any(Fluid::stains);
    let has = |fluid| object.liquid.spilt.has(fluid);
    match object.kind().outside() {
        Material::Fabric if has(Fluid::Bleach) && !object.is(Trait::Washable) => {
            Some((Mark::Stained, 5.0))
        }
        Material::Stone if has(Fluid::Acid) => Some((Mark::Stained, 120.0)),
        Material::Paper => Some((Mark::Soaked, 5.0)),
        Material::Fabric | Material::Plaster if stains => Some((Mark::Stained, 90.0)),
        Material::Wood if stains && object.minds_liquid() => Some((Mark::Stained, 600.0)),
        Material::Wood if object.minds_liquid() => Some((Mark::Soaked, LONGEST_SECONDS)),
        _ => None,
    }
}

impl Obj<'_> {
    /// Whether it is a plant with something other than water in its pot.
    pub(crate) fn is_misfed(self) -> bool {
        self.liquid.held.fluids().any(|fluid| fluid != Fluid::Water) && self.is(Trait::Living)
    }
}
