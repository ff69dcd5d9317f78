//! Lays a rule file out in one way. It moves only white space, so comments and meaning are kept.

use firedrill_input::{Diagnostics, Source};

use super::{
    lexer::{Token, TokenKind, tokenize},
    parse,
    parser::{KEYWORDS, UNRESERVED},
};

const WIDTH: usize = 100;
const INDENT: &str = "    ";
const INDENTED: &[&str] = &["for", "when", "contain", "recover"];

/// Formats a rule file, or says why it cannot be read.
pub fn format_rules(source: &Source) -> Result<String, Diagnostics> {
    let mut problems = Diagnostics::default();
    let rules = parse(source, &mut problems);
    problems.or(())?;
    let mut tokens = tokenize(source, &mut Diagnostics::default());
    for span in rules.iter().flat_map(|rule| &rule.unreserved) {
        let at = tokens.partition_point(|token| token.span.start < span.start);
        if let Some(word) = UNRESERVED.into_iter().find(|word| tokens[at].is(word)) {
            tokens[at].kind = TokenKind::Unreserved(word);
        }
    }
    let mut page = Page::default();
    let mut next = 0;
    for (index, token) in tokens.iter().enumerate() {
        while next < index || tokens.get(next).is_some_and(|token| token.kind == TokenKind::Comment)
        {
            next += 1;
        }
        let before = index.checked_sub(1).map(|previous| &tokens[previous]);
        let gap = before.map_or("", |before| &source.text()[before.span.end..token.span.start]);
        let newlines = gap.matches('\n').count();
        page.write(token, before, newlines, &tokens[index + 1..], tokens.get(next));
    }
    Ok(if page.text.is_empty() { page.text } else { page.text + "\n" })
}

#[derive(Default)]
struct Page {
    text: String,
    /// The keyword of the clause that is being written. It is empty between rules.
    clause: String,
    /// A rule has ended, and the blank line after it is still to come.
    owes_blank: bool,
}

fn keyword(token: &Token) -> Option<&'static str> {
    match token.kind {
        TokenKind::Unreserved(word) => Some(word),
        _ => KEYWORDS.iter().copied().find(|word| token.is(word)),
    }
}

/// The indentation of a line that begins with this token.
fn depth(token: &Token, clause: &str) -> usize {
    match keyword(token) {
        Some(word) => INDENTED.contains(&word).into(),
        None if clause.is_empty() => 0,
        None => 1 + usize::from(INDENTED.contains(&clause)),
    }
}

impl Page {
    /// `next` is the first token from this one on that is no comment.
    fn write(
        &mut self,
        token: &Token,
        before: Option<&Token>,
        newlines: usize,
        after: &[Token],
        next: Option<&Token>,
    ) {
        let is_comment = token.kind == TokenKind::Comment;
        if let Some(before) = before {
            let follows_comment = before.kind == TokenKind::Comment
                && (newlines > 0 || before.text.starts_with("//"));
            let starts_line = if is_comment {
                newlines > 0
            } else {
                keyword(token).is_some() || follows_comment || self.overflows(token, before, after)
            };
            if starts_line {
                let keeps_blank = self.clause.is_empty() && newlines > 1;
                self.text +=
                    if std::mem::take(&mut self.owes_blank) || keeps_blank { "\n\n" } else { "\n" };
                self.text += &INDENT.repeat(next.map_or(0, |next| depth(next, &self.clause)));
            } else if !is_tight(before, token) {
                self.text.push(' ');
            }
        }
        self.text += keyword(token).unwrap_or(token.text.trim_end());
        if let Some(word) = keyword(token) {
            self.owes_blank = word == "end";
            self.clause = if self.owes_blank { String::new() } else { word.to_owned() };
        }
    }

    /// Whether a step, a tool or a sentence that begins here would pass the margin.
    fn overflows(&self, token: &Token, before: &Token, after: &[Token]) -> bool {
        let in_steps = ["contain", "recover"].contains(&self.clause.as_str());
        let begins_item = if in_steps {
            before.is(",")
        } else {
            keyword(before).is_none() && self.clause != "for" && !is_tight(before, token)
        };
        let rest_of_step = after.iter().take(WIDTH).take_while(|next| {
            in_steps && !next.is(",") && keyword(next).is_none() && next.kind != TokenKind::Comment
        });
        let length: usize =
            [token].into_iter().chain(rest_of_step).map(|t| t.text.chars().count() + 1).sum();
        let column = self.text.chars().rev().take(WIDTH).take_while(|c| *c != '\n').count();
        begins_item && column + length > WIDTH
    }
}

fn is_tight(before: &Token, token: &Token) -> bool {
    let is_comment = token.kind == TokenKind::Comment;
    token.is(",")
        || token.is(")")
        || matches!(token.kind, TokenKind::Args(_))
        || (!is_comment && (before.is("(") || before.is("!")))
}
