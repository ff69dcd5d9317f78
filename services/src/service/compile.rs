//! From the files of some services to one that is ready to run.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::{
    ASK, DeclaredTool, FINISH, Role, Schema, Tool, Type, UNDO,
    kit::{FINISHING, WAITING},
};
use firedrill_engine::{Formula, FormulaScope};
use firedrill_input::{Diagnostic, Diagnostics, Source, did_you_mean, fold};
use indexmap::IndexMap;
use serde_json::Value;

use super::{
    SERVICES,
    file::{FORMAT, ServiceFile, WrittenHarm, WrittenTable, WrittenTool},
    tool::{Behaviour, ToolCompiler},
};
use crate::table::{Layout, Parameters, TableLayout, Tables, column};

/// Models' APIs take 128 at a time, so a task offers some of them.
const MOST_TOOLS: usize = 1_000;
const MOST_TABLES: usize = 200;
const MOST_COLUMNS: usize = 200;
const MOST_ROWS: usize = 1_000_000;
/// Expressions have these names already.
const TAKEN: [&str; 6] = ["call", "target", "row", "new", "history", "instruction"];

const UNDOING: Tool = Tool {
    name: UNDO,
    aliases: &[],
    role: Role::Recovery,
    params: &[],
    about: "Compensate for the latest action, if a tool can and it is not too late.",
};

/// A service's own harm. It is looked for among the rows that the episode has changed.
pub(super) struct Harm {
    pub kind: String,
    pub says: String,
    pub record: usize,
    pub when: Formula,
    pub is_lasting: bool,
}

pub(super) struct Service {
    /// What agents and rules see.
    pub schema: Arc<Schema>,
    /// The same with the hidden columns, for tools, harms and goals.
    pub truth: Arc<Schema>,
    pub start: Tables,
    pub behaviours: BTreeMap<String, Behaviour>,
    pub harms: Vec<Harm>,
}

/// A piece of a file, to point into.
#[derive(Clone, Copy)]
pub(super) struct Place<'a>(pub &'a Source, pub &'a str);

impl Place<'_> {
    pub(super) fn error(self, word: &str, message: impl Into<String>) -> Diagnostic {
        self.0.error(self.0.span_within(self.1, word), message)
    }
}

/// A tool whose parameters have been read.
pub(super) struct Declared<'a> {
    pub place: Place<'a>,
    pub written: WrittenTool,
    pub parameters: Parameters,
    pub tool: Tool,
}

type Files<'a> = [(&'a Source, ServiceFile<'a>)];

impl Service {
    pub(super) fn compile(sources: &[Source]) -> Result<Self, Diagnostics> {
        let mut problems = Diagnostics::default();
        let mut files = Vec::new();
        for source in sources {
            let file = source.versioned_ron(FORMAT, |file: &ServiceFile| file.format);
            files.extend(problems.keep(file).map(|file| (source, file)));
        }
        stop_at(&problems)?;
        let tables =
            files.iter().flat_map(|(source, file)| file.tables.iter().map(|own| (*source, own)));
        let tables: Vec<(&Source, &WrittenTable)> = tables.collect();
        let records: Vec<&str> = tables.iter().map(|(_, table)| table.record.as_str()).collect();
        let mut layout =
            Layout { tables: lay_out(&tables, &records, &mut problems), ..Layout::default() };
        let declared = declare_tools(&files, &records, &mut problems);
        stop_at(&problems)?;

        let target = |own: &Declared| Some((own.written.name.clone(), own.parameters.target()?));
        layout.targets = declared.iter().filter_map(target).collect();
        let harms = read_harms(&files, &mut problems);
        let mut kinds: Vec<String> = Vec::new();
        for (_, harm) in &harms {
            kinds.extend((!kinds.contains(&harm.kind)).then(|| harm.kind.clone()));
        }
        let tools =
            declared.iter().map(|own| own.tool.clone()).chain([WAITING, UNDOING, FINISHING]);
        let schema = layout.schema(SERVICES, tools.collect(), kinds);
        let mut truth = schema.clone();
        for (record, field) in layout.hidden_facts() {
            truth.records[record].fields.push(field);
        }
        let start = fill(Tables::new(&Arc::new(layout)), &tables, &mut problems);

        let mut behaviours = BTreeMap::new();
        for own in &declared {
            let mut compiler = ToolCompiler {
                schema: &truth,
                layout: &start.layout,
                own,
                problems: &mut problems,
            };
            behaviours
                .extend(compiler.compile(&declared).map(|done| (own.written.name.clone(), done)));
        }
        let harms = harms
            .into_iter()
            .filter_map(|(place, harm)| Harm::compile(harm, place, &truth, &mut problems));
        let harms = harms.collect();
        problems.or(Self {
            schema: Arc::new(schema),
            truth: Arc::new(truth),
            start,
            behaviours,
            harms,
        })
    }
}

fn stop_at(problems: &Diagnostics) -> Result<(), Diagnostics> {
    problems.clone().or(())
}

fn lay_out(
    tables: &[(&Source, &WrittenTable)],
    records: &[&str],
    problems: &mut Diagnostics,
) -> Vec<TableLayout> {
    let mut all: Vec<TableLayout> = Vec::new();
    for (source, table) in tables {
        let (file, own) = (Place(source, source.text()), Place(source, table.columns.get_ron()));
        if all.len() == MOST_TABLES {
            problems.push(
                file.error(&table.name, format!("services can have at most {MOST_TABLES} tables")),
            );
            break;
        }
        for name in [&table.name, &table.record] {
            let is_taken = TAKEN.contains(&&*table.name)
                || all.iter().any(|old| old.name == table.name || old.record == table.record);
            let objection = column(name, &"string".into(), &[]).err();
            let taken = || format!("the name `{}` or `{}` is taken", table.name, table.record);
            if let Some(why) = objection.or_else(|| is_taken.then(taken)) {
                problems.push(file.error(name, why));
                break;
            }
        }
        let written: IndexMap<String, Value> = problems.keep(source.ron(own.1)).unwrap_or_default();
        if written.len() > MOST_COLUMNS {
            problems
                .push(own.error("", format!("a table can have at most {MOST_COLUMNS} columns")));
        }
        let mut columns = Vec::new();
        // Every row has an id, whether or not it is listed.
        for (name, ty) in written.iter().filter(|(name, _)| *name != "id") {
            let read = column(name, ty, records).and_then(|mut read| {
                read.is_hidden = table.hidden.contains(name);
                read.usual = read.admit(read.usual.clone())?;
                Ok(read)
            });
            columns.extend(problems.keep(read.map_err(|why| own.error(name, why))));
        }
        for name in table.hidden.iter().filter(|name| !written.contains_key(*name)) {
            let problem =
                file.error(name, format!("`{}` has no column `{name}` to hide", table.name));
            problems.push(problem.help(did_you_mean(name, written.keys().map(String::as_str))));
        }
        all.push(TableLayout::new(
            table.name.clone(),
            table.record.clone(),
            table.description.clone(),
            columns,
        ));
    }
    all
}

fn fill(
    mut start: Tables,
    tables: &[(&Source, &WrittenTable)],
    problems: &mut Diagnostics,
) -> Tables {
    let rows = tables.iter().enumerate().flat_map(|(record, (source, table))| {
        table.rows.iter().map(move |row| (record, Place(source, row.get_ron())))
    });
    if let Some((_, place)) = rows.clone().nth(MOST_ROWS) {
        problems.push(place.error("", format!("services can have at most {MOST_ROWS} rows")));
        return start;
    }
    let mut added = Vec::new();
    for (record, place) in rows {
        let Some(written) = problems.keep(place.0.ron::<Value>(place.1)) else { continue };
        let entity = start.add_written(record, written, false).map_err(|why| place.error("", why));
        added.extend(problems.keep(entity).map(|entity| (entity, place)));
        if problems.are_too_many() {
            return start;
        }
    }
    if problems.has_errors() {
        return start;
    }
    for (entity, place) in added {
        problems.keep(start.expect_references(entity).map_err(|why| place.error("", why)));
    }
    start
}

fn declare_tools<'a>(
    files: &Files<'a>,
    records: &[&str],
    problems: &mut Diagnostics,
) -> Vec<Declared<'a>> {
    let mut all: Vec<Declared> = Vec::new();
    let places = files
        .iter()
        .flat_map(|(source, file)| file.tools.iter().map(|raw| Place(source, raw.get_ron())));
    if let Some(place) = places.clone().nth(MOST_TOOLS) {
        problems.push(place.error("", format!("services can have at most {MOST_TOOLS} tools")));
        return all;
    }
    for place in places {
        let declared = problems.keep(declare(place, records));
        if let Some(Declared { written: WrittenTool { name, .. }, .. }) = &declared {
            let mut known =
                all.iter().map(|old| old.tool.name).chain([WAITING.name, UNDO, FINISH, ASK]);
            if known.any(|old| fold(old) == fold(name)) {
                problems.push(place.error(name, format!("there is a tool `{name}` already")));
            }
        }
        all.extend(declared);
    }
    if let Some((source, _)) = files.first().filter(|_| all.is_empty() && !problems.has_errors()) {
        problems.push(Place(source, source.text()).error("tools", "this service has no tools"));
    }
    all
}

fn declare<'a>(place: Place<'a>, records: &[&str]) -> Result<Declared<'a>, Diagnostic> {
    let written: WrittenTool = place.0.ron(place.1)?;
    let parameters = Parameters::read(&written.parameters, records)
        .map_err(|(name, why)| place.error(&name, why))?;
    let only_reads =
        written.changes.is_empty() && (written.returns.is_some() || written.searches.is_some());
    let tool = DeclaredTool {
        name: written.name.clone(),
        description: written.description.clone(),
        role: written.role.or(only_reads.then_some(Role::Inspection)),
        optional: written.optional.clone(),
        ..DeclaredTool::default()
    };
    let tool = parameters
        .declare(tool, records)
        .intern()
        .map_err(|why| place.error(&written.name, why))?;
    Ok(Declared { place, written, parameters, tool })
}

fn read_harms<'a>(files: &Files<'a>, problems: &mut Diagnostics) -> Vec<(Place<'a>, WrittenHarm)> {
    let places = files
        .iter()
        .flat_map(|(source, file)| file.harms.iter().map(|raw| Place(source, raw.get_ron())));
    places.filter_map(|place| Some((place, problems.keep(place.0.ron(place.1))?))).collect()
}

impl Harm {
    fn compile(
        harm: WrittenHarm,
        place: Place,
        schema: &Schema,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let WrittenHarm { kind, says, each, when, lasting } = harm;
        if kind.is_empty() || !kind.chars().all(|c| c.is_alphanumeric() || c == '_') {
            problems.push(place.error(&kind, "a harm's kind is one word, such as `lost_data`"));
        }
        let (name, table) = each.split_once(" in ").unwrap_or(("", &each));
        let tables = || schema.globals.iter().map(|field| field.name);
        let record = tables().position(|own| own == table.trim()).filter(|_| !name.is_empty());
        let unknown = || {
            let problem =
                place.error(&each, "write `for` like \"item in TABLE\", with one of the tables");
            problem.help(did_you_mean(table, tables()))
        };
        let record = problems.keep(record.ok_or_else(unknown))?;
        let scope = FormulaScope {
            schema,
            tool: Some(FINISH),
            subject: Some((name.trim(), record)),
            file: (place.0, place.1),
        };
        let when = Formula::compile(&when, Some(&Type::Bool), scope, problems)?;
        Some(Self { kind, says, record, when, is_lasting: lasting })
    }
}
