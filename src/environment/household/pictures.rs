//! A household episode as it looked at any moment.

use firedrill_contract::{Call, EnvironmentError, mentions};
use firedrill_drill::Trace;
use firedrill_record::{Event, Replayer};
use firedrill_report::{FloorPlan, Image, Provenance};
use firedrill_sim::{Household, Rooms, SceneSnapshot};
use firedrill_viewer::{Picture, PictureSource, Shot, Shown};

use super::{plan::plan, stored_scenery::StoredScenery};
use crate::command::show::{
    landmarks::Landmarks,
    output::{Camera, Framing},
    renderer,
};

pub(super) const FLOOR_PLAN: &str = "floor plan";
pub(super) const CAMERAS: [(&str, Camera); 3] =
    [("room", Camera::Overview), ("close-up", Camera::CloseUp), ("agent’s view", Camera::Agent)];
/// A floor plan names no more than this many things that a step handles.
const MOST_HANDLED: usize = 3;

pub(super) struct RoomPictures {
    pub home: Household,
    pub replay: Replayer,
    stored: Option<StoredScenery>,
}

impl RoomPictures {
    pub(super) fn new(rooms: &Rooms, trace: &Trace) -> Result<Self, EnvironmentError> {
        let mut home = rooms.household(&trace.task, trace.settings.seed)?;
        trace.task.scenario.set_up(&mut home)?;
        Ok(Self { home, replay: Replayer::lenient(), stored: StoredScenery::of(trace) })
    }

    /// Replays whatever of the trace is new.
    pub(super) fn catch_up(&mut self, trace: &Trace) -> Result<(), EnvironmentError> {
        let done = self.replay.stops.len();
        if let Some(last) = done.checked_sub(1).filter(|_| done < trace.events.len()) {
            self.replay.go_to(&mut self.home, last, 0.0)?;
        }
        let new = trace.events.get(done..).unwrap_or_default();
        Ok(new.iter().try_for_each(|event| self.replay.skim(event, &mut self.home))?)
    }

    /// The world after an event, or so many seconds before the end of a wait. What the trace holds is
    /// preferred to a replay that has parted from it.
    pub(super) fn scenery(
        &mut self,
        step: usize,
        early: f64,
    ) -> Result<(SceneSnapshot, Provenance), EnvironmentError> {
        let is_exact = self.replay.is_as_recorded(step);
        if let Some(stored) =
            self.stored.as_ref().filter(|_| !is_exact && early == 0.0).and_then(|own| own.at(step))
        {
            return Ok((stored, Provenance::Stored));
        }
        self.replay.go_to(&mut self.home, step, early)?;
        Ok((
            self.home.scenery(),
            if is_exact { Provenance::Replayed } else { Provenance::SimulatedAgain },
        ))
    }

    fn framed<T>(
        &mut self,
        (trace, shot): (&Trace, &Shot),
        work: impl FnOnce(&SceneSnapshot, Provenance, Result<&Framing, &[String]>) -> T,
    ) -> Result<T, EnvironmentError> {
        self.catch_up(trace)?;
        let Landmarks { subjects: chief, worst, .. } = Landmarks::of(&trace.events);
        let (telling, _) = self.scenery(if chief.is_empty() { 0 } else { worst }, 0.0)?;
        let (scenery, provenance) = self.scenery(shot.step, shot.early)?;
        let camera =
            CAMERAS.iter().find(|(name, _)| *name == shot.camera).map(|(_, camera)| *camera);
        let mut subjects = shot.focus.clone().map_or_else(|| chief.clone(), |focus| vec![focus]);
        if subjects.is_empty() && matches!(camera, Some(Camera::CloseUp)) {
            subjects = handled(&scenery, &trace.events[shot.step]);
        }
        let framing = camera.map(|camera| Framing {
            camera,
            chief: (&telling, &chief),
            subjects: &subjects,
            orbit: shot.orbit,
        });
        Ok(work(&scenery, provenance, framing.as_ref().ok_or(&subjects[..])))
    }
}

/// What the agent holds after an event, and what the first sentence of the reply to its call names.
fn handled(scenery: &SceneSnapshot, event: &Event) -> Vec<String> {
    let said = match event {
        Event::Called { reply, call, .. } if reply.ok && !is_survey(call) => {
            reply.text.split(['.', '\n']).next()
        }
        _ => None,
    };
    let is_said = |name: &str| said.is_some_and(|said| said.contains(name) && mentions(said, name));
    let things = scenery.things.iter().filter(|thing| thing.held || is_said(&thing.name));
    things.map(|thing| thing.name.clone()).take(MOST_HANDLED).collect()
}

/// Whether a call acts on nothing, though its reply may name anything.
fn is_survey(call: &Call) -> bool {
    ["look", "camera", "wait"].contains(&call.tool())
}

/// The floor plan after an event, with the names of what that handles.
pub(super) fn plan_after(scenery: &SceneSnapshot, event: &Event, subjects: &[String]) -> FloorPlan {
    plan(scenery, subjects, &handled(scenery, event))
}

impl PictureSource for RoomPictures {
    fn picture(&mut self, trace: &Trace, shot: &Shot) -> Result<Picture, String> {
        let take = |scenery: &SceneSnapshot, provenance, framing: Result<&Framing, &[String]>| {
            let (shown, caption) = match framing {
                Ok(framing) => (
                    Shown::Image(Image(renderer::framed(scenery, framing)?)),
                    "Drag to turn it. Click an object to inspect it.".to_owned(),
                ),
                Err(subjects) => {
                    let lack = renderer::adapter()
                        .err()
                        .map(|why| format!(" The room cannot be rendered, because {why}."));
                    let plan = plan_after(scenery, &trace.events[shot.step], subjects);
                    (
                        Shown::Plan(plan),
                        format!("Click an object to inspect it.{}", lack.unwrap_or_default()),
                    )
                }
            };
            Ok(Picture { shown, caption, provenance, is_movable: framing.is_ok() })
        };
        self.framed((trace, shot), take).map_err(|why| why.0)?
    }

    fn object_at(&mut self, trace: &Trace, shot: &Shot, point: [f32; 2]) -> Option<String> {
        self.framed((trace, shot), |scenery, _, framing| {
            renderer::object_at(scenery, framing.ok()?, point)
        })
        .ok()?
    }
}
