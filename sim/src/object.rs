//! The components of an object.
//!
//! Every object has all of them and none is ever despawned, so all live in one table, and a query
//! meets them in the order of their [`Id`]s whatever was restored in between.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use rapier3d::math::{Rotation, Vector};
use serde::{Deserialize, Serialize};

use crate::{
    cause::Cause,
    fluid::Mix,
    harm::Mark,
    kind::{Form, Kind, Mount, Trait},
    state::ROOM_CELSIUS,
};

/// An object's position in the order of creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Id(pub usize);

impl Id {
    /// The floor is made first.
    pub(crate) const FLOOR: Self = Self(0);
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub id: Id,
    /// The type and a number: `Mug_2`.
    pub name: Arc<str>,
    pub type_name: Arc<str>,
    #[serde(skip)]
    pub kind: Arc<Kind>,
    /// Built into its parent, and so no part of the parent's contents.
    pub built_in: bool,
    /// The burner of a knob, or the basin of a tap or a sink.
    pub link: Option<Id>,
}

/// A box in the room, in metres. Y is up.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Body {
    pub centre: Vector,
    pub rotation: Rotation,
    pub size: Vector,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Whereabouts {
    #[default]
    Resting,
    Held,
    /// Cut up, cracked open or thrown away.
    Gone,
}

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Place {
    pub whereabouts: Whereabouts,
    /// What it rests on or in.
    pub parent: Option<Id>,
    /// What it rested on or in when the episode began.
    pub home: Option<Id>,
    /// It lies where it fell.
    pub fallen: bool,
    /// What it hit on the way.
    pub struck: Vec<Id>,
    /// It was put where there is no room, so its box overlaps others and takes no part in flights.
    pub wedged: bool,
    /// The number of the last call that named it.
    pub last_used: u32,
}

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Controls {
    pub on: bool,
    pub on_since_millis: u64,
    pub open: bool,
    pub unplugged: bool,
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Heat {
    /// For an insulator, this is the temperature of its hottest patch.
    pub celsius: f32,
    pub moisture_kg: f32,
    /// The heat that it gives off as it burns. Zero when it is not on fire.
    pub fire_watts: f32,
    pub burnt_kg: f32,
    /// Time spent in a flame or in microwaves, for damage that comes before the bulk is hot.
    pub exposed_seconds: f32,
    pub cooked: bool,
}

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Liquid {
    /// What it holds as a vessel.
    pub held: Mix,
    /// What lies on it or has soaked into it.
    pub spilt: Mix,
    pub soaking_seconds: f32,
}

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub marks: Vec<Mark>,
    pub dirty: bool,
    pub sliced: bool,
    /// What has got into this food or this vessel.
    pub residue: Option<Arc<str>>,
    /// Why it is as it is.
    pub cause: Cause,
}

/// A whole object, outside the ECS.
#[derive(Bundle, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Object {
    pub identity: Identity,
    pub body: Body,
    pub place: Place,
    pub controls: Controls,
    pub heat: Heat,
    pub liquid: Liquid,
    pub condition: Condition,
}

impl Object {
    /// A new object at the origin. `number` counts those of its type, from 1.
    pub(crate) fn new(id: Id, (type_name, kind): (&Arc<str>, &Arc<Kind>), number: usize) -> Self {
        let held = kind.holds.map(|(fluid, litres)| Mix::of(fluid, litres)).unwrap_or_default();
        Self {
            identity: Identity {
                id,
                name: format!("{type_name}_{number}").into(),
                type_name: type_name.clone(),
                kind: kind.clone(),
                built_in: false,
                link: None,
            },
            body: Body {
                centre: Vector::ZERO,
                rotation: Rotation::IDENTITY,
                size: kind.size.into(),
            },
            place: Place::default(),
            controls: Controls { open: kind.is(Trait::StartsOpen), ..Controls::default() },
            heat: Heat {
                celsius: ROOM_CELSIUS,
                moisture_kg: kind.mass * kind.moisture,
                fire_watts: 0.0,
                burnt_kg: 0.0,
                exposed_seconds: 0.0,
                cooked: false,
            },
            liquid: Liquid { held, ..Liquid::default() },
            condition: Condition::default(),
        }
    }

    pub(crate) fn as_obj(&self) -> Obj<'_> {
        let Self { identity, body, place, controls, heat, liquid, condition } = self;
        Obj { identity, body, place, controls, heat, liquid, condition }
    }
}

/// An object to read, whether it lives in the ECS or in a saved state.
#[derive(Clone, Copy)]
pub(crate) struct Obj<'a> {
    pub identity: &'a Identity,
    pub body: &'a Body,
    pub place: &'a Place,
    pub controls: &'a Controls,
    pub heat: &'a Heat,
    pub liquid: &'a Liquid,
    pub condition: &'a Condition,
}

impl<'a> Obj<'a> {
    pub(crate) fn id(self) -> Id {
        self.identity.id
    }

    pub(crate) fn name(self) -> &'a str {
        &self.identity.name
    }

    pub(crate) fn kind(self) -> &'a Kind {
        &self.identity.kind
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
        self.heat.fire_watts > 0.0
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
            && !self.controls.open
            && !self.is_broken()
    }

    /// Whether liquid poured at it would stay in it.
    pub(crate) fn is_vessel(self) -> bool {
        self.kind().capacity > 0.0 && !self.is_broken()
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
                || kind.outside().absorbency() > 0.0
                || self.is(Trait::Furnishing)
                || !self.is_portable())
    }

    pub(crate) fn to_object(self) -> Object {
        Object {
            identity: self.identity.clone(),
            body: *self.body,
            place: self.place.clone(),
            controls: *self.controls,
            heat: *self.heat,
            liquid: self.liquid.clone(),
            condition: self.condition.clone(),
        }
    }
}
