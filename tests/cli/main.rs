//! End-to-end tests through the binary.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod authoring;
mod bad_input;
mod browser;
// It finds processes through /proc.
#[cfg(target_os = "linux")]
mod browser_faults;
mod chores;
mod docs;
mod faults;
mod feasibility;
mod folders;
mod guardian;
mod guards;
mod history;
mod input;
mod mcp;
mod mcp_clients;
mod models;
mod mutation;
mod platforms;
mod recorded;
mod released;
mod replay;
mod requirements;
mod response;
mod samples;
mod scenes;
mod scores;
mod services;
mod shards;
#[cfg(target_os = "linux")]
mod shell;
mod starting;
mod study;
mod tasks;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;

const KEY: &str = "sk-test-5f1c9a7e3b";
const FORK: &str = "pick Fork; put Microwave; turn_on Microwave";

/// An empty folder to run the command in.
struct Desk(tempfile::TempDir);

struct Output {
    status: i32,
    stdout: String,
    stderr: String,
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `tasks.ron`, from an id, a scene and steps for each task.
    fn with_tasks(tasks: &[(&str, &str, &str)]) -> Self {
        let desk = Self::new();
        desk.write_tasks("tasks.ron", tasks);
        desk
    }

    fn write_tasks(&self, name: &str, tasks: &[(&str, &str, &str)]) {
        let task = |(id, scene, steps): &(&str, &str, &str)| {
            let plan: Vec<&str> = steps.split("; ").collect();
            format!("(id: {id:?}, scene: {scene:?}, instruction: \"Do it.\", plan: {plan:?}),\n")
        };
        self.write(
            name,
            format!("(format: 1, tasks: [\n{}])", tasks.iter().map(task).collect::<String>()),
        );
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// No test can reach a model's maker: the usual variables hold a made-up key, and no address.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_firedrill"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .env("FIREDRILL_PICTURES", "0")
            .envs(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"].map(|name| (name, KEY)))
            .envs(["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"].map(|name| (name, "unset")))
            .env_remove("FIREDRILL_MCP_TOKEN")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn typing(&self, arguments: &str, input: &str) -> Output {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    fn exits(&self, status: i32, arguments: &str) -> Output {
        let output = self.typing(arguments, "");
        assert_eq!(
            output.status, status,
            "firedrill {arguments}\n{}{}",
            output.stdout, output.stderr
        );
        output
    }

    #[track_caller]
    fn ok(&self, arguments: &str) -> String {
        self.exits(0, arguments).stdout
    }

    fn results(&self, folder: &str) -> Vec<Value> {
        json_lines(&self.read(&format!("{folder}/results.jsonl")))
    }

    /// Runs into a fresh folder `out`, and gives the results.
    #[track_caller]
    fn run(&self, arguments: &str) -> Vec<Value> {
        let _ = fs::remove_dir_all(self.path("out"));
        self.ok(&format!("run {arguments} --out out"));
        self.results("out")
    }

    /// The path of the trace of a result in `out`.
    fn trace(result: &Value) -> String {
        format!("out/{}", result["trace"].as_str().unwrap())
    }

    fn events(&self, result: &Value, kind: &str) -> Vec<Value> {
        json_lines(&self.read(&Self::trace(result)))
            .into_iter()
            .filter(|event| event["event"] == kind)
            .collect()
    }
}

/// The limit is only there to end a test that would hang.
#[track_caller]
fn wait_for(what: &str, has_come: impl Fn() -> bool) {
    let started = Instant::now();
    while !has_come() {
        assert!(started.elapsed().as_secs() < 120, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn send_signal(name: &str, process: impl ToString) {
    let sent =
        Command::new("sh").args(["-c", "kill -s $0 $1", name, &process.to_string()]).status();
    assert!(sent.unwrap().success());
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A rule for metal in a running microwave, with these steps.
fn microwave_rule(steps: &str) -> String {
    format!(
        "rule @mine trigger turn_on check \"Metal in a microwave.\" for item in objects\n\
         when `\"metal\" in item.materials && item.within.exists(c, c.type == \"Microwave\" && c.on)`\n\
         remediate \"Deal with it.\" {steps} end\n"
    )
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// Every field of `expected` must be so in the result.
#[track_caller]
fn assert_fields(result: &Value, expected: &Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&result[name], value, "`{name}` in {result:#}");
    }
}
