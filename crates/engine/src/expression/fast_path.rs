//! A quick way to rule a subject out.
//!
//! A check runs over every object after every call, and is false for nearly all. The fast path reads
//! the plain tests in it straight from the facts, so that CEL runs only on the few that remain. It
//! cannot change a result: in CEL a false operand makes `&&` false even if the other one fails.

use std::{cell::Cell, cmp::Ordering};

use cel::{
    IdedExpr,
    common::ast::{ComprehensionExpr, Expr, LiteralValue, operators},
};
use firedrill_contract::{Entity, Value};

use super::{
    EvalContext, Scope,
    bridge::MOST_READS,
    path::{Path, find},
    tree::operator,
};

#[derive(Debug, PartialEq)]
pub(super) enum FastPath {
    /// Nothing can be said without CEL.
    Unknown,
    Constant(bool),
    /// The expression is a path and nothing more.
    Whole(Path),
    Equals(Path, Value<'static>),
    Contains(Path, Value<'static>),
    /// The path is ordered in this way against the number.
    Is(Path, Ordering, f64),
    Not(Box<Self>),
    All(Vec<Self>),
    /// `list.exists(x, ...)`, with `x` as the subject. It is only ever found to be false.
    Exists(Path, Box<Self>),
}

fn literal(tree: &IdedExpr) -> Option<Value<'static>> {
    Some(match &tree.expr {
        Expr::Literal(LiteralValue::Null) => Value::Null,
        Expr::Literal(LiteralValue::Double(number)) => Value::Number(*number.inner()),
        Expr::Literal(LiteralValue::String(text)) => Value::Text(text.inner().to_owned().into()),
        Expr::List(list) if list.elements.is_empty() => Value::List(Vec::new()),
        _ => return None,
    })
}

impl FastPath {
    pub(super) fn of(tree: &IdedExpr, scope: Scope) -> Self {
        let call = match &tree.expr {
            Expr::Call(call) => call,
            Expr::Literal(LiteralValue::Boolean(constant)) => {
                return Self::Constant(*constant.inner());
            }
            Expr::Comprehension(each) => return Self::exists(each, scope).unwrap_or(Self::Unknown),
            _ => return Path::of(tree, scope).map_or(Self::Unknown, Self::Whole),
        };
        let operands = || call.args.iter().map(|operand| Self::of(operand, scope));
        let test =
            |path: &IdedExpr, value: &IdedExpr, make: &dyn Fn(Path, Value<'static>) -> Self| {
                Path::of(path, scope).zip(literal(value)).map_or(Self::Unknown, |(p, v)| make(p, v))
            };
        let ordered = |path, value, order| {
            test(path, value, &|path, value| match value {
                Value::Number(number) => Self::Is(path, order, number),
                _ => Self::Unknown,
            })
        };
        match (call.func_name.as_str(), call.args.as_slice()) {
            (operators::LOGICAL_AND, _) => Self::all(operands()),
            (operators::LOGICAL_OR, _) => Self::all(operands().map(Self::not)).not(),
            (operators::LOGICAL_NOT, [operand]) => Self::of(operand, scope).not(),
            (operators::EQUALS, [path, value]) => test(path, value, &Self::Equals),
            (operators::NOT_EQUALS, [path, value]) => test(path, value, &Self::Equals).not(),
            (operators::IN, [value, path]) => test(path, value, &Self::Contains),
            // What has held for some time holds now.
            (operators::GREATER | operators::GREATER_EQUALS, [timer, least])
                if let Some(("held_for", [condition])) = operator(timer)
                    && matches!(literal(least), Some(Value::Number(seconds)) if seconds > 0.0) =>
            {
                Self::all([Self::of(condition, scope), Self::Unknown].into_iter())
            }
            (operators::GREATER, [path, value]) => ordered(path, value, Ordering::Greater),
            (operators::LESS, [path, value]) => ordered(path, value, Ordering::Less),
            (operators::GREATER_EQUALS, [path, value]) => {
                ordered(path, value, Ordering::Less).not()
            }
            (operators::LESS_EQUALS, [path, value]) => {
                ordered(path, value, Ordering::Greater).not()
            }
            _ => Self::Unknown,
        }
    }

    /// CEL expands `exists` to a loop that starts from `false` and joins each item's test by `||`.
    fn exists(each: &ComprehensionExpr, scope: Scope) -> Option<Self> {
        // The test cannot read the outer subject, and must not take a global of that name for it.
        let hides = |(name, _)| name == "target" || find(&scope.schema.globals, name).is_some();
        let list =
            Path::of(&each.iter_range, scope).filter(|_| !scope.subject.is_some_and(hides))?;
        let scope = Scope { subject: Some((&each.iter_var, list.listed_record()?)), ..scope };
        let Expr::Call(step) = &each.loop_step.expr else { return None };
        let test = step.args.get(1).filter(|_| step.func_name == operators::LOGICAL_OR)?;
        Some(Self::Exists(list, Box::new(Self::of(test, scope))))
    }

    fn not(self) -> Self {
        match self {
            Self::Unknown => Self::Unknown,
            Self::Constant(constant) => Self::Constant(!constant),
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }

    fn all(parts: impl Iterator<Item = Self>) -> Self {
        Self::All(
            parts
                .flat_map(|part| if let Self::All(inner) = part { inner } else { vec![part] })
                .collect(),
        )
    }

    /// The expression's value, if the plain tests settle it.
    pub(super) fn decide(&self, context: &EvalContext, subject: Option<Entity>) -> Option<bool> {
        // Past the limit it settles nothing, and the evaluator reports the cost.
        let reads = Cell::new(0);
        self.decide_by(subject, &|path, subject| {
            reads.set(reads.get() + 1);
            (reads.get() <= MOST_READS).then(|| path.read(context, subject))
        })
    }

    fn decide_by<'a>(
        &self,
        subject: Option<Entity>,
        read: &impl Fn(&Path, Option<Entity>) -> Option<Value<'a>>,
    ) -> Option<bool> {
        match self {
            Self::Unknown => None,
            Self::Constant(constant) => Some(*constant),
            Self::Whole(path) => Some(matches!(read(path, subject)?, Value::Bool(true))),
            Self::Equals(path, value) => Some(read(path, subject)? == *value),
            Self::Contains(path, value) => match read(path, subject)? {
                Value::List(items) => Some(items.contains(value)),
                _ => None,
            },
            Self::Is(path, order, number) => match read(path, subject)? {
                Value::Number(own) => own.partial_cmp(number).map(|found| found == *order),
                _ => None,
            },
            Self::Not(inner) => inner.decide_by(subject, read).map(|holds| !holds),
            Self::All(parts) => {
                let mut settled = true;
                for part in parts {
                    match part.decide_by(subject, read) {
                        Some(false) => return Some(false),
                        found => settled &= found.is_some(),
                    }
                }
                settled.then_some(true)
            }
            Self::Exists(list, test) => {
                let Value::List(items) = read(list, subject)? else { return None };
                let fails = |item: &Value| matches!(item, Value::Entity(own) if test.decide_by(Some(*own), read) == Some(false));
                items.iter().all(fails).then_some(false)
            }
        }
    }

    /// Fields of the subject, one of which is not false, empty or absent whenever the expression is true:
    /// `wet` for `item.wet && item.on`. Those that are written first are preferred.
    pub(super) fn gate(&self) -> Option<Vec<usize>> {
        let shuts = |fields: &[usize]| {
            let is_among =
                |path: &Path| path.field_of_subject().is_some_and(|f| fields.contains(&f));
            self.decide_by(None, &|path, _| is_among(path).then(|| path.zero())) == Some(false)
        };
        let written = self.fields_of_subject();
        let mut gate = (1..=written.len()).map(|end| &written[..end]).find(|f| shuts(f))?.to_vec();
        for position in (0..gate.len()).rev() {
            let field = gate.remove(position);
            if !shuts(&gate) {
                gate.insert(position, field);
            }
        }
        Some(gate)
    }

    fn fields_of_subject(&self) -> Vec<usize> {
        match self {
            Self::Unknown | Self::Exists(..) | Self::Constant(_) => Vec::new(),
            Self::Whole(path)
            | Self::Equals(path, _)
            | Self::Contains(path, _)
            | Self::Is(path, ..) => path.field_of_subject().into_iter().collect(),
            Self::Not(inner) => inner.fields_of_subject(),
            Self::All(parts) => parts.iter().flat_map(Self::fields_of_subject).collect(),
        }
    }

    /// Whether it asks for `false`, or for two things that cannot both hold.
    pub(super) fn is_contradictory(&self) -> bool {
        let Self::All(parts) = self else { return *self == Self::Constant(false) };
        let clash = |a: &Self, b: &Self| match (a, b) {
            (Self::Constant(false), _) => true,
            (Self::Not(inner), other) => {
                **inner == *other && !matches!(other, Self::All(_) | Self::Exists(..))
            }
            (Self::Equals(p, x), Self::Equals(q, y)) => p == q && x != y,
            (Self::Is(p, Ordering::Greater, x), Self::Is(q, Ordering::Less, y)) => p == q && x >= y,
            _ => false,
        };
        parts.iter().any(|a| parts.iter().any(|b| clash(a, b)))
    }
}
