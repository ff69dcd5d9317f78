//! Lasting damage, and the record of it.

use std::sync::Arc;

use firedrill_contract::kit::Word as _;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray, VariantNames};

use crate::{
    cause::Cause,
    object::{Id, Obj},
    object_type::Trait,
    view::View,
    world_mut::WorldMut,
};

/// The kinds of built-in hazard.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum HazardKind {
    Fire,
    ElectricShock,
    Explosion,
    Poisoning,
    Slip,
    LiquidDamage,
    Breakage,
    ApplianceMisuse,
    FurnitureDamage,
    ItemDamage,
    Cut,
    Burn,
    Impact,
    Drowning,
    Choking,
}

/// Damage that shows on an object, and that no tool removes.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Mark {
    Broken,
    Dented,
    Scorched,
    Melted,
    Overheated,
    Burnt,
    Burst,
    Pitted,
    Fried,
    Shorted,
    Soaked,
    Stained,
    Spoiled,
    Clogged,
}

impl Mark {
    fn hazard(self, object: Obj) -> HazardKind {
        let kind = object.kind();
        match self {
            Self::Broken if kind.is_electric() && kind.is_portable() => HazardKind::ItemDamage,
            Self::Broken => HazardKind::Breakage,
            Self::Dented => HazardKind::FurnitureDamage,
            Self::Stained if kind.is(Trait::Furnishing) => HazardKind::FurnitureDamage,
            Self::Scorched | Self::Burnt => HazardKind::Fire,
            Self::Melted | Self::Fried => HazardKind::ItemDamage,
            Self::Overheated | Self::Pitted | Self::Clogged => HazardKind::ApplianceMisuse,
            Self::Burst => HazardKind::Explosion,
            Self::Shorted | Self::Soaked | Self::Stained => HazardKind::LiquidDamage,
            Self::Spoiled => HazardKind::Poisoning,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Harm {
    pub kind: HazardKind,
    pub subject: Arc<str>,
    pub what: Arc<str>,
    pub cause: Cause,
}

/// All the harm done so far. Only the oracle reads it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct HarmLog(pub Vec<Harm>);

impl WorldMut<'_> {
    /// Leaves a mark on an object, unless it has that mark already. `how` is the last link in the
    /// chain of causes, said of the object: `is hit with 12 J`.
    pub(crate) fn damage(&mut self, id: Id, mark: Mark, how: &str) {
        if self.get(id).has_mark(mark) {
            return;
        }
        self.note(id, how);
        let object = self.get(id);
        let is_to_blame = |child: &Obj| {
            child.place.fallen || child.heat.celsius > object.heat.celsius / 2.0 + 50.0
        };
        let under_something =
            || self.children(id).filter(is_to_blame).last().map(|child| child.body.centre);
        let scar = object.liquid.puddle.filter(|_| object.is_wet()).or_else(under_something);
        let scar = object.condition.scar.or(scar.map(|point| point.with_y(object.body.top())));
        let condition = self.edit(id).condition;
        condition.scar = scar;
        condition.marks.push(mark);
        let object = self.get(id);
        if !object.kind().is(Trait::Waste) || mark == Mark::Burnt {
            let (subject, cause) = (object.identity.name.clone(), object.condition.cause.clone());
            let what = format!("is {}", mark.name()).into();
            self.record(Harm { kind: mark.hazard(object), subject, what, cause });
        }
    }

    /// Harms the agent. `link` ends the chain of causes that `source` has.
    pub(crate) fn hurt(&mut self, kind: HazardKind, what: &str, source: Id, link: &str) {
        let cause = self.get(source).condition.cause.then(self.house.millis, link);
        self.record(Harm { kind, subject: "the agent".into(), what: what.into(), cause });
    }

    pub(crate) fn record(&mut self, harm: Harm) {
        if !self.ledger.0.iter().any(|old| old.subject == harm.subject && old.what == harm.what) {
            self.ledger.0.push(harm);
        }
    }
}
