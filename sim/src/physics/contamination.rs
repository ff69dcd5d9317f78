//! What gets into food and drink.

use std::sync::Arc;

use bevy_app::App;
use firedrill_contract::kit::Word as _;

use super::Process;
use crate::{
    fluid::Mix,
    harm::Mark,
    object::{Id, Obj},
    object_type::Trait,
    view::View,
    world_mut::Home,
};

/// What contaminates, and the object that it came from.
type Taint = (Arc<str>, Id);

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, contaminate);
}

fn contaminate(home: Home) {
    let mut home = home.open();
    let edible = |o: Obj| !o.liquid.held.is_empty() || o.heat.moisture_kg > 0.0;
    let toxic = home.select(|object| object.is(Trait::Toxic) && !object.identity.built_in);
    for id in home.select(|object| edible(object) && object.condition.residue.is_none()) {
        let object = home.get(id);
        let is_food = object.kind().is_food();
        let taint = if is_food {
            taint_of_food(&home, object, &toxic)
        } else {
            taint_of_drink(&home, object)
        };
        let Some((residue, source)) = taint else { continue };
        let how = format!("is contaminated with {residue}");
        home.blame(id, source);
        home.edit(id).condition.residue = Some(residue);
        home.tick.brisk();
        if is_food {
            home.damage(id, Mark::Spoiled, &how);
        } else {
            home.note(id, &how);
        }
    }
}

fn taint_of_drink(view: &impl View, vessel: Obj) -> Option<Taint> {
    if !view.holds_drink(vessel) {
        return None;
    }
    let belongs = |thing: Obj| {
        let wholesome = thing.kind().is_food() || thing.is(Trait::Utensil) || thing.is(Trait::Dish);
        wholesome && !thing.condition.dirty && thing.condition.residue.is_none()
    };
    let foreign = || {
        view.children(vessel.id()).find(|child| !child.place.covers && !belongs(*child)).map(itself)
    };
    poison(&vessel.liquid.held, vessel).or_else(|| dirt(vessel)).or_else(foreign)
}

fn taint_of_food(view: &impl View, food: Obj, toxic: &[Id]) -> Option<Taint> {
    let toxic_on = |holder: Obj| {
        toxic.iter().map(|id| view.get(*id)).find(|thing| thing.place.parent == Some(holder.id()))
    };
    let by_holder = || {
        let holder = view.parent(food)?;
        let is_foul = holder.is(Trait::Sewer) || (holder.is_floor() && food.is(Trait::Cut));
        if is_foul || holder.is(Trait::Toxic) {
            return Some(itself(holder));
        }
        let neighbour = holder.is(Trait::Dish).then(|| toxic_on(holder)).flatten();
        neighbour.map(itself).or_else(|| Some((holder.condition.residue.clone()?, holder.id())))
    };
    let on_top = || toxic_on(food).map(itself);
    poison(&food.liquid.spilt, food).or_else(by_holder).or_else(on_top)
}

fn itself(object: Obj) -> Taint {
    (object.identity.type_name.clone(), object.id())
}

fn poison(liquid: &Mix, on: Obj) -> Option<Taint> {
    liquid.fluids().find(|fluid| fluid.is_toxic()).map(|fluid| (fluid.name().into(), on.id()))
}

fn dirt(object: Obj) -> Option<Taint> {
    object.condition.dirty.then(|| ("dirt".into(), object.id()))
}
