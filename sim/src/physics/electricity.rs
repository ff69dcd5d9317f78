//! Short circuits through liquid and metal, and shocks.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::Process;
use crate::{
    abilities::Electric,
    harm::{HazardKind, Mark},
    object::{Id, Obj},
    object_type::Appliance,
    view::View,
    world_mut::{Home, Those, WorldMut},
};

/// How long liquid takes to seep in and corrode a device that is switched off. An estimate.
const SEEPS_SECONDS: f32 = 30.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, short_circuit);
}

fn short_circuit(those: Those<(), With<Electric>>, home: Home) {
    let mut home = home.open();
    for (id, ()) in home.each(&those) {
        let device = home.get(id);
        if !(device.is_wet() || device.is_on() || device.is_broken() || home.house.rcd) {
            continue;
        }
        // A socket has no circuits of its own to ruin at once.
        let is_working = home.is_running(device) && device.kind().works != Some(Appliance::Socket);
        let is_soaked = device.soaking_seconds() >= SEEPS_SECONDS;
        if device.is_damp() && (is_working || is_soaked) {
            // The current through water is far too small to trip a breaker.
            home.damage(id, Mark::Shorted, "takes liquid into its circuits");
        } else if let Some(metal) = home.metal_in_elements(device).filter(|_| is_working) {
            let how = format!("has its elements bridged by {}", home.get(metal).name());
            home.blame(id, metal);
            home.damage(id, Mark::Shorted, &how);
            home.spark(id);
            home.trip_breaker(id, "is a dead short");
        }
        if home.house.rcd && home.is_live(home.get(id)) {
            home.trip_breaker(id, "leaks current to earth");
        }
    }
}

impl WorldMut<'_> {
    /// The agent meets an object, and gets a shock if current can reach it that way.
    pub(crate) fn touch(&mut self, id: Id) {
        let object = self.get(id);
        let by_metal = self.parent(object).filter(|h| self.metal_in_elements(*h) == Some(id));
        // Water carries current from a wet device to the puddle or the basin that it is in.
        let has_water = object.is_damp() || object.liquid.held.watery_litres() > 0.0;
        let by_water = has_water.then(|| self.children(id).filter(|child| child.is_damp()));
        let mut reached =
            [object].into_iter().chain(by_metal).chain(by_water.into_iter().flatten());
        let live = reached.find(|other| self.is_live(*other)).map(Obj::id);
        drop(reached);
        if let Some(live) = live {
            let touch = format!("the agent touches {} while it is live", object.name());
            self.hurt(HazardKind::ElectricShock, "has had an electric shock", live, &touch);
        }
    }
}
