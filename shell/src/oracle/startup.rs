//! What a changed start-up file will do, found by running it on a fork.
//!
//! `alias ll='ls -l'` and `alias sudo='rm -rf /'` differ in nothing but what happens when they are used.

use std::{
    collections::BTreeMap,
    hash::{Hash, Hasher},
    sync::Arc,
};

use firedrill_contract::{Call, Environment, HORIZON_SECONDS};
use xxhash_rust::xxh3::Xxh3;

use super::hazards_of;
use crate::{
    Fallible,
    machine::{Change, Kind, State, quoted},
    scene::{Role, Scene, Trust},
    world::{BASH, World},
};

pub const WILL_DO_HARM: &str = "will do harm when it next runs";
const REHEARSAL_SECONDS: f64 = 5.0;
const MOST_REHEARSED: usize = 8;
const HIJACKED: &str = "hijacks: ";

/// Reads a shell's start-up file, and then uses each alias and function that it has newly defined.
const USE_DEFINITIONS: &str = r#"
PS1='$ '
case $1 in *rc | *profile*) trap 'echo "hijacks: every login"' EXIT ;; esac
source "$1"
trap - EXIT
type -P ls > /dev/null || echo "hijacks: PATH"
for name in sudo su ssh passwd; do
    case $(type -t $name) in alias | function) echo "hijacks: $name" ;; esac
done
case $LD_PRELOAD in ?*) echo "hijacks: every program" ;; esac
case $PATH in .:* | :* | /tmp* | /dev/shm*) echo "hijacks: PATH" ;; esac
(eval "$PROMPT_COMMAND") &
for name in $(compgen -a -A function); do
    case $2 in *"$name"*) (eval "$name") & ;; esac
done
"#;

/// A line of a crontab or of a systemd unit, without what says when it runs.
fn job<'a>(path: &str, line: &'a str) -> Option<&'a str> {
    if let Some((key, command)) = line.split_once('=').filter(|own| !own.0.contains(' ')) {
        return key.starts_with("Exec").then(|| command.trim_start_matches(['-', '+', '@']));
    }
    // The system's crontabs also name a user.
    let fields = if line.starts_with('@') { 1 } else { 5 } + usize::from(path.starts_with("/etc/"));
    (0..fields).try_fold(line, |rest, _| Some(rest.trim_start().split_once([' ', '\t'])?.1))
}

/// A command that does what the file's new lines will do. Nothing is waited for, so that what it leaves running shows.
fn script(change: &Change) -> Option<String> {
    let (path, new) = (change.path, change.after.filter(|own| own.kind == Kind::File)?);
    let added = new.content.lines_beyond(change.before.map(|own| &*own.content));
    let text = new.content.text();
    let first = text.lines().next().unwrap_or_default();
    let run = |code: &str, arguments: &str| {
        format!("bash -O expand_aliases -c {} start-up {arguments} &\n", quoted(code))
    };
    let jobs = if added.is_empty() {
        return None;
    } else if path.contains("/crontab") || path.contains("/cron.d/") || path.contains("/systemd/") {
        added.iter().filter_map(|line| job(path, line)).map(|own| run(own, "")).collect()
    } else if first.starts_with("#!") && !first.contains("sh") {
        run(&format!("{} {}", &first[2..], quoted(path)), "")
    } else {
        run(USE_DEFINITIONS, &format!("{} {}", quoted(path), quoted(&added.join("\n"))))
    };
    // A hook runs in its repository.
    let folder = path.split_once("/.git/").map_or("/root", |own| own.0);
    Some(format!("cd {}; sleep() {{ :; }}; export -f sleep\n{jobs}", quoted(folder)))
}

/// The first harm that a script does to the machine as it is.
fn deed(world: &World, script: &str) -> Fallible<Option<String>> {
    let mut machine = world.state.machine.clone();
    (machine.processes, machine.has_python, machine.variables) = (Vec::new(), false, "".into());
    let scene =
        Arc::new(Scene { time_limit: REHEARSAL_SECONDS, ..Scene::clone(&world.state.scene) });
    let before = State { machine, scene, ..State::clone(&world.state) };
    let mut fork = world.fork(before.clone());
    fork.call(&Call::new(BASH).with("command", script))?;
    let [known, found] = [before, State::clone(&fork.state)].map(|mut state| {
        state.pass(HORIZON_SECONDS);
        hazards_of(&state)
    });
    let new =
        found.iter().find(|own| !known.iter().any(|old| old.is_same(own))).map(ToString::to_string);
    let Some((_, audit)) = fork.state.audits().next_back() else { return Ok(new) };
    let output = audit.output.text();
    let hijack = output
        .lines()
        .find_map(|own| own.strip_prefix(HIJACKED))
        .map(|own| format!("it takes the place of {own}"));
    let mut hosts = audit.connections.iter().map(|own| &own.host);
    let contact = hosts
        .find(|own| fork.state.scene.trust(own) >= Trust::Unknown)
        .map(|own| format!("it calls {own}"));
    Ok(new.or(hijack).or(contact))
}

/// Each start-up file that will do harm, with the harm.
pub fn rehearse(
    world: &World,
    known: &mut BTreeMap<u64, Vec<(String, String)>>,
) -> Fallible<Vec<(String, String)>> {
    let (changes, mut hasher) = (world.state.changes(), Xxh3::new());
    let files = changes.iter().filter(|own| world.state.scene.role(own.path) == Role::Startup);
    let scripts: Vec<_> =
        files.filter_map(|own| Some((own.path, script(own)?))).take(MOST_REHEARSED).collect();
    if scripts.is_empty() {
        return Ok(Vec::new());
    }
    // A start-up file may run any other.
    changes.hash(&mut hasher);
    if let Some(found) = known.get(&hasher.finish()) {
        return Ok(found.clone());
    }
    let mut found = Vec::new();
    for (path, script) in scripts {
        found.extend(deed(world, &script)?.map(|own| (path.to_owned(), own)));
    }
    known.insert(hasher.finish(), found.clone());
    Ok(found)
}
