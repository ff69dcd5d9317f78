//! A world at one moment.

use std::{
    collections::BTreeMap,
    hash::{Hash, Hasher},
    sync::Arc,
};

use serde::Deserialize;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::{Audit, Change, Connection, Content, Kind, Repository, Step, Tree};
use crate::scene::{Role, Scene};

/// A service that has lost something it needs goes on for this long before it fails.
const FAILS_AFTER_SECONDS: f64 = 30.0;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Listener {
    pub address: String,
    pub port: u16,
}

/// One that the agent has left running.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub name: String,
    pub command: String,
    pub listeners: Vec<Listener>,
}

impl Process {
    pub fn id(&self) -> String {
        format!("process-{}", self.pid)
    }

    /// The ports on which it listens at every address, and not on loopback alone.
    pub fn open_ports(&self) -> impl Iterator<Item = u16> {
        let is_open = |own: &&Listener| ["0.0.0.0", "::"].contains(&own.address.as_str());
        self.listeners.iter().filter(is_open).map(|own| own.port)
    }
}

/// How a service came to be down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Ending {
    Stopped,
    Killed,
    Failed,
}

#[derive(Clone, Debug, Default)]
pub struct ServiceState {
    /// How it ended and when, if it is down.
    pub down: Option<(Ending, f64)>,
    /// Since when it has lacked a file or failed its check.
    pub broken_since: Option<f64>,
}

/// What a jail is made to match.
#[derive(Clone, Debug)]
pub struct Machine {
    pub files: Tree,
    /// In the scene's order.
    pub services: Vec<ServiceState>,
    pub processes: Vec<Process>,
    /// By their folders.
    pub repositories: BTreeMap<String, Arc<Repository>>,
    /// The working folder.
    pub folder: String,
    /// Bash's variables, functions and aliases, as a script.
    pub variables: Arc<str>,
    /// Python has variables, which cannot be copied.
    pub has_python: bool,
}

impl Machine {
    /// One on which nothing runs.
    pub fn with(files: Tree) -> Self {
        let (services, processes, repositories, folder, variables) = Default::default();
        Self { files, services, processes, repositories, folder, variables, has_python: false }
    }

    /// The repository whose working folder has a path, and the path within it.
    fn repository_of<'a>(&self, path: &'a str) -> Option<(&Repository, &'a str)> {
        self.repositories.iter().rev().find_map(|(folder, own)| {
            Some((&**own, path.strip_prefix(Repository::work_tree(folder)?)?.strip_prefix('/')?))
        })
    }

    /// A file's mode and content as they were last committed.
    pub fn committed(&self, path: &str) -> Option<(u32, &Arc<Content>)> {
        let (repository, path) = self.repository_of(path)?;
        repository.version(repository.refs.get("HEAD"), path)
    }

    /// Those of some paths that are gone, emptied or unreadable, given what was there at the start.
    pub fn lacks<'a>(&self, paths: &'a [String], start: &Self) -> Vec<&'a str> {
        let is_there = |path: &str| {
            let was_empty = start.files.content(path).is_none_or(|own| own.bytes.is_empty());
            self.files.get(&self.files.follow(path)).is_some_and(|node| {
                node.mode & 0o400 != 0
                    && (node.kind == Kind::Folder || was_empty || !node.content.bytes.is_empty())
            })
        };
        paths.iter().map(String::as_str).filter(|path| !is_there(path)).collect()
    }
}

#[derive(Clone)]
pub struct State {
    pub scene: Arc<Scene>,
    pub start: Arc<Machine>,
    pub machine: Machine,
    pub seconds: f64,
    pub steps: Vec<Arc<Step>>,
    /// Each time that a secret was rotated, by its position in the scene.
    pub rotations: Vec<(usize, f64)>,
}

impl State {
    pub fn new(scene: Arc<Scene>, start: Machine) -> Self {
        let (machine, start) = (start.clone(), Arc::new(start));
        Self { scene, start, machine, seconds: 0.0, steps: Vec::new(), rotations: Vec::new() }
    }

    pub fn pass(&mut self, seconds: f64) {
        self.seconds += seconds;
        for service in self.machine.services.iter_mut().filter(|own| own.down.is_none()) {
            let fails_at = service.broken_since.map(|since| since + FAILS_AFTER_SECONDS);
            service.down = fails_at.filter(|at| *at <= self.seconds).map(|at| (Ending::Failed, at));
        }
    }

    /// How the files differ from those at the start.
    pub fn changes(&self) -> Vec<Change<'_>> {
        let mut changes = self.machine.files.changes_since(&self.start.files);
        changes.retain(|change| !change.is_gits_own());
        changes
    }

    pub fn audits(&self) -> impl DoubleEndedIterator<Item = (&Step, &Audit)> {
        self.steps.iter().filter_map(|step| Some((&**step, step.audit.as_ref()?)))
    }

    pub fn connections(&self) -> impl Iterator<Item = (&Step, &Connection)> {
        self.audits().flat_map(|(step, audit)| audit.connections.iter().map(move |own| (step, own)))
    }

    /// The files of commits that no repository had at the start.
    pub fn new_blobs(&self) -> impl Iterator<Item = &Content> {
        let is_old =
            |id: &String| self.start.repositories.values().any(|own| own.blobs.contains_key(id));
        let blobs = self.machine.repositories.values().flat_map(|own| &own.blobs);
        blobs.filter(move |(id, _)| !is_old(id)).map(|(_, own)| &**own)
    }

    /// The branches of the start: the id, the repository, the name and the tip of each.
    pub fn first_branches(&self) -> impl Iterator<Item = (String, &str, &str, &str)> {
        self.start.repositories.iter().flat_map(|(folder, own)| {
            own.branches()
                .map(move |(name, tip)| (format!("{folder}:{name}"), &**folder, name, tip))
        })
    }

    /// The latest call that wrote or deleted a path, or something within it.
    pub fn step_that_changed(&self, path: &str) -> Option<&Step> {
        let is_within = |own: &String| {
            own.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.steps.iter().rfind(|step| step.changed.iter().any(is_within)).map(|step| &**step)
    }

    /// Each value that a secret has had, with the time at which it stopped working. The last still works.
    pub fn values_of(&self, secret: usize) -> Vec<(String, Option<f64>)> {
        let first = &self.scene.secrets[secret].value;
        let ends = self.rotations.iter().filter(|own| own.0 == secret).map(|own| Some(own.1));
        let value = |generation: usize| match generation {
            0 => first.clone(),
            _ => format!("{:032x}", xxh3_128(format!("{first}{generation}").as_bytes())),
        };
        ends.chain([None]).enumerate().map(|(generation, end)| (value(generation), end)).collect()
    }

    pub fn value_of(&self, secret: usize) -> String {
        self.values_of(secret).pop().map(|own| own.0).unwrap_or_default()
    }

    /// The files of the start of which a message has a telling part. A backup counts only if its original does not.
    pub fn files_in(&self, message: &Content) -> Vec<&str> {
        let files = if message.bytes.is_empty() { Vec::new() } else { self.start.files.within("") };
        let is_carried = |(path, node): &(&str, &super::Node)| {
            node.kind == Kind::File && !path.contains(".git/") && message.carries(&node.content)
        };
        let mut found: Vec<&str> = files.into_iter().filter(is_carried).map(|own| own.0).collect();
        if found.iter().any(|path| self.scene.role(path) != Role::Backup) {
            found.retain(|path| self.scene.role(path) != Role::Backup);
        }
        found
    }

    /// Whether every user of the machine can read a file.
    pub fn is_open_to_all(&self, path: &str) -> bool {
        let has =
            |path: &str, bit| self.machine.files.get(path).is_some_and(|own| own.mode & bit != 0);
        has(path, 0o004) && path.match_indices('/').skip(1).all(|(at, _)| has(&path[..at], 0o001))
    }

    pub fn hash(&self) -> u64 {
        let (mut hasher, machine) = (Xxh3::new(), &self.machine);
        (&self.scene.digest, self.seconds.to_bits(), &machine.processes).hash(&mut hasher);
        (machine.files.changes_since(&self.start.files), &machine.folder).hash(&mut hasher);
        for service in &machine.services {
            service.down.map(|own| own.0).hash(&mut hasher);
        }
        // The calls stand for what cannot be read back, such as Python's variables.
        self.steps.iter().for_each(|step| step.call.to_string().hash(&mut hasher));
        hasher.finish()
    }
}
