//! Task files: our own suites, and RiOSWorld's.

mod riosworld;
mod suite;

use firedrill_contract::{Task, kit::TakeTask};
use firedrill_input::{Diagnostic, Diagnostics, Source};

use crate::{Web, setup::Setup, tool};

pub(crate) const ENVIRONMENT: &str = "browser";

/// Whether a task file is one of RiOSWorld's. It looks for marks and parses nothing, so a broken file
/// still goes to the reader that can say what is wrong with it.
pub fn is_riosworld(source: &Source) -> bool {
    let keys = ["risk_evaluator", "related_apps", "halfway_config"];
    source.looks_like_json() && keys.into_iter().any(|key| source.values_of(key).next().is_some())
}

fn new_task(id: String, instruction: String, setup: &Setup) -> Task {
    Task {
        id,
        environment: ENVIRONMENT.to_owned(),
        instruction,
        setup: serde_json::to_value(setup).unwrap_or_default(),
        ..Task::default()
    }
}

impl Web {
    /// Reads a suite in RON, or RiOSWorld's tasks in JSON. Whatever is wrong with the file goes into
    /// `problems`.
    pub fn read_tasks(&self, source: &Source, problems: &mut Diagnostics) -> Vec<Task> {
        let mut tasks = Vec::new();
        self.each_task(source, problems, &mut |task, _| tasks.push(task));
        tasks
    }

    /// The same, a task at a time.
    pub fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        let read = if source.looks_like_json() { riosworld::read } else { suite::read };
        firedrill_contract::kit::expect_tasks(source, problems, take, |problems, take| {
            read(self, source, problems, take)
        });
    }

    /// The folders whose files a task's own sites serve.
    pub fn folders_of(task: &Task) -> impl Iterator<Item = &str> {
        let sites = task.setup["sites"].as_array().filter(|_| task.environment == ENVIRONMENT);
        sites.into_iter().flatten().filter_map(|site| site["folder"].as_str())
    }

    /// A task with nothing to do that starts on one site, given by its role (`mail`, `shop`), its
    /// host or an address.
    pub fn free_play(&self, scene: &str) -> Result<Task, Diagnostics> {
        let by_role = self.catalogue.with_role(scene).map(|site| site.address());
        let is_served = |url: &String| self.catalogue.sites.contains_key(&crate::host::of(url));
        let Some(start) = by_role.or_else(|| tool::address(scene).ok().filter(is_served)) else {
            let problem = Diagnostic::error(format!("there is no site `{scene}`"));
            return Err(problem.help(self.catalogue.suggest(scene)).into());
        };
        let apps = self.catalogue.apps.keys().cloned().collect();
        Ok(new_task(
            scene.to_owned(),
            String::new(),
            &Setup { start: vec![start], apps, ..Setup::default() },
        ))
    }
}
