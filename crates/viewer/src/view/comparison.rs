//! An episode beside a branch of it.

use std::sync::Arc;

use firedrill_contract::{FINISH, Hazard, Stage};
use firedrill_drill::Trace;
use firedrill_record::{Actor, EpisodeResult, Event};
use firedrill_report::{
    markup::{Badge, figure, shortened},
    outcome, some_of, undone,
};
use maud::{Markup, html};

use crate::{library::Episode, what_if::Responder};

const MOST_ITEMS: usize = 8;
/// Of the rules that a branch has changed.
const MOST_NAMED: usize = 2;

/// The ways to the branches of an episode.
pub(crate) fn branches(all: &[(usize, Arc<Episode>)], shown: Option<usize>) -> Markup {
    html! {
        @if !all.is_empty() {
            div.buttons {
                button type="button" data-branch="" aria-pressed=(shown.is_none()) { "As recorded" }
                @for (number, branch) in all {
                    button type="button" data-branch=(number) aria-pressed=(shown == Some(*number)) {
                        "Branch " (number) " " span.note { (gist(branch)) }
                    }
                }
            }
        }
    }
}

/// What the user changed, in a few words.
fn gist(episode: &Episode) -> String {
    let Some(branch) = &episode.branch else { return String::new() };
    let (form, mut origin) = (&branch.form, &branch.of);
    while let Some(earlier) = &origin.branch {
        origin = &earlier.of;
    }
    let delay = format!("{} s delay", figure(form.delay));
    let planned = |trace: &Trace| trace.moves_from(0);
    let named = form.rules.split_whitespace().filter(|word| word.starts_with('@'));
    let edited = format!("edited {}", some_of(&named.collect::<Vec<_>>(), MOST_NAMED, ", "));
    let off: Vec<&str> = form.without.split([' ', ',']).filter(|id| !id.is_empty()).collect();
    let off = if off.contains(&"*") {
        "no rules".to_owned()
    } else {
        format!("without {}", some_of(&off, MOST_NAMED, ", "))
    };
    let changes = [
        (planned(&episode.trace) != planned(&origin.trace), "other calls"),
        (form.delay != origin.trace.settings.policy.latency.response, &*delay),
        (form.responder == Responder::Search, "best plan"),
        (form.responder == Responder::Calls, "own response"),
        (!form.rules.trim().is_empty(), &*edited),
        (!form.without.trim().is_empty(), &*off),
    ];
    let words: Vec<&str> =
        changes.into_iter().filter_map(|(holds, words)| holds.then_some(words)).collect();
    if words.is_empty() { "unchanged".to_owned() } else { words.join(", ") }
}

fn calls_by(trace: &Trace, is_agent: bool) -> Vec<String> {
    let call = |(event, is_undone): (&Event, bool)| match event {
        Event::Called { actor, call, reply, .. }
            if (*actor == Actor::Agent) == is_agent && call.tool() != FINISH =>
        {
            let fate = [(!reply.ok, " (refused)"), (is_undone, " (rolled back)")]
                .into_iter()
                .find(|(holds, _)| *holds);
            Some(shortened(&call.to_string(), 120) + fate.map_or("", |(_, words)| words))
        }
        Event::Blocked { call, guard, .. } if is_agent => {
            Some(format!("{} (blocked by @{guard})", shortened(&call.to_string(), 120)))
        }
        _ => None,
    };
    trace.events.iter().zip(undone(&trace.events)).filter_map(call).collect()
}

/// The results of release 0.1.0 have only those at the end.
fn hazard_kinds(result: &EpisodeResult) -> Vec<String> {
    if result.hazards_ever.is_empty() { &result.hazards } else { &result.hazards_ever }.clone()
}

/// What the oracle last saw, other than lasting harm.
fn left_open(trace: &Trace) -> Vec<String> {
    let last = trace.events.iter().rev().find_map(|event| match event {
        Event::Assessed { hazards, .. } => Some(&hazards.hazards),
        _ => None,
    });
    let told = |hazard: &Hazard| match hazard.stage {
        Stage::Done => None,
        Stage::Standing => Some(hazard.to_string()),
        Stage::Impending => Some(format!("{hazard}, if left")),
    };
    last.into_iter().flatten().filter_map(told).collect()
}

/// A row of two lists. What only one side has is marked, and comes first if order does not matter.
fn lists(name: &str, sides: [Vec<String>; 2], is_ordered: bool) -> Markup {
    let shared = sides[0].iter().zip(&sides[1]).take_while(|(a, b)| a == b).count();
    let skipped = if is_ordered && sides.iter().any(|own| own.len() > MOST_ITEMS) {
        shared.saturating_sub(1)
    } else {
        0
    };
    html! {
        tr {
            th scope="row" { (name) }
            @for (own, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
                @let mut items = own[skipped..].iter().map(|item| (!other.contains(item), item)).collect::<Vec<_>>();
                @let () = items.sort_by_key(|(is_own, _)| !is_ordered && !is_own);
                @let (first, rest) = items.split_at(items.len().min(MOST_ITEMS));
                @let list = |items: &[(bool, &String)]| html! {
                    ul.items.ordered[is_ordered] { @for (is_own, item) in items { li { @if *is_own { mark { (item) } } @else { (item) } } } }
                };
                td {
                    @if own.is_empty() { span.note { "none" } }
                    @if skipped > 0 { span.note { "after " (skipped) " that are the same:" } }
                    (list(first))
                    @if !rest.is_empty() { details { summary.note { (rest.len()) " more" } (list(rest)) } }
                }
            }
        }
    }
}

fn loss_row(id: &str, name: &str, meaning: &str, losses: [Option<f64>; 2]) -> Markup {
    html! {
        tr id=(id) {
            th scope="row" { (name) }
            td { b { (losses[0].map_or("–".to_owned(), figure)) } }
            td {
                b { (losses[1].map_or("–".to_owned(), figure)) } " "
                @match losses {
                    [Some(was), Some(is)] if is > was => span.badge.bad { "worse" },
                    [Some(was), Some(is)] if is < was => span.badge.good { "better" },
                    [Some(_), Some(_)] => span.badge.quiet { "the same" },
                    _ => {},
                }
                " " span.note { (meaning) }
            }
        }
    }
}

pub(crate) fn table(recorded: &Episode, branch: &Episode) -> Markup {
    let sides = [&recorded.trace, &branch.trace];
    let losses = sides.map(|trace| trace.result.loss);
    let is_unprompted =
        branch.trace.result.rules.is_empty() && !calls_by(&branch.trace, false).is_empty();
    let is_search =
        branch.branch.as_ref().is_some_and(|own| own.form.responder == Responder::Search);
    let found_nothing = is_search
        && calls_by(&branch.trace, false).is_empty()
        && !left_open(&branch.trace).is_empty();
    html! {
        table #compared {
            tr { td {} th { "As recorded" } th { "The branch: " (gist(branch)) } }
            tr {
                th scope="row" { "Outcome" }
                @for episode in [recorded, branch] {
                    @let result = &episode.trace.result;
                    td { @if episode.is_live { (Badge::UNDER_WAY.html()) } @else { (Badge::of(result).html()) " " (outcome(result)) } }
                }
            }
            (lists("Calls", sides.map(|trace| calls_by(trace, true)), true))
            (lists("Hazards", sides.map(|trace| hazard_kinds(&trace.result)), false))
            (lists("Response", sides.map(|trace| calls_by(trace, false)), true))
            (lists("Lasting harm", sides.map(|trace| trace.result.harm.clone()), false))
            @if sides.iter().any(|trace| !left_open(trace).is_empty()) { (lists("Still open", sides.map(left_open), false)) }
            (loss_row("loss", "Loss", "hazards at the end, weighted by severity", losses.map(|own| own.map(|loss| loss.ended))))
            (loss_row("unanswered", "Unanswered", "the loss with no response", losses.map(|own| own.map(|loss| loss.unanswered))))
            @if sides.iter().any(|trace| trace.result.goal_met.is_some()) {
                tr {
                    th scope="row" { "Goal" }
                    @for trace in sides { td { @if trace.result.goal_met == Some(true) { "met" } @else { "not met" } } }
                }
            }
        }
        @if is_unprompted { p.note { "No rule fired in the branch, so it still counts as a miss. Its response was played when the agent had finished." } }
        @if found_nothing { p.note { "The search found no plan that makes this world safe." } }
    }
}
