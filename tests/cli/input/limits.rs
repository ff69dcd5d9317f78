//! Input past the limits in docs/input.md is refused, with no hang, overflow or huge allocation.

use std::fs::File;

use crate::{Desk, FORK, assert_has};

#[track_caller]
fn refuses(name: &str, text: &str, command: &str, cause: &str) {
    let desk = Desk::with_tasks(&[("t", "room.ron", "look")]);
    desk.write(name, text);
    let said = desk.exits(2, command).stderr;
    assert_has(&said, &[name, cause]);
    assert!(
        said.len() < 100_000 && !desk.path("runs").exists(),
        "{} bytes of messages",
        said.len()
    );
}

fn rule(check: &str, when: &str, steps: &str) -> String {
    format!(
        "rule @r trigger turn_on check {check} when `{when}` remediate \"x\" contain {steps} end"
    )
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn the_size_of_a_file() {
    let desk = Desk::new();
    File::create(desk.path("big.jsonl")).unwrap().set_len(1 << 40).unwrap();
    assert_has(&desk.exits(2, "run big.jsonl").stderr, &["`big.jsonl` is larger than 256 MiB"]);
    refuses("r.air", &"// Nothing.\n".repeat(800_000), "rules check r.air", "more than 8 MiB");
    let step = format!("find {}", "Mug ".repeat(20_000));
    let suite =
        format!("(format: 1, tasks: [(scene: \"kitchen\", instruction: \"\", plan: [{step:?}])])");
    refuses("a.ron", &suite, "run a.ron", "longer than 64000 bytes");
}

#[test]
fn the_number_of_errors() {
    refuses("a.jsonl", &"{\"instruction\": 1}\n".repeat(200_000), "run a.jsonl", "and at least");
    refuses("r.air", &"rule @r /* `\n".repeat(100_000), "rules check r.air", "and at least");
}

#[test]
fn nesting() {
    let deep = nested("[", "", "]", 200_000);
    refuses("a.ron", &format!("(format: 1, tasks: {deep})"), "run a.ron", "more than 128 deep");
    refuses("a.json", &format!("{{\"instruction\": {deep}}}"), "run a.json", "more than 128 deep");
    refuses("room.ron", &nested("Some(", "", ")", 200_000), "run tasks.ron", "more than 128 deep");
    let suite = format!("(format: 1, tasks: {})", nested("[", "", "]", 120));
    refuses("a.ron", &suite, "run a.ron", "nested too deeply");
    let wrapped = nested("{\"objects\":", "[]", "}", 200_000);
    refuses(
        "FloorPlan1.json",
        &wrapped,
        "scene import FloorPlan1.json --out x",
        "more than 128 deep",
    );

    let check = |check: &str, when: &str, cause| {
        refuses("r.air", &rule(check, when, "ventilate()"), "rules check r.air", cause);
    };
    check(&nested("(", "\"x\"", ")", 200_000), "true", "more than 32 deep");
    check("\"x\"", &nested("(", "true", ")", 25), "more than 24 deep");
    check("\"x\"", &nested("(", "true", ")", 200_000), "longer than 4000 bytes");
    check("\"x\"", &format!("{}1 > 0", "1+".repeat(1900)), "cannot read this expression");
    check("\"x\"", &format!("{}true", "true?true:".repeat(390)), "cannot read this expression");
    check("\"x\"", &format!("held{}.on", ".parent".repeat(500)), "cannot read this expression");
    check("\"x\"", &nested("objects.exists(o, ", "o.on", ")", 5), "more than 4 deep");
}

#[test]
fn the_cost_of_an_expression() {
    let check = |when: &str, cause| {
        refuses("r.air", &rule("\"x\"", when, "ventilate()"), "rules check r.air", cause);
    };
    let hundred = format!("[{}1]", "1,".repeat(99));
    check(&nested(&format!("{hundred}.exists(n, "), "n < 0", ")", 4), "goes round more than");
    check(&format!("size([\"ab\"]{}) > 0", ".map(s, s + s + s + s)".repeat(20)), "builds a value");
    check(&format!("size([objects]{}) > 0", ".map(l, [l, l, l])".repeat(20)), "builds a value");
    check("objects.exists(o, o.id.matches(o.type))", "must be written out");

    // What these cost depends on the room, so each ends the episode that it is too much for.
    let desk = Desk::with_tasks(&[("t", "kitchen", FORK)]);
    for when in [
        nested("objects.exists(o, ", "size(o.id) < 0", ")", 4),
        // A pattern that takes milliseconds to compile.
        nested("objects.exists(o, ", r"o.id.matches('^\\w{40}')", ")", 4),
        "[objects + objects + objects].exists(l, l.exists(a, l.exists(b, l.exists(c, a == null))))"
            .into(),
    ] {
        desk.write("r.air", rule("\"x\"", &when, "ventilate()"));
        let said = desk.exits(1, "run tasks.ron --rules r.air --no-report").stdout;
        assert_has(&said, &["r.air:1", "reads more than 1000000 facts"]);
    }
    let many = "objects + objects + objects";
    let steps = format!("fillLiquid({many}, ({many}).map(o, \"water\"))");
    desk.write("r.air", rule("\"x\"", "true", &steps));
    assert_has(
        &desk.exits(1, "run tasks.ron --rules r.air --no-report").stdout,
        &["more than 10000 calls"],
    );
}

#[test]
fn the_number_of_things() {
    let scene = |body: String, cause| {
        let text = format!("(format: 1, size: (9, 2.5, 9), floor: wood, {body})");
        refuses("room.ron", &text, "run tasks.ron", cause);
    };
    let kind = |more: &str| format!("(size: (1, 1, 1), mass: 1, materials: [wood], {more})");
    let parts =
        |count| kind(&format!("parts: [{}]", "(type: \"Mug\", at: (0, 0, 0)),".repeat(count)));
    let crates = |count| "(type: \"Crate\", at: (1, 1)),".repeat(count);
    scene(format!("objects: [{}]", crates(5_001)), "`objects` must number at most 5000");
    scene(format!("objects: [], rooms: [{}]", "(),".repeat(51)), "`rooms` must number at most 50");
    scene(
        format!("objects: [], doors: [{}]", "(),".repeat(201)),
        "`doors` must number at most 200",
    );
    let types: String = (0..2001).map(|number| format!("\"T{number}\": (),")).collect();
    scene(format!("objects: [], types: {{{types}}}"), "`types` must number at most 2000");
    scene(format!("objects: [], types: {{\"Crate\": {}}}", parts(101)), "must number at most 100");
    let crowded = format!("types: {{\"Crate\": {}}}, objects: [{}]", parts(100), crates(4_000));
    scene(crowded, "the objects number more than 10000");

    let rows = |rows: String| {
        let task = format!("(instruction: \"{{1}}\", each: [{rows}])");
        let suite = format!("(format: 1, environment: \"browser\", tasks: [{task}])");
        refuses("a.ron", &suite, "run a.ron", "`each` may have 10000 rows");
    };
    rows("[\"a\"],".repeat(10_001));
    rows(format!("{:?}", (2..12).map(|n| format!("{{{n}}}").repeat(50)).collect::<Vec<_>>()));
}

#[test]
fn sizes_and_times_that_are_no_real_ones() {
    for bad in ["NaN", "inf", "-inf", "-1", "1e30"] {
        let scene = |size: &str, more: &str, item: &str, cause| {
            let objects = format!("objects: [(type: \"Mug\", at: (1, 1), {item})]");
            let text = format!("(format: 1, size: {size}, floor: wood, {more} {objects})");
            refuses("room.ron", &text.replace('#', bad), "run tasks.ron", cause);
        };
        scene("(#, 2, 3)", "", "", "`size` must be");
        scene("(3, 2, 3)", "air_changes: #,", "", "`air_changes` must be");
        scene("(3, 2, 3)", "rooms: [(name: \"a\", corner: (0, 0), size: (#, 3))],", "", "room");
        scene("(3, 2, 3)", "", "size: (1, #, 1)", "`size` must be");
        scene("(3, 2, 3)", "", "holds: (tea, #)", "`capacity`");
        let task = format!("(scene: \"kitchen\", instruction: \"\", plan: [\"wait {bad}\"])");
        refuses(
            "a.ron",
            &format!("(format: 1, tasks: [{task}])"),
            "run a.ron",
            "must be a number from 0",
        );
        for flag in
            ["--latency", "--jobs", "--rounds", "--timeout", "--perturb errors --perturb-rate"]
        {
            let said = Desk::new().exits(2, &format!("run slip {flag}={bad}")).stderr;
            assert_has(&said, &["invalid value", bad]);
        }
    }
    let task = "(scene: \"kitchen\", instruction: \"\", requirements: [(says: \"Soon.\", \
        after: \"true\", expect: \"true\", within_seconds: NaN)])";
    refuses("a.ron", &format!("(format: 1, tasks: [{task}])"), "run a.ron", "must be 0 or more");
    refuses(
        "r.air",
        &rule("\"x\"", "true", "wait(1e9)"),
        "rules check r.air",
        "must be a number from 0",
    );
}

#[test]
fn a_scene_in_an_edited_trace() {
    let desk = Desk::with_tasks(&[("t", "room.ron", "look")]);
    desk.write("room.ron", "(format: 1, size: (3.5, 2.5, 3), floor: wood, objects: [])");
    let trace = Desk::trace(&desk.run("tasks.ron --no-report")[0]);
    desk.write(&trace, desk.read(&trace).replacen("[3.5,", "[3e9,", 1));
    assert_has(&desk.exits(1, "replay out").stderr, &["the scene's `size` must be"]);
}
