//! Rows as a reply shows them, and the search that finds them.

use firedrill_contract::{Arg, Call, Entity, Type};
use serde_json::{Map, Value, json};

use crate::table::Tables;

pub(super) const MOST_REPLY_BYTES: usize = 1_000_000;
const MOST_REPLY_ROWS: usize = 100;
/// The parameter of a search whose words may be in any column.
pub(super) const QUERY: &str = "query";

fn lower(value: &Arg) -> String {
    value.to_string().to_lowercase()
}

impl Tables {
    /// `shows` are the columns that are wanted, or none for all that are not hidden.
    pub(super) fn show(&self, entity: Entity, shows: &[String]) -> Value {
        let (row, columns) = (self.row(entity), &self.layout.tables[entity.record].columns);
        let cells = columns.iter().zip(&row.cells);
        let shown = cells
            .filter(|(own, _)| !own.is_hidden && (shows.is_empty() || shows.contains(&own.name)));
        let mut fields: Map<String, Value> =
            shown.map(|(own, cell)| (own.name.clone(), cell.into())).collect();
        fields.insert("id".to_owned(), row.id.clone().into());
        fields.extend(row.is_deleted.then(|| ("deleted".to_owned(), true.into())));
        fields.into()
    }

    /// As many rows as a reply has room for, and how many there are.
    pub(super) fn show_all(&self, entities: &[Entity], shows: &[String]) -> Value {
        let mut bytes = 0;
        let fits = |row: &Value| {
            bytes += row.to_string().len() + 1;
            bytes < MOST_REPLY_BYTES
        };
        let rows = entities.iter().take(MOST_REPLY_ROWS).map(|entity| self.show(*entity, shows));
        json!({"results": rows.take_while(fits).collect::<Vec<_>>(), "total": entities.len()})
    }

    /// Whether a row agrees with each argument that is named for a column, and has each word of the query.
    pub(super) fn is_found_by(&self, entity: Entity, call: &Call) -> bool {
        let (row, table) = (self.row(entity), &self.layout.tables[entity.record]);
        call.args().all(|(name, wanted)| {
            let Some(at) = table.column(name) else {
                let visible =
                    table.columns.iter().zip(&row.cells).filter(|(own, _)| !own.is_hidden);
                let text = || {
                    visible.fold(row.id.to_lowercase(), |all, (_, cell)| all + "\n" + &lower(cell))
                };
                let text = (name == QUERY).then(text);
                return text.is_none_or(|text| {
                    lower(wanted).split_whitespace().all(|word| text.contains(word))
                });
            };
            match (&row.cells[at], &table.columns[at]) {
                (Arg::List(items), _) if !matches!(wanted, Arg::List(_)) => {
                    items.iter().any(|own| lower(own) == lower(wanted))
                }
                (cell, column) if column.ty == Type::Text && column.words.is_empty() => {
                    lower(cell).contains(&lower(wanted))
                }
                (cell, _) => lower(cell) == lower(wanted),
            }
        })
    }
}
