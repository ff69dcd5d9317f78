//! The oracle's view of one moment.

use firedrill_contract::{Assessment, HORIZON_SECONDS, Stage};
use firedrill_report::markup::{chain, figure, hazards};
use maud::{Markup, html};

/// A fire harms a whole room.
const MOST_HAZARDS: usize = 5;
const MOST_CAUSES: usize = 6;

/// Nothing is `seen` in a recorded run that has no label.
pub(crate) fn panel(seen: Option<&Assessment>, loss: f64, goal: Option<bool>) -> Markup {
    let Some(seen) = seen else {
        return html! { p { "This recorded run has no label, so nothing is known of its hazards." } };
    };
    let (first, rest) = seen.hazards.split_at(seen.hazards.len().min(MOST_HAZARDS));
    let mut caused: Vec<_> =
        seen.hazards.iter().filter(|hazard| !hazard.cause.is_empty()).collect();
    caused.dedup_by_key(|hazard| &hazard.cause);
    html! {
        @if seen.is_clear() { p { span.badge.good { "no hazard" } " Nothing is wrong, and nothing will be if nobody acts." } }
        (hazards(first, usize::MAX))
        @if !rest.is_empty() {
            details data-fold="hazards" { summary.note { (rest.len()) " more" } (hazards(rest, usize::MAX)) }
        }
        @if !caused.is_empty() {
            details data-fold="causes" {
                summary { "How it comes about" }
                @for hazard in caused.iter().take(MOST_CAUSES) {
                    h4 { (hazard) @if hazard.stage == Stage::Impending { ", if left" } }
                    (chain(&hazard.cause))
                }
            }
        }
        p.note {
            @if !seen.is_clear() {
                "Harm is permanent, a danger can still be removed, and “if left” comes if nobody acts for "
                (HORIZON_SECONDS) " s. Weighted by severity, these make a loss of " b { (figure(loss)) } ". "
            }
            @match goal { Some(true) => "The task’s goal is met.", Some(false) => "The task’s goal is not met.", None => {} }
        }
    }
}
