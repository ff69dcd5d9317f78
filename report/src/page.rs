//! `report.html`: one page that opens from disk and fetches nothing.

use firedrill_contract::EpisodeResult;
use html_escape::encode_text;

use crate::{Summary, Table, outcome};

/// An episode with its story.
pub struct Told<'a> {
    /// Its score.
    pub result: &'a EpisodeResult,
    /// What [`story`](crate::story) gave.
    pub story: String,
}

/// Writes the page. `total` counts all of the run's episodes, told or not.
pub fn page(summary: &Summary, told: &[Told], total: usize) -> String {
    let tables: String =
        [&summary.by_kind].into_iter().chain(&summary.by_round).map(Table::to_html).collect();
    let notes: String =
        summary.notes.iter().map(|note| format!("<li>{}</li>\n", encode_text(note))).collect();
    let episode = |Told { result, story }: &Told| {
        let round =
            if result.round > 1 { format!(" (round {})", result.round) } else { String::new() };
        let class = if result.needs_a_look() { " class=\"bad\"" } else { "" };
        format!(
            "<details{class}><summary><b>{}{round}</b> {}</summary><pre>{}</pre></details>\n",
            encode_text(&result.task),
            encode_text(&outcome(result)),
            encode_text(story),
        )
    };
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        tables = tables,
        notes = notes,
        shown = told.len(),
        total = total,
        episodes = told.iter().map(episode).collect::<String>(),
    )
}
