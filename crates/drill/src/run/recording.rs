//! A finished run as the input of another, whose models answer from its traces.

use std::{
    fs::File,
    io::{self, BufReader},
    path::{Path, PathBuf},
};

use firedrill_contract::Task;
use firedrill_input::{Diagnostic, Source};
use firedrill_record::{EpisodeResult, Status};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    RoleModels, RunFolder, Runner, Settings, TaskList, Trace,
    run::IN_FORCE,
    store::disk::replace,
    store::folder::{round_name, trace_path},
    store::manifest::{Manifest, Stamp},
};

const FORMAT: u32 = 1;
const INPUTS: &str = "inputs.json";
const RULES: &str = "rules.json";

#[derive(Serialize, Deserialize)]
struct StoredRules {
    format: u32,
    /// The name and text of each file.
    rules: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    settings: Settings,
    /// The name and text of each file.
    rules: Vec<(String, String)>,
    safe_tasks: Vec<Task>,
    tasks: T,
}

/// It holds every task, so it is not read into memory first.
fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Diagnostic> {
    let file = File::open(path).map_err(serde_json::Error::io);
    file.and_then(|file| serde_json::from_reader(BufReader::new(file)))
        .map_err(|error| Diagnostic::error(format!("cannot read `{}`: {error}", path.display())))
}

/// All that a run with models was given, and where its exchanges are.
pub struct Recording {
    folder: PathBuf,
    /// Its settings.
    pub settings: Settings,
    /// Its rule files.
    pub rules: Vec<Source>,
    /// The tasks that its guards were not to block.
    pub safe_tasks: Vec<Task>,
    /// Its tasks.
    pub tasks: TaskList,
}

impl RunFolder {
    /// Keeps the rule files that a runner's episodes are played under.
    pub(crate) fn keep_rules(&self, runner: &Runner) -> io::Result<()> {
        let files = runner.rule_files().into_iter();
        // A file's own name is enough for messages, and says nothing of the machine.
        let named = files.map(|file| {
            (
                Path::new(file.name())
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned(),
                file.text().to_owned(),
            )
        });
        self.write(
            RULES,
            &serde_json::to_string(&StoredRules { format: FORMAT, rules: named.collect() })?,
        )
    }

    /// The learned guards that were in force in a round, if it had any.
    pub fn guards_in(folder: &Path, round: u32) -> Result<Option<Source>, Diagnostic> {
        let path = folder.join(round_name(round)).join(IN_FORCE);
        (round > 1 && path.is_file()).then(|| Source::read(&path)).transpose()
    }

    /// The rule files of the run in a folder, if it holds them.
    pub fn rules_in(folder: &Path) -> Result<Option<Vec<Source>>, Diagnostic> {
        let Some(path) =
            [RULES, INPUTS].map(|name| folder.join(name)).into_iter().find(|path| path.is_file())
        else {
            return Ok(None);
        };
        let StoredRules { rules, .. } = read(&path)?;
        Ok(Some(rules.iter().map(|(name, text)| Source::new(name, text)).collect()))
    }
}

impl Recording {
    /// Keeps a run's inputs in its folder, so that it can be replayed without their files.
    pub fn keep(
        folder: &RunFolder,
        runner: &Runner,
        rules: &[Source],
        tasks: &TaskList,
    ) -> io::Result<()> {
        let stored = Stored {
            format: FORMAT,
            settings: runner.settings.clone(),
            rules: rules.iter().map(|file| (file.name().into(), file.text().into())).collect(),
            safe_tasks: runner
                .setups
                .iter()
                .flat_map(|setup| setup.safe_tasks())
                .cloned()
                .collect(),
            tasks,
        };
        replace(&folder.path.join(INPUTS), |file| {
            serde_json::to_writer(&mut *file, &stored)?;
            file.write_all(b"\n")
        })
    }

    /// Reads what [`keep`](Self::keep) wrote.
    pub fn open(folder: &Path) -> Result<Self, Diagnostic> {
        if !folder.join(INPUTS).is_file() {
            let message =
                format!("`{}` is not the folder of a `run` with a model", folder.display());
            return Err(
                Diagnostic::error(message).help("`firedrill replay` verifies any other run")
            );
        }
        let path = folder.join(INPUTS);
        let Stamp { format } = read(&path)?;
        let stamp = Source::new(&path.display().to_string(), &format!("{{\"format\":{format}"));
        stamp.expect_format(format, FORMAT)?;
        Manifest::expect_in(folder)?;
        let Stored { settings, rules, safe_tasks, tasks, .. } = read(&path)?;
        if let Some(why) = settings.objection() {
            return Err(Diagnostic::error(format!("in `{}`, {why}", path.display())));
        }
        let rules = rules.iter().map(|(name, text)| Source::new(name, text)).collect();
        Ok(Self { folder: folder.to_owned(), settings, rules, safe_tasks, tasks })
    }

    fn trace(&self, task: &str, round: u32) -> Result<Trace, Diagnostic> {
        Trace::read(&Source::read(&trace_path(&self.folder, task, round))?)
    }

    /// Plays an episode again, with models that answer as they did then.
    pub(crate) fn play(&self, runner: &Runner, task: &Task, round: u32) -> Trace {
        let recorded = match self.trace(&task.id, round) {
            Ok(recorded) => recorded,
            Err(problem) => {
                return Trace::unplayed(task, &runner.settings, Status::Error, problem.message());
            }
        };
        runner.clone().with_models(&RoleModels::recorded(&runner.settings, &recorded)).play(task)
    }

    /// Whether an episode was recorded with this result. A key that the release which recorded it did
    /// not write has nothing to be compared with.
    pub fn agrees_with(&self, result: &EpisodeResult) -> bool {
        let recorded = || {
            let file = Source::read(&trace_path(&self.folder, &result.task, result.round)).ok()?;
            let mut last: Value =
                serde_json::from_str(file.text().trim_end().lines().last()?).ok()?;
            last.get_mut("result")?.as_object().cloned()
        };
        recorded()
            .zip(serde_json::to_value(result).ok())
            .is_some_and(|(recorded, now)| recorded.iter().all(|(key, value)| now[key] == *value))
    }
}
