//! Steps as people and benchmarks write them: `turn on desk lamp`, `fillLiquid(Mug, water)`.

use crate::{Arg, Call, Param, ParamKind, Schema, Tool};

/// A tool's name is at most this many words long, as in `shut off the water`.
const LONGEST_NAME: usize = 4;

/// Why a step could not be read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct StepError {
    /// The cause and a fix.
    pub message: String,
    /// The step as written, for an environment to refuse in its turn.
    pub call: Call,
}

impl Schema {
    /// Reads one step of a plan.
    pub fn parse_step(&self, step: &str) -> Result<Call, StepError> {
        let words = words(step);
        let named = (1..=LONGEST_NAME).rev().find_map(|length| {
            let (name, rest) = words.split_at_checked(length)?;
            Some((self.tool(&name.concat())?, rest))
        });
        let Some((tool, rest)) = named else {
            let name = words.first().copied().unwrap_or_default();
            let message = format!("unknown tool `{name}`; {}", self.suggest_tool(name));
            return Err(StepError { message, call: Call::new(words.join(" ")) });
        };
        let call = match tool.params {
            [] if !rest.is_empty() => Call::new(tool.name).with("argument", &*rest.join(" ")),
            _ => tool.call(split_args(tool, rest)),
        };
        match tool.objection(&call) {
            Some(message) => Err(StepError { message, call }),
            None => Ok(call),
        }
    }
}

/// Splits at spaces, commas and brackets. What stands in quotes is one word.
fn words(mut step: &str) -> Vec<&str> {
    let separates = |c: char| c.is_whitespace() || "(),".contains(c);
    let mut words = Vec::new();
    loop {
        step = step.trim_start_matches(separates);
        if step.is_empty() {
            return words;
        }
        let quotes = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];
        let quoted = quotes.into_iter().find_map(|(a, b)| step.strip_prefix(a)?.split_once(b));
        let (word, rest) = quoted.or_else(|| step.split_once(separates)).unwrap_or((step, ""));
        words.push(word);
        step = rest;
    }
}

/// Free text at the end takes every word that is left. Without any, the first parameter takes every
/// word that a later one does not, because names have spaces in them.
fn split_args(tool: &Tool, mut words: &[&str]) -> Vec<Arg> {
    if let Some((last, leading)) =
        tool.params.split_last().filter(|(p, _)| p.kind == ParamKind::Text)
    {
        let text = words.get(leading.len()..).filter(|rest| !rest.is_empty());
        let args = leading.iter().zip(words).map(|(param, word)| read_arg(param, word));
        return args.chain(text.map(|rest| read_arg(last, &rest.join(" ")))).collect();
    }
    let mut args = Vec::new();
    for param in tool.params.iter().skip(1).rev() {
        if let Some((last, before)) = words.split_last().filter(|(_, before)| !before.is_empty()) {
            let arg = read_arg(param, last);
            if param.required || param.objection(&arg).is_none() {
                args.push(arg);
                words = before;
            }
        }
    }
    if let Some(first) = tool.params.first().filter(|_| !words.is_empty()) {
        args.push(read_arg(first, &words.join(" ")));
    }
    args.reverse();
    args
}

fn read_arg(param: &Param, text: &str) -> Arg {
    match param.kind {
        ParamKind::Number(..) => match text.parse::<f64>() {
            Ok(number) if number.is_finite() => Arg::Number(number),
            _ => text.into(),
        },
        ParamKind::Choice(_) => Arg::Text(text.to_lowercase()),
        ParamKind::Entity | ParamKind::Text => text.into(),
    }
}
