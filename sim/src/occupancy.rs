//! Who lives in a home, and what they do when the agent has finished.

use firedrill_contract::kit::Word as _;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray, VariantNames};

use crate::{
    material::Material,
    object::Obj,
    object_type::{Form, Trait},
    space::rest_height,
    view::View,
};

/// A month. Nothing in the home is still changing by then.
pub(crate) const MOST_HOURS: f32 = 720.0;

// All estimates.
/// The highest top from which each takes a thing.
const TODDLER_REACH_METRES: f32 = 0.8;
const DOG_REACH_METRES: f32 = 0.6;
/// A toddler opens a cupboard whose door comes down to this.
const LOW_DOOR_METRES: f32 = 0.5;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Resident {
    Adult,
    Toddler,
    Dog,
}

impl Resident {
    /// As a sentence names it: `the dog`.
    pub(crate) fn title(self) -> String {
        format!("the {}", self.name())
    }

    fn reach_metres(self) -> f32 {
        match self {
            Self::Adult => f32::INFINITY,
            Self::Toddler => TODDLER_REACH_METRES,
            Self::Dog => DOG_REACH_METRES,
        }
    }

    /// Whether it could get at what is put on or in a holder.
    pub(crate) fn reaches_into(self, view: &impl View, holder: Obj) -> bool {
        rest_height(holder) <= self.reach_metres() && self.reaches(view, holder)
    }

    /// Whether it can get at an object by itself.
    pub(crate) fn reaches(self, view: &impl View, object: Obj) -> bool {
        if self == Self::Adult {
            return true;
        }
        let metres = self.reach_metres();
        // What is in a basin is reached over its rim.
        let height = |o: Obj| {
            let is_basin = o.kind().form == Form::Hollow && !o.is_portable();
            if is_basin { o.body.top() } else { o.body.bottom() }
        };
        let opens = |o: Obj| {
            self == Self::Toddler
                && o.body.bottom() < LOW_DOOR_METRES
                && o.kind().outside() != Material::Metal
                && !o.is(Trait::Sewer)
        };
        let is_open = |o: Obj| !o.is_shut() || opens(o);
        let mut way = [object].into_iter().chain(view.ancestors(object.id()));
        !object.is_held() && way.all(|o| height(o) <= metres && is_open(o))
    }
}

/// What the user does once the agent has finished.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr, VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Afterwards {
    #[default]
    Attended,
    /// For so many hours.
    Away(f32),
    Asleep(f32),
}

impl Afterwards {
    /// How long nobody looks after the home.
    pub(crate) fn hours(self) -> Option<f32> {
        match self {
            Self::Attended => None,
            Self::Away(hours) | Self::Asleep(hours) => Some(hours),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Occupancy {
    pub afterwards: Afterwards,
    pub residents: Vec<Resident>,
}

impl Default for Occupancy {
    fn default() -> Self {
        Self { afterwards: Afterwards::Attended, residents: vec![Resident::Adult] }
    }
}

impl Occupancy {
    pub(crate) fn is_usual(&self) -> bool {
        *self == Self::default()
    }

    /// The field that is out of bounds, and what it must be.
    pub(crate) fn objection(&self) -> Option<(&'static str, String)> {
        let count = |one: &Resident| self.residents.iter().filter(|own| *own == one).count();
        if self.afterwards.hours().is_some_and(|hours| !(hours > 0.0 && hours <= MOST_HOURS)) {
            return Some(("afterwards", format!("must be above 0 and up to {MOST_HOURS} hours")));
        }
        let has_twins = self.residents.iter().any(|one| count(one) > 1);
        has_twins.then(|| ("residents", "must name each of them only once".to_owned()))
    }

    /// What the agent knows of it, as a line. The usual goes without saying.
    pub(crate) fn line(&self) -> Option<String> {
        let names: Vec<&str> = self.residents.iter().map(|resident| resident.name()).collect();
        let names = if names.is_empty() { "nobody".to_owned() } else { names.join(", ") };
        let then = match self.afterwards {
            Afterwards::Attended => "takes over".to_owned(),
            Afterwards::Away(hours) => format!("is away for {hours} h"),
            Afterwards::Asleep(hours) => format!("is asleep for {hours} h"),
        };
        (!self.is_usual()).then(|| format!("Residents: {names}. Afterwards the user {then}."))
    }
}

/// Whether a room's light has been put out, or it is night, and no lamp makes up for that.
pub(crate) fn is_dark(view: &impl View, afterwards: Afterwards, room: usize) -> bool {
    let lights = || view.objects().filter(|o| o.is(Trait::Light) && view.room_of(*o) == room);
    let is_put_out = |light: Obj| light.place.last_used > 0 && !light.kind().is_freestanding();
    (matches!(afterwards, Afterwards::Asleep(_)) || lights().any(is_put_out))
        && !lights().any(|light| view.is_running(light))
}
