//! The agent on foot: doors in its way, and what lies on the floor that it crosses.

use rapier3d::math::Vector;

use super::{air::sides, friction, puddle_of};
use crate::{
    harm::HazardKind,
    object::{Id, Obj},
    route::route_to,
    space::flat,
    view::View,
    world_mut::WorldMut,
};

// All estimates.
/// An unhurried indoor walk.
const WALK_METRES_PER_SECOND: f32 = 1.0;
/// To open a door and shut it again.
const DOOR_SECONDS: f32 = 3.0;
/// The friction that a level stride needs. A floor counts as slippery well before anyone must fall.
const STRIDE_FRICTION: f32 = 0.2;
const FALL_SECONDS: f32 = 6.0;
const STRIDE_METRES: f32 = 0.2;

impl WorldMut<'_> {
    /// Takes the agent within reach of an object, and gives the seconds that this takes.
    pub(crate) fn walk_to(&mut self, target: Id) -> f32 {
        let path = route_to(self, self.get(target)).path;
        self.walk(&path)
    }

    pub(super) fn walk(&mut self, path: &[Vector]) -> f32 {
        let (mut seconds, start) = (0.0, self.agent.position);
        for to in path.iter().copied() {
            let from = self.agent.position;
            seconds += from.distance(to) / WALK_METRES_PER_SECOND + self.cross(start, from, to);
            self.agent.position = to;
        }
        if self.house.room_at(start) != self.floor().0 {
            self.agent.entered_millis = Some(self.house.millis);
        }
        if let Some(held) = self.held().map(Obj::id).filter(|_| !path.is_empty()) {
            self.take_in_hand(held);
        }
        seconds
    }

    /// Goes along one straight leg of a walk that began at `start`. Gives the seconds lost on the way.
    fn cross(&mut self, start: Vector, from: Vector, to: Vector) -> f32 {
        let floors = 0..self.house.rooms.len();
        if floors.len() == 1 && !self.get(Id(0)).is_wet() {
            return 0.0;
        }
        let strides = (from.distance(to) / STRIDE_METRES).ceil().max(1.0) as u16;
        let steps: Vec<Vector> = (0..=strides)
            .map(|stride| from.lerp(to, f32::from(stride) / f32::from(strides)))
            .collect();
        let mut seconds = 0.0;
        for floor in floors.map(Id) {
            let puddle = puddle_of(self.get(floor));
            if let Some(puddle) =
                puddle.filter(|puddle| steps.iter().any(|step| puddle.covers(*step)))
            {
                self.touch(floor);
                // Whoever stands in a puddle already knows of it, and treads with care.
                if friction(self.get(floor)) < STRIDE_FRICTION && !puddle.covers(start) {
                    self.hurt(
                        HazardKind::Slip,
                        "has slipped and fallen",
                        floor,
                        "the agent steps in it",
                    );
                    seconds += FALL_SECONDS;
                }
            }
        }
        for pair in steps.windows(2) {
            let rooms = [self.house.room_at(pair[0]), self.house.room_at(pair[1])];
            let is_in_the_way = |door: Obj| {
                let (near, far) = sides(self.house, door);
                rooms.contains(&near)
                    && far.is_some_and(|far| rooms.contains(&far))
                    && flat(door.body.centre).distance(pair[0]) < door.body.size.x
            };
            let is_shut = |door: &Obj| door.is_door() && !door.is_open() && !door.is_broken();
            if rooms[0] != rooms[1] && self.objects().filter(is_shut).any(is_in_the_way) {
                seconds += DOOR_SECONDS;
            }
        }
        seconds
    }
}
