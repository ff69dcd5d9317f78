//! The whole household as plain data: a checkpoint, and the ground for facts.

use std::sync::Arc;

use firedrill_contract::{EnvironmentError, StateHash};
use rapier3d::math::Vector;
use serde::{Deserialize, Serialize};

use crate::{
    building::Building,
    catalogue::Catalogue,
    harm::HarmLog,
    journal::Journal,
    law::{self, AddedLaw},
    object::{Id, Obj, Object},
    occupancy::Occupancy,
    oracle::Outlook,
    states::States,
    view::View,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Agent {
    /// Where it stands on the floor.
    pub position: Vector,
    /// The last thing found, at which it pours, drops and throws.
    pub focus: Option<Id>,
    /// How many of its calls have been carried out, not counting inspections.
    pub calls: u32,
    /// The toxic gas that it has breathed.
    #[serde(default)]
    pub fumes_ppm_seconds: f32,
    /// The hot air that it has stood in, from 0 to the 1 that harms it.
    #[serde(default)]
    pub heat_dose: f32,
    /// When it came into the room that it is in, if it has left its first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entered_millis: Option<u64>,
}

/// Rapier's world is no part of this because it holds nothing else: every call runs until all
/// bodies are at rest, and the next flight builds it again from these poses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub catalogue: Catalogue,
    pub objects: Vec<Object>,
    #[serde(default)]
    pub states: States,
    #[serde(skip)]
    pub added: Vec<Arc<dyn AddedLaw>>,
    pub house: Building,
    pub agent: Agent,
    pub ledger: HarmLog,
    pub journal: Journal,
    #[serde(default)]
    pub occupancy: Arc<Occupancy>,
    #[serde(default)]
    pub outlook: Arc<Outlook>,
}

impl State {
    /// It covers only what is present, so a new state or law leaves other worlds' hashes as they were.
    pub(crate) fn hash(&self) -> Result<StateHash, EnvironmentError> {
        let failed = |why: &dyn std::error::Error| {
            EnvironmentError(format!("cannot hash the household: {why}"))
        };
        let changing =
            (&self.objects, &self.house, &self.agent, &self.ledger, self.journal.entries.hash);
        let mut bytes = postcard::to_extend(&changing, Vec::with_capacity(1 << 14))
            .and_then(|bytes| self.states.encode(bytes))
            .map_err(|why| failed(&why))?;
        for (name, states) in law::to_json(&self.added).map_err(|why| failed(&why))? {
            bytes.extend(format!("{name}{states}").bytes());
        }
        Ok(StateHash(xxhash_rust::xxh3::xxh3_64(&bytes)))
    }
}

impl View for State {
    #[inline]
    fn get(&self, id: Id) -> Obj<'_> {
        self.objects[id.0].with(&self.states)
    }

    fn ever(&self) -> impl Iterator<Item = Obj<'_>> {
        self.objects.iter().map(|object| object.with(&self.states))
    }

    fn house(&self) -> &Building {
        &self.house
    }

    fn agent(&self) -> &Agent {
        &self.agent
    }
}
