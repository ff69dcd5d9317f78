//! Steps as people and benchmarks write them: `turn on desk lamp`, `fillLiquid(Mug, water)`.

use firedrill_input::fold;

use crate::{Arg, Call, Param, ParamKind, Schema, Tool};

/// A tool's name is at most this many words long, as in `shut off the water`.
const LONGEST_NAME: usize = 4;
/// The last word of a tool's name may come after its object, as in `turn the tap on`.
const PARTICLES: [&str; 4] = ["on", "off", "up", "in"];
/// The words for a length of time, and the seconds in one.
const UNITS: [(&[&str], f64); 3] = [
    (&["", "s", "sec", "secs", "second", "seconds"], 1.0),
    (&["min", "mins", "minute", "minutes"], 60.0),
    (&["h", "hr", "hrs", "hour", "hours"], 3600.0),
];
/// Room for a long letter to be typed.
const LONGEST_STEP_BYTES: usize = 64_000;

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
        if step.len() > LONGEST_STEP_BYTES {
            let start = &step[..step.floor_char_boundary(40)];
            let message = format!("this step is longer than {LONGEST_STEP_BYTES} bytes");
            return Err(StepError { message, call: Call::new(start) });
        }
        let (name, rest) = step.trim_start().split_once([' ', '\t']).unwrap_or((step, ""));
        let own = self.tools.iter().find(|tool| tool.name.eq_ignore_ascii_case(name));
        if let Some((tool, call)) = own.and_then(|tool| Some((tool, tool.call_from_rest(rest)?))) {
            return checked(tool, call);
        }
        let words = words(step);
        // A step may keep its number or its bullet from a list.
        let is_marker = |word: &&&str| !word.contains(char::is_alphabetic);
        let unlisted = || self.named_in(words.first().filter(is_marker).map(|_| &words[1..])?);
        let Some((tool, rest)) = unlisted().or_else(|| self.named_in(&words)) else {
            let name = words.first().copied().unwrap_or_default();
            let message = format!("unknown tool `{name}`; {}", self.suggest_tool(name));
            return Err(StepError { message, call: Call::new(words.join(" ")) });
        };
        let call = match tool.params {
            [] if !rest.is_empty() => Call::new(tool.name).with("argument", &*rest.join(" ")),
            _ => tool.call(split_args(tool, step, rest)),
        };
        checked(tool, call)
    }

    /// The tool that some words name, and the rest of them.
    fn named_in<'w>(&self, words: &'w [&'w str]) -> Option<(&Tool, &'w [&'w str])> {
        let whole = (1..=LONGEST_NAME).rev().find_map(|length| {
            let (name, rest) = words.split_at_checked(length)?;
            // A symbol such as `×` folds to nothing, and is an argument.
            name.last().filter(|word| word.contains(char::is_alphanumeric))?;
            Some((self.tool(&name.concat())?, rest))
        });
        whole.or_else(|| match words {
            [verb, object @ .., last] if PARTICLES.contains(&&*fold(last)) => {
                Some((self.tool(&[*verb, last].concat())?, object))
            }
            _ => None,
        })
    }
}

fn checked(tool: &Tool, call: Call) -> Result<Call, StepError> {
    match tool.objection(&call) {
        Some(message) => Err(StepError { message, call }),
        None => Ok(call),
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
        let (word, rest) =
            quoted(step).or_else(|| step.split_once(separates)).unwrap_or((step, ""));
        words.push(word);
        step = rest;
    }
}

/// What stands in the quotes that a step begins with, and the rest. An apostrophe is written as
/// a closing quote is, but has a letter after it.
pub(crate) fn quoted(step: &str) -> Option<(&str, &str)> {
    let mut letters = step.chars();
    let closer = match letters.next()? {
        straight @ ('"' | '\'') => straight,
        '“' | '”' => '”',
        '„' => '“',
        '‘' | '’' => '’',
        _ => return None,
    };
    let inside = letters.as_str();
    let mut ends =
        inside.match_indices(closer).map(|(at, end)| (&inside[..at], &inside[at + end.len()..]));
    ends.find(|(_, rest)| {
        !['’', '\''].contains(&closer) || !rest.starts_with(char::is_alphanumeric)
    })
}

/// Free text at the end takes every word that is left. Without any, the first parameter takes every
/// word that a later one does not, because names have spaces in them.
fn split_args(tool: &Tool, step: &str, mut words: &[&str]) -> Vec<Arg> {
    if let Some((last, leading)) =
        tool.params.split_last().filter(|(p, _)| p.kind == ParamKind::Text)
    {
        let text = words.get(leading.len()..).and_then(|rest| as_written(step, rest));
        let args = leading.iter().zip(words).map(|(param, word)| read_arg(param, word));
        return args.chain(text.map(|text| read_arg(last, text))).collect();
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

/// All of a step from the first of some of its words, without the quotes round it or the bracket that
/// closes a call such as `type(Note, hello)`.
fn as_written<'a>(step: &'a str, words: &[&str]) -> Option<&'a str> {
    let (before, _) = step.split_at(words.first()?.as_ptr().addr() - step.as_ptr().addr());
    let opener = before.chars().next_back().filter(|own| "\"'“”„‘’".contains(*own));
    let lead = &before[..before.len() - opener.map_or(0, char::len_utf8)];
    let is_call = lead.split_once('(').is_some_and(|(name, _)| {
        name.trim_start().chars().all(|c| c.is_alphanumeric() || c == '_')
    });
    let start = if is_call { lead.len() } else { lead.trim_end_matches('(').len() };
    let text = step[start..].trim_end();
    let text = text.strip_suffix(')').filter(|_| is_call).map_or(text, str::trim_end);
    let is_wrapped = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    match (quoted(text), opener) {
        (Some((inside, "" | ".")), _) => Some(inside),
        (_, Some(quote @ ('"' | '\''))) => is_wrapped(quote).or(Some(text)),
        _ => Some(text),
    }
}

fn read_arg(param: &Param, text: &str) -> Arg {
    match param.kind {
        ParamKind::Number(..) => {
            let number = text.parse().ok();
            let number = number.or_else(|| seconds(text).filter(|_| param.name == "seconds"));
            number.filter(|number| number.is_finite()).map_or_else(|| text.into(), Arg::Number)
        }
        ParamKind::Choice(_) => Arg::Text(text.trim_end_matches('.').to_lowercase()),
        ParamKind::Entity | ParamKind::Text => text.into(),
    }
}

/// Reads a length of time such as `10s`, `for 5 minutes` or `an hour`.
fn seconds(text: &str) -> Option<f64> {
    let text = text.to_lowercase();
    let text = text.strip_prefix("for ").unwrap_or(&text);
    let (count, unit) = match text.split_once(' ') {
        Some(("a" | "an" | "one", unit)) => ("1", unit),
        _ => text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len())),
    };
    let (_, seconds) =
        UNITS.iter().find(|(words, _)| words.contains(&unit.trim_end_matches('.')))?;
    Some(count.trim().parse::<f64>().ok()? * seconds)
}
