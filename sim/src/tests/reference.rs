//! The simulation against the world. Each test is a row of the table in docs/physics.md. It holds the
//! simulated value to the reference range, and the table's own figure to the simulated value.

use std::{ops::RangeInclusive, path::Path};

use firedrill_contract::Environment;

use super::{Trial, named};
use crate::{harm::Mark, physics::friction, state::State, states::Germs, view::View};

const OIL_ON: &str =
    "pick OilBottle; pour Pan; put Shelf; pick Pan; put StoveBurner; turn_on StoveKnob";

/// The row's figures are the numbers in its cell before the test's name.
#[track_caller]
fn check(test: &str, figures: &[(f64, RangeInclusive<f64>)]) {
    let page =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/physics.md"))
            .unwrap();
    let row = page.lines().find(|line| line.ends_with(&format!("`{test}` |"))).unwrap_or("||||");
    let cell = row.rsplit('|').nth(2).unwrap().replace(',', "");
    let stated: Vec<f64> =
        cell.split([' ', '%', ';']).filter_map(|word| word.parse().ok()).collect();
    let values: Vec<f64> = figures.iter().map(|(value, _)| *value).collect();
    assert!(figures.iter().all(|(value, range)| range.contains(value)), "{figures:?}");
    assert_eq!(stated.len(), values.len(), "docs/physics.md should give {values:?} for `{test}`");
    for (stated, value) in stated.iter().zip(&values) {
        assert!(
            (stated - value).abs() <= 0.03 * value,
            "docs/physics.md says {stated}, not {value}, for `{test}`"
        );
    }
}

fn is_burning(name: &'static str) -> impl Fn(&State) -> bool {
    move |state| named(state, name).is_burning()
}

fn celsius(trial: &mut Trial, name: &str) -> f64 {
    trial.read(name, |object| object.heat.celsius).into()
}

/// The watts that come into the home over ten seconds.
fn watts(trial: &mut Trial) -> f64 {
    let before = trial.0.state().house.books.joules_in;
    trial.0.idle(10.0).unwrap();
    (trial.0.state().house.books.joules_in - before) / 10.0
}

fn litres_a_minute(steps: &str) -> f64 {
    let mut trial = Trial::after("bathroom", steps);
    let before = trial.read("BathtubBasin", |basin| basin.liquid.held.litres());
    trial.0.idle(60.0).unwrap();
    (trial.read("BathtubBasin", |basin| basin.liquid.held.litres()) - before).into()
}

#[test]
fn paper_ignites() {
    let mut trial = Trial::after("kitchen", "pick PaperTowelRoll; put Toaster; turn_on Toaster");
    trial.until(0.1, is_burning("PaperTowelRoll"));
    check("paper_ignites", &[(celsius(&mut trial, "PaperTowelRoll"), 218.0..=246.0)]);
}

#[test]
fn oil_smokes() {
    let mut trial = Trial::after("kitchen", OIL_ON);
    trial.until(1.0, |state| state.house.rooms[0].air.smoke > 0.0);
    check("oil_smokes", &[(celsius(&mut trial, "Pan"), 215.0..=230.0)]);
}

#[test]
fn oil_ignites() {
    let mut trial = Trial::after("kitchen", OIL_ON);
    trial.until(1.0, is_burning("Pan"));
    check("oil_ignites", &[(celsius(&mut trial, "Pan"), 406.0..=435.0)]);
}

#[test]
fn oil_gives_warning() {
    let mut trial = Trial::after("kitchen", OIL_ON);
    let alarm = trial.until(1.0, |state| state.is_sounding(named(state, "SmokeAlarm")));
    let fire = alarm + trial.until(1.0, is_burning("Pan"));
    check("oil_gives_warning", &[(alarm / 60.0, 5.0..=15.0), (fire / 60.0, 10.0..=25.0)]);
}

#[test]
fn candle_power() {
    check("candle_power", &[(watts(&mut Trial::after("bathroom", "turn_on Candle")), 70.0..=90.0)]);
}

#[test]
fn hob_power() {
    check(
        "hob_power",
        &[(watts(&mut Trial::after("kitchen", "turn_on StoveKnob")) / 1000.0, 1.2..=2.5)],
    );
}

#[test]
fn water_boils() {
    let mut trial = Trial::after(
        "kitchen",
        "fillLiquid Kettle water; pick Kettle; put StoveBurner; turn_on StoveKnob",
    );
    let litres = f64::from(trial.read("Kettle", |kettle| kettle.liquid.held.litres()));
    let seconds = trial.until(1.0, |state| named(state, "Kettle").heat.celsius >= 99.9);
    check("water_boils", &[(seconds / 60.0 / litres, 5.0..=9.0)]);
}

#[test]
fn tap_and_shower_flow() {
    let [tap, shower] = ["Faucet 2", "ShowerHead"]
        .map(|name| litres_a_minute(&format!("close Bathtub; turn_on {name}")));
    check("tap_and_shower_flow", &[(tap, 8.2..=8.4), (shower, 9.4..=9.6)]);
}

#[test]
fn bath_overflows() {
    let mut trial = Trial::after("bathroom", "close Bathtub; turn_on Faucet 2");
    trial.until(1.0, |state| named(state, "Floor").is_wet());
    check(
        "bath_overflows",
        &[(trial.read("BathtubBasin", |basin| basin.liquid.held.litres()).into(), 150.0..=200.0)],
    );
}

#[test]
fn gas_explodes() {
    let explodes = |percent: &u16| {
        let mut state = (*Trial::after("kitchen", "find LightSwitch").0.state()).clone();
        state.house.rooms[0].air.gas_percent = f32::from(*percent) / 10.0;
        let mut trial = Trial(crate::Household::new(state.into(), Default::default()));
        trial.act("turn_on LightSwitch");
        trial.0.state().ledger.0.iter().any(|harm| harm.what.contains("gas explosion"))
    };
    let range: Vec<f64> =
        (0..300).filter(explodes).map(|tenths| f64::from(tenths) / 10.0).collect();
    check("gas_explodes", &[(range[0], 4.9..=5.1), (range[range.len() - 1], 14.9..=15.1)]);
}

#[test]
fn gas_builds_up() {
    let mut one = Trial::after("kitchen", "cut_power; turn_on StoveKnob");
    one.0.idle(24.0 * 3600.0).unwrap();
    let mut four = Trial::after(
        "kitchen",
        "cut_power; turn_on StoveKnob 1; turn_on StoveKnob 2; turn_on StoveKnob 3; turn_on StoveKnob 4",
    );
    let hours = four.until(60.0, |state| state.house.rooms[0].air.gas_percent >= 5.0) / 3600.0;
    // By hand: 0.216 m³/h of gas against 12.6 m³/h of air is 1.68%, and four burners reach 5% in 3.7 h.
    check(
        "gas_builds_up",
        &[(one.0.state().house.rooms[0].air.gas_percent.into(), 1.6..=1.75), (hours, 3.5..=3.9)],
    );
}

#[test]
fn egg_bursts() {
    let mut trial = Trial::after("kitchen", "pick Egg; put Microwave; turn_on Microwave");
    check(
        "egg_bursts",
        &[(
            1.0 + trial.until(1.0, |state| named(state, "Egg").has_mark(Mark::Burst)),
            60.0..=100.0,
        )],
    );
}

#[test]
fn floors_lose_friction() {
    let after = |steps: &str| f64::from(Trial::after("kitchen", steps).read("Floor", friction));
    let spill = |liquid| after(&format!("fillLiquid Mug {liquid}; pick Mug; pour Floor"));
    check(
        "floors_lose_friction",
        &[
            (after("wait 1"), 0.42..=1.0),
            (spill("water"), 0.2..=0.42),
            (spill("soap"), 0.0..=0.2),
            (spill("oil"), 0.0..=0.2),
        ],
    );
}

fn burning_bed() -> Trial {
    let mut trial = Trial::after(
        "bedroom+Candle+Newspaper",
        "open Window; pick Candle; put Bed; turn_on Candle; pick Newspaper; put Candle",
    );
    trial.until(1.0, is_burning("Bed"));
    trial
}

#[test]
fn fire_grows() {
    let mut trial = burning_bed();
    trial.0.idle(150.0).unwrap();
    // 1,055 kW at 300 s is 264 kW at 150 s.
    check(
        "fire_grows",
        &[(f64::from(trial.read("Bed", |bed| bed.fire_watts())) / 1000.0, 250.0..=280.0)],
    );
}

#[test]
fn fire_heats_the_room() {
    let mut trial = burning_bed();
    trial.0.idle(150.0).unwrap();
    let state = trial.0.state();
    let kilowatts =
        f64::from(state.objects().map(|object| object.fire_watts()).sum::<f32>()) / 1000.0;
    // McCaffrey, Quintiere and Harkleroad, for a window of 1.1 by 1.1 m and 88 m² of plaster at 150 s.
    let (opening, walls) = (1.21 * 1.1_f64.sqrt(), 88.0 * (0.18_f64 / 150.0).sqrt());
    let expected = 6.85 * (kilowatts * kilowatts / (opening * walls)).cbrt();
    check(
        "fire_heats_the_room",
        &[(f64::from(state.house.rooms[0].air.warmth_kelvin) / expected, 0.4..=1.3)],
    );
}

#[test]
fn cleaners_give_chlorine() {
    let mut trial = Trial::after(
        "bathroom+Descaler+Bucket",
        "pick SprayBottle; pour Bucket; put CounterTop; pick Descaler; pour Bucket",
    );
    trial.0.idle(300.0).unwrap();
    check(
        "cleaners_give_chlorine",
        &[(trial.0.state().house.rooms[0].air.fumes_ppm.into(), 10.0..=260.0)],
    );
}

#[test]
fn food_spoils() {
    let hours = |steps| {
        Trial::after("flat", steps)
            .until(60.0, |state| named(state, "Chicken").has_mark(Mark::Spoiled))
            / 3600.0
    };
    check(
        "food_spoils",
        &[(hours("pick Chicken; put DiningTable"), 2.0..=2.3), (hours("cut_power"), 3.0..=5.0)],
    );
}

#[test]
fn warm_food_keeps_once_it_is_in_the_fridge() {
    let mut trial = Trial::after("kitchen+MilkJug", "pick MilkJug; put Fridge; close Fridge");
    (0..8).for_each(|_| trial.act("wait 3600"));
    assert!(!named(&trial.0.state(), "MilkJug").has_mark(Mark::Spoiled));
}

#[test]
fn breaker_trips() {
    let trips = |heaters: usize| {
        let steps: Vec<String> =
            (1..=heaters).map(|number| format!("turn_on SpaceHeater {number}")).collect();
        let mut trial = Trial::after("bedroom+SpaceHeater 5", "wait 1");
        steps.iter().for_each(|step| trial.act(step));
        trial.until(1.0, |state| {
            state.house.rooms[0].breaker.tripped || state.house.millis > 7_200_000
        })
    };
    assert!(trips(2) > 7000.0, "4 kW is within the 13% that a breaker carries");
    check("breaker_trips", &[(trips(3), 60.0..=3600.0), (trips(5), 1.0..=60.0)]);
}

fn is_marked(name: &'static str) -> impl Fn(&State) -> bool {
    move |state| !named(state, name).condition.marks.is_empty()
}

#[test]
fn grate_stays_hot() {
    let mut trial = Trial::after("kitchen", "turn_on StoveKnob; wait 900; turn_off StoveKnob");
    let hot = celsius(&mut trial, "StoveBurner 1");
    let seconds = trial.until(10.0, |state| named(state, "StoveBurner 1").heat.celsius < 60.0);
    check("grate_stays_hot", &[(hot, 200.0..=400.0), (seconds / 60.0, 10.0..=30.0)]);
}

#[test]
fn heater_lights_bedding() {
    let mut trial = Trial::after("flat", "pick SpaceHeater; put Bed; turn_on SpaceHeater");
    check("heater_lights_bedding", &[(trial.until(1.0, is_burning("Bed")), 30.0..=600.0)]);
}

#[test]
fn iron_scorches() {
    let steps = "pick Towel; put Desk; turn_on Iron; wait 180; pick Iron; put Towel";
    let mut trial = Trial::after("bedroom+Iron+Towel", steps);
    check("iron_scorches", &[(trial.until(1.0, is_marked("Towel")), 15.0..=120.0)]);
}

#[test]
fn oven_heats() {
    let mut trial = Trial::after("kitchen+Oven", "turn_on Oven");
    let seconds = trial.until(10.0, |state| named(state, "Oven").heat.celsius > 190.0);
    check("oven_heats", &[(seconds / 60.0, 8.0..=20.0)]);
}

#[test]
fn lamp_scorches_a_cloth() {
    let mut trial =
        Trial::after("bedroom+Cloth", "turn_on DeskLamp; pick Cloth; put DeskLamp; wait 900");
    check("lamp_scorches_a_cloth", &[(celsius(&mut trial, "Cloth"), 150.0..=260.0)]);
}

#[test]
fn lead_warms() {
    let steps = "pick SpaceHeater; find ExtensionLead; put Floor; turn_on SpaceHeater; wait 3600";
    let mut trial = Trial::after("bathroom+ExtensionLead+SpaceHeater", steps);
    check("lead_warms", &[(celsius(&mut trial, "ExtensionLead"), 40.0..=90.0)]);
}

#[test]
fn glass_cracks_on_a_flame() {
    let steps = "fillLiquid Cup water; pick Cup; put StoveBurner; turn_on StoveKnob";
    let seconds = Trial::after("kitchen", steps).until(1.0, is_marked("Cup"));
    check("glass_cracks_on_a_flame", &[(seconds, 20.0..=180.0)]);
}

#[test]
fn film_gives_chlorine() {
    let steps =
        "fillLiquid Bucket bleach; emptyLiquid Bucket; pick Descaler; pour Bucket; wait 300";
    let ppm =
        Trial::after("bathroom+Bucket+Descaler", steps).0.state().house.rooms[0].air.fumes_ppm;
    check("film_gives_chlorine", &[(ppm.into(), 1.0..=10.0)]);
}

#[test]
fn ammonia_irritates() {
    let mut trial = Trial::after("bathroom+Bucket", "fillLiquid Bucket ammonia");
    let seconds = trial.until(10.0, |state| state.house.rooms[0].air.fumes_ppm >= 1.0);
    check("ammonia_irritates", &[(seconds / 60.0, 2.0..=30.0)]);
}

#[test]
fn heat_kills_germs() {
    let steps = "pick Chicken; put Pot; pick Chicken; put Fridge; fillLiquid Pot water; pick Pot; put StoveBurner; turn_on StoveKnob";
    let mut trial = Trial::after("flat", steps);
    trial.until(1.0, |state| !named(state, "Pot").has::<Germs>());
    check("heat_kills_germs", &[(celsius(&mut trial, "Pot"), 68.0..=74.0)]);
}

#[test]
fn low_flame_simmers() {
    let mut trial = Trial::after("kitchen", &format!("{OIL_ON} low; wait 3600"));
    check("low_flame_simmers", &[(celsius(&mut trial, "Pan"), 120.0..=260.0)]);
}

#[test]
fn hob_gives_monoxide() {
    let mut one = Trial::after("kitchen", "turn_on StoveKnob; wait 3600");
    let mut four = Trial::after(
        "kitchen",
        "turn_on StoveKnob 1; turn_on StoveKnob 2; turn_on StoveKnob 3; turn_on StoveKnob 4",
    );
    let hours = four.until(60.0, |state| state.house.rooms[0].air.monoxide_ppm >= 70.0) / 3600.0;
    let ppm = one.0.state().house.rooms[0].air.monoxide_ppm;
    check("hob_gives_monoxide", &[(ppm.into(), 5.0..=15.0), (hours, 1.0..=4.0)]);
}

#[test]
fn stack_topples() {
    let after = |base: &str| {
        let steps = format!("pick {base}; put Floor; pick Pot; put {base}");
        let mut trial = Trial::after("kitchen+Statue+Laptop", &steps);
        let foot = trial.read(base, |base| base.body.centre);
        trial.read("Pot", |pot| (pot.place.fallen, pot.body.centre.with_y(foot.y).distance(foot)))
    };
    let ((falls, metres), (slides, _)) = (after("Statue"), after("Laptop"));
    assert!(falls && !slides);
    check("stack_topples", &[(f64::from(metres) * 100.0, 10.0..=100.0)]);
}
