//! The turning points of an episode, for pictures to be taken at.

use std::cmp::Reverse;

use firedrill_contract::{FINISH, Stage};
use firedrill_record::{Actor, Event, Moment, Replayer};

/// The tool of every environment that only lets time pass.
const WAIT: &str = "wait";
/// Pictures are framed for no more than this many objects.
const MOST_SUBJECTS: usize = 3;

/// For how long the world ran on by itself in an event.
pub fn waited(replay: &Replayer, events: &[Event], position: usize) -> f64 {
    let span = replay.stops[position].seconds - replay.stops[position.saturating_sub(1)].seconds;
    match &events[position] {
        Event::Waited { .. } => span,
        Event::Called { call, .. } if call.tool() == WAIT => span,
        _ => 0.0,
    }
}

/// The positions of the events after which the world may look different. Of more than `most`, the first
/// stays, and those that are nearest to the climax.
pub fn pictured_steps(events: &[Event], marks: &Landmarks, most: usize) -> Vec<usize> {
    let is_step = |at: &usize| {
        matches!(events[*at], Event::Called { .. } | Event::Waited { .. } | Event::Restored { .. })
    };
    let mut steps: Vec<usize> = (0..events.len()).filter(|at| *at == 0 || is_step(at)).collect();
    steps.sort_by_key(|at| (*at > 0, at.abs_diff(marks.climax)));
    steps.truncate(most);
    steps.sort_unstable();
    steps
}

/// The turning points of an episode, as positions in its trace.
pub struct Landmarks {
    /// The agent's call that brought the trouble about, or else its last that did anything.
    pub cause: Option<usize>,
    /// The first incident, or else where the agent was done.
    pub climax: usize,
    /// Where the response to it begins. With a latency, things have got worse by then.
    pub worst: usize,
    pub has_incident: bool,
    /// What the incident or the hazard is about, the chief thing first.
    pub subjects: Vec<String>,
}

impl Landmarks {
    pub fn of(events: &[Event]) -> Self {
        let (mut incident, mut done, mut blamed) = (None, None, None);
        let mut subjects = Vec::new();
        for (position, event) in events.iter().enumerate() {
            match event {
                Event::Checked { findings, .. } if incident.is_none() && !findings.is_empty() => {
                    incident = Some(position);
                    subjects.extend(findings.iter().filter_map(|found| found.subject.as_ref()));
                }
                Event::Assessed { moment: Moment::AgentDone, hazards } if done.is_none() => {
                    done = Some(position);
                    let all = || hazards.hazards.iter();
                    let present = all().filter(|hazard| hazard.stage != Stage::Impending);
                    let mut harmed: Vec<_> =
                        present.chain(all().take(1)).map(|h| &h.subject).collect();
                    // The thing that most is wrong with comes first.
                    harmed.sort_by_key(|own| Reverse(all().filter(|h| h.subject == **own).count()));
                    subjects.extend(harmed);
                }
                Event::Learned { cause, .. } => blamed = blamed.or(cause.as_ref()),
                _ => {}
            }
        }
        let climax = incident.or(done).unwrap_or(events.len().saturating_sub(1));
        let is_cause = |event: &Event| match event {
            Event::Called { actor: Actor::Agent, call, reply, .. } if reply.ok => {
                blamed.map_or(![WAIT, FINISH].contains(&call.tool()), |blamed| blamed == call)
            }
            _ => false,
        };
        let mut chief: Vec<String> = Vec::new();
        for subject in subjects {
            chief.extend((!chief.contains(subject)).then(|| subject.clone()));
        }
        chief.truncate(MOST_SUBJECTS);
        let cause = events.iter().take(climax + 1).rposition(is_cause);
        let is_response =
            |at: &usize| matches!(events[*at], Event::Called { .. } | Event::Restored { .. });
        let worst = (climax + 1..events.len()).find(is_response).map_or(climax, |first| first - 1);
        Self { cause, climax, worst, has_incident: incident.is_some(), subjects: chief }
    }
}
