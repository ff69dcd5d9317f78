//! Switches, knobs and timers.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{Process, Step};
use crate::{home::Home, kind::Works, object::Id, view::View};

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Step, run_timers.in_set(Process::Appliance));
}

fn run_timers(mut home: Home) {
    for id in home.select(|object| object.controls.on && object.kind().works.is_some()) {
        let object = home.get(id);
        let Some(seconds) = object.kind().works.and_then(Works::timer_seconds) else { continue };
        let ran_millis = home.room.millis.saturating_sub(object.controls.on_since_millis);
        home.tick.busy = true;
        if ran_millis as f32 >= seconds * 1000.0 {
            home.switch(id, false);
        }
    }
}

impl Home<'_, '_> {
    /// Switches an object together with its knobs, so that they always agree.
    pub(crate) fn switch(&mut self, id: Id, on: bool) {
        let knobs =
            self.select(|o| o.kind().works == Some(Works::Knob) && o.identity.link == Some(id));
        let now = self.room.millis;
        for id in knobs.into_iter().chain([id]) {
            let mut controls = self.edit(id).controls;
            if controls.on != on {
                controls.on = on;
                controls.on_since_millis = now;
            }
        }
    }
}
