//! Firedrill's household: rooms in which things heat, burn, spill, short and break.
//!
//! Objects are entities in Bevy's ECS, each physical process is a plugin, and rapier carries
//! whatever is dropped or thrown. Nothing here needs a window, a GPU or a clock: an episode is a
//! pure function of its scene, its seed and its calls.

mod catalogue;
mod cause;
mod danger;
mod ecs;
mod facts;
mod fluid;
mod harm;
mod home;
mod house;
mod household;
mod ithor;
mod journal;
mod kind;
mod material;
mod moves;
mod naming;
mod nature;
mod object;
mod physics;
mod rooms;
mod route;
mod saved;
mod scene;
mod scenery;
mod shared;
mod space;
mod state;
mod task;
#[cfg(test)]
mod tests;
mod tick;
mod tool;
mod view;
mod word;

pub use household::Household;
pub use ithor::Ithor;
pub use rooms::Rooms;
pub use scenery::{LiquidSight, PuddleSight, RoomSight, Scenery, Sight};
