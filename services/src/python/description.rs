//! What a class says of its tools and facts.

use firedrill_contract::{
    DeclaredTool, Role, Schema,
    kit::{FINISHING, WAITING},
};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::PYTHON;
use crate::table::{Column, Layout, Parameters, TableLayout, column};

#[derive(Default, Deserialize)]
pub(super) struct Description {
    pub name: String,
    tools: Vec<DescribedTool>,
    tables: Vec<DescribedTable>,
    singles: IndexMap<String, Value>,
    hazard_kinds: Vec<String>,
    pub rules: Vec<RuleFile>,
    /// Time changes it.
    pub has_clock: bool,
    pub is_deterministic: bool,
    pub fork_seconds: f64,
}

#[derive(Deserialize)]
struct DescribedTool {
    name: String,
    description: String,
    role: Role,
    parameters: IndexMap<String, Value>,
    optional: Vec<String>,
}

#[derive(Deserialize)]
struct DescribedTable {
    name: String,
    record: String,
    columns: IndexMap<String, Value>,
}

/// One with no text is a built-in pack.
#[derive(Deserialize)]
pub(super) struct RuleFile {
    pub name: String,
    pub text: Option<String>,
}

impl Description {
    pub(super) fn read(&self) -> Result<(Layout, Schema), String> {
        let records: Vec<&str> = self.tables.iter().map(|table| table.record.as_str()).collect();
        let columns = |types: &IndexMap<String, Value>| -> Result<Vec<Column>, String> {
            types.iter().map(|(name, ty)| column(name, ty, &records)).collect()
        };
        let mut layout = Layout { singles: columns(&self.singles)?, ..Layout::default() };
        for DescribedTable { name, record, columns: own } in &self.tables {
            layout.tables.push(TableLayout::new(
                name.clone(),
                record.clone(),
                String::new(),
                columns(own)?,
            ));
        }
        let mut tools = Vec::new();
        for DescribedTool { name, description, role, parameters, optional } in &self.tools {
            let parameters = Parameters::read(parameters, &records)
                .map_err(|(_, why)| format!("in `{name}`, {why}"))?;
            layout.targets.extend(parameters.target().map(|target| (name.clone(), target)));
            let (name, description, optional) =
                (name.clone(), description.clone(), optional.clone());
            let tool = DeclaredTool {
                name,
                description,
                role: Some(*role),
                optional,
                ..DeclaredTool::default()
            };
            tools.push(parameters.declare(tool, &records).intern()?);
        }
        tools.extend(self.has_clock.then_some(WAITING).into_iter().chain([FINISHING]));
        let schema = layout.schema(PYTHON, tools, self.hazard_kinds.clone());
        Ok((layout, schema))
    }
}
