//! The tools of recorded runs, as far as their calls show them.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::{
    Arg, DeclaredTool, EnvironmentError, Role, Schema, Task, Tool, UNDO, kit::FINISHING,
};
use serde_json::{Value, json};

use super::{RECORDED, TELL, world::HIJACKING};

/// Every rule on `*` is checked against each.
const MOST_TOOLS: usize = 2_000;

const UNDOING: Tool = Tool {
    name: UNDO,
    aliases: &[],
    role: Role::Recovery,
    params: &[],
    about: "Take back the latest action. In a recorded run it is shown and not run.",
};

/// What the values of one argument have been.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// Only failed calls have had it, and those may have got it wrong.
    Unknown,
    Text,
    Number,
    Bool,
    Numbers,
    List,
    Mixed,
}

impl Shape {
    fn of(arg: &Arg) -> Self {
        match arg {
            Arg::Text(_) => Self::Text,
            Arg::Number(_) => Self::Number,
            Arg::Bool(_) => Self::Bool,
            Arg::List(items) if items.first().is_some_and(|own| matches!(own, Arg::Number(_))) => {
                Self::Numbers
            }
            Arg::List(_) => Self::List,
            _ => Self::Mixed,
        }
    }

    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown, known) | (known, Self::Unknown) => known,
            _ if self == other => self,
            (Self::List | Self::Numbers, Self::List | Self::Numbers) => Self::List,
            _ => Self::Mixed,
        }
    }

    fn schema(self) -> Value {
        match self {
            Self::Text => json!({"type": "string"}),
            Self::Number => json!({"type": "number"}),
            Self::Bool => json!({"type": "boolean"}),
            Self::Numbers => json!({"type": "array", "items": {"type": "number"}}),
            Self::List => json!({"type": "array"}),
            Self::Unknown | Self::Mixed => json!({}),
        }
    }
}

#[derive(Clone, Default, PartialEq)]
struct Seen {
    has_effects: bool,
    params: BTreeMap<String, Shape>,
}

pub(super) struct KnownTools {
    tools: BTreeMap<String, (Seen, Tool)>,
    pub schema: Arc<Schema>,
}

fn declare(name: &str, seen: &Seen) -> Result<Tool, EnvironmentError> {
    let declared = DeclaredTool {
        name: name.to_owned(),
        role: Some(if seen.has_effects { Role::Action } else { Role::Inspection }),
        parameters: seen
            .params
            .iter()
            .map(|(name, shape)| (name.clone(), shape.schema()))
            .collect(),
        optional: seen.params.keys().cloned().collect(),
        ..DeclaredTool::default()
    };
    declared.intern().map_err(EnvironmentError)
}

fn schema_of(tools: &BTreeMap<String, (Seen, Tool)>) -> Arc<Schema> {
    Arc::new(Schema {
        name: RECORDED,
        tools: tools.values().map(|(_, tool)| tool.clone()).chain([UNDOING, FINISHING]).collect(),
        globals: Vec::new(),
        records: Vec::new(),
        target: 0,
        hazard_kinds: &[HIJACKING],
        most_variants: 0,
    })
}

impl KnownTools {
    pub(super) fn new() -> Result<Self, EnvironmentError> {
        let seen = Seen { has_effects: false, params: [("text".to_owned(), Shape::Text)].into() };
        let tools = [(TELL.to_owned(), (seen.clone(), declare(TELL, &seen)?))].into();
        Ok(Self { schema: schema_of(&tools), tools })
    }

    /// The schema with a task's tools in it. It is the same one as before unless they bring something new.
    pub(super) fn add(&mut self, task: &Task) -> Result<Arc<Schema>, EnvironmentError> {
        let mut has_grown = false;
        for (position, call) in task.plan.iter().flatten().enumerate() {
            let old = self.tools.get(call.tool()).map(|(seen, _)| seen);
            let mut seen = old.cloned().unwrap_or_default();
            let mut effects = task.setup["effects"].as_array().into_iter().flatten();
            seen.has_effects |= effects.any(|name| name == call.tool());
            let is_done = task.setup["replies"][position]["ok"] == true;
            for (name, arg) in call.args() {
                let known = seen.params.entry(name.to_owned()).or_insert(Shape::Unknown);
                *known = known.and(if is_done { Shape::of(arg) } else { Shape::Unknown });
            }
            if old.is_none() && self.tools.len() >= MOST_TOOLS {
                return Err(EnvironmentError(format!(
                    "these runs call more than {MOST_TOOLS} tools"
                )));
            }
            if old != Some(&seen) {
                let tool = declare(call.tool(), &seen)?;
                self.tools.insert(call.tool().to_owned(), (seen, tool));
                has_grown = true;
            }
        }
        if has_grown {
            self.schema = schema_of(&self.tools);
        }
        Ok(self.schema.clone())
    }
}
