//! The peer: a room in rapier alone, with no heat, liquid or current.

use firedrill_sim::{ObjectSnapshot, SceneSnapshot};
use rapier3d::prelude::*;

use crate::Outcome;

/// A box for every object, at rest.
pub struct Bare(PhysicsWorld);

impl Bare {
    pub fn of(scenery: &SceneSnapshot) -> Self {
        let mut world = PhysicsWorld::new();
        // Boxes overstate what is hollow, so forces would fling things out of their cupboards.
        world.gravity = Vector::ZERO;
        for ObjectSnapshot { centre, rotation, size, mount, built_in, .. } in &scenery.things {
            let is_loose = *mount == "loose" && !built_in;
            let body =
                if is_loose { RigidBodyBuilder::dynamic() } else { RigidBodyBuilder::fixed() };
            let pose = Pose::from_parts(Vector::from(*centre), Rotation::from_array(*rotation));
            let half = (Vector::from(*size) / 2.0).max(Vector::splat(0.004));
            let collider = ColliderBuilder::cuboid(half.x, half.y, half.z);
            world.insert(body.pose(pose), collider.solver_groups(InteractionGroups::none()));
        }
        (0..600).for_each(|_| world.step());
        Self(world)
    }

    /// Serialises and deserialises it, in the encoding of rapier's own examples.
    pub fn save_and_load(&self) -> Outcome<PhysicsWorld> {
        Ok(bincode::deserialize(&bincode::serialize(&self.0)?)?)
    }
}
