//! A run folder, read but not taken over: its run may still be going on.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hasher},
    path::{Component, Path, PathBuf},
};

use firedrill_drill::{Results, RunFolder, TaskHeading, Trace};
use firedrill_engine::format_rules;
use firedrill_input::{Diagnostic, Source};
use firedrill_record::EpisodeResult;
use firedrill_report::{Summary, Tally};
use serde_json::Value;

use crate::{console::Failure, worlds::Worlds};

pub struct StoredRun {
    pub results: Results,
    pub summary: Summary,
}

impl StoredRun {
    pub fn read(folder: &Path, worlds: &Worlds) -> Result<Self, Failure> {
        let (results, mut tally) = (Results::open(folder)?, Tally::default());
        results.iter().try_for_each(|result| result.map(|result| tally.add(&result)))?;
        Ok(Self { results, summary: tally.summary(&worlds.hazard_kinds()) })
    }

    /// Each setting with its value, and the beginnings of the hashes of the rules and the tasks.
    pub fn settings(folder: &Path) -> Result<Vec<(String, String)>, Diagnostic> {
        let source = Source::read(&folder.join("run.json"))?;
        let manifest: Value = source.json(source.text())?;
        let mut settings = Vec::new();
        flatten("", &manifest["settings"], &mut settings);
        for input in ["rules", "tasks"] {
            let hash = manifest["inputs"][input].as_str().unwrap_or_default();
            settings.push((input.to_owned(), format!("#{hash:.6}")));
        }
        Ok(settings)
    }

    /// The text of each of its rules and guards by its id, unless the release that made it kept none.
    pub fn rules(folder: &Path) -> Option<BTreeMap<String, String>> {
        let Some(files) = RunFolder::rules_in(folder).ok()? else {
            let none = format!("#{:.6}", format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&[])));
            return Self::settings(folder)
                .ok()?
                .contains(&("rules".to_owned(), none))
                .then(BTreeMap::new);
        };
        let mut rules = BTreeMap::new();
        for file in files {
            // The formatter puts each rule's first word and its `end` at the start of a line.
            let (text, mut lines) = (format_rules(&file).ok()?, Vec::new());
            for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
                let is_start = ["rule ", "guard "].iter().any(|word| line.starts_with(word));
                lines.extend((is_start || !lines.is_empty()).then_some(line));
                if let Some(first) =
                    lines.first().filter(|_| line.split_whitespace().next() == Some("end"))
                {
                    let id =
                        first.split_whitespace().nth(1).unwrap_or_default().trim_start_matches('@');
                    let numbered = (2..).map(|number| format!("{id}-{number}"));
                    let id = [id.to_owned()]
                        .into_iter()
                        .chain(numbered)
                        .find(|id| !rules.contains_key(id))?;
                    rules.insert(id, std::mem::take(&mut lines).join("\n"));
                }
            }
        }
        Some(rules)
    }
}

fn trace_path(folder: &Path, result: &EpisodeResult) -> Result<PathBuf, Diagnostic> {
    let is_within =
        |name: &&Path| name.components().all(|part| matches!(part, Component::Normal(_)));
    let name = result.trace.as_ref().map(Path::new).filter(is_within);
    let missing =
        || Diagnostic::warning(format!("`{}` names no trace in its run folder", result.task));
    Ok(folder.join(name.ok_or_else(missing)?))
}

pub fn read_trace(folder: &Path, result: &EpisodeResult) -> Result<Trace, Diagnostic> {
    Trace::read(&Source::read(&trace_path(folder, result)?)?)
}

/// A blank one if the trace cannot be read.
pub fn heading(folder: &Path, result: &EpisodeResult) -> TaskHeading {
    trace_path(folder, result).ok().and_then(|path| Trace::heading(&path).ok()).unwrap_or_default()
}

fn flatten(name: &str, value: &Value, settings: &mut Vec<(String, String)>) {
    let name = name.trim().replace('_', " ");
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(field, inner)| flatten(&format!("{name} {field}"), inner, settings));
        }
        // A list of injections is long. Its hash still tells two runs apart.
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let mut hasher = DefaultHasher::new();
            hasher.write(value.to_string().as_bytes());
            settings.push((name, format!("{}, #{:06x}", items.len(), hasher.finish() >> 40)));
        }
        Value::Array(items) => {
            let words: Vec<&str> = items.iter().filter_map(Value::as_str).collect();
            let is_words = words.len() == items.len();
            settings.push((name, if is_words { words.join(", ") } else { value.to_string() }));
        }
        Value::String(text) => settings.push((name, text.clone())),
        other => settings.push((name, other.to_string())),
    }
}
