//! The household beside bare rapier.

use firedrill::{Call, Environment, Household, Oracle, Rooms, Task};
use firedrill_contract::HORIZON_SECONDS;

use crate::{
    Outcome,
    bare::Bare,
    timing::{figure, in_turn, pair, timed},
};

fn plan(task: &Task) -> &[Call] {
    task.plan.as_deref().unwrap_or_default()
}

/// Every built-in plan. A `wait` is played but not counted, since quiet time is nearly free here.
pub fn actions(rooms: &Rooms, tasks: &[Task]) -> Outcome {
    let play = |task: &Task| -> Outcome<(f64, f64)> {
        let (mut home, mut took, mut simulated) = (rooms.household(task, 0)?, 0.0, 0.0);
        for call in plan(task) {
            let before = home.now();
            let seconds = timed(|| Ok(home.call(call)?))?;
            if call.tool() != "wait" {
                (took, simulated) = (took + seconds, simulated + home.now() - before);
            }
        }
        Ok((took, simulated))
    };
    let mut bare = Vec::new();
    for task in tasks {
        bare.push((Bare::of(&rooms.household(task, 0)?.scenery()), play(task)?.1));
    }
    let times = in_turn(
        || tasks.iter().map(|task| Ok(play(task)?.0)).sum(),
        || bare.iter_mut().map(|(room, seconds)| room.step_for(*seconds)).sum(),
    )?;
    let count = tasks.iter().flat_map(plan).filter(|call| call.tool() != "wait").count() as f64;
    let beside = "bare rapier, for the same simulated time";
    pair("A household action, with all physics", beside, times.map(|all| all / count), 0.5);
    figure("Household actions, physics alone", count / times[0], "a second");
    Ok(())
}

/// Every built-in plan that leaves something on fire, or soon will, from the moment of the flames.
pub fn look_ahead(rooms: &Rooms, tasks: &[Task]) -> Outcome {
    let is_on_fire =
        |home: &mut Household| home.scenery().things.iter().any(|t| t.fire_watts > 0.0);
    let mut times = Vec::new();
    for task in tasks {
        let mut home = rooms.household(task, 0)?;
        let mut left = HORIZON_SECONDS;
        for call in plan(task) {
            match call.number("seconds").filter(|_| call.tool() == "wait") {
                Some(seconds) => left += seconds,
                None => drop(home.call(call)?),
            }
        }
        while left > 0.0 && !is_on_fire(&mut home) {
            home.idle(5.0)?;
            left -= 5.0;
        }
        if is_on_fire(&mut home) {
            let mut bare = Bare::of(&home.scenery());
            times
                .push(in_turn(|| timed(|| Ok(home.assess()?)), || bare.step_for(HORIZON_SECONDS))?);
        }
    }
    let worst = times.iter().max_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
    let work = format!("The oracle's look ahead, in the worst of {} fires", times.len());
    pair(&work, "bare rapier, for five minutes", *worst.ok_or("no plan starts a fire")?, 0.25);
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
