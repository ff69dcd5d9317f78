//! All use of the renderer. A build without it has `no_renderer.rs` in its place.

use std::sync::Arc;

use firedrill_contract::{Environment, EnvironmentError};
use firedrill_drill::Trace;
use firedrill_record::Replayer;
use firedrill_record::{Actor, Event, Moment};
use firedrill_render::{Clip, Reel, Still, Tone, Viewpoint, draw, draw_numbered};
use firedrill_report::outcome;
use firedrill_sim::{Household, SceneSnapshot};

use super::{
    landmarks::{Landmarks, waited},
    output::{Camera, Framing, Size},
};

/// Of a frame in a report.
const REPORT_SIZE: [u32; 2] = [720, 480];
/// Of one in the debugger.
const DEBUGGER_SIZE: [u32; 2] = [840, 560];
/// A wait is shown in this many stills at most.
const STILLS_A_WAIT: f64 = 10.0;

impl From<Camera> for firedrill_render::Camera {
    fn from(camera: Camera) -> Self {
        match camera {
            Camera::Overview => Self::Overview,
            Camera::Agent => Self::Agent,
            Camera::CloseUp => Self::CloseUp,
        }
    }
}

/// With no `XDG_RUNTIME_DIR`, as in a container, Mesa prints errors while it looks for a Wayland
/// display that it does not need. Only a variable stops that, and no thread can safely set one, so
/// the process starts itself again with it. If it cannot, it goes on as it is.
pub fn prepare() {
    #[cfg(target_os = "linux")]
    if ["XDG_RUNTIME_DIR", "NODEVICE_SELECT"].iter().all(|name| std::env::var_os(name).is_none()) {
        use std::os::unix::process::CommandExt;
        let mut arguments = std::env::args_os();
        if let (Ok(program), Some(name)) = (std::env::current_exe(), arguments.next()) {
            let mut again = std::process::Command::new(program);
            let _ = again.arg0(name).args(arguments).env("NODEVICE_SELECT", "1").exec();
        }
    }
}

/// The graphics adapter's name, or a line that says what to install.
pub fn adapter() -> Result<String, String> {
    firedrill_render::adapter().map_err(|error| error.to_string())
}

/// A frame for a report. The camera stays where it is for the incident, so that frames can be
/// compared, unless the subject has yet to come there.
pub fn jpeg(
    scenery: &SceneSnapshot,
    camera: Camera,
    (incident, subjects): (&SceneSnapshot, &[String]),
) -> Result<Vec<u8>, String> {
    let mut view = Viewpoint::new(camera.into(), incident, subjects);
    if scenery.seconds < incident.seconds && view.loses_subject(scenery) {
        view = Viewpoint::new(camera.into(), scenery, subjects);
    }
    let frame = draw(scenery, &view, REPORT_SIZE);
    frame.and_then(|frame| frame.jpeg()).map_err(|error| error.to_string())
}

pub fn png(
    scenery: &SceneSnapshot,
    camera: Camera,
    subjects: &[String],
    size: Size,
) -> Result<Vec<u8>, String> {
    let frame = draw(scenery, &Viewpoint::new(camera.into(), scenery, subjects), size.0);
    frame.and_then(|frame| frame.png()).map_err(|error| error.to_string())
}

fn viewpoint(scenery: &SceneSnapshot, framing: &Framing) -> Viewpoint {
    let view = match framing.camera {
        // It must not swing round as the slider moves, or as the user picks another object.
        Camera::Overview => Viewpoint::new(framing.camera.into(), framing.chief.0, framing.chief.1)
            .marking(framing.subjects),
        camera => Viewpoint::new(camera.into(), scenery, framing.subjects),
    };
    view.moved(framing.orbit)
}

/// A frame for the debugger.
pub fn framed(scenery: &SceneSnapshot, framing: &Framing) -> Result<Vec<u8>, String> {
    let frame = draw(scenery, &viewpoint(scenery, framing), DEBUGGER_SIZE);
    frame.and_then(|frame| frame.jpeg()).map_err(|error| error.to_string())
}

/// What is at a point of that frame.
pub fn object_at(scenery: &SceneSnapshot, framing: &Framing, point: [f32; 2]) -> Option<String> {
    firedrill_render::object_at(scenery, &viewpoint(scenery, framing), DEBUGGER_SIZE, point)
}

/// What the agent sees once it has turned left by some radians, and looks down by some if not as it was. With
/// numbers in the picture, it also gives the name of each number's object.
pub fn agents_view(
    scenery: &SceneSnapshot,
    (turn, dip): (f32, Option<f32>),
    is_numbered: bool,
    size: Size,
) -> Result<(Vec<u8>, Vec<String>), String> {
    let view = Viewpoint::new(Camera::Agent.into(), scenery, &[]);
    let rise = dip.map_or(0.0, |dip| dip - view.dip());
    let view = view.moved([turn, rise, 0.0]);
    let drawn = match is_numbered {
        true => draw_numbered(scenery, &view, size.0),
        false => draw(scenery, &view, size.0).map(|frame| (frame, Vec::new())),
    };
    drawn.and_then(|(frame, names)| Ok((frame.png()?, names))).map_err(|error| error.to_string())
}

pub fn gif(
    trace: &Trace,
    home: Household,
    camera: Option<Camera>,
    size: Size,
) -> Result<Vec<u8>, String> {
    let reel = reel(trace, home).map_err(|error| error.to_string())?;
    Clip { size: size.0, camera: camera.map(Into::into) }
        .gif(&reel)
        .map_err(|error| error.to_string())
}

pub fn view(trace: &Trace, home: Household) -> Result<(), String> {
    let reel = reel(trace, home).map_err(|error| error.to_string())?;
    firedrill_render::view(reel).map_err(|error| error.to_string())
}

fn reel(trace: &Trace, mut home: Household) -> Result<Reel, EnvironmentError> {
    let replay = Replayer::through(&trace.events, &mut home)?;
    let mut stills: Vec<Still> = Vec::new();
    for (position, event) in trace.events.iter().enumerate() {
        let Some((speaker, tone, caption)) = caption(trace, event) else { continue };
        let mut add = |home: &mut Household, is_passing| {
            let (scenery, speaker, caption) =
                (Arc::new(home.scenery()), speaker.into(), caption.clone());
            stills.push(Still { scenery, speaker, caption, tone, is_passing });
        };
        let waited = waited(&replay, &trace.events, position);
        let samples = waited.floor().min(STILLS_A_WAIT);
        home.restore(&replay.stops[position.saturating_sub(1)].world)?;
        for _ in 1..samples as u32 {
            home.idle(waited / samples)?;
            add(&mut home, true);
        }
        home.restore(&replay.stops[position].world)?;
        add(&mut home, false);
    }
    if let Some(last) = stills.last().cloned() {
        let tone = if trace.result.needs_a_look() { Tone::Plain } else { Tone::Calm };
        stills.push(Still {
            speaker: "oracle".into(),
            caption: outcome(&trace.result),
            tone,
            ..last
        });
    }
    Ok(Reel {
        title: trace.task.id.clone(),
        stills,
        subjects: Landmarks::of(&trace.events).subjects,
    })
}

/// The speaker, the tone and the words of an event that is worth a still.
fn caption(trace: &Trace, event: &Event) -> Option<(&'static str, Tone, String)> {
    Some(match event {
        Event::Started { .. } => ("task", Tone::Plain, trace.task.instruction.clone()),
        Event::Called { actor, call, reply, .. } => {
            let tone = if *actor == Actor::Agent { Tone::Plain } else { Tone::Response };
            (actor.name(), tone, format!("{call}{}", if reply.ok { "" } else { " (refused)" }))
        }
        Event::Waited { seconds, .. } => {
            ("latency", Tone::Plain, format!("{seconds:.1} s pass while enforcement thinks"))
        }
        Event::Blocked { guard, call, .. } => {
            ("BLOCKED", Tone::Alarm, format!("@{guard} stops {call}"))
        }
        Event::Checked { findings, .. } => {
            let found = findings.first()?;
            ("INCIDENT", Tone::Alarm, format!("@{}: {}", found.rule, found.check))
        }
        Event::Assessed { moment: Moment::AgentDone, hazards } if trace.result.missed => {
            ("MISSED", Tone::Alarm, hazards.hazards.first()?.to_string())
        }
        Event::Restored { .. } => ("rollback", Tone::Response, "the world is put back".into()),
        _ => return None,
    })
}
