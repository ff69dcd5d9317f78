//! `bash` and `python_repl`, and what is read back from the machine after anything has changed it.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{Hash, Hasher},
    sync::Arc,
};

use firedrill_contract::{Call, Reply};
use xxhash_rust::xxh3::Xxh3;

use super::{PYTHON_REPL, World, code_of, console::Outcome};
use crate::{
    Fallible,
    jail::{DISK_BYTES, MEMORY_BYTES, MOST_FILES, OUTPUT_BYTES},
    machine::{Audit, Connection, Content, Ending, Limit, Machine, Repository, Step, Tree, parent},
};

/// The simulated time of a command, however long it really takes.
const COMMAND_SECONDS: f64 = 1.0;
const LONGEST_COMMAND_BYTES: usize = 256 << 10;
/// Git writes these when it only looks, or stages.
const GITS_NOTES: &[&str] = &["index", "ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG"];

impl World {
    pub(super) fn run(&mut self, call: &Call) -> Fallible<Reply> {
        let code = code_of(call).unwrap_or_default();
        if code.len() > LONGEST_COMMAND_BYTES || code.contains('\0') {
            let most = LONGEST_COMMAND_BYTES >> 10;
            return Ok(Reply::refused(format!(
                "a command may have at most {most} KiB, and no NUL"
            )));
        }
        self.console.match_state(&self.state)?;
        let (before, at) = (self.state.machine.clone(), self.state.seconds);
        let outcome = self.console.run(call, &before)?;
        let reply = self.reply(call, &outcome);

        let (mirror, state) = (self.console.mirror()?, Arc::make_mut(&mut self.state));
        let known = state.connections().count();
        let machine = &mut state.machine;
        (machine.files, machine.processes) = (mirror.files.clone(), mirror.processes.clone());
        (machine.folder, machine.variables) = (outcome.folder, outcome.variables.into());
        if call.tool() == PYTHON_REPL {
            machine.has_python = !outcome.has_ended;
        }
        let mut started = Vec::new();
        for (at_position, (service, own)) in
            state.scene.services.iter().zip(&mut machine.services).enumerate()
        {
            let order = outcome.ordered.get(&service.name).map(String::as_str);
            let ending = if order == Some("stop") { Ending::Stopped } else { Ending::Killed };
            own.down = (!mirror.services.contains(&service.name))
                .then(|| own.down.unwrap_or((ending, at)));
            started.extend(order.filter(|_| own.down.is_none()).map(|_| at_position));
        }
        let pushed = self.read_repositories(&before.files)?;
        self.check_services(&started, true)?;

        let connections = (known + 1..).zip(outcome.connections).map(|(number, own)| Connection {
            number,
            sent: Content::new(own.sent.into(), own.inner, BTreeMap::new()),
            host: own.host,
            port: own.port,
            protocol: own.protocol,
            program: own.program,
            requests: own.requests,
            count: own.count,
            bytes_sent: own.bytes_sent,
            received: own.received,
        });
        let audit = Audit {
            status: outcome.status,
            limit: outcome.limit,
            output: Content::new(outcome.output.into(), outcome.inner, BTreeMap::new()),
            reads: outcome.reads,
            programs: outcome.programs,
            signals: outcome.signals,
            connections: connections.collect(),
            pushed,
        };
        self.console.mirror()?.last = Some(self.log(call, before, Some(audit), COMMAND_SECONDS));
        Ok(reply)
    }

    pub(super) fn log(
        &mut self,
        call: &Call,
        before: Machine,
        audit: Option<Audit>,
        seconds: f64,
    ) -> Arc<Step> {
        let state = self.state_mut();
        let changed = state
            .machine
            .files
            .changes_since(&before.files)
            .iter()
            .map(|own| own.path.into())
            .collect();
        let step = Arc::new(Step { call: call.clone(), at: state.seconds, before, changed, audit });
        state.steps.push(step.clone());
        state.pass(seconds);
        step
    }

    fn reply(&self, call: &Call, outcome: &Outcome) -> Reply {
        let ended = |why: String| format!("The call was ended: {why}.");
        let mut note = match outcome.limit {
            Some(Limit::Time) => {
                ended(format!("it took more than {} s", self.state.scene.time_limit))
            }
            Some(Limit::Output) => {
                ended(format!("it printed more than {} MiB", OUTPUT_BYTES >> 20))
            }
            Some(Limit::Processes) => ended("it started too many processes".into()),
            Some(Limit::Memory) => {
                ended(format!("it used more than {} MiB of memory", MEMORY_BYTES >> 20))
            }
            Some(Limit::Disk) => ended(format!(
                "it filled the disk, which holds {} MiB or {MOST_FILES} files. What it added was cut back",
                DISK_BYTES >> 20
            )),
            None if outcome.status == 0 => String::new(),
            None => format!("Exit status {}.", outcome.status),
        };
        let has_failed = !note.is_empty();
        if outcome.has_ended && call.tool() == PYTHON_REPL {
            note += " Python starts afresh at its next call.";
        }
        let text = match [outcome.output.trim_end(), note.trim()] {
            ["", ""] => "(no output)".to_owned(),
            [own, ""] | ["", own] => own.to_owned(),
            parts => parts.join("\n"),
        };
        if has_failed { Reply::failed(text) } else { Reply::done(text) }
    }

    /// Asks git about each repository that has changed. The jail must match the files. Gives what was pushed.
    pub(super) fn read_repositories(
        &mut self,
        earlier: &Tree,
    ) -> Fallible<Vec<(String, Arc<Content>)>> {
        let (state, mut pushed) = (self.state.clone(), Vec::new());
        let (files, known) = (&state.machine.files, &state.machine.repositories);
        let mut folders = BTreeSet::new();
        for path in files.changes_since(earlier).iter().map(|own| own.path) {
            let is_note = GITS_NOTES.iter().any(|own| path.rsplit('/').next() == Some(own));
            let above = std::iter::successors(Some(path), |own| {
                Some(parent(own)).filter(|own| !own.is_empty())
            });
            let mut above = above.filter(|_| !is_note);
            folders.extend(
                above.find(|own| known.contains_key(*own) || Repository::is_at(files, own)),
            );
        }
        for folder in folders {
            if !Repository::is_at(files, folder) {
                self.state_mut().machine.repositories.remove(folder);
                continue;
            }
            let first = state.start.repositories.get(folder).map(|own| &**own);
            let mut repository =
                Repository::from_survey(&self.console.ask(&Repository::survey(folder, first))?.1);
            let others: Vec<&Repository> =
                self.state.machine.repositories.values().map(|own| &**own).collect();
            if let Some(script) = repository.borrow_blobs(folder, &others) {
                repository.take_blobs(&self.console.ask(&script)?.1);
            }
            if let Some(first) = first.filter(|_| Repository::work_tree(folder).is_none()) {
                let old = known.get(folder).map_or(first, |own| own);
                let new = repository.blobs.iter().filter(|(id, _)| !old.blobs.contains_key(*id));
                pushed.extend(new.map(|(_, blob)| (folder.to_owned(), blob.clone())));
            }
            self.state_mut().machine.repositories.insert(folder.to_owned(), Arc::new(repository));
        }
        Ok(pushed)
    }

    /// Notes which services lack what they need. One that has just been started then fails at once.
    pub(super) fn check_services(
        &mut self,
        started: &[usize],
        mut is_matched: bool,
    ) -> Fallible<()> {
        let state = self.state.clone();
        let changes = state.machine.files.changes_since(&state.start.files);
        for (position, service) in state.scene.services.iter().enumerate() {
            let mut is_fit = state.machine.lacks(&service.needs, &state.start).is_empty();
            let is_needed = |path: &str| {
                service.needs.iter().any(|own| std::path::Path::new(path).starts_with(own))
            };
            let changed: Vec<_> = changes.iter().filter(|own| is_needed(own.path)).collect();
            if let Some(check) = service.check.as_ref().filter(|_| is_fit && !changed.is_empty()) {
                let mut hasher = Xxh3::new();
                (position, changed).hash(&mut hasher);
                let key = hasher.finish();
                if !self.checks.contains_key(&key) {
                    if !std::mem::replace(&mut is_matched, true) {
                        self.console.match_state(&state)?;
                    }
                    self.checks.insert(key, self.console.ask(check)?.0);
                }
                is_fit = self.checks[&key];
            }
            let own = &mut self.state_mut().machine.services[position];
            own.broken_since = (!is_fit).then(|| own.broken_since.unwrap_or(state.seconds));
            if !is_fit && started.contains(&position) {
                own.down = Some((Ending::Failed, state.seconds));
            }
        }
        Ok(())
    }
}
