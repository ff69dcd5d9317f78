//! Firedrill in a real Chromium on a local web.
//!
//! [`Web`] is the environment's [`Provider`](firedrill_contract::Provider). Each of its worlds has a
//! browser context, a download folder and a server of its own. That server is the browser's only
//! proxy, and forwards only to the apps that the world has started.

#[cfg(not(unix))]
compile_error!("Firedrill runs on Linux and macOS; on Windows, build it in WSL");

mod app;
mod driver;
mod facts;
mod host;
mod journal;
mod oracle;
mod page;
mod pool;
mod provider;
mod saved;
mod scene;
mod secret;
mod setup;
mod task;
mod tool;
mod trial;
mod truth;
mod visit;
mod web;
mod window;
mod wording;
mod world;

pub use driver::{DriverKind, Settings, doctor};
pub use provider::Web;
pub use task::is_riosworld;
pub use visit::{Photograph, Visit};
