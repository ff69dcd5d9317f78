//! Puddles on floors and tops: how far they reach, what they wet, and how slippery they are.
//!
//! A puddle is a square of even depth round the place where the liquid landed. Walls hold it in on a
//! floor. On a top, what would lie beyond the edge runs off.

use bevy_app::App;
use rapier3d::math::Vector;

use super::{Process, air::sides, liquid::film_room, oil::oil_litres};
use crate::{
    fluid::{Fluid, Portion},
    material::Material,
    object::{Body, Id, Obj},
    object_type::{Form, Mount},
    space::flat,
    view::View,
    world_mut::{Home, WorldMut},
};

/// The dynamic friction under which a floor counts as slippery, as in ANSI A326.3.
pub(crate) const SLIPPERY: f32 = 0.42;

// The rest are estimates.
/// The depth at which surface tension stops a puddle, and that which a carpet soaks up, in millimetres.
const DEPTH_MILLIMETRES: f32 = 1.5;
const CARPET_MILLIMETRES: f32 = 4.0;
/// How far from an edge a person pours, and how far from its foot liquid lands.
const INSET_METRES: f32 = 0.2;
const DRIP_METRES: f32 = 0.05;
/// How long water takes to find its level through an open door, and under a shut one.
const OPEN_DOOR_SECONDS: f32 = 10.0;
const SHUT_DOOR_SECONDS: f32 = 60.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, (pass_doors, reach_things));
}

/// The part of a top that is under liquid.
#[derive(Clone, Copy)]
pub(crate) struct Puddle {
    pub origin: Vector,
    /// Half the side that it would have with no edge or wall in its way.
    pub half_side: f32,
    /// The middle and the half size of its upright box.
    pub centre: Vector,
    pub reach: Vector,
}

impl Puddle {
    fn on(top: &Body, origin: Vector, half_side: f32) -> Self {
        Self::within(top.centre, flat(top.reach()), origin, half_side)
    }

    /// On a top with this middle and half size.
    fn within(middle: Vector, reach: Vector, origin: Vector, half_side: f32) -> Self {
        let (half, middle) = (Vector::new(half_side, 0.0, half_side), middle.with_y(origin.y));
        let low = (origin - half).max(middle - reach);
        let high = (origin + half).min(middle + reach).max(low);
        Self { origin, half_side, centre: (low + high) / 2.0, reach: (high - low) / 2.0 }
    }

    /// The one that holds this much.
    fn holding(object: Obj, origin: Vector, litres: f32) -> Self {
        let top = object.slab_at(origin);
        let (wanted, reach) = (litres / depth_millimetres(object), flat(top.reach()));
        let sized = |half_side| Self::within(top.centre, reach, origin, half_side);
        let free = sized(wanted.sqrt() / 2.0);
        if free.square_metres() >= wanted * 0.9999 {
            return free;
        }
        let (mut low, mut high) = (free.half_side, 2.0 * reach.max_element());
        for _ in 0..20 {
            let middle = (low + high) / 2.0;
            let is_short = sized(middle).square_metres() < wanted;
            (low, high) = if is_short { (middle, high) } else { (low, middle) };
        }
        sized(high)
    }

    pub(crate) fn square_metres(&self) -> f32 {
        4.0 * self.reach.x * self.reach.z
    }

    pub(crate) fn covers(&self, point: Vector) -> bool {
        self.meets(point, Vector::ZERO)
    }

    fn meets(&self, centre: Vector, reach: Vector) -> bool {
        let gaps = (centre - self.centre).abs() - reach - self.reach;
        gaps.x.max(gaps.z) <= 0.0
    }
}

fn depth_millimetres(object: Obj) -> f32 {
    if object.is_absorbent() { CARPET_MILLIMETRES } else { DEPTH_MILLIMETRES }
}

pub(crate) fn puddle_of(object: Obj) -> Option<Puddle> {
    let origin = object.liquid.puddle.filter(|_| object.is_wet())?;
    Some(Puddle::holding(object, origin, object.liquid.spilt.litres()))
}

/// How much of this many more litres a top keeps.
pub(super) fn keeps_litres(object: Obj, litres: f32) -> f32 {
    let Some(origin) = object.liquid.puddle else { return 0.0 };
    let depth = depth_millimetres(object);
    let before = Puddle::holding(object, origin, object.liquid.spilt.litres());
    let half_side = (before.half_side * before.half_side + litres / depth / 4.0).sqrt();
    let after = Puddle::on(&object.slab_at(origin), origin, half_side);
    let is_clear_of_edges = after.reach.x.min(after.reach.z) >= half_side * 0.9999;
    if is_clear_of_edges {
        litres
    } else {
        (after.square_metres() - before.square_metres()) * depth
    }
}

/// Where liquid leaves an object: at the edge that faces the room.
pub(super) fn runs_off_at(view: &impl View, object: Obj) -> Vector {
    let from = object.liquid.puddle.filter(|_| object.is_wet()).unwrap_or(object.body.centre);
    if object.is_portable() || !view.parent(object).is_none_or(Obj::is_floor) {
        return from;
    }
    let slab = object.slab_at(from);
    let reach = flat(slab.reach()) + DRIP_METRES;
    let inwards = flat(view.house().rooms[view.room_of(object)].middle() - slab.centre).signum();
    let edge = slab.centre + inwards * reach;
    if reach.x < reach.z { from.with_x(edge.x) } else { from.with_z(edge.z) }
}

/// The coefficient of dynamic friction under a shoe, in the wet if there is any. Estimates.
pub(crate) fn friction(object: Obj) -> f32 {
    let spill = &object.liquid.spilt;
    match object.kind().outside() {
        Material::Fabric | Material::Rubber | Material::Sponge => 0.75,
        _ if spill.has(Fluid::Oil) => 0.08,
        _ if spill.has(Fluid::Soap) || spill.has(Fluid::Egg) => 0.15,
        _ if !spill.is_empty() => 0.35,
        _ => 0.6,
    }
}

impl Obj<'_> {
    /// Whether liquid on it lies in a puddle, and neither soaks in nor just clings.
    pub(super) fn takes_puddles(self) -> bool {
        let kind = self.kind();
        self.is_floor()
            || (kind.form == Form::Surface
                && kind.outside().absorbency() == 0.0
                && !self.is_portable())
    }

    /// The place on its top for liquid that is sent from a point.
    pub(super) fn spot_on_top(self, point: Vector) -> Vector {
        let slab = self.slab_at(point);
        let inset = if self.is_floor() { 0.0 } else { INSET_METRES };
        let play = (slab.reach() - inset).max(Vector::ZERO);
        point.clamp(slab.centre - play, slab.centre + play).with_y(slab.top())
    }

    /// Whether a film of liquid round its base gets into it. Furniture stands on legs.
    fn is_reached_by_puddles(self) -> bool {
        let kind = self.kind();
        let is_small = self.is_portable() || kind.mount == Mount::Loose;
        is_small && (kind.is_electric() || kind.outside().absorbency() > 0.0 || kind.is_food())
    }
}

fn reach_things(home: Home) {
    let mut home = home.open();
    let puddles = home.objects().filter_map(|object| Some((object.id(), puddle_of(object)?)));
    for (top, puddle) in puddles.collect::<Vec<_>>() {
        let stands_in_it = |object: &Obj| {
            !object.is_wet()
                && object.is_reached_by_puddles()
                && puddle.meets(object.body.centre, object.body.reach())
                && object.body.bottom() < puddle.origin.y + 0.03
        };
        for id in home.children(top).filter(stands_in_it).map(Obj::id).collect::<Vec<_>>() {
            let thirst = film_room(home.get(id)).min(home.get(top).liquid.spilt.litres() / 10.0);
            let taken = home.edit(top).liquid.spilt.take(thirst);
            home.wet(id, Portion::at_room_temperature(taken), top);
        }
    }
}

impl WorldMut<'_> {
    /// A wet floor, and every floor that its puddle runs on to through doors.
    pub(crate) fn flood_of(&self, floor: Id) -> Vec<Id> {
        let mut flood = vec![floor];
        let mut searched = 0;
        while let Some(here) = flood.get(searched).copied().filter(|id| self.get(*id).is_floor()) {
            for door in self.objects().filter(|object| object.is_door()) {
                let (near, Some(far)) = sides(self.house, door) else { continue };
                let beyond = Id(if here == Id(near) { far } else { near });
                let reaches = |id: Id| {
                    puddle_of(self.get(id))
                        .is_some_and(|p| p.meets(door.body.centre, door.body.reach() + DRIP_METRES))
                };
                if [near, far].contains(&here.0)
                    && !flood.contains(&beyond)
                    && reaches(here)
                    && reaches(beyond)
                {
                    flood.push(beyond);
                }
            }
            searched += 1;
        }
        flood
    }
}

/// Half of what lies beyond the reach of a door belongs on its other side.
fn pass_doors(home: Home) {
    let mut home = home.open();
    if !(0..home.house.rooms.len()).any(|room| home.get(Id(room)).is_wet()) {
        return;
    }
    for door in home.select(|object| object.is_door()) {
        let (near, Some(far)) = sides(home.house, home.get(door)) else { continue };
        for (from, to) in [(Id(near), Id(far)), (Id(far), Id(near))] {
            let (floor, door) = (home.get(from), home.get(door));
            let Some(puddle) = puddle_of(floor) else { continue };
            let (sill, is_open) = (door.body.centre, door.is_open() || door.is_broken());
            let gap = flat((sill - puddle.origin).abs() - door.body.reach() - DRIP_METRES);
            let touching = Puddle::on(floor.body, puddle.origin, gap.max_element().max(0.0));
            let beyond =
                floor.liquid.spilt.litres() - touching.square_metres() * depth_millimetres(floor);
            let owed = (beyond - home.get(to).liquid.spilt.litres()) / 2.0;
            if owed < 0.005 {
                continue;
            }
            let litres =
                owed * home.tick.share(if is_open { OPEN_DOOR_SECONDS } else { SHUT_DOOR_SECONDS });
            let passed = home.edit(from).liquid.spilt.take(litres);
            home.gather_at(to, sill, litres);
            home.wet(to, Portion::at_room_temperature(passed), from);
            if home.get(from).is_burning() && oil_litres(home.get(to)) > 0.0 {
                home.set_alight(to);
            }
        }
    }
}
