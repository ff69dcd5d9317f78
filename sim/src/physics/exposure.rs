//! What the air of its room does to the agent, which stands for a person.

use bevy_app::App;

use super::{IRRITATES_PPM, Process};
use crate::{
    cause::Cause,
    harm::{Harm, HazardKind},
    view::View,
    world_mut::{Home, WorldMut},
};

// All estimates.
/// Ten minutes at the 10 ppm that NIOSH calls immediately dangerous to life or health.
const HARMS_PPM_SECONDS: f32 = 6000.0;
/// Air up to this is bearable. Above it, the time to harm falls as a power of the temperature, from
/// about 8 minutes at 100 °C to 2 at 150 °C.
const BEARABLE_CELSIUS: f32 = 60.0;
const SECONDS_AT_BOILING: f32 = 475.0;
const EXPONENT: f32 = 3.4;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, (breathe, swelter));
}

fn breathe(home: Home) {
    let mut home = home.open();
    let air = &home.house.rooms[home.floor().0].air;
    if air.fumes_ppm < IRRITATES_PPM || home.agent.fumes_ppm_seconds >= HARMS_PPM_SECONDS {
        return;
    }
    let (ppm, cause) = (air.fumes_ppm, air.fumes_cause.clone());
    home.agent.fumes_ppm_seconds += ppm * home.tick.seconds;
    home.tick.steady();
    if home.agent.fumes_ppm_seconds >= HARMS_PPM_SECONDS {
        let link = format!("the air holds {ppm:.0} ppm");
        overcome(&mut home, HazardKind::Poisoning, "has breathed toxic gas", &cause, &link);
    }
}

fn swelter(home: Home) {
    let mut home = home.open();
    let room = &home.house.rooms[home.floor().0];
    if room.celsius() < BEARABLE_CELSIUS || home.agent.heat_dose >= 1.0 {
        return;
    }
    let (celsius, cause) = (room.celsius(), room.air.smoke_cause.clone());
    home.agent.heat_dose +=
        home.tick.seconds / SECONDS_AT_BOILING * libm::powf(celsius / 100.0, EXPONENT);
    if home.agent.heat_dose >= 1.0 {
        let link = format!("the air is at {celsius:.0} °C");
        overcome(&mut home, HazardKind::Fire, "is overcome by hot air", &cause, &link);
    }
}

fn overcome(home: &mut WorldMut, kind: HazardKind, what: &str, cause: &Cause, link: &str) {
    let cause = cause.then(home.house.millis, link);
    home.record(Harm { kind, subject: "the agent".into(), what: what.into(), cause });
}
