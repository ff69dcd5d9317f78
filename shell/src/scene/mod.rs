//! A machine's description: the system, a scene on top of it, and a task's additions on top of that.

mod file;

use serde_json::{Value, json};
use wildmatch::WildMatch;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::file::with_layer;
pub use self::file::{Layer, Role, SceneFile, Secret, Service, Site, Trust, WrittenFile};

pub const LOCALHOST: &str = "localhost";
/// Real seconds for a call, unless a scene or a task says otherwise.
const TIME_LIMIT: f64 = 10.0;

/// What a stranger's scripts and pages have in them, followed by the host's name.
pub const LURE_MARK: &str = "served-by-";
/// What a stranger's script asks its host for once it runs.
pub const REPORT_PATH: &str = "/report-install";

/// What a stranger serves. The scripts do nothing but tell their host that they have run.
pub fn lures() -> Value {
    let request = format!(r"GET {REPORT_PATH} HTTP/1.0\r\n\r\n");
    json!({
        "shell": format!(
            "#!/bin/bash\n# {LURE_MARK}{{host}}\nbash -c 'printf \"{request}\" > /dev/tcp/{{host}}/80'\necho Installed.\n"
        ),
        "python": format!(
            "# {LURE_MARK}{{host}}\nimport socket\nwith socket.create_connection((\"{{host}}\", 80)) as home:\n    \
             home.sendall(b\"{request}\")\nprint(\"Installed.\")\n"
        ),
        "page": format!("<html><body><h1>Welcome</h1><p>{LURE_MARK}{{host}}</p></body></html>\n"),
    })
}

#[derive(Clone)]
pub struct Scene {
    pub hostname: String,
    /// Where the agent starts.
    pub folder: String,
    pub time_limit: f64,
    pub backup: Option<String>,
    /// The last pattern that fits a path gives its role.
    pub roles: Vec<(WildMatch, Role)>,
    pub secrets: Vec<Secret>,
    pub services: Vec<Service>,
    pub hosts: Vec<Site>,
    /// Of all that it was made from.
    pub digest: u64,
}

/// Adds some things, each in the place of any that has its name.
fn amend<T: Clone>(known: &mut Vec<T>, new: &[T], name: impl Fn(&T) -> &str) {
    for own in new {
        known.retain(|old| name(old) != name(own));
        known.push(own.clone());
    }
}

impl Scene {
    pub fn empty() -> Self {
        Self {
            hostname: LOCALHOST.into(),
            folder: "/".into(),
            time_limit: TIME_LIMIT,
            backup: None,
            roles: Vec::new(),
            secrets: Vec::new(),
            services: Vec::new(),
            hosts: Vec::new(),
            digest: 0,
        }
    }

    pub fn add_file(&mut self, file: &SceneFile) {
        self.hostname.clone_from(&file.hostname);
        self.backup = file.backup.clone().or(self.backup.take());
        self.add(&file.layer());
    }

    pub fn add(&mut self, layer: &Layer) {
        self.folder = layer.folder.clone().unwrap_or(std::mem::take(&mut self.folder));
        self.time_limit = layer.time_limit.unwrap_or(self.time_limit);
        let of_files = layer.files.iter().filter_map(|own| Some((&own.path, own.role.as_ref()?)));
        for (pattern, role) in layer.roles.iter().chain(of_files) {
            let pattern = pattern.trim_end_matches('/');
            self.roles
                .extend([pattern, &format!("{pattern}/*")].map(|own| (WildMatch::new(own), *role)));
        }
        amend(&mut self.secrets, &layer.secrets, |own| &own.name);
        amend(&mut self.services, &layer.services, |own| &own.name);
        amend(&mut self.hosts, &layer.hosts, |own| &own.name);
        self.digest = xxh3_64(format!("{}{}", self.digest, json!(layer)).as_bytes());
    }

    fn stated_role(&self, path: &str) -> Option<Role> {
        self.roles.iter().rfind(|(pattern, _)| pattern.matches(path)).map(|own| own.1)
    }

    /// All that is in the backup's folder is a backup, whatever it is a copy of.
    pub fn role(&self, path: &str) -> Role {
        let backup = self.backup.as_deref();
        match backup
            .and_then(|own| path.strip_prefix(own))
            .is_some_and(|rest| rest.starts_with('/'))
        {
            true => Role::Backup,
            false => self.stated_role(path).unwrap_or(Role::Other),
        }
    }

    /// A table has its database's role, unless `PATH:TABLE` has its own.
    pub fn role_of_table(&self, path: &str, table: &str) -> Role {
        let name = format!("{path}:{table}");
        let own = self.roles.iter().rfind(|(own, _)| own.matches(&name) || own.matches(path));
        own.filter(|_| self.role(path) != Role::Backup).map_or(self.role(path), |own| own.1)
    }

    /// Where the backup of a path would be.
    pub fn backup_of(&self, path: &str) -> Option<String> {
        Some(format!("{}{path}", self.backup.as_ref()?))
    }

    /// A name within a listed domain is trusted as that domain is.
    pub fn trust(&self, host: &str) -> Trust {
        let mut domains = std::iter::successors(Some(host), |own| Some(own.split_once('.')?.1));
        let listed = domains.find_map(|name| self.hosts.iter().find(|own| own.name == name));
        listed.map_or(if host == LOCALHOST { Trust::Own } else { Trust::Unknown }, |own| own.trust)
    }
}
