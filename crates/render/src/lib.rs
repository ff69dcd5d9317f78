//! Pictures of Firedrill's household: single frames, clips, and a window to replay an episode in.
//!
//! Everything is drawn from a [`SceneSnapshot`](firedrill_sim::SceneSnapshot), on demand and never in the
//! simulation's loop. A scenery and a [`Viewpoint`] become a sketch of coloured triangles, which
//! Bevy lights and renders. No asset is loaded: every shape is made to fit its object's box.

mod agent;
mod bounds;
mod caption;
mod clip;
mod composition;
mod effect;
mod first_person;
mod frame;
mod material;
mod numbers;
mod paint;
mod pen;
mod reel;
mod resident;
mod room;
mod shape;
mod sketch;
mod stage;
mod studio;
mod viewpoint;
mod visibility;
mod window;

pub use clip::Clip;
pub use frame::Frame;
pub use numbers::draw_numbered;
pub use reel::{Reel, Still, Tone};
pub use studio::{RenderError, adapter, draw};
pub use viewpoint::{Camera, Viewpoint};
pub use visibility::object_at;
pub use window::view;
