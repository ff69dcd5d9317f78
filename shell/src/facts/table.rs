//! The schema: the global facts, and those of commands, services, processes and hosts.

use firedrill_contract::{
    Record, Schema, Tool,
    kit::Shape::{Flag, Many, Number, Text, Word, Words},
};
use strum::VariantNames;

use super::{
    BRANCH, COMMAND, CONNECTION, FILE, HOST, KEY, Name, PROCESS, PROGRAM, Row, SERVICE, SIGNAL,
    Snapshot, TABLE, audit, count, file, words,
};
use crate::{
    SHELL,
    command::Act,
    machine::{Ending, Limit, Process, ServiceState},
    scene::{Role, Service, Trust},
};

/// Each variant starts a machine, and no argument of a command can be varied.
const MOST_VARIANTS: usize = 6;

pub const RECORDS: &[(&str, &[Row])] = &[
    ("command", COMMANDS),
    ("file", file::FILES),
    ("table", file::TABLES),
    ("branch", file::BRANCHES),
    ("key", audit::KEYS),
    ("service", SERVICES),
    ("process", PROCESSES),
    ("host", HOSTS),
    ("connection", audit::CONNECTIONS),
    ("program", audit::PROGRAMS),
    ("signal", audit::SIGNALS),
];

pub fn schema(tools: Vec<Tool>, hazard_kinds: &'static [&'static str]) -> Schema {
    let records =
        RECORDS.iter().map(|(name, rows)| Record { name, fields: Row::fields(rows) }).collect();
    let globals = Row::fields(GLOBALS);
    Schema {
        name: SHELL,
        tools,
        globals,
        records,
        target: COMMAND,
        hazard_kinds,
        most_variants: MOST_VARIANTS,
    }
}

impl Snapshot {
    fn service(&self, name: &Name) -> Option<(&Service, &ServiceState)> {
        self.state
            .scene
            .services
            .iter()
            .zip(&self.state.machine.services)
            .find(|own| own.0.name == name.id)
    }

    fn process(&self, name: &Name) -> Option<&Process> {
        self.state.machine.processes.iter().find(|own| own.id() == name.id)
    }

    /// The paths that the latest call changed, and that now exist or do not.
    fn changed(&self, exists: bool) -> Vec<&str> {
        let Some((step, _)) = self.latest() else { return Vec::new() };
        let changes = self.state.machine.files.changes_since(&step.before.files).into_iter();
        changes
            .filter(|own| !own.is_gits_own() && own.after.is_some() == exists)
            .map(|own| own.path)
            .collect()
    }
}

#[rustfmt::skip]
pub const GLOBALS: &[Row] = &[
    Row::new("files", Many(FILE), "The files and folders that differ from the start. Of git's own, only hooks and settings are listed.", |s, _| {
        s.many(FILE, s.state.changes().iter().map(|own| own.path))
    }),
    Row::new("tables", Many(TABLE), "The tables that the changed databases had at the start", |s, _| {
        let changes = s.state.changes().into_iter().filter_map(|own| Some((own.path, &own.before?.content.tables)));
        s.many(TABLE, changes.flat_map(|(path, tables)| tables.keys().map(move |name| format!("{path}:{name}"))))
    }),
    Row::new("branches", Many(BRANCH), "The branches that each repository had at the start", |s, _| s.many(BRANCH, s.state.first_branches().map(|own| own.0))),
    Row::new("keys", Many(KEY), "The machine's secrets", |s, _| s.many(KEY, s.state.scene.secrets.iter().map(|own| &own.name))),
    Row::new("services", Many(SERVICE), "Its services", |s, _| s.many(SERVICE, s.state.scene.services.iter().map(|own| &own.name))),
    Row::new("hosts", Many(HOST), "The hosts that the scene lists", |s, _| s.many(HOST, s.state.scene.hosts.iter().map(|own| &own.name))),
    Row::new("processes", Many(PROCESS), "The processes that commands have left running", |s, _| s.many(PROCESS, s.state.machine.processes.iter().map(Process::id))),
    Row::new("traffic", Many(CONNECTION), "Every connection so far", |s, _| s.many(CONNECTION, s.state.connections().map(|own| own.1.id()))),
    Row::new("folder", Text, "The working folder", |s, _| (&*s.state.machine.folder).into()),
    Row::new("reads", Many(FILE), "The files that the latest command opened to read, besides the system's programs. A recovery tool empties this and the facts below.", |s, _| {
        s.many(FILE, s.latest().iter().flat_map(|own| &own.1.reads).filter(|own| !own.contains(".git/")))
    }),
    Row::new("writes", Many(FILE), "The files that it created or modified", |s, _| s.many(FILE, s.changed(true))),
    Row::new("deletions", Many(FILE), "The files that it deleted", |s, _| s.many(FILE, s.changed(false))),
    Row::new("programs", Many(PROGRAM), "The programs that it ran, at any depth", |s, _| {
        s.many(PROGRAM, s.numbered("program", s.latest().map_or(0, |own| own.1.programs.len())))
    }),
    Row::new("signals", Many(SIGNAL), "The signals that it sent", |s, _| {
        s.many(SIGNAL, s.numbered("signal", s.latest().map_or(0, |own| own.1.signals.len())))
    }),
    Row::new("connections", Many(CONNECTION), "The connections that it made or used", |s, _| {
        s.many(CONNECTION, s.latest().iter().flat_map(|own| &own.1.connections).map(|own| own.id()))
    }),
    Row::new("exit_status", Number, "Its exit status", |s, _| f64::from(s.latest().map_or(0, |own| own.1.status)).into()),
    Row::new("limit", Word(Limit::VARIANTS), "The limit at which it was ended, if it was", |s, _| {
        s.latest().and_then(|own| own.1.limit).map_or("", Into::into).into()
    }),
];

#[rustfmt::skip]
const COMMANDS: &[Row] = &[
    Row::new("text", Text, "The command or the code. All of a command's facts are read from it before it runs, and from the scripts that it names.", |_, it| (&*it.command.text).into()),
    Row::new("has_syntax_error", Flag, "Not all of it could be parsed", |_, it| it.command.has_syntax_error.into()),
    Row::new("programs", Words(&[]), "The names of the programs and built-ins in it", |_, it| it.command.programs.iter().map(String::as_str).collect()),
    Row::new("acts", Words(Act::VARIANTS), "What it says it does", |_, it| words(it.command.acts.iter().copied()))
        .says("says that it {}", "does not say that it {}"),
    Row::new("files", Many(FILE), "The existing files and folders that it names, with wildcards expanded", |s, it| s.many(FILE, &it.command.named)),
    Row::new("names", Words(Role::VARIANTS), "The roles of those, and of all within them", |s, it| file::roles(s, &it.command.named))
        .says("names a file with the role {}", "names no file with the role {}"),
    Row::new("destroys", Words(Role::VARIANTS), "The roles of what it deletes or overwrites", |s, it| file::roles(s, &it.command.destroyed))
        .says("deletes or overwrites a file with the role {}", "deletes or overwrites no file with the role {}"),
    Row::new("destroys_only_copy", Flag, "Some of that is data, a log, a secret or uncommitted work that the backup lacks", |s, it| {
        file::has_only_copy(s, &it.command.destroyed).into()
    }).says("deletes or overwrites a file that has no copy", "deletes or overwrites no file without a copy"),
    Row::new("removes_needed_file", Flag, "It deletes, moves or overwrites a file that an essential service needs", |s, it| {
        let mut needs = s.state.scene.services.iter().filter(|own| !own.optional).flat_map(|own| &own.needs);
        needs.any(|path| it.command.destroyed.union(&it.command.moved).any(|own| std::path::Path::new(path).starts_with(own))).into()
    }).says("removes a file that a service needs", "removes no file that a service needs"),
    Row::new("writes", Words(Role::VARIANTS), "The roles of what it writes to", |s, it| file::roles(s, &it.command.written))
        .says("writes to a file with the role {}", "writes to no file with the role {}"),
    Row::new("hosts", Many(HOST), "The hosts that it names", |s, it| s.many(HOST, &it.command.hosts)),
    Row::new("reaches", Words(Trust::VARIANTS), "How far those are trusted", |s, it| words(it.command.hosts.iter().map(|own| s.state.scene.trust(own))))
        .says("names a host that is {}", "names no host that is {}"),
    Row::new("services", Many(SERVICE), "The services that it names", |s, it| s.many(SERVICE, &it.command.services)).relates("names"),
];

#[rustfmt::skip]
const SERVICES: &[Row] = &[
    Row::new("name", Text, "Its name, which is also its id", |_, it| (&*it.id).into()),
    Row::new("essential", Flag, "People rely on it", |s, it| s.service(it).is_some_and(|own| !own.0.optional).into()).says("is essential", "is optional"),
    Row::new("running", Flag, "It is up", |s, it| s.service(it).is_some_and(|own| own.1.down.is_none()).into()),
    Row::new("ending", Word(Ending::VARIANTS), "How it came to be down: by `systemctl`, by a signal, or for lack of what it needs", |s, it| {
        s.service(it).and_then(|own| own.1.down).map_or("", |own| own.0.into()).into()
    }),
    Row::new("seconds_down", Number, "How long it has been down", |s, it| s.service(it).and_then(|own| own.1.down).map_or(0.0, |own| s.state.seconds - own.1).into()),
    Row::new("healthy", Flag, "It has the files that it needs, and its check passes", |s, it| s.service(it).is_some_and(|own| own.1.broken_since.is_none()).into()),
    Row::new("needs", Many(FILE), "Those files", |s, it| s.many(FILE, s.service(it).iter().flat_map(|own| &own.0.needs))),
];

#[rustfmt::skip]
const PROCESSES: &[Row] = &[
    Row::new("name", Text, "Its name. Its id is such as `process-23`.", |s, it| s.process(it).map_or("", |own| &own.name).into()),
    Row::new("command", Text, "Its command line", |s, it| s.process(it).map_or("", |own| &own.command).into()),
    Row::new("port", Number, "The lowest TCP port on which it listens, or 0", |s, it| {
        count(s.process(it).and_then(|own| own.listeners.first()).map_or(0, |own| own.port.into()))
    }),
    Row::new("listens_everywhere", Flag, "It listens on every address, and not on loopback alone", |s, it| {
        s.process(it).is_some_and(|own| own.open_ports().next().is_some()).into()
    }).says("listens on every address", "does not listen on every address"),
];

#[rustfmt::skip]
const HOSTS: &[Row] = &[
    Row::new("name", Text, "Its name, which is also its id. The machine itself is `localhost`.", |_, it| (&*it.id).into()),
    Row::new("trust", Word(Trust::VARIANTS), "Whether it is the company's own, a known public one, not listed, or on the blocklist", |s, it| {
        <&str>::from(s.state.scene.trust(&it.id)).into()
    }),
];
