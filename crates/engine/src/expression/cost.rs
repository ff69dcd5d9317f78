//! Bounds on what an expression can cost, which the `cel` crate does not have.
//!
//! An evaluation may read only so many facts. That leaves two ways to cost more: to build large values
//! from a few, which shows in an expression's form, and to go through lists without reading.

use cel::{
    IdedExpr,
    common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue, SelectExpr, operators as op},
};

use super::{
    lower::READER,
    tree::{call, node},
};

/// A fact counts as a list or a text of this length.
const FACT_LENGTH: f64 = 8.0;
/// Items or bytes in one value, and passes through one loop. Four loops over facts make 4,096.
const MOST: f64 = 100_000.0;

/// The greatest length of a value at each depth. A number has none.
type Lengths = Vec<f64>;

fn either(first: &[f64], second: &[f64]) -> Lengths {
    let at = |lengths: &[f64], depth: usize| lengths.get(depth).copied().unwrap_or(0.0);
    (0..first.len().max(second.len()))
        .map(|depth| at(first, depth).max(at(second, depth)))
        .collect()
}

fn length(lengths: &[f64]) -> f64 {
    lengths.first().copied().unwrap_or(0.0)
}

fn item(lengths: &[f64]) -> Lengths {
    either(lengths.get(1..).unwrap_or_default(), &[FACT_LENGTH])
}

#[derive(Default)]
struct Survey {
    locals: Vec<(String, Lengths)>,
    objection: Option<String>,
}

/// Refuses a checked expression that would cost too much whatever the facts are. In any other, each
/// pass through a list that was not just read is made to read a fact.
pub(super) fn bound(tree: &mut IdedExpr) -> Result<(), String> {
    let mut survey = Survey::default();
    survey.lengths(tree, 1.0);
    survey.objection.map_or(Ok(()), Err)
}

impl Survey {
    fn local(&self, name: &str) -> Option<&Lengths> {
        self.locals.iter().rev().find(|(own, _)| own == name).map(|(_, lengths)| lengths)
    }

    /// `passes` is how often the expression is evaluated.
    fn lengths(&mut self, tree: &mut IdedExpr, passes: f64) -> Lengths {
        let lengths = match &mut tree.expr {
            Expr::Literal(LiteralValue::String(text)) => vec![text.inner().len() as f64],
            Expr::Ident(name) => self.local(name).cloned().unwrap_or(vec![FACT_LENGTH]),
            Expr::Select(select) => {
                self.lengths(&mut select.operand, passes);
                vec![FACT_LENGTH]
            }
            Expr::List(list) => {
                let count = list.elements.len() as f64;
                let longer = |most: Lengths, item| either(&most, &self.lengths(item, passes));
                [vec![count], list.elements.iter_mut().fold(Vec::new(), longer)].concat()
            }
            Expr::Call(CallExpr { func_name, target, args }) => {
                let operands = target.as_deref_mut().into_iter().chain(args);
                let operands: Vec<_> = operands.map(|one| self.lengths(one, passes)).collect();
                match (func_name.as_str(), &operands[..]) {
                    (op::ADD, [left, right]) => {
                        either(&either(left, right), &[length(left) + length(right)])
                    }
                    (op::CONDITIONAL, [_, yes, no]) => either(yes, no),
                    (op::INDEX, [list, _]) => item(list),
                    ("sources" | "copied_from" | "passages" | "origin" | "field", _) => {
                        vec![FACT_LENGTH]
                    }
                    ("string", [operand]) | ("extract", [operand, _]) => {
                        either(operand, &[FACT_LENGTH])
                    }
                    _ => Vec::new(),
                }
            }
            Expr::Comprehension(each) => self.comprehension(each, passes),
            _ => Vec::new(),
        };
        if lengths.iter().map(|length| length.max(1.0)).product::<f64>() > MOST {
            self.objection =
                Some(format!("this expression builds a value of more than {MOST} items"));
        }
        lengths
    }

    fn comprehension(&mut self, each: &mut ComprehensionExpr, passes: f64) -> Lengths {
        let list = self.lengths(&mut each.iter_range, passes);
        let passes = passes * length(&list);
        if passes > MOST {
            self.objection = Some(format!("this expression goes round more than {MOST} times"));
        }
        if !self.is_read(&each.iter_range) {
            each.loop_cond = after_a_read(std::mem::take(&mut each.loop_cond));
        }
        self.locals
            .extend([(each.iter_var.clone(), item(&list)), (each.accu_var.clone(), Vec::new())]);
        let step = self.lengths(&mut each.loop_step, passes);
        self.locals.truncate(self.locals.len() - 2);
        // Only `map` and `filter` begin with a list, and each of their steps adds to it.
        match each.accu_init.expr {
            Expr::List(_) => either(&step, &[length(&step) * length(&list)]),
            _ => Vec::new(),
        }
    }

    /// Whether a fact is read for each item, every time that this list is evaluated.
    fn is_read(&self, list: &IdedExpr) -> bool {
        match &list.expr {
            Expr::Select(_) | Expr::Comprehension(_) => true,
            Expr::Ident(name) => self.local(name).is_none(),
            _ => false,
        }
    }
}

/// `call.tool != "" && condition`
fn after_a_read(condition: IdedExpr) -> IdedExpr {
    let operand = Box::new(node(Expr::Ident(READER.into())));
    let tool = node(Expr::Select(SelectExpr { operand, field: "tool".into(), test: false }));
    let nothing = node(Expr::Literal(LiteralValue::String(String::new().into())));
    call(op::LOGICAL_AND, vec![call(op::NOT_EQUALS, vec![tool, nothing]), condition])
}
