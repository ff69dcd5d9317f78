//! What tables there are and what columns they have, and the schema that shows them to rules.

use std::collections::BTreeMap;

use firedrill_contract::{Arg, Field, Phrase, Record, Schema, Tool, Type};

/// A variant costs a few calls on a fork, and tables have few sorts of row.
const MOST_VARIANTS: usize = 120;

#[derive(Clone)]
pub(crate) struct Column {
    pub name: String,
    pub ty: Type,
    /// The words that its text can be, if they are listed.
    pub words: Vec<String>,
    pub about: String,
    /// Its value in a row that gives none.
    pub usual: Arg,
    /// Neither replies nor rules show it.
    pub is_hidden: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Fact {
    Id,
    Column(usize),
    Added,
    Changed,
    Deleted,
}

const HISTORY_FACTS: [(&str, Fact, &str); 3] = [
    ("added", Fact::Added, "The episode has added it."),
    ("changed", Fact::Changed, "The episode has added, changed or deleted it."),
    ("deleted", Fact::Deleted, "The episode has deleted it."),
];

pub(crate) struct TableLayout {
    pub name: String,
    /// What one of its rows is called.
    pub record: String,
    pub about: String,
    pub columns: Vec<Column>,
    /// The hidden ones come last.
    pub(super) facts: Vec<Fact>,
}

#[derive(Default)]
pub(crate) struct Layout {
    pub tables: Vec<TableLayout>,
    /// Global facts that are no table.
    pub singles: Vec<Column>,
    /// For each tool that acts on a row, the parameter that names the row, and its table.
    pub targets: BTreeMap<String, (String, usize)>,
}

/// A schema's names live as long as the process. Each declaration is read once.
fn keep(text: impl Into<String>) -> &'static str {
    text.into().leak()
}

impl Column {
    fn field(&self) -> Field {
        let name = self.name.replace('_', " ");
        let property = |yes: String, no: String| Some(Phrase::Property(keep(yes), keep(no)));
        let phrase = match &self.ty {
            Type::Bool => property(format!("is marked {name}"), format!("is not marked {name}")),
            _ if !self.words.is_empty() => {
                property(format!("has the {name} {{}}"), format!("does not have the {name} {{}}"))
            }
            Type::Record(_) => Some(Phrase::Relation(keep(format!("has as its {name}")))),
            _ => None,
        };
        let (name, about) = (keep(&*self.name), keep(&*self.about));
        Field { name, ty: self.ty.clone(), about, words: self.words.clone(), phrase }
    }
}

fn plain_field(name: &'static str, ty: Type, about: &'static str) -> Field {
    Field { name, ty, about, words: Vec::new(), phrase: None }
}

impl TableLayout {
    pub(crate) fn new(name: String, record: String, about: String, columns: Vec<Column>) -> Self {
        let own = |is_hidden: bool| {
            let places = (0..columns.len()).filter(|at| columns[*at].is_hidden == is_hidden);
            places.map(Fact::Column).collect::<Vec<_>>()
        };
        let is_free = |name: &str| columns.iter().all(|column| column.name != name);
        let history =
            HISTORY_FACTS.iter().filter(|(name, ..)| is_free(name)).map(|(_, fact, _)| *fact);
        let facts = [vec![Fact::Id], own(false), history.collect(), own(true)].concat();
        Self { name, record, about, columns, facts }
    }

    pub(crate) fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    fn visible_fields(&self) -> Vec<Field> {
        let field = |fact: &Fact| {
            let (name, _, about) = match *fact {
                Fact::Id => return Some(plain_field("id", Type::Text, "What calls name it by.")),
                Fact::Column(at) => {
                    return Some(&self.columns[at]).filter(|own| !own.is_hidden).map(Column::field);
                }
                Fact::Added => HISTORY_FACTS[0],
                Fact::Changed => HISTORY_FACTS[1],
                Fact::Deleted => HISTORY_FACTS[2],
            };
            Some(plain_field(name, Type::Bool, about))
        };
        self.facts.iter().filter_map(field).collect()
    }
}

impl Layout {
    /// What rules see.
    pub(crate) fn schema(
        &self,
        name: &'static str,
        tools: Vec<Tool>,
        hazard_kinds: Vec<String>,
    ) -> Schema {
        let list = |(record, table): (usize, &TableLayout)| {
            plain_field(
                keep(&*table.name),
                Type::List(Box::new(Type::Record(record))),
                keep(&*table.about),
            )
        };
        let record = |table: &TableLayout| Record {
            name: keep(&*table.record),
            fields: table.visible_fields(),
        };
        let single = |column: &Column| Field { phrase: None, ..column.field() };
        Schema {
            name,
            tools,
            globals: self
                .tables
                .iter()
                .enumerate()
                .map(list)
                .chain(self.singles.iter().map(single))
                .collect(),
            records: self.tables.iter().map(record).collect(),
            target: 0,
            hazard_kinds: hazard_kinds.into_iter().map(keep).collect::<Vec<_>>().leak(),
            most_variants: MOST_VARIANTS,
        }
    }

    /// What only the oracle sees, each with the position of its table.
    pub(crate) fn hidden_facts(&self) -> Vec<(usize, Field)> {
        let columns =
            self.tables.iter().enumerate().flat_map(|(record, table)| {
                table.columns.iter().map(move |column| (record, column))
            });
        columns
            .filter(|(_, own)| own.is_hidden)
            .map(|(record, own)| (record, own.field()))
            .collect()
    }
}
