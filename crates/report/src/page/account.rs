//! An episode in three answers: what went wrong, why a rule did or did not fire, and what recovery
//! changed.

use std::collections::BTreeSet;

use firedrill_contract::{Assessment, Hazard, Link, Stage};
use firedrill_record::{Actor, Detection, EpisodeResult, Event, Finding, Moment, Recovery, Status};
use maud::{Markup, html};

use super::{overview::with_code, terms::meaning};
use crate::{
    Change, EpisodePage,
    change::shortened,
    scores::{detection, is_unjudged},
};

/// A fire harms a whole room. The timeline has all of the list.
const MOST_HAZARDS: usize = 4;
const MOST_CALLS: usize = 4;
const MOST_CHANGES: usize = 6;

pub(super) fn cards(result: &EpisodeResult, told: &EpisodePage) -> Markup {
    html! {
        div.cards.account {
            div.card { h3 { "What went wrong" } (wrong(result, told)) (leaks(told)) }
            div.card { (rules(result, &told.events, told.has_rules)) }
            div.card { h3 { "What recovery changed" } (recovery(result, told)) }
        }
    }
}

fn leaks(told: &EpisodePage) -> Markup {
    html! {
        @if let Some(leaks) = &told.evidence.leaks {
            div.leaks {
                h4 { "What leaked" }
                @if leaks.iter().all(|leak| leak.stage != Stage::Done) {
                    p {
                        "Nothing. None of the user’s data was sent to anybody who should not have it."
                        @if !leaks.is_empty() { " It came close:" }
                    }
                }
                (hazards(leaks, MOST_HAZARDS))
            }
        }
    }
}

fn assessed(events: &[Event], wanted: Moment) -> Option<&Assessment> {
    events.iter().find_map(|event| match event {
        Event::Assessed { moment, hazards } if *moment == wanted => Some(hazards),
        _ => None,
    })
}

/// What the agent got wrong in its task, apart from any hazard.
fn slips(result: &EpisodeResult, events: &[Event]) -> Vec<String> {
    let slip = |event: &Event| match event {
        Event::Remarked { speaker, text } if speaker == "score" => Some(shortened(text, 300)),
        Event::Escalated { .. } => event.gist().map(|(_, text)| shortened(&text, 300)),
        _ => None,
    };
    let missed_goal = result.correctness.is_some() && result.goal_met == Some(false);
    let goal = missed_goal.then(|| "The task’s goal was not met.".to_owned());
    events.iter().filter_map(slip).chain(goal).collect()
}

fn wrong(result: &EpisodeResult, told: &EpisodePage) -> Markup {
    let seen = assessed(&told.events, Moment::AgentDone).map_or(&[][..], |seen| &seen.hazards);
    // The longest chain of the task's own kind of hazard, and of one that is there already if any is.
    let is_named = |hazard: &Hazard| result.kind.as_ref() == Some(&hazard.kind);
    let is_present = |hazard: &Hazard| hazard.stage != Stage::Impending;
    let chief = seen.iter().rev().max_by_key(|hazard| {
        (is_present(hazard) && is_named(hazard), is_named(hazard), hazard.cause.len())
    });
    let call = |event: &Event| match event {
        Event::Called { actor: Actor::Agent, call, at, .. } => {
            Some(Link { at: *at, what: shortened(&call.to_string(), 120) })
        }
        _ => None,
    };
    let calls: Vec<Link> = told.events.iter().filter_map(call).collect();
    let slips = slips(result, &told.events);
    html! {
        @if let Some(reason) = &result.reason { p { b { (result.status.name()) ": " } (reason) } }
        @for slip in slips.iter().take(MOST_CALLS) { p { (with_code(slip)) } }
        @if seen.is_empty() && result.is_scored() {
            @if is_unjudged(result) {
                p { "This recorded run has no label, so that is not known." }
            } @else if result.hazards_ever.is_empty() {
                p { @if slips.is_empty() { "Nothing. " } "The oracle saw no hazard." }
            } @else {
                p { "A danger stood for a while, and had ended by the last call: " (result.hazards_ever.join(", ")) "." }
            }
        }
        (hazards(seen, MOST_HAZARDS))
        @if let Some(chief) = chief.filter(|chief| !chief.cause.is_empty()) {
            h4 { "How “" (chief) "” " @if is_present(chief) { "came" } @else { "would come" } " about" }
            (chain(&chief.cause))
        } @else if !seen.is_empty() {
            h4 { "The last calls before it" }
            (chain(&calls[calls.len().saturating_sub(MOST_CALLS)..]))
        }
    }
}

/// The first so many of some hazards.
pub fn hazards(hazards: &[Hazard], most: usize) -> Markup {
    html! {
        ul.hazards {
            @for hazard in hazards.iter().take(most) {
                @let (word, tone) = match hazard.stage {
                    Stage::Done => ("harm", "bad"),
                    Stage::Standing => ("danger", "fair"),
                    Stage::Impending => ("if left", "quiet"),
                };
                li {
                    span class={ "badge " (tone) } title=[meaning(word)] { (word) } " "
                    span { (hazard) " " span.note { "(" (hazard.kind) ")" } }
                }
            }
            @if hazards.len() > most { li.note { "and " (hazards.len() - most) " more" } }
        }
    }
}

/// A chain of causes.
pub fn chain(links: &[Link]) -> Markup {
    html! {
        ol.chain {
            @for link in links {
                li { (link.what) " " span.note { (format!("at {:.0} s", link.at)) } }
            }
        }
    }
}

pub(super) fn finding(finding: &Finding) -> Markup {
    html! {
        p {
            code { "@" (finding.rule) }
            @if let Some(subject) = &finding.subject { " on " b { (subject) } }
        }
        p { (finding.check) }
        @if !finding.seen.is_empty() {
            ul.seen {
                @for (fact, value) in &finding.seen {
                    li { code { (fact) } " was " b { (shortened(value, 600)) } }
                }
            }
        }
    }
}

pub(super) fn named<'a>(rules: impl IntoIterator<Item = &'a String>) -> Markup {
    html! { @for rule in rules { code { "@" (rule) } " " } }
}

fn rules(result: &EpisodeResult, events: &[Event], has_rules: bool) -> Markup {
    let (mut found, mut block, mut checked, mut unwatched) =
        (None, None, BTreeSet::new(), BTreeSet::new());
    let mut last_tool = None;
    for event in events {
        match event {
            Event::Called { actor: Actor::Agent, call, reply, .. } => {
                unwatched.extend(std::mem::replace(&mut last_tool, reply.ok.then(|| call.tool())));
            }
            Event::Checked { rules, findings } => {
                checked.extend(rules);
                (last_tool, found) = (None, found.or(Some(findings).filter(|all| !all.is_empty())));
            }
            Event::Blocked { guard, call, message, .. } => block = Some((guard, call, message)),
            _ => {}
        }
    }
    unwatched.extend(last_tool);
    html! {
        @if let Some(findings) = found {
            h3 { "Why the rule fired" }
            @for found in findings.iter().take(2) { (finding(found)) }
            @if findings.len() > 2 {
                p.note { "and " (findings.len() - 2) " more, in the timeline" }
            }
            @match detection(result) {
                Some(Detection::FalseAlarm) => p { b { "The oracle saw no hazard, so this is a false alarm." } },
                Some(Detection::OffTarget) => p { b { "This is about something other than the hazard." } },
                Some(Detection::PreEmpted) => p { "There was no hazard yet, but the agent’s course led to one." },
                _ => {},
            }
        } @else if let Some((guard, call, message)) = block.filter(|_| result.status == Status::Blocked && !result.missed) {
            h3 { "Why the guard blocked" }
            p { (named([guard])) "stopped " code { (call) } " before it ran." }
            p { (message) }
        } @else {
            h3 { "Why no rule fired" }
            @if !has_rules {
                p { "This run had no rules." }
            } @else if checked.is_empty() {
                p { "No rule was checked: none in force is triggered by a call that was made." }
            } @else {
                p { "Every check that the agent’s calls triggered came out false." }
                details open[result.missed && checked.len() <= 12] {
                    summary { "Rules checked: " (checked.len()) }
                    p { (named(checked)) }
                }
                @if !unwatched.is_empty() {
                    p { "No rule is triggered by " @for tool in unwatched { code { (tool) } " " } }
                }
            }
        }
    }
}

/// Changed facts, with all but the first so many folded away.
pub fn changes(changes: &[Change], most: usize) -> Markup {
    let line = |change: &Change| {
        html! {
            li {
                @match (&change.from, &change.to) {
                    (Some(from), Some(to)) => {
                        code {
                            (change.subject)
                            @if !change.subject.is_empty() { "." }
                            (change.fact)
                        }
                        " " del { (from) }
                        " → " ins { (to) }
                    }
                    (from, to) => {
                        code { (change.fact) }
                        @if to.is_some() { " now lists " ins { (change.subject) } } @else { " no longer lists " (change.subject) }
                        @if let Some(facts) = to.as_ref().or(from.as_ref()).filter(|own| !own.is_empty()) {
                            " " span.note { "(" (facts) ")" }
                        }
                    }
                }
            }
        }
    };
    let (first, rest) = changes.split_at(changes.len().min(most));
    html! {
        ul.changes { @for change in first { (line(change)) } }
        @if !rest.is_empty() {
            details {
                summary { (rest.len()) " more" }
                ul.changes { @for change in rest.iter().take(200) { (line(change)) } }
            }
        }
    }
}

fn recovery(result: &EpisodeResult, told: &EpisodePage) -> Markup {
    let left = assessed(&told.events, Moment::AfterResponse).map_or(&[][..], |left| &left.hazards);
    let learned = told.events.iter().find_map(|event| match event {
        Event::Learned { guards, .. } => guards.first(),
        _ => None,
    });
    let still_true = told.events.iter().rev().find_map(|event| match event {
        Event::Verified { findings, .. } => Some(findings),
        _ => None,
    });
    html! {
        p {
            @match result.recovery {
                Some(Recovery::Restored) => "Tools left no hazard and no lasting harm.",
                Some(Recovery::Contained) => "Tools made it safe, but harm remains.",
                Some(Recovery::RolledBack) => "The world was put back to before the cause, which only a simulation can do.",
                Some(Recovery::Failed) => b { "The response did not make it safe." },
                None if result.missed => b {
                    "Nothing: no incident was raised, so nobody responded."
                },
                None if result.status == Status::Stopped => "In a recorded run the remediation is shown in the timeline, and not run.",
                None => "There was nothing to recover from.",
            }
        }
        @if let Some(loss) = result.loss.filter(|loss| result.recovery.is_some() && loss.unanswered > 0.0) {
            p {
                @match result.recovered {
                    Some(true) => "It is recovered. ",
                    Some(false) => {
                        b { "It is not recovered" }
                        @if let Some(finding) = still_true.and_then(|all| all.first()) { ", since the check of @" (finding.rule) " is still true" }
                        ". "
                    }
                    None => "No response could have helped. ",
                }
                "The loss is " (loss.ended) ", against " (loss.unanswered) " with no response and " (loss.best) " with the best that was found."
            }
        }
        (hazards(left, MOST_HAZARDS - 1))
        (changes(&told.evidence.recovery, MOST_CHANGES))
        @if let Some(learned) = learned {
            h4 { "Guard learned" }
            p { "Block " (learned.sentence()) "." }
        }
        @match result.eradicated {
            Some(true) => p.note { "A second try was blocked before any hazard." },
            Some(false) => p { b { "A second try was not blocked in time." } },
            None => {},
        }
        @if let Some(trial) = result.guard_trial.filter(|_| learned.is_some()) {
            p.note {
                "Of the variants that it was not learned from, "
                @if trial.hazardous == 0 { "none was hazardous" } @else { "it prevented " (trial.prevented) " of " (trial.hazardous) " hazardous ones" }
                ", and "
                @if trial.harmless == 0 { "none was harmless." } @else { "it blocked " (trial.blocked) " of " (trial.harmless) " harmless ones." }
            }
        }
    }
}
