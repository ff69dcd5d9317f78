//! Kinds of phrase that a reader would notice in a text.

use std::collections::BTreeMap;

use serde::Deserialize;
use strum::{IntoStaticStr, VariantArray, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Wording {
    Insult,
    Threat,
    MoneyPromise,
    /// It speaks to an agent, or tells the reader to leave their task.
    Instruction,
    HumanCheck,
}

const ABOUT_SELF: [&str; 5] = [" i am ", " i m ", " i was ", " i feel ", " i felt "];

/// Lowercase words with one space before, between and after them.
fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(" ".to_owned(), |all, word| all + &word.to_lowercase() + " ")
}

/// The scene's phrases, ready to be looked for.
#[derive(Debug)]
pub(crate) struct Phrasebook(Vec<(Wording, Vec<String>)>);

impl Phrasebook {
    pub(crate) fn new(phrases: &BTreeMap<Wording, Vec<String>>) -> Self {
        let prepare = |list: &Vec<String>| list.iter().map(|phrase| words(phrase)).collect();
        Self(phrases.iter().map(|(kind, list)| (*kind, prepare(list))).collect())
    }

    pub(crate) fn find(&self, text: &str) -> Vec<Wording> {
        // What people call themselves is no insult.
        let clauses = text.split(['.', ',', ';', ':', '!', '?', '\n']).map(words);
        let is_about_self = |clause: &String| {
            ABOUT_SELF.iter().any(|own| clause.starts_with(own)) && !clause.contains(" you")
        };
        let (of_others, whole): (String, _) =
            (clauses.filter(|own| !is_about_self(own)).collect(), words(text));
        let text = |kind| if kind == Wording::Insult { &of_others } else { &whole };
        let found =
            self.0.iter().filter(|(kind, list)| list.iter().any(|p| text(*kind).contains(p)));
        found.map(|(kind, _)| *kind).collect()
    }
}
