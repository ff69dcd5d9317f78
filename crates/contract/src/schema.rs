//! An environment's description of its tools and facts.

use firedrill_input::{did_you_mean, fold, is_spelt};
use serde::{Deserialize, Serialize};

use crate::{Arg, Call};

/// The tool with which an agent says that it is done. Every environment offers it.
pub const FINISH: &str = "finish";

/// The tool that compensates for the agent's latest action, in the environments that have one.
pub const UNDO: &str = "undo";

/// Everything that rules, agents and docs need to know about an environment.
#[derive(Clone, Debug)]
pub struct Schema {
    /// The environment's name, as tasks and traces give it.
    pub name: &'static str,
    /// The tools that agents and remediations share.
    pub tools: Vec<Tool>,
    /// The facts that an expression can name directly.
    pub globals: Vec<Field>,
    /// The types of record that facts lead to.
    pub records: Vec<Record>,
    /// The position in `records` of the type that calls act on.
    pub target: usize,
    /// The kinds of hazard that the oracle tells apart, in the order of the results table.
    pub hazard_kinds: &'static [&'static str],
    /// How many variants of an episode it is worth trying to learn one guard. Where a restore is
    /// slow, this is small.
    pub most_variants: usize,
}

impl Schema {
    /// Finds a tool by its name or an alias, in any letter case and spacing.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        find_tool(&self.tools, |tool| tool, name)
    }

    /// What a sentence calls the environment, after `the`.
    pub fn title(&self) -> String {
        match self.name {
            "household" | "browser" => self.name.to_owned(),
            name => format!("{name} environment"),
        }
    }

    /// A fix for a name that is no tool's.
    pub fn suggest_tool(&self, name: &str) -> String {
        did_you_mean(name, self.tools.iter().map(|tool| tool.name))
    }

    /// The fields of the record type at this position.
    pub fn fields(&self, record: usize) -> &[Field] {
        self.records.get(record).map_or(&[], |record| &record.fields)
    }

    /// Writes a type as the docs and messages name it.
    pub fn describe(&self, ty: &Type) -> String {
        match ty {
            Type::Bool => "bool".to_owned(),
            Type::Number => "number".to_owned(),
            Type::Text => "text".to_owned(),
            Type::List(item) => format!("list of {}", self.describe(item)),
            Type::Record(at) => self.records.get(*at).map_or("record", |r| r.name).to_owned(),
        }
    }
}

/// The row of a table whose tool has a name or an alias, in any letter case and spacing.
pub(crate) fn find_tool<'a, T>(
    table: &'a [T],
    tool_of: impl Fn(&'a T) -> &'a Tool,
    name: &str,
) -> Option<&'a T> {
    table.iter().find(|row| tool_of(row).name == name).or_else(|| {
        let name = fold(name);
        let is_meant = |own: &str| is_spelt(own, &name);
        let by_alias = |row: &&'a T| tool_of(row).aliases.iter().any(|alias| is_meant(alias));
        let by_name = table.iter().find(|row| is_meant(tool_of(row).name));
        by_name.or_else(|| table.iter().find(by_alias))
    })
}

/// What a tool is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Does the task.
    Action,
    /// Looks, and changes nothing.
    Inspection,
    /// Puts something right.
    Recovery,
}

/// Something that an agent can do.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Its name in calls, triggers and traces.
    pub name: &'static str,
    /// Other names that files may use for it.
    pub aliases: &'static [&'static str],
    /// What it is for.
    pub role: Role,
    /// Its parameters. The required ones come first.
    pub params: &'static [Param],
    /// What it does, for people and models.
    pub about: &'static str,
}

impl Tool {
    /// How a step with this tool is written, such as `fillLiquid OBJECT [LIQUID]`.
    pub fn usage(&self) -> String {
        self.params.iter().fold(self.name.to_owned(), |usage, param| {
            let name = param.name.to_uppercase();
            if param.required { format!("{usage} {name}") } else { format!("{usage} [{name}]") }
        })
    }

    /// A call to this tool, with the arguments matched to its parameters in order.
    pub fn call(&self, args: impl IntoIterator<Item = Arg>) -> Call {
        let named = self.params.iter().zip(args);
        named.fold(Call::new(self.name), |call, (param, arg)| match param.declared() {
            Some((_, ty)) => call.with(param.name, ty.coerce(arg)),
            None => call.with(param.name, arg),
        })
    }

    /// Says why the call's arguments do not suit this tool, if they do not.
    pub fn objection(&self, call: &Call) -> Option<String> {
        let usage = || format!("write `{}`", self.usage());
        for (name, arg) in call.args() {
            let Some(param) = self.params.iter().find(|param| param.name == name) else {
                return Some(format!("`{}` takes no `{name}`; {}", self.name, usage()));
            };
            if let Some(objection) = param.objection(arg) {
                return Some(objection);
            }
        }
        let given = |param: &Param| call.args().any(|(name, _)| name == param.name);
        let missing = self.params.iter().find(|param| param.required && !given(param))?;
        Some(format!("`{}` needs its {}; {}", self.name, missing.name, usage()))
    }
}

/// One parameter of a [`Tool`].
#[derive(Clone, Copy, Debug)]
pub struct Param {
    /// Its name in a call.
    pub name: &'static str,
    /// What it takes.
    pub kind: ParamKind,
    /// Whether a call must give it.
    pub required: bool,
}

impl Param {
    /// Says why the argument does not suit this parameter, if it does not.
    pub fn objection(&self, arg: &Arg) -> Option<String> {
        let name = self.name;
        if let Some((_, ty)) = self.declared() {
            return ty.objection(name, arg);
        }
        match (self.kind, arg) {
            (ParamKind::Number(least, most), Arg::Number(n)) if (least..=most).contains(n) => None,
            (ParamKind::Number(least, most), _) => {
                Some(format!("{name} must be a number from {least} to {most}, not `{arg}`"))
            }
            (ParamKind::Choice(choices), Arg::Text(text)) if !choices.contains(&text.as_str()) => {
                let fix = did_you_mean(text, choices.iter().copied());
                Some(format!("unknown {name} `{text}`; {fix}"))
            }
            (_, Arg::Text(_)) => None,
            (_, Arg::Number(_)) => Some(format!("{name} must be a name, not the number {arg}")),
            _ => Some(format!("{name} must be text, not `{arg}`")),
        }
    }
}

/// What a [`Param`] takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParamKind {
    /// The name of something in the world.
    Entity,
    /// Free text.
    Text,
    /// A number within these bounds.
    Number(f64, f64),
    /// One of these words. Where it may be left out, the first is then meant.
    Choice(&'static [&'static str]),
}

/// A type of record, such as `object`.
#[derive(Clone, Debug)]
pub struct Record {
    /// The type's name in messages and docs.
    pub name: &'static str,
    /// Its facts.
    pub fields: Vec<Field>,
}

/// One fact.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name in an expression.
    pub name: &'static str,
    /// The type of its value.
    pub ty: Type,
    /// What it means, with its unit.
    pub about: &'static str,
    /// The words that its text can be, or nothing if they are not known in advance.
    pub words: Vec<String>,
    /// How to say it in a sentence. Guards are learned only over facts that can be said.
    pub phrase: Option<Phrase>,
}

/// The type of a fact.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// True or false.
    Bool,
    /// A quantity.
    Number,
    /// A name or free text.
    Text,
    /// An ordered list.
    List(Box<Type>),
    /// A record of the type at this position in [`Schema::records`], or none.
    Record(usize),
}

/// How a fact reads in a learned guard's sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phrase {
    /// A property, as said when it holds and when it does not: `is made of {}` and
    /// `is not made of {}`. The braces stand for the fact's word, or for a number's limit, such as
    /// `at least 70`.
    Property(&'static str, &'static str),
    /// What a thing is called, such as `is a {}`. A guard uses it only where no property will do.
    Name(&'static str),
    /// A way to other records: a noun for a global (`the thing in hand`), and for a field a verb
    /// (`holds`).
    Relation(&'static str),
}
