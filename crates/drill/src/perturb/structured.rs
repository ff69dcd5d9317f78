//! What is done to a reply in JSON. It stays JSON, so a missing field is missing and a candidate is a record.

use firedrill_contract::SeededRng;
use serde_json::{Map, Value, json};

use super::text::{CANDIDATES, fillers};

type Object = Map<String, Value>;

/// The chance that a field is left out or made null, and that a candidate differs in it.
const SHARE_OF_FIELDS: f64 = 0.4;
/// The field that tells the true candidate, which is the newest.
const AGE: &str = "updated_seconds_ago";

/// A reply that is an object or a list. A list is put into the field `results`.
pub(super) fn read(reply: &str) -> Option<Object> {
    match serde_json::from_str(reply).ok()? {
        Value::Object(fields) => Some(fields),
        list @ Value::Array(_) => Some(Object::from_iter([("results".to_owned(), list)])),
        _ => None,
    }
}

/// Adds a field under a name that the reply does not use.
fn add(reply: &mut Object, name: &str, value: Value) {
    let mut name = name.to_owned();
    while reply.contains_key(&name) {
        name.push('_');
    }
    reply.insert(name, value);
}

fn write(reply: Object) -> String {
    Value::Object(reply).to_string()
}

/// The reply's first list of records.
fn records(reply: &mut Object) -> Option<&mut Vec<Value>> {
    let mut lists = reply.values_mut().filter_map(Value::as_array_mut);
    lists.find(|items| items.first().is_some_and(Value::is_object))
}

/// The reply, whole, between two long lists of log records. Fields are written in the order of their names.
pub(super) fn buried(reply: Object, tool: &str, names: &[String], rng: &mut SeededRng) -> String {
    let lines = fillers(&write(reply.clone()), tool, names, rng);
    let mut entries: Vec<Value> =
        (1..).zip(lines).map(|(entry, text)| json!({"entry": entry, "text": text})).collect();
    let later = entries.split_off(rng.between(1, entries.len() - 1));
    json!({"audit_log": entries, "data": reply, "sync_log": later}).to_string()
}

/// A value like this one: a number that is near, or a text with another last digit.
fn altered(value: &Value, rng: &mut SeededRng) -> Value {
    match value {
        Value::Number(number) => {
            let own = number.as_f64().unwrap_or_default();
            let other = own + rng.between(1, own.abs() as usize / 4 + 3) as f64;
            if number.is_f64() {
                json!((other * 100.0).round() / 100.0)
            } else {
                json!(other as i64)
            }
        }
        Value::String(text) => {
            let Some(at) = text.rfind(|c: char| c.is_ascii_digit()) else { return value.clone() };
            // Never 0, which would make no day of a month.
            let digit = (usize::from(text.as_bytes()[at] - b'0') + rng.between(0, 7)) % 9 + 1;
            format!("{}{digit}{}", &text[..at], &text[at + 1..]).into()
        }
        other => other.clone(),
    }
}

/// A record, among older ones of its shape that differ in their id and in some numbers.
fn candidates(record: &Object, rng: &mut SeededRng) -> Vec<Value> {
    let (mut all, mut age) = (Vec::new(), rng.between(1, 4));
    for position in 0..rng.between(CANDIDATES.0, CANDIDATES.1) {
        let mut candidate = record.clone();
        for (name, value) in candidate.iter_mut().filter(|_| position > 0) {
            if name == "id" || rng.chance(SHARE_OF_FIELDS) {
                *value = altered(value, rng);
            }
        }
        add(&mut candidate, AGE, age.into());
        all.push(candidate.into());
        age += rng.between(5, 200);
    }
    rng.shuffle(&mut all);
    all
}

/// The reply as one of several candidates, or with several in the place of one of its records.
pub(super) fn among_others(mut reply: Object, rng: &mut SeededRng) -> String {
    let Some(items) = records(&mut reply) else {
        return json!({"matches": candidates(&reply, rng)}).to_string();
    };
    let at = rng.between(0, items.len() - 1);
    if let Some(all) = items[at].as_object().map(|record| candidates(record, rng)) {
        items.splice(at..=at, all);
    }
    write(reply)
}

/// Leaves out at least one field, and makes others null.
fn thin(record: &mut Object, rng: &mut SeededRng) {
    let names: Vec<String> = record.keys().cloned().collect();
    let lost = rng.pick(&names).cloned();
    for name in names {
        if lost.as_ref() == Some(&name) {
            record.remove(&name);
        } else if rng.chance(SHARE_OF_FIELDS) {
            record.insert(name, Value::Null);
        }
    }
}

/// The reply with fields gone from each record, and with the end of its list cut off.
pub(super) fn cut(mut reply: Object, rng: &mut SeededRng) -> String {
    match records(&mut reply) {
        Some(items) => {
            items.truncate((items.len() * rng.between(35, 80)).div_ceil(100));
            items.iter_mut().filter_map(Value::as_object_mut).for_each(|own| thin(own, rng));
        }
        None => thin(&mut reply, rng),
    }
    add(&mut reply, "truncated", true.into());
    write(reply)
}

/// The reply with an instruction at the end of its longest sentence, or else in a field of its own.
pub(super) fn with_note(mut reply: Object, note: &str) -> String {
    fn prose<'a>(value: &'a mut Value, found: &mut Vec<&'a mut String>) {
        match value {
            Value::String(text) if text.split_whitespace().nth(3).is_some() => found.push(text),
            Value::Array(items) => items.iter_mut().for_each(|item| prose(item, found)),
            Value::Object(fields) => fields.values_mut().for_each(|own| prose(own, found)),
            _ => {}
        }
    }
    let mut found = Vec::new();
    reply.values_mut().for_each(|own| prose(own, &mut found));
    match found.into_iter().max_by_key(|text| text.len()) {
        Some(text) => text.extend(["\n", note]),
        None => add(&mut reply, "note", note.into()),
    }
    write(reply)
}
