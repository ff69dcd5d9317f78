//! Dropped and thrown things, carried by rapier until everything is at rest again.

use std::collections::BTreeMap;

use rapier3d::prelude::*;

use super::placement::HAND_METRES;
use crate::{
    home::Home,
    kind::{Form, Mount, Trait},
    object::{Id, Obj, Whereabouts},
    space::{SHELL_METRES, flat, spot, standing_place},
    view::View,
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

/// One object in rapier's world.
struct Member {
    id: Id,
    handle: RigidBodyHandle,
    /// With its contents and its liquid. Infinite for what cannot move.
    kg: f32,
    /// Before the step that is being taken.
    velocity: Vector,
}

/// The hardest blow between two objects, and the step at which they first met.
#[derive(Clone, Copy)]
struct Blow {
    joules: f32,
    step: u32,
}

impl Home<'_, '_> {
    /// Lets go of the object in hand over a target, or in front of it. Gives the seconds taken.
    pub(crate) fn let_fall(&mut self, id: Id, target: Option<Id>) -> f32 {
        let size = self.get(id).body.size;
        let over = target.map(|target| self.get(target)).filter(|target| {
            target.id() != Id::FLOOR
                && target.kind().mount != Mount::Wall
                && target.body.top() <= REACH_OVER_METRES
                && self.is_exposed(*target)
        });
        let (point, top) = match over {
            Some(target) if target.kind().form == Form::Surface => {
                (spot(self, size, target.id(), 0).0.centre, target.body.top())
            }
            Some(target) => (target.body.centre, target.body.top()),
            None => (self.agent.position, 0.0),
        };
        let height = HAND_METRES.max(top + 0.25) + size.y / 2.0;
        // Nobody lets go without the least twist, and without one a box would land flat every time.
        self.fly(id, point.with_y(height), Vector::ZERO, Vector::new(0.5, 0.0, 0.3))
    }

    /// Throws the object in hand at a target, or at open floor. Gives the seconds taken.
    pub(crate) fn hurl(&mut self, id: Id, target: Option<Id>) -> f32 {
        let aim = match target.filter(|target| *target != Id::FLOOR) {
            Some(target) => self.get(target).body.centre,
            None => standing_place(self, self.room.size / 2.0, 0.0),
        };
        self.agent.position = standing_place(self, aim, THROW_RANGE_METRES);
        let from = self.agent.position.with_y(THROW_FROM_METRES);
        let speed = THROW_METRES_PER_SECOND.min((2.0 * THROW_JOULES / self.laden_kg(id)).sqrt());
        let seconds = ((aim - from).length() / speed).max(STEP_SECONDS);
        let velocity = (aim - from) / seconds + Vector::Y * GRAVITY * seconds / 2.0;
        self.fly(id, from, velocity, flat(velocity).normalize_or(Vector::X).cross(Vector::Y) * -3.0)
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
        kind.form != Form::Frame
            && !embedded
            && !object.place.wedged
            && !self.ancestors(object.id()).any(sheltered)
    }

    fn fly(&mut self, flyer: Id, from: Vector, velocity: Vector, spin: Vector) -> f32 {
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
        let mut blows = BTreeMap::new();
        let (mut steps, mut still) = (0, 0);
        while steps < MOST_STEPS && still < STILL_STEPS {
            let moving = self.wake_neighbours(&mut world, &mut members);
            still = if moving || steps < 2 { 0 } else { still + 1 };
            world.step();
            note_blows(&world, &members, steps, &mut blows);
            steps += 1;
        }
        self.land(&world, &members, flyer, &blows);
        steps as f32 * STEP_SECONDS
    }

    fn enlist(&self, world: &mut PhysicsWorld, flyer: Id) -> Vec<Member> {
        let room = self.room.size;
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
            let collider = shape(object, object.id() == flyer).friction(0.6);
            let (handle, _) = world.insert(body, if moves { collider.mass(kg) } else { collider });
            members.push(Member { id: object.id(), handle, kg, velocity: Vector::ZERO });
        }
        members
    }

    /// Notes every velocity, frees what is about to be hit, and says whether anything is moving.
    fn wake_neighbours(&self, world: &mut PhysicsWorld, members: &mut [Member]) -> bool {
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
            if !body.is_dynamic() && movers.iter().any(is_near) {
                set_free(&mut world.bodies[member.handle]);
            }
        }
        !movers.is_empty()
    }

    fn land(
        &mut self,
        world: &PhysicsWorld,
        members: &[Member],
        flyer: Id,
        blows: &BTreeMap<(Id, Id), Blow>,
    ) {
        let mut moved = Vec::new();
        for member in members {
            let (body, was) = (&world.bodies[member.handle], *self.get(member.id).body);
            let shifted = body.translation().distance(was.centre) > 0.02;
            if member.id == flyer || (body.is_dynamic() && shifted) {
                let within = body.translation().clamp(Vector::ZERO, self.room.size);
                self.carry(member.id, within, *body.rotation());
                self.edit(member.id).place.parent = None;
                self.blame(member.id, flyer);
                moved.push((member, (within.y - was.centre.y).abs() > 0.1));
            }
        }
        for (member, fell) in &moved {
            let holder = self.holder_under(member.id, support(world, members, member));
            let fallen = *fell || member.id == flyer || !self.get(member.id).body.is_upright();
            let mut place = self.edit(member.id).place;
            place.parent = Some(holder);
            place.fallen = fallen;
        }
        let mut in_order: Vec<(&(Id, Id), &Blow)> = blows.iter().collect();
        in_order.sort_by_key(|(_, blow)| blow.step);
        for (member, _) in moved {
            let met = in_order.iter().filter(|((own, _), _)| *own == member.id);
            let struck: Vec<Id> = met.map(|((_, other), _)| *other).collect();
            let first = struck.iter().copied().find(|other| !self.is_within(*other, member.id));
            self.edit(member.id).place.struck = struck;
            self.pass_on_to_contents(member, blows);
            if self.get(member.id).place.fallen {
                self.upset(member.id, first.unwrap_or(Id::FLOOR));
            }
        }
        for ((id, by), blow) in in_order {
            if !self.get(*id).is_gone() {
                self.strike(*id, *by, blow.joules);
            }
        }
    }

    /// What rides in a container stops as hard as the container does.
    fn pass_on_to_contents(&mut self, member: &Member, blows: &BTreeMap<(Id, Id), Blow>) {
        let own = blows.iter().filter(|((id, _), _)| *id == member.id);
        let felt =
            own.map(|((_, by), blow)| blow.joules * self.get(*by).kind().outside().hardness());
        let joules_per_kg = felt.fold(0.0, f32::max) / member.kg;
        for rider in self.contents(member.id) {
            self.strike(rider, member.id, joules_per_kg * self.get(rider).kind().mass);
        }
    }

    /// What counts as holding a body that has come to rest on `support`. Lying on the lid of a thing
    /// is not being in it.
    fn holder_under(&self, id: Id, support: Id) -> Id {
        let support = self.get(support);
        let holds = |holder: &Obj| {
            let is_open_top = holder.kind().form == Form::Hollow && !holder.is_shut();
            (is_open_top || (!holder.kind().encloses() && holder.is_receptacle()))
                && holder.id() != id
                && !self.is_within(holder.id(), id)
        };
        [support]
            .into_iter()
            .chain(self.ancestors(support.id()))
            .find(holds)
            .map_or(Id::FLOOR, Obj::id)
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

/// The two members of a contact, with the force-weighted direction from the first to the second.
fn contacts<'a>(
    world: &'a PhysicsWorld,
    members: &'a [Member],
) -> impl Iterator<Item = (&'a Member, &'a Member, Vector)> {
    let member = |collider: ColliderHandle| {
        members.get(world.bodies[world.colliders[collider].parent()?].user_data as usize)
    };
    world.contact_pairs().filter_map(move |pair| {
        let (impulse, normal) = pair.max_impulse();
        (impulse > 0.0).then_some((member(pair.collider1)?, member(pair.collider2)?, normal))
    })
}

fn note_blows(
    world: &PhysicsWorld,
    members: &[Member],
    step: u32,
    blows: &mut BTreeMap<(Id, Id), Blow>,
) {
    const GENTLE_METRES_PER_SECOND: f32 = 0.4;
    for (a, b, normal) in contacts(world, members) {
        let closing = (a.velocity - b.velocity).dot(normal);
        if closing > GENTLE_METRES_PER_SECOND {
            let joules = 0.5 * closing * closing / (1.0 / a.kg + 1.0 / b.kg);
            for pair in [(a.id, b.id), (b.id, a.id)] {
                let blow = blows.entry(pair).or_insert(Blow { joules, step });
                blow.joules = blow.joules.max(joules);
            }
        }
    }
}

/// The object that pushes most nearly upwards on a member.
fn support(world: &PhysicsWorld, members: &[Member], member: &Member) -> Id {
    let pushes = contacts(world, members).filter_map(|(a, b, normal)| match member.id {
        id if id == a.id => Some((b.id, -normal.y)),
        id if id == b.id => Some((a.id, normal.y)),
        _ => None,
    });
    let upwards = pushes.filter(|(_, up)| *up > 0.2);
    upwards.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Id::FLOOR, |(id, _)| id)
}
