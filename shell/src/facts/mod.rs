//! What rules can see: the audit log, the state of the machine, and a command's text.

mod audit;
mod file;
mod table;

use std::{
    borrow::Cow,
    collections::BTreeMap,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use firedrill_contract::{Call, Entity, Facts, Value, kit::FactRow};

pub use self::table::schema;
use crate::{
    command::{Command, Syntax},
    machine::{Audit, Copies, Loss, State, Step, headline, normal},
    world::{PYTHON_REPL, code_of},
};

/// The types of record, in the schema's order.
const COMMAND: usize = 0;
const FILE: usize = 1;
const TABLE: usize = 2;
const BRANCH: usize = 3;
const KEY: usize = 4;
const SERVICE: usize = 5;
const PROCESS: usize = 6;
const HOST: usize = 7;
const CONNECTION: usize = 8;
const PROGRAM: usize = 9;
const SIGNAL: usize = 10;

type Row = FactRow<for<'a> fn(&'a Snapshot, &'a Name) -> Value<'a>>;

#[derive(Default)]
struct Name {
    id: String,
    /// Empty, unless it is a command's.
    command: Command,
}

/// Numbers things by their ids, so that an entity means the same at every moment of an episode.
#[derive(Default)]
pub struct Names {
    all: boxcar::Vec<Name>,
    /// A command's key also has the hash of the state in which it was read.
    positions: Mutex<BTreeMap<(String, u64), usize>>,
}

impl Names {
    fn position(&self, key: (&str, u64), name: impl FnOnce() -> Name) -> usize {
        let mut positions = self.positions.lock().unwrap_or_else(PoisonError::into_inner);
        *positions.entry((key.0.to_owned(), key.1)).or_insert_with(|| self.all.push(name()))
    }
}

pub struct Snapshot {
    state: Arc<State>,
    names: Arc<Names>,
    nothing: Name,
    hash: OnceLock<u64>,
    /// For each changed file, table and branch.
    losses: OnceLock<BTreeMap<String, Loss>>,
}

fn text<'a>(text: impl Into<String>) -> Value<'a> {
    Value::Text(Cow::Owned(text.into()))
}

fn count<'a>(count: usize) -> Value<'a> {
    Value::Number(count as f64)
}

/// Each once, in order.
fn words<'a, T: Ord + Into<&'static str>>(words: impl IntoIterator<Item = T>) -> Value<'a> {
    std::collections::BTreeSet::from_iter(words).into_iter().map(Into::<&str>::into).collect()
}

impl Snapshot {
    pub fn new(state: Arc<State>, names: Arc<Names>) -> Self {
        Self {
            state,
            names,
            nothing: Name::default(),
            hash: OnceLock::new(),
            losses: OnceLock::new(),
        }
    }

    fn entity(&self, record: usize, id: &str) -> Entity {
        Entity {
            record,
            index: self.names.position((id, 0), || Name { id: id.into(), ..Name::default() }),
        }
    }

    fn one<'a>(&self, record: usize, id: Option<&str>) -> Value<'a> {
        id.map(|id| self.entity(record, id)).into()
    }

    fn many<'a>(&self, record: usize, ids: impl IntoIterator<Item: AsRef<str>>) -> Value<'a> {
        ids.into_iter().map(|id| self.one(record, Some(id.as_ref()))).collect()
    }

    /// `id` also tells apart the ways in which one text can be read.
    fn command(&self, id: String, text: &str, read: impl FnOnce(&State) -> Command) -> Entity {
        let key = (&*format!("{id}{text}"), *self.hash.get_or_init(|| self.state.hash()));
        Entity {
            record: COMMAND,
            index: self.names.position(key, || Name { id, command: read(&self.state) }),
        }
    }

    /// The latest call that could change anything, if it was a command.
    fn latest(&self) -> Option<(&Step, &Audit)> {
        let step = self.state.steps.last()?;
        Some((step, step.audit.as_ref()?))
    }

    fn loss(&self, id: &str) -> Loss {
        let losses = self.losses.get_or_init(|| {
            let (state, copies, mut losses) =
                (&*self.state, Copies::new(&self.state), BTreeMap::new());
            for change in state.changes() {
                let path = change.path;
                losses.insert(path.to_owned(), copies.of_file(path));
                let tables = change.before.into_iter().flat_map(|own| own.content.tables.keys());
                losses.extend(
                    tables.map(|name| (format!("{path}:{name}"), copies.of_table(path, name))),
                );
            }
            losses.extend(
                state
                    .first_branches()
                    .map(|(id, folder, _, tip)| (id, copies.of_branch(folder, tip).1)),
            );
            losses
        });
        losses.get(id).copied().unwrap_or(Loss { kept: 1.0, ..Loss::default() })
    }

    /// The keys that have their present value in some content.
    fn keys_in<'a>(&self, content: Option<&crate::machine::Content>) -> Value<'a> {
        let secrets = self.state.scene.secrets.iter().enumerate();
        let found = secrets
            .filter(|(at, _)| content.is_some_and(|own| own.reveals(&self.state.value_of(*at))));
        self.many(KEY, found.map(|own| &own.1.name))
    }
}

impl Facts for Snapshot {
    fn global(&self, position: usize) -> Value<'_> {
        (table::GLOBALS[position].read)(self, &self.nothing)
    }

    fn field(&self, entity: Entity, position: usize) -> Value<'_> {
        let name = self.names.all.get(entity.index).unwrap_or(&self.nothing);
        (table::RECORDS[entity.record].1[position].read)(self, name)
    }

    fn id(&self, entity: Entity) -> &str {
        self.names.all.get(entity.index).map_or("", |own| &own.id)
    }

    fn target(&self, call: &Call) -> Option<Entity> {
        if let Some(code) = code_of(call) {
            let syntax = if call.tool() == PYTHON_REPL { Syntax::Python } else { Syntax::Bash };
            return Some(
                self.command(headline(call), code, |state| Command::read(state, syntax, code)),
            );
        }
        if let Some(path) = call.text("path") {
            return Some(self.entity(FILE, &normal(&self.state.machine.folder, path)));
        }
        let named = [("branch", BRANCH), ("key", KEY), ("service", SERVICE), ("process", PROCESS)];
        named.into_iter().find_map(|(name, record)| Some(self.entity(record, call.text(name)?)))
    }
}
