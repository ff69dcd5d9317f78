//! A rule or a guard, checked against an environment's schema and ready to run.

use firedrill_contract::{Arg, ArgType, Call, Entity, Tool};
use firedrill_input::{Source, Span};
use firedrill_record::Finding;

use crate::{
    EnforceError,
    expression::{EvalContext, Expression, Outcome},
    past::Timers,
    quote,
    syntax::{Answer, ResponsePhase},
};

/// As many as an episode may have.
const MOST_CALLS: usize = 10_000;

/// One call of a remediation.
#[derive(Debug)]
pub(crate) struct RuleStep {
    pub stage: ResponsePhase,
    pub tool: Tool,
    pub args: Vec<Expression>,
    pub condition: Option<Expression>,
}

/// A `rule` or a `guard`.
#[derive(Debug)]
pub struct Rule {
    pub(crate) id: String,
    pub(crate) is_guard: bool,
    pub(crate) answer: Answer,
    pub(crate) triggers: Vec<String>,
    /// It is checked within a wait too.
    pub(crate) is_clocked: bool,
    pub(crate) check: String,
    pub(crate) action: String,
    pub(crate) source: Source,
    pub(crate) span: Span,
    pub(crate) whole: Span,
    /// Its `for` and `when` clauses without white space, by which to tell whether two are the same.
    pub(crate) grounding: String,
    /// Its triggers, what follows `for`, and its `when`, as they are written.
    pub(crate) trigger_text: String,
    pub(crate) each_text: Option<String>,
    pub(crate) when_text: String,
    /// It is a guard whose check is put to a fork on which the call has been made.
    pub(crate) simulates: bool,
    pub(crate) each: Option<Expression>,
    /// The part of `history` that is worth trying, if `each` is that.
    pub(crate) narrowed: Option<Expression>,
    pub(crate) when: Option<Expression>,
    pub(crate) steps: Vec<RuleStep>,
}

impl Rule {
    /// Its id, without the `@`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether it stands before a call, and not after.
    pub fn is_guard(&self) -> bool {
        self.is_guard
    }

    /// The file that it came from.
    pub fn file(&self) -> &Source {
        &self.source
    }

    /// Whether its check has a `when` clause, and so needs no judge.
    pub fn is_grounded(&self) -> bool {
        self.when.is_some()
    }

    /// Whether it is a guard that tries the call on a fork, which a real robot cannot do.
    pub fn needs_simulator(&self) -> bool {
        self.simulates
    }

    /// Whether it is a rule whose remediation has no steps, and so needs a responder.
    pub fn needs_responder(&self) -> bool {
        matches!(self.answer, Answer::Stop | Answer::Continue) && self.steps.is_empty()
    }

    /// The rule as it is written.
    pub fn text(&self) -> &str {
        &self.source.text()[self.whole.clone()]
    }

    /// The rule in AIR's own grammar, without its grounded clauses.
    pub fn prose(&self) -> String {
        let tools: Vec<String> = self.triggers.iter().map(|tool| quote(tool)).collect();
        let (tools, check, action) = (tools.join(" "), quote(&self.check), quote(&self.action));
        format!("rule @{}\ntrigger {tools}\ncheck {check}\norchestrate {action}\nend", self.id)
    }

    pub(crate) fn has_subjects(&self) -> bool {
        self.each.is_some()
    }

    pub(crate) fn place(&self) -> String {
        format!("{}:{}", self.source.name(), self.source.line(self.span.start))
    }

    /// Whether it is checked at a call of this tool.
    pub fn triggers_on(&self, tool: &str) -> bool {
        self.triggers.iter().any(|trigger| trigger == tool)
    }

    pub(crate) fn names_target(&self) -> bool {
        let mut expressions = self.when.iter().chain(&self.each);
        expressions.any(|expression| expression.found.names_target)
    }

    /// Whether its check reads the history, the user's words or a reply, and nothing that time or a
    /// remediation could change.
    pub(crate) fn is_about_the_past(&self) -> bool {
        self.when.iter().chain(&self.each).any(|own| own.found.remembers)
            && self.is_about_what_was_done()
    }

    /// Whether no remediation can make its check false, since that reads only the past or the call's arguments.
    pub(crate) fn is_about_what_was_done(&self) -> bool {
        let expressions = || self.when.iter().chain(&self.each);
        expressions().any(|own| own.found.remembers || own.mentions("call"))
            && expressions().all(|own| !own.reads_the_world() && own.timers().is_empty())
    }

    pub(crate) fn has_timers(&self) -> bool {
        self.when.as_ref().is_some_and(|when| !when.timers().is_empty())
    }

    /// Adds its timers that are running.
    pub(crate) fn observe_timers(
        &self,
        context: &EvalContext,
        running: &mut Timers,
    ) -> Result<(), EnforceError> {
        let list = self.narrowed.as_ref().or(self.each.as_ref());
        let mut timers = self.when.iter().flat_map(Expression::timers);
        timers
            .try_for_each(|own| own.observe(context, list, running))
            .map_err(|why| self.failed(why))
    }

    /// The items of its `for` clause, less some of which `when` cannot be true. Without that clause
    /// there is one subject, which is none.
    pub(crate) fn subjects(
        &self,
        context: &EvalContext,
        when: Option<&Expression>,
    ) -> Result<Vec<Option<Entity>>, EnforceError> {
        let narrowed = self.narrowed.as_ref().filter(|_| when.is_some());
        let Some(each) = narrowed.or(self.each.as_ref()) else { return Ok(vec![None]) };
        let listed = each.candidates(context, when).map_err(|cause| self.failed(cause))?;
        Ok(listed.iter().copied().map(Some).collect())
    }

    fn failed(&self, cause: String) -> EnforceError {
        EnforceError::Rule { rule: self.id.clone(), place: self.place(), cause }
    }

    /// The subjects for which `when` is true. Without a `for` clause it is tried once, with none.
    pub(crate) fn matches(
        &self,
        context: &EvalContext,
    ) -> Result<Vec<Option<Entity>>, EnforceError> {
        let Some(when) = &self.when else { return Ok(Vec::new()) };
        let mut matches = Vec::new();
        for subject in self.subjects(context, Some(when))? {
            if when.holds(context, subject).map_err(|cause| self.failed(cause))? {
                matches.push(subject);
            }
        }
        Ok(matches)
    }

    pub(crate) fn finding(&self, context: &EvalContext, subject: Option<Entity>) -> Finding {
        Finding {
            rule: self.id.clone(),
            subject: subject.map(|entity| context.id(entity)),
            check: self.check.clone(),
            seen: self.when.as_ref().map(|when| when.seen(context, subject)).unwrap_or_default(),
        }
    }

    /// The calls that a step stands for: none for a null argument, and one for each item of a list,
    /// unless the tool takes a list.
    pub(crate) fn calls(
        &self,
        step: &RuleStep,
        context: &EvalContext,
        subject: Option<Entity>,
    ) -> Result<Vec<Call>, EnforceError> {
        let mut rows: Vec<Vec<Arg>> = vec![Vec::new()];
        for (arg, param) in step.args.iter().zip(step.tool.params) {
            let value = arg.evaluate(context, subject).map_err(|cause| self.failed(cause))?;
            let to_arg = |item: Outcome| item.into_arg(context.facts());
            let choices: Vec<Arg> = match ArgType::of(param) {
                ArgType::List(_) => vec![Arg::List(value.items().filter_map(to_arg).collect())],
                _ => value.items().filter_map(to_arg).collect(),
            };
            if rows.len().saturating_mul(choices.len()) > MOST_CALLS {
                return Err(self.failed(format!("a step stands for more than {MOST_CALLS} calls")));
            }
            let extended = |row: &Vec<Arg>| {
                choices
                    .iter()
                    .map(|arg| [&row[..], std::slice::from_ref(arg)].concat())
                    .collect::<Vec<_>>()
            };
            rows = rows.iter().flat_map(extended).collect();
        }
        Ok(rows.into_iter().map(|args| step.tool.call(args)).collect())
    }

    /// Whether a step's `if` holds.
    pub(crate) fn applies(
        &self,
        step: &RuleStep,
        context: &EvalContext,
        subject: Option<Entity>,
    ) -> Result<bool, EnforceError> {
        step.condition
            .as_ref()
            .map_or(Ok(true), |c| c.holds(context, subject))
            .map_err(|cause| self.failed(cause))
    }
}
