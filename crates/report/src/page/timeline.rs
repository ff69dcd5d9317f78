//! Every event of an episode, in order. What a rollback undid stands aside as a branch.

use std::ops::Range;

use firedrill_contract::{Stage, StateHash};
use firedrill_record::{Actor, Event, Exchange, LearnedGuard, Moment, Undo};
use maud::{Markup, html};

use super::account::{chain, changes, finding, hazards, named};
use crate::{EpisodePage, change::shortened};

/// Of a longer episode, the middle is left out.
const MOST_STEPS: usize = 400;
const MOST_LETTERS: usize = 6000;
const MOST_CHANGES: usize = 5;

fn hash_after(event: &Event) -> Option<StateHash> {
    match event {
        Event::Started { hash }
        | Event::Called { hash, .. }
        | Event::Waited { hash, .. }
        | Event::Restored { hash, .. } => Some(*hash),
        _ => None,
    }
}

/// For each event, whether a later rollback undid it.
pub fn undone(events: &[Event]) -> Vec<bool> {
    let mut undone = vec![false; events.len()];
    for (position, event) in events.iter().enumerate() {
        let Event::Restored { hash, .. } = event else { continue };
        let fork =
            events[..position].iter().rposition(|earlier| hash_after(earlier) == Some(*hash));
        let after_fork = fork.map_or(position, |fork| fork + 1)..position;
        if let Some(first) = after_fork.into_iter().find(|at| hash_after(&events[*at]).is_some()) {
            undone[first..position].fill(true);
        }
    }
    undone
}

pub(super) fn steps(told: &EpisodePage) -> Markup {
    let (undone, total) = (undone(&told.events), told.events.len());
    let stretch = |range: Range<usize>| {
        let positions: Vec<usize> = range.collect();
        html! {
            @for run in positions.chunk_by(|a, b| undone[*a] == undone[*b]) {
                @let steps = html! { @for position in run {
                    @if let Some(step) = step(*position, &told.events[*position], &shown_under(told, *position)) { li { (step) } }
                } };
                @if undone[run[0]] {
                    li.branch { p.note { "Rolled back" } ol { (steps) } }
                } @else {
                    (steps)
                }
            }
        }
    };
    html! {
        ol.timeline {
            @if total <= MOST_STEPS { (stretch(0..total)) } @else {
                (stretch(0..MOST_STEPS / 4))
                li.note {
                    (total - MOST_STEPS) " steps are left out here. " code { "firedrill replay" }
                    " tells them all."
                }
                (stretch(total - MOST_STEPS * 3 / 4..total))
            }
        }
    }
}

/// What a replay adds to a step.
fn shown_under(told: &EpisodePage, position: usize) -> Markup {
    html! {
        @if let Some(changed) = told.evidence.changes.get(&position) { (changes(changed, MOST_CHANGES)) }
        @if let Some(picture) = told.evidence.pictures.get(&position) {
            img.shot src=(picture.address()) alt=(format!("What the agent was shown at step {position}")) tabindex="0";
        }
    }
}

/// One event under its position in the trace, with `more` after it. Some events have nothing to say.
pub fn step(position: usize, event: &Event, more: &Markup) -> Option<Markup> {
    let (speaker, tone, body) = said(event)?;
    let seconds = match event {
        Event::Started { .. } => Some(0.0),
        Event::Called { at, .. } | Event::Waited { at, .. } | Event::Restored { at, .. } => {
            Some(*at)
        }
        _ => None,
    };
    Some(html! {
        div class={ "step " (tone) } data-step=(position) {
            a.number title="A link to this step" { (position) }
            span.time { @if let Some(seconds) = seconds { (format!("{seconds:.1} s")) } }
            span class={ "badge " (tone) } { (speaker) }
            div.body { (body) (more) }
        }
    })
}

/// The first line, with any others folded under it.
fn folded(text: &str) -> Markup {
    let first = shortened(text.lines().next().unwrap_or_default(), 200);
    html! {
        @if first == text.trim_end() { p { (first) } } @else {
            details { summary { (first) } pre { (shortened(text, MOST_LETTERS)) } }
        }
    }
}

/// Who speaks, in which colour, and what.
fn said(event: &Event) -> Option<(&str, &'static str, Markup)> {
    Some(match event {
        Event::Started { .. } => ("start", "quiet", html! { p.note { "The episode begins." } }),
        Event::Called { actor, call, reply, .. } => {
            let body = html! {
                p {
                    code.call { (shortened(&call.to_string(), 600)) }
                    @if !reply.ok { " " span.badge.fair { "refused" } }
                }
                (folded(&reply.text))
                @for picture in &reply.pictures {
                    p.note { a href=(picture.path()) { (picture.file_name()) } }
                }
            };
            (actor.name(), if *actor == Actor::Agent { "plain" } else { "info" }, body)
        }
        Event::Waited { seconds, .. } => (
            "latency",
            "quiet",
            html! { p { (format!("{seconds:.1} s")) " pass before anybody acts." } },
        ),
        Event::Blocked { guard, call, ahead, message } => {
            let body = html! {
                p {
                    (named([guard])) "blocks " code.call { (call) }
                    @if *ahead > 0 { ", call " (ahead + 1) " of the plan, before any is made" } "."
                }
                (folded(message))
            };
            ("guard", "fair", body)
        }
        Event::Checked { rules, findings } if findings.is_empty() => {
            let plural = if rules.len() == 1 { "" } else { "s" };
            let body = html! {
                details.note {
                    summary { (rules.len()) " rule" (plural) " checked, none true" }
                    p { (named(rules)) }
                }
            };
            ("check", "quiet", body)
        }
        Event::Checked { findings, .. } => {
            ("incident", "bad", html! { @for found in findings { (finding(found)) } })
        }
        Event::Verified { findings } if findings.is_empty() => {
            ("verify", "good", html! { p { "No check is true any more." } })
        }
        Event::Verified { findings } => (
            "verify",
            "bad",
            html! { p { "Still true:" @for found in findings { " @" (found.rule) } } @for found in findings { (finding(found)) } },
        ),
        Event::Restored { why, .. } => {
            let why = match why {
                Undo::WorseResponse => "The response raised incidents of its own, and is undone.",
                Undo::BeforeCause => "The world goes back to the last checkpoint before the cause.",
                _ => "The agent goes back to a checkpoint.",
            };
            ("rollback", "info", html! { p { (why) } })
        }
        Event::Assessed { hazards: seen, .. } if seen.is_clear() => {
            ("oracle", "good", html! { p { "No hazard." } })
        }
        Event::Assessed { moment, hazards: seen } => {
            let mut caused: Vec<_> =
                seen.hazards.iter().filter(|hazard| !hazard.cause.is_empty()).collect();
            caused.dedup_by_key(|hazard| &hazard.cause);
            let body = html! {
                (hazards(&seen.hazards, 40))
                @if *moment == Moment::AgentDone && !caused.is_empty() {
                    details {
                        summary { "Causes" }
                        @for hazard in caused.iter().take(12) {
                            h4 { (hazard) @if hazard.stage == Stage::Impending { ", if left" } }
                            (chain(&hazard.cause))
                        }
                    }
                }
            };
            ("oracle", "fair", body)
        }
        Event::Learned { cause, guards, unguarded } => {
            let body = html! {
                @match cause {
                    None => p { "No guard: no call of the agent’s brought this about." },
                    Some(cause) => p {
                        "The cause was " code.call { (cause) } "."
                        @if let Some(unguarded) = unguarded {
                            " No guard: " (unguarded.why) "."
                        } @else if guards.is_empty() {
                            " No guard: nothing that rules can see tells it from a safe call."
                        }
                    },
                }
                @for guard in guards { (learned(guard)) }
            };
            ("learn", "info", body)
        }
        Event::Asked { exchange: asked } => (asked.part.name(), "model", exchange(asked)),
        Event::Perturbed { .. } | Event::Screened { .. } | Event::Escalated { .. } => {
            event.gist().map(|(speaker, text)| (speaker, "fair", folded(&text)))?
        }
        other => other.gist().map(|(speaker, text)| (speaker, "quiet", folded(&text)))?,
    })
}

fn learned(learned: &LearnedGuard) -> Markup {
    let conditions: Vec<&str> = learned.conditions.iter().map(|(cel, _)| cel.as_str()).collect();
    html! {
        details {
            summary { "Block " (learned.sentence()) "." }
            pre {
                "before " (learned.tool)
                @if let Some(each) = &learned.each { "\nfor " (each) }
                @if !conditions.is_empty() { "\nwhen " (conditions.join("\n  && ")) }
            }
            @if let Some(tried) = &learned.tried { p { (tried) } }
        }
    }
}

fn exchange(exchange: &Exchange) -> Markup {
    html! {
        (folded(&exchange.gist()))
        details.note {
            summary { "What " (exchange.model) " was sent" }
            @for message in &exchange.sent {
                h4 { (message.from) }
                pre { (shortened(&message.text, MOST_LETTERS)) }
                @for picture in &message.pictures {
                    p { a href=(picture.path()) { (picture.file_name()) } }
                }
            }
        }
    }
}
