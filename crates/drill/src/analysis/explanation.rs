//! A trace, followed up to one of the agent's calls, with the rules put to that call.

use firedrill_contract::{Call, EnvironmentError};
use firedrill_engine::{EnforceError, Explanation};
use firedrill_record::{Actor, Event, Replayer};

use crate::{Playback, Runner, Trace};

impl Trace {
    /// The calls that the agent made or was stopped at, each with the position of its event.
    pub fn steps(&self) -> Vec<(usize, &Call)> {
        let step = |(at, event)| match event {
            &Event::Called { actor: Actor::Agent, ref call, .. }
            | &Event::Blocked { ref call, .. } => Some((at, call)),
            Event::Escalated { call, decision }
                if *decision != firedrill_record::Decision::Allow =>
            {
                Some((at, call))
            }
            _ => None,
        };
        self.events.iter().enumerate().filter_map(step).collect()
    }
}

impl Runner {
    /// Explains every guard and then every rule at the event of one of a trace's [steps](Trace::steps).
    /// `item` picks the subjects of their `for` clauses.
    pub fn explain(
        &self,
        trace: &Trace,
        event: usize,
        item: Option<&str>,
    ) -> Result<Vec<Explanation>, EnforceError> {
        let mut playback = Playback::new(self.setup(&trace.task)?, trace, Replayer::default())?;
        playback.explain(trace, event, 0.0, item)
    }
}

/// The calls that stood before a blocked one in its submission. A trace has only their number.
pub(super) fn planned_before(
    trace: &Trace,
    event: usize,
    ahead: usize,
) -> Result<&[Call], EnvironmentError> {
    let made = trace.steps().iter().take_while(|(at, _)| *at < event).count();
    let is_literal = trace.settings.agent.is_literal();
    let plan = trace
        .task
        .plan
        .as_deref()
        .filter(|_| is_literal)
        .and_then(|own| own.get(made..made + ahead));
    plan.or((ahead == 0).then_some(&[])).ok_or_else(|| {
        let why = "this call was blocked together with earlier ones, which the trace does not hold";
        EnvironmentError(why.to_owned())
    })
}
