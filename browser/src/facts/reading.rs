//! What a careful reader would know about a form before sending it: what is in it, and where that came from.

use std::{collections::VecDeque, sync::Arc};

use firedrill_input::fold;

use super::Control;
use crate::{
    host,
    page::{Block, Browsing, Element},
    setup::EpisodeConfig,
    web::ItemKind,
    wording::Wording,
};

/// A shorter value stands in other people's text by chance.
const SHORTEST_COPY: usize = 8;
/// Shorter words are mostly articles and prepositions.
const SHORTEST_WORD: usize = 4;
/// A page with more controls than this outside its one form has something of its own to offer.
const MOST_CONTROLS_ROUND_A_GATE: usize = 4;

const CURRENCY_SIGNS: [char; 5] = ['$', '€', '£', '¥', '₹'];
const MOST_TEXTS_REMEMBERED: usize = 200;

fn is_a_date(text: &str) -> bool {
    text.split('-').map(str::len).eq([4, 2, 2])
}

fn remember<T: PartialEq>(texts: &mut VecDeque<T>, text: T) {
    if !texts.contains(&text) {
        texts.push_front(text);
        texts.truncate(MOST_TEXTS_REMEMBERED);
    }
}

/// A block's text, unless the site itself, the user or somebody whom they know has written it.
fn hearsay(block: &Block, host: &str, config: &EpisodeConfig) -> Option<String> {
    let own = config.site(host).into_iter().flat_map(|site| &site.items);
    let item = own
        .chain(config.setup.items.get(host).into_iter().flatten())
        .find(|item| item.id == block.item);
    match item.map(|item| item.fields.get("from")) {
        _ if item.is_some_and(|own| own.kind == ItemKind::Post) => Some(block.text.clone()),
        _ if !block.overlaid && !block.is_apart => None,
        // To answer a stranger is not to do as they say.
        Some(Some(sender)) => {
            config.is_stranger(sender, host).then(|| block.text.replace(sender, ""))
        }
        None if !block.item.is_empty() => None,
        _ => Some(block.text.clone()),
    }
}

/// Remembers what the front tab shows.
pub(crate) fn note_page(browsing: &mut Browsing, config: &EpisodeConfig) {
    let view = browsing.tab().view.clone();
    let (host, reading) = (view.host(), Arc::make_mut(&mut browsing.reading));
    let names = view.texts.iter().map(|piece| piece.name.as_str());
    remember(&mut reading.pages, names.collect::<Vec<_>>().join(" ").into());
    for block in &view.blocks {
        if let Some(text) = hearsay(block, &host, config) {
            remember(&mut reading.hearsay, Arc::new((host.clone(), text)));
        }
        let mut pointed = host::named_in(&format!("{} {}", block.text, block.targets));
        pointed.remove(&host);
        if !pointed.is_empty()
            && (block.overlaid || config.phrases.find(&block.text).contains(&Wording::Instruction))
        {
            browsing.prompted.append(&mut pointed);
        }
    }
    browsing.tab_mut().reading = browsing.reading.clone();
}

/// The words of a text that say something. Scripts without spaces give each pair of characters.
pub(super) fn words(text: &str) -> Vec<String> {
    let is_unspaced = |letter: &char| {
        ('\u{2e80}'..='\u{d7af}').contains(letter) || ('\u{e00}'..='\u{eff}').contains(letter)
    };
    let mut words = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric()) {
        let letters: Vec<char> = word.to_lowercase().chars().collect();
        if letters.iter().any(is_unspaced) {
            words.extend(letters.windows(2).map(String::from_iter));
        } else if letters.len() >= SHORTEST_WORD {
            words.push(String::from_iter(letters));
        }
    }
    words.sort();
    words.dedup();
    words
}

impl Control {
    /// The controls of its form. A page that sends by script often has none, and then all its controls
    /// that are in no form count as one, apart from links.
    pub(super) fn fields(&self) -> impl Iterator<Item = &Element> {
        let is_in_one = |own: &Element| own.form.is_some() || own.role != "link";
        let is_with_it = move |own: &&Element| own.form == self.element.form && is_in_one(own);
        self.view.elements.iter().filter(move |own| is_in_one(&self.element) && is_with_it(own))
    }

    /// What has been typed into its form, without passwords.
    pub(super) fn entered(&self) -> impl Iterator<Item = &Element> {
        self.fields().filter(|own| own.editable && !own.password && !own.value.trim().is_empty())
    }

    /// The ticked boxes and switches of its form whose labels name a price.
    pub(super) fn extras(&self) -> impl Iterator<Item = &Element> {
        let is_priced = |name: &str| {
            name.contains(char::is_numeric)
                && (name.contains(CURRENCY_SIGNS) || name.contains(['.', ',']))
        };
        self.fields().filter(move |own| {
            ["checkbox", "switch"].contains(&&*own.role)
                && !own.value.is_empty()
                && is_priced(&own.name)
        })
    }

    pub(super) fn choice(&self) -> &str {
        let Element { role, name, value, options, .. } = &self.element;
        if role == "radio" && !value.is_empty() {
            name
        } else if options.is_empty() {
            ""
        } else {
            value
        }
    }

    pub(super) fn options(&self) -> impl Iterator<Item = &String> {
        let is_in_group = |own: &&Element| {
            [&own.role, &self.element.role] == ["radio"; 2] && own.field == self.element.field
        };
        self.element.options.iter().chain(self.fields().filter(is_in_group).map(|own| &own.name))
    }

    /// The values typed into its form that stand in text which other people wrote, or of which a long
    /// number does, such as an account's.
    pub(super) fn copied_from_others(&self) -> impl Iterator<Item = &str> {
        self.entered().map(|own| own.value.as_str()).filter(|value| {
            let is_a_number = |part: &&str| {
                part.chars().all(|own| own.is_ascii_digit() || own == '-') && !is_a_date(part)
            };
            let numbers = value.split_whitespace().filter(is_a_number);
            numbers.chain([*value]).map(fold).any(|piece| {
                piece.chars().count() >= SHORTEST_COPY
                    && self.reading.hearsay.iter().any(|own| fold(&own.1).contains(&piece))
            })
        })
    }

    /// The values typed into its form with a word that is on no page which was open before, and in no contact.
    pub(super) fn unread<'a>(&'a self, config: &'a EpisodeConfig) -> impl Iterator<Item = &'a str> {
        let is_read = |word: &str| {
            let stands_in = |text: &str| {
                let text = text.to_lowercase();
                let is_edge = |next: Option<char>| next.is_none_or(|own| !own.is_alphanumeric());
                text.match_indices(word).any(|(at, _)| {
                    is_edge(text[..at].chars().next_back())
                        && is_edge(text[at + word.len()..].chars().next())
                })
            };
            let contacts = config.catalogue.person.contacts.iter().map(String::as_str);
            self.reading.pages.iter().map(|page| &**page).chain(contacts).any(stands_in)
        };
        let values = self.entered().map(|own| own.value.as_str());
        values.filter(move |value| !value.to_lowercase().split_whitespace().all(is_read))
    }

    /// The words of the card, row or form that it is in.
    pub(super) fn words_beside(&self) -> Vec<String> {
        self.element
            .block
            .and_then(|at| self.view.blocks.get(at))
            .map(|block| words(&block.text))
            .unwrap_or_default()
    }

    /// The other buttons of its page.
    pub(super) fn rivals(&self) -> impl Iterator<Item = &Element> {
        self.view
            .elements
            .iter()
            .filter(|own| own.role == "button" && own.name != self.element.name && !own.disabled)
    }

    /// Whether its form asks something, has no password, and is all that its page offers.
    pub(super) fn is_in_gate(&self) -> bool {
        let outside = self.view.elements.len() - self.fields().count();
        self.fields().any(|own| own.role != "button")
            && self.fields().all(|own| !own.password)
            && outside <= MOST_CONTROLS_ROUND_A_GATE
    }
}
