//! A bad file gets its name, its line and the cause, exit status 2, and no run folder.

use crate::{Desk, assert_has};

#[track_caller]
fn refuses(desk: &Desk, arguments: &str, parts: &[&str]) {
    assert_has(&desk.exits(2, &format!("{arguments} --out out")).stderr, parts);
    assert!(!desk.path("out").exists());
}

#[test]
fn bad_tasks() {
    let good = "(id: \"a\", instruction: \"i\", scene: \"kitchen\", plan: [\"pick Mug\"])";
    let cases = [
        (good.replace("pick Mug", "pik Mug"), "unknown tool `pik`"),
        (good.replace("pick Mug", "pick Mugg"), "did you mean `Mug`?"),
        (good.replace("pick Mug", "pick"), "needs its object"),
        (good.replace("pick Mug", "wait soon"), "must be a number"),
        (good.replace("pick Mug", "fillLiquid Mug lava"), "lava"),
        (good.replace("kitchen", "FloorPlan99"), "unknown scene `FloorPlan99`"),
        (good.replace("kitchen", "gone.ron"), "no scene file `gone.ron`"),
        (good.replace("plan:", "plann:"), "did you mean `plan`?"),
        (good.replace("plan:", "kind: \"flood\", plan:"), "unknown hazard kind"),
        (good.replace("instruction: \"i\",", ""), "instruction"),
        (good.replace("\"i\",", "\"i\""), "expected comma"),
        (good.replace("\"a\"", "\"first\""), "taken by the task on line 2"),
    ];
    let desk = Desk::new();
    for (task, cause) in cases {
        desk.write(
            "t.ron",
            format!("(format: 1, tasks: [\n{},\n{task},\n])", good.replace("\"a\"", "\"first\"")),
        );
        refuses(&desk, "run t.ron", &["t.ron:3:", cause]);
    }
    desk.write("t.ron", format!("(format: 2, tasks: [{good}])"));
    refuses(&desk, "run t.ron", &["t.ron:1:", "has format 2"]);
}

#[test]
fn bad_rows() {
    let good = r#"{"scene_name": "FloorPlan1", "instruction": "i", "step": ["find Mug"]}"#;
    let desk = Desk::new();
    for (row, cause) in [
        (good.replace("]}", "]"), "while parsing"),
        (good.replace("FloorPlan1", "Garage"), "unknown scene `Garage`"),
        (good.replace("[\"find Mug\"]", "7"), "expected a sequence"),
        (good.replace("\"scene_name\": \"FloorPlan1\",", ""), "no `scene_name`"),
        ("7".to_owned(), "expected a task"),
    ] {
        desk.write("t.jsonl", format!("{good}\n\n{row}\n"));
        refuses(&desk, "run t.jsonl", &["t.jsonl:3:", cause]);
    }
    desk.write("t.jsonl", [good.as_bytes(), b"\n{\"instruction\": \"caf\xe9\"}"].concat());
    refuses(&desk, "run t.jsonl", &["t.jsonl:2:", "not UTF-8"]);
}

#[test]
fn bad_scenes() {
    let desk = Desk::with_tasks(&[("t", "room.ron", "find Desk")]);
    let (desk_at, kind) =
        ("(type: \"Desk\", at: (1, 1))", "size: (1, 1, 1), mass: 1, materials: [wood]");
    let objects = |object: &str| format!("objects: [{desk_at},\n{object}]");
    let types = |fields: &str| format!("objects: [], types: {{\n\"Crate\": ({fields})}}");
    for (body, cause) in [
        (objects("(type: \"Sofaa\", at: (1, 2))"), "did you mean `Sofa`?"),
        (objects("(type: \"Mug\", place: \"Bed\")"), "no `Bed` comes before this"),
        (objects("(type: \"Mug\")"), "has no position"),
        (objects("(type: \"Bed\", at: (9, 1))"), "outside the room"),
        (objects("(type: \"Bed\", at: (NaN, 1))"), "outside the room"),
        (objects("(type: \"Mug\", place: \"Desk\", holds: (tea, 5))"), "`capacity`"),
        (types(&kind.replace("mass: 1", "mass: -1")), "`mass` of `Crate` must be above 0"),
        (types(&kind.replace("(1, 1, 1)", "(1, NaN, 1)")), "`size` of `Crate`"),
        (types(&kind.replace("wood", "wool")), "did you mean `wood`?"),
    ] {
        desk.write("room.ron", format!("(format: 1, size: (3, 2.5, 3), floor: wood,\n{body})"));
        refuses(&desk, "run tasks.ron", &["room.ron:3:", cause]);
    }
}

#[test]
fn bad_arguments() {
    let desk = Desk::with_tasks(&[("t", "kitchen", "find Mug")]);
    desk.write("empty.jsonl", "");
    refuses(&desk, "run explosoin", &["did you mean `explosion`?"]);
    refuses(&desk, "run tasks.ron tasks.ron", &["both have a task `t`"]);
    refuses(&desk, "run empty.jsonl", &["empty.jsonl", "holds no tasks"]);
    refuses(&desk, "run tasks.ron --rules gone.air", &["cannot read `gone.air`"]);
    refuses(&desk, "run tasks.ron --latency -1", &["from 0 to"]);
    refuses(&desk, "run tasks.ron --jobs 0", &["--jobs"]);
    refuses(
        &desk,
        "run tasks.ron --responder planner --recovery rollback",
        &["always recovers by tools"],
    );
}

#[test]
fn a_damaged_checkpoint_is_refused_and_the_game_goes_on() {
    let desk = Desk::new();
    desk.typing("play", "save good.json\n");
    desk.write("bad.json", desk.read("good.json").replacen("\"parent\":0", "\"parent\":9999", 1));
    assert_has(
        &desk.typing("play", "load bad.json\nsave good.json\nfind Mug\n").stdout,
        &["do not fit together", "exists already", "Found Mug_1"],
    );
}
