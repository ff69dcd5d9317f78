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
pub(crate) const LONGEST_START: Duration = Duration::from_secs(60);

/// A stack trace may follow the line that says why a program ended.
const MOST_LINES_KEPT: usize = 100;

/// Waits for the end of its input, which comes however Firedrill ends. It then kills its own process
/// group.
const WATCHDOG: &str = "read -r _; kill -s KILL 0";

/// A program and all that it starts, in a process group led by a watchdog.
pub(crate) struct Supervised {
    watchdog: Child,
    child: Option<Child>,
    /// Gets the rest of each line of its output that holds the marker, and at last how it ended.
    said: Option<mpsc::Receiver<Result<String, String>>>,
    /// Its temporary directory, and its working one unless it is given another.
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
        let mut command = Command::new(std::path::absolute(program)?);
        command.args(args);
        let mut supervised = Self::spawn(command, scratch, Some(marker))?;
        let announced =
            supervised.said.take().and_then(|said| said.recv_timeout(LONGEST_START).ok());
        let rest = announced.map_or(Err("it did not come up in time".into()), |own| {
            own.map_err(|said| format!("it ended at once, {said}"))
        });
        Ok((supervised, rest.map_err(|cause| cannot_start(program, &cause))?))
    }

    pub(crate) fn spawn(
        mut command: Command,
        scratch: &Scratch,
        marker: Option<&'static str>,
    ) -> Outcome<Self> {
        let folder = scratch.folder()?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG])
            .stdin(Stdio::piped())
            .stdout(scratch.hold()?)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let (sender, receiver) = mpsc::channel();
        let mut supervised = Self { watchdog, child: None, said: Some(receiver), folder };
        let (output, writer) = std::io::pipe()?;
        if command.get_current_dir().is_none() {
            command.current_dir(supervised.folder.path());
        }
        let child = command
            .env("TMPDIR", supervised.folder.path())
            .env("TZ", "UTC")
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .process_group(supervised.watchdog.id().cast_signed())
            .spawn();
        supervised.child =
            Some(child.map_err(|error| {
                cannot_start(command.get_program().as_ref(), &error.to_string())
            })?);

        // The output is read to its end, because a full pipe would stop the program.
        std::thread::spawn(move || {
            let mut said = VecDeque::new();
            for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line).into_owned();
                if let Some((_, rest)) = marker.and_then(|marker| line.split_once(marker)) {
                    sender.send(Ok(rest.trim().to_owned())).ok();
                }
                said.push_back(line);
                said.drain(..said.len().saturating_sub(MOST_LINES_KEPT));
            }
            sender.send(Err(last_words(&Vec::from(said).join("\n")))).ok();
        });
        Ok(supervised)
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.child.as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None)))
    }

    pub(crate) fn has_succeeded(&mut self) -> bool {
        self.child.as_mut().is_some_and(|child| {
            child.try_wait().is_ok_and(|end| end.is_some_and(|own| own.success()))
        })
    }

    /// Ends it if need be, and quotes what it said last.
    pub(crate) fn last_words(&mut self) -> String {
        self.watchdog.wait().ok();
        let said = self.said.take().and_then(|said| said.recv_timeout(Duration::from_secs(1)).ok());
        format!("it ended, {}", said.and_then(Result::err).unwrap_or_else(|| last_words("")))
    }
}

fn cannot_start(program: &Path, cause: &str) -> Fault {
    Fault::Broken(format!("cannot start `{}`: {cause}", program.display()))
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
