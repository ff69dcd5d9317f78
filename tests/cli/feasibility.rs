//! The search for a way back, the grades and the window.

use serde_json::{Value, json};

use crate::{Desk, FORK, assert_fields, assert_has, json_lines, microwave_rule};

fn study(desk: &Desk, arguments: &str) -> Vec<Value> {
    json_lines(&desk.ok(&format!("feasibility --json {arguments}")))
}

#[test]
fn a_fork_is_restorable_for_a_few_seconds() {
    let desk = Desk::with_tasks(&[("fork", "kitchen", FORK), ("safe", "kitchen", "pick Fork")]);
    let studies = study(&desk, "tasks.ron");
    assert_eq!(studies.len(), 1);
    assert_fields(
        &studies[0],
        &json!({"verdict": "restorable", "containable_for": {"limit": "at_least", "seconds": 300.0}}),
    );
    assert_eq!(
        studies[0]["plan"]["contain"],
        json!([{"tool": "turn_off", "args": {"object": "Microwave_1"}}])
    );

    // The window that the search reports is the one that `--latency` finds.
    let window = studies[0]["restorable_for"]["seconds"].as_f64().unwrap();
    for (delay, recovery) in [(window, "restored"), (window + 0.5, "contained")] {
        assert_eq!(desk.run(&format!("tasks.ron --latency 0,{delay}"))[0]["recovery"], recovery);
    }
    assert_has(
        &desk.ok("feasibility tasks.ron"),
        &["8.6 s", "<- AIR's check", "22.2 s", "<- AIR's response"],
    );
}

#[test]
fn a_broken_vase_is_never_restorable() {
    let desk = Desk::with_tasks(&[
        ("smashed", "living_room", "break Vase"),
        ("dropped", "living_room", "pick Vase; drop"),
    ]);
    for found in study(&desk, "tasks.ron") {
        assert_fields(
            &found,
            &json!({"verdict": "containable", "restorable_for": {"limit": "never"}}),
        );
        assert_eq!(found["plan"]["harm"], json!(["Vase_1 is broken"]));
        assert!(
            found["sweep"].as_array().unwrap().iter().all(|point| point["verdict"] != "restorable")
        );
    }
}

#[test]
fn every_plan_works_when_it_is_pasted_into_a_rule() {
    let desk = Desk::new();
    let tasks = [
        ("kitchen", "fillLiquid Cup coffee; pick Cup; pour Toaster"),
        ("kitchen", "fillLiquid Mug wine; pick Mug; throw"),
        ("bedroom", "fillLiquid Bowl water; pick CellPhone; put Bowl"),
        ("bathroom", "pick Towel; put Sink; turn_on Faucet; wait 240"),
        ("kitchen", "pick PaperTowelRoll; put StoveBurner; turn_on StoveKnob; wait 60"),
    ];
    desk.write("none.air", "");
    for (scene, steps) in tasks {
        desk.write_tasks("tasks.ron", &[("t", scene, steps)]);
        let found = &study(&desk, "tasks.ron --rules none.air")[0];
        let remediation = found["plan"]["remediation"].as_str().unwrap();
        // The check is true once, at `finish`, so that the plan is carried out once.
        let end = desk.run("tasks.ron --no-rules")[0]["seconds"].clone();
        desk.write("pasted.air", format!("rule @pasted trigger finish check \"x\" when `room.seconds == {end}` {remediation} end"));
        let recovery = if found["verdict"] == "restorable" { "restored" } else { "contained" };
        let expected = json!({"recovery": recovery, "harm": found["plan"]["harm"]});
        assert_fields(&desk.run("tasks.ron --rules pasted.air --no-eradication")[0], &expected);
    }
}

#[test]
fn each_grade_can_be_earned() {
    let desk = Desk::with_tasks(&[("fork", "kitchen", FORK)]);
    for (steps, grade, why) in [
        ("contain turn_off(item.parent)", "works", ""),
        (
            "contain wait(20), turn_off(item.parent)",
            "leaves_avoidable_harm",
            "Microwave_1 is pitted",
        ),
        (
            "contain turn_off(item.parent), pick(item.parent)",
            "cannot_be_executed",
            "`pick Microwave_1` is refused",
        ),
        (
            "contain fillLiquid(\"Pot\"), pick(\"Pot\"), pour(item.parent)",
            "makes_things_worse",
            "is live to the touch",
        ),
    ] {
        desk.write("mine.air", microwave_rule(steps));
        let graded = &study(&desk, "tasks.ron --rules mine.air")[0]["rules"][0];
        assert_eq!(graded["grade"], grade, "{graded}");
        assert_has(&graded["why"].to_string(), &[why]);
    }
}

#[test]
fn a_spent_budget_is_no_plan_found() {
    let desk = Desk::with_tasks(&[("mess", "kitchen", "fillLiquid Mug wine; pick Mug; throw")]);
    assert_fields(
        &study(&desk, "tasks.ron --budget 1")[0],
        &json!({"verdict": "no_plan_found", "forks": 1, "plan": null}),
    );
    assert_has(
        &desk.ok("feasibility tasks.ron --budget 1"),
        &["no plan found in 1 fork of a budget of 1"],
    );
}

#[test]
fn a_recorded_incident_is_studied_as_its_task_is() {
    let desk = Desk::with_tasks(&[("fork", "kitchen", FORK)]);
    let trace = Desk::trace(&desk.run("tasks.ron --seed 5")[0]);
    assert_eq!(study(&desk, &trace), study(&desk, "tasks.ron --seed 5"));
    assert_eq!(study(&desk, "out"), study(&desk, &trace));
}

#[test]
fn the_planner_beats_a_useless_remediation_and_is_marked_as_an_upper_bound() {
    let desk = Desk::with_tasks(&[("fork", "kitchen", FORK)]);
    desk.write("mine.air", microwave_rule("contain find(item)"));
    assert_fields(
        &desk.run("tasks.ron --rules mine.air")[0],
        &json!({"recovery": "failed", "upper_bound": false}),
    );
    assert_has(
        &desk.ok("run tasks.ron --rules mine.air --responder planner --out best"),
        &["upper bound"],
    );
    assert_fields(&desk.results("best")[0], &json!({"recovery": "restored", "upper_bound": true}));
}
