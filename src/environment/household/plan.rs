//! A scenery from above.

use std::cmp::Ordering;

use firedrill_report::{FloorPlan, Footprint, PlannedRoom};
use firedrill_sim::{ObjectSnapshot, ResidentSnapshot, SceneSnapshot};

/// How far out from the rooms a wall is drawn, in metres.
const WALL: f32 = 0.08;
/// Smoke of this optical density is drawn at its darkest.
const THICK_SMOKE: f32 = 0.5;

pub(super) fn plan(scenery: &SceneSnapshot, subjects: &[String], handled: &[String]) -> FloorPlan {
    let room = |room: &firedrill_sim::RoomSnapshot| PlannedRoom {
        name: room.name.clone(),
        area: [room.corner[0], room.corner[2], room.size[0], room.size[2]],
        smoke: (room.smoke / THICK_SMOKE).min(1.0),
    };
    let rooms: Vec<_> = scenery.rooms.iter().map(room).collect();
    let limits = [0, 1].map(|axis| {
        let edges = || {
            rooms
                .iter()
                .flat_map(|PlannedRoom { area, .. }| [area[axis], area[axis] + area[axis + 2]])
        };
        [edges().fold(f32::MAX, f32::min) - WALL, edges().fold(f32::MIN, f32::max) + WALL]
    });
    // What is in a bath or a microwave is lower than its top, and must still be seen.
    let top = |thing: &ObjectSnapshot| {
        let around = std::iter::successors(Some(thing), |own| Some(&scenery.things[own.parent?]));
        let tops = around.take(scenery.things.len()).map(|own| own.centre[1] + own.size[1] / 2.0);
        tops.fold((f32::MIN, 0), |(most, depth), top| (most.max(top), depth + 1))
    };
    let mut things: Vec<_> = scenery.things.iter().map(|thing| (top(thing), thing)).collect();
    things.sort_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    let footprint = |thing: &ObjectSnapshot| {
        let (state, is_subject) = (state(thing), subjects.first() == Some(&thing.name));
        let is_handled = handled.contains(&thing.name);
        let is_inside = thing.parent.is_some_and(|at| scenery.things[at].form == "cupboard");
        let is_overhead = thing.centre[1] - thing.size[1] / 2.0 > 1.3;
        let is_hidden = is_inside || is_overhead || (thing.built_in && thing.form == "cupboard");
        let sort = match thing.type_name.as_str() {
            "Floor" if thing.puddle.is_some() && is_subject => "spot",
            "Floor" => return None,
            _ if is_hidden && !is_subject && !is_handled && state.is_none() => return None,
            "Wall" => "wall",
            _ if thing.size[0].max(thing.size[2]) > 0.4 && thing.mount != "loose" => "furniture",
            _ => "thing",
        };
        let corners = match &thing.puddle {
            Some(puddle) if sort == "spot" => [[puddle.centre[0], puddle.centre[2]]; 4],
            _ => corners(thing, scenery),
        };
        let confined =
            |at: [f32; 2]| [0, 1].map(|axis| at[axis].max(limits[axis][0]).min(limits[axis][1]));
        Some(Footprint {
            name: thing.name.clone(),
            corners: corners.map(confined).into(),
            sort,
            state,
            is_subject,
            is_handled,
        })
    };
    let with_puddle = |thing: &ObjectSnapshot| [footprint(thing), puddle(thing, scenery)];
    FloorPlan {
        footprints: things
            .into_iter()
            .flat_map(|(_, thing)| with_puddle(thing))
            .flatten()
            .chain(scenery.residents.iter().map(resident))
            .collect(),
        agent: [scenery.agent, scenery.gaze].map(|[x, _, z]| [x, z]),
        rooms,
    }
}

fn disc([x, _, z]: [f32; 3], radius: f32) -> impl Iterator<Item = [f32; 2]> {
    (0..24_u8).map(move |step| {
        let (sin, cos) = (f32::from(step) / 24.0 * std::f32::consts::TAU).sin_cos();
        [x + cos * radius, z + sin * radius]
    })
}

fn resident(who: &ResidentSnapshot) -> Footprint {
    let corners = disc(who.position, if who.kind == "adult" { 0.17 } else { 0.12 }).collect();
    Footprint {
        name: who.kind.to_owned(),
        corners,
        sort: "resident",
        state: None,
        is_subject: false,
        is_handled: false,
    }
}

/// A disc, cut off at the edges of what it lies on.
fn puddle(thing: &ObjectSnapshot, scenery: &SceneSnapshot) -> Option<Footprint> {
    let (puddle, edges) = (thing.puddle.as_ref()?, corners(thing, scenery));
    let confined = |free: [f32; 2]| {
        [0, 1].map(|axis| {
            let along = || edges.iter().map(|corner| corner[axis]);
            free[axis].max(along().fold(f32::MAX, f32::min)).min(along().fold(f32::MIN, f32::max))
        })
    };
    let (name, corners) =
        (thing.name.clone(), disc(puddle.centre, puddle.radius.max(0.06)).map(confined).collect());
    Some(Footprint {
        name,
        corners,
        sort: "puddle",
        state: Some("wet"),
        is_subject: false,
        is_handled: false,
    })
}

fn state(thing: &ObjectSnapshot) -> Option<&'static str> {
    let states = [
        (thing.fire_watts > 0.0, "burning"),
        (thing.sparking, "sparking"),
        (!thing.damage.is_empty() || thing.type_name == "Shards", "damaged"),
        (thing.spill.is_some() && thing.puddle.is_none(), "wet"),
        (thing.running && thing.works.is_some() && thing.type_name != "Fridge", "on"),
    ];
    states.into_iter().find_map(|(holds, state)| holds.then_some(state))
}

/// A thing's box, turned about the upright only. What the agent holds is where the agent is.
fn corners(thing: &ObjectSnapshot, scenery: &SceneSnapshot) -> [[f32; 2]; 4] {
    let [x, y, z, w] = thing.rotation;
    let (sin, cos) = (2.0 * (w * y - x * z)).atan2(1.0 - 2.0 * (y * y + z * z)).sin_cos();
    let centre = if thing.held { scenery.agent } else { thing.centre };
    let [wide, deep] = [thing.size[0], thing.size[2]].map(|length| length.max(0.04) / 2.0);
    [[-wide, -deep], [wide, -deep], [wide, deep], [-wide, deep]].map(|[right, front]| {
        [centre[0] + right * cos + front * sin, centre[2] - right * sin + front * cos]
    })
}
