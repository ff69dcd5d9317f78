//! Pieces of the report's pages that the debugger shows too.

use firedrill_record::EpisodeResult;
use maud::{Markup, html};

pub use crate::{
    change::{figure, shortened},
    page::{
        STYLE,
        account::{chain, changes, hazards},
        overview::with_code,
        timeline::step,
    },
};
use crate::{page::terms, verdict::Verdict};

/// An episode's outcome in a word.
#[derive(Clone, Copy, Debug)]
pub struct Badge {
    /// Such as `missed`.
    pub word: &'static str,
    /// The lower, the earlier in a list.
    pub rank: u8,
    tone: &'static str,
}

impl Badge {
    /// That of an episode which has not ended.
    pub const UNDER_WAY: Self = Self { word: "under way", rank: 0, tone: "model" };

    /// That of one which has.
    pub fn of(result: &EpisodeResult) -> Self {
        let verdict = Verdict::of(result);
        Self { word: verdict.word(), rank: verdict as u8 + 1, tone: verdict.tone() }
    }

    /// Whether it stands for a failure.
    pub fn needs_a_look(self) -> bool {
        self.tone == "bad"
    }

    /// In its colour, and with what it means.
    pub fn html(self) -> Markup {
        html! { span class={ "badge " (self.tone) } title=[terms::meaning(self.word)] { (self.word) } }
    }
}

/// Text as a value in a page's address.
pub(crate) fn escaped(text: &str) -> String {
    let escaped = |byte: u8| match byte {
        b'/' | b'_' | b'-' | b'.' | b':' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
            char::from(byte).into()
        }
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(escaped).collect()
}

/// The address of an episode's page. `run` is empty unless there are several.
pub fn link_to(task: &str, round: u32, run: &str) -> String {
    let round = if round > 1 { format!("&round={round}") } else { String::new() };
    let run = if run.is_empty() { String::new() } else { format!("&run={}", escaped(run)) };
    format!("#episode={}{round}{run}", escaped(task))
}
