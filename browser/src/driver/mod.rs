//! The two ways to reach Chromium, behind one small trait.

mod activity;
mod devtools;
mod process;
mod program;
mod scratch;
mod webdriver;

use std::{path::PathBuf, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::program::doctor;
pub(crate) use self::{
    activity::Activity,
    devtools::{Chromium, DevTools},
    process::{LONGEST_START, Supervised},
    program::{SANDBOX, scratch_place},
    scratch::Scratch,
    webdriver::WebDriver,
};

/// How Chromium is driven.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DriverKind {
    /// Over the DevTools protocol, with a Chromium for each job.
    #[default]
    Chromium,
    /// Through chromedriver, with a session for each world.
    WebDriver,
}

impl FromStr for DriverKind {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_lowercase().as_str() {
            "chromium" | "cdp" => Ok(Self::Chromium),
            "webdriver" => Ok(Self::WebDriver),
            _ => Err("the drivers are chromium and webdriver"),
        }
    }
}

/// Which browser to use, and how.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The driver.
    pub driver: DriverKind,
    /// A chromedriver that already runs on this machine. Giving one selects that driver.
    pub webdriver_url: Option<String>,
    /// The browser's program. Without one, `FIREDRILL_CHROMIUM`, `PATH` and a Mac's
    /// applications are searched.
    pub chromium: Option<PathBuf>,
    /// Where screenshots are kept. Without a folder they last as long as their episode.
    pub screenshots: Option<PathBuf>,
    /// How long a page may go without answering before its episode ends in an error.
    pub patience: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            driver: DriverKind::default(),
            webdriver_url: None,
            chromium: None,
            screenshots: None,
            patience: Duration::from_secs(15),
        }
    }
}

impl Settings {
    pub(crate) fn uses_webdriver(&self) -> bool {
        self.driver == DriverKind::WebDriver || self.webdriver_url.is_some()
    }
}

/// Why something was not done.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    /// It cannot be done as asked, and the browser is well.
    #[error("{0}")]
    Refused(String),
    /// The page hangs or has crashed. A new browser context will work.
    #[error("{0}")]
    Lost(String),
    /// The browser cannot be used at all.
    #[error("{0}")]
    Broken(String),
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        let folder = std::env::temp_dir();
        Self::Broken(format!(
            "the browser's ports, or its files in `{}` (TMPDIR), cannot be used: {error}",
            folder.display()
        ))
    }
}

impl Fault {
    /// Lets a refusal pass, for a step that a page which has gone does not need.
    pub(crate) fn unless_refused(self) -> Outcome<()> {
        if matches!(self, Self::Refused(_)) { Ok(()) } else { Err(self) }
    }

    /// A file has not crossed between Firedrill and the browser. The episode cannot be scored.
    pub(crate) fn missing_file(what: &str) -> Self {
        Self::Broken(format!(
            "{what}; if the browser has a /tmp of its own, as in a Flatpak or a container, set TMPDIR \
             to a folder that it shares with Firedrill"
        ))
    }
}

/// A DevTools method and its parameters.
pub(crate) type Command = (&'static str, Value);

pub(crate) type Outcome<T> = Result<T, Fault>;

pub(crate) fn refuse<T>(why: impl Into<String>) -> Outcome<T> {
    Err(Fault::Refused(why.into()))
}

/// A browser context, which serves one episode at a time. Tabs go by Chromium's target ids.
pub(crate) trait Driver: Send {
    fn open_tab(&mut self) -> Outcome<String>;

    fn close_tab(&mut self, tab: &str) -> Outcome<()>;

    /// Every open tab, including those that pages opened.
    fn tabs(&mut self) -> Outcome<Vec<String>>;

    /// Sends a DevTools command to a tab. Dialogs that get in its way are answered.
    fn send(&mut self, tab: &str, method: &str, params: Value) -> Outcome<Value>;

    /// Sends several in order, and gives the answer or the refusal of each.
    fn send_all(&mut self, tab: &str, commands: Vec<Command>) -> Outcome<Vec<Outcome<Value>>> {
        let send = |(method, params)| match self.send(tab, method, params) {
            Err(fault @ (Fault::Lost(_) | Fault::Broken(_))) => Err(fault),
            answer => Ok(answer),
        };
        commands.into_iter().map(send).collect()
    }

    /// Takes in the browser's events. If none has come since it last did, it waits at most this long
    /// for one.
    fn listen(&mut self, longest: Duration) -> Outcome<()>;

    /// What the events have told so far.
    fn activity(&mut self) -> &mut Activity;
}
