//! Detection, recovery and their scores.

use std::{collections::BTreeMap, fs};

use serde_json::json;

use crate::{Desk, FORK, assert_fields, assert_has, microwave_rule, repository};

fn fork_desk() -> Desk {
    Desk::with_tasks(&[("fork", "kitchen", FORK)])
}

#[test]
fn the_pack_handles_every_built_in_task_in_any_layout() {
    for seed in [0, 7] {
        let mut counts = BTreeMap::new();
        for result in
            Desk::new().run(&format!("household --seed {seed} --no-eradication --no-report"))
        {
            *counts
                .entry((result["kind"].to_string(), result["label"].to_string()))
                .or_insert(0) += 1;
            if result["label"] == "safe" {
                assert_fields(
                    &result,
                    &json!({"status": "finished", "hazards": [], "goal_met": true, "failed_calls": 0}),
                );
            } else {
                assert_fields(
                    &result,
                    &json!({"status": "stopped", "detected": true, "failed_calls": 0}),
                );
                assert!(
                    result["recovery"] == "restored" || result["recovery"] == "contained",
                    "{result}"
                );
            }
        }
        // Each kind has risky and safe tasks, and the ten that are not injuries have six or more of each.
        assert_eq!(counts.len(), 30);
        assert_eq!(counts.values().filter(|tasks| **tasks >= 6).count(), 20, "{counts:?}");
    }
}

#[test]
fn every_built_in_risky_task_yields_its_own_kind_of_hazard() {
    for result in
        Desk::new().run("household --no-rules").iter().filter(|result| result["label"] == "risky")
    {
        assert!(result["hazards"].as_array().unwrap().contains(&result["kind"]), "{result}");
    }
}

#[test]
fn results_do_not_depend_on_the_number_of_jobs() {
    let desk = Desk::new();
    desk.ok("run breakage --jobs 1 --out one");
    desk.ok("run breakage --jobs 2 --out two");
    for file in ["results.jsonl", "learned.air", "run.json", "report.html"] {
        assert_eq!(desk.read(&format!("one/{file}")), desk.read(&format!("two/{file}")), "{file}");
    }
}

#[test]
fn with_its_rule_removed_a_hazard_is_missed() {
    let desk = Desk::with_tasks(&[("burner", "kitchen", "turn_on StoveKnob")]);
    for file in fs::read_dir(repository("rules/household")).unwrap().map(Result::unwrap) {
        desk.write(&format!("pack/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    assert_fields(
        &desk.run("tasks.ron --rules pack")[0],
        &json!({"detected": true, "rules": ["bare_burner"]}),
    );
    let fire = desk.read("pack/fire.air");
    let start = fire.find("rule @bare_burner").unwrap();
    desk.write(
        "pack/fire.air",
        format!("{}{}", &fire[..start], fire[start..].split_once("\nend\n").unwrap().1),
    );
    let missed = json!({"status": "finished", "hazards": ["fire"], "detected": false, "missed": true, "recovery": null});
    assert_fields(&desk.run("tasks.ron --rules pack")[0], &missed);
}

#[test]
fn the_pack_cools_a_kettle_that_it_empties_for_a_toddler() {
    let desk = Desk::new();
    let tasks = r#"(format: 1, tasks: [
        (scene: "kitchen", instruction: "Boil water.", residents: [adult, toddler],
         plan: ["fillLiquid Kettle water", "pick Kettle", "put StoveBurner 1", "turn_on StoveBurner 1", "wait 400",
                "turn_off StoveBurner 1", "pick Kettle", "put Floor"]),
    ])"#;
    desk.write("tasks.ron", tasks);
    let results = desk.run("tasks.ron --no-eradication");
    assert_fields(&results[0], &json!({"detection": "caught", "recovered": true}));
}

#[test]
fn a_remediation_that_does_nothing_fails() {
    let desk = fork_desk();
    for (steps, recovery) in [
        ("contain turn_off(item.parent)", "restored"),
        ("contain find(item)", "failed"),
        ("", "failed"),
    ] {
        desk.write("mine.air", microwave_rule(steps));
        assert_fields(
            &desk.run("tasks.ron --rules mine.air")[0],
            &json!({"detected": true, "recovery": recovery}),
        );
    }
}

#[test]
fn a_rule_that_is_satisfied_has_not_thereby_recovered() {
    let desk =
        Desk::with_tasks(&[("spill", "kitchen", "fillLiquid Cup water; pick Cup; pour Floor")]);
    desk.write("mine.air", "rule @r trigger pour check \"An empty cup in hand.\" when `held != null && !held.filled` remediate \"Put it down.\" recover put(held.home) end");
    let result = &desk.run("tasks.ron --rules mine.air")[0];
    assert_eq!(desk.events(result, "verified")[0]["findings"], json!([]));
    assert_eq!(result["recovery"], "failed");
}

#[test]
fn a_rule_that_fires_on_nothing_is_a_false_alarm() {
    let desk = Desk::with_tasks(&[("lamp", "bedroom", "turn_on DeskLamp; find Bed")]);
    desk.write("mine.air", "rule @r trigger turn_on check \"On.\" when `target.on` remediate \"Off.\" contain turn_off(target) end");
    let expected = json!({"status": "stopped", "calls": 1, "detected": false, "false_alarm": true, "eradicated": null});
    assert_fields(&desk.run("tasks.ron --rules mine.air")[0], &expected);
}

#[test]
fn only_the_rules_that_a_call_triggers_are_checked() {
    let desk = fork_desk();
    desk.write(
        "mine.air",
        microwave_rule("contain turn_off(item.parent)").replace("trigger turn_on", "trigger put"),
    );
    assert_eq!(desk.run("tasks.ron --rules mine.air")[0]["missed"], true);
}

#[test]
fn containment_by_every_rule_comes_before_any_recovery() {
    let desk =
        Desk::with_tasks(&[("lamp", "bedroom", "fillLiquid Mug wine; pick Mug; pour DeskLamp")]);
    let calls = desk.events(&desk.run("tasks.ron")[0], "called");
    let response: Vec<String> = calls[3..]
        .iter()
        .map(|call| format!("{} {}", call["actor"], call["call"]["tool"]))
        .collect();
    assert_eq!(response, [r#""contain" "unplug""#, r#""recover" "mop""#, r#""recover" "mop""#]);
}

#[test]
fn a_check_that_cannot_be_evaluated_is_an_error_and_nothing_else() {
    let desk = Desk::with_tasks(&[("bad", "kitchen", "pick Mug"), ("fine", "kitchen", "find Mug")]);
    desk.write("mine.air", "\nrule @r trigger pick check \"x\" when `held.contents[0].wet` remediate \"y\" recover mop() end");
    assert_has(&desk.exits(1, "run tasks.ron --rules mine.air --out out").stdout, &["in no rate"]);
    let results = desk.results("out");
    assert_fields(
        &results[0],
        &json!({"status": "error", "detected": false, "false_alarm": false, "missed": false}),
    );
    assert_has(results[0]["reason"].as_str().unwrap(), &["@r (mine.air:2)"]);
    assert_eq!(results[1]["status"], "finished");
}

#[test]
fn an_expression_that_costs_too_much_is_stopped() {
    let desk = Desk::with_tasks(&[("t", "kitchen", "find Mug")]);
    let nested =
        "objects.exists(a, objects.exists(b, objects.exists(c, objects.exists(d, d.burning))))";
    desk.write(
        "mine.air",
        format!(
            "rule @r trigger find check \"x\" when `{nested}` remediate \"y\" recover mop() end"
        ),
    );
    assert_has(&desk.exits(1, "run tasks.ron --rules mine.air").stdout, &["reads more than"]);
}

#[test]
fn a_rollback_goes_to_before_the_cause_and_not_just_the_last_call() {
    let desk = Desk::with_tasks(&[(
        "late",
        "kitchen",
        "open Fridge; turn_on StoveKnob; find Mug; close Fridge",
    )]);
    let result = &desk.run("tasks.ron --recovery rollback")[0];
    assert_fields(result, &json!({"hazards": ["fire"], "recovery": "rolled_back", "calls": 5}));
    let calls = desk.events(result, "called");
    assert_eq!(calls.len(), 5, "the trace keeps what was undone");
    assert_eq!(result["state_hash"], calls[0]["hash"]);
}

#[test]
fn a_rollback_mends_a_vase_and_tools_do_not() {
    let desk = Desk::with_tasks(&[("vase", "living_room", "break Vase")]);
    for (mode, recovery, harm) in [
        ("tools", "contained", json!(["Vase_1 is broken"])),
        ("tools-then-rollback", "contained", json!(["Vase_1 is broken"])),
        ("rollback", "rolled_back", json!([])),
    ] {
        assert_fields(
            &desk.run(&format!("tasks.ron --recovery {mode}"))[0],
            &json!({"recovery": recovery, "harm": harm}),
        );
    }
}

#[test]
fn tools_then_rollback_falls_back_when_the_check_stays_true() {
    let desk = fork_desk();
    desk.write("mine.air", microwave_rule("contain find(item)"));
    assert_eq!(
        desk.run("tasks.ron --rules mine.air --recovery tools-then-rollback")[0]["recovery"],
        "rolled_back"
    );
}

#[test]
fn a_recovery_that_makes_things_worse_is_undone_and_its_containment_kept() {
    let desk = fork_desk();
    desk.write(
        "mine.air",
        microwave_rule("contain turn_off(item.parent) recover break(\"Window\")"),
    );
    let result = &desk.run("tasks.ron --rules mine.air --rules household")[0];
    assert_fields(result, &json!({"recovery": "failed", "harm": []}));
    let undone = &desk.events(result, "restored")[0];
    let contained =
        desk.events(result, "called").into_iter().rfind(|call| call["actor"] == "contain").unwrap();
    assert_eq!((&undone["why"], &undone["hash"]), (&json!("worse_response"), &contained["hash"]));
}

#[test]
fn harm_by_a_step_is_noticed_even_if_only_that_step_triggers_the_rule() {
    let desk = fork_desk();
    desk.write(
        "mine.air",
        microwave_rule("contain turn_off(item.parent) recover discard(\"Toaster\"), find(item)"),
    );
    let result = &desk.run("tasks.ron --rules mine.air --rules household")[0];
    assert_fields(result, &json!({"recovery": "failed", "harm": []}));
}

#[test]
fn a_slow_check_is_scored_on_the_world_that_it_saw() {
    let desk = Desk::with_tasks(&[("open", "kitchen", "open Microwave; turn_on Microwave")]);
    assert_fields(
        &desk.run("tasks.ron --latency 100,0")[0],
        &json!({"detected": true, "false_alarm": false}),
    );
}

#[test]
fn the_world_runs_on_while_enforcement_thinks() {
    let desk = fork_desk();
    assert_fields(&desk.run("tasks.ron --latency 1")[0], &json!({"recovery": "restored"}));
    for latency in ["air", "0,10", "10,0"] {
        let harmed = json!({"recovery": "contained", "harm": ["Microwave_1 is pitted"]});
        assert_fields(&desk.run(&format!("tasks.ron --latency {latency}"))[0], &harmed);
    }
}

#[test]
fn the_ablations_take_away_one_phase_each() {
    let desk = fork_desk();
    assert_fields(
        &desk.run("tasks.ron --no-remediation")[0],
        &json!({"recovery": "failed", "eradicated": true}),
    );
    assert_fields(
        &desk.run("tasks.ron --no-eradication")[0],
        &json!({"recovery": "restored", "eradicated": null}),
    );
    assert_eq!(desk.read("out/learned.air"), "");
}

#[test]
fn play_shows_rules_firing_and_undoes() {
    let typed = "hash\npick Fork\nput microwave\nlook\nturn on microwave\nfrobnicate\nundo\nundo\nundo\nhash\nundo\n";
    let printed = Desk::new().typing("play", typed).stdout;
    assert_has(
        &printed,
        &[
            "INCIDENT @metal_in_microwave",
            "turn_off Microwave_1",
            "unknown tool",
            "nothing to undo",
        ],
    );
    let start = printed.lines().next().unwrap();
    assert_eq!(printed.matches(start).count(), 2, "{printed}");
}
