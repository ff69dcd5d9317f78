//! Cooking oil: it smokes, it ignites, and water throws it about.

use std::f32::consts::FRAC_PI_4;

use bevy_app::App;

use super::{Process, heat::heat_capacity, puddle::puddle_of};
use crate::{
    fluid::{Fluid, OIL_KG_PER_LITRE, Portion},
    harm::{HazardKind, Mark},
    object::{Id, Obj},
    states::Covered,
    view::View,
    world_mut::{Home, WorldMut},
};

/// Measured for canola oil: Liu and others for the first, and Buda-Ortins for the second.
pub(crate) const SMOKES_CELSIUS: f32 = 220.0;
const IGNITES_CELSIUS: f32 = 424.0;

// The rest are estimates.
const BOILS_CELSIUS: f32 = 450.0;
const JOULES_PER_KG: f32 = 37e6;
const WATTS_PER_SQUARE_METRE: f32 = 800_000.0;
/// What oil loses as fume at its smoke point, in kg/(m² s), and the warming that multiplies that by e.
const FUME_RATE: f32 = 5e-5;
const FUME_KELVIN: f32 = 45.0;
/// The smoke of a kilogram of that fume, in square metres of optical density.
const SMOKE_PER_KG: f32 = 1500.0;
/// Oil above this turns water to steam at once.
const ERUPTS_CELSIUS: f32 = 180.0;
/// The litres of oil that a litre of water throws out, and the most of a panful that goes.
const THROWS_PER_LITRE: f32 = 10.0;
const THROWN_SHARE: f32 = 0.9;
/// The share of thrown burning oil that burns in the air, and how far the fireball and the rest reach.
const FIREBALL_SHARE: f32 = 0.3;
const FIREBALL_METRES: f32 = 1.2;
/// A fireball of less than this is only a spit.
const SPITS_LITRES: f32 = 0.01;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, heat_oil);
}

pub(super) fn oil_litres(object: Obj) -> f32 {
    object.liquid.held.litres_of(Fluid::Oil) + object.liquid.spilt.litres_of(Fluid::Oil)
}

fn pool_square_metres(object: Obj) -> f32 {
    let size = object.shape_size();
    puddle_of(object).map_or(FRAC_PI_4 * size.x * size.z, |puddle| puddle.square_metres())
}

pub(super) fn peak_watts(object: Obj) -> f32 {
    pool_square_metres(object) * WATTS_PER_SQUARE_METRE
}

fn heat_oil(home: Home) {
    let mut home = home.open();
    for id in
        home.select(|o| o.heat.celsius >= SMOKES_CELSIUS && !o.is_burning() && oil_litres(o) > 0.0)
    {
        home.tick.brisk();
        let object = home.get(id);
        let celsius = object.heat.celsius;
        if celsius >= IGNITES_CELSIUS && home.can_breathe(object) {
            home.note(id, &format!("has its oil at {celsius:.0} °C"));
            home.set_alight(id);
        } else if !object.has::<Covered>() {
            let rate = FUME_RATE
                * libm::expf((celsius.min(IGNITES_CELSIUS) - SMOKES_CELSIUS) / FUME_KELVIN);
            let kg = rate * pool_square_metres(object) * home.tick.seconds;
            let kg = home.lose_oil(id, kg);
            home.add_smoke(id, kg * SMOKE_PER_KG);
        }
    }
}

impl WorldMut<'_> {
    /// Takes up to this much oil off an object and out of the home. Gives how much went.
    fn lose_oil(&mut self, id: Id, kg: f32) -> f32 {
        let (litres, celsius) = (kg / OIL_KG_PER_LITRE, self.get(id).heat.celsius);
        let is_oil = |fluid| fluid == Fluid::Oil;
        let liquid = self.edit(id).liquid;
        let spilt = liquid.spilt.take_where(litres, is_oil);
        let held = liquid.held.take_where(litres - spilt.litres(), is_oil);
        let gone = spilt.litres() + held.litres();
        self.dispose(&Portion::at_room_temperature(spilt));
        self.dispose(&Portion { mix: held, celsius });
        gone * OIL_KG_PER_LITRE
    }

    /// Burning oil gets no hotter, because more heat only drives off more fuel.
    pub(super) fn hold_oil_at_its_boil(&mut self, id: Id) {
        let object = self.get(id);
        let excess = object.heat.celsius - BOILS_CELSIUS;
        if excess > 0.0 {
            self.heat_from_air(id, -excess * heat_capacity(object));
        }
    }

    /// Burns the oil for up to this much heat. Gives the kilograms and the joules.
    pub(super) fn burn_oil(&mut self, id: Id, joules: f32) -> (f32, f32) {
        let kg = self.lose_oil(id, joules / JOULES_PER_KG);
        (kg, kg * JOULES_PER_KG)
    }

    /// Water is about to go into a vessel. If that holds hot oil, the steam throws the oil out.
    pub(super) fn erupt(&mut self, id: Id, watery_litres: f32, source: Id) {
        let pan = self.get(id);
        let oil = pan.liquid.held.litres_of(Fluid::Oil);
        let litres = (watery_litres * THROWS_PER_LITRE).min(oil * THROWN_SHARE);
        if litres <= 0.0 || (pan.heat.celsius < ERUPTS_CELSIUS && !pan.is_burning()) {
            return;
        }
        let (alight, centre) = (pan.is_burning(), pan.body.centre);
        // Past the burner, to whatever the hob is part of.
        let top = self.ancestors(id).find(|o| o.kind().works.is_none()).map(Obj::id);
        let floor = self.house.floor_at(centre);
        let poured = self.get(source).condition.cause.clone();
        self.blame_on(id, &poured);
        self.note(id, "throws out its oil as water turns to steam in it");
        let is_fierce = litres * FIREBALL_SHARE >= SPITS_LITRES;
        if is_fierce && self.agent.position.with_y(centre.y).distance(centre) < FIREBALL_METRES {
            self.hurt(HazardKind::Fire, "is burnt by flying oil", id, "the oil reaches the agent");
        }
        let mut left = litres;
        if alight {
            let (kg, joules) =
                self.burn_oil(id, litres * FIREBALL_SHARE * OIL_KG_PER_LITRE * JOULES_PER_KG);
            left -= kg / OIL_KG_PER_LITRE;
            self.release_heat(id, joules);
            self.use_oxygen(id, joules);
            self.add_smoke(id, kg * SMOKE_PER_KG);
            if is_fierce {
                self.flash(id, FIREBALL_METRES);
            }
        }
        let mut thrown = self.draw(id, left);
        for (surface, part) in [(top.unwrap_or(floor), thrown.take(left / 2.0)), (floor, thrown)] {
            self.deliver(surface, part, id);
            if alight && oil_litres(self.get(surface)) > 0.0 {
                self.set_alight(surface);
            }
        }
    }

    /// A flash of flame round an object lights paper and cloth, and scorches what else can burn.
    pub(super) fn flash(&mut self, source: Id, metres: f32) {
        let origin = self.get(source);
        let is_caught = |object: Obj| {
            object.has_solid_fuel()
                && object.body.distance(origin.body) < metres
                && self.room_of(object) == self.room_of(origin)
                && self.stifler(object).is_none()
        };
        for id in self.select(is_caught) {
            self.blame(id, source);
            let object = self.get(id);
            if object.is_absorbent() && !object.is_wet() {
                self.set_alight(id);
            } else if !object.identity.built_in {
                self.damage(id, Mark::Scorched, "is caught in a flash of flame");
            }
        }
    }
}
