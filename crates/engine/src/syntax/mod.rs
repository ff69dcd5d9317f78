//! Rule files as they are written: AIR's grammar, with grounded clauses beside the prose.

mod format;
mod lexer;
mod parser;
mod quotes;

use firedrill_input::Span;

pub use self::format::format_rules;
pub(crate) use self::{
    parser::parse,
    quotes::{QuoteState, outside_strings, places},
};

/// A piece of a file, with its place.
#[derive(Clone, Debug)]
pub(crate) struct Spanned {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ResponsePhase {
    Contain,
    Recover,
}

/// What is done when a check is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    /// The remediation runs, and the task ends.
    Stop,
    /// The remediation runs, and the agent goes on.
    Continue,
    Log,
    Block,
    Ask,
    Warn,
}

/// One call in a remediation.
#[derive(Clone, Debug)]
pub(crate) struct StepSyntax {
    pub stage: ResponsePhase,
    pub tool: Spanned,
    pub args: Vec<Span>,
    pub condition: Option<Span>,
}

/// A `rule` or a `guard`.
#[derive(Clone, Debug)]
pub(crate) struct RuleSyntax {
    /// The environment that its file names.
    pub environment: Option<Spanned>,
    /// From its first word to `end`.
    pub whole: Span,
    pub is_guard: bool,
    pub id: Spanned,
    pub triggers: Vec<Spanned>,
    /// The prose check. Strings that are joined keep their quotes and operators.
    pub check: Spanned,
    /// The name and the list of a `for` clause.
    pub each: Option<(Spanned, Span)>,
    pub when: Option<Span>,
    /// The prose remediation, or a guard's message.
    pub action: String,
    pub steps: Vec<StepSyntax>,
    pub answer: Answer,
    /// It is a guard with `simulate`.
    pub simulates: bool,
    /// Where the words of `parser::UNRESERVED` stand. Anywhere else they are names like any other.
    pub unreserved: Vec<Span>,
}

/// Writes text as a string of the rule language, which is also one of CEL's.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => quoted.extend(['\\', letter]),
            '\n' => quoted.push_str("\\n"),
            _ if letter.is_control() => quoted.push(' '),
            _ => quoted.push(letter),
        }
    }
    quoted + "\""
}
