//! Emptying a browser context, for a restore or for the next episode.

use std::time::Duration;

use serde_json::json;

use super::Session;
use crate::driver::{Fault, Outcome};

impl Session {
    /// Leaves one blank tab, for [`open_tab`](Self::open_tab) to take, and no storage.
    /// Says whether that is sure to be all: with its cookies set, the context is then as good as new.
    pub(crate) fn wipe(&mut self) -> Outcome<bool> {
        let known = std::mem::take(&mut self.handles).len();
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

    pub(super) fn clear_origin(&mut self, target: &str, origin: &str) -> Outcome<()> {
        let kinds = "local_storage,indexeddb,file_systems,cache_storage,service_workers";
        let what = json!({"origin": origin, "storageTypes": kinds});
        self.driver.send(target, "Storage.clearDataForOrigin", what).map(drop)
    }
}
