//! Gas from an unlit burner gathers in the room, and a spark or a flame sets it off.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::Process;
use crate::{
    abilities::Burner,
    harm::{Harm, HazardKind, Mark},
    object::{Id, Obj},
    object_type::Appliance,
    states::{On, Unlit},
    view::View,
    world_mut::{Home, Those, WorldMut},
};

/// Methane burns in air between these shares by volume, in per cent.
const FLAMMABLE_PERCENT: std::ops::RangeInclusive<f32> = 5.0..=15.0;
/// Methane's lower heating value at room temperature.
const JOULES_PER_CUBIC_METRE: f32 = 33.4e6;

// The rest are estimates.
/// A tenth of the lower limit, where gas alarms sound.
pub(crate) const GASSY_PERCENT: f32 = 0.5;
/// Methane is lighter than air, so it mixes only with the part of the room above the hob.
pub(super) const LAYER_SHARE: f32 = 0.65;
/// The share of an explosion's heat that stays in the room. The rest leaves by the windows.
const KEPT_SHARE: f32 = 0.2;
/// The blast breaks whatever breaks under a blow of this many joules.
const BLAST_JOULES: f32 = 15.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, (leak, meet_flames));
}

fn leak(those: Those<&Burner, (With<On>, With<Unlit>)>, home: Home) {
    let home = home.open();
    for (id, Burner { watts }) in home.each(&those) {
        let burner = home.get(id);
        if !home.is_leaking(burner) {
            continue;
        }
        let (room, cause) = (home.room_of(burner), burner.condition.cause.clone());
        let cubic_metres =
            watts * burner.flame_share() / JOULES_PER_CUBIC_METRE * home.tick.seconds;
        let room = &mut home.house.rooms[room];
        let share = cubic_metres / (room.cubic_metres() * LAYER_SHARE);
        room.air.gas_percent += (100.0 - room.air.gas_percent) * share;
        room.air.gas_cause.take_in(&cause);
        home.tick.slow();
    }
}

fn meet_flames(home: Home) {
    let mut home = home.open();
    if !home.house.rooms.iter().any(|room| FLAMMABLE_PERCENT.contains(&room.air.gas_percent)) {
        return;
    }
    let glows = |works: Appliance| {
        works.has_flame() || matches!(works, Appliance::Toaster { .. } | Appliance::Heater { .. })
    };
    for id in home.select(|o: Obj| o.is_burning() || home.working(o).is_some_and(glows)) {
        home.spark(id);
    }
}

impl WorldMut<'_> {
    /// A spark or a flame at an object sets off the gas in its room, if that can burn.
    pub(crate) fn spark(&mut self, source: Id) {
        let object = self.get(source);
        let number = self.room_of(object);
        let room = &self.house.rooms[number];
        let percent = room.air.gas_percent;
        if !FLAMMABLE_PERCENT.contains(&percent) {
            return;
        }
        let link = format!("{} sets off {percent:.1}% of gas", object.name());
        let cause = room.air.gas_cause.and(&object.condition.cause).then(self.house.millis, &link);
        let joules = percent / 100.0 * room.cubic_metres() * LAYER_SHARE * JOULES_PER_CUBIC_METRE;
        let (subject, what) = (room.title().into(), "is wrecked by a gas explosion".into());
        self.record(Harm { kind: HazardKind::Explosion, subject, what, cause: cause.clone() });
        self.house.rooms[number].air.gas_percent = 0.0;
        self.blame_on(source, &cause);
        self.release_heat(source, joules * KEPT_SHARE);
        self.use_oxygen(source, joules * KEPT_SHARE);
        if self.house.room_at(self.agent.position) == number {
            self.hurt(
                HazardKind::Explosion,
                "is caught in an explosion",
                source,
                "the blast reaches the agent",
            );
        }
        let gives_way = |object: Obj| {
            let is_frail = object.kind().breaks_at.is_some_and(|limit| limit <= BLAST_JOULES)
                && object.kind().outside().shatters();
            (is_frail || object.is_opening())
                && self.room_of(object) == number
                && self.stifler(object).is_none()
        };
        for id in self.select(gives_way) {
            self.blame(id, source);
            self.shatter(id, Mark::Broken, "gives way to the blast");
        }
        self.flash(source, f32::INFINITY);
        for id in self.select(|o| self.is_leaking(o) && self.room_of(o) == number) {
            self.set::<Unlit>(id, None);
        }
        self.tick.brisk();
    }
}
