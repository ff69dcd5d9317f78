//! How a fire reaches other things: by its flames and by its radiation.

use std::f32::consts::PI;

use bevy_app::App;
use rapier3d::math::Vector;

use super::{Process, fire::RADIATED, heat::facing_area, puddle::puddle_of};
use crate::{
    object::{Id, Obj},
    object_type::Form,
    view::View,
    world_mut::{Home, WorldMut},
};

// All estimates.
/// The share of a fire's heat that can go into what its flames touch, and into what it rests on.
const UPWARD_SHARE: f32 = 0.3;
const DOWNWARD_SHARE: f32 = 0.05;
/// Radiation under this, in W/m², is no more than strong sunshine.
const HARMLESS_FLUX: f32 = 1000.0;
/// Nearer than this, a fire is not a point.
const NEAREST_METRES: f32 = 0.15;
/// What flames on all sides would give, in W/m².
const MOST_FLUX: f32 = 100_000.0;
/// Radiation warms a large conductor only where it falls.
const MOST_SQUARE_METRES: f32 = 0.25;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, spread);
}

struct Fire {
    id: Id,
    watts: f32,
    /// The middle and the half size of the box that is burning.
    centre: Vector,
    reach: Vector,
    flame_metres: f32,
    holder: Option<Id>,
    /// A fire reaches only what shares its air.
    space: (usize, Option<Id>),
}

impl Fire {
    fn of(home: &WorldMut, object: Obj) -> Self {
        let (centre, reach) = match puddle_of(object) {
            Some(puddle) if !object.has_solid_fuel() || object.is_floor() => {
                (puddle.centre, puddle.reach)
            }
            _ => (object.body.centre, object.body.reach()),
        };
        let watts = object.fire_watts();
        // Heskestad's correlation, in kilowatts and metres.
        let flame_metres = 0.235 * libm::powf(watts / 1000.0, 0.4) - 1.02 * (reach.x + reach.z);
        let (holder, space) = (object.place.parent, space(home, object));
        Self { id: object.id(), watts, centre, reach, flame_metres, holder, space }
    }

    /// The share of its heat that its flames can give to an object at these gaps from it.
    fn touches(&self, object: Obj, gaps: Vector) -> f32 {
        let is_over = gaps.x.max(gaps.z) < 0.0 && object.body.centre.y > self.centre.y;
        match () {
            () if self.holder == Some(object.id()) && object.kind().form == Form::Cupboard => {
                UPWARD_SHARE
            }
            () if self.holder == Some(object.id()) => DOWNWARD_SHARE,
            () if is_over && gaps.y < self.flame_metres.max(0.02) => UPWARD_SHARE,
            () => 0.0,
        }
    }
}

fn space(home: &WorldMut, object: Obj) -> (usize, Option<Id>) {
    (home.room_of(object), home.stifler(object))
}

fn spread(home: Home) {
    let mut home = home.open();
    let fires: Vec<Fire> =
        home.objects().filter(|o| o.is_burning()).map(|o| Fire::of(&home, o)).collect();
    if fires.is_empty() {
        return;
    }
    let (mut licked, mut lit) = (Vec::new(), Vec::new());
    for object in home.objects().filter(|object| !object.is_burning()) {
        let (reach, own_space) = (object.body.reach(), space(&home, object));
        let (mut total, mut strongest, mut flames) = (0.0, (0.0, object.id()), (0.0, object.id()));
        for fire in &fires {
            let is_holder = fire.holder == Some(object.id());
            if fire.space != own_space && !is_holder {
                continue;
            }
            let gaps = (fire.centre - object.body.centre).abs() - fire.reach - reach;
            let watts = fire.watts * fire.touches(object, gaps);
            flames = if watts > flames.0 { (watts, fire.id) } else { flames };
            // A point source at the fire's nearest edge. Its holder is in its shadow, and so is a drawer
            // under the top that it stands on.
            let is_shaded = is_holder
                || (object.identity.built_in
                    && object.body.centre.y < fire.centre.y - fire.reach.y);
            let square =
                gaps.max(Vector::ZERO).length_squared().max(NEAREST_METRES * NEAREST_METRES);
            let flux = if is_shaded { 0.0 } else { RADIATED * fire.watts / (4.0 * PI * square) };
            total += flux;
            strongest = if flux > strongest.0 { (flux, fire.id) } else { strongest };
        }
        if flames.0 > 0.0 {
            licked.push((object.id(), flames));
        }
        if total > HARMLESS_FLUX {
            let area = facing_area(object).min(MOST_SQUARE_METRES);
            lit.push((object.id(), (total.min(MOST_FLUX) * area, strongest.1)));
        }
    }
    for (id, (watts, fire)) in licked {
        home.lick(id, fire, watts);
    }
    for (id, (watts, fire)) in lit {
        let joules = watts * home.tick.seconds;
        home.blame(id, fire);
        home.add_heat(id, joules);
        // This is radiation that does not reach the walls after all.
        home.house.books.joules_out -= f64::from(joules);
    }
}
