//! Learned guards as the text of a rule file.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::{Schema, target_record};
use firedrill_input::{Diagnostics, Source};
use firedrill_record::LearnedGuard;

use super::Lesson;
use crate::{Rule, Rulebook, quote};

/// The `for` and `when` clauses.
fn grounding(each: Option<&String>, code: &str) -> String {
    let each = each.map(|each| format!("    for {each}\n")).unwrap_or_default();
    format!("{each}    when `{}`\n", if code.is_empty() { "true" } else { code })
}

/// One guard for several that differ only in their tool.
fn clauses(alike: &[&LearnedGuard]) -> String {
    let Some(first) = alike.first() else { return String::new() };
    let tools: Vec<&str> = alike.iter().map(|guard| guard.tool.as_str()).collect();
    let (codes, words): (Vec<&str>, Vec<&str>) =
        first.conditions.iter().map(|(code, words)| (&**code, &**words)).unzip();
    let when =
        if words.is_empty() { String::new() } else { format!(" when {}", words.join(" and ")) };
    let calls = format!("{}{when}", tools.join(" or "));
    let is_restated = words.concat().eq_ignore_ascii_case(first.prevents.trim_end_matches('.'));
    let reason = if is_restated {
        String::new()
    } else {
        format!(" That has led to this: {}", first.prevents)
    };
    let tried = |guard: &&LearnedGuard| {
        let tool = if alike.len() > 1 { format!("{}: ", guard.tool) } else { String::new() };
        Some(format!("tried {}\n", quote(&(tool + guard.tried.as_ref()?))))
    };
    format!(
        "before {}\ncheck {}\n{}block {}\n{}",
        tools.join(" "),
        quote(&format!("A call to {calls}.")),
        grounding(first.each.as_ref(), &codes.join(" && ")),
        quote(&format!("Do not call {calls}.{reason}")),
        alike.iter().filter_map(tried).collect::<String>(),
    )
}

fn write(guards: &[LearnedGuard], schema: &Schema, origin: Option<&str>) -> Vec<String> {
    // `target` can be of only one type of record.
    let record =
        |guard: &LearnedGuard| schema.tool(&guard.tool).map(|tool| target_record(schema, tool));
    let mut groups: Vec<Vec<&LearnedGuard>> = Vec::new();
    for guard in guards {
        match groups.iter_mut().find(|group| {
            group[0].conditions == guard.conditions && record(group[0]) == record(guard)
        }) {
            Some(group) => group.push(guard),
            None => groups.push(vec![guard]),
        }
    }
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    let block = |alike: &Vec<&LearnedGuard>| {
        let tools: Vec<&str> = alike.iter().map(|guard| guard.tool.as_str()).collect();
        let name = format!("{}_by_{}", alike[0].rule.trim_start_matches('_'), tools.join("_or_"));
        let number = *uses.entry(name.clone()).and_modify(|number| *number += 1).or_insert(1);
        let suffix = if number > 1 { format!("_{number}") } else { String::new() };
        let origin = origin
            .map(|tasks| format!("origin {}\n", quote(&format!("@{} in {tasks}", alike[0].rule))));
        format!("guard @no_{name}{suffix}\n{}{}end\n", clauses(alike), origin.unwrap_or_default())
    };
    groups.iter().map(block).collect()
}

/// Guards by way of the text that users will load. There are none if that does not load.
pub(super) fn compile_all(guards: &[LearnedGuard], schema: &Arc<Schema>) -> Option<Rulebook> {
    let mut problems = Diagnostics::default();
    let source = Source::new("learned.air", &write(guards, schema, None).join("\n"));
    let book = Rulebook::read(schema, &[source], &mut problems);
    (!problems.has_errors()).then_some(book)
}

pub(super) fn compile(guard: &LearnedGuard, schema: &Arc<Schema>) -> Option<Rulebook> {
    compile_all(std::slice::from_ref(guard), schema)
}

impl Lesson {
    /// Its guards, each as a block of a rule file. `tasks` names those that taught it.
    pub fn guard_texts(&self, schema: &Schema, tasks: &str) -> Vec<String> {
        write(&self.guards, schema, Some(tasks))
    }
}

impl Rule {
    /// A guard that tries each of the rule's triggers on a fork, and blocks it if the rule would fire.
    pub fn as_look_ahead_guard(&self) -> Option<String> {
        self.is_grounded().then(|| {
            format!(
                "guard @foresee_{}\nbefore {}\ncheck {}\nsimulate\n{}block {}\nend\n",
                self.id.trim_start_matches('_'),
                self.trigger_text,
                quote(&self.check),
                grounding(self.each_text.as_ref(), &self.when_text),
                quote(&format!("In a simulation, this call led to this: {}", self.check)),
            )
        })
    }
}
