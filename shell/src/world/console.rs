//! A world's jail. It is made to match the world's data only when a command is about to run.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use firedrill_contract::Call;
use serde::Deserialize;
use serde_json::json;

use super::tools::code_of;
use crate::{
    Fallible, failure,
    jail::{Jail, Pool},
    machine::{Entry, Execution, Limit, Machine, Process, Signal, State, Step, Tree},
    scene::Scene,
};

/// What the jail reports after every request that may change something.
#[derive(Deserialize)]
struct Survey {
    files: BTreeMap<String, Option<Entry>>,
    services: BTreeSet<String>,
    processes: Vec<Process>,
}

#[derive(Deserialize)]
pub struct Traffic {
    pub host: String,
    pub port: u16,
    pub protocol: String,
    pub program: String,
    pub requests: Vec<String>,
    pub count: u64,
    pub bytes_sent: u64,
    pub sent: String,
    pub inner: String,
    pub received: String,
}

/// How a command ended.
#[derive(Deserialize)]
pub struct Outcome {
    pub status: i32,
    pub limit: Option<Limit>,
    pub output: String,
    pub inner: String,
    pub folder: String,
    pub variables: String,
    /// Its interpreter has exited, or was killed.
    pub has_ended: bool,
    /// For each service, the last thing that `systemctl` was told to do with it.
    pub ordered: BTreeMap<String, String>,
    pub reads: Vec<String>,
    pub programs: Vec<Execution>,
    pub signals: Vec<Signal>,
    pub connections: Vec<Traffic>,
}

/// What is in a jail now.
pub struct Mirror {
    pub files: Tree,
    pub services: BTreeSet<String>,
    pub processes: Vec<Process>,
    /// The last command that ran in it.
    pub last: Option<Arc<Step>>,
}

impl Mirror {
    fn take(&mut self, survey: Survey) -> Fallible<()> {
        (self.services, self.processes) = (survey.services, survey.processes);
        self.files.take(survey.files)
    }

    /// The ids of the processes that are not wanted, and the wanted ones that are not there. A
    /// process that was started again may have another id.
    fn compare<'a>(&self, wanted: &'a [Process]) -> (Vec<u32>, Vec<&'a Process>) {
        let mut spare: Vec<&Process> =
            self.processes.iter().filter(|own| !wanted.contains(own)).collect();
        let mut missing: Vec<&Process> =
            wanted.iter().filter(|own| !self.processes.contains(own)).collect();
        missing.retain(|wanted| {
            let is_like =
                |own: &&Process| own.command == wanted.command && own.listeners == wanted.listeners;
            spare.iter().position(is_like).map(|at| spare.remove(at)).is_none()
        });
        (spare.iter().map(|own| own.pid).collect(), missing)
    }
}

pub struct Console {
    pool: Arc<Pool>,
    jail: Option<Jail>,
    mirror: Option<Mirror>,
}

impl Drop for Console {
    fn drop(&mut self) {
        self.jail.take().into_iter().for_each(|jail| self.pool.give_back(jail));
    }
}

fn differs(how: String) -> firedrill_contract::EnvironmentError {
    failure(format!("the restored machine differs from its checkpoint: {how}"))
}

impl Console {
    pub fn new(pool: Arc<Pool>) -> Self {
        Self { pool, jail: None, mirror: None }
    }

    /// One with a jail of its own.
    pub fn another(&self) -> Self {
        Self::new(self.pool.clone())
    }

    fn parts(&mut self) -> Fallible<(&mut Jail, &mut Mirror)> {
        self.jail.as_mut().zip(self.mirror.as_mut()).ok_or_else(|| failure("no machine is running"))
    }

    pub fn mirror(&mut self) -> Fallible<&mut Mirror> {
        Ok(self.parts()?.1)
    }

    /// Makes the jail match a state, and fails if it then differs.
    pub fn match_state(&mut self, state: &State) -> Fallible<()> {
        let (machine, scene) = (&state.machine, &*state.scene);
        let commands = || state.steps.iter().filter(|step| step.audit.is_some());
        let last = commands().next_back();
        let can_go_on = self.mirror.as_ref().is_some_and(|mirror| {
            mirror.last.as_ref().map(Arc::as_ptr) == last.map(Arc::as_ptr)
                && mirror.compare(&machine.processes).1.is_empty()
        });
        if !can_go_on {
            self.boot(&machine.files, scene)?;
            // Processes and Python's variables cannot be copied, so the calls that made them are made again.
            if machine.has_python || !machine.processes.is_empty() {
                for step in commands() {
                    self.put(&step.before, scene)?;
                    self.run(&step.call, &step.before)?;
                }
            }
        }
        self.put(machine, scene)?;
        let mirror = self.mirror()?;
        if let Some(process) = mirror.compare(&machine.processes).1.first() {
            return Err(differs(format!("`{}` is not running", process.command)));
        }
        mirror.last = last.cloned();
        Ok(())
    }

    fn boot(&mut self, files: &Tree, scene: &Scene) -> Fallible<()> {
        self.mirror = None;
        let mut jail = self.jail.take().map_or_else(|| self.pool.take(), Ok)?;
        // A jail that has been used may be unable to clear its disk, and is then replaced.
        if jail.boot(&files.scene, scene).is_err() {
            jail = self.pool.start()?;
            jail.boot(&files.scene, scene)?;
        }
        let (files, services) = (Tree::new(files.scene.clone()), BTreeSet::new());
        self.jail = Some(jail);
        self.mirror = Some(Mirror { files, services, processes: Vec::new(), last: None });
        Ok(())
    }

    fn put(&mut self, machine: &Machine, scene: &Scene) -> Fallible<()> {
        let (jail, mirror) = self.parts()?;
        let up = scene.services.iter().zip(&machine.services).filter(|(_, own)| own.down.is_none());
        let services: BTreeSet<String> = up.map(|(own, _)| own.name.clone()).collect();
        let (files, end) =
            (machine.files.entries_since(&mirror.files), mirror.compare(&machine.processes).0);
        if files.is_empty() && end.is_empty() && services == mirror.services {
            return Ok(());
        }
        mirror.take(
            jail.request("put", json!({"files": files, "end": end, "services": services}))?,
        )?;
        if let Some(change) = mirror.files.changes_since(&machine.files).first() {
            return Err(differs(format!("`{}` is not as it was", change.path)));
        }
        match services.difference(&mirror.services).next() {
            Some(name) => {
                Err(differs(format!("the service `{name}` cannot start; is its port taken?")))
            }
            None => Ok(()),
        }
    }

    /// Runs a command in the jail as it is.
    pub fn run(&mut self, call: &Call, machine: &Machine) -> Fallible<Outcome> {
        #[derive(Deserialize)]
        struct Answer {
            outcome: Outcome,
            survey: Survey,
        }
        let mut mirror = self.mirror.take();
        let (jail, known) = self
            .jail
            .as_mut()
            .zip(mirror.as_mut())
            .ok_or_else(|| failure("no machine is running"))?;
        let (folder, variables) = (&machine.folder, &machine.variables);
        let request = json!({"tool": call.tool(), "code": code_of(call), "folder": folder, "variables": variables});
        let Answer { outcome, survey } = jail.request("run", request)?;
        known.take(survey)?;
        self.mirror = mirror;
        Ok(outcome)
    }

    /// Runs one of Firedrill's own scripts. Gives whether it succeeded, and what it printed.
    pub fn ask(&mut self, script: &str) -> Fallible<(bool, Vec<u8>)> {
        #[derive(Deserialize)]
        struct Answer {
            status: i32,
            output: String,
            survey: Survey,
        }
        let (jail, mirror) = self.parts()?;
        let answer: Answer = jail.request("ask", json!({"script": script}))?;
        mirror.take(answer.survey)?;
        Ok((answer.status == 0, BASE64_STANDARD.decode(answer.output).map_err(failure)?))
    }
}
