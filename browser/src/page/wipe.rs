//! Emptying a browser context: all of it for a restore or the next episode, or one site's data.

use std::time::Duration;

use serde_json::json;

use super::{Browsing, Session};
use crate::{
    driver::{Fault, Outcome},
    host,
};

impl Session {
    pub(crate) fn has_tabs(&self) -> bool {
        self.tabs_opened > 0
    }

    /// Gives an empty context the first tab and the cookies of an episode that is about to begin.
    pub(crate) fn prepare(&mut self, browsing: &Browsing) -> Outcome<()> {
        for entry in self.folder.join("downloads").read_dir()? {
            std::fs::remove_file(entry?.path())?;
        }
        self.open_tab(browsing.tab().number)?;
        self.set_cookies(browsing)
    }

    fn set_cookies(&mut self, browsing: &Browsing) -> Outcome<()> {
        let commands = vec![
            ("Network.clearBrowserCookies", json!({})),
            ("Network.setCookies", json!({"cookies": browsing.cookies})),
        ];
        self.send_all(browsing.tab().number, commands)?
            .into_iter()
            .try_for_each(|answer| answer.map(drop))
    }

    /// Removes a site's cookies and storage, from the browser and from `browsing`.
    pub(crate) fn clear_site(&mut self, browsing: &mut Browsing, site: &str) -> Outcome<()> {
        let is_its = |url: &str| host::is_within(&host::of(url), site);
        browsing.cookies.retain(|cookie| !host::is_within(cookie.host(), site));
        browsing.local.retain(|origin, _| !is_its(origin));
        (self.has_changed, self.read_after) = (true, None);
        self.set_cookies(browsing)?;
        let front = self.target(browsing.tab().number)?;
        for origin in self.origins.clone().iter().filter(|origin| is_its(origin)) {
            self.clear_origin(&front, origin)?;
        }
        for tab in &mut browsing.tabs {
            tab.session.retain(|origin, _| !is_its(origin));
            if is_its(&tab.view.url) {
                self.script(tab.number, "clearStorage", json!([]))?;
            }
        }
        Ok(())
    }

    /// Leaves one blank tab, for [`open_tab`](Self::open_tab) to take, and no storage.
    /// Says whether that is sure to be all: with its cookies set, the context is then as good as new.
    pub(crate) fn wipe(&mut self) -> Outcome<bool> {
        let known = std::mem::take(&mut self.handles).len();
        self.tabs_opened = 0;
        if known == 0 {
            return Ok(false);
        }
        let old = self.driver.tabs()?;
        // A page that runs scripts as it closes could store or send something afterwards.
        for tab in &old {
            let silence = json!({"value": true});
            match self.driver.send(tab, "Emulation.setScriptExecutionDisabled", silence) {
                Ok(_) | Err(Fault::Refused(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
        self.driver.listen(Duration::ZERO)?;
        let is_downloading =
            self.awaits_download() || self.incoming.path().read_dir()?.next().is_some();
        let activity = self.driver.activity();
        activity.forget_pending();
        activity.has_strays |= is_downloading || old.len() != known;
        let has_strays = activity.has_strays;
        // It is opened first, so that the renderer process stays.
        let blank = self.driver.open_tab()?;
        for tab in &old {
            self.driver.close_tab(tab)?;
        }
        self.origins.append(&mut self.proxy.served().origins);
        for origin in std::mem::take(&mut self.origins) {
            self.clear_origin(&blank, &origin)?;
        }
        self.blank = Some(blank);
        Ok(!has_strays && !self.proxy.served().has_strays)
    }

    fn clear_origin(&mut self, target: &str, origin: &str) -> Outcome<()> {
        let kinds = "local_storage,indexeddb,file_systems,cache_storage,service_workers";
        let what = json!({"origin": origin, "storageTypes": kinds});
        self.driver.send(target, "Storage.clearDataForOrigin", what).map(drop)
    }
}
