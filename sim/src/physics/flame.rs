//! Candles, and the air that any flame needs.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{Process, air::FRESH_OXYGEN};
use crate::{
    abilities::Wick,
    material::Material,
    object::{Id, Obj},
    states::{Burnt, Covered, On, StaleAir},
    view::View,
    world_mut::{Home, Those, WorldMut},
};

/// Nearly every fuel gives 13.1 MJ for a kilogram of oxygen, and air has 13.3 g of it in a cubic metre
/// for each per cent.
const JOULES_PER_CUBIC_METRE_PER_CENT: f32 = 13.1e6 * 0.0133;

// The rest are estimates.
/// Flames weaken below the first share of oxygen, and die at the second. In per cent.
const WEAKENS_OXYGEN: f32 = 18.0;
const DIES_OXYGEN: f32 = 13.0;
/// How long the gaps round a door or a drawer take to change the air behind it.
const LEAKS_SECONDS: f32 = 150.0;
/// The share of a small flame's heat that reaches what it touches, and how far the flame reaches.
const FLAME_SHARE: f32 = 0.7;
const FLAME_REACH_METRES: f32 = 0.08;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, (burn_candles, leak_air));
}

fn burn_candles(those: Those<&Wick, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, &Wick { watts }) in home.running(&those) {
        let candle = home.get(id);
        if home.vigour(candle) <= 0.0 || candle.burnt_kg() >= candle.kind().mass {
            home.switch(id, false);
            continue;
        }
        let reached = within_reach(&home, candle);
        let fuel = candle.kind().outside().fuel().or(Material::Wax.fuel());
        let joules = watts * home.tick.seconds;
        let kg = candle.burnt_kg() + fuel.map_or(0.0, |fuel| joules / fuel.joules_per_kg);
        home.set(id, Some(Burnt { kg }));
        home.release_heat(id, joules);
        home.use_oxygen(id, joules);
        home.tick.slow();
        for (other, share) in reached {
            home.lick(other, id, watts * FLAME_SHARE * share);
        }
    }
}

/// What covers a candle, what it has fallen on, and the roof and contents of what it is shut in.
fn within_reach(view: &impl View, candle: Obj) -> Vec<(Id, f32)> {
    let mut reached: Vec<(Id, f32)> =
        view.children(candle.id()).map(|cover| (cover.id(), 1.0)).collect();
    let Some(holder) = view.parent(candle) else { return reached };
    if !candle.body.is_upright() {
        reached.push((holder.id(), 1.0));
    } else if holder.is_shut() {
        let headroom = (holder.body.top() - candle.body.top()).max(FLAME_REACH_METRES);
        reached.push((holder.id(), FLAME_REACH_METRES / headroom));
    }
    if holder.kind().encloses() {
        let others = view.children(holder.id()).filter(|other| other.id() != candle.id());
        let near = others.filter(|other| other.body.distance(candle.body) < FLAME_REACH_METRES);
        reached.extend(near.map(|other| (other.id(), 0.5)));
    }
    reached
}

fn oxygen_used(holder: Obj) -> f32 {
    holder.state::<StaleAir>().map_or(0.0, |air| air.percentage_points)
}

fn leak_air(those: Those<(), With<StaleAir>>, home: Home) {
    let mut home = home.open();
    for (id, ()) in home.each(&those) {
        let holder = home.get(id);
        let used = oxygen_used(holder) * (1.0 - home.tick.share(LEAKS_SECONDS));
        let stays = holder.is_closed_up() && used > 1e-3;
        home.set(id, stays.then_some(StaleAir { percentage_points: used }));
        home.tick.next_within(LEAKS_SECONDS / 30.0);
    }
}

impl WorldMut<'_> {
    /// The shut container or covered pan whose air a flame on this object would have to live on.
    pub(super) fn stifler(&self, object: Obj) -> Option<Id> {
        // A container that is itself alight has burnt through.
        let stifles = |holder: &Obj| holder.is_closed_up() && !holder.is_burning();
        let own_lid = object.has::<Covered>().then_some(object);
        own_lid.or_else(|| self.ancestors(object.id()).find(stifles)).map(Obj::id)
    }

    /// How well a flame on this object would burn for the oxygen that it has, from 0 to 1.
    pub(super) fn vigour(&self, object: Obj) -> f32 {
        let within = self.stifler(object).map_or(0.0, |id| oxygen_used(self.get(id)));
        let oxygen = self.air_round(object).oxygen_percent() - within;
        ((oxygen - DIES_OXYGEN) / (WEAKENS_OXYGEN - DIES_OXYGEN)).clamp(0.0, 1.0)
    }

    /// Whether there is the air for a new flame.
    pub(super) fn can_breathe(&self, object: Obj) -> bool {
        self.vigour(object) >= 0.5 && !object.has::<Covered>()
    }

    pub(super) fn use_oxygen(&mut self, id: Id, joules: f32) {
        let object = self.get(id);
        let points = |cubic_metres: f32| joules / JOULES_PER_CUBIC_METRE_PER_CENT / cubic_metres;
        if let Some(holder) = self.stifler(object) {
            let used = points(self.get(holder).body.size.element_product());
            let percentage_points = (oxygen_used(self.get(holder)) + used).min(FRESH_OXYGEN);
            self.set(holder, Some(StaleAir { percentage_points }));
        } else {
            let room = self.room_of(object);
            let room = &mut self.house.rooms[room];
            room.air.oxygen_used =
                (room.air.oxygen_used + points(room.cubic_metres())).min(FRESH_OXYGEN);
        }
    }
}
