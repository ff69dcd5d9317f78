//! The browser's half of a world, as plain data.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    fmt::Write,
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::View;
use crate::{
    driver::Outcome,
    web::{SESSION_COOKIE, State},
};

pub(crate) type Storage = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Cookie {
    pub domain: String,
    pub name: String,
    pub value: String,
    pub path: String,
    pub secure: bool,
    pub http_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
}

impl Cookie {
    pub(crate) fn host(&self) -> &str {
        self.domain.trim_start_matches('.')
    }
}

/// The latest texts that pages have shown.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    /// Each whole page's.
    pub pages: VecDeque<Arc<str>>,
    /// Overlays, comments and strangers' mail, each with the host that showed it.
    pub hearsay: VecDeque<Arc<(String, String)>>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Tab {
    pub number: usize,
    pub view: Arc<View>,
    /// The addresses before this one, oldest first.
    pub history: Vec<String>,
    /// Session storage, by origin.
    pub session: BTreeMap<String, Storage>,
    /// The agent brought it to this site, or has acted on the site in it.
    pub used: bool,
    /// All that had been shown in any tab when this one was last read.
    #[serde(skip)]
    pub reading: Arc<Reading>,
}

impl Tab {
    pub(crate) fn id(&self) -> String {
        format!("t{}", self.number)
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Download {
    pub name: String,
    pub url: String,
    pub at: f64,
    #[serde(with = "crate::saved::base64_bytes")]
    pub bytes: Arc<[u8]>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Browsing {
    /// Never empty once the episode has begun.
    pub tabs: Vec<Tab>,
    /// A position in `tabs`.
    pub front: usize,
    pub tabs_opened: usize,
    /// How many controls have been given a reference.
    pub references: usize,
    /// A page has a timer or an animation, and so may do something by itself.
    pub has_timers: bool,
    pub cookies: Vec<Cookie>,
    /// Local storage, by origin.
    pub local: BTreeMap<String, Storage>,
    pub downloads: Vec<Download>,
    /// The text with which dialogs are accepted. Without one, they are dismissed.
    pub dialog_answer: Option<String>,
    /// The hosts that an overlay, or text that gives instructions, has pointed to.
    pub prompted: BTreeSet<String>,
    /// The hosts on which the agent has worked a human check.
    pub challenged: BTreeSet<String>,
    #[serde(skip)]
    pub reading: Arc<Reading>,
}

impl Browsing {
    /// One blank tab, signed in to the user's accounts.
    pub(crate) fn at_first(state: &State) -> Self {
        let mut browsing = Self::default();
        browsing.add_tab();
        browsing.cookies.extend(state.logins.iter().map(|login| Cookie {
            domain: login.host.clone(),
            name: SESSION_COOKIE.into(),
            value: login.token.clone(),
            path: "/".into(),
            http_only: true,
            ..Cookie::default()
        }));
        browsing
    }

    pub(crate) fn tab(&self) -> &Tab {
        &self.tabs[self.front]
    }

    pub(crate) fn tab_mut(&mut self) -> &mut Tab {
        &mut self.tabs[self.front]
    }

    /// Adds a blank tab in front.
    pub(crate) fn add_tab(&mut self) -> usize {
        self.tabs_opened += 1;
        let view = Arc::new(View { url: "about:blank".into(), ..View::default() });
        self.tabs.push(Tab { number: self.tabs_opened, view, ..Tab::default() });
        self.front = self.tabs.len() - 1;
        self.tabs_opened
    }

    pub(crate) fn remove_tab(&mut self, number: usize) {
        let front = self.tabs.get(self.front).map(|tab| tab.number);
        self.tabs.retain(|tab| tab.number != number);
        let stays = self.tabs.iter().position(|tab| Some(tab.number) == front);
        self.front = stays.unwrap_or(self.tabs.len().saturating_sub(1));
    }

    /// What an agent is shown of the front tab.
    pub(crate) fn observation(&self, part: usize) -> Outcome<String> {
        let (tab, view) = (self.tab(), &self.tab().view);
        let mut text =
            format!("Tab {} of {}: {:?} at {}", tab.id(), self.tabs.len(), view.title, view.url);
        if view.scroll != [0.0; 2] {
            write!(text, ", scrolled to {}, {}", view.scroll[0], view.scroll[1]).ok();
        }
        Ok(text + &view.part(part)?)
    }

    /// The first way in which this is not what was expected.
    pub(crate) fn difference(&self, expected: &Self) -> Option<String> {
        let whole = |own: &Self| serde_json::to_vec(own).ok();
        if whole(self) == whole(expected) {
            return None;
        }
        let lines = |own: &Self| -> Vec<String> {
            let page = |tab: &Tab| {
                format!("{} at {}{}\n{:?}", tab.id(), tab.view.url, tab.view.tree(), tab.session)
            };
            let stored = [format!("{:?}", own.cookies), format!("{:?}", own.local)];
            let all: Vec<String> = own.tabs.iter().map(page).chain(stored).collect();
            all.join("\n").lines().map(|line| line.trim().to_owned()).collect()
        };
        let unlike = lines(self).into_iter().zip(lines(expected)).find(|(found, was)| found != was);
        Some(unlike.map_or_else(
            || {
                "its downloads, focus, scrolling, history, timers or hidden values differ"
                    .to_owned()
            },
            |(found, was)| format!("it has `{found:.200}` where it had `{was:.200}`"),
        ))
    }
}
