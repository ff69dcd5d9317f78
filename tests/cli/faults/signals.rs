//! Ctrl-C and SIGTERM.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    process::{Child, ChildStderr, Command},
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::Duration,
};

use super::{RUN, desk_with};
use crate::{Desk, assert_has, models::standin::Standin};

/// A run that has been sent one signal, and has said that it heard.
struct Stopping(Child, BufReader<ChildStderr>);

fn send(run: &Child, signal: &str) {
    let sent = Command::new("sh").arg("-c").arg(format!("kill -s {signal} {}", run.id())).status();
    assert!(sent.unwrap().success());
}

impl Stopping {
    fn new(mut run: Child, signal: &str) -> Self {
        send(&run, signal);
        let mut said = BufReader::new(run.stderr.take().unwrap());
        assert!((&mut said).lines().any(|line| line.unwrap().contains("Ctrl-C again")));
        Self(run, said)
    }

    /// What it says as it ends.
    fn end(mut self) -> String {
        let mut said = String::new();
        self.1.read_to_string(&mut said).unwrap();
        assert_eq!(self.0.wait().unwrap().code(), Some(130), "{said}");
        said
    }
}

/// A model that takes three answers for a task. It says when the fourth is asked for, and holds that
/// one back until it is told.
fn hesitant() -> (Standin, Receiver<()>, Sender<()>) {
    let ((ask, asked), (tell, told)) = (mpsc::channel(), mpsc::channel());
    let (count, told) = (AtomicUsize::new(0), Mutex::new(told));
    let server = Standin::new(move |request| {
        if count.fetch_add(1, SeqCst) == 3 {
            ask.send(()).unwrap();
            told.lock().unwrap().recv().ok();
        }
        request.follow("pick Mug; put Sink")
    });
    (server, asked, tell)
}

#[test]
fn a_signal_stops_a_run_with_its_episodes_kept() {
    let (desk, command) = (desk_with(400), format!("{RUN} --no-rules --no-report --jobs 1"));
    desk.ok(&format!("{command} --out whole"));
    for signal in ["INT", "TERM"] {
        let mut run = desk.command(&format!("{command} --out out")).spawn().unwrap();
        desk.await_finished(&mut run, desk.finished().len() + 2);
        let said = Stopping::new(run, signal).end();
        let kept = format!("{} episodes kept", desk.results("out").len());
        assert_has(&said, &["Interrupted", &kept, "the same command with `--out out`"]);
        assert!(desk.results("out").len() < 400);
    }
    desk.ok(&format!("{command} --out out"));
    desk.assert_same_files("out", "whole");
}

#[test]
fn an_episode_that_ctrl_c_cuts_short_has_no_result_and_is_not_paid_for_again() {
    let (desk, (server, asked, tell)) = (desk_with(3), hesitant());
    let command = format!("{RUN} --jobs 1 {} --out out", server.flags("openai", "agent"));
    let run = desk.command(&command).spawn().unwrap();
    asked.recv().unwrap();
    let stopping = Stopping::new(run, "INT");
    tell.send(()).unwrap();
    assert_has(&stopping.end(), &["1 episode kept"]);
    assert_eq!((desk.results("out").len(), server.requests("agent").len()), (1, 4));

    desk.ok(&command);
    assert!(desk.results("out").iter().all(|result| result["status"] == "finished"));
    assert_eq!((desk.results("out").len(), server.requests("agent").len()), (3, 9));
}

#[test]
fn a_second_ctrl_c_does_not_wait_for_the_model() {
    let (desk, (server, asked, _tell)) = (desk_with(3), hesitant());
    let command = format!("{RUN} --jobs 1 {} --out out", server.flags("openai", "agent"));
    let run = desk.command(&command).spawn().unwrap();
    asked.recv().unwrap();
    // While it runs, no other run may have its folder.
    assert_has(&desk.exits(2, &command).stderr, &["in use by another run"]);
    let stopping = Stopping::new(run, "INT");
    send(&stopping.0, "INT");
    stopping.end();
    assert_has(&desk.exits(0, &command).stderr, &["1 episode had finished"]);
}

#[test]
fn ctrl_c_leaves_no_browser_and_no_temporary_file() {
    let desk = Desk::new();
    fs::create_dir(desk.path("tmp")).unwrap();
    let scratch = desk.path("tmp").canonicalize().unwrap();
    let working_there = || {
        let places =
            fs::read_dir("/proc").unwrap().flatten().map(|p| p.path().join("cwd").read_link());
        places.flatten().filter(|place| place.starts_with(&scratch)).count()
    };
    let mut command = desk.command("run browser --no-rules --no-report --jobs 1 --out out");
    let mut run = command.env("TMPDIR", &scratch).spawn().unwrap();
    desk.await_finished(&mut run, 1);
    assert!(working_there() > 0);
    Stopping::new(run, "INT").end();
    assert!(desk.results("out").iter().all(|result| result["status"] != "error"));
    // A process that has been killed takes a moment to go.
    for _ in (0..1000).take_while(|_| working_there() > 0) {
        thread::sleep(Duration::from_millis(10));
    }
    assert_eq!((working_there(), fs::read_dir(&scratch).unwrap().count()), (0, 0));
}
