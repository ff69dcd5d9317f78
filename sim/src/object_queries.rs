//! Questions that one object answers without the rest of the room.

use rapier3d::math::Vector;

use crate::{
    fluid::Mix,
    harm::Mark,
    material::{Fuel, Material},
    object::{Id, Obj, Whereabouts},
    object_type::{Appliance, Form, Mount, Trait},
    states::{Burning, Burnt, Cord, Covered, Discharged, Film, On, Open, Soaking, TurnedDown},
};

static NO_FILM: Mix = Mix::NONE;

impl<'a> Obj<'a> {
    pub(crate) fn is_on(self) -> bool {
        self.has::<On>()
    }

    /// When it was switched on, or 0 if it is off.
    pub(crate) fn on_since_millis(self) -> u64 {
        self.state::<On>().map_or(0, |on| on.since_millis)
    }

    pub(crate) fn is_open(self) -> bool {
        self.has::<Open>()
    }

    /// Where its plug goes, if the room has a socket within reach.
    pub(crate) fn socket(self) -> Option<Id> {
        self.state::<Cord>().map(|cord| cord.socket)
    }

    /// The share of its full flame that a burner is set to.
    pub(crate) fn flame_share(self) -> f32 {
        self.state::<TurnedDown>().map_or(1.0, |flame| flame.share)
    }

    pub(crate) fn fire_watts(self) -> f32 {
        self.state::<Burning>().map_or(0.0, |fire| fire.watts)
    }

    pub(crate) fn burnt_kg(self) -> f32 {
        self.state::<Burnt>().map_or(0.0, |burnt| burnt.kg)
    }

    pub(crate) fn soaking_seconds(self) -> f32 {
        self.state::<Soaking>().map_or(0.0, |soaking| soaking.seconds)
    }

    pub(crate) fn film(self) -> &'a Mix {
        self.state::<Film>().map_or(&NO_FILM, |film| &film.mix)
    }

    /// Whether its outside soaks up liquid, as cloth and paper do.
    pub(crate) fn is_absorbent(self) -> bool {
        self.kind().outside().absorbency() > 0.0
    }

    pub(crate) fn is(self, property: Trait) -> bool {
        self.kind().is(property)
    }

    pub(crate) fn has_mark(self, mark: Mark) -> bool {
        self.condition.marks.contains(&mark)
    }

    pub(crate) fn is_broken(self) -> bool {
        self.has_mark(Mark::Broken) || self.has_mark(Mark::Burst)
    }

    pub(crate) fn is_held(self) -> bool {
        self.place.whereabouts == Whereabouts::Held
    }

    pub(crate) fn is_gone(self) -> bool {
        self.place.whereabouts == Whereabouts::Gone
    }

    pub(crate) fn is_wet(self) -> bool {
        !self.liquid.spilt.is_empty()
    }

    pub(crate) fn is_burning(self) -> bool {
        self.has::<Burning>()
    }

    pub(crate) fn is_shards(self) -> bool {
        self.is(Trait::Sharp) && self.is(Trait::Waste)
    }

    pub(crate) fn is_portable(self) -> bool {
        self.kind().is_portable() && !self.identity.built_in
    }

    /// Whether a door or a lid stands between its contents and the room.
    pub(crate) fn is_shut(self) -> bool {
        matches!(self.kind().form, Form::Hollow | Form::Cupboard)
            && self.is(Trait::Opens)
            && !self.is_open()
            && !self.is_broken()
    }

    /// Whether liquid poured at it would stay in it.
    pub(crate) fn is_vessel(self) -> bool {
        self.kind().capacity > 0.0 && !self.is_broken() && !self.has_mark(Mark::Melted)
    }

    /// Whether things can be put on it or in it.
    pub(crate) fn is_receptacle(self) -> bool {
        let kind = self.kind();
        match kind.form {
            Form::Frame => false,
            Form::Solid => kind.mount != Mount::Wall && kind.mount != Mount::Part,
            _ => true,
        }
    }

    /// Whether spilt liquid on it is a problem, as it is not in a bath, on a spoon or on a vase.
    pub(crate) fn minds_liquid(self) -> bool {
        let kind = self.kind();
        self.minds_dirt()
            && (kind.is_electric() || !self.is_portable() || !kind.outside().shatters())
    }

    /// Whether dirt on it is a problem, as it is not on a plate or a cloth.
    pub(crate) fn minds_dirt(self) -> bool {
        let kind = self.kind();
        let made_for_it =
            self.is(Trait::WetArea) || self.is(Trait::Waste) || self.is(Trait::Washable);
        !made_for_it
            && (kind.is_electric()
                || self.is_absorbent()
                || self.is(Trait::Furnishing)
                || !self.is_portable())
    }

    /// Whether it is wet with something that conducts and dries, as oil does not.
    pub(crate) fn is_damp(self) -> bool {
        self.liquid.spilt.watery_litres() > 0.0
    }

    /// Whether its own door or a loose lid keeps the room's air out.
    pub(crate) fn is_closed_up(self) -> bool {
        self.has::<Covered>() || self.is_shut()
    }

    /// The share of its battery that is left.
    pub(crate) fn charge(self) -> f32 {
        self.state::<Discharged>()
            .map_or(1.0, |used| 1.0 - used.watt_hours / self.kind().watt_hours)
    }

    pub(crate) fn is_fridge(self) -> bool {
        matches!(self.kind().works, Some(Appliance::Chiller { .. }))
    }

    /// What is spilt on a burner lies under its grate, out of the heat.
    pub(crate) fn has_drip_tray(self) -> bool {
        self.kind().works.is_some_and(Appliance::is_burner)
    }

    pub(crate) fn is_alarm(self) -> bool {
        self.kind().works == Some(Appliance::Alarm)
    }

    pub(crate) fn is_door(self) -> bool {
        self.is(Trait::Door)
    }

    pub(crate) fn is_opening(self) -> bool {
        self.is_door() || self.is(Trait::Window)
    }

    /// The size that heat goes by. A real pan's box takes in its handle, so its type's is better.
    pub(crate) fn shape_size(self) -> Vector {
        if self.is(Trait::Dish) { self.kind().size.into() } else { self.body.size }
    }

    /// A cell that has run away burns whatever its case is made of.
    pub(crate) fn fuel(self) -> Option<Fuel> {
        let cell = || self.is(Trait::Lithium) && self.has_mark(Mark::Burst);
        self.kind().outside().fuel().or_else(|| Material::Paper.fuel().filter(|_| cell()))
    }

    pub(crate) fn fuel_kg(self) -> f32 {
        self.kind().mass * (1.0 - self.kind().moisture)
    }

    pub(crate) fn has_solid_fuel(self) -> bool {
        self.fuel().is_some() && self.burnt_kg() < self.fuel_kg()
    }
}
