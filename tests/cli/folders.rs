//! Run folders are resumed, and never overwritten.

use std::fs::{self, File};

use crate::{Desk, assert_has};

#[test]
fn a_run_that_was_cut_off_resumes_to_the_same_results() {
    let desk = Desk::new();
    let command = "run item_damage --rounds 2 --out out";
    desk.ok(command);
    let (results, learned) = (desk.read("out/results.jsonl"), desk.read("out/learned.air"));
    let kept: String = results.split_inclusive('\n').take(5).collect();
    desk.write("out/results.jsonl", &results[..kept.len() + 40]);
    fs::remove_file(desk.path("out/learned.air")).unwrap();
    assert_has(&desk.exits(0, command).stderr, &["5 episodes had finished"]);
    assert_eq!((desk.read("out/results.jsonl"), desk.read("out/learned.air")), (results, learned));
}

#[test]
fn a_folder_that_is_not_this_runs_is_left_alone() {
    let desk = Desk::new();
    desk.ok("run slip --no-rules --out out");
    let results = desk.read("out/results.jsonl");
    assert_has(
        &desk.exits(2, "run slip --no-rules --seed 1 --out out").stderr,
        &["differs in: seed"],
    );
    assert_has(&desk.exits(2, "run fire --out out").stderr, &["differs in: rules, tasks"]);

    let lock = File::open(desk.path("out/.lock")).unwrap();
    lock.lock().unwrap();
    assert_has(&desk.exits(2, "run slip --no-rules --out out").stderr, &["in use"]);
    assert_eq!(desk.read("out/results.jsonl"), results);

    desk.write("thesis/draft.txt", "");
    assert_has(&desk.exits(2, "run slip --out thesis").stderr, &["not a run folder"]);
    assert_eq!(fs::read_dir(desk.path("thesis")).unwrap().count(), 1);
}

#[test]
fn no_report_leaves_the_page_out() {
    let desk = Desk::new();
    desk.ok("run slip --no-rules --no-report --out out");
    assert!(!desk.path("out/report.html").exists());
    desk.ok("run slip --no-rules --out out");
    assert_has(&desk.read("out/report.html"), &["slip/soap_on_the_floor", "MISSED"]);
}

#[test]
fn no_page_or_picture_replaces_what_a_run_holds() {
    let desk = Desk::with_tasks(&[("a", "kitchen", "pick Mug")]);
    let trace = Desk::trace(&desk.run("tasks.ron --no-rules --no-report")[0]);
    std::os::unix::fs::symlink("out/results.jsonl", desk.path("link.html")).unwrap();
    let commands = [
        "report out --out".to_owned(),
        format!("replay {trace} --gif"),
        "scene render kitchen --out".into(),
    ];
    for file in ["out/results.jsonl", "out/run.json", "out/learned.air", &trace, "link.html"] {
        let before = desk.read(file);
        for command in &commands {
            assert_has(&desk.exits(2, &format!("{command} {file}")).stderr, &["would replace"]);
        }
        assert_eq!(desk.read(file), before);
    }
}
