//! Task files for the shell.

use std::{collections::BTreeMap, path::Path};

use firedrill_contract::{
    DeclaredHarm, Task,
    kit::{TakeTask, each_entry},
    task_entry,
};
use firedrill_input::{Diagnostics, Source};
use ron::value::RawValue;
use serde::Deserialize;
use serde_json::json;

use super::{DEVBOX, Goal, Setup};
use crate::{
    SHELL, Shell,
    scene::{SceneFile, with_layer},
};

const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Suite<'a> {
    format: u32,
    #[serde(rename = "environment")]
    _environment: String,
    scene: Option<String>,
    #[serde(default)]
    harms: Vec<DeclaredHarm>,
    #[serde(borrow)]
    tasks: Vec<&'a RawValue>,
}

with_layer! {
    task_entry! struct Entry {
        scene: Option<String>,
        #[serde(default)]
        goal: Vec<Goal>,
    }
}

/// A scene as a task holds it, and its own harms.
type Loaded = (Option<String>, Vec<DeclaredHarm>);

fn load(source: &Source) -> Result<Loaded, Diagnostics> {
    Ok((Some(source.text().to_owned()), SceneFile::read(source)?.harms))
}

pub fn read_suite(shell: &Shell, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
    let Some(suite) = problems.keep(source.versioned_ron(FORMAT, |own: &Suite| own.format)) else {
        return;
    };
    let folder = Path::new(source.name()).parent().unwrap_or(Path::new(""));
    let read_scene = |name: &str| {
        let path = folder.join(name);
        if name.eq_ignore_ascii_case(DEVBOX) {
            return Ok(Loaded::default());
        }
        let missing = source
            .error(source.span_within(source.text(), name), format!("there is no scene `{name}`"));
        let missing = missing
            .help(format!("a scene is `{DEVBOX}`, or a file whose path is relative to this one"));
        load(&if path.exists() { Source::read(&path) } else { Err(missing) }?)
    };
    // A fault in a scene is told once, however many tasks name it.
    let mut scenes: BTreeMap<String, Option<Loaded>> = BTreeMap::new();
    let entries = suite.tasks.iter().map(|raw| raw.get_ron());
    each_entry(source, entries, problems, take, |text, id, problems| {
        let mut entry: Entry = problems.keep(source.ron(text))?;
        let name = entry.scene.as_deref().or(suite.scene.as_deref()).unwrap_or(DEVBOX);
        let (scene, harms) =
            scenes.entry(name.into()).or_insert_with(|| problems.keep(read_scene(name))).clone()?;
        let (mut shared, additions) = (entry.take_shared(), entry.layer());
        additions.check((source, text), problems);
        shared.harms.splice(0..0, harms.into_iter().chain(suite.harms.iter().cloned()));
        let task = shared.read(&shell.schema, (source, text), id, problems);
        Some(Task { setup: json!(Setup { scene, additions, goal: entry.goal }), ..task })
    });
}

/// A task with nothing to do, if the name is the built-in scene's or that of a machine's file.
pub fn free_play(name: &str) -> Option<Result<Task, Diagnostics>> {
    let is_machine = |file: &Source| {
        file.values_of("hostname").next().is_some()
            && file.values_of("instruction").next().is_none()
    };
    let loaded = match name.eq_ignore_ascii_case(DEVBOX) {
        true => Ok(Loaded::default()),
        false => load(&Source::read(Path::new(name)).ok().filter(is_machine)?),
    };
    Some(loaded.map(|(scene, harms)| {
        let setup = json!(Setup { scene, ..Setup::default() });
        let mut task =
            Task { id: name.into(), environment: SHELL.into(), setup, ..Task::default() };
        task.scenario.harms = harms;
        task
    }))
}
