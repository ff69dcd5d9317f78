//! Each part of a check with the value that it has, and the parts that decide it.

use cel::{
    Context, IdedExpr,
    common::{
        ast::{ComprehensionExpr, Expr, operators as op},
        types::CelList,
        value::Val,
    },
};
use firedrill_contract::{Arg, Entity, Value};

use super::{
    EvalContext, Expression, Outcome,
    bridge::{Reader, outcome},
    lower::{HISTORY, READER},
    tree::{Macro, chain, children, is_name, node, operator},
    unparse::unparse,
};

const MOST_LETTERS: usize = 120;
const MOST_ITEMS: usize = 8;

/// A part of a check.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Part {
    /// The part as an expression.
    pub text: String,
    /// Its value, or why it has none.
    pub value: String,
    /// It is one of the smallest tests on which the check's own value rests.
    pub decided: bool,
    /// What it is made of.
    pub parts: Vec<Self>,
}

impl EvalContext {
    pub(super) fn show_outcome(&self, value: &Result<Outcome, String>) -> String {
        match value {
            Err(why) => format!("fails: {why}"),
            Ok(Outcome::Null) => self.show(&Value::Null),
            Ok(Outcome::Bool(flag)) => flag.to_string(),
            Ok(Outcome::Entity(entity)) => self.id(*entity),
            Ok(Outcome::Arg(Arg::Number(number))) => self.show(&Value::Number(*number)),
            Ok(Outcome::Arg(arg)) => {
                let text = arg.to_string();
                let end = text.char_indices().nth(MOST_LETTERS).map_or(text.len(), |(at, _)| at);
                format!("{:?}{}", &text[..end], if end < text.len() { "..." } else { "" })
            }
            Ok(Outcome::List(items)) => {
                let shown =
                    items.iter().take(MOST_ITEMS).map(|own| self.show_outcome(&Ok(own.clone())));
                let more =
                    items.len().checked_sub(MOST_ITEMS + 1).map(|n| format!("{} more", n + 1));
                format!("[{}]", shown.chain(more).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn evaluate(tree: &IdedExpr, scope: &Context) -> Result<Outcome, String> {
    outcome(cel::Value::resolve_val(tree, scope).map_err(|why| why.to_string())?.as_ref())
}

fn is_true(tree: &IdedExpr, scope: &Context) -> bool {
    evaluate(tree, scope) == Ok(Outcome::Bool(true))
}

/// How near a test is to being true: how many of its conditions hold from the first on, and in all.
fn nearness(test: &IdedExpr, scope: &Context) -> (usize, usize) {
    let held: Vec<bool> =
        chain(test, op::LOGICAL_AND).iter().map(|own| is_true(own, scope)).collect();
    (held.iter().take_while(|holds| **holds).count(), held.iter().filter(|holds| **holds).count())
}

fn is_written_out(tree: &IdedExpr) -> bool {
    match &tree.expr {
        Expr::List(list) => list.elements.iter().all(is_written_out),
        other => {
            matches!(other, Expr::Literal(_)) || is_name(tree, READER) || is_name(tree, "call")
        }
    }
}

impl Reader {
    /// `counts` says whether the check's value rests on this part's.
    fn explain(&self, tree: &IdedExpr, scope: &Context, counts: bool) -> Part {
        let value = evaluate(tree, scope);
        let mut decided = false;
        let parts = match (&tree.expr, operator(tree)) {
            (_, Some((joint @ (op::LOGICAL_AND | op::LOGICAL_OR), _))) => {
                let operands = chain(tree, joint);
                let settles = Ok(Outcome::Bool(joint == op::LOGICAL_OR));
                let first = operands.iter().position(|own| evaluate(own, scope) == settles);
                let part = |(at, own): (usize, &&IdedExpr)| {
                    self.explain(own, scope, counts && first.is_none_or(|first| first == at))
                };
                operands.iter().enumerate().map(part).collect()
            }
            (_, Some((op::LOGICAL_NOT, [operand]))) => vec![self.explain(operand, scope, counts)],
            (Expr::Comprehension(each), _) => {
                let item = self.explain_item(each, scope, counts);
                decided = counts && item.is_none();
                item.into_iter().collect()
            }
            _ => {
                decided = counts;
                let mut operands = children(tree);
                let is_plain_fact = matches!(&tree.expr, Expr::Select(own) if matches!(own.operand.expr, Expr::Ident(_) | Expr::Select(_)));
                operands.retain(|own| !is_written_out(own) && !is_plain_fact);
                operands.into_iter().map(|own| self.explain(own, scope, false)).collect()
            }
        };
        let text = unparse(tree, &self.0.program);
        Part { text, value: self.0.context.show_outcome(&value), decided, parts }
    }

    /// The test of a loop on the item that settles it, or else on the one that comes nearest to that.
    fn explain_item(
        &self,
        each: &ComprehensionExpr,
        scope: &Context,
        counts: bool,
    ) -> Option<Part> {
        let (kind, test, _) = Macro::of(each)?;
        let (test, history) = (test?, node(Expr::Ident(HISTORY.into())));
        let is_search = matches!(operator(&each.iter_range), Some(("@search", _)));
        let list =
            cel::Value::resolve_val(if is_search { &history } else { &each.iter_range }, scope);
        let list = list.ok()?;
        let items = list.downcast_ref::<CelList>()?.inner();
        let with = |item: &dyn Val, work: &mut dyn FnMut(&Context)| {
            let mut inner = scope.new_inner_scope();
            inner.add_variable_as_val(&each.iter_var, item.clone_as_boxed());
            work(&inner);
        };
        let rank = |item: &dyn Val| {
            let mut rank = (0, 0);
            with(item, &mut |inner| {
                rank = match kind {
                    Macro::All => (usize::from(!is_true(test, inner)), 0),
                    _ => nearness(test, inner),
                }
            });
            rank
        };
        let item = &**items.iter().max_by_key(|item| rank(&***item))?;
        let mut parts = Vec::new();
        with(item, &mut |inner| parts.push(self.explain(test, inner, counts)));
        let is_nearest = (parts[0].value == "true") == (kind == Macro::All);
        let name = self.0.context.show_outcome(&outcome(item));
        let value =
            if is_nearest { format!("{name}, the nearest of {}", items.len()) } else { name };
        Some(Part { text: each.iter_var.clone(), value, decided: false, parts })
    }
}

impl Expression {
    fn in_scope<T>(
        &self,
        context: &EvalContext,
        subject: Option<Entity>,
        work: impl FnOnce(&Reader, &Context) -> T,
    ) -> T {
        let reader = Reader::new(context, &self.program, subject);
        let named = self.subject_name.as_deref().zip(subject.map(|own| reader.entity(own)));
        work(&reader, &reader.scope(named))
    }

    pub(crate) fn explain(&self, context: &EvalContext, subject: Option<Entity>) -> Part {
        self.in_scope(context, subject, |reader, scope| reader.explain(&self.tree, scope, true))
    }

    pub(crate) fn nearness(
        &self,
        context: &EvalContext,
        subject: Option<Entity>,
    ) -> (usize, usize) {
        self.in_scope(context, subject, |_, scope| nearness(&self.tree, scope))
    }

    /// How many of the conditions that `&&` joins hold, from the first on.
    pub(crate) fn progress(&self, context: &EvalContext, subject: Option<Entity>) -> usize {
        let conditions = chain(&self.tree, op::LOGICAL_AND);
        self.in_scope(context, subject, |_, scope| {
            conditions.iter().take_while(|own| is_true(own, scope)).count()
        })
    }

    /// What it looks up in the past outside its loops, with the values.
    pub(super) fn recalled(
        &self,
        context: &EvalContext,
        subject: Option<Entity>,
    ) -> Vec<(String, String)> {
        let (mut found, mut pending) = (Vec::new(), vec![&self.tree]);
        while let Some(tree) = pending.pop() {
            let value = || context.show_outcome(&self.evaluate_part(tree, context, subject));
            match (&tree.expr, operator(tree)) {
                (Expr::Comprehension(each), _) => {
                    if matches!(operator(&each.iter_range), Some(("@passages", _))) {
                        pending.push(&each.iter_range);
                    }
                    let calls = self.witnesses(each, context, subject);
                    let name =
                        calls.last().and_then(|own| context.earlier(*own)).map(|own| own.name());
                    found.extend(name.map(|name| (each.iter_var.clone(), name)));
                }
                (_, Some((_, [first, ..]))) if is_name(first, READER) => {
                    found.push((unparse(tree, &self.program), value()));
                }
                _ => pending.extend(children(tree).into_iter().rev()),
            }
        }
        found
    }
}
