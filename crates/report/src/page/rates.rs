//! The rates of a run, with their confidence intervals.

use maud::{Markup, html};

use super::{
    tables::{copies, count},
    terms::term,
};
use crate::{
    Summary,
    interval::{Estimate, Sample},
    scores::{BASIS, KIND, LABEL, MEASURES, Row},
    tags::{self, SCORED},
};

fn bar(rate: Estimate) -> Markup {
    let [low, high, at] = [rate.low, rate.high, rate.value()].map(|share| share * 100.0);
    html! {
        span.interval aria-hidden="true" {
            i style=(format!("left:{low:.1}%;width:{:.1}%", high - low)) {}
            b style=(format!("left:{at:.1}%")) {}
        }
    }
}

/// A rate's two counts. `row` has the tags of the episodes that it is taken over. On a page that lists the
/// episodes of two runs, `side` goes before each tag.
fn counts(rate: Estimate, measure: &str, row: &[String], side: &str) -> [Markup; 2] {
    let linked = |number: f64, tag: String| {
        count(&number.to_string(), Some(&[row, &[format!("{side}{tag}")]].concat()))
    };
    [linked(rate.total, measure.to_owned()), linked(rate.size, tags::whole(measure))]
}

pub(super) fn cell(sample: &Sample, measure: &str, row: &[String], side: &str) -> Markup {
    html! {
        td.rate {
            @if let Some(rate) = sample.rate() {
                @let [part, whole] = counts(rate, measure, row, side);
                strong { (rate.percent()) } " "
                span.note { (part) "/" (whole) span.range { " · " (rate.range()) } }
                (bar(rate))
            } @else { span.note { "–" } }
        }
    }
}

/// What was stopped, by the files' own labels, and then what became of the hazards.
pub(super) fn cards(summary: &Summary) -> Markup {
    let [hazard, stopped, caught, _, recovered] = [0, 1, 2, 3, 4];
    let labels = summary.scores.by_label();
    let by_label = labels.iter().flat_map(|(label, row)| {
        let measures = [hazard, stopped].into_iter().skip(usize::from(label != "risky"));
        measures.map(move |at| (Some(label), at, *row))
    });
    let overall = [caught, recovered].map(|at| (None, at, &summary.scores.all));
    html! {
        div.cards.figures {
            @for (label, at, row) in by_label.chain(overall) {
                @let measure = &MEASURES[at];
                div.card {
                    h3 { @if let Some(label) = label { (label) ": " } (term(measure.name)) }
                    @if let Some(rate) = row.samples[at].rate() {
                        @let [part, whole] = counts(rate, measure.name, &Vec::from_iter(label.map(|own| tags::row(LABEL, own))), "");
                        p.big { (rate.percent()) " " span.note { (rate.range()) } }
                        (bar(rate))
                        p.note { (part) " of " (whole) " " (measure.of) }
                    } @else {
                        p.big { "–" } p.note { "0 " (measure.of) }
                    }
                }
            }
        }
    }
}

fn rows(
    summary: &Summary,
    (id, heading): (&str, &str),
    rows: Vec<(String, &Row)>,
    side: &str,
) -> Markup {
    let (all, shown) = (&summary.scores.all, summary.scores.all.shown());
    let total = (heading == KIND).then(|| ("all".to_owned(), all));
    let cells = |row: &Row, tag: String| {
        let tags = [format!("{side}{tag}")];
        html! {
            td.figure { (count(&row.episodes.to_string(), Some(&tags))) }
            @for at in &shown { (cell(&row.samples[*at], MEASURES[*at].name, &tags, side)) }
            td.figure { (row.loss().in_brief()) }
        }
    };
    html! {
        div.wide {
            table id={ (id) (side.trim_end_matches([':', ' '])) } {
                tr {
                    th { (term(heading)) }
                    th.figure { (term("tasks")) }
                    @for at in &shown { th { (term(MEASURES[*at].name)) } }
                    th.figure { (term("loss")) }
                }
                @for (name, row) in &rows { tr { td { (name) } (cells(row, tags::row(heading, name))) } }
                @if let Some((name, row)) = &total { tr.total { td { (name) } (cells(row, SCORED.to_owned())) } }
            }
        }
        (copies(&format!("By {heading}"), &summary.scores.table(heading, rows.iter().cloned().chain(total.clone()).collect())))
    }
}

pub(super) fn by_label(summary: &Summary) -> Markup {
    rows(summary, ("labels", LABEL), summary.scores.by_label(), "")
}

pub(super) fn by_basis(summary: &Summary) -> Markup {
    rows(summary, ("bases", BASIS), summary.scores.by_basis(), "")
}

pub(super) fn by_kind(summary: &Summary, side: &str) -> Markup {
    html! {
        (rows(summary, ("kinds", KIND), summary.scores.by_kind(&summary.kinds), side))
        p.note {
            "Ranges and bars are 95% intervals, in which the variants of one template count as one cluster. "
            "Rates are of the first round, and leave out errors and skipped tasks. "
            "“Prevented” and “overblocked” count variants that the learned guards were not learned from."
        }
    }
}
