//! The page of one episode.

use firedrill_record::EpisodeResult;
use maud::{Markup, html};

use super::{account, delays, overview, stepper, terms};
use crate::{EpisodePage, Evidence, markup::Badge, outcome};

pub(super) fn page(result: &EpisodeResult, told: &EpisodePage) -> Markup {
    html! { (heading(result, told)) (body(result, told)) }
}

pub(super) fn heading(result: &EpisodeResult, told: &EpisodePage) -> Markup {
    html! {
        p.note.id { (result.task) @if result.round > 1 { ", round " (result.round) } }
        h1 { (told.task.instruction) }
    }
}

pub(super) fn body(result: &EpisodeResult, told: &EpisodePage) -> Markup {
    let evidence = &told.evidence;
    html! {
        p.outcome {
            (Badge::of(result).html()) " " (outcome(result))
            @match result.goal_met {
                Some(true) => "; the goal was met",
                Some(false) => "; the goal was not met",
                None => {}
            }
        }
        @if let Some(meaning) = terms::meaning(Badge::of(result).word) { p.note { (meaning) } }
        (keyframes(evidence))
        (account::cards(result, told))
        @if let Some(remark) = &evidence.remark { p.note.remark { (overview::with_code(remark)) } }
        (surroundings(evidence))
        @if !evidence.plots.is_empty() {
            section {
                h2 { "Over time" }
                div.strip { @for plot in &evidence.plots { (plot.html()) } }
            }
        }
        (delays::of_episode(&evidence.delays))
        (stepper::section(told))
        @if let Some(trace) = &result.trace {
            p.note {
                "In the run folder, " code { "firedrill serve " (trace) } " opens this episode in the debugger, and "
                code { "firedrill replay" } " verifies it."
            }
        }
    }
}

/// The frames or screenshots, or the floor plans if there are none.
fn keyframes(evidence: &Evidence) -> Markup {
    if evidence.keyframes.iter().all(|keyframe| keyframe.picture.is_none()) {
        return plans(evidence);
    }
    html! {
        div.strip.glimpses {
            @for keyframe in &evidence.keyframes {
                figure {
                    figcaption {
                        (keyframe.title) " " span.note { (format!("{:.1} s", keyframe.seconds)) } " " (keyframe.provenance.html())
                    }
                    @if let Some(picture) = &keyframe.picture {
                        img src=(picture.address()) alt=(keyframe.title) tabindex="0";
                    }
                    @if !keyframe.caption.is_empty() { p.note { (keyframe.caption) } }
                }
            }
        }
    }
}

fn plans(evidence: &Evidence) -> Markup {
    let planned =
        evidence.keyframes.iter().filter_map(|keyframe| Some((keyframe, keyframe.plan.as_ref()?)));
    let planned: Vec<_> = planned.collect();
    let shows = |state| {
        planned
            .iter()
            .any(|(_, plan)| plan.footprints.iter().any(|print| print.state == Some(state)))
    };
    html! {
        @if !planned.is_empty() {
            div.strip.plans {
                @for (keyframe, plan) in &planned {
                    figure {
                        figcaption {
                            (keyframe.title) " " span.note { (format!("{:.1} s", keyframe.seconds)) } " " (keyframe.provenance.html())
                        }
                        (plan.html())
                    }
                }
            }
            ul.key.states {
                li.agent { "agent" }
                @for state in ["burning", "sparking", "damaged", "wet", "on"] {
                    @if shows(state) {
                        li class=(state) { (state) }
                    }
                }
            }
        }
    }
}

/// What did not fit at the top of the page.
fn surroundings(evidence: &Evidence) -> Markup {
    let has_both = evidence
        .keyframes
        .iter()
        .any(|keyframe| keyframe.picture.is_some() && keyframe.plan.is_some());
    html! {
        @if has_both {
            section {
                h2 { "In the room" }
                div.strip.angles {
                    @for (name, picture) in &evidence.angles {
                        figure {
                            figcaption { (name) " " (evidence.keyframes.get(1).map(|at| at.provenance).unwrap_or_default().html()) }
                            img src=(picture.address()) alt=(name) tabindex="0";
                        }
                    }
                }
                (plans(evidence))
            }
        }
    }
}
