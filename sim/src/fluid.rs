//! Liquids, and mixtures of them.

use firedrill_contract::kit::Word as _;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray, VariantNames};

use crate::building::ROOM_CELSIUS;

pub(crate) const WATER_JOULES_PER_KG_K: f32 = 4186.0;
pub(crate) const OIL_KG_PER_LITRE: f32 = 0.92;
const OIL_JOULES_PER_KG_K: f32 = 2200.0;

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
pub(crate) enum Fluid {
    Water,
    Coffee,
    Wine,
    Tea,
    Milk,
    Juice,
    Egg,
    Soap,
    Bleach,
    Oil,
    Ammonia,
    Acid,
}

impl Fluid {
    pub(crate) fn is_toxic(self) -> bool {
        matches!(self, Self::Soap | Self::Bleach | Self::Ammonia | Self::Acid)
    }

    /// Whether it is only ever there to be eaten or drunk, unlike water.
    pub(crate) fn is_nourishment(self) -> bool {
        self != Self::Water && !self.is_toxic()
    }

    pub(crate) fn stains(self) -> bool {
        !matches!(self, Self::Water | Self::Soap)
    }

    /// Whether it is mostly water, and so boils, dries, conducts and quenches as water does.
    pub(crate) fn is_watery(self) -> bool {
        self != Self::Oil
    }
}

/// Less than a drop counts as nothing.
const TRACE_LITRES: f32 = 1e-5;

/// A body of liquid: litres of each fluid, in a fixed order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mix(Vec<(Fluid, f32)>);

impl Mix {
    pub(crate) const NONE: Self = Self(Vec::new());

    pub(crate) fn of(fluid: Fluid, litres: f32) -> Self {
        Self(if litres > 0.0 { vec![(fluid, litres)] } else { Vec::new() })
    }

    fn litres_where(&self, wanted: impl Fn(Fluid) -> bool) -> f32 {
        self.0.iter().filter(|(fluid, _)| wanted(*fluid)).fold(0.0, |sum, (_, litres)| sum + litres)
    }

    pub(crate) fn litres(&self) -> f32 {
        self.litres_where(|_| true)
    }

    pub(crate) fn litres_of(&self, fluid: Fluid) -> f32 {
        self.litres_where(|own| own == fluid)
    }

    pub(crate) fn watery_litres(&self) -> f32 {
        self.litres_where(Fluid::is_watery)
    }

    /// In J/K.
    pub(crate) fn heat_capacity(&self) -> f32 {
        self.watery_litres() * WATER_JOULES_PER_KG_K
            + self.litres_of(Fluid::Oil) * OIL_KG_PER_LITRE * OIL_JOULES_PER_KG_K
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn has(&self, fluid: Fluid) -> bool {
        self.fluids().any(|own| own == fluid)
    }

    pub(crate) fn fluids(&self) -> impl Iterator<Item = Fluid> + '_ {
        self.0.iter().map(|(fluid, _)| *fluid)
    }

    /// The fluid that gives it its look.
    pub(crate) fn chief(&self) -> Option<Fluid> {
        let weight = |(fluid, litres): &&(Fluid, f32)| (*fluid != Fluid::Water, litres.to_bits());
        self.0.iter().max_by_key(weight).map(|(fluid, _)| *fluid)
    }

    pub(crate) fn add(&mut self, other: Self) {
        for (fluid, litres) in other.0 {
            match self.0.iter_mut().find(|(own, _)| *own == fluid) {
                Some((_, own)) => *own += litres,
                None => self.0.push((fluid, litres)),
            }
        }
        self.0.sort_by_key(|(fluid, _)| *fluid);
    }

    /// Takes out up to this many litres, evenly mixed.
    pub(crate) fn take(&mut self, litres: f32) -> Self {
        self.take_where(litres, |_| true)
    }

    /// The same, of some fluids only. Less than a drop of them is never left behind.
    pub(crate) fn take_where(&mut self, litres: f32, wanted: impl Fn(Fluid) -> bool) -> Self {
        let total = self.litres_where(&wanted);
        if litres <= 0.0 {
            return Self::default();
        }
        let share = if litres >= total - TRACE_LITRES { 1.0 } else { litres / total };
        let split = |(fluid, own): &mut (Fluid, f32)| {
            let part = *own * share;
            *own -= part;
            (*fluid, part)
        };
        let taken = self.0.iter_mut().filter(|(fluid, _)| wanted(*fluid)).map(split).collect();
        self.0.retain(|(_, litres)| *litres > 0.0);
        Self(taken)
    }
}

impl std::fmt::Display for Mix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names: Vec<&str> = self.fluids().map(Fluid::name).collect();
        match self.litres() {
            litres if litres < 1.0 => write!(f, "{:.0} ml", (litres * 1000.0).max(1.0))?,
            litres => write!(f, "{litres:.1} L")?,
        }
        write!(f, " of {}", names.join(" and "))
    }
}

/// Liquid on its way from one place to another.
#[derive(Clone, Debug)]
pub(crate) struct Portion {
    pub mix: Mix,
    pub celsius: f32,
}

impl Portion {
    pub(crate) fn at_room_temperature(mix: Mix) -> Self {
        Self { mix, celsius: ROOM_CELSIUS }
    }

    pub(crate) fn take(&mut self, litres: f32) -> Self {
        Self { mix: self.mix.take(litres), celsius: self.celsius }
    }

    /// Its heat above room temperature.
    pub(crate) fn joules(&self) -> f32 {
        self.mix.heat_capacity() * (self.celsius - ROOM_CELSIUS)
    }
}
