//! All that a learned guard can ask of a call: tests of the facts that the schema gives a phrase, of
//! the call's arguments, and of the calls before it.

use std::{collections::BTreeSet, sync::Arc};

use firedrill_contract::{
    Entity, Facts, Field, ParamKind, Phrase, Role, Schema, Type, Value, target_record,
};

use crate::{
    Rulebook,
    expression::{EvalContext, Limit, Literals, Outcome},
};

/// A longer list, such as all that stands on a floor, is not looked into.
const MOST_MEMBERS: usize = 16;
/// How far back a test of the history looks while guards are learned.
const MOST_RECALLED: usize = 64;
/// The amounts with which a number in a call is compared. They suit seconds and money alike.
pub(super) const AMOUNTS: [u32; 12] = [2, 5, 10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 10_000];

/// A way from the call to some records: `target`, `held.contents`.
pub(super) struct Way {
    pub code: String,
    /// The noun for its root, and the verb for its relation if it has one.
    pub phrase: String,
    /// The global that it starts from. Without one it starts from the target.
    pub global: Option<usize>,
    pub field: Option<usize>,
    /// The type of record that it starts from.
    pub root: usize,
    pub record: usize,
    pub is_list: bool,
    /// The position of its first atom.
    first: usize,
}

#[derive(Clone, PartialEq)]
pub(super) enum Test {
    /// It is true, or it is text that is not empty.
    Set,
    /// It is one of these words, or has one.
    AnyOf(Vec<String>),
    /// It has some word but these.
    AnyBut(Vec<String>),
    Passes(Limit),
}

/// Something that is true or false of one record.
pub(super) struct Property {
    pub field: usize,
    pub test: Test,
}

/// Something that is true or false of a call that is about to be made.
#[derive(Clone, PartialEq)]
pub(super) enum Atom {
    /// The way leads to a record.
    Any {
        way: usize,
    },
    /// It leads to too many to look into.
    Crowded {
        way: usize,
    },
    Some {
        way: usize,
        property: usize,
    },
    /// It leads to some records, and each has the property.
    Each {
        way: usize,
        property: usize,
    },
    Choice {
        name: &'static str,
        words: Vec<String>,
    },
    AtLeast {
        name: &'static str,
        least: u32,
    },
    Earlier {
        tool: &'static str,
        is_on_target: bool,
    },
}

/// The positions of the atoms that are true of a call, in order.
pub(super) type Profile = Box<[u32]>;

pub(super) struct Vocabulary {
    pub schema: Arc<Schema>,
    pub ways: Vec<Way>,
    /// For each type of record.
    pub properties: Vec<Vec<Property>>,
    pub atoms: Vec<Atom>,
    /// The position of the first atom that is about no way.
    first_of_the_call: usize,
}

fn relation(field: &Field) -> Option<(&'static str, usize, bool)> {
    let Some(Phrase::Relation(phrase)) = field.phrase else { return None };
    match &field.ty {
        Type::Record(record) => Some((phrase, *record, false)),
        Type::List(item) if let Type::Record(record) = **item => Some((phrase, record, true)),
        _ => None,
    }
}

/// Each word alone, and each list of them that a check has.
fn word_sets(words: &[String], literals: &Literals) -> Vec<Vec<String>> {
    let is_of_these =
        |list: &&Vec<String>| list.len() > 1 && list.iter().all(|w| words.contains(w));
    let lists = literals.lists.iter().filter(is_of_these).cloned();
    words.iter().map(|word| vec![word.clone()]).chain(lists).collect()
}

/// A number is compared only with the limits that the rules themselves set for it.
fn tests(fact: &Field, literals: &Literals) -> Vec<Test> {
    match (&fact.phrase, &fact.ty) {
        (None | Some(Phrase::Relation(_)), _) => Vec::new(),
        (_, Type::Number) => {
            let own = literals.limits.iter().filter(|(name, _)| name == fact.name);
            own.map(|(_, limit)| Test::Passes(*limit)).collect()
        }
        (_, Type::List(_)) => {
            let is_one = |list: &&Vec<String>| list.len() == 1 && fact.words.contains(&list[0]);
            let others = literals.lists.iter().filter(is_one).cloned().map(Test::AnyBut);
            word_sets(&fact.words, literals).into_iter().map(Test::AnyOf).chain(others).collect()
        }
        _ if fact.words.is_empty() => vec![Test::Set],
        _ => word_sets(&fact.words, literals).into_iter().map(Test::AnyOf).collect(),
    }
}

fn ways(schema: &Schema) -> Vec<Way> {
    let root = |code: &str, phrase: &str, global, record, is_list| {
        let (code, phrase) = (code.to_owned(), phrase.to_owned());
        Way { code, phrase, global, field: None, root: record, record, is_list, first: 0 }
    };
    let targets: BTreeSet<usize> =
        schema.tools.iter().map(|own| target_record(schema, own)).collect();
    let targets =
        targets.into_iter().map(|record| root("target", "the target", None, record, false));
    let globals = schema.globals.iter().enumerate().filter_map(|(position, field)| {
        let (phrase, record, is_list) = relation(field)?;
        Some(root(field.name, phrase, Some(position), record, is_list))
    });
    let mut ways: Vec<Way> = targets.chain(globals).collect();
    for from in (0..ways.len()).filter(|from| !ways[*from].is_list).collect::<Vec<_>>() {
        for (position, field) in schema.fields(ways[from].record).iter().enumerate() {
            let Some((verb, record, is_list)) = relation(field) else { continue };
            let way = &ways[from];
            let (code, phrase) =
                (format!("{}.{}", way.code, field.name), format!("{} {verb}", way.phrase));
            ways.push(Way { code, phrase, field: Some(position), record, is_list, ..*way });
        }
    }
    ways
}

fn atoms_of_calls(schema: &Schema, literals: &Literals) -> Vec<Atom> {
    let mut atoms = Vec::new();
    for param in schema.tools.iter().flat_map(|tool| tool.params) {
        let name = param.name;
        let own: Vec<Atom> = match param.kind {
            ParamKind::Choice(words) => {
                let words: Vec<String> = words.iter().map(ToString::to_string).collect();
                word_sets(&words, literals)
                    .into_iter()
                    .map(|words| Atom::Choice { name, words })
                    .collect()
            }
            ParamKind::Number(..) => AMOUNTS.map(|least| Atom::AtLeast { name, least }).into(),
            _ => Vec::new(),
        };
        for atom in own {
            if !atoms.contains(&atom) {
                atoms.push(atom);
            }
        }
    }
    for tool in schema.tools.iter().filter(|tool| tool.role != Role::Recovery) {
        atoms.extend(
            [true, false].map(|is_on_target| Atom::Earlier { tool: tool.name, is_on_target }),
        );
    }
    atoms
}

pub(super) fn entities(value: Value) -> Vec<Entity> {
    Outcome::from(value).entities().collect()
}

impl Test {
    fn holds(&self, value: &Value) -> bool {
        let is_among = |value: &Value, words: &[String]| matches!(value, Value::Text(text) if words.iter().any(|word| word == text));
        match (self, value) {
            (Self::Set, Value::Bool(flag)) => *flag,
            (Self::Set, Value::Text(text)) => !text.is_empty(),
            (Self::AnyOf(words), Value::List(items)) => {
                items.iter().any(|own| is_among(own, words))
            }
            (Self::AnyOf(words), one) => is_among(one, words),
            (Self::AnyBut(words), Value::List(items)) => {
                items.iter().any(|own| !is_among(own, words))
            }
            (Self::Passes(limit), Value::Number(number)) => limit.is_passed_by(*number),
            _ => false,
        }
    }
}

impl Vocabulary {
    pub(super) fn new(book: &Rulebook) -> Self {
        let (schema, mut literals) = (book.schema.clone(), Literals::default());
        let checks =
            book.iter().filter(|rule| !rule.is_guard).filter_map(|rule| rule.when.as_ref());
        checks.for_each(|when| when.add_literals(&mut literals));
        let of_field = |(field, fact): (usize, &Field)| {
            tests(fact, &literals).into_iter().map(move |test| Property { field, test })
        };
        let properties: Vec<Vec<Property>> = (schema.records.iter())
            .map(|record| record.fields.iter().enumerate().flat_map(of_field).collect())
            .collect();
        let (mut ways, mut atoms) = (ways(&schema), Vec::new());
        for (way, own) in ways.iter_mut().enumerate() {
            let all = 0..properties[own.record].len();
            own.first = atoms.len();
            atoms.extend([Atom::Any { way }, Atom::Crowded { way }]);
            atoms.extend(all.clone().map(|property| Atom::Some { way, property }));
            atoms.extend(all.filter(|_| own.is_list).map(|property| Atom::Each { way, property }));
        }
        let first_of_the_call = atoms.len();
        atoms.extend(atoms_of_calls(&schema, &literals));
        Self { schema, ways, properties, atoms, first_of_the_call }
    }

    /// The positions of a way's [`Atom::Any`] and [`Atom::Crowded`].
    pub(super) fn counters(&self, way: usize) -> [usize; 2] {
        [self.ways[way].first, self.ways[way].first + 1]
    }

    pub(super) fn field(&self, record: usize, property: usize) -> &Field {
        &self.schema.fields(record)[self.properties[record][property].field]
    }

    /// Whether a property says what a thing is called, and not what it is like.
    pub(super) fn is_name(&self, record: usize, property: usize) -> bool {
        matches!(self.field(record, property).phrase, Some(Phrase::Name(_)))
    }

    /// The positions of the properties that an entity has.
    pub(super) fn properties_of(&self, facts: &dyn Facts, entity: Entity) -> Vec<usize> {
        let (mut found, mut read) = (Vec::new(), (usize::MAX, Value::Null));
        for (position, Property { field, test }) in
            self.properties[entity.record].iter().enumerate()
        {
            if read.0 != *field {
                read = (*field, facts.field(entity, *field));
            }
            found.extend(test.holds(&read.1).then_some(position));
        }
        found
    }

    pub(super) fn profile(&self, context: &EvalContext) -> Profile {
        let (facts, mut profile) = (context.facts(), Vec::new());
        for way in &self.ways {
            let target = context.target().filter(|own| own.record == way.root);
            let mut members = entities(way.global.map_or(target.into(), |at| facts.global(at)));
            if let Some(field) = way.field {
                members =
                    members.into_iter().flat_map(|own| entities(facts.field(own, field))).collect();
            } else if way.is_list && context.target().is_some() {
                // What else is in the world says why a call with no target went wrong, and only
                // distracts from a target.
                profile.extend([way.first, way.first + 1]);
                continue;
            }
            profile.extend((!members.is_empty()).then_some(way.first));
            if members.len() > MOST_MEMBERS {
                profile.push(way.first + 1);
                continue;
            }
            let mut had: Vec<usize> =
                members.iter().flat_map(|own| self.properties_of(facts, *own)).collect();
            had.sort_unstable();
            let (some, count) = (way.first + 2, self.properties[way.record].len());
            profile.extend(had.chunk_by(PartialEq::eq).map(|same| some + same[0]));
            let by_all = had
                .chunk_by(PartialEq::eq)
                .filter(|same| way.is_list && same.len() == members.len());
            profile.extend(by_all.map(|same| some + count + same[0]));
        }
        let earlier: Vec<_> =
            context.history().newest_first().take(MOST_RECALLED).filter(|own| own.ok).collect();
        let holds = |position: &usize| match &self.atoms[*position] {
            Atom::Choice { name, words } => {
                context.call().text(name).is_some_and(|own| words.iter().any(|word| word == own))
            }
            Atom::AtLeast { name, least } => {
                context.call().number(name).is_some_and(|number| number >= f64::from(*least))
            }
            Atom::Earlier { tool, is_on_target } => earlier.iter().any(|own| {
                let target = own.target.as_ref().map(|(_, target)| *target);
                own.call.tool() == *tool
                    && (!is_on_target || (target.is_some() && target == context.target()))
            }),
            _ => false,
        };
        profile.extend((self.first_of_the_call..self.atoms.len()).filter(holds));
        profile.into_iter().map(|atom| atom as u32).collect()
    }
}
