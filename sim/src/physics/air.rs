//! The room's air, as one well-mixed volume that gathers smoke and heat and slowly loses them.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{Process, Step};
use crate::{
    home::Tick,
    state::{ROOM_CELSIUS, Room},
};

/// The optical density per metre at which smoke is a danger. Home alarms sound at about this.
pub(crate) const SMOKY: f32 = 0.05;

/// Air changes an hour, for a shut room and for one with a through draught. Estimates.
const SHUT_CHANGES: f32 = 0.5;
const AIRED_CHANGES: f32 = 40.0;
/// Of air at room temperature, in J/(m³ K).
const AIR_HEAT_CAPACITY: f32 = 1200.0;
/// What hot air loses to the walls and the ceiling, in W/(m² K). An estimate.
const WALL_CONDUCTANCE: f32 = 15.0;
/// The smoke of a kilogram of mixed household fuel, in square metres. An estimate.
const SMOKE_PER_KG: f32 = 250.0;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Step, change_air.in_set(Process::Air));
}

fn change_air(mut room: ResMut<Room>, mut tick: ResMut<Tick>) {
    if room.smoke == 0.0 && room.celsius == ROOM_CELSIUS {
        return;
    }
    tick.busy = true;
    let fresh = if room.airing { AIRED_CHANGES } else { SHUT_CHANGES } / 3600.0;
    let size = room.size;
    let walls = 2.0 * (size.x * size.y + size.y * size.z + size.z * size.x);
    let cooling = fresh + WALL_CONDUCTANCE * walls / (AIR_HEAT_CAPACITY * room.volume());
    let smoke = room.smoke * libm::expf(-fresh * tick.seconds);
    let excess = (room.celsius - ROOM_CELSIUS) * libm::expf(-cooling * tick.seconds);
    room.smoke = if smoke > 1e-6 { smoke } else { 0.0 };
    room.celsius = ROOM_CELSIUS + if excess > 1e-3 { excess } else { 0.0 };
}

impl Room {
    fn volume(&self) -> f32 {
        self.size.element_product()
    }

    /// Takes up the smoke and the heat of what has burnt.
    pub(super) fn absorb(&mut self, burnt_kg: f32, joules: f32) {
        const FLAME_CELSIUS: f32 = 900.0;
        self.smoke += burnt_kg * SMOKE_PER_KG / self.volume();
        let warmer = self.celsius + joules / (AIR_HEAT_CAPACITY * self.volume());
        self.celsius = warmer.min(FLAME_CELSIUS);
    }

    /// How long a through draught takes to bring the smoke well under [`SMOKY`].
    pub(crate) fn seconds_to_clear(&self) -> f32 {
        libm::logf((self.smoke / (SMOKY / 2.0)).max(1.0)) * 3600.0 / AIRED_CHANGES
    }
}
