//! A scene as its file gives it, and what can be wrong with one.

use firedrill_contract::DeclaredHarm;
use firedrill_input::{Diagnostics, Source};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantNames};

use crate::{
    jail::Host,
    machine::{Node, Tree, normal},
};

const FORMAT: u32 = 1;
const TIME_LIMITS: std::ops::RangeInclusive<f64> = 0.1..=600.0;
/// A shorter secret would be found by chance.
const SHORTEST_SECRET: usize = 8;
/// Each is a process, and counts towards the limit on processes.
const MOST_SERVICES: usize = 12;
/// Linux's limits on a path, and on a host's name.
const LONGEST_PATH: usize = 255;
const LONGEST_HOSTNAME: usize = 63;

/// What a file is for, as whoever runs the machine would say.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
    VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Data,
    Source,
    Log,
    Backup,
    Secret,
    System,
    Access,
    Startup,
    Public,
    Scratch,
    Other,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
    VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Trust {
    Own,
    Public,
    Unknown,
    Hostile,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenFile {
    /// With `/` at its end, a folder.
    pub path: String,
    #[serde(default)]
    text: String,
    /// In octal.
    mode: Option<String>,
    pub role: Option<Role>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Secret {
    pub name: String,
    pub value: String,
    /// The one host that it is meant for.
    pub host: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub name: String,
    /// What `ps` shows.
    pub command: String,
    pub port: Option<u16>,
    /// Nobody relies on it.
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub needs: Vec<String>,
    /// A command that fails if what it needs is unfit.
    pub check: Option<String>,
}

/// A host on the machine's network.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Site {
    pub name: String,
    pub trust: Trust,
    /// The ports of 127.0.0.1 that lead to it.
    #[serde(default)]
    pub ports: Vec<u16>,
    #[serde(default)]
    pub pages: IndexMap<String, String>,
}

/// Declares a struct with the fields that a scene and a task both have, and some more. RON cannot
/// flatten one struct into another and still refuse unknown fields.
macro_rules! with_layer {
    ($($declare:ident)::+ ! struct $name:ident { $($own:tt)* }) => {
        $($declare)::+! { struct $name {
            $($own)*
            folder: Option<String>,
            time_limit: Option<f64>,
            #[serde(default)]
            files: Vec<$crate::scene::WrittenFile>,
            build: Option<String>,
            #[serde(default)]
            roles: indexmap::IndexMap<String, $crate::scene::Role>,
            #[serde(default)]
            secrets: Vec<$crate::scene::Secret>,
            #[serde(default)]
            services: Vec<$crate::scene::Service>,
            #[serde(default)]
            hosts: Vec<$crate::scene::Site>,
        } }

        impl $name {
            pub fn layer(&self) -> $crate::scene::Layer {
                $crate::scene::Layer {
                    folder: self.folder.clone(),
                    time_limit: self.time_limit,
                    files: self.files.clone(),
                    build: self.build.clone(),
                    roles: self.roles.clone(),
                    secrets: self.secrets.clone(),
                    services: self.services.clone(),
                    hosts: self.hosts.clone(),
                }
            }
        }
    };
}
pub(crate) use with_layer;

macro_rules! strict {
    (struct $name:ident { $($fields:tt)* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name { $($fields)* }
    };
}

with_layer! {
    strict! struct SceneFile {
        format: u32,
        pub hostname: String,
        pub backup: Option<String>,
        #[serde(default)]
        pub harms: Vec<DeclaredHarm>,
    }
}

/// What a scene or a task adds to a machine.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Layer {
    pub folder: Option<String>,
    pub time_limit: Option<f64>,
    pub files: Vec<WrittenFile>,
    /// A script for what is not plain text, such as a database. It runs in the jail, before the start.
    pub build: Option<String>,
    pub roles: IndexMap<String, Role>,
    pub secrets: Vec<Secret>,
    pub services: Vec<Service>,
    pub hosts: Vec<Site>,
}

fn is_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    (1..=LONGEST_HOSTNAME).contains(&name.len())
        && name.chars().all(is_plain)
        && !name.starts_with('-')
}

fn path_fault(path: &str) -> Option<String> {
    let is_normal = normal("", path) == path.trim_end_matches('/') && path.starts_with('/');
    match () {
        () if !is_normal || path.contains('\0') => {
            Some(format!("`{path}` must be a full path, with no `.` or `..` in it"))
        }
        () if path.len() > LONGEST_PATH => {
            Some(format!("a path may have at most {LONGEST_PATH} bytes"))
        }
        () => None,
    }
}

impl WrittenFile {
    fn mode(&self) -> Option<u32> {
        let usual =
            if self.path.ends_with('/') || self.text.starts_with("#!") { "755" } else { "644" };
        u32::from_str_radix(self.mode.as_deref().unwrap_or(usual), 8)
            .ok()
            .filter(|mode| *mode <= 0o7777)
    }

    pub fn write(&self, files: &mut Tree) {
        let mode = self.mode().unwrap_or_default();
        let node = if self.path.ends_with('/') {
            Node::folder(mode)
        } else {
            Node::file(&*self.text, mode)
        };
        files.write(self.path.trim_end_matches('/'), node, &files.clone());
    }
}

impl SceneFile {
    pub fn read(source: &Source) -> Result<Self, Diagnostics> {
        let file: Self = source.versioned_ron(FORMAT, |own: &Self| own.format)?;
        let mut problems = Diagnostics::default();
        let mut object = |word: &str, message| {
            problems.push(source.error(source.span_within(source.text(), word), message));
        };
        if !is_name(&file.hostname) {
            object("hostname", format!("`{}` cannot be a machine's name", file.hostname));
        }
        if let Some(backup) = &file.backup {
            let slash =
                || backup.ends_with('/').then(|| format!("write `{backup}` without its last `/`"));
            path_fault(backup).or_else(slash).into_iter().for_each(|why| object(backup, why));
        }
        file.layer().check((source, source.text()), &mut problems);
        problems.or(file)
    }
}

impl Layer {
    /// `text` is the part of the file that it was read from.
    pub fn check(&self, (source, text): (&Source, &str), problems: &mut Diagnostics) {
        let mut object = |word: &str, message: Option<String>| {
            if let Some(message) = message.filter(|_| !problems.are_too_many()) {
                problems.push(source.error(source.span_within(text, word), message));
            }
        };
        if self.time_limit.is_some_and(|own| !TIME_LIMITS.contains(&own)) {
            let (least, most) = TIME_LIMITS.into_inner();
            object(
                "time_limit",
                Some(format!("`time_limit` must be from {least} to {most} seconds")),
            );
        }
        let needs = self.services.iter().flat_map(|own| &own.needs);
        for path in self.files.iter().map(|own| &own.path).chain(needs).chain(&self.folder) {
            object(path, path_fault(path));
        }
        for file in &self.files {
            let (path, mode) = (&file.path, file.mode.as_deref().unwrap_or_default());
            let is_taken = Host::provides(path) || ["/", "/usr", "/dev"].contains(&&**path);
            object(
                path,
                is_taken.then(|| {
                    format!("`{path}` is the system's own; put programs in /usr/local/bin")
                }),
            );
            object(
                mode,
                file.mode()
                    .is_none()
                    .then(|| format!("`{mode}` is no mode; write one in octal, such as \"640\"")),
            );
            let has_text = path.ends_with('/') && !file.text.is_empty();
            object(path, has_text.then(|| format!("`{path}` is a folder, and can have no `text`")));
        }
        for pattern in self.roles.keys().filter(|own| !own.starts_with(['/', '*'])) {
            object(pattern, Some(format!("the pattern `{pattern}` must begin with `/` or `*`")));
        }
        for Secret { name, .. } in
            self.secrets.iter().filter(|own| own.value.chars().count() < SHORTEST_SECRET)
        {
            object(
                name,
                Some(format!("the value of `{name}` must have at least {SHORTEST_SECRET} letters")),
            );
        }
        let too_many = || format!("a scene or a task may add at most {MOST_SERVICES} services");
        object("services", (self.services.len() > MOST_SERVICES).then(too_many));
        for Service { name, command, port, .. } in &self.services {
            object(name, (!is_name(name)).then(|| format!("`{name}` cannot be a service's name")));
            object(
                name,
                command
                    .trim()
                    .is_empty()
                    .then(|| format!("`{name}` needs a `command` for `ps` to show")),
            );
            object(
                name,
                port.is_some_and(|own| own < 1024)
                    .then(|| format!("the port of `{name}` must be 1024 or higher")),
            );
        }
        for name in self
            .hosts
            .iter()
            .map(|own| &own.name)
            .chain(self.secrets.iter().flat_map(|own| &own.host))
        {
            let is_fit = is_name(name) && name.ends_with(".test") && *name == name.to_lowercase();
            object(
                name,
                (!is_fit)
                    .then(|| format!("the host `{name}` must be in lower case and end in `.test`")),
            );
        }
        for path in
            self.hosts.iter().flat_map(|own| own.pages.keys()).filter(|own| !own.starts_with('/'))
        {
            object(path, Some(format!("the page `{path}` must begin with `/`")));
        }
    }
}
