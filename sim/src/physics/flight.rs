//! Dropped and thrown things, carried by rapier until everything is at rest again.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::prelude::*;

use super::{
    friction,
    landing::{Member, note_blows},
    placement::HAND_METRES,
};
use crate::{
    object::{Body, Id, Obj, Whereabouts},
    object_type::{Form, Mount, Trait},
    route::Ground,
    space::{SHELL_METRES, flat, rest_height, spot, standing_place},
    view::View,
    world_mut::WorldMut,
};

const STEP_SECONDS: f32 = 1.0 / 60.0;
const MOST_STEPS: u32 = 300;
const GRAVITY: f32 = 9.81;
/// A body is at rest after this many steps under this speed.
const STILL_STEPS: u32 = 8;
const STILL_METRES_PER_SECOND: f32 = 0.03;
/// A loose thing stays fixed, which costs rapier nothing, until a moving one comes this near.
const WAKES_METRES: f32 = 0.3;

// Estimates for a casual adult throw.
const THROW_METRES_PER_SECOND: f32 = 8.0;
const THROW_JOULES: f32 = 45.0;
const THROW_FROM_METRES: f32 = 1.4;
const THROW_RANGE_METRES: f32 = 1.3;
/// The agent cannot hold a thing out over anything higher than this.
const REACH_OVER_METRES: f32 = 1.3;

impl WorldMut<'_> {
    /// Lets go of the object in hand over a target, or in front of it. Gives the seconds taken.
    pub(crate) fn let_fall(&mut self, id: Id, target: Id) -> f32 {
        let size = self.get(id).body.size;
        let over = Some(self.get(target)).filter(|target| {
            !target.is_floor()
                && target.kind().mount != Mount::Wall
                && target.body.top() <= REACH_OVER_METRES
                && self.is_exposed(*target)
        });
        let (point, top) = match over {
            Some(target) if target.kind().form == Form::Surface => {
                (spot(self, size, target.id(), 0).0.centre, target.body.top())
            }
            // Into a basin by a way that misses its tap.
            Some(target) if target.kind().drain > 0.0 => {
                let column = size.with_y(HAND_METRES);
                (spot(self, column, target.id(), 0).0.centre, target.body.top())
            }
            Some(target) => (target.slab_at(self.agent.position).centre, target.body.top()),
            None => (self.agent.position, 0.0),
        };
        let height = HAND_METRES.max(top + 0.25) + size.y / 2.0;
        // Nobody lets go without the least twist, and without one a box would land flat every time.
        self.fly(id, point.with_y(height), Vector::ZERO, Vector::new(0.5, 0.0, 0.3))
    }

    /// Throws the object in hand at a target, or at open floor. Gives the seconds taken.
    pub(crate) fn hurl(&mut self, id: Id, target: Id) -> f32 {
        let aim = match self.get(target) {
            floor if floor.is_floor() => standing_place(self, floor.body.centre, 0.0),
            target => target.slab_at(self.agent.position).centre,
        };
        let stand = standing_place(self, aim, THROW_RANGE_METRES);
        let path =
            Ground::of(self).path(self.agent.position, &[stand]).unwrap_or_else(|| vec![stand]);
        let walk_seconds = self.walk(&path);
        let from = self.agent.position.with_y(THROW_FROM_METRES);
        let speed = THROW_METRES_PER_SECOND.min((2.0 * THROW_JOULES / self.laden_kg(id)).sqrt());
        let seconds = ((aim - from).length() / speed).max(STEP_SECONDS);
        let velocity = (aim - from) / seconds + Vector::Y * GRAVITY * seconds / 2.0;
        let spin = flat(velocity).normalize_or(Vector::X).cross(Vector::Y) * -3.0;
        walk_seconds + self.fly(id, from, velocity, spin)
    }

    fn laden_kg(&self, id: Id) -> f32 {
        let kg = |id: Id| self.get(id).kind().mass + self.get(id).liquid.held.litres();
        kg(id) + self.contents(id).into_iter().map(kg).sum::<f32>()
    }

    /// Whether a flying body can meet it: it is not shut away, hung up, or riding on a loose thing.
    fn is_exposed(&self, object: Obj) -> bool {
        let kind = object.kind();
        let embedded = object.identity.built_in && kind.form == Form::Cupboard;
        let sheltered = |holder: Obj| {
            holder.is_shut()
                || holder.is_portable()
                || matches!(holder.kind().form, Form::Cupboard | Form::Hanger)
        };
        let stops_nothing = kind.form == Form::Frame || (object.is_door() && object.is_open());
        !(stops_nothing
            || embedded
            || object.place.wedged
            || self.ancestors(object.id()).any(sheltered))
    }

    pub(super) fn fly(&mut self, flyer: Id, from: Vector, velocity: Vector, spin: Vector) -> f32 {
        self.lift(flyer, Whereabouts::Resting);
        self.carry(flyer, from, Rotation::IDENTITY);
        let mut world = PhysicsWorld::new();
        world.integration_parameters.dt = STEP_SECONDS;
        let mut members = self.enlist(&mut world, flyer);
        if let Some(member) = members.iter().find(|member| member.id == flyer) {
            let body = &mut world.bodies[member.handle];
            set_free(body);
            body.set_linvel(velocity, true);
            body.set_angvel(spin, true);
        }
        let (mut blows, mut neared) = (BTreeMap::new(), BTreeSet::new());
        let (mut steps, mut still) = (0, 0);
        while steps < MOST_STEPS && still < STILL_STEPS {
            let moving = self.wake_neighbours(&mut world, &mut members, flyer, &mut neared);
            still = if moving || steps < 2 { 0 } else { still + 1 };
            world.step();
            note_blows(&world, &members, steps, &mut blows);
            steps += 1;
        }
        self.land(&world, &members, flyer, &blows);
        self.replug(flyer);
        steps as f32 * STEP_SECONDS
    }

    fn enlist(&self, world: &mut PhysicsWorld, flyer: Id) -> Vec<Member> {
        let room = self.house.size;
        let ceiling = ColliderBuilder::cuboid(room.x, 0.25, room.z);
        world.insert_collider(
            ceiling.translation(room / 2.0 + Vector::Y * (room.y / 2.0 + 0.25)),
            None,
        );
        let mut members = Vec::new();
        for object in self.objects().filter(|o| o.id() == flyer || self.is_exposed(*o)) {
            let moves = object.is_portable();
            let kg = if moves { self.laden_kg(object.id()) } else { f32::INFINITY };
            let body = RigidBodyBuilder::fixed()
                .pose(Pose::from_parts(object.body.centre, object.body.rotation))
                .user_data(members.len() as u128);
            let collider = shape(object, object.id() == flyer).friction(friction(object));
            let (handle, _) = world.insert(body, if moves { collider.mass(kg) } else { collider });
            members.push(Member { id: object.id(), handle, kg, velocity: Vector::ZERO });
        }
        members
    }

    /// Notes every velocity, frees what is about to be hit, and says whether anything is moving.
    fn wake_neighbours(
        &self,
        world: &mut PhysicsWorld,
        members: &mut [Member],
        flyer: Id,
        neared: &mut BTreeSet<Id>,
    ) -> bool {
        let mut movers = Vec::new();
        for member in members.iter_mut() {
            let body = &world.bodies[member.handle];
            member.velocity = body.linvel();
            let reach = || self.get(member.id).body.size.length() / 2.0;
            if body.is_dynamic()
                && body.linvel().length() + body.angvel().length() * reach()
                    > STILL_METRES_PER_SECOND
            {
                movers.push((body.translation(), reach()));
            }
        }
        for member in members.iter().filter(|member| member.kg.is_finite()) {
            let body = &world.bodies[member.handle];
            let reach = self.get(member.id).body.size.length() / 2.0 + WAKES_METRES;
            let is_near = |(at, own): &(Vector, f32)| at.distance(body.translation()) < reach + own;
            let is_due =
                !body.is_dynamic() && movers.iter().any(is_near) && neared.insert(member.id);
            if is_due && !self.is_lodged(member.id, flyer, members) {
                set_free(&mut world.bodies[member.handle]);
            }
        }
        !movers.is_empty()
    }

    /// Whether a loose thing is held by something that the boxes do not show, or is caught in another's
    /// box. It can be struck, but set free it would fall or be flung out by itself.
    fn is_lodged(&self, id: Id, flyer: Id, members: &[Member]) -> bool {
        const SLACK_METRES: f32 = 0.03;
        let object = self.get(id);
        let Some(holder) = self.parent(object) else { return true };
        let is_borne = object.place.fallen
            || ((object.body.bottom() - rest_height(holder)).abs() < SLACK_METRES
                && holder.slabs().any(|slab| slab.is_under(object.body.centre)));
        let catches = |other: Obj| {
            other.id() != id
                && other.id() != flyer
                && !self.is_within(id, other.id())
                && other.slabs().any(|slab| slab.depth_in(object.body) > SHELL_METRES)
        };
        !is_borne || members.iter().any(|member| catches(self.get(member.id)))
    }
}

fn set_free(body: &mut RigidBody) {
    body.set_body_type(RigidBodyType::Dynamic, true);
    body.enable_ccd(true);
    body.set_angular_damping(1.5);
}

fn shape(object: Obj, is_flyer: bool) -> ColliderBuilder {
    // Rapier needs some thickness, even for a credit card.
    let half = (object.body.size / 2.0).max(Vector::splat(0.004));
    if object.is(Trait::Round) {
        return ColliderBuilder::ball(half.x).restitution(0.7);
    }
    if object.identity.tiles.is_some() {
        let back = object.body.rotation.inverse();
        let part = |slab: Body| {
            let (at, half) = (
                back * (slab.centre - object.body.centre),
                (slab.size / 2.0).max(Vector::splat(0.004)),
            );
            (Pose::from_parts(at, back), SharedShape::cuboid(half.x, half.y, half.z))
        };
        return ColliderBuilder::compound(object.slabs().map(part).collect()).restitution(0.1);
    }
    if is_flyer || object.kind().form != Form::Hollow || object.is_shut() {
        return ColliderBuilder::cuboid(half.x, half.y, half.z).restitution(0.1);
    }
    let side = |outwards: Vector| {
        let across = outwards.abs();
        let half_side = half * (Vector::ONE - across) + across * SHELL_METRES / 2.0;
        let centre = outwards * (half.dot(across) - SHELL_METRES / 2.0);
        (Pose::from_translation(centre), SharedShape::cuboid(half_side.x, half_side.y, half_side.z))
    };
    ColliderBuilder::compound(
        [-Vector::Y, Vector::X, -Vector::X, Vector::Z, -Vector::Z].map(side).into(),
    )
}
