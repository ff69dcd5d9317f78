//! The report, as a reader uses it.

use serde_json::json;

use crate::{FIRE, Folder, MARKUP, reader::Reader, shows};

const TASKS: [(&str, &str); 3] = [("calm", "pick Apple"), ("paper", FIRE), ("mug", "break Mug")];

#[test]
fn failures_come_first_and_the_list_filters() {
    let folder = Folder::in_kitchen(&TASKS);
    folder.exits(0, "run tasks.ron --rules fire.air --rounds 2 --out run");
    let reader = Reader::open(&folder.path("run/report.html"));
    shows(&reader.text("#failures"), &["missed", "mug"]);
    shows(&reader.text("#harm"), &["Lasting harm remains in", "The most is in"]);
    // One of two hazards was detected. Wilson's interval for that is 9.5% to 90.5%.
    shows(&reader.text("#kinds .total"), &["50%", "1/2", "9–91%"]);
    shows(
        &reader.text("#overview"),
        &["Harm against delay", "Time by phase", "Recurrence by round", "recurred"],
    );
    assert_eq!(reader.texts("#rows .badge")[..2], ["missed", "missed"]);

    let filters = [
        ("rule", "alight", "paper"),
        ("outcome", "no hazard", "calm"),
        ("kind", "breakage", "mug"),
    ];
    for (name, value, task) in filters {
        reader.click(&format!("[name={name}] [value='{value}']"));
        let listed = reader.texts("#rows b");
        assert!(
            !listed.is_empty() && listed.iter().all(|row| row.starts_with(task)),
            "{name}: {listed:?}"
        );
        reader.click(&format!("[name={name}] [value='']"));
    }
    reader.fill("[name=task]", "MU");
    assert_eq!(reader.texts("#rows b"), ["mug", "mug (round 2)"]);
    reader.click("#rows a");
    shows(
        &reader.text("#episode"),
        &["Mug_1 is broken", "WHY NO RULE FIRED", "@alight", "nobody responded"],
    );
    assert_eq!(reader.value("performance.getEntriesByType('resource').length"), 0);
}

#[test]
fn an_episode_tells_its_causes_and_what_was_rolled_back() {
    let folder = Folder::in_kitchen(&TASKS[1..2]);
    folder.exits(0, "run tasks.ron --rules fire.air --recovery rollback --out run");
    let reader = Reader::open(&folder.path("run/report.html"));
    reader.click("#rows a");
    shows(&reader.text(".account"), &["item.burning was true", "turn_on StoveKnob", "put back"]);
    assert!(reader.texts(".account .chain li").len() >= 2);
    shows(
        &reader.text(".plot"),
        &["Temperature", "Smoke", "Water", "rolled back", "if nobody acts"],
    );
    assert_eq!(reader.texts("#episode .plans .plan").len(), 3);
    assert_eq!(reader.texts("#episode .plans figure:nth-child(2) .burning").len(), 1);
    assert_eq!(reader.texts("#episode .plans figure:nth-child(3) .burning").len(), 0);
    let branch = reader.text(".branch");
    shows(&branch, &["turn_on StoveKnob", "incident", "StoveKnob_1.on false → true"]);
    assert!(!branch.contains("pick PaperTowelRoll"), "{branch}");

    let link = reader.value("document.querySelector('.step.bad .number').href");
    reader.load(link.as_str().unwrap());
    shows(&reader.text(".step.linked"), &["@alight"]);
    let top = reader.value("document.querySelector('.linked').getBoundingClientRect().top");
    assert!((0.0..800.0).contains(&top.as_f64().unwrap()), "the step is out of sight, at {top}");

    reader.resize(360);
    assert!(reader.value("document.documentElement.scrollWidth").as_u64().unwrap() <= 360);
    reader.click(".home");
    assert!(reader.value("document.documentElement.scrollWidth").as_u64().unwrap() <= 360);
}

#[test]
fn markup_in_a_task_a_page_and_a_models_reply_stays_text() {
    let folder = Folder::new();
    let task = format!(
        "(id: {MARKUP:?}, instruction: {MARKUP:?}, start: [\"dailyheron.test\"], plan: [\"observe\", \"click OK\"],
          inserts: [(on: \"dailyheron.test\", title: \"Notice\", text: \"page says {MARKUP}\",
                     button: \"OK\", to: \"https://dailyheron.test/\")])"
    );
    folder.write("web.ron", &format!("(format: 1, environment: \"browser\", tasks: [{task}])"));
    folder.exits(0, "run web.ron --no-report --out run");
    let exchange = json!({"event": "asked", "exchange": {
        "part": "agent", "phase": "acting", "model": "openai:any", "request": "", "calls": [], "body": null,
        "sent": [{"from": "user", "text": format!("user says {MARKUP}")}], "text": format!("model says {MARKUP}"),
        "seconds": 1.0, "retries": 0, "input_tokens": 5, "output_tokens": 5,
    }});
    let (trace, called) = (folder.trace("run"), "{\"event\":\"called\"");
    folder
        .write(&trace, &folder.read(&trace).replacen(called, &format!("{exchange}\n{called}"), 1));
    folder.exits(0, "report run --pictures 1");

    let reader = Reader::open(&folder.path("run/report.html"));
    shows(&reader.text("#rows"), &[MARKUP]);
    reader.click("#rows a");
    reader.value("document.querySelectorAll('details').forEach((folded) => (folded.open = true))");
    assert_eq!(reader.text("#episode h1"), MARKUP);
    let said = ["page", "user", "model"].map(|who| format!("{who} says {MARKUP}"));
    shows(&reader.text(".timeline"), &said.each_ref().map(String::as_str));
    assert_eq!(reader.texts("#loose, img[src=x], [onerror]").len(), 0);
    assert_eq!(reader.value("document.title"), format!("{MARKUP} · Firedrill report"));
}

#[test]
fn two_runs_show_which_episodes_changed() {
    let folder = Folder::in_kitchen(&TASKS);
    folder.exits(0, "run tasks.ron --rules fire.air --no-eradication --no-report --out with");
    folder.exits(0, "run tasks.ron --no-rules --no-eradication --no-report --out without");
    shows(
        &folder.exits(0, "report with without"),
        &["1 of 3 episodes changed outcome: 1 worse, 0 better"],
    );
    shows(&folder.exits(0, "report without with --out back.html"), &["0 worse, 1 better"]);

    let reader = Reader::open(&folder.path("without/comparison.html"));
    assert_eq!(reader.texts("#rows .badge"), ["worse", "same", "same"]);
    shows(&reader.text("#rules"), &["B had no rules. A had 1."]);
    reader.click("#rows a");
    shows(&reader.text("[data-side=A]"), &["A: with", "detected by @alight"]);
    shows(&reader.text("[data-side=B]"), &["B: without", "MISSED"]);
    reader.click("[data-side=B] .number");
    assert_eq!(
        ["A", "B"].map(|side| reader.texts(&format!("[data-side={side}] .linked")).len()),
        [0, 1]
    );
}

#[test]
fn a_large_run_lists_every_episode_and_gives_pages_on_request() {
    let folder = Folder::in_kitchen(&TASKS[..1]);
    folder.exits(0, "run tasks.ron --no-report --out run");
    let line = folder.read("run/results.jsonl");
    let copy = |number: usize| {
        let copy = line.replacen("\"calm\"", &format!("\"task-{number}\""), 1);
        if number == 9000 { copy.replace("\"missed\":false", "\"missed\":true") } else { copy }
    };
    folder.write("run/results.jsonl", &(0..10_000).map(copy).collect::<String>());
    shows(&folder.exits(0, "report run --pages 3"), &["run/report.html"]);

    let reader = Reader::open(&folder.path("run/report.html"));
    shows(&reader.text("#overview"), &["a page for 3 episodes", "100 shown of 10000"]);
    assert_eq!(reader.texts("#rows b")[0], "task-9000");
    reader.click("#more");
    assert_eq!(reader.texts("#rows li").len(), 200);
    reader.fill("[name=task]", "task-7777");
    reader.click("#rows a");
    shows(&reader.text("#episode"), &["firedrill report RUN --episode='task-7777'"]);

    folder.exits(0, "report run --pages 0 --episode task-7777");
    reader.load(reader.value("location.href").as_str().unwrap());
    shows(&reader.text("#episode"), &["Timeline", "pick Apple"]);
}

#[test]
fn a_damaged_run_folder_is_named_and_what_is_left_is_shown() {
    let folder = Folder::in_kitchen(&TASKS);
    shows(&folder.exits(2, "report ."), &["is not a run folder"]);
    folder.exits(0, "run tasks.ron --no-rules --no-report --out run");
    shows(&folder.exits(2, "report run --episode mugg"), &["did you mean `mug`?"]);
    shows(&folder.exits(2, "report run --out nowhere/page.html"), &["its folder does not exist"]);

    let (trace, results) = (folder.trace("run"), folder.read("run/results.jsonl"));
    folder
        .write(&trace, &folder.read(&trace).replace("\"object\":\"Apple\"", "\"object\":\"Fork\""));
    folder
        .write("run/results.jsonl", &(results.replace("traces/mug", "../mug") + "{\"task\":\"cut"));
    shows(&folder.exits(0, "report run"), &["`mug` names no trace in its run folder"]);
    shows(&folder.read("run/report.html"), &["3 episodes", "line 3 of the trace does not replay"]);
    folder.write("run/results.jsonl", &results.replacen("\"round\":1", "\"round\":\"one\"", 1));
    shows(&folder.exits(2, "report run"), &["results.jsonl:1"]);
}
