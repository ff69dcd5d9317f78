//! Splits a rule file into tokens. Comments are tokens too, for the formatter to keep.

use firedrill_input::{Diagnostic, Diagnostics, Source, Span};

use super::quotes::{closers, closes, outside_strings};

/// In bytes. It is further than any expression may be long.
const FURTHEST_BACKTICK: usize = 8_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// A keyword, a tool's name or a path such as `target.contents`.
    Word,
    /// `@name`
    Id,
    /// A quoted string, with its escapes undone.
    Text(String),
    /// An expression in backticks.
    Code,
    /// The bracketed arguments of a remediation's step, each an expression.
    Args(Vec<Span>),
    /// `&&`, `||`, `!`, `(`, `)`, `,` or `*`
    Sign,
    /// A word that is a keyword only where it stands. The parser tells the formatter which.
    Unreserved(&'static str),
    Comment,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    /// Whether this is that keyword or sign. Keywords take any letter case.
    pub(super) fn is(&self, word: &str) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Sign)
            && self.text.eq_ignore_ascii_case(word)
    }
}

pub(super) fn tokenize<'a>(source: &'a Source, problems: &mut Diagnostics) -> Vec<Token<'a>> {
    let text = source.text();
    let mut tokens: Vec<Token> = Vec::new();
    let mut in_steps = false;
    let mut at = 0;
    while let Some(skipped) = text[at..].find(|c: char| !c.is_whitespace()) {
        at += skipped;
        match scan(source, at, in_steps) {
            Ok((kind, length)) => {
                let token = Token { kind, text: &text[at..at + length], span: at..at + length };
                in_steps |= token.is("contain") || token.is("recover");
                in_steps &= !token.is("end") && !token.is("check");
                at += length;
                tokens.push(token);
            }
            Err(problem) => {
                problems.push(problem);
                if problems.are_too_many() {
                    break;
                }
                at = text[at..].find('\n').map_or(text.len(), |end| at + end);
            }
        }
    }
    tokens
}

/// The token at a position, and its length in bytes.
fn scan(source: &Source, at: usize, in_steps: bool) -> Result<(TokenKind, usize), Diagnostic> {
    let rest = &source.text()[at..];
    let first = rest.chars().next().unwrap_or_default();
    let unclosed = |what: &str, closer: &str| {
        source
            .error(at..at + 1, format!("this {what} is never closed"))
            .help(format!("end it with {closer}"))
    };
    let word = |from: usize| {
        let is_letter = |c: char| c.is_alphanumeric() || "_.-".contains(c);
        rest[from..].find(|c| !is_letter(c)).map_or(rest.len(), |end| from + end)
    };
    match first {
        _ if rest.starts_with("//") => {
            Ok((TokenKind::Comment, rest.find('\n').unwrap_or(rest.len())))
        }
        _ if rest.starts_with("/*") => rest[2..]
            .find("*/")
            .map(|end| (TokenKind::Comment, end + 4))
            .ok_or_else(|| unclosed("comment", "`*/`")),
        _ if rest.starts_with("&&") || rest.starts_with("||") => Ok((TokenKind::Sign, 2)),
        _ if closers(first).is_some() => string(rest).ok_or_else(|| unclosed("string", "a quote")),
        '`' => {
            // A string that is left open must not send every search to the end of the file.
            let near = &rest[1..rest.ceil_char_boundary(FURTHEST_BACKTICK)];
            let end = outside_strings(near).find(|(_, letter)| *letter == '`').map(|(end, _)| end);
            // With a string left open inside it, the next backtick is the best guess.
            let end = end
                .into_iter()
                .chain(rest[1..].find('`'))
                .find(|end| !has_keyword_line(&rest[..=*end]));
            end.map(|end| (TokenKind::Code, end + 2))
                .ok_or_else(|| unclosed("expression", "a backtick"))
        }
        '(' if in_steps => arguments(rest, at).ok_or_else(|| unclosed("bracket", "`)`")),
        '!' | '(' | ')' | ',' | '*' => Ok((TokenKind::Sign, 1)),
        '@' => Ok((TokenKind::Id, word(1))),
        _ if word(0) > 0 => Ok((TokenKind::Word, word(0))),
        _ => {
            let problem = source.error(at..at + first.len_utf8(), format!("unexpected `{first}`"));
            Err(problem
                .help("prose goes in quotes, an expression in backticks, and a comment after `//`"))
        }
    }
}

/// Whether a stretch of text runs into another clause, which means that a closer was left out.
fn has_keyword_line(text: &str) -> bool {
    text.lines().skip(1).map(str::trim).any(|line| {
        ["end", "check", "orchestrate", "remediate"].contains(&line)
            || ["rule @", "guard @", "check \"", "remediate \"", "block \""]
                .iter()
                .any(|start| line.starts_with(start))
    })
}

fn string(rest: &str) -> Option<(TokenKind, usize)> {
    let mut letters = rest.char_indices();
    let closers = closers(letters.next()?.1)?;
    let mut text = String::new();
    while let Some((at, letter)) = letters.next() {
        match letter {
            _ if closes(closers, letter, &rest[at + letter.len_utf8()..]) => {
                let length = at + letter.len_utf8();
                return (!has_keyword_line(&rest[..length]))
                    .then_some((TokenKind::Text(text), length));
            }
            '\\' => match letters.next()?.1 {
                'n' => text.push('\n'),
                escaped @ ('"' | '\'' | '\\') => text.push(escaped),
                '“' | '”' if closers.len() > 1 => text.push('"'),
                other => text.extend(['\\', other]),
            },
            _ => text.push(letter),
        }
    }
    None
}

fn arguments(rest: &str, offset: usize) -> Option<(TokenKind, usize)> {
    let (mut depth, mut start, mut args) = (0_usize, 1, Vec::new());
    for (at, letter) in outside_strings(rest) {
        match letter {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 || (depth == 1 && letter == ',') {
            if !rest[start..at].trim().is_empty() {
                args.push(offset + start..offset + at);
            }
            start = at + 1;
        }
        if depth == 0 {
            return (!has_keyword_line(&rest[..at])).then_some((TokenKind::Args(args), at + 1));
        }
    }
    None
}
