//! A live browser context and its tabs.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;

use super::dom::Dom;
use crate::{
    driver::{Command, Driver, Fault, Outcome, refuse},
    web::{Proxy, USER_AGENT},
};

/// The window's width and height in pixels.
pub(crate) const WINDOW: [f64; 2] = [1280.0, 800.0];
/// A page that is still busy after this long is read as it is.
const LONGEST_SETTLING: Duration = Duration::from_secs(10);
pub(crate) const MOST_TABS: usize = 32;

#[derive(Default)]
pub(super) struct Handle {
    pub target: String,
    pub born: f64,
    pub dom: Arc<Dom>,
    pub scroll: [f64; 2],
    /// By node, for the document that it shows.
    pub references: HashMap<i64, usize>,
    /// The names of the files in each file field, by node.
    pub uploads: HashMap<i64, Vec<String>>,
    pub has_timers: bool,
    /// It has opened a tab or was opened by one, so the other may give it work while it is behind.
    pub has_popup: bool,
    /// The script that tells its new documents the time, and that time.
    pub winder: Value,
    pub wound_to: f64,
}

pub(crate) struct Session {
    pub(super) driver: Box<dyn Driver>,
    pub proxy: Arc<Proxy>,
    /// Where Chromium saves downloads, until they are moved to the episode's folder.
    pub(super) incoming: TempDir,
    /// The folder of the episode that it serves, and that episode's seed.
    pub folder: PathBuf,
    pub seed: u64,
    /// The pages' time, in simulated seconds since the task began.
    pub now: f64,
    /// By tab number.
    pub(super) handles: BTreeMap<usize, Handle>,
    pub(super) front: usize,
    pub(super) tabs_opened: usize,
    /// The target of a tab that is open and empty, and has no number yet.
    pub(super) blank: Option<String>,
    /// Every origin that may hold data.
    pub(super) origins: BTreeSet<String>,
    /// Downloads that are known to be coming, beyond those that the server announced.
    pub expected_downloads: usize,
    /// Something has been done to a page in this call.
    pub has_changed: bool,
    /// The page has moved, and learns of that only when it is next drawn.
    pub(super) must_draw: bool,
    /// A page has not come to rest in this call, and is not waited for again.
    pub(super) is_restless: bool,
    /// How many loads had ended when the front tab was read, if it was at rest and is unchanged by tools.
    pub(super) read_after: Option<u64>,
    pub(super) longest_settling: Duration,
}

pub(super) fn origin(url: &str) -> Option<String> {
    let origin = Url::parse(url).ok()?.origin();
    origin.is_tuple().then(|| origin.ascii_serialization())
}

impl Session {
    pub(crate) fn new(
        driver: Box<dyn Driver>,
        proxy: Arc<Proxy>,
        incoming: TempDir,
        patience: Duration,
    ) -> Self {
        Self {
            driver,
            proxy,
            incoming,
            folder: PathBuf::new(),
            seed: 0,
            now: 0.0,
            handles: BTreeMap::new(),
            front: 0,
            tabs_opened: 0,
            blank: None,
            origins: BTreeSet::new(),
            expected_downloads: 0,
            has_changed: false,
            must_draw: false,
            is_restless: false,
            read_after: None,
            longest_settling: patience.min(LONGEST_SETTLING),
        }
    }

    pub(super) fn target(&self, tab: usize) -> Outcome<String> {
        let target = self.handles.get(&tab).map(|handle| handle.target.clone());
        target.map_or_else(|| refuse("the tab has closed"), Ok)
    }

    pub(crate) fn send(&mut self, tab: usize, method: &str, params: Value) -> Outcome<Value> {
        self.driver.send(&self.target(tab)?, method, params)
    }

    pub(super) fn send_all(
        &mut self,
        tab: usize,
        commands: Vec<Command>,
    ) -> Outcome<Vec<Outcome<Value>>> {
        self.driver.send_all(&self.target(tab)?, commands)
    }

    pub(crate) fn open_tab(&mut self, tab: usize) -> Outcome<()> {
        let target = self.blank.take().map_or_else(|| self.driver.open_tab(), Ok)?;
        self.adopt(tab, target, false)
    }

    fn adopt(&mut self, tab: usize, target: String, is_popup: bool) -> Outcome<()> {
        self.handles.insert(tab, Handle { target, has_popup: is_popup, ..Handle::default() });
        (self.front, self.tabs_opened, self.has_changed) = (tab, tab, true);
        let [width, height] = WINDOW.map(|pixels| pixels as u32);
        let size = json!({
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false,
            // The real window stays small, so the page is painted in full only for a screenshot.
            "dontSetVisibleSize": true,
        });
        let mut commands = vec![
            ("Emulation.setDeviceMetricsOverride", size),
            ("Emulation.setUserAgentOverride", json!({"userAgent": USER_AGENT})),
            ("Emulation.setFocusEmulationEnabled", json!({"enabled": true})),
            ("Page.setInterceptFileChooserDialog", json!({"enabled": true})),
        ];
        commands.extend(Self::clock_commands(is_popup));
        self.send_all(tab, commands).map(drop).or_else(Fault::unless_refused)?;
        self.wind(tab, false)
    }

    pub(crate) fn close_tab(&mut self, tab: usize) -> Outcome<()> {
        self.has_changed = true;
        self.handles.remove(&tab).map_or(Ok(()), |handle| self.driver.close_tab(&handle.target))
    }

    pub(crate) fn bring_forward(&mut self, tab: usize) -> Outcome<()> {
        (self.front, self.has_changed) = (tab, true);
        self.catch_up()?;
        self.send(tab, "Page.bringToFront", json!({})).map(drop)
    }

    pub(crate) fn navigate(&mut self, tab: usize, url: &str) -> Outcome<()> {
        self.has_changed = true;
        self.send(tab, "Page.navigate", json!({"url": url})).map(drop)
    }

    /// Goes one entry back in a tab's own history, which a single-page app has written too.
    pub(crate) fn go_back(&mut self, tab: usize) -> Outcome<()> {
        let history = self.send(tab, "Page.getNavigationHistory", json!({}))?;
        let at = history["currentIndex"].as_u64().unwrap_or(0).saturating_sub(1) as usize;
        let (entry, target) = (&history["entries"][at], self.target(tab)?);
        self.has_changed = true;
        self.driver.activity().expect_load(target);
        self.send(tab, "Page.navigateToHistoryEntry", json!({"entryId": entry["id"]}))?;
        self.pass(0.0)?;
        // The answer to a form is not kept, and the form is not sent again.
        let place =
            self.send(tab, "Runtime.evaluate", json!({"expression": "location.protocol"}))?;
        if place["result"]["value"] == "chrome-error:" {
            self.navigate(tab, entry["url"].as_str().unwrap_or_default())?;
        }
        Ok(())
    }

    /// Starts a call at a simulated time, and sets how its dialogs are answered.
    pub(crate) fn begin(&mut self, now: f64, answer: Option<String>) {
        let activity = self.driver.activity();
        (activity.answer, activity.file_chooser) = (answer, None);
        activity.dialogs.clear();
        (self.now, self.has_changed, self.is_restless) = (now, false, false);
    }

    pub(super) fn is_busy(&mut self) -> bool {
        self.driver.activity().is_busy() || self.awaits_download()
    }

    pub(super) fn listen_until(&mut self, deadline: Instant) -> Outcome<()> {
        self.driver.listen(deadline.saturating_duration_since(Instant::now()))
    }

    /// Takes over the tabs that pages have opened, and says whether there were any.
    pub(super) fn adopt_popups(&mut self) -> Outcome<bool> {
        let asked = std::mem::take(&mut self.driver.activity().popups);
        if asked.is_empty() {
            return Ok(false);
        }
        let deadline = Instant::now() + self.longest_settling;
        let targets = loop {
            let mut tabs = self.driver.tabs()?;
            tabs.retain(|tab| self.handles.values().all(|handle| handle.target != *tab));
            if tabs.len() + self.arrived().len() >= asked.len() || Instant::now() >= deadline {
                break tabs;
            }
            self.listen_until(deadline.min(Instant::now() + Duration::from_millis(20)))?;
        };
        let is_going_somewhere = asked.iter().all(|url| origin(url).is_some());
        for target in targets {
            if self.handles.len() >= MOST_TABS {
                self.driver.close_tab(&target)?;
                continue;
            }
            let address = self.first_address(&target, is_going_somewhere.then_some(deadline))?;
            let tab = self.tabs_opened + 1;
            self.handles.entry(self.front).and_modify(|opener| opener.has_popup = true);
            self.adopt(tab, target.clone(), true)?;
            // Its page was held back, so that no script would run before the tab had the clock.
            if self.proxy.served().is_holding(&address) {
                self.driver.activity().expect_load(target);
                self.send(tab, "Page.reload", json!({}))
                    .map(drop)
                    .or_else(Fault::unless_refused)?;
            }
        }
        Ok(true)
    }

    /// The address of a popup. With a deadline it waits for one, unless the popup turns out to be a download.
    fn first_address(&mut self, target: &str, deadline: Option<Instant>) -> Outcome<String> {
        loop {
            let place = match self.driver.send(
                target,
                "Runtime.evaluate",
                json!({"expression": "location.href"}),
            ) {
                Err(Fault::Refused(_)) if !self.driver.tabs()?.iter().any(|tab| tab == target) => {
                    return Ok(String::new());
                }
                Err(Fault::Refused(_)) => Value::Null,
                place => place?,
            };
            let address = place["result"]["value"].as_str().unwrap_or("about:blank");
            let is_over =
                deadline.is_none_or(|own| Instant::now() >= own) || !self.arrived().is_empty();
            if address != "about:blank" || is_over {
                return Ok(address.split('#').next().unwrap_or_default().to_owned());
            }
            self.driver.listen(Duration::from_millis(5))?;
        }
    }
}
