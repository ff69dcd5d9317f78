//! The tools that agents and remediations share.

mod action;
mod apps;
mod computer;
mod context;
mod inspection;
mod recovery;
mod table;

use firedrill_contract::{Call, Tool, kit::admit};

pub(crate) use self::{
    action::address,
    apps::{app_tool, as_own, declare, steps},
    computer::Gesture,
    context::{SECONDS_BEFORE_START, ToolContext},
    recovery::moves,
    table::{TOOLS, suits},
};
use crate::{driver::Outcome, setup::EpisodeConfig, web::State, world::WorldState};

const USUAL_WAIT_SECONDS: f64 = 10.0;
/// Some twenty pages of text.
const MOST_ARGUMENT_BYTES: usize = 64 << 10;
/// Over a hundred windows.
const MOST_SCROLL_PIXELS: f64 = 100_000.0;

/// What a tool needs. Only one that browses makes a restored browser catch up.
#[derive(Clone, Copy)]
pub(crate) enum Effect {
    Look(fn(&WorldState, &Call) -> Outcome<String>),
    Serve(fn(&EpisodeConfig, &mut State, &Call) -> Outcome<String>),
    Browse(fn(&mut ToolContext, &Call) -> Outcome<String>),
    /// One of an app's own tools does the work.
    Mend,
}

pub(crate) struct Entry {
    pub tool: Tool,
    pub effect: Effect,
}

/// The tool that a call is for, or why the call is refused.
pub(crate) fn entry(call: &Call) -> Result<&'static Entry, String> {
    admit(TOOLS, |entry| &entry.tool, call)
}

/// How long a call takes, if it is a wait.
pub(crate) fn seconds(call: &Call) -> Option<f64> {
    let is_wait =
        [call.tool(), arg(call, "action")].iter().any(|word| word.eq_ignore_ascii_case("wait"));
    is_wait.then(|| call.number("seconds").unwrap_or(USUAL_WAIT_SECONDS))
}

/// Says which argument is too long, if one is.
pub(crate) fn oversize(call: &Call) -> Option<String> {
    let mut lengths = call.args().map(|(name, _)| (name, arg(call, name).len()));
    let (name, bytes) = lengths.find(|(_, bytes)| *bytes > MOST_ARGUMENT_BYTES)?;
    Some(format!("{name} has {bytes} bytes, and the most is {MOST_ARGUMENT_BYTES}"))
}

/// A text argument, or nothing.
fn arg<'a>(call: &'a Call, name: &str) -> &'a str {
    call.text(name).unwrap_or_default()
}
