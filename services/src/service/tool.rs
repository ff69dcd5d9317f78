//! What a declared tool does, checked against the tables.

use firedrill_contract::{Arg, Role, Schema, Tool, Type};
use firedrill_engine::{Formula, FormulaScope};
use firedrill_input::{Diagnostics, did_you_mean};

use super::{
    canned::CannedReply,
    compile::Declared,
    file::{WrittenChange, WrittenTool},
    reply::{MOST_REPLY_BYTES, QUERY},
    rows::argument,
};
use crate::table::Layout;

/// The row that the call has just inserted.
const NEW: &str = "new";
/// The row that is being changed or searched.
const ROW: &str = "row";
const USUAL_SECONDS: f64 = 1.0;

pub(super) enum Cell {
    Constant(Arg),
    Computed(Box<Formula>),
    /// The argument of the column's name, if the call has it.
    Taken,
}

pub(super) enum Edit {
    Insert,
    Update(Formula),
    Delete(Formula),
}

pub(super) struct Change {
    pub edit: Edit,
    pub record: usize,
    /// By the position of the column.
    pub cells: Vec<(usize, Cell)>,
    pub when: Option<Formula>,
    /// The seconds by which it follows the call.
    pub after: f64,
}

pub(super) enum Answer {
    /// The row that was inserted, or else the target.
    Usual,
    Value(Formula),
    Search(usize, Option<Formula>),
    Canned(Vec<CannedReply>),
}

/// Where the tool that compensates for a call gets an argument.
pub(super) enum Origin {
    NewRow,
    /// A column of the call's target, as it was before the call.
    OldCell(usize),
    Argument(String),
}

pub(super) struct Behaviour {
    /// Each parameter with its type and its default.
    pub parameters: Vec<(String, Type, Option<Arg>)>,
    pub refusals: Vec<(Formula, String)>,
    pub changes: Vec<Change>,
    pub answer: Answer,
    /// The columns that its reply has. None stands for all.
    pub shows: Vec<String>,
    pub undo: Option<(Tool, Vec<(String, Origin)>)>,
    pub seconds: f64,
}

pub(super) struct ToolCompiler<'a> {
    pub schema: &'a Schema,
    pub layout: &'a Layout,
    pub own: &'a Declared<'a>,
    pub problems: &'a mut Diagnostics,
}

impl ToolCompiler<'_> {
    fn refuse<T>(&mut self, word: &str, message: impl Into<String>) -> Option<T> {
        self.problems.push(self.own.place.error(word, message));
        None
    }

    fn formula(
        &mut self,
        text: &str,
        wanted: Option<&Type>,
        subject: Option<(&str, usize)>,
    ) -> Option<Formula> {
        let (place, tool) = (self.own.place, Some(self.own.tool.name));
        let scope = FormulaScope { schema: self.schema, tool, subject, file: (place.0, place.1) };
        Formula::compile(text, wanted, scope, self.problems)
    }

    /// One that may be left out. The outer `None` is an error.
    fn condition(
        &mut self,
        text: Option<&String>,
        subject: Option<(&str, usize)>,
    ) -> Option<Option<Formula>> {
        text.map_or(Some(None), |text| self.formula(text, Some(&Type::Bool), subject).map(Some))
    }

    fn table(&mut self, name: &str) -> Option<usize> {
        let names = || self.layout.tables.iter().map(|table| table.name.as_str());
        let unknown = format!("there is no table `{name}`; {}", did_you_mean(name, names()));
        names()
            .position(|own| own.eq_ignore_ascii_case(name))
            .or_else(|| self.refuse(name, unknown))
    }

    fn column(&mut self, record: usize, name: &str) -> Option<usize> {
        let table = &self.layout.tables[record];
        let fix = || did_you_mean(name, table.columns.iter().map(|column| column.name.as_str()));
        table.column(name).or_else(|| {
            self.refuse(name, format!("`{}` has no column `{name}`; {}", table.name, fix()))
        })
    }

    fn parameter(&mut self, name: &str) -> Option<&Type> {
        let all = &self.own.parameters.0;
        let fix = || did_you_mean(name, all.keys().map(String::as_str));
        all.get(name).map(|own| &own.ty).or_else(|| {
            self.refuse(name, format!("this tool has no parameter `{name}`; {}", fix()))
        })
    }

    fn seconds(&mut self, field: &str, seconds: f64) -> Option<f64> {
        let is_sound = seconds.is_finite() && seconds >= 0.0;
        is_sound
            .then_some(seconds)
            .or_else(|| self.refuse(&format!("{field}:"), format!("`{field}` must be 0 or more")))
    }

    pub(super) fn compile(&mut self, all: &[Declared]) -> Option<Behaviour> {
        let Declared { written, parameters, tool, .. } = self.own;
        if tool.role == Role::Inspection && !written.changes.is_empty() {
            self.refuse::<()>(
                "changes:",
                "an inspection changes nothing; give this tool another `role`",
            );
        }
        let mut refusals = Vec::new();
        for (condition, message) in &written.refuses {
            refusals.extend(
                self.formula(condition, Some(&Type::Bool), None).map(|own| (own, message.clone())),
            );
        }
        let (mut changes, mut new) = (Vec::new(), None);
        for change in &written.changes {
            let change = self.change(change, new)?;
            if matches!(change.edit, Edit::Insert) && change.after == 0.0 {
                new = new.or(Some(change.record));
            }
            changes.push(change);
        }
        let undo = match &written.undo {
            Some(name) => Some(self.undo(name, new, all)?),
            None => None,
        };
        Some(Behaviour {
            parameters: parameters
                .0
                .iter()
                .map(|(name, own)| (name.clone(), own.ty.clone(), own.default()))
                .collect(),
            answer: self.answer(new)?,
            shows: written.shows.clone(),
            seconds: self.seconds("seconds", written.seconds.unwrap_or(USUAL_SECONDS))?,
            refusals,
            changes,
            undo,
        })
    }

    fn change(&mut self, written: &WrittenChange, new: Option<usize>) -> Option<Change> {
        let new = new.map(|record| (NEW, record));
        let (edit, record) = match (&written.insert, &written.update, &written.delete) {
            (Some(table), None, None) => (Edit::Insert, self.table(table)?),
            (None, Some(text), None) | (None, None, Some(text)) => {
                let rows = self.formula(text, None, new)?;
                let no_rows = "this must give a row or a list of rows, as `target` does";
                let record = rows.record().or_else(|| self.refuse(text, no_rows))?;
                (
                    if written.update.is_some() { Edit::Update(rows) } else { Edit::Delete(rows) },
                    record,
                )
            }
            _ => {
                return self
                    .refuse("changes:", "a change has one of `insert`, `update` and `delete`");
            }
        };
        let sets_nothing = written.set.is_empty() && written.take.is_empty();
        let subject = match edit {
            Edit::Insert => new,
            Edit::Update(_) if sets_nothing => {
                return self.refuse("update:", "an update needs `set` or `take`");
            }
            Edit::Delete(_) if !sets_nothing => {
                return self.refuse("delete:", "a deletion sets nothing");
            }
            _ => Some((ROW, record)),
        };
        let (columns, mut cells) = (&self.layout.tables[record].columns, Vec::new());
        let fills = |name: &&String| {
            matches!(edit, Edit::Insert)
                && !written.set.contains_key(*name)
                && columns.iter().any(|column| column.name == **name)
        };
        for name in self.own.parameters.0.keys().filter(fills).chain(&written.take) {
            let column = self.column(record, name)?;
            if *self.parameter(name)? != columns[column].ty {
                let wanted = self.schema.describe(&columns[column].ty);
                return self.refuse(
                    name,
                    format!("the column `{name}` is {wanted}, and this parameter is not"),
                );
            }
            cells.push((column, Cell::Taken));
        }
        for (name, value) in &written.set {
            let column = self.column(record, name)?;
            let text = value.as_str();
            let quoted = text.and_then(|own| own.strip_prefix('\'')?.strip_suffix('\''));
            let cell = match (text, quoted.filter(|word| !word.contains(['\'', '\\']))) {
                (Some(text), None) => Cell::Computed(Box::new(self.formula(
                    text,
                    Some(&columns[column].ty),
                    subject,
                )?)),
                (_, word) => {
                    match columns[column]
                        .admit(word.map_or_else(|| argument(value.clone()), Arg::from))
                    {
                        Ok(constant) => Cell::Constant(constant),
                        Err(why) => return self.refuse(text.unwrap_or(name), why),
                    }
                }
            };
            cells.push((column, cell));
        }
        let (when, after) = (
            self.condition(written.when.as_ref(), subject)?,
            self.seconds("after", written.after.unwrap_or(0.0))?,
        );
        Some(Change { edit, record, cells, when, after })
    }

    fn answer(&mut self, new: Option<usize>) -> Option<Answer> {
        let WrittenTool { returns, searches, filter, shows, replies, .. } = &self.own.written;
        let (answer, record) = match (returns, searches, replies.is_empty()) {
            (_, None, _) if filter.is_some() => {
                return self.refuse("where:", "`where` goes with `searches`");
            }
            (None, None, true) => {
                (Answer::Usual, new.or(self.own.parameters.target().map(|(_, record)| record)))
            }
            (Some(text), None, true) => {
                let value = self.formula(text, None, new.map(|record| (NEW, record)))?;
                let record = value.record();
                (Answer::Value(value), record)
            }
            (None, Some(table), true) => {
                let record = self.table(table)?;
                let is_unused = |name: &&String| {
                    *name != QUERY
                        && !filter.as_ref().is_some_and(|own| own.contains(&format!("call.{name}")))
                };
                for name in self.own.parameters.0.keys().filter(is_unused) {
                    self.column(record, name)?;
                }
                (
                    Answer::Search(record, self.condition(filter.as_ref(), Some((ROW, record)))?),
                    Some(record),
                )
            }
            (None, None, false) => {
                for name in replies.iter().flat_map(CannedReply::arguments) {
                    self.parameter(name)?;
                }
                if replies.iter().any(|own| own.reply().text.len() > MOST_REPLY_BYTES) {
                    return self.refuse(
                        "replies:",
                        format!("a reply can have at most {MOST_REPLY_BYTES} bytes"),
                    );
                }
                (Answer::Canned(replies.clone()), None)
            }
            _ => {
                return self
                    .refuse("name", "a tool has only one of `returns`, `searches` and `replies`");
            }
        };
        for name in shows.iter().filter(|name| *name != "id") {
            let record = record
                .or_else(|| self.refuse("shows:", "this tool's reply has no rows to show"))?;
            self.column(record, name)?;
        }
        Some(answer)
    }

    fn undo(
        &mut self,
        name: &str,
        new: Option<usize>,
        all: &[Declared],
    ) -> Option<(Tool, Vec<(String, Origin)>)> {
        let Some(other) = all.iter().find(|other| other.tool.name == name) else {
            let fix = did_you_mean(name, all.iter().map(|other| other.tool.name));
            return self.refuse(name, format!("there is no tool `{name}`; {fix}"));
        };
        let (own, mut arguments) = (&self.own.parameters, Vec::new());
        let target = own.target();
        for param in other.tool.params {
            let ty = &other.parameters.0[param.name].ty;
            let is_row_of = |record: usize| *ty == Type::Record(record);
            let column = target
                .as_ref()
                .and_then(|(_, record)| self.layout.tables[*record].column(param.name));
            let origin = match &target {
                _ if new.is_some_and(is_row_of) => Origin::NewRow,
                Some((name, record)) if is_row_of(*record) => Origin::Argument(name.clone()),
                _ if let Some(column) = column => Origin::OldCell(column),
                _ if own.0.contains_key(param.name) => Origin::Argument(param.name.to_owned()),
                _ if !param.required => continue,
                _ => {
                    let why = format!(
                        "`{name}` needs its {}, which neither this call nor its target has",
                        param.name
                    );
                    return self.refuse(name, why);
                }
            };
            arguments.push((param.name.to_owned(), origin));
        }
        Some((other.tool.clone(), arguments))
    }
}
