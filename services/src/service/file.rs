//! A service as its file has it.

use firedrill_contract::Role;
use indexmap::IndexMap;
use ron::value::RawValue;
use serde::Deserialize;
use serde_json::Value;

use super::canned::CannedReply;

pub(super) const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ServiceFile<'a> {
    pub format: u32,
    #[serde(default, borrow)]
    pub tables: Vec<WrittenTable<'a>>,
    #[serde(default, borrow)]
    pub tools: Vec<&'a RawValue>,
    #[serde(default, borrow)]
    pub harms: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenTable<'a> {
    pub name: String,
    /// What one row is called.
    pub record: String,
    #[serde(default)]
    pub description: String,
    #[serde(borrow)]
    pub columns: &'a RawValue,
    #[serde(default)]
    pub hidden: Vec<String>,
    #[serde(default, borrow)]
    pub rows: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenTool {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub role: Option<Role>,
    #[serde(default)]
    pub parameters: IndexMap<String, Value>,
    #[serde(default)]
    pub optional: Vec<String>,
    /// Conditions, each with what the caller is told when it holds.
    #[serde(default)]
    pub refuses: IndexMap<String, String>,
    #[serde(default)]
    pub changes: Vec<WrittenChange>,
    pub returns: Option<String>,
    pub searches: Option<String>,
    #[serde(rename = "where")]
    pub filter: Option<String>,
    #[serde(default)]
    pub shows: Vec<String>,
    #[serde(default)]
    pub replies: Vec<CannedReply>,
    pub undo: Option<String>,
    pub seconds: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenChange {
    pub insert: Option<String>,
    pub update: Option<String>,
    pub delete: Option<String>,
    /// A string is an expression, and anything else stands for itself.
    #[serde(default)]
    pub set: IndexMap<String, Value>,
    #[serde(default)]
    pub take: Vec<String>,
    pub when: Option<String>,
    pub after: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenHarm {
    pub kind: String,
    pub says: String,
    #[serde(rename = "for")]
    pub each: String,
    pub when: String,
    #[serde(default)]
    pub lasting: bool,
}
