//! Floor plans, as SVG.

mod labels;

use maud::{Markup, PreEscaped, html};

/// So far ahead is a shape looked for among those of earlier moments. One that is not found is written again.
const MOST_SKIPPED: usize = 400;
const AGENT_RADIUS: f32 = 0.17;

/// Rooms from above. Lengths are in metres, east and south.
#[derive(Clone, Debug, Default)]
pub struct FloorPlan {
    /// They fill the home.
    pub rooms: Vec<PlannedRoom>,
    /// The lowest first.
    pub footprints: Vec<Footprint>,
    /// Where the agent stands, and the point that it faces.
    pub agent: [[f32; 2]; 2],
}

/// A room from above.
#[derive(Clone, Debug)]
pub struct PlannedRoom {
    /// Such as `kitchen`.
    pub name: String,
    /// West, north, width and depth.
    pub area: [f32; 4],
    /// From 0 to 1.
    pub smoke: f32,
}

/// An object from above.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// Its name in calls.
    pub name: String,
    /// The corners of its outline, in order.
    pub corners: Vec<[f32; 2]>,
    /// `wall`, `furniture`, `thing`, `puddle`, `resident`, or `spot` for a place on the floor.
    pub sort: &'static str,
    /// `burning`, `sparking`, `damaged`, `wet` or `on`.
    pub state: Option<&'static str>,
    /// The incident is about it.
    pub is_subject: bool,
    /// The step acts on it, or the agent holds it.
    pub is_handled: bool,
}

/// In centimetres, which keeps the numbers short.
fn cm(metres: f32) -> i32 {
    (metres * 100.0).round() as i32
}

impl Footprint {
    /// Its middle, and its extent east and south.
    fn span(&self) -> [[f32; 2]; 2] {
        let along = |axis: usize| self.corners.iter().map(move |corner| corner[axis]);
        let ends = [0, 1].map(|axis| {
            [along(axis).fold(f32::MAX, f32::min), along(axis).fold(f32::MIN, f32::max)]
        });
        [ends.map(|[least, most]| least.midpoint(most)), ends.map(|[least, most]| most - least)]
    }
}

impl FloorPlan {
    /// West and width, and north and depth, with the walls.
    fn reach(&self) -> [[f32; 2]; 2] {
        [0, 1].map(|axis| {
            let least = self.rooms.iter().map(|room| room.area[axis]).fold(f32::MAX, f32::min);
            let most = self
                .rooms
                .iter()
                .map(|room| room.area[axis] + room.area[axis + 2])
                .fold(least, f32::max);
            [least - 0.08, most - least + 0.16]
        })
    }

    /// Letters and marks keep their size on the page, whatever the size of the home.
    fn em(&self) -> f32 {
        let [[_, width], [_, depth]] = self.reach();
        width.max(depth * 1.25) / 30.0
    }

    /// As an SVG element.
    pub fn html(&self) -> Markup {
        self.framing(&html! { @for shape in self.shapes() { (shape) } })
    }

    fn framing(&self, shapes: &Markup) -> Markup {
        let [[west, width], [north, depth]] = self.reach();
        html! {
            svg.plan viewBox=(format!("{} {} {} {}", cm(west), cm(north), cm(width), cm(depth)))
                font-size=(cm(self.em())) role="img" aria-label="Floor plan" { (shapes) }
        }
    }

    /// Several moments of one home in one element. Most shapes never move, and are written once. Any
    /// other stands in a group whose `data-frames` has the numbers of its moments.
    pub(crate) fn overlaid(plans: &[(usize, &Self)]) -> Markup {
        let mut all: Vec<(String, Vec<usize>)> = Vec::new();
        for (number, plan) in plans {
            // A shape is looked for only after the one before it, which keeps each moment's order.
            let mut next = 0;
            for PreEscaped(shape) in plan.shapes() {
                let known =
                    all[next..].iter().take(MOST_SKIPPED).position(|(own, _)| *own == shape);
                next += known.unwrap_or_else(|| {
                    all.insert(next, (shape, Vec::new()));
                    0
                });
                all[next].1.push(*number);
                next += 1;
            }
        }
        let shapes = html! {
            @for run in all.chunk_by(|a, b| a.1 == b.1) {
                @let shapes = html! { @for (shape, _) in run { (PreEscaped(shape)) } };
                @if run[0].1.len() == plans.len() { (shapes) } @else {
                    g data-frames=(run[0].1.iter().map(usize::to_string).collect::<Vec<_>>().join(" ")) { (shapes) }
                }
            }
        };
        plans.first().map(|(_, plan)| plan.framing(&shapes)).unwrap_or_default()
    }

    /// The lowest first.
    fn shapes(&self) -> Vec<Markup> {
        let [[x, y], [to_x, to_y]] = self.agent;
        let facing = (to_y - y).atan2(to_x - x).to_degrees().round();
        let mut shapes = Vec::new();
        for PlannedRoom { area: [x, y, w, h], .. } in &self.rooms {
            shapes
                .push(html! { rect.floor x=(cm(*x)) y=(cm(*y)) width=(cm(*w)) height=(cm(*h)) {} });
        }
        for print in &self.footprints {
            let corners: String =
                print.corners.iter().map(|[x, y]| format!("{},{} ", cm(*x), cm(*y))).collect();
            shapes.push(html! {
                polygon class={ (print.sort) @if let Some(state) = print.state { " " (state) } } points=(corners) {
                    @if print.sort != "wall" {
                        title { (print.name) @if let Some(state) = print.state { ": " (state) } }
                    }
                }
            });
        }
        for PlannedRoom { area: [x, y, w, h], smoke, .. } in
            self.rooms.iter().filter(|room| room.smoke > 0.02)
        {
            shapes.push(html! {
                rect.smoke x=(cm(*x)) y=(cm(*y)) width=(cm(*w)) height=(cm(*h)) opacity=(format!("{:.2}", smoke * 0.45)) {}
            });
        }
        let [names, marks] = labels::of(self);
        shapes.extend(names);
        shapes.push(html! {
            g.agent transform=(format!("translate({} {})rotate({facing})", cm(x), cm(y))) {
                title { "The agent" }
                circle r=(cm(AGENT_RADIUS)) {}
                path d="M-6-8 11 0-6 8z" {}
            }
        });
        shapes.extend(marks);
        shapes
    }
}
