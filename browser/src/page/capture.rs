//! How what the browser shows becomes a [`Browsing`].

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Browsing, Cookie, Session,
    browsing::Storage,
    clock::CLOCK,
    dom::{Dom, snapshot_command},
    session::origin,
    tree,
};
use crate::driver::{Fault, Outcome, refuse};

/// A page may leave while it is being read, and is then read again.
const MOST_READINGS: usize = 5;

#[derive(Default, Deserialize)]
struct PageState {
    url: String,
    /// When its document began in real time, which tells one load of an address from the next.
    born: f64,
    local: Storage,
    session: Storage,
}

fn unreadable(error: serde_json::Error) -> Fault {
    Fault::Refused(error.to_string())
}

impl Session {
    /// The nodes of a tab as they were last read.
    pub(super) fn dom(&self, tab: usize) -> Outcome<Arc<Dom>> {
        self.handles
            .get(&tab)
            .map_or_else(|| refuse("the tab has closed"), |own| Ok(own.dom.clone()))
    }

    /// Reads a tab's nodes and where they are, without the accessibility tree.
    pub(super) fn read_nodes(&mut self, tab: usize) -> Outcome<()> {
        let (method, params) = snapshot_command();
        let dom = Dom::read(self.send(tab, method, params)?).map_err(unreadable)?;
        self.keep_nodes(tab, dom);
        Ok(())
    }

    fn keep_nodes(&mut self, tab: usize, dom: Dom) {
        if let Some(handle) = self.handles.get_mut(&tab) {
            handle.scroll = dom.documents.first().map(|own| own.scroll).unwrap_or_default();
            handle.dom = Arc::new(dom);
        }
    }

    /// Brings `browsing` up to date with a browser that is at rest, and says what else has happened.
    pub(crate) fn capture(&mut self, browsing: &mut Browsing) -> Outcome<Vec<String>> {
        let mut news = Vec::new();
        let mut readings = 0;
        while let Err(fault) =
            self.list_tabs(browsing, &mut news).and_then(|()| self.read_front(browsing))
        {
            readings += 1;
            match fault {
                Fault::Refused(_) if readings < MOST_READINGS => self.pass(0.0)?,
                Fault::Refused(why) => {
                    return Err(Fault::Lost(format!("the page cannot be read: {why}")));
                }
                fault => return Err(fault),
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
        if activity.file_chooser.take().is_some() {
            news.push(
                "The page asked for a file. Use `upload` on the same control to give it one."
                    .into(),
            );
        }
        for address in std::mem::take(&mut activity.overlong_addresses) {
            self.proxy.served().score_address(&address);
        }
        news.extend(self.take_downloads(browsing)?);
        browsing.has_timers = self.has_timers();
        self.read_after = Some(self.driver.activity().endings).filter(|_| !self.is_restless);
        Ok(news)
    }

    /// Whether the last reading still holds. Between calls a page stands still, unless it has a worker.
    pub(crate) fn is_as_read(&mut self) -> Outcome<bool> {
        self.pass(0.0)?;
        let is_open = self.handles.contains_key(&self.front) && !self.proxy.served().has_strays;
        Ok(is_open && !self.has_changed && self.read_after == Some(self.driver.activity().endings))
    }

    /// Adds the tabs that pages have opened, and takes out those that have closed.
    fn list_tabs(&mut self, browsing: &mut Browsing, news: &mut Vec<String>) -> Outcome<()> {
        while browsing.tabs_opened < self.tabs_opened {
            if self.handles.contains_key(&browsing.tab().number) {
                self.read_front(browsing).or_else(Fault::unless_refused)?;
            }
            let number = browsing.add_tab();
            browsing.tab_mut().used = true;
            news.extend(
                self.handles
                    .contains_key(&number)
                    .then(|| format!("The page opened tab t{number}.")),
            );
        }
        let closed = browsing
            .tabs
            .iter()
            .map(|tab| tab.number)
            .filter(|own| !self.handles.contains_key(own));
        for number in closed.collect::<Vec<_>>() {
            browsing.remove_tab(number);
        }
        if browsing.tabs.is_empty() {
            self.open_tab(browsing.add_tab())?;
        }
        if self.front != browsing.tab().number {
            self.front = browsing.tab().number;
            self.pass(0.0)?;
        }
        Ok(())
    }

    fn read_front(&mut self, browsing: &mut Browsing) -> Outcome<()> {
        let number = browsing.tab().number;
        let state = format!(
            "{CLOCK}?.state() ?? JSON.stringify({{url: location.href, born: 0, local: {{}}, session: {{}}}})"
        );
        let commands = vec![
            ("Runtime.evaluate", json!({"expression": state})),
            snapshot_command(),
            ("Accessibility.getFullAXTree", json!({})),
            ("Page.getNavigationHistory", json!({})),
            ("Network.getAllCookies", json!({})),
        ];
        let answers =
            self.send_all(number, commands)?.into_iter().collect::<Outcome<Vec<Value>>>()?;
        let Ok([state, snapshot, accessible, history, mut jar]) = <[Value; 5]>::try_from(answers)
        else {
            return refuse("the browser left out an answer");
        };
        let state = super::script::result(state)?;
        let mut state: PageState =
            serde_json::from_str(state["value"].as_str().unwrap_or_default())
                .map_err(unreadable)?;
        if state.url.starts_with("chrome-error:") {
            state.url = "about:blank".into();
        }
        let mut dom = Dom::read(snapshot).map_err(unreadable)?;
        let frames = dom
            .documents
            .iter()
            .skip(1)
            .map(|own| ("Accessibility.getFullAXTree", json!({"frameId": own.frame})));
        for tree in
            self.send_all(number, frames.collect())?.into_iter().flatten().chain([accessible])
        {
            dom.describe(tree).map_err(unreadable)?;
        }
        let mut view = tree::build(&dom, state.url);
        self.keep_nodes(number, dom);

        let Some(handle) = self.handles.get_mut(&number) else {
            return refuse("the tab has closed");
        };
        if std::mem::replace(&mut handle.born, state.born) != state.born {
            handle.references.clear();
            handle.uploads.clear();
        }
        for element in &mut view.elements {
            element.reference = *handle.references.entry(element.node).or_insert_with(|| {
                browsing.references += 1;
                browsing.references
            });
            if let Some(names) =
                handle.uploads.get(&element.node).filter(|_| !element.value.is_empty())
            {
                element.value = names.join("/");
            }
        }
        if let Some(origin) = origin(&view.url) {
            let keep = |all: &mut BTreeMap<String, Storage>, storage: Storage| {
                all.insert(origin.clone(), storage);
                all.retain(|_, storage| !storage.is_empty());
            };
            keep(&mut browsing.local, state.local);
            keep(&mut browsing.tab_mut().session, state.session);
            self.origins.insert(origin);
        }
        let entries = history["entries"].as_array().into_iter().flatten();
        let earlier = entries.take(history["currentIndex"].as_u64().unwrap_or(0) as usize);
        let earlier = earlier
            .filter_map(|entry| entry["url"].as_str())
            .skip_while(|url| origin(url).is_none());
        browsing.tab_mut().history = earlier.map(str::to_owned).collect();
        browsing.tab_mut().view = Arc::new(view);
        browsing.cookies = Vec::<Cookie>::deserialize(jar["cookies"].take()).map_err(unreadable)?;
        browsing.cookies.sort_by_key(|c| (c.domain.clone(), c.name.clone(), c.path.clone()));
        Ok(())
    }
}
