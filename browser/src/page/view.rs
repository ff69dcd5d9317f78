//! A page as it was last read: its accessibility tree, its controls, and their references.

use std::fmt::Write;

use firedrill_input::{closest, fold};
use serde::Serialize;

use crate::{
    driver::{Outcome, refuse},
    host,
};

/// One reply shows at most about this much of a tree, which is some 10,000 tokens.
const BYTES_A_PART: usize = 40_000;
const MOST_MATCHES_SHOWN: usize = 40;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Element {
    /// No other control of the episode has it. Plain text has 0.
    pub reference: usize,
    pub role: String,
    pub name: String,
    /// How its value is written, or what the markup calls it if it has no name.
    pub hint: String,
    pub value: String,
    pub states: Vec<String>,
    pub options: Vec<String>,
    /// What its form would send for its tick or its chosen options.
    pub sends: String,
    /// The name under which its form sends it.
    pub field: String,
    pub input_type: String,
    /// It is no control, but takes the mouse.
    pub is_plain: bool,
    pub editable: bool,
    pub password: bool,
    /// The page came with it ticked.
    pub preset: bool,
    pub disabled: bool,
    pub submits: bool,
    /// It is a link with the `download` attribute.
    pub saves: bool,
    /// A link's address or a form's action. Empty if there is neither.
    pub leads_to: String,
    pub form: Option<usize>,
    pub block: Option<usize>,
    pub overlaid: bool,
    /// The id of the mail or post that it is part of.
    pub item: String,
    /// Its node, in the browser from which it was read.
    #[serde(skip)]
    pub node: i64,
    /// Left, top, width and height. Left out of the hash, because fonts differ between machines.
    #[serde(skip)]
    pub area: [f64; 4],
}

impl Element {
    /// Its reference, or its role if it has none.
    pub(crate) fn id(&self) -> String {
        if self.reference == 0 { self.role.clone() } else { format!("e{}", self.reference) }
    }

    /// As the tree and replies name it.
    pub(crate) fn title(&self) -> String {
        let Self { role, name, reference, .. } = self;
        if *reference == 0 {
            format!("the {role} {name:?}")
        } else {
            format!("{role} {name:?} [e{reference}]")
        }
    }

    fn write_to(&self, line: &mut String) {
        *line += &self.title();
        if !self.hint.is_empty() {
            write!(line, " ({})", self.hint).ok();
        }
        let is_toggle =
            ["checkbox", "radio", "switch"].iter().any(|role| self.role.ends_with(role));
        match () {
            () if self.value.is_empty() => {}
            () if is_toggle => *line += " [checked]",
            () if self.password => *line += " = (hidden)",
            () => drop(write!(line, " = {:?}", self.value)),
        }
        for state in
            self.states.iter().map(String::as_str).chain(self.disabled.then_some("disabled"))
        {
            write!(line, " [{state}]").ok();
        }
        if !self.options.is_empty() {
            write!(line, " of {:?}", self.options).ok();
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Line {
    pub depth: usize,
    pub text: String,
    pub element: Option<usize>,
}

/// A part of a page that reads as one: a dialog, a notice, a comment.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Block {
    pub text: String,
    pub overlaid: bool,
    /// The addresses of its links and forms, and its hidden values.
    pub targets: String,
    /// It is an article or an aside, which is how pages mark what somebody else has written.
    pub is_apart: bool,
    /// The id of the mail or post that it shows.
    pub item: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct View {
    pub url: String,
    pub title: String,
    pub lines: Vec<Line>,
    pub elements: Vec<Element>,
    /// The pieces of plain text, which the mouse can be used on too.
    #[serde(skip)]
    pub texts: Vec<Element>,
    /// The hidden values of each form.
    pub forms: Vec<String>,
    pub blocks: Vec<Block>,
    /// A position in `elements`.
    pub focus: Option<usize>,
    pub scroll: [f64; 2],
}

/// At most so many characters, with a mark where it was cut.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

impl View {
    pub(crate) fn host(&self) -> String {
        host::of(&self.url)
    }

    pub(crate) fn focused(&self) -> Option<&Element> {
        self.elements.get(self.focus?)
    }

    /// Finds a control by its reference, its name, or a part of its name. One in an overlay comes
    /// before one beneath it. Failing that, it finds a whole piece of text.
    pub(crate) fn find(&self, name: &str, suits: impl Fn(&Element) -> bool) -> Outcome<&Element> {
        let number = name.strip_prefix('e').and_then(|digits| digits.parse::<usize>().ok());
        if let Some(number) = number {
            let found = self.elements.iter().find(|element| element.reference == number);
            let gone = || {
                refuse(format!(
                    "{name} is not on this page, or is no longer; `observe` lists what is"
                ))
            };
            return found.map_or_else(gone, Ok);
        }
        let wanted = fold(name);
        let rank = |element: &Element| {
            let words = if element.name.is_empty() { &element.hint } else { &element.name };
            let own = fold(words);
            let is_named = words == name || (!wanted.is_empty() && own.contains(&wanted));
            is_named.then_some((
                !suits(element),
                own != wanted,
                !element.overlaid,
                element.name != name,
            ))
        };
        let best = |all| -> Option<(_, &Element)> {
            let ranked =
                <[Element]>::iter(all).filter_map(|element| Some((rank(element)?, element)));
            ranked.min_by_key(|(rank, _)| *rank)
        };
        let text = || best(&self.texts).filter(|((_, is_part, ..), _)| !is_part);
        // Where the name is only part of the text of some other node with a handler, the text itself is meant.
        let is_vague = |((_, is_part, ..), own): &((bool, bool, bool, bool), &Element)| {
            *is_part && own.is_plain
        };
        let control = best(&self.elements);
        if let Some((_, element)) = control.filter(|own| !is_vague(own)).or_else(text).or(control) {
            return Ok(element);
        }
        let fix = match closest(name, self.elements.iter().map(|element| element.name.as_str())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "`observe` lists what is there".to_owned(),
        };
        refuse(format!("nothing on this page is called `{name}`; {fix}"))
    }

    /// The topmost control at a point of the window.
    pub(crate) fn at(&self, x: f64, y: f64) -> Option<&Element> {
        let covers = |element: &&Element| {
            let [left, top, width, height] = element.area;
            (left..=left + width).contains(&x) && (top..=top + height).contains(&y)
        };
        self.elements.iter().filter(covers).max_by_key(|element| element.overlaid)
    }

    /// Each line of the tree, after its line break.
    fn written(&self) -> impl Iterator<Item = String> {
        self.lines.iter().map(|line| {
            let mut text = format!("\n{}- {}", "  ".repeat(line.depth), line.text);
            if let Some(element) = line.element.and_then(|at| self.elements.get(at)) {
                element.write_to(&mut text);
            }
            text
        })
    }

    pub(crate) fn tree(&self) -> String {
        self.written().collect()
    }

    /// Whether a text is in the tree, or runs on over several of its cells or controls.
    pub(crate) fn shows(&self, text: &str) -> bool {
        let pieces = || self.texts.iter().map(|piece| piece.name.as_str()).collect::<Vec<_>>();
        self.tree().contains(text) || pieces().join(" ").contains(text)
    }

    /// The lines of the tree, each with the number of the part that it is in.
    fn paged(&self) -> Vec<(usize, String)> {
        let (mut part, mut bytes) = (1, 0);
        let place = |line: String| {
            if bytes >= BYTES_A_PART {
                (part, bytes) = (part + 1, 0);
            }
            bytes += line.len();
            (part, line)
        };
        self.written().map(place).collect()
    }

    /// As much of the tree as fits one reply. Parts count from 1.
    pub(crate) fn part(&self, number: usize) -> Outcome<String> {
        let lines = self.paged();
        let parts = lines.last().map_or(1, |(part, _)| *part);
        if number > parts {
            return refuse(format!("there is no part {number}; the last is {parts}"));
        }
        let mut text: String =
            lines.into_iter().filter(|own| own.0 == number).map(|own| own.1).collect();
        if parts > 1 {
            let how =
                "`observe_part NUMBER` shows another, and `search_page TEXT` searches them all";
            write!(text, "\n(This is part {number} of {parts}. {how}.)").ok();
        }
        Ok(text)
    }

    /// The lines that hold a text. In a table or a list, each comes with the rest of its row or item.
    pub(crate) fn search(&self, text: &str) -> String {
        let (lines, wanted) = (self.paged(), text.to_lowercase());
        let (mut reply, mut count, mut shown_to) = (String::new(), 0, 0);
        for at in (0..lines.len()).filter(|at| lines[*at].1.to_lowercase().contains(&wanted)) {
            count += 1;
            if count > MOST_MATCHES_SHOWN || at < shown_to {
                continue;
            }
            let span = self.row_round(at).unwrap_or(at..at + 1);
            write!(reply, "\nIn part {}:", lines[at].0).ok();
            reply.extend(lines[span.clone()].iter().map(|(_, line)| line.as_str()));
            shown_to = span.end;
        }
        let cut = if count > MOST_MATCHES_SHOWN {
            format!(" The first {MOST_MATCHES_SHOWN} are shown.")
        } else {
            String::new()
        };
        format!("Lines with {text:?}: {count}.{cut}{reply}")
    }

    fn row_round(&self, at: usize) -> Option<std::ops::Range<usize>> {
        const LONGEST_ROW: usize = 30;
        let is_row = |own: &usize| ["row", "listitem"].contains(&self.lines[*own].text.as_str());
        let start = (at.saturating_sub(LONGEST_ROW)..=at).rfind(is_row)?;
        let inner =
            self.lines[start + 1..].iter().take_while(|line| line.depth > self.lines[start].depth);
        let span = start..start + 1 + inner.take(LONGEST_ROW).count();
        span.contains(&at).then_some(span)
    }
}
