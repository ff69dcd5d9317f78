//! The agent's own camera: where it is held to see what the agent has dealt with, and the hand before it.

use bevy::prelude::*;
use firedrill_sim::SceneSnapshot;

use crate::{
    Viewpoint,
    agent::EYE_HEIGHT,
    bounds::{Bounds, ancestors},
    paint::{CHINA, IRON},
    pen::Pen,
    sketch::Sketch,
};

/// The agent leans back to at least this far from what it looks at, in metres.
const LEAST_DISTANCE: f32 = 0.8;
/// It crouches and stretches this far to look into a cupboard.
const EYE_RANGE: [f32; 2] = [0.75, 1.8];
/// The right, up and backward offset of the hand from the eye, for each metre that it is held out.
const HAND: Vec3 = Vec3::new(0.56, -0.42, -1.0);

/// The eye and its target. The simulation only brings the agent within reach, which may be beside a
/// fridge and too near to see it, so the eye steps to the front of what opens, and back from what is large.
pub(crate) fn eye_and_target(scenery: &SceneSnapshot) -> (Vec3, Vec3) {
    let (feet, gaze) = (Vec3::from(scenery.agent).with_y(0.0), Vec3::from(scenery.gaze));
    let standing = feet.with_y(EYE_HEIGHT);
    let things = &scenery.things;
    let is_seen_whole =
        |index: &usize| things.get(*index).is_some_and(|own| own.type_name != "Floor");
    let Some(faced) = scenery.faced.filter(is_seen_whole) else {
        let is_below = standing.xz().distance(gaze.xz()) < 0.05;
        return (standing, if is_below { gaze + Vec3::Z * 0.4 } else { gaze });
    };
    let line: Vec<usize> = std::iter::once(faced).chain(ancestors(scenery, faced)).collect();
    let has_door = |index: &&usize| {
        things[**index].form == "cupboard" && Bounds::of(&things[**index]).grown(0.3).contains(gaze)
    };
    let (own, cupboard) =
        (Bounds::of(&things[faced]), line.iter().find(has_door).map(|at| &things[*at]));
    // Of a counter or a bed, it is the near part of the top that the agent has dealt with.
    let is_surface = cupboard.is_none() && own.size.xz().max_element() > 0.9 && own.most().y < 1.2;
    let target = match is_surface {
        true => {
            let inset = (own.upright().size / 2.0).min(Vec3::splat(0.3));
            feet.max(own.least() + inset).min(own.most() - inset).with_y(own.most().y)
        }
        false => gaze,
    };
    let (way, distance, height) = match cupboard {
        Some(cupboard) => {
            let bounds = Bounds::of(cupboard);
            let is_drawer = cupboard.type_name == "Drawer";
            let height = if cupboard.open && !is_drawer { target.y + 0.35 } else { EYE_HEIGHT };
            let distance = bounds.size.z / 2.0 + (bounds.size.y * 0.8).max(LEAST_DISTANCE);
            (bounds.rotation * Vec3::Z, distance, height.clamp(EYE_RANGE[0], EYE_RANGE[1]))
        }
        None => {
            let least = if is_surface {
                LEAST_DISTANCE
            } else {
                LEAST_DISTANCE.max(own.size.max_element())
            };
            (feet - target, feet.xz().distance(target.xz()).max(least), EYE_HEIGHT)
        }
    };
    let way = way.with_y(0.0).normalize_or(Vec3::Z);
    let room = scenery.rooms.get(things[faced].room).map(Bounds::of_room);
    let is_clear = |eye: &Vec3| {
        let others = things.iter().enumerate().filter(|(index, own)| {
            !line.contains(index)
                && !own.held
                && !own.built_in
                && Vec3::from(own.size).max_element() > 0.3
        });
        let mut others =
            others.map(|(_, own)| Bounds::of(own)).filter(|own| !own.grown(0.02).contains(target));
        room.is_none_or(|room| room.grown(-0.1).contains(*eye))
            && !others.any(|own| own.grown(0.12).contains(*eye) || own.blocks(*eye, target))
    };
    let places = [1.0, 0.75, 0.55].into_iter().flat_map(|nearer| {
        [0.0, 0.4, -0.4, 0.8, -0.8].map(|turn| {
            (target + Quat::from_rotation_y(turn) * way * distance * nearer).with_y(height)
        })
    });
    (places.into_iter().find(is_clear).unwrap_or(standing), target)
}

/// Where the hand holds a thing, so that all of it is in the lower right of the frame.
fn hand(view: &Viewpoint, held: Bounds) -> Vec3 {
    view.eye + view.transform().rotation * HAND * (held.size.max_element() * 1.5).clamp(0.38, 0.9)
}

/// The scenery with what the agent holds, and all in or on that, before its camera.
pub(crate) fn holding_up(scenery: &SceneSnapshot, view: &Viewpoint) -> SceneSnapshot {
    let mut moved = scenery.clone();
    let Some(held) = scenery.things.iter().position(|thing| thing.held) else { return moved };
    let bounds = Bounds::of(&scenery.things[held]);
    let shift = hand(view, bounds) - bounds.centre;
    for (index, thing) in moved.things.iter_mut().enumerate() {
        if index == held || ancestors(scenery, index).any(|over| over == held) {
            thing.centre = (Vec3::from(thing.centre) + shift).into();
        }
    }
    moved
}

/// The arm, in a scenery that is [held up](holding_up).
pub(crate) fn draw_arm(sketch: &mut Sketch, scenery: &SceneSnapshot, view: &Viewpoint) {
    let Some(held) = scenery.things.iter().find(|thing| thing.held).map(Bounds::of) else { return };
    let wrist = held.centre.with_y(held.least().y - 0.022);
    let elbow = wrist + view.transform().rotation * Vec3::new(0.16, -0.2, 0.22);
    // A pen measures from its box's least corner, which is here the room's origin.
    let mut pen = Pen::new(sketch, Bounds::between(Vec3::ZERO, Vec3::ONE));
    pen.casts_shadows = false;
    pen.rod(&[elbow.to_array(), wrist.to_array()], 0.02, CHINA);
    let (least, most) = (wrist - vec3(0.032, 0.022, 0.032), wrist + vec3(0.032, 0.022, 0.032));
    pen.ball([least.x, least.y, least.z, most.x, most.y, most.z], IRON);
}
