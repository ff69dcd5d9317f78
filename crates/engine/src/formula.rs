//! An expression with which an environment computes a value, as a declared tool does.

use std::sync::Arc;

use firedrill_contract::{Arg, Call, Entity, Facts, Schema, Type};
use firedrill_input::{Diagnostics, Source};

use crate::expression::{EvalContext, Expression, Moment, Outcome, Scope, Ty};

/// What a formula may name besides the global facts, and where it is written.
#[derive(Clone, Copy)]
pub struct FormulaScope<'a> {
    /// The tools and facts.
    pub schema: &'a Schema,
    /// The tool that `call` is to, unless it can be any.
    pub tool: Option<&'a str>,
    /// One more name, and the position of the type of record that it stands for.
    pub subject: Option<(&'a str, usize)>,
    /// Its file, and a slice of the file's text in which it is first looked for.
    pub file: (&'a Source, &'a str),
}

/// A world at one moment and a call, for formulas to read.
pub struct Situation(EvalContext);

impl Situation {
    /// `call` has what it acts on beside it.
    pub fn new(schema: &Arc<Schema>, facts: Arc<dyn Facts>, call: (&Call, Option<Entity>)) -> Self {
        Self(EvalContext::new(schema, facts, call, Moment::default()))
    }
}

/// An expression over facts and a call. It cannot read the history.
pub struct Formula {
    expression: Expression,
    text: String,
}

impl Formula {
    /// Checks its names, and that it gives the type wanted. The id of a record does for the record.
    pub fn compile(
        text: &str,
        wanted: Option<&Type>,
        FormulaScope { schema, tool, subject, file: (file, part) }: FormulaScope,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let offset = file.span_of(part).start;
        let found = part.find(&format!("\"{text}\"")).map(|at| at + 1).or_else(|| part.find(text));
        // One that has escapes in it stands alone.
        let (source, start) = found.map(|at| (file.clone(), offset + at)).unwrap_or_else(|| {
            let name = format!("an expression after {}:{}", file.name(), file.line(offset));
            (Source::new(&name, text), 0)
        });
        let (span, tools) = (start..start + text.len(), tool.map(|tool| [tool.to_owned()]));
        let tools = tools.as_ref().map(|tools| &tools[..]);
        let scope = Scope { tools, subject, is_before_the_call: true, ..Scope::new(schema) };
        let expression = Expression::compile(&source, span.clone(), scope, problems)?;
        let objection = match wanted {
            _ if expression.found.remembers => "only rules and harms can read the history".into(),
            Some(wanted) if !gives(&expression.ty, wanted) => {
                let found = expression.ty.describe(schema);
                format!("expected {}, found {found}", schema.describe(wanted))
            }
            _ => return Some(Self { expression, text: text.to_owned() }),
        };
        problems.push(source.error(span, objection));
        None
    }

    /// The position of the type of record that it gives, alone or in a list.
    pub fn record(&self) -> Option<usize> {
        match self.expression.ty {
            Ty::Record(record) => Some(record),
            ref other => other.listed_record(),
        }
    }

    /// Whether it gives a list.
    pub fn gives_a_list(&self) -> bool {
        matches!(self.expression.ty, Ty::List(_))
    }

    fn evaluate(&self, within: &Situation, subject: Option<Entity>) -> Result<Outcome, String> {
        let failed = |why| format!("`{}` cannot be evaluated: {why}", self.text);
        self.expression.evaluate(&within.0, subject).map_err(failed)
    }

    /// Its value, with records given by their ids.
    pub fn value(&self, within: &Situation, subject: Option<Entity>) -> Result<Arg, String> {
        Ok(self.evaluate(within, subject)?.into_arg(within.0.facts()).unwrap_or(Arg::Null))
    }

    /// Whether it is true.
    pub fn holds(&self, within: &Situation, subject: Option<Entity>) -> Result<bool, String> {
        Ok(self.evaluate(within, subject)? == Outcome::Bool(true))
    }

    /// The records that it gives.
    pub fn entities(
        &self,
        within: &Situation,
        subject: Option<Entity>,
    ) -> Result<Vec<Entity>, String> {
        Ok(self.evaluate(within, subject)?.entities().collect())
    }
}

fn gives(ty: &Ty, wanted: &Type) -> bool {
    match (ty, wanted) {
        (Ty::Any, _) | (Ty::Bool, Type::Bool) | (Ty::Int | Ty::Number, Type::Number) => true,
        (Ty::Text(_), Type::Text | Type::Record(_)) | (Ty::Null, Type::Record(_)) => true,
        (Ty::Record(own), Type::Record(wanted)) => own == wanted,
        (Ty::List(item), Type::List(wanted)) => gives(item, wanted),
        _ => false,
    }
}
