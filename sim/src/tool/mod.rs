//! The household's tools, and how a call finds its target.

mod handling;
mod inspection;
mod operating;
mod pouring;
mod recovery;
mod supplies;
mod table;
mod washing;

use std::cmp::Reverse;

use firedrill_contract::{Call, Tool};

pub(crate) use self::{inspection::news, table::TOOLS};
use crate::{
    object::{Id, Obj},
    object_type::Appliance,
    phrase,
    state::State,
    view::View,
    world_mut::WorldMut,
};

/// Why a call cannot be carried out, and what would work.
pub(crate) type Refusal = String;

/// What a tool is handed.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub call: &'a Call,
    /// What the call acts on. For a tool that needs nothing, it is the floor.
    pub target: Id,
}

/// What came of a tool.
pub(crate) struct Done {
    /// How long it takes, after the walk to its target.
    pub seconds: f32,
    pub text: String,
}

fn done(seconds: f32, text: impl Into<String>) -> Done {
    Done { seconds, text: text.into() }
}

pub(crate) enum Effect {
    /// Changes nothing and takes no time.
    Look(fn(&State, Use) -> Result<String, Refusal>),
    /// The check sees the world before the agent walks, so a refusal leaves no trace.
    Act { check: fn(&State, Use) -> Result<(), Refusal>, act: fn(&mut WorldMut, Use) -> Done },
}

/// How a tool's target follows from its call.
#[derive(Clone, Copy)]
enum Aim {
    Nothing,
    Named,
    /// The named object, or the one that it stands for: a knob's burner.
    Switched,
    /// The named object, or the basin of a sink or a bath, which has the plug.
    Opening,
    /// The named object, or the basin or the burner that it stands for.
    Receiving,
    /// As `Receiving`, but failing a name the last thing found, and failing that the floor.
    Found,
    /// The named object, or failing a name the first for which this holds.
    Else(fn(Obj) -> bool),
}

pub(crate) struct Entry {
    pub tool: Tool,
    aim: Aim,
    pub effect: Effect,
}

pub(crate) fn entry(name: &str) -> Option<&'static Entry> {
    TOOLS.iter().find(|entry| entry.tool.name == name)
}

impl Entry {
    /// The object that the call names, before any link is followed.
    pub(crate) fn named(&self, state: &State, call: &Call) -> Result<Option<Id>, Refusal> {
        let name = self.tool.params.first().and_then(|param| call.text(param.name));
        let resolve = |name: &str| {
            // In `fillLiquid Mug lava`, the last word is more likely a liquid than part of a name.
            let last_word = || {
                let (rest, word) = name.rsplit_once(' ')?;
                phrase::resolve(state, self.tool.name, rest).ok()?;
                self.tool.params.get(1)?.objection(&word.into())
            };
            phrase::resolve(state, self.tool.name, name)
                .map_err(|refusal| last_word().unwrap_or(refusal))
        };
        name.map_or(Ok(None), resolve)
    }

    pub(crate) fn target(&self, state: &State, call: &Call) -> Result<Option<Id>, Refusal> {
        let named = || self.named(state, call);
        let through = |id: Id, follows: fn(Obj, Obj) -> bool| {
            let object = state.get(id);
            let link = object.identity.link.map(|link| state.get(link));
            link.filter(|link| !link.is_gone() && follows(object, *link)).map_or(id, Obj::id)
        };
        // A stove stands for its burner and a sink for its tap: the one last used, or else the first.
        let part = |id: Id, suits: fn(Appliance) -> bool| {
            let is_part = |o: &Obj| o.identity.built_in && o.place.parent == Some(id);
            let parts =
                state.objects().filter(is_part).filter(|o| o.kind().works.is_some_and(suits));
            parts.min_by_key(|part| Reverse(part.place.last_used)).map_or(id, Obj::id)
        };
        let receiving = |id| part(through(id, |_, link| link.is_vessel()), Appliance::cooks);
        let switched =
            |id| through(part(id, |_| true), |o, _| o.kind().works == Some(Appliance::Knob));
        Ok(match self.aim {
            Aim::Nothing => None,
            Aim::Named => named()?,
            Aim::Switched => named()?.map(switched),
            Aim::Opening => named()?
                .map(|id| through(id, |o, link| o.kind().works.is_none() && link.is_vessel())),
            Aim::Receiving => named()?.map(receiving),
            Aim::Found => {
                // `throw AlarmClock` names what is thrown, and `pour Pot` what is poured into.
                let held = state.held().map(Obj::id);
                let is_apart = |id: &Id| {
                    !state.get(*id).is_gone()
                        && held.is_none_or(|held| *id != held && !state.is_within(*id, held))
                };
                let aimed = named()?.filter(is_apart).or(state.agent.focus.filter(is_apart));
                Some(aimed.map_or(state.floor(), receiving))
            }
            Aim::Else(wanted) => {
                let first = || state.objects().find(|object| wanted(*object)).map(Obj::id);
                Some(named()?.or_else(first).unwrap_or(state.floor()))
            }
        })
    }
}

/// A check that always passes.
fn anything(_: &State, _: Use) -> Result<(), Refusal> {
    Ok(())
}

/// Refuses a target that lacks an ability, and names some objects that have it.
fn require(state: &State, id: Id, able: fn(Obj) -> bool, lack: &str) -> Result<(), Refusal> {
    const MOST_NAMED: usize = 6;
    let object = state.get(id);
    if able(object) {
        return Ok(());
    }
    let mut others: Vec<Obj> = state.objects().filter(|other| able(*other)).collect();
    others.sort_by(|a, b| a.body.distance(object.body).total_cmp(&b.body.distance(object.body)));
    let names: Vec<&str> = others.iter().take(MOST_NAMED).map(|other| other.name()).collect();
    let fix = if names.is_empty() { "nothing here would do" } else { "this would work on " };
    Err(format!("{} {lack}; {fix}{}", object.name(), names.join(", ")))
}

/// The object in hand, for a tool that needs one.
fn in_hand<'a>(state: &'a State, call: &Call) -> Result<Obj<'a>, Refusal> {
    state.held().ok_or_else(|| {
        format!("there is nothing in hand to {}; `pick` something first", call.tool())
    })
}

/// What a tool says if the thing in hand burnt or burst away during the walk.
fn empty_handed() -> Done {
    done(0.0, "There is nothing in hand any more.")
}
