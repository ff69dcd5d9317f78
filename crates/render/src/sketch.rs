//! A picture before it is rendered: coloured triangles and lamps.
//!
//! A whole flat is five meshes. A software renderer pays for every draw call, and nothing here has
//! to be kept in step with the world from one frame to the next.

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::{
    bounds::Bounds,
    paint::{Finish, Paint},
};

#[derive(Clone, Copy)]
pub(crate) struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// Linear, with alpha.
    pub colour: Vec4,
}

#[derive(Default)]
pub(crate) struct Layer {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

/// A flame, a spark or a bulb that lights what is near it.
#[derive(Clone, Copy)]
pub(crate) struct Lamp {
    pub position: Vec3,
    pub colour: Paint,
    /// The distance in metres at which it is about as bright as the daylight.
    pub reach: f32,
}

/// Smoke, gas or fumes all through a room.
#[derive(Clone, Copy)]
pub(crate) struct Haze {
    pub bounds: Bounds,
    /// Linear.
    pub colour: Vec3,
    /// Optical, per metre.
    pub density: f32,
}

/// The vertices in each layer that make one object.
struct Claim {
    from: [usize; 5],
    to: [usize; 5],
    /// Its position among the scenery's things, and those of all that it rests on or in.
    thing: usize,
    bearers: Vec<usize>,
}

pub(crate) struct Sketch {
    pub eye: Vec3,
    /// In the order of [`Finish::ALL`].
    pub layers: [Layer; 5],
    /// The sheer triangles of blots. They are drawn first, and in their order.
    films: Vec<[u32; 3]>,
    pub lamps: Vec<Lamp>,
    pub hazes: Vec<Haze>,
    /// In the order of their vertices.
    claims: Vec<Claim>,
    /// Seconds, for whatever flickers or flows.
    pub clock: f32,
    /// Whether anything in it depends on the clock.
    pub is_lively: bool,
}

impl Sketch {
    pub(crate) fn new(eye: Vec3, clock: f32) -> Self {
        Self {
            eye,
            layers: default(),
            films: Vec::new(),
            lamps: Vec::new(),
            hazes: Vec::new(),
            claims: Vec::new(),
            clock,
            is_lively: false,
        }
    }

    pub(crate) fn vertex_counts(&self) -> [usize; 5] {
        self.layers.each_ref().map(|layer| layer.vertices.len())
    }

    /// Notes that all since some [counts](Self::vertex_counts) is one thing.
    pub(crate) fn claim(&mut self, from: [usize; 5], thing: usize, bearers: Vec<usize>) {
        self.claims.push(Claim { from, to: self.vertex_counts(), thing, bearers });
    }

    /// The thing that a vertex is a part of.
    pub(crate) fn owner(&self, finish: Finish, vertex: u32) -> Option<usize> {
        let (layer, vertex) = (finish as usize, vertex as usize);
        let claim =
            self.claims.get(self.claims.partition_point(|claim| claim.to[layer] <= vertex))?;
        (claim.from[layer] <= vertex).then_some(claim.thing)
    }

    /// Whether a thing rests in or on another.
    pub(crate) fn is_within(&self, thing: usize, other: usize) -> bool {
        let claim = self.claims.binary_search_by_key(&thing, |claim| claim.thing);
        claim.is_ok_and(|found| self.claims[found].bearers.contains(&other))
    }

    /// The clock, for something that moves with it.
    pub(crate) fn animate(&mut self) -> f32 {
        self.is_lively = true;
        self.clock
    }

    /// Adds a sheet of vertices in rows of `columns`. Each triangle faces the way of its normals.
    pub(crate) fn sheet(
        &mut self,
        finish: Finish,
        columns: usize,
        vertices: impl IntoIterator<Item = Vertex>,
    ) {
        let layer = &mut self.layers[finish as usize];
        let first = layer.vertices.len();
        layer.vertices.extend(vertices);
        let rows = (layer.vertices.len() - first) / columns;
        for row in 1..rows {
            for column in 1..columns {
                let here = first + row * columns + column;
                let above = here - columns;
                for corners in [[above - 1, above, here], [above - 1, here, here - 1]] {
                    let [a, b, c] = corners.map(|index| &layer.vertices[index]);
                    let facing = (b.position - a.position).cross(c.position - a.position);
                    let agreement = facing.dot(a.normal + b.normal + c.normal);
                    let [a, b, c] = corners.map(|index| index as u32);
                    if agreement != 0.0 {
                        layer.triangles.push(if agreement > 0.0 { [a, b, c] } else { [a, c, b] });
                    }
                }
            }
        }
    }

    /// A sheer blot on a surface. Each ring is a share of the outline and its colour.
    pub(crate) fn blot(
        &mut self,
        centre: Vec3,
        normal: Vec3,
        outline: &[Vec3],
        rings: &[(f32, Paint)],
    ) {
        let first = self.layers[Finish::Sheer as usize].triangles.len();
        self.disc(centre, normal, outline, rings);
        self.films.extend(self.layers[Finish::Sheer as usize].triangles.drain(first..));
    }

    fn disc(&mut self, centre: Vec3, normal: Vec3, outline: &[Vec3], rings: &[(f32, Paint)]) {
        let ring = |&(share, paint): &(f32, Paint)| {
            let colour = paint.linear();
            let closed = outline.iter().chain(outline.first());
            closed.map(move |edge| Vertex { position: centre.lerp(*edge, share), normal, colour })
        };
        self.sheet(Finish::Sheer, outline.len() + 1, rings.iter().flat_map(ring));
    }

    /// A soft disc that faces the eye: smoke, steam or a halo.
    pub(crate) fn puff(&mut self, centre: Vec3, radius: f32, paint: Paint) {
        let normal = (self.eye - centre).normalize_or(Vec3::Y);
        let rings = [(0.0, 1.0), (0.35, 0.78), (0.7, 0.25), (1.0, 0.0)]
            .map(|(share, density)| (share, paint.thinned(paint.alpha * density)));
        self.disc(centre, normal, &circle(centre, normal, 12, |_| radius), &rings);
    }

    /// A line that faces the eye.
    pub(crate) fn stroke(&mut self, from: Vec3, to: Vec3, width: f32, paint: Paint) {
        let normal = (self.eye - from).normalize_or(Vec3::Y);
        let across = (to - from).cross(normal).normalize_or_zero() * width / 2.0;
        let corners = [from - across, from + across, to - across, to + across];
        let colour = paint.linear();
        self.sheet(paint.finish, 2, corners.map(|position| Vertex { position, normal, colour }));
    }

    /// Puts what can be seen through in order, the farthest first.
    pub(crate) fn settle(&mut self) {
        let Layer { vertices, triangles } = &mut self.layers[Finish::Sheer as usize];
        triangles.sort_by_cached_key(|corners| {
            let sum: Vec3 = corners.iter().map(|index| vertices[*index as usize].position).sum();
            std::cmp::Reverse((sum / 3.0).distance(self.eye).to_bits())
        });
        triangles.splice(0..0, self.films.drain(..));
    }
}

/// Points round a centre, at a radius that may depend on the angle.
pub(crate) fn circle(
    centre: Vec3,
    normal: Vec3,
    points: usize,
    mut radius: impl FnMut(f32) -> f32,
) -> Vec<Vec3> {
    let (right, up) = normal.any_orthonormal_pair();
    let point = |step: usize| {
        let angle = step as f32 / points as f32 * TAU;
        centre + (right * angle.cos() + up * angle.sin()) * radius(angle)
    };
    (0..points).map(point).collect()
}
