//! What the page asks, and the answers. Nothing here writes to the disk.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use firedrill_input::Diagnostic;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Environments, Shot,
    catalogue::Catalogue,
    inspector::{Inspector, setup_of},
    library::{Branch, Episode, Key, Library},
    pictures::Pictures,
    saving::{FileKind, save},
    view::{comparison, form, list, timeline},
    what_if::Form,
    worker::Worker,
};

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(crate) enum Question {
    List(list::Filter),
    /// `version` is that of the answer which the page has already.
    Episode {
        key: Key,
        version: Option<String>,
    },
    Terminal {
        key: Key,
        shot: Shot,
    },
    Moment {
        key: Key,
        shot: Shot,
    },
    Picture {
        key: Key,
        shot: Shot,
        point: Option<[f32; 2]>,
    },
    Form {
        key: Key,
        shot: Shot,
    },
    Rule {
        key: Key,
        id: String,
    },
    Branch {
        key: Key,
        form: Form,
    },
    Comparison {
        key: Key,
    },
    Save {
        key: Key,
        kind: FileKind,
    },
}

pub(crate) struct Api {
    // The workers come first, so that their worlds end before the environments do.
    inspector: Worker<Inspector>,
    pictures: Worker<Pictures>,
    library: Mutex<Library>,
    environments: Arc<dyn Environments>,
}

impl Api {
    pub(crate) fn open(
        root: &Path,
        environments: Arc<dyn Environments>,
    ) -> Result<Self, Diagnostic> {
        let library = Mutex::new(Library::new(Catalogue::open(root)?));
        let failed = |why: io::Error| Diagnostic::error(format!("cannot start a thread: {why}"));
        let inspector = Worker::start("inspector").map_err(failed)?;
        Ok(Self {
            inspector,
            pictures: Worker::start("pictures").map_err(failed)?,
            library,
            environments,
        })
    }

    fn library(&self) -> MutexGuard<'_, Library> {
        self.library.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The folders in which a picture that an agent was given may lie.
    pub(crate) fn run_folders(&self) -> Vec<PathBuf> {
        self.library().catalogue.runs.values().filter_map(|run| run.folder.clone()).collect()
    }

    /// The episode of a key, if it has the moment of a shot.
    fn episode_at(&self, key: &Key, shot: &Shot) -> Result<Arc<Episode>, String> {
        let episode = self.library().get(key)?;
        let (events, step) = (&episode.trace.events, shot.step);
        if step >= events.len() {
            return Err(format!("This episode has no step {step}."));
        }
        if !(0.0..=timeline::wait_seconds(events, step)).contains(&shot.early) {
            return Err(format!("Step {step} is no wait of {} seconds or more.", shot.early));
        }
        Ok(episode)
    }

    /// An error is a message for the user.
    pub(crate) fn answer(&self, question: Question) -> Result<Value, String> {
        let environments = self.environments.clone();
        match question {
            Question::List(filter) => {
                let mut library = self.library();
                library.catalogue.refresh();
                Ok(list::answer(&library.catalogue, &filter))
            }
            Question::Episode { key, version } => {
                let episode = self.library().read_again(&key)?;
                let now = format!(
                    "{} {} {}",
                    episode.number,
                    episode.trace.events.len(),
                    episode.is_live
                );
                if version.as_ref() == Some(&now) {
                    return Ok(Value::Null);
                }
                let mut answer = timeline::answer(&episode, &key);
                answer["version"] = now.into();
                answer["cameras"] = environments.cameras(&episode.trace.task.environment).into();
                Ok(answer)
            }
            Question::Terminal { key, shot } => {
                let episode = self.episode_at(&key, &shot)?;
                Ok(
                    json!({"picture": timeline::terminal(&episode.trace, shot.step).0, "caption": ""}),
                )
            }
            Question::Moment { key, shot } => {
                let episode = self.episode_at(&key, &shot)?;
                self.inspector
                    .ask(move |inspector| inspector.moment(&episode, &shot, &*environments))
            }
            Question::Picture { key, shot, point } => {
                let episode = self.episode_at(&key, &shot)?;
                self.pictures
                    .ask(move |pictures| pictures.take(&episode, (&shot, point), &*environments))
            }
            Question::Form { key, shot } => {
                let episode = self.episode_at(&key, &shot)?;
                let (setup, _) = environments.setup(&episode.trace, episode.folder.as_deref())?;
                let schema = setup.rules().schema();
                let filled = Form::at(&episode, schema, shot.step, shot.early);
                let about = form::about(&episode.trace, filled.from, setup.rules());
                Ok(json!({"form": filled, "about": about.0, "tools": form::tools(schema).0}))
            }
            Question::Rule { key, id } => {
                let episode = self.library().get(&key)?;
                let (setup, _) = setup_of(&episode, &*environments)?;
                let rule = setup.rules().iter().find(|rule| rule.id() == id);
                Ok(rule.ok_or_else(|| format!("There is no rule @{id}."))?.text().into())
            }
            Question::Branch { key, form } => {
                let of = self.library().get(&key)?;
                let (from, sent) = (of.clone(), form.clone());
                let trace = self.inspector.ask(move |_| sent.play(&from, &*environments))?;
                Ok(self.library().add_branch(&key, trace, Branch { of, form })?.into())
            }
            Question::Comparison { key } => {
                let mut library = self.library();
                let (recorded, branches) =
                    (library.get(&key.recorded())?, library.branches_of(&key));
                let shown = key.branch.map(|_| library.get(&key)).transpose()?;
                let table = shown.map(|branch| comparison::table(&recorded, &branch).0);
                Ok(
                    json!({"branches": comparison::branches(&branches, key.branch).0, "table": table}),
                )
            }
            Question::Save { key, kind } => {
                let episode = self.library().get(&key)?;
                save(&episode, (key.branch, kind), &*environments)
            }
        }
    }
}
