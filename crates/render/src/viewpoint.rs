//! Where the three cameras stand.

use std::f32::consts::TAU;

use bevy::prelude::*;
use firedrill_sim::SceneSnapshot;

use crate::{
    agent,
    bounds::{Bounds, ancestors},
    composition::sights,
    effect::fire,
    first_person,
    shape::Model,
};

/// Frames are laid out for this shape. A narrower one sees more above and below.
const ASPECT: f32 = 1.5;
/// A close-up shows at least this far round its subject, in metres.
const LEAST_RADIUS: f32 = 0.3;
/// Further subjects are framed together with the first if they are this near to it.
const TOGETHER_METRES: f32 = 0.6;

/// One of the three cameras.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Camera {
    /// What the agent sees. It sees through nothing.
    Agent,
    /// The whole home from above, with the near walls cut away and the subjects marked.
    Overview,
    /// The subjects, seen through whatever encloses or hides them.
    CloseUp,
}

/// A camera in its place. One viewpoint can be used for several moments, to compare them.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewpoint {
    pub(crate) camera: Camera,
    pub(crate) eye: Vec3,
    pub(crate) target: Vec3,
    /// From top to bottom, in radians.
    angle: f32,
    pub(crate) subjects: Vec<String>,
}

impl Viewpoint {
    /// Places a camera. `subjects` are the names of the objects that matter, the chief one first.
    /// A close-up of nothing that is there is an overview.
    pub fn new(camera: Camera, scenery: &SceneSnapshot, subjects: &[String]) -> Self {
        let scenery = &agent::posed(scenery);
        let (eye, target) = first_person::eye_and_target(scenery);
        let mut view = Self { camera, eye, target, angle: 1.2, subjects: subjects.to_vec() };
        let found = view.subjects_in(scenery);
        match camera {
            Camera::Agent => {}
            Camera::CloseUp if !found.is_empty() => view.close_in(scenery, &found),
            _ => view.stand_back(scenery, &found),
        }
        view
    }

    /// The same camera, turned to the left and raised by some radians, and nearer by a power of two. The
    /// agent's camera turns where it stands, and the others go round what they look at.
    #[must_use]
    pub fn moved(mut self, [turn, rise, zoom]: [f32; 3]) -> Self {
        if [turn, rise, zoom] == [0.0; 3] {
            return self;
        }
        let (way, distance) = (self.eye - self.target).normalize_and_length();
        let (turn, rise) = (way.x.atan2(way.z) + turn, way.y.asin() + rise);
        if self.camera == Camera::Agent {
            self.target = self.eye - heading(turn, rise.clamp(-1.4, 1.4)) * distance;
        } else {
            self.eye = self.target + heading(turn, rise.clamp(0.03, 1.5)) * distance;
        }
        self.angle = 2.0 * ((self.angle / 2.0).tan() / zoom.exp2()).atan();
        self
    }

    /// How far it looks down, in radians.
    pub fn dip(&self) -> f32 {
        (self.eye - self.target).normalize_or_zero().y.asin()
    }

    /// The same, with other objects marked.
    #[must_use]
    pub fn marking(self, subjects: &[String]) -> Self {
        Self { subjects: subjects.to_vec(), ..self }
    }

    /// Where a point of the room comes in a frame of this size, in pixels from the top left.
    pub fn project(&self, point: [f32; 3], [width, height]: [u32; 2]) -> Option<[f32; 2]> {
        let size = uvec2(width, height).as_vec2();
        let seen = self.transform().rotation.inverse() * (Vec3::from(point) - self.eye);
        let scale = size.y / 2.0 / (self.angle(size.x / size.y) / 2.0).tan() / -seen.z;
        (seen.z < 0.0).then(|| (size / 2.0 + vec2(seen.x, -seen.y) * scale).into())
    }

    /// Whether the chief subject is somewhere else at another moment, and so out of the frame.
    pub fn loses_subject(&self, scenery: &SceneSnapshot) -> bool {
        let scenery = &agent::posed(scenery);
        let is_inside = |[x, y]: [f32; 2]| (10.0..140.0).contains(&x) && (8.0..92.0).contains(&y);
        self.subjects_in(scenery).first().is_some_and(|chief| {
            !self
                .project(Self::extent(scenery, *chief).centre.into(), [150, 100])
                .is_some_and(is_inside)
        })
    }

    /// The direction in which a pixel looks.
    pub(crate) fn ray(&self, pixel: Vec2, size: Vec2) -> Vec3 {
        let off = (pixel - size / 2.0) / size.y * 2.0 * (self.angle(size.x / size.y) / 2.0).tan();
        self.transform().rotation * Vec3::new(off.x, -off.y, -1.0)
    }

    pub(crate) fn transform(&self) -> Transform {
        Transform::from_translation(self.eye).looking_at(self.target, Vec3::Y)
    }

    pub(crate) fn angle(&self, aspect: f32) -> f32 {
        2.0 * ((self.angle / 2.0).tan() * (ASPECT / aspect).max(1.0)).atan()
    }

    /// Some of the way to another viewpoint.
    pub(crate) fn towards(&self, other: &Self, share: f32) -> Self {
        Self {
            eye: self.eye.lerp(other.eye, share),
            target: self.target.lerp(other.target, share),
            angle: self.angle.lerp(other.angle, share),
            ..if share < 0.5 { self } else { other }.clone()
        }
    }

    /// A floor counts as a subject only where something lies on it.
    pub(crate) fn subjects_in(&self, scenery: &SceneSnapshot) -> Vec<usize> {
        // Of the pieces of an L-shaped counter, the one that something is on.
        let find = |name: &String| {
            let pieces = scenery.things.iter().enumerate().filter(|(_, thing)| thing.name == *name);
            pieces.min_by_key(|(_, piece)| piece.puddle.is_none()).map(|(index, _)| index)
        };
        let can_be_framed = |index: &usize| {
            let thing = &scenery.things[*index];
            thing.puddle.is_some()
                || thing.spot.is_some()
                || !["Floor", "Wall"].contains(&thing.type_name.as_str())
        };
        self.subjects.iter().filter_map(find).filter(can_be_framed).collect()
    }

    /// The part of a thing that matters: its puddle or its damage, and its flames.
    pub(crate) fn extent(scenery: &SceneSnapshot, index: usize) -> Bounds {
        let thing = &scenery.things[index];
        let scar = thing.spot.filter(|_| thing.size[0].max(thing.size[2]) > 1.0).map(Vec3::from);
        let whole = scar.map_or(Bounds::of(thing), |spot| Bounds::between(spot - 0.2, spot + 0.2));
        let own = thing.puddle.as_ref().map_or(whole, |puddle| {
            let half = Vec3::new(puddle.radius, 0.01, puddle.radius).min(Vec3::splat(1.2));
            Bounds::between(Vec3::from(puddle.centre) - half, Vec3::from(puddle.centre) + half)
        });
        let flames = fire::extent(Model { scenery, index, thing });
        Bounds::round([Some(own), flames].into_iter().flatten().flat_map(Bounds::corners))
            .unwrap_or(own)
    }

    /// From the corner that faces the most fronts, and far enough to see all of the home.
    fn stand_back(&mut self, scenery: &SceneSnapshot, subjects: &[usize]) {
        let home = Bounds::of_home(scenery);
        let seen = |way: &Vec3| -> f32 {
            let worth = |(index, thing)| {
                let bounds = Bounds::of(thing);
                let facing = (bounds.rotation * Vec3::Z).dot(*way).signum();
                let across =
                    (home.centre - bounds.centre).with_y(0.0).normalize_or_zero().dot(*way);
                match thing.type_name.as_str() {
                    "Floor" | "Wall" => 0.0,
                    _ if subjects.first() == Some(&index) => 2.0 * across.signum(),
                    _ => facing * bounds.size.x * bounds.size.y,
                }
            };
            let hides = |chief: &usize| {
                let subject = Self::extent(scenery, *chief).centre;
                agent::bounds(scenery)
                    .grown(0.1)
                    .blocks(home.centre + *way * home.size.length() * 2.0, subject)
            };
            scenery.things.iter().enumerate().map(worth).sum::<f32>()
                - 1.5 * f32::from(subjects.first().is_some_and(hides))
        };
        let ways = [0.07, 0.14, 0.36, 0.43, 0.57, 0.64, 0.86, 0.93]
            .map(|turns| heading(turns * TAU, if scenery.rooms.len() > 1 { 0.85 } else { 0.6 }));
        let way = ways.into_iter().max_by(|a, b| seen(a).total_cmp(&seen(b))).unwrap_or(Vec3::Z);
        (self.camera, self.angle) = (Camera::Overview, 0.5);
        self.target = home.centre.with_y(home.size.y * 0.36);
        // The corner nearest to the eye is cut away, so it takes up no room.
        let shown = home.grown(0.1).corners().map(|corner| {
            let is_near = ((corner - home.centre) * way).xz().min_element() > 0.0;
            if is_near { corner.with_y(0.0) } else { corner }
        });
        for _ in 0..3 {
            self.fit(way, &shown, 0.96);
            let turn = self.transform().rotation;
            let seen =
                shown.map(|corner| turn.inverse() * (corner - self.eye)).map(|at| at / -at.z);
            let off = Bounds::round(seen).map_or(Vec3::ZERO, |all| all.centre.with_z(0.0));
            self.target += turn * off * self.eye.distance(self.target);
        }
        self.fit(way, &shown, 0.96);
    }

    /// From the side with the clearest view.
    fn close_in(&mut self, scenery: &SceneSnapshot, subjects: &[usize]) {
        let (things, chief) = (&scenery.things, subjects[0]);
        let centre = Self::extent(scenery, chief).centre;
        let is_small = |index: &usize| Vec3::from(things[*index].size).max_element() < 0.75;
        let bearers = ancestors(scenery, chief).filter(|over| things[*over].mount != "floor");
        let others = subjects[1..].iter().copied().chain(bearers);
        let framed = others.filter(is_small).chain([chief]);
        let boxes = framed.map(|index| Self::extent(scenery, index));
        let near = boxes.filter(|bounds| bounds.centre.distance(centre) < TOGETHER_METRES);
        let Some(whole) = Bounds::round(near.flat_map(Bounds::corners)) else { return };
        let whole = Bounds { size: whole.size.max(Vec3::splat(LEAST_RADIUS * 1.2)), ..whole };
        let related: Vec<usize> =
            ancestors(scenery, chief).chain(subjects.iter().copied()).collect();
        let has_front = |index: &usize| things[*index].form == "cupboard" || !is_small(index);
        let owner = std::iter::once(chief).chain(ancestors(scenery, chief)).find(has_front);
        let front = Bounds::of(&things[owner.unwrap_or(chief)]).rotation * Vec3::Z;
        let inwards = (Bounds::of_home(scenery).centre - centre).with_y(0.0).normalize_or_zero();
        let mut line = std::iter::once(chief).chain(ancestors(scenery, chief).take(1));
        let is_open_on_top =
            things[chief].fire_watts == 0.0 && line.any(|at| things[at].form == "hollow");
        let sights = sights(scenery, Some(&chief), centre);
        let distance = whole.size.length() * 2.2;
        let merit = |way: &Vec3| {
            let eye = whole.centre + *way * distance;
            let others = things.iter().enumerate().filter(|(index, _)| !related.contains(index));
            let hidden = others.filter(|(_, other)| {
                sights.iter().any(|point| Bounds::of(other).grown(0.02).blocks(eye, *point))
            });
            let agent = [0.1, 0.35].map(|margin| agent::bounds(scenery).grown(margin));
            let agent = agent.iter().filter(|bounds| bounds.blocks(eye, centre)).count();
            1.3 * way.dot(front).min(0.72) + 0.6 * way.dot(inwards).min(0.8) - 0.15 * way.dot(front)
                + if is_open_on_top { way.y } else { -0.5 * way.y }
                - hidden.count() as f32
                - 0.45 * agent as f32
        };
        let ways = (0..48).map(|step| heading(step as f32 / 24.0 * TAU, [0.45, 0.8][step / 24]));
        let way = ways.max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or(Vec3::Z);
        (self.target, self.angle) = (whole.centre, 0.6);
        self.fit(way, &whole.corners(), 0.72);
    }

    /// Backs away from the target until the points take up no more than a share of the frame.
    fn fit(&mut self, way: Vec3, points: &[Vec3], share: f32) {
        let turn = Transform::default().looking_to(-way, Vec3::Y).rotation.inverse();
        let slope = (self.angle / 2.0).tan() * share;
        let needs = |point: &Vec3| {
            let seen = turn * (*point - self.target);
            seen.z + (seen.x.abs() / ASPECT).max(seen.y.abs()) / slope
        };
        self.eye = self.target + way * points.iter().map(needs).fold(0.5, f32::max);
    }
}

/// The direction that is turned from south and raised, in radians.
pub(crate) fn heading(turn: f32, rise: f32) -> Vec3 {
    Vec3::new(turn.sin() * rise.cos(), rise.sin(), turn.cos() * rise.cos())
}
