//! What a household looked like at each step, as its trace keeps it. A release with other physics cannot
//! replay the trace, and can still draw this.

use std::collections::BTreeMap;

use firedrill_contract::EnvironmentError;
use firedrill_drill::Trace;
use firedrill_record::Replayer;
use firedrill_sim::{ObjectSnapshot, Rooms, SceneSnapshot};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Everything warms and cools a little at each step, which no picture shows.
const CELSIUS_STEP: f32 = 10.0;
/// Far more than a scene may have.
const MOST_THINGS: usize = 100_000;

/// The world after an event that changed it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Frame {
    step: usize,
    /// With no things.
    scene: SceneSnapshot,
    count: usize,
    /// Those that differ from the frame before, by their positions.
    things: BTreeMap<usize, ObjectSnapshot>,
}

pub(super) fn record(rooms: &Rooms, trace: &Trace) -> Result<Value, EnvironmentError> {
    let mut home = rooms.household(&trace.task, trace.settings.seed)?;
    trace.task.scenario.set_up(&mut home)?;
    let (mut replay, mut frames, mut last) = (Replayer::default(), Vec::new(), Vec::new());
    for (step, event) in trace.events.iter().enumerate() {
        replay.skim(event, &mut home)?;
        if step > 0 && replay.stops[step].hash == replay.stops[step - 1].hash {
            continue;
        }
        let mut scene = home.scenery();
        let mut things = std::mem::take(&mut scene.things);
        things
            .iter_mut()
            .for_each(|own| own.celsius = (own.celsius / CELSIUS_STEP).round() * CELSIUS_STEP);
        let changed = things.iter().enumerate().filter(|(at, own)| last.get(*at) != Some(*own));
        let changed = changed.map(|(at, own)| (at, own.clone())).collect();
        frames.push(Frame { step, scene, count: things.len(), things: changed });
        last = things;
    }
    let mut frames =
        serde_json::to_value(frames).map_err(|why| EnvironmentError(why.to_string()))?;
    compact(&mut frames);
    Ok(frames)
}

/// Rounds to millimetres, and leaves out the fields that have their defaults.
fn compact(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            let rounded = (number.as_f64().unwrap_or_default() * 1e3).round() / 1e3;
            *value = if rounded.fract() == 0.0 { (rounded as i64).into() } else { rounded.into() };
        }
        Value::Array(items) => items.iter_mut().for_each(compact),
        Value::Object(fields) => fields.retain(|_, field| {
            // A whole number may be a position, of which 0 is not the default.
            let is_default =
                field.is_null() || *field == false || (field.is_f64() && *field == 0.0);
            compact(field);
            !is_default && field.as_array().is_none_or(|items| !items.is_empty())
        }),
        _ => {}
    }
}

/// The frames in a trace.
pub(super) struct StoredScenery(Vec<Frame>);

impl StoredScenery {
    pub(super) fn of(trace: &Trace) -> Option<Self> {
        // By way of text, since only then are the keys of a map read as numbers.
        serde_json::from_str(&trace.scenery.as_ref()?.to_string()).ok().map(Self)
    }

    /// The world after the event at a position, unless the frames have been damaged.
    pub(super) fn at(&self, step: usize) -> Option<SceneSnapshot> {
        let frames = &self.0[..self.0.partition_point(|frame| frame.step <= step)];
        let (last, mut things) =
            (frames.last().filter(|last| last.count <= MOST_THINGS)?, BTreeMap::new());
        frames.iter().for_each(|frame| things.extend(&frame.things));
        let mut scene = last.scene.clone();
        scene.things =
            (0..last.count).map(|at| things.get(&at).copied().cloned()).collect::<Option<_>>()?;
        let is_sound = |thing: &ObjectSnapshot| {
            thing.room < scene.rooms.len()
                && thing.parent.iter().chain(&thing.link).all(|at| *at < last.count)
        };
        (!scene.rooms.is_empty() && scene.things.iter().all(is_sound)).then_some(scene)
    }
}
