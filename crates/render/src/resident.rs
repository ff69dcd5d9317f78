//! The people and the dog who live in the home.

use bevy::prelude::*;
use firedrill_sim::{ResidentSnapshot, SceneSnapshot};

use crate::{
    bounds::Bounds,
    paint::{BLACK, BLUE, Paint, RED, WALNUT, matte},
    pen::Pen,
    sketch::Sketch,
    viewpoint::{Camera, Viewpoint},
};

const SKIN: Paint = matte(0xc9_9a76);
const HAIR: Paint = matte(0x3d_2f27);
const COAT: Paint = matte(0xc0_8a48);

/// Each turns to watch the agent.
fn bounds(resident: &ResidentSnapshot, scenery: &SceneSnapshot) -> Bounds {
    let size = match resident.kind {
        "dog" => Vec3::new(0.24, 0.58, 0.75),
        "toddler" => Vec3::new(0.32, 0.86, 0.2),
        _ => Vec3::new(0.5, 1.72, 0.26),
    };
    let (feet, agent) = (Vec3::from(resident.position), Vec3::from(scenery.agent));
    let rotation = Quat::from_rotation_y((agent.x - feet.x).atan2(agent.z - feet.z));
    Bounds { centre: feet.with_y(size.y / 2.0), rotation, size }
}

pub(crate) fn draw(sketch: &mut Sketch, scenery: &SceneSnapshot, view: &Viewpoint) {
    for resident in &scenery.residents {
        let body = bounds(resident, scenery);
        let margin = view.eye.distance(view.target) * 0.15;
        // Nobody stands between a close-up and its subject.
        if view.camera == Camera::CloseUp && body.grown(margin).blocks(view.eye, view.target) {
            continue;
        }
        let mut pen = Pen::new(sketch, body);
        match resident.kind {
            "dog" => dog(&mut pen),
            "toddler" => person(&mut pen, 76, RED),
            _ => person(&mut pen, 86, matte(0x8a_6bb0)),
        }
    }
}

/// `chin` is in per cent of the height. A child's head is the larger share of it.
fn person(pen: &mut Pen, chin: i32, shirt: Paint) {
    let (hip, half_head, radius) = (chin * 55 / 100, (100 - chin) * 9 / 7, pen.size.x * 0.085);
    for side in [22, 53] {
        pen.cushion([side, 2, 20, side + 25, hip + 2, 80], radius, BLUE);
        pen.cushion([side, 0, 15, side + 25, 5, 105], radius / 2.0, BLACK);
    }
    pen.cushion([18, hip, 8, 82, chin - 2, 92], radius * 1.6, shirt);
    for (shoulder, hand) in [(14, 5), (86, 95)] {
        pen.rod(&[[shoulder, chin - 6, 50], [hand, hip + 4, 55]], radius, shirt);
        pen.ball([hand - 8, hip - 3, 40, hand + 8, hip + 4, 70], SKIN);
    }
    pen.drum(1, [42, chin - 3, 35, 58, chin + 3, 65], SKIN);
    pen.ball([50 - half_head, chin, 14, 50 + half_head, 99, 92], SKIN);
    pen.ball([49 - half_head, chin + (100 - chin) / 3, 6, 51 + half_head, 100, 80], HAIR);
    let eyes = (chin + 100) / 2;
    for side in [50 - half_head / 2, 47 + half_head / 2] {
        pen.ball([side, eyes - 1, 84, side + 4, eyes + 1, 92], BLACK);
    }
}

fn dog(pen: &mut Pen) {
    pen.cushion([5, 36, 10, 95, 72, 76], 0.09, COAT);
    for (side, along) in [(22, 18), (78, 18), (22, 66), (78, 66)] {
        pen.rod(&[[side, 45, along], [side, 4, along]], 0.028, COAT);
    }
    pen.rod(&[[50, 64, 12], [50, 88, 0]], 0.016, COAT);
    pen.ball([14, 64, 66, 86, 98, 91], COAT);
    pen.cushion([32, 69, 84, 68, 83, 99], 0.03, COAT);
    pen.ball([42, 77, 97, 58, 84, 101], BLACK);
    for side in [2, 80] {
        pen.ball([side, 68, 71, side + 18, 96, 82], WALNUT);
    }
}
