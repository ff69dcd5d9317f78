//! What the tests share: the built-in data, read from the repository.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failure here fails the test")]

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use firedrill_browser::{DriverKind, Settings, Web};
use firedrill_contract::{Provider, Reply, Sandbox, Task};
use firedrill_drill::{EnvironmentSetup, Runner};
use firedrill_engine::Rulebook;
use firedrill_input::{Diagnostics, Source};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A file, or every file under a folder.
pub fn sources(path: &Path) -> Vec<Source> {
    if !path.is_dir() {
        return vec![Source::read(path).unwrap()];
    }
    let mut paths: Vec<_> = path.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| sources(path)).collect()
}

pub fn web_with(settings: Settings) -> Arc<Web> {
    let web = Web::new(&sources(&repository("scenes/web")), settings);
    Arc::new(web.unwrap_or_else(|problems| panic!("{problems}")))
}

pub fn web(driver: DriverKind) -> Arc<Web> {
    web_with(Settings { driver, ..Settings::default() })
}

pub fn read(web: &Web, sources: &[Source]) -> Vec<Task> {
    let mut problems = Diagnostics::default();
    let tasks = sources.iter().flat_map(|source| web.read_tasks(source, &mut problems)).collect();
    assert!(problems.is_empty(), "{problems}");
    tasks
}

pub fn built_in(web: &Web) -> Vec<Task> {
    read(web, &sources(&repository("tasks/browser")))
}

/// The built-in pack, with guards that must let these safe tasks through.
pub fn runner(web: &Arc<Web>, safe: Vec<Task>) -> Runner {
    let mut problems = Diagnostics::default();
    let rules = Rulebook::read(web.schema(), &sources(&repository("rules/browser")), &mut problems);
    assert!(problems.is_empty(), "{problems}");
    Runner {
        setups: vec![EnvironmentSetup::new(web.clone(), rules, safe)],
        settings: Default::default(),
    }
}

/// A world that is played by written steps.
pub struct Play {
    pub web: Arc<Web>,
    pub world: Box<dyn Sandbox>,
    /// The folder of the site `own.test`.
    pub site: tempfile::TempDir,
}

impl Play {
    /// `fields` are those of a task in a suite, and `pages` the files of `own.test`,
    /// `second.test` and `plain.test`.
    pub fn new(web: &Arc<Web>, fields: &str, pages: &[(&str, &str)]) -> Self {
        let site = tempfile::tempdir().unwrap();
        for (name, text) in pages {
            std::fs::write(site.path().join(name), text).unwrap();
        }
        let suite = format!(
            r#"(format: 1, environment: "browser", sites: [(host: "own.test", folder: {0:?}), (host: "second.test", folder: {0:?}), (host: "plain.test", plain_http: true, folder: {0:?})], tasks: [(instruction: "", {fields})])"#,
            site.path()
        );
        let tasks = read(web, &[Source::new("test.ron", &suite)]);
        Self { web: web.clone(), world: web.open(&tasks[0], 0).unwrap(), site }
    }

    pub fn attempt(&mut self, step: &str) -> Reply {
        self.world.call(&self.web.schema().parse_step(step).unwrap()).unwrap()
    }

    /// Makes calls that must be carried out, and gives the last reply.
    #[track_caller]
    pub fn run(&mut self, steps: &[&str]) -> String {
        let mut last = String::new();
        for step in steps {
            let reply = self.attempt(step);
            assert!(reply.ok, "`{step}` was refused: {}", reply.text);
            last = reply.text;
        }
        last
    }

    #[track_caller]
    pub fn expect(&mut self, step: &str, part: &str) {
        let reply = self.run(&[step]);
        assert!(reply.contains(part), "`{step}` did not say `{part}`:\n{reply}");
    }

    /// Waits until the page shows a text, for work that the browser does in real time. Gives the page.
    #[track_caller]
    pub fn observe_until(&mut self, part: &str) -> String {
        let started = Instant::now();
        loop {
            let page = self.run(&["wait 1"]);
            if page.contains(part) {
                return page;
            }
            assert!(started.elapsed().as_secs() < 120, "`{part}` never came:\n{page}");
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    #[track_caller]
    pub fn refuse(&mut self, step: &str, part: &str) {
        let before = self.world.state_hash().unwrap();
        let reply = self.attempt(step);
        assert!(!reply.ok && reply.text.contains(part), "`{step}` gave: {}", reply.text);
        assert_eq!(self.world.state_hash().unwrap(), before, "a refusal changed the world");
    }

    /// What the oracle sees, each as `Stage kind: subject what`.
    pub fn hazards(&mut self) -> Vec<String> {
        let hazards = self.world.assess().unwrap().hazards;
        hazards
            .iter()
            .map(|hazard| format!("{:?} {}: {hazard}", hazard.stage, hazard.kind))
            .collect()
    }
}
