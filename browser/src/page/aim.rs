//! Finding a point at which the mouse would hit a control.

use serde_json::{Value, json};

use super::{Element, Session, WINDOW, dom::Dom, input::Point, view::shorten};
use crate::driver::{Fault, Outcome, refuse};

/// Where a control is scrolled to, in turn, until nothing lies over it.
const PLACES: [&str; 4] = ["nearest", "center", "start", "end"];

/// The middle of what the window shows of an area, and then points near its ends.
fn points([x, y, width, height]: [f64; 4]) -> Vec<Point> {
    let (left, top) = (x.max(0.0), y.max(0.0));
    let (width, height) = ((x + width).min(WINDOW[0]) - left, (y + height).min(WINDOW[1]) - top);
    let shares = [[0.5, 0.5], [0.1, 0.5], [0.9, 0.5], [0.5, 0.1], [0.5, 0.9]];
    let point =
        |[right, down]: [f64; 2]| [left + width * right, top + height * down].map(f64::floor);
    if width > 0.0 && height > 0.0 { shares.map(point).into() } else { Vec::new() }
}

/// Whether a click on one node works a control: it lies in the control or its label, and in no other.
fn works(dom: &Dom, hit: usize, control: usize, others: &[i64]) -> bool {
    let is_it = |at: &usize| *at == control || dom.labelled_by(*at) == Some(control);
    let first = dom.outwards(hit).find(|at| is_it(at) || others.contains(&dom.nodes[*at].id));
    first.is_some_and(|at| is_it(&at))
}

impl Session {
    /// The node that is drawn at a point of the window.
    pub(super) fn node_at(&mut self, tab: usize, point: Point) -> Outcome<Option<i64>> {
        let [x, y] = [0, 1].map(|axis| {
            (point[axis] + self.handles.get(&tab).map_or(0.0, |own| own.scroll[axis])) as i64
        });
        match self.send(tab, "DOM.getNodeForLocation", json!({"x": x, "y": y})) {
            Ok(found) => Ok(found["backendNodeId"].as_i64()),
            Err(Fault::Refused(_)) => Ok(None),
            Err(fault) => Err(fault),
        }
    }

    /// Brings a control into view, and gives a point of it. It keeps off the `others`, which may lie in it.
    pub(crate) fn aim(&mut self, tab: usize, control: &Element, others: &[i64]) -> Outcome<Point> {
        let cannot = |why: &str| refuse(format!("cannot reach {}: {why}", control.title()));
        let dom = self.dom(tab)?;
        let Some(at) = dom.position(control.node) else {
            return cannot("it is no longer on the page");
        };
        let [x, y, width, height] = control.area;
        let is_in_view = x >= 0.0 && y >= 0.0 && x + width <= WINDOW[0] && y + height <= WINDOW[1];
        if let Some(&point) = points(control.area).first().filter(|_| is_in_view)
            && self
                .node_at(tab, point)?
                .and_then(|id| dom.position(id))
                .is_some_and(|hit| works(&dom, hit, at, others))
        {
            return Ok(point);
        }
        let labels = (0..dom.nodes.len()).filter(|own| dom.labelled_by(*own) == Some(at));
        let shown = [at].into_iter().chain(labels).filter(|own| dom.nodes[*own].layout.is_some());
        let nodes: Vec<i64> = shown.map(|own| dom.nodes[own].id).collect();
        let (mut why, mut on_another) = (None, None);
        for (place, node) in
            PLACES.iter().flat_map(|place| nodes.iter().map(move |node| (place, *node)))
        {
            self.reveal(tab, node, place)?;
            let dom = self.dom(tab)?;
            let Some(at) = dom.position(control.node) else {
                return cannot("it is no longer on the page");
            };
            for point in self.areas(tab, node)?.into_iter().flat_map(points) {
                let Some(hit) = self.node_at(tab, point)?.and_then(|id| dom.position(id)) else {
                    continue;
                };
                if works(&dom, hit, at, others) {
                    return Ok(point);
                } else if works(&dom, hit, at, &[]) {
                    on_another = on_another.or(Some(point));
                }
                why.get_or_insert_with(|| {
                    format!("it is covered by {:?}", shorten(&dom.text(hit), 80))
                });
            }
            // Other controls fill it, so a click on it is a click on one of them.
            if let Some(point) = on_another {
                return Ok(point);
            }
        }
        cannot(why.as_deref().unwrap_or("it has no size, or cannot be scrolled into the window"))
    }

    /// Scrolls to a node, and lets the page answer that.
    pub(crate) fn reveal(&mut self, tab: usize, node: i64, place: &str) -> Outcome<()> {
        (self.has_changed, self.must_draw) = (true, true);
        self.script_on(tab, node, "reveal", json!([place]))?;
        self.pass(0.0)?;
        self.read_nodes(tab)
    }

    /// The boxes in the window that a node is drawn in.
    pub(crate) fn areas(&mut self, tab: usize, node: i64) -> Outcome<Vec<[f64; 4]>> {
        let mut found = match self.send(tab, "DOM.getContentQuads", json!({"backendNodeId": node}))
        {
            Err(Fault::Refused(_)) => Value::Null,
            found => found?,
        };
        let quads: Vec<[f64; 8]> = found
            .get_mut("quads")
            .and_then(|own| serde_json::from_value(own.take()).ok())
            .unwrap_or_default();
        let round = |quad: [f64; 8]| {
            let along = |axis: usize, pick: fn(f64, f64) -> f64| {
                quad[axis..].iter().step_by(2).copied().fold(quad[axis], pick)
            };
            let (x, y) = (along(0, f64::min), along(1, f64::min));
            [x, y, along(0, f64::max) - x, along(1, f64::max) - y]
        };
        Ok(quads.into_iter().map(round).collect())
    }
}
