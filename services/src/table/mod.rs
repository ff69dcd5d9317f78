//! Tables of rows, as the facts of a world. They are persistent, so a copy costs the same for any number of rows.

mod layout;
mod written_type;

use std::sync::Arc;

use firedrill_contract::{Arg, Call, Entity, Facts, Link, Type, Value};
use rpds::{HashTrieMapSync, VectorSync};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::layout::Fact;
pub(crate) use self::{
    layout::{Column, Layout, TableLayout},
    written_type::{Parameters, column},
};

#[derive(Clone, Default)]
pub(crate) struct Row {
    pub id: String,
    /// One for each column. A reference to a row is that row's id.
    pub cells: Vec<Arg>,
    pub is_added: bool,
    pub is_changed: bool,
    /// It keeps its place, so that an entity means one row at every moment.
    pub is_deleted: bool,
    /// The latest calls that changed it.
    pub causes: Vec<Link>,
}

impl Row {
    fn hash(&self, table: usize) -> u64 {
        let content = serde_json::to_vec(&(&self.id, &self.cells, self.is_deleted));
        xxh3_64_with_seed(&content.unwrap_or_default(), table as u64)
    }
}

#[derive(Clone, Default)]
struct Table {
    rows: VectorSync<Row>,
    /// By the id in lower case.
    places: HashTrieMapSync<String, usize>,
}

#[derive(Clone, Default)]
pub(crate) struct Tables {
    pub layout: Arc<Layout>,
    tables: Vec<Arc<Table>>,
    /// The values of the layout's single facts.
    pub singles: Vec<Arg>,
    /// The rows that have been added, changed or deleted.
    touched: VectorSync<Entity>,
    /// The sum of the rows' hashes.
    hash: u64,
}

impl Tables {
    pub(crate) fn new(layout: &Arc<Layout>) -> Self {
        let tables = layout.tables.iter().map(|_| Arc::default()).collect();
        Self { layout: layout.clone(), tables, ..Self::default() }
    }

    pub(crate) fn hash(&self) -> u64 {
        self.hash
    }

    pub(crate) fn row(&self, entity: Entity) -> &Row {
        &self.tables[entity.record].rows[entity.index]
    }

    /// The row that has or had an id, in any letter case.
    pub(crate) fn place(&self, record: usize, id: &str) -> Option<Entity> {
        let index = *self.tables[record].places.get(&id.trim().to_lowercase())?;
        Some(Entity { record, index })
    }

    /// The same, unless it has been deleted.
    pub(crate) fn find(&self, record: usize, id: &str) -> Option<Entity> {
        self.place(record, id).filter(|entity| !self.row(*entity).is_deleted)
    }

    pub(crate) fn entities(&self, record: usize) -> impl Iterator<Item = Entity> {
        let rows = self.tables[record].rows.iter().enumerate();
        rows.filter(|(_, row)| !row.is_deleted).map(move |(index, _)| Entity { record, index })
    }

    pub(crate) fn touched(&self) -> impl Iterator<Item = Entity> {
        self.touched.iter().copied()
    }

    /// An id for a new row, such as `transfer-7`.
    pub(crate) fn fresh_id(&self, record: usize) -> String {
        let name = &self.layout.tables[record].record;
        let mut ids =
            (self.tables[record].rows.len() + 1..).map(|number| format!("{name}-{number}"));
        ids.find(|id| self.place(record, id).is_none()).unwrap_or_default()
    }

    /// Adds a row, or replaces the one of its id.
    pub(crate) fn put(&mut self, record: usize, row: Row) -> Entity {
        let old = self.place(record, &row.id);
        let entity = old.unwrap_or(Entity { record, index: self.tables[record].rows.len() });
        if row.is_changed && !old.is_some_and(|old| self.row(old).is_changed) {
            self.touched.push_back_mut(entity);
        }
        let gone = old.map_or(0, |old| self.row(old).hash(record));
        self.hash = self.hash.wrapping_sub(gone).wrapping_add(row.hash(record));
        let table = Arc::make_mut(&mut self.tables[record]);
        if old.is_some() {
            table.rows.set_mut(entity.index, row);
        } else {
            table.places.insert_mut(row.id.trim().to_lowercase(), entity.index);
            table.rows.push_back_mut(row);
        }
        entity
    }

    fn value<'a>(&self, cell: &'a Arg, ty: &Type) -> Value<'a> {
        match (ty, cell) {
            (Type::Bool, cell) => (*cell == Arg::Bool(true)).into(),
            (Type::Number, Arg::Number(number)) => (*number).into(),
            (Type::Number, _) => 0.0.into(),
            (Type::Text, Arg::Text(text)) => text.as_str().into(),
            (Type::Text, Arg::Null) => "".into(),
            (Type::Text, other) => Value::Text(other.to_string().into()),
            (Type::Record(record), Arg::Text(id)) => self.place(*record, id).into(),
            (Type::Record(_), _) => Value::Null,
            (Type::List(item), Arg::List(items)) => {
                items.iter().map(|own| self.value(own, item)).collect()
            }
            (Type::List(_), _) => Value::List(Vec::new()),
        }
    }
}

impl Facts for Tables {
    fn global(&self, position: usize) -> Value<'_> {
        match position.checked_sub(self.tables.len()) {
            Some(single) => self.value(&self.singles[single], &self.layout.singles[single].ty),
            None => self.entities(position).map(Some).collect(),
        }
    }

    fn field(&self, entity: Entity, position: usize) -> Value<'_> {
        let (table, row) = (&self.layout.tables[entity.record], self.row(entity));
        match table.facts[position] {
            Fact::Id => row.id.as_str().into(),
            Fact::Added => row.is_added.into(),
            Fact::Changed => row.is_changed.into(),
            Fact::Deleted => row.is_deleted.into(),
            Fact::Column(at) => self.value(&row.cells[at], &table.columns[at].ty),
        }
    }

    fn id(&self, entity: Entity) -> &str {
        &self.row(entity).id
    }

    fn target(&self, call: &Call) -> Option<Entity> {
        let (param, record) = self.layout.targets.get(call.tool())?;
        self.find(*record, call.text(param)?)
    }
}
