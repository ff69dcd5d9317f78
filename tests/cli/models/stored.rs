//! Runs that an earlier release recorded with models, under chat and Anthropic's protocol.

use std::{fs, path::Path};

use serde_json::json;

use super::{
    MEND, exchanges,
    standin::{Standin, text, verdict},
};
use crate::{Desk, FORK, assert_fields, assert_has, repository};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn stored() -> Desk {
    let desk = Desk::new();
    copy(&repository("tests/samples/format-1/models"), &desk.path(""));
    desk
}

#[test]
fn a_stored_run_replays_from_its_answers() {
    let desk = stored();
    // It was recorded under other physics, so its hashes differ and the command says so.
    let said = desk.exits(1, "run --replay finished --no-report --out out").stderr;
    assert_has(&said, &["another release wrote it"]);
    let (recorded, replayed) = (&desk.results("finished")[0], &desk.results("out")[0]);
    for field in ["status", "calls", "rules", "hazards", "recovery", "eradicated"] {
        assert_eq!(replayed[field], recorded[field], "{field}");
    }
}

#[test]
fn a_stored_run_resumes_even_where_openai_now_means_responses() {
    let desk = stored();
    fs::rename(desk.path("stopped"), desk.path("out")).unwrap();
    let server = Standin::new(|request| match request.part() {
        "agent" if request.news().contains("Blocked") => text("Then I will leave it."),
        "agent" => request.follow(FORK),
        "responder" => request.follow(MEND),
        "author" => text("guard @g before turn_on check \"It heats metal.\" block \"No.\" end"),
        _ => verdict(request.news().contains("Fork_1")),
    });
    desk.ok(&format!(
        "run tasks.ron --rules prose.air --safe safe.ron --prose-guards --no-report --out out \
         --agent openai:agent --judge anthropic:judge --responder anthropic:responder \
         --author openai:author --base-url {}/responses",
        server.url
    ));
    let result = &desk.results("out")[0];
    assert_fields(result, &json!({"recovery": "restored", "eradicated": true}));
    let sent = ["agent", "judge", "responder", "author"].map(|role| server.requests(role).len());
    assert_eq!(exchanges(&desk, result).len() - sent.iter().sum::<usize>(), 9, "answers reused");
}
