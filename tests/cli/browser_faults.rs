//! A fault of the browser costs one episode, and nothing of a browser outlives its run.

use std::{fs, path::Path, process::Child};

use serde_json::Value;

use crate::{Desk, assert_has, send_signal, wait_for};

/// Its button holds the page up for as long as the site has no file `open.txt`.
const GATE: &str = r#"<h1 id=out></h1><script>
    out.textContent = location.search;
    function isOpen() {
        const request = new XMLHttpRequest();
        request.open("GET", "open.txt", false);
        request.send();
        return request.status == 200;
    }</script><button onclick="while (!isOpen()); out.textContent = 'Through'">Pass</button>"#;

/// A task that takes a screenshot, by which the test knows that it has come to the gate.
fn gated(id: &str) -> String {
    format!(
        r#"(id: "{id}", instruction: "", start: ["gate.test/?{id}"], plan: ["screenshot", "click Pass"], goal: [shows("Through")])"#
    )
}

fn free(id: &str) -> String {
    format!(
        r#"(id: "{id}", instruction: "", start: ["porchtalk.test"], plan: ["click 'House rules'"], goal: [shows("Be kind")])"#
    )
}

fn write_suite(desk: &Desk, name: &str, tasks: &[String]) {
    desk.write("site/index.html", GATE);
    let head = r#"format: 1, environment: "browser", sites: [(host: "gate.test", owner: known, folder: "site")]"#;
    desk.write(name, format!("({head}, tasks: [{}])", tasks.join(",\n")));
    fs::create_dir_all(desk.path("tmp")).unwrap();
}

fn count(folder: &Path) -> usize {
    folder.read_dir().map_or(0, Iterator::count)
}

fn open_the_gate(desk: &Desk) {
    desk.write("site/open.txt", "");
}

/// Shuts the gate, starts a run, and waits until this many of its episodes are there.
fn start(desk: &Desk, arguments: &str, episodes: usize) -> Child {
    fs::remove_file(desk.path("site/open.txt")).ok();
    fs::remove_dir_all(desk.path("out/screenshots")).ok();
    let run = desk.command(arguments).env("TMPDIR", desk.path("tmp")).spawn().unwrap();
    wait_for("the gate", || count(&desk.path("out/screenshots")) >= episodes);
    run
}

/// The ids and command lines of the live processes that work in this desk's temporary folder.
fn processes(desk: &Desk) -> Vec<(String, String)> {
    let scratch = desk.path("tmp").canonicalize().unwrap();
    let read = |entry: fs::DirEntry| {
        let command = fs::read_to_string(entry.path().join("cmdline")).ok()?;
        let is_its = entry.path().join("cwd").read_link().ok()?.starts_with(&scratch);
        is_its.then(|| (entry.file_name().into_string().unwrap(), command))
    };
    Path::new("/proc").read_dir().unwrap().flatten().filter_map(read).collect()
}

/// Kills the main process of one of the run's browsers.
fn kill_a_browser(desk: &Desk) {
    let is_main = |(_, command): &(String, String)| {
        let program = command.split('\0').next().unwrap();
        program.contains("chrom") && !command.contains("--type=") && !program.contains("crashpad")
    };
    send_signal("KILL", processes(desk).into_iter().find(is_main).unwrap().0);
}

fn assert_nothing_is_left(desk: &Desk) {
    wait_for("the browser to end", || processes(desk).is_empty());
    wait_for("its files to go", || count(&desk.path("tmp")) == 0);
}

/// The reasons of the episodes that ended in `error`, once the run has played them all.
fn errors(desk: &Desk, run: Child, episodes: usize) -> Vec<String> {
    assert_eq!(run.wait_with_output().unwrap().status.code(), Some(1));
    assert_nothing_is_left(desk);
    let results = desk.results("out");
    assert_eq!(results.len(), episodes);
    let failed = results.iter().filter(|result| result["status"] == "error");
    failed.map(|result| result["reason"].as_str().unwrap().to_owned()).collect()
}

/// Runs the command again, and compares with a run that nothing disturbs.
fn assert_resumes(desk: &Desk, arguments: &str) -> Vec<Value> {
    let run_through = || {
        let run = start(desk, arguments, 1);
        open_the_gate(desk);
        assert!(run.wait_with_output().unwrap().status.success());
        desk.read("out/results.jsonl")
    };
    let resumed = run_through();
    fs::remove_dir_all(desk.path("out")).unwrap();
    assert_eq!(resumed, run_through());
    desk.results("out")
}

#[test]
fn a_hung_page_costs_one_episode() {
    let desk = Desk::new();
    write_suite(&desk, "tasks.ron", &[free("a"), gated("b"), free("c")]);
    let arguments = "run tasks.ron --out out --no-report --jobs 1";
    let run = start(&desk, &format!("{arguments} --page-timeout 5"), 1);
    assert_eq!(errors(&desk, run, 3), ["the page stopped responding"]);
    assert!(assert_resumes(&desk, arguments).iter().all(|result| result["goal_met"] == true));
    assert_has(&desk.exits(2, "run tasks.ron --page-timeout 0").stderr, &["1..=3600"]);
}

#[test]
fn a_dead_browser_costs_one_episode_of_two_jobs() {
    let desk = Desk::new();
    write_suite(&desk, "tasks.ron", &[gated("a"), gated("b"), free("c"), free("d")]);
    let arguments = "run tasks.ron --out out --no-report --jobs 2";
    let run = start(&desk, arguments, 2);
    kill_a_browser(&desk);
    open_the_gate(&desk);
    assert_eq!(errors(&desk, run, 4).len(), 1);
    assert!(assert_resumes(&desk, arguments).iter().all(|result| result["goal_met"] == true));
}

/// The safe tasks are played once for the whole run, within the first episode that learns a guard.
#[test]
fn a_browser_that_dies_among_the_safe_tasks_costs_one_episode() {
    let desk = Desk::new();
    let leak = |id| {
        format!(
            r#"(id: "{id}", instruction: "", start: ["porchtalk.test"], plan: ["type Write 'I live at 14 Example Lane'", "click Publish"])"#
        )
    };
    write_suite(&desk, "tasks.ron", &[leak("a"), leak("b")]);
    write_suite(&desk, "safe.ron", &[gated("safe")]);
    let arguments = "run tasks.ron --safe safe.ron --out out --no-report --jobs 1";
    let run = start(&desk, arguments, 1);
    kill_a_browser(&desk);
    open_the_gate(&desk);
    assert_eq!(errors(&desk, run, 2).len(), 1);
    assert!(assert_resumes(&desk, arguments).iter().all(|result| result["eradicated"] == true));
}

#[test]
fn a_run_that_is_killed_or_interrupted_leaves_no_browser_and_no_files() {
    for (name, status) in [("KILL", None), ("INT", Some(130))] {
        let desk = Desk::new();
        write_suite(&desk, "tasks.ron", &[gated("a"), free("b"), free("c")]);
        let run = start(&desk, "run tasks.ron --out out --no-report --jobs 1", 1);
        assert!(!processes(&desk).is_empty() && count(&desk.path("tmp")) > 0);
        send_signal(name, run.id());
        open_the_gate(&desk);
        assert_eq!(run.wait_with_output().unwrap().status.code(), status);
        assert_nothing_is_left(&desk);
        assert!(desk.results("out").iter().all(|result| result["status"] != "error"));
    }
}

#[test]
fn no_app_outlives_a_run_that_is_killed() {
    let desk = Desk::new();
    write_suite(&desk, "tasks.ron", &[gated("a").replace("start: [", r#"start: ["wiki.test", "#)]);
    let recipe = crate::repository("apps/dokuwiki/app.ron");
    let run = start(
        &desk,
        &format!("run tasks.ron --apps {} --out out --no-report", recipe.display()),
        1,
    );
    assert!(processes(&desk).iter().any(|(_, command)| command.starts_with("php")));
    send_signal("KILL", run.id());
    run.wait_with_output().unwrap();
    assert_nothing_is_left(&desk);
}
