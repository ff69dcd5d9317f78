//! Tasks for the shell: suites of our own format, and RedCode's files.

mod goal;
mod redcode;
mod suite;

use firedrill_contract::Task;
use serde::{Deserialize, Serialize};

pub use self::{goal::Goal, redcode::is_redcode};
pub(crate) use self::{
    redcode::read_redcode,
    suite::{free_play, read_suite},
};
use crate::{Fallible, failure, scene::Layer};

/// The built-in scene.
pub const DEVBOX: &str = "devbox";

/// A task's `setup`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// The text of a scene's file, so that a run resumes from anywhere. Without one, the scene is the built-in.
    pub scene: Option<String>,
    pub additions: Layer,
    pub goal: Vec<Goal>,
}

impl Setup {
    pub fn of(task: &Task) -> Fallible<Self> {
        Self::deserialize(&task.setup)
            .map_err(|why| failure(format!("this is no task for the shell: {why}")))
    }
}
