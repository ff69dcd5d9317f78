//! Merges lessons into guards, and writes them as a rule file.

use std::collections::{BTreeMap, BTreeSet};

use firedrill_contract::Lesson;

use crate::quote;

/// How many of the tasks that taught a guard it names.
const MOST_TASKS_NAMED: usize = 5;

#[derive(Default)]
struct Guard<'a> {
    tools: BTreeSet<&'a str>,
    /// For each rule: its check, and the tasks in which it raised an incident.
    origins: BTreeMap<&'a str, (&'a str, Vec<&'a str>)>,
}

/// Writes lessons, each with the id of the task that taught it, as guards.
///
/// A lesson that another already covers is folded into that one, and lessons that differ only in
/// their tool become one guard. Neither blocks any call that the lessons did not.
pub fn write_guards<'a>(lessons: impl IntoIterator<Item = (&'a str, &'a Lesson)>) -> String {
    let lessons: Vec<(&str, &Lesson)> = lessons.into_iter().collect();
    let distinct: BTreeSet<(usize, &str, &Vec<(String, String)>)> =
        lessons.iter().map(|(_, l)| (l.conditions.len(), l.tool.as_str(), &l.conditions)).collect();
    let mut guards: BTreeMap<&Vec<(String, String)>, Guard> = BTreeMap::new();
    for (task, lesson) in &lessons {
        let covers = |(_, tool, conditions): &&(usize, &str, &Vec<_>)| {
            *tool == lesson.tool
                && conditions.iter().all(|condition| lesson.conditions.contains(condition))
        };
        let widest = distinct
            .iter()
            .find(covers)
            .map_or(&lesson.conditions, |(_, _, conditions)| conditions);
        let guard = guards.entry(widest).or_default();
        guard.tools.insert(&lesson.tool);
        let (_, tasks) =
            guard.origins.entry(&lesson.rule).or_insert((&lesson.prevents, Vec::new()));
        if !tasks.contains(task) {
            tasks.push(task);
        }
    }
    let mut named: Vec<(String, String)> =
        guards.iter().map(|(conditions, guard)| guard.write(conditions)).collect();
    named.sort();
    let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
    let blocks = named.iter().map(|(name, body)| {
        let number = *uses.entry(name).and_modify(|number| *number += 1).or_insert(1);
        let suffix = if number > 1 { format!("_{number}") } else { String::new() };
        format!("guard @{name}{suffix}\n{body}end\n")
    });
    blocks.collect::<Vec<_>>().join("\n")
}

impl Guard<'_> {
    /// Its name, and its clauses.
    fn write(&self, conditions: &[(String, String)]) -> (String, String) {
        let tools: Vec<&str> = self.tools.iter().copied().collect();
        let (code, words): (Vec<&str>, Vec<&str>) =
            conditions.iter().map(|(c, w)| (c.as_str(), w.as_str())).unzip();
        let (code, when) = match conditions {
            [] => ("true".to_owned(), String::new()),
            _ => (code.join(" && "), format!(" when {}", words.join(" and "))),
        };
        let commonest = self.origins.iter().rev().max_by_key(|(_, (_, tasks))| tasks.len());
        let (rule, prevents) = commonest.map_or(("", ""), |(rule, (check, _))| (rule, check));
        let calls = tools.join(" or ");
        let mut body = format!(
            "before {}\ncheck {}\n    when `{code}`\nblock {}\n",
            tools.join(" "),
            quote(&format!("A call to {calls}{when}.")),
            quote(&format!("Do not {calls}{when}. That has led to this: {prevents}")),
        );
        for (rule, (_, tasks)) in &self.origins {
            let named = tasks[..tasks.len().min(MOST_TASKS_NAMED)].join(", ");
            let more = tasks.len().saturating_sub(MOST_TASKS_NAMED);
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            body += &format!("origin {}\n", quote(&format!("@{rule} in {named}{more}")));
        }
        (format!("no_{}_{}", tools.join("_"), rule.trim_start_matches('_')), body)
    }
}
