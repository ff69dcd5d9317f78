//! The limits and the lists of words that a check sets, which learned guards borrow.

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

impl Expression {
    pub(crate) fn add_literals(&self, known: &mut Literals) {
        let mut parts = vec![&self.tree];
        while let Some(part) = parts.pop() {
            known.limits.extend(limit(part).filter(|new| !known.limits.contains(new)));
            known.lists.extend(list(part).filter(|new| !known.lists.contains(new)));
            parts.extend(children(part));
        }
    }
}
