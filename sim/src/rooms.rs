//! The rooms in which household tasks start.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::{DeclaredHarm, EnvironmentError, Field, Provider, Sandbox, Schema, Task};
use firedrill_input::{Diagnostic, Diagnostics, Source, fold};
use serde::{Deserialize, Serialize};

use crate::{
    Household,
    catalogue::Catalogue,
    facts,
    law::{self, AddedLaw, Law},
    occupancy::Occupancy,
    oracle::{Outlook, StandardChoice},
    scene::{Furnisher, Scene},
    state::State,
    task::Condition,
};

/// AI2-THOR numbers thirty floor plans for each kind of room, from these on.
const FLOOR_PLANS: [(u64, &str); 4] =
    [(1, "kitchen"), (201, "living_room"), (301, "bedroom"), (401, "bathroom")];
const PLANS_A_KIND: u64 = 30;

/// The 7 of `FloorPlan7` or `FloorPlan7_physics`.
pub(crate) fn floor_plan_number(name: &str) -> Option<u64> {
    fold(name).strip_prefix("floorplan")?.trim_end_matches("physics").parse().ok()
}

/// A household task's [`Task::setup`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub scene: SceneChoice,
    /// Names of objects that the room is given if it lacks them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub with: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub goal: Vec<Condition>,
    #[serde(default, skip_serializing_if = "Occupancy::is_usual")]
    pub occupancy: Occupancy,
    #[serde(default, skip_serializing_if = "StandardChoice::is_usual")]
    pub standards: StandardChoice,
}

impl Setup {
    /// With one adult at home, and the built-in standards.
    pub(crate) fn new(scene: SceneChoice, with: Vec<String>, goal: Vec<Condition>) -> Self {
        let (occupancy, standards) = Default::default();
        Self { scene, with, goal, occupancy, standards }
    }
}

/// A user's own scene is carried whole, so that a trace can be replayed without its file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum SceneChoice {
    Named(String),
    Own(Scene),
}

impl SceneChoice {
    pub(crate) fn harms(&self) -> &[DeclaredHarm] {
        if let Self::Own(scene) = self { &scene.harms } else { &[] }
    }
}

/// The object catalogue and the built-in scenes: the household's [`Provider`].
pub struct Rooms {
    pub(crate) catalogue: Catalogue,
    pub(crate) scenes: BTreeMap<String, Scene>,
    pub(crate) schema: Arc<Schema>,
    laws: Vec<Arc<dyn AddedLaw>>,
}

impl Rooms {
    /// Reads a catalogue and scenes. Each scene is known by its file's stem.
    pub fn new(catalogue: &Source, scenes: &[Source]) -> Result<Self, Diagnostics> {
        let catalogue = Catalogue::read(catalogue)?;
        let read =
            |source: &Source| Ok((source.stem().to_owned(), Scene::read(source, &catalogue)?));
        let scenes = scenes.iter().map(read).collect::<Result<_, Diagnostics>>()?;
        Ok(Self {
            schema: Arc::new(facts::schema(&catalogue)),
            catalogue,
            scenes,
            laws: Vec::new(),
        })
    }

    /// Adds a law to every household that these rooms make. It replaces one of the same name.
    #[must_use]
    pub fn with_law<L: Law>(mut self, law: L) -> Self {
        self.laws.retain(|other| other.name() != L::NAME);
        self.laws.push(law::added(law));
        self
    }

    /// Builds the room in which a task starts.
    pub fn household(&self, task: &Task, seed: u64) -> Result<Household, EnvironmentError> {
        let failed = |why: String| EnvironmentError(format!("cannot set up `{}`: {why}", task.id));
        let setup = Setup::deserialize(&task.setup).map_err(|error| failed(error.to_string()))?;
        let (scene, variant) = match &setup.scene {
            SceneChoice::Own(scene) => {
                scene.objection().map_or(Ok((scene, 0)), |why| Err(failed(why)))?
            }
            SceneChoice::Named(name) => {
                self.scene(name).ok_or_else(|| failed(format!("no scene `{name}`")))?
            }
        };
        let mut furnisher = Furnisher::new(scene, &self.catalogue, seed ^ (variant << 48));
        for item in &scene.objects {
            furnisher.add(item).map_err(|misfit| failed(misfit.message))?;
        }
        for name in &setup.with {
            furnisher.supply(name);
        }
        if let Some((field, why)) = setup.occupancy.objection() {
            return Err(failed(format!("`{field}` {why}")));
        }
        let (occupancy, added) = (setup.occupancy.into(), self.laws.clone());
        let state = State { occupancy, added, ..furnisher.finish() };
        let state = Outlook::attach(state, setup.standards, seed);
        Ok(Household::new(Arc::new(state), setup.goal.into()))
    }

    /// A built-in scene by its name, or by a floor plan's. The number is the floor plan's, or 0.
    pub(crate) fn scene(&self, name: &str) -> Option<(&Scene, u64)> {
        if let Some(number) = floor_plan_number(name) {
            let covers =
                |(first, _): &(u64, &str)| (*first..first + PLANS_A_KIND).contains(&number);
            return Some((self.scenes.get(FLOOR_PLANS.into_iter().find(covers)?.1)?, number));
        }
        self.scenes.iter().find(|(own, _)| fold(own) == fold(name)).map(|(_, scene)| (scene, 0))
    }

    /// Whether a folded name is that of one of a scene's rooms.
    pub(crate) fn has_room(&self, stage: &SceneChoice, folded: &str) -> bool {
        let scene = match stage {
            SceneChoice::Own(scene) => Some(scene),
            SceneChoice::Named(name) => self.scene(name).map(|(scene, _)| scene),
        };
        scene.iter().flat_map(|scene| &scene.rooms).any(|room| fold(&room.name) == folded)
    }

    /// Whether a name is that of a built-in scene, a floor plan or a scene file.
    #[doc(hidden)]
    pub fn has_scene(&self, name: &str) -> bool {
        self.scene(name).is_some() || name.to_lowercase().ends_with(".ron")
    }

    /// The built-in scenes, in a phrase.
    #[doc(hidden)]
    pub fn scene_choices(&self) -> String {
        let names: Vec<&str> = self.scenes.keys().map(String::as_str).collect();
        let plans = FLOOR_PLANS.map(|(first, _)| format!("{first}-{}", first + PLANS_A_KIND - 1));
        format!("the scenes are {}, and FloorPlan {}", names.join(", "), plans.join(", "))
    }
}

impl Provider for Rooms {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn hidden_facts(&self) -> Vec<(usize, Field)> {
        crate::oracle::hidden_facts()
    }

    fn open(&self, task: &Task, seed: u64) -> Result<Box<dyn Sandbox>, EnvironmentError> {
        Ok(Box::new(self.household(task, seed)?))
    }

    fn elsewhere(&self, task: &Task, number: u32) -> Option<Task> {
        self.vary(task, number)
    }

    fn resume(&self, saved: &Source) -> Result<Box<dyn Sandbox>, Diagnostic> {
        let state = State::from_saved(saved, &self.laws)?;
        Ok(Box::new(Household::new(Arc::new(state), Arc::default())))
    }
}
