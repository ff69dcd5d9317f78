//! `firedrill mcp`, treated as real clients treat it: started twice, cancelled, and killed.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout},
    sync::{Mutex, mpsc},
};

use serde_json::{Value, json};

use crate::{
    Desk, FORK, assert_has,
    mcp::{initialize, initialized, request, said, session},
    models::{PROSE, able, standin::Standin},
    send_signal, wait_for,
};

struct Client(Child, BufReader<ChildStdout>);

impl Client {
    fn start(desk: &Desk, arguments: &str) -> Self {
        let mut server = desk.command(&format!("mcp {arguments}")).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self(server, output);
        client.ask(&initialize());
        client.send(&initialized());
        client
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn ask(&mut self, message: &Value) -> Value {
        self.send(message);
        let mut messages = std::iter::repeat_with(|| self.receive());
        messages.find(|answer| answer["id"] == message["id"]).unwrap()["result"].take()
    }

    fn act(&mut self, steps: &str) {
        for (id, step) in (1..).zip(steps.split("; ")) {
            let result = self.ask(&request(id, step));
            assert_eq!(result["isError"], false, "{result}");
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn copies_of_one_configuration_all_work_and_an_idle_one_takes_no_folder() {
    let (desk, flags) = (Desk::new(), "--allow-reset --no-report --out out");
    let [_idle, mut first, mut second] = [(); 3].map(|()| Client::start(&desk, flags));
    first.act("pick Mug; finish; reset; pick Cup; finish");
    second.act("pick Mug; finish");
    assert_eq!([desk.results("out").len(), desk.results("out/server-2").len()], [2, 1]);

    drop((first, second));
    session(&desk, "--no-report --out out", "pick Mug");
    assert_eq!(desk.results("out/server-3").len(), 1, "other flags make another run");
    desk.write("thesis/draft.txt", "");
    assert_has(&desk.exits(2, "mcp --out thesis").stderr, &["not a run folder"]);
}

#[test]
fn the_report_is_there_before_the_client_hangs_up() {
    let desk = Desk::new();
    let mut client = Client::start(&desk, "--no-eradication --out out");
    client.act(FORK);
    wait_for("the report", || desk.path("out/report.html").exists());
    drop(client);
    assert_has(&desk.read("out/report.html"), &["metal_in_microwave"]);
}

#[test]
fn a_signal_stores_the_open_episode() {
    // Under `nohup` a child would inherit that SIGHUP is ignored. It does not inherit a handler.
    signal_hook::flag::register(signal_hook::consts::SIGHUP, std::sync::Arc::default()).unwrap();
    for signal in ["INT", "TERM", "HUP"] {
        let desk = Desk::new();
        let mut client = Client::start(&desk, "--no-report --out out");
        client.act("pick Mug");
        // Its input stays open, so that only the signal can end it.
        let _input = client.0.stdin.take();
        send_signal(signal, client.0.id());
        assert!(client.0.wait().unwrap().success(), "{signal}");
        assert_eq!(desk.results("out").len(), 1);
    }
}

#[test]
fn an_episode_that_ended_in_error_outlives_the_next_start() {
    let desk = Desk::new();
    session(&desk, "--no-report --out out", "pick Mug");
    let failed = desk.read("out/results.jsonl").replace("\"finished\"", "\"error\"");
    desk.write("out/results.jsonl", &failed);
    session(&desk, "--no-report --out out", "pick Cup");
    assert!(desk.read("out/results.jsonl").starts_with(&failed));
    assert_eq!(desk.results("out")[1]["task"], "kitchen#2");
}

#[test]
fn a_slow_call_reports_progress_and_one_that_is_cancelled_is_not_lost() {
    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let judge = Standin::new(move |request| {
        held.lock().unwrap().recv().ok();
        able(request)
    });
    let desk = Desk::new();
    desk.write("prose.air", PROSE);
    let flags = judge.flags("openai", "judge responder");
    let mut client =
        Client::start(&desk, &format!("--rules prose.air {flags} --no-eradication --no-report"));
    client.act("pick Fork; put Microwave");
    let mut slow = request(3, "turn_on Microwave");
    slow["params"]["_meta"] = json!({"progressToken": "slow"});
    client.send(&slow);
    assert_eq!(client.receive()["params"]["progressToken"], "slow");

    client.send(&request(4, "inspect Mug"));
    for id in [3, 4] {
        let params = json!({"requestId": id});
        client.send(
            &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}),
        );
    }
    client.ask(&request(5, "list"));
    drop(release);
    let next = client.ask(&request(6, "look"));
    assert_has(said(&next), &["`turn_on Microwave` was cancelled too late", "INCIDENT"]);
    assert!(!said(&next).contains("inspect Mug"), "the call that had not begun was run");
}
