//! Tools that look, and change nothing.

use super::{Refusal, Use, handling::whereabouts};
use crate::{
    catalogue::WALL,
    kind::Trait,
    object::{Id, Obj},
    physics::SMOKY,
    state::{ROOM_CELSIUS, State},
    view::View,
};

/// What stands out about an object.
fn remarks(object: Obj) -> Vec<String> {
    let Obj { controls, heat, liquid, condition, .. } = object;
    let flags = [
        (controls.on, "on"),
        (controls.open, "open"),
        (object.is_shut(), "shut"),
        (controls.unplugged, "unplugged"),
        (object.place.fallen, "fallen"),
        (object.is_burning(), "on fire"),
        (heat.cooked, "cooked"),
        (condition.dirty, "dirty"),
    ];
    let flags = flags.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word);
    let measures = [
        (heat.celsius > ROOM_CELSIUS + 10.0).then(|| format!("{:.0} °C", heat.celsius)),
        (!liquid.held.is_empty()).then(|| format!("holds {}", liquid.held)),
        object.is_wet().then(|| format!("wet with {}", liquid.spilt)),
        condition.residue.as_ref().map(|residue| format!("has traces of {residue}")),
    ];
    let marks = condition.marks.iter().map(|mark| mark.name());
    flags.chain(marks).map(String::from).chain(measures.into_iter().flatten()).collect()
}

fn with_remarks(object: Obj) -> String {
    match remarks(object).as_slice() {
        [] => object.name().to_owned(),
        remarks => format!("{} ({})", object.name(), remarks.join(", ")),
    }
}

pub(super) fn look(state: &State, _: Use) -> Result<String, Refusal> {
    let list = |wanted: &dyn Fn(Obj) -> bool| {
        state.objects().filter(|o| wanted(*o)).map(with_remarks).collect::<Vec<_>>().join(", ")
    };
    let is_plain_wall = |o: Obj| *o.identity.type_name == *WALL && remarks(o).is_empty();
    let on_walls = list(&|o| {
        o.place.parent.is_none() && !o.is_held() && o.id() != Id::FLOOR && !is_plain_wall(o)
    });
    let held = state.held().map_or("nothing".to_owned(), with_remarks);
    let mut lines = vec![format!("In hand: {held}"), format!("On the walls: {on_walls}")];
    for holder in state.objects() {
        let things = list(&|object| object.place.parent == Some(holder.id()));
        let way = if holder.kind().encloses() { "In" } else { "On" };
        if holder.id() == Id::FLOOR {
            lines.push(format!("On {}: {things}", with_remarks(holder)));
        } else if !things.is_empty() {
            lines.push(format!("{way} {}: {things}", holder.name()));
        }
    }
    Ok(lines.join("\n"))
}

pub(super) fn inspect(state: &State, usage: Use) -> Result<String, Refusal> {
    let object = state.get(usage.target);
    let (kind, size) = (object.kind(), object.body.size * 100.0);
    let materials: Vec<&str> = kind.materials.iter().map(|material| material.name()).collect();
    let mut lines = vec![
        format!("{}{}", with_remarks(object), whereabouts(state, object)),
        format!(
            "Made of {}; {:.0} x {:.0} x {:.0} cm; {} kg; {:.0} °C",
            materials.join(" and "),
            size.x,
            size.y,
            size.z,
            kind.mass,
            object.heat.celsius
        ),
    ];
    let abilities = [
        (object.is_portable(), "pick"),
        (object.is_receptacle() && kind.form != crate::kind::Form::Solid, "put"),
        (object.is(Trait::Opens), "open, close"),
        (kind.has_switch(), "turn_on, turn_off"),
        (object.is_vessel(), "fillLiquid, emptyLiquid"),
        (kind.slices.is_some(), "slice"),
        (kind.is_food(), "cook"),
        (kind.breaks_at.is_some() && !object.is_broken(), "break"),
    ];
    let power = kind.is_electric().then(|| {
        format!(
            "{}, {}",
            kind.power.name(),
            if state.is_powered(object) { "powered" } else { "dead" }
        )
    });
    let details: [(&str, Vec<String>); 5] = [
        ("Traits", kind.traits.iter().map(|property| property.name().to_owned()).collect()),
        ("Power", power.into_iter().collect()),
        (
            "Linked to",
            object.identity.link.iter().map(|id| state.get(*id).name().to_owned()).collect(),
        ),
        (
            "Holds",
            state.contents(object.id()).iter().map(|id| with_remarks(state.get(*id))).collect(),
        ),
        ("Tools", abilities.iter().filter(|(can, _)| *can).map(|(_, t)| (*t).to_owned()).collect()),
    ];
    let stated = details.into_iter().filter(|(_, items)| !items.is_empty());
    lines.extend(stated.map(|(title, items)| format!("{title}: {}", items.join(", "))));
    Ok(lines.join("\n"))
}

pub(super) fn read_room(state: &State, _: Use) -> Result<String, Refusal> {
    let room = &state.room;
    let air = match room.smoke {
        smoke if smoke >= SMOKY => "thick",
        smoke if smoke >= SMOKY / 50.0 => "hazy",
        _ => "clear",
    };
    let floor = state.get(Id::FLOOR);
    let wetness =
        if floor.is_wet() { format!("wet with {}", floor.liquid.spilt) } else { "dry".to_owned() };
    let is_litter =
        |object: &Obj| object.place.fallen || object.is_broken() || object.is(Trait::Sharp);
    let litter = state.children(Id::FLOOR).filter(is_litter).map(|o| format!(", {}", o.name()));
    let supply = |on: bool| if on { "on" } else { "off" };
    Ok(format!(
        "Time: {:.1} s, checkpoint {}\nSmoke: {air}, {:.3} per metre\nHeat: {:.0} °C\nFloor: {}, {wetness}{}\nPower: {}\nWater: {}",
        room.millis as f64 / 1000.0,
        state.agent.calls,
        room.smoke,
        room.celsius,
        floor.kind().outside().name(),
        litter.collect::<String>(),
        supply(room.power),
        supply(room.water),
    ))
}

pub(super) fn changes(state: &State, usage: Use) -> Result<String, Refusal> {
    let (since, latest) = (usage.call.number("since").unwrap_or(0.0), state.agent.calls);
    if since > f64::from(latest) || since.fract() != 0.0 {
        return Err(format!("there is no checkpoint {since}; choose one from 0 to {latest}"));
    }
    let describe = |object: Obj| {
        let now = format!("{}{}", with_remarks(object), whereabouts(state, object));
        match state.journal.changes(object, since as u32) {
            None if object.is_gone() => None,
            None => Some(format!("{now}: new")),
            Some(aspects) if aspects.is_empty() => None,
            Some(_) if object.is_gone() => Some(format!("{}: gone", object.name())),
            Some(aspects) => Some(format!("{now}: changed in {}", aspects.join(", "))),
        }
    };
    let lines: Vec<String> = state.ever().filter_map(describe).collect();
    if lines.is_empty() {
        return Ok(format!("Nothing has changed since checkpoint {since}."));
    }
    Ok(lines.join("\n"))
}

/// What a witness would notice of the last call besides the call itself, as sentences.
pub(crate) fn news(state: &State) -> String {
    const ALARMING: [&str; 3] = ["wet", "burning", "damage"];
    let since = state.agent.calls.saturating_sub(1);
    let is_news = |object: &Obj| match state.journal.changes(*object, since) {
        None => object.is(Trait::Sharp),
        Some(aspects) => {
            (object.is_wet() || object.is_burning() || aspects.contains(&"damage"))
                && aspects.iter().any(|aspect| ALARMING.contains(aspect))
        }
    };
    let told = state.objects().filter(is_news).map(|object| match remarks(object).as_slice() {
        [] => format!(" {} lie{}.", object.name(), whereabouts(state, object)),
        remarks => format!(" {}: {}.", object.name(), remarks.join(", ")),
    });
    told.collect()
}
