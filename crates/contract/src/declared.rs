//! Tools that are declared in a file, with a JSON Schema of their arguments.
//!
//! Programs build [`Tool`] and [`Param`] by literal from `&'static` names, so those types can gain no
//! field. A declared tool is therefore interned: it is kept for as long as the process lives, once for
//! each distinct declaration, and what the two types have no room for is found by the address of the
//! interned name. A copy of the tool keeps that address, and no other name can have it.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex, PoisonError, RwLock,
        atomic::{AtomicBool, Ordering},
    },
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{ArgType, Call, Facts, Param, ParamKind, Role, Schema, Tool, Type, step::quoted};

/// A tool as a file gives it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DeclaredTool {
    /// Its name in calls, triggers and traces.
    pub name: String,
    /// What it does, for people and models.
    pub description: String,
    /// What it is for. The default is an action.
    pub role: Option<Role>,
    /// The JSON Schema of each parameter. A step gives the required ones first, in this order.
    pub parameters: IndexMap<String, Value>,
    /// The parameters that a call may leave out.
    pub optional: Vec<String>,
    /// The parameter that names what a call acts on, and the type of record that it names.
    pub target: Option<(String, String)>,
    /// Its one parameter takes the rest of a step untouched, as a shell command needs.
    pub raw: bool,
}

/// What is known of a declared tool or parameter, besides its fields.
enum Details {
    Tool { target: Option<String>, is_raw: bool },
    Param { schema: Value, ty: ArgType },
}

/// Each declaration as JSON, with its tool.
static INTERNED: Mutex<BTreeMap<String, Tool>> = Mutex::new(BTreeMap::new());
/// By the address of a name.
static DETAILS: RwLock<BTreeMap<usize, &'static Details>> = RwLock::new(BTreeMap::new());
/// Spares the calls of a process that declares no tool the lock.
static ANY_IS_DECLARED: AtomicBool = AtomicBool::new(false);

fn keep(name: &str, details: Details) -> &'static str {
    let name: &'static str = name.to_owned().leak();
    let mut all = DETAILS.write().unwrap_or_else(PoisonError::into_inner);
    all.insert(name.as_ptr().addr(), Box::leak(Box::new(details)));
    ANY_IS_DECLARED.store(true, Ordering::Release);
    name
}

fn details(name: &'static str) -> Option<&'static Details> {
    ANY_IS_DECLARED.load(Ordering::Acquire).then_some(())?;
    DETAILS.read().unwrap_or_else(PoisonError::into_inner).get(&name.as_ptr().addr()).copied()
}

fn expect_name(name: &str) -> Result<(), String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    // The limit is that of the models' APIs.
    match name.starts_with(|c: char| !c.is_ascii_digit()) && name.len() <= 64 {
        true if name.chars().all(is_plain) => Ok(()),
        _ => Err(format!(
            "`{name}` cannot be a name; use up to 64 letters, digits and `_`, with no digit first"
        )),
    }
}

impl DeclaredTool {
    /// The tool for a [`Schema`], or what is wrong with the declaration.
    pub fn intern(&self) -> Result<Tool, String> {
        let key = serde_json::to_string(self).map_err(|error| error.to_string())?;
        let mut interned = INTERNED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tool) = interned.get(&key) {
            return Ok(tool.clone());
        }
        let types = self.types()?;
        let typed = self.parameters.iter().zip(types);
        let mut params: Vec<Param> =
            typed.map(|((name, schema), ty)| self.param(name, schema, ty)).collect();
        params.sort_by_key(|param| !param.required);
        let target = self.target.as_ref().map(|(_, record)| record.clone());
        let tool = Tool {
            name: keep(&self.name, Details::Tool { target, is_raw: self.raw }),
            aliases: &[],
            role: self.role.unwrap_or(Role::Action),
            params: params.leak(),
            about: self.description.clone().leak(),
        };
        Ok(interned.entry(key).or_insert(tool).clone())
    }

    /// The type of each parameter, if the declaration is sound.
    fn types(&self) -> Result<Vec<ArgType>, String> {
        expect_name(&self.name)?;
        let mut named = self.optional.iter().chain(self.target.iter().map(|(param, _)| param));
        if let Some(name) = named.find(|name| !self.parameters.contains_key(*name)) {
            return Err(format!("`{}` has no parameter `{name}`", self.name));
        }
        let read = |(name, schema): (&String, &Value)| {
            expect_name(name)?;
            ArgType::read(schema).map_err(|why| format!("`{name}` of `{}` {why}", self.name))
        };
        let types: Vec<ArgType> = self.parameters.iter().map(read).collect::<Result<_, _>>()?;
        if self.raw && !matches!(types[..], [ArgType::Text(_)]) {
            return Err(format!("`{}` is raw, and so must take one string", self.name));
        }
        Ok(types)
    }

    fn param(&self, name: &str, schema: &Value, ty: ArgType) -> Param {
        let kind = match &ty {
            // A command is its own target, and no other name could stand in its place.
            _ if self.raw && self.target.is_some() => ParamKind::Text,
            _ if self.target.as_ref().is_some_and(|(param, _)| param == name) => ParamKind::Entity,
            ArgType::Number { least, most, .. } => ParamKind::Number(*least, *most),
            ArgType::Text(words) if !words.is_empty() => {
                let words = words.iter().map(|word| &*word.clone().leak());
                ParamKind::Choice(words.collect::<Vec<&str>>().leak())
            }
            _ => ParamKind::Text,
        };
        let required = !self.optional.iter().any(|optional| optional == name);
        Param { name: keep(name, Details::Param { schema: schema.clone(), ty }), kind, required }
    }
}

impl Param {
    /// Its JSON Schema and its type, if it was declared in a file.
    pub(crate) fn declared(&self) -> Option<(&'static Value, &'static ArgType)> {
        match details(self.name)? {
            Details::Param { schema, ty } => Some((schema, ty)),
            Details::Tool { .. } => None,
        }
    }
}

impl Tool {
    /// Whether its calls act on some record.
    #[doc(hidden)]
    pub fn has_target(&self) -> bool {
        self.params.iter().any(|param| param.kind == ParamKind::Entity)
            || matches!(details(self.name), Some(Details::Tool { target: Some(_), .. }))
    }

    /// Reads the rest of a step, if this tool was declared and takes it raw, or is given a JSON object or
    /// named arguments.
    pub(crate) fn call_from_rest(&self, rest: &str) -> Option<Call> {
        match details(self.name)? {
            Details::Tool { is_raw: true, .. } => {
                Some(self.call((!rest.is_empty()).then(|| rest.into())))
            }
            _ => Some(
                self.call_from_json(&serde_json::from_str(rest).ok().or_else(|| self.named(rest))?),
            ),
        }
    }

    /// Reads `to=ann,bo subject='The plan'`, if it has that form. An unknown name is kept, to be refused.
    fn named(&self, mut rest: &str) -> Option<Map<String, Value>> {
        let mut arguments = Map::new();
        while !rest.trim().is_empty() {
            let (name, after) = rest.trim_start().split_once('=')?;
            let param = self.params.iter().find(|param| param.name.eq_ignore_ascii_case(name));
            expect_name(name).ok()?;
            let is_list = matches!(param.map(ArgType::of), Some(ArgType::List(_)));
            let (word, left) = after.split_once(char::is_whitespace).unwrap_or((after, ""));
            let (value, left) = match quoted(after) {
                Some((text, left)) => (text.into(), left),
                None if is_list => (word.split_terminator(',').collect(), left),
                None => (word.into(), left),
            };
            arguments.insert(param.map_or(name, |param| param.name).to_owned(), value);
            rest = left;
        }
        (!arguments.is_empty()).then_some(arguments)
    }
}

impl Schema {
    /// What a call could be aimed at instead: the ids of the records of a declared tool's own type, or
    /// else [the usual names](Self::names).
    pub fn other_targets(&self, facts: &dyn Facts, call: &Call) -> Vec<String> {
        let is_aimed = |tool: &&Tool| {
            matches!(details(tool.name), Some(Details::Tool { target: Some(_), .. }))
        };
        let Some(tool) = self.tool(call.tool()).filter(is_aimed) else { return self.names(facts) };
        let listing = Type::List(Box::new(Type::Record(target_record(self, tool))));
        let id = |item| {
            if let crate::Value::Entity(own) = item { Some(facts.id(own).to_owned()) } else { None }
        };
        match self.globals.iter().position(|field| field.ty == listing).map(|at| facts.global(at)) {
            Some(crate::Value::List(items)) => items.into_iter().filter_map(id).collect(),
            _ => Vec::new(),
        }
    }
}

/// The position in a schema's records of the type that calls to a tool act on.
pub fn target_record(schema: &Schema, tool: &Tool) -> usize {
    let Some(Details::Tool { target: Some(name), .. }) = details(tool.name) else {
        return schema.target;
    };
    schema.records.iter().position(|record| record.name == name).unwrap_or(schema.target)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn declare(declaration: &str) -> Result<Tool, String> {
        serde_json::from_str::<DeclaredTool>(declaration).map_err(|e| e.to_string())?.intern()
    }

    fn schema(tool: Tool) -> Schema {
        let (globals, records) = (Vec::new(), Vec::new());
        let tools = vec![tool];
        Schema { name: "", tools, globals, records, target: 0, hazard_kinds: &[], most_variants: 0 }
    }

    const SEND: &str = r#"{"name": "send", "optional": ["urgent", "options"], "parameters": {
        "urgent": {"type": "boolean"},
        "to": {"type": "array", "items": {"type": "string"}, "description": "Who gets it."},
        "options": {"type": "object", "required": ["copies"], "properties": {
            "copies": {"type": "integer", "minimum": 1}, "paper": {"enum": ["A4", "Letter"]}}}}}"#;

    #[test]
    fn arguments_keep_their_types() -> Result<(), Box<dyn std::error::Error>> {
        let schema = schema(declare(SEND)?);
        let call = schema.parse_step(
            r#"send {"to": ["a b", "c"], "urgent": "true", "options": {"copies": 2, "paper": "a4"}}"#,
        )?;
        assert_eq!(call.to_string(), r#"send ["a b","c"] true {"copies":2,"paper":"A4"}"#);
        assert_eq!(serde_json::from_str::<Call>(&serde_json::to_string(&call)?)?, call);
        let offered = Value::from(schema.tools[0].json_schema());
        assert_eq!(offered["properties"]["to"]["description"], "Who gets it.");
        assert_eq!(offered["required"], json!(["to"]));
        assert_eq!(schema.parse_step("send ann false")?.to_string(), r#"send ["ann"] false"#);
        let named = schema.parse_step("send Urgent=true to=ann,bo")?;
        assert_eq!(named.to_string(), r#"send ["ann","bo"] true"#);
        assert_eq!(schema.parse_step("send to='a, b'")?.to_string(), r#"send ["a, b"]"#);
        assert!(
            schema.parse_step("send cc=bo to=ann").is_err_and(|e| e.message.contains("no `cc`"))
        );
        Ok(())
    }

    #[test]
    fn a_wrong_argument_is_named() -> Result<(), String> {
        let schema = schema(declare(SEND)?);
        for (arguments, cause) in [
            (r#"{"to": [["a"]]}"#, "to[0] must be text"),
            (r#"{"to": [], "urgent": 3}"#, "urgent must be true or false"),
            (r#"{"to": [], "options": {}}"#, "options needs its copies"),
            (r#"{"to": [], "options": {"copies": 1.5}}"#, "options.copies must be a whole number"),
        ] {
            let refusal = schema.parse_step(&format!("send {arguments}")).err();
            assert!(refusal.as_ref().is_some_and(|e| e.message.contains(cause)), "{refusal:?}");
        }
        Ok(())
    }

    #[test]
    fn a_raw_step_arrives_untouched() -> Result<(), Box<dyn std::error::Error>> {
        let bash =
            r#"{"name": "bash", "raw": true, "parameters": {"command": {"type": "string"}}}"#;
        let command = r#"python -c "print(1,2)"  | grep '1 2'"#;
        let call = schema(declare(bash)?).parse_step(&format!("bash {command}"))?;
        assert_eq!(call.text("command"), Some(command));
        Ok(())
    }

    #[test]
    fn a_declaration_is_kept_once_and_a_bad_one_is_refused() -> Result<(), String> {
        assert!(std::ptr::eq(declare(SEND)?.name, declare(SEND)?.name));
        for (declaration, cause) in [
            (r#"{"name": "a b"}"#, "cannot be a name"),
            (r#"{"name": "a", "optional": ["x"]}"#, "no parameter `x`"),
            (r#"{"name": "a", "parameters": {"x": {"type": "text"}}}"#, "unknown type `text`"),
            (r#"{"name": "a", "raw": true}"#, "must take one string"),
        ] {
            assert!(declare(declaration).is_err_and(|why| why.contains(cause)), "{declaration}");
        }
        Ok(())
    }
}
