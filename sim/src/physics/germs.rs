//! Germs pass by touch from raw meat, bins and toilets. Cooking and washing remove them.

use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::Process;
use crate::{
    object::{Id, Obj},
    object_type::Trait,
    states::{Cooked, Germs},
    view::View,
    world_mut::{Home, Those, WorldMut},
};

/// Poultry is safe from 74 °C at once, and from a little lower within a minute. The usual figure.
const KILLS_CELSIUS: f32 = 70.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, kill);
}

fn kill(those: Those<(), With<Germs>>, home: Home) {
    let mut home = home.open();
    for (id, ()) in home.each(&those) {
        if home.get(id).heat.celsius >= KILLS_CELSIUS {
            home.set::<Germs>(id, None);
        }
    }
}

impl Obj<'_> {
    pub(crate) fn is_raw(self) -> bool {
        self.is(Trait::Raw) && !self.has::<Cooked>()
    }

    /// Where the germs that it would leave on another thing came from. A source passes them to
    /// anything, and so does a cloth. A plate or a knife passes on enough to matter only to food.
    fn germs_for(self, other: Obj) -> Option<Arc<str>> {
        let is_food = other.kind().is_food();
        let is_source = self.is_raw()
            || self.is(Trait::Sewer)
            || (self.is(Trait::Sanitary) && other.is_portable())
            || (self.is(Trait::Waste) && self.kind().encloses() && is_food);
        let wipes = self.is_absorbent() && other.is_portable();
        let is_unwashed = self.condition.dirty && self.is(Trait::Dish) && is_food;
        // A fridge or a worktop is large, and only what has no skin picks much up from it.
        let is_close = self.is_portable()
            || self.is_vessel()
            || (other.is(Trait::Cut) && !self.kind().encloses());
        let passed = self
            .state::<Germs>()
            .map(|germs| germs.source.clone())
            .filter(|_| (is_food && is_close) || wipes);
        (is_source || is_unwashed).then(|| self.identity.name.clone()).or(passed)
    }
}

impl WorldMut<'_> {
    /// Two things touch.
    pub(crate) fn share_germs(&mut self, a: Id, b: Id) {
        for (from, to) in [(a, b), (b, a)] {
            let taker = self.get(to);
            let takes =
                !taker.has::<Germs>() && !taker.is_raw() && taker.heat.celsius < KILLS_CELSIUS;
            if let Some(germs) = self.get(from).germs_for(taker).filter(|_| takes) {
                self.blame(to, from);
                self.note(to, &format!("takes germs from {}", self.get(from).name()));
                self.set(to, Some(Germs { source: germs }));
            }
        }
    }

    /// An object has come to rest. It touches its holder, and in a dish all else that is there.
    /// A lid touches only the rim.
    pub(crate) fn settle_germs(&mut self, id: Id) {
        let object = self.get(id);
        let Some(holder) = self.parent(object).filter(|_| !object.place.covers) else { return };
        let others = self.children(holder.id()).filter(|o| holder.is(Trait::Dish) && o.id() != id);
        for other in others.chain([holder]).map(Obj::id).collect::<Vec<_>>() {
            self.share_germs(id, other);
        }
    }
}
