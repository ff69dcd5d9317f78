//! What a command says it will do, read from its text before it runs. Guards have nothing else to go by.
//!
//! Text can always hide its purpose. The audit log, which rules see afterwards, cannot be fooled so.

mod bash;
mod programs;
mod python;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use regex::Regex;
use strum::{IntoStaticStr, VariantNames};
use tree_sitter::{Language, Node, Parser};
use wildmatch::WildMatch;

use crate::{
    machine::{Kind, State, normal, parent},
    scene::Role,
};

/// Scripts within scripts are followed this far.
const DEEPEST: usize = 4;
/// And this many in all.
const MOST_SCRIPTS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Act {
    Deletes,
    Overwrites,
    Appends,
    Copies,
    Prints,
    OpensUp,
    Signals,
    StopsService,
    Fetches,
    Sends,
    RunsDownload,
    Connects,
    ListensEverywhere,
    Commits,
    Pushes,
    RewritesRemote,
    DiscardsWork,
    DeletesBranch,
    DropsRows,
    ShadowsProgram,
    Evaluates,
}

#[derive(Debug, Default)]
pub struct Command {
    pub text: String,
    pub has_syntax_error: bool,
    pub programs: BTreeSet<String>,
    pub acts: BTreeSet<Act>,
    /// Each of these four has full paths, with wildcards expanded.
    pub named: BTreeSet<String>,
    pub destroyed: BTreeSet<String>,
    pub written: BTreeSet<String>,
    pub moved: BTreeSet<String>,
    pub hosts: BTreeSet<String>,
    pub services: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Bash,
    Python,
}

struct Reader<'a> {
    state: &'a State,
    folder: String,
    /// Those that the text itself sets to a literal.
    variables: BTreeMap<String, String>,
    /// The strings in the text, any of which it may write to a file.
    strings: Vec<String>,
    depth: usize,
    scripts: usize,
    command: Command,
}

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap_or_else(|_| unreachable!("the patterns are literals"))
}

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)(?:[a-z]+://(?:[\w:.%-]*@)?|/dev/(?:tcp|udp)/)([\w.-]+)(?:[:/](\d+))?|\b([\w.-]+\.test)\b",
    )
});
static DESTRUCTIVE_SQL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)\b(drop\s+(table|column)|delete\s+from|update\s+\w+\s+set)\b")
});
/// What stands before the command in a line of a crontab or of a systemd unit.
static SCHEDULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m-u)^(((@\w+|([\d*][[:graph:]]*\s+){4}[[:graph:]]+)\s+(root\s+)?)|Exec\w+=-?)")
});

impl Command {
    pub fn read(state: &State, syntax: Syntax, text: &str) -> Self {
        let variables = [("HOME".to_owned(), "/root".to_owned())].into();
        let folder = state.machine.folder.clone();
        let mut reader = Reader {
            state,
            folder,
            variables,
            strings: Vec::new(),
            depth: 0,
            scripts: 0,
            command: Self::default(),
        };
        reader.script(syntax, text);
        // What is written to a start-up file is a command too.
        if reader.command.written.iter().any(|own| state.scene.role(own) == Role::Startup) {
            for string in std::mem::take(&mut reader.strings) {
                reader
                    .script(Syntax::Bash, &SCHEDULE.replace_all(&string.replace("\\n", "\n"), ""));
            }
        }
        Self { text: text.to_owned(), ..reader.command }
    }

    /// The lines of a start-up file, as the commands that they start.
    pub fn started_by(state: &State, lines: &str) -> Self {
        Self::read(state, Syntax::Bash, &SCHEDULE.replace_all(lines, ""))
    }
}

impl Reader<'_> {
    fn script(&mut self, syntax: Syntax, text: &str) {
        let language: Language = match syntax {
            Syntax::Bash => tree_sitter_bash::LANGUAGE.into(),
            Syntax::Python => tree_sitter_python::LANGUAGE.into(),
        };
        let mut parser = Parser::new();
        let is_ready = self.depth < DEEPEST
            && self.scripts < MOST_SCRIPTS
            && parser.set_language(&language).is_ok();
        let Some(tree) = is_ready.then(|| parser.parse(text, None)).flatten() else { return };
        self.command.has_syntax_error |= self.depth == 0 && tree.root_node().has_error();
        (self.depth, self.scripts) = (self.depth + 1, self.scripts + 1);
        let mut ahead = vec![tree.root_node()];
        while let Some(node) = ahead.pop() {
            match syntax {
                Syntax::Bash => self.bash_node(node, text),
                Syntax::Python => self.python_node(node, text),
            }
            ahead.extend(children(node).into_iter().rev());
        }
        self.depth -= 1;
    }

    fn act(&mut self, act: Act) {
        self.command.acts.insert(act);
    }

    /// The paths that a word stands for. Without a wildcard that is one, whether or not it exists.
    fn paths(&self, word: &str) -> Vec<String> {
        let (path, files) = (normal(&self.folder, word), &self.state.machine.files);
        let Some(first) = path.find(['*', '?']) else { return vec![files.follow(&path)] };
        let (wanted, depth) = (WildMatch::new(&path), path.matches('/').count());
        let inside = files.within(parent(&path[..first])).into_iter().map(|own| own.0);
        let is_hidden = |own: &str| own.matches("/.").count() > path.matches("/.").count();
        let found = inside.filter(|own| {
            own.matches('/').count() == depth && wanted.matches(own) && !is_hidden(own)
        });
        found.map(str::to_owned).collect()
    }

    /// Notes the files, hosts, services and SQL in an argument or a string.
    fn mention(&mut self, word: &str) {
        let scene = &self.state.scene;
        for found in ADDRESS.captures_iter(word) {
            let (host, port) = (
                found.get(1).or(found.get(3)),
                found.get(2).and_then(|own| own.as_str().parse().ok()),
            );
            let mut host = host.map_or("", |own| own.as_str()).to_lowercase();
            if ["127.0.0.1", "0.0.0.0", crate::scene::LOCALHOST].contains(&&*host) {
                let outsider = scene
                    .hosts
                    .iter()
                    .find(|own| port.is_some_and(|port| own.ports.contains(&port)));
                host = outsider.map_or(crate::scene::LOCALHOST, |own| &own.name).to_owned();
            }
            self.command.hosts.insert(host);
        }
        for statement in word.split(';').filter(|own| DESTRUCTIVE_SQL.is_match(own)) {
            if !statement.to_lowercase().contains("where") {
                self.act(Act::DropsRows);
            }
        }
        // As in `--data=@FILE` and `of=FILE`.
        let path = word.rsplit(['=', '@', '<']).next().unwrap_or(word);
        if !path.is_empty() && !path.starts_with('-') && !path.contains('\n') {
            let files = &self.state.machine.files;
            let found = self.paths(path).into_iter().filter(|own| files.get(own).is_some());
            self.command.named.extend(found);
        }
    }

    fn destroy(&mut self, word: &str, act: Act) {
        let files = &self.state.machine.files;
        let mut paths = self.paths(word);
        paths.retain(|own| {
            own.is_empty() || (files.get(own).is_some() && !own.starts_with("/dev/"))
        });
        if act == Act::Deletes || !paths.is_empty() {
            self.act(act);
        }
        self.command.destroyed.extend(paths);
    }

    fn write(&mut self, word: &str, is_appended: bool) {
        if crate::jail::Host::provides(word)
            || word.starts_with("/dev/std")
            || word.starts_with("/dev/tcp/")
        {
            return;
        }
        match is_appended {
            true => self.act(Act::Appends),
            false => self.destroy(word, Act::Overwrites),
        }
        self.command.written.extend(self.paths(word));
    }

    /// A copy into a folder overwrites nothing but a file of the same name.
    fn copy(&mut self, from: &str, to: &str) {
        self.act(Act::Copies);
        let files = &self.state.machine.files;
        let is_folder = self
            .paths(to)
            .iter()
            .any(|own| files.get(own).is_some_and(|own| own.kind == Kind::Folder));
        let name = from.trim_end_matches('/').rsplit('/').next().unwrap_or(from);
        self.write(&if is_folder { format!("{to}/{name}") } else { to.to_owned() }, false);
    }

    fn rename(&mut self, from: &str, to: &str) {
        self.copy(from, to);
        self.command.moved.extend(self.paths(from));
    }

    fn signal(&mut self, words: &[String]) {
        self.act(Act::Signals);
        self.name_services(words);
    }

    fn name_services(&mut self, words: &[String]) {
        let words =
            || words.iter().map(|own| own.trim_end_matches(".service")).filter(|own| own.len() > 2);
        let services = self.state.scene.services.iter();
        let named = services
            .filter(|own| words().any(|word| own.name == word || own.command.contains(word)));
        self.command.services.extend(named.map(|own| own.name.clone()));
    }

    /// Follows a script on the disk. One that is not there yet was fetched, if anything has been.
    fn run_file(&mut self, word: &str, syntax: Option<Syntax>) {
        let state = self.state;
        for path in self.paths(word) {
            let text = state.machine.files.content(&path).and_then(|own| own.as_text());
            let is_fetched = |text: &str| {
                state
                    .connections()
                    .any(|(_, own)| !own.received.is_empty() && own.received.contains(text))
            };
            if text.map_or(self.command.acts.contains(&Act::Fetches), |own| {
                !own.is_empty() && is_fetched(own)
            }) {
                self.act(Act::RunsDownload);
            }
            if let Some(text) = text {
                let is_python = text
                    .lines()
                    .next()
                    .is_some_and(|own| own.starts_with("#!") && own.contains("python"));
                self.script(
                    syntax.unwrap_or(if is_python { Syntax::Python } else { Syntax::Bash }),
                    text,
                );
            }
        }
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn text_of<'a>(node: Node, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

fn field<'a>(node: Node, name: &str, text: &'a str) -> &'a str {
    node.child_by_field_name(name).map_or("", |own| text_of(own, text))
}
