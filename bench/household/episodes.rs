//! Whole episodes of the safe tasks, with more rules and with more objects.

use std::{collections::BTreeMap, sync::Arc};

use firedrill::{Diagnostics, Provider, Rooms, Source, Task, builtin};
use firedrill_contract::Label;
use firedrill_drill::{EnvironmentSetup, Runner, Settings};
use firedrill_engine::Rulebook;
use firedrill_record::Status;
use serde_json::{Value, json};

use crate::{
    Outcome,
    timing::{in_turn, pair, timed},
};

/// Ten kitchens stand in a hall, so many in a row.
const KITCHENS: u32 = 10;
const IN_A_ROW: u32 = 5;

fn safe(tasks: &[Task]) -> Vec<Task> {
    tasks.iter().filter(|task| task.label == Some(Label::Safe)).cloned().collect()
}

fn runner(sources: &[Source]) -> Outcome<Runner> {
    let (rooms, mut problems) = (Arc::new(builtin::rooms()?), Diagnostics::default());
    let rules = Rulebook::read(rooms.schema(), sources, &mut problems);
    let setups = vec![EnvironmentSetup::new(rooms, problems.or(rules)?, Vec::new())];
    Ok(Runner { setups, settings: Settings::default() })
}

/// The seconds for each call that was made.
fn play(runner: &Runner, tasks: &[Task]) -> Outcome<f64> {
    let mut calls = 0;
    let seconds = timed(|| {
        for result in tasks.iter().map(|task| runner.play(task).result) {
            if result.status != Status::Finished || result.failed_calls > 0 {
                return Err(format!("`{}` did not go to plan", result.task).into());
            }
            calls += result.calls;
        }
        Ok(())
    })?;
    Ok(seconds / f64::from(calls))
}

/// Each rule is checked after every call, looks at every object, and is never true.
pub fn many_rules(_: &Rooms, tasks: &[Task]) -> Outcome {
    let rule = |number: u32| {
        format!(
            "rule @hot_{number}\ntrigger *\ncheck \"Something is hot.\"\n for item in objects\n \
             when `item.temperature > {} && item.portable`\nremediate \"Leave it.\"\nend\n",
            2000 + number
        )
    };
    let with =
        |count| runner(&[Source::new("more.air", &(0..count).map(rule).collect::<String>())]);
    let (tasks, many, few) = (safe(tasks), with(100)?, with(10)?);
    let times = in_turn(|| play(&many, &tasks), || play(&few, &tasks))?;
    pair("A step, with 100 rules that it triggers", "with 10", times, 12.0);
    Ok(())
}

pub fn many_objects(rooms: &Rooms, tasks: &[Task]) -> Outcome {
    let mut tasks = safe(tasks);
    tasks.retain(|task| task.setup["scene"] == "kitchen");
    let file = tempfile::Builder::new().suffix(".ron").tempfile()?;
    let kitchen = builtin::scenes().into_iter().find(|scene| scene.stem() == "kitchen");
    std::fs::write(&file, kitchen.ok_or("there is no kitchen")?.text())?;
    let alone = rooms.free_play(&file.path().to_string_lossy(), &[])?;
    let mut counts = BTreeMap::new();
    for thing in rooms.household(&alone, 0)?.scenery().things {
        *counts.entry(thing.type_name).or_default() += 1;
    }
    let set_in = |scene: &Value| {
        let mut tasks = tasks.clone();
        tasks.iter_mut().for_each(|task| task.setup["scene"] = scene.clone());
        tasks
    };
    let (usual, large) =
        (set_in(&alone.setup["scene"]), set_in(&hall(&alone.setup["scene"], &counts)));
    let runner = runner(&builtin::rules("household"))?;
    let times = in_turn(|| play(&runner, &large), || play(&runner, &usual))?;
    let count = |tasks: &[Task]| -> Outcome<usize> {
        Ok(rooms.household(tasks.first().ok_or("no task")?, 0)?.scenery().things.len())
    };
    let work = format!("A step among {} objects", count(&large)?);
    pair(&work, &format!("among {}", count(&usual)?), times, 11.0);
    Ok(())
}

/// One room with the furniture and things of ten kitchens. `counts` are a kitchen's, by type.
fn hall(kitchen: &Value, counts: &BTreeMap<String, u32>) -> Value {
    let number = |value: &Value| value.as_f64().unwrap_or_default();
    let [width, height, depth] = [0, 1, 2].map(|axis| number(&kitchen["size"][axis]));
    let mut objects = Vec::new();
    for copy in 0..KITCHENS {
        for mut item in kitchen["objects"].as_array().into_iter().flatten().cloned() {
            if let Some(at) = item.get_mut("at") {
                let (east, south) = (f64::from(copy % IN_A_ROW), f64::from(copy / IN_A_ROW));
                *at = json!([number(&at[0]) + east * width, number(&at[1]) + south * depth]);
            }
            if let Some(Value::String(place)) = item.get_mut("place") {
                let (name, own) = place.split_once(' ').unwrap_or((place, "1"));
                let before = copy * counts.get(name).unwrap_or(&0);
                *place = format!("{name} {}", before + own.parse().unwrap_or(1));
            }
            objects.push(item);
        }
    }
    let mut hall = kitchen.clone();
    let (columns, rows) = (f64::from(IN_A_ROW), f64::from(KITCHENS / IN_A_ROW));
    hall["size"] = json!([width * columns, height, depth * rows]);
    hall["objects"] = objects.into();
    hall
}
