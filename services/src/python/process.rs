//! The Python processes that hold worlds: a line of JSON goes in, and one comes back.

use std::{
    io::{BufRead, BufReader, Write},
    num::NonZeroUsize,
    path::PathBuf,
    process::{Child, ChildStdin, Command, Stdio},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use firedrill_contract::EnvironmentError;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

/// Importing a large package takes longer than any call should.
const LEAST_PATIENCE_TO_LOAD: Duration = Duration::from_secs(120);

struct Pipes {
    child: Child,
    requests: ChildStdin,
    answers: Receiver<String>,
    has_answered: bool,
}

pub(super) struct Process {
    pipes: Mutex<Pipes>,
    patience: Duration,
    is_lost: AtomicBool,
    /// The states that nothing here refers to any more. They go with the next request.
    released: Mutex<Vec<u64>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer<T> {
    Value(T),
    Error(String),
}

impl Process {
    fn start(pool: &Pool) -> Result<Self, EnvironmentError> {
        let failed = |why: String| {
            EnvironmentError(format!("cannot start `{}`: {why}", pool.python.display()))
        };
        let mut command = Command::new(&pool.python);
        command
            .args(["-m", "firedrill_sandbox._serve", &pool.class])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        // Sets of strings then have one order, so that a run can be replayed.
        let mut child = command
            .env("PYTHONHASHSEED", "0")
            .spawn()
            .map_err(|error| failed(error.to_string()))?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (requests, output) = pipes.ok_or_else(|| failed("it has no pipes".to_owned()))?;
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        let pipes = Mutex::new(Pipes { child, requests, answers, has_answered: false });
        Ok(Self {
            pipes,
            patience: pool.patience,
            is_lost: AtomicBool::new(false),
            released: Mutex::default(),
        })
    }

    pub(super) fn release(&self, state: u64) {
        self.released.lock().unwrap_or_else(PoisonError::into_inner).push(state);
    }

    pub(super) fn ask<T: DeserializeOwned>(
        &self,
        mut request: Value,
    ) -> Result<T, EnvironmentError> {
        let mut pipes = self.pipes.lock().unwrap_or_else(PoisonError::into_inner);
        request["release"] =
            std::mem::take(&mut *self.released.lock().unwrap_or_else(PoisonError::into_inner))
                .into();
        let patience = if pipes.has_answered {
            self.patience
        } else {
            self.patience.max(LEAST_PATIENCE_TO_LOAD)
        };
        // If it has gone, that is found on reading.
        let _ = pipes.requests.write_all(format!("{request}\n").as_bytes());
        let line = pipes.answers.recv_timeout(patience).map_err(|why| {
            self.is_lost.store(true, Ordering::Relaxed);
            let _ = pipes.child.kill();
            EnvironmentError(match (why, pipes.child.wait()) {
                (RecvTimeoutError::Timeout, _) => format!("the world gave no answer in {} s; see `--world-timeout`", patience.as_secs()),
                _ if !pipes.has_answered => "its Python ended at once; is `firedrill_sandbox` installed there? `--python` names another".to_owned(),
                (_, Ok(status)) => format!("the world's process ended, with {status}"),
                (_, Err(error)) => format!("the world's process ended: {error}"),
            })
        })?;
        pipes.has_answered = true;
        match serde_json::from_str(&line) {
            Ok(Answer::Value(value)) => Ok(value),
            Ok(Answer::Error(why)) => Err(EnvironmentError(why)),
            Err(why) => Err(EnvironmentError(format!("the world's answer cannot be read: {why}"))),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let child = &mut self.pipes.get_mut().unwrap_or_else(PoisonError::into_inner).child;
        let _ = child.kill();
        let _ = child.wait();
    }
}

/// Processes are kept between episodes, since a world's imports can take seconds.
pub(super) struct Pool {
    python: PathBuf,
    class: String,
    patience: Duration,
    /// Each with the thread that last took it.
    processes: Mutex<Vec<(thread::ThreadId, Arc<Process>)>>,
}

impl Pool {
    pub(super) fn new(python: PathBuf, class: String, patience: Duration) -> Self {
        Self { python, class, patience, processes: Mutex::default() }
    }

    /// This thread's own, or else one that holds no world, or else a new one. So a process that dies
    /// takes only its own thread's episode with it, until there are several threads for each core.
    pub(super) fn take(&self) -> Result<Arc<Process>, EnvironmentError> {
        let (mut all, me) =
            (self.processes.lock().unwrap_or_else(PoisonError::into_inner), thread::current().id());
        all.retain(|(_, process)| !process.is_lost.load(Ordering::Relaxed));
        let is_full = all.len() >= 4 * thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let best = all
            .iter_mut()
            .min_by_key(|(owner, process)| (*owner != me, Arc::strong_count(process)));
        if let Some((owner, process)) =
            best.filter(|(owner, own)| *owner == me || Arc::strong_count(own) == 1 || is_full)
        {
            *owner = me;
            return Ok(process.clone());
        }
        let process = Arc::new(Process::start(self)?);
        all.push((me, process.clone()));
        Ok(process)
    }
}
