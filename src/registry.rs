//! The only list of environments.

use std::sync::OnceLock;

use crate::{
    environment::{
        browser::BrowserPlugin, household::HouseholdPlugin, python::PythonPlugin,
        recorded::RecordedPlugin, services::ServicesPlugin, shell::ShellPlugin,
    },
    plugin::Registration,
};

/// In the order of the tables.
#[rustfmt::skip]
const BUILT_IN: &[Registration] = &[
    Registration::of::<HouseholdPlugin>(),
    Registration::of::<BrowserPlugin>(),
    Registration::of::<ShellPlugin>(),
    Registration::of::<ServicesPlugin>(),
    Registration::of::<RecordedPlugin>(),
    Registration::of::<PythonPlugin>(),
];

/// Those that another program adds to its own build of the command, as the tests' toy does.
pub(crate) static ADDED: OnceLock<&[Registration]> = OnceLock::new();

pub(crate) fn all() -> impl Iterator<Item = &'static Registration> {
    BUILT_IN.iter().chain(ADDED.get().copied().unwrap_or_default())
}
