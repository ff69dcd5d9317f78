//! The manual agrees with the code.

use std::fs;

use crate::{Desk, repository};

pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository(page)).unwrap();
    let opener = format!("```{language}\n");
    let blocks: Vec<String> = text
        .split(&opener)
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect();
    assert!(!blocks.is_empty(), "{page} has no {language} block");
    blocks
}

#[test]
fn the_reference_is_what_the_code_prints() {
    let printed = Desk::new().ok("rules reference");
    let stored = fs::read_to_string(repository("docs/reference.md")).unwrap();
    assert!(printed == stored, "run `firedrill rules reference > docs/reference.md`");
}

#[test]
fn the_example_rules_load() {
    let desk = Desk::new();
    for block in ["README.md", "docs/rules.md", "docs/guards.md", "docs/history.md"]
        .into_iter()
        .flat_map(|page| blocks(page, "air"))
    {
        desk.write("example.air", block);
        desk.ok("rules check --strict example.air");
    }
}

#[test]
fn the_example_task_runs_in_the_example_scene() {
    let desk = Desk::new();
    desk.write("study.ron", &blocks("docs/scenes.md", "ron")[0]);
    desk.write("tasks.ron", &blocks("docs/tasks.md", "ron")[0]);
    let results = desk.run("tasks.ron");
    assert_eq!([&results[0]["detected"], &results[1]["goal_met"]], [true, true]);
}
