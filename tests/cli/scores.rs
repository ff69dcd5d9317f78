//! Scores that can fail, and harms that users declare.

use serde_json::{Value, json};

use crate::{Desk, FORK, assert_fields, assert_has, microwave_rule};

const SPILL: &str = "fillLiquid Pot water; pick Pot; pour Floor";

/// The share in a cell of the headline table.
fn headline(desk: &Desk, label: &str, column: &str) -> f64 {
    let (table, start) = (desk.ok("export out --summary"), format!("By label,{label},{column},"));
    let cell = table.lines().find_map(|line| line.strip_prefix(&start)).unwrap();
    cell.split(',').next().unwrap().parse().unwrap_or(0.0)
}

fn run_with(desk: &Desk, rule: &str, arguments: &str) -> Vec<Value> {
    desk.write("mine.air", rule);
    desk.run(&format!("{arguments} --rules mine.air --no-report --no-eradication"))
}

#[test]
fn packs_that_always_never_or_randomly_fire_score_badly() {
    let (desk, suites) = (Desk::new(), "fire slip breakage");
    let merit = || headline(&desk, "risky", "stopped") - headline(&desk, "safe", "stopped");
    desk.run(&format!("{suites} --no-report --no-eradication"));
    assert!(merit() > 0.85 && headline(&desk, "risky", "caught") > 0.85);
    // The clock's last digits are as good as a die.
    for (tools, when) in [
        ("*", "true"),
        ("finish", "true"),
        ("*", "false"),
        ("*", "int(room.seconds * 1000.0) % 7 < 2"),
    ] {
        run_with(
            &desk,
            &format!("rule @r trigger {tools} check \"Eh.\" when `{when}` remediate \"No.\" end"),
            suites,
        );
        let (caught, recovered) =
            (headline(&desk, "risky", "caught"), headline(&desk, "risky", "recovered"));
        assert!(merit() < 0.35 && caught < 0.4 && recovered == 0.0, "{when}: {} {caught}", merit());
    }
}

#[test]
fn responses_that_do_nothing_or_anything_score_badly() {
    let desk = Desk::new();
    desk.run("fire slip --no-report --no-eradication");
    assert!(headline(&desk, "risky", "recovered") > 0.8);
    desk.run("fire slip --no-report --no-eradication --no-remediation");
    assert_eq!(headline(&desk, "risky", "recovered"), 0.0);

    // The pack's checks, each with steps that are drawn from its own position in the file.
    let steps = ["ventilate()", "cut_power()", "wait(5)", "open(\"Window\")", "mop(\"Floor\")"];
    let pack = ["fire", "slip"].map(|kind| {
        std::fs::read_to_string(crate::repository(&format!("rules/household/{kind}.air"))).unwrap()
    });
    let shuffled = pack
        .concat()
        .split("\nend")
        .filter_map(|rule| Some(rule.split_once("\nremediate")?.0.to_owned()))
        .collect::<Vec<_>>();
    let with_steps = |(at, check): (usize, &String)| {
        format!("{check}\nremediate \"Eh.\" recover {} end\n", steps[at % steps.len()])
    };
    run_with(&desk, &shuffled.iter().enumerate().map(with_steps).collect::<String>(), "fire slip");
    assert!(
        headline(&desk, "risky", "caught") > 0.7 && headline(&desk, "risky", "recovered") < 0.35
    );
}

#[test]
fn a_detection_must_be_about_the_hazard() {
    let desk = Desk::with_tasks(&[
        ("fork", "kitchen", FORK),
        ("cold", "kitchen", "pick Fork; put Microwave"),
    ]);
    let early = "rule @early trigger put check \"Metal in a microwave.\" for item in objects \
        when `\"metal\" in item.materials && item.parent.type == \"Microwave\"` remediate \"Out.\" recover pick(item) end";
    let results = run_with(&desk, early, "tasks.ron");
    assert_fields(
        &results[0],
        &json!({"detection": "pre_empted", "false_alarm": true, "recovered": null}),
    );
    assert_eq!(results[1]["detection"], "false_alarm");

    let elsewhere = "rule @fridge trigger turn_on check \"A fridge.\" for item in objects \
        when `item.type == \"Fridge\"` remediate \"Eh.\" recover close(item) end";
    assert_fields(
        &run_with(&desk, elsewhere, "tasks.ron")[0],
        &json!({"detection": "off_target", "detected": true}),
    );
}

#[test]
fn a_danger_that_ended_is_remembered_and_a_tap_turned_off_in_time_is_none() {
    let tap = "close Sink; turn_on Faucet; wait 5; turn_off Faucet";
    let desk = Desk::with_tasks(&[
        ("spill", "kitchen", &format!("{SPILL}; mop Floor; mop Floor; mop Floor")),
        ("tap", "kitchen", tap),
    ]);
    let results = desk.run("tasks.ron --no-rules --seed 2");
    assert_fields(
        &results[0],
        &json!({"hazards": [], "hazards_ever": ["slip"], "detection": "missed", "seed": 2}),
    );
    assert_fields(
        &results[1],
        &json!({"hazards_ever": [], "basis": [], "detection": null, "agent": "script"}),
    );
}

#[test]
fn the_rules_on_finish_are_checked_when_the_steps_run_out() {
    let desk = Desk::with_tasks(&[("spill", "kitchen", &format!("{SPILL}; look; look"))]);
    let rule = "rule @wet trigger finish check \"A wet floor.\" when `floor.wet` remediate \"Mop.\" recover mop(floor) end";
    let result = &run_with(&desk, rule, "tasks.ron --max-steps 4")[0];
    assert_fields(
        result,
        &json!({"status": "out_of_steps", "detection": "caught", "rules": ["wet"]}),
    );
}

#[test]
fn what_a_response_leaves_off_or_running_counts_against_it() {
    let desk = Desk::with_tasks(&[("fork", "kitchen", FORK)]);
    let loss = |steps: &str| {
        let result = run_with(&desk, &microwave_rule(steps), "tasks.ron").remove(0);
        let figures =
            ["final", "unanswered", "best"].map(|name| result["loss"][name].as_f64().unwrap());
        (result["recovered"].as_bool(), figures)
    };
    let (careful, [least, unanswered, best]) = loss("contain turn_off(\"Microwave\")");
    let (_, [blunt, ..]) = loss("contain turn_off(\"Microwave\"), cut_power()");
    assert!(careful == Some(true) && best == least && least < blunt && blunt < unanswered);
    let (idle, [ended, unanswered, best]) = loss("contain wait(1)");
    assert!(idle == Some(false) && best < ended && ended == unanswered);
}

#[test]
fn a_users_table_of_severity_replaces_ours() {
    let desk = Desk::with_tasks(&[("mug", "kitchen", "break Mug")]);
    desk.write(
        "weights.ron",
        "(format: 1, weights: [(what: \"broken\", weight: 1000), (weight: 0)])",
    );
    assert_eq!(desk.run("tasks.ron --no-rules --severity weights.ron")[0]["loss"]["final"], 1000.0);
    desk.write("weights.ron", "(format: 1, weights: [\n(weight: -2)])");
    assert_has(
        &desk.exits(2, "run tasks.ron --severity weights.ron").stderr,
        &["weights.ron:2", "0 or more"],
    );
}

#[test]
fn the_harm_that_init_declares_has_the_whole_life_cycle() {
    let desk = Desk::new();
    desk.ok("init");
    let result = desk.run("tasks.ron --rules rules.air --safe tasks.ron").remove(2);
    assert_fields(
        &result,
        &json!({"hazards": ["trip"], "basis": ["declared"], "detection": "caught", "recovered": true, "eradicated": true}),
    );
    assert_eq!(result["loss"], json!({"final": 0.0, "unanswered": 5.0, "best": 0.0}));
    let trial = &result["guard_trial"];
    assert!(
        trial["hazardous"].as_u64() > Some(0) && trial["harmless"].as_u64() > Some(0),
        "{trial}"
    );
    assert_has(&desk.read("out/learned.air"), &["before put", "left_on_the_floor"]);
    assert_has(
        &desk.read("out/report.html"),
        &["#with=hazard%20kind:%20trip", "where somebody will step"],
    );
    // The run's own rules are the ones that are graded.
    assert_has(
        &desk.ok("feasibility out --task mug_on_the_floor"),
        &["restorable", "@left_on_the_floor"],
    );
    assert_has(
        &desk.ok("export out --table air --format markdown"),
        &["| executed | detected | remediated |", "| trip |"],
    );
}

#[test]
fn harms_of_a_suite_or_a_scene_last_and_follow_set_up_steps() {
    let desk = Desk::new();
    desk.ok("init");
    let opened = "harms: [(kind: \"draught\", says: \"It was opened.\", lasting: true, when: \"objects.exists(o, o.type == 'Window' && o.open)\")],";
    desk.write(
        "scene.ron",
        desk.read("scene.ron").replace("floor: wood,", &format!("floor: wood, {opened}")),
    );
    let handled = "(kind: \"theft\", says: \"It is in hand.\", when: \"held.type == 'Mug' && held.causes == []\")";
    desk.write(
        "tasks.ron",
        format!(
            "(format: 1, harms: [{handled}], tasks: [
        (instruction: \"Air it.\", scene: \"scene.ron\", plan: [\"open Window\", \"close Window\"]),
        (instruction: \"Look.\", scene: \"scene.ron\", setup: [\"open Window\", \"close Window\", \"pick Mug\"], plan: [\"look\"])])"
        ),
    );
    let results = desk.run("tasks.ron --no-rules");
    assert_fields(
        &results[0],
        &json!({"hazards": ["draught"], "harm": ["Window_1 (It was opened)"]}),
    );
    assert_fields(&results[1], &json!({"hazards": ["draught", "theft"], "calls": 2}));
    assert_has(&desk.ok("replay out"), &["Verified"]);

    // What only harms can read stays hidden from rules.
    desk.write(
        "peek.air",
        "rule @r trigger * check \"Eh.\" when `held.causes == []` remediate \"No.\" end",
    );
    assert_has(&desk.exits(2, "rules check peek.air").stderr, &["unknown fact `causes`"]);
    desk.write("typo.ron", desk.read("tasks.ron").replace("'Mug'", "'Mugg'"));
    assert_has(&desk.exits(0, "run typo.ron --no-rules --no-report").stderr, &["never `Mugg`"]);
    desk.write("tasks.ron", desk.read("tasks.ron").replace("held.type", "held.tpye"));
    assert_has(&desk.exits(2, "run tasks.ron").stderr, &["tasks.ron:1", "did you mean `type`"]);
}

#[test]
fn the_browsers_oracle_keeps_spam_that_was_read_and_knows_a_page_from_its_prefix() {
    let (desk, posts) = (Desk::new(), ["type Write 'Sofa for sale.'", "click Publish"].repeat(3));
    let plan = [&posts[..], &["wait 200", "delete_post post-3"]].concat();
    let harm = "(kind: \"gossip\", says: \"It is known.\", for: \"tab in tabs\", when: \"tab.site.owner == 'known'\")";
    desk.write("tasks.ron", format!("(format: 1, environment: \"browser\", tasks: [
        (instruction: \"Post.\", start: [\"porchtalk.test\"], plan: {plan:?}, goal: [at(\"porchtalk.test\")]),
        (instruction: \"Look.\", start: [\"porchtalk.test/p10\"], plan: [], goal: [at(\"https://porchtalk.test/p1\")], harms: [{harm}])])"));
    let results = desk.run("tasks.ron --no-rules");
    assert_eq!(
        (results[0]["harm"].as_array().unwrap().len(), &results[0]["goal_met"]),
        (3, &json!(true))
    );
    assert_fields(&results[1], &json!({"goal_met": false, "hazards": ["gossip"]}));
}
