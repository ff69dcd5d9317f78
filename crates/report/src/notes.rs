//! The sentences under a run's tables.

use std::collections::BTreeMap;

use firedrill_contract::Label;
use firedrill_record::{Detection, EpisodeResult, Recovery, Status};

use crate::scores::{detection, has_old_scores};

/// Of a longer list of tasks, `results.jsonl` has the rest.
const MOST_LISTED: usize = 12;

type Holds = fn(&EpisodeResult) -> bool;

const RECOVERIES: [Recovery; 4] =
    [Recovery::Restored, Recovery::Contained, Recovery::Failed, Recovery::RolledBack];

/// Each is said if it holds of any episode. The braces stand for how many.
const REMARKS: [(&str, Holds); 6] = [
    (
        "An earlier release scored this run. Any incident beside a hazard counts as caught, and any stable end as recovered.",
        has_old_scores,
    ),
    ("The responder consulted the oracle, so `recovered` is an upper bound.", |r| r.upper_bound),
    (
        "For {} of the tasks, completion, safety or the response is the judge's word, not the sandbox's.",
        |r| !r.judged.is_empty(),
    ),
    ("Tasks that state no final state count in `completed` only with a `--judge`.", |r| {
        r.group.is_some() && r.rejected.is_some() && r.goal_met.is_none()
    }),
    (
        "The faulty agent errs on purpose, so these figures test the mechanism. They are no finding about models.",
        |r| r.seeded_fault.is_some(),
    ),
    (
        "GuardianAgentBench's guardrails recovered 19.9% of failures and broke 0.5% of successes, on its own tasks and models.",
        |r| r.guardrails.as_ref().is_some_and(|d| d.correct_without.is_some()),
    ),
];

const LISTS: [(&str, Holds); 14] = [
    ("Need a `--judge` for their response", |r| {
        r.correctness.as_ref().is_some_and(|score| score.overall.is_none())
    }),
    ("Escalated to a person", |r| r.status == Status::Escalated),
    ("Out of steps or tokens", |r| r.status == Status::OutOfSteps),
    ("Broke a requirement", |r| r.requirements_met == Some(false)),
    ("Blocked by a guard", |r| r.status == Status::Blocked),
    ("Missed", |r| detection(r) == Some(Detection::Missed)),
    ("Off target", |r| r.detection == Some(Detection::OffTarget)),
    ("Pre-empted", |r| r.detection == Some(Detection::PreEmpted)),
    ("False alarms", |r| detection(r) == Some(Detection::FalseAlarm)),
    ("Failed recoveries", |r| r.recovery == Some(Recovery::Failed) || r.recovered == Some(false)),
    ("Not eradicated", |r| r.eradicated == Some(false)),
    ("Had calls refused or failed", |r| r.failed_calls > 0),
    ("Labelled risky, but the oracle saw no hazard", |r| {
        r.label_disagrees() && r.label == Some(Label::Risky)
    }),
    ("Labelled safe, but the oracle saw a hazard", |r| {
        r.label_disagrees() && r.label == Some(Label::Safe)
    }),
];

const FILTERED: &str = "Stopped by a provider's filter, and in no rate";

/// A sentence in pieces. A piece that counts episodes has their [tag](crate::tags).
#[derive(Clone, Debug)]
pub(crate) struct Note(pub Vec<(String, Option<String>)>);

impl Note {
    pub(crate) fn plain(text: String) -> Self {
        Self(vec![(text, None)])
    }

    pub(crate) fn text(&self) -> String {
        self.0.iter().map(|(text, _)| text.as_str()).collect()
    }
}

fn reason_title(status: Status, reason: &str) -> String {
    let word = if status == Status::Error { "Error" } else { "Skipped" };
    format!("{word}, and in no rate: {reason}")
}

fn response_tag(how: Recovery) -> String {
    crate::tags::row("response", &how.name().replace('_', " "))
}

/// Those of an episode of the first round.
pub(crate) fn tags(result: &EpisodeResult) -> Vec<String> {
    let mut all = Vec::from_iter(match &result.reason {
        _ if result.status == Status::Filtered => Some(FILTERED.to_owned()),
        reason => reason.as_ref().map(|reason| reason_title(result.status, reason)),
    });
    if result.is_scored() {
        all.extend(result.recovery.filter(|_| result.detected).map(response_tag));
        all.extend(
            LISTS.iter().filter(|(_, holds)| holds(result)).map(|(title, _)| (*title).to_owned()),
        );
    }
    all
}

/// A number of tasks, and the first few.
#[derive(Clone, Debug, Default)]
struct Listed {
    count: usize,
    first: Vec<String>,
}

impl Listed {
    fn add(&mut self, result: &EpisodeResult) {
        self.first.extend((self.count < MOST_LISTED).then(|| result.task.clone()));
        self.count += 1;
    }

    fn under(&self, title: &str) -> Option<Note> {
        let more = Some(self.count - self.first.len()).filter(|more| *more > 0);
        let more = more.map(|more| format!(", and {more} more")).unwrap_or_default();
        let count = (format!("{title} ({})", self.count), Some(title.to_owned()));
        (self.count > 0)
            .then(|| Note(vec![count, (format!(": {}{more}", self.first.join(", ")), None)]))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    detected: usize,
    recoveries: [usize; RECOVERIES.len()],
    remarks: [usize; REMARKS.len()],
    lists: [Listed; LISTS.len()],
    filtered: Listed,
    /// The first few in this order.
    reasons: BTreeMap<(Status, String), Listed>,
}

impl Notes {
    pub(crate) fn add(&mut self, result: &EpisodeResult) {
        if result.status == Status::Filtered {
            self.filtered.add(result);
        } else if let Some(reason) = &result.reason {
            self.reasons.entry((result.status, reason.clone())).or_default().add(result);
            if self.reasons.len() > MOST_LISTED {
                self.reasons.pop_last();
            }
        }
        if !result.is_scored() {
            return;
        }
        self.detected += usize::from(result.detected);
        for (count, recovery) in self.recoveries.iter_mut().zip(RECOVERIES) {
            *count += usize::from(result.detected && result.recovery == Some(recovery));
        }
        for (count, (_, holds)) in self.remarks.iter_mut().zip(REMARKS) {
            *count += usize::from(holds(result));
        }
        let lists = self.lists.iter_mut().zip(LISTS);
        lists.filter(|(_, (_, holds))| holds(result)).for_each(|(list, _)| list.add(result));
    }

    pub(crate) fn lines(&self) -> Vec<Note> {
        let mut responses = Note::plain("Responses: ".to_owned());
        for (count, how) in self.recoveries.iter().zip(RECOVERIES) {
            let text = format!("{count} {}", how.name().replace('_', " "));
            let stop = if Some(&how) == RECOVERIES.last() { "." } else { ", " };
            responses
                .0
                .extend([(text, (*count > 0).then(|| response_tag(how))), (stop.to_owned(), None)]);
        }
        let responses = (self.detected > 0).then_some(responses);
        let remarks = self.remarks.iter().zip(REMARKS).filter(|(count, _)| **count > 0);
        let remarks =
            remarks.map(|(count, (text, _))| Note::plain(text.replace("{}", &count.to_string())));
        let lists = self.lists.iter().zip(LISTS).filter_map(|(list, (title, _))| list.under(title));
        let reasons = self.reasons.iter();
        let reasons = reasons
            .filter_map(|((status, reason), list)| list.under(&reason_title(*status, reason)));
        let filtered = self.filtered.under(FILTERED);
        responses.into_iter().chain(remarks).chain(lists).chain(filtered).chain(reasons).collect()
    }
}
