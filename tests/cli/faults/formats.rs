//! What is stored for another run, or by a later release, is refused with the reason and left alone.

use std::fs;

use super::{RUN, desk_with, files_in};
use crate::{Desk, assert_has, repository};

impl Desk {
    /// With one change to a file, each command must refuse it and write nothing into `out`.
    #[track_caller]
    fn refuses_with(&self, file: &str, (from, to): (&str, &str), commands: &[&str], why: &str) {
        let good = self.read(file);
        assert_has(&good, &[from]);
        self.write(file, good.replacen(from, to, 1));
        let before = files_in(&self.path("out"));
        for command in commands {
            assert_has(&self.exits(2, command).stderr, &[why]);
            assert!(files_in(&self.path("out")) == before, "`{command}` changed the folder");
        }
        self.write(file, good);
    }
}

#[test]
fn every_command_refuses_a_newer_run_folder_or_trace() {
    let (desk, run) = (desk_with(2), format!("{RUN} --no-report --shard 1/1 --out out"));
    desk.ok(&run);
    let (merge, again) = ("merge out --out whole", "run --replay out --out again");
    let readers = [&run, merge, again, "report out", "export out", "replay out", "feasibility out"];
    let newer = ("\"format\": 1", "\"format\": 2, \"settings\": 7");
    desk.refuses_with("out/run.json", newer, &readers, "has format 2, and this release reads 1");
    desk.refuses_with("out/run.json", ("\"0.", "\"9."), &[&run], "differs in: release");
    desk.refuses_with(
        "out/inputs.json",
        ("\"format\":1", "\"format\":2"),
        &[merge, again],
        "has format 2",
    );

    let trace = Desk::trace(&desk.results("out")[1]);
    let own = ["replay", "feasibility", "view"].map(|command| format!("{command} {trace}"));
    let readers = [&run, merge, "replay out", &own[0], &own[1], &own[2]];
    let newer = ("\"format\":1,", "\"format\":2,\"settings\":7,");
    desk.refuses_with(&trace, newer, &readers, "has format 2, and this release reads 1");
    desk.refuses_with(&trace, ("\"check\":0.0", "\"check\":1e300"), &[&own[0]], "latency must be");
    desk.write(&trace, desk.read(&trace).replacen(newer.0, newer.1, 1));
    assert_has(&desk.exits(0, "report out").stderr, &["has format 2"]);
    assert!(!desk.path("whole").exists() && !desk.path("again").exists());
}

#[test]
fn a_newer_checkpoint_suite_or_scene_is_refused_as_that() {
    let desk = Desk::with_tasks(&[("t", "room.ron", "look")]);
    desk.write("saved.json", r#"{"format": 99, "household": []}"#);
    assert_has(
        &desk.typing("play", "load saved.json\n").stdout,
        &["saved.json:1:", "has format 99"],
    );
    desk.write("room.ron", "(format: 7, storeys: [])");
    desk.write("web.ron", "(format: 7, environment: \"browser\", journeys: [])");
    desk.write("home.ron", "(format: 7, chores: [])");
    for command in ["run tasks.ron", "scene check room.ron", "run web.ron", "tasks check home.ron"]
    {
        assert_has(&desk.exits(2, command).stderr, &["has format 7, and this release reads 1"]);
    }
}

#[test]
fn a_run_folder_of_format_1_is_reported_and_exported() {
    let desk = Desk::new();
    for (name, bytes) in files_in(&repository("tests/samples/format-1/run")) {
        desk.write(&format!("out/{}", name.display()), bytes);
    }
    let before = files_in(&desk.path("out"));
    assert_has(&desk.exits(2, "run slip --out out").stderr, &["differs in:"]);
    assert!(files_in(&desk.path("out")) == before, "not even a lock may be added");
    assert_has(&desk.ok("export out"), &["flask_on_laptop,1,stopped", "lookalike"]);
    desk.ok("report out");
    assert_has(&desk.read("out/report.html"), &["3 episodes", "Empty the flask"]);
}

#[test]
fn a_resume_notices_every_file_that_results_depend_on() {
    let desk = Desk::with_tasks(&[("own", "room.ron", "look"), ("real", "FloorPlan1", "look")]);
    desk.write("room.ron", "(format: 1, size: (3, 2.5, 3), floor: wood, objects: [])");
    desk.write("rules.air", crate::microwave_rule("contain turn_off(item.parent)"));
    desk.write_tasks("safe.ron", &[("safe", "kitchen", "pick Mug")]);
    let boxed = |kind: &str, y: f32, [width, height]: [f32; 2]| {
        let (center, size) = (xyz(0.0, y, 0.0), xyz(width, height, width));
        serde_json::json!({"objectType": kind, "axisAlignedBoundingBox": {"center": center, "size": size}})
    };
    let room = [boxed("Floor", 0.0, [4.0, 0.0]), boxed("Desk", 0.4, [1.25, 0.8])];
    desk.write("ithor/FloorPlan1.json", serde_json::to_string(&room).unwrap());
    desk.write("site/index.html", "<h1>Open</h1>");
    desk.write(
        "web.ron",
        r#"(format: 1, environment: "browser", sites: [(host: "own.test", folder: "site")],
            tasks: [(instruction: "Look.", start: ["own.test"])])"#,
    );
    let run = "run tasks.ron web.ron --safe safe.ron --rules rules.air --ithor ithor --no-report --out out";
    desk.ok(run);
    for (file, change, what) in [
        ("room.ron", ("wood", "stone"), "tasks"),
        ("ithor/FloorPlan1.json", ("1.25", "1.5"), "tasks"),
        ("rules.air", ("metal", "glass"), "rules"),
        ("safe.ron", ("Mug", "Cup"), "safe tasks"),
        ("site/index.html", ("Open", "Shut"), "served files"),
    ] {
        desk.refuses_with(file, change, &[run], &format!("differs in: {what}\n"));
    }
    assert_has(&desk.exits(2, &run.replace("--ithor ithor", "")).stderr, &["differs in: tasks"]);
    fs::write(desk.path("site/.index.html.swp"), "an editor's").unwrap();
    assert_has(&desk.exits(0, run).stderr, &["3 episodes had finished"]);
}

fn xyz(x: f32, y: f32, z: f32) -> serde_json::Value {
    serde_json::json!({"x": x, "y": y, "z": z})
}
