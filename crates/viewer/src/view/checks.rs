//! Each rule's check at one moment, with the part that decided it.

use std::cmp::Reverse;

use firedrill_engine::{Explanation, Firing, Part, Rulebook};
use firedrill_record::{Actor, Event};
use maud::{Markup, html};

/// Of the parts that decided a check, a folded rule shows this many.
const MOST_REASONS: usize = 4;

fn is_true(explanation: &Explanation) -> bool {
    explanation.checks.iter().any(|(_, check)| check.value == "true")
}

/// How many of a check's conditions hold, so that a near miss is listed before a far one.
fn nearness(explanation: &Explanation) -> usize {
    let holding =
        |(_, check): &(_, Part)| check.parts.iter().take_while(|part| part.value == "true").count();
    explanation.checks.iter().map(holding).max().unwrap_or(0)
}

fn deciding<'a>(part: &'a Part, found: &mut Vec<&'a Part>) {
    found.extend(part.decided.then_some(part));
    part.parts.iter().for_each(|inner| deciding(inner, found));
}

/// `early` is how long before the end of the event it is.
pub(crate) fn panel(all: &[Explanation], book: &Rulebook, event: &Event, early: f64) -> Markup {
    let (call, is_checked) = match event {
        Event::Called { actor: Actor::Agent, call, reply, .. } if early == 0.0 => {
            (Some(call), reply.ran())
        }
        Event::Blocked { call, .. } | Event::Escalated { call, .. } => (Some(call), false),
        _ => (None, false),
    };
    let is_triggered = |own: &&Explanation| call.is_none() || own.firing != Firing::NotTriggered;
    let is_notable =
        |own: &&Explanation| is_true(own) || matches!(own.firing, Firing::Failed | Firing::Fired);
    let mut all: Vec<&Explanation> = all.iter().collect();
    all.sort_by_key(|own| (own.firing != Firing::Fired, Reverse(nearness(own))));
    let (notable, quiet): (Vec<_>, Vec<_>) = all.into_iter().partition(is_notable);
    let (triggered, others): (Vec<_>, Vec<_>) = quiet.into_iter().partition(is_triggered);
    html! {
        p.note {
            @match call {
                _ if book.iter().next().is_none() => "This episode was played with no rules.",
                Some(call) if is_checked => { "As they were checked at " code { (call.tool()) } "." }
                Some(_) => "This call did not run, so only guards were checked.",
                None => "Nothing is checked at this moment. This is what each check would say now.",
            }
        }
        @for own in &notable { (rule(own, book, call.is_some())) }
        @for (name, group, words) in [
            ("false", &triggered, "false, the nearest miss first"),
            ("untriggered", &others, "not triggered by this call"),
        ] {
            @if !group.is_empty() {
                details.group data-fold=(name) open[name == "false" && notable.is_empty()] {
                    summary { (group.len()) " " (words) }
                    div.scrolling { @for own in group { (rule(own, book, call.is_some())) } }
                }
            }
        }
    }
}

fn rule(explanation: &Explanation, book: &Rulebook, is_step: bool) -> Markup {
    let Explanation { rule: id, place, firing, items, checks, .. } = explanation;
    let is_guard = book.iter().any(|own| own.id() == id && own.is_guard());
    let (word, tone) = match firing {
        Firing::Failed => ("fails", "bad"),
        Firing::Prose => ("prose", "model"),
        // The user has picked another item than the one that it is true of.
        Firing::Fired if !is_true(explanation) => ("true of another", "fair"),
        Firing::Fired if is_step => ("fires", "bad"),
        Firing::NotTriggered if is_step && is_true(explanation) => {
            ("true, but not triggered", "fair")
        }
        _ if is_true(explanation) => ("true", "fair"),
        _ if checks.is_empty() && *firing == Firing::NotTriggered => ("not checked", "quiet"),
        _ => ("false", "quiet"),
    };
    let mut decided = Vec::new();
    checks.first().iter().for_each(|(_, check)| deciding(check, &mut decided));
    html! {
        details.rule data-rule=(id) data-fold={ "@" (id) } open[word == "fires"] {
            summary {
                span class={ "badge " (tone) } { (word) } " " b { "@" (id) }
                @if is_guard { " " span.note { "a guard" } }
                @if let Some((Some(subject), _)) = checks.first() { " " span.note { @if is_true(explanation) { "on " } @else { "not on " } (subject) } }
                @for part in decided.iter().take(MOST_REASONS) { div.why { code { (part.text) } " is " (part.value) } }
                @if decided.len() > MOST_REASONS { div.why { "and " (decided.len() - MOST_REASONS) " more" } }
            }
            @for (at, (subject, check)) in checks.iter().enumerate() {
                @let parts = html! { ul.parts { (part(check)) } };
                @match subject.as_ref().filter(|_| at > 0) {
                    Some(subject) => details data-fold={ "@" (id) " " (subject) } { summary.note { "Also on " (subject) } (parts) },
                    None => (parts),
                }
            }
            @match (firing, items) {
                (Firing::Prose, _) => p.note { "It has no expression, so only a judge can decide it." },
                (_, Some(count)) if checks.is_empty() => p.note { "None of the " (count) " items of its " code { "for" } " clause is shown." },
                _ => {},
            }
            div.buttons {
                button type="button" data-edit=(id) { "Edit" }
                button type="button" data-off=(id) { "Switch off" }
                span.note { (place) }
            }
        }
    }
}

fn part(own: &Part) -> Markup {
    html! {
        li {
            div.part.decided[own.decided] {
                code { (own.text) } span.note { " is " } b { (own.value) } @if own.decided { " " span.note { "← decided it" } }
            }
            @if !own.parts.is_empty() { ul { @for inner in &own.parts { (part(inner)) } } }
        }
    }
}
