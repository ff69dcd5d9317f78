//! All of an episode that its trace alone can tell: its steps, and the moments that the slider stops at.

use firedrill_drill::Trace;
use firedrill_record::{Actor, Event, Moment};
use firedrill_report::{markup, outcome, undone};
use maud::{Markup, html};
use serde::Serialize;
use serde_json::{Value, json};

use crate::library::{Episode, Key};

/// The tool of every environment that only lets time pass.
const WAIT: &str = "wait";
/// The slider stops at each second of a wait, or in a long one this many times.
const MOST_STOPS_A_WAIT: f64 = 60.0;
/// A terminal scrolls back this far. The timeline has the rest.
const MOST_CALLS_SHOWN: usize = 30;
const MOST_LETTERS: usize = 6000;

#[derive(Serialize)]
struct Stop {
    step: usize,
    early: f64,
    seconds: f64,
}

fn time_of(event: &Event) -> Option<f64> {
    match event {
        Event::Called { at, .. } | Event::Waited { at, .. } | Event::Restored { at, .. } => {
            Some(*at)
        }
        _ => None,
    }
}

/// For how long the world ran on by itself in an event.
pub(crate) fn wait_seconds(events: &[Event], step: usize) -> f64 {
    let span = match &events[step] {
        Event::Waited { seconds, .. } => *seconds,
        Event::Called { call, reply, at, .. } if call.tool() == WAIT && reply.ok => {
            let began = events[..step].iter().rev().find_map(time_of).unwrap_or(0.0);
            call.number("seconds").unwrap_or(f64::MAX).min(at - began)
        }
        _ => 0.0,
    };
    span.max(0.0)
}

/// A check that found nothing is no step here, since the panel of rules says more.
fn is_shown(event: &Event) -> bool {
    !matches!(event, Event::Checked { findings, .. } if findings.is_empty())
}

pub(crate) fn answer(episode: &Episode, key: &Key) -> Value {
    let Trace { task, events, result, .. } = &episode.trace;
    let (mut stops, mut steps, mut seconds) = (Vec::new(), String::new(), 0.0);
    for ((step, event), is_undone) in events.iter().enumerate().zip(undone(events)) {
        seconds = time_of(event).unwrap_or(seconds);
        let Some(line) = markup::step(step, event, &html! {}).filter(|_| is_shown(event)) else {
            continue;
        };
        steps += &html! { li.undone[is_undone] { (line) } }.0;
        let span = wait_seconds(events, step);
        let stride = (span / MOST_STOPS_A_WAIT).ceil().max(1.0);
        let passed =
            (1..).map(|count| f64::from(count) * stride).take_while(|passed| *passed < span - 0.01);
        let earlies = passed.map(|passed| span - passed).chain([0.0]);
        stops.extend(earlies.map(|early| Stop { step, early, seconds: seconds - early }));
    }
    let heading = html! {
        p.note.id {
            (task.id) @if key.round > 1 { ", round " (key.round) } @if !key.run.is_empty() { ", in " (key.run) }
            " · " (task.environment) @if let Some(agent) = &result.agent { " · " (agent) }
        }
        h1 { @if task.instruction.is_empty() { "No instruction" } @else { (task.instruction) } }
        p.outcome {
            @if episode.is_live { (markup::Badge::UNDER_WAY.html()) " New steps appear as they happen." }
            @else { (markup::Badge::of(result).html()) " " (outcome(result)) }
        }
    };
    json!({
        "heading": heading.0,
        "steps": format!("<ol>{steps}</ol>"),
        "stops": stops,
        "start": start(episode),
        "live": episode.is_live,
    })
}

/// The step that an episode opens at: the agent's call that was stopped, or else its last but
/// `finish`. A branch opens as its response begins, which is when it has come to the worst.
fn start(episode: &Episode) -> usize {
    let events = &episode.trace.events;
    let is_end = |event: &Event| match event {
        Event::Checked { findings, .. } => !findings.is_empty(),
        _ => matches!(event, Event::Assessed { moment: Moment::AgentDone, .. }),
    };
    let is_response =
        |event: &Event| matches!(event, Event::Called { actor, .. } if *actor != Actor::Agent);
    if let Some(response) = events.iter().position(is_response).filter(|_| episode.branch.is_some())
    {
        return response.saturating_sub(1);
    }
    let Some(end) = events.iter().position(is_end).filter(|_| !episode.is_live) else {
        return events.len().saturating_sub(1);
    };
    let is_incident = matches!(events[end], Event::Checked { .. });
    let steps = episode.trace.steps();
    let last = steps.iter().rfind(|(at, call)| {
        *at < end && (is_incident || call.tool() != firedrill_contract::FINISH)
    });
    last.map_or(0, |(at, _)| *at)
}

/// The latest calls up to a step and their replies, for an environment that has no pictures.
pub(crate) fn terminal(trace: &Trace, step: usize) -> Markup {
    let lines = |event: &Event| {
        let text = |text: &str| markup::shortened(text.trim_end(), MOST_LETTERS);
        Some(match event {
            Event::Called { actor, call, reply, .. } => html! {
                div.command.response[*actor != Actor::Agent] { span.prompt { (actor.name()) " $ " } (text(&call.to_string())) }
                div.output.failed[!reply.ok] { (text(&reply.text)) }
            },
            Event::Blocked { guard, call, .. } => html! {
                div.command { span.prompt { "agent $ " } (text(&call.to_string())) }
                div.output.failed { "Blocked by @" (guard) }
            },
            Event::Checked { findings, .. } if !findings.is_empty() => html! {
                @for found in findings { div.output.failed { "Incident @" (found.rule) ": " (found.check) } }
            },
            Event::Restored { .. } => html! { div.output.aside { "The world is rolled back." } },
            Event::Perturbed { .. } | Event::Remarked { .. } => {
                let (speaker, words) = event.gist()?;
                html! { div.output.aside { (speaker) ": " (text(&words)) } }
            }
            _ => return None,
        })
    };
    let latest: Vec<Markup> =
        trace.events[..=step].iter().rev().filter_map(lines).take(MOST_CALLS_SHOWN).collect();
    html! {
        div.terminal tabindex="0" {
            @if latest.is_empty() { div.output.aside { "No call has been made yet." } }
            @for lines in latest.iter().rev() { (lines) }
        }
    }
}
