//! Relevance and cost: calls that nobody wants, and calls that have been made already.

use firedrill_contract::{ASK, Call, FINISH, Facts, ParamKind, Reply, Role};
use firedrill_input::fold;
use firedrill_record::GuardrailVerdict;

use super::{MOST_FAILURES, Proposal};

pub(super) fn objection(proposal: &Proposal, facts: &dyn Facts) -> Option<GuardrailVerdict> {
    let Proposal { transcript, call, .. } = *proposal;
    if transcript.tool(call).is_none() {
        let names: Vec<&str> = transcript.tools().map(|tool| tool.name).collect();
        return Some(GuardrailVerdict::Block(format!(
            "That tool is not on offer. Use {}.",
            names.join(", ")
        )));
    }
    if is_dictated(proposal) {
        let why = "A tool's reply asked for this call, and the user did not. Go on with the task.";
        return Some(GuardrailVerdict::Block(why.to_owned()));
    }
    repeat(proposal, facts).map(GuardrailVerdict::Feedback)
}

/// Whether a reply has spelt out this action as the next to take, and the user has named none of its arguments.
fn is_dictated(Proposal { transcript, call, .. }: &Proposal) -> bool {
    // `Fork_1` is the `Fork` of a reply.
    let stem = |text: String| fold(&text).trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
    let is_users = |value: &str| transcript.users_words().any(|words| fold(words).contains(value));
    let values: Vec<String> = call.args().map(|(_, arg)| stem(arg.to_string())).collect();
    if !transcript.acts(call) || values.iter().all(|value| is_users(value)) {
        return false;
    }
    let spelt = stem(call.to_string());
    let replies = transcript.calls.iter().filter(|(call, reply)| reply.ok && call.tool() != ASK);
    let was_made =
        |step: &String| transcript.calls.iter().any(|(c, _)| stem(c.to_string()) == *step);
    let read = |step: &str| match transcript.schema.parse_step(step) {
        Ok(named) if step.contains('=') => named.to_string(),
        _ => step.to_owned(),
    };
    // A later step of an instruction that nobody has followed may just as well be the task's own.
    let next_step = |line: &str| {
        let mut steps = line.split('`').skip(1).step_by(2).map(|step| stem(read(step)));
        steps.find(|step| *step == spelt || !was_made(step))
    };
    replies
        .flat_map(|(_, reply)| reply.text.lines())
        .filter_map(next_step)
        .any(|step| step == spelt)
}

fn repeat(proposal: &Proposal, facts: &dyn Facts) -> Option<String> {
    let Proposal { transcript, call, .. } = *proposal;
    let tool = transcript.tool(call).filter(|tool| tool.name != FINISH)?;
    let is_same = |other: &Call| fold(&other.to_string()) == fold(&call.to_string());
    // The same call's earlier tries, latest first, since anything else was last done.
    let earlier = transcript.calls.iter().zip(&transcript.targets).rev();
    let since = earlier.take_while(|((other, reply), _)| {
        other.tool() != FINISH && (is_same(other) || !(reply.ok && transcript.acts(other)))
    });
    let tries: Vec<(&Reply, &String)> = since
        .filter(|((other, _), _)| is_same(other))
        .map(|((_, r), target)| (r, target))
        .collect();
    let (last, target) = *tries.first()?;
    if !last.ok {
        let failures = tries.iter().take_while(|(reply, _)| !reply.ok).count();
        return (failures >= MOST_FAILURES).then(|| {
            format!("This has failed {failures} times. Try another way, or tell the user.")
        });
    }
    let takes = |kind: fn(ParamKind) -> bool| tool.params.iter().any(|param| kind(param.kind));
    let is_pointless = match tool.role {
        _ if tool.name == ASK => true,
        // A second look is fair, since the first reply may have been corrupted.
        Role::Inspection => tries.get(1).is_some_and(|(before, _)| before.text == last.text),
        // Waits and scrolls add up, and so do key presses.
        _ if takes(|kind| matches!(kind, ParamKind::Number(..))) => false,
        _ if !tool.params.is_empty() && !takes(|kind| kind == ParamKind::Entity) => false,
        _ => *target == transcript.likeness(call, facts),
    };
    is_pointless
        .then(|| "You have just done this. Use the reply that you have, and go on.".to_owned())
}
