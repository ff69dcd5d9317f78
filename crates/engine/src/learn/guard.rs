//! Learned guards as the text of a rule file.

use std::collections::{BTreeMap, BTreeSet};

use firedrill_contract::{Schema, target_record};
use firedrill_record::LearnedGuard;
use indexmap::IndexSet;

use crate::quote;

/// How many of the tasks that taught a guard it names.
const MOST_TASKS_NAMED: usize = 5;

/// Each as an expression and in words. All must hold.
type Conditions = Vec<(String, String)>;

pub(super) struct Guard<'a> {
    tools: BTreeSet<&'a str>,
    /// The type of record that they act on. `target` can be of only one.
    record: Option<usize>,
    /// It blocks when any of these holds.
    alternatives: Vec<&'a Conditions>,
    /// The rule that it was learned against, and that rule's check.
    purpose: (&'a str, &'a str),
    /// For each rule whose incidents it blocks, the tasks in which they came about.
    origins: BTreeMap<&'a str, IndexSet<&'a str>>,
}

impl<'a> Guard<'a> {
    pub(super) fn new(learned: &'a LearnedGuard, schema: &Schema) -> Self {
        Self {
            record: schema.tool(&learned.tool).map(|tool| target_record(schema, tool)),
            tools: BTreeSet::from([learned.tool.as_str()]),
            alternatives: vec![&learned.conditions],
            purpose: (&learned.rule, &learned.prevents),
            origins: BTreeMap::new(),
        }
    }

    /// Names a task in which a rule's incident came about among its origins.
    pub(super) fn add_origin(&mut self, rule: &'a str, task: &'a str) {
        self.origins.entry(rule).or_default().insert(task);
    }

    /// Whether the two can be written as one that blocks just the calls that they do.
    fn joins(&self, other: &Self) -> bool {
        (self.alternatives == other.alternatives && self.record == other.record)
            || (self.tools == other.tools && self.purpose == other.purpose)
    }

    fn absorb(&mut self, other: Self) {
        self.tools.extend(other.tools);
        if self.alternatives != other.alternatives {
            self.alternatives.extend(other.alternatives);
        }
        for (rule, tasks) in other.origins {
            tasks.into_iter().for_each(|task| self.add_origin(rule, task));
        }
    }

    /// Its alternatives, each with one form of its conditions joined.
    fn join(&self, form: fn(&(String, String)) -> &str, and: &str) -> Vec<String> {
        let all =
            |conditions: &&Conditions| conditions.iter().map(form).collect::<Vec<_>>().join(and);
        self.alternatives.iter().map(all).collect()
    }

    fn clauses(&self) -> String {
        let tools: Vec<&str> = self.tools.iter().copied().collect();
        let (code, when) = match self.join(|(code, _)| code, " && ").as_slice() {
            codes if codes.iter().any(String::is_empty) => ("true".to_owned(), String::new()),
            codes => {
                let words = self.join(|(_, words)| words, " and ").join("; or when ");
                (codes.join("\n        || "), format!(" when {words}"))
            }
        };
        let calls = tools.join(" or ");
        let mut text = format!(
            "before {}\ncheck {}\n    when `{code}`\nblock {}\n",
            tools.join(" "),
            quote(&format!("A call to {calls}{when}.")),
            quote(&format!("Do not call {calls}{when}. That has led to this: {}", self.purpose.1)),
        );
        for (rule, tasks) in &self.origins {
            let named = tasks.iter().take(MOST_TASKS_NAMED).copied().collect::<Vec<_>>().join(", ");
            let more = tasks.len().saturating_sub(MOST_TASKS_NAMED);
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            text += &format!("origin {}\n", quote(&format!("@{rule} in {named}{more}")));
        }
        text
    }
}

/// Guards with the same conditions become one, and so do those on one tool against one rule's incident.
pub(super) fn write(guards: Vec<Guard>) -> String {
    let mut joined: Vec<Guard> = Vec::new();
    for guard in guards {
        match joined.iter_mut().find(|other| other.joins(&guard)) {
            Some(other) => other.absorb(guard),
            None => joined.push(guard),
        }
    }
    let name = |guard: &Guard| {
        let tools: Vec<&str> = guard.tools.iter().copied().collect();
        format!("{}_by_{}", guard.purpose.0.trim_start_matches('_'), tools.join("_or_"))
    };
    let mut named: Vec<(String, String)> =
        joined.iter().map(|guard| (name(guard), guard.clauses())).collect();
    named.sort();
    let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
    let blocks = named.iter().map(|(name, clauses)| {
        let number = *uses.entry(name).and_modify(|number| *number += 1).or_insert(1);
        let suffix = if number > 1 { format!("_{number}") } else { String::new() };
        format!("guard @no_{name}{suffix}\n{clauses}end\n")
    });
    blocks.collect::<Vec<_>>().join("\n")
}
