//! Open flames, ignition, and fires that grow, spread and burn out.

use std::f32::consts::PI;

use bevy_app::App;
use bevy_ecs::prelude::*;
use rapier3d::math::Vector;

use super::{Process, Step, heat::PATCH_SQUARE_METRES};
use crate::{
    harm::Mark,
    home::Home,
    kind::{Form, Works},
    object::{Id, Obj},
    state::ROOM_CELSIUS,
    view::View,
};

/// The "medium" t-squared design fire, which reaches 1 MW in about 300 s. In W/s².
const GROWTH: f32 = 11.7;
/// The share of a fire's heat that leaves it as radiation, by the usual rule of thumb.
const RADIATED: f32 = 0.3;

// The rest are estimates.
const FIRST_WATTS: f32 = 50.0;
const PEAK_WATTS_PER_SQUARE_METRE: f32 = 400_000.0;
/// What the air in a room lets one object give off, and the air in a shut container.
const MOST_WATTS: f32 = 2e6;
const STIFLED_WATTS: f32 = 300.0;
/// The share of a small flame's heat that reaches what it touches, and how far the flame reaches.
const FLAME_SHARE: f32 = 0.7;
const FLAME_REACH_METRES: f32 = 0.08;
/// The share of a large fire's heat that goes into what it rests on. Heat rises.
const DOWNWARD_SHARE: f32 = 0.05;
/// Radiation under this, in W/m², is no more than strong sunshine.
const HARMLESS_FLUX: f32 = 1000.0;
/// Nearer than this, a fire is not a point.
const NEAREST_METRES: f32 = 0.15;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Step, (burn_flames, ignite, burn, radiate).chain().in_set(Process::Fire));
}

/// A candle heats what covers it, what it has fallen on, and the roof of what it is shut in.
fn burn_flames(mut home: Home) {
    for id in home.select(|object| object.controls.on) {
        let candle = home.get(id);
        let Some(Works::Flame { watts }) = home.working(candle) else { continue };
        let mut reached: Vec<(Id, f32)> =
            home.children(id).map(|cover| (cover.id(), 1.0)).collect();
        if let Some(holder) = home.parent(candle) {
            if !candle.body.is_upright() {
                reached.push((holder.id(), 1.0));
            } else if holder.is_shut() {
                let headroom = (holder.body.top() - candle.body.top()).max(FLAME_REACH_METRES);
                reached.push((holder.id(), FLAME_REACH_METRES / headroom));
            }
            if holder.kind().encloses() {
                let others = home.children(holder.id()).filter(|other| other.id() != id);
                let near = others.filter(|o| o.body.distance(candle.body) < FLAME_REACH_METRES);
                reached.extend(near.map(|other| (other.id(), 0.5)));
            }
        }
        for (other, share) in reached {
            home.lick(other, id, watts * FLAME_SHARE * share);
        }
    }
}

fn ignite(mut home: Home) {
    let catches = |object: Obj| {
        object.heat.celsius > 200.0
            && !object.is_burning()
            && has_fuel(object)
            && object
                .kind()
                .outside()
                .fuel()
                .is_some_and(|f| object.heat.celsius >= f.ignites_celsius)
    };
    for id in home.select(catches) {
        home.set_alight(id);
    }
}

fn burn(mut home: Home) {
    let seconds = home.tick.seconds;
    for id in home.select(|object| object.is_burning()) {
        home.tick.busy = true;
        let object = home.get(id);
        let stifled = is_stifled(&home, id);
        let size = object.body.size;
        let largest_face = size.element_product() / size.min_element();
        let peak = if stifled { STIFLED_WATTS } else { MOST_WATTS };
        let peak = peak.min(largest_face * PEAK_WATTS_PER_SQUARE_METRE).max(FIRST_WATTS);
        let grown = object.heat.fire_watts.sqrt() + GROWTH.sqrt() * seconds;
        let watts = (grown * grown).min(peak);
        let joules_per_kg = object.kind().outside().fuel().map_or(1e7, |fuel| fuel.joules_per_kg);
        let burnt_kg = watts * seconds / joules_per_kg;
        let burns_on = object.heat.burnt_kg + burnt_kg < fuel_kg(object);
        let cause = object.condition.cause.clone();
        let is_new = object.heat.burnt_kg == 0.0;

        let mut heat = home.edit(id).heat;
        heat.burnt_kg += burnt_kg;
        heat.fire_watts = if burns_on { watts } else { 0.0 };
        home.room.absorb(burnt_kg, watts * (1.0 - RADIATED) * seconds);
        if is_new {
            home.room.smoke_cause = home.room.smoke_cause.and(&cause);
        }
        spread(&mut home, id, watts);
    }
}

/// A fire heats what is on it and what it is on.
fn spread(home: &mut Home, fire: Id, watts: f32) {
    let below = home.parent(home.get(fire)).map(|holder| {
        (holder, if holder.kind().form == Form::Cupboard { RADIATED } else { DOWNWARD_SHARE })
    });
    let touched = home.children(fire).map(|above| (above, RADIATED)).chain(below);
    let unlit = touched.filter(|(other, _)| !other.is_burning()).map(|(o, share)| (o.id(), share));
    for (id, share) in unlit.collect::<Vec<_>>() {
        home.lick(id, fire, watts * share);
    }
}

/// Every open fire shines on everything that can burn, as a point source at its nearest edge.
fn radiate(mut home: Home) {
    let is_open = |object: Obj| !is_stifled(&home, object.id());
    let source = |fire: Obj| (fire.id(), fire.body.centre, fire.body.reach(), fire.heat.fire_watts);
    let fires: Vec<_> =
        home.objects().filter(|o| o.is_burning() && is_open(*o)).map(source).collect();
    if fires.is_empty() {
        return;
    }
    let mut lit = Vec::new();
    for object in home.objects().filter(|o| !o.is_burning() && has_fuel(*o) && is_open(*o)) {
        let reach = object.body.reach();
        let (mut total, mut strongest) = (0.0, (0.0, object.id()));
        for (fire, centre, own, watts) in &fires {
            let gap = ((*centre - object.body.centre).abs() - *own - reach).max(Vector::ZERO);
            let flux = RADIATED * watts
                / (4.0 * PI * gap.length_squared().max(NEAREST_METRES * NEAREST_METRES));
            total += flux;
            strongest = if flux > strongest.0 { (flux, *fire) } else { strongest };
        }
        lit.extend((total > HARMLESS_FLUX).then_some((object.id(), total, strongest.1)));
    }
    for (id, flux, fire) in lit {
        home.blame(id, fire);
        home.add_heat(id, flux * PATCH_SQUARE_METRES * home.tick.seconds);
    }
}

fn is_stifled(view: &impl View, id: Id) -> bool {
    view.ancestors(id).any(|holder| holder.is_shut() && !holder.is_burning())
}

fn has_fuel(object: Obj) -> bool {
    object.kind().outside().fuel().is_some() && object.heat.burnt_kg < fuel_kg(object)
}

fn fuel_kg(object: Obj) -> f32 {
    object.kind().mass * (1.0 - object.kind().moisture)
}

impl Home<'_, '_> {
    pub(super) fn set_alight(&mut self, id: Id) {
        self.edit(id).heat.fire_watts = FIRST_WATTS;
        self.damage(id, Mark::Burnt, "catches fire");
        self.tick.busy = true;
    }

    /// Puts out an object's fire and its own flame, and cools it.
    pub(crate) fn put_out(&mut self, id: Id) {
        if matches!(self.get(id).kind().works, Some(Works::Flame { .. } | Works::Burner { .. })) {
            self.switch(id, false);
        }
        let mut heat = self.edit(id).heat;
        heat.fire_watts = 0.0;
        heat.celsius = heat.celsius.min(ROOM_CELSIUS + 40.0);
    }
}
