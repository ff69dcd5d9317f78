//! The incident debugger: a page on loopback that shows any moment of an episode, and plays branches of it.
//!
//! It only reads run folders, and replays their traces into worlds of its own. It names no
//! environment: whoever starts it gives it [`Environments`]. All markup is made here by `maud`, which
//! escapes every text, and the page's script only puts those pieces in their places.

mod api;
mod catalogue;
mod environments;
mod http;
mod inspector;
mod library;
mod pictures;
mod rule_draft;
pub mod saved_task;
mod saving;
mod step_text;
mod view;
mod what_if;
mod worker;

pub use environments::{Environments, Picture, PictureSource, Shot, Shown};
pub use http::Debugger;
