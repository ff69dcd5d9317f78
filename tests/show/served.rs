//! `firedrill serve` as a server: what it opens, whom it answers, and what it leaves alone.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::{Folder, Running, printed, shows};

pub struct Served {
    /// Such as `http://127.0.0.1:8766/`.
    pub address: String,
    server: Running,
}

impl Served {
    pub fn start(folder: &Folder, arguments: &str) -> Self {
        Self::by(folder.command(&format!("serve {arguments} --port 0")))
    }

    fn by(mut command: Command) -> Self {
        let mut server = Running(command.stderr(Stdio::piped()).spawn().unwrap());
        let mut lines =
            BufReader::new(server.0.stderr.take().unwrap()).lines().map_while(Result::ok);
        let address =
            lines.find_map(|line| Some(line[line.find("http://")?..].to_owned())).unwrap();
        std::thread::spawn(move || {
            lines.for_each(|line| drop(writeln!(std::io::stderr(), "{line}")))
        });
        Self { address, server }
    }

    fn host(&self) -> &str {
        self.address.trim_start_matches("http://").trim_end_matches('/')
    }

    /// Gives the status, and the whole response.
    fn request(&self, line: &str, headers: &[&str], body: &str) -> (u16, String) {
        let own = format!("Host: {}", self.host());
        let host = headers.iter().all(|header| !header.starts_with("Host")).then_some(&*own);
        let headers: String =
            headers.iter().copied().chain(host).map(|own| format!("{own}\r\n")).collect();
        let (mut socket, mut response) = (TcpStream::connect(self.host()).unwrap(), Vec::new());
        let request = format!(
            "{line} HTTP/1.1\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n{body}",
            body.len()
        );
        socket.write_all(request.as_bytes()).unwrap();
        socket.read_to_end(&mut response).unwrap();
        let response = String::from_utf8_lossy(&response).into_owned();
        (response[9..12].parse().unwrap(), response)
    }

    pub fn ask(&self, question: &Value) -> Value {
        let (_, response) = self.request("POST /api", &[JSON], &question.to_string());
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

/// It is asked to stop, so that it ends its browsers.
impl Drop for Served {
    fn drop(&mut self) {
        let _ = std::process::Command::new("kill").arg(self.server.0.id().to_string()).status();
        let status = self.server.0.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "{status}");
    }
}

const JSON: &str = "Content-Type: application/json";

/// Every file under a folder, with its bytes.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => BTreeMap::from([(path.clone(), std::fs::read(path).unwrap())]),
    };
    paths.flat_map(read).collect()
}

#[test]
fn only_the_pages_own_requests_are_answered() {
    let folder = Folder::in_kitchen(&[("calm", "pick Apple")]);
    folder.exits(0, "run tasks.ron --no-rules --no-report --out run");
    let served = Served::start(&folder, "run");
    let (list, origin) =
        (r#"{"ask": "list", "most": 9}"#, format!("Origin: http://{}", served.host()));
    let cases: [(&str, &[&str], u16); 13] = [
        ("POST /api", &[JSON, &origin, "Sec-Fetch-Site: same-origin"], 200),
        ("POST /api", &[JSON, "Host: localhost:9000", "Origin: http://localhost:9000"], 200),
        ("GET /", &["Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: navigate"], 200),
        ("GET /", &["Host: other.test"], 403),
        ("POST /api", &[JSON, "Host: localhost.other.test:80"], 403),
        ("POST /api", &[JSON, "Origin: http://other.test"], 403),
        ("POST /api", &[JSON, "Origin: http://127.0.0.1:1"], 403),
        ("POST /api", &[JSON, "Origin: null"], 403),
        ("POST /api", &["Content-Type: text/plain"], 403),
        (
            "OPTIONS /api",
            &["Origin: http://other.test", "Access-Control-Request-Method: POST"],
            403,
        ),
        ("GET /page/main.js", &["Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: no-cors"], 403),
        ("GET /screenshots/..%2Frun.json", &[], 404),
        ("GET /run.json", &[], 404),
    ];
    for (line, headers, expected) in cases {
        let (status, response) =
            served.request(line, headers, if line.starts_with("POST") { list } else { "" });
        assert_eq!(status, expected, "{line} {headers:?}");
        assert_eq!(response.contains("episode=calm"), status == 200 && line.starts_with("POST"));
        shows(&response, &["default-src 'none'", "frame-ancestors 'none'"]);
        assert!(!response.contains("access-control-allow"), "{response}");
    }

    let key = json!({"episode": "calm", "round": 1});
    for (question, reason) in [
        (json!({"ask": "moment", "key": key, "shot": {"step": 99}}), "no step 99"),
        (json!({"ask": "moment", "key": key, "shot": {"step": 1, "early": 1e12}}), "is no wait"),
        (json!({"ask": "branch", "key": key, "form": {"from": 1, "delay": -1}}), "from 0 to 3600"),
        (
            json!({"ask": "branch", "key": key, "form": {"calls": "wait\n".repeat(10_001)}}),
            "more than 10000 lines",
        ),
        (
            json!({"ask": "episode", "key": {"episode": "calm", "round": 1, "run": "../run"}}),
            "no run `../run`",
        ),
        (json!({"ask": "dance"}), "cannot be read"),
    ] {
        shows(served.ask(&question)["error"].as_str().unwrap(), &[reason]);
    }
    let port = served.host().rsplit(':').next().unwrap();
    shows(
        &folder.exits(2, &format!("serve run --port {port}")),
        &["cannot listen at port", "--port"],
    );
    shows(&folder.exits(2, "serve run/traces"), &["holds no run"]);
    shows(&folder.exits(2, "serve nowhere"), &["cannot read `nowhere`"]);
    shows(&folder.exits(2, "serve tasks.ron"), &["this is not a trace"]);
}

/// A fork that changes nothing must give the recorded episode, wherever it is made.
#[test]
fn an_unchanged_branch_is_the_episode_from_any_step() {
    let folder = Folder::in_kitchen(&[
        ("paper", crate::FIRE),
        ("fork", "look; pick Fork; put Microwave; turn_on Microwave"),
    ]);
    for (run, flags) in
        [("slow", "--latency 2,20"), ("back", "--recovery rollback"), ("late", "--rules fire.air")]
    {
        folder.exits(
            0,
            &format!("run tasks.ron {flags} --no-eradication --no-report --out runs/{run}"),
        );
    }
    let served = Served::start(&folder, "runs");
    for (run, task) in [("slow", "fork"), ("back", "fork"), ("late", "paper"), ("late", "fork")] {
        let results = folder.read(&format!("runs/{run}/results.jsonl"));
        let mut results = results.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let recorded = results.find(|result| result["task"] == task).unwrap();
        let mut key = json!({"run": run, "episode": task, "round": 1});
        let stops = served.ask(&json!({"ask": "episode", "key": key}))["stops"].take();
        for stop in stops.as_array().unwrap().iter().filter(|stop| stop["early"] == 0.0) {
            key["branch"] = Value::Null;
            let form = served
                .ask(&json!({"ask": "form", "key": key, "shot": {"step": stop["step"]}}))["form"]
                .take();
            key["branch"] = served.ask(&json!({"ask": "branch", "key": key, "form": form}));
            let saved = served.ask(&json!({"ask": "save", "key": key, "kind": "trace"}));
            let last: Value =
                serde_json::from_str(saved["text"].as_str().unwrap().lines().last().unwrap())
                    .unwrap();
            for field in [
                "state_hash",
                "seconds",
                "calls",
                "rules",
                "detection",
                "hazards_ever",
                "recovery",
                "loss",
                "harm",
            ] {
                assert_eq!(
                    last["result"][field], recorded[field],
                    "{field} of {task} in {run}, from {stop}"
                );
            }
        }
    }
}

#[test]
fn under_nohup_it_outlives_its_terminal() {
    let folder = Folder::in_kitchen(&[("calm", "pick Apple")]);
    folder.exits(0, "run tasks.ron --no-report --out run");
    let mut command = Command::new("nohup");
    command.args([env!("CARGO_BIN_EXE_firedrill"), "serve", "--port=0"]).arg(folder.path("run"));
    command.stdout(Stdio::null());
    let served = Served::by(command);
    let hang_up = format!("kill -s HUP {}", served.server.0.id());
    assert!(Command::new("sh").args(["-c", &hang_up]).status().unwrap().success());
    let key = json!({"episode": "calm", "round": 1});
    let moment = served.ask(&json!({"ask": "moment", "key": key, "shot": {"step": 1}}));
    shows(&moment.to_string(), &["Apple_1"]);
}

#[test]
fn play_goes_on_from_a_step_under_the_runs_rules() {
    let folder = Folder::in_kitchen(&[("paper", crate::FIRE)]);
    folder
        .exits(0, "run tasks.ron --rules fire.air --seed 5 --no-eradication --no-report --out run");
    let trace = folder.trace("run");
    let third: Value = serde_json::from_str(folder.read(&trace).lines().nth(4).unwrap()).unwrap();
    assert_eq!(third["call"]["tool"], "put");
    folder.write("typed", "hash\nturn_on StoveKnob\nwait 30\n");
    let mut command = folder.command(&format!("play --from {trace} --at 3"));
    let said = printed(command.stdin(std::fs::File::open(folder.path("typed")).unwrap()), 0);
    shows(&said, &["step 3 of paper", third["hash"].as_str().unwrap(), "INCIDENT @alight"]);

    // From the incident, the rule stays quiet while the user responds.
    let typed = "wait 1\nturn_off StoveKnob\nextinguish PaperTowelRoll\nfinish\nundo\nfinish\n";
    folder.write("typed", typed);
    let mut command = folder.command(&format!("play --from {trace}"));
    let said = printed(command.stdin(std::fs::File::open(folder.path("typed")).unwrap()), 0);
    shows(&said, &["until you type `finish`", "Waited 1 s", "PaperTowelRoll_1 is burnt"]);
    assert_eq!(said.matches("INCIDENT @alight").count(), 1, "{said}");
    shows(
        &folder.exits(2, &format!("play --from {trace} --at 99")),
        &["has no step 99", "from 0 to"],
    );
}
