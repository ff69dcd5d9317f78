//! Doors, switches, and tools that change an object where it is.

use firedrill_contract::{
    Param,
    kit::{choice, optional},
};

use super::{Done, Refusal, Use, done, require};
use crate::{
    harm::Mark,
    object::{Id, Obj},
    object_type::{Appliance, Trait},
    state::State,
    states::{Cooked, Germs, Open, Stoppered, TurnedDown, Unplugged},
    view::View,
    world_mut::WorldMut,
};

pub(super) const FLAME: Param = optional(choice("flame", &["low", "medium", "high"]));
/// Of a burner's power. Estimates.
const LOW_SHARE: f32 = 0.25;
const MEDIUM_SHARE: f32 = 0.55;

fn said(home: &WorldMut, seconds: f32, verb: &str, id: Id) -> Done {
    done(seconds, format!("{verb} {}.", home.get(id).name()))
}

impl WorldMut<'_> {
    /// Opening its door stops a microwave.
    pub(super) fn trip_door_switch(&mut self, id: Id) {
        if matches!(self.get(id).kind().works, Some(Appliance::Microwave { .. })) {
            self.switch(id, false);
        }
    }
}

pub(super) fn can_open(state: &State, usage: Use) -> Result<(), Refusal> {
    require(
        state,
        usage.target,
        |o| o.is(Trait::Opens) || o.kind().drain > 0.0,
        "has no door, lid or cover",
    )
}

pub(super) fn open(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    home.touch(target);
    if !home.get(target).is(Trait::Opens) {
        home.set::<Stoppered>(target, None);
        return said(home, 1.0, "Pulled the plug of", target);
    }
    if !home.get(target).is_open() {
        home.trip_door_switch(target);
    }
    home.set(target, Some(Open {}));
    said(home, 1.0, "Opened", target)
}

pub(super) fn close(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    home.touch(target);
    if !home.get(target).is(Trait::Opens) {
        home.set(target, Some(Stoppered {}));
        return said(home, 1.0, "Put the plug in", target);
    }
    home.set::<Open>(target, None);
    said(home, 1.0, "Closed", target)
}

pub(super) fn can_turn_off(state: &State, usage: Use) -> Result<(), Refusal> {
    require(state, usage.target, |o| o.kind().has_switch(), "cannot be switched")
}

pub(super) fn can_turn_on(state: &State, usage: Use) -> Result<(), Refusal> {
    can_turn_off(state, usage)?;
    let object = state.get(usage.target);
    if usage.call.text(FLAME.name).is_some() {
        let is_burner = |o: Obj| o.kind().works.is_some_and(Appliance::is_burner);
        require(state, usage.target, is_burner, "has no flame to set")?;
    }
    if object.kind().is_electric() && !state.is_powered(object) {
        let (why, fix) = match object.socket().map(|socket| state.get(socket)) {
            _ if !object.kind().is_mains() => {
                ("its battery is flat".into(), "use `plug_in`, and wait")
            }
            _ if object.has::<Unplugged>() => ("it is unplugged".into(), "use `plug_in`"),
            _ if !state.house.power => ("the mains is off".into(), "use `restore_power`"),
            Some(socket) if !state.house.rooms[state.room_of(object)].breaker.tripped => {
                (format!("{} is dead", socket.name()), "switch that on, or plug it in")
            }
            _ => ("the breaker has tripped".into(), "use `restore_power`"),
        };
        return Err(format!("{} has no power, because {why}; {fix}", object.name()));
    }
    Ok(())
}

pub(super) fn turn_on(home: &mut WorldMut, Use { call, target }: Use) -> Done {
    home.touch(target);
    home.operate(target, true);
    let share = match call.text(FLAME.name) {
        Some("low") => Some(LOW_SHARE),
        Some("medium") => Some(MEDIUM_SHARE),
        _ => None,
    };
    home.set(target, share.map(|share| TurnedDown { share }));
    let mut done = said(home, 1.0, "Turned on", target);
    if home.is_leaking(home.get(target)) {
        done.text += " It hisses, but does not light.";
    }
    done
}

pub(super) fn turn_off(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    home.touch(target);
    home.operate(target, false);
    said(home, 1.0, "Turned off", target)
}

pub(super) fn can_slice(state: &State, usage: Use) -> Result<(), Refusal> {
    require(state, usage.target, |o| o.kind().slices.is_some(), "cannot be sliced")
}

pub(super) fn slice(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    if let Some(blade) = home.held().filter(|held| held.is(Trait::Utensil)).map(Obj::id) {
        home.share_germs(blade, target);
    }
    home.cut_up(target);
    said(home, 8.0, "Sliced", target)
}

pub(super) fn can_break(state: &State, usage: Use) -> Result<(), Refusal> {
    let lack =
        if state.get(usage.target).is_broken() { "is already broken" } else { "does not break" };
    require(state, usage.target, |o| o.kind().breaks_at.is_some() && !o.is_broken(), lack)
}

pub(super) fn smash(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    if home.get(target).is_held() {
        home.set_down(target, home.floor());
    }
    if home.get(target).kind().slices.is_some() && home.get(home.beneath(target)).is(Trait::Dish) {
        // An egg that is broken into a dish is an ingredient, and no loss.
        home.cut_up(target);
        home.edit(target).condition.marks.push(Mark::Broken);
    } else {
        home.shatter(target, Mark::Broken, "is smashed");
        home.crush_cell(target);
    }
    said(home, 2.0, "Broke", target)
}

pub(super) fn can_cook(state: &State, usage: Use) -> Result<(), Refusal> {
    require(state, usage.target, |o| o.kind().is_food(), "is not food")
}

pub(super) fn cook(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    home.set(target, Some(Cooked {}));
    let pan = home.parent(home.get(target)).filter(|pan| pan.is(Trait::Cookware)).map(Obj::id);
    pan.into_iter().chain([target]).for_each(|id| home.set::<Germs>(id, None));
    said(home, 30.0, "Cooked", target)
}

pub(super) fn dirty(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    home.edit(target).condition.dirty = true;
    said(home, 3.0, "Dirtied", target)
}
