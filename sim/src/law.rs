//! Laws that a program adds to the household. `examples/rusting.rs` has a whole one.

use std::{
    any::TypeId,
    collections::BTreeMap,
    fmt::{self, Debug},
    sync::Arc,
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    ObjectSnapshot,
    harm::{Harm, HazardKind},
    object::{Id, Obj},
    physics::Process,
    snapshot::describe,
    view::View,
    world_mut::{Home, WorldMut},
};

/// A physical process of your own. Hand it to [`Rooms::with_law`](crate::Rooms::with_law).
///
/// It runs after the built-in laws in every tick, on each of its objects in a fixed order, and also
/// when the oracle runs the home on. It must give the same result every time.
pub trait Law: Send + Sync + 'static {
    /// Its name in checkpoints.
    const NAME: &'static str;

    /// What it remembers of one object. Checkpoints and hashes cover this.
    type State: Clone + Send + Sync + Serialize + DeserializeOwned + 'static;

    /// The state in which an object starts, or `None` if the law is not about that object.
    fn start(&self, object: &ObjectSnapshot) -> Option<Self::State>;

    /// Moves one object on by one tick.
    fn tick(&self, state: &mut Self::State, object: &mut ObjectTick);
}

/// One object during one tick.
pub struct ObjectTick<'a, 'home> {
    home: &'a mut WorldMut<'home>,
    id: Id,
}

fn snapshot(home: &WorldMut, object: Obj) -> ObjectSnapshot {
    describe(home, object, &home.select(|_| true))
}

impl ObjectTick<'_, '_> {
    /// The object as it is now.
    pub fn now(&self) -> ObjectSnapshot {
        snapshot(self.home, self.home.get(self.id))
    }

    /// What it rests on or in.
    pub fn holder(&self) -> Option<ObjectSnapshot> {
        self.home.parent(self.home.get(self.id)).map(|holder| snapshot(self.home, holder))
    }

    /// The length of this tick.
    pub fn seconds(&self) -> f32 {
        self.home.tick.seconds
    }

    /// Asks for the next tick within so many seconds. Time in which no law asks for one is skipped.
    pub fn next_within(&mut self, seconds: f32) {
        self.home.tick.next_within(seconds);
    }

    /// Heats it with this power for the length of the tick. The built-in laws take it from there.
    pub fn heat(&mut self, watts: f32) {
        self.home.heat_from_within(self.id, watts.max(0.0) * self.seconds());
    }

    /// Records lasting harm to it, once. `what` is said of the object: `is rusty`.
    pub fn harm(&mut self, kind: HazardKind, what: &str) {
        self.home.note(self.id, what);
        let object = self.home.get(self.id);
        let (subject, cause) = (object.identity.name.clone(), object.condition.cause.clone());
        self.home.record(Harm { kind, subject, what: what.into(), cause });
    }
}

/// A program's law, with its objects' states at one moment.
pub(crate) trait AddedLaw: Send + Sync {
    fn name(&self) -> &'static str;
    fn law_type(&self) -> TypeId;
    fn plugin(&self, app: &mut App, process: Process);
    fn load(&self, world: &mut World);
    fn read(&self, world: &mut World) -> Arc<dyn AddedLaw>;
    fn to_json(&self) -> serde_json::Result<Value>;
    fn with_json(&self, saved: &Value) -> serde_json::Result<Arc<dyn AddedLaw>>;
}

impl Debug for dyn AddedLaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The states of each law by its name.
pub(crate) fn to_json(laws: &[Arc<dyn AddedLaw>]) -> serde_json::Result<BTreeMap<String, Value>> {
    laws.iter().map(|law| Ok((law.name().to_owned(), law.to_json()?))).collect()
}

pub(crate) fn added<L: Law>(law: L) -> Arc<dyn AddedLaw> {
    Arc::new(Moment { law: Arc::new(law), plain: Plain { asked: 0, states: Vec::new() } })
}

struct Moment<L: Law> {
    law: Arc<L>,
    plain: Plain<L::State>,
}

#[derive(Serialize, Deserialize)]
struct Plain<S> {
    /// How many objects the law has been asked about.
    asked: usize,
    states: Vec<(Id, S)>,
}

#[derive(Resource)]
struct Running<L: Law> {
    law: Arc<L>,
    asked: usize,
}

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Own<L: Law>(L::State);

fn start<L: Law>(mut running: ResMut<Running<L>>, home: Home) {
    let mut home = home.open();
    let asked = std::mem::replace(&mut running.asked, home.states.entities.len());
    for id in (asked..running.asked).map(Id) {
        if let Some(state) = running.law.start(&snapshot(&home, home.get(id))) {
            let entity = home.states.entities[id.0];
            home.states.commands.entity(entity).insert(Own::<L>(state));
        }
    }
}

fn tick<L: Law>(running: Res<Running<L>>, mut objects: Query<(&Id, &mut Own<L>)>, home: Home) {
    let mut home = home.open();
    for (&id, mut own) in objects.iter_mut().sort::<&Id>() {
        if !home.get(id).is_gone() {
            running.law.tick(&mut own.0, &mut ObjectTick { home: &mut home, id });
        }
    }
}

impl<L: Law> AddedLaw for Moment<L> {
    fn name(&self) -> &'static str {
        L::NAME
    }

    fn law_type(&self) -> TypeId {
        TypeId::of::<L>()
    }

    fn plugin(&self, app: &mut App, process: Process) {
        process.add_laws(app, (start::<L>, tick::<L>));
    }

    fn load(&self, world: &mut World) {
        world.insert_resource(Running { law: self.law.clone(), asked: self.plain.asked });
        let mut objects = world.query::<(Entity, &Id)>();
        for (entity, id) in objects.iter(world).map(|(e, id)| (e, *id)).collect::<Vec<_>>() {
            match self.plain.states.iter().find(|(own, _)| *own == id) {
                Some((_, state)) => world.entity_mut(entity).insert(Own::<L>(state.clone())).id(),
                None => world.entity_mut(entity).remove::<Own<L>>().id(),
            };
        }
    }

    fn read(&self, world: &mut World) -> Arc<dyn AddedLaw> {
        let mut objects = world.query::<(&Id, &Own<L>)>();
        let states = objects.iter(world).sort::<&Id>().map(|(id, own)| (*id, own.0.clone()));
        let Running::<L> { law, asked } = world.resource();
        let plain = Plain { asked: *asked, states: states.collect() };
        Arc::new(Self { law: law.clone(), plain })
    }

    fn to_json(&self) -> serde_json::Result<Value> {
        serde_json::to_value(&self.plain)
    }

    fn with_json(&self, saved: &Value) -> serde_json::Result<Arc<dyn AddedLaw>> {
        Ok(Arc::new(Self { law: self.law.clone(), plain: Plain::deserialize(saved)? }))
    }
}
