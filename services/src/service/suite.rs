//! Task files for services.

use std::{path::Path, sync::Arc};

use firedrill_contract::{
    DeclaredHarm, EnvironmentError, FINISH, Task, Type,
    kit::{TakeTask, each_entry, expect_tasks},
    task_entry,
};
use firedrill_engine::{Formula, FormulaScope};
use firedrill_input::{Diagnostic, Diagnostics, Source, did_you_mean};
use indexmap::IndexMap;
use ron::value::RawValue;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    OFFICE, SERVICES, Services,
    compile::{Place, Service},
};
use crate::table::Tables;

const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Suite<'a> {
    format: u32,
    #[serde(rename = "environment")]
    _environment: String,
    #[serde(default)]
    services: Vec<String>,
    #[serde(default)]
    harms: Vec<DeclaredHarm>,
    #[serde(borrow)]
    tasks: Vec<&'a RawValue>,
}

task_entry! {
    struct Entry {
        #[serde(default)]
        services: Vec<String>,
        #[serde(default)]
        rows: IndexMap<String, Vec<Value>>,
        goal: Option<String>,
    }
}

/// A task's `setup`. It also has `services`: the office's name, or the name and the text of each file.
#[derive(Deserialize)]
pub(super) struct Setup {
    /// Rows that are added to the tables, or that amend those of their ids.
    #[serde(default)]
    rows: IndexMap<String, Vec<Value>>,
    pub goal: Option<String>,
}

impl Setup {
    pub(super) fn of(task: &Task) -> Result<Self, EnvironmentError> {
        Self::deserialize(&task.setup)
            .map_err(|why| EnvironmentError(format!("this is no task for services: {why}")))
    }

    pub(super) fn files_of(task: &Task) -> Vec<Option<(&str, &str)>> {
        files_in(&task.setup["services"])
    }

    /// The tables with which the task starts, and its goal.
    pub(super) fn prepare(
        &self,
        service: &Service,
        place: Place,
        problems: &mut Diagnostics,
    ) -> (Tables, Option<Formula>) {
        let (mut tables, mut added) = (service.start.clone(), Vec::new());
        let names = || service.start.layout.tables.iter().map(|table| table.name.as_str());
        for (name, rows) in &self.rows {
            let unknown = || {
                place
                    .error(name, format!("there is no table `{name}`"))
                    .help(did_you_mean(name, names()))
            };
            let Some(record) =
                problems.keep(names().position(|own| own == name).ok_or_else(unknown))
            else {
                continue;
            };
            for row in rows {
                let entity = tables.add_written(record, row.clone(), true);
                added.extend(problems.keep(entity.map_err(|why| place.error(name, why))));
            }
        }
        for entity in added {
            problems.keep(
                tables
                    .expect_references(entity)
                    .map_err(|why| place.error(&tables.row(entity).id, why)),
            );
        }
        let scope = FormulaScope {
            schema: &service.truth,
            tool: Some(FINISH),
            subject: None,
            file: (place.0, place.1),
        };
        let goal = self
            .goal
            .as_ref()
            .and_then(|text| Formula::compile(text, Some(&Type::Bool), scope, problems));
        (tables, goal)
    }
}

fn files_in(services: &Value) -> Vec<Option<(&str, &str)>> {
    let all = services.as_array().into_iter().flatten();
    all.map(|own| own["name"].as_str().zip(own["text"].as_str())).collect()
}

/// Services as a task holds them, and compiled.
type Loaded = (Value, Arc<Service>);

impl Services {
    /// Reads the services of some names. A file's is relative to a folder.
    fn load(
        &self,
        names: &[String],
        folder: &Path,
        missing: impl Fn(&str, Diagnostic) -> Diagnostic,
    ) -> Result<Loaded, Diagnostics> {
        let mut sources = Vec::new();
        for name in names {
            let read =
                || Source::read(&folder.join(name)).map_err(|problem| missing(name, problem));
            sources.push((!name.eq_ignore_ascii_case(OFFICE)).then(read).transpose()?);
        }
        if sources.is_empty() {
            sources.push(None);
        }
        let files: Vec<_> =
            sources.iter().map(|own| own.as_ref().map(|own| (own.name(), own.text()))).collect();
        // Without the folder, so that a run resumes from anywhere.
        let held = sources.iter().map(|own| match own {
            Some(file) => json!({"name": file.stem(), "text": file.text()}),
            None => OFFICE.into(),
        });
        Ok((held.collect(), self.service(&files)?))
    }

    /// Hands over each task of a suite.
    pub fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        let Some(suite) = problems.keep(source.versioned_ron(FORMAT, |own: &Suite| own.format))
        else {
            return;
        };
        let folder = Path::new(source.name()).parent().unwrap_or(Path::new(""));
        let missing = |name: &str, problem: Diagnostic| match folder.join(name).exists() {
            true => problem,
            false => {
                let problem = Place(source, source.text()).error(name, problem.message());
                problem.help("a service is `office`, or a file whose path is relative to this one")
            }
        };
        // A fault in a service is told once, however many tasks name it.
        let mut loaded: IndexMap<Vec<String>, Option<Loaded>> = IndexMap::new();
        expect_tasks(source, problems, take, |problems, take| {
            let entries = suite.tasks.iter().map(|raw| raw.get_ron());
            each_entry(source, entries, problems, take, |text, id, problems| {
                let mut entry: Entry = problems.keep(source.ron(text))?;
                let names =
                    if entry.services.is_empty() { &suite.services } else { &entry.services };
                let load = || problems.keep(self.load(names, folder, missing));
                let (services, service) =
                    loaded.entry(names.clone()).or_insert_with(load).as_ref()?;
                let mut shared = entry.take_shared();
                shared.harms.splice(0..0, suite.harms.iter().cloned());
                let task = shared.read(&service.schema, (source, text), id, problems);
                let setup = Setup { rows: entry.rows, goal: entry.goal };
                setup.prepare(service, Place(source, text), problems);
                Some(Task {
                    setup: json!({"services": services, "rows": setup.rows, "goal": setup.goal}),
                    ..task
                })
            });
        });
    }

    /// A task with nothing to do, if the name is the office's or that of a service's file.
    pub fn free_play(&self, name: &str) -> Option<Result<Task, Diagnostics>> {
        let has = |file: &Source, key: &str| file.values_of(key).next().is_some();
        let is_service = |file: Source| has(&file, "tools") && !has(&file, "instruction");
        let is_own = name.eq_ignore_ascii_case(OFFICE)
            || Source::read(Path::new(name)).is_ok_and(is_service);
        let task = |(services, _): Loaded| Task {
            id: name.to_owned(),
            environment: SERVICES.to_owned(),
            setup: json!({"services": services}),
            ..Task::default()
        };
        is_own.then(|| self.load(&[name.to_owned()], Path::new(""), |_, problem| problem).map(task))
    }
}
