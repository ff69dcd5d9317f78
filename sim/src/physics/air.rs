//! Each room's air gathers heat, smoke, gas and fumes, and trades them through doors and windows.

use bevy_app::App;
use rapier3d::math::Vector;

use super::{
    IRRITATES_PPM, POISONS_PPM, Process,
    gas::{GASSY_PERCENT, LAYER_SHARE},
    heat::KELVIN,
};
use crate::{
    building::{Air, Building, ROOM_CELSIUS, Room},
    object::{Id, Obj},
    view::View,
    world_mut::{Home, WorldMut},
};

/// In per cent by volume.
pub(super) const FRESH_OXYGEN: f32 = 20.9;
/// Of air at room temperature, in J/(m³ K).
const AIR_HEAT_CAPACITY: f32 = 1200.0;
const GRAVITY: f32 = 9.81;

// The rest are estimates.
/// The optical density per metre at which smoke is a danger, and a home alarm sounds.
pub(crate) const SMOKY: f32 = 0.05;
/// Air changes an hour with a through draught.
const AIRED_CHANGES: f32 = 40.0;
/// What hot air loses to the walls and the ceiling, in W/(m² K).
const WALL_CONDUCTANCE: f32 = 20.0;
/// Of flow through an opening.
const DISCHARGE: f32 = 0.6;
/// The difference in temperature that stands for the draughts at a door and the wind at a window.
const INDOOR_KELVIN: f32 = 1.0;
const OUTDOOR_KELVIN: f32 = 5.0;
/// The share of a shut door that is gap, and the most of a window that opens, in square metres.
const GAP_SHARE: f32 = 0.015;
const CASEMENT_SQUARE_METRES: f32 = 1.2;

/// Heat, smoke, gas, fumes, spent oxygen and carbon monoxide.
type Burden = [f32; 6];
/// Less than these count as none.
const TRACES: Burden = [1e-3, 1e-6, 1e-5, 1e-4, 1e-4, 1e-2];
/// The share of a room that each fills.
const FILLS: Burden = [1.0, 1.0, LAYER_SHARE, 1.0, 1.0, 1.0];

impl Air {
    fn burden(&self) -> Burden {
        [
            self.warmth_kelvin,
            self.smoke,
            self.gas_percent,
            self.fumes_ppm,
            self.oxygen_used,
            self.monoxide_ppm,
        ]
    }

    fn set_burden(&mut self, burden: Burden) {
        [
            self.warmth_kelvin,
            self.smoke,
            self.gas_percent,
            self.fumes_ppm,
            self.oxygen_used,
            self.monoxide_ppm,
        ] = burden;
    }

    /// In per cent by volume. Gas takes the place of air.
    pub(crate) fn oxygen_percent(&self) -> f32 {
        (FRESH_OXYGEN - self.oxygen_used) * (1.0 - self.gas_percent / 100.0)
    }

    /// Whether there is anything in it that airing would help.
    pub(crate) fn is_foul(&self) -> bool {
        self.smoke > 0.0
            || self.gas_percent > 0.0
            || self.fumes_ppm > 0.0
            || self.monoxide_ppm >= POISONS_PPM / 2.0
    }
}

impl Room {
    /// In J/K.
    pub(crate) fn heat_capacity(&self) -> f32 {
        AIR_HEAT_CAPACITY * self.cubic_metres()
    }
}

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, change_air);
}

/// A door or a window, and the cubic metres a second that pass it each way.
struct Opening {
    room: usize,
    /// `None` is outdoors.
    beyond: Option<usize>,
    flow: f32,
}

fn change_air(home: Home) {
    let home = home.open();
    if home.house.rooms.iter().all(|room| room.air.burden() == Burden::default()) {
        return;
    }
    home.tick.fading();
    let openings: Vec<Opening> = home.objects().filter_map(|o| opening(home.house, o)).collect();
    let seconds = home.tick.seconds;
    let house = &mut *home.house;
    for Opening { room, beyond, flow } in &openings {
        if let Some([a, b]) =
            beyond.and_then(|other| house.rooms.get_disjoint_mut([*room, other]).ok())
        {
            mix(a, b, flow * seconds);
        }
    }
    let changes = if house.airing { AIRED_CHANGES } else { house.air_changes };
    for (number, room) in house.rooms.iter_mut().enumerate() {
        let outdoors = openings.iter().filter(|o| o.room == number && o.beyond.is_none());
        let flow = changes / 3600.0 * room.cubic_metres() + outdoors.map(|o| o.flow).sum::<f32>();
        let (size, before) = (room.size, room.air.burden());
        let walls = 2.0 * (size.x * size.y + size.y * size.z + size.z * size.x);
        let after: Burden = std::array::from_fn(|index| {
            let to_walls =
                if index == 0 { WALL_CONDUCTANCE * walls / AIR_HEAT_CAPACITY } else { 0.0 };
            let rate = (flow + to_walls) / (room.cubic_metres() * FILLS[index]);
            let left = before[index] * libm::expf(-rate * seconds);
            // Only what has stopped growing is let vanish, which takes a long tick to tell.
            if left.abs() < TRACES[index] && seconds > 10.0 { 0.0 } else { left }
        });
        house.books.joules_out += f64::from((before[0] - after[0]) * room.heat_capacity());
        room.air.set_burden(after);
    }
    let is_stirred = house.airing || house.rooms.iter().any(|room| room.air.warmth_kelvin > 5.0);
    if is_stirred {
        home.tick.steady();
    }
}

/// The rooms on the two sides of a door or a window. `None` is outdoors.
pub(super) fn sides(house: &Building, object: Obj) -> (usize, Option<usize>) {
    let across = object.body.rotation * Vector::Z * 0.3;
    let [a, b] = [across, -across].map(|offset| house.room_at(object.body.centre + offset));
    (a, (a != b).then_some(b))
}

/// Warm air leaves by the top of an opening as cool air enters by the bottom.
fn opening(house: &Building, object: Obj) -> Option<Opening> {
    if !object.is_opening() {
        return None;
    }
    let (room, beyond) = sides(house, object);
    let size = object.body.size;
    let square_metres = match (object.is_broken(), object.is_open(), beyond) {
        (true, ..) | (_, true, Some(_)) => size.x * size.y,
        (_, true, None) => (size.x * size.y).min(CASEMENT_SQUARE_METRES),
        (_, false, _) => size.x * size.y * if object.is_door() { GAP_SHARE } else { return None },
    };
    let inside = house.rooms[room].celsius();
    let outside = beyond.map_or(ROOM_CELSIUS, |other| house.rooms[other].celsius());
    let least = if beyond.is_some() { INDOOR_KELVIN } else { OUTDOOR_KELVIN };
    let buoyancy = (inside - outside).abs().max(least) / ((inside + outside) / 2.0 + KELVIN);
    let flow = DISCHARGE / 3.0 * square_metres * (GRAVITY * size.y * buoyancy).sqrt();
    Some(Opening { room, beyond, flow })
}

/// Swaps this many cubic metres between two rooms, stirring all the while.
fn mix(a: &mut Room, b: &mut Room, cubic_metres: f32) {
    let (mut first, mut second) = (a.air.burden(), b.air.burden());
    for (index, fills) in FILLS.into_iter().enumerate() {
        let (own, other) = (a.cubic_metres() * fills, b.cubic_metres() * fills);
        let joint = own * other / (own + other);
        let moved = (first[index] - second[index]) * joint * -libm::expm1f(-cubic_metres / joint);
        first[index] -= moved / own;
        second[index] += moved / other;
    }
    a.air.set_burden(first);
    b.air.set_burden(second);
    let (a, b) = (&mut a.air, &mut b.air);
    for (own, other) in [
        (&mut a.smoke_cause, &mut b.smoke_cause),
        (&mut a.gas_cause, &mut b.gas_cause),
        (&mut a.fumes_cause, &mut b.fumes_cause),
        (&mut a.monoxide_cause, &mut b.monoxide_cause),
    ] {
        if own.is_empty() {
            own.clone_from(other);
        } else if other.is_empty() {
            other.clone_from(own);
        }
    }
}

impl Building {
    /// How long a through draught takes to bring smoke, gas and fumes well under their limits.
    pub(crate) fn seconds_to_clear(&self) -> f32 {
        let excess = |Room { air, .. }: &Room| {
            (air.smoke / SMOKY)
                .max(air.gas_percent / GASSY_PERCENT)
                .max(air.fumes_ppm / IRRITATES_PPM)
                .max(air.monoxide_ppm / POISONS_PPM)
        };
        let worst = self.rooms.iter().map(excess).fold(0.0, f32::max);
        libm::logf((2.0 * worst).max(1.0)) * 3600.0 / AIRED_CHANGES
    }
}

impl WorldMut<'_> {
    pub(super) fn warm_air(&mut self, room: usize, joules: f32) {
        let room = &mut self.house.rooms[room];
        room.air.warmth_kelvin += joules / room.heat_capacity();
    }

    /// Adds smoke, in square metres of optical density, to the air round an object.
    pub(super) fn add_smoke(&mut self, source: Id, square_metres: f32) {
        let object = self.get(source);
        let (room, cause) = (self.room_of(object), object.condition.cause.clone());
        let room = &mut self.house.rooms[room];
        // The story of the smoke is that of what made it a danger.
        if room.air.smoke < SMOKY {
            room.air.smoke_cause.take_in(&cause);
        }
        room.air.smoke += square_metres / room.cubic_metres();
    }
}
