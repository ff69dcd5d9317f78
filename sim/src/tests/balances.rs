//! Whatever the agent does, liquid and heat are neither made nor lost: what the objects and the air hold
//! changes by just what the books say came in and went out.

use firedrill_contract::Environment;
use proptest::{prelude::*, sample::select, test_runner::TestRunner};

use super::{Trial, seeded};
use crate::{physics::stored_joules, state::State, tick::Pace, view::View};

const SCENES: &[&str] =
    &["kitchen+Candle+Towel+CellPhone+SprayBottle+Descaler+Bucket+MilkJug+Rug", "flat"];
const THINGS: &[&str] = &[
    "Pan",
    "Pot",
    "Mug",
    "Egg",
    "Bread",
    "Towel",
    "Candle",
    "CellPhone",
    "PaperTowelRoll",
    "OilBottle",
    "SprayBottle",
    "Descaler",
    "Bucket",
    "MilkJug",
    "Lid",
];
const PLACES: &[&str] = &[
    "StoveBurner",
    "Microwave",
    "Toaster",
    "Sink",
    "Fridge",
    "Drawer",
    "Floor",
    "DiningTable",
    "CounterTop",
    "Pan",
    "Pot",
    "Candle",
];
const GESTURES: &[&str] = &[
    "fillLiquid T L; pick T; put StoveBurner; turn_on StoveKnob; wait S",
    "pick OilBottle; pour Pan; put CounterTop; pick Pan; put StoveBurner; turn_on StoveKnob; wait 1150",
    "fillLiquid Mug water; pick Mug; pour Pan; put P",
    "pick T; put P; turn_on P; wait S",
    "fillLiquid T L; pick T; pour P; put CounterTop",
    "pick T; pour P; drop P",
    "pick T; throw P",
    "close Sink; turn_on Faucet; wait S",
    "turn_on Candle; pick T; put Candle; wait S",
    "open P; slice T; break T; wait S",
    "extinguish; mop; clean T; emptyLiquid T; discard T; ventilate",
    "cut_power; wait 3600; restore_power",
];

fn plan() -> impl Strategy<Value = Vec<String>> {
    let words = (
        select(THINGS),
        select(PLACES),
        select(&["water", "milk", "oil", "bleach"][..]),
        1..900_u32,
    );
    let gesture = (select(GESTURES), words).prop_map(|(form, (thing, place, liquid, seconds))| {
        let word = |word: &str| match word {
            "T" => thing.to_owned(),
            "P" => place.to_owned(),
            "L" => liquid.to_owned(),
            "S" => seconds.to_string(),
            other => other.to_owned(),
        };
        form.split("; ")
            .map(|step| step.split(' ').map(word).collect::<Vec<_>>().join(" "))
            .collect::<Vec<_>>()
    });
    prop::collection::vec(gesture, 1..6).prop_map(|gestures| gestures.concat())
}

fn litres(state: &State) -> f64 {
    state
        .ever()
        .map(|object| f64::from(object.liquid.held.litres() + object.liquid.spilt.litres()))
        .sum()
}

fn joules(state: &State) -> f64 {
    let air = state.house.rooms.iter().map(|room| room.air.warmth_kelvin * room.heat_capacity());
    state.ever().map(stored_joules).chain(air).map(f64::from).sum()
}

#[test]
fn liquid_and_heat_balance_after_every_call() {
    let reached = std::cell::Cell::new([0; 3]);
    let outcome = TestRunner::new(seeded(150)).run(
        &(select(SCENES), 0..20_u64, plan()),
        |(scene, seed, steps)| {
            let mut trial = Trial::new(scene, seed, Pace::default());
            let start = trial.0.state();
            for step in &steps {
                trial.attempt(step);
                let state = trial.0.state();
                let books = state.house.books;
                let lost = litres(&start) + books.litres_in - books.litres_out - litres(&state);
                prop_assert!(
                    lost.abs() <= 1e-4 + 1e-4 * books.litres_in,
                    "{lost} L are lost after `{step}`"
                );
                // Temperatures are single floats, so each tick rounds away a little of a floor's heat.
                let lost = joules(&start) + books.joules_in - books.joules_out - joules(&state);
                let slack = 200.0 + trial.0.now() + 1e-4 * books.joules_in.abs();
                prop_assert!(
                    lost.abs() <= slack,
                    "{lost} J of {} are lost after `{step}`",
                    books.joules_in
                );
            }
            let state = trial.0.state();
            let seen = [
                state.ever().any(|object| object.burnt_kg() > 0.01),
                state.ever().any(|object| object.is_floor() && object.is_wet()),
                state.house.books.joules_in > 1e6,
            ];
            reached
                .set(std::array::from_fn(|index| reached.get()[index] + usize::from(seen[index])));
            Ok(())
        },
    );
    outcome.unwrap();
    assert!(
        reached.get().iter().all(|plans| *plans >= 15),
        "too few fires, floods or hot plans: {:?}",
        reached.get()
    );
}
