//! A branch as a task file. It holds the whole starting world as a trace does, so it is the same in
//! every environment and needs no other file.

use std::sync::Arc;

use firedrill_contract::{Call, EnvironmentError, Schema, Task};
use firedrill_input::{Diagnostic, Source};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::step_text::as_step;

const FORMAT: u32 = 1;
const MARK: &str = "saved_task";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: u32,
    /// Steps as a suite writes them, or calls as a trace does.
    plan: Vec<Value>,
    saved_task: Task,
}

/// The task's label is left out, since it was given to other calls.
pub(crate) fn write(task: &Task, schema: &Schema) -> serde_json::Result<String> {
    let step = |call: &Call| {
        as_step(schema, call).map_or_else(|| serde_json::to_value(call), |step| Ok(step.into()))
    };
    let plan = task.plan.iter().flatten().map(step).collect::<Result<_, _>>()?;
    let id = format!("{}-what-if", task.id);
    let mut saved_task = Task { id, plan: None, label: None, group: None, ..task.clone() };
    saved_task.scenario.template = None;
    Ok(serde_json::to_string_pretty(&File { format: FORMAT, plan, saved_task })? + "\n")
}

/// Whether a file has the mark of a saved task, even if it is broken.
pub fn is_one(source: &Source) -> bool {
    source.looks_like_json() && source.values_of(MARK).next().is_some()
}

/// Reads one. `admit` gives the tools of its task.
pub fn read(
    source: &Source,
    admit: impl FnOnce(&Task) -> Result<Arc<Schema>, EnvironmentError>,
) -> Result<Task, Diagnostic> {
    #[derive(Deserialize)]
    struct Stamp {
        format: u32,
    }
    source.expect_format(source.json::<Stamp>(source.text())?.format, FORMAT)?;
    let File { plan, saved_task, .. } = source.json(source.text())?;
    let error =
        |word: &str, why: String| source.error(source.span_within(source.text(), word), why);
    let schema = admit(&saved_task).map_err(|why| error(MARK, why.0))?;
    let call = |step: &Value| match step.as_str() {
        Some(step) => schema.parse_step(step).map_err(|why| error(step, why.message)),
        None => Call::deserialize(step)
            .map_err(|why| error("plan", format!("this plan has a step that is no call: {why}"))),
    };
    Ok(Task { plan: Some(plan.iter().map(call).collect::<Result<_, _>>()?), ..saved_task })
}
