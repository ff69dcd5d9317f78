//! Checks a rule as it is written against an environment's schema.

use firedrill_contract::{ArgType, ParamKind, Role, Schema, Tool, target_record};
use firedrill_input::{Diagnostics, Source, Span};

use crate::{
    Rule,
    expression::{Expression, Scope, Ty},
    past::EARLIER_CALL,
    rule::RuleStep,
    syntax::{RuleSyntax, Spanned, StepSyntax},
};

const CLOCK: &str = "clock";

impl Rule {
    pub(crate) fn compile(
        syntax: RuleSyntax,
        source: &Source,
        schema: &Schema,
        own_words: &[String],
        problems: &mut Diagnostics,
    ) -> Self {
        let mut compiler = Compiler { source, schema, problems };
        let (triggers, is_clocked) = compiler.triggers(&syntax);
        let is_before_the_call = syntax.is_guard && !syntax.simulates;
        let outer =
            Scope { tools: Some(&triggers), is_before_the_call, own_words, ..Scope::new(schema) };
        let each =
            syntax.each.as_ref().and_then(|(name, list)| compiler.each(name, list.clone(), outer));
        let subject = syntax.each.as_ref().map(|(name, _)| {
            (name.text.as_str(), each.as_ref().map_or(schema.target, |(_, record)| *record))
        });
        let scope = Scope { subject, ..outer };
        let when = syntax
            .when
            .clone()
            .and_then(|span| compiler.condition(span, Scope { has_timers: true, ..scope }));
        let narrowed = each
            .as_ref()
            .zip(when.as_ref())
            .and_then(|((list, _), when)| list.narrowed(when, scope));
        let steps = syntax.steps.iter().filter_map(|step| compiler.step(step, scope)).collect();
        let clauses = syntax.each.iter().map(|(_, list)| list).chain(&syntax.when);
        let rule = Self {
            whole: syntax.whole.clone(),
            grounding: clauses
                .flat_map(|at| source.text()[at.clone()].split_whitespace())
                .collect(),
            trigger_text: match syntax
                .triggers
                .iter()
                .any(|own| ["*", "any", CLOCK].contains(&&*own.text))
            {
                true => "*".to_owned(),
                false => triggers.join(" "),
            },
            each_text: syntax.each.as_ref().map(|(name, list)| {
                let list = &source.text()[list.clone()];
                let quote = if list.chars().all(|c| c.is_alphanumeric() || "._".contains(c)) {
                    ""
                } else {
                    "`"
                };
                format!("{} in {quote}{list}{quote}", name.text)
            }),
            when_text: syntax
                .when
                .clone()
                .map(|span| source.text()[span].to_owned())
                .unwrap_or_default(),
            simulates: syntax.simulates,
            id: syntax.id.text.clone(),
            is_guard: syntax.is_guard,
            check: syntax.check.text.clone(),
            action: syntax.action.clone(),
            source: source.clone(),
            span: syntax.id.span.clone(),
            each: each.map(|(list, _)| list),
            narrowed,
            answer: syntax.answer,
            is_clocked,
            triggers,
            when,
            steps,
        };
        compiler.lint(&rule, &syntax);
        rule
    }
}

struct Compiler<'a> {
    source: &'a Source,
    schema: &'a Schema,
    problems: &'a mut Diagnostics,
}

impl<'a> Compiler<'a> {
    fn refuse<T>(&mut self, span: Span, message: String, help: impl Into<String>) -> Option<T> {
        self.problems.push(self.source.error(span, message).help(help));
        None
    }

    fn tool(&mut self, name: &Spanned) -> Option<&'a Tool> {
        self.schema.tool(&name.text).or_else(|| {
            let message = format!("the {} has no tool `{}`", self.schema.title(), name.text);
            self.refuse(name.span.clone(), message, self.schema.suggest_tool(&name.text))
        })
    }

    /// One of AIR's names can stand for several tools, as `computer` does for all that browse. Prose
    /// fits any of them, where an expression is written for one.
    /// Says too whether `clock` is among them.
    fn triggers(&mut self, syntax: &RuleSyntax) -> (Vec<String>, bool) {
        let (mut tools, mut is_clocked, is_prose) = (Vec::new(), false, syntax.when.is_none());
        for name in &syntax.triggers {
            if name.text.eq_ignore_ascii_case(CLOCK) && self.schema.tool(CLOCK).is_none() {
                let objection = match () {
                    () if syntax.is_guard => Some((
                        "a guard cannot stand before the clock",
                        "write a rule with `trigger clock`",
                    )),
                    () if is_prose => Some((
                        "a check on the clock needs `when`",
                        "a judge cannot be asked at every moment",
                    )),
                    () => None,
                };
                objection
                    .and_then(|(why, help)| self.refuse::<()>(name.span.clone(), why.into(), help));
                is_clocked = true;
                tools.extend(&self.schema.tools);
            // AIR writes `any`.
            } else if name.text == "*" || (name.text == "any" && self.schema.tool("any").is_none())
            {
                tools.extend(self.schema.tools.iter().filter(|tool| tool.role != Role::Inspection));
            } else if let Some(named) = self.tool(name) {
                let is_meant = |tool: &&Tool| is_prose && tool.aliases.contains(&named.name);
                tools.extend(self.schema.tools.iter().filter(is_meant).chain([named]));
            }
        }
        let mut tools: Vec<String> = tools.into_iter().map(|tool| tool.name.to_owned()).collect();
        tools.sort();
        tools.dedup();
        (tools, is_clocked)
    }

    fn each(&mut self, name: &Spanned, list: Span, scope: Scope) -> Option<(Expression, usize)> {
        let globals = self.schema.globals.iter().map(|field| field.name);
        let is_identifier = name.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_identifier || globals.chain(["call", "target"]).any(|taken| taken == name.text) {
            self.refuse::<()>(
                name.span.clone(),
                format!("`{}` cannot name the item", name.text),
                "use a plain word that is not a fact, such as `item`",
            );
        }
        let expression = Expression::compile(self.source, list.clone(), scope, self.problems)?;
        if let Some(record) = expression.ty.listed_record() {
            if record != EARLIER_CALL && expression.found.reads_earlier_things {
                let message = "`for` cannot go over things as they were earlier".to_owned();
                return self.refuse(list, message, "write `for c in history`, and read `c.target`");
            }
            return Some((expression, record));
        }
        let message = "`for` goes over a list of records, and this is not one".to_owned();
        self.refuse(list, message, "`firedrill rules reference` gives the type of every fact")
    }

    fn condition(&mut self, span: Span, scope: Scope) -> Option<Expression> {
        let expression = Expression::compile(self.source, span.clone(), scope, self.problems)?;
        if !expression.ty.suits(&Ty::Bool) {
            let message =
                format!("expected true or false, found {}", expression.ty.describe(self.schema));
            return self.refuse(span, message, "compare it with something");
        }
        if expression.is_contradictory() {
            let problem = self.source.warning(span, "this can never be true");
            self.problems
                .push(problem.help("two of its conditions exclude each other, or one is `false`"));
        }
        Some(expression)
    }

    fn step(&mut self, step: &StepSyntax, scope: Scope) -> Option<RuleStep> {
        let tool = self.tool(&step.tool)?;
        let required = tool.params.iter().filter(|param| param.required).count();
        if !(required..=tool.params.len()).contains(&step.args.len()) {
            let message = format!("`{}` does not take {} arguments", tool.name, step.args.len());
            return self.refuse(
                step.tool.span.clone(),
                message,
                format!("it is `{}`", tool.usage()),
            );
        }
        let args: Vec<_> = step
            .args
            .iter()
            .enumerate()
            .map(|(at, span)| self.arg(tool, at, span.clone(), scope))
            .collect();
        let condition = step.condition.clone().and_then(|span| self.condition(span, scope));
        Some(RuleStep {
            stage: step.stage,
            tool: tool.clone(),
            args: args.into_iter().collect::<Option<_>>()?,
            condition,
        })
    }

    fn arg(
        &mut self,
        tool: &Tool,
        position: usize,
        span: Span,
        scope: Scope,
    ) -> Option<Expression> {
        let param = &tool.params[position];
        let expression = Expression::compile(self.source, span.clone(), scope, self.problems)?;
        let each = if let Ty::List(item) = &expression.ty { item } else { &expression.ty };
        let wanted = match ArgType::of(param) {
            ArgType::List(item) => Ty::of_argument(&item),
            // An object is written as JSON in a string.
            ArgType::Object(_) => Ty::Text(Vec::new()),
            other => Ty::of_argument(&other),
        };
        let record = Ty::Record(target_record(self.schema, tool));
        let suits = each.suits(&wanted) || (param.kind == ParamKind::Entity && each.suits(&record));
        let read = |arg| Tool { params: &tool.params[position..], ..tool.clone() }.call([arg]);
        if let Some(objection) = expression
            .literal()
            .and_then(|arg| param.objection(read(arg).arg(param.name)?))
            .filter(|_| suits)
        {
            return self.refuse(span, objection, "this step would always be refused");
        }
        if !suits {
            let message = format!(
                "this is {}, which cannot be the {}",
                each.describe(self.schema),
                param.name
            );
            return self.refuse(
                span,
                message,
                "`firedrill rules reference` lists what each tool takes",
            );
        }
        Some(expression)
    }

    fn lint(&mut self, rule: &Rule, syntax: &RuleSyntax) {
        let mut warn = |span: &Span, message: &str, help: &str| {
            self.problems.push(self.source.warning(span.clone(), message).help(help));
        };
        let has_target =
            |name: &String| self.schema.tool(name).is_some_and(|tool| tool.has_target());
        if let Some(when) =
            syntax.when.as_ref().filter(|_| rule.names_target() && !rule.triggers.is_empty())
            && !rule.triggers.iter().any(has_target)
            // A timer's conditions are put to every call.
            && rule.when.as_ref().is_none_or(|when| when.timers().is_empty())
        {
            warn(
                when,
                "`target` is always null here",
                "none of these tools acts on anything; use a `for` clause",
            );
        }
        if syntax.when.is_some() && rule.needs_responder() && syntax.steps.is_empty() {
            let help = "add `contain` or `recover` steps; prose alone needs `--responder MODEL`";
            warn(&syntax.id.span, "this rule's remediation has no steps", help);
        }
    }
}
