//! Which object each pixel shows. It comes from the triangles that are drawn, so it agrees with the picture.

use bevy::prelude::*;
use firedrill_sim::SceneSnapshot;

use crate::{Viewpoint, agent, composition::compose, paint::Finish, sketch::Sketch};

/// As the camera's, in metres.
const NEAR: f32 = 0.05;
/// A click may miss a small thing by this many pixels.
const SLACK: i32 = 4;
/// A thing is small if it covers fewer pixels than this.
const SMALL: usize = 150;
/// The width of the buffer that a click is looked up in.
const PICKING_WIDTH: u32 = 480;

/// For each pixel, the nearest surface.
pub(crate) struct Visibility {
    pub size: [u32; 2],
    /// The inverse of its distance, and the position among the scenery's things of what it belongs to.
    pixels: Vec<(f32, Option<usize>)>,
}

impl Visibility {
    pub(crate) fn of(sketch: &Sketch, view: &Viewpoint, size: [u32; 2]) -> Self {
        let mut buffer = Self { size, pixels: vec![(0.0, None); (size[0] * size[1]) as usize] };
        let (turn, whole) = (view.transform().rotation.inverse(), UVec2::from(size).as_vec2());
        let scale = whole.y / 2.0 / (view.angle(whole.x / whole.y) / 2.0).tan();
        let project = |seen: &Vec3| {
            (whole / 2.0 + vec2(seen.x, -seen.y) * scale / -seen.z).extend(1.0 / -seen.z)
        };
        // Glass comes last. It counts only where it is no container's wall before another thing.
        let (sheer, solid): (Vec<_>, Vec<_>) =
            Finish::ALL.into_iter().partition(|own| *own == Finish::Sheer);
        for finish in solid.into_iter().chain(sheer) {
            let layer = &sketch.layers[finish as usize];
            for corners in &layer.triangles {
                let owner = sketch.owner(finish, corners[0]);
                if finish == Finish::Sheer && owner.is_none() {
                    continue;
                }
                let seen = corners
                    .map(|index| turn * (layer.vertices[index as usize].position - view.eye));
                let outline: Vec<Vec3> = before_the_eye(seen).iter().map(project).collect();
                for pair in outline.get(1..).unwrap_or_default().windows(2) {
                    buffer.fill(
                        [outline[0], pair[0], pair[1]],
                        owner,
                        (finish == Finish::Sheer).then_some(sketch),
                    );
                }
            }
        }
        buffer
    }

    /// Each corner is a pixel's place and an inverse distance. `glass` is the sketch, if the triangle is sheer.
    fn fill(&mut self, [a, b, c]: [Vec3; 3], owner: Option<usize>, glass: Option<&Sketch>) {
        let area = (b - a).xy().perp_dot((c - a).xy());
        let least = (a.min(b).min(c).xy() - 0.5).ceil().max(Vec2::ZERO).as_uvec2();
        let most = (a.max(b).max(c).xy() + 0.5).floor().as_uvec2().min(self.size.into());
        if area.abs() < 1e-9 {
            return;
        }
        for y in least.y..most.y {
            for x in least.x..most.x {
                let at = uvec2(x, y).as_vec2() + 0.5;
                let share = |from: Vec3, to: Vec3| (to - from).xy().perp_dot(at - from.xy()) / area;
                let shares = vec3(share(b, c), share(c, a), share(a, b));
                let (nearness, pixel) = (
                    shares.dot(vec3(a.z, b.z, c.z)),
                    &mut self.pixels[(y * self.size[0] + x) as usize],
                );
                let is_seen_through = || {
                    glass
                        .zip(pixel.1)
                        .zip(owner)
                        .is_some_and(|((sketch, behind), own)| sketch.is_within(behind, own))
                };
                if shares.min_element() >= 0.0 && nearness > pixel.0 && !is_seen_through() {
                    *pixel = (nearness, owner);
                }
            }
        }
    }

    /// Each pixel that shows a thing, with that thing's position.
    pub(crate) fn owned(&self) -> impl Iterator<Item = (UVec2, usize)> {
        let place = |index: usize| uvec2(index as u32 % self.size[0], index as u32 / self.size[0]);
        self.pixels
            .iter()
            .enumerate()
            .filter_map(move |(index, (_, owner))| Some((place(index), (*owner)?)))
    }
}

/// The part of a triangle that is not behind the lens.
fn before_the_eye(corners: [Vec3; 3]) -> Vec<Vec3> {
    let mut kept = Vec::new();
    for (from, to) in [(corners[0], corners[1]), (corners[1], corners[2]), (corners[2], corners[0])]
    {
        let [own, next] = [from, to].map(|corner| -corner.z - NEAR);
        kept.extend((own >= 0.0).then_some(from));
        kept.extend(((own >= 0.0) != (next >= 0.0)).then(|| from.lerp(to, own / (own - next))));
    }
    kept
}

/// The name of the object at a point of a frame, given as shares of its width and height. A small
/// object just beside that point is meant rather than a large one behind it.
pub fn object_at(
    scenery: &SceneSnapshot,
    view: &Viewpoint,
    [width, height]: [u32; 2],
    point: [f32; 2],
) -> Option<String> {
    let size = [PICKING_WIDTH, (PICKING_WIDTH * height / width.max(1)).clamp(1, 4 * PICKING_WIDTH)];
    let sketch = compose(&agent::posed(scenery), view, 0.0);
    let seen = Visibility::of(&sketch, view, size);
    let at =
        (Vec2::from(point).clamp(Vec2::ZERO, Vec2::ONE) * UVec2::from(size).as_vec2()).as_ivec2();
    let mut areas = vec![0; scenery.things.len()];
    seen.owned().for_each(|(_, owner)| areas[owner] += 1);
    let near = seen.owned().map(|(pixel, owner)| ((pixel.as_ivec2() - at).length_squared(), owner));
    let near = near.filter(|(distance, owner)| {
        *distance == 0 || (*distance <= SLACK * SLACK && areas[*owner] < SMALL)
    });
    let (_, owner) = near.min_by_key(|(distance, owner)| (areas[*owner] >= SMALL, *distance))?;
    Some(scenery.things[owner].name.clone())
}
