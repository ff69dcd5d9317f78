//! Moving things by hand, with whatever they hold.

use rapier3d::math::{Rotation, Vector};

use crate::{
    building::ROOM_CELSIUS,
    object::{Body, Id, Obj, Place, Whereabouts},
    object_type::{Form, Trait},
    space::spot,
    states::Moved,
    states::{Ageing, Cooked, Covered, Germs, Unplugged},
    view::View,
    world_mut::WorldMut,
};

/// The height at which the agent carries things, and lets go of them.
pub(super) const HAND_METRES: f32 = 1.1;

fn is_lid_for(lid: Obj, pan: Obj) -> bool {
    let is_wide_enough = lid.shape_size().x >= 0.9 * pan.shape_size().x;
    let is_open_top = pan.kind().form == Form::Hollow && pan.is(Trait::Dish) && !pan.is_closed_up();
    lid.is(Trait::Lid) && !lid.is_broken() && is_open_top && is_wide_enough && pan.body.is_upright()
}

impl WorldMut<'_> {
    /// Gives an object a new pose. Its parts and contents come along.
    pub(super) fn carry(&mut self, id: Id, centre: Vector, rotation: Rotation) {
        let from = *self.get(id).body;
        let turned = rotation * from.rotation.inverse();
        for rider in self.select(|other| self.is_within(other.id(), id)) {
            let body = self.edit(rider).body;
            body.centre = centre + turned * (body.centre - from.centre);
            body.rotation = (turned * body.rotation).normalize();
        }
        *self.edit(id).body = Body { centre, rotation, ..from };
    }

    /// Forgets where an object was and how it came there.
    pub(super) fn lift(&mut self, id: Id, whereabouts: Whereabouts) {
        self.uncover(id);
        let place = self.edit(id).place;
        *place =
            Place { whereabouts, home: place.home, last_used: place.last_used, ..Place::default() };
    }

    /// Ends an object's time as a lid.
    pub(super) fn uncover(&mut self, lid: Id) {
        let place = self.get(lid).place;
        if let Some(pan) = place.parent.filter(|_| place.covers) {
            self.set::<Covered>(pan, None);
            self.edit(lid).place.covers = false;
        }
    }

    pub(crate) fn take_in_hand(&mut self, id: Id) {
        self.lift(id, Whereabouts::Held);
        self.set(id, Some(Moved {}));
        self.carry(id, self.agent.position + Vector::Y * HAND_METRES, Rotation::IDENTITY);
    }

    /// Sets an object upright on or in a holder, wedging it in if there is no room.
    pub(crate) fn set_down(&mut self, id: Id, holder: Id) {
        // In hand it is no obstacle to itself.
        self.lift(id, Whereabouts::Held);
        let (object, under) = (self.get(id), self.get(holder));
        let covers = is_lid_for(object, under);
        let (body, has_room) = if covers {
            let centre = under.body.centre.with_y(under.body.top() + object.body.size.y / 2.0);
            (Body { centre, rotation: under.body.rotation, ..*object.body }, true)
        } else {
            self.beside_the_last_found(object, under)
                .unwrap_or_else(|| spot(self, object.body.size, holder, 0))
        };
        self.carry(id, body.centre, body.rotation);
        if covers {
            self.set(holder, Some(Covered {}));
        }
        let place = self.edit(id).place;
        place.whereabouts = Whereabouts::Resting;
        place.parent = Some(holder);
        place.wedged = !has_room;
        place.covers = covers;
        self.replug(id);
        self.settle_germs(id);
    }

    /// What is put on the floor straight after a `find` goes down by what was found.
    fn beside_the_last_found(&self, object: Obj, floor: Obj) -> Option<(Body, bool)> {
        const GAPS_METRES: [f32; 5] = [0.05, 0.15, 0.3, 0.5, 0.8];
        let found = self.get(self.agent.focus.filter(|_| floor.is_floor())?);
        let is_fresh = found.place.last_used + 1 == self.agent.calls && found.id() != object.id();
        if !is_fresh || found.is_floor() || found.is_gone() {
            return None;
        }
        let (slab, size) = (found.slab_at(self.agent.position), object.body.size);
        let body = |(gap, side): (f32, Vector)| {
            let (half, towards) = (slab.reach() + size / 2.0 + gap, self.agent.position + side);
            let centre = towards.clamp(slab.centre - half, slab.centre + half).with_y(size.y / 2.0);
            Body { centre, rotation: Rotation::IDENTITY, size }
        };
        let is_free = |body: &Body| {
            floor.body.is_under(body.centre)
                && !self.objects().any(|o| !o.is_held() && o.body.overlaps(body))
        };
        let sides = [Vector::ZERO, Vector::X, Vector::NEG_X, Vector::Z, Vector::NEG_Z];
        let places = GAPS_METRES.into_iter().flat_map(|gap| sides.map(|side| (gap, side)));
        places.map(body).find(is_free).map(|body| (body, true))
    }

    /// Hangs an object high on a wall, where the agent stands.
    pub(crate) fn hang(&mut self, id: Id, wall: Id) {
        const BELOW_CEILING_METRES: f32 = 0.15;
        let wall = *self.get(wall).body;
        let half = wall.reach() + self.get(id).body.size.z / 2.0;
        let centre = self.agent.position.clamp(wall.centre - half, wall.centre + half);
        self.lift(id, Whereabouts::Resting);
        self.carry(id, centre.with_y(wall.top() - BELOW_CEILING_METRES), wall.rotation);
    }

    /// What would catch anything that left an object: its holder, or else the floor.
    pub(crate) fn beneath(&self, id: Id) -> Id {
        self.get(id).place.parent.unwrap_or_else(|| self.floor_under(self.get(id)))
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
        self.dry(id);
        self.empty(id);
        self.set_celsius(id, ROOM_CELSIUS);
        for device in self.select(|other| other.socket() == Some(id)) {
            self.set(device, Some(Unplugged {}));
            self.replug(device);
        }
    }

    /// Replaces an object with its slices, where it lies or else where it belongs.
    pub(crate) fn cut_up(&mut self, id: Id) {
        let whole = self.get(id).to_object();
        let Some((slice, count)) = whole.identity.kind.slices.clone() else { return };
        let holder = whole.place.parent.unwrap_or_else(|| self.home_of(self.get(id)));
        if whole.place.parent.is_none() {
            self.set_down(id, holder);
        }
        let body = *self.get(id).body;
        self.edit(id).condition.sliced = true;
        self.remove(id);
        for layer in 0..count {
            let piece = self.spawn(&slice, |piece| {
                let height = body.bottom() + piece.body.size.y * (f32::from(layer) + 0.5);
                piece.body.centre = body.centre.with_y(height);
                piece.place = Place { parent: Some(holder), ..Place::default() };
                piece.place.home = whole.place.home;
                piece.heat.celsius = whole.heat.celsius;
                piece.condition = whole.condition.clone();
            });
            if let Some(piece) = piece {
                self.set(piece, self.get(id).state::<Ageing>().cloned());
                self.set(piece, self.get(id).state::<Cooked>().cloned());
                self.set(piece, self.get(id).state::<Germs>().cloned());
            }
        }
    }
}
