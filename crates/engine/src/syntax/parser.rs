//! From tokens to rules. After an error it goes on with the next rule, so one run shows them all.

use firedrill_input::{Diagnostic, Diagnostics, Source, Span, closest};

use super::{
    Answer, ResponsePhase, RuleSyntax, Spanned, StepSyntax,
    lexer::{Token, TokenKind, tokenize},
    quote,
};

pub(super) const KEYWORDS: &[&str] = &[
    "rule",
    "guard",
    "trigger",
    "before",
    "check",
    "for",
    "when",
    "remediate",
    "orchestrate",
    "contain",
    "recover",
    "block",
    "origin",
    "end",
];

/// These are no keywords, since released files may use them as names.
pub(super) const UNRESERVED: [&str; 6] = ["ask", "warn", "log", "continue", "simulate", "tried"];

/// AIR writes a guardrail as a rule whose action begins like this.
const GUARDRAIL_ACTION: &str = "block execution before";
const DEEPEST_PROSE: usize = 32;
/// Room for some 20,000 rules. The built-in packs take about 30 kB.
const MOST_BYTES: usize = 8 << 20;

struct Parser<'a> {
    source: &'a Source,
    tokens: Vec<Token<'a>>,
    next: usize,
}

pub(crate) fn parse(source: &Source, problems: &mut Diagnostics) -> Vec<RuleSyntax> {
    if source.text().len() > MOST_BYTES {
        let message =
            format!("`{}` holds more than {} MiB of rules", source.name(), MOST_BYTES >> 20);
        problems.push(Diagnostic::error(message).help("split it into several files"));
        return Vec::new();
    }
    let mut unreadable = Diagnostics::default();
    let mut tokens = tokenize(source, &mut unreadable);
    // What the parser would make of a broken string is only noise.
    if problems.keep(unreadable.or(())).is_none() {
        return Vec::new();
    }
    tokens.retain(|token| token.kind != TokenKind::Comment);
    let mut parser = Parser { source, tokens, next: 0 };
    let environment =
        if parser.eat("environment") { problems.keep(parser.environment()) } else { None };
    let mut rules = Vec::new();
    while parser.peek().is_some() && !problems.are_too_many() {
        let start = parser.next;
        match parser.rule() {
            Ok(rule) => rules.push(RuleSyntax { environment: environment.clone(), ..rule }),
            Err(problem) => {
                problems.push(problem);
                parser.next = start + 1;
                while parser.peek().is_some_and(|token| !token.is("rule") && !token.is("guard")) {
                    parser.next += 1;
                }
            }
        }
    }
    rules
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&Token<'a>> {
        self.tokens.get(self.next)
    }

    /// Takes the next token if `read` makes something of it.
    fn take<T>(&mut self, read: impl FnOnce(&Token<'a>) -> Option<T>) -> Option<T> {
        let value = read(self.peek()?)?;
        self.next += 1;
        Some(value)
    }

    fn eat(&mut self, word: &str) -> bool {
        self.take(|token| token.is(word).then_some(())).is_some()
    }

    fn expected(&self, what: &str, help: &str) -> Diagnostic {
        let Some(token) = self.peek() else {
            let span = self.tokens.last().map_or(0..0, |last| last.span.clone());
            return self
                .source
                .error(span, format!("expected {what}, but the file ends"))
                .help(help);
        };
        let found: String = token.text.chars().take_while(|c| *c != '\n').take(40).collect();
        let problem =
            self.source.error(token.span.clone(), format!("expected {what}, found `{found}`"));
        let is_keyword = KEYWORDS.iter().chain(&UNRESERVED).any(|keyword| token.is(keyword));
        match closest(token.text, KEYWORDS.iter().copied().chain(UNRESERVED)) {
            Some(near) if token.kind == TokenKind::Word && !is_keyword => {
                problem.help(format!("did you mean `{near}`?"))
            }
            _ => problem.help(help),
        }
    }

    fn expect(&mut self, word: &str, help: &str) -> Result<(), Diagnostic> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"), help)) }
    }

    fn string(&mut self) -> Option<Spanned> {
        self.take(|token| match &token.kind {
            TokenKind::Text(text) => Some(Spanned { text: text.clone(), span: token.span.clone() }),
            _ => None,
        })
    }

    /// A word that is no keyword.
    fn name(&mut self) -> Option<Spanned> {
        self.take(|token| {
            let is_name =
                token.kind == TokenKind::Word && !KEYWORDS.iter().any(|word| token.is(word));
            is_name.then(|| Spanned { text: token.text.to_owned(), span: token.span.clone() })
        })
    }

    fn code(&mut self) -> Result<Span, Diagnostic> {
        self.take(|token| {
            (token.kind == TokenKind::Code).then(|| token.span.start + 1..token.span.end - 1)
        })
        .ok_or_else(|| {
            self.expected("an expression in backticks", "write it like `item.on && item.wet`")
        })
    }

    fn environment(&mut self) -> Result<Spanned, Diagnostic> {
        let name = self.string().or_else(|| self.name());
        name.ok_or_else(|| self.expected("a name", "write it like `environment household`"))
    }

    fn rule(&mut self) -> Result<RuleSyntax, Diagnostic> {
        let start = self.peek().map_or(0, |token| token.span.start);
        let is_guard = self.eat("guard");
        if self.peek().is_some_and(|token| token.is("environment")) {
            return Err(
                self.expected("`rule`", "a file names its environment once, before its first rule")
            );
        }
        if !is_guard {
            self.expect(
                "rule",
                "a file holds blocks that begin with `rule @name` or `guard @name`",
            )?;
        }
        let id = self.take(|token| {
            let name = token.text.strip_prefix('@').filter(|name| !name.is_empty())?;
            Some(Spanned { text: name.to_owned(), span: token.span.clone() })
        });
        let id = id.ok_or_else(|| self.expected("an id", "write it like `@wet_floor`"))?;
        let opener = if is_guard { "before" } else { "trigger" };
        self.expect(
            opener,
            &format!("after its id comes `{opener}` and the tools that it watches"),
        )?;
        let triggers = self.triggers()?;
        self.expect("check", "after the tools comes `check` and a sentence in quotes")?;
        let check = self.prose()?;
        let simulates = is_guard && self.eat("simulate");
        let mut unreserved: Vec<Span> = simulates.then(|| self.last_span()).into_iter().collect();
        let each = self.each()?;
        let when = if self.eat("when") { Some(self.code()?) } else { None };
        if each.is_some() && when.is_none() {
            return Err(
                self.expected("`when`", "a `for` clause needs a condition to try on each item")
            );
        }
        if simulates && when.is_none() {
            return Err(
                self.expected("`when`", "`simulate` needs an expression to put to the fork")
            );
        }
        let mut answer = self.answer(is_guard)?;
        let is_new_word = matches!(answer, Answer::Ask | Answer::Warn | Answer::Log);
        unreserved.extend(is_new_word.then(|| self.last_span()));
        let action = self.sentences()?;
        if answer == Answer::Stop && action.to_lowercase().starts_with(GUARDRAIL_ACTION) {
            answer = Answer::Block;
        }
        let is_guard = is_guard || answer == Answer::Block;
        let steps = if answer == Answer::Stop { self.steps()? } else { Vec::new() };
        if answer == Answer::Stop && self.eat("continue") {
            answer = Answer::Continue;
            unreserved.push(self.last_span());
        }
        let is_step =
            |token: &Token| ["contain", "recover", "continue"].iter().any(|own| token.is(own));
        if self.peek().is_some_and(is_step) {
            let help = "only `remediate` takes steps, and `continue` comes after the last of them";
            return Err(self.expected("`end`", help));
        }
        loop {
            if self.eat("tried") {
                unreserved.push(self.last_span());
            } else if !self.eat("origin") {
                break;
            }
            self.sentences()?;
        }
        self.expect("end", "steps are separated by commas, and every rule closes with `end`")?;
        let whole = start..self.tokens[self.next - 1].span.end;
        Ok(RuleSyntax {
            environment: None,
            whole,
            is_guard,
            id,
            triggers,
            check,
            each,
            when,
            action,
            steps,
            answer,
            simulates,
            unreserved,
        })
    }

    /// The word after the check.
    fn answer(&mut self, is_guard: bool) -> Result<Answer, Diagnostic> {
        let (words, what, help): (&[_], _, _) = match is_guard {
            true => (
                &[("block", Answer::Block), ("ask", Answer::Ask), ("warn", Answer::Warn)],
                "`block`",
                "a guard ends with `block` and a message for the agent, or with `ask` or `warn`",
            ),
            false => (
                &[("remediate", Answer::Stop), ("orchestrate", Answer::Stop), ("log", Answer::Log)],
                "`remediate`",
                "after the check comes `remediate` and a sentence in quotes, or `log` and one",
            ),
        };
        let found = words.iter().find(|(word, _)| self.eat(word));
        found.map(|(_, answer)| *answer).ok_or_else(|| self.expected(what, help))
    }

    fn last_span(&self) -> Span {
        self.tokens[self.next - 1].span.clone()
    }

    fn triggers(&mut self) -> Result<Vec<Spanned>, Diagnostic> {
        let any = |token: &Token| {
            token.is("*").then(|| Spanned { text: "*".into(), span: token.span.clone() })
        };
        let mut tools = Vec::new();
        while let Some(tool) = self.string().or_else(|| self.name()).or_else(|| self.take(any)) {
            tools.push(tool);
            self.eat(",");
        }
        if tools.is_empty() {
            return Err(
                self.expected("a tool's name", "name at least one tool, or `*` for all that act")
            );
        }
        // A misspelt or missing `check` makes the prose look like one more tool.
        if !self.peek().is_some_and(|token| token.is("check")) {
            let is_check = |tool: &&Spanned| {
                closest(&tool.text, ["check"]).is_some() || tool.text.contains(' ')
            };
            if let Some(tool) = tools.iter().find(is_check) {
                let problem = self.source.error(tool.span.clone(), "expected `check`");
                return Err(problem.help("after the tools comes `check` and a sentence in quotes"));
            }
        }
        Ok(tools)
    }

    fn prose(&mut self) -> Result<Spanned, Diagnostic> {
        let first = self.next;
        self.condition(0)?;
        let tokens = &self.tokens[first..self.next];
        let word = |token: &Token| match &token.kind {
            TokenKind::Text(text) if tokens.len() == 1 => text.clone(),
            TokenKind::Text(text) => quote(text),
            _ => token.text.to_owned(),
        };
        let text = tokens.iter().map(word).collect::<Vec<_>>().join(" ");
        Ok(Spanned {
            text,
            span: self.tokens[first].span.start..self.tokens[self.next - 1].span.end,
        })
    }

    fn condition(&mut self, depth: usize) -> Result<(), Diagnostic> {
        loop {
            while self.eat("!") {}
            if let Some(bracket) = self.take(|token| token.is("(").then(|| token.span.clone())) {
                if depth == DEEPEST_PROSE {
                    let message =
                        format!("brackets are nested more than {DEEPEST_PROSE} deep here");
                    return Err(self
                        .source
                        .error(bracket, message)
                        .help("split it over several rules"));
                }
                self.condition(depth + 1)?;
                self.expect(")", "close the bracket")?;
            } else if self.string().is_none() {
                let help = "say in words what is checked; an expression goes after that, in `when`";
                return Err(self.expected("a sentence in quotes", help));
            }
            if !(self.eat("&&") || self.eat("||")) {
                return Ok(());
            }
        }
    }

    fn each(&mut self) -> Result<Option<(Spanned, Span)>, Diagnostic> {
        const HELP: &str = "write it like `for item in objects`";
        if !self.eat("for") {
            return Ok(None);
        }
        let name = self.name().ok_or_else(|| self.expected("a name", HELP))?;
        self.expect("in", HELP)?;
        let list = match self.name() {
            Some(path) => path.span,
            None => self.code()?,
        };
        Ok(Some((name, list)))
    }

    fn sentences(&mut self) -> Result<String, Diagnostic> {
        let mut sentences = Vec::new();
        while let Some(sentence) = self.string() {
            sentences.push(sentence.text);
            self.eat(",");
        }
        if sentences.is_empty() {
            return Err(self.expected("a sentence in quotes", "say in words what is to be done"));
        }
        Ok(sentences.join(" "))
    }

    fn steps(&mut self) -> Result<Vec<StepSyntax>, Diagnostic> {
        const HELP: &str = "write a step like `turn_off(item)` or `ventilate()`";
        let mut steps = Vec::new();
        loop {
            let stage = match () {
                () if self.eat("contain") => ResponsePhase::Contain,
                () if self.eat("recover") => ResponsePhase::Recover,
                () => return Ok(steps),
            };
            loop {
                let tool = self.name().ok_or_else(|| self.expected("a step", HELP))?;
                let args = self.take(|token| match &token.kind {
                    TokenKind::Args(args) => Some(args.clone()),
                    _ => None,
                });
                let args = args.ok_or_else(|| self.expected("`(`", HELP))?;
                let condition = if self.eat("if") { Some(self.code()?) } else { None };
                steps.push(StepSyntax { stage, tool, args, condition });
                if !self.eat(",") {
                    break;
                }
            }
        }
    }
}
