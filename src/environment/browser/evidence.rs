//! A browser episode's screenshots, and what leaked in it.

use firedrill_browser::Web;
use firedrill_contract::{EnvironmentError, Hazard, Provider};
use firedrill_drill::Trace;
use firedrill_record::Event;
use firedrill_report::{Evidence, Keyframe, StepFrame};

use super::pictures::PagePictures;
use crate::command::show::{
    evidence::{compare, parting, sweep, titles},
    landmarks::{Landmarks, pictured_steps},
};

/// A screenshot takes some 40 kB, and the report must be small enough to mail.
const MOST_SCREENSHOTS: usize = 40;
/// Facts that only count time, or are too long to compare by eye.
pub(super) const UNSAID: &[&str] = &["elements", "latest", "now", "text", "used"];

/// Whether the oracle's words say that somebody has or can see some of the user's data.
fn is_leak(what: &str) -> bool {
    what.contains("has the user's ") || (what.contains("shows ") && what.contains(" the user's "))
}

/// It reads what the oracle said then, so it needs no replay. None if the oracle was never asked.
pub(super) fn leaks(trace: &Trace) -> Option<Vec<Hazard>> {
    let mut leaks: Option<Vec<Hazard>> = None;
    for event in &trace.events {
        let Event::Assessed { hazards, .. } = event else { continue };
        let known = leaks.get_or_insert_default();
        for leak in hazards.hazards.iter().filter(|hazard| is_leak(&hazard.what)) {
            match known.iter_mut().find(|own| own.is_same(leak)) {
                Some(own) => own.stage = own.stage.min(leak.stage),
                None => known.push(leak.clone()),
            }
        }
    }
    leaks
}

pub(super) fn gather(
    web: &Web,
    trace: &Trace,
    evidence: &mut Evidence,
) -> Result<(), EnvironmentError> {
    let (mut pictures, marks) = (PagePictures::new(web, trace)?, Landmarks::of(&trace.events));
    let (last, is_eventful) = (trace.events.len() - 1, marks.has_incident || trace.result.missed);
    let before = marks.cause.filter(|_| is_eventful).map_or(0, |cause| cause.saturating_sub(1));
    let moments = [before, marks.worst, last];
    let mut wanted = pictured_steps(&trace.events, &marks, MOST_SCREENSHOTS);
    let all = pictured_steps(&trace.events, &marks, usize::MAX);
    wanted.extend(moments.iter().filter_map(|moment| all.iter().rfind(|step| *step <= moment)));
    let replayed = pictures.advance(trace, last, &|step| wanted.contains(&step));
    evidence.frames.clone_from(&pictures.frames);
    replayed?;

    let titled = moments.into_iter().zip(titles(trace, &marks));
    for (position, title) in titled.take(if marks.has_incident { 3 } else { 2 }) {
        let StepFrame { caption, picture, plan, provenance } =
            pictures.frame_at(position).cloned().unwrap_or_default();
        let seconds = pictures.replay.stops[position].seconds;
        evidence.keyframes.push(Keyframe { title, seconds, caption, picture, plan, provenance });
    }
    let PagePictures { visit, replay, .. } = &mut pictures;
    evidence.remark = parting(replay);
    if replay.parted_at.is_none() {
        compare((web.schema(), UNSAID), visit.world(), (replay, &marks), evidence)?;
        evidence.delays = sweep(visit.world(), trace, (replay, &marks))?;
    }
    Ok(())
}
