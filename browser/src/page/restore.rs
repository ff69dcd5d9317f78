//! Makes the browser show a [`Browsing`]. The proxy replays meanwhile, so nothing happens twice.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Browsing, Input, Session, Tab, browsing::Storage, session::origin};
use crate::{
    driver::{Fault, Outcome},
    host,
    web::BLANK_PATH,
};

impl Session {
    pub(crate) fn restore(&mut self, browsing: &Browsing) -> Outcome<()> {
        self.wipe()?;
        self.begin(browsing.dialog_answer.clone());
        self.put_back_downloads(browsing)?;
        for tab in &browsing.tabs {
            self.open_tab(tab.number)?;
        }
        let front = browsing.tab().number;
        self.set_cookies(browsing)?;
        for (position, tab) in browsing.tabs.iter().enumerate() {
            let local = browsing.local.keys().filter(|_| position == 0);
            for origin in local.chain(tab.session.keys()).collect::<BTreeSet<_>>() {
                self.navigate(tab.number, &format!("{origin}{BLANK_PATH}"))?;
                self.settle(tab.number, false)?;
                self.store(browsing, tab, origin)?;
            }
            self.reload(browsing, tab)?;
        }
        // Pages may have set cookies, opened tabs and begun downloads as they loaded.
        if browsing.tabs.iter().any(|tab| origin(&tab.view.url).is_some()) {
            self.set_cookies(browsing)?;
        }
        if std::mem::take(&mut self.driver.activity().popups) > 0 {
            for target in self.driver.tabs()? {
                if self.handles.values().all(|handle| handle.target != target) {
                    self.driver.close_tab(&target)?;
                }
            }
        }
        self.take_downloads(&mut browsing.clone(), 0.0)?;
        self.put_back_downloads(browsing)?;
        self.send(front, "Page.bringToFront", json!({})).map(drop)
    }

    fn reload(&mut self, browsing: &Browsing, tab: &Tab) -> Outcome<()> {
        let (number, view) = (tab.number, &tab.view);
        if let Some(document) = &tab.document {
            let address = view.url.split('#').next().unwrap_or_default().to_owned();
            self.proxy.served().documents.insert(address, document.clone());
        }
        let Some(origin) = origin(&view.url) else { return Ok(()) };
        self.navigate(number, &view.url)?;
        let Some(mut look) = self.settle(number, false)? else { return Ok(()) };
        // What the page's scripts made of the agent's input comes back by giving it again.
        if !look.view.has_shape_of(view) {
            // The storage already holds what that input did, which would then be done twice.
            let last = [browsing.local.get(&origin), tab.session.get(&origin)]
                .map(|one| one.cloned().unwrap_or_default());
            if *tab.first_storage != last {
                self.navigate(number, &format!("{origin}{BLANK_PATH}"))?;
                self.settle(number, false)?;
                self.script(number, "store", json!(*tab.first_storage))?;
                self.navigate(number, &view.url)?;
                look = self.settle(number, false)?.unwrap_or(look);
            }
            for input in &tab.inputs {
                self.give_again(number, input)?;
                look = self.settle(number, false)?.unwrap_or(look);
            }
        }
        if look.view != **view {
            let values: Vec<&str> = view.elements.iter().map(|e| e.value.as_str()).collect();
            self.script(number, "fill", json!([values, view.focus, view.scroll]))?;
            for (index, (wanted, found)) in
                view.elements.iter().zip(&look.view.elements).enumerate()
            {
                if wanted.role == "file" && wanted.value != found.value {
                    self.give_again(number, &Input::Upload(index, wanted.value.clone()))?;
                }
            }
        }
        if let Some(handle) = self.handles.get_mut(&number) {
            handle.born = look.born;
        }
        self.store(browsing, tab, &origin)
    }

    fn give_again(&mut self, tab: usize, input: &Input) -> Outcome<()> {
        match self.give(tab, input) {
            Err(Fault::Refused(_)) => Ok(()),
            outcome => outcome,
        }
    }

    fn store(&mut self, browsing: &Browsing, tab: &Tab, origin: &str) -> Outcome<()> {
        let empty = Storage::new();
        let both = [browsing.local.get(origin), tab.session.get(origin)];
        self.origins.insert(origin.to_owned());
        self.script(tab.number, "store", json!(both.map(|one| one.unwrap_or(&empty)))).map(drop)
    }

    fn set_cookies(&mut self, browsing: &Browsing) -> Outcome<()> {
        let front = browsing.tab().number;
        let cookies: Vec<Value> = browsing.cookies.iter().map(|cookie| json!(cookie)).collect();
        self.send(front, "Network.clearBrowserCookies", json!({}))?;
        self.send(front, "Network.setCookies", json!({"cookies": cookies})).map(drop)
    }

    /// Removes a site's cookies and storage, from the browser and from `browsing`.
    pub(crate) fn clear_site(&mut self, browsing: &mut Browsing, site: &str) -> Outcome<()> {
        let is_its = |url: &str| host::is_within(&host::of(url), site);
        browsing.cookies.retain(|cookie| !host::is_within(cookie.host(), site));
        browsing.local.retain(|origin, _| !is_its(origin));
        self.set_cookies(browsing)?;
        let front = self.target(browsing.tab().number)?;
        for origin in self.origins.clone().iter().filter(|origin| is_its(origin)) {
            self.clear_origin(&front, origin)?;
        }
        for tab in &mut browsing.tabs {
            tab.session.retain(|origin, _| !is_its(origin));
            if is_its(&tab.view.url) {
                self.script(tab.number, "store", json!([{}, {}]))?;
            }
        }
        Ok(())
    }
}
