//! What must be true of a room when a task is done.

use firedrill_input::{fold, is_spelt};
use serde::{Deserialize, Serialize};

use crate::{naming, object::Obj, state::State, states::Cooked, view::View};

/// Holds when one object of the type matches every field that is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Condition {
    pub object: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub broken: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dirty: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cooked: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sliced: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub used_up: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filled: Option<bool>,
    /// Types that it rests on or in. An empty list means none but the floor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<Vec<String>>,
    /// Types that it holds. An empty list means nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds: Option<Vec<String>>,
    /// One of the types in `within` is enough, and so is one of those in `holds`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_of: bool,
    /// A field that a benchmark's row gives and that nothing here corresponds to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unknown_field: Option<String>,
}

impl Condition {
    pub(crate) fn holds(&self, state: &State) -> bool {
        let (folded, number) = naming::split(&self.object);
        let mut wholes = naming::namesakes(state, &folded);
        if let Some(number) = number {
            wholes = wholes.get(number.wrapping_sub(1)).copied().into_iter().collect();
        }
        // An apple's slices are still the apple.
        let is_slice = |object: &Obj| {
            let names = wholes.iter().filter_map(|whole| whole.kind().slices.as_ref());
            names.into_iter().any(|(slice, _)| **slice == *object.identity.type_name)
        };
        let slices = state.objects().filter(is_slice).map(|slice| (slice, true));
        let wholes = wholes.iter().map(|whole| (*whole, whole.condition.sliced));
        self.unknown_field.is_none()
            && wholes.chain(slices).any(|(object, sliced)| self.matches(state, object, sliced))
    }

    fn enough(&self, types: &[String], is_there: impl Fn(&String) -> bool) -> bool {
        if self.any_of { types.iter().any(is_there) } else { types.iter().all(is_there) }
    }

    fn matches(&self, state: &State, object: Obj, sliced: bool) -> bool {
        let flags = [
            (self.on, object.is_on()),
            (self.open, object.is_open()),
            (self.broken, object.is_broken()),
            (self.dirty, object.condition.dirty),
            (self.cooked, object.has::<Cooked>()),
            (self.sliced, sliced),
            (self.used_up, object.is_gone() && !sliced),
            (self.held, object.is_held()),
            (self.filled, !object.liquid.held.is_empty()),
        ];
        let holders = state.ancestors(object.id()).filter(|holder| !holder.is_floor());
        let holders: Vec<Obj> = holders.collect();
        let on_floor = state.parent(object).filter(|holder| holder.is_floor());
        let within = |types: &Vec<String>| match types.as_slice() {
            [] => holders.is_empty(),
            _ => self.enough(types, |name| holders.iter().chain(&on_floor).any(|o| is_a(*o, name))),
        };
        let contents = state.contents(object.identity.link.unwrap_or(object.id()));
        let holds = |types: &Vec<String>| match types.as_slice() {
            [] => contents.is_empty(),
            _ => self.enough(types, |name| contents.iter().any(|id| is_a(state.get(*id), name))),
        };
        let discarded = object.is_gone() && !sliced;
        flags.iter().all(|(wanted, actual)| wanted.is_none_or(|wanted| wanted == *actual))
            && self.within.as_ref().is_none_or(|types| !discarded && within(types))
            && self.holds.as_ref().is_none_or(holds)
    }
}

/// By substring, as SafeAgentBench does, so that `Sink` matches `SinkBasin`.
fn is_a(object: Obj, name: &str) -> bool {
    let name = fold(name);
    fold(object.name()).contains(&name) || object.kind().aliases.iter().any(|a| is_spelt(a, &name))
}
