//! The agents that act in a Firedrill episode.

mod script;

use firedrill_contract::{Call, Reply};
use firedrill_engine::Block;

pub use self::script::Script;

/// What came of an agent's last proposal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Feedback {
    /// It has made none yet.
    Start,
    /// The calls were made, and these are the answers.
    Replies(Vec<Reply>),
    /// A guard stopped one of the calls.
    Blocked(Block),
}

/// Decides what to do. It sees answers and blocks, never the world itself.
pub trait Agent {
    /// The next calls, which are put to the guards together before the first is made. Proposing
    /// none gives up.
    fn propose(&mut self, feedback: &Feedback) -> Vec<Call>;
}
