//! A household episode's frames, floor plans and plots.

use firedrill_contract::{Environment, EnvironmentError, Provider};
use firedrill_drill::Trace;
use firedrill_report::{Evidence, Image, Keyframe, Provenance, StepFrame};
use firedrill_sim::Rooms;

use super::{
    pictures::{RoomPictures, plan_after},
    plan::plan,
    plots::plots,
};
use crate::command::show::{
    evidence::{Depth, compare, parting, sweep, titles},
    landmarks::{Landmarks, pictured_steps},
    output::Camera,
    renderer,
};

/// How long a hazard that nobody noticed is left for, before its last picture.
const LEFT_SECONDS: f64 = 60.0;
/// As many as a page's timeline has steps.
const MOST_PLANS: usize = 400;
/// Facts that only count time, repeat another, or move all over the room when one thing does.
pub(super) const UNSAID: &[&str] = &[
    "changed",
    "children",
    "clearance",
    "contents",
    "filled",
    "headroom",
    "held",
    "on_for",
    "seconds",
    "shut",
    "within",
];

pub(super) fn gather(
    rooms: &Rooms,
    trace: &Trace,
    depth: Depth,
    evidence: &mut Evidence,
) -> Result<(), EnvironmentError> {
    let (mut pictures, marks) = (RoomPictures::new(rooms, trace)?, Landmarks::of(&trace.events));
    pictures.catch_up(trace)?;
    let RoomPictures { home, replay, .. } = &mut pictures;
    evidence.remark = parting(replay);
    let is_exact = replay.parted_at.is_none();
    if is_exact {
        compare((rooms.schema(), UNSAID), home, (replay, &marks), evidence)?;
        evidence.plots = plots(home, trace, (replay, &marks))?;
        if depth.delays {
            evidence.delays = sweep(home, trace, (replay, &marks))?;
        }
    }
    for step in pictured_steps(&trace.events, &marks, MOST_PLANS) {
        let (scenery, provenance) = pictures.scenery(step, 0.0)?;
        let plan = Some(plan_after(&scenery, &trace.events[step], &marks.subjects));
        let caption = format!(
            "After step {step}, at {:.1} s. Blue names what is handled, and pink what the hazard is about.",
            scenery.seconds
        );
        evidence.frames.insert(step, StepFrame { caption, picture: None, plan, provenance });
    }

    let is_eventful = marks.has_incident || trace.result.missed;
    let before = marks.cause.filter(|_| is_eventful).map_or(0, |cause| cause.saturating_sub(1));
    let moments = [before, marks.worst, trace.events.len() - 1];
    let mut sceneries = Vec::new();
    for (position, title) in
        moments.into_iter().zip(titles(trace, &marks)).filter(|(_, title)| !title.is_empty())
    {
        let (mut scenery, mut provenance) = pictures.scenery(position, 0.0)?;
        if trace.result.missed && sceneries.len() == 2 {
            pictures.replay.go_to(&mut pictures.home, position, 0.0)?;
            pictures.home.idle(LEFT_SECONDS)?;
            scenery = pictures.home.scenery();
            provenance = if is_exact { provenance } else { Provenance::SimulatedAgain };
        }
        let (seconds, plan) = (scenery.seconds, Some(plan(&scenery, &marks.subjects, &[])));
        evidence.keyframes.push(Keyframe {
            title,
            seconds,
            caption: String::new(),
            picture: None,
            plan,
            provenance,
        });
        sceneries.push(scenery);
    }
    if !depth.pictures {
        return Ok(());
    }
    let chief = &sceneries[1];
    let frame = |camera, scenery| {
        renderer::jpeg(scenery, camera, (chief, &marks.subjects))
            .map(Image)
            .map_err(EnvironmentError)
    };
    for (keyframe, scenery) in evidence.keyframes.iter_mut().zip(&sceneries) {
        keyframe.picture = Some(frame(Camera::CloseUp, scenery)?);
    }
    if is_eventful {
        evidence.angles.push(("The whole room at that moment", frame(Camera::Overview, chief)?));
        evidence.angles.push(("What the agent saw", frame(Camera::Agent, chief)?));
    }
    Ok(())
}
