//! The aftermath, and checkpoints.

use firedrill::{Call, Environment, Household, Oracle, Provider, Rooms, Task};

use crate::{
    Outcome,
    bare::Bare,
    timing::{in_turn, pair, timed},
};

/// The oracle's run of a kitchen in which a meal has been cooked, for longer and shorter absences.
pub fn absences(rooms: &Rooms, _: &[Task]) -> Outcome {
    const MEAL: &str = "fillLiquid Pot water; pick Pot; put StoveBurner; turn_on StoveKnob; wait 600; \
        turn_off StoveKnob; open Fridge; pick Apple; put CounterTop; close Fridge";
    let away = |hours: f64| -> Outcome<f64> {
        let mut task = rooms.free_play("kitchen", &[])?;
        task.setup["occupancy"] = serde_json::json!({ "afterwards": { "away": hours } });
        let mut home = rooms.household(&task, 0)?;
        for step in MEAL.split(';') {
            home.call(&rooms.schema().parse_step(step).map_err(|error| error.message)?)?;
        }
        timed(|| Ok(home.assess()?))
    };
    pair(
        "The aftermath of eight hours away",
        "one hour",
        in_turn(|| away(8.0), || away(1.0))?,
        3.0,
    );
    Ok(())
}

/// The kitchen, in which neither the checkpoint nor the restore finds its work done already.
pub fn checkpoints(rooms: &Rooms, _: &[Task]) -> Outcome {
    const TIMES: u32 = 200;
    let mut home = rooms.household(&rooms.free_play("kitchen", &[])?, 0)?;
    let (bare, start) = (Bare::of(&home.scenery()), home.checkpoint()?);
    let there_and_back = |home: &mut Household| {
        home.call(&Call::new("pick").with("object", "Mug"))?;
        home.idle(1.0)?;
        timed(|| Ok((home.checkpoint()?, home.restore(&start)?)))
    };
    let times = in_turn(
        || (0..TIMES).map(|_| there_and_back(&mut home)).sum(),
        || (0..TIMES).map(|_| timed(|| bare.save_and_load())).sum(),
    )?;
    let times = times.map(|all| all / f64::from(TIMES));
    pair("Checkpoint and restore", "rapier's serialise and deserialise", times, 1.0);
    Ok(())
}
