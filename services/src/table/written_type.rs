//! The type of a column or a parameter as it is declared: a JSON Schema, or a short form of one.

use firedrill_contract::{Arg, DeclaredTool, Type};
use firedrill_input::did_you_mean;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Column;

const PLAIN: [&str; 6] = ["string", "number", "integer", "boolean", "array", "object"];

pub(crate) struct WrittenType {
    /// A JSON Schema, in which a row is its id.
    pub schema: Value,
    pub ty: Type,
    pub is_optional: bool,
}

impl WrittenType {
    /// `records` are what the rows of each table are called.
    pub(crate) fn read(written: &Value, records: &[&str]) -> Result<Self, String> {
        let mut is_optional = false;
        let mut schema = match written {
            Value::String(short) => {
                let name = short.trim().trim_end_matches('?');
                is_optional = name.len() < short.trim().len();
                match name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                    Some(item) => json!({"type": "array", "items": item}),
                    None => json!({"type": name}),
                }
            }
            Value::Array(words) if !words.is_empty() && words.iter().all(Value::is_string) => {
                json!({"type": "string", "enum": words})
            }
            Value::Object(_) => written.clone(),
            _ => return Err("needs a type, a list of words or a JSON Schema".to_owned()),
        };
        is_optional |= schema.get("default").is_some();
        let name = schema["type"].as_str().unwrap_or("string").to_lowercase();
        let ty = match &*name {
            "number" | "integer" => Type::Number,
            "boolean" => Type::Bool,
            "string" | "object" => Type::Text,
            "array" if schema.get("items").is_none() => Type::List(Box::new(Type::Text)),
            "array" => {
                let item = Self::read(&schema["items"], records)?;
                schema["items"] = item.schema;
                Type::List(Box::new(item.ty))
            }
            _ => Type::Record(
                records.iter().position(|own| own.eq_ignore_ascii_case(&name)).ok_or_else(
                    || {
                        let fix = did_you_mean(&name, PLAIN.iter().chain(records).copied());
                        format!("has the unknown type `{name}`; {fix}")
                    },
                )?,
            ),
        };
        if matches!(ty, Type::Record(_)) {
            schema["type"] = "string".into();
            if schema.get("description").is_none() {
                schema["description"] = format!("The id of the {}.", name.replace('_', " ")).into();
            }
        } else if schema["type"].is_string() {
            schema["type"] = name.into();
        }
        Ok(Self { schema, ty, is_optional })
    }

    pub(crate) fn default(&self) -> Option<Arg> {
        Arg::deserialize(self.schema.get("default")?).ok()
    }
}

pub(crate) fn column(name: &str, written: &Value, records: &[&str]) -> Result<Column, String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !name.chars().all(is_plain) {
        return Err(format!(
            "`{name}` cannot be a name; use letters, digits and `_`, with a letter first"
        ));
    }
    let own = WrittenType::read(written, records).map_err(|why| format!("`{name}` {why}"))?;
    let listed = own.schema["enum"].as_array().or(own.schema["items"]["enum"].as_array());
    let words: Vec<String> =
        listed.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect();
    let usual = own.default().unwrap_or_else(|| match own.ty {
        Type::Bool => Arg::Bool(false),
        Type::Number => Arg::Number(0.0),
        Type::Text => words.first().map_or("", String::as_str).into(),
        Type::List(_) => Arg::List(Vec::new()),
        Type::Record(_) => Arg::Null,
    });
    let about = written["description"].as_str().unwrap_or_default().to_owned();
    Ok(Column { name: name.to_owned(), ty: own.ty, words, about, usual, is_hidden: false })
}

/// A tool's parameters, in the order given.
pub(crate) struct Parameters(pub IndexMap<String, WrittenType>);

impl Parameters {
    /// From a type for each, or from the JSON Schema of them all. An error has the name to point at.
    pub(crate) fn read(
        written: &IndexMap<String, Value>,
        records: &[&str],
    ) -> Result<Self, (String, String)> {
        let whole = written.get("properties").and_then(Value::as_object);
        let whole = whole.filter(|_| written.get("type").is_some_and(|own| own == "object"));
        let each: Vec<(&String, &Value)> = match whole {
            Some(properties) => properties.iter().collect(),
            None => written.iter().collect(),
        };
        let required =
            written.get("required").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let place = |name: &String| required.iter().position(|own| own == name);
        let mut all = IndexMap::new();
        for (name, own) in each {
            let mut own = WrittenType::read(own, records)
                .map_err(|why| (name.clone(), format!("`{name}` {why}")))?;
            own.is_optional |= whole.is_some() && place(name).is_none();
            all.insert(name.clone(), own);
        }
        if whole.is_some() {
            all.sort_by_cached_key(|name, _| place(name).unwrap_or(usize::MAX));
        }
        Ok(Self(all))
    }

    /// The first that names one row, and that row's table.
    pub(crate) fn target(&self) -> Option<(String, usize)> {
        self.0.iter().find_map(|(name, own)| match own.ty {
            Type::Record(record) => Some((name.clone(), record)),
            _ => None,
        })
    }

    /// Gives a tool these parameters.
    pub(crate) fn declare(&self, tool: DeclaredTool, records: &[&str]) -> DeclaredTool {
        let optional =
            self.0.iter().filter(|(_, own)| own.is_optional).map(|(name, _)| name.clone());
        DeclaredTool {
            parameters: self
                .0
                .iter()
                .map(|(name, own)| (name.clone(), own.schema.clone()))
                .collect(),
            optional: optional.chain(tool.optional.clone()).collect(),
            target: self.target().map(|(name, record)| (name, records[record].to_owned())),
            ..tool
        }
    }
}
