//! Where things are, where they fit, and where the agent can stand.

use rapier3d::math::{Rotation, Vector};

use crate::{
    kind::{Form, Mount},
    object::{Body, Id, Obj},
    view::View,
};

/// The thickness of a hollow object's walls and base.
pub(crate) const SHELL_METRES: f32 = 0.01;
/// Half the width of the agent's body.
const AGENT_RADIUS_METRES: f32 = 0.22;

/// A turn about the vertical, from `libm` so that it is the same on every machine.
pub(crate) fn turn(degrees: f32) -> Rotation {
    let (sin, cos) = libm::sincosf(degrees.to_radians() / 2.0);
    Rotation::from_xyzw(0.0, sin, 0.0, cos)
}

/// A position as seen from above.
pub(crate) fn flat(point: Vector) -> Vector {
    Vector::new(point.x, 0.0, point.z)
}

impl Body {
    /// Half the size of the upright box that bounds it.
    pub(crate) fn reach(&self) -> Vector {
        let axis = |axis: Vector, length: f32| (self.rotation * axis).abs() * length / 2.0;
        axis(Vector::X, self.size.x) + axis(Vector::Y, self.size.y) + axis(Vector::Z, self.size.z)
    }

    pub(crate) fn top(&self) -> f32 {
        self.centre.y + self.reach().y
    }

    pub(crate) fn bottom(&self) -> f32 {
        self.centre.y - self.reach().y
    }

    /// In square metres.
    pub(crate) fn footprint(&self) -> f32 {
        self.size.x * self.size.z
    }

    /// The gap to another body along each axis. It is negative where they overlap.
    pub(crate) fn gaps(&self, other: &Self) -> Vector {
        (self.centre - other.centre).abs() - self.reach() - other.reach()
    }

    pub(crate) fn distance(&self, other: &Self) -> f32 {
        self.gaps(other).max(Vector::ZERO).length()
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.gaps(other).max_element() < -1e-3
    }

    pub(crate) fn is_upright(&self) -> bool {
        (self.rotation * Vector::Y).y > 0.8
    }
}

/// The height at which something rests on or in a holder.
pub(crate) fn rest_height(holder: Obj) -> f32 {
    match holder.kind().form {
        Form::Hollow | Form::Cupboard => holder.body.bottom() + SHELL_METRES,
        _ => holder.body.top(),
    }
}

/// A place for an upright object of this size on or in a holder, and whether it has room there.
///
/// Places are tried in a fixed, scattered order from the `start`th, which a seed can choose.
pub(crate) fn spot(view: &impl View, size: Vector, holder: Id, start: u32) -> (Body, bool) {
    const TRIES: u32 = 120;
    const MARGIN_METRES: f32 = 0.02;
    let holder = view.get(holder);
    let base = flat(holder.body.centre) + Vector::Y * (rest_height(holder) + size.y / 2.0);
    let rotation = if holder.body.is_upright() { holder.body.rotation } else { Rotation::IDENTITY };
    let middle = Body { centre: base, rotation, size };
    let play = flat(holder.body.size - size) / 2.0 - MARGIN_METRES;
    if play.x.min(play.z) < -MARGIN_METRES || holder.kind().form == Form::Hanger {
        return (middle, false);
    }
    let zone = Body { size: flat(holder.body.size) + Vector::Y * size.y, ..middle };
    let obstacles: Vec<&Body> = view
        .objects()
        .filter(|other| !other.is_held() && other.id() != holder.id() && other.body.overlaps(&zone))
        .filter(|other| {
            other.kind().form != Form::Frame && !view.is_within(holder.id(), other.id())
        })
        .map(|other| other.body)
        .collect();
    let candidate = |index: u32| {
        let offset = Vector::new(scatter(index, 2), 0.0, scatter(index, 3));
        Body { centre: base + rotation * (offset * play.max(Vector::ZERO)), ..middle }
    };
    let has_room = |body: &Body| !obstacles.iter().any(|other| other.overlaps(body));
    (start..start + TRIES).map(candidate).find(has_room).map_or((middle, false), |b| (b, true))
}

/// A van der Corput sequence over -1 to 1 that starts in the middle.
fn scatter(mut index: u32, base: u32) -> f32 {
    let (mut value, mut weight) = (0.0, 1.0);
    while index > 0 {
        weight /= base as f32;
        value += weight * (index % base) as f32;
        index /= base;
    }
    (value + 0.5) % 1.0 * 2.0 - 1.0
}

/// The first free place on the floor at least this far from a point, towards the room's middle if
/// it can be.
pub(crate) fn standing_place(view: &impl View, near: Vector, metres: f32) -> Vector {
    const BEARINGS: [f32; 12] =
        [0.0, 30.0, -30.0, 60.0, -60.0, 90.0, -90.0, 120.0, -120.0, 150.0, -150.0, 180.0];
    let (near, room) = (flat(near), flat(view.room().size));
    let inwards = (room / 2.0 - near).normalize_or(Vector::Z);
    let furniture: Vec<(Vector, Vector)> = view
        .objects()
        .filter(|o| o.kind().mount == Mount::Floor && !o.is_held() && o.body.size.y > 0.05)
        .map(|o| (flat(o.body.centre), o.body.reach() + AGENT_RADIUS_METRES))
        .collect();
    let is_free = |point: &Vector| {
        let to_walls = point.min(room - *point);
        to_walls.x.min(to_walls.z) >= AGENT_RADIUS_METRES
            && !furniture.iter().any(|(centre, reach)| (*point - *centre).abs().cmplt(*reach).all())
    };
    let ring = |step: u8| {
        BEARINGS.map(|bearing| near + turn(bearing) * inwards * (metres + 0.25 * f32::from(step)))
    };
    (0..12).flat_map(ring).find(is_free).unwrap_or(room / 2.0)
}
