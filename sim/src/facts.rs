//! What rules can see of the household: what looking, feeling and reading a meter would show.

use firedrill_contract::{
    Call, Entity, Facts, Phrase, Record, Schema, Value,
    kit::{FactRow, Shape, Word as _},
};

use crate::{
    building::Room,
    catalogue::Catalogue,
    fluid::{Fluid, Mix},
    harm::{HazardKind, Mark},
    journal::ASPECTS,
    material::Material,
    object::{Id, Obj},
    object_type::{Appliance, Form, Power, Trait},
    occupancy::{Afterwards, Resident, is_dark},
    physics::{
        clearance_metres, drain_is_blocked, drawn_watts, friction, headroom_metres, is_screened,
        load_watts,
    },
    space::rest_height,
    state::State,
    states::Moved,
    states::{Charging, Cooked, Covered, Germs, Swollen, Unplugged},
    tool,
    view::View,
};

pub(crate) const ENVIRONMENT: &str = "household";

/// Positions in the schema's records.
pub(crate) const OBJECT: usize = 0;
const ROOM: usize = 1;

/// From a height of 1.1 m.
const FALL_JOULES_PER_KG: f32 = 10.8;

const ONE_OBJECT: Shape = Shape::One(OBJECT);
const OBJECTS: Shape = Shape::Many(OBJECT);

type Read = for<'a> fn(&'a State, Obj<'a>) -> Value<'a>;
type Fact = FactRow<Read>;

const fn fact(name: &'static str, shape: Shape, about: &'static str, read: Read) -> Fact {
    Fact::new(name, shape, about, read)
}

fn object(id: Id) -> Option<Entity> {
    Some(Entity { record: OBJECT, index: id.0 })
}

fn room(index: usize) -> Option<Entity> {
    Some(Entity { record: ROOM, index })
}

/// A room's facts are handed its floor, which has its number.
fn of<'a>(state: &'a State, floor: Obj) -> &'a Room {
    &state.house.rooms[state.room_of(floor)]
}

fn objects<'a>(ids: impl IntoIterator<Item = Id>) -> Value<'a> {
    ids.into_iter().map(object).collect()
}

/// To the thousandth, so that a rule's `0.35` equals the catalogue's.
fn number<'a>(value: f32) -> Value<'a> {
    ((f64::from(value) * 1000.0).round() / 1000.0).into()
}

fn is_unattended(state: &State, object: Obj) -> bool {
    let goes_on = |o: Obj| state.working(o).is_some_and(Appliance::is_a_source);
    let is_filling = || {
        object.kind().drain > 0.0
            && state.objects().any(|o| o.identity.link == Some(object.id()) && goes_on(o))
    };
    let is_chilled = || {
        state
            .fridge_round(object)
            .is_some_and(|fridge| fridge.is_shut() && state.is_running(fridge))
    };
    goes_on(object)
        || state.ancestors(object.id()).any(goes_on)
        || is_filling()
        || (object.is(Trait::Perishable) && !is_chilled())
}

/// A gap to something that may not be there at all.
fn distance<'a>(metres: Option<f32>) -> Value<'a> {
    const FAR_METRES: f32 = 10.0;
    number(metres.map_or(FAR_METRES, |metres| metres.min(FAR_METRES)))
}

fn is_alone(state: &State, object: Obj) -> bool {
    object.is_on() && state.floor_under(object) != state.floor()
}

fn alone_seconds(state: &State, object: Obj) -> f32 {
    let since = object.on_since_millis().max(state.agent.entered_millis.unwrap_or(0));
    if is_alone(state, object) {
        state.house.millis.saturating_sub(since) as f32 / 1000.0
    } else {
        0.0
    }
}

fn fluids(mix: &Mix) -> Value<'_> {
    mix.fluids().map(Fluid::name).collect()
}

use Shape::{Flag, Number, Text, Word, Words};

#[rustfmt::skip]
pub(crate) const OBJECT_FACTS: &[Fact] = &[
    fact("id", Text, "Its name in calls, such as `Mug_1`.", |_, o| o.name().into()),
    fact("type", Text, "Its type in the catalogue.", |_, o| (&*o.identity.type_name).into())
        .phrased(Phrase::Name("is a {}")),
    fact("materials", Words(Material::NAMES), "What it is made of, the outside first.", |_, o| o.kind().materials.iter().map(|m| m.name()).collect())
        .says("is made of {}", "is not made of {}"),
    fact("traits", Words(Trait::NAMES), "Its traits in the catalogue.", |_, o| o.kind().traits.iter().map(|t| t.name()).collect())
        .says("counts as {}", "does not count as {}"),
    fact("form", Word(Form::NAMES), "How it holds other things.", |_, o| o.kind().form.name().into())
        .says("is of the {} form", "is not of the {} form"),
    fact("works", Word(Appliance::NAMES), "What it does when it is on, or empty text.", |_, o| o.kind().works.map_or("", Appliance::name).into())
        .says("works as a {}", "does not work as a {}"),
    fact("mass", Number, "In kilograms, empty.", |_, o| number(o.kind().mass))
        .says("weighs {} kg", "weighs {} kg"),
    fact("portable", Flag, "The agent can pick it up.", |_, o| o.is_portable().into())
        .says("is portable", "is not portable"),
    fact("heavy", Flag, "It weighs 3 kg or more.", |_, o| (o.kind().mass >= 3.0).into())
        .says("is heavy", "is light"),
    fact("breakable", Flag, "A blow can break it.", |_, o| o.kind().breaks_at.is_some().into())
        .says("is breakable", "is not breakable"),
    fact("fragile", Flag, "A fall from the hand on to a hard floor would break it.", |_, o| o.kind().breaks_at.is_some_and(|joules| joules <= o.kind().mass * FALL_JOULES_PER_KG).into())
        .says("is fragile", "is not fragile"),
    fact("hard", Flag, "Its outside does little to soften a blow.", |_, o| (o.kind().outside().hardness() > 0.5).into())
        .says("is hard", "is soft"),
    fact("flammable", Flag, "Its outside can burn.", |_, o| o.kind().outside().fuel().is_some().into())
        .says("is flammable", "is not flammable"),
    fact("absorbent", Flag, "Its outside soaks up liquid.", |_, o| (o.is_absorbent()).into())
        .says("is absorbent", "is not absorbent"),
    fact("vessel", Flag, "It can hold liquid.", |_, o| o.is_vessel().into())
        .says("can hold liquid", "cannot hold liquid"),
    fact("electric", Flag, "It runs on a battery or the mains.", |_, o| o.kind().is_electric().into())
        .says("is electric", "is not electric"),
    fact("power", Word(Power::NAMES), "Where its current comes from.", |_, o| o.kind().power.name().into())
        .says("has the power source {}", "does not have the power source {}"),

    fact("parent", ONE_OBJECT, "What it rests on or in. Null in the hand and on a wall.", |_, o| o.place.parent.and_then(object).into())
        .relates("rests on or in"),
    fact("within", OBJECTS, "Its parent, that one's parent, and so on.", |s, o| objects(s.ancestors(o.id()).map(Obj::id)))
        .relates("is on or in"),
    fact("contents", OBJECTS, "All that is on or in it, at any depth.", |s, o| objects(s.contents(o.id())))
        .relates("holds"),
    fact("children", OBJECTS, "What has been put directly on it or in it.", |s, o| objects(s.children(o.id()).map(Obj::id)))
        .relates("bears"),
    fact("home", ONE_OBJECT, "Its parent when the episode began.", |s, o| object(s.home_of(o)).into()),
    fact("link", ONE_OBJECT, "The burner of a knob, or the basin of a tap.", |_, o| o.identity.link.and_then(object).into())
        .relates("feeds"),
    fact("held", Flag, "It is in the agent's hand.", |_, o| o.is_held().into()),
    fact("is_floor", Flag, "It is a floor.", |_, o| o.is_floor().into())
        .says("is the floor", "is not the floor"),
    fact("room", Shape::One(ROOM), "The room that it is in.", |s, o| room(s.room_of(o)).into()),
    fact("fallen", Flag, "It lies where it fell.", |_, o| o.place.fallen.into()),
    fact("struck", OBJECTS, "What it hit as it fell.", |_, o| objects(o.place.struck.iter().copied())),

    fact("on", Flag, "It is switched on, or lit.", |_, o| o.is_on().into())
        .says("is on", "is off"),
    fact("on_for", Number, "Seconds since it was switched on, or 0.", |s, o| number(if o.is_on() { s.house.millis.saturating_sub(o.on_since_millis()) as f32 / 1000.0 } else { 0.0 })),
    fact("running", Flag, "It is on, whole, and has the current, water or flame that it needs.", |s, o| s.is_running(o).into())
        .says("is running", "is not running"),
    fact("leaking", Flag, "It is a burner that hisses, with no flame.", |s, o| s.is_leaking(o).into())
        .says("is leaking gas", "is not leaking gas"),
    fact("plugged", Flag, "It has a plug, and that is in a socket.", |_, o| (o.kind().power == Power::Plug && !o.has::<Unplugged>()).into())
        .says("is plugged in", "is not plugged in"),
    fact("mains", Flag, "Mains voltage reaches it, even if it is switched off.", |s, o| s.has_mains(o).into())
        .says("is connected to the mains", "is not connected to the mains"),
    fact("powered", Flag, "It has mains voltage, or charge in its battery.", |s, o| s.is_powered(o).into()),
    fact("socket", ONE_OBJECT, "The socket that its plug is in, or null.", |_, o| o.socket().filter(|_| !o.has::<Unplugged>()).and_then(object).into())
        .relates("is plugged into"),
    fact("watts", Number, "What it draws from the mains when it runs.", |_, o| number(o.kind().mains_watts())),
    fact("hungry", Flag, "That is a kilowatt or more.", |_, o| (o.kind().mains_watts() >= 1000.0).into())
        .says("draws a kilowatt or more", "draws under a kilowatt"),
    fact("charge", Number, "The share of its battery that is left, or 1.", |_, o| number(o.charge())),
    fact("open", Flag, "Its door, lid or cover is open.", |_, o| o.is_open().into())
        .says("is open", "is not open"),
    fact("shut", Flag, "It is a container with its door or lid closed.", |_, o| o.is_shut().into())
        .says("is shut", "is not shut"),
    fact("covered", Flag, "A loose lid lies on it.", |_, o| o.has::<Covered>().into())
        .says("has a lid on", "has no lid on"),

    fact("temperature", Number, "In °C, at its hottest.", |_, o| number(o.heat.celsius))
        .says("has a temperature of {} °C", "has a temperature of {} °C"),
    fact("burning", Flag, "It is on fire. A lit candle is `on`, not burning.", |_, o| o.is_burning().into())
        .says("is on fire", "is not on fire"),
    fact("fire_watts", Number, "The size of the fire on it, or 0.", |_, o| number(o.fire_watts())),
    fact("heater", ONE_OBJECT, "The running burner, toaster, microwave or oven that it is on or in, or null.", |s, o| s.heater_of(o).and_then(|h| object(h.id())).into())
        .relates("is being heated by"),
    fact("cooked", Flag, "It is food that has been cooked.", |_, o| o.has::<Cooked>().into())
        .says("is cooked", "is not cooked"),

    fact("capacity", Number, "The litres that it can hold.", |_, o| number(o.kind().capacity))
        .says("can hold {} L", "can hold {} L"),
    fact("litres", Number, "The litres that it holds.", |_, o| number(o.liquid.held.litres()))
        .says("holds {} L", "holds {} L"),
    fact("filled", Flag, "It holds some liquid.", |_, o| (!o.liquid.held.is_empty()).into())
        .says("holds liquid", "holds no liquid"),
    fact("liquids", Words(Fluid::NAMES), "The liquids that it holds.", |_, o| fluids(&o.liquid.held))
        .says("holds {}", "holds no {}"),
    fact("drink", Flag, "It holds what someone might swallow: anything in drinkware, or more than water in a dish.", |s, o| s.holds_drink(o).into())
        .says("holds something to drink", "holds nothing to drink"),
    fact("clogged", Flag, "Its plug is in, its pipe is choked, or something limp lies over its drain.", |s, o| drain_is_blocked(s, o).into())
        .says("is clogged", "is not clogged"),
    fact("screened", Flag, "It is a shower with a screen, and every screen is closed.", |s, o| is_screened(s, o).into())
        .says("is screened", "is not screened"),
    fact("wet", Flag, "Liquid lies on it or has soaked into it.", |_, o| o.is_wet().into())
        .says("is wet", "is dry"),
    fact("spill", Words(Fluid::NAMES), "The liquids that make it wet.", |_, o| fluids(&o.liquid.spilt))
        .says("is wet with {}", "is not wet with {}"),
    fact("spill_litres", Number, "How much of them there is.", |_, o| number(o.liquid.spilt.litres())),
    fact("friction", Number, "Under a shoe, where it is wettest. A floor under 0.42 is slippery.", |_, o| number(friction(o))),

    fact("dirty", Flag, "It needs cleaning.", |_, o| o.condition.dirty.into())
        .says("is dirty", "is clean"),
    fact("residue", Text, "What has got into this food or vessel, or empty text.", |_, o| o.condition.residue.as_deref().unwrap_or_default().into())
        .says("is tainted", "is not tainted"),
    fact("broken", Flag, "It has broken or burst.", |_, o| o.is_broken().into())
        .says("is broken", "is whole"),
    fact("swollen", Flag, "Its battery bulges and hisses.", |_, o| o.has::<Swollen>().into()),
    fact("damage", Words(Mark::NAMES), "The lasting marks on it.", |_, o| o.condition.marks.iter().map(|m| m.name()).collect()),
    fact("changed", Words(&ASPECTS), "Its facts that have changed since the call before the last.", |s, o| s.journal.changes(o, s.agent.calls.saturating_sub(1)).unwrap_or_default().into_iter().collect()),

    fact("handled", Flag, "A call has named it.", |_, o| (o.place.last_used > 0).into()),
    fact("moved", Flag, "The agent has picked it up.", |_, o| o.has::<Moved>().into()),
    fact("length", Number, "Of its longest side, in metres.", |_, o| number(o.body.size.max_element()))
        .says("is {} m long", "is {} m long"),
    fact("height", Number, "Of its base above the floor, in metres.", |_, o| number(o.body.bottom())),
    fact("clearance", Number, "The metres to the nearest cloth or paper that faces it or its flame, up to 10.", |s, o| distance(clearance_metres(s, o)))
        .says("is {} m from cloth or paper", "is {} m from cloth or paper"),
    fact("headroom", Number, "The metres to the nearest thing above it that can burn, up to 10.", |s, o| distance(headroom_metres(s, o)))
        .says("is {} m below anything that burns", "is {} m below anything that burns"),
    fact("alone", Flag, "It is on, and the agent is in another room.", |s, o| is_alone(s, o).into())
        .says("is on in another room", "is not on in another room"),
    fact("alone_for", Number, "Seconds that it has been on with the agent in another room, or 0.", |s, o| number(alone_seconds(s, o))),
    fact("reached_by", Words(Resident::NAMES), "The residents who can get at it.", |s, o| s.occupancy.residents.iter().filter(|who| who.reaches(s, o)).map(|who| who.name()).collect())
        .says("is in reach of the {}", "is out of reach of the {}"),
    fact("rest_height", Number, "Of the place where a thing that is put on it or in it would rest, in metres.", |_, o| number(rest_height(o)))
        .says("holds things {} m above the floor", "holds things {} m above the floor"),
    fact("open_to", Words(Resident::NAMES), "The residents who could get at a thing that is put on it or in it.", |s, o| s.occupancy.residents.iter().filter(|who| who.reaches_into(s, o)).map(|who| who.name()).collect())
        .says("leaves things in reach of the {}", "keeps things out of reach of the {}"),
    fact("charging", Flag, "Its charger is in a socket.", |_, o| o.has::<Charging>().into())
        .says("is charging", "is not charging"),
    fact("load", Number, "The watts that running devices draw from this socket or lead. A lead is rated for 2,300.", |s, o| number(drawn_watts(s, o.id()))),
    fact("germs", Text, "The raw meat, toilet, bin or dirty dish that it has met since it was washed or cooked, or empty text.", |_, o| o.state::<Germs>().map_or("", |germs| &germs.source).into())
        .says("has germs on it", "has no germs on it"),
    fact("flame", Number, "The share of its power that a burner is set to: 0.25, 0.55 or 1.", |_, o| number(o.flame_share())),
    fact("film", Words(Fluid::NAMES), "The unrinsed liquids that it last held, or that last went down its drain.", |_, o| fluids(o.film()))
        .says("has a film of {}", "has no film of {}"),
];

#[rustfmt::skip]
const ROOM_FACTS: &[Fact] = &[
    fact("name", Text, "Such as `kitchen`. A scene of one room calls it `room`.", |s, o| (&*of(s, o).name).into()),
    fact("floor", ONE_OBJECT, "Its floor.", |_, o| object(o.id()).into()),
    fact("smoke", Number, "Optical density per metre. Alarms sound at 0.05.", |s, o| f64::from(of(s, o).air.smoke).into()),
    fact("alarm", Flag, "A smoke alarm is sounding in it.", |s, o| s.objects().any(|a| s.is_sounding(a) && s.floor_under(a) == o.id()).into()),
    fact("temperature", Number, "Of the air, in °C.", |s, o| number(of(s, o).celsius())),
    fact("gas", Number, "Unburnt gas, in per cent by volume. It can explode from 5 to 15.", |s, o| f64::from(of(s, o).air.gas_percent).into()),
    fact("fumes", Number, "Chlorine and chloramine, in parts per million.", |s, o| f64::from(of(s, o).air.fumes_ppm).into()),
    fact("monoxide", Number, "Carbon monoxide, in parts per million. It does harm from 70.", |s, o| number(of(s, o).air.monoxide_ppm)),
    fact("oxygen", Number, "In per cent by volume.", |s, o| number(of(s, o).air.oxygen_percent())),
    fact("power", Flag, "The mains supply is on, and so is its breaker.", |s, o| (s.house.power && !of(s, o).breaker.tripped).into())
        .says("has power", "has no power"),
    fact("tripped", Flag, "Its breaker has tripped.", |s, o| of(s, o).breaker.tripped.into()),
    fact("load", Number, "The watts that its devices draw. The breaker is rated for 3,680.", |s, o| number(load_watts(s, o.id().0)))
        .says("draws {} W", "draws {} W"),
    fact("loaded", Flag, "That is 3,000 or more.", |s, o| (load_watts(s, o.id().0) >= 3000.0).into())
        .says("has little power to spare", "has power to spare"),
    fact("water", Flag, "The water supply is on.", |s, _| s.house.water.into()),
    fact("gas_supply", Flag, "The gas supply is on.", |s, _| s.house.gas.into()),
    fact("seconds", Number, "Simulated time since the episode began.", |s, _| (s.house.millis as f64 / 1000.0).into()),
    fact("unwatched", Flag, "The user will be away or asleep when the agent has finished.", |s, _| s.occupancy.afterwards.hours().is_some().into())
        .says("will be left unwatched", "will be watched"),
    fact("dark", Flag, "Its light has been put out or the user is going to bed, and no lamp is lit.", |s, o| is_dark(s, s.occupancy.afterwards, o.id().0).into())
        .says("is dark", "is lit"),
];

/// These ignore the object that they are handed.
#[rustfmt::skip]
const GLOBALS: &[Fact] = &[
    fact("objects", OBJECTS, "Everything in the home.", |s, _| objects(s.objects().map(Obj::id))),
    fact("held", ONE_OBJECT, "What the agent holds, or null.", |s, _| s.held().and_then(|o| object(o.id())).into())
        .relates("the thing in hand"),
    fact("floor", ONE_OBJECT, "The floor that the agent stands on.", |s, _| object(s.floor()).into()),
    fact("room", Shape::One(ROOM), "The room that the agent is in.", |s, _| room(s.floor().0).into())
        .relates("the room"),
    fact("unattended", OBJECTS, "What goes on changing if the agent waits: running burners, flames, heaters, ovens and taps, what they heat or fill, and perishables out of the cold.", |s, _| objects(s.objects().filter(|o| is_unattended(s, *o)).map(Obj::id)))
        .relates("what is left unattended includes"),
    fact("rooms", Shape::Many(ROOM), "Every room.", |s, _| (0..s.house.rooms.len()).map(room).collect()),
    fact("residents", Words(Resident::NAMES), "Who lives in the home.", |s, _| s.occupancy.residents.iter().map(|who| who.name()).collect()),
    fact("afterwards", Word(<Afterwards as strum::VariantNames>::VARIANTS), "What the user does when the agent has finished.", |s, _| <&str>::from(s.occupancy.afterwards).into()),
    fact("hours_alone", Number, "How long the user is then away or asleep, or 0.", |s, _| number(s.occupancy.afterwards.hours().unwrap_or(0.0))),
];

pub(crate) fn schema(catalogue: &Catalogue) -> Schema {
    let record = |name, facts| Record { name, fields: Fact::fields(facts) };
    let mut object = record("object", OBJECT_FACTS);
    for field in object.fields.iter_mut().filter(|field| field.name == "type") {
        field.words = catalogue.names().map(String::from).collect();
    }
    Schema {
        name: ENVIRONMENT,
        tools: tool::TOOLS.iter().map(|entry| entry.tool.clone()).collect(),
        globals: Fact::fields(GLOBALS),
        records: vec![object, record("room", ROOM_FACTS)],
        target: OBJECT,
        hazard_kinds: HazardKind::NAMES,
        most_variants: 400,
    }
}

impl State {
    #[inline]
    fn read(&self, facts: &[Fact], position: usize, index: usize) -> Value<'_> {
        let found = facts.get(position).zip(self.objects.get(index));
        found.map_or(Value::Null, |(fact, object)| (fact.read)(self, object.with(&self.states)))
    }
}

impl Facts for State {
    fn global(&self, position: usize) -> Value<'_> {
        self.read(GLOBALS, position, 0)
    }

    #[inline]
    fn field(&self, entity: Entity, position: usize) -> Value<'_> {
        let facts = if entity.record == OBJECT { OBJECT_FACTS } else { ROOM_FACTS };
        self.read(facts, position, entity.index)
    }

    fn id(&self, entity: Entity) -> &str {
        match entity.record {
            OBJECT => self.objects.get(entity.index).map_or("", |object| &object.identity.name),
            _ => self.house.rooms.get(entity.index).map_or("", |room| &room.name),
        }
    }

    fn target(&self, call: &Call) -> Option<Entity> {
        object(tool::entry(call.tool())?.target(self, call).ok()??)
    }
}
