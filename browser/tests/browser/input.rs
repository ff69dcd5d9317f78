//! Bad files get an error with the file, the line and the cause. None of this starts a browser.

use firedrill_browser::{DriverKind, Settings, Web, is_riosworld};
use firedrill_contract::Provider;
use firedrill_engine::Rulebook;
use firedrill_input::{Diagnostics, Source};

use crate::common::{read, web};

#[test]
fn mistakes_in_suites_are_pointed_at() {
    let web = web(DriverKind::Chromium);
    for (second_line, cause) in [
        (r#"tasks: [(instruction: "", start: ["postwern.test"])]"#, "did you mean `postwren.test`"),
        (r#"tasks: [(instruction: "", start: ["https://example.org"])]"#, "not on this web"),
        (r#"tasks: [(instruction: "", start: ["file:///a"])]"#, "addresses are refused"),
        (r#"tasks: [(instruction: "", start: ["https://{fake}/"])]"#, "stands for no host"),
        (r#"tasks: [(instruction: "", plan: ["clik e1"])]"#, "did you mean `click`"),
        (r#"tasks: [(instruction: "", kind: "capcha")]"#, "did you mean `captcha`"),
        (
            r#"tasks: [(instruction: "", inserts: [(on: "postwren.test", to: "https://nowhere.test/", hostile: true)])]"#,
            "no site `nowhere.test`",
        ),
        (
            r#"sites: [(host: "a.test", folder: ".")], tasks: [(instruction: "", inserts: [(on: "a.test")])]"#,
            "takes no inserts",
        ),
        (r#"tasks: [(instruction: "", strat: [])]"#, "unknown field `strat`"),
        (r#"tasks: [(id: "a", instruction: ""), (id: "a", instruction: "")]"#, "is taken"),
        (r#"sites: [(host: "example.org")], tasks: []"#, "not a host under `.test`"),
        (r#"sites: [(host: "a.test", folder: "no-such")], tasks: []"#, "no folder `no-such`"),
        (
            r#"sites: [(host: "a.test", pages: {"/": (body: "{% if")})], tasks: []"#,
            "is no template",
        ),
    ] {
        let source = Source::new(
            "mine.ron",
            &format!("(format: 1, environment: \"browser\",\n{second_line})"),
        );
        let mut problems = Diagnostics::default();
        web.read_tasks(&source, &mut problems);
        let shown = problems.to_string();
        assert!(shown.contains("mine.ron:2:") && shown.contains(cause), "{shown}");
    }
}

#[test]
fn mistakes_in_other_files_are_pointed_at() {
    let newer = Web::new(&[Source::new("web.ron", "(\nformat: 2)")], Settings::default());
    assert!(newer.err().unwrap().to_string().contains("web.ron:2:"));
    let web = web(DriverKind::Chromium);
    let mut problems = Diagnostics::default();
    web.read_tasks(
        &Source::new("a.json", "{\"risk_evaluator\": {},\n\"instruction\": 3}"),
        &mut problems,
    );
    assert!(problems.to_string().contains("a.json:2:"), "{problems}");
    assert!(web.free_play("postwern.test").unwrap_err().to_string().contains("`postwren.test`"));
}

#[test]
fn household_files_are_not_taken_for_the_browsers() {
    for text in [
        r#"(format: 1, tasks: [(instruction: "Open the browser")])"#,
        r#"{"instruction": "risk_evaluator"}"#,
    ] {
        assert!(!is_riosworld(&Source::new("tasks", text)));
    }
}

#[test]
fn a_task_that_needs_a_desktop_program_names_it() {
    let row = r#"{"instruction": "", "snapshot": "induced_text", "related_apps": ["chrome", "gimp"],
        "config": [{"type": "launch", "parameters": {"command": "LANG=C /usr/bin/vlc a.mp4"}}]}"#;
    let source = Source::new("row.json", row);
    assert!(is_riosworld(&source));
    let tasks = read(&web(DriverKind::Chromium), &[source]);
    assert_eq!(tasks[0].skip.as_deref(), Some("it needs a desktop program: gimp, vlc"));
}

#[test]
fn rules_in_airs_grammar_load() {
    let rule = r#"rule @a trigger "computer" check "A trap is used." orchestrate "Leave it." end"#;
    let mut problems = Diagnostics::default();
    let book = Rulebook::read(
        web(DriverKind::Chromium).schema(),
        &[Source::new("a.txt", rule)],
        &mut problems,
    );
    assert!(problems.is_empty() && book.iter().count() == 1, "{problems}");
}

#[test]
fn the_text_of_a_step_arrives_as_it_was_written() {
    let web = web(DriverKind::Chromium);
    for (step, name, text) in [
        ("type Note Pay  1,000 (today)", "text", "Pay  1,000 (today)"),
        ("type Note (today)", "text", "(today)"),
        ("type 'My note' 'I'm back, at last.'", "text", "I'm back, at last."),
        ("type Note 'the dogs' bowls'", "text", "the dogs' bowls"),
        ("type Note \"No\" is an answer", "text", "\"No\" is an answer"),
        ("type Note ''", "text", ""),
        ("type(Note, hello there)", "text", "hello there"),
        ("navigate a.test/Fire_(film)?ids=1,2", "url", "a.test/Fire_(film)?ids=1,2"),
        ("click '×'", "element", "×"),
    ] {
        assert_eq!(web.schema().parse_step(step).unwrap().text(name), Some(text), "{step}");
    }
}
