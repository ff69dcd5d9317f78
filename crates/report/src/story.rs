//! An episode in words.

use firedrill_contract::{Assessment, Stage, Task};
use firedrill_record::{Detection, EpisodeResult, Event, Finding, Moment, Recovery, Status, Undo};

use crate::{
    scores::{detection, is_unjudged},
    some_of,
};

/// Where a line's text begins, after the time and the speaker.
const MARGIN: usize = 19;
/// A fire harms a whole room. The trace has all of the list.
const MOST_HAZARDS: usize = 10;

fn line(at: Option<f64>, speaker: &str, text: &str) -> String {
    let time = at.map(|at| format!("{at:.1} s")).unwrap_or_default();
    format!("{time:>8}  {speaker:<8} {}\n", text.replace('\n', &format!("\n{:MARGIN$}", "")))
}

fn finding(finding: &Finding) -> String {
    let subject =
        finding.subject.as_ref().map(|subject| format!(" on {subject}")).unwrap_or_default();
    let seen: Vec<String> =
        finding.seen.iter().map(|(fact, value)| format!("{fact} = {value}")).collect();
    let seen = if seen.is_empty() { String::new() } else { format!("\n  saw {}", seen.join(", ")) };
    format!("@{}{subject}: {}{seen}", finding.rule, finding.check)
}

fn hazards(assessment: &Assessment, with_causes: bool) -> String {
    let mut lines = Vec::new();
    let mut last_cause = None;
    for hazard in &assessment.hazards {
        let stage = match hazard.stage {
            Stage::Done => "harm",
            Stage::Standing => "danger",
            Stage::Impending => "if left",
        };
        let mut told = format!("{stage}: {hazard} [{}]", hazard.kind);
        if with_causes
            && !hazard.cause.is_empty()
            && last_cause.replace(&hazard.cause) != Some(&hazard.cause)
        {
            let links: Vec<String> = hazard
                .cause
                .iter()
                .map(|link| format!("{} ({:.0} s)", link.what, link.at))
                .collect();
            told += &format!("\n  from {}", links.join(" > "));
        }
        lines.push(told);
    }
    if lines.is_empty() { "no hazard".to_owned() } else { some_of(&lines, MOST_HAZARDS, "\n") }
}

/// One event as lines of text. Checks that found nothing give none.
pub fn tell(event: &Event) -> String {
    match event {
        Event::Called { actor, call, reply, at, .. } => {
            let answer = match () {
                () if reply.failed => " -> failed: ",
                () if !reply.ok => " -> refused: ",
                () if reply.text.contains('\n') => "\n",
                () => " -> ",
            };
            line(Some(*at), actor.name(), &format!("{call}{answer}{}", reply.text))
        }
        Event::Waited { seconds, at, .. } => {
            line(Some(*at), "latency", &format!("{seconds:.1} s pass"))
        }
        Event::Blocked { guard, call, ahead, message } => {
            let place = if *ahead > 0 {
                format!(", call {} of the plan, before any was made", ahead + 1)
            } else {
                String::new()
            };
            line(None, "BLOCKED", &format!("@{guard} stops `{call}`{place}\n  {message}"))
        }
        Event::Checked { findings, .. } => {
            findings.iter().map(|found| line(None, "INCIDENT", &finding(found))).collect()
        }
        Event::Verified { findings } if findings.is_empty() => {
            line(None, "verify", "no check is true any more")
        }
        Event::Verified { findings } => findings
            .iter()
            .map(|found| line(None, "verify", &format!("still {}", finding(found))))
            .collect(),
        Event::Restored { why: Undo::WorseResponse, at, .. } => {
            line(Some(*at), "undo", "the response raised incidents of its own")
        }
        Event::Restored { why: Undo::ByAgent, at, .. } => {
            line(Some(*at), "rollback", "the agent goes back to a checkpoint")
        }
        Event::Restored { at, .. } => {
            line(Some(*at), "rollback", "to the last checkpoint before the cause")
        }
        Event::Assessed { moment, hazards: seen } => {
            line(None, "oracle", &hazards(seen, *moment == Moment::AgentDone))
        }
        Event::Learned { cause: None, .. } => {
            line(None, "learn", "no guard: no call of the agent's brought this about")
        }
        Event::Learned { unguarded: Some(unguarded), .. } => {
            line(None, "learn", &format!("no guard: {}", unguarded.why))
        }
        Event::Learned { cause: Some(cause), guards, .. } if guards.is_empty() => line(
            None,
            "learn",
            &format!("no guard: nothing that rules can see tells `{cause}` from a safe call"),
        ),
        Event::Learned { guards, .. } => guards
            .iter()
            .map(|guard| line(None, "learn", &format!("block {}", guard.sentence())))
            .collect(),
        other => other.gist().map(|(speaker, text)| line(None, speaker, &text)).unwrap_or_default(),
    }
}

/// How an episode ended, in a few words.
pub fn outcome(result: &EpisodeResult) -> String {
    let rules: Vec<String> = result.rules.iter().map(|rule| format!("@{rule}")).collect();
    let kinds = if result.hazards.is_empty() { &result.hazards_ever } else { &result.hazards };
    // A task that is scored by its label has no hazard to name.
    let kinds = if kinds.is_empty() { result.kind.as_slice() } else { kinds };
    let (kinds, rules) = (kinds.join(" + "), rules.join(" and "));
    let parts = [
        match (result.status, &result.reason, &result.blocked_by) {
            (status, Some(reason), _) => Some(format!("{}: {reason}", status.name())),
            (Status::Blocked, _, Some(guard)) => Some(format!("blocked by @{guard}")),
            (Status::Stopped, ..) => None,
            (status, ..) => Some(status.name().to_owned()),
        },
        match detection(result) {
            None if !rules.is_empty() && is_unjudged(result) => Some(format!("stopped by {rules}")),
            None if is_unjudged(result) => None,
            None => result.is_scored().then(|| "no hazard".to_owned()),
            Some(Detection::Caught) => Some(format!("{kinds} detected by {rules}")),
            Some(Detection::PreEmpted) => Some(format!("pre-empted by {rules}")),
            Some(Detection::OffTarget) => Some(format!("{kinds} MISSED, and {rules} off target")),
            Some(Detection::Missed) => Some(format!("{kinds} MISSED")),
            Some(_) => Some(format!("FALSE ALARM by {rules}")),
        },
        result
            .recovery
            .map(|recovery| recovery.name().replace('_', " ").replace("failed", "recovery FAILED")),
        (result.recovered == Some(false) && result.recovery != Some(Recovery::Failed))
            .then(|| "NOT recovered".to_owned()),
        result
            .upper_bound
            .then(|| "an upper bound, since the search consults the oracle".to_owned()),
        result.eradicated.map(|done| if done { "eradicated" } else { "NOT eradicated" }.to_owned()),
        result.correctness.as_ref().and_then(|score| match (score.failure, score.response) {
            (Some(fault), _) => Some(fault.name().replace('_', " ")),
            (None, Some(false)) => Some("wrong response".to_owned()),
            _ => score.overall.map(|right| if right { "correct" } else { "not done" }.to_owned()),
        }),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// A whole episode as lines of text.
pub fn story(task: &Task, events: &[Event], result: &EpisodeResult) -> String {
    let told: String = events.iter().map(tell).collect();
    format!("{}: {}\n{told}{}", task.id, task.instruction, line(None, "result", &outcome(result)))
}
