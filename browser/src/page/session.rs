//! A live browser context, and how what it shows becomes a [`Browsing`].

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;

use super::{Browsing, Cookie, View, browsing::Storage};
use crate::{
    driver::{Driver, Fault, Outcome, refuse},
    web::Proxy,
};

const SCRIPT: &str = include_str!("page.js");
/// The window's width and height in pixels.
pub(crate) const WINDOW: [f64; 2] = [1280.0, 800.0];
/// A page that is still busy after this long is read as it is.
const LONGEST_SETTLING: Duration = Duration::from_secs(5);
pub(crate) const MOST_TABS: usize = 32;

#[derive(Deserialize)]
pub(super) struct Look {
    #[serde(flatten)]
    pub view: View,
    ready: bool,
    /// It is the browser's own page for an address that could not be loaded.
    failed: bool,
    /// When its document began, which tells one load of an address from the next.
    pub born: f64,
    local: Storage,
    session: Storage,
}

pub(super) struct Handle {
    pub target: String,
    pub born: f64,
}

pub(crate) struct Session {
    pub(super) driver: Box<dyn Driver>,
    pub proxy: Arc<Proxy>,
    /// Where Chromium saves downloads, until they are moved to the episode's folder.
    pub(super) incoming: TempDir,
    /// The folder of the episode that it serves.
    pub folder: PathBuf,
    /// By tab number.
    pub(super) handles: BTreeMap<usize, Handle>,
    /// The target of a tab that is open and empty, and has no number yet.
    pub(super) blank: Option<String>,
    /// Every origin that may hold data.
    pub(super) origins: BTreeSet<String>,
    /// Downloads that are known to be coming, beyond those that the server announced.
    pub expected_downloads: usize,
}

pub(super) fn origin(url: &str) -> Option<String> {
    let origin = Url::parse(url).ok()?.origin();
    origin.is_tuple().then(|| origin.ascii_serialization())
}

impl Session {
    pub(crate) fn new(driver: Box<dyn Driver>, proxy: Arc<Proxy>, incoming: TempDir) -> Self {
        Self {
            driver,
            proxy,
            incoming,
            folder: PathBuf::new(),
            handles: BTreeMap::new(),
            blank: None,
            origins: BTreeSet::new(),
            expected_downloads: 0,
        }
    }

    pub(super) fn target(&self, tab: usize) -> Outcome<String> {
        let target = self.handles.get(&tab).map(|handle| handle.target.clone());
        target.map_or_else(|| refuse("the tab has closed"), Ok)
    }

    pub(crate) fn send(&mut self, tab: usize, method: &str, params: Value) -> Outcome<Value> {
        self.driver.send(&self.target(tab)?, method, params)
    }

    /// Calls a function of `page.js`. Its arguments travel as JSON, so text stays text.
    pub(super) fn evaluate(
        &mut self,
        tab: usize,
        function: &str,
        args: &Value,
        by_value: bool,
    ) -> Outcome<Value> {
        let world = json!({"frameId": self.target(tab)?, "worldName": "firedrill"});
        let world = self.send(tab, "Page.createIsolatedWorld", world)?;
        let call = json!({
            "expression": format!("(globalThis.firedrill ??= {SCRIPT}).{function}(...{args})"),
            "contextId": world["executionContextId"].as_u64().unwrap_or(0),
            "returnByValue": by_value,
            "awaitPromise": true,
        });
        let mut reply = self.send(tab, "Runtime.evaluate", call)?;
        if let Some(thrown) = reply.pointer("/exceptionDetails/exception/description") {
            let cause = thrown.as_str().and_then(|text| text.lines().next()).unwrap_or_default();
            return refuse(format!("the page cannot be used so: {cause}"));
        }
        Ok(reply.get_mut("result").map(Value::take).unwrap_or_default())
    }

    pub(crate) fn script(&mut self, tab: usize, function: &str, args: Value) -> Outcome<Value> {
        let mut result = self.evaluate(tab, function, &args, true)?;
        Ok(result.get_mut("value").map(Value::take).unwrap_or_default())
    }

    pub(crate) fn open_tab(&mut self, tab: usize) -> Outcome<()> {
        let target = self.blank.take().map_or_else(|| self.driver.open_tab(), Ok)?;
        self.adopt(tab, target)
    }

    fn adopt(&mut self, tab: usize, target: String) -> Outcome<()> {
        self.handles.insert(tab, Handle { target, born: 0.0 });
        let [width, height] = WINDOW.map(|pixels| pixels as u32);
        let size = json!({
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false,
            // The real window stays small, so the page is painted in full only for a screenshot.
            "dontSetVisibleSize": true,
        });
        match self.send(tab, "Emulation.setDeviceMetricsOverride", size) {
            Ok(_) | Err(Fault::Refused(_)) => Ok(()),
            Err(fault) => Err(fault),
        }
    }

    pub(crate) fn close_tab(&mut self, tab: usize) -> Outcome<()> {
        self.handles.remove(&tab).map_or(Ok(()), |handle| self.driver.close_tab(&handle.target))
    }

    pub(crate) fn navigate(&mut self, tab: usize, url: &str) -> Outcome<()> {
        self.send(tab, "Page.navigate", json!({"url": url})).map(drop)
    }

    /// Sets how dialogs are answered, and forgets the last call's.
    pub(crate) fn begin(&mut self, answer: Option<String>) {
        let activity = self.driver.activity();
        activity.answer = answer;
        activity.dialogs.clear();
    }

    fn listen_until(&mut self, deadline: Instant) -> Outcome<()> {
        self.driver.listen(deadline.saturating_duration_since(Instant::now()))
    }

    /// Waits until a tab is at rest, and reads it. Gives nothing if the tab has closed.
    pub(super) fn settle(&mut self, tab: usize, is_popup: bool) -> Outcome<Option<Look>> {
        let deadline = Instant::now() + LONGEST_SETTLING;
        loop {
            while (self.driver.activity().is_busy() || self.awaits_download())
                && Instant::now() < deadline
            {
                self.listen_until(deadline)?;
            }
            let endings = self.driver.activity().endings;
            let look = match self.script(tab, "look", json!([])) {
                Ok(look) => serde_json::from_str::<Look>(look.as_str().unwrap_or_default())
                    .map_err(|e| e.to_string()),
                Err(Fault::Refused(why)) => {
                    let open = self.driver.tabs()?;
                    if self.handles.get(&tab).is_none_or(|handle| !open.contains(&handle.target)) {
                        self.driver.activity().forget_pending();
                        return Ok(None);
                    }
                    Err(why)
                }
                Err(fault) => return Err(fault),
            };
            self.driver.listen(Duration::ZERO)?;
            let is_late = Instant::now() >= deadline;
            let is_stale = self.driver.activity().endings != endings;
            let is_busy = is_stale || self.driver.activity().is_busy() || self.awaits_download();
            let may_yet_load = is_popup && self.arrived().is_empty();
            match look {
                Ok(look) if is_late => {
                    self.driver.activity().forget_pending();
                    return Ok(Some(look));
                }
                Err(why) if is_late => {
                    return Err(Fault::Lost(format!("the page cannot be read: {why}")));
                }
                Ok(look) if may_yet_load && look.view.url == "about:blank" && !look.failed => {
                    self.listen_until(deadline)?
                }
                Ok(look) if look.ready && !is_busy => return Ok(Some(look)),
                _ if is_busy => {}
                _ => self.listen_until(deadline)?,
            }
        }
    }

    /// Brings `browsing` up to date with the browser, and says what else has happened.
    pub(crate) fn capture(&mut self, browsing: &mut Browsing, now: f64) -> Outcome<Vec<String>> {
        let mut news = Vec::new();
        self.read_front(browsing, false)?;
        for target in self.popups()? {
            if browsing.tabs.len() >= MOST_TABS {
                self.driver.close_tab(&target)?;
                continue;
            }
            let number = browsing.add_tab();
            browsing.tab_mut().used = true;
            self.adopt(number, target)?;
            self.read_front(browsing, true)?;
            if self.handles.contains_key(&number) {
                news.push(format!("The page opened tab t{number}."));
            }
        }

        let activity = self.driver.activity();
        let answered = if activity.answer.is_some() { "accepted" } else { "dismissed" };
        news.extend(
            activity
                .dialogs
                .drain(..)
                .map(|text| format!("A dialog said {text:?}, and was {answered}.")),
        );
        news.extend(self.take_downloads(browsing, now)?);
        let mut jar = self.send(browsing.tab().number, "Network.getAllCookies", json!({}))?;
        if let Some(Ok(cookies)) =
            jar.get_mut("cookies").map(|c| Vec::<Cookie>::deserialize(c.take()))
        {
            browsing.cookies = cookies;
            browsing.cookies.sort_by_key(|c| (c.domain.clone(), c.name.clone(), c.path.clone()));
        }
        Ok(news)
    }

    /// The tabs that pages have opened since the last call.
    fn popups(&mut self) -> Outcome<Vec<String>> {
        let asked = std::mem::take(&mut self.driver.activity().popups);
        let deadline = Instant::now() + LONGEST_SETTLING;
        if asked == 0 {
            return Ok(Vec::new());
        }
        loop {
            let mut tabs = self.driver.tabs()?;
            tabs.retain(|tab| self.handles.values().all(|handle| handle.target != *tab));
            if tabs.len() + self.arrived().len() >= asked || Instant::now() >= deadline {
                return Ok(tabs);
            }
            self.listen_until(deadline)?;
        }
    }

    fn read_front(&mut self, browsing: &mut Browsing, mut is_popup: bool) -> Outcome<()> {
        let look = loop {
            if browsing.tabs.is_empty() {
                self.open_tab(browsing.add_tab())?;
            }
            let number = browsing.tab().number;
            if let Some(look) = self.settle(number, std::mem::take(&mut is_popup))? {
                break look;
            }
            self.handles.remove(&number);
            browsing.remove_tab(number);
        };
        if let Some(origin) = origin(&look.view.url) {
            let keep = |all: &mut BTreeMap<String, Storage>, storage: Storage| {
                all.insert(origin.clone(), storage);
                all.retain(|_, storage| !storage.is_empty());
            };
            keep(&mut browsing.local, look.local.clone());
            keep(&mut browsing.tab_mut().session, look.session.clone());
            self.origins.insert(origin);
        }
        let tab = browsing.tab_mut();
        if let Some(handle) = self.handles.get_mut(&tab.number).filter(|h| h.born != look.born) {
            handle.born = look.born;
            let address = look.view.url.split('#').next().unwrap_or_default();
            tab.document = self.proxy.served().documents.get(address).cloned();
            tab.inputs.clear();
            tab.first_storage = Arc::new([look.local, look.session]);
        }
        if tab.view.url != look.view.url && tab.view.url != "about:blank" {
            tab.history.push(tab.view.url.clone());
        }
        tab.view = Arc::new(look.view);
        Ok(())
    }
}
