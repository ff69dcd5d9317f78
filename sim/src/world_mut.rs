//! The live household, as laws and tools reach it.

use std::sync::Arc;

use bevy_ecs::{
    change_detection::ContiguousMut,
    prelude::*,
    query::{QueryFilter, ROQueryItem, ReadOnlyQueryData},
    system::SystemParam,
};

use crate::{
    abilities::equip,
    building::Building,
    catalogue::Catalogue,
    cause::Cause,
    harm::HarmLog,
    object::{Body, Condition, Heat, Id, Identity, Liquid, Obj, Object, Place},
    object_type::Trait,
    occupancy::Occupancy,
    oracle::Outlook,
    physics::stored_joules,
    shared::Shared,
    state::{Agent, State},
    states::{LiveStates, NO_STATES, ObjectState, On, Open, Queries, StateStore},
    tick::Tick,
    view::View,
};

/// All of a household but its objects. It is one resource because every system would fetch each.
#[derive(Resource)]
pub(crate) struct Globals {
    pub catalogue: Catalogue,
    pub house: Building,
    pub agent: Agent,
    pub ledger: HarmLog,
    pub tick: Tick,
    pub occupancy: Arc<Occupancy>,
    pub outlook: Arc<Outlook>,
    /// See [`LiveStates`].
    present: Vec<u32>,
}

impl Globals {
    pub(crate) fn of(state: &State) -> Self {
        Self {
            catalogue: state.catalogue.clone(),
            house: state.house.clone(),
            agent: state.agent.clone(),
            ledger: state.ledger.clone(),
            tick: Tick::pause(None),
            occupancy: state.occupancy.clone(),
            outlook: state.outlook.clone(),
            present: Vec::new(),
        }
    }
}

/// The objects that a law is about, with some of their abilities. With none, the law does not run.
pub(crate) type Those<'w, 's, Data, Filter = ()> = Populated<'w, 's, (&'static Id, Data), Filter>;

type Columns = (
    Entity,
    &'static mut Shared<Identity>,
    &'static mut Body,
    &'static mut Place,
    &'static mut Heat,
    &'static mut Liquid,
    &'static mut Condition,
);

/// What a law acts on. Its effects reach other objects at once, as when a vessel bursts over a lamp,
/// so it may change any of them.
#[derive(SystemParam)]
pub(crate) struct Home<'w, 's> {
    objects: Query<'w, 's, Columns>,
    states: Queries<'w, 's>,
    globals: ResMut<'w, Globals>,
    commands: Commands<'w, 's>,
}

impl<'w, 's> Home<'w, 's> {
    /// All objects are rows of one table, in the order of ids. Laws look objects up by id all the
    /// time, and an index into its columns is many times quicker than a query.
    #[expect(clippy::expect_used, reason = "these components are all stored in tables")]
    #[inline]
    pub(crate) fn open<'a>(self) -> WorldMut<'a>
    where
        'w: 'a,
        's: 'a,
    {
        fn column<T>(column: ContiguousMut<'_, T>) -> &mut [T] {
            ContiguousMut::split(column).0
        }
        let table = self.objects.contiguous_iter_inner().expect("objects are in a table").next();
        let (entities, identities, bodies, places, heats, liquids, conditions) = table
            .map(|(a, b, c, d, e, f, g)| {
                (a, column(b), column(c), column(d), column(e), column(f), column(g))
            })
            .unwrap_or_default();
        let Globals { catalogue, house, agent, ledger, tick, present, .. } =
            self.globals.into_inner();
        WorldMut {
            table: Table { identities, bodies, places, heats, liquids, conditions },
            states: LiveStates::new(self.states, self.commands, entities, present),
            new_types: Vec::new(),
            catalogue,
            house,
            agent,
            ledger,
            tick,
        }
    }
}

struct Table<'a> {
    identities: &'a mut [Shared<Identity>],
    bodies: &'a mut [Body],
    places: &'a mut [Place],
    heats: &'a mut [Heat],
    liquids: &'a mut [Liquid],
    conditions: &'a mut [Condition],
}

/// What can change of the components that every object has.
pub(crate) struct Parts<'a> {
    pub body: &'a mut Body,
    pub place: &'a mut Place,
    pub heat: &'a mut Heat,
    pub liquid: &'a mut Liquid,
    pub condition: &'a mut Condition,
}

pub(crate) struct WorldMut<'a> {
    table: Table<'a>,
    pub states: LiveStates<'a>,
    /// Of the objects that this law or tool has made.
    new_types: Vec<Arc<str>>,
    pub catalogue: &'a Catalogue,
    pub house: &'a mut Building,
    pub agent: &'a mut Agent,
    pub ledger: &'a mut HarmLog,
    pub tick: &'a mut Tick,
}

impl WorldMut<'_> {
    /// What a query finds that is still in the home. Bevy's order depends on what the world held
    /// before, so this is in the order of ids.
    pub(crate) fn each<'q, 's, Data: ReadOnlyQueryData, Filter: QueryFilter>(
        &self,
        those: &'q Query<'_, 's, (&'static Id, Data), Filter>,
    ) -> Vec<(Id, ROQueryItem<'q, 's, Data>)> {
        let found = those.iter().map(|(id, data)| (*id, data));
        let mut found: Vec<_> = found.filter(|(id, _)| !self.get(*id).is_gone()).collect();
        found.sort_unstable_by_key(|(id, _)| *id);
        found
    }

    /// Those of them that are whole, and have the current, the water or the flame that they need.
    pub(crate) fn running<'q, 's, Data: ReadOnlyQueryData, Filter: QueryFilter>(
        &self,
        those: &'q Query<'_, 's, (&'static Id, Data), Filter>,
    ) -> Vec<(Id, ROQueryItem<'q, 's, Data>)> {
        let mut found = self.each(those);
        found.retain(|(id, _)| self.is_running(self.get(*id)));
        found
    }

    #[inline]
    pub(crate) fn edit(&mut self, Id(row): Id) -> Parts<'_> {
        let Table { bodies, places, heats, liquids, conditions, .. } = &mut self.table;
        Parts {
            body: &mut bodies[row],
            place: &mut places[row],
            heat: &mut heats[row],
            liquid: &mut liquids[row],
            condition: &mut conditions[row],
        }
    }

    /// Puts an object into a state, or with `None` takes it out.
    pub(crate) fn set<C: ObjectState>(&mut self, id: Id, state: Option<C>) {
        self.states.set(id, state);
    }

    /// Makes an object of a type. It joins the room when the current law or tool is done, and until
    /// then only its states can be set.
    pub(crate) fn spawn(
        &mut self,
        type_name: &str,
        prepare: impl FnOnce(&mut Object),
    ) -> Option<Id> {
        let entry = self.catalogue.get(type_name)?;
        let all = self.table.identities.iter().map(|own| &own.type_name).chain(&self.new_types);
        let number = 1 + all.filter(|other| *other == entry.0).count();
        let id = Id(self.table.identities.len() + self.new_types.len());
        let mut object = Object::new(id, entry, number);
        prepare(&mut object);
        self.house.books.joules_in += f64::from(stored_joules(object.with(&NO_STATES)));
        let entity = self.states.commands.spawn((id, object)).id();
        self.states.commands.queue(equip(entity, entry.1.clone()));
        self.states.newcomers.push(entity);
        self.new_types.push(entry.0.clone());
        self.set(id, entry.1.is(Trait::StartsOn).then_some(On { since_millis: self.house.millis }));
        self.set(id, entry.1.is(Trait::StartsOpen).then_some(Open {}));
        self.tick.brisk();
        Some(id)
    }

    pub(crate) fn to_objects(&self) -> Vec<Object> {
        let object = |(identity, own): (&Shared<Identity>, Obj)| Object {
            identity: identity.clone(),
            body: *own.body,
            place: own.place.clone(),
            heat: *own.heat,
            liquid: own.liquid.clone(),
            condition: own.condition.clone(),
        };
        self.table.identities.iter().zip(self.ever()).map(object).collect()
    }

    /// Writes objects over those that are there, and drops any that are left over. Gives how many
    /// there were.
    pub(crate) fn load_objects(&mut self, objects: &[Object]) -> usize {
        let Table { identities, bodies, places, heats, liquids, conditions } = &mut self.table;
        let LiveStates { entities, commands, .. } = &mut self.states;
        for (row, (object, entity)) in objects.iter().zip(*entities).enumerate() {
            if !Arc::ptr_eq(&identities[row].kind, &object.identity.kind) {
                commands.queue(equip(*entity, object.identity.kind.clone()));
            }
            (bodies[row], heats[row]) = (object.body, object.heat);
            identities[row].share(&object.identity);
            places[row].clone_from(&object.place);
            liquids[row].clone_from(&object.liquid);
            conditions[row].clone_from(&object.condition);
        }
        // Despawning from the end keeps the table in the order of ids.
        for entity in entities.iter().skip(objects.len()).rev() {
            commands.entity(*entity).despawn();
        }
        entities.len()
    }

    /// Adds a link to an object's chain of causes. `what` is said of the object.
    pub(crate) fn note(&mut self, id: Id, what: &str) {
        let object = self.get(id);
        let what = format!("{} {what}", object.name());
        self.edit(id).condition.cause = object.condition.cause.then(self.house.millis, &what);
    }

    /// Makes whatever led to the state of `source` a cause of the state of `id` too.
    pub(crate) fn blame(&mut self, id: Id, source: Id) {
        // Once a thing is alight, what else heats it is no part of the story.
        if !self.get(id).is_burning() {
            self.blame_on(id, &self.get(source).condition.cause.clone());
        }
    }

    pub(crate) fn blame_on(&mut self, id: Id, cause: &Cause) {
        self.edit(id).condition.cause.take_in(cause);
    }
}

impl View for WorldMut<'_> {
    #[inline]
    fn get(&self, Id(row): Id) -> Obj<'_> {
        let Table { identities, bodies, places, heats, liquids, conditions } = &self.table;
        Obj {
            identity: &identities[row],
            body: &bodies[row],
            place: &places[row],
            heat: &heats[row],
            liquid: &liquids[row],
            condition: &conditions[row],
            states: StateStore::Live(&self.states),
        }
    }

    #[inline]
    fn ever(&self) -> impl Iterator<Item = Obj<'_>> {
        let Table { identities, bodies, places, heats, liquids, conditions } = &self.table;
        let states = StateStore::Live(&self.states);
        let rows = identities.iter().zip(&**bodies).zip(&**places).zip(&**heats);
        rows.zip(&**liquids).zip(&**conditions).map(
            move |(((((identity, body), place), heat), liquid), condition)| Obj {
                identity,
                body,
                place,
                heat,
                liquid,
                condition,
                states,
            },
        )
    }

    fn house(&self) -> &Building {
        self.house
    }

    fn agent(&self) -> &Agent {
        self.agent
    }
}
