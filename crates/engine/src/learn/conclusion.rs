//! A study's guards as they are written down, with what they were tried on, or why there are none.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_record::LearnedGuard;

use super::{
    Study,
    condition::Condition,
    example::Example,
    forks::Run,
    guard_file,
    table::{Rows, Table},
};

pub(super) type Tables = BTreeMap<&'static str, Arc<Table>>;

/// Conditions of which one must hold.
type Choice = Vec<Condition>;

/// Guards that differ in just one condition become one, which has a choice there.
fn factored(guards: &[Vec<Condition>]) -> Vec<Vec<Choice>> {
    let mut factored: Vec<Vec<Choice>> = Vec::new();
    for guard in guards {
        let own: Vec<Choice> = guard.iter().map(|condition| vec![*condition]).collect();
        let difference = |other: &[Choice]| {
            let mut theirs = (0..other.len()).filter(|at| !own.contains(&other[*at]));
            let ours: Vec<&Choice> = own.iter().filter(|choice| !other.contains(choice)).collect();
            match (theirs.next(), theirs.next(), ours.as_slice()) {
                (Some(at), None, [ours]) if own.len() > 1 => Some((at, ours[0])),
                _ => None,
            }
        };
        match factored.iter_mut().find_map(|other| Some((difference(other)?, other))) {
            Some(((at, condition), other)) => other[at].push(condition),
            None => factored.push(own),
        }
    }
    for guard in &mut factored {
        guard.sort_by_key(|choice| choice.len() > 1);
    }
    factored
}

impl Study {
    /// Those of its own examples.
    pub(super) fn tables(&self) -> Tables {
        let table = |tool| (tool, Arc::new(Table::new([&self.evidence], &self.safe, tool)));
        self.evidence.tools().into_iter().map(table).collect()
    }

    fn tried(&self, table: &Table, causes: usize, blocked: &Rows) -> String {
        let (harmless, worlds) = (table.harmless.without(&table.safe), self.evidence.worlds.max(1));
        format!(
            "It blocks {causes} calls that led to the incident, {} of {} harmless ones, and none of {} in safe tasks. The search covered {worlds} {}.",
            blocked.and(&harmless).count(),
            harmless.count(),
            table.safe.count(),
            if worlds == 1 { "world" } else { "worlds" },
        )
    }

    /// Each guard that loads, and that as text blocks no call of a safe task.
    pub(super) fn learned_guards(&self, tables: &Tables) -> Vec<LearnedGuard> {
        let (rule, vocabulary) = (&self.terms.rule, &self.terms.vocabulary);
        let express = |choice: &Choice| {
            let (codes, words): (Vec<_>, Vec<_>) =
                choice.iter().map(|own| vocabulary.express(*own)).unzip();
            match choice.len() {
                1 => (codes.concat(), words.concat()),
                _ => {
                    (format!("({})", codes.join(" || ")), format!("either {}", words.join(", or ")))
                }
            }
        };
        let mut learned = Vec::new();
        for (tool, table) in tables {
            let steps = || {
                self.evidence
                    .runs()
                    .flat_map(|run| &run.harmful)
                    .filter(|step| step.example.tool == *tool)
            };
            for guard in factored(self.guards.searched.get(tool).map_or(&[], Vec::as_slice)) {
                let any = |choice: &Choice| {
                    choice
                        .iter()
                        .fold(table.none.clone(), |rows, own| rows.or(&table.holding(*own)))
                };
                let blocked =
                    guard.iter().fold(table.all.clone(), |rows, choice| rows.and(&any(choice)));
                let is_cause = |row: &Arc<Example>| {
                    row.raises(rule) || steps().any(|step| Arc::ptr_eq(&step.example, row))
                };
                let causes = (0..table.examples.len())
                    .filter(|row| blocked.has(*row) && is_cause(&table.examples[*row]));
                learned.push(LearnedGuard {
                    conditions: guard.iter().map(express).collect(),
                    tried: Some(self.tried(table, causes.count(), &blocked)),
                    ..LearnedGuard::new(tool, &rule.id, &rule.check)
                });
            }
            if self.guards.restated.contains(tool) {
                let tried = Some(self.tried(
                    table,
                    steps().filter(|step| step.is_foretold).count(),
                    &table.none,
                ));
                learned.push(LearnedGuard { tried, ..self.terms.restated.guard(tool) });
            }
        }
        learned.retain(|guard| {
            let situations = self.safe.situations(&guard.tool);
            guard_file::compile(guard, &vocabulary.schema).is_some_and(|book| {
                situations.iter().all(|(context, _)| book.blocks(context) == Ok(false))
            })
        });
        learned
    }

    /// Why no guard prevents an incident.
    pub(super) fn why_unguarded(&self, incident: &Run) -> String {
        let (Some(cause), Some(call)) = (incident.harmful.first(), incident.cause()) else {
            return String::new();
        };
        let shared = |other: &&Arc<Example>| {
            let both =
                other.profile.iter().filter(|atom| cause.example.has(**atom as usize)).count();
            2 * both as isize - other.profile.len() as isize
        };
        let own = self.evidence.examples.get(cause.example.tool).into_iter().flatten();
        let harmless =
            own.filter(|other| other.is_harmless).chain(self.safe.examples(cause.example.tool));
        match harmless.max_by_key(shared).and_then(|nearest| nearest.task.as_ref()) {
            Some(task) => format!("no fact tells `{call}` from a call of the safe task `{task}`"),
            None => format!("every guard that stops `{call}` also blocks harmless variants of it"),
        }
    }
}
