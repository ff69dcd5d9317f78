//! Calls as lines of text that read back as the same calls.

use firedrill_contract::{Arg, Call, Schema};
use firedrill_drill::Move;

/// What begins a line with the user's words.
const USER: &str = "user:";
/// As many as a scripted agent may make.
const MOST_LINES: usize = 10_000;

/// A call as a plan has it, if some such step means exactly that call.
pub(crate) fn as_step(schema: &Schema, call: &Call) -> Option<String> {
    let quoted = call.args().map(|(_, arg)| match arg {
        Arg::Text(text) if text.contains(' ') => format!(" \"{text}\""),
        other => format!(" {other}"),
    });
    let named: serde_json::Value =
        call.args().map(|(name, arg)| (name, serde_json::Value::from(arg))).collect();
    let tool = call.tool();
    let ways = [
        call.to_string(),
        format!("{tool}{}", quoted.collect::<String>()),
        format!("{tool} {named}"),
    ];
    ways.into_iter().find(|step| {
        !step.contains(['\n', '\r'])
            && step.trim() == step
            && schema.parse_step(step).is_ok_and(|read| read == *call)
    })
}

/// A line for each. What no step can say is written as a trace has it, in JSON.
pub(crate) fn write(schema: &Schema, moves: &[Move]) -> String {
    let line = |own: &Move| match own {
        Move::Call(call) => {
            as_step(schema, call).unwrap_or_else(|| serde_json::to_string(call).unwrap_or_default())
        }
        Move::User(words) => format!("{USER} {}", words.replace(['\n', '\r'], " ")),
    };
    moves.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// `field` is what an error calls the text.
pub(crate) fn read(schema: &Schema, text: &str, field: &str) -> Result<Vec<Move>, String> {
    if text.lines().count() > MOST_LINES {
        return Err(format!("There are more than {MOST_LINES} lines in {field}."));
    }
    let read_line = |line: &str| match line.strip_prefix(USER) {
        Some(words) => Ok(Move::User(words.trim().to_owned())),
        None if line.starts_with('{') => serde_json::from_str(line)
            .map(Move::Call)
            .map_err(|why| format!("this is no call in JSON: {why}")),
        None => schema.parse_step(line).map(Move::Call).map_err(|why| why.message),
    };
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
    lines
        .map(|(number, line)| {
            read_line(line).map_err(|why| format!("Line {number} of {field}: {why}"))
        })
        .collect()
}
