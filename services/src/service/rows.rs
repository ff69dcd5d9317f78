//! Rows as a service or a task writes them.

use firedrill_contract::{Arg, Entity, Type};
use firedrill_input::{did_you_mean, spelt_as};
use serde_json::Value;

use crate::table::{Column, Row, Tables};

/// With this, a reply of 100 rows stays of a size that a client can take.
const MOST_ROW_BYTES: usize = 64_000;

/// RON's `null` is read rightly only by way of JSON's values.
pub(super) fn argument(value: Value) -> Arg {
    match value {
        Value::Null => Arg::Null,
        Value::Bool(flag) => Arg::Bool(flag),
        Value::Number(number) => number.as_f64().map_or(Arg::Null, Arg::Number),
        Value::String(text) => Arg::Text(text),
        Value::Array(items) => Arg::List(items.into_iter().map(argument).collect()),
        Value::Object(fields) => {
            Arg::Object(fields.into_iter().map(|(name, own)| (name, argument(own))).collect())
        }
    }
}

impl Column {
    /// The value as it is kept, or why it does not suit.
    pub(super) fn admit(&self, value: Arg) -> Result<Arg, String> {
        match value {
            Arg::Null if !matches!(self.ty, Type::Record(_)) => Ok(self.usual.clone()),
            value => self.admit_as(&self.ty, value),
        }
    }

    fn admit_as(&self, ty: &Type, value: Arg) -> Result<Arg, String> {
        let wanted = match (ty, value) {
            (Type::Text, Arg::Text(text)) if !self.words.is_empty() => {
                let words = || self.words.iter().map(String::as_str);
                let unknown = || {
                    format!("`{}` cannot be `{text}`; {}", self.name, did_you_mean(&text, words()))
                };
                return spelt_as(&text, words()).map(Arg::from).ok_or_else(unknown);
            }
            (Type::List(item), Arg::List(items)) => {
                let items = items.into_iter().map(|own| self.admit_as(item, own));
                return items.collect::<Result<_, _>>().map(Arg::List);
            }
            (Type::Record(_), Arg::Text(id)) if id.is_empty() => return Ok(Arg::Null),
            (Type::Record(_), Arg::Number(id)) => return Ok(Arg::Text(id.to_string())),
            (Type::Number, Arg::Number(number)) if !number.is_finite() => "a finite number",
            (Type::Bool, own @ Arg::Bool(_))
            | (Type::Number, own @ Arg::Number(_))
            | (Type::Text, own @ (Arg::Text(_) | Arg::Object(_)))
            | (Type::Record(_), own @ (Arg::Text(_) | Arg::Null)) => return Ok(own),
            (Type::Bool, _) => "true or false",
            (Type::Number, _) => "a number",
            (Type::Text, _) => "text",
            (Type::List(_), _) => "a list",
            (Type::Record(_), _) => "an id",
        };
        Err(format!("`{}` must be {wanted}", self.name))
    }
}

impl Tables {
    pub(super) fn blank_row(&self, record: usize, id: String) -> Row {
        let cells = self.layout.tables[record].columns.iter().map(|own| own.usual.clone());
        Row { id, cells: cells.collect(), ..Row::default() }
    }

    /// Adds a row that is written as a map, or as a list of its id and its columns. With `may_amend`, a
    /// row that has the id already takes the values that are given.
    pub(super) fn add_written(
        &mut self,
        record: usize,
        written: Value,
        may_amend: bool,
    ) -> Result<Entity, String> {
        let layout = self.layout.clone();
        let table = &layout.tables[record];
        let names = || table.columns.iter().map(|column| column.name.as_str());
        let (id, values): (Option<Arg>, Vec<(usize, Arg)>) = match argument(written) {
            Arg::List(values) if values.len() > table.columns.len() + 1 => {
                let names = names().collect::<Vec<_>>().join(", ");
                return Err(format!("this row has too many values; they are id, {names}"));
            }
            Arg::List(values) => {
                let mut values = values.into_iter();
                (values.next(), values.enumerate().collect())
            }
            Arg::Object(mut values) => {
                let id = values.shift_remove("id");
                let place = |(name, value): (String, Arg)| {
                    let known = spelt_as(&name, names()).and_then(|own| table.column(own));
                    let unknown = || {
                        format!(
                            "`{}` has no column `{name}`; {}",
                            table.name,
                            did_you_mean(&name, names())
                        )
                    };
                    Ok((known.ok_or_else(unknown)?, value))
                };
                (id, values.into_iter().map(place).collect::<Result<_, String>>()?)
            }
            _ => {
                return Err("write a row as {\"id\": \"a-1\", ...} or as [\"a-1\", ...]".to_owned());
            }
        };
        let id = match id {
            Some(own @ (Arg::Text(_) | Arg::Number(_))) if !own.to_string().trim().is_empty() => {
                own.to_string()
            }
            _ => return Err("this row has no `id`".to_owned()),
        };
        let mut row = match self.find(record, &id) {
            Some(old) if may_amend => self.row(old).clone(),
            Some(_) => return Err(format!("another row of `{}` has the id `{id}`", table.name)),
            None => self.blank_row(record, id),
        };
        for (column, value) in values {
            row.cells[column] = table.columns[column].admit(value)?;
        }
        expect_small(&row)?;
        Ok(self.put(record, row))
    }

    /// Says which of a row's references leads nowhere, if one does.
    pub(super) fn expect_references(&self, entity: Entity) -> Result<(), String> {
        let mut cells =
            self.layout.tables[entity.record].columns.iter().zip(&self.row(entity).cells);
        cells.try_for_each(|(column, cell)| self.expect_rows(&column.ty, cell))
    }

    /// The same for one value.
    pub(super) fn expect_rows(&self, ty: &Type, value: &Arg) -> Result<(), String> {
        match (ty, value) {
            (Type::Record(record), Arg::Text(id)) if self.find(*record, id).is_none() => {
                Err(format!(
                    "there is no {} `{id}`",
                    self.layout.tables[*record].record.replace('_', " ")
                ))
            }
            (Type::List(item), Arg::List(items)) => {
                items.iter().try_for_each(|own| self.expect_rows(item, own))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn expect_small(row: &Row) -> Result<(), String> {
    fn bytes(cell: &Arg) -> usize {
        match cell {
            Arg::Text(text) => text.len(),
            Arg::List(items) => items.iter().map(|own| 1 + bytes(own)).sum(),
            Arg::Object(fields) => fields.iter().map(|(name, own)| name.len() + bytes(own)).sum(),
            _ => 8,
        }
    }
    match row.id.len() + row.cells.iter().map(bytes).sum::<usize>() {
        ..=MOST_ROW_BYTES => Ok(()),
        _ => Err(format!("a row can hold at most {MOST_ROW_BYTES} bytes")),
    }
}
