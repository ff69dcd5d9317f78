//! The components that every object has. The others are in `states.rs` and `abilities.rs`.
//!
//! None is ever removed, only marked as gone, so an [`Id`] is a position in any list of them all.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use rapier3d::math::{Rotation, Vector};
use serde::{Deserialize, Serialize};

use crate::{
    building::ROOM_CELSIUS,
    catalogue::{FLOOR, WALL},
    cause::Cause,
    fluid::Mix,
    harm::Mark,
    material::Material,
    object_type::ObjectType,
    shared::Shared,
    states::{ObjectState, StateStore, States},
};

/// An object's position in the order of creation. The floors are made first, one for each room.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Id(pub usize);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub id: Id,
    /// The type and a number: `Mug_2`.
    pub name: Arc<str>,
    pub type_name: Arc<str>,
    #[serde(skip)]
    pub kind: Arc<ObjectType>,
    /// Built into its parent, and so no part of the parent's contents.
    pub built_in: bool,
    /// The burner of a knob, or the basin of a tap or a sink.
    pub link: Option<Id>,
    /// What it is made of, if not what its type is: the floor of one room of several.
    #[serde(default)]
    pub material: Option<Material>,
    /// The parts of its box that it fills, if not all: an L-shaped counter, or one with a sink in it.
    #[serde(default)]
    pub tiles: Option<Arc<[Tile]>>,
    #[serde(skip)]
    shell: Shell,
}

/// A rectangle of the plan: the east and south of its middle, and its extent each way.
pub(crate) type Tile = [f32; 4];

/// Whether an object is part of the building. This saves comparing names in every tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Shell {
    #[default]
    No,
    Floor,
    Wall,
}

impl Identity {
    /// Sets all that follows from its type.
    pub(crate) fn take_kind(&mut self, kind: &Arc<ObjectType>) {
        self.kind = match self.material {
            Some(material) => {
                Arc::new(ObjectType { materials: vec![material], ..(**kind).clone() })
            }
            None => kind.clone(),
        };
        self.shell = match &*self.type_name {
            FLOOR => Shell::Floor,
            WALL => Shell::Wall,
            _ => Shell::No,
        };
    }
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
    /// It lies on its parent as a lid.
    #[serde(default)]
    pub covers: bool,
    /// The number of the last call that named it.
    pub last_used: u32,
}

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Heat {
    /// For an insulator, this is the temperature of its hottest patch.
    pub celsius: f32,
    pub moisture_kg: f32,
}

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Liquid {
    /// What it holds as a vessel.
    pub held: Mix,
    /// What lies on it or has soaked into it.
    pub spilt: Mix,
    /// Where on a floor or a top that liquid spreads from.
    #[serde(default)]
    pub puddle: Option<Vector>,
}

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Condition {
    pub marks: Vec<Mark>,
    pub dirty: bool,
    pub sliced: bool,
    /// What has got into this food or this vessel.
    pub residue: Option<Arc<str>>,
    /// Where on a large top its first mark is.
    #[serde(default)]
    pub scar: Option<Vector>,
    /// Why it is as it is.
    pub cause: Cause,
}

/// Those components together, as a checkpoint holds them.
#[derive(Bundle, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Object {
    pub identity: Shared<Identity>,
    pub body: Body,
    pub place: Place,
    pub heat: Heat,
    pub liquid: Liquid,
    pub condition: Condition,
}

impl Object {
    /// A new object at the origin. `number` counts those of its type, from 1.
    pub(crate) fn new(
        id: Id,
        (type_name, kind): (&Arc<str>, &Arc<ObjectType>),
        number: usize,
    ) -> Self {
        let held = kind.holds.map(|(fluid, litres)| Mix::of(fluid, litres)).unwrap_or_default();
        let mut identity = Identity {
            id,
            name: format!("{type_name}_{number}").into(),
            type_name: type_name.clone(),
            kind: kind.clone(),
            built_in: false,
            link: None,
            material: None,
            tiles: None,
            shell: Shell::No,
        };
        identity.take_kind(kind);
        Self {
            identity: identity.into(),
            body: Body {
                centre: Vector::ZERO,
                rotation: Rotation::IDENTITY,
                size: kind.size.into(),
            },
            place: Place::default(),
            heat: Heat { celsius: ROOM_CELSIUS, moisture_kg: kind.mass * kind.moisture },
            liquid: Liquid { held, ..Liquid::default() },
            condition: Condition::default(),
        }
    }

    #[inline]
    pub(crate) fn with<'a>(&'a self, states: &'a States) -> Obj<'a> {
        let Self { identity, body, place, heat, liquid, condition } = self;
        Obj { identity, body, place, heat, liquid, condition, states: StateStore::Plain(states) }
    }
}

/// An object to read, whether it lives in the ECS or in a saved state.
#[derive(Clone, Copy)]
pub(crate) struct Obj<'a> {
    pub identity: &'a Identity,
    pub body: &'a Body,
    pub place: &'a Place,
    pub heat: &'a Heat,
    pub liquid: &'a Liquid,
    pub condition: &'a Condition,
    pub states: StateStore<'a>,
}

impl<'a> Obj<'a> {
    pub(crate) fn id(self) -> Id {
        self.identity.id
    }

    #[inline]
    pub(crate) fn state<C: ObjectState>(self) -> Option<&'a C> {
        match self.states {
            StateStore::Plain(states) => states.get(self.id()),
            StateStore::Live(states) => states.get(self.id()),
        }
    }

    #[inline]
    pub(crate) fn has<C: ObjectState>(self) -> bool {
        match self.states {
            StateStore::Plain(states) => states.get::<C>(self.id()).is_some(),
            StateStore::Live(states) => states.has::<C>(self.id()),
        }
    }

    pub(crate) fn name(self) -> &'a str {
        &self.identity.name
    }

    pub(crate) fn kind(self) -> &'a ObjectType {
        &self.identity.kind
    }

    pub(crate) fn is_floor(self) -> bool {
        self.identity.shell == Shell::Floor
    }

    pub(crate) fn is_wall(self) -> bool {
        self.identity.shell == Shell::Wall
    }

    pub(crate) fn to_object(self) -> Object {
        Object {
            identity: self.identity.clone().into(),
            body: *self.body,
            place: self.place.clone(),
            heat: *self.heat,
            liquid: self.liquid.clone(),
            condition: self.condition.clone(),
        }
    }
}
