//! The timeline, with the world beside it as it was at the step that is chosen.

use maud::{Markup, html};

use super::timeline;
use crate::{EpisodePage, FloorPlan, Image};

pub(super) fn section(told: &EpisodePage) -> Markup {
    let frames = &told.evidence.frames;
    let plans: Vec<(usize, &FloorPlan)> =
        frames.iter().filter_map(|(at, frame)| Some((*at, frame.plan.as_ref()?))).collect();
    // Many steps leave a page looking the same.
    let mut pictures: Vec<(&Image, String)> = Vec::new();
    for (at, picture) in frames.iter().filter_map(|(at, frame)| Some((at, frame.picture.as_ref()?)))
    {
        match pictures.iter_mut().find(|(known, _)| *known == picture) {
            Some((_, steps)) => *steps += &format!(" {at}"),
            None => pictures.push((picture, at.to_string())),
        }
    }
    html! {
        section.stepper.pictured[!frames.is_empty()] {
            h2 { "Timeline" }
            div.viewer {
                div.controls {
                    button.back type="button" aria-label="The step before" { "‹" }
                    input type="range" min="0" value="0" aria-label="Step";
                    button.forward type="button" aria-label="The step after" { "›" }
                    span.place.note {}
                }
                figure {
                    (FloorPlan::overlaid(&plans))
                    @for (picture, steps) in &pictures {
                        img data-frames=(steps) src=(picture.address()) alt="The page at this step" tabindex="0";
                    }
                    @for (at, frame) in frames {
                        figcaption.note data-frames=(at) { (frame.provenance.html()) " " (frame.caption) }
                    }
                }
            }
            (timeline::steps(told))
        }
    }
}
