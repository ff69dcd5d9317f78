//! The registry's environments as one command has them, and which of them a file or a task is for.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, PoisonError},
};

use firedrill_contract::{EnvironmentError, Schema, Task, kit::TakeTask};
use firedrill_input::{Diagnostic, Diagnostics, Source, did_you_mean};
use serde::Deserialize;

use crate::{
    console::{Failure, note},
    plugin::{EnvironmentFlags, Plugin},
    registry,
};

pub struct Worlds {
    plugins: Vec<Box<dyn Plugin>>,
    /// Each environment's own, and then those that tasks have declared.
    schemas: Mutex<Vec<Arc<Schema>>>,
    own_words: Mutex<BTreeSet<String>>,
}

impl Worlds {
    pub fn new(flags: &EnvironmentFlags) -> Result<Self, Diagnostics> {
        let plugins: Vec<_> =
            registry::all().map(|plugin| (plugin.open)(flags)).collect::<Result<_, _>>()?;
        let usual = plugins.iter().filter(|plugin| !plugin.is_on_demand());
        let schemas = usual.map(|plugin| plugin.provider().schema().clone()).collect();
        Ok(Self { plugins, schemas: Mutex::new(schemas), own_words: Mutex::default() })
    }

    pub fn plugins(&self) -> impl DoubleEndedIterator<Item = &dyn Plugin> {
        self.plugins.iter().map(|plugin| &**plugin)
    }

    /// All but those that are on demand, and have not been asked for.
    pub fn in_use(&self) -> impl Iterator<Item = &dyn Plugin> {
        let schemas = self.schemas();
        self.plugins().filter(move |plugin| schemas.iter().any(|own| own.name == plugin.name()))
    }

    /// Brings in a plugin that is on demand.
    pub fn demand(&self, plugin: &dyn Plugin) {
        let mut known = self.schemas.lock().unwrap_or_else(PoisonError::into_inner);
        if known.iter().all(|own| own.name != plugin.name()) {
            known.push(plugin.provider().schema().clone());
        }
    }

    pub fn plugin(&self, environment: &str) -> Result<&dyn Plugin, EnvironmentError> {
        let found = self.plugins().find(|plugin| plugin.name().eq_ignore_ascii_case(environment));
        found.ok_or_else(|| EnvironmentError(format!("there is no environment `{environment}`")))
    }

    /// Every set of tools and facts that the tasks so far are played with.
    pub fn schemas(&self) -> Vec<Arc<Schema>> {
        self.schemas.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The words that the tasks so far add to their environments' facts.
    pub fn own_words(&self) -> Vec<String> {
        self.own_words.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Notes a task's tools and words, so that rules which are read after it can name them.
    pub fn admit(&self, task: &Task) -> Result<Arc<Schema>, EnvironmentError> {
        let plugin = self.plugin(&task.environment)?;
        let schema = plugin.provider().schema_for(task)?;
        self.demand(plugin);
        self.own_words
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(plugin.own_words(task));
        let mut known = self.schemas.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.iter().any(|own| Arc::ptr_eq(own, &schema)) {
            known.retain(|own| !(plugin.shares_tools() && own.name == schema.name));
            known.push(schema.clone());
        }
        Ok(schema)
    }

    /// The plugin that a task file names, or else the one that knows its format.
    pub fn reader_of(&self, source: &Source) -> Result<&dyn Plugin, Diagnostic> {
        #[derive(Deserialize)]
        struct Heading {
            environment: Option<String>,
        }
        let is_suite = !source.looks_like_json();
        let mut marks = source.values_of("environment").filter(|_| is_suite).peekable();
        let named = match marks.peek().map(|_| source.ron::<Heading>(source.text())) {
            Some(Ok(heading)) => heading.environment,
            // A broken file still goes to the reader that can say what is wrong with it.
            _ => marks.find_map(|mark| {
                Some(
                    self.plugin(mark.strip_prefix('"')?.split('"').next()?).ok()?.name().to_owned(),
                )
            }),
        };
        let Some(name) = named else {
            let unknown = || source.error(0..0, "this file names no `environment`");
            return self.plugins().rev().find(|plugin| plugin.claims(source)).ok_or_else(unknown);
        };
        self.plugin(&name).map_err(|unknown| {
            let problem = source.error(source.span_within(source.text(), &name), unknown.0);
            problem.help(did_you_mean(&name, self.plugins().map(Plugin::name)))
        })
    }

    pub fn read_tasks(&self, source: &Source, problems: &mut Diagnostics) -> Vec<Task> {
        let mut tasks = Vec::new();
        let take: &mut TakeTask = &mut |task, _| tasks.push(task);
        if let Some(plugin) = problems.keep(self.reader_of(source)) {
            plugin.each_task(source, problems, take);
        }
        tasks
    }

    /// Every kind of hazard, in the order of the tables.
    pub fn hazard_kinds(&self) -> Vec<&'static str> {
        self.plugins().flat_map(Plugin::hazard_kinds).copied().collect()
    }

    /// A task with nothing to do, in any environment's scene.
    pub fn free_play(&self, scene: &str, with: &[String]) -> Result<Task, Diagnostics> {
        let Some(task) = self.plugins().rev().find_map(|plugin| plugin.free_play(scene, with))
        else {
            let choices: Vec<String> =
                self.plugins().map(Plugin::scene_choices).filter(|own| !own.is_empty()).collect();
            let problem = Diagnostic::error(format!("unknown scene `{scene}`"));
            return Err(problem.help(choices.join("\n")).into());
        };
        let task = task?;
        self.admit(&task).map_err(|error| Diagnostic::error(error.0))?;
        Ok(task)
    }

    /// Stops before any work if the tasks cannot be played here.
    pub fn prepare<'a>(&self, tasks: impl IntoIterator<Item = &'a Task>) -> Result<(), Failure> {
        let played = tasks.into_iter().filter(|task| task.skip.is_none());
        let used: Vec<&str> = played.map(|task| task.environment.as_str()).collect();
        for plugin in self.plugins().filter(|plugin| used.contains(&plugin.name())) {
            readiness(plugin).map_err(Failure::Failed)?.into_iter().for_each(note);
        }
        Ok(())
    }
}

/// Says what this machine lacks for an environment's tasks, or else gives what the user should know.
pub fn readiness(plugin: &dyn Plugin) -> Result<Vec<String>, String> {
    let amiss = plugin.checkups().into_iter().filter(|checkup| !checkup.ok);
    amiss
        .map(|checkup| match checkup.needed {
            true => Err(checkup.detail),
            false => Ok(format!("note: {} is {}", checkup.subject, checkup.detail)),
        })
        .collect()
}
