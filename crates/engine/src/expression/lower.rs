//! Turns what a checked expression says of history, data flow and time into calls that CEL can make.
//!
//! The names that it brings in begin with `@`, so no name in a rule or a schema can hide them.

use std::sync::atomic::{AtomicU64, Ordering};

use cel::{
    IdedExpr,
    common::ast::{CallExpr, Expr, LiteralValue},
};
use firedrill_contract::ArgType;

use super::{
    Expression, Program, Scope, Ty,
    search::{Search, Want},
    timer::{TIMERS, Timer},
    tree::{Macro, call, children_mut, is_name, node},
    unparse::unparse,
};

pub(super) const HISTORY: &str = "@history";
pub(super) const INSTRUCTION: &str = "@instruction";
/// CEL hands a function nothing but its arguments, so each takes this as its first.
pub(super) const READER: &str = "@reader";
pub(super) const METHODS: [&str; 7] =
    ["quotes", "overlap", "carries", "field", "extract", "orders", "mentions"];
pub(super) const LOOKUPS: [&str; 6] =
    ["origin", "sources", "copied_from", "passages", "first", "last"];

/// Tables and timers are kept with an episode under the ids of their searches and timers.
pub(super) fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn lowered(name: &str, args: impl IntoIterator<Item = IdedExpr>) -> IdedExpr {
    call(&format!("@{name}"), [node(Expr::Ident(READER.into()))].into_iter().chain(args).collect())
}

fn position(at: usize) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Int((at as i64).into())))
}

impl Program {
    pub(super) fn new(scope: Scope, earlier_arguments: &[(&'static str, ArgType)]) -> Self {
        let params = scope.tools().flat_map(|tool| tool.params);
        Self {
            arguments: params.map(|param| (param.name, ArgType::of(param))).collect(),
            earlier_arguments: earlier_arguments.to_vec(),
            target: scope.target(),
            searches: Vec::new(),
            timers: Vec::new(),
        }
    }

    /// The call that runs a search over the calls for which a test comes out as wanted.
    pub(super) fn search(&mut self, name: &str, test: Option<&IdedExpr>, wanted: bool) -> IdedExpr {
        let (search, given) = Search::plan(name, test, wanted);
        self.searches.push(search);
        lowered("search", [position(self.searches.len() - 1)].into_iter().chain(given))
    }

    pub(super) fn lower(&mut self, tree: &mut IdedExpr, scope: Scope) {
        if let Expr::Call(own) = &tree.expr
            && TIMERS.contains(&own.func_name.as_str())
        {
            let part = |tree: &IdedExpr| {
                let scope = scope.of_any_call();
                let program = Self::new(scope, &self.earlier_arguments);
                Expression::assemble(tree.clone(), program, scope, Ty::Bool)
            };
            let (start, stop) = (part(&own.args[0]), own.args.get(1).map(part));
            let (counts_calls, text) = (own.func_name == "awaited_calls", unparse(tree, self));
            self.timers.push(Timer { id: unique_id(), start, stop, counts_calls, text });
            *tree = lowered("timer", [position(self.timers.len() - 1)]);
            return;
        }
        let written = matches!(&tree.expr, Expr::Call(own) if own.func_name == "size");
        let written = written.then(|| unparse(tree, self));
        children_mut(tree).into_iter().for_each(|child| self.lower(child, scope));
        match &mut tree.expr {
            Expr::Comprehension(each) if is_name(&each.iter_range, HISTORY) => {
                let Some((kind, test, _)) = Macro::of(each) else { return };
                each.iter_range = self.search(&each.iter_var, test, kind != Macro::All);
                let is_settled_by_one = matches!(kind, Macro::Exists | Macro::All);
                if let Some(search) = self.searches.last_mut().filter(|own| own.is_exact) {
                    search.want = if is_settled_by_one { Want::Newest } else { Want::All };
                }
            }
            Expr::Call(CallExpr { func_name, target, args }) => {
                let name = func_name.clone();
                let operand = target.as_deref_mut().or(args.first_mut());
                match (name.as_str(), operand) {
                    ("size", Some(list)) => {
                        if let Some((search, run)) = self.exact_search(list) {
                            (search.want, search.text) = (Want::Count, written.unwrap_or_default());
                            *tree = run;
                        }
                        return;
                    }
                    ("first" | "last", Some(list)) => {
                        if let Some((search, _)) = self.exact_search(list) {
                            search.want = if name == "first" { Want::Oldest } else { Want::Newest };
                        }
                    }
                    _ => {}
                }
                if METHODS.contains(&name.as_str()) || LOOKUPS.contains(&name.as_str()) {
                    let operands = target.take().map(|own| *own).into_iter();
                    *tree = lowered(&name, operands.chain(std::mem::take(args)));
                }
            }
            _ => {}
        }
    }

    /// The search that finds just the items of a list which has just been lowered, and the call that
    /// runs it. That is so of `history`, and of a `filter` of it that leaves no test to CEL.
    fn exact_search(&mut self, list: &mut IdedExpr) -> Option<(&mut Search, IdedExpr)> {
        let run = if is_name(list, HISTORY) {
            *list = self.search("", None, true);
            list.clone()
        } else {
            let Expr::Comprehension(each) = &list.expr else { return None };
            let is_search =
                matches!(&each.iter_range.expr, Expr::Call(own) if own.func_name == "@search");
            (is_search && Macro::of(each)?.0 == Macro::Filter).then(|| each.iter_range.clone())?
        };
        self.searches.last_mut().filter(|search| search.is_exact).map(|search| (search, run))
    }
}
