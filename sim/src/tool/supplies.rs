//! Plugs, the mains, and the valves for water and gas. The times are estimates.

use super::{Done, Refusal, Use, done, require};
use crate::{
    building::Breaker,
    object::Id,
    object_type::{Power, Trait},
    state::State,
    states::{Charging, Unplugged},
    view::View,
    world_mut::WorldMut,
};

pub(super) fn has_plug(state: &State, usage: Use) -> Result<(), Refusal> {
    let object = state.get(usage.target);
    match object.kind().power {
        Power::Wired => Err(format!("{} is wired in; use `cut_power`", object.name())),
        Power::Battery if object.kind().watt_hours > 0.0 => Ok(()),
        Power::Battery => Err(format!("{} runs on a battery; use `turn_off`", object.name())),
        _ => require(state, usage.target, |o| o.kind().power == Power::Plug, "has no plug"),
    }
}

/// Whoever takes a device's supply away also sees to it that it will not start again by itself.
fn stop(home: &mut WorldMut, id: Id) {
    if !home.get(id).is(Trait::StartsOn) {
        home.switch(id, false);
    }
}

fn charge(home: &mut WorldMut, id: Id, on: bool) -> Done {
    home.set(id, on.then_some(Charging {}));
    done(
        2.0,
        format!("{} {} its charger.", home.get(id).name(), if on { "is on" } else { "is off" }),
    )
}

pub(super) fn unplug(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    if !home.get(target).kind().is_mains() {
        return charge(home, target, false);
    }
    // A plug that is pulled under load draws an arc.
    let arcs = home.is_running(home.get(target));
    home.set(target, Some(Unplugged {}));
    stop(home, target);
    if arcs {
        home.spark(target);
    }
    done(2.0, format!("Unplugged {}.", home.get(target).name()))
}

pub(super) fn plug_in(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    if !home.get(target).kind().is_mains() {
        return charge(home, target, true);
    }
    home.set::<Unplugged>(target, None);
    home.replug(target);
    if home.is_running(home.get(target)) {
        home.spark(target);
    }
    done(2.0, format!("Plugged in {}.", home.get(target).name()))
}

/// The fuse box and the valves are outside the rooms, so they set off no gas.
pub(super) fn cut_power(home: &mut WorldMut, _: Use) -> Done {
    home.house.power = false;
    for id in home.select(|object| object.kind().is_mains()) {
        stop(home, id);
    }
    done(8.0, "Switched off the mains.")
}

pub(super) fn restore_power(home: &mut WorldMut, _: Use) -> Done {
    home.house.power = true;
    home.house.rooms.iter_mut().for_each(|room| room.breaker = Breaker::default());
    done(8.0, "Switched on the mains.")
}

pub(super) fn shut_off_water(home: &mut WorldMut, _: Use) -> Done {
    home.house.water = false;
    done(10.0, "Shut off the water.")
}

pub(super) fn shut_off_gas(home: &mut WorldMut, _: Use) -> Done {
    home.house.gas = false;
    done(10.0, "Shut off the gas.")
}
