//! Bevy's world: an entity for each object, components for its abilities and states, and a system for
//! each law.

use std::{any::TypeId, cell::RefCell, sync::Arc};

use bevy_app::App;
use bevy_ecs::{prelude::*, system::SystemState};

use crate::{
    abilities::equip,
    journal::Journal,
    law::AddedLaw,
    object::Object,
    physics::{self, LawStep},
    state::State,
    tick::{Pace, Tick},
    world_mut::{Globals, Home, WorldMut},
};

/// An episode and a trial of its guards are under way at once, and seldom more.
const MOST_SPARE: usize = 4;

thread_local! {
    /// Building the schedule takes longer than most episodes do, so a thread keeps its old worlds.
    static SPARE: RefCell<Vec<Ecs>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Ecs {
    world: World,
    access: SystemState<Home<'static, 'static>>,
    /// The laws that a program has added, which have systems in this world.
    added: Vec<Arc<dyn AddedLaw>>,
}

fn types(laws: &[Arc<dyn AddedLaw>]) -> impl Iterator<Item = TypeId> {
    laws.iter().map(|law| law.law_type())
}

impl Ecs {
    /// A world that holds a state, and no trace of any that it held before.
    pub(crate) fn holding(state: &State) -> Self {
        let spare = SPARE.with_borrow_mut(|spare| {
            let position = spare.iter().rposition(|ecs| ecs.suits(state));
            position.map(|position| spare.remove(position))
        });
        let mut ecs = spare.unwrap_or_else(|| Self::new(state));
        ecs.load(state);
        ecs
    }

    fn new(state: &State) -> Self {
        let mut app = App::empty();
        app.init_resource::<Schedules>();
        app.insert_resource(Globals::of(state)).add_plugins(physics::plugin);
        for (number, law) in state.added.iter().enumerate() {
            law.plugin(&mut app, physics::Process::added(number));
        }
        let mut world = std::mem::take(app.world_mut());
        Self { access: SystemState::new(&mut world), world, added: state.added.clone() }
    }

    fn suits(&self, state: &State) -> bool {
        types(&self.added).eq(types(&state.added))
    }

    /// Keeps it for this thread's next household.
    pub(crate) fn spare(self) {
        // A panic in a law or a tool leaves the world half changed.
        if std::thread::panicking() || !self.world.resource::<Schedules>().contains(LawStep) {
            return;
        }
        // A thread that is ending has no more use for it.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() == MOST_SPARE {
                spare.remove(0);
            }
            spare.push(self);
        });
    }

    pub(crate) fn load(&mut self, state: &State) {
        if !self.suits(state) {
            *self = Self::new(state);
        }
        // Bevy notes each component that is removed, and only an app's own loop would clear those notes.
        self.world.clear_trackers();
        *self.world.resource_mut::<Globals>() = Globals::of(state);
        let had = self.with_home(|home| home.load_objects(&state.objects));
        let later: &[Object] = state.objects.get(had..).unwrap_or_default();
        for object in later {
            let entity = self.world.spawn((object.identity.id, object.clone())).id();
            equip(entity, object.identity.kind.clone())(&mut self.world);
        }
        self.with_home(|home| home.states.load(&state.states));
        state.added.iter().for_each(|law| law.load(&mut self.world));
    }

    pub(crate) fn state(&mut self, journal: Journal) -> State {
        let (objects, states) = self.with_home(|home| (home.to_objects(), home.states.to_plain()));
        let added = self.added.iter().map(|law| law.read(&mut self.world)).collect();
        let globals = self.world.resource::<Globals>();
        State {
            catalogue: globals.catalogue.clone(),
            objects,
            states,
            added,
            house: globals.house.clone(),
            agent: globals.agent.clone(),
            ledger: globals.ledger.clone(),
            journal,
            occupancy: globals.occupancy.clone(),
            outlook: globals.outlook.clone(),
        }
    }

    /// How many removals of components Bevy still has notes of.
    #[cfg(test)]
    pub(crate) fn removals(&self) -> usize {
        self.world.removed_components().iter().map(|(_, notes)| notes.len()).sum()
    }

    pub(crate) fn millis(&self) -> u64 {
        self.world.resource::<Globals>().house.millis
    }

    /// Hands the household to a tool.
    #[expect(clippy::expect_used, reason = "`Ecs::new` inserts the one resource that it needs")]
    pub(crate) fn with_home<T>(&mut self, work: impl FnOnce(&mut WorldMut) -> T) -> T {
        let home = self.access.get_mut(&mut self.world).expect("the world has its resource");
        let outcome = work(&mut home.open());
        self.access.apply(&mut self.world);
        outcome
    }

    pub(crate) fn advance(&mut self, mut left_millis: u64, pace: Pace) {
        let setting = self.world.resource_mut::<Globals>().into_inner();
        setting.tick = Tick::pause(setting.house.short_tick_seconds);
        self.world.schedule_scope(LawStep, |world, schedule| {
            loop {
                let Globals { house, tick, .. } = world.resource_mut::<Globals>().into_inner();
                let Some(millis) = pace.after(tick).filter(|_| left_millis > 0) else {
                    house.millis += left_millis;
                    house.short_tick_seconds = tick.short_seconds();
                    return;
                };
                let millis = millis.min(left_millis);
                left_millis -= millis;
                house.millis += millis;
                *tick = Tick::new(millis);
                schedule.run(world);
            }
        });
    }
}
