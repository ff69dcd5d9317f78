//! How the facts of a world differ between two moments.

use std::collections::BTreeMap;

use firedrill_contract::{Entity, Facts, Schema, Value};

/// A number has changed if it has moved by this share. Everything cools and dries a little.
const NOTICEABLE: f64 = 0.05;
const MOST_LETTERS: usize = 90;
/// Of a record that is new, this many facts are told.
const MOST_INTRODUCED: usize = 3;

/// One fact that differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The id of the record that it is a fact of, or nothing for a global fact.
    pub subject: String,
    /// Its name in a rule. For a record that has come or gone, the list that it is or was in.
    pub fact: &'static str,
    /// Its value before, if it had one.
    pub from: Option<String>,
    /// Its value after, if it has one.
    pub to: Option<String>,
}

/// Compares the global facts, and the facts of the records that those name. `unsaid` are the names
/// of facts to leave out.
pub fn changes(schema: &Schema, old: &dyn Facts, new: &dyn Facts, unsaid: &[&str]) -> Vec<Change> {
    let is_said = |name: &str| !unsaid.contains(&name);
    let globals = || schema.globals.iter().enumerate().filter(|(_, field)| is_said(field.name));
    // Each with the name of the first list that has it.
    let records = |facts: &dyn Facts| {
        let mut records: BTreeMap<(usize, String), (Entity, &'static str)> = BTreeMap::new();
        let mut values: Vec<_> =
            globals().map(|(at, field)| (field.name, facts.global(at))).collect();
        values.sort_by_key(|(_, value)| !matches!(value, Value::List(_)));
        for (name, value) in values {
            for item in if let Value::List(items) = value { items } else { vec![value] } {
                if let Value::Entity(entity) = item {
                    records
                        .entry((entity.record, facts.id(entity).to_owned()))
                        .or_insert((entity, name));
                }
            }
        }
        records
    };
    let compare = |subject: &str, fact, before: Value, after: Value| {
        let is_same = match (&before, &after) {
            (Value::Number(a), Value::Number(b)) => {
                (a - b).abs() <= NOTICEABLE * a.abs().max(b.abs())
            }
            (Value::Entity(a), Value::Entity(b)) => old.id(*a) == new.id(*b),
            _ => before == after,
        };
        let (from, to) = (!is_same).then(|| (written(old, &before), written(new, &after)))?;
        let subject = subject.to_owned();
        (from != to).then_some(Change { subject, fact, from: Some(from), to: Some(to) })
    };
    let fields = |entity: Entity| {
        schema.fields(entity.record).iter().enumerate().filter(|(_, field)| is_said(field.name))
    };
    let introduce = |facts: &dyn Facts, entity: Entity| {
        let told = fields(entity).filter_map(|(position, field)| {
            let value = facts.field(entity, position);
            let text = matches!(value, Value::Text(_)).then(|| written(facts, &value))?;
            let is_news =
                text != "none" && !facts.id(entity).starts_with(text.trim_end_matches('…'));
            is_news.then(|| format!("{}: {text}", field.name))
        });
        told.take(MOST_INTRODUCED).collect::<Vec<_>>().join(", ")
    };

    let mut found = Vec::new();
    for (position, field) in globals() {
        if !matches!(new.global(position), Value::List(_)) {
            found.extend(compare("", field.name, old.global(position), new.global(position)));
        }
    }
    let (mut were, are) = (records(old), records(new));
    for (key, (now, list)) in are {
        match were.remove(&key) {
            Some((then, _)) => found.extend(fields(now).filter_map(|(position, field)| {
                compare(&key.1, field.name, old.field(then, position), new.field(now, position))
            })),
            None => {
                let to = Some(introduce(new, now));
                found.push(Change { subject: key.1, fact: list, from: None, to });
            }
        }
    }
    for ((_, subject), (then, list)) in were {
        found.push(Change { subject, fact: list, from: Some(introduce(old, then)), to: None });
    }
    found
}

fn written(facts: &dyn Facts, value: &Value) -> String {
    match value {
        Value::Null => "none".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) => figure(*number),
        Value::Text(text) if text.is_empty() => "none".into(),
        Value::Text(text) => shortened(text, MOST_LETTERS),
        Value::List(items) if items.is_empty() => "none".into(),
        Value::List(items) => {
            let items: Vec<String> = items.iter().map(|item| written(facts, item)).collect();
            shortened(&items.join(", "), MOST_LETTERS)
        }
        Value::Entity(entity) => facts.id(*entity).to_owned(),
    }
}

/// To about three figures, with no zeros at the end of a fraction.
pub fn figure(number: f64) -> String {
    let places = [100.0, 10.0, 1.0].iter().filter(|power| number.abs() < **power).count();
    let text = format!("{number:.places$}");
    if places == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// The first so many letters of a text, and a mark if there are more.
pub fn shortened(text: &str, most_letters: usize) -> String {
    match text.char_indices().nth(most_letters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
