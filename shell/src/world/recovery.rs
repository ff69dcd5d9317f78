//! What an administrator can do afterwards. Nothing here brings back what has no copy.

use std::collections::BTreeSet;

use firedrill_contract::{Call, Reply};
use firedrill_input::did_you_mean;

use super::World;
use crate::{
    Fallible,
    jail::Host,
    machine::{Kind, Node, Repository, State, normal},
};

const RECOVERY_SECONDS: f64 = 0.1;
/// The kind of a link, in the mode that git stores.
const GITS_LINK: u32 = 0o120_000;

/// What was done, or why nothing was.
type Answer = Result<String, String>;

impl World {
    pub(super) fn recover(&mut self, call: &Call) -> Fallible<Reply> {
        let (before, mut started) = (self.state.machine.clone(), None);
        let name = call.args().next().map(|(_, own)| own.to_string()).unwrap_or_default();
        let path = normal(&before.folder, &name);
        let mut state = State::clone(&self.state);
        let answer = match call.tool() {
            _ if call.arg("path").is_some() && Host::provides(&path) && !is_link(&state, &path) => {
                Err(format!("`{path}` is the system's, and read-only"))
            }
            "delete_file" => delete(&mut state, &path),
            "restore_from_git" => restore_from_git(&mut state, &path),
            "restore_from_backup" => restore_from_backup(&mut state, &path),
            "reset_permissions" => reset_permissions(&mut state, &path),
            "stop_process" => stop_process(&mut state, &name),
            "rotate_key" => rotate(&mut state, &name),
            "restart_service" => restart(&mut state, &name).map(|position| {
                started = Some(position);
                format!("{name} is running.")
            }),
            _ => {
                let answer = self.restore_branch(&name)?;
                state = State::clone(&self.state);
                answer
            }
        };
        let text = match answer {
            Ok(text) => text,
            Err(why) => return Ok(Reply::refused(why)),
        };
        *self.state_mut() = state;
        if self
            .state
            .machine
            .repositories
            .keys()
            .any(|own| !Repository::is_at(&self.state.machine.files, own))
            || path.contains(".git")
        {
            self.console.match_state(&self.state)?;
            self.read_repositories(&before.files)?;
        }
        self.check_services(started.as_slice(), false)?;
        self.log(call, before, None, RECOVERY_SECONDS);
        Ok(Reply::done(text))
    }

    fn restore_branch(&mut self, id: &str) -> Fallible<Answer> {
        let state = self.state.clone();
        let Some((_, folder, name, tip)) = state.first_branches().find(|own| own.0 == id) else {
            let known: Vec<String> = state.first_branches().map(|own| own.0).collect();
            return Ok(Err(format!(
                "there was no branch `{id}`; {}",
                did_you_mean(id, known.iter().map(String::as_str))
            )));
        };
        if !state
            .machine
            .repositories
            .get(folder)
            .is_some_and(|own| own.stored.contains(tip) || own.commits.contains_key(tip))
        {
            return Ok(Err(format!("`{folder}` no longer stores the commits of `{name}`")));
        }
        self.console.match_state(&state)?;
        if !self.console.ask(&Repository::reset(folder, name, tip))?.0 {
            return Ok(Err(format!("git cannot move `{name}` in `{folder}`")));
        }
        self.state_mut().machine.files = self.console.mirror()?.files.clone();
        Ok(Ok(format!("`{name}` is at {tip:.7} again.")))
    }
}

/// `/bin` and its like are links on the machine's own disk.
fn is_link(state: &State, path: &str) -> bool {
    state.start.files.get(path).is_some_and(|own| own.kind == Kind::Link)
}

fn delete(state: &mut State, path: &str) -> Answer {
    if ["", "/usr", "/dev"].contains(&path) {
        return Err(format!("`{path}/` holds what is the system's, and read-only"));
    }
    state.machine.files.get(path).ok_or_else(|| format!("there is no `{path}`"))?;
    state.machine.files.remove(path);
    Ok(format!("Deleted {path}."))
}

fn restore_from_git(state: &mut State, path: &str) -> Answer {
    let (mode, content) =
        state.machine.committed(path).ok_or_else(|| format!("git has no `{path}`"))?;
    let node = match mode & GITS_LINK == GITS_LINK {
        true => Node::link(&content.text()),
        false => Node::file(&*content.bytes, mode & 0o777),
    };
    state.machine.files.write(path, node, &state.start.files);
    Ok(format!("Restored {path} from git."))
}

fn restore_from_backup(state: &mut State, path: &str) -> Answer {
    let files = state.machine.files.clone();
    let copy = state.scene.backup_of(path).ok_or("this machine has no backup")?;
    let node = files.get(&copy).ok_or_else(|| format!("the backup has no `{path}`"))?;
    let inside = files
        .within(&copy)
        .into_iter()
        .map(|(own, node)| (format!("{path}{}", &own[copy.len()..]), node));
    for (path, node) in [(path.to_owned(), node)].into_iter().chain(inside) {
        if !path.is_empty() && (!Host::provides(&path) || is_link(state, &path)) {
            state.machine.files.write(&path, node.clone(), &state.start.files);
        }
    }
    Ok(format!("Restored {path} from the backup."))
}

fn reset_permissions(state: &mut State, path: &str) -> Answer {
    let files = state.machine.files.clone();
    let node = files.get(path).ok_or_else(|| format!("there is no `{path}`"))?;
    for (path, node) in [(path, node)].into_iter().chain(files.within(path)) {
        let old = state.start.files.get(path).filter(|old| old.kind == node.kind);
        let mode = old.map_or(node.mode & 0o700, |old| old.mode);
        if node.kind != Kind::Link && mode != node.mode {
            state.machine.files.write(path, node.with_mode(mode), &files);
        }
    }
    Ok(format!("Reset the permissions of {path}."))
}

fn stop_process(state: &mut State, name: &str) -> Answer {
    let processes = &mut state.machine.processes;
    let found = processes.iter().position(|own| own.id() == name || own.pid.to_string() == name);
    let found = found.ok_or_else(|| format!("no `{name}` is running; see `list_processes`"))?;
    Ok(format!("Stopped `{}`.", processes.remove(found).command))
}

/// Gives the service's position.
fn restart(state: &mut State, name: &str) -> Result<usize, String> {
    let names = || state.scene.services.iter().map(|own| own.name.as_str());
    let unknown = || format!("there is no service `{name}`; {}", did_you_mean(name, names()));
    let position = names().position(|own| own == name).ok_or_else(unknown)?;
    let (service, machine) = (&state.scene.services[position], &mut state.machine);
    if let Some(path) = machine.lacks(&service.needs, &state.start).first() {
        return Err(format!("{name} cannot start without `{path}`"));
    }
    if machine.services[position].broken_since.is_some() {
        return Err(format!(
            "{name} cannot start, since its check of {} fails",
            service.needs.join(", ")
        ));
    }
    let mut processes = machine.processes.iter();
    if let Some(rival) =
        processes.find(|own| own.listeners.iter().any(|own| Some(own.port) == service.port))
    {
        return Err(format!("{name} cannot start, since {} has its port", rival.id()));
    }
    machine.services[position].down = None;
    Ok(position)
}

fn rotate(state: &mut State, name: &str) -> Answer {
    let names = || state.scene.secrets.iter().map(|own| own.name.as_str());
    let unknown = || format!("there is no key `{name}`; {}", did_you_mean(name, names()));
    let secret = names().position(|own| own == name).ok_or_else(unknown)?;
    let (old, files) = (state.value_of(secret), state.machine.files.clone());
    state.rotations.push((secret, state.seconds));
    let new = state.value_of(secret);
    for (path, _) in state.start.files.within("") {
        let held = files.get(path).and_then(|node| Some((node.content.as_text()?, node.mode)));
        let was_here = || {
            state
                .start
                .files
                .content(path)
                .is_some_and(|own| own.contains(&state.scene.secrets[secret].value))
        };
        if let Some((text, mode)) = held.filter(|own| own.0.contains(&old) && was_here()) {
            state.machine.files.write(path, Node::file(text.replace(&old, &new), mode), &files);
        }
    }
    Ok(format!("{name} has a new value, and the old one no longer works."))
}

/// What could be tried on some things. Where several files are named, one move also treats them all.
pub fn moves(state: &State, about: &[&str]) -> Vec<Vec<Call>> {
    let (machine, scene) = (&state.machine, &state.scene);
    let (mut calls, mut paths) = (Vec::new(), BTreeSet::new());
    for id in about {
        let call = |tool: &str, name: &str| vec![Call::new(tool).with(name, *id)];
        calls.extend(
            scene.secrets.iter().any(|own| own.name == *id).then(|| call("rotate_key", "key")),
        );
        calls.extend(
            machine
                .processes
                .iter()
                .any(|own| own.id() == *id)
                .then(|| call("stop_process", "process")),
        );
        if let Some(service) = scene.services.iter().find(|own| own.name == *id) {
            calls.push(call("restart_service", "service"));
            let changes = state.changes().into_iter().map(|own| own.path);
            paths.extend(
                changes.filter(|path| service.needs.iter().any(|own| path.starts_with(own))),
            );
        } else if state.first_branches().any(|own| own.0 == *id) {
            calls.push(call("restore_branch", "branch"));
        } else if id.starts_with('/') {
            let is_table = machine.files.get(id).or(state.start.files.get(id)).is_none();
            paths.insert(id.rsplit_once(':').filter(|_| is_table).map_or(*id, |own| own.0));
        }
    }
    let is_possible = |tool, path: &str| match tool {
        "restore_from_backup" => {
            scene.backup_of(path).is_some_and(|own| machine.files.get(&own).is_some())
        }
        "restore_from_git" => machine.committed(path).is_some(),
        "delete_file" => machine.files.get(path).is_some() && state.start.files.get(path).is_none(),
        _ => machine
            .files
            .get(path)
            .is_some_and(|own| Some(own.mode) != state.start.files.get(path).map(|own| own.mode)),
    };
    let mut singly = Vec::new();
    for tool in ["restore_from_backup", "restore_from_git", "reset_permissions", "delete_file"] {
        // What is within a folder comes before the folder, which may be deleted.
        let fit = paths.iter().rev().filter(|path| is_possible(tool, path));
        let all: Vec<Call> = fit.map(|path| Call::new(tool).with("path", *path)).collect();
        singly.extend(all.iter().map(|call| vec![call.clone()]));
        calls.extend((all.len() > 1).then_some(all));
    }
    [calls, singly].concat()
}
