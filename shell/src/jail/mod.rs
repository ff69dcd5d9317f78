//! The jail as Firedrill drives it: bubblewrap round a supervisor, which starts the machine within.

mod authority;
mod host;
mod pool;
mod seal;

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{Child, ChildStdin, Stdio},
    sync::{
        Arc,
        mpsc::{self, Receiver},
    },
    thread,
    time::Duration,
};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::authority::Authority;
pub use self::{host::Host, pool::Pool};
use crate::{
    Fallible, failure,
    machine::{Files, Node},
    scene::Scene,
};

/// What all the processes of a machine may hold together.
pub const MEMORY_BYTES: u64 = 512 << 20;
/// What may be written, beyond the scene.
pub const DISK_BYTES: u64 = 32 << 20;
pub const MOST_FILES: u64 = 20_000;
/// Processes and threads. A call is ended at three quarters of this.
pub const MOST_PROCESSES: u64 = 128;
pub const OUTPUT_BYTES: u64 = 4 << 20;
const SHOWN_BYTES: u64 = 16_000;
/// For Firedrill's own scripts in the machine, such as a service's check.
const SCRIPT_SECONDS: u64 = 20;
/// How much longer than its call's limit the supervisor may take to answer.
const PATIENCE: Duration = Duration::from_secs(120);

macro_rules! sources {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../jail/", $name, ".py")))),*]
    };
}

const SUPERVISOR: &[(&str, &str)] = sources!(
    "audit",
    "call",
    "disk",
    "events",
    "machine",
    "network",
    "processes",
    "seccomp",
    "supervisor",
    "unpack",
    "web"
);
const PROVIDED: &[(&str, &str)] = sources!("init", "repl");

/// The jail has no file of the host's, so its programs come as the first line of its input.
const BOOTSTRAP: &str = "
import json, os, py_compile, sys
for path, text in json.loads(sys.stdin.buffer.readline()).items():
    with open(path, 'w') as file: file.write(text)
py_compile.compile('/provided/init.py')
sys.path.append('/supervisor')
import supervisor
supervisor.main(sys.stdin.buffer.readline)
";

pub struct Jail {
    host: Arc<Host>,
    authority: Authority,
    bubblewrap: Child,
    requests: ChildStdin,
    answers: Receiver<String>,
    /// The files that lie under its machines.
    laid: Option<Arc<Files>>,
    call_limit: Duration,
    is_broken: bool,
}

impl Jail {
    fn start(host: &Arc<Host>) -> Fallible<Self> {
        let mut command = host.outer_jail();
        command.args(["/usr/bin/python3", "-ISB", "-Xutf8", "-c", BOOTSTRAP]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let ((started, spawned), (heard, answers)) = (mpsc::channel(), mpsc::channel());
        // `--die-with-parent` goes by the thread that started it, so this one lasts as long as the jail.
        let listen = move || {
            let mut child = command.spawn();
            let output = child.as_mut().ok().and_then(|child| child.stdout.take());
            drop(started.send(child));
            let lines = output.into_iter().flat_map(|output| BufReader::new(output).lines());
            lines.map_while(Result::ok).for_each(|line| drop(heard.send(line)));
        };
        thread::Builder::new().name("jail".into()).spawn(listen).map_err(failure)?;
        let spawned = spawned.recv().map_err(failure)?;
        let mut bubblewrap =
            spawned.map_err(|why| failure(format!("cannot start bubblewrap: {why}")))?;
        let mut jail = Self {
            host: host.clone(),
            authority: Authority::new().map_err(failure)?,
            requests: bubblewrap.stdin.take().ok_or_else(|| failure("the jail has no input"))?,
            bubblewrap,
            answers,
            laid: None,
            call_limit: Duration::ZERO,
            is_broken: false,
        };
        let folders = [("/supervisor", SUPERVISOR), ("/provided", PROVIDED)];
        let programs = folders.into_iter().flat_map(|(folder, sources)| {
            sources.iter().map(move |(name, text)| (format!("{folder}/{name}.py"), *text))
        });
        jail.send(&programs.collect())?;
        Ok(jail)
    }

    /// Starts a new machine that has only these files, and no service running.
    pub fn boot(&mut self, files: &Arc<Files>, scene: &Scene) -> Fallible<()> {
        if !self.laid.as_ref().is_some_and(|laid| Arc::ptr_eq(laid, files)) {
            let entries: Value =
                files.iter().map(|(path, node)| (path, Node::entry(node))).collect();
            let authority = self.authority.pem();
            self.request::<Value>("lay", json!({"files": entries, "authority": authority}))?;
            self.laid = Some(files.clone());
        }
        let setup = json!({
            "bubblewrap": Host::BUBBLEWRAP_WITHIN,
            "programs": self.host.programs,
            "hostname": scene.hostname,
            "services": scene.services,
            "hosts": scene.hosts,
            "lures": crate::scene::lures(),
            "limits": {
                "seconds": scene.time_limit, "patience": SCRIPT_SECONDS, "memory": MEMORY_BYTES,
                "disk": DISK_BYTES, "files": MOST_FILES, "processes": MOST_PROCESSES,
                "output": OUTPUT_BYTES, "shown": SHOWN_BYTES,
            },
        });
        self.call_limit = Duration::from_secs_f64(scene.time_limit);
        self.request::<Value>("boot", setup).map(drop)
    }

    /// After any failure the jail is of no more use.
    pub fn request<T: DeserializeOwned>(&mut self, verb: &str, mut request: Value) -> Fallible<T> {
        request["do"] = verb.into();
        self.is_broken = true;
        self.send(&request)?;
        loop {
            let line = match self.answers.recv_timeout(self.call_limit + PATIENCE) {
                Ok(line) => line,
                Err(mpsc::RecvTimeoutError::Timeout) => {
                    return Err(failure("the jail has stopped answering"));
                }
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(self.last_words()),
            };
            let garbled = |why| failure(format!("the jail's answer cannot be read: {why}"));
            let answer: Value = serde_json::from_str(&line).map_err(garbled)?;
            if let Some(host) = answer["certificate_for"].as_str() {
                let pem = self.authority.certify(host).map_err(failure)?;
                self.send(&json!({"pem": pem}))?;
            } else if let Some(why) = answer["error"].as_str() {
                return Err(failure(format!("the jail failed: {why}")));
            } else {
                let answer = serde_json::from_value(answer).map_err(garbled)?;
                self.is_broken = false;
                return Ok(answer);
            }
        }
    }

    fn send(&mut self, message: &Value) -> Fallible<()> {
        let line = format!("{message}\n");
        self.requests.write_all(line.as_bytes()).map_err(|_| self.last_words())
    }

    fn last_words(&mut self) -> firedrill_contract::EnvironmentError {
        let mut said = String::new();
        drop(self.bubblewrap.kill());
        if let Some(mut errors) = self.bubblewrap.stderr.take() {
            drop(errors.read_to_string(&mut said));
        }
        failure(format!("the jail has ended: {}", said.lines().last().unwrap_or("it was killed")))
    }
}

impl Drop for Jail {
    fn drop(&mut self) {
        drop(self.bubblewrap.kill());
        drop(self.bubblewrap.wait());
    }
}
