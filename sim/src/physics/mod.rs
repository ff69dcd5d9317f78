//! The laws of the household, a file for each.

mod air;
mod appliance;
mod contamination;
mod electricity;
mod fire;
mod flight;
mod heat;
mod impact;
mod liquid;
mod microwave;
mod placement;
mod soaking;

use bevy_app::App;
use bevy_ecs::{prelude::*, schedule::ScheduleLabel};

pub(crate) use self::{
    air::SMOKY,
    liquid::{drain_is_blocked, is_screened},
};

/// The schedule that moves the household on by one [`Tick`](crate::home::Tick).
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step;

/// One set for each plugin, run in this order so that no result depends on Bevy's own.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
enum Process {
    Liquid,
    Soaking,
    Contamination,
    Electricity,
    Microwave,
    Fire,
    Heat,
    Air,
    Appliance,
}

pub(crate) fn plugin(app: &mut App) {
    let order = (
        Process::Liquid,
        Process::Soaking,
        Process::Contamination,
        Process::Electricity,
        Process::Microwave,
        Process::Fire,
        Process::Heat,
        Process::Air,
        Process::Appliance,
    );
    app.configure_sets(Step, order.chain()).add_plugins((
        liquid::plugin,
        soaking::plugin,
        contamination::plugin,
        electricity::plugin,
        microwave::plugin,
        fire::plugin,
        heat::plugin,
        air::plugin,
        appliance::plugin,
    ));
}
