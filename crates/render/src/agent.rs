//! The agent, and what it holds.

use bevy::prelude::*;
use firedrill_sim::{ObjectSnapshot, SceneSnapshot};

use crate::{
    bounds::{Bounds, ancestors},
    paint::{BLACK, CHINA, IRON, gloss, glow},
    pen::Pen,
    shape::DRAWN_OUT,
    sketch::Sketch,
};

const SIZE: Vec3 = Vec3::new(0.42, 1.58, 0.36);
/// What lies on the floor this near would be inside its base.
const ELBOW_ROOM: f32 = 0.32;
pub(crate) const EYE_HEIGHT: f32 = 1.48;
/// The left, up and forward offset of the hand that holds things.
const HAND: Vec3 = Vec3::new(-0.12, 1.08, 0.42);

pub(crate) fn bounds(scenery: &SceneSnapshot) -> Bounds {
    let (feet, gaze) = (Vec3::from(scenery.agent), Vec3::from(scenery.gaze));
    let rotation = Quat::from_rotation_y((gaze.x - feet.x).atan2(gaze.z - feet.z));
    Bounds { centre: feet.with_y(SIZE.y / 2.0), rotation, size: SIZE }
}

/// The scenery as it is drawn: the agent stands clear of what it has dropped, what it holds is in
/// its hand, and what is in an open drawer has come out with it.
pub(crate) fn posed(scenery: &SceneSnapshot) -> SceneSnapshot {
    let mut posed = scenery.clone();
    let feet = Vec3::from(scenery.agent).with_y(0.0);
    let is_underfoot = |thing: &&ObjectSnapshot| {
        let at = Vec3::from(thing.centre);
        !thing.held && at.y < 0.2 && thing.size[0] < 0.5 && at.xz().distance(feet.xz()) < ELBOW_ROOM
    };
    if let Some(thing) = scenery.things.iter().find(is_underfoot) {
        let middle =
            scenery.rooms.get(thing.room).map_or(feet, |room| Bounds::of_room(room).centre);
        let at = Vec3::from(thing.centre).with_y(0.0);
        posed.agent = (at + (middle - at).with_y(0.0).normalize_or(Vec3::Z) * 0.55).into();
        // It looks at the floor after a drop, and that is where the thing lies.
        posed.gaze = if scenery.gaze[1] < 0.05 { thing.centre } else { scenery.gaze };
    }
    let hand = Vec3::from(posed.agent).with_y(0.0) + bounds(&posed).rotation * HAND;
    for (index, thing) in posed.things.iter_mut().enumerate() {
        let chain = || std::iter::once(index).chain(ancestors(scenery, index));
        let chain = || chain().filter_map(|index| scenery.things.get(index));
        let shift = if let Some(held) = chain().filter(|thing| thing.held).last() {
            let held = Bounds::of(held);
            hand - held.centre + Vec3::Y * (held.upright().size.y / 2.0).min(0.1)
        } else if let Some(drawer) = chain().skip(1).find(|o| o.open && o.type_name == "Drawer") {
            Bounds::of(drawer).rotation * Vec3::Z * drawer.size[2] * DRAWN_OUT
        } else {
            continue;
        };
        thing.centre = (Vec3::from(thing.centre) + shift).into();
    }
    posed
}

/// A wheeled robot. For a camera that it would block, only the arm in use is drawn.
pub(crate) fn draw(sketch: &mut Sketch, scenery: &SceneSnapshot, is_only_arm: bool) {
    let mut pen = Pen::new(sketch, bounds(scenery));
    let (trim, Vec3 { x, z, .. }) = (gloss(0x2a_8f9d), SIZE);
    let is_holding = scenery.things.iter().any(|thing| thing.held);
    let hand = [x / 2.0 + HAND.x, HAND.y - 0.02, z / 2.0 + HAND.z - 0.04];
    for (side, holds) in [(0.02, is_holding), (x - 0.02, false)] {
        if holds || !is_only_arm {
            let wrist = if holds { hand } else { [side, 0.72, z * 0.75] };
            pen.rod(&[[side, 1.2, z / 2.0], [side, 0.95, z * 0.48], wrist], 0.027, CHINA);
            let [a, b, c] = wrist;
            pen.ball([a - 0.038, b - 0.03, c - 0.04, a + 0.038, b + 0.03, c + 0.05], IRON);
        }
    }
    if is_only_arm {
        return;
    }
    pen.turned([0, 0, -8, 100, 14, 108], &[(0, 0), (100, 0), (100, 50), (70, 100), (0, 100)], IRON);
    let waist = [(85, 0), (58, 35), (52, 70), (70, 100)];
    pen.turned([12, 12, 8, 88, 52, 92], &waist, CHINA);
    pen.cushion([12, 50, 18, 88, 81, 82], 0.09, CHINA);
    pen.cushion([28, 61, 60, 72, 75, 85], 0.03, trim);
    pen.ball([-6, 72, 34, 20, 80, 66], trim);
    pen.ball([80, 72, 34, 106, 80, 66], trim);
    pen.drum(1, [41, 80, 40, 59, 86, 60], IRON);
    pen.cushion([20, 85, 18, 80, 100, 82], 0.08, CHINA);
    pen.cushion([26, 89, 55, 74, 97, 85], 0.04, BLACK);
    pen.ball([35, 91, 82, 44, 95, 87], glow(0x6c_e8ff));
    pen.ball([56, 91, 82, 65, 95, 87], glow(0x6c_e8ff));
}
