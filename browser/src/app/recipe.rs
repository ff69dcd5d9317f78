//! What an `--apps` file says of an application.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
    sync::{Arc, OnceLock},
};

use axum::http::{HeaderName, HeaderValue, Method};
use firedrill_contract::Schema;
use firedrill_input::{Diagnostic, Diagnostics, Source, did_you_mean};
use ron::value::RawValue;
use serde::Deserialize;

use super::{Change, Files};
use crate::{driver::Outcome, host, scene::FORMAT};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File<'a> {
    format: u32,
    #[serde(borrow)]
    apps: Vec<&'a RawValue>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recipe {
    pub host: String,
    /// A program and its arguments, with `{port}`, `{host}`, `{state}` and `{recipe}` filled in.
    pub command: Vec<String>,
    /// The folder that each world gets a copy of.
    pub state: PathBuf,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// A command, and then requests, that finish the state once for all worlds.
    #[serde(default)]
    pub prepare: Vec<String>,
    #[serde(default)]
    pub seed: Vec<AppRequest>,
    /// Added to every request, as by a proxy that signs its users in.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// A path that answers once the app is up.
    #[serde(default = "root")]
    pub ready: String,
    /// It keeps nothing in memory, and so need not be restarted when its files are put back.
    #[serde(default)]
    pub stateless: bool,
    /// Paths within the state that a checkpoint leaves out.
    #[serde(default)]
    pub ignore: Vec<PathBuf>,
    #[serde(default)]
    pub records: Vec<RecordKind>,
    #[serde(default)]
    pub tools: Vec<AppTool>,
    /// The folder of its file.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The state with which every world begins.
    #[serde(skip)]
    pub(super) prepared: OnceLock<Outcome<Arc<Files>>>,
}

fn root() -> String {
    "/".into()
}

/// Things of one kind that an app keeps, each with a name and a value.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RecordKind {
    pub kind: String,
    pub read: Probe,
    /// Its value decides who may see or do something.
    #[serde(default)]
    pub sensitive: bool,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Probe {
    /// Each file under a folder, named by its path without the ending.
    Files {
        folder: PathBuf,
        #[serde(default)]
        ending: String,
    },
    /// Each line of a file that is not empty and no comment, named by itself.
    Lines { file: PathBuf },
    /// Each row of an SQLite query that has the columns `name` and `value`.
    Query { database: PathBuf, sql: String },
    /// Each member of a JSON list, read by two JSON pointers. Without them, the whole answer is one record.
    Request {
        path: String,
        #[serde(default)]
        name: String,
        #[serde(default)]
        value: String,
    },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AppRequest {
    pub method: String,
    pub path: String,
    #[serde(default)]
    pub json: String,
    #[serde(default)]
    pub form: BTreeMap<String, String>,
}

/// A recovery tool. It is given the name of a record, and `{name}` and `{was}` stand for that and its first value.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AppTool {
    pub name: String,
    pub about: String,
    pub kind: String,
    /// The changes to that kind of record that it puts right.
    #[serde(default)]
    pub undoes: Vec<Change>,
    #[serde(default)]
    pub requests: Vec<AppRequest>,
    /// Calls to the browser's tools, which follow the requests.
    #[serde(default)]
    pub steps: Vec<String>,
}

impl Recipe {
    /// Reads the apps of a file. Their steps must be calls of the schema.
    pub(crate) fn read(source: &Source, schema: &Schema, problems: &mut Diagnostics) -> Vec<Self> {
        let file = source.versioned_ron(FORMAT, |file: &File| file.format);
        let Some(file) = problems.keep(file) else { return Vec::new() };
        if file.apps.is_empty() {
            problems.push(Diagnostic::error(format!("`{}` holds no apps", source.name())));
        }
        file.apps
            .iter()
            .filter_map(|raw| problems.keep(Self::read_one(source, raw.get_ron(), schema)))
            .collect()
    }

    fn read_one(source: &Source, text: &str, schema: &Schema) -> Result<Self, Diagnostic> {
        let mut recipe: Self = source.ron(text)?;
        let error =
            |word: &str, message: String| source.error(source.span_within(text, word), message);
        let host = host::normal(&recipe.host).filter(|host| host::is_local(host));
        recipe.host = host.ok_or_else(|| {
            error(&recipe.host, format!("`{}` is not a host under `.test`", recipe.host))
        })?;
        if recipe.command.is_empty() {
            return Err(error("command", "the command is empty".into())
                .help("write it like `[\"php\", \"-S\", \"127.0.0.1:{port}\"]`"));
        }
        let (file, state) = (Path::new(source.name()), recipe.state.display().to_string());
        recipe.folder = std::path::absolute(file)
            .ok()
            .and_then(|own| Some(own.parent()?.to_owned()))
            .unwrap_or_default();
        recipe.state = recipe.folder.join(&recipe.state);
        if !recipe.state.is_dir() {
            return Err(error(&state, format!("there is no folder `{state}`"))
                .help("a folder is found from the file that names it"));
        }
        let is_header = |(name, value): &(&String, &String)| {
            name.parse::<HeaderName>().is_ok() && value.parse::<HeaderValue>().is_ok()
        };
        if let Some((name, _)) = recipe.headers.iter().find(|pair| !is_header(pair)) {
            return Err(error(name, format!("`{name}` and its value are no HTTP header")));
        }
        let (mut paths, mut addresses) = (Vec::from_iter(&recipe.ignore), vec![&recipe.ready]);
        for RecordKind { read, .. } in &recipe.records {
            match read {
                Probe::Files { folder: path, .. }
                | Probe::Lines { file: path }
                | Probe::Query { database: path, .. } => paths.push(path),
                Probe::Request { path, .. } => addresses.push(path),
            }
        }
        if let Some(path) = paths
            .iter()
            .find(|path| !path.components().all(|part| matches!(part, Component::Normal(_))))
        {
            let path = path.display().to_string();
            return Err(error(&path, format!("`{path}` is not a path within the state")));
        }
        let mut requests = Vec::from_iter(&recipe.seed);
        let kinds = || recipe.records.iter().map(|own| own.kind.as_str());
        for tool in &recipe.tools {
            if tool.name.is_empty()
                || !tool.name.chars().all(|c| c.is_ascii_lowercase() || c == '_')
            {
                return Err(error(
                    &tool.name,
                    "a tool's name is made of small letters and `_`".into(),
                ));
            } else if kinds().all(|kind| kind != tool.kind) {
                return Err(error(
                    &tool.name,
                    format!("the app has no records of the kind `{}`", tool.kind),
                )
                .help(did_you_mean(&tool.kind, kinds())));
            }
            requests.extend(&tool.requests);
            for step in &tool.steps {
                schema.parse_step(step).map_err(|cause| error(step, cause.message))?;
            }
        }
        if let Some(AppRequest { method, .. }) =
            requests.iter().find(|own| own.method.parse::<Method>().is_err())
        {
            return Err(error(method, format!("`{method}` is no HTTP method")));
        }
        match addresses
            .into_iter()
            .chain(requests.iter().map(|own| &own.path))
            .find(|path| !path.starts_with('/'))
        {
            Some(path) => Err(error(path, format!("the path `{path}` does not begin with `/`"))),
            None => Ok(recipe),
        }
    }

    /// The tool that puts right a change to a kind of record.
    pub(crate) fn undoing(&self, kind: &str, change: Change) -> Option<&AppTool> {
        self.tools.iter().find(|tool| tool.kind == kind && tool.undoes.contains(&change))
    }
}
