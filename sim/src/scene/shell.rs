//! The building of a scene: its rooms, floors, walls and doors.

use firedrill_input::{did_you_mean, fold};
use rand::Rng;
use rapier3d::math::{Rotation, Vector};

use super::{
    DoorPlan, Furnisher, RoomPlan, Scene,
    furnish::{Misfit, misfit},
};
use crate::{
    building::{Building, ONLY_ROOM, Room, USUAL_AIR_CHANGES},
    catalogue::{DOOR, FLOOR, WALL},
    object::Body,
    space::turn,
    states::Open,
};

/// Thick enough that nothing thrown passes through.
const OUTER_METRES: f32 = 0.5;
pub(super) const INNER_METRES: f32 = 0.1;
const DOOR_SIZE: Vector = Vector::new(0.8, 2.0, 0.04);
/// The least wall beside a door, and the floor that is kept clear on each side of it.
const JAMB_METRES: f32 = 0.15;
const SWING_METRES: f32 = 0.9;
/// Lengths that differ by less than this are the same.
const SLACK_METRES: f32 = 0.005;

/// A stretch of wall that two rooms share.
#[derive(Clone, Copy)]
struct Partition {
    start: Vector,
    /// East or south.
    along: Vector,
    metres: f32,
}

impl RoomPlan {
    fn low(&self) -> Vector {
        Vector::new(self.corner[0], 0.0, self.corner[1])
    }

    fn high(&self) -> Vector {
        self.low() + Vector::new(self.size[0], 0.0, self.size[1])
    }

    /// The corner and the extent of what two rooms have in common. Apart, the extent is negative.
    fn common(&self, other: &Self) -> (Vector, Vector) {
        let low = self.low().max(other.low());
        (low, self.high().min(other.high()) - low)
    }

    fn partition(&self, other: &Self) -> Option<Partition> {
        let (start, extent) = self.common(other);
        let along = if extent.x > extent.z { Vector::X } else { Vector::Z };
        let (metres, across) = (extent.x.max(extent.z), extent.x.min(extent.z));
        (metres > SLACK_METRES && across.abs() < SLACK_METRES).then_some(Partition {
            start,
            along,
            metres,
        })
    }
}

impl Scene {
    pub(super) fn check_room(&self, room: &RoomPlan) -> Result<(), Misfit> {
        let (name, whole) = (&room.name, Vector::from(self.size));
        let is_inside =
            room.low().cmpge(Vector::ZERO).all() && room.high().cmple(whole + SLACK_METRES).all();
        if !name.chars().all(|c| c.is_alphabetic() || c == '_') || fold(name).is_empty() {
            return misfit(
                "name",
                format!("the room's name `{name}` is not a word"),
                "write it like `living_room`",
            );
        }
        if !(is_inside && room.size.iter().all(|metres| *metres >= 0.5)) {
            let help =
                format!("a room is at least 0.5 m each way, within {} by {} m", whole.x, whole.z);
            return misfit("size", format!("`{name}` does not fit the scene"), &help);
        }
        for other in &self.rooms {
            let (_, extent) = room.common(other);
            if fold(&other.name) == fold(name) {
                return misfit(
                    name,
                    format!("two rooms are called `{name}`"),
                    "give each its own name",
                );
            }
            if extent.x.min(extent.z) > SLACK_METRES {
                return misfit(
                    "corner",
                    format!("`{name}` overlaps `{}`", other.name),
                    "rooms may only share walls",
                );
            }
        }
        Ok(())
    }

    pub(super) fn is_filled_by_rooms(&self) -> bool {
        let area: f32 = self.rooms.iter().map(|room| room.size[0] * room.size[1]).sum();
        self.rooms.is_empty() || (area - self.size[0] * self.size[2]).abs() < 0.02
    }

    pub(super) fn check_door(&self, door: &DoorPlan) -> Result<(), Misfit> {
        let find =
            |name: &String| match self.rooms.iter().find(|room| fold(&room.name) == fold(name)) {
                Some(room) => Ok(room),
                None if self.rooms.is_empty() => {
                    misfit(name, format!("unknown room `{name}`"), "list it under `rooms`")
                }
                None => misfit(
                    name,
                    format!("unknown room `{name}`"),
                    &did_you_mean(name, self.rooms.iter().map(|r| &*r.name)),
                ),
            };
        let [a, b] = &door.between;
        let (first, second) = (find(a)?, find(b)?);
        let needs = DOOR_SIZE.x + 2.0 * JAMB_METRES;
        if first.partition(second).is_none_or(|wall| wall.metres < needs)
            || self.size[1] < DOOR_SIZE.y
        {
            let help =
                format!("a door needs a shared wall {needs:.1} m long and {} m high", DOOR_SIZE.y);
            return misfit(
                "between",
                format!("there is no room for a door between `{a}` and `{b}`"),
                &help,
            );
        }
        if self.door_between(first, second).is_some() {
            return misfit(
                "between",
                format!("`{a}` and `{b}` have a door already"),
                "give two rooms one door",
            );
        }
        if !door.along.is_none_or(|share| (0.0..=1.0).contains(&share)) {
            return misfit(
                "along",
                "the door is not in the wall".into(),
                "`along` must be from 0 to 1",
            );
        }
        Ok(())
    }

    fn door_between(&self, a: &RoomPlan, b: &RoomPlan) -> Option<&DoorPlan> {
        let joins = |door: &DoorPlan, room: &RoomPlan| {
            door.between.iter().any(|name| fold(name) == fold(&room.name))
        };
        self.doors.iter().find(|door| joins(door, a) && joins(door, b))
    }

    pub(super) fn house(&self) -> Building {
        let size = Vector::from(self.size);
        let room = |plan: &RoomPlan| {
            Room::new(&plan.name, plan.low(), (plan.high() - plan.low()).with_y(size.y))
        };
        let mut rooms: Vec<Room> = self.rooms.iter().map(room).collect();
        if rooms.is_empty() {
            rooms.push(Room::new(ONLY_ROOM, Vector::ZERO, size));
        }
        rooms.iter_mut().for_each(|room| room.air.gas_percent = self.gas);
        let air_changes = self.air_changes.unwrap_or(USUAL_AIR_CHANGES);
        Building { air_changes, rcd: self.rcd, ..Building::new(size, rooms) }
    }
}

/// A slab that lies against the outside of a box.
fn slab_outside(corner: Vector, size: Vector, outwards: Vector) -> Body {
    let across = outwards.abs();
    let centre = corner + size / 2.0 + outwards * (size.dot(across) + OUTER_METRES) / 2.0;
    Body {
        centre,
        rotation: Rotation::IDENTITY,
        size: size * (Vector::ONE - across) + across * OUTER_METRES,
    }
}

impl Furnisher {
    pub(super) fn build_shell(&mut self, scene: &Scene) {
        for (number, room) in self.state.house.rooms.clone().iter().enumerate() {
            let Some(floor) = self.create(FLOOR, slab_outside(room.corner, room.size, -Vector::Y))
            else {
                continue;
            };
            floor.identity.material = scene.rooms.get(number).and_then(|plan| plan.floor);
            let kind = floor.identity.kind.clone();
            floor.identity.take_kind(&kind);
        }
        for outwards in [-Vector::Z, Vector::X, Vector::Z, -Vector::X] {
            self.create(WALL, slab_outside(Vector::ZERO, scene.size.into(), outwards));
        }
        for (number, room) in scene.rooms.iter().enumerate() {
            for other in &scene.rooms[number + 1..] {
                if let Some(partition) = room.partition(other) {
                    self.build_partition(partition, scene.door_between(room, other));
                }
            }
        }
    }

    fn build_partition(
        &mut self,
        Partition { start, along, metres }: Partition,
        door: Option<&DoorPlan>,
    ) {
        let (height, rotation) =
            (self.state.house.size.y, turn(if along == Vector::X { 0.0 } else { 90.0 }));
        let piece = |from: f32, to: f32, bottom: f32, top: f32, depth: f32| Body {
            centre: start + along * (from + to) / 2.0 + Vector::Y * (bottom + top) / 2.0,
            rotation,
            size: Vector::new(to - from, top - bottom, depth),
        };
        let Some(door) = door else {
            self.create(WALL, piece(0.0, metres, 0.0, height, INNER_METRES));
            return;
        };
        let share = door.along.unwrap_or_else(|| self.random.random());
        let near = JAMB_METRES + share * (metres - DOOR_SIZE.x - 2.0 * JAMB_METRES);
        let far = near + DOOR_SIZE.x;
        for (from, to, bottom) in [(0.0, near, 0.0), (far, metres, 0.0), (near, far, DOOR_SIZE.y)] {
            if bottom < height {
                self.create(WALL, piece(from, to, bottom, height, INNER_METRES));
            }
        }
        if let Some(leaf) = self.create(DOOR, piece(near, far, 0.0, DOOR_SIZE.y, DOOR_SIZE.z)) {
            let id = leaf.identity.id;
            self.state.states.set(id, door.open.then_some(Open {}));
        }
        self.kept_clear.push(piece(near, far, 0.0, DOOR_SIZE.y, 2.0 * SWING_METRES));
        let (sill, across) =
            (start + along * (near + far) / 2.0, rotation * Vector::Z * SWING_METRES / 2.0);
        self.ways_in.extend([sill + across, sill - across]);
    }
}
