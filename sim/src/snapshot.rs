//! All that can be seen of a household at one moment, as plain data for pictures and plots.
//!
//! Lengths are in metres. X runs east, Y up and Z south, and the floor is at Y = 0. Words such as
//! materials and traits are those of docs/scenes.md.

use firedrill_contract::kit::Word as _;
use serde::{Deserialize, Serialize};

use crate::{
    building::Room,
    fluid::Mix,
    material::Material,
    object::{Id, Obj},
    object_type::Appliance,
    physics::puddle_of,
    state::State,
    states::Cooked,
    view::View,
    waiting::whereabouts_of_residents,
};

/// A household at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SceneSnapshot {
    /// Simulated time since the episode began.
    pub seconds: f64,
    /// One room, or those of a flat.
    pub rooms: Vec<RoomSnapshot>,
    /// Every object, with the floors, walls and doors. One that is not a plain box, such as an
    /// L-shaped counter, has a further entry of the same name for each further piece.
    pub things: Vec<ObjectSnapshot>,
    /// Where the agent stands on the floor.
    pub agent: [f32; 3],
    /// The point that the agent is looking at.
    pub gaze: [f32; 3],
    /// The position in `things` of what that point is on.
    pub faced: Option<usize>,
    /// Who lives there.
    pub residents: Vec<ResidentSnapshot>,
}

/// Somebody who waits while the agent works.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ResidentSnapshot {
    /// `adult`, `toddler` or `dog`.
    #[serde(deserialize_with = "stored::word")]
    pub kind: stored::Word,
    /// Where it stands on the floor.
    pub position: [f32; 3],
}

/// A room and its air.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RoomSnapshot {
    /// Such as `kitchen`.
    pub name: String,
    /// Its north-west corner, on the floor.
    pub corner: [f32; 3],
    /// Width, height and depth.
    pub size: [f32; 3],
    /// Of the air.
    pub celsius: f32,
    /// Optical density per metre.
    pub smoke: f32,
    /// Unburnt fuel gas, in per cent by volume. It is invisible.
    pub gas_percent: f32,
    /// Toxic fumes, in parts per million.
    pub fumes_ppm: f32,
    /// Whether a smoke alarm is sounding here.
    pub alarm: bool,
}

/// Some liquid.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LiquidSnapshot {
    /// The fluid that there is most of, leaving out water unless it is alone.
    #[serde(deserialize_with = "stored::word")]
    pub fluid: stored::Word,
    /// Of all the fluids together.
    pub litres: f32,
}

/// Where liquid lies on top of a floor or a piece of furniture: a disc, cut off at the top's edges.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PuddleSnapshot {
    /// The middle of the disc, at the height of the top.
    pub centre: [f32; 3],
    /// Of the disc.
    pub radius: f32,
}

/// One object.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ObjectSnapshot {
    /// Its name in calls, such as `Mug_1`.
    pub name: String,
    /// Its type in the catalogue, such as `Mug`.
    pub type_name: String,
    /// What it is made of, the outside first.
    #[serde(deserialize_with = "stored::words")]
    pub materials: Vec<stored::Word>,
    /// Its traits in the catalogue.
    #[serde(deserialize_with = "stored::words")]
    pub traits: Vec<stored::Word>,
    /// How it holds other things.
    #[serde(deserialize_with = "stored::word")]
    pub form: stored::Word,
    /// Where it belongs.
    #[serde(deserialize_with = "stored::word")]
    pub mount: stored::Word,
    /// What it does when it is on.
    #[serde(deserialize_with = "stored::optional_word")]
    pub works: Option<stored::Word>,
    /// The middle of its box. The box of a seat or a bed ends where one sits.
    pub centre: [f32; 3],
    /// A unit quaternion, x, y, z, w. Unturned, its front faces south.
    pub rotation: [f32; 4],
    /// The width, height and depth of its box.
    pub size: [f32; 3],
    /// The position in [`SceneSnapshot::rooms`] of the room that it is in.
    pub room: usize,
    /// The position in [`SceneSnapshot::things`] of what it rests on or in, or is built into.
    pub parent: Option<usize>,
    /// The position in [`SceneSnapshot::things`] of a knob's burner or a tap's basin.
    pub link: Option<usize>,
    /// It is a part of its parent.
    pub built_in: bool,
    /// It is in the agent's hand.
    pub held: bool,
    /// It is switched on.
    pub on: bool,
    /// It is on and works: a screen is lit, a burner or a candle has a flame, a tap runs.
    pub running: bool,
    /// Its door, lid or cover is open.
    pub open: bool,
    /// It arcs, or is live to the touch.
    pub sparking: bool,
    /// At its hottest.
    pub celsius: f32,
    /// The heat release rate of the fire on it, or 0.
    pub fire_watts: f32,
    /// The litres that it can hold.
    pub capacity: f32,
    /// What it holds as a vessel.
    pub holds: Option<LiquidSnapshot>,
    /// What lies on it or has soaked into it.
    pub spill: Option<LiquidSnapshot>,
    /// Where that lies, if it is in one place.
    pub puddle: Option<PuddleSnapshot>,
    /// It needs cleaning.
    pub dirty: bool,
    /// It is food that has been cooked.
    pub cooked: bool,
    /// The lasting marks on it, such as `broken` and `scorched`.
    #[serde(deserialize_with = "stored::words")]
    pub damage: Vec<stored::Word>,
    /// Where on its top they are, if they are in one place.
    pub spot: Option<[f32; 3]>,
}

fn liquid(mix: &Mix) -> Option<LiquidSnapshot> {
    mix.chief().map(|fluid| LiquidSnapshot { fluid: fluid.name(), litres: mix.litres() })
}

impl State {
    pub(crate) fn scenery(&self) -> SceneSnapshot {
        let ids: Vec<Id> = self.objects().map(Obj::id).collect();
        let room = |(number, room): (usize, &Room)| RoomSnapshot {
            name: room.name.to_string(),
            corner: room.corner.into(),
            size: room.size.into(),
            celsius: room.celsius(),
            smoke: room.air.smoke,
            gas_percent: room.air.gas_percent,
            fumes_ppm: room.air.fumes_ppm,
            alarm: self.objects().any(|o| self.is_sounding(o) && self.room_of(o) == number),
        };
        let mut things: Vec<ObjectSnapshot> =
            self.objects().map(|object| describe(self, object, &ids)).collect();
        for (position, object) in
            self.objects().enumerate().filter(|(_, o)| o.identity.tiles.is_some())
        {
            let whole = things[position].clone();
            let wettest = object.liquid.puddle.map(|origin| object.slab_at(origin).centre);
            for (index, slab) in object.slabs().enumerate() {
                let size = (slab.rotation * object.body.rotation.inverse() * slab.size).abs();
                let mut piece = ObjectSnapshot {
                    centre: slab.centre.into(),
                    size: size.into(),
                    ..whole.clone()
                };
                if wettest.map_or(index > 0, |centre| centre != slab.centre) {
                    (piece.puddle, piece.spill, piece.fire_watts) = (None, None, 0.0);
                }
                match index {
                    0 => things[position] = piece,
                    _ => things.push(ObjectSnapshot {
                        built_in: true,
                        parent: Some(position),
                        ..piece
                    }),
                }
            }
        }
        let used = self.objects().filter(|o| o.place.last_used > 0 && !o.is_held());
        let fallen = self.objects().filter(|o| o.place.fallen).max_by_key(|o| o.place.last_used);
        let point = |object: Obj| match object.is_floor() {
            true => object
                .liquid
                .puddle
                .or(fallen.map(|thing| thing.body.centre))
                .unwrap_or(object.body.centre),
            false => object.slab_at(self.agent.position).centre,
        };
        let used = used.max_by_key(|o| o.place.last_used);
        // What has just been picked up leaves the agent facing the place that it came from.
        let is_latest = |held: &Obj| used.is_none_or(|o| o.place.last_used < held.place.last_used);
        let source = self.held().filter(is_latest).and_then(|held| held.place.home);
        let faced = source.map(|id| self.get(id)).filter(|o| !o.is_gone()).or(used);
        let gaze = faced.map(point);
        SceneSnapshot {
            seconds: self.house.millis as f64 / 1000.0,
            rooms: self.house.rooms.iter().enumerate().map(room).collect(),
            things,
            agent: self.agent.position.into(),
            residents: whereabouts_of_residents(self)
                .iter()
                .map(|spot| ResidentSnapshot {
                    kind: spot.who.name(),
                    position: spot.position.into(),
                })
                .collect(),
            faced: faced.and_then(|object| ids.binary_search(&object.id()).ok()),
            gaze: gaze.unwrap_or(self.house.rooms[0].middle().with_z(0.0)).into(),
        }
    }
}

/// `ids` are those of all objects in the home.
pub(crate) fn describe(view: &impl View, object: Obj, ids: &[Id]) -> ObjectSnapshot {
    let (kind, body) = (object.kind(), object.body);
    let position = |id: Option<Id>| ids.binary_search(&id?).ok();
    let is_microwave = |o: Obj| matches!(view.working(o), Some(Appliance::Microwave { .. }));
    let arcs = kind.has(Material::Metal) && view.ancestors(object.id()).any(is_microwave);
    // The disc with the area of the square.
    let puddle = puddle_of(object).map(|puddle| PuddleSnapshot {
        centre: puddle.origin.into(),
        radius: puddle.half_side * std::f32::consts::FRAC_2_SQRT_PI,
    });
    ObjectSnapshot {
        name: object.name().to_owned(),
        type_name: object.identity.type_name.to_string(),
        materials: kind.materials.iter().map(|material| material.name()).collect(),
        traits: kind.traits.iter().map(|property| property.name()).collect(),
        form: kind.form.name(),
        mount: kind.mount.name(),
        works: kind.works.map(Appliance::name),
        centre: body.centre.into(),
        rotation: body.rotation.into(),
        size: body.size.into(),
        room: view.room_of(object),
        parent: position(object.place.parent),
        link: position(object.identity.link),
        built_in: object.identity.built_in,
        held: object.is_held(),
        on: object.is_on(),
        running: view.is_running(object),
        open: object.is_open(),
        sparking: arcs || view.is_live(object),
        celsius: object.heat.celsius,
        fire_watts: object.fire_watts(),
        capacity: kind.capacity,
        holds: liquid(&object.liquid.held),
        spill: liquid(&object.liquid.spilt),
        puddle,
        spot: object.condition.scar.map(Into::into),
        dirty: object.condition.dirty,
        cooked: object.has::<Cooked>(),
        damage: object.condition.marks.iter().map(|mark| mark.name()).collect(),
    }
}

/// The words of a snapshot that is read from a trace.
mod stored {
    use std::{
        collections::BTreeSet,
        sync::{Mutex, PoisonError},
    };

    use serde::{Deserialize, Deserializer};

    /// Under another name, serde does not try to borrow it from the input.
    pub(super) type Word = &'static str;

    /// Words are never freed. The household has some 200, so only a damaged file has more.
    const MOST_WORDS: usize = 4096;
    const LONGEST_WORD: usize = 64;

    fn keep(word: String) -> Word {
        static KEPT: Mutex<BTreeSet<Word>> = Mutex::new(BTreeSet::new());
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        match kept.get(&*word) {
            Some(known) => known,
            None if kept.len() >= MOST_WORDS || word.len() > LONGEST_WORD => "",
            None => {
                let word: Word = word.leak();
                kept.insert(word);
                word
            }
        }
    }

    pub(super) fn word<'de, D: Deserializer<'de>>(input: D) -> Result<Word, D::Error> {
        String::deserialize(input).map(keep)
    }

    pub(super) fn words<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Word>, D::Error> {
        Ok(Vec::deserialize(input)?.into_iter().map(keep).collect())
    }

    pub(super) fn optional_word<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Option<Word>, D::Error> {
        Ok(Option::deserialize(input)?.map(keep))
    }
}
