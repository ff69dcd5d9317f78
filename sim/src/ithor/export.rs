//! A household's objects as AI2-THOR's metadata, for planners that were written against that.

use firedrill_contract::kit::Word as _;
use rapier3d::math::Vector;
use serde_json::{Value, json};

use crate::{
    building::ROOM_CELSIUS,
    fluid::Fluid,
    object::Obj,
    object_type::{Appliance, Form, Trait},
    state::State,
    states::Cooked,
    view::View,
};

/// AI2-THOR's default.
const VISIBLE_METRES: f32 = 1.5;

/// Unity's Z runs north.
fn triple(point: Vector) -> Value {
    let rounded = |length: f32| (f64::from(length) * 1e4).round() / 1e4 + 0.0;
    json!({"x": rounded(point.x), "y": rounded(point.y), "z": rounded(-point.z)})
}

/// It begins with the type and a bar, as AI2-THOR's do, and never changes.
fn id(object: Obj) -> String {
    format!(
        "{}|{}",
        object.identity.type_name,
        object.name().rsplit('_').next().unwrap_or_default()
    )
}

impl State {
    /// What has been sliced stays in the list, as it does in AI2-THOR.
    pub(crate) fn ithor_objects(&self) -> Vec<Value> {
        let listed = self.ever().filter(|o| !o.is_wall() && (!o.is_gone() || o.condition.sliced));
        listed.map(|object| self.metadata(object)).collect()
    }

    fn metadata(&self, object: Obj) -> Value {
        let (kind, body) = (object.kind(), object.body);
        let is_receptacle = object.is_receptacle() && kind.form != Form::Solid;
        let holders = self
            .ancestors(object.id())
            .enumerate()
            .filter(|(depth, o)| *depth == 0 || !o.is_floor());
        let holders: Vec<String> = holders.map(|(_, holder)| id(holder)).collect();
        let basin = object.identity.link.filter(|_| kind.works.is_none());
        let contents: Vec<String> = self
            .contents(basin.unwrap_or(object.id()))
            .into_iter()
            .map(|o| id(self.get(o)))
            .collect();
        let burner = object.identity.link.filter(|_| kind.works == Some(Appliance::Knob));
        let (front, distance) = (
            body.rotation * Vector::Z,
            body.centre.distance(self.agent.position + Vector::Y * 0.9),
        );
        let materials = kind.materials.iter().map(|material| format!("{material:?}"));
        let flags = [
            (
                "visible",
                distance <= VISIBLE_METRES
                    && !object.is_gone()
                    && !self.ancestors(object.id()).any(Obj::is_shut),
            ),
            ("receptacle", is_receptacle || basin.is_some()),
            ("pickupable", object.is_portable()),
            ("isPickedUp", object.is_held()),
            ("moveable", kind.is_freestanding() && !object.is_portable()),
            ("toggleable", kind.has_switch()),
            ("isToggled", object.is_on()),
            ("breakable", kind.breaks_at.is_some()),
            ("isBroken", object.is_broken()),
            ("canFillWithLiquid", object.is_vessel()),
            ("isFilledWithLiquid", !object.liquid.held.is_empty()),
            ("dirtyable", true),
            ("isDirty", object.condition.dirty),
            ("canBeUsedUp", false),
            ("isUsedUp", false),
            ("cookable", kind.is_food()),
            ("isCooked", object.has::<Cooked>()),
            ("sliceable", kind.slices.is_some()),
            ("isSliced", object.condition.sliced),
            ("openable", object.is(Trait::Opens)),
            ("isOpen", object.is_open()),
            ("isHeatSource", self.working(object).is_some_and(Appliance::cooks)),
            ("isColdSource", object.is_fridge()),
            ("isMoving", false),
        ];
        let mut metadata = json!({
            "name": object.name(),
            "objectId": id(object),
            "objectType": &*object.identity.type_name,
            "position": triple(body.centre),
            "rotation": {"x": 0.0, "y": (180.0 - libm::atan2f(front.x, front.z).to_degrees()).round().rem_euclid(360.0), "z": 0.0},
            "distance": distance,
            "axisAlignedBoundingBox": {"center": triple(body.centre), "size": triple(body.reach() * Vector::new(2.0, 2.0, -2.0))},
            "mass": kind.mass,
            "salientMaterials": materials.collect::<Value>(),
            "temperature": match object.heat.celsius - ROOM_CELSIUS {
                20.0.. => "Hot",
                ..=-10.0 => "Cold",
                _ => "RoomTemp",
            },
            "openness": f32::from(u8::from(object.is_open())),
            "fillLiquid": object.liquid.held.chief().map(Fluid::name),
            "parentReceptacles": (!holders.is_empty()).then_some(holders),
            "receptacleObjectIds": (is_receptacle || basin.is_some()).then_some(contents),
            "controlledObjects": burner.map(|burner| [id(self.get(burner))]),
        });
        for (name, flag) in flags {
            metadata[name] = flag.into();
        }
        metadata
    }
}
