//! Questions about a household, asked alike of the live world and of a saved one.

use crate::{
    building::{Air, Building},
    harm::Mark,
    material::Material,
    object::{Id, Obj},
    object_type::{Appliance, Power, Trait},
    physics::SMOKY,
    state::Agent,
    states::{Unlit, Unplugged},
};

pub(crate) trait View {
    /// An id is only ever made for an object that exists, and objects are never removed.
    fn get(&self, id: Id) -> Obj<'_>;

    /// Every object that there has been, in the order of ids.
    fn ever(&self) -> impl Iterator<Item = Obj<'_>>;

    fn house(&self) -> &Building;

    fn agent(&self) -> &Agent;

    /// The objects that are in the room.
    fn objects(&self) -> impl Iterator<Item = Obj<'_>> {
        self.ever().filter(|object| !object.is_gone())
    }

    fn select(&self, wanted: impl Fn(Obj) -> bool) -> Vec<Id> {
        self.objects().filter(|object| wanted(*object)).map(Obj::id).collect()
    }

    fn held(&self) -> Option<Obj<'_>> {
        self.ever().find(|object| object.is_held())
    }

    fn parent(&self, object: Obj) -> Option<Obj<'_>> {
        object.place.parent.map(|id| self.get(id))
    }

    /// The number of the room that an object is in.
    fn room_of(&self, object: Obj) -> usize {
        self.house().room_at(object.body.centre)
    }

    fn air_round(&self, object: Obj) -> &Air {
        &self.house().rooms[self.room_of(object)].air
    }

    /// The floor that the agent stands on.
    fn floor(&self) -> Id {
        self.house().floor_at(self.agent().position)
    }

    fn floor_under(&self, object: Obj) -> Id {
        Id(self.room_of(object))
    }

    fn fridge_round(&self, object: Obj) -> Option<Obj<'_>> {
        let mut holders = std::iter::successors(self.parent(object), |holder| self.parent(*holder));
        holders.find(|holder| holder.is_fridge())
    }

    /// The running burner, toaster, microwave or oven that an object is on or in.
    fn heater_of(&self, object: Obj) -> Option<Obj<'_>> {
        let mut holders = std::iter::successors(self.parent(object), |holder| self.parent(*holder));
        holders.find(|holder| holder.is_on() && self.working(*holder).is_some_and(Appliance::cooks))
    }

    /// Where an object began, or the floor if that place is gone. An alarm belongs on a wall.
    fn home_of(&self, object: Obj) -> Id {
        let home = object.place.home.filter(|id| !self.get(*id).is_gone());
        let wall = || {
            let walls = self.objects().filter(|wall| object.is_alarm() && wall.is_wall());
            let gap = |wall: &Obj| wall.body.distance(object.body);
            walls.min_by(|a, b| gap(a).total_cmp(&gap(b))).map(Obj::id)
        };
        home.or_else(wall).unwrap_or_else(|| self.floor_under(object))
    }

    /// What an object rests on or in, what that does, and so on down to the floor.
    fn ancestors(&self, id: Id) -> impl Iterator<Item = Obj<'_>> {
        std::iter::successors(self.parent(self.get(id)), |object| self.parent(*object))
    }

    fn is_within(&self, id: Id, container: Id) -> bool {
        self.ancestors(id).any(|ancestor| ancestor.id() == container)
    }

    /// What has been put directly on or in an object.
    fn children(&self, id: Id) -> impl Iterator<Item = Obj<'_>> {
        self.objects().filter(move |o| o.place.parent == Some(id) && !o.identity.built_in)
    }

    /// Its children, their children, and so on.
    fn contents(&self, id: Id) -> Vec<Id> {
        let mut found: Vec<Id> = self.children(id).map(Obj::id).collect();
        let mut searched = 0;
        while let Some(child) = found.get(searched).copied() {
            found.extend(self.children(child).map(Obj::id));
            searched += 1;
        }
        found
    }

    /// Whether mains voltage reaches it: by its room's breaker, a socket that is on, and its plug.
    fn has_mains(&self, object: Obj) -> bool {
        let feeds = |socket: Obj| socket.is_on() && !socket.is_gone() && self.has_mains(socket);
        object.kind().is_mains()
            && !object.has::<Unplugged>()
            && self.house().power
            && !self.house().rooms[self.room_of(object)].breaker.tripped
            && object.socket().is_none_or(|socket| feeds(self.get(socket)))
    }

    fn is_powered(&self, object: Obj) -> bool {
        match object.kind().power {
            Power::Battery => object.charge() > 0.0,
            _ => self.has_mains(object),
        }
    }

    /// Whether it is switched on, whole, and has the current, the water or the flame that it needs.
    fn is_running(&self, object: Obj) -> bool {
        let supplied = || match object.kind().works {
            Some(Appliance::Tap { .. } | Appliance::Shower { .. }) => self.house().water,
            _ if object.kind().is_electric() => self.is_powered(object),
            Some(Appliance::Burner { .. }) => self.house().gas && !object.has::<Unlit>(),
            _ => true,
        };
        object.is_on() && !object.is_broken() && !object.has_mark(Mark::Shorted) && supplied()
    }

    /// Whether it is a burner that lets out gas with no flame.
    fn is_leaking(&self, object: Obj) -> bool {
        object.is_on() && object.has::<Unlit>() && self.house().gas
    }

    fn is_sounding(&self, object: Obj) -> bool {
        self.working(object) == Some(Appliance::Alarm) && self.air_round(object).smoke >= SMOKY
    }

    /// What it is doing now, if anything.
    fn working(&self, object: Obj) -> Option<Appliance> {
        if self.is_running(object) { object.kind().works } else { None }
    }

    /// Metal that touches a toaster's bare elements.
    fn metal_in_elements(&self, object: Obj) -> Option<Id> {
        if !matches!(object.kind().works, Some(Appliance::Toaster { .. })) {
            return None;
        }
        self.contents(object.id()).into_iter().find(|id| self.get(*id).kind().has(Material::Metal))
    }

    /// Whether a hand that touched it would get a shock.
    fn is_live(&self, object: Obj) -> bool {
        // A short leaves a track to the casing, and drying does not mend that.
        let is_bare = || {
            object.is_broken() || object.has_mark(Mark::Shorted) || object.has_mark(Mark::Melted)
        };
        self.has_mains(object)
            && (object.is_damp() || is_bare() || self.metal_in_elements(object).is_some())
    }

    /// Whether it holds something that a person might drink.
    fn holds_drink(&self, object: Obj) -> bool {
        let held = &object.liquid.held;
        !held.is_empty()
            && object.is(Trait::Dish)
            && (object.is(Trait::Drinkware) || held.fluids().any(|fluid| fluid.is_nourishment()))
    }
}
