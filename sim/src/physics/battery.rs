//! Batteries run down, and a lithium cell that is crushed or heated runs away.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::Process;
use crate::{
    abilities::Battery,
    harm::Mark,
    object::{Id, Obj},
    object_type::Trait,
    states::{Charging, Discharged, On, Swollen},
    view::View,
    world_mut::{Home, Those, WorldMut},
};

// Estimates. Real delays run from seconds to days.
const CRUSHED_SECONDS: f32 = 120.0;
const HEATED_SECONDS: f32 = 15.0;
/// From flat to full. An estimate.
const CHARGES_SECONDS: f32 = 7200.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, (charge, run_down, run_away));
}

fn charge(those: Those<&Battery, (With<Charging>, With<Discharged>)>, home: Home) {
    let mut home = home.open();
    if !home.house.power {
        return;
    }
    for (id, battery) in home.each(&those) {
        let gained = battery.watt_hours * home.tick.seconds / CHARGES_SECONDS;
        let watt_hours = used_watt_hours(home.get(id)) - gained;
        home.set(id, (watt_hours > 0.0).then_some(Discharged { watt_hours }));
        home.tick.next_within(CHARGES_SECONDS);
    }
}

fn used_watt_hours(device: Obj) -> f32 {
    device.state::<Discharged>().map_or(0.0, |used| used.watt_hours)
}

fn run_down(those: Those<&Battery, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, &Battery { watt_hours: full }) in home.each(&those) {
        let (device, watts) = (home.get(id), home.get(id).kind().watts);
        if device.has::<Charging>() && home.house.power {
            continue;
        }
        let used = used_watt_hours(device) + watts * home.tick.seconds / 3600.0;
        home.set(id, (used > 0.0).then_some(Discharged { watt_hours: used.min(full) }));
        if used >= full {
            home.switch(id, false);
        } else if watts > 0.0 {
            home.tick.next_within(1.0 + (full - used) / watts * 3600.0);
        }
    }
}

fn run_away(those: Those<(), With<Swollen>>, home: Home) {
    let mut home = home.open();
    for (id, ()) in home.each(&those) {
        let left =
            home.get(id).state::<Swollen>().map(|cell| cell.seconds_left - home.tick.seconds);
        let left = left.filter(|left| *left > 0.0);
        home.set(id, left.map(|seconds_left| Swollen { seconds_left }));
        match left {
            Some(seconds) => home.tick.next_within(seconds.min(5.0)),
            None => {
                home.shatter(id, Mark::Burst, "has its cell run away");
                home.damage(id, Mark::Burst, "has its cell run away");
                home.set_alight(id);
            }
        }
    }
}

impl WorldMut<'_> {
    pub(crate) fn crush_cell(&mut self, id: Id) {
        self.start_runaway(id, CRUSHED_SECONDS, "has its cell crushed");
    }

    pub(super) fn overheat_cell(&mut self, id: Id) {
        self.start_runaway(id, HEATED_SECONDS, "has its cell overheated");
    }

    fn start_runaway(&mut self, id: Id, seconds: f32, how: &str) {
        let object = self.get(id);
        let is_sooner = object.state::<Swollen>().is_none_or(|cell| seconds < cell.seconds_left);
        if object.is(Trait::Lithium) && !object.has_mark(Mark::Burst) && is_sooner {
            self.note(id, how);
            self.set(id, Some(Swollen { seconds_left: seconds }));
            self.tick.brisk();
        }
    }
}
