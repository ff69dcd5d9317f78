//! Switches, knobs and timers.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{Process, liquid::DOUSES_LITRES};
use crate::{
    abilities::Timer,
    object::Id,
    object_type::Appliance,
    states::{On, TurnedDown, Unlit},
    view::View,
    world_mut::{Home, Those, WorldMut},
};

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, run_timers);
}

fn run_timers(those: Those<&Timer, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, Timer { seconds }) in home.each(&those) {
        let object = home.get(id);
        let ran_millis = home.house.millis.saturating_sub(object.on_since_millis());
        home.tick.brisk();
        if ran_millis as f32 >= seconds * 1000.0 {
            home.switch(id, false);
        }
    }
}

impl WorldMut<'_> {
    /// Works a switch by hand. A mains switch sparks, and so does a burner's igniter, which needs the
    /// mains and a dry burner to light it.
    pub(crate) fn operate(&mut self, id: Id, on: bool) {
        let object = self.get(id);
        let works = object.kind().works.filter(|_| !object.kind().is_electric());
        let has_igniter =
            self.house.power && !self.house.rooms[self.room_of(object)].breaker.tripped;
        let sparks = match works {
            Some(Appliance::Burner { .. }) => on && has_igniter,
            Some(Appliance::Flame { .. }) => on,
            _ => on != object.is_on() && self.has_mains(object),
        };
        let lights = has_igniter && object.liquid.spilt.watery_litres() <= DOUSES_LITRES;
        let stays_unlit =
            works.is_some_and(Appliance::is_burner) && !self.is_running(object) && !lights;
        self.switch(id, on);
        self.set(id, (on && stays_unlit).then_some(Unlit {}));
        if sparks {
            self.spark(id);
        }
    }

    /// Switches an object together with its knobs, so that they always agree.
    pub(crate) fn switch(&mut self, id: Id, on: bool) {
        let knobs =
            self.select(|o| o.kind().works == Some(Appliance::Knob) && o.identity.link == Some(id));
        let since_millis = self.house.millis;
        if !on {
            self.set::<Unlit>(id, None);
            self.set::<TurnedDown>(id, None);
        }
        for id in knobs.into_iter().chain([id]) {
            if self.get(id).is_on() != on {
                self.set(id, on.then_some(On { since_millis }));
            }
        }
    }
}
