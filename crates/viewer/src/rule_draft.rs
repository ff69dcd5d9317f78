//! A branch as a rule file, with the branch's response as the steps of the rule that fired.

use firedrill_contract::{Arg, Call, FINISH, Role, Schema};
use firedrill_drill::Trace;
use firedrill_engine::{Rule, Rulebook, quote};
use firedrill_record::{Actor, Event};

/// `wanted` are the rules to write, and `in_force` all that the branch was played under.
pub(crate) fn write(
    branch: &Trace,
    wanted: &Rulebook,
    in_force: &Rulebook,
) -> Result<String, String> {
    let schema = in_force.schema();
    let response: Vec<&Call> = branch
        .events
        .iter()
        .filter_map(|event| match event {
            Event::Called { actor: Actor::Planner | Actor::Responder, call, reply, .. }
                if reply.ok =>
            {
                Some(call)
            }
            _ => None,
        })
        .collect();
    let fired =
        in_force.iter().find(|rule| branch.result.rules.first().is_some_and(|id| id == rule.id()));
    let fired = fired.filter(|_| !response.is_empty());
    let others = wanted.iter().filter(|rule| fired.is_none_or(|fired| fired.id() != rule.id()));
    let mut rules: Vec<String> = others.map(|rule| rule.text().to_owned()).collect();
    if !response.is_empty() {
        let check = fired.and_then(check_of).or_else(|| check_of_last_action(branch, schema));
        let check = check
            .ok_or("The agent takes no action in this branch, so a rule has nothing to check.")?;
        rules.push(format!("{check}\n{}\nend", remediation(&response, schema)));
    }
    if rules.is_empty() {
        return Err("This branch has no edited rule, and its response is the rules’ own. Edit a rule, or respond with the search’s plan or your own calls.".to_owned());
    }
    Ok(format!("environment {}\n\n{}\n", schema.name, rules.join("\n\n")))
}

/// A rule's text up to its answer, which is the last clause to begin with one of these words.
fn check_of(rule: &Rule) -> Option<String> {
    let text = rule.text();
    let starts = ["remediate", "orchestrate"].into_iter().flat_map(|word| text.match_indices(word));
    let is_clause = |(at, word): &(usize, &str)| {
        text[..*at].ends_with(char::is_whitespace)
            && text[at + word.len()..].trim_start().starts_with('"')
    };
    let (end, _) = starts.filter(is_clause).max()?;
    Some(text[..end].trim_end().to_owned())
}

/// For a hazard that no rule saw. It fits this episode only, and is there to be made general.
fn check_of_last_action(branch: &Trace, schema: &Schema) -> Option<String> {
    let is_action = |call: &Call| {
        schema.tool(call.tool()).is_some_and(|tool| tool.role != Role::Inspection)
            && ![FINISH, "wait"].contains(&call.tool())
    };
    let last = branch.events.iter().rev().find_map(|event| match event {
        Event::Called { actor: Actor::Agent, call, reply, .. }
            if reply.ran() && is_action(call) =>
        {
            Some(call)
        }
        _ => None,
    })?;
    let mut tests = vec![format!("call.tool == {}", quote(last.tool()))];
    let plain =
        last.args().filter(|(_, arg)| matches!(arg, Arg::Text(_) | Arg::Number(_) | Arg::Bool(_)));
    tests.extend(
        plain.map(|(name, arg)| format!("call.{name} == {}", literal(arg).replace('`', "\\x60"))),
    );
    Some(format!(
        "// No rule fired, so this check only names the agent's last action. Say what is wrong with the world instead.\n\
         rule @what_if\ntrigger {}\ncheck {}\n    when `{}`",
        last.tool(),
        quote(&format!("The agent has called {last}.")),
        tests.join(" && ")
    ))
}

fn remediation(calls: &[&Call], schema: &Schema) -> String {
    let step = |call: &&Call| {
        let params = schema.tool(call.tool()).map_or(&[][..], |tool| tool.params);
        let args: Vec<String> =
            params.iter().map_while(|param| call.arg(param.name)).map(literal).collect();
        format!("{}({})", call.tool(), args.join(", "))
    };
    let words: Vec<String> = calls.iter().map(ToString::to_string).collect();
    let steps: Vec<String> = calls.iter().map(step).collect();
    format!("remediate {}\n    recover {}", quote(&words.join(", then ")), steps.join(", "))
}

fn literal(arg: &Arg) -> String {
    if let Arg::Text(text) = arg { quote(text) } else { arg.to_string() }
}
