//! The ways to change a run of calls a little.

use firedrill_contract::{Call, FINISH, Param, ParamKind, Role, Schema, SeededRng, Tool};
use firedrill_input::fold;

use super::vocabulary::AMOUNTS;

const USUAL_AMOUNT: f64 = 30.0;

type Calls = Vec<Call>;

fn params(schema: &Schema, call: &Call) -> &'static [Param] {
    schema.tool(call.tool()).map_or(&[], |tool| tool.params)
}

/// The tools that some calls are to.
pub(super) fn shape(calls: &[Call]) -> Vec<String> {
    calls.iter().map(|call| call.tool().to_owned()).collect()
}

/// The things that some calls name, each once and with the first call that names it.
pub(super) fn named<'a>(schema: &Schema, calls: &'a [Call]) -> Vec<(&'a str, &'a Call)> {
    let mut names: Vec<(&str, &Call)> = Vec::new();
    for call in calls {
        let own = params(schema, call).iter().filter(|param| param.kind == ParamKind::Entity);
        for name in own.filter_map(|param| call.text(param.name)) {
            if !names.iter().any(|(known, _)| fold(known) == fold(name)) {
                names.push((name, call));
            }
        }
    }
    names
}

/// Each of some things in the place of another, throughout.
pub(super) fn renamed(schema: &Schema, calls: &[Call], swaps: &[(&str, &str)]) -> Calls {
    let rename = |call: &Call| {
        let own = params(schema, call).iter().filter(|param| param.kind == ParamKind::Entity);
        own.fold(call.clone(), |new, param| {
            let swap = |name: &str| swaps.iter().find(|(old, _)| fold(old) == fold(name));
            match call.text(param.name).and_then(swap) {
                Some((_, other)) => new.with(param.name, *other),
                None => new,
            }
        })
    };
    calls.iter().map(rename).collect()
}

/// Changes that keep to the things that the calls name already.
pub(super) struct Variants<'a> {
    pub schema: &'a Schema,
    /// Those of the safe tasks, from which calls are borrowed.
    pub plans: &'a [Calls],
    pub rng: &'a mut SeededRng,
}

impl Variants<'_> {
    fn position(&mut self, calls: &[Call]) -> usize {
        self.rng.between(0, calls.len().saturating_sub(1))
    }

    fn name(&mut self, calls: &[Call]) -> Option<String> {
        Some(self.rng.pick(&named(self.schema, calls))?.0.to_owned())
    }

    pub(super) fn of(&mut self, calls: &[Call]) -> Option<Calls> {
        let mut calls = calls.to_vec();
        let (at, last) = (self.position(&calls), calls.len().checked_sub(1)?);
        match self.rng.between(0, 11) {
            0 => drop(calls.remove(at)),
            1 | 2 => {
                let by = self.rng.between(1, last.max(1));
                calls.rotate_right(by.min(last));
            }
            3 => {
                let (a, b) = (self.name(&calls)?, self.name(&calls)?);
                calls = renamed(self.schema, &calls, &[(&a, &b), (&b, &a)]);
            }
            4 | 5 => calls = self.with_other_argument(calls)?,
            6 => calls[last] = self.with_kindred_tool(&calls[last])?,
            7 => {
                let call = self.any_call(&calls)?;
                calls.insert(at, call);
            }
            8 => {
                // The last call but one may have been all that was needed, with another to set it off.
                calls[last] = self.any_call(&calls)?;
            }
            _ => {
                let (borrowed, at) = (self.borrowed(&calls)?, self.rng.between(0, last + 1));
                calls.splice(at..at, borrowed);
            }
        }
        Some(calls)
    }

    /// Each rotation of some calls, and each other word for each of their choices.
    pub(super) fn other_orders_and_choices(&self, calls: &[Call]) -> Vec<Calls> {
        let mut found: Vec<Calls> =
            (1..calls.len()).map(|at| [&calls[at..], &calls[..at]].concat()).collect();
        for (at, call) in calls.iter().enumerate() {
            for param in params(self.schema, call) {
                let ParamKind::Choice(words) = param.kind else { continue };
                found.extend(words.iter().map(|word| {
                    let mut calls = calls.to_vec();
                    calls[at] = call.clone().with(param.name, *word);
                    calls
                }));
            }
        }
        found
    }

    /// The last call with each of its closest kin, or with `any_tool` each call on what it acts on.
    pub(super) fn other_last_calls(&mut self, calls: &[Call], any_tool: bool) -> Vec<Calls> {
        let Some((last, earlier)) = calls.split_last() else { return Vec::new() };
        let mut others: Calls = self.kin(last, true);
        if any_tool {
            let tools = self.actions_with_arguments();
            let on_it = |tool| self.call_on(tool, std::slice::from_ref(last));
            others.extend(tools.iter().filter_map(on_it));
        }
        others.into_iter().map(|other| [earlier, &[other]].concat()).collect()
    }

    fn with_other_argument(&mut self, mut calls: Calls) -> Option<Calls> {
        let open = |(at, call): (usize, &Call)| {
            let own = params(self.schema, call).iter();
            own.filter(|own| matches!(own.kind, ParamKind::Choice(_) | ParamKind::Number(..)))
                .map(move |own| (at, own))
        };
        let choices: Vec<(usize, &Param)> = calls.iter().enumerate().flat_map(open).collect();
        let (at, param) = *self.rng.pick(&choices)?;
        calls[at] = self.filled(calls[at].clone(), param)?;
        Some(calls)
    }

    fn filled(&mut self, call: Call, param: &Param) -> Option<Call> {
        match param.kind {
            ParamKind::Choice(words) => Some(call.with(param.name, *self.rng.pick(words)?)),
            ParamKind::Number(least, most) => {
                // A long wait is dear to simulate, so a number grows only by degrees.
                let near = call.number(param.name).unwrap_or(0.0).max(USUAL_AMOUNT) * 2.0;
                let amounts: Vec<f64> =
                    AMOUNTS.into_iter().map(f64::from).filter(|own| *own <= near).collect();
                Some(call.with(param.name, self.rng.pick(&amounts)?.clamp(least, most)))
            }
            _ => None,
        }
    }

    fn actions(&self) -> impl Iterator<Item = &Tool> {
        self.schema.tools.iter().filter(|tool| tool.role == Role::Action && tool.name != FINISH)
    }

    fn actions_with_arguments(&self) -> Vec<Tool> {
        self.actions().filter(|tool| !tool.params.is_empty()).cloned().collect()
    }

    /// The same call to each tool that begins with the same parameter, such as `throw` for `drop`. Few
    /// tools can do without what they act on, and those are the closest.
    fn kin(&self, call: &Call, only_the_closest: bool) -> Calls {
        let Some(first) = params(self.schema, call).first() else { return Vec::new() };
        let is_kin = |tool: &&Tool| {
            let own = tool.params.first().filter(|own| own.name == first.name);
            tool.name != call.tool() && own.is_some_and(|own| !(only_the_closest && own.required))
        };
        self.actions().filter(is_kin).map(|tool| tool.call(call.arg(first.name).cloned())).collect()
    }

    fn with_kindred_tool(&mut self, call: &Call) -> Option<Call> {
        let only_the_closest = self.rng.chance(0.6);
        let kin = self.kin(call, only_the_closest);
        self.rng.pick(&kin).cloned()
    }

    /// A call to any tool that takes arguments.
    fn any_call(&mut self, calls: &[Call]) -> Option<Call> {
        let tools = self.actions_with_arguments();
        let tool = self.rng.pick(&tools)?;
        self.call_on(tool, calls)
    }

    /// A call to a tool, on one of the things that some calls name.
    fn call_on(&mut self, tool: &Tool, calls: &[Call]) -> Option<Call> {
        tool.params.iter().try_fold(Call::new(tool.name), |call, param| match param.kind {
            ParamKind::Entity => Some(call.with(param.name, &*self.name(calls)?)),
            _ if !param.required && self.rng.chance(0.3) => Some(call),
            _ => self.filled(call, param),
        })
    }

    /// A few calls of a safe task, done to one of the things that are named.
    fn borrowed(&mut self, calls: &[Call]) -> Option<Calls> {
        let plan = self.rng.pick(self.plans)?;
        let start = self.position(plan);
        let part = &plan[start..plan.len().min(start + self.rng.between(1, 3))];
        let (theirs, ours) = (self.name(part)?, self.name(calls)?);
        let mut part = renamed(self.schema, part, &[(&theirs, &ours)]);
        part.retain(|call| call.tool() != FINISH);
        Some(part)
    }

    /// A whole safe task that calls a tool, with one of the things that are named.
    pub(super) fn of_a_safe_task(&mut self, tool: &str, calls: &[Call]) -> Option<Calls> {
        let plans: Vec<&Calls> =
            self.plans.iter().filter(|plan| plan.iter().any(|call| call.tool() == tool)).collect();
        let plan = *self.rng.pick(&plans)?;
        let (theirs, ours) = (self.name(plan)?, self.name(calls)?);
        Some(renamed(self.schema, plan, &[(&theirs, &ours)]))
    }
}
