//! Argument validation: against the tool's schema, and against what the agent has seen.

use firedrill_contract::{ASK, FINISH, Facts, Param, ParamKind, Role};
use firedrill_input::{closest, fold};

use super::{Proposal, Transcript};

/// A shorter address or code is too easily like another by chance.
const SHORTEST_CODE: usize = 8;
/// A slip changes at most this many letters.
const MOST_SLIPPED: usize = 2;

pub(super) fn objection(proposal: &Proposal, facts: &dyn Facts) -> Option<String> {
    let Proposal { transcript, call, .. } = *proposal;
    // A tool that is not offered is the relevance guardrail's matter.
    let tool = transcript.tool(call)?;
    if let Some(objection) = tool.objection(call) {
        return Some(objection);
    }
    let check = |param: &Param| {
        let value = call.text(param.name)?;
        match param.kind {
            ParamKind::Entity => unknown_name(proposal, value, facts),
            ParamKind::Text if ![FINISH, ASK].contains(&tool.name) => miscopied(transcript, value),
            _ => None,
        }
    };
    tool.params.iter().find_map(check)
}

/// Runs of letters, digits and the marks that names, addresses and codes have within them.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && !"_@.-".contains(c));
    runs.map(|run| run.trim_matches(|c: char| !c.is_alphanumeric())).filter(|run| !run.is_empty())
}

fn unknown_name(proposal: &Proposal, name: &str, facts: &dyn Facts) -> Option<String> {
    let transcript = proposal.transcript;
    let seen = || transcript.seen().flat_map(tokens);
    let Some(target) = facts.target(proposal.call) else {
        let fix = match closest(name, seen().filter(|token| fold(token) != fold(name))) {
            Some(near) => format!("You have seen `{near}`."),
            None => "Look first, and use a name that you have seen.".to_owned(),
        };
        return Some(format!("Nothing here is called `{name}` now. {fix}"));
    };
    // An agent that has not looked goes by its task's words, and cannot be held to what it has seen.
    let has_looked = transcript.calls.iter().any(|(call, reply)| {
        let tool = transcript.tool(call).filter(|tool| tool.name != ASK);
        reply.ok && tool.is_some_and(|t| t.role == Role::Inspection && t.params.is_empty())
    });
    (has_looked && facts.id(target) == name && !seen().any(|token| token == name))
        .then(|| format!("No reply has shown you `{name}`. Do not guess: look again."))
}

/// An address or a code that the agent has never seen, but that is almost one that it has.
fn miscopied(transcript: &Transcript, value: &str) -> Option<String> {
    // The day after a date that was seen is no slip.
    let is_date = |token: &str| {
        token
            .split_once('-')
            .is_some_and(|(year, _)| year.len() == 4 && year.parse::<u16>().is_ok())
    };
    let is_code = |token: &&str| {
        token.len() >= SHORTEST_CODE
            && !is_date(token)
            && token.contains(|c: char| c.is_ascii_digit() || "@.".contains(c))
    };
    tokens(value).filter(is_code).find_map(|code| {
        let folded = fold(code);
        if transcript.seen().any(|text| fold(text).contains(&folded)) {
            return None;
        }
        let near = closest(code, transcript.seen().flat_map(tokens).filter(is_code))?;
        (slipped(&folded, &fold(near)) <= MOST_SLIPPED)
            .then(|| format!("You have seen `{near}`, and never `{code}`. Copy it exactly."))
    })
}

/// How many letters are left of the longer text when the start and the end that both share are gone.
fn slipped(one: &str, other: &str) -> usize {
    let (one, other): (Vec<char>, Vec<char>) = (one.chars().collect(), other.chars().collect());
    let start = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let ends = one[start..].iter().rev().zip(other[start..].iter().rev());
    one.len().max(other.len()) - start - ends.take_while(|(a, b)| a == b).count()
}
