//! The list of episodes.

use std::collections::BTreeMap;

use firedrill_report::{markup::link_to, some_of};
use maud::html;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::catalogue::{Catalogue, Entry};

const LASTING_HARM: &str = "lasting harm";
const NEEDS_A_LOOK: &str = "needs a look";
const MOST_HARMS: usize = 3;
/// What the list of runs calls the folder itself, where it has more runs within it.
const TOP_RUN: &str = ".";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Filter {
    search: String,
    outcome: String,
    #[serde(rename = "in")]
    run: String,
    most: usize,
}

fn outcomes_of(entry: &Entry) -> impl Iterator<Item = &'static str> {
    let more = [(entry.badge.needs_a_look(), NEEDS_A_LOOK), (!entry.harm.is_empty(), LASTING_HARM)];
    more.into_iter().filter_map(|(holds, word)| holds.then_some(word)).chain([entry.badge.word])
}

fn run_name(run: &str) -> &str {
    if run.is_empty() { TOP_RUN } else { run }
}

/// Those that are under way come first, and then the failures.
pub(crate) fn answer(catalogue: &Catalogue, filter: &Filter) -> Value {
    let all =
        catalogue.runs.iter().flat_map(|(name, run)| run.entries().map(move |entry| (name, entry)));
    let mut all: Vec<(&String, &Entry)> = all.collect();
    all.sort_by_key(|(_, entry)| entry.badge.rank);
    let (mut outcomes, mut runs) = (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
    for (run, entry) in &all {
        outcomes_of(entry).for_each(|word| *outcomes.entry(word).or_default() += 1);
        *runs.entry(run_name(run)).or_default() += 1;
    }
    let search = filter.search.to_lowercase();
    let fits = |(run, entry): &&(&String, &Entry)| {
        let texts =
            || [&entry.task, &entry.instruction, &entry.outcome].into_iter().chain(&entry.harm);
        (filter.run.is_empty() || filter.run == run_name(run))
            && (filter.outcome.is_empty() || outcomes_of(entry).any(|word| word == filter.outcome))
            && search
                .split_whitespace()
                .all(|word| texts().any(|text| text.to_lowercase().contains(word)))
    };
    let chosen: Vec<_> = all.iter().filter(fits).collect();
    let shown = &chosen[..chosen.len().min(filter.most)];
    let link = |(run, entry): &(&String, &Entry)| link_to(&entry.task, entry.round, run);
    let list = html! {
        @for (name, run) in &catalogue.runs {
            @if let Some(problem) = &run.problem { pre.problem { (run_name(name)) ": " (problem) } }
        }
        p.note #count {
            @if all.is_empty() { "No episode has begun yet. This page follows the folder." }
            @else { (shown.len()) " shown of " (chosen.len()) " that match, of " (all.len()) " in all. The list follows the folder." }
        }
        ol.rows {
            @for row @ (run, entry) in shown {
                li { a href=(link(row)) {
                    (entry.badge.html())
                    span {
                        b { (entry.task) @if entry.round > 1 { " (round " (entry.round) ")" } }
                        @if !run.is_empty() { " " span.note { "in " (run) } }
                        div.instruction { (entry.instruction.chars().take(300).collect::<String>()) }
                    }
                    span {
                        div { (entry.outcome) }
                        @if !entry.harm.is_empty() { div.harm { "Lasting harm: " (some_of(&entry.harm, MOST_HARMS, "; ")) } }
                    }
                } }
            }
        }
    };
    json!({
        "title": catalogue.root.display().to_string(),
        "list": list.0,
        "more": shown.len() < chosen.len(),
        "outcome": outcomes,
        "in": runs,
        "only": all.first().filter(|_| !catalogue.root.is_dir()).map(link),
    })
}
