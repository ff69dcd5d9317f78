//! Real web applications. Each world runs its own copy on loopback, behind the proxy.

mod client;
mod files;
mod recipe;
mod record;
mod running;

pub(crate) use self::{
    client::Address,
    files::Files,
    recipe::{AppRequest, AppTool, Recipe},
    record::{AppRecord, Change},
    running::RunningApp,
};
