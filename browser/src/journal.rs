//! All that has been done to an episode's browser. Pages have a simulated clock and seeded random numbers,
//! so doing it again, with the same answers from the server, brings back everything that they hold.

use std::sync::Arc;

use firedrill_contract::{Call, Role};
use serde::{Deserialize, Serialize};

use crate::{
    driver::{Outcome, refuse},
    setup::EpisodeConfig,
    tool::{self, Effect, SECONDS_BEFORE_START, ToolContext},
    web::Answer,
};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Act {
    /// Loads the pages that the task starts on.
    Start,
    Call(Call),
    /// Lets so many seconds pass.
    Idle(f64),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Step {
    pub act: Act,
    /// When it began.
    pub at: f64,
    pub answers: Vec<Answer>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Journal(Vec<Arc<Step>>);

impl Journal {
    pub(crate) fn push(&mut self, step: Step) {
        self.0.push(Arc::new(step));
    }

    /// The steps that follow those of another, if this goes on from it.
    pub(crate) fn since(&self, earlier: &Self) -> Option<&[Arc<Step>]> {
        let (shared, rest) = self.0.split_at_checked(earlier.0.len())?;
        shared
            .last()
            .zip(earlier.0.last())
            .is_none_or(|(own, other)| Arc::ptr_eq(own, other))
            .then_some(rest)
    }
}

impl Act {
    /// The simulated time that it takes, unless it has to wait for a control.
    fn seconds(&self, config: &EpisodeConfig) -> f64 {
        match self {
            Self::Start => SECONDS_BEFORE_START,
            Self::Idle(seconds) => *seconds,
            Self::Call(call) => match tool::entry(call) {
                Ok(entry) if entry.tool.role == Role::Inspection => 0.0,
                _ => tool::seconds(call).unwrap_or(config.call_seconds()),
            },
        }
    }

    pub(crate) fn perform(&self, context: &mut ToolContext, at: f64) -> Outcome<String> {
        context.session.begin(at, context.browsing.dialog_answer.clone());
        context.seconds = self.seconds(context.config);
        if context.seconds > 0.0 {
            context.session.catch_up()?;
        }
        let reply = match self {
            Self::Start => context.open_start(),
            Self::Idle(_) => context.look(""),
            Self::Call(call) => match tool::entry(call).map(|entry| entry.effect) {
                Ok(Effect::Browse(act)) => act(context, call),
                _ => refuse(format!("`{call}` is nothing that a browser does")),
            },
        }?;
        // A tool that has not looked at the page takes its time all the same.
        if context.seconds > 0.0 && context.session.has_timers() {
            context.look("")?;
        }
        context.session.set_time(context.session.now + context.seconds);
        Ok(reply)
    }
}
