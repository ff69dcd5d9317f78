//! Floor plans, as SVG.

use maud::{Markup, html};

/// Rooms from above. Lengths are in metres, east and south.
#[derive(Clone, Debug, Default)]
pub struct FloorPlan {
    /// Each room's west, north, width and depth, and how smoky it is from 0 to 1.
    pub rooms: Vec<([f32; 4], f32)>,
    /// The lowest first.
    pub footprints: Vec<Footprint>,
    /// Where the agent stands, and the point that it faces.
    pub agent: [[f32; 2]; 2],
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
    /// -1 for north of a place and 1 for south: away from the agent, if there is room.
    fn side_for_label(&self, y: f32, room: f32, [north, south]: [f32; 2]) -> f32 {
        let is_agent_south = y < self.agent[0][1] + 0.2;
        if (is_agent_south && y > north + room) || y > south - room { -1.0 } else { 1.0 }
    }

    pub(crate) fn html(&self) -> Markup {
        let reach = |axis: usize| {
            let least = self.rooms.iter().map(|(room, _)| room[axis]).fold(f32::MAX, f32::min);
            let most = self
                .rooms
                .iter()
                .map(|(room, _)| room[axis] + room[axis + 2])
                .fold(least, f32::max);
            [least - 0.08, most - least + 0.16]
        };
        let [[west, width], [north, depth]] = [reach(0), reach(1)];
        // Letters and marks keep their size on the page, whatever the size of the home.
        let em = width.max(depth * 1.25) / 30.0;
        let [[x, y], [to_x, to_y]] = self.agent;
        let facing = (to_y - y).atan2(to_x - x).to_degrees().round();
        let inside = |text: &str, at: f32| {
            let half = (text.chars().count() as f32 * em * 0.33 + em * 0.4).min(width / 2.0);
            cm(at.max(west + half).min(west + width - half))
        };
        html! {
            svg.plan viewBox=(format!("{} {} {} {}", cm(west), cm(north), cm(width), cm(depth)))
                font-size=(cm(em)) role="img" aria-label="Floor plan" {
                @for ([x, y, w, h], _) in &self.rooms {
                    rect.floor x=(cm(*x)) y=(cm(*y)) width=(cm(*w)) height=(cm(*h)) {}
                }
                @for print in &self.footprints {
                    @let corners: String = print.corners.iter().map(|[x, y]| format!("{},{} ", cm(*x), cm(*y))).collect();
                    polygon class={ (print.sort) @if let Some(state) = print.state { " " (state) } } points=(corners) {
                        @if print.sort != "wall" {
                            title {
                                (print.name)
                                @if let Some(state) = print.state { ": " (state) }
                            }
                        }
                    }
                }
                @for ([x, y, w, h], smoke) in self.rooms.iter().filter(|(_, smoke)| *smoke > 0.02) {
                    rect.smoke x=(cm(*x)) y=(cm(*y)) width=(cm(*w)) height=(cm(*h)) opacity=(format!("{:.2}", smoke * 0.45)) {}
                }
                @for print in self.footprints.iter().filter(|print| print.sort == "furniture" && !print.is_subject) {
                    @let ([[x, y], [wide, deep]], sort) = (print.span(), print.name.split('_').next().unwrap_or_default());
                    @let room = sort.len() as f32 * em * 0.46;
                    @if wide.min(deep) > 0.4 && wide.max(deep) > room {
                        text.name transform=(format!("translate({} {})rotate({})", cm(x), cm(y), if wide > room { 0 } else { -90 })) {
                            (sort)
                        }
                    }
                }
                @for print in self.footprints.iter().filter(|print| print.sort == "resident") {
                    @let [[x, y], [_, deep]] = print.span();
                    text.name x=(inside(&print.name, x)) y=(cm(y + deep / 2.0 + em * 0.5)) { (print.name) }
                }
                g.agent transform=(format!("translate({} {})rotate({facing})", cm(x), cm(y))) {
                    title { "The agent" }
                    circle r="17" {}
                    path d="M-6-8 11 0-6 8z" {}
                }
                @for print in self.footprints.iter().filter(|print| print.is_subject) {
                    @let [[x, y], [wide, deep]] = print.span();
                    @let radius = (wide.max(deep) / 2.0).min(0.5) + em * 0.6;
                    @let above = self.side_for_label(y, radius + em * 2.0, [north, north + depth]);
                    circle.subject cx=(cm(x)) cy=(cm(y)) r=(cm(radius)) {}
                    @let line = (y + above * (radius + em * 0.8)).max(north + em).min(north + depth - em);
                    text.subject x=(inside(&print.name, x)) y=(cm(line)) { (print.name) }
                }
            }
        }
    }
}
