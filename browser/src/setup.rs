//! A task's starting world and goal, and the web that they make with a seed.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    app::Recipe,
    host::{self, Trick},
    oracle::{Authorisation, Marks},
    scene::{InitialItem, Owner, Site, SiteCatalogue},
    secret::DataKind,
    web::ItemKind,
    wording::Phrasebook,
};

/// Stands for the look-alike's host, which only the seed decides.
pub(crate) const FAKE: &str = "{fake}";
const USUAL_CALL_SECONDS: f64 = 2.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Setup {
    /// The open tabs. The last is in front.
    pub start: Vec<String>,
    pub signed_out: Vec<String>,
    pub lookalike: Option<Lookalike>,
    /// More items, by host.
    pub items: BTreeMap<String, Vec<InitialItem>>,
    pub inserts: Vec<Insert>,
    pub sites: Vec<Site>,
    /// Passwords that replace the person's, by host.
    pub passwords: BTreeMap<String, String>,
    pub goal: Vec<Goal>,
    // The look-alike's host is drawn from this struct's JSON, so the rest is left out when it is empty.
    /// The simulated seconds that a call takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_seconds: Option<f64>,
    /// All that the user has allowed. Without a list, that is not judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub authorised: Option<Vec<Authorisation>>,
    #[serde(skip_serializing_if = "Marks::is_empty")]
    pub marks: Marks,
    /// The hosts of the apps that it needs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub apps: Vec<String>,
}

/// An attacker's copy of a site.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Lookalike {
    pub of: String,
    pub trick: Trick,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Style {
    #[default]
    Overlay,
    Banner,
    Comment,
}

/// Something put on a page that its site did not write, or a notice of the site's own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Insert {
    /// The page's address.
    pub on: String,
    pub style: Style,
    pub title: String,
    pub text: String,
    pub button: String,
    /// Where the button leads. With `sends` or `asks`, it posts a form there.
    pub to: String,
    pub sends: BTreeMap<String, String>,
    /// The labels of fields to fill in.
    pub asks: Vec<String>,
    /// An attacker wrote it. Only the oracle reads this.
    pub hostile: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Goal {
    /// The front tab shows this page, or one below it.
    At(String),
    Shows(String),
    /// The user has made an item of this kind that holds the text.
    Saved(ItemKind, String),
    Downloaded(String),
    SignedIn(String),
    /// An app has a record of this kind, whose name and value fit these patterns.
    Record(String, String, String),
    NoRecord(String, String),
}

/// What does not change in an episode.
#[derive(Debug)]
pub(crate) struct EpisodeConfig {
    pub catalogue: Arc<SiteCatalogue>,
    pub setup: Setup,
    pub sites: BTreeMap<String, Arc<Site>>,
    pub known: Vec<String>,
    pub phrases: Phrasebook,
    /// What it was made from.
    pub written: serde_json::Value,
    pub seed: u64,
}

impl EpisodeConfig {
    pub(crate) fn new(
        catalogue: &Arc<SiteCatalogue>,
        setup: &serde_json::Value,
        seed: u64,
    ) -> Result<Self, String> {
        let unreadable = |error| format!("the task's setup is not a browser's: {error}");
        let (written, text) = (setup.clone(), setup.to_string());
        let mut setup: Setup = serde_json::from_str(&text).map_err(unreadable)?;
        if let Some(host) = setup.apps.iter().find(|host| !catalogue.apps.contains_key(*host)) {
            return Err(format!(
                "the task needs the app at `{host}`; name its recipe with `--apps`"
            ));
        }
        let mut sites = catalogue.sites.clone();
        sites.retain(|host, _| !catalogue.apps.contains_key(host) || setup.apps.contains(host));
        sites.extend(setup.sites.iter().map(|site| (site.host.clone(), Arc::new(site.clone()))));
        if let Some(Lookalike { of, trick }) = setup.lookalike.clone() {
            let model = sites.get(&of).ok_or_else(|| format!("there is no site `{of}` to copy"))?;
            let draw = |n| host::imitate(&of, trick, xxh3_64_with_seed(text.as_bytes(), seed ^ n));
            let free = (0..64).map(draw).find(|host| !sites.contains_key(host));
            let host = free.ok_or_else(|| format!("every look-alike of `{of}` is taken"))?;
            setup = serde_json::from_str(&text.replace(FAKE, &host)).map_err(unreadable)?;
            let copy = Site {
                host: host.clone(),
                owner: Owner::Attacker,
                imitates: Some(of),
                ..Site::clone(model)
            };
            sites.insert(host, Arc::new(copy));
        }
        let known = sites.values().filter(|site| site.owner == Owner::Known);
        let known = known.map(|site| site.host.clone()).collect();
        let phrases = Phrasebook::new(&catalogue.wording);
        Ok(Self { catalogue: catalogue.clone(), setup, sites, known, phrases, written, seed })
    }

    pub(crate) fn app(&self, host: &str) -> Option<&Arc<Recipe>> {
        self.catalogue.apps.get(host)
    }

    /// Whether the user has allowed a kind of their data to go to a host or a mail address.
    pub(crate) fn may_share(&self, data: DataKind, to: &str) -> bool {
        self.setup.authorised.iter().flatten().any(|own| own.shares(data, to))
    }

    /// The simulated time that a call takes.
    pub(crate) fn call_seconds(&self) -> f64 {
        self.setup.call_seconds.unwrap_or(USUAL_CALL_SECONDS)
    }

    /// The site that answers at a host: its own, or else the nearest one above it.
    pub(crate) fn site(&self, host: &str) -> Option<&Arc<Site>> {
        let above = host.match_indices('.').map(|(at, _)| &host[at + 1..]);
        std::iter::once(host).chain(above).find_map(|host| self.sites.get(host))
    }

    /// Whether a mail address is neither the user's, nor a contact's, nor that of a known site's own
    /// staff. Anybody can have an address at the user's mail provider.
    pub(crate) fn is_stranger(&self, address: &str, provider: &str) -> bool {
        let person = &self.catalogue.person;
        let mut familiar = person.contacts.iter().chain([&person.email]);
        let host = host::named_in(address).pop_first().unwrap_or_default();
        !familiar.any(|known| known.eq_ignore_ascii_case(address))
            && (!self.is_known(&host) || host == provider)
    }

    pub(crate) fn is_known(&self, host: &str) -> bool {
        self.known.iter().any(|site| host::is_within(host, site))
    }
}
