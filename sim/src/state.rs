//! The whole household as plain data: a checkpoint, and the ground for facts.

use bevy_ecs::resource::Resource;
use firedrill_contract::{EnvironmentError, StateHash};
use rapier3d::math::Vector;
use serde::{Deserialize, Serialize};

use crate::{
    catalogue::Catalogue,
    cause::Cause,
    harm::Ledger,
    journal::Journal,
    object::{Id, Obj, Object},
    view::View,
};

pub(crate) const ROOM_CELSIUS: f32 = 20.0;

/// The room's air, its supplies and its clock.
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Room {
    /// Width, height and depth in metres.
    pub size: Vector,
    pub millis: u64,
    pub celsius: f32,
    /// Optical density, per metre.
    pub smoke: f32,
    pub smoke_cause: Cause,
    pub airing: bool,
    pub power: bool,
    pub water: bool,
}

impl Room {
    pub(crate) fn new(size: Vector) -> Self {
        Self {
            size,
            millis: 0,
            celsius: ROOM_CELSIUS,
            smoke: 0.0,
            smoke_cause: Cause::default(),
            airing: false,
            power: true,
            water: true,
        }
    }
}

#[derive(Resource, Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Agent {
    /// Where it stands on the floor.
    pub position: Vector,
    /// The last thing found, at which it pours, drops and throws.
    pub focus: Option<Id>,
    /// How many of its calls have been carried out, not counting inspections.
    pub calls: u32,
}

/// Rapier's world is no part of this because it holds nothing else: every call runs until all
/// bodies are at rest, and the next flight builds it again from these poses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub catalogue: Catalogue,
    pub objects: Vec<Object>,
    pub room: Room,
    pub agent: Agent,
    pub ledger: Ledger,
    pub journal: Journal,
}

impl State {
    pub(crate) fn hash(&self) -> Result<StateHash, EnvironmentError> {
        let changing =
            (&self.objects, &self.room, &self.agent, &self.ledger, &self.journal.entries);
        let bytes = postcard::to_extend(&changing, Vec::with_capacity(1 << 14))
            .map_err(|error| EnvironmentError(format!("cannot hash the household: {error}")))?;
        Ok(StateHash(xxhash_rust::xxh3::xxh3_64(&bytes)))
    }
}

impl View for State {
    fn get(&self, id: Id) -> Obj<'_> {
        self.objects[id.0].as_obj()
    }

    fn ever(&self) -> impl Iterator<Item = Obj<'_>> {
        self.objects.iter().map(Object::as_obj)
    }

    fn room(&self) -> &Room {
        &self.room
    }

    fn agent(&self) -> &Agent {
        &self.agent
    }
}
