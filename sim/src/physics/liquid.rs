//! Where liquid goes: into vessels, over brims, and off things to the floor.

use rapier3d::math::Vector;

use super::{
    heat::{heat_capacity, stored_joules},
    oil::oil_litres,
    puddle::{keeps_litres, runs_off_at},
};
use crate::{
    building::ROOM_CELSIUS,
    fluid::{Fluid, Mix, Portion},
    harm::Mark,
    material::Material,
    object::{Id, Obj},
    object_type::{Appliance, Form},
    view::View,
    world_mut::WorldMut,
};

// All estimates.
/// The depth of the film that clings to a thing, and of what stays in an open drawer, in millimetres.
const FILM_MILLIMETRES: f32 = 1.5;
const TRAY_MILLIMETRES: f32 = 10.0;
/// The sudden warming that cracks a pane.
const CRACKS_KELVIN: f32 = 55.0;
/// The water that drowns a burner's flame.
pub(super) const DOUSES_LITRES: f32 = 0.02;

/// How much more liquid can cling to an object or soak into it.
pub(super) fn film_room(object: Obj) -> f32 {
    let kind = object.kind();
    let is_tray = kind.form == Form::Cupboard && !object.is_shut();
    let depth = if is_tray { TRAY_MILLIMETRES } else { FILM_MILLIMETRES };
    let holds = object.body.footprint() * depth + kind.mass * kind.outside().absorbency();
    (holds.max(0.002) - object.liquid.spilt.litres()).max(0.0)
}

impl Obj<'_> {
    /// How much more a vessel holds.
    pub(crate) fn room_litres(self) -> f32 {
        (self.kind().capacity - self.liquid.held.litres()).max(0.0)
    }
}

impl WorldMut<'_> {
    /// Liquid from outside the home, such as the mains.
    pub(crate) fn supply(&mut self, fluid: Fluid, litres: f32, celsius: f32) -> Portion {
        let portion = Portion { mix: Mix::of(fluid, litres), celsius };
        self.house.books.litres_in += f64::from(portion.mix.litres());
        self.house.books.joules_in += f64::from(portion.joules());
        portion
    }

    /// Liquid leaves the home: down a drain, in a mop, or as vapour.
    pub(crate) fn dispose(&mut self, portion: &Portion) {
        self.house.books.litres_out += f64::from(portion.mix.litres());
        self.house.books.joules_out += f64::from(portion.joules());
    }

    /// Takes up to this much out of a vessel.
    pub(crate) fn draw(&mut self, id: Id, litres: f32) -> Portion {
        let vessel = self.edit(id);
        Portion { mix: vessel.liquid.held.take(litres), celsius: vessel.heat.celsius }
    }

    /// Empties a vessel down the drain, and gives the litres.
    pub(crate) fn empty(&mut self, id: Id) -> f32 {
        let all = self.draw(id, f32::INFINITY);
        self.dispose(&all);
        self.leave_film(id, &all.mix);
        all.mix.litres()
    }

    /// Dries an object, and gives what was on it.
    pub(crate) fn dry(&mut self, id: Id) -> Mix {
        self.wipe(id, f32::INFINITY)
    }

    /// Takes up to this much off an object, and out of the home.
    pub(crate) fn wipe(&mut self, id: Id, litres: f32) -> Mix {
        let wiped = Portion::at_room_temperature(self.edit(id).liquid.spilt.take(litres));
        self.dispose(&wiped);
        wiped.mix
    }

    /// Adds liquid to what a vessel holds. The two come to one temperature.
    pub(crate) fn fill(&mut self, id: Id, portion: Portion, source: Id) {
        self.erupt(id, portion.mix.watery_litres(), source);
        self.quench(id, portion.mix.watery_litres());
        let joules = stored_joules(self.get(id)) + portion.joules();
        self.edit(id).liquid.held.add(portion.mix);
        self.lift_film(id);
        self.edit(id).heat.celsius = ROOM_CELSIUS + joules / heat_capacity(self.get(id));
        // Water on hot metal boils at once.
        self.add_heat(id, 0.0);
        self.tick.steady();
    }

    /// Sends liquid from `source` at an object. What that cannot hold runs on down, to a floor at last.
    pub(crate) fn deliver(&mut self, mut id: Id, mut liquid: Portion, mut source: Id) {
        let from = self.get(source);
        let alight = from.is_burning() && liquid.mix.has(Fluid::Oil);
        let (mut point, mut overflowed) = (from.body.centre, false);
        while !liquid.mix.is_empty() {
            let object = self.get(id);
            let next = object.place.parent.unwrap_or(self.house.floor_at(object.body.centre));
            let is_floor = object.is_floor();
            if object.is_vessel() && !object.is_closed_up() {
                let kept = liquid.take(object.room_litres());
                self.blame(id, source);
                self.fill(id, kept, source);
                overflowed = true;
                if !liquid.mix.is_empty() {
                    self.note(id, "overflows");
                    source = id;
                }
            } else if let Some(basin) = self.basin_of(object).filter(|_| !overflowed) {
                id = basin;
                continue;
            } else {
                let watery = liquid.mix.watery_litres();
                self.gather_at(id, point, liquid.mix.litres());
                let object = self.get(id);
                let room = match () {
                    () if is_floor => f32::INFINITY,
                    () if object.takes_puddles() => keeps_litres(object, liquid.mix.litres()),
                    () => film_room(object),
                };
                let kept = liquid.take(room);
                self.splash_contents(id, &mut liquid, source);
                self.quench(id, watery);
                self.wet(id, kept, source);
                self.float_off_oil(id, &liquid, next);
            }
            if alight && oil_litres(self.get(id)) > 0.0 {
                self.set_alight(id);
            }
            point = runs_off_at(self, self.get(id));
            id = next;
        }
    }

    /// Burning oil floats, so water that runs off an object takes the fire along.
    fn float_off_oil(&mut self, id: Id, runoff: &Portion, onto: Id) {
        let object = self.get(id);
        let (oil, water) = (object.liquid.spilt.litres_of(Fluid::Oil), runoff.mix.watery_litres());
        if object.is_burning() && oil > 0.0 && water > 0.0 {
            let litres = oil * water / (water + object.liquid.spilt.litres());
            let mix = self.edit(id).liquid.spilt.take_where(litres, |fluid| fluid == Fluid::Oil);
            self.deliver(onto, Portion::at_room_temperature(mix), id);
        }
    }

    /// The basin that takes whatever is poured at a tap, a sink or a bath.
    pub(crate) fn basin_of(&self, object: Obj) -> Option<Id> {
        object.identity.link.filter(|link| {
            let basin = self.get(*link);
            basin.is_vessel() && !basin.is_shut()
        })
    }

    fn splash_contents(&mut self, id: Id, liquid: &mut Portion, source: Id) {
        let holder = self.get(id);
        if holder.kind().encloses() && !holder.is_closed_up() {
            for child in self.children(id).map(Obj::id).collect::<Vec<_>>() {
                self.quench(child, liquid.mix.watery_litres());
                let kept = liquid.take(film_room(self.get(child)));
                self.wet(child, kept, source);
            }
        }
    }

    /// Leaves liquid on an object. It heats the object as far as it can, and cools at once in the air.
    pub(super) fn wet(&mut self, id: Id, liquid: Portion, source: Id) {
        if liquid.mix.is_empty() {
            return;
        }
        self.blame(id, source);
        if self.get(id).is_wet() {
            self.tick.steady()
        } else {
            self.tick.brisk()
        }
        let object = self.get(id);
        let is_pane =
            object.kind().outside() == Material::Glass && !object.kind().is_freestanding();
        let is_shocked = is_pane && liquid.celsius - object.heat.celsius > CRACKS_KELVIN;
        let wanted = heat_capacity(object) * (liquid.celsius - object.heat.celsius);
        let given = wanted.min(liquid.joules() / 2.0).max(0.0);
        self.warm_air(self.room_of(object), liquid.joules() - given);
        self.add_heat(id, given);
        self.edit(id).liquid.spilt.add(liquid.mix);
        let object = self.get(id);
        let is_burner = object.kind().works.is_some_and(Appliance::is_burner);
        if object.liquid.spilt.watery_litres() > if is_burner { DOUSES_LITRES } else { 0.0 } {
            self.douse(id);
        }
        if is_shocked {
            self.shatter(id, Mark::Broken, "cracks under the hot liquid");
        }
    }

    /// Moves the middle of an object's puddle towards where more liquid is about to land.
    pub(super) fn gather_at(&mut self, id: Id, point: Vector, litres: f32) {
        let object = self.get(id);
        if object.takes_puddles() {
            let before = object.liquid.spilt.litres();
            let point = object.spot_on_top(point);
            let origin = object.liquid.puddle.filter(|_| before > 0.0).unwrap_or(point);
            let origin = object.spot_on_top(origin.lerp(point, litres / (before + litres)));
            self.edit(id).liquid.puddle = Some(origin);
        }
    }
}
