//! Calls whose outcome is known, and above all those of the safe tasks.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::{Call, Environment};

use super::vocabulary::{Profile, Vocabulary};
use crate::{
    EnforceError, Past, Rule, Rulebook, enforcer::matches, expression::EvalContext, syntax::Answer,
};

const CALLS_FOR_A_SELDOM_ONE: usize = 80;

/// A call in its situation, and what came of it.
pub(super) struct Example {
    pub tool: &'static str,
    pub profile: Profile,
    /// The rules whose checks it made true.
    pub raised: Vec<Arc<Rule>>,
    /// A guard should let it pass.
    pub is_harmless: bool,
    /// The safe task that makes it. No guard may block such a call.
    pub task: Option<Arc<str>>,
}

impl Example {
    pub(super) fn has(&self, atom: usize) -> bool {
        self.profile.binary_search(&(atom as u32)).is_ok()
    }

    pub(super) fn raises(&self, rule: &Arc<Rule>) -> bool {
        self.raised.iter().any(|raised| Arc::ptr_eq(raised, rule))
    }
}

/// The rules that a call to a tool can raise an incident with.
pub(super) fn stopping(book: &Rulebook, tool: &str) -> Vec<Arc<Rule>> {
    book.triggered_by(tool).iter().filter(|rule| rule.answer != Answer::Log).cloned().collect()
}

/// The calls of the safe tasks. No guard may block one.
#[derive(Clone)]
pub struct SafeCalls {
    pub(super) vocabulary: Arc<Vocabulary>,
    /// The plans of the tasks as they are written.
    pub(super) plans: Vec<Vec<Call>>,
    /// Their calls, by tool, each with the world in which it was made.
    situations: BTreeMap<&'static str, Vec<(EvalContext, Arc<str>)>>,
    examples: BTreeMap<&'static str, Vec<Arc<Example>>>,
}

/// The calls of one safe task in other circumstances than its own.
#[derive(Default)]
pub struct SafeElsewhere(Vec<Arc<Example>>);

impl SafeCalls {
    /// None yet. Guards will be in the terms of these rules.
    pub fn new(book: &Rulebook) -> Self {
        let (plans, situations, examples) = Default::default();
        Self { vocabulary: Arc::new(Vocabulary::new(book)), plans, situations, examples }
    }

    fn example(&self, context: &EvalContext, task: &Arc<str>) -> Option<Arc<Example>> {
        let tool = self.vocabulary.schema.tool(context.call().tool())?.name;
        let (profile, task) = (self.vocabulary.profile(context), Some(task.clone()));
        Some(Arc::new(Example { tool, profile, raised: Vec::new(), is_harmless: true, task }))
    }

    /// Plays a safe task's plan, and keeps each of its calls.
    pub fn add(
        &mut self,
        world: &mut dyn Environment,
        (id, instruction): (&str, &str),
        plan: &[Call],
    ) -> Result<(), EnforceError> {
        let (mut past, id) = (Past::default(), Arc::from(id));
        past.hear(instruction);
        for call in plan {
            let context = EvalContext::next(&self.vocabulary.schema, world, &past, call)?;
            past = context.past_with(&world.call(call)?, world.now());
            if let Some(example) = self.example(&context, &id) {
                self.situations.entry(example.tool).or_default().push((context, id.clone()));
                self.examples.entry(example.tool).or_default().push(example);
            }
        }
        self.plans.push(plan.to_vec());
        Ok(())
    }

    /// Plays a safe task's plan in another world. It counts there only if every call runs, and no
    /// rule fires.
    pub fn try_elsewhere(
        &self,
        book: &Rulebook,
        world: &mut dyn Environment,
        (id, instruction): (&str, &str),
        plan: &[Call],
    ) -> Result<SafeElsewhere, EnforceError> {
        let (mut past, mut situations, id) = (Past::default(), Vec::new(), Arc::from(id));
        past.hear(instruction);
        for call in plan {
            let context = EvalContext::next(&book.schema, world, &past, call)?;
            let reply = world.call(call)?;
            past = book.past_after(&context, &reply, world)?;
            let fired = matches(&stopping(book, call.tool()), &context.after(world, &past)?);
            if !reply.ran() || !fired.is_ok_and(|fired| fired.is_empty()) {
                return Ok(SafeElsewhere::default());
            }
            situations.push(context);
        }
        Ok(SafeElsewhere(situations.iter().filter_map(|own| self.example(own, &id)).collect()))
    }

    /// Takes in what [`try_elsewhere`](Self::try_elsewhere) found.
    pub fn extend(&mut self, more: SafeElsewhere) {
        more.0
            .into_iter()
            .for_each(|example| self.examples.entry(example.tool).or_default().push(example));
    }

    pub(super) fn situations(&self, tool: &str) -> &[(EvalContext, Arc<str>)] {
        self.situations.get(tool).map_or(&[], Vec::as_slice)
    }

    /// Whether fewer than one in [`CALLS_FOR_A_SELDOM_ONE`] of them are to a tool.
    pub(super) fn seldom_use(&self, tool: &str) -> bool {
        self.situations(tool).len() * CALLS_FOR_A_SELDOM_ONE
            < self.situations.values().map(Vec::len).sum()
    }

    pub(super) fn examples(&self, tool: &str) -> &[Arc<Example>] {
        self.examples.get(tool).map_or(&[], Vec::as_slice)
    }
}
