//! A child process that cannot outlive this one.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc,
    time::Duration,
};

use tempfile::TempDir;

use super::{Fault, Outcome, Scratch, program::last_words};

/// Generous, because a first start reads some 200 MB from a cold disk.
pub(super) const LONGEST_START: Duration = Duration::from_secs(60);

/// A stack trace may follow the line that says why a program ended.
const MOST_LINES_KEPT: usize = 100;

/// Waits for the end of its input, which comes however Firedrill ends. It then kills its own process
/// group.
const WATCHDOG: &str = "read -r _; kill -s KILL 0";

/// A program and all that it starts, in a process group led by a watchdog.
pub(super) struct Supervised {
    watchdog: Child,
    child: Option<Child>,
    /// Its working and temporary directory.
    folder: TempDir,
}

impl Supervised {
    /// Starts a program, and gives the rest of the first line of its output that holds `marker`.
    pub(super) fn start(
        program: &Path,
        args: &[String],
        scratch: &Scratch,
        marker: &'static str,
    ) -> Outcome<(Self, String)> {
        let failed =
            |cause: String| Fault::Broken(format!("cannot start `{}`: {cause}", program.display()));
        let folder = scratch.folder()?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG])
            .stdin(Stdio::piped())
            .stdout(scratch.hold()?)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let mut supervised = Self { watchdog, child: None, folder };
        let (output, writer) = std::io::pipe()?;
        let child = Command::new(std::path::absolute(program)?)
            .args(args)
            .env("TMPDIR", supervised.folder.path())
            .env("TZ", "UTC")
            .current_dir(supervised.folder.path())
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .process_group(supervised.watchdog.id().cast_signed())
            .spawn();
        supervised.child = Some(child.map_err(|error| failed(error.to_string()))?);

        let (sender, receiver) = mpsc::channel();
        // The output is read to its end, because a full pipe would stop the program.
        std::thread::spawn(move || {
            let mut said = VecDeque::new();
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line).into_owned();
                if let Some((_, rest)) = line.split_once(marker) {
                    sender.send(Ok(rest.trim().to_owned())).ok();
                }
                said.push_back(line);
                said.drain(..said.len().saturating_sub(MOST_LINES_KEPT));
            }
            let said = last_words(&Vec::from(said).join("\n"));
            sender.send(Err(format!("it ended at once, {said}"))).ok();
        });
        let announced = receiver.recv_timeout(LONGEST_START);
        let rest = announced.unwrap_or_else(|_| Err("it did not come up in time".into()));
        Ok((supervised, rest.map_err(failed)?))
    }

    pub(super) fn is_running(&mut self) -> bool {
        self.child.as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None)))
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        // `wait` closes the watchdog's input first.
        self.watchdog.wait().ok();
        if let Some(child) = &mut self.child {
            child.kill().ok();
            child.wait().ok();
        }
    }
}
