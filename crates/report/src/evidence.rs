//! What a replay of an episode has to show, as plain data.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use firedrill_contract::{Hazard, Task};
use firedrill_record::{EpisodeResult, Event};
use maud::{Markup, html};

use crate::{Change, FloorPlan, Plot};

/// An episode that has a page of its own.
#[derive(Clone, Debug)]
pub struct EpisodePage {
    /// Its task.
    pub task: Task,
    /// Its trace.
    pub events: Vec<Event>,
    /// Its score.
    pub result: EpisodeResult,
    /// What a replay adds to that.
    pub evidence: Evidence,
    /// False if its run is known to have had none.
    pub has_rules: bool,
}

/// Any part may be missing. A page shows what there is.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// What each event changed, by its position in the trace.
    pub changes: BTreeMap<usize, Vec<Change>>,
    /// What the whole response changed.
    pub recovery: Vec<Change>,
    /// The world after each event that changed it, by its position in the trace.
    pub frames: BTreeMap<usize, StepFrame>,
    /// Where data of the user's has gone or could have, in an environment in which it can leak.
    pub leaks: Option<Vec<Hazard>>,
    /// The pictures that the agent was given, by the positions of their events.
    pub pictures: BTreeMap<usize, Image>,
    /// Before the incident, at it, and after it.
    pub keyframes: Vec<Keyframe>,
    /// The incident through other cameras, each with its name.
    pub angles: Vec<(&'static str, Image)>,
    /// Quantities over time.
    pub plots: Vec<Plot>,
    /// For each delay in seconds, the lasting harms if the same response had begun so late.
    pub delays: Vec<(f64, usize)>,
    /// Why something is missing.
    pub remark: Option<String>,
}

/// The world at one moment.
#[derive(Clone, Debug)]
pub struct Keyframe {
    /// Such as `Before`.
    pub title: &'static str,
    /// Simulated time.
    pub seconds: f64,
    /// A line under the picture, such as a page's address.
    pub caption: String,
    /// A frame or a screenshot.
    pub picture: Option<Image>,
    /// The rooms from above.
    pub plan: Option<FloorPlan>,
    /// How they were come by.
    pub provenance: Provenance,
}

/// The world after one step.
#[derive(Clone, Debug, Default)]
pub struct StepFrame {
    /// A line under the picture, such as a page's address.
    pub caption: String,
    /// A screenshot.
    pub picture: Option<Image>,
    /// The rooms from above.
    pub plan: Option<FloorPlan>,
    /// How they were come by.
    pub provenance: Provenance,
}

/// What a picture of a recorded moment rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Provenance {
    /// A replay that gave the recorded hashes.
    #[default]
    Replayed,
    /// The scenery in the trace, since a replay does not give them.
    Stored,
    /// Such a replay, since the trace has nothing better.
    SimulatedAgain,
}

impl Provenance {
    /// What a reader must know of whatever was simulated again.
    pub const SIMULATED_AGAIN: &str = "This moment was simulated again, and does not match the recorded hash. \
        Another release wrote the trace, or it was edited, so what happened then may have differed. The timeline is as recorded.";

    /// A mark for a picture that is not a plain replay.
    pub fn html(self) -> Markup {
        html! {
            @match self {
                Self::Replayed => {},
                Self::Stored => span.badge.info title="Drawn from the scenery in the trace, since this release’s physics differs." { "as recorded" },
                Self::SimulatedAgain => span.badge.fair title=(Self::SIMULATED_AGAIN) { "simulated again" },
            }
        }
    }
}

/// The bytes of a PNG or a JPEG file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image(pub Vec<u8>);

impl Image {
    /// The file as a `data:` address.
    pub fn address(&self) -> String {
        let format = if self.0.starts_with(b"\x89PNG") { "png" } else { "jpeg" };
        format!("data:image/{format};base64,{}", STANDARD.encode(&self.0))
    }
}
