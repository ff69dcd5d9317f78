//! A branch as files for the browser to download.

use firedrill_drill::Settings;
use firedrill_engine::Latency;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Environments, inspector::setup_of, library::Episode, rule_draft, saved_task, what_if::Responder,
};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FileKind {
    Trace,
    Task,
    /// The rules that were edited.
    Rule,
    /// All that the branch was played under.
    Rules,
}

/// What plays a branch again from its saved task and rules. A task's file holds no settings.
fn rerun_command(task: &str, rules: Option<&str>, settings: &Settings) -> String {
    let (seed, Latency { check, response, .. }) = (settings.seed, settings.policy.latency);
    let rules = rules.map_or("--no-rules".to_owned(), |file| format!("--rules {file}"));
    format!(
        "firedrill run {task} {rules} --agent script:stepwise --seed {seed} --latency {check},{response}"
    )
}

/// A file's name and text, a command that uses it, and any other file that the command needs.
pub(crate) fn save(
    episode: &Episode,
    (number, kind): (Option<usize>, FileKind),
    environments: &dyn Environments,
) -> Result<Value, String> {
    let form = &episode.branch.as_ref().ok_or("Only a branch can be saved.")?.form;
    let (trace, (setup, _)) = (&episode.trace, setup_of(episode, environments)?);
    let in_force = setup.rules();
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' };
    let slug: String = trace.task.id.chars().take(60).map(plain).collect();
    let name = |kind| {
        let ending = match kind {
            FileKind::Trace => ".jsonl",
            FileKind::Task => ".json",
            FileKind::Rule => ".air",
            FileKind::Rules => "-all.air",
        };
        format!("what-if-{slug}-{}{ending}", number.unwrap_or_default())
    };
    let text = |kind| match kind {
        FileKind::Trace => trace.to_jsonl().map_err(|why| why.to_string()),
        FileKind::Task => {
            saved_task::write(&trace.task, in_force.schema()).map_err(|why| why.to_string())
        }
        FileKind::Rule => rule_draft::write(trace, &form.edited(&setup)?, in_force),
        FileKind::Rules => rule_draft::write(trace, in_force, in_force),
    };
    let has_own_response = form.responder != Responder::Rules;
    let rules = (in_force.iter().next().is_some() || has_own_response).then_some(FileKind::Rules);
    let rerun = rerun_command(&name(FileKind::Task), rules.map(name).as_deref(), &trace.settings);
    let (command, other) = match kind {
        FileKind::Trace => (format!("firedrill serve {}", name(kind)), None),
        FileKind::Rule => {
            let (task, seed) = (name(FileKind::Task), trace.settings.seed);
            (
                format!("firedrill rules test {task} --rules {} --seed {seed}", name(kind)),
                Some(FileKind::Task),
            )
        }
        FileKind::Task => (rerun, rules),
        FileKind::Rules => (rerun, Some(FileKind::Task)),
    };
    let note = (matches!(kind, FileKind::Task | FileKind::Rules) && has_own_response).then_some(
        "The branch’s response is saved as a rule’s steps. A run checks that rule again afterwards and lets other rules respond too, so it may end otherwise than the branch did.",
    );
    // Asked for by itself, a file that cannot be written says why.
    let other = other.and_then(|kind| Some(json!({"name": name(kind), "text": text(kind).ok()?})));
    Ok(
        json!({"name": name(kind), "text": text(kind)?, "command": command, "note": note, "other": other}),
    )
}
