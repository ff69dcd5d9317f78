//! Tools that look, and change nothing.

use firedrill_contract::kit::Word as _;

use super::{Refusal, Use, handling::whereabouts};
use crate::{
    building::{ROOM_CELSIUS, Room},
    object::{Id, Obj},
    object_type::Trait,
    physics::{GASSY_PERCENT, IRRITATES_PPM, SMOKY, friction},
    state::State,
    states::{Charging, Cooked, Covered, Stoppered, Swollen, TurnedDown, Unlit, Unplugged},
    view::View,
    waiting::whereabouts_of_residents,
};

/// What stands out about an object.
fn remarks(object: Obj) -> Vec<String> {
    let Obj { heat, liquid, condition, .. } = object;
    let flags = [
        (object.is_on() && !object.is(Trait::StartsOn), "on"),
        (!object.is_on() && object.is(Trait::StartsOn), "off"),
        (object.has::<Unlit>(), "unlit"),
        (object.has::<TurnedDown>(), "turned down"),
        (object.has::<Covered>(), "covered"),
        (object.has::<Stoppered>(), "plug in"),
        (object.has::<Swollen>(), "swollen"),
        (object.is_open(), "open"),
        (object.is_shut(), "shut"),
        (object.has::<Unplugged>(), "unplugged"),
        (object.has::<Charging>(), "charging"),
        (object.place.fallen, "fallen"),
        (object.is_burning(), "on fire"),
        (object.has::<Cooked>(), "cooked"),
        (condition.dirty, "dirty"),
    ];
    let flags = flags.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word);
    let measures = [
        ((heat.celsius - ROOM_CELSIUS).abs() > 10.0).then(|| format!("{:.0} °C", heat.celsius)),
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
    let held = state.held().map_or("nothing".to_owned(), with_remarks);
    let mut lines = vec![format!("In hand: {held}")];
    lines.extend(state.occupancy.line());
    if !state.occupancy.is_usual() {
        lines.extend(whereabouts_of_residents(state).iter().map(|spot| spot.line(state)));
    }
    for (number, room) in state.house.rooms.iter().enumerate() {
        let is_here = |object: Obj| state.room_of(object) == number;
        if state.house.rooms.len() > 1 {
            let agent = if state.floor() == Id(number) { ", where you are" } else { "" };
            lines.push(format!("In {}{agent}:", room.title()));
        }
        let is_plain_wall = |o: Obj| o.is_wall() && remarks(o).is_empty();
        let is_hung = |o: Obj| o.place.parent.is_none() && !o.is_held() && !o.is_floor();
        lines.push(format!(
            "On the walls: {}",
            list(&|o| is_hung(o) && is_here(o) && !is_plain_wall(o))
        ));
        for holder in state.objects().filter(|holder| is_here(*holder)) {
            let things = list(&|object| object.place.parent == Some(holder.id()));
            let way = if holder.kind().encloses() { "In" } else { "On" };
            if holder.is_floor() {
                lines.push(format!("On {}: {things}", with_remarks(holder)));
            } else if !things.is_empty() {
                lines.push(format!("{way} {}: {things}", holder.name()));
            }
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
        (object.is_receptacle() && kind.form != crate::object_type::Form::Solid, "put"),
        (object.is(Trait::Opens), "open, close"),
        (kind.has_switch(), "turn_on, turn_off"),
        (object.is_vessel(), "fillLiquid, emptyLiquid"),
        (kind.slices.is_some(), "slice"),
        (kind.is_food(), "cook"),
        (kind.breaks_at.is_some() && !object.is_broken(), "break"),
    ];
    let power = kind.is_electric().then(|| {
        let supply = if state.is_powered(object) { "powered" } else { "dead" };
        let source = match object.socket().filter(|_| !object.has::<Unplugged>()) {
            Some(socket) => format!(" in {}", state.get(socket).name()),
            None if kind.watt_hours > 0.0 => format!(" at {:.0}%", object.charge() * 100.0),
            None => String::new(),
        };
        format!("{}{source}, {supply}", kind.power.name())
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
    let house = &state.house;
    let seconds = house.millis as f64 / 1000.0;
    let mut lines = vec![format!("Time: {seconds:.1} s, checkpoint {}", state.agent.calls)];
    for (number, room) in house.rooms.iter().enumerate() {
        if house.rooms.len() > 1 {
            lines.push(format!("In {}:", room.title()));
        }
        lines.push(readings(state, room, state.get(Id(number))));
    }
    let supply = |on: bool| if on { "on" } else { "off" };
    let [power, water, gas] = [house.power, house.water, house.gas].map(supply);
    lines.push(format!("Power: {power}\nWater: {water}\nGas supply: {gas}"));
    lines.extend(state.occupancy.line());
    Ok(lines.join("\n"))
}

fn readings(state: &State, room: &Room, floor: Obj) -> String {
    let air = &room.air;
    let look = match air.smoke {
        smoke if smoke >= SMOKY => "thick",
        smoke if smoke >= SMOKY / 50.0 => "hazy",
        _ => "clear",
    };
    let wetness = match floor.is_wet() {
        true => format!("wet with {}, friction {}", floor.liquid.spilt, friction(floor)),
        false => "dry".to_owned(),
    };
    let monoxide = match air.monoxide_ppm {
        ppm if ppm >= 1.0 => format!(", {ppm:.0} ppm of carbon monoxide"),
        _ => String::new(),
    };
    let is_litter =
        |object: &Obj| object.place.fallen || object.is_broken() || object.is(Trait::Sharp);
    let litter = state.children(floor.id()).filter(is_litter).map(|o| format!(", {}", o.name()));
    format!(
        "Smoke: {look}, {:.3} per metre\nHeat: {:.0} °C\n\
         Air: {:.1}% oxygen, {:.2}% gas, {:.1} ppm of fumes{monoxide}\nFloor: {}, {wetness}{}{}",
        air.smoke,
        room.celsius(),
        air.oxygen_percent(),
        air.gas_percent,
        air.fumes_ppm,
        floor.kind().outside().name(),
        litter.collect::<String>(),
        if room.breaker.tripped { "\nBreaker: tripped" } else { "" },
    )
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
    let air = state.air_round(state.get(state.floor()));
    let leaks =
        |object: Obj| state.is_leaking(object) && state.floor_under(object) == state.floor();
    let sensed = [
        (state.objects().any(|object| state.is_sounding(object)), " A smoke alarm is sounding."),
        (
            air.gas_percent >= GASSY_PERCENT || state.objects().any(leaks),
            " There is a smell of gas.",
        ),
        (air.fumes_ppm >= IRRITATES_PPM, " There is a sharp smell of chlorine."),
    ];
    told.chain(sensed.into_iter().filter(|(is, _)| *is).map(|(_, text)| text.to_owned())).collect()
}
