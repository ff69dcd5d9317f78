//! A frame with a number on each object that can be seen in it, so that a model can say which it means.

use std::{cmp::Reverse, collections::BTreeMap};

use bevy::{math::DVec2, prelude::*};
use firedrill_sim::SceneSnapshot;

use crate::{
    Frame, RenderError, Viewpoint, agent,
    composition::compose,
    studio::{Order, develop},
    visibility::Visibility,
};

/// Visibility is worked out at one pixel in this many, each way.
const COARSENESS: u32 = 2;
/// An object that shows in fewer of those pixels cannot be made out.
const LEAST_PIXELS: usize = 5;
/// So many of an object's pixels are tried as the place that its number points at.
const MOST_TRIED: usize = 500;
/// Each digit's five rows of three dots, the top row in the highest bits.
const DIGITS: [u16; 10] = [
    0b111_101_101_101_111,
    0b010_110_010_010_111,
    0b111_001_111_100_111,
    0b111_001_111_001_111,
    0b101_101_111_001_001,
    0b111_100_111_001_111,
    0b111_100_111_101_111,
    0b111_001_001_010_010,
    0b111_101_111_101_111,
    0b111_101_111_001_111,
];
/// The side of a dot, in pixels.
const DOT: i32 = 3;
const TAG: [u8; 3] = [255, 224, 48];
const INK: [u8; 3] = [0, 0, 0];

/// Draws a moment with numbers from left to right, and gives the name of each number's object, from 1.
pub fn draw_numbered(
    scenery: &SceneSnapshot,
    view: &Viewpoint,
    size: [u32; 2],
) -> Result<(Frame, Vec<String>), RenderError> {
    let sketch = compose(&agent::posed(scenery), view, scenery.seconds as f32);
    let coarse = size.map(|side| side.min(Frame::LONGEST_SIDE).div_ceil(COARSENESS));
    let mut areas: BTreeMap<&str, Vec<IVec2>> = BTreeMap::new();
    for (pixel, owner) in Visibility::of(&sketch, view, coarse).owned() {
        let thing = &scenery.things[owner];
        areas.entry(&thing.name).or_default().push((pixel * COARSENESS).as_ivec2());
    }
    areas.retain(|_, pixels| pixels.len() >= LEAST_PIXELS);
    let mut marked: Vec<(IVec2, &str, &[IVec2])> =
        areas.iter().map(|(name, own)| (middle(own), *name, &own[..])).collect();
    marked.sort_by_key(|(anchor, name, _)| (anchor.x, *name));

    let mut frame = develop(Order { sketch, view: view.clone(), size, caption: None })?;
    let mut tags: Vec<(IRect, IVec2, String)> = Vec::new();
    // A small object's tag must not hide it, nor any other that is small.
    let is_small = |pixels: &[IVec2]| pixels.len() as u32 * COARSENESS * COARSENESS < 2500;
    let small: Vec<IVec2> = marked
        .iter()
        .filter(|(.., own)| is_small(own))
        .flat_map(|(.., own)| own.iter().copied())
        .collect();
    let whole = IRect::from_corners(IVec2::ZERO, UVec2::from(size).as_ivec2());
    for (number, (anchor, ..)) in (1..).zip(&marked) {
        let digits = format!("{number}");
        let extent = ivec2(digits.len() as i32 * 4 + 1, 7) * DOT;
        let ways = [
            IVec2::NEG_Y,
            IVec2::X,
            IVec2::NEG_X,
            IVec2::Y,
            ivec2(1, -1),
            ivec2(-1, -1),
            IVec2::ONE,
            ivec2(-1, 1),
        ];
        let places = (0..8).flat_map(|far| ways.map(|way| *anchor + way * far * 9 - extent / 2));
        let places = places
            .map(|corner| corner.min(whole.max - extent).max(IVec2::ZERO))
            .map(|corner| IRect::from_corners(corner, corner + extent));
        let cost = |tag: &IRect| {
            let overlaps = tags
                .iter()
                .filter(|(other, ..)| !other.inflate(2).intersect(*tag).is_empty())
                .count();
            (overlaps, small.iter().filter(|pixel| tag.contains(**pixel)).count())
        };
        tags.push((places.min_by_key(cost).unwrap_or_default(), *anchor, digits));
    }
    tags.iter().for_each(|(tag, anchor, _)| frame.leader(tag.center(), *anchor));
    tags.iter().for_each(|(tag, _, digits)| frame.tag(*tag, digits));
    Ok((frame, marked.iter().map(|(_, name, _)| (*name).to_owned()).collect()))
}

/// Of the pixels that lie deepest within an area, the one nearest to its mean. The mean itself may lie
/// on something else, and a pixel at the edge would seem to point at that.
fn middle(pixels: &[IVec2]) -> IVec2 {
    let sum: DVec2 = pixels.iter().map(|pixel| pixel.as_dvec2()).sum();
    let mean = (sum / pixels.len() as f64).as_ivec2();
    // They are in the order of their rows.
    let has = |at: IVec2| pixels.binary_search_by_key(&(at.y, at.x), |own| (own.y, own.x)).is_ok();
    let depth = |pixel: IVec2| {
        let ways = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y, IVec2::ONE, IVec2::NEG_ONE];
        let is_within =
            |far: &&i32| ways.iter().all(|way| has(pixel + *way * **far * COARSENESS as i32));
        [1, 3, 6, 10].iter().take_while(is_within).count()
    };
    let tried = pixels.iter().copied().step_by(pixels.len() / MOST_TRIED + 1);
    tried.min_by_key(|pixel| (Reverse(depth(*pixel)), pixel.distance_squared(mean))).unwrap_or(mean)
}

impl Frame {
    fn paint(&mut self, area: IRect, colour: [u8; 3]) {
        let area =
            area.intersect(IRect::from_corners(IVec2::ZERO, UVec2::from(self.size).as_ivec2()));
        for y in area.min.y..area.max.y {
            for x in area.min.x..area.max.x {
                self.pixels[(y as u32 * self.size[0] + x as u32) as usize] = colour;
            }
        }
    }

    fn leader(&mut self, from: IVec2, to: IVec2) {
        let steps = (to - from).abs().max_element().max(1);
        for (half, colour) in [(2, INK), (1, TAG)] {
            for step in 0..=steps {
                self.paint(
                    IRect::from_center_half_size(
                        from + (to - from) * step / steps,
                        IVec2::splat(half),
                    ),
                    colour,
                );
            }
        }
    }

    fn tag(&mut self, area: IRect, digits: &str) {
        self.paint(area.inflate(1), INK);
        self.paint(area, TAG);
        for (place, digit) in (0..).zip(digits.bytes()) {
            for dot in
                (0..15).filter(|dot| DIGITS[usize::from(digit - b'0')] >> (14 - dot) & 1 == 1)
            {
                let corner = area.min + ivec2(1 + place * 4 + dot % 3, 1 + dot / 3) * DOT;
                self.paint(IRect::from_corners(corner, corner + DOT), INK);
            }
        }
    }
}
