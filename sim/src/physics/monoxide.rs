//! A gas burner uses up the room's oxygen, and gives off more carbon monoxide as that runs short.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::Process;
use crate::{
    abilities::{Burner, Electric},
    states::On,
    view::View,
    world_mut::{Home, Those},
};

/// A home alarm must sound within four hours at this, by UL 2034.
pub(crate) const POISONS_PPM: f32 = 70.0;
/// A milligram of carbon monoxide in a cubic metre of air at room temperature, in ppm.
const PPM_PER_MILLIGRAM: f32 = 0.86;

// The rest are estimates.
/// From a well-kept hob in fresh air, and how many times more a flame gives when it is nearly out.
const MILLIGRAMS_PER_JOULE: f32 = 5e-5;
const STARVED_FACTOR: f32 = 10.0;
/// A flame that is this weak lifts off its burner.
const LIFTS_VIGOUR: f32 = 0.1;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, burn_gas);
}

fn burn_gas(those: Those<&Burner, (With<On>, Without<Electric>)>, home: Home) {
    let mut home = home.open();
    for (id, Burner { watts }) in home.running(&those) {
        let burner = home.get(id);
        let (joules, vigour) =
            (watts * burner.flame_share() * home.tick.seconds, home.vigour(burner));
        let milligrams = joules * MILLIGRAMS_PER_JOULE * (1.0 + STARVED_FACTOR * (1.0 - vigour));
        let (room, cause) = (home.room_of(burner), burner.condition.cause.clone());
        let room = &mut home.house.rooms[room];
        if room.air.monoxide_ppm < POISONS_PPM {
            room.air.monoxide_cause.take_in(&cause);
        }
        room.air.monoxide_ppm += milligrams * PPM_PER_MILLIGRAM / room.cubic_metres();
        home.use_oxygen(id, joules);
        if vigour <= LIFTS_VIGOUR {
            home.douse(id);
        }
    }
}
