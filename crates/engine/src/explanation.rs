//! Why a rule did or did not fire at one of the agent's calls.

use firedrill_contract::{Call, Environment};
use serde::Serialize;

use crate::{EnforceError, Enforcer, Part, Rule, expression::EvalContext};

/// The most subjects that are shown for one rule.
const MOST_SHOWN: usize = 5;

/// What became of a rule at a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Firing {
    /// Its check was made, and was true.
    Fired,
    /// Its check was made, and was false.
    Quiet,
    /// The call's tool is not among its triggers.
    NotTriggered,
    /// The call did not run, so nothing was checked after it.
    NotRun,
    /// It has no `when`, so only a judge can say.
    Prose,
    /// Its check could not be evaluated.
    Failed,
}

/// One rule at one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The rule's id.
    pub rule: String,
    /// Its file and line.
    pub place: String,
    /// What became of it.
    pub firing: Firing,
    /// How many items its `for` clause went over, if it has one.
    pub items: Option<usize>,
    /// Its `when`, for each item of which that is true, or else for the one that comes nearest.
    pub checks: Vec<(Option<String>, Part)>,
}

impl Rule {
    fn explain(&self, context: &EvalContext, has_run: bool, item: Option<&str>) -> Explanation {
        // The types of `call` and `target` are known only for the rule's own tools.
        let fits = self.triggers_on(context.call().tool()) || !self.names_target();
        let found = if fits { self.matches(context) } else { Ok(Vec::new()) };
        let firing = match &found {
            _ if !self.triggers_on(context.call().tool()) => Firing::NotTriggered,
            _ if !has_run && !self.is_guard => Firing::NotRun,
            _ if !self.is_grounded() => Firing::Prose,
            Err(_) => Firing::Failed,
            Ok(found) if found.is_empty() => Firing::Quiet,
            Ok(_) => Firing::Fired,
        };
        let all = fits.then(|| self.subjects(context, None).ok()).flatten().unwrap_or_default();
        let mut checks = Vec::new();
        if let Some(when) = self.when.as_ref().filter(|_| fits) {
            let is_asked_for = |subject: &&Option<_>| {
                let id = subject.map(|own| context.id(own));
                id.zip(item).is_some_and(|(id, item)| firedrill_contract::mentions(&id, item))
            };
            let mut shown: Vec<_> = match item.filter(|_| self.has_subjects()) {
                Some(_) => all.iter().filter(is_asked_for).copied().collect(),
                None => found.unwrap_or_default(),
            };
            if shown.is_empty() && (item.is_none() || !self.has_subjects()) {
                shown.extend(all.iter().rev().max_by_key(|own| when.nearness(context, **own)));
            }
            let check =
                |own: Option<_>| (own.map(|own| context.id(own)), when.explain(context, own));
            checks = shown.into_iter().take(MOST_SHOWN).map(check).collect();
        }
        let items = (fits && self.has_subjects()).then_some(all.len());
        Explanation { rule: self.id.clone(), place: self.place(), firing, items, checks }
    }
}

impl Enforcer {
    /// Explains the guards, for a call that is about to be made. `item` picks the subjects to show.
    pub fn explain_guards(
        &self,
        world: &mut dyn Environment,
        call: &Call,
        item: Option<&str>,
    ) -> Result<Vec<Explanation>, EnforceError> {
        let context = EvalContext::next(&self.book.schema, world, &self.past, call)?;
        let guards = self.book.iter().filter(|rule| rule.is_guard);
        let simulates = self.book.iter().any(|own| own.simulates && own.triggers_on(call.tool()));
        let foreseen = if simulates { self.foresee(world, &context)? } else { None };
        let explain = |guard: &Rule| match foreseen.as_ref().filter(|_| guard.simulates) {
            Some(after) => guard.explain(after, true, item),
            None => guard.explain(&context, false, item),
        };
        Ok(guards.map(explain).collect())
    }

    /// Explains the rules, after a call that has just run or else in place of one that has not.
    pub fn explain_rules(
        &self,
        world: &mut dyn Environment,
        unmade: Option<&Call>,
        item: Option<&str>,
    ) -> Result<Vec<Explanation>, EnforceError> {
        let context = match (unmade, self.turns.last()) {
            (Some(call), _) => EvalContext::next(&self.book.schema, world, &self.past, call)?,
            (None, Some(turn)) => turn.context.after(world, &self.past)?,
            (None, None) => return Ok(Vec::new()),
        };
        let rules = self.book.iter().filter(|rule| !rule.is_guard);
        Ok(rules.map(|rule| rule.explain(&context, unmade.is_none(), item)).collect())
    }
}
