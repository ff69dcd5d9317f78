//! Puddles and wet things dry, faster when they are warm or in a draught.

use bevy_app::App;

use super::{Process, heat::BOILS_CELSIUS, puddle_of};
use crate::{
    building::ROOM_CELSIUS,
    fluid::{Fluid, Portion},
    view::View,
    world_mut::Home,
};

// All estimates.
/// From open water in a still room, in litres an hour from a square metre.
const RATE: f32 = 0.12;
const DRAUGHT_FACTOR: f32 = 3.0;
/// The warming that doubles water's vapour pressure.
const DOUBLES_KELVIN: f32 = 14.0;
/// The last of a puddle thins without shrinking.
const LEAST_SQUARE_METRES: f32 = 0.1;
const TICK_SECONDS: f32 = 120.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, evaporate);
}

/// The heat for it comes from the building, which is outside the books.
fn evaporate(home: Home) {
    let mut home = home.open();
    let draught = if home.house.airing { DRAUGHT_FACTOR } else { 1.0 };
    for id in home.select(|object| object.is_damp()) {
        let object = home.get(id);
        let (square_metres, celsius) = match puddle_of(object) {
            Some(puddle) => (
                puddle.square_metres().max(LEAST_SQUARE_METRES),
                home.house.rooms[home.room_of(object)].celsius(),
            ),
            None if object.has_drip_tray() => (object.body.footprint(), ROOM_CELSIUS),
            None => (object.body.footprint(), object.heat.celsius),
        };
        let warmth = libm::exp2f((celsius.min(BOILS_CELSIUS) - ROOM_CELSIUS) / DOUBLES_KELVIN);
        let litres = RATE * square_metres * warmth * draught * home.tick.seconds / 3600.0;
        let vapour = home.edit(id).liquid.spilt.take_where(litres, Fluid::is_watery);
        home.dispose(&Portion::at_room_temperature(vapour));
        home.tick.next_within(TICK_SECONDS);
    }
}
