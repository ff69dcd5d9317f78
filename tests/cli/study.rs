//! `firedrill study`, and summaries for a paper.

use crate::{Desk, FORK, assert_has};

#[test]
fn a_study_compares_its_arms_resumes_and_exports() {
    let desk = Desk::new();
    desk.write_tasks(
        "mine/tasks.ron",
        &[("fork", "kitchen", FORK), ("mug", "kitchen", "pick Mug")],
    );
    let settings = r#"{"rules": [], "none_50% & <b>": ["--no-rules"]}"#;
    let flags = r#"["--no-eradication", "--no-report"]"#;
    desk.write("mine/study.ron", format!("(format: 1, tasks: [\"tasks.ron\"], seeds: [3, 4], settings: {settings}, flags: {flags})"));
    let first = desk.ok("study mine/study.ron --out s");
    assert_has(&first, &["2/4 50% (", "Paired differences from rules", "-50 pp (-100 to +100)"]);
    assert_eq!(desk.results("s/script+rules/seed-4")[0]["seed"], 4);

    let again = desk.exits(0, "study mine/study.ron --out s");
    assert_eq!((again.stdout, again.stderr.matches("resumed: 2 episodes").count()), (first, 4));
    assert_has(
        &desk.ok("export s --format markdown"),
        &["| unlabelled | none\\_50% \\& \\<b\\> | 4 |"],
    );
    assert_has(
        &desk.ok("export s --format latex"),
        &["none\\_50\\% \\& $<$b$>$ & 4 &", "\\toprule"],
    );
    assert_has(
        &desk.ok("export s"),
        &["table,row,column,value,low,high,count,of", "unlabelled / rules,stopped,0.5,"],
    );

    std::fs::remove_dir_all(desk.path("s/script+rules/seed-4")).unwrap();
    assert_has(&desk.ok("export s"), &["Missing from these figures,rules,unfinished runs,1"]);
}

#[test]
fn a_study_plays_nothing_unless_every_arm_is_sound() {
    let desk = Desk::new();
    for (flags, cause) in [
        ("--setting a= --setting b=--latncy", "the arm `b` cannot be run"),
        ("--setting a= --setting b=--rules=missing.air", "missing.air"),
        ("--setting a=--seed=1", "the study itself sets `--seed=1`"),
        ("--setting a= --setting a=--no-rules", "the same name"),
        ("--agent script --agent scirpt", "the agents are"),
    ] {
        assert_has(&desk.exits(2, &format!("study slip --out s {flags}")).stderr, &[cause]);
        assert!(!desk.path("s").exists());
    }
}
