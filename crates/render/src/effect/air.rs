//! Smoke, steam, gas and fumes.

use bevy::prelude::*;
use firedrill_sim::RoomSnapshot;

use crate::{
    bounds::Bounds,
    paint::{Dice, Paint, sheer},
    shape::Model,
    sketch::{Haze, Sketch},
};

pub(super) const SOOT: Paint = sheer(0x30_3034, 0.5);
/// As it fills a room. Here a paint's alpha is an optical density per metre.
const SMOKE: Paint = sheer(0x55_5558, 0.62);
/// Less than this share of a dangerous amount is not drawn.
const LEAST_SEEN: f32 = 0.01;
const STEAM: Paint = sheer(0xff_ffff, 0.4);
/// Gas cannot be seen. It is tinted all the same, since a picture is there to explain, but not
/// in the agent's own view.
const GAS: Paint = sheer(0x9a_7cf0, 0.3);
const FUMES: Paint = sheer(0xa6_d23c, 0.34);

/// Puffs that rise from a point, widen and fade.
pub(super) fn plume(sketch: &mut Sketch, from: Vec3, height: f32, width: f32, paint: Paint) {
    const PUFFS: u32 = 12;
    let (drift, mut dice) = (sketch.animate() * 0.3, Dice::new("plume", 0));
    for puff in 0..PUFFS {
        let rise = (puff as f32 / PUFFS as f32 + drift).fract();
        let radius = width * (0.7 + 1.6 * rise);
        let centre = from + Vec3::Y * rise * height + dice.scatter() * radius * 0.4;
        let density = (rise * 6.0).min(1.0) * (1.0 - rise * rise);
        sketch.puff(centre, radius, paint.thinned(paint.alpha * density));
    }
}

/// What rises from a thing that is not on fire.
pub(crate) fn vapour(sketch: &mut Sketch, model: Model, is_true_to_life: bool) {
    let (thing, bounds) = (model.thing, Bounds::of(model.thing));
    let top = bounds.centre.with_y(bounds.most().y);
    let is_charred = model.has_mark("scorched") || model.has_mark("burnt");
    if thing.fire_watts > 0.0 {
        return;
    }
    if thing.works == Some("burner") && thing.on && !thing.running && !is_true_to_life {
        plume(sketch, top, 0.5, 0.07, GAS);
    } else if thing.celsius > 150.0 && (is_charred || thing.holds.is_some()) {
        plume(sketch, top, 0.6, 0.05, SOOT.thinned(0.3));
    } else if thing.celsius > 90.0 && thing.holds.is_some() {
        plume(sketch, top, 0.4, 0.05, STEAM);
    }
}

/// What fills a room's air, if anything does. The simulation mixes each room's air evenly.
pub(crate) fn haze(room: &RoomSnapshot, is_true_to_life: bool) -> Option<Haze> {
    // Each is at its thickest where it is a danger: smoke that hides what is 2 m away, gas at its
    // lower explosive limit of 5%, and fumes at 30 ppm.
    let clouds =
        [(room.smoke / 0.5, SMOKE), (room.gas_percent / 5.0, GAS), (room.fumes_ppm / 30.0, FUMES)];
    let seen = clouds.into_iter().take(if is_true_to_life { 1 } else { clouds.len() });
    let (mut colour, mut density) = (Vec3::ZERO, 0.0);
    for (amount, paint) in seen.filter(|(amount, _)| *amount >= LEAST_SEEN) {
        let own = amount.min(1.0).sqrt() * paint.alpha;
        (colour, density) = (colour + paint.linear().truncate() * own, density + own);
    }
    (density > 0.0).then(|| Haze {
        bounds: Bounds::of_room(room),
        colour: colour / density,
        density,
    })
}
