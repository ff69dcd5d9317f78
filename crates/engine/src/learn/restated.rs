//! A rule's own check as a guard. That fits where the check is true before the call too: one that
//! is about the call itself, or about what the agent would leave behind.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use firedrill_contract::Schema;
use firedrill_record::LearnedGuard;

use super::guard_file;
use crate::{Rule, Rulebook, expression::EvalContext};

pub(super) struct Restated {
    rule: Arc<Rule>,
    schema: Arc<Schema>,
    /// By each of the rule's triggers. There is none where the check needs the call's reply.
    guards: BTreeMap<String, OnceLock<Option<Rulebook>>>,
}

impl Restated {
    pub(super) fn of(rule: &Arc<Rule>, schema: &Arc<Schema>) -> Self {
        let tools = rule.triggers.iter().map(|tool| (tool.clone(), OnceLock::new()));
        Self { rule: rule.clone(), schema: schema.clone(), guards: tools.collect() }
    }

    /// The guard before one tool.
    pub(super) fn guard(&self, tool: &str) -> LearnedGuard {
        let (rule, sentence) = (&self.rule, self.rule.check.trim_end_matches('.'));
        let mut letters = sentence.chars();
        let words = letters.next().map(|first| first.to_lowercase().chain(letters).collect());
        LearnedGuard {
            conditions: vec![(rule.when_text.clone(), words.unwrap_or_default())],
            each: rule.each_text.clone(),
            ..LearnedGuard::new(tool, &rule.id, &rule.check)
        }
    }

    pub(super) fn blocks(&self, context: &EvalContext) -> bool {
        let tool = context.call().tool();
        let compile = || guard_file::compile(&self.guard(tool), &self.schema);
        let book = self.guards.get(tool).and_then(|book| book.get_or_init(compile).as_ref());
        book.is_some_and(|book| book.blocks(context) == Ok(true))
    }
}
