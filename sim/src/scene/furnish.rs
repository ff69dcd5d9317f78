//! Turns a scene into the state in which an episode starts.

use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use rapier3d::math::{Rotation, Vector};

use super::{Item, Scene};
use crate::{
    catalogue::{Catalogue, FLOOR, WALL},
    fluid::Mix,
    harm::Ledger,
    journal::Journal,
    kind::{Kind, Mount, SIZE_RULE, Trait, Works, is_size},
    naming,
    object::{Body, Id, Object},
    space::{rest_height, spot, standing_place, turn},
    state::{Agent, Room, State},
    view::View,
};

/// Thick enough that nothing thrown passes through.
const WALL_METRES: f32 = 0.5;

/// Why an item of a scene cannot be placed.
pub(crate) struct Misfit {
    /// The word in the item to point at.
    pub word: String,
    pub message: String,
    pub help: String,
}

fn misfit<T>(word: &str, message: String, help: &str) -> Result<T, Misfit> {
    Err(Misfit { word: word.to_owned(), message, help: help.to_owned() })
}

pub(crate) struct Furnisher {
    pub(super) state: State,
    pub(super) random: Pcg32,
}

impl Furnisher {
    /// The scene's floor and walls, with nothing in them yet.
    pub(crate) fn new(scene: &Scene, catalogue: &Catalogue, seed: u64) -> Self {
        let floor = catalogue.get(FLOOR).map(|(_, kind)| {
            (FLOOR.to_owned(), Kind { materials: vec![scene.floor], ..(**kind).clone() })
        });
        let size = Vector::from(scene.size);
        let state = State {
            catalogue: catalogue.with(floor.into_iter().chain(scene.types.clone())),
            objects: Vec::new(),
            room: Room::new(size),
            agent: Agent::default(),
            ledger: Ledger::default(),
            journal: Journal::default(),
        };
        let mut furnisher = Self { state, random: Pcg32::seed_from_u64(seed) };
        let sides = [-Vector::Z, Vector::X, Vector::Z, -Vector::X].map(|side| (WALL, side));
        for (type_name, outwards) in [(FLOOR, -Vector::Y)].into_iter().chain(sides) {
            let across = outwards.abs();
            let centre = size / 2.0 + outwards * (size.dot(across) + WALL_METRES) / 2.0;
            let size = size * (Vector::ONE - across) + across * WALL_METRES;
            furnisher.create(type_name, Body { centre, rotation: Rotation::IDENTITY, size });
        }
        furnisher
    }

    pub(crate) fn finish(mut self) -> State {
        self.state.agent.position = standing_place(&self.state, self.state.room.size / 2.0, 0.0);
        self.state.journal = Journal::new(&self.state);
        self.state
    }

    pub(crate) fn add(&mut self, item: &Item) -> Result<(), Misfit> {
        let Some((type_name, kind)) = self.state.catalogue.find(&item.kind) else {
            let help = self.state.catalogue.suggest(&item.kind);
            return misfit(&item.kind, format!("unknown type `{}`", item.kind), &help);
        };
        let (type_name, kind) = (type_name.clone(), kind.clone());
        check_settings(item, &kind)?;
        let holder = item.place.as_deref().map(|name| self.earlier(name)).transpose()?;
        let link = item.link.as_deref().map(|name| self.earlier(name)).transpose()?;
        let (body, has_room) = self.position(item, &kind, holder)?;
        let on_floor = kind.is_freestanding().then_some(Id::FLOOR);
        let Some(object) = self.create(&type_name, body) else { return Ok(()) };
        object.place.parent = holder.or(on_floor);
        object.place.home = object.place.parent;
        object.place.wedged = !has_room;
        object.identity.link = link;
        object.controls.on = item.on;
        object.controls.open = item.open.unwrap_or(object.controls.open);
        object.condition.dirty = item.dirty;
        if let Some((fluid, litres)) = item.holds {
            object.liquid.held = Mix::of(fluid, litres);
        }
        let id = object.identity.id;
        self.add_parts(id, &kind);
        Ok(())
    }

    fn earlier(&self, name: &str) -> Result<Id, Misfit> {
        naming::resolve(&self.state, name).or_else(|_| {
            let message = format!("no `{name}` comes before this in the scene");
            misfit(name, message, "list an object before the ones that name it")
        })
    }

    fn position(
        &mut self,
        item: &Item,
        kind: &Kind,
        holder: Option<Id>,
    ) -> Result<(Body, bool), Misfit> {
        let size = Vector::from(item.size.unwrap_or(kind.size));
        if let Some(holder) = holder.map(|id| self.state.get(id)).filter(|o| !o.is_receptacle()) {
            let message = format!("nothing can rest on {}", holder.name());
            return misfit("place", message, "choose a surface or a container");
        }
        let Some([x, z]) = item.at else {
            let Some(holder) = holder else {
                let message = format!("`{}` has no position", item.kind);
                return misfit(&item.kind, message, "give it `at: (x, z)` or `place: \"Desk\"`");
            };
            return Ok(spot(&self.state, size, holder, self.random.random_range(0..1_000)));
        };
        let base = holder.map_or(0.0, |holder| rest_height(self.state.get(holder)));
        let centre = Vector::new(x, item.height.unwrap_or(base) + size.y / 2.0, z);
        let room = self.state.room.size;
        if !(centre.cmpge(Vector::ZERO).all() && centre.cmple(room).all()) {
            let help =
                format!("the room is {} m wide, {} m high and {} m deep", room.x, room.y, room.z);
            return misfit("at:", format!("`{}` is outside the room", item.kind), &help);
        }
        Ok((Body { centre, rotation: turn(item.turn), size }, true))
    }

    fn add_parts(&mut self, owner: Id, kind: &Arc<Kind>) {
        let body = *self.state.get(owner).body;
        for part in &kind.parts {
            let Some((_, own)) = self.state.catalogue.get(&part.kind) else { continue };
            let (size, drains) = (Vector::from(part.size.unwrap_or(own.size)), own.drain > 0.0);
            let offset = Vector::from(part.at) + Vector::Y * (size.y - body.size.y) / 2.0;
            let centre = body.centre + body.rotation * offset;
            let Some(object) = self.create(&part.kind, Body { centre, size, ..body }) else {
                continue;
            };
            object.identity.built_in = true;
            object.identity.link = part.link.map(|number| Id(owner.0 + number));
            object.place.parent = Some(owner);
            let id = object.identity.id;
            if drains {
                self.state.objects[owner.0].identity.link.get_or_insert(id);
            }
        }
    }

    fn create(&mut self, type_name: &str, body: Body) -> Option<&mut Object> {
        let State { catalogue, objects, .. } = &mut self.state;
        let number = 1 + objects.iter().filter(|o| *o.identity.type_name == *type_name).count();
        let object = Object::new(Id(objects.len()), catalogue.get(type_name)?, number);
        objects.push(Object { body, ..object });
        objects.last_mut()
    }
}

fn check_settings(item: &Item, kind: &Kind) -> Result<(), Misfit> {
    let needs_link = matches!(kind.works, Some(Works::Knob)) && item.link.is_none();
    let hangs = kind.mount == Mount::Wall && item.place.is_some();
    let checks = [
        ("size", item.size.is_none_or(is_size), SIZE_RULE),
        ("turn", item.turn.abs() <= 360.0, "must be from -360 to 360 degrees"),
        (
            "holds",
            item.holds.is_none_or(|(_, l)| kind.can_hold(l)),
            "must fit the type's `capacity`",
        ),
        ("on", !item.on || kind.has_switch(), "needs a type with `power` or `works`"),
        ("open", item.open.is_none() || kind.is(Trait::Opens), "needs a type that `opens`"),
        ("link", !needs_link, "must name the burner that this knob switches"),
        ("place", !hangs, "does not suit a type that hangs on a wall; give `at` and `height`"),
    ];
    match checks.into_iter().find(|(_, holds, _)| !holds) {
        Some((field, _, why)) => {
            let message = format!("`{}` cannot have this `{field}`", item.kind);
            misfit(&format!("{field}:"), message, &format!("`{field}` {why}"))
        }
        None => Ok(()),
    }
}
