//! One condition of a learned guard: whether it holds, how far-fetched it is, and how it is written.

use firedrill_contract::{Phrase, Type};

use super::{
    example::Example,
    vocabulary::{Atom, Test, Vocabulary},
};
use crate::{Rule, expression::Literals, quote};

/// That an atom is true, or that it is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Condition {
    pub atom: usize,
    pub holds: bool,
}

/// What the check of the rule that raised an incident speaks of. Its cause is likely to be among that.
pub(super) struct Hints {
    mentions: Vec<String>,
    literals: Literals,
    remembers: bool,
}

/// How likely a condition is to be a cause, before any example is seen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Plausibility {
    /// The check speaks of it, or it is about an amount in the call.
    Mentioned,
    /// It is a choice in the call, or a plain property of the target or of something else at hand.
    Near,
    /// It is a name, another rule's limit, the history, or about something further off.
    Remote,
}

impl Hints {
    pub(super) fn of(rule: &Rule) -> Self {
        let mut hints =
            Self { mentions: Vec::new(), literals: Literals::default(), remembers: false };
        if let Some(when) = &rule.when {
            when.add_literals(&mut hints.literals);
            (hints.mentions, hints.remembers) = (when.found.mentions.clone(), when.found.remembers);
            hints.mentions.extend(hints.literals.lists.concat());
        }
        hints
    }

    fn has(&self, word: &str) -> bool {
        self.mentions.iter().any(|own| own == word)
    }

    /// Whether the check has each of some facts or words in this sense.
    fn has_as(&self, words: &[impl AsRef<str>], sense: bool) -> bool {
        let is_there =
            |word: &str| self.literals.senses.iter().any(|own| own.1 == sense && own.0 == word);
        words.iter().all(|word| is_there(word.as_ref()))
    }

    fn has_all(&self, words: &[String]) -> bool {
        words.iter().all(|word| self.has(word))
    }
}

/// `a, b or c`
fn either(words: &[String]) -> String {
    let words: Vec<String> = words.iter().map(|word| word.replace('_', " ")).collect();
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => words.concat(),
    }
}

fn listed(words: &[String]) -> String {
    format!("[{}]", words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(", "))
}

/// That a text is one of some words, or that it is none of them.
fn is_among(text: &str, words: &[String], holds: bool) -> String {
    match (words, holds) {
        ([word], true) => format!("{text} == {}", quote(word)),
        ([word], false) => format!("{text} != {}", quote(word)),
        (_, true) => format!("{text} in {}", listed(words)),
        (_, false) => format!("!({text} in {})", listed(words)),
    }
}

const ANY_BUT: &str = "anything but";

/// A fact's phrase with its value, and with the article that the value takes.
fn filled(phrase: &str, value: &str) -> String {
    let phrase = if value.starts_with(ANY_BUT) {
        phrase.replace(" the {}", " {}").replace(" a {}", " {}")
    } else if value.starts_with(['a', 'e', 'i', 'o']) {
        phrase.replace(" a {}", " an {}")
    } else {
        phrase.to_owned()
    };
    phrase.replace("{}", value)
}

impl Vocabulary {
    pub(super) fn way_of(&self, atom: usize) -> Option<usize> {
        match self.atoms[atom] {
            Atom::Any { way }
            | Atom::Crowded { way }
            | Atom::Some { way, .. }
            | Atom::Each { way, .. } => Some(way),
            _ => None,
        }
    }

    /// Where a list was too long to look into, the worst is taken: that a harmless call is blocked,
    /// and that no other is.
    pub(super) fn holds(&self, Condition { atom, holds }: Condition, example: &Example) -> bool {
        match self.atoms[atom] {
            Atom::Some { way, .. } | Atom::Each { way, .. }
                if example.has(self.counters(way)[1]) =>
            {
                example.is_harmless
            }
            Atom::Each { way, .. } => {
                example.has(self.counters(way)[0]) && example.has(atom) == holds
            }
            _ => example.has(atom) == holds,
        }
    }

    /// The condition on an atom that holds of a call, if there is one that a guard could have.
    pub(super) fn true_of(&self, atom: usize, example: &Example) -> Option<Condition> {
        let condition = Condition { atom, holds: example.has(atom) };
        let takes = |name: &str| {
            self.schema
                .tool(example.tool)
                .is_some_and(|tool| tool.params.iter().any(|own| own.name == name))
        };
        let is_allowed = match self.atoms[atom] {
            Atom::Any { way } => {
                !example.has(self.counters(way)[1])
                    && (condition.holds || self.is_there(way, example))
            }
            Atom::Crowded { .. } => false,
            Atom::Some { way, property } | Atom::Each { way, property } => {
                let is_some = matches!(self.atoms[atom], Atom::Some { .. });
                let is_name = self.is_name(self.ways[way].record, property);
                example.has(self.counters(way)[0])
                    && !example.has(self.counters(way)[1])
                    && if condition.holds { is_some } else { !is_name }
            }
            Atom::Choice { name, .. } => takes(name),
            Atom::AtLeast { name, .. } => takes(name) && condition.holds,
            Atom::Earlier { .. } => true,
        };
        is_allowed.then_some(condition)
    }

    /// Whether the record from which a way starts is there.
    fn is_there(&self, way: usize, example: &Example) -> bool {
        let own = &self.ways[way];
        let root = self
            .ways
            .iter()
            .position(|root| (root.global, root.root, root.field) == (own.global, own.root, None));
        root.is_some_and(|root| {
            example.has(self.counters(root)[0]) || (root == way && own.global.is_some())
        })
    }

    /// Whether a condition says what the target or a global is, in a word of the check.
    pub(super) fn is_named_by(&self, condition: Condition, hints: &Hints) -> bool {
        let Atom::Some { way, property } = self.atoms[condition.atom] else { return false };
        let way = &self.ways[way];
        condition.holds
            && way.field.is_none()
            && self.field(way.record, property).ty == Type::Text
            && matches!(&self.properties[way.record][property].test, Test::AnyOf(words) if words.len() == 1 && hints.has_all(words))
    }

    /// How many of these a condition is: a guess, a guess that denies, and about something further off.
    pub(super) fn doubt(&self, condition: Condition, hints: &Hints) -> usize {
        let is_a_guess = self.plausibility(condition, hints) != Plausibility::Mentioned;
        let grounds = [is_a_guess, is_a_guess && !condition.holds, self.is_far(condition)];
        grounds.into_iter().filter(|own| *own).count()
    }

    /// Whether a condition is about something that the target or a global leads to.
    pub(super) fn is_far(&self, condition: Condition) -> bool {
        self.way_of(condition.atom).is_some_and(|way| self.ways[way].field.is_some())
    }

    /// The type of record and the property that an atom is about, if it is about one.
    pub(super) fn property_of(&self, atom: usize) -> Option<(usize, usize)> {
        let (Atom::Some { way, property } | Atom::Each { way, property }) = self.atoms[atom] else {
            return None;
        };
        Some((self.ways[way].record, property))
    }

    /// Whether a condition says in one word what sort of thing the target or a global is, or has in it.
    pub(super) fn is_a_sort(&self, condition: Condition) -> bool {
        let Atom::Some { way, property } = self.atoms[condition.atom] else { return false };
        let record = self.ways[way].record;
        condition.holds
            && !self.is_far(condition)
            && !self.is_name(record, property)
            && matches!(&self.properties[record][property].test, Test::AnyOf(words) if words.len() == 1)
    }

    /// Whether the check speaks of a property.
    pub(super) fn is_mentioned(&self, record: usize, property: usize, hints: &Hints) -> bool {
        let fact = self.field(record, property).name;
        match &self.properties[record][property].test {
            Test::AnyOf(words) | Test::AnyBut(words) => hints.has(fact) && hints.has_all(words),
            Test::Passes(limit) => {
                hints.literals.limits.iter().any(|(name, own)| name == fact && own == limit)
            }
            Test::Set => hints.has(fact),
        }
    }

    pub(super) fn plausibility(&self, condition: Condition, hints: &Hints) -> Plausibility {
        use Plausibility::*;
        let (way, property) = match &self.atoms[condition.atom] {
            Atom::Choice { words, .. } if hints.has_as(words, condition.holds) => return Mentioned,
            Atom::Choice { .. } => return Near,
            Atom::AtLeast { .. } => return Mentioned,
            // What an earlier call did usually shows in the world, whatever call it was.
            Atom::Earlier { tool, .. } if hints.remembers && hints.has(tool) => return Mentioned,
            Atom::Earlier { .. } => return Remote,
            Atom::Any { way } | Atom::Crowded { way } => {
                let way = &self.ways[*way];
                return match way.field.map(|field| self.schema.fields(way.root)[field].name) {
                    Some(relation) if hints.has(relation) && condition.holds => Mentioned,
                    Some(relation)
                        if !(way.is_list && (condition.holds || hints.has(relation))) =>
                    {
                        Remote
                    }
                    _ => Near,
                };
            }
            Atom::Some { way, property } | Atom::Each { way, property } => {
                (&self.ways[*way], *property)
            }
        };
        let test = &self.properties[way.record][property].test;
        let is_in_its_sense = match test {
            Test::AnyOf(words) => hints.has_as(words, condition.holds),
            Test::AnyBut(words) => hints.has_as(words, !condition.holds),
            _ => hints.has_as(&[self.field(way.record, property).name], condition.holds),
        };
        match test {
            _ if is_in_its_sense && self.is_mentioned(way.record, property, hints) => Mentioned,
            _ if self.is_name(way.record, property) || way.field.is_some() => Remote,
            Test::Set | Test::AnyBut(_) => Near,
            Test::AnyOf(words) if words.len() == 1 => Near,
            Test::AnyOf(_) | Test::Passes(_) => Remote,
        }
    }

    /// A condition that costs more must explain more examples to be worth having.
    pub(super) fn cost(&self, condition: Condition, hints: &Hints) -> f32 {
        let (way, word) = match self.atoms[condition.atom] {
            Atom::Some { way, property } | Atom::Each { way, property } => {
                let (way, field) = (&self.ways[way], self.field(self.ways[way].record, property));
                (Some(way), Some(field).filter(|field| !field.words.is_empty()))
            }
            _ => (None, None),
        };
        let base = match self.plausibility(condition, hints) {
            Plausibility::Mentioned => 0.25,
            Plausibility::Near
                if word.is_some_and(|field| hints.has(field.name) && field.ty == Type::Text) =>
            {
                0.4
            }
            // That a thing is not of some other sort is seldom why anything happens.
            Plausibility::Near if word.is_some() && !condition.holds => 1.3,
            // One of many words says more than one of few, or a flag.
            Plausibility::Near if let Some(field) = word => {
                0.9 - 0.02 * field.words.len().min(15) as f32
            }
            Plausibility::Near if way.is_none() && !condition.holds => 1.3,
            Plausibility::Near if !condition.holds => 0.9,
            Plausibility::Near => 0.7,
            Plausibility::Remote if way.is_none() => 6.0,
            Plausibility::Remote => 2.0,
        };
        base + if self.is_far(condition) { 0.8 } else { 0.0 }
            + if condition.holds { 0.0 } else { 0.15 }
    }

    /// A condition as an expression, and in words.
    pub(super) fn express(&self, Condition { atom, holds }: Condition) -> (String, String) {
        let not = if holds { "" } else { "!" };
        match &self.atoms[atom] {
            Atom::Any { way } | Atom::Crowded { way } => {
                let way = &self.ways[*way];
                let (sign, some) = if holds { ("!=", "something") } else { ("==", "nothing") };
                let (none, is) = (
                    if way.is_list { "[]" } else { "null" },
                    if way.field.is_none() && !way.is_list { " is" } else { "" },
                );
                (format!("{} {sign} {none}", way.code), format!("{}{is} {some}", way.phrase))
            }
            Atom::Some { way, property } | Atom::Each { way, property } => {
                let (way, is_each) =
                    (&self.ways[*way], matches!(self.atoms[atom], Atom::Each { .. }));
                if !way.is_list {
                    let (code, words) = self.test(way.record, *property, &way.code, holds);
                    let joint = if way.field.is_none() { "" } else { " something that" };
                    return (code, format!("{}{joint} {words}", way.phrase));
                }
                let (code, words) = self.test(way.record, *property, "o", !is_each);
                let (not, some) =
                    if holds || is_each { ("", "something") } else { ("!", "nothing") };
                (
                    format!("{not}{}.exists(o, {code})", way.code),
                    format!("{} {some} that {words}", way.phrase),
                )
            }
            Atom::Choice { name, words } => {
                let verb = if holds { "is" } else { "is not" };
                (
                    is_among(&format!("call.{name}"), words, holds),
                    format!("the {name} {verb} {}", either(words)),
                )
            }
            Atom::AtLeast { name, least } => {
                (format!("call.{name} >= {least}"), format!("its {name} come to {least} or more"))
            }
            Atom::Earlier { tool, is_on_target } => {
                let (same, on) = if *is_on_target {
                    (" && c.target == target", " on the target")
                } else {
                    ("", "")
                };
                let code =
                    format!("{not}history.exists(c, c.tool == {} && c.ok{same})", quote(tool));
                (code, format!("{tool} has {}been called{on}", if holds { "" } else { "not " }))
            }
        }
    }

    fn test(&self, record: usize, property: usize, of: &str, holds: bool) -> (String, String) {
        let field = self.field(record, property);
        let (fact, not) = (format!("{of}.{}", field.name), if holds { "" } else { "!" });
        let (code, filling) = match (&self.properties[record][property].test, &field.ty) {
            (Test::Set, Type::Bool) => (format!("{not}{fact}"), String::new()),
            (Test::Set, _) => (is_among(&fact, &[String::new()], !holds), String::new()),
            (Test::AnyOf(words), Type::List(_)) => {
                let code = match (words.as_slice(), holds) {
                    ([word], true) => format!("{} in {fact}", quote(word)),
                    ([word], false) => format!("!({} in {fact})", quote(word)),
                    _ => format!("{not}{fact}.exists(w, w in {})", listed(words)),
                };
                (code, either(words))
            }
            (Test::AnyOf(words), _) => (is_among(&fact, words, holds), either(words)),
            (Test::AnyBut(words), _) => {
                let code = format!("{not}{fact}.exists(w, {})", is_among("w", words, false));
                (code, format!("{ANY_BUT} {}", either(words)))
            }
            (Test::Passes(limit), _) => {
                let (sign, words) = match (holds, limit.is_inclusive) {
                    (true, true) => (">=", "at least"),
                    (true, false) => (">", "over"),
                    (false, true) => ("<", "under"),
                    (false, false) => ("<=", "at most"),
                };
                (format!("{fact} {sign} {}", limit.number), format!("{words} {}", limit.number))
            }
        };
        let phrase = match field.phrase {
            Some(Phrase::Property(_, no)) if !holds => no,
            Some(Phrase::Property(yes, _) | Phrase::Name(yes) | Phrase::Relation(yes)) => yes,
            None => "",
        };
        (code, filled(phrase, &filling))
    }
}
