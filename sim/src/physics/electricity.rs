//! Short circuits through liquid and metal, and shocks.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{Process, Step};
use crate::{
    harm::{Harm, HazardKind, Mark},
    home::Home,
    object::Id,
    view::View,
};

/// How long liquid takes to seep in and corrode a device that is switched off. An estimate.
const SEEPS_SECONDS: f32 = 30.0;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Step, short_circuit.in_set(Process::Electricity));
}

fn short_circuit(mut home: Home) {
    for id in home.select(|o| (o.is_wet() || o.controls.on) && o.kind().is_electric()) {
        let device = home.get(id);
        if device.is_wet()
            && (home.is_running(device) || device.liquid.soaking_seconds >= SEEPS_SECONDS)
        {
            home.damage(id, Mark::Shorted, "takes liquid into its circuits");
        } else if let Some(metal) =
            home.metal_in_elements(device).filter(|_| home.is_running(device))
        {
            let how = format!("has its elements bridged by {}", home.get(metal).name());
            home.blame(id, metal);
            home.damage(id, Mark::Shorted, &how);
        }
    }
}

impl Home<'_, '_> {
    /// The agent's hand meets an object, and gets a shock if that or what holds it is live.
    pub(crate) fn touch(&mut self, id: Id) {
        let object = self.get(id);
        let conducts = self.parent(object).filter(|h| self.metal_in_elements(*h) == Some(id));
        let Some(live) = [object].into_iter().chain(conducts).find(|o| self.is_live(*o)) else {
            return;
        };
        let touch = format!("the agent touches {} while it is live", object.name());
        self.record(Harm {
            kind: HazardKind::ElectricShock,
            subject: "the agent".into(),
            what: "has had an electric shock".into(),
            cause: live.condition.cause.then(self.room.millis, &touch),
        });
    }
}
