//! The tasks of a world in Python: those of a file, those that its class lists, and recorded runs.

use firedrill_contract::{
    DeclaredHarm, Task,
    kit::{TakeTask, each_entry, expect_tasks},
    task_entry,
};
use firedrill_input::{Diagnostic, Diagnostics, Source};
use ron::value::RawValue;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{PYTHON, PythonWorld};
use crate::recorded::{Log, TELL};

const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Suite<'a> {
    format: u32,
    #[serde(rename = "environment")]
    _environment: String,
    #[serde(default)]
    harms: Vec<DeclaredHarm>,
    #[serde(borrow)]
    tasks: Vec<&'a RawValue>,
}

task_entry! {
    struct Entry {
        /// For the class's constructor.
        #[serde(default)]
        arguments: Map<String, Value>,
    }
}

impl PythonWorld {
    fn suite_name(&self) -> String {
        format!("{}.tasks()", self.description.name)
    }

    /// Whether a file is the one that [`suite`](Self::suite) gives.
    pub fn owns(&self, source: &Source) -> bool {
        source.name() == self.suite_name()
    }

    /// The tasks that the class lists, a line of JSON for each. If it fails to, the text is why.
    pub fn suite(&self) -> Option<Source> {
        let listed = self
            .pool
            .as_ref()?
            .take()
            .and_then(|process| process.ask::<String>(json!({"op": "tasks"})));
        let text = listed.unwrap_or_else(|why| why.0);
        (!text.is_empty()).then(|| Source::new(&self.suite_name(), &text))
    }

    /// A task with nothing to do.
    pub fn free_play(&self) -> Task {
        let name = &self.description.name;
        Task {
            id: name.clone(),
            environment: PYTHON.to_owned(),
            setup: json!({"world": name}),
            ..Task::default()
        }
    }

    /// Hands over each task of a file.
    pub fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        if self.pool.is_none() {
            let problem = source.error(
                source.span_within(source.text(), PYTHON),
                "these tasks are played in a world in Python",
            );
            return problems.push(problem.help("name its class with `--world`"));
        }
        if self.owns(source) && !source.looks_like_json() {
            return problems.push(Diagnostic::error(format!(
                "`{}` failed: {}",
                source.name(),
                source.text()
            )));
        }
        if self.owns(source) {
            return self.each_entry(source, source.text().lines().collect(), &[], problems, take);
        }
        if source.looks_like_json() {
            return Log::each_in(source, problems, &mut |log, problems| {
                take(self.playing(log), problems)
            });
        }
        if let Some(suite) = problems.keep(source.versioned_ron(FORMAT, |own: &Suite| own.format)) {
            let entries = suite.tasks.iter().map(|raw| raw.get_ron()).collect();
            self.each_entry(source, entries, &suite.harms, problems, take);
        }
    }

    fn each_entry(
        &self,
        source: &Source,
        entries: Vec<&str>,
        harms: &[DeclaredHarm],
        problems: &mut Diagnostics,
        take: &mut TakeTask,
    ) {
        expect_tasks(source, problems, take, |problems, take| {
            each_entry(source, entries, problems, take, |text, id, problems| {
                let entry = if self.owns(source) { source.json(text) } else { source.ron(text) };
                let mut entry: Entry = problems.keep(entry)?;
                let mut shared = entry.take_shared();
                shared.harms.splice(0..0, harms.iter().cloned());
                let task = shared.read(&self.schema, (source, text), id, problems);
                Some(Task {
                    setup: json!({"world": self.description.name, "arguments": entry.arguments}),
                    ..task
                })
            });
        });
    }

    /// A task whose plan is a log's calls.
    fn playing(&self, log: Log) -> Task {
        let setup = json!({"world": self.description.name, "log": log.header});
        let is_heard = self.schema.tool(TELL).is_some();
        let task = log.into_task(PYTHON, |step| {
            (is_heard || step.tool != TELL)
                .then(|| self.schema.call_from_json(&step.tool, &step.arguments))
        });
        Task { setup, ..task }
    }
}
