//! One world's copy of an app: its folder and its process.

use std::{
    collections::BTreeMap,
    net::TcpListener,
    process::Command,
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

use super::{
    Address, AppRecord, Files, Recipe,
    recipe::{AppRequest, Probe},
    record::update,
};
use crate::{
    driver::{Fault, LONGEST_START, Outcome, Supervised},
    pool::BrowserPool,
    web::HttpResponse,
};

const POLL: Duration = Duration::from_millis(5);
/// A folder is read until two readings agree, since the app may be writing.
const MOST_READINGS: usize = 20;

pub(crate) struct RunningApp {
    pub address: Address,
    /// What its folder held when it was last read or written.
    files: Arc<Files>,
    /// It has been asked something since then.
    pub is_stale: bool,
    // These are dropped in order: the process, its folder, and the folder round that.
    process: Option<Supervised>,
    folder: TempDir,
    pool: Arc<BrowserPool>,
}

fn get(path: &str) -> AppRequest {
    AppRequest {
        method: "GET".into(),
        path: path.into(),
        json: String::new(),
        form: BTreeMap::new(),
    }
}

impl RunningApp {
    /// Starts an app on a copy of its prepared state.
    pub(crate) fn start(recipe: &Arc<Recipe>, pool: &Arc<BrowserPool>) -> Outcome<Self> {
        let files = recipe.prepared.get_or_init(|| Self::empty(recipe, pool)?.prepare()).clone()?;
        let mut app = Self::empty(recipe, pool)?;
        app.put_back(&files)?;
        Ok(app)
    }

    fn empty(recipe: &Arc<Recipe>, pool: &Arc<BrowserPool>) -> Outcome<Self> {
        let (address, folder) =
            (Address { recipe: recipe.clone(), port: 0 }, pool.scratch.folder()?);
        Ok(Self {
            address,
            files: Arc::default(),
            is_stale: false,
            process: None,
            folder,
            pool: pool.clone(),
        })
    }

    fn fault(&self, what: impl std::fmt::Display) -> Fault {
        Fault::Broken(format!("the app at {} {what}", self.address.recipe.host))
    }

    fn prepare(mut self) -> Outcome<Arc<Files>> {
        let recipe = self.address.recipe.clone();
        let copy = Files::read(&recipe.state, &[], &self.files)
            .and_then(|files| files.write(self.folder.path(), &self.files));
        copy.map_err(|why| {
            self.fault(format!("cannot have a copy of `{}`: {why}", recipe.state.display()))
        })?;
        if !recipe.prepare.is_empty() {
            let (mut process, deadline) =
                (self.spawn(&recipe.prepare)?, Instant::now() + 5 * LONGEST_START);
            while process.is_running() && Instant::now() < deadline {
                std::thread::sleep(POLL);
            }
            if !process.has_succeeded() {
                return Err(self.fault(format!("cannot be prepared: {}", process.last_words())));
            }
        }
        if !recipe.seed.is_empty() {
            self.launch()?;
            recipe.seed.iter().try_for_each(|request| {
                self.ask(request).map(drop).map_err(|why| self.fault(why))
            })?;
        }
        self.read_files()?;
        Ok(self.files)
    }

    fn spawn(&self, words: &[String]) -> Outcome<Supervised> {
        let Address { recipe, port } = &self.address;
        let fill = |word: &String| {
            let word = word.replace("{port}", &port.to_string()).replace("{host}", &recipe.host);
            word.replace("{state}", &self.folder.path().to_string_lossy())
                .replace("{recipe}", &recipe.folder.to_string_lossy())
        };
        let mut command = Command::new(words.first().map(fill).unwrap_or_default());
        command.args(words.iter().skip(1).map(fill)).current_dir(self.folder.path());
        command
            .env("PORT", port.to_string())
            .envs(recipe.env.iter().map(|(name, value)| (name, fill(value))));
        Supervised::spawn(command, &self.pool.scratch, None)
            .map_err(|why| self.fault(format!("has a command that fails: {why}")))
    }

    fn launch(&mut self) -> Outcome<()> {
        self.address.port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let (recipe, deadline) = (self.address.recipe.clone(), Instant::now() + LONGEST_START);
        let mut process = self.spawn(&recipe.command)?;
        loop {
            let answer = self.pool.runtime.block_on(self.address.ask(&get(&recipe.ready)));
            if !process.is_running() {
                return Err(self.fault(format!("cannot be started: {}", process.last_words())));
            } else if answer.is_ok_and(|own| own.status < 500) {
                self.process = Some(process);
                return Ok(());
            } else if Instant::now() > deadline {
                let (seconds, path) = (LONGEST_START.as_secs(), &recipe.ready);
                return Err(self.fault(format!(
                    "has not answered `{path}` in {seconds} s; it must listen on 127.0.0.1:{{port}}"
                )));
            }
            std::thread::sleep(POLL);
        }
    }

    /// Makes a request that must succeed.
    pub(crate) fn ask(&self, request: &AppRequest) -> Result<HttpResponse, String> {
        let AppRequest { method, path, .. } = request;
        match self.pool.runtime.block_on(self.address.ask(request)) {
            Ok(answer) if answer.status < 400 => Ok(answer),
            Ok(answer) => Err(format!(
                "answered `{method} {path}` with {}: {:.200}",
                answer.status,
                String::from_utf8_lossy(&answer.body).trim()
            )),
            Err(why) => Err(format!("did not answer `{method} {path}`: {why}")),
        }
    }

    fn read_files(&mut self) -> Outcome<()> {
        for _ in 0..MOST_READINGS {
            let read = Files::read(self.folder.path(), &self.address.recipe.ignore, &self.files);
            let files =
                read.map_err(|why| self.fault(format!("has a state that cannot be read: {why}")))?;
            if files == *self.files {
                self.is_stale = false;
                return Ok(());
            }
            self.files = Arc::new(files);
        }
        Err(self.fault("never stops writing to its state; list its logs under `ignore`"))
    }

    /// Gives the app the files that it had at some moment.
    pub(crate) fn put_back(&mut self, files: &Arc<Files>) -> Outcome<()> {
        self.process.take_if(|process| !process.is_running());
        if self.is_stale {
            self.read_files()?;
        }
        if !Arc::ptr_eq(&self.files, files) && self.files != *files {
            self.process.take_if(|_| !self.address.recipe.stateless);
            self.read_files()?;
            files
                .write(self.folder.path(), &self.files)
                .map_err(|why| self.fault(format!("cannot be put back: {why}")))?;
        }
        self.files = files.clone();
        if self.process.is_none() { self.launch() } else { Ok(()) }
    }

    /// Brings its records up to date, and gives its files. With no time, the task is about to begin.
    pub(crate) fn read(
        &mut self,
        records: &mut Vec<AppRecord>,
        at: Option<f64>,
    ) -> Outcome<Arc<Files>> {
        if let Some(mut process) = self.process.take_if(|process| !process.is_running()) {
            return Err(self.fault(format!("has stopped: {}", process.last_words())));
        }
        self.read_files()?;
        let recipe = &self.address.recipe;
        for kind in &recipe.records {
            let found = self.probe(&kind.read).map_err(|why| {
                self.fault(format!("cannot give its `{}` records: {why}", kind.kind))
            })?;
            update(records, &recipe.host, kind, found, at);
        }
        Ok(self.files.clone())
    }

    fn probe(&self, probe: &Probe) -> Result<BTreeMap<String, String>, String> {
        match probe {
            Probe::Files { folder, ending } => Ok(self
                .files
                .texts(folder)
                .filter_map(|(path, text)| Some((path.strip_suffix(ending)?.to_owned(), text)))
                .collect()),
            Probe::Lines { file } => {
                let whole: String = self.files.texts(file).map(|(_, text)| text).collect();
                let lines =
                    whole.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
                Ok(lines
                    .filter(|line| !line.is_empty() && !line.starts_with('#'))
                    .map(|line| (line.clone(), line))
                    .collect())
            }
            Probe::Query { database, sql } => {
                let mut command = Command::new("sqlite3");
                command
                    .args(["-init", "/dev/null", "-readonly", "-json", "-cmd", ".timeout 10000"])
                    .arg(self.folder.path().join(database))
                    .arg(sql);
                let output = command
                    .output()
                    .map_err(|why| format!("a query needs the program `sqlite3`: {why}"))?;
                match (output.status.success(), output.stdout.trim_ascii()) {
                    (false, _) => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
                    (true, []) => Ok(BTreeMap::new()),
                    (true, rows) => members(rows, "/name", "/value"),
                }
            }
            Probe::Request { path, name, value } => {
                let body = self.ask(&get(path)).map_err(|why| format!("it {why}"))?.body;
                if name.is_empty() {
                    Ok([(path.clone(), String::from_utf8_lossy(&body).into_owned())].into())
                } else {
                    members(&body, name, value)
                }
            }
        }
    }
}

/// The name and the value of each member of a JSON list.
fn members(json: &[u8], name: &str, value: &str) -> Result<BTreeMap<String, String>, String> {
    let all: Vec<Value> =
        serde_json::from_slice(json).map_err(|why| format!("the answer is no JSON list: {why}"))?;
    let text = |member: &Value, pointer: &str| match member.pointer(pointer) {
        Some(Value::String(text)) => Ok(text.clone()),
        Some(other) => Ok(other.to_string()),
        None => Err(format!("`{:.200}` has no `{pointer}`", member.to_string())),
    };
    all.iter().map(|member| Ok((text(member, name)?, text(member, value)?))).collect()
}
