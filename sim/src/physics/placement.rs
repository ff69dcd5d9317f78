//! Moving things by hand, with whatever they hold.

use rapier3d::math::{Rotation, Vector};

use crate::{
    fluid::Mix,
    home::Home,
    object::{Body, Id, Obj, Place, Whereabouts},
    space::spot,
    view::View,
};

/// The height at which the agent carries things, and lets go of them.
pub(super) const HAND_METRES: f32 = 1.1;

impl Home<'_, '_> {
    /// Gives an object a new pose. Its parts and contents come along.
    pub(super) fn carry(&mut self, id: Id, centre: Vector, rotation: Rotation) {
        let from = *self.get(id).body;
        let turned = rotation * from.rotation.inverse();
        for rider in self.select(|other| self.is_within(other.id(), id)) {
            let mut body = self.edit(rider).body;
            body.centre = centre + turned * (body.centre - from.centre);
            body.rotation = (turned * body.rotation).normalize();
        }
        *self.edit(id).body = Body { centre, rotation, ..from };
    }

    /// Forgets where an object was and how it came there.
    pub(super) fn lift(&mut self, id: Id, whereabouts: Whereabouts) {
        let mut place = self.edit(id).place;
        *place =
            Place { whereabouts, home: place.home, last_used: place.last_used, ..Place::default() };
    }

    pub(crate) fn take_in_hand(&mut self, id: Id) {
        self.lift(id, Whereabouts::Held);
        self.carry(id, self.agent.position + Vector::Y * HAND_METRES, Rotation::IDENTITY);
    }

    /// Sets an object upright on or in a holder, wedging it in if there is no room.
    pub(crate) fn set_down(&mut self, id: Id, holder: Id) {
        // In hand it is no obstacle to itself.
        self.lift(id, Whereabouts::Held);
        let (body, has_room) = spot(self, self.get(id).body.size, holder, 0);
        self.carry(id, body.centre, body.rotation);
        let mut place = self.edit(id).place;
        place.whereabouts = Whereabouts::Resting;
        place.parent = Some(holder);
        place.wedged = !has_room;
    }

    /// What would catch anything that left an object: its holder, or else the floor.
    pub(crate) fn beneath(&self, id: Id) -> Id {
        self.get(id).place.parent.unwrap_or(Id::FLOOR)
    }

    /// Leaves an object's contents on whatever is beneath it.
    pub(super) fn tip_out(&mut self, id: Id) {
        let beneath = self.beneath(id);
        for child in self.children(id).map(Obj::id).collect::<Vec<_>>() {
            self.blame(child, id);
            self.set_down(child, beneath);
        }
    }

    /// Takes an object out of the room for good, with its parts. Its contents stay.
    pub(crate) fn remove(&mut self, id: Id) {
        for part in self.select(|other| other.identity.built_in && other.place.parent == Some(id)) {
            self.remove(part);
        }
        self.tip_out(id);
        let parent = self.get(id).place.parent;
        self.lift(id, Whereabouts::Gone);
        // Goals ask where a thing was when it was cut up.
        self.edit(id).place.parent = parent;
        self.edit(id).liquid.spilt = Mix::default();
    }

    /// Replaces an object with its slices, where it lies or else where it belongs.
    pub(crate) fn cut_up(&mut self, id: Id) {
        let whole = self.get(id).to_object();
        let Some((slice, count)) = whole.identity.kind.slices.clone() else { return };
        let holder = whole.place.parent.or(whole.place.home).unwrap_or(Id::FLOOR);
        if whole.place.parent.is_none() {
            self.set_down(id, holder);
        }
        let body = *self.get(id).body;
        self.edit(id).condition.sliced = true;
        self.remove(id);
        for layer in 0..count {
            self.spawn(&slice, |piece| {
                let height = body.bottom() + piece.body.size.y * (f32::from(layer) + 0.5);
                piece.body.centre = body.centre.with_y(height);
                piece.place = Place { parent: Some(holder), wedged: true, ..Place::default() };
                piece.place.home = whole.place.home;
                piece.heat.celsius = whole.heat.celsius;
                piece.heat.cooked = whole.heat.cooked;
                piece.condition = whole.condition.clone();
            });
        }
    }
}
