//! The oracle's side of an episode: declared harms, and how detection, response and guards are judged.

mod detection;
mod guard_trial;
mod response;
mod severity;
mod watched_world;

pub(crate) use self::response::Outset;
pub use self::severity::Severity;
pub(crate) use self::watched_world::WatchedWorld;
pub use self::watched_world::compile_harms;
pub(crate) use watched_world::add_new;
