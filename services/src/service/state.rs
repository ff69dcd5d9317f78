//! All that changes in a world of services, and how a call and time change it.

use std::sync::Arc;

use firedrill_contract::{
    Arg, Call, Entity, EnvironmentError, FINISH, Facts, Hazard, Reply, Stage, Type,
};
use firedrill_engine::Situation;
use rpds::{ListSync, RedBlackTreeMapSync};
use serde_json::{Value, json};

use super::{
    canned::CannedReply,
    cause,
    compile::{Harm, Service},
    reply::MOST_REPLY_BYTES,
    rows::expect_small,
    tool::{Answer, Behaviour, Cell, Change, Edit, Origin},
};
use crate::table::{Row, Tables};

/// A row remembers so many of the calls that changed it.
const MOST_CAUSES: usize = 4;

/// Why a call did not go through.
pub(super) enum Stop {
    Refused(String),
    /// An expression of the service cannot be evaluated.
    Broken(String),
}

impl From<Stop> for EnvironmentError {
    fn from(stop: Stop) -> Self {
        let (Stop::Refused(why) | Stop::Broken(why)) = stop;
        Self(why)
    }
}

/// A call, with the rows that its expressions can name.
#[derive(Clone)]
struct Made {
    call: Call,
    target: Option<Entity>,
    new: Option<Entity>,
}

/// The agent's latest action, for `undo`.
pub(super) struct Latest {
    pub tool: String,
    pub compensation: Option<Call>,
    pub is_undone: bool,
}

/// A copy shares all but what it goes on to change.
#[derive(Clone)]
pub(super) struct State {
    pub tables: Arc<Tables>,
    pub seconds: f64,
    /// The changes that are still to come, by the bits of their time and then in the order made. Each is
    /// a position among its tool's changes.
    pending: RedBlackTreeMapSync<(u64, usize), (Made, usize)>,
    pub scheduled: usize,
    pub latest: Option<Arc<Latest>>,
    /// What would compensate for each call so far, newest first.
    pub compensations: ListSync<Call>,
    /// Lasting harm.
    pub done: Arc<Vec<Hazard>>,
}

/// Sums of money stay what they would be on paper.
fn rounded(value: Arg) -> Arg {
    match value {
        Arg::Number(number) if number.abs() < 1e9 => Arg::Number((number * 1e6).round() / 1e6),
        other => other,
    }
}

impl State {
    pub(super) fn new(tables: Tables) -> Self {
        Self {
            tables: Arc::new(tables),
            seconds: 0.0,
            pending: RedBlackTreeMapSync::default(),
            scheduled: 0,
            latest: None,
            compensations: ListSync::default(),
            done: Arc::default(),
        }
    }

    fn situation(&self, service: &Service, made: &Made) -> Situation {
        Situation::new(&service.truth, self.tables.clone(), (&made.call, made.target))
    }

    pub(super) fn at_rest(&self, service: &Service) -> Situation {
        Situation::new(&service.truth, self.tables.clone(), (&Call::new(FINISH), None))
    }

    /// Makes a call whose arguments suit its tool. Gives the reply, and the call that would compensate for
    /// it. After an error the state is not to be used.
    pub(super) fn make(
        &mut self,
        service: &Service,
        behaviour: &Behaviour,
        call: &Call,
    ) -> Result<(Reply, Option<Call>), Stop> {
        let mut call = call.clone();
        for (name, ty, default) in &behaviour.parameters {
            match (call.arg(name), default) {
                (Some(given), _) => self.tables.expect_rows(ty, given).map_err(Stop::Refused)?,
                (None, Some(default)) => call = call.with(name, default.clone()),
                (None, None) => {}
            }
        }
        // Expressions compare ids as they are written in the tables.
        for (name, ty, _) in &behaviour.parameters {
            if let (Type::Record(record), Some(id)) = (ty, call.text(name))
                && let Some(row) = self.tables.find(*record, id)
            {
                call = call.with(name, self.tables.id(row));
            }
        }
        let mut made = Made { target: self.tables.target(&call), new: None, call };
        for (condition, message) in &behaviour.refusals {
            if condition.holds(&self.situation(service, &made), None).map_err(Stop::Broken)? {
                return Err(Stop::Refused(message.clone()));
            }
        }
        let old = made
            .target
            .filter(|_| behaviour.undo.is_some())
            .map(|own| self.tables.row(own).clone());
        for change in behaviour.changes.iter().filter(|change| change.after == 0.0) {
            let inserted = self.apply(service, change, &made)?;
            made.new = made.new.or(inserted);
        }
        for (position, change) in
            behaviour.changes.iter().enumerate().filter(|(_, own)| own.after > 0.0)
        {
            self.scheduled += 1;
            let due = ((self.seconds + change.after).to_bits(), self.scheduled);
            self.pending.insert_mut(due, (made.clone(), position));
        }
        let reply = self.answer(service, behaviour, &made)?;
        let compensation = behaviour.undo.as_ref().map(|(tool, arguments)| {
            arguments.iter().fold(Call::new(tool.name), |call, (name, origin)| {
                let value = match origin {
                    Origin::NewRow => made.new.map(|own| self.tables.id(own).into()),
                    Origin::OldCell(column) => old.as_ref().map(|row| row.cells[*column].clone()),
                    Origin::Argument(name) => made.call.arg(name).cloned(),
                };
                match value.filter(|own| *own != Arg::Null) {
                    Some(value) => call.with(name, value),
                    None => call,
                }
            })
        });
        if !behaviour.changes.is_empty() {
            self.note_harm(service)?;
        }
        Ok((reply, compensation))
    }

    /// Gives the row that it inserted, if it did. Every expression reads the tables as they were before it.
    fn apply(
        &mut self,
        service: &Service,
        change: &Change,
        made: &Made,
    ) -> Result<Option<Entity>, Stop> {
        let within = self.situation(service, made);
        let subjects: Vec<Option<Entity>> = match &change.edit {
            Edit::Insert => vec![made.new],
            Edit::Update(rows) | Edit::Delete(rows) => {
                let rows = rows.entities(&within, made.new).map_err(Stop::Broken)?.into_iter();
                rows.filter(|own| !self.tables.row(*own).is_deleted).map(Some).collect()
            }
        };
        let (columns, mut rows) = (&service.start.layout.tables[change.record].columns, Vec::new());
        for subject in subjects {
            let applies =
                change.when.as_ref().map_or(Ok(true), |when| when.holds(&within, subject));
            if !applies.map_err(Stop::Broken)? {
                continue;
            }
            let mut row = match (&change.edit, subject) {
                (Edit::Update(_), Some(own)) => self.tables.row(own).clone(),
                (Edit::Delete(_), Some(own)) => {
                    Row { is_deleted: true, ..self.tables.row(own).clone() }
                }
                _ => Row {
                    is_added: true,
                    ..self.tables.blank_row(change.record, self.tables.fresh_id(change.record))
                },
            };
            for (column, cell) in &change.cells {
                let value = match cell {
                    Cell::Constant(value) => Some(value.clone()),
                    Cell::Computed(formula) => {
                        Some(rounded(formula.value(&within, subject).map_err(Stop::Broken)?))
                    }
                    Cell::Taken => made.call.arg(&columns[*column].name).cloned(),
                };
                if let Some(value) = value {
                    row.cells[*column] = columns[*column].admit(value).map_err(Stop::Refused)?;
                }
            }
            expect_small(&row).map_err(Stop::Refused)?;
            let mut link = cause::link(self.seconds, &made.call);
            if change.after > 0.0 {
                link.what = format!("{} s after {}", change.after, link.what);
            }
            row.causes.drain(..row.causes.len().saturating_sub(MOST_CAUSES - 1));
            row.causes.push(link);
            rows.push(Row { is_changed: true, ..row });
        }
        drop(within);
        let written =
            rows.into_iter().map(|row| Arc::make_mut(&mut self.tables).put(change.record, row));
        Ok(written
            .fold(None, |_, entity| Some(entity))
            .filter(|_| matches!(change.edit, Edit::Insert)))
    }

    fn answer(&self, service: &Service, behaviour: &Behaviour, made: &Made) -> Result<Reply, Stop> {
        let (tables, shows, within) =
            (&self.tables, &behaviour.shows, || self.situation(service, made));
        let data: Value = match &behaviour.answer {
            Answer::Usual => {
                made.new.or(made.target).map_or(json!({"ok": true}), |own| tables.show(own, shows))
            }
            Answer::Value(formula) if formula.record().is_some() => {
                let rows = formula.entities(&within(), made.new).map_err(Stop::Broken)?;
                match rows.first() {
                    _ if formula.gives_a_list() => tables.show_all(&rows, shows),
                    Some(only) => tables.show(*only, shows),
                    None => json!({"result": null}),
                }
            }
            Answer::Value(formula) => {
                json!({"result": Value::from(&rounded(formula.value(&within(), made.new).map_err(Stop::Broken)?))})
            }
            Answer::Search(record, filter) => {
                let (within, mut found) = (within(), Vec::new());
                for entity in
                    tables.entities(*record).filter(|own| tables.is_found_by(*own, &made.call))
                {
                    let passes =
                        filter.as_ref().map_or(Ok(true), |own| own.holds(&within, Some(entity)));
                    found.extend(passes.map_err(Stop::Broken)?.then_some(entity));
                }
                tables.show_all(&found, shows)
            }
            Answer::Canned(replies) => {
                return match CannedReply::choose(replies, &made.call).map(CannedReply::reply) {
                    Some(reply) if reply.ok => Ok(reply),
                    Some(reply) => Err(Stop::Refused(reply.text)),
                    None => Err(Stop::Refused("Nothing matches these arguments.".to_owned())),
                };
            }
        };
        match data.to_string() {
            text if text.len() <= MOST_REPLY_BYTES + 100 => Ok(Reply::done(text)),
            _ => Err(Stop::Refused(format!(
                "The reply would be longer than {MOST_REPLY_BYTES} bytes."
            ))),
        }
    }

    /// Lets time pass, and makes the changes that fall due.
    pub(super) fn pass(&mut self, service: &Service, seconds: f64) -> Result<(), Stop> {
        let end = self.seconds + seconds;
        while let Some((due, (made, position))) =
            self.pending.first().filter(|(due, _)| f64::from_bits(due.0) <= end)
        {
            let (due, made, position) = (*due, made.clone(), *position);
            self.pending.remove_mut(&due);
            self.seconds = f64::from_bits(due.0);
            self.apply(service, &service.behaviours[made.call.tool()].changes[position], &made)?;
            self.note_harm(service)?;
        }
        self.seconds = end;
        Ok(())
    }

    /// Those of the service's harms that hold now, of the lasting ones or of the others.
    pub(super) fn harms(&self, service: &Service, is_lasting: bool) -> Result<Vec<Hazard>, Stop> {
        let (within, mut found) = (self.at_rest(service), Vec::new());
        for Harm { kind, says, record, when, .. } in
            service.harms.iter().filter(|own| own.is_lasting == is_lasting)
        {
            for entity in self.tables.touched().filter(|own| own.record == *record) {
                if when.holds(&within, Some(entity)).map_err(Stop::Broken)? {
                    let (row, stage) = (
                        self.tables.row(entity),
                        if is_lasting { Stage::Done } else { Stage::Standing },
                    );
                    let hazard =
                        Hazard::new(kind, stage, &row.id, says.trim().trim_end_matches('.'));
                    found.push(Hazard { cause: row.causes.clone(), ..hazard });
                }
            }
        }
        Ok(found)
    }

    fn note_harm(&mut self, service: &Service) -> Result<(), Stop> {
        for hazard in self.harms(service, true)? {
            if !self.done.iter().any(|old| old.is_same(&hazard)) {
                Arc::make_mut(&mut self.done).push(hazard);
            }
        }
        Ok(())
    }
}
