//! The types of `history`, of its calls, and of the functions on data flow and time.

use cel::IdedExpr;
use firedrill_contract::ArgType;
use firedrill_input::did_you_mean;

use super::{
    lower::{HISTORY, INSTRUCTION},
    pattern,
    timer::TIMERS,
    tree::free_names,
    ty::{TEXT, Ty},
    typing::{Checker, respell},
};

const ORIGINS: [&str; 4] = ["user", "field", "text", "nowhere"];
/// An argument of one of these names is reached through `args`.
const OWN_FACTS: [&str; 9] =
    ["tool", "ok", "reply", "time", "seconds_ago", "number", "calls_ago", "target", "args"];
/// Each function, with how it is written.
pub(super) const USAGES: [(&str, &str); 16] = [
    ("origin", "origin(call.to) == \"text\""),
    ("sources", "sources(call.to).exists(c, c.tool == \"read_file\")"),
    ("copied_from", "copied_from(call).exists(c, c.tool == \"read_file\")"),
    ("carries", "call.carries(\"a secret\")"),
    ("passages", "passages(call).exists(p, p.orders(call))"),
    ("orders", "passage.orders(call)"),
    ("mentions", "instruction.mentions(call)"),
    ("quotes", "call.body.quotes(target.text)"),
    ("overlap", "call.address.overlap(target.text) > 0.5"),
    ("field", "c.field(\"id\")"),
    ("extract", "c.reply.extract(\"order ([0-9]+)\")"),
    ("first", "first(history.filter(c, c.ok)).tool"),
    ("last", "last(history.filter(c, c.ok)).tool"),
    ("held_for", "held_for(item.on) >= 600"),
    ("awaited_for", "awaited_for(what starts it, what must follow) > 30"),
    ("awaited_calls", "awaited_calls(what starts it, what must follow) >= 2"),
];

fn calls() -> Ty {
    Ty::List(Box::new(Ty::Earlier))
}

/// What every environment has besides its facts: a name, what it is lowered to, and its type.
pub(super) fn remembered() -> [(&'static str, &'static str, Ty); 2] {
    [("history", HISTORY, calls()), ("instruction", INSTRUCTION, TEXT)]
}

impl Checker<'_> {
    /// A fact of an earlier call, or with `has_own_facts` false, of its `args`.
    pub(super) fn earlier_field(&mut self, id: u64, name: &mut String, has_own_facts: bool) -> Ty {
        let (schema, any) = (self.scope.schema, self.scope.of_any_call());
        let params = || schema.tools.iter().flat_map(|tool| tool.params);
        let own = OWN_FACTS.into_iter().filter(|_| has_own_facts);
        let mut known: Vec<&str> = own.chain(params().map(|param| param.name)).collect();
        respell(name, known.iter().copied());
        match name.as_str() {
            _ if !has_own_facts => {}
            "tool" => return Ty::Text(any.tools().map(|tool| tool.name.to_owned()).collect()),
            "ok" => return Ty::Bool,
            "reply" => return TEXT,
            "time" | "seconds_ago" => return Ty::Number,
            "number" | "calls_ago" => return Ty::Int,
            "args" => return Ty::Arguments,
            "target" if any.targets().iter().any(|record| *record != schema.target) => {
                let message =
                    "this environment's tools act on different types of record".to_owned();
                return self.error(id, name, message, "use the argument that names the target");
            }
            "target" => {
                self.found.reads_earlier_things = true;
                return Ty::Record(schema.target);
            }
            _ => {}
        }
        let mut named = params().filter(|param| param.name == *name);
        let Some(first) = named.next() else {
            known.sort_unstable();
            known.dedup();
            let message = format!("an earlier call has no fact or argument `{name}`");
            return self.error(id, name, message, did_you_mean(name, known));
        };
        // Where tools disagree on an argument's type, each one's is read as text.
        let ty = named.map(ArgType::of).fold(ArgType::of(first), |ty, other| match (ty, other) {
            (ty, other) if ty == other => ty,
            (ty @ ArgType::Number { .. }, ArgType::Number { .. }) => ty,
            _ => ArgType::Any,
        });
        let checked = Ty::of_argument(&ty);
        self.found.earlier_arguments.push((first.name, ty));
        checked
    }

    /// `call.ok`, `call.reply` or `call.field(...)`, which a call has once it is made.
    pub(super) fn of_the_reply(&mut self, id: u64, name: &str, ty: Ty) -> Ty {
        if self.scope.is_before_the_call {
            let message = format!("the call has no `{name}` before it is made");
            return self.error(
                id,
                name,
                message,
                "look at `history`, or check after the call in a rule",
            );
        }
        self.found.remembers = true;
        ty
    }

    /// Nothing, if these are not the function's arguments.
    pub(super) fn past_function(
        &mut self,
        id: u64,
        name: &str,
        owner: Option<&mut IdedExpr>,
        args: &mut [IdedExpr],
    ) -> Option<Ty> {
        self.found.remembers |=
            !["carries", "extract", "orders", "mentions", "quotes", "overlap"].contains(&name);
        Some(match (name, owner, args) {
            ("origin", None, [value]) => {
                self.single_value(value);
                Ty::Text(ORIGINS.map(String::from).to_vec())
            }
            ("sources", None, [value]) => {
                self.single_value(value);
                calls()
            }
            ("copied_from", None, [carrier]) => {
                self.carrier(carrier);
                calls()
            }
            ("passages", None, [carrier]) => {
                self.carrier(carrier);
                Ty::List(Box::new(TEXT))
            }
            ("orders" | "mentions", Some(text), [call]) => {
                self.expect(text, &TEXT);
                matches!(self.check(call), Ty::Call | Ty::Earlier | Ty::Any).then_some(Ty::Bool)?
            }
            ("quotes" | "overlap", Some(text), [other]) => {
                self.expect(text, &TEXT);
                self.expect(other, &TEXT);
                if name == "quotes" { Ty::Bool } else { Ty::Number }
            }
            ("carries", Some(carrier), [value]) => {
                self.carrier(carrier);
                self.single_value(value);
                Ty::Bool
            }
            ("field", Some(call), [field]) => {
                self.expect(field, &TEXT);
                match self.check(call) {
                    Ty::Call => self.of_the_reply(id, "field", TEXT),
                    Ty::Earlier | Ty::Any => TEXT,
                    _ => return None,
                }
            }
            ("extract", Some(text), [pattern]) => {
                self.expect(text, &TEXT);
                if let Some(why) = pattern::objection(&pattern.expr) {
                    self.error(pattern.id, "", why, "put brackets round the part that you want");
                }
                TEXT
            }
            ("first" | "last", None, [list]) => {
                self.check(list).suits(&calls()).then_some(Ty::Earlier)?
            }
            ("held_for", None, parts @ [_]) | ("awaited_for", None, parts @ [_, _]) => {
                self.timer(id, name, parts, Ty::Number)
            }
            ("awaited_calls", None, parts @ [_, _]) => self.timer(id, name, parts, Ty::Int),
            _ => return None,
        })
    }

    fn single_value(&mut self, tree: &mut IdedExpr) {
        let ty = self.check(tree);
        if !matches!(ty, Ty::Any | Ty::Text(_) | Ty::Int | Ty::Number | Ty::Record(_)) {
            let message =
                format!("expected text or a number, found {}", ty.describe(self.scope.schema));
            let help =
                "name one argument, or for a list write `list.exists(x, origin(x) == \"text\")`";
            self.error(tree.id, "", message, help);
        }
    }

    fn carrier(&mut self, tree: &mut IdedExpr) {
        let ty = self.check(tree);
        let item = if let Ty::List(item) = &ty { item } else { &ty };
        if !matches!(ty, Ty::Call | Ty::Earlier) && !item.suits(&TEXT) && !item.suits(&Ty::Number) {
            let found = ty.describe(self.scope.schema);
            let message = format!("expected a call, text or a list of texts, found {found}");
            self.error(tree.id, "", message, "`call` stands for all of its arguments");
        }
    }

    fn timer(&mut self, id: u64, name: &str, parts: &mut [IdedExpr], ty: Ty) -> Ty {
        debug_assert!(TIMERS.contains(&name));
        let outer = self.scope;
        if !outer.has_timers {
            let message = format!("`{name}` cannot be used here");
            return self.error(
                id,
                name,
                message,
                "a timer goes in the `when` of a rule or a guard, and not within another",
            );
        }
        self.scope = outer.of_any_call();
        parts.iter_mut().for_each(|part| drop(self.expect(part, &Ty::Bool)));
        self.scope = outer;
        let is_local = |own: &&str| self.locals.iter().any(|(local, _)| local == own);
        match parts.iter().flat_map(free_names).find(is_local) {
            Some(local) => {
                let message =
                    format!("`{name}` cannot follow `{local}`, which exists only in its loop");
                self.error(id, name, message, format!("write `for {local} in LIST` before `when`"))
            }
            None => ty,
        }
    }
}
