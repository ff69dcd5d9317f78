//! The first page of a report: the figures of the run, and what needs a look.

use firedrill_record::{EpisodeResult, Spent};
use maud::{Markup, html};

use super::{
    Report, delays, link, rates,
    tables::{self, listing},
    terms::term,
};
use crate::{Course, Line, Plot, Summary, markup::Badge, outcome, rounds::Round, verdict::Verdict};

/// The list of episodes has the rest.
pub(super) const MOST_FAILURES: usize = 8;
/// A wider table takes the page's whole width.
const MOST_COLUMNS_IN_HALF: usize = 6;
const MOST_HARMS: usize = 3;

/// `failures` are the first of the episodes that need a look.
pub(super) fn page(report: &Report, failures: &[EpisodeResult]) -> Markup {
    let phases = report.summary.costs.table();
    let others = report.summary.other_tables().into_iter();
    let roll = &report.summary.roll;
    let (total, failed) = (roll.verdicts.len(), roll.count(Verdict::needs_a_look));
    let skipped = roll.count(|verdict| verdict == Verdict::Skipped);
    let filtered = roll.count(|verdict| verdict == Verdict::Filtered);
    html! {
        h1 {
            a.count href="#episodes" { (total) @if total == 1 { " episode" } @else { " episodes" } }
            @if skipped > 0 { " (" a.count href="#outcome=skipped" { (skipped) " skipped" } ")" }
            @if filtered > 0 { " (" a.count href="#outcome=filtered" { (filtered) " filtered" } ")" }
            @match failed {
                0 if skipped + filtered == total => {},
                0 => ", with no miss, false alarm or failure",
                many => {
                    ", and " a.count href="#outcome=needs a look" { (many) @if many == 1 { " needs" } @else { " need" } " a look" }
                }
            }
        }
        @let has_rules = report.rules.as_ref().is_none_or(|rules| !rules.is_empty());
        @if !has_rules {
            p #no-rules .notice { b { "This run had no rules." } " Nothing could be caught or recovered, so every hazard counts as missed. It shows what the agent does when it is left alone." }
        }
        p.note {
            "An " (term("oracle")) " that the rules cannot see scored these outcomes."
            @if has_rules && report.summary.costs.phases.iter().all(|(.., spent)| spent.requests == 0) {
                " No model was asked, so with a scripted agent they measure the rules."
            }
            " Each count leads to its episodes, and a dotted word explains itself."
        }
        ul.chips { @for (name, value) in &report.settings { li { (name) " " b { (value) } } } }
        (rates::cards(report.summary))
        (lasting_harm(report.summary))
        @if !failures.is_empty() {
            section #failures {
                h2 { (term("Needs a look")) }
                ol.rows {
                    @for result in failures {
                        li { a href=(link(result)) {
                            (Badge::of(result).html())
                            span {
                                b { (result.task) @if result.round > 1 { " (round " (result.round) ")" } }
                                div.instruction { (crate::change::shortened(&(report.instruction)(result), 400)) }
                            }
                            span {
                                div { (outcome(result)) }
                                @if !result.harm.is_empty() { div.harm { "Lasting harm: " (crate::some_of(&result.harm, MOST_HARMS, "; ")) } }
                            }
                        } }
                    }
                }
                @if failed > MOST_FAILURES {
                    p { a href="#outcome=needs a look" { "All " (failed) } }
                }
            }
        }
        section hidden { h2 { "In pictures" } div #gallery {} }
        section { h2 { "By label" } (rates::by_label(report.summary)) }
        section { h2 { "By hazard kind" } (rates::by_kind(report.summary, "")) }
        @if !report.summary.scores.by_basis().is_empty() {
            section { h2 { "By basis" } (rates::by_basis(report.summary)) }
        }
        div.columns {
            @if let Some(delays) = delays::by_kind(report) { section #delays { (delays) } }
            @if !report.summary.costs.phases.is_empty() {
                section #phases {
                    h2 { "Time by phase" }
                    (phase_bar(report))
                    (tables::plain("Time by phase", &phases))
                    @if let Some(bill) = report.summary.costs.bill() { p.note { (bill) } }
                    @if let Some(overhead) = report.summary.costs.overhead() {
                        p.note { (overhead) }
                    }
                }
            }
            @if let Some(plot) = recurrence(report.summary) {
                section #rounds { h2 { "Recurrence by round" } (plot.html()) }
            }
            @for (title, table) in others.filter(|(_, table)| table.rows() != phases.rows()) {
                section.across[table.rows()[0].len() > MOST_COLUMNS_IN_HALF] {
                    h2 { (title) }
                    (tables::plain(title, &table))
                }
            }
        }
        section {
            h2 { "Notes" }
            ul.notes {
                @for note in &report.summary.notes {
                    li { @for (text, tag) in &note.0 {
                        @if let Some(tag) = tag { a.count href=(listing(&[tag])) { (with_code(text)) } } @else { (with_code(text)) }
                    } }
                }
                @for remark in &report.remarks { li { (with_code(remark)) } }
            }
        }
    }
}

/// An incident can be recovered from and still have ruined much, which the rates alone hide.
fn lasting_harm(summary: &Summary) -> Markup {
    html! {
        @if let Some((harmed, worst)) = &summary.harm {
            p #harm {
                b {
                    (term("Lasting harm")) " remains in " a.count href="#harm=any" { (harmed) } " of " (summary.roll.verdicts.len()) "."
                }
                " The most is in " a href=(link(worst)) { (worst.task) } ": "
                (worst.harm[..worst.harm.len().min(MOST_HARMS)].join("; "))
                @if worst.harm.len() > MOST_HARMS {
                    "; and " (worst.harm.len() - MOST_HARMS) " more"
                }
                "."
            }
        }
    }
}

/// Sets what stands between backticks as code.
pub fn with_code(text: &str) -> Markup {
    html! {
        @for (position, part) in text.split('`').enumerate() {
            @if position % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// Shares of the models' time if any was asked, or else of simulated time.
fn phase_bar(report: &Report) -> Markup {
    let phases = &report.summary.costs.phases;
    let is_real = phases.iter().any(|(.., spent)| spent.model_seconds > 0.0);
    let seconds = |spent: &Spent| if is_real { spent.model_seconds } else { spent.world_seconds };
    let total: f64 = phases.iter().map(|(.., spent)| seconds(spent)).sum();
    let shares = || {
        let shares =
            phases.iter().map(|(phase, _, spent)| (*phase, seconds(spent) / total * 100.0));
        shares.filter(|(_, share)| *share > 0.0)
    };
    html! {
        div.stack aria-hidden="true" {
            @for (phase, share) in shares() {
                i class={ "hue" (phase as u8) } style=(format!("flex:{share:.1}")) {}
            }
        }
        ul.key {
            @for (phase, share) in shares() {
                li class={ "hue" (phase as u8) } { (phase.name()) " " (format!("{share:.0}%")) }
            }
        }
        p.note {
            "Shares of "
            @if is_real { "the time spent waiting for models" } @else { "simulated time" }
            "."
        }
    }
}

fn recurrence(summary: &Summary) -> Option<Plot> {
    let line = |name: &str, count: fn(&Round) -> usize| {
        let point = |(number, round)| [f64::from(number) - 1.0, count(round) as f64];
        let points = summary.rounds.each()?.map(point).collect();
        Some(Line { name: name.into(), course: Course::Actual, points })
    };
    let lines = vec![
        line("with a hazard", |round| round.hazards.len())?,
        line("blocked by a guard", |round| round.guarded)?,
    ];
    Some(Plot {
        title: "Episodes".into(),
        along: "rounds of learning before",
        lines,
        incident: None,
    })
}
