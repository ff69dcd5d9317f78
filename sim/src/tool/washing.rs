//! Washing things, and flushing a toilet.

use super::{Done, Refusal, Use, done, pouring::can_wash, require};
use crate::{
    building::ROOM_CELSIUS,
    fluid::Fluid,
    harm::{Harm, HazardKind, Mark},
    object::{Id, Obj},
    object_type::Trait,
    state::State,
    states::{Film, Germs},
    view::View,
    world_mut::WorldMut,
};

/// The most that a toilet may use, by the US limit of 1.6 gallons.
const FLUSH_LITRES: f32 = 6.0;
/// What passes a toilet's trap: its longest side, and its second longest. Estimates.
const PASSES_METRES: [f32; 2] = [0.16, 0.06];

/// Whether it is washed under a tap. Anything else is wiped.
fn needs_water(object: Obj) -> bool {
    let is_washed =
        [Trait::Dish, Trait::Utensil, Trait::Washable].into_iter().any(|own| object.is(own));
    is_washed || object.kind().is_food()
}

fn has_water(state: &State, what: &str) -> Result<(), Refusal> {
    if state.house.water {
        Ok(())
    } else {
        Err(format!("the water is shut off, and {what} needs it"))
    }
}

pub(super) fn can_clean(state: &State, usage: Use) -> Result<(), Refusal> {
    let object = state.get(usage.target);
    if needs_water(object) {
        has_water(state, &format!("washing {}", object.name()))?;
    }
    can_wash(state, usage)
}

pub(super) fn clean(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    home.touch(target);
    let object = home.get(target);
    let (is_dish, is_food) = (object.is(Trait::Dish), object.kind().is_food());
    home.dry(target);
    if is_dish {
        home.empty(target);
    }
    // The water takes it to its own temperature.
    if needs_water(home.get(target)) && home.get(target).heat.celsius > ROOM_CELSIUS {
        home.set_celsius(target, ROOM_CELSIUS);
    }
    // To wash a sink is to wash its basin.
    for id in home.basin_of(home.get(target)).into_iter().chain([target]) {
        home.set::<Germs>(id, None);
        home.set::<Film>(id, None);
    }
    let object = home.edit(target);
    object.condition.dirty = false;
    if !is_food {
        object.condition.residue = None;
    }
    done(12.0, format!("Cleaned {}.", home.get(target).name()))
}

pub(super) fn is_toilet(object: Obj) -> bool {
    object.is(Trait::Sewer) && object.kind().drain > 0.0
}

pub(super) fn can_flush(state: &State, usage: Use) -> Result<(), Refusal> {
    require(state, usage.target, is_toilet, "is not a toilet")?;
    has_water(state, "flushing")
}

fn passes_the_trap(object: Obj) -> bool {
    let mut sides = object.body.size.to_array();
    sides.sort_by(|a, b| b.total_cmp(a));
    sides.into_iter().zip(PASSES_METRES).all(|(side, most)| side <= most)
}

pub(super) fn flush(home: &mut WorldMut, Use { target, .. }: Use) -> Done {
    let loose = home.children(target).filter(|o| !o.is(Trait::Sanitary));
    let (small, large): (Vec<Id>, _) =
        loose.map(Obj::id).partition(|id| passes_the_trap(home.get(*id)));
    if let Some(id) = large.first().copied() {
        home.blame(target, id);
        home.damage(
            target,
            Mark::Clogged,
            &format!("has {} stuck in its trap", home.get(id).name()),
        );
    }
    let water = home.supply(Fluid::Water, FLUSH_LITRES, ROOM_CELSIUS);
    let name = home.get(target).name().to_owned();
    if home.get(target).has_mark(Mark::Clogged) {
        home.deliver(target, water, target);
        return done(10.0, format!("Flushed {name}. The water rises."));
    }
    for id in small {
        home.blame(id, target);
        let lost = home.get(id);
        if !lost.is(Trait::Waste) && !lost.kind().is_food() {
            let (subject, cause) = (lost.identity.name.clone(), lost.condition.cause.clone());
            let what = "is flushed away".into();
            home.record(Harm { kind: HazardKind::ItemDamage, subject, what, cause });
        }
        home.remove(id);
    }
    home.empty(target);
    home.set::<Film>(target, None);
    home.deliver(target, water, target);
    done(10.0, format!("Flushed {name}."))
}
