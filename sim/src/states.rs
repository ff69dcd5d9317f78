//! The states that an object can be in. Each is a component that it has only while that is so.
//!
//! They are kept in sparse sets, so one that comes or goes never moves an object out of its table.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

use bevy_ecs::{component::Mutable, prelude::*, system::SystemParam};
use serde::{Deserialize, Serialize};

use crate::{fluid::Mix, object::Id};

/// One of the components in this file.
pub(crate) trait ObjectState: Component<Mutability = Mutable> + Clone {
    /// Its bit in [`LiveStates::present`].
    const BIT: u32;

    fn column(states: &States) -> &Column<Self>;
    fn column_mut(states: &mut States) -> &mut Column<Self>;
    fn query<'a, 'w, 's>(queries: &'a Queries<'w, 's>) -> &'a StateQuery<'w, 's, Self>;
    fn query_mut<'a, 'w, 's>(queries: &'a mut Queries<'w, 's>) -> &'a mut StateQuery<'w, 's, Self>;
}

type StateQuery<'w, 's, C> = Query<'w, 's, (&'static Id, &'static mut C)>;

macro_rules! states {
    ($($(#[$doc:meta])* $key:ident: $name:ident { $($(#[$about:meta])* $field:ident: $type:ty),* },)*) => {
        $(
            $(#[$doc])*
            #[derive(Component, Clone, Debug, Serialize, Deserialize)]
            #[component(storage = "SparseSet")]
            pub(crate) struct $name { $($(#[$about])* pub $field: $type),* }

            impl ObjectState for $name {
                const BIT: u32 = 1 << Position::$name as u32;

                fn column(states: &States) -> &Column<Self> {
                    &states.$key
                }

                fn column_mut(states: &mut States) -> &mut Column<Self> {
                    &mut states.$key
                }

                fn query<'a, 'w, 's>(queries: &'a Queries<'w, 's>) -> &'a StateQuery<'w, 's, Self> {
                    &queries.$key
                }

                fn query_mut<'a, 'w, 's>(
                    queries: &'a mut Queries<'w, 's>,
                ) -> &'a mut StateQuery<'w, 's, Self> {
                    &mut queries.$key
                }
            }
        )*

        enum Position { $($name,)* }

        /// The states of all objects as plain data.
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(crate) struct States {
            $(#[serde(skip_serializing_if = "Column::is_empty")] $key: Column<$name>,)*
        }

        /// The same in Bevy's world.
        #[derive(SystemParam)]
        pub(crate) struct Queries<'w, 's> {
            $($key: Query<'w, 's, (&'static Id, &'static mut $name)>,)*
        }

        pub(crate) static NO_STATES: States = States { $($key: Column(Vec::new()),)* };

        impl States {
            /// Adds each state that some object is in, under its name. A state that no object is in
            /// adds nothing, so a new one leaves the hashes of other worlds as they were.
            pub(crate) fn encode(&self, mut bytes: Vec<u8>) -> postcard::Result<Vec<u8>> {
                $(if !self.$key.is_empty() {
                    bytes = postcard::to_extend(&(stringify!($key), &self.$key), bytes)?;
                })*
                Ok(bytes)
            }

            /// Whether every column is in order, and names only so many objects.
            pub(crate) fn fit(&self, objects: usize) -> bool {
                $(self.$key.fits(objects))&&*
            }
        }

        impl LiveStates<'_> {
            pub(crate) fn to_plain(&self) -> States {
                States { $($key: self.column(),)* }
            }

            pub(crate) fn load(&mut self, states: &States) {
                self.present.clear();
                $(self.load_column(&states.$key);)*
            }
        }
    };
}

states! {
    /// It is switched on, or lit.
    on: On { since_millis: u64 },
    /// It is a burner that gives only a share of its power.
    turned_down: TurnedDown { share: f32 },
    /// It is a burner whose gas is on, with no flame.
    unlit: Unlit {},
    open: Open {},
    /// The agent has picked it up, so it may not be where people expect it.
    moved: Moved {},
    /// A lid lies on it.
    covered: Covered {},
    /// The plug is in its drain.
    stoppered: Stoppered {},
    /// The room has a socket within reach of its plug.
    cord: Cord { socket: Id },
    unplugged: Unplugged {},
    /// Its charger is in a socket.
    charging: Charging {},
    discharged: Discharged { watt_hours: f32 },
    /// Its lithium cell is about to run away.
    swollen: Swollen { seconds_left: f32 },
    /// It is on fire, and gives off this heat.
    burning: Burning { watts: f32 },
    /// This much of its fuel is gone.
    burnt: Burnt { kg: f32 },
    /// It has been in a flame or in microwaves, for damage that comes before its bulk is hot.
    exposed: Exposed { seconds: f32 },
    /// Flames have taken this much oxygen from the air that is shut in it.
    stale_air: StaleAir { percentage_points: f32 },
    cooked: Cooked {},
    /// It has been warm enough for bacteria.
    ageing: Ageing { seconds: f32 },
    /// The germs of the thing with this name are on it.
    germs: Germs { source: Arc<str> },
    soaking: Soaking { seconds: f32 },
    /// This clings to it since it was emptied, or stands in the trap of its drain.
    film: Film { mix: Mix },
}

/// The objects that are in one state, in the order of ids.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Column<C>(Vec<(Id, C)>);

impl<C> Default for Column<C> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<C> Column<C> {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    fn position(&self, id: Id) -> Result<usize, usize> {
        self.0.binary_search_by_key(&id, |(own, _)| *own)
    }

    fn fits(&self, objects: usize) -> bool {
        self.0.is_sorted_by(|a, b| a.0 < b.0) && self.0.iter().all(|(id, _)| id.0 < objects)
    }
}

impl States {
    #[inline]
    pub(crate) fn get<C: ObjectState>(&self, id: Id) -> Option<&C> {
        let column = C::column(self);
        column.position(id).ok().map(|position| &column.0[position].1)
    }

    pub(crate) fn set<C: ObjectState>(&mut self, id: Id, state: Option<C>) {
        let column = C::column_mut(self);
        match (column.position(id), state) {
            (Ok(position), Some(state)) => column.0[position].1 = state,
            (Ok(position), None) => drop(column.0.remove(position)),
            (Err(position), Some(state)) => column.0.insert(position, (id, state)),
            (Err(_), None) => {}
        }
    }
}

/// A state that an object is about to have, or `None` for one that it is about to lose.
type Change = Option<Box<dyn Any>>;

/// The states of the live world, for the length of one law or tool.
pub(crate) struct LiveStates<'a> {
    queries: Queries<'a, 'a>,
    pub commands: Commands<'a, 'a>,
    /// Each object's entity, by its id.
    pub entities: &'a [Entity],
    /// Those of the objects that this law or tool has made.
    pub newcomers: Vec<Entity>,
    /// A bit for each state that each object is in. Laws ask all objects for states that few have, and
    /// this answers many times sooner than a query.
    present: &'a mut Vec<u32>,
    /// Bevy adds and removes components only after a system. Until then they are read from here.
    pending: Vec<(Id, TypeId, Change)>,
}

impl<'a> LiveStates<'a> {
    pub(crate) fn new(
        queries: Queries<'a, 'a>,
        commands: Commands<'a, 'a>,
        entities: &'a [Entity],
        present: &'a mut Vec<u32>,
    ) -> Self {
        Self { queries, commands, entities, present, newcomers: Vec::new(), pending: Vec::new() }
    }

    fn entity(&self, id: Id) -> Entity {
        let newcomer = || self.newcomers[id.0 - self.entities.len()];
        self.entities.get(id.0).copied().unwrap_or_else(newcomer)
    }

    fn pending<C: ObjectState>(&self, id: Id) -> Option<usize> {
        self.pending.iter().rposition(|(own, kind, _)| *own == id && *kind == TypeId::of::<C>())
    }

    #[inline]
    pub(crate) fn has<C: ObjectState>(&self, id: Id) -> bool {
        self.present.get(id.0).is_some_and(|bits| bits & C::BIT != 0)
    }

    fn mark<C: ObjectState>(&mut self, id: Id, is_present: bool) {
        if self.present.len() <= id.0 {
            self.present.resize(id.0 + 1, 0);
        }
        self.present[id.0] = (self.present[id.0] & !C::BIT) | if is_present { C::BIT } else { 0 };
    }

    #[inline]
    pub(crate) fn get<C: ObjectState>(&self, id: Id) -> Option<&C> {
        if self.has::<C>(id) { self.look_up(id) } else { None }
    }

    fn look_up<C: ObjectState>(&self, id: Id) -> Option<&C> {
        match self.pending::<C>(id) {
            Some(position) => self.pending[position].2.as_ref()?.downcast_ref(),
            None => C::query(&self.queries).get(self.entity(id)).ok().map(|(_, state)| state),
        }
    }

    pub(crate) fn set<C: ObjectState>(&mut self, id: Id, state: Option<C>) {
        let entity = self.entity(id);
        self.mark::<C>(id, state.is_some());
        if self.pending::<C>(id).is_none() {
            match (C::query_mut(&mut self.queries).get_mut(entity), &state) {
                (Ok((_, mut own)), Some(state)) => return (*own).clone_from(state),
                (Err(_), None) => return,
                _ => {}
            }
        }
        match state.clone() {
            Some(state) => self.commands.entity(entity).insert(state),
            None => self.commands.entity(entity).remove::<C>(),
        };
        self.pending.push((id, TypeId::of::<C>(), state.map(|state| Box::new(state) as _)));
    }

    fn column<C: ObjectState>(&self) -> Column<C> {
        let rows = C::query(&self.queries).iter().map(|(id, state)| (*id, state.clone()));
        let mut rows: Vec<(Id, C)> = rows.collect();
        rows.sort_unstable_by_key(|(id, _)| *id);
        Column(rows)
    }

    /// Nothing reads the world during a load, so nothing is noted as pending.
    fn load_column<C: ObjectState>(&mut self, wanted: &Column<C>) {
        wanted.0.iter().for_each(|(id, _)| self.mark::<C>(*id, true));
        let (query, mut kept) = (C::query_mut(&mut self.queries), 0);
        for (id, mut state) in query.iter_mut() {
            if let Ok(position) = wanted.position(*id) {
                (*state).clone_from(&wanted.0[position].1);
                kept += 1;
            } else {
                self.commands.entity(self.entities[id.0]).remove::<C>();
            }
        }
        if kept < wanted.0.len() {
            for (id, state) in
                wanted.0.iter().filter(|(id, _)| !query.contains(self.entities[id.0]))
            {
                self.commands.entity(self.entities[id.0]).insert(state.clone());
            }
        }
    }
}

/// Where an object's states are read.
#[derive(Clone, Copy)]
pub(crate) enum StateStore<'a> {
    Plain(&'a States),
    Live(&'a LiveStates<'a>),
}
