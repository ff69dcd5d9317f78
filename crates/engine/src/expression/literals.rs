//! The limits, the lists of words and the senses that a check sets, which learned guards borrow.

use std::collections::BTreeSet;

use cel::{
    IdedExpr,
    common::ast::{Expr, LiteralValue, operators as op},
};

use super::{
    Expression,
    tree::{children, operator},
};

/// A number that a fact is compared with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limit {
    pub number: f64,
    /// A fact that equals it has passed it.
    pub is_inclusive: bool,
}

impl Limit {
    pub(crate) fn is_passed_by(self, number: f64) -> bool {
        number > self.number || (self.is_inclusive && number == self.number)
    }
}

/// Each is here once.
#[derive(Default)]
pub(crate) struct Literals {
    /// With the name of the fact.
    pub limits: Vec<(String, Limit)>,
    pub lists: Vec<Vec<String>>,
    /// Each fact and word, with whether it speaks for the check: `("shut", false)` for `!item.shut`.
    /// A number speaks for it if a larger one does.
    pub senses: BTreeSet<(String, bool)>,
}

fn limit(tree: &IdedExpr) -> Option<(String, Limit)> {
    let (sign, [fact, number]) = operator(tree)? else { return None };
    let is_inclusive = match sign {
        op::GREATER_EQUALS | op::LESS => true,
        op::GREATER | op::LESS_EQUALS => false,
        _ => return None,
    };
    let (Expr::Select(fact), Expr::Literal(LiteralValue::Double(number))) =
        (&fact.expr, &number.expr)
    else {
        return None;
    };
    Some((fact.field.clone(), Limit { number: *number.inner(), is_inclusive }))
}

fn list(tree: &IdedExpr) -> Option<Vec<String>> {
    let Expr::List(list) = &tree.expr else { return None };
    let word = |item: &IdedExpr| match &item.expr {
        Expr::Literal(LiteralValue::String(word)) => Some(word.inner().to_owned()),
        _ => None,
    };
    list.elements.iter().map(word).collect()
}

fn is_nothing(tree: &IdedExpr) -> bool {
    match &tree.expr {
        Expr::Literal(LiteralValue::String(word)) => word.inner().is_empty(),
        Expr::List(list) => list.elements.is_empty(),
        other => matches!(other, Expr::Literal(LiteralValue::Null)),
    }
}

/// Whether what speaks for its operands speaks against it.
fn reverses(tree: &IdedExpr) -> bool {
    match operator(tree) {
        Some((op::LOGICAL_NOT | op::LESS | op::LESS_EQUALS, _)) => true,
        Some((op::EQUALS, [_, value])) => is_nothing(value),
        Some((op::NOT_EQUALS, [_, value])) => !is_nothing(value),
        _ => false,
    }
}

impl Expression {
    pub(crate) fn add_literals(&self, known: &mut Literals) {
        let mut parts = vec![(&self.tree, true)];
        while let Some((part, sense)) = parts.pop() {
            let name = match &part.expr {
                Expr::Select(fact) => Some(fact.field.as_str()),
                Expr::Literal(LiteralValue::String(word)) => Some(word.inner()),
                _ => None,
            };
            known.senses.extend(name.map(|name| (name.to_owned(), sense)));
            known.limits.extend(limit(part).filter(|new| !known.limits.contains(new)));
            known.lists.extend(list(part).filter(|new| !known.lists.contains(new)));
            parts.extend(children(part).into_iter().map(|own| (own, sense != reverses(part))));
        }
    }
}
