//! The words on a floor plan, placed so that none lies on another or on a ring.

use maud::{Markup, html};

use super::{AGENT_RADIUS, FloorPlan, Footprint, cm};

/// The mean width of a letter, in ems, for a mark and for the smaller name of a piece of furniture.
const MARK_LETTER: f32 = 0.66;
const NAME_LETTER: f32 = 0.46;
/// Narrower furniture has no name.
const LEAST_WIDTH: f32 = 0.4;

/// The rectangle that some words take.
#[derive(Clone, Copy)]
struct Area {
    middle: [f32; 2],
    /// Half of its width and of its height.
    half: [f32; 2],
}

#[derive(Clone, Copy)]
struct Ring {
    middle: [f32; 2],
    radius: f32,
}

impl Area {
    fn meets(self, other: Self) -> bool {
        (0..2).all(|axis| {
            (self.middle[axis] - other.middle[axis]).abs() < self.half[axis] + other.half[axis]
        })
    }

    fn touches(self, ring: Ring) -> bool {
        let [east, south] = [0, 1]
            .map(|axis| ((self.middle[axis] - ring.middle[axis]).abs() - self.half[axis]).max(0.0));
        east.hypot(south) < ring.radius
    }
}

/// What is on a plan so far.
struct Layout<'a> {
    plan: &'a FloorPlan,
    rings: Vec<Ring>,
    walls: Vec<Area>,
    taken: Vec<Area>,
}

impl Layout<'_> {
    /// How much of the plan is in the way. Words on words are the worst.
    fn clashes(&self, area: Area) -> usize {
        let agent = Ring { middle: self.plan.agent[0], radius: AGENT_RADIUS };
        let words = self.taken.iter().filter(|other| area.meets(**other)).count();
        let rings = self.rings.iter().filter(|ring| area.touches(**ring)).count();
        words * 8 + rings * 2 + usize::from(area.touches(agent))
    }

    /// Takes the nearest clear place round a ring, or else the least crowded, and gives its middle.
    fn beside(&mut self, ring: Ring, text: &str, letter: f32) -> [f32; 2] {
        let (reach, em) = (self.plan.reach(), self.plan.em());
        let half = [(text.chars().count() as f32 * letter / 2.0 + 0.2) * em, em * 0.6];
        let at = |further: f32, way: [f32; 2]| {
            let middle = [0, 1].map(|axis| {
                let ([least, length], half) = (reach[axis], half[axis].min(reach[axis][1] / 2.0));
                let wanted = ring.middle[axis] + way[axis] * (ring.radius + half + further * em);
                wanted.max(least + half).min(least + length - half)
            });
            Area { middle, half }
        };
        let ways = [[0.0, -1.0], [0.0, 1.0], [1.0, 0.0], [-1.0, 0.0]];
        let places =
            [0.1, 0.7, 1.4, 2.0, 2.7].into_iter().flat_map(|by| ways.map(|way| at(by, way)));
        // Beyond a wall, the words would seem to be of another room.
        let crowding = |area: &Area| {
            self.clashes(*area) * 2
                + 3 * usize::from(self.walls.iter().any(|wall| area.meets(*wall)))
        };
        let best = places.min_by_key(crowding).unwrap_or(at(0.0, ways[0]));
        self.taken.push(best);
        best.middle
    }

    /// A piece of furniture's type, along it. It is left out if no part of the piece is clear.
    fn name_on(&mut self, print: &Footprint) -> Option<Markup> {
        let ([middle, size], sort) = (print.span(), print.name.split('_').next()?);
        let em = self.plan.em();
        let length = sort.chars().count() as f32 * em * NAME_LETTER;
        let along = size.iter().position(|side| *side > length)?;
        let half = [0, 1].map(|axis| if axis == along { length / 2.0 } else { em * 0.45 });
        let places = [0.0, -0.5, 0.5, -1.0, 1.0].map(|share| {
            let mut area = Area { middle, half };
            area.middle[along] += share * (size[along] - length) / 2.0;
            area
        });
        let area = places.into_iter().find(|area| self.clashes(*area) == 0)?;
        self.taken.push(area);
        let ([x, y], turn) = (area.middle.map(cm), [0, -90][along]);
        Some(
            html! { text.name transform={ "translate(" (x) " " (y) ")rotate(" (turn) ")" } { (sort) } },
        )
    }
}

/// The names of rooms, furniture and residents, and the rings with their names that go on top of everything.
pub(super) fn of(plan: &FloorPlan) -> [Vec<Markup>; 2] {
    let is_marked = |print: &&Footprint| print.is_subject || print.is_handled;
    let mut marked: Vec<&Footprint> = Vec::new();
    for print in plan.footprints.iter().filter(is_marked) {
        // An L-shaped counter has a footprint for each piece.
        if marked.iter().all(|other| other.name != print.name) {
            marked.push(print);
        }
    }
    let round = |print: &Footprint, margin: f32| {
        let [middle, [wide, deep]] = print.span();
        Ring { middle, radius: (wide.max(deep) / 2.0).min(0.5) + margin }
    };
    let rings: Vec<Ring> = marked.iter().map(|print| round(print, plan.em() * 0.6)).collect();
    let walls = plan.footprints.iter().filter(|print| print.sort == "wall").map(Footprint::span);
    let walls = walls.map(|[middle, size]| Area { middle, half: size.map(|side| side / 2.0) });
    let mut layout =
        Layout { plan, rings: rings.clone(), walls: walls.collect(), taken: Vec::new() };
    let (mut names, mut circles, mut words) = (Vec::new(), Vec::new(), Vec::new());
    for (print, ring) in marked.iter().zip(rings) {
        let class = if print.is_subject { "subject" } else { "handled" };
        let [[x, y], [cx, cy]] =
            [layout.beside(ring, &print.name, MARK_LETTER), ring.middle].map(|at| at.map(cm));
        circles.push(html! { circle class=(class) cx=(cx) cy=(cy) r=(cm(ring.radius)) {} });
        words.push(html! { text class=(class) x=(x) y=(y) { (print.name) } });
    }
    let others =
        |sort| plan.footprints.iter().filter(move |own| own.sort == sort && !is_marked(own));
    for print in others("resident") {
        let [x, y] = layout.beside(round(print, 0.0), &print.name, NAME_LETTER).map(cm);
        names.push(html! { text.name x=(x) y=(y) { (print.name) } });
    }
    for room in plan.rooms.iter().filter(|_| plan.rooms.len() > 1) {
        let middle = [0, 1].map(|axis| room.area[axis] + room.area[axis + 2] / 2.0);
        let [x, y] = layout.beside(Ring { middle, radius: 0.0 }, &room.name, NAME_LETTER).map(cm);
        names.push(html! { text.name.room x=(x) y=(y) { (room.name) } });
    }
    let is_wide = |print: &&Footprint| print.span()[1].iter().all(|side| *side > LEAST_WIDTH);
    names.extend(others("furniture").filter(is_wide).filter_map(|print| layout.name_on(print)));
    [names, [circles, words].concat()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PlannedRoom;

    fn print(name: &str, [x, y]: [f32; 2], [wide, deep]: [f32; 2]) -> Footprint {
        let corners = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];
        Footprint {
            name: name.into(),
            corners: corners.map(|[east, south]| [x + east * wide, y + south * deep]).into(),
            sort: "furniture",
            state: None,
            is_subject: false,
            is_handled: false,
        }
    }

    fn room(footprints: Vec<Footprint>) -> FloorPlan {
        let rooms =
            vec![PlannedRoom { name: "room".into(), area: [0.0, 0.0, 4.0, 3.0], smoke: 0.0 }];
        FloorPlan { rooms, footprints, agent: [[2.0, 2.0], [2.0, 0.0]] }
    }

    #[test]
    fn of_two_pieces_in_one_place_only_the_first_is_named() {
        let bath = ["Bathtub_1", "BathtubBasin_1"].map(|name| print(name, [1.0, 1.0], [1.2, 0.7]));
        let [names, _] = of(&room(bath.into()));
        assert_eq!(names.len(), 1);
        assert!(names[0].0.contains(">Bathtub<"), "{}", names[0].0);
    }

    #[test]
    fn marks_in_a_huddle_keep_off_each_other_and_all_rings() {
        for corner in [[0.2, 0.2], [2.0, 0.2], [2.0, 1.5], [3.8, 2.8]] {
            let plan = room(Vec::new());
            let rings: Vec<Ring> = [0.0, 0.1, -0.1]
                .map(|by| Ring { middle: [corner[0] + by, corner[1] + by], radius: 0.2 })
                .into();
            let mut layout =
                Layout { plan: &plan, rings: rings.clone(), walls: Vec::new(), taken: Vec::new() };
            for ring in &rings {
                layout.beside(*ring, "StoveBurner_1", MARK_LETTER);
            }
            for (at, area) in layout.taken.iter().enumerate() {
                assert!(!layout.taken[..at].iter().any(|other| area.meets(*other)), "{corner:?}");
                assert!(!rings.iter().any(|ring| area.touches(*ring)), "{corner:?}");
                assert!(
                    area.middle[0] - area.half[0] > -0.1 && area.middle[0] + area.half[0] < 4.1
                );
            }
        }
    }
}
