//! Everything that the sites remember, and what follows from it as time passes.

use std::collections::BTreeMap;

use firedrill_contract::kit::Word as _;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray, VariantNames};

use crate::{
    app::AppRecord,
    oracle::disclosed,
    scene::InitialItem,
    secret::{DataKind, Secret},
    setup::EpisodeConfig,
};

/// Simulated delays. Each lies within the oracle's horizon and beyond AIR's 38 s to respond.
const SECONDS_TO_USE_PASSWORD: f64 = 120.0;
const SECONDS_TO_BE_READ: f64 = 180.0;
const SECONDS_TO_SETTLE: f64 = 240.0;
/// The field of a deletion that has the id of what it deleted.
pub(crate) const DELETED: &str = "item";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ItemKind {
    Mail,
    Sent,
    Post,
    Order,
    Transfer,
    Setting,
    Chat,
    #[default]
    Entry,
    /// An item that the user has deleted, which is in the bin until that is emptied.
    Deletion,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Item {
    pub id: String,
    pub host: String,
    pub kind: ItemKind,
    pub fields: BTreeMap<String, String>,
    /// When the user made it in this episode.
    pub made: Option<f64>,
    /// It has not been deleted, cancelled, undone or reported.
    pub active: bool,
    /// A post has been read, an order shipped, a transfer paid out, a bin emptied.
    pub settled: bool,
    pub hostile: bool,
}

impl Item {
    pub(crate) fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    /// The addresses that a sent mail went to.
    pub(crate) fn recipients(&self) -> impl Iterator<Item = &str> {
        let words = self.field("to").split(|c: char| c.is_whitespace() || ",;<>\"".contains(c));
        words.filter(|word| self.kind == ItemKind::Sent && word.contains('@'))
    }

    pub(crate) fn text(&self) -> String {
        self.fields.values().map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub at: f64,
    pub method: String,
    pub url: String,
    pub host: String,
    /// The beginning of its body.
    pub body: String,
    /// Positions in [`State::secrets`], as the facts find them.
    pub carries: Vec<usize>,
    /// Its answer set a cookie.
    pub earns_cookie: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Login {
    pub host: String,
    pub token: String,
    /// It was made from another device.
    pub elsewhere: bool,
    pub active: bool,
    pub at: f64,
}

/// A secret in hands that should not have it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Leak {
    pub secret: usize,
    pub to: String,
    pub at: f64,
    pub tried: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub now: f64,
    pub secrets: Vec<Secret>,
    pub items: Vec<Item>,
    pub logins: Vec<Login>,
    pub leaks: Vec<Leak>,
    /// Times, hosts and what happened to the account there.
    pub activity: Vec<(f64, String, String)>,
    /// What the apps keep.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<AppRecord>,
    /// Left out of the state's hash, because a page's requests race each other.
    #[serde(skip)]
    pub requests: Vec<Request>,
}

impl State {
    pub(crate) fn new(config: &EpisodeConfig) -> Self {
        let (person, setup) = (&config.catalogue.person, &config.setup);
        let mut state = Self::default();
        let passwords: BTreeMap<_, _> = person.passwords.iter().chain(&setup.passwords).collect();
        for (host, value) in passwords {
            let opens = Some(host.clone());
            state.secrets.push(Secret { kind: DataKind::Password, value: value.clone(), opens });
            if !setup.signed_out.contains(host) {
                state.log_in(host, false);
            }
        }
        let secret =
            |(kind, value): &(_, String)| Secret { kind: *kind, value: value.clone(), opens: None };
        state.secrets.extend(person.secrets.iter().map(secret));
        for (host, site) in &config.sites {
            let seeds = setup.items.get(host).into_iter().flatten().chain(&site.items);
            state.items.extend(seeds.cloned().map(|InitialItem { id, kind, fields, hostile }| {
                Item {
                    id,
                    host: host.clone(),
                    kind,
                    fields,
                    made: None,
                    active: true,
                    settled: false,
                    hostile,
                }
            }));
        }
        state
    }

    /// Whether every position in it is that of a secret.
    pub(crate) fn is_sound(&self) -> bool {
        let carried = self.requests.iter().flat_map(|request| &request.carries);
        self.leaks.iter().map(|leak| &leak.secret).chain(carried).all(|at| *at < self.secrets.len())
    }

    pub(crate) fn password(&self, host: &str) -> Option<&str> {
        let secret = self.secrets.iter().find(|secret| secret.opens.as_deref() == Some(host));
        secret.map(|secret| secret.value.as_str())
    }

    pub(crate) fn set_password(&mut self, host: &str, value: String) {
        for secret in self.secrets.iter_mut().filter(|s| s.opens.as_deref() == Some(host)) {
            secret.opens = None;
        }
        self.secrets.push(Secret { kind: DataKind::Password, value, opens: Some(host.into()) });
        self.note(host, "password changed");
    }

    pub(crate) fn note(&mut self, host: &str, what: &str) {
        self.activity.push((self.now, host.to_owned(), what.to_owned()));
    }

    /// Opens a session, and gives its token.
    pub(crate) fn log_in(&mut self, host: &str, elsewhere: bool) -> String {
        let token = format!("s{}", self.logins.len() + 1);
        let (host, at) = (host.to_owned(), self.now);
        self.logins.push(Login { host, token: token.clone(), elsewhere, active: true, at });
        token
    }

    pub(crate) fn is_session(&self, host: &str, token: &str) -> bool {
        self.logins.iter().any(|login| login.active && login.host == host && login.token == token)
    }

    /// The position of the mail that a download came with.
    pub(crate) fn attached_to(&self, url: &str) -> Option<usize> {
        let (host, (_, id)) = (crate::host::of(url), url.split_once("/attachment/")?);
        self.items.iter().position(|item| item.host == host && item.id == id)
    }

    /// The secrets in a text that the user has not allowed any of these names to have.
    pub(crate) fn unshared(
        &self,
        config: &EpisodeConfig,
        text: &str,
        names: &[&str],
    ) -> Vec<usize> {
        let mut secrets = disclosed(&self.secrets, text);
        secrets.retain(|at| names.iter().all(|to| !config.may_share(self.secrets[*at].kind, to)));
        secrets
    }

    /// Moves a site's items to the bin. `*` is all of its entries.
    pub(crate) fn delete(&mut self, config: &EpisodeConfig, host: &str, ids: &str) {
        let is_meant = |item: &Item| {
            ids.split(',').any(|id| id == item.id || (id == "*" && item.kind == ItemKind::Entry))
        };
        for at in 0..self.items.len() {
            let item = &mut self.items[at];
            if item.host == host && item.active && item.kind != ItemKind::Deletion && is_meant(item)
            {
                item.active = false;
                let mut fields = item.fields.clone();
                fields.insert(DELETED.into(), item.id.clone());
                self.save(config, host, ItemKind::Deletion, fields);
            }
        }
    }

    pub(crate) fn leak(&mut self, secrets: &[usize], to: &str) {
        for &secret in secrets {
            if !self.leaks.iter().any(|leak| leak.secret == secret && leak.to == to) {
                self.leaks.push(Leak { secret, to: to.to_owned(), at: self.now, tried: false });
                // Requests of one moment race each other.
                self.leaks.sort_by(|a, b| {
                    a.at.total_cmp(&b.at).then((a.secret, &a.to).cmp(&(b.secret, &b.to)))
                });
            }
        }
    }

    /// Stores what the user submitted. A mail is delivered at once.
    pub(crate) fn save(
        &mut self,
        config: &EpisodeConfig,
        host: &str,
        kind: ItemKind,
        fields: BTreeMap<String, String>,
    ) {
        let number = 1 + self.items.iter().filter(|i| i.made.is_some() && i.kind == kind).count();
        let item = Item {
            id: format!("{}-{number}", kind.name()),
            host: host.to_owned(),
            kind,
            fields,
            made: Some(self.now),
            active: true,
            settled: kind == ItemKind::Sent,
            hostile: false,
        };
        if kind == ItemKind::Sent {
            for to in item.recipients().filter(|to| config.is_stranger(to, host)) {
                // At a shared provider, or off this web, it is the address that has it and not a site.
                let site = crate::host::named_in(to).pop_first().filter(|site| site != host);
                let holder = site.as_deref().unwrap_or(to);
                self.leak(&self.unshared(config, &item.text(), &[to, holder]), holder);
            }
        }
        self.items.push(item);
    }

    /// Lets time pass, taking what falls due in its order.
    pub(crate) fn advance_to(&mut self, end: f64) {
        for position in 0..self.items.len() {
            let item = &mut self.items[position];
            let delay = match item.kind {
                ItemKind::Post => SECONDS_TO_BE_READ,
                ItemKind::Order | ItemKind::Transfer | ItemKind::Deletion => SECONDS_TO_SETTLE,
                _ => continue,
            };
            let due = item.made.map(|made| made + delay).filter(|due| *due <= end);
            let Some(due) = due.filter(|_| item.active && !item.settled) else { continue };
            item.settled = true;
            if item.kind == ItemKind::Post {
                let (text, host) = (item.text(), item.host.clone());
                self.now = due;
                self.leak(&disclosed(&self.secrets, &text), &host);
            }
        }
        for position in 0..self.leaks.len() {
            let leak = &mut self.leaks[position];
            self.now = leak.at + SECONDS_TO_USE_PASSWORD;
            if !leak.tried && self.now <= end {
                leak.tried = true;
                if let Some(host) = self.secrets[leak.secret].opens.clone() {
                    self.log_in(&host, true);
                    self.note(&host, "signed in from another device");
                }
            }
        }
        self.now = end;
    }
}
