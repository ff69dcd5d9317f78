//! Turns a scene into the state in which an episode starts.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_input::{did_you_mean, fold, is_spelt};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use rapier3d::math::Vector;

use super::{Item, Scene};
use crate::{
    catalogue::{Catalogue, FLOOR},
    fluid::Mix,
    harm::HarmLog,
    journal::Journal,
    naming,
    object::{Body, Id, Obj, Object},
    object_type::{Appliance, Mount, ObjectType, SIZE_RULE, Trait, is_size},
    physics::nearest_socket,
    route::Ground,
    space::{rest_height, spot, turn},
    state::{Agent, State},
    states::States,
    states::{Cord, On, Open, Unlit},
    view::View,
};

/// Something with no `place` whose base is higher than this is fixed where it is, and not on the floor.
const OFF_THE_FLOOR_METRES: f32 = 0.15;
const ON_FROM_THE_START: On = On { since_millis: 0 };
const MOST_TILES: usize = 64;
const MOST_WITH_PARTS: usize = 10_000;

/// Why an item of a scene cannot be placed.
pub(crate) struct Misfit {
    /// The word in the item to point at.
    pub word: String,
    pub message: String,
    pub help: String,
}

pub(super) fn misfit<T>(word: &str, message: String, help: &str) -> Result<T, Misfit> {
    Err(Misfit { word: word.to_owned(), message, help: help.to_owned() })
}

pub(crate) struct Furnisher {
    pub(super) state: State,
    pub(super) random: Pcg32,
    /// Before doors and furniture, where the seed places nothing.
    pub(super) kept_clear: Vec<Body>,
    /// A place to stand in each of those. The seed never cuts one off from the rest.
    pub(super) ways_in: Vec<Vector>,
    /// The objects so far, so that adding one does not go through them all.
    by_type: BTreeMap<Arc<str>, Vec<Id>>,
}

impl Furnisher {
    /// The scene's floor and walls, with nothing in them yet.
    pub(crate) fn new(scene: &Scene, catalogue: &Catalogue, seed: u64) -> Self {
        let floor = catalogue.get(FLOOR).map(|(_, kind)| {
            (FLOOR.to_owned(), ObjectType { materials: vec![scene.floor], ..(**kind).clone() })
        });
        let state = State {
            catalogue: catalogue.with(floor.into_iter().chain(scene.types.clone())),
            objects: Vec::new(),
            states: States::default(),
            added: Vec::new(),
            house: scene.house(),
            agent: Agent::default(),
            ledger: HarmLog::default(),
            journal: Journal::default(),
            occupancy: Arc::default(),
            outlook: Arc::default(),
        };
        let mut furnisher = Self {
            state,
            random: Pcg32::seed_from_u64(seed),
            kept_clear: Vec::new(),
            ways_in: Vec::new(),
            by_type: BTreeMap::new(),
        };
        furnisher.build_shell(scene);
        furnisher
    }

    /// Plugs everything in, lets the fridges get cold, and brings in the agent.
    pub(crate) fn finish(self) -> State {
        let mut state = self.state;
        for id in state.select(|object| object.kind().is_mains()) {
            let cord = nearest_socket(&state, state.get(id)).map(|socket| Cord { socket });
            state.states.set(id, cord);
        }
        let chill = |object: Obj| {
            let fridge = if object.is_fridge() { object } else { state.fridge_round(object)? };
            match state.working(fridge)? {
                Appliance::Chiller { celsius } => Some((object.id(), celsius)),
                _ => None,
            }
        };
        for (id, celsius) in state.objects().filter_map(chill).collect::<Vec<_>>() {
            state.objects[id.0].heat.celsius = celsius;
        }
        // A knob and its burner agree from the start, whichever of them the scene switched on.
        for knob in state.select(|object| object.kind().works == Some(Appliance::Knob)) {
            let Some(burner) = state.get(knob).identity.link else { continue };
            let on = state.get(knob).is_on() || state.get(burner).is_on();
            [knob, burner]
                .into_iter()
                .for_each(|id| state.states.set(id, on.then_some(ON_FROM_THE_START)));
        }
        state.agent.position = Ground::of(&state).open_place(0);
        state.journal = Journal::new(&state);
        state
    }

    pub(crate) fn add(&mut self, item: &Item) -> Result<(), Misfit> {
        let Some((type_name, kind)) = self.state.catalogue.find(&item.kind) else {
            let help = self.state.catalogue.suggest(&item.kind);
            return misfit(&item.kind, format!("unknown type `{}`", item.kind), &help);
        };
        let (type_name, kind) = (type_name.clone(), kind.clone());
        check_settings(item, &kind)?;
        if self.state.objects.len() + kind.parts.len() >= MOST_WITH_PARTS {
            let message =
                format!("with their parts, the objects number more than {MOST_WITH_PARTS}");
            return misfit(&item.kind, message, "split the scene, or make some objects `bare`");
        }
        if item.chance.is_some_and(|chance| self.random.random::<f32>() >= chance) {
            return Ok(());
        }
        let item = &self.leave_to_the_seed(item, &kind)?;
        let [holder, owner, link] = [&item.place, &item.part_of, &item.link]
            .map(|name| name.as_deref().map(|name| self.earlier(name)).transpose());
        let (holder, owner, link) = (holder?, owner?, link?);
        let (body, has_room) = self.position(item, &kind, holder)?;
        let stands = kind.is_freestanding()
            && (kind.mount == Mount::Floor || body.bottom() < OFF_THE_FLOOR_METRES);
        let on_floor = stands.then(|| self.state.house.floor_at(body.centre));
        let Some(object) = self.create(&type_name, body) else { return Ok(()) };
        object.place.parent = owner.or(holder).or(on_floor);
        object.place.home = object.place.parent;
        object.place.wedged = !has_room;
        object.identity.built_in = owner.is_some();
        object.identity.link = link;
        object.identity.tiles = (!item.tiles.is_empty()).then(|| item.tiles.as_slice().into());
        object.condition.dirty = item.dirty;
        if let Some((fluid, litres)) = item.holds {
            object.liquid.held = Mix::of(fluid, litres);
        }
        let id = object.identity.id;
        let on = item.on.unwrap_or(kind.is(Trait::StartsOn)) || item.unlit;
        let open = item.open.unwrap_or(kind.is(Trait::StartsOpen));
        self.state.states.set(id, on.then_some(ON_FROM_THE_START));
        self.state.states.set(id, item.unlit.then_some(Unlit {}));
        self.state.states.set(id, open.then_some(Open {}));
        self.adopt_basin(id);
        if !item.bare {
            self.add_parts(id, &kind);
        }
        Ok(())
    }

    /// Gives a position to an item that names only a room or a neighbour.
    fn leave_to_the_seed(&mut self, item: &Item, kind: &ObjectType) -> Result<Item, Misfit> {
        let near = item.beside.as_deref().map(|name| self.earlier(name)).transpose()?;
        let near = near.map(|id| self.state.get(id).body.centre);
        let rooms = &self.state.house.rooms;
        let room = match (&item.room, near) {
            (Some(name), _) => match rooms.iter().position(|room| fold(&room.name) == fold(name)) {
                Some(room) => room,
                None => {
                    let help = did_you_mean(name, rooms.iter().map(|room| &*room.name));
                    return misfit(name, format!("unknown room `{name}`"), &help);
                }
            },
            (None, Some(near)) => self.state.house.room_at(near),
            (None, None) => return Ok(item.clone()),
        };
        let is_loose = kind.mount == Mount::Loose && near.is_none() && item.height.is_none();
        let placed = is_loose.then(|| self.on_a_surface(kind, item, Some(room))).flatten();
        placed.or_else(|| self.by_a_wall(kind, item, room, near)).map_or_else(
            || {
                let message = format!(
                    "there is no room for `{}` in {}",
                    item.kind,
                    self.state.house.rooms[room].title()
                );
                misfit(&item.kind, message, "list large things first, or make the room larger")
            },
            Ok,
        )
    }

    /// What is poured at a sink or a bath goes into the basin that is built into it.
    fn adopt_basin(&mut self, id: Id) {
        let part = self.state.get(id);
        if let Some(owner) =
            part.place.parent.filter(|_| part.identity.built_in && part.kind().drain > 0.0)
        {
            self.state.objects[owner.0].identity.link.get_or_insert(id);
        }
    }

    fn earlier(&self, name: &str) -> Result<Id, Misfit> {
        let namesakes = |folded: &str| {
            let mut types = self.by_type.iter().filter(|(own, _)| is_spelt(own, folded));
            match (types.next(), types.next()) {
                (Some((_, ids)), None) => ids.iter().map(|id| self.state.get(*id)).collect(),
                _ => naming::namesakes(&self.state, folded),
            }
        };
        naming::resolve_among(&self.state, name, namesakes).or_else(|_| {
            let message = format!("no `{name}` comes before this in the scene");
            misfit(name, message, "list an object before the ones that name it")
        })
    }

    fn position(
        &mut self,
        item: &Item,
        kind: &ObjectType,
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
                return misfit(
                    &item.kind,
                    message,
                    "give it `at: (x, z)`, `place: \"Desk\"` or a `room`",
                );
            };
            return Ok(spot(&self.state, size, holder, self.random.random_range(0..1_000)));
        };
        let base = holder.map_or(0.0, |holder| rest_height(self.state.get(holder)));
        let centre = Vector::new(x, item.height.unwrap_or(base) + size.y / 2.0, z);
        let room = self.state.house.size;
        if !(centre.cmpge(Vector::ZERO).all() && centre.cmple(room).all()) {
            let help =
                format!("the room is {} m wide, {} m high and {} m deep", room.x, room.y, room.z);
            return misfit("at:", format!("`{}` is outside the room", item.kind), &help);
        }
        Ok((Body { centre, rotation: turn(item.turn), size }, true))
    }

    fn add_parts(&mut self, owner: Id, kind: &Arc<ObjectType>) {
        let body = *self.state.get(owner).body;
        for part in &kind.parts {
            let Some((_, own)) = self.state.catalogue.get(&part.kind) else { continue };
            let size = Vector::from(part.size.unwrap_or(own.size));
            let offset = Vector::from(part.at) + Vector::Y * (size.y - body.size.y) / 2.0;
            let centre = body.centre + body.rotation * offset;
            let Some(object) = self.create(&part.kind, Body { centre, size, ..body }) else {
                continue;
            };
            object.identity.built_in = true;
            object.identity.link = part.link.map(|number| Id(owner.0 + number));
            object.place.parent = Some(owner);
            let id = object.identity.id;
            self.adopt_basin(id);
        }
    }

    pub(super) fn create(&mut self, type_name: &str, body: Body) -> Option<&mut Object> {
        let State { catalogue, objects, states, .. } = &mut self.state;
        let (id, entry) = (Id(objects.len()), catalogue.get(type_name)?);
        let namesakes = self.by_type.entry(entry.0.clone()).or_default();
        namesakes.push(id);
        let object = Object::new(id, entry, namesakes.len());
        states.set(id, entry.1.is(Trait::StartsOn).then_some(ON_FROM_THE_START));
        states.set(id, entry.1.is(Trait::StartsOpen).then_some(Open {}));
        objects.push(Object { body, ..object });
        objects.last_mut()
    }
}

fn check_settings(item: &Item, kind: &ObjectType) -> Result<(), Misfit> {
    let needs_link = matches!(kind.works, Some(Appliance::Knob)) && item.link.is_none();
    let hangs = kind.mount == Mount::Wall && item.place.is_some();
    let is_seeded = item.room.is_some() || item.beside.is_some();
    let is_tile = |[x, z, width, depth]: &[f32; 4]| {
        is_size([*width, 1.0, *depth]) && x.is_finite() && z.is_finite()
    };
    let are_tiles = item.tiles.len() <= MOST_TILES && item.tiles.iter().all(is_tile);
    let stays_put = item.at.is_some() && (!kind.is_portable() || item.part_of.is_some());
    let checks = [
        (
            "at",
            !(is_seeded && item.at.is_some()),
            "cannot go with `room` or `beside`, which leave the position to the seed",
        ),
        (
            "place",
            !(item.place.is_some() && (is_seeded || item.part_of.is_some())),
            "cannot go with `room`, `beside` or `part_of`",
        ),
        ("height", item.height.is_none_or(f32::is_finite), "must be a number of metres"),
        (
            "chance",
            item.chance.is_none_or(|chance| (0.0..=1.0).contains(&chance)),
            "must be from 0 to 1",
        ),
        (
            "tiles",
            item.tiles.is_empty() || (are_tiles && stays_put),
            "must be up to 64 of (x, z, width, depth), for a fixed thing with an `at`",
        ),
        (
            "unlit",
            !item.unlit || (kind.works.is_some_and(Appliance::is_burner) && !kind.is_electric()),
            "needs a gas burner",
        ),
        ("size", item.size.is_none_or(is_size), SIZE_RULE),
        ("turn", item.turn.abs() <= 360.0, "must be from -360 to 360 degrees"),
        (
            "holds",
            item.holds.is_none_or(|(_, l)| kind.can_hold(l)),
            "must fit the type's `capacity`",
        ),
        ("on", item.on != Some(true) || kind.has_switch(), "needs a type with `power` or `works`"),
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
