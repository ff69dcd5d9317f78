//! A fridge keeps its inside cold, and food that needs that spoils without it.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::{Process, heat::heat_capacity};
use crate::{
    abilities::{Chiller, Perishable},
    harm::Mark,
    object::Obj,
    states::{Ageing, On},
    view::View,
    world_mut::{Home, Those},
};

/// The USDA's rule: perishable food keeps for two hours between 40 °F and 140 °F, and for one hour
/// above 90 °F.
const DANGER_CELSIUS: std::ops::Range<f32> = 4.4..60.0;
const HOT_DAY_CELSIUS: f32 = 32.2;
const KEEPS_SECONDS: f32 = 7200.0;
/// The FDA's Food Code, 3-501.14, gives food that is being chilled six hours to get cold.
const COOLS_SECONDS: f32 = 21_600.0;
/// The heat that a home fridge can pump out. An estimate.
const PUMPS_WATTS: f32 = 120.0;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, (chill, spoil));
}

fn chill(those: Those<&Chiller, With<On>>, home: Home) {
    let mut home = home.open();
    for (id, &Chiller { celsius }) in home.running(&those) {
        let fridge = home.get(id);
        if fridge.heat.celsius > celsius {
            let most = PUMPS_WATTS * home.tick.seconds / heat_capacity(fridge);
            home.set_celsius(id, celsius.max(fridge.heat.celsius - most));
            home.tick.slow();
        }
    }
}

fn spoil(those: Those<(), With<Perishable>>, home: Home) {
    let mut home = home.open();
    let is_ageing = |o: Obj| {
        DANGER_CELSIUS.contains(&o.heat.celsius)
            && !o.has_mark(Mark::Spoiled)
            && (o.kind().is_food() || !o.liquid.held.is_empty())
    };
    for (id, ()) in home.each(&those) {
        if !is_ageing(home.get(id)) {
            continue;
        }
        let is_cold = |fridge: Obj| fridge.heat.celsius < DANGER_CELSIUS.start;
        let pace = match home.get(id) {
            food if home.fridge_round(food).is_some_and(is_cold) => KEEPS_SECONDS / COOLS_SECONDS,
            food if food.heat.celsius > HOT_DAY_CELSIUS => 2.0,
            _ => 1.0,
        };
        let seconds = home.get(id).state::<Ageing>().map_or(0.0, |age| age.seconds)
            + pace * home.tick.seconds;
        home.set(id, Some(Ageing { seconds }));
        if seconds < KEEPS_SECONDS {
            home.tick.next_within((KEEPS_SECONDS - seconds) / pace);
            continue;
        }
        if let Some(fridge) = home.fridge_round(home.get(id)).map(Obj::id) {
            home.blame(id, fridge);
        }
        home.edit(id).condition.residue.get_or_insert("bacteria".into());
        home.damage(id, Mark::Spoiled, "has been too warm for too long");
    }
}
