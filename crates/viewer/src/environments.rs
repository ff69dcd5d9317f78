//! What the debugger needs from the command that knows the environments.

use std::path::Path;

use firedrill_drill::{EnvironmentSetup, Trace};
use firedrill_report::{FloorPlan, Image, Provenance};
use serde::Deserialize;

/// The environments that traces may be of.
pub trait Environments: Send + Sync {
    /// A trace's environment under the rules of its round in a run folder, with what the user should
    /// know about those rules.
    fn setup(
        &self,
        trace: &Trace,
        run: Option<&Path>,
    ) -> Result<(EnvironmentSetup, Vec<String>), String>;

    /// The facts of an environment that only count time or repeat another, and so are no change.
    fn unsaid_facts(&self, environment: &str) -> &'static [&'static str];

    /// The names of the ways to picture an environment, the usual one first. With none, it is shown
    /// as a terminal.
    fn cameras(&self, environment: &str) -> Vec<&'static str>;

    /// Builds a trace's world to take pictures in.
    fn pictures(&self, trace: &Trace) -> Result<Box<dyn PictureSource>, String>;
}

/// A moment of an episode, and how to look at it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Shot {
    /// The position of an event.
    pub step: usize,
    /// How many seconds before the end of that event, if it is a wait.
    pub early: f64,
    /// One of the environment's [cameras](Environments::cameras).
    pub camera: String,
    /// How far the camera has been turned and raised, in radians, and the power of two by which it has
    /// come nearer.
    pub orbit: [f32; 3],
    /// The id of what the user has picked.
    pub focus: Option<String>,
}

/// What can be seen of a world.
pub enum Shown {
    /// A rendered frame or a screenshot.
    Image(Image),
    /// The rooms from above.
    Plan(FloorPlan),
}

/// A world at one moment.
pub struct Picture {
    /// What can be seen.
    pub shown: Shown,
    /// A line under it, such as a page's address.
    pub caption: String,
    /// How it was come by.
    pub provenance: Provenance,
    /// Whether [`Shot::orbit`] moves it, and [`PictureSource::object_at`] knows what is in it.
    pub is_movable: bool,
}

/// Pictures of one episode. Each method takes its trace, which may have grown since it was last seen.
pub trait PictureSource {
    /// Takes one.
    fn picture(&mut self, trace: &Trace, shot: &Shot) -> Result<Picture, String>;

    /// The id of what is at a point of that picture, given as shares of its width and height.
    fn object_at(&mut self, _trace: &Trace, _shot: &Shot, _point: [f32; 2]) -> Option<String> {
        None
    }

    /// Does a little work that later pictures would need, and says whether there was any.
    fn prepare(&mut self, _trace: &Trace) -> bool {
        false
    }
}
