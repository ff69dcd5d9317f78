//! What a browser context is busy with, as its events tell it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Fault, Outcome};

/// A page that opens more dialogs than this in one call is treated as hung.
const MOST_DIALOGS: usize = 25;

/// The `http` crate refuses an address of more bytes.
const LONGEST_ADDRESS: usize = 65_534;

#[derive(Default)]
pub(crate) struct Activity {
    /// Frames that load or are about to, and requests that have no answer yet.
    pending: BTreeSet<String>,
    /// How many of those have ended. A page that was read while one did may have changed since.
    pub endings: u64,
    /// The suggested names and the addresses of the downloads that have begun.
    pub downloads: Vec<(String, String)>,
    pub downloads_cancelled: usize,
    /// The addresses for which pages have asked for tabs.
    pub popups: Vec<String>,
    /// The node of the field for which a page has asked for a file.
    pub file_chooser: Option<i64>,
    /// Requests that are too long for the server to read.
    pub overlong_addresses: Vec<String>,
    pub has_frames: bool,
    /// The text with which dialogs are accepted. Without one, they are dismissed.
    pub answer: Option<String>,
    pub dialogs: Vec<String>,
    /// There has been something that a wipe may miss: a frame, whose storage is kept under two
    /// origins; a popup, whose first events nobody hears; or a request that never ended.
    pub has_strays: bool,
}

impl Activity {
    pub(crate) fn is_busy(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Stops waiting for whatever has not ended.
    pub(crate) fn forget_pending(&mut self) {
        self.has_strays |= self.is_busy();
        self.pending.clear();
    }

    /// A tab has been told to load something, and may not have said so yet.
    pub(crate) fn expect_load(&mut self, tab: String) {
        self.pending.insert(tab);
    }

    fn end(&mut self, id: &str) {
        self.endings += u64::from(self.pending.remove(id));
    }

    pub(super) fn note_dialog(&mut self, message: &str) -> Outcome<()> {
        self.dialogs.push(message.chars().take(300).collect());
        if self.dialogs.len() > MOST_DIALOGS {
            return Err(Fault::Lost("the page opens dialogs without end".into()));
        }
        Ok(())
    }

    pub(super) fn note(&mut self, method: &str, params: &Value) {
        let text = |name: &str| params[name].as_str().unwrap_or_default().to_owned();
        let is_web = |url: &Value| url.as_str().is_some_and(|url| url.starts_with("http"));
        let address = params["request"]["url"].as_str().filter(|own| own.len() > LONGEST_ADDRESS);
        self.overlong_addresses
            .extend(address.filter(|own| own.starts_with("http")).map(str::to_owned));
        match method {
            "Page.frameRequestedNavigation"
                if params["disposition"] == "currentTab" && is_web(&params["url"]) =>
            {
                self.pending.insert(text("frameId"));
            }
            "Page.frameStartedLoading" => drop(self.pending.insert(text("frameId"))),
            "Page.frameStoppedLoading" | "Page.frameDetached" | "Page.navigatedWithinDocument" => {
                self.end(&text("frameId"));
            }
            // The requests of a document that has gone will never be reported on.
            "Page.frameNavigated" if params["frame"]["parentId"].is_null() => {
                self.pending.retain(|id| params["frame"]["id"] == **id);
            }
            "Network.requestWillBeSent"
                if params["type"] != "Document"
                    && params["loaderId"] != ""
                    && (params["type"] == "Script" || is_web(&params["request"]["url"])) =>
            {
                self.pending.insert(text("requestId"));
            }
            // The body of one of these ends only if the page reads it.
            "Network.responseReceived"
                if !["Script", "Stylesheet", "XHR", "Image", "Font"]
                    .iter()
                    .any(|own| params["type"] == *own) =>
            {
                self.end(&text("requestId"));
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                self.end(&text("requestId"));
            }
            "Page.frameAttached" => (self.has_strays, self.has_frames) = (true, true),
            "Page.windowOpen" => {
                self.popups.push(text("url"));
                self.has_strays = true;
            }
            "Page.fileChooserOpened" => self.file_chooser = params["backendNodeId"].as_i64(),
            // The `Browser` domain's events of the same names would tell of other episodes' files.
            "Page.downloadWillBegin" => {
                self.downloads.push((text("suggestedFilename"), text("url")))
            }
            "Page.downloadProgress" if params["state"] == "canceled" => {
                self.downloads_cancelled += 1
            }
            _ => {}
        }
    }
}
