//! Pages that open from disk and fetch nothing: the report of a run, and the comparison of two.
//!
//! All markup goes through `maud`, which escapes every text. The script writes only text nodes and
//! that markup, and the page's policy lets no other script run.

pub(crate) mod account;
mod comparison;
mod delays;
mod differences;
mod episode;
pub(crate) mod overview;
mod rates;
mod rows;
mod stepper;
mod tables;
pub(crate) mod terms;
pub(crate) mod timeline;

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use firedrill_record::EpisodeResult;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use self::rows::{Outcome, RowWriter};
pub use self::{comparison::Comparison, timeline::undone};
use crate::{EpisodePage, Summary, markup::link_to, outcome, tags};

/// The style sheet.
pub const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// The name of each menu above the list, as in the address and in a row, and what it says.
const FILTERS: [(&str, &str); 6] = [
    ("outcome", "outcome"),
    ("kind", "hazard kind"),
    ("rule", "rule"),
    ("label", "label"),
    ("oracle", "disagrees with the oracle"),
    ("harm", "lasting harm"),
];

/// A run, ready to be shown.
pub struct Report<'a> {
    /// Its settings, each as a name and a value.
    pub settings: Vec<(String, String)>,
    /// Its figures.
    pub summary: &'a Summary,
    /// The episodes that have a page, by their position in the run.
    pub told: BTreeMap<usize, EpisodePage>,
    /// The id and the text of each of its rules and guards, if those are known.
    pub rules: Option<BTreeMap<String, String>>,
    /// Gives what the agent was told in an episode.
    pub instruction: Box<dyn Fn(&EpisodeResult) -> String + 'a>,
    /// What the reader should know of how the report was made.
    pub remarks: Vec<String>,
}

impl Report<'_> {
    /// Writes the whole of `report.html`. `result` gives the episode at a position, so that a large
    /// run need not be in memory.
    pub fn write(
        &self,
        result: impl Fn(usize) -> io::Result<EpisodeResult>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let verdicts = &self.summary.roll.verdicts;
        let mut order: Vec<usize> = (0..verdicts.len()).collect();
        order.sort_by_key(|at| (verdicts[*at], !self.told.contains_key(at)));
        let failures = order.iter().filter(|at| verdicts[**at].needs_a_look());
        let failures = failures.take(overview::MOST_FAILURES).map(|at| result(*at));
        let overview = overview::page(self, &failures.collect::<io::Result<Vec<_>>>()?);
        let pages = html! {
            @for (at, told) in &self.told { (stored_page(*at, &episode::page(&told.result, told))) }
        };
        let [before, after] = document("Firedrill report", &overview, &pages);
        out.write_all(before.as_bytes())?;
        let mut rows = RowWriter::default();
        for at in order {
            let (result, verdict) = (result(at)?, verdicts[at]);
            let told = self.told.get(&at).map(|told| (at, told));
            let mut row =
                Outcome::new(&result, (verdict.word(), verdict.tone()), vec![outcome(&result)]);
            row.with = tags::of(&result, self.summary);
            row.with.extend(told.iter().flat_map(|(_, told)| delays::tags(told)));
            rows.write((&result, &(self.instruction)(&result)), &row, told, out)?;
        }
        out.write_all(after.as_bytes())
    }
}

/// The address of an episode's page.
fn link(result: &EpisodeResult) -> String {
    link_to(&result.task, result.round, "")
}

/// A page that the browser keeps as text until it is opened, so that the report opens quickly. It holds
/// no `script` element and no comment, and its texts are escaped, so nothing in it can end this one.
fn stored_page(number: usize, page: &Markup) -> Markup {
    html! { script #{ "page-" (number) } type="text/html" { (page) } }
}

/// The page before its rows, and after them.
fn document(title: &str, overview: &Markup, pages: &Markup) -> [String; 2] {
    const ROWS: &str = "<rows>";
    let script = STANDARD.encode(Sha256::digest(SCRIPT));
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; \
         style-src 'unsafe-inline'; script-src 'sha256-{script}'"
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header { a.home href="#" { (title) } nav #neighbours {} }
                p #problem role="alert" hidden {}
                main #overview {
                    (overview)
                    section #episodes {
                        h2 { "Episodes" }
                        noscript { p { "The list of episodes and their pages need JavaScript." } }
                        form #filters {
                            label.search {
                                "search" input name="task" type="search" placeholder="id, instruction or harm";
                            }
                            @for (name, words) in FILTERS {
                                label { (words) select name=(name) { option value="" { "all" } } }
                            }
                        }
                        p #with hidden { span {} " " a href="#episodes" { "Show all" } }
                        p.note #count aria-live="polite" {}
                        ol.rows #rows {}
                        button #more type="button" hidden { "Show more" }
                    }
                }
                main #episode hidden {}
                dialog #zoom {}
                div #meaning role="tooltip" hidden {}
                (pages)
                script #terms type="application/json" { (PreEscaped(terms::as_json())) }
                script #data type="application/json" { "[" (PreEscaped(ROWS)) "]" }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    let mut before = page.into_string();
    let after = before.split_off(before.rfind(ROWS).unwrap_or(before.len())).replacen(ROWS, "", 1);
    [before, after]
}
