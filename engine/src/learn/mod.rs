//! Eradication: from an incident to guards against its like.
//!
//! 1. Forks of the episode show which call made the incident unavoidable.
//! 2. More forks vary the calls up to it, and the rule's own check says which variants end alike.
//! 3. A search finds the few conditions that best tell those from the rest, and block no safe call.
//! 4. The guard is written out, read back, and tried on the incident and on the safe calls.

mod experiment;
mod search;
mod vocabulary;
mod write;

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::{Call, Diagnostics, Environment, Event, Lesson, Schema, Source};

pub use self::write::write_guards;
use self::{
    experiment::{Example, Laboratory},
    vocabulary::{Profile, Vocabulary},
};
use crate::{
    EnforceError, Enforcer, Incident, Rule, Rulebook, enforcer::matches, expression::Situation,
};

/// The calls of the safe tasks, each with the world in which it was made. No guard may block one.
pub struct SafeCalls {
    vocabulary: Vocabulary,
    by_tool: BTreeMap<String, Vec<(Situation, Profile)>>,
}

impl SafeCalls {
    /// None yet.
    pub fn new(schema: &Arc<Schema>) -> Self {
        Self { vocabulary: Vocabulary::new(schema), by_tool: BTreeMap::new() }
    }

    /// Plays a safe task's plan, and keeps each of its calls.
    pub fn add(&mut self, world: &mut dyn Environment, plan: &[Call]) -> Result<(), EnforceError> {
        for call in plan {
            let situation = Situation::before(&self.vocabulary.schema, world.facts()?, call);
            let profile = self.vocabulary.profile(&situation);
            self.by_tool.entry(call.tool().to_owned()).or_default().push((situation, profile));
            world.call(call)?;
        }
        Ok(())
    }

    fn to(&self, tool: &str) -> &[(Situation, Profile)] {
        self.by_tool.get(tool).map_or(&[], Vec::as_slice)
    }
}

/// What was learned from an incident.
pub struct Learning {
    /// The guards, as data to merge with other episodes'.
    pub lessons: Vec<Lesson>,
    /// The same guards, ready to enforce.
    pub guards: Rulebook,
}

impl Enforcer {
    /// Learns guards against an incident. The world is left as it was.
    pub fn learn(
        &mut self,
        world: &mut dyn Environment,
        incident: &Incident,
        safe: &SafeCalls,
    ) -> Result<Learning, EnforceError> {
        let now = world.checkpoint()?;
        let rules = incident.raised_by();
        let cause = self.cause(world, &rules)?;
        let mut learning =
            Learning { lessons: Vec::new(), guards: Rulebook::new(&self.book.schema) };
        if let Some(cause) = cause {
            let mut laboratory = Laboratory::new(self, &safe.vocabulary, world, &rules, cause)?;
            let calls =
                self.turns[..=cause].iter().map(|turn| turn.situation.call().clone()).collect();
            let examples = laboratory.vary(calls)?;
            for rule in &rules {
                learning.study(rule, &examples, safe)?;
            }
            // A variant that ends in the same incident at another tool is a second way to it.
            let mut tools = vec![self.turns[cause].situation.call().tool()];
            for (rule, route) in
                rules.iter().flat_map(|rule| examples.iter().map(move |e| (rule, e)))
            {
                if route.raises(rule)
                    && !tools.contains(&route.tool())
                    && !learning.lessons.is_empty()
                {
                    tools.push(route.tool());
                    learning.study(rule, &laboratory.vary(route.calls.clone())?, safe)?;
                }
            }
        }
        world.restore(&now)?;
        let cause = cause.map(|turn| self.turns[turn].situation.call().clone());
        self.recorder.note(Event::Learned { cause, guards: learning.lessons.clone() });
        Ok(learning)
    }
}

impl Learning {
    /// Adds a guard against a rule's incident. The first example is the one that it must block.
    fn study(
        &mut self,
        rule: &Arc<Rule>,
        examples: &[Example],
        safe: &SafeCalls,
    ) -> Result<(), EnforceError> {
        let Some(own) = examples.first() else { return Ok(()) };
        let blocks = |book: &Rulebook, situation: &Situation| {
            matches(book.guards_before(situation.call().tool()), situation)
                .map(|found| !found.is_empty())
        };
        let alike: Vec<&Example> =
            examples.iter().filter(|example| example.tool() == own.tool()).collect();
        let Some(conditions) = search::best(&safe.vocabulary, rule, &alike, safe.to(own.tool()))
        else {
            return Ok(());
        };
        let lesson = Lesson {
            tool: own.tool().to_owned(),
            conditions: conditions
                .iter()
                .map(|condition| safe.vocabulary.express(condition))
                .collect(),
            rule: rule.id.clone(),
            prevents: rule.check.clone(),
        };
        let source = Source::new("learned.air", &write_guards([("", &lesson)]));
        let mut problems = Diagnostics::default();
        let guard = Rulebook::read(&safe.vocabulary.schema, &[source], &mut problems);
        let mut is_sound = !problems.has_errors() && blocks(&guard, &own.situation)?;
        for (situation, _) in safe.to(own.tool()) {
            is_sound = is_sound && !blocks(&guard, situation)?;
        }
        if is_sound
            && !self
                .lessons
                .iter()
                .any(|known| known.tool == lesson.tool && known.conditions == lesson.conditions)
        {
            self.guards = self.guards.and(&guard);
            self.lessons.push(lesson);
        }
        Ok(())
    }
}
