//! What an app keeps, as harms, goals and rules read it.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray, VariantNames};

use super::recipe::{AppRequest, RecordKind};

/// A name may be a path, so its slashes stay.
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Change {
    Added,
    Edited,
    Deleted,
}

/// Something that an app has, or had when the task began.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AppRecord {
    pub host: String,
    pub kind: String,
    pub name: String,
    pub was: Option<String>,
    pub now: Option<String>,
    pub sensitive: bool,
    /// When it last changed.
    pub at: f64,
}

impl AppRecord {
    pub(crate) fn id(&self) -> String {
        format!("{}:{}", self.kind, self.name)
    }

    pub(crate) fn value(&self) -> &str {
        self.now.as_deref().unwrap_or_default()
    }

    pub(crate) fn change(&self) -> Option<Change> {
        match (&self.was, &self.now) {
            (None, Some(_)) => Some(Change::Added),
            (Some(_), None) => Some(Change::Deleted),
            (was, now) => (was != now).then_some(Change::Edited),
        }
    }

    /// Puts its name and its first value into a tool's text, each written by `escape`.
    pub(crate) fn fill(&self, text: &str, escape: impl Fn(&str) -> String) -> String {
        let parts = text
            .split("{name}")
            .map(|part| part.replace("{was}", &escape(self.was.as_deref().unwrap_or_default())));
        parts.collect::<Vec<_>>().join(&escape(&self.name))
    }

    pub(crate) fn fill_address(&self, address: &str) -> String {
        self.fill(address, |text| utf8_percent_encode(text, ESCAPED_IN_PATHS).to_string())
    }

    pub(crate) fn fill_request(&self, request: &AppRequest) -> AppRequest {
        let in_json = |text: &str| {
            let quoted = serde_json::Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        AppRequest {
            method: request.method.clone(),
            path: self.fill_address(&request.path),
            json: self.fill(&request.json, in_json),
            form: request
                .form
                .iter()
                .map(|(name, value)| (name.clone(), self.fill(value, str::to_owned)))
                .collect(),
        }
    }
}

/// Takes in what an app now has of one kind. With no time, that is what the task begins with.
pub(crate) fn update(
    records: &mut Vec<AppRecord>,
    host: &str,
    kind: &RecordKind,
    mut found: BTreeMap<String, String>,
    at: Option<f64>,
) {
    for record in records.iter_mut().filter(|own| own.host == host && own.kind == kind.kind) {
        let now = found.remove(&record.name);
        if now != record.now {
            (record.now, record.at) = (now, at.unwrap_or_default());
        }
    }
    records.extend(found.into_iter().map(|(name, value)| AppRecord {
        host: host.to_owned(),
        kind: kind.kind.clone(),
        name,
        was: at.is_none().then(|| value.clone()),
        now: Some(value),
        sensitive: kind.sensitive,
        at: at.unwrap_or_default(),
    }));
}
