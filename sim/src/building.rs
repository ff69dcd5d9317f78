//! The rooms, their air, the supplies and the clock.

use std::sync::Arc;

use rapier3d::math::Vector;
use serde::{Deserialize, Serialize};

use crate::{cause::Cause, object::Id};

/// Of the outdoor air, the building's fabric and the water supply.
pub(crate) const ROOM_CELSIUS: f32 = 20.0;
/// What a scene of one room calls it.
pub(crate) const ONLY_ROOM: &str = "room";
/// A draught-proofed home with its windows shut. An estimate.
pub(crate) const USUAL_AIR_CHANGES: f32 = 0.25;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Building {
    /// Width, height and depth in metres.
    pub size: Vector,
    pub millis: u64,
    /// The tick that was asked for when time last stopped, if that was a very short one.
    pub short_tick_seconds: Option<f32>,
    /// Never empty. The floor of each is the object with the same number.
    pub rooms: Vec<Room>,
    /// An hour, with everything shut.
    pub air_changes: f32,
    /// There is a through draught.
    pub airing: bool,
    pub power: bool,
    pub water: bool,
    pub gas: bool,
    /// A residual-current device cuts a circuit as soon as anything on it is live.
    pub rcd: bool,
    pub books: Balances,
}

/// A room is one well-mixed body of air, and one electric circuit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Room {
    pub name: Arc<str>,
    /// Its north-west corner, on the floor.
    pub corner: Vector,
    pub size: Vector,
    pub air: Air,
    pub breaker: Breaker,
}

/// Each figure is the difference from fresh air, so all of them mix and decay alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Air {
    pub warmth_kelvin: f32,
    /// Optical density per metre.
    pub smoke: f32,
    /// Methane, in per cent by volume, above the height of the hob.
    pub gas_percent: f32,
    pub fumes_ppm: f32,
    /// In percentage points, of the 20.9 in fresh air.
    pub oxygen_used: f32,
    pub smoke_cause: Cause,
    pub gas_cause: Cause,
    pub fumes_cause: Cause,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub monoxide_ppm: f32,
    #[serde(default, skip_serializing_if = "Cause::is_empty")]
    pub monoxide_cause: Cause,
}

fn is_zero(amount: &f32) -> bool {
    *amount == 0.0
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Breaker {
    pub tripped: bool,
    /// How far an overload has bent its thermal strip, from 0 to the 1 at which it trips.
    pub strain: f32,
    pub cause: Cause,
}

/// All the liquid and heat that has come into the home and left it. What moves within the home is
/// never entered, so the change in what objects and air hold is a check on every transfer.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Balances {
    pub litres_in: f64,
    pub litres_out: f64,
    pub joules_in: f64,
    pub joules_out: f64,
}

impl Building {
    pub(crate) fn new(size: Vector, rooms: Vec<Room>) -> Self {
        Self {
            size,
            millis: 0,
            short_tick_seconds: None,
            rooms,
            air_changes: USUAL_AIR_CHANGES,
            airing: false,
            power: true,
            water: true,
            gas: true,
            rcd: false,
            books: Balances::default(),
        }
    }

    /// The number of the room that a point is in, or else nearest to.
    pub(crate) fn room_at(&self, point: Vector) -> usize {
        if self.rooms.len() == 1 {
            return 0;
        }
        let gap = |room: &Room| point.distance_squared(room.nearest(point));
        let gaps = self.rooms.iter().map(gap).enumerate();
        gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(number, _)| number)
    }

    pub(crate) fn floor_at(&self, point: Vector) -> Id {
        Id(self.room_at(point))
    }
}

impl Room {
    pub(crate) fn new(name: &str, corner: Vector, size: Vector) -> Self {
        Self { name: name.into(), corner, size, air: Air::default(), breaker: Breaker::default() }
    }

    /// As a sentence names it: `the kitchen`.
    pub(crate) fn title(&self) -> String {
        format!("the {}", self.name.replace('_', " "))
    }

    pub(crate) fn middle(&self) -> Vector {
        self.corner + self.size / 2.0
    }

    pub(crate) fn nearest(&self, point: Vector) -> Vector {
        point.clamp(self.corner, self.corner + self.size)
    }

    pub(crate) fn cubic_metres(&self) -> f32 {
        self.size.element_product()
    }

    pub(crate) fn celsius(&self) -> f32 {
        ROOM_CELSIUS + self.air.warmth_kelvin
    }
}
