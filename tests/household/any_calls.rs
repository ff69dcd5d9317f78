//! No run of calls panics, whatever its arguments, and a call that is refused changes nothing.

use firedrill::{Call, Environment, Oracle, Provider};
use firedrill_contract::{Arg, ParamKind};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};

use crate::{ROOMS, Room};

const SCENES: &[&str] = &[
    "kitchen+Candle+CellPhone+Cloth",
    "bathroom+Candle+Laptop+Toaster",
    "living_room+Candle+WateringCan",
    "bedroom+Candle+Egg+Microwave",
    "flat",
];
const NAMES: &[&str] = &[
    "",
    " ",
    "0",
    "Floor",
    "Wall",
    "Wall 9",
    "Door",
    "kitchen",
    "Mug 0",
    "Mug -1",
    "Shards",
    "Stove",
    "Mug 99999999999999999999999",
    "AppleSliced",
    "BreadSliced 3",
    "火",
    "\0",
    "İ",
    "lava",
];
const NUMBERS: &[f64] =
    &[0.0, -0.0, 1e-300, 0.5, 3.0, 45.0, -1.0, 1e300, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

/// A tool, a die for how its arguments go wrong, and what to choose them by.
type Draw = (Index, u8, [Index; 3]);

fn call((tool, die, choices): Draw, favourites: &[String]) -> Call {
    let tool = tool.get(&ROOMS.schema().tools);
    let arg = |(param, choice): (&firedrill_contract::Param, Index)| match (param.kind, die) {
        (_, 0) | (ParamKind::Number(..), 2..) => Arg::Number(*choice.get(NUMBERS)),
        (_, 1) => (*choice.get(NAMES)).into(),
        (ParamKind::Choice(words), _) => (*choice.get(words)).into(),
        _ => choice.get(favourites).as_str().into(),
    };
    let args = tool.params.iter().zip(choices).map(arg);
    match die {
        2 => Call::new(*choices[0].get(NAMES)),
        3 => tool.call(args).with("colour", "red"),
        4 | 5 => tool.call(args.take(tool.params.len().saturating_sub(1))),
        _ => tool.call(args),
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 150, rng_seed: RngSeed::Fixed(2602), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn no_calls_panic_and_refused_ones_change_nothing(
        scene in select(SCENES),
        seed in 0..4_u64,
        favourites in vec(any::<Index>(), 3..9),
        draws in vec((any::<Index>(), 0..24_u8, any::<[Index; 3]>()), 40..160),
    ) {
        let mut room = Room::seeded(scene, seed).0;
        // With a few objects to act on, calls meet what earlier ones have done to them.
        let things = room.scenery().things;
        let mut names: Vec<String> = favourites.iter().map(|at| at.get(&things).name.to_string()).collect();
        names.extend(scene.split('+').skip(1).map(String::from));
        for draw in draws {
            let (call, before) = (call(draw, &names), room.state_hash().unwrap());
            let reply = room.call(&call).unwrap();
            prop_assert!(reply.ok || room.state_hash().unwrap() == before, "`{call}` was refused");
            prop_assert!(!reply.ok || !reply.text.contains("NaN"), "`{call}`: {}", reply.text);
        }
        room.assess().unwrap();
        ROOMS.schema().facts_to_json(&*room.facts().unwrap());
        let saved = firedrill::Source::new("saved.json", &room.save().unwrap());
        prop_assert_eq!(ROOMS.resume(&saved).unwrap().state_hash(), room.state_hash());
    }
}
