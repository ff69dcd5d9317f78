//! The laws of the household, a file for each. docs/physics.md checks them against the world.

mod air;
mod appliance;
mod battery;
mod chemistry;
mod chilling;
mod circuit;
mod clearance;
mod contamination;
mod electricity;
mod evaporation;
mod exposure;
mod film;
mod fire;
mod flame;
mod flight;
mod gas;
mod germs;
mod heat;
mod heater;
mod impact;
mod landing;
mod liquid;
mod microwave;
mod monoxide;
mod oil;
mod overheating;
mod placement;
mod plumbing;
mod puddle;
mod soaking;
mod spread;
mod toppling;
mod walking;

use bevy_app::App;
use bevy_ecs::{
    prelude::*,
    schedule::{ScheduleLabel, SingleThreadedExecutor},
    system::ScheduleSystem,
};

pub(crate) use self::{
    air::SMOKY,
    chemistry::{IRRITATES_PPM, is_reacting},
    circuit::{drawn_watts, is_overloaded, load_watts, nearest_socket},
    clearance::{clearance_metres, headroom_metres},
    gas::GASSY_PERCENT,
    heat::stored_joules,
    monoxide::POISONS_PPM,
    oil::SMOKES_CELSIUS,
    plumbing::{drain_is_blocked, is_screened},
    puddle::{SLIPPERY, friction, puddle_of},
    toppling::is_unsteady,
};

/// The schedule that moves the household on by one [`Tick`](crate::tick::Tick).
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LawStep;

/// Every plugin's systems are in a set of their own. The sets run in the order of [`PLUGINS`], so no
/// result depends on Bevy's own.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Process(usize);

impl Process {
    /// The process of a program's own law. These come after the built-in ones.
    pub(crate) fn added(number: usize) -> Self {
        Self(PLUGINS.len() + number)
    }

    /// Adds the systems that apply some laws in every tick, one after another.
    pub(crate) fn add_laws<M>(
        self,
        app: &mut App,
        laws: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) {
        app.add_systems(LawStep, laws.chain().in_set(self));
        app.configure_sets(LawStep, self.before(Self(self.0 + 1)));
    }
}

/// Liquid moves, heat is given and passed on, things suffer from it, and then the air carries it off.
const PLUGINS: &[fn(&mut App, Process)] = &[
    plumbing::plugin,
    puddle::plugin,
    evaporation::plugin,
    soaking::plugin,
    chemistry::plugin,
    contamination::plugin,
    electricity::plugin,
    circuit::plugin,
    battery::plugin,
    microwave::plugin,
    heater::plugin,
    clearance::plugin,
    flame::plugin,
    fire::plugin,
    spread::plugin,
    heat::plugin,
    chilling::plugin,
    oil::plugin,
    overheating::plugin,
    germs::plugin,
    gas::plugin,
    monoxide::plugin,
    air::plugin,
    exposure::plugin,
    appliance::plugin,
];

pub(crate) fn plugin(app: &mut App) {
    let mut schedule = Schedule::new(LawStep);
    schedule.set_executor(SingleThreadedExecutor::new());
    app.add_schedule(schedule);
    for (number, plugin) in PLUGINS.iter().enumerate() {
        plugin(app, Process(number));
    }
}
