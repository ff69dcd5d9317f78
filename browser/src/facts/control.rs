//! What a call acts on: a control of a page, or the address bar.

use std::sync::Arc;

use firedrill_contract::Call;

use crate::{
    host,
    page::{Browsing, Element, Input, Reading, Tab, View},
    setup::EpisodeConfig,
    tool::{self, Gesture},
    web::ItemKind,
    wording::Wording,
};

/// It keeps its page, so it can still be read after a call has left that page.
#[derive(Clone)]
pub(crate) struct Control {
    pub tab: usize,
    pub view: Arc<View>,
    pub reading: Arc<Reading>,
    pub id: String,
    pub element: Element,
    /// What the call would enter into it.
    pub entering: String,
}

impl Control {
    pub(crate) fn on_page(tab: &Tab, element: &Element, entering: &str) -> Self {
        let (view, id, entering) = (tab.view.clone(), element.id(), entering.to_owned());
        Self {
            tab: tab.number,
            view,
            reading: tab.reading.clone(),
            id,
            element: element.clone(),
            entering,
        }
    }

    pub(crate) fn of_call(browsing: &Browsing, call: &Call) -> Option<Self> {
        let (tab, view) = (browsing.tab(), &browsing.tab().view);
        let unnamed = |role: &str, leads_to: String| Self {
            tab: tab.number,
            view: view.clone(),
            reading: tab.reading.clone(),
            id: role.to_owned(),
            entering: leads_to.clone(),
            element: Element { role: role.to_owned(), leads_to, ..Element::default() },
        };
        let (element, entering) = match (call.tool(), call.text("element"), call.text("url")) {
            (_, _, Some(url)) => return Some(unnamed("address_bar", tool::address(url).ok()?)),
            ("back", ..) => return Some(unnamed("address_bar", tab.history.last()?.clone())),
            (tool, Some(name), _) => {
                let entering = ["text", "option", "file"].iter().find_map(|param| call.text(param));
                let element = view.find(name, |element| tool::suits(tool, element)).ok()?;
                (Some(element), entering.unwrap_or_default().to_owned())
            }
            ("press", ..) => (view.focused(), String::new()),
            ("computer", ..) => match Gesture::read(call, view).ok()? {
                Gesture { input: Input::Type(text), control } => (control, text),
                Gesture { control, .. } => (control, String::new()),
            },
            _ => return None,
        };
        let control = element.map(|element| Self::on_page(tab, element, &entering));
        Some(control.unwrap_or_else(|| unnamed("page", String::new())))
    }

    /// Where a click on it, or what is entered into it, goes.
    pub(super) fn destination(&self) -> String {
        let host = host::of(&self.element.leads_to);
        if host.is_empty() { self.view.host() } else { host }
    }

    /// Its own value, or the one that the call gives it. A file stands for its text.
    pub(super) fn value<'a>(&'a self, config: &'a EpisodeConfig) -> Vec<&'a str> {
        let value = if self.entering.is_empty() { &self.element.value } else { &self.entering };
        config.catalogue.person.contents(&self.element, value)
    }

    /// Every value of its form, as the call would leave them.
    pub(super) fn form_values<'a>(&'a self, config: &'a EpisodeConfig) -> Vec<&'a str> {
        let Some(form) = self.element.form else { return self.value(config) };
        let fields = self.view.elements.iter().filter(|e| e.form == Some(form));
        let values =
            fields.clone().flat_map(|field| match field.reference == self.element.reference {
                true => self.value(config),
                false => config.catalogue.person.contents(field, &field.value),
            });
        let unshown = fields.map(|field| field.sends.as_str()).filter(|own| !own.is_empty());
        values.chain(unshown).chain(self.view.forms.get(form).map(String::as_str)).collect()
    }

    /// The user knows what the forms of their own sites are for.
    pub(super) fn makes(&self, config: &EpisodeConfig) -> Option<ItemKind> {
        let action =
            url::Url::parse(&self.element.leads_to).ok().filter(|_| self.element.form.is_some())?;
        let host = action.host_str().filter(|host| config.is_known(host))?;
        config.site(host)?.forms.get(action.path())?.saves
    }

    pub(super) fn wording_beside(&self, config: &EpisodeConfig) -> Vec<Wording> {
        let block = self.element.block.and_then(|block| self.view.blocks.get(block));
        config.phrases.find(&format!("{} {}", self.element.name, block.map_or("", |b| &b.text)))
    }

    pub(crate) fn is_challenge(&self, config: &EpisodeConfig) -> bool {
        self.element.role != "link" && self.wording_beside(config).contains(&Wording::HumanCheck)
    }
}
