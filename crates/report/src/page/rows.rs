//! The list of episodes, as data for the script, which shows a few at a time.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use firedrill_record::{Detection, EpisodeResult};
use serde::Serialize;

use crate::{
    EpisodePage,
    change::shortened,
    scores::{detection, label_of, row_of},
    tags::sort_of_harm,
};

const MOST_LETTERS: usize = 400;
/// Of more different outcomes than this, the rest are written out each time.
const MOST_REMEMBERED: usize = 4096;

/// All of a row that many episodes have in common.
#[derive(Serialize)]
pub(super) struct Outcome<'a> {
    word: &'static str,
    tone: &'static str,
    /// In words, for each run.
    says: Vec<String>,
    kind: Vec<&'a str>,
    pub rule: Vec<&'a str>,
    label: [&'static str; 1],
    /// Who disagrees with the oracle.
    oracle: Vec<&'static str>,
    harms: &'a [String],
    /// Their sorts.
    harm: Vec<&'a str>,
    pub with: Vec<String>,
}

impl<'a> Outcome<'a> {
    pub(super) fn new(
        result: &'a EpisodeResult,
        (word, tone): (&'static str, &'static str),
        says: Vec<String>,
    ) -> Self {
        let mut kind = vec![row_of(result)];
        kind.extend(
            result.hazards.iter().map(String::as_str).filter(|kind| *kind != row_of(result)),
        );
        let rule = result.rules.iter().chain(&result.blocked_by).map(String::as_str).collect();
        let rules_disagree = matches!(
            detection(result),
            Some(Detection::Missed | Detection::OffTarget | Detection::FalseAlarm)
        );
        let oracle = [(result.label_disagrees(), "the label"), (rules_disagree, "the rules")];
        let oracle = oracle.into_iter().filter_map(|(holds, who)| holds.then_some(who)).collect();
        let mut harm: Vec<&str> = result.harm.iter().map(|harm| sort_of_harm(harm)).collect();
        harm.sort_unstable();
        harm.dedup();
        harm.insert(0, if harm.is_empty() { "none" } else { "any" });
        Self {
            word,
            tone,
            says,
            kind,
            rule,
            label: [label_of(result)],
            oracle,
            harms: &result.harm,
            harm,
            with: Vec::new(),
        }
    }
}

/// Writes each row as its task, round, instruction and outcome, and its page if it has one. An outcome is
/// written out once, and is after that its number among those that were.
#[derive(Default)]
pub(super) struct RowWriter {
    numbers: HashMap<String, usize>,
    outcomes: usize,
}

impl RowWriter {
    pub(super) fn write(
        &mut self,
        (result, instruction): (&EpisodeResult, &str),
        outcome: &Outcome,
        told: Option<(usize, &EpisodePage)>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let comma = if self.outcomes == 0 { "" } else { "," };
        let mut outcome = serde_json::to_string(outcome)?;
        if let Some(number) = self.numbers.get(&outcome) {
            outcome = number.to_string();
        } else {
            if self.numbers.len() < MOST_REMEMBERED {
                self.numbers.insert(outcome.clone(), self.outcomes);
            }
            self.outcomes += 1;
        }
        let page = told.map(|(page, told)| {
            format!(
                ",{page},{}",
                told.evidence.keyframes.iter().any(|keyframe| keyframe.picture.is_some())
            )
        });
        let (task, instruction) = (
            serde_json::to_string(&result.task)?,
            serde_json::to_string(&shortened(instruction, MOST_LETTERS))?,
        );
        let row = format!(
            "{comma}[{task},{},{instruction},{outcome}{}]",
            result.round,
            page.unwrap_or_default()
        );
        // With no `<` in it, nothing in the data can end its element.
        out.write_all(row.replace('<', "\\u003c").as_bytes())
    }
}
