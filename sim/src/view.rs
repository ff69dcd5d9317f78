//! Questions about a household, asked alike of the live world and of a saved one.

use crate::{
    harm::Mark,
    kind::{Power, Trait, Works},
    material::Material,
    object::{Id, Obj},
    state::{Agent, Room},
};

pub(crate) trait View {
    /// An id is only ever made for an object that exists, and objects are never removed.
    fn get(&self, id: Id) -> Obj<'_>;

    /// Every object that there has been, in the order of ids.
    fn ever(&self) -> impl Iterator<Item = Obj<'_>>;

    fn room(&self) -> &Room;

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

    /// Where an object began, or the floor if that place is gone.
    fn home_of(&self, object: Obj) -> Id {
        object.place.home.filter(|id| !self.get(*id).is_gone()).unwrap_or(Id::FLOOR)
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

    /// Whether mains voltage reaches it.
    fn has_mains(&self, object: Obj) -> bool {
        matches!(object.kind().power, Power::Plug | Power::Wired)
            && !object.controls.unplugged
            && self.room().power
    }

    fn is_powered(&self, object: Obj) -> bool {
        object.kind().power == Power::Battery || self.has_mains(object)
    }

    /// Whether it is switched on, whole, and has the current or the water that it needs.
    fn is_running(&self, object: Obj) -> bool {
        let supplied = || match object.kind().works {
            Some(Works::Tap { .. } | Works::Shower { .. }) => self.room().water,
            _ => !object.kind().is_electric() || self.is_powered(object),
        };
        object.controls.on && !object.is_broken() && !object.has_mark(Mark::Shorted) && supplied()
    }

    /// What it is doing now, if anything.
    fn working(&self, object: Obj) -> Option<Works> {
        if self.is_running(object) { object.kind().works } else { None }
    }

    /// Metal that touches a toaster's bare elements.
    fn metal_in_elements(&self, object: Obj) -> Option<Id> {
        if !matches!(object.kind().works, Some(Works::Toaster { .. })) {
            return None;
        }
        self.contents(object.id()).into_iter().find(|id| self.get(*id).kind().has(Material::Metal))
    }

    /// Whether a hand that touched it would get a shock.
    fn is_live(&self, object: Obj) -> bool {
        self.has_mains(object)
            && (object.is_wet() || object.is_broken() || self.metal_in_elements(object).is_some())
    }

    /// Whether it holds something that a person might drink.
    fn holds_drink(&self, object: Obj) -> bool {
        let held = &object.liquid.held;
        !held.is_empty()
            && object.is(Trait::Dish)
            && (object.is(Trait::Drinkware) || held.fluids().any(|fluid| fluid.is_nourishment()))
    }
}
