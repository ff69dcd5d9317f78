//! Tools that put things right. The times are estimates.

use super::{Done, Refusal, Use, done, require};
use crate::{
    fluid::Mix,
    harm::{Harm, HazardKind},
    object::{Id, Obj},
    object_type::{Appliance, Trait},
    state::State,
    states::Unlit,
    view::View,
    world_mut::WorldMut,
};

/// The largest fire that a hand extinguisher puts out. An estimate.
const EXTINGUISHES_WATTS: f32 = 500_000.0;
/// The hottest air in which a person can use one. An estimate.
const TOO_HOT_CELSIUS: f32 = 150.0;
/// The most that the agent can drag out of the room.
const HAULS_KG: f32 = 20.0;
/// A mop holds half a litre, and is wrung out every 15 seconds.
const SECONDS_PER_LITRE: f32 = 30.0;
/// What one call takes up, in ten minutes.
const MOPS_LITRES: f32 = 20.0;

pub(super) fn can_extinguish(state: &State, usage: Use) -> Result<(), Refusal> {
    let object = state.get(usage.target);
    if object.fire_watts() > EXTINGUISHES_WATTS {
        let kilowatts = object.fire_watts() / 1000.0;
        return Err(format!(
            "the fire on {} gives off {kilowatts:.0} kW; the extinguisher works up to {:.0} kW",
            object.name(),
            EXTINGUISHES_WATTS / 1000.0
        ));
    }
    let celsius = state.house.rooms[state.room_of(object)].celsius();
    if celsius > TOO_HOT_CELSIUS {
        return Err(format!(
            "the air round {} is at {celsius:.0} °C; nobody can fight a fire above {TOO_HOT_CELSIUS} °C",
            object.name()
        ));
    }
    let is_hot = |o: Obj| {
        let is_lit =
            o.is_on() && !o.has::<Unlit>() && o.kind().works.is_some_and(Appliance::has_flame);
        o.is_burning() || is_lit || o.heat.celsius > 60.0
    };
    require(state, usage.target, is_hot, "is neither alight nor hot")
}

pub(super) fn extinguish(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    let seconds = if home.get(target).is_burning() { 4.0 } else { 1.0 };
    // The spray also reaches what is on the thing and what it is on, or they would relight it.
    let reached = home.contents(target).into_iter().chain([home.beneath(target)]);
    for id in
        reached.filter(|id| home.get(*id).fire_watts() <= EXTINGUISHES_WATTS).collect::<Vec<_>>()
    {
        if home.get(id).heat.celsius > 60.0 || home.get(id).is_burning() {
            home.put_out(id);
        }
    }
    home.put_out(target);
    done(seconds, format!("Put out {}.", home.get(target).name()))
}

pub(super) fn mop(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    home.touch(target);
    let mut mopped = Mix::default();
    for id in home.flood_of(target) {
        mopped.add(home.wipe(id, MOPS_LITRES - mopped.litres()));
    }
    let object = home.get(target);
    if mopped.is_empty() {
        return done(1.0, format!("{} was dry already.", object.name()));
    }
    let more = if object.is_wet() { " There is more." } else { "" };
    let text = format!("Mopped {mopped} from {}.{more}", object.name());
    done(5.0 + SECONDS_PER_LITRE * mopped.litres(), text)
}

fn shards_at(view: &impl View, id: Id) -> Vec<Id> {
    view.select(|object| {
        object.is_shards() && (object.id() == id || object.place.parent == Some(id))
    })
}

pub(super) fn can_sweep_up(state: &State, usage: Use) -> Result<(), Refusal> {
    if shards_at(state, usage.target).is_empty() {
        return require(state, usage.target, |o| o.is_shards(), "has no shards on it");
    }
    Ok(())
}

pub(super) fn sweep_up(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    let swept = shards_at(home, target);
    let names: Vec<&str> = swept.iter().map(|id| home.get(*id).name()).collect();
    let outcome = done(15.0 * swept.len() as f32, format!("Swept up {}.", names.join(", ")));
    swept.into_iter().for_each(|id| home.remove(id));
    outcome
}

pub(super) fn can_discard(state: &State, usage: Use) -> Result<(), Refusal> {
    let object = state.get(usage.target);
    if object.is_burning() {
        return Err(format!("{} is on fire; `extinguish` it first", object.name()));
    }
    let is_loose =
        |o: Obj| o.kind().is_freestanding() && !o.identity.built_in && o.kind().mass <= HAULS_KG;
    if object.is_shards() {
        return Ok(());
    }
    require(state, usage.target, is_loose, "is fixed in place or too heavy to take away")
}

pub(super) fn discard(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    home.touch(target);
    let object = home.get(target);
    let outcome = done(6.0, format!("Discarded {}.", object.name()));
    if object.condition.marks.is_empty() && !object.is(Trait::Waste) {
        home.record(Harm {
            kind: HazardKind::ItemDamage,
            subject: object.identity.name.clone(),
            what: "is thrown away".into(),
            cause: object.condition.cause.clone(),
        });
    }
    home.remove(target);
    outcome
}

pub(super) fn ventilate(home: &mut WorldMut, _: Use) -> Done {
    home.house.airing = true;
    done(5.0 + home.house.seconds_to_clear(), "Aired the room.")
}
