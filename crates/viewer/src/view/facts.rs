//! A world's lists of records as tables. In any environment these are its rows, its files or its objects.

use std::collections::{BTreeMap, BTreeSet};

use firedrill_contract::{Entity, Facts, Field, Schema, Type, Value};
use firedrill_report::markup::{figure, shortened, with_code};
use maud::{Markup, html};

const MOST_ROWS: usize = 50;
/// A row of a wider table lists only what has changed in it.
const MOST_COLUMNS: usize = 10;
/// A longer value, such as a file's text, is folded.
const MOST_UNFOLDED_LETTERS: usize = 60;
const MOST_LETTERS: usize = 4000;
/// The menu of what can be inspected is cut off here.
const MOST_CHOICES: usize = 500;
/// Everything cools and dries a little. In a narrow table, such as one of accounts, any change counts.
const NOTICEABLE: f64 = 0.05;

fn written(facts: &dyn Facts, value: &Value, is_exact: bool) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) if is_exact => ((number * 1e6).round() / 1e6).to_string(),
        Value::Number(number) => figure(*number),
        Value::Text(text) => shortened(text, MOST_LETTERS),
        Value::List(items) => {
            let items: Vec<String> =
                items.iter().map(|item| written(facts, item, is_exact)).collect();
            shortened(&items.join(", "), MOST_LETTERS)
        }
        Value::Entity(entity) => facts.id(*entity).to_owned(),
    }
}

fn is_blank(text: &str) -> bool {
    ["", "false", "0"].contains(&text)
}

fn cell(text: &str) -> Markup {
    let first = shortened(text.lines().next().unwrap_or_default(), MOST_UNFOLDED_LETTERS);
    html! { @if first == text.trim_end() { (first) } @else { details { summary { (first) } pre { (text) } } } }
}

/// Each global list of records: its position, its field, and the position of its type of record.
fn lists(schema: &Schema) -> impl Iterator<Item = (usize, &Field, usize)> {
    schema.globals.iter().enumerate().filter_map(|(position, field)| match &field.ty {
        Type::List(item) => {
            if let Type::Record(record) = **item {
                Some((position, field, record))
            } else {
                None
            }
        }
        _ => None,
    })
}

fn entities(facts: &dyn Facts, list: usize) -> Vec<Entity> {
    let Value::List(items) = facts.global(list) else { return Vec::new() };
    items
        .into_iter()
        .filter_map(|item| if let Value::Entity(own) = item { Some(own) } else { None })
        .collect()
}

/// Some lists hold only what differs from the start, so a file that is deleted comes into one.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Listed,
    Changed,
    Unlisted,
}

/// A record that has come, gone or changed. Each cell has its value, after the old one if that differs.
struct Row {
    id: String,
    fate: Fate,
    cells: Vec<(Option<String>, String)>,
}

fn rows([old, new]: [&dyn Facts; 2], list: usize, columns: &[usize], is_exact: bool) -> Vec<Row> {
    let mut were: BTreeMap<&str, Entity> =
        entities(old, list).into_iter().map(|own| (old.id(own), own)).collect();
    let whole = |facts: &dyn Facts, entity, fate| {
        let cells =
            columns.iter().map(|at| (None, written(facts, &facts.field(entity, *at), is_exact)));
        Row { id: facts.id(entity).to_owned(), fate, cells: cells.collect() }
    };
    let mut rows = Vec::new();
    for entity in entities(new, list) {
        let Some(earlier) = were.remove(new.id(entity)) else {
            rows.push(whole(new, entity, Fate::Listed));
            continue;
        };
        let changed = |at: &usize| {
            let (was, is) = (old.field(earlier, *at), new.field(entity, *at));
            let is_same = match (&was, &is) {
                (Value::Number(a), Value::Number(b)) if !is_exact => {
                    (a - b).abs() <= NOTICEABLE * a.abs().max(b.abs())
                }
                (Value::Entity(_) | Value::List(_), _) => {
                    written(old, &was, true) == written(new, &is, true)
                }
                _ => was == is,
            };
            (!is_same).then(|| written(old, &was, is_exact))
        };
        let before: Vec<Option<String>> = columns.iter().map(changed).collect();
        if before.iter().any(Option::is_some) {
            let mut row = whole(new, entity, Fate::Changed);
            row.cells.iter_mut().zip(before).for_each(|(cell, before)| cell.0 = before);
            rows.push(row);
        }
    }
    rows.extend(were.into_values().map(|entity| whole(old, entity, Fate::Unlisted)));
    rows
}

/// The rows in which two moments differ. `unsaid` names the facts to leave out.
pub(crate) fn tables(schema: &Schema, moments: [&dyn Facts; 2], unsaid: &[&str]) -> Markup {
    let table = |(list, field, record): (usize, &Field, usize)| {
        let fields = schema.fields(record);
        let is_said = |at: &usize| fields[*at].name != "id" && !unsaid.contains(&fields[*at].name);
        let columns: Vec<usize> = (0..fields.len()).filter(is_said).collect();
        let is_narrow = columns.len() <= MOST_COLUMNS;
        let rows = rows(moments, list, &columns, is_narrow);
        if rows.is_empty() {
            return None;
        }
        let shown = &rows[..rows.len().min(MOST_ROWS)];
        let name = |at: usize| fields[columns[at]].name;
        let value = |(was, now): &(Option<String>, String)| {
            html! {
                @if let Some(was) = was { del { (cell(was)) } " → " ins { (cell(now)) } } @else { (cell(now)) }
            }
        };
        // A list such as `unattended` picks from one above it, which has told all about its records.
        let above = lists(schema).filter(|(at, _, own)| *at < list && *own == record);
        let told: BTreeSet<&str> = above
            .flat_map(|(at, ..)| moments.map(|facts| (facts, entities(facts, at))))
            .flat_map(|(facts, all)| all.into_iter().map(|own| facts.id(own)))
            .collect();
        let tells = |row: &Row, (was, now): &(Option<String>, String)| {
            let is_news = row.fate != Fate::Changed && !is_blank(now) && *now != row.id;
            (was.is_some() || is_news) && !told.contains(&*row.id)
        };
        let mut changed_first: Vec<usize> = (0..columns.len()).collect();
        changed_first.sort_by_key(|at| shown.iter().all(|row| row.cells[*at].0.is_none()));
        Some(html! {
            h4 {
                code { (field.name) } " " span.note { (with_code(field.about)) }
                @if rows.len() > MOST_ROWS { " (the first " (MOST_ROWS) " of " (rows.len()) ")" }
            }
            div.wide { table {
                @if is_narrow { tr { th {} @for at in &changed_first { th { (name(*at)) } } } }
                @for row in shown {
                    tr.gone[row.fate == Fate::Unlisted] {
                        td {
                            a href="#" data-focus=(row.id) { (shortened(&row.id, MOST_UNFOLDED_LETTERS)) } " "
                            span.note { @match row.fate { Fate::Listed => "now listed", Fate::Changed => "changed", Fate::Unlisted => "no longer listed" } }
                        }
                        @if is_narrow {
                            @for own in changed_first.iter().map(|at| &row.cells[*at]) { td.differs[own.0.is_some()] { (value(own)) } }
                        } @else {
                            td.told {
                                @for (at, own) in row.cells.iter().enumerate().filter(|(_, own)| tells(row, own)) {
                                    div { code { (name(at)) } " " (value(own)) }
                                }
                            }
                        }
                    }
                }
            } }
        })
    };
    let tables: Vec<Markup> = lists(schema)
        .filter(|(_, field, _)| !unsaid.contains(&field.name))
        .filter_map(table)
        .collect();
    html! { @if tables.is_empty() { p.note { "Nothing that rules can see." } } @for table in tables { (table) } }
}

/// A menu of all records, and the facts of the one with an id. With none, the global facts.
pub(crate) fn record(schema: &Schema, facts: &dyn Facts, id: Option<&str>) -> Markup {
    let all: Vec<(&str, Vec<Entity>)> =
        lists(schema).map(|(list, field, _)| (field.name, entities(facts, list))).collect();
    let chosen = all.iter().flat_map(|(_, own)| own).find(|own| Some(facts.id(**own)) == id);
    let values: Vec<(&Field, Value)> = match chosen {
        Some(own) => schema
            .fields(own.record)
            .iter()
            .enumerate()
            .map(|(at, field)| (field, facts.field(*own, at)))
            .collect(),
        None => {
            let globals = schema
                .globals
                .iter()
                .enumerate()
                .filter(|(at, _)| lists(schema).all(|(list, ..)| list != *at));
            globals.map(|(at, field)| (field, facts.global(at))).collect()
        }
    };
    let values = values.iter().map(|(field, value)| (field, written(facts, value, true)));
    let (blank, set): (Vec<_>, Vec<_>) = values.partition(|(_, text)| is_blank(text));
    html! {
        select.focus aria-label="What to inspect" {
            option value="" { "The world" }
            @if let Some(id) = id { option value=(id) selected { (id) } }
            @for (name, own) in all.iter().filter(|(_, own)| !own.is_empty()) {
                optgroup label=(name) { @for entity in own.iter().take(MOST_CHOICES) { option value=(facts.id(*entity)) { (facts.id(*entity)) } } }
            }
        }
        @if let (Some(id), None) = (id, chosen) { p.note { (id) " is not there at this moment." } } @else {
            dl.facts { @for (field, text) in &set { dt title=(field.about) { code { (field.name) } } dd { (cell(text)) } } }
            @if !blank.is_empty() {
                details.note data-fold="blank" {
                    summary { (blank.len()) " that are false, zero or empty" }
                    p { @for (field, _) in &blank { code title=(field.about) { (field.name) } " " } }
                }
            }
        }
    }
}
