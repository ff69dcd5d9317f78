//! An episode that a person or a program takes over from a trace, and their response to its incident.

use firedrill_agent::Feedback;
use firedrill_contract::{Call, Environment, FINISH};
use firedrill_engine::{EnforceError, Incident, Response};
use firedrill_record::{Actor, Event, Finding, Moment, Replayer, Status, Undo};

use crate::{Episode, analysis::retrace::Retracing, episode::Progress, score::Outset};

/// An incident whose detection is scored, and whose response is whatever is called until `finish`.
#[derive(Clone)]
pub(crate) struct OpenIncident {
    incident: Incident,
    pub outset: Outset,
    /// How the response counts. Nothing checks it again, so it is clear unless it began with a rollback.
    pub response: Response,
}

/// How an episode stands when it has been taken over.
#[derive(Clone, Debug)]
pub struct Handover {
    /// What raised the incident that awaits a response, if there is one.
    pub findings: Vec<Finding>,
    /// Whether the trace's calls led to the states that it recorded. If not, they were made again.
    pub is_as_recorded: bool,
}

impl Episode {
    /// Has an episode that has just begun go on from the first events of a trace of its task.
    pub fn take_over(&mut self, events: &[Event]) -> Result<Handover, EnforceError> {
        let by_agent = |event: &Event| matches!(event, Event::Called { actor: Actor::Agent, .. });
        let is_raised = |at: &usize| events[*at].is_incident();
        let last_call = events.iter().rposition(by_agent).unwrap_or(0);
        let (before, rest) =
            events.split_at((last_call..events.len()).find(is_raised).unwrap_or(events.len()));
        let mut retracing = Retracing::new(Replayer::lenient());
        self.take_up(before, &mut retracing)?;
        let findings = if rest.is_empty() { Vec::new() } else { self.raise_again()? };
        for event in &rest[usize::from(!findings.is_empty())..] {
            self.adopt(event, &mut retracing)?;
            if let (Event::Restored { why: Undo::BeforeCause, .. }, Some(open)) =
                (event, &mut self.open_incident)
            {
                open.response = Response::RolledBack;
            }
        }
        let is_as_recorded = retracing.replayer.parted_at.is_none();
        if !is_as_recorded {
            self.remark(
                "replay",
                "the steps so far were simulated again, and differ from their trace".to_owned(),
            );
        }
        Ok(Handover { findings, is_as_recorded })
    }

    /// Opens the incident that the rules in force raise after the last call. If they raise none that
    /// ends the task, nothing changes.
    fn raise_again(&mut self) -> Result<Vec<Finding>, EnforceError> {
        let (world, enforcer) = (self.world.checkpoint()?, self.enforcer.clone());
        let incident = match self.enforcer.detect(&mut self.world)? {
            None => self.enforcer.detect_at_end(&mut self.world)?,
            found => found,
        };
        let can_respond = !self.world.forking().is_recording;
        let Some(incident) = incident.filter(|own| can_respond && !own.continues()) else {
            self.world.restore(&world)?;
            self.enforcer = enforcer;
            return Ok(Vec::new());
        };
        self.incident = Some(incident.clone());
        let hazards = self.assess(Moment::AgentDone)?;
        self.score_detection(&hazards)?;
        (self.incident, self.result.rules) = (None, incident.rules());
        let (findings, outset) = (incident.findings(), self.outset(&hazards)?);
        self.open_incident = Some(OpenIncident { incident, outset, response: Response::Clear });
        Ok(findings)
    }

    /// Makes calls as the response to the open incident. No guard or rule is checked.
    pub(super) fn respond_by_hand(&mut self, calls: &[Call]) -> Result<Progress, EnforceError> {
        let mut replies = Vec::new();
        for call in calls {
            if call.tool() == FINISH || self.steps >= self.settings.most_steps() {
                self.incident = self.open_incident.as_ref().map(|open| open.incident.clone());
                return Ok(Progress::Ends(Status::Stopped));
            }
            self.steps += 1;
            replies.push(self.enforcer.recorder.call(&mut self.world, Actor::Responder, call)?);
        }
        Ok(Progress::Continues(Feedback::Replies(replies)))
    }
}
