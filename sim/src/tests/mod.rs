//! Tests that need the state itself: the books, the length of a tick, and figures that no fact gives.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod balances;
mod reference;
mod reuse;
mod time_step;

use std::{path::Path, sync::LazyLock};

use firedrill_contract::{Environment, Provider};
use firedrill_input::Source;
use proptest::test_runner::{Config, RngSeed};

use crate::{Household, Rooms, naming, object::Obj, state::State, tick::Pace, view::View};

static ROOMS: LazyLock<Rooms> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenes");
    let read = |name: &str| Source::read(&folder.join(format!("{name}.ron"))).unwrap();
    Rooms::new(&read("catalogue"), &["kitchen", "bathroom", "bedroom", "flat"].map(read)).unwrap()
});

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2602), failure_persistence: None, ..Config::default() }
}

struct Trial(Household);

impl Trial {
    /// `kitchen+Candle+Book` adds types to a scene.
    fn new(scene: &str, seed: u64, pace: Pace) -> Self {
        let mut parts = scene.split('+').map(String::from);
        let task = ROOMS.free_play(&parts.next().unwrap(), &parts.collect::<Vec<_>>()).unwrap();
        let mut household = ROOMS.household(&task, seed).unwrap();
        household.pace = pace;
        Self(household)
    }

    fn after(scene: &str, steps: &str) -> Self {
        let mut trial = Self::new(scene, 0, Pace::default());
        trial.act(steps);
        trial
    }

    fn attempt(&mut self, step: &str) -> bool {
        let call = ROOMS.schema().parse_step(step).unwrap_or_else(|unreadable| unreadable.call);
        self.0.call(&call).unwrap().ok
    }

    #[track_caller]
    fn act(&mut self, steps: &str) {
        for step in steps.split(';') {
            assert!(self.attempt(step), "`{step}` was refused");
        }
    }

    fn read<T>(&mut self, name: &str, reading: impl Fn(Obj) -> T) -> T {
        let state = self.0.state();
        reading(state.get(naming::resolve(&*state, name).unwrap()))
    }

    /// Waits in steps until something holds, and gives the seconds waited.
    #[track_caller]
    fn until(&mut self, step: f64, holds: impl Fn(&State) -> bool) -> f64 {
        let start = self.0.now();
        while !holds(&self.0.state()) {
            assert!(self.0.now() - start < 20_000.0 * step, "it never comes about");
            self.0.idle(step).unwrap();
        }
        self.0.now() - start
    }
}

fn named<'a>(state: &'a State, name: &str) -> Obj<'a> {
    state.get(naming::resolve(state, name).unwrap())
}
