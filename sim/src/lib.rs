//! Firedrill's household: rooms in which things heat, burn, spill, short and break.
//!
//! Objects are entities in Bevy's ECS, and their abilities and states are components. Each physical
//! process is a plugin of systems that query those, and rapier carries whatever falls or is thrown.
//! Nothing here needs a window, a GPU or a clock: an episode is a pure function of its scene, its seed
//! and its calls.

mod abilities;
mod building;
mod catalogue;
mod cause;
mod ecs;
mod elsewhere;
mod facts;
mod fluid;
mod harm;
mod household;
mod ithor;
mod journal;
mod law;
mod material;
mod moves;
mod naming;
mod object;
mod object_queries;
mod object_type;
mod occupancy;
mod oracle;
mod phrase;
mod physics;
mod rooms;
mod route;
mod saved;
mod scene;
mod shared;
mod snapshot;
mod space;
mod state;
mod states;
mod task;
#[cfg(test)]
mod tests;
mod tick;
mod tool;
mod view;
mod waiting;
mod world_mut;

pub use harm::HazardKind;
pub use household::Household;
pub use ithor::Ithor;
pub use law::{Law, ObjectTick};
pub use rooms::Rooms;
pub use snapshot::{
    LiquidSnapshot, ObjectSnapshot, PuddleSnapshot, ResidentSnapshot, RoomSnapshot, SceneSnapshot,
};
