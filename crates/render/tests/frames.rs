//! Frames show the state of the household, in the place where it is.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

use std::{path::Path, sync::Arc};

use firedrill_contract::{Environment, Provider};
use firedrill_input::Source;
use firedrill_render::{
    Camera, Clip, Frame, Reel, Still, Tone, Viewpoint, draw, draw_numbered, object_at,
};
use firedrill_sim::{Household, ObjectSnapshot, Rooms, SceneSnapshot};

const SIZE: [u32; 2] = [360, 240];

struct Home(Rooms, Household);

impl Home {
    fn new(scene: &str, with: &[&str]) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenes");
        let read = |name: &str| Source::read(&folder.join(format!("{name}.ron"))).unwrap();
        let rooms = Rooms::new(&read("catalogue"), &[read(scene)]).unwrap();
        let with: Vec<String> = with.iter().map(ToString::to_string).collect();
        let household = rooms.household(&rooms.free_play(scene, &with).unwrap(), 0).unwrap();
        Self(rooms, household)
    }

    #[track_caller]
    fn after(&mut self, steps: &str) -> SceneSnapshot {
        for step in steps.split("; ").filter(|step| !step.is_empty()) {
            let reply = self.1.call(&self.0.schema().parse_step(step).unwrap()).unwrap();
            assert!(reply.ok, "{step}: {}", reply.text);
        }
        self.1.scenery()
    }

    /// Paper on a lit burner, once it has caught.
    fn on_fire(&mut self) -> SceneSnapshot {
        self.after("pick PaperTowelRoll; put StoveBurner; turn_on StoveKnob");
        let is_alight =
            |scenery: &SceneSnapshot| thing(scenery, "PaperTowelRoll_1").fire_watts > 0.0;
        (0..60).map(|_| self.after("wait 5")).find(is_alight).unwrap()
    }
}

fn thing<'a>(scenery: &'a SceneSnapshot, name: &str) -> &'a ObjectSnapshot {
    scenery.things.iter().find(|thing| thing.name == name).unwrap()
}

fn close_up(scenery: &SceneSnapshot, name: &str) -> Viewpoint {
    Viewpoint::new(Camera::CloseUp, scenery, &[name.to_owned()])
}

fn is_flame([red, green, blue]: [u8; 3]) -> bool {
    red > 240 && (90..235).contains(&green) && blue < 90
}

fn is_water([red, _, blue]: [u8; 3]) -> bool {
    blue > 200 && i32::from(blue) - i32::from(red) > 55
}

/// How many pixels of a colour lie within a distance of a point of the room, and how many elsewhere.
fn count(
    (scenery, view): (&SceneSnapshot, &Viewpoint),
    (point, pixels): ([f32; 3], f32),
    is_wanted: fn([u8; 3]) -> bool,
) -> (usize, usize) {
    let (frame, [x, y]) = (draw(scenery, view, SIZE).unwrap(), view.project(point, SIZE).unwrap());
    let found = places().filter(|(across, down)| is_wanted(frame.pixel(*across, *down).unwrap()));
    let (near, far): (Vec<_>, Vec<_>) =
        found.partition(|(across, down)| (*across as f32 - x).hypot(*down as f32 - y) < pixels);
    (near.len(), far.len())
}

fn places() -> impl Iterator<Item = (u32, u32)> {
    (0..SIZE[1]).flat_map(|down| (0..SIZE[0]).map(move |across| (across, down)))
}

fn differences(one: &Frame, other: &Frame) -> usize {
    let differs = |(x, y): &(u32, u32)| {
        let (one, other) = (one.pixel(*x, *y).unwrap(), other.pixel(*x, *y).unwrap());
        (0..3).any(|channel| one[channel].abs_diff(other[channel]) > 24)
    };
    places().filter(differs).count()
}

#[test]
fn a_fire_shows_flames_where_it_is_and_none_once_it_is_out() {
    let mut home = Home::new("kitchen", &[]);
    let burning = home.on_fire();
    let out = home.after("turn_off StoveKnob; extinguish PaperTowelRoll");
    let paper = thing(&burning, "PaperTowelRoll_1");
    for (camera, reach, least) in [(Camera::CloseUp, 130.0, 200), (Camera::Overview, 30.0, 4)] {
        let view = Viewpoint::new(camera, &burning, std::slice::from_ref(&paper.name));
        let (near, far) = count((&burning, &view), (paper.centre, reach), is_flame);
        assert!(near >= least && far == 0, "{camera:?}: {near} at the paper, {far} elsewhere");
        assert_eq!(count((&out, &view), (paper.centre, reach), is_flame), (0, 0), "{camera:?}");
    }
}

#[test]
fn a_puddle_has_its_liquids_colour_until_it_is_mopped() {
    let is_wine =
        |[red, green, _]: [u8; 3]| red > 90 && red < 180 && green < 100 && red > green + 45;
    for (liquid, is_it) in [("water", is_water as fn([u8; 3]) -> bool), ("wine", is_wine)] {
        let mut home = Home::new("kitchen", &[]);
        let wet = home.after(&format!("fillLiquid Pot {liquid}; pick Pot; pour Floor"));
        let floor = wet.things.iter().find(|thing| thing.puddle.is_some()).unwrap();
        let (view, spot) =
            (close_up(&wet, &floor.name), (floor.puddle.as_ref().unwrap().centre, 50.0));
        let (before, after) =
            (count((&wet, &view), spot, is_it), count((&home.after("mop"), &view), spot, is_it));
        assert!(before.0 > 500 && after.0 < before.0 / 10, "{liquid}: {before:?}, then {after:?}");
    }
}

#[test]
fn only_the_close_up_sees_into_a_closed_container() {
    let mut home = Home::new("bathroom", &[]);
    let lit = home.after("turn_on Candle; pick Candle; open Drawer; put Drawer; close Drawer");
    let spot = (thing(&lit, "Candle_1").centre, 70.0);
    assert!(count((&lit, &close_up(&lit, "Candle_1")), spot, is_flame).0 > 10);
    let own = Viewpoint::new(Camera::Agent, &lit, &["Candle_1".to_owned()]);
    assert_eq!(count((&lit, &own), spot, is_flame), (0, 0));
}

#[test]
fn each_change_of_state_changes_the_close_up() {
    let cases = [
        ("kitchen", "Faucet_1", "find Faucet", "turn_on Faucet"),
        ("kitchen", "StoveBurner_1", "find StoveKnob", "turn_on StoveKnob"),
        ("kitchen", "Fridge_1", "find Fridge", "open Fridge"),
        ("kitchen", "Drawer_1", "find Drawer_1", "open Drawer_1"),
        ("kitchen", "Mug_1", "find Mug", "break Mug"),
        ("kitchen", "Plate_1", "find Plate", "dirty Plate"),
        ("kitchen", "Fork_1", "pick Fork; put Microwave", "turn_on Microwave"),
        ("living_room", "Television_1", "find Television", "turn_on Television"),
    ];
    for (scene, name, approach, step) in cases {
        let mut home = Home::new(scene, &[]);
        let (mut before, after) = (home.after(approach), home.after(step));
        // The agent must not be what differs.
        (before.agent, before.gaze) = (after.agent, after.gaze);
        let view = close_up(&before, name);
        let [before, after] = [before, after].map(|scenery| draw(&scenery, &view, SIZE).unwrap());
        assert!(differences(&before, &after) > 150, "`{step}`: {}", differences(&before, &after));
    }
}

#[test]
fn smoke_scorch_marks_and_stains_darken_what_they_are_on() {
    let clean = Home::new("living_room", &[]).after("");
    let view = close_up(&clean, "CoffeeTable_1");
    let table = clean.things.iter().position(|thing| thing.name == "CoffeeTable_1").unwrap();
    let light = |scenery: &SceneSnapshot| -> u64 {
        let frame = draw(scenery, &view, SIZE).unwrap();
        places().flat_map(|(x, y)| frame.pixel(x, y).unwrap()).map(u64::from).sum()
    };
    let mut spoilt = [(); 3].map(|()| clean.clone());
    spoilt[0].rooms[0].smoke = 0.3;
    spoilt[1].things[table].damage.push("scorched");
    spoilt[2].things[table].damage.push("stained");
    let usual = light(&clean);
    for (case, scenery) in spoilt.iter().enumerate() {
        assert!(light(scenery) + 5000 < usual, "case {case}: {} against {usual}", light(scenery));
    }
}

/// The names of the objects that get a number in the agent's own view, once it has turned so far.
fn seen(scenery: &SceneSnapshot, turn: f32) -> Vec<String> {
    let view = Viewpoint::new(Camera::Agent, scenery, &[]).moved([turn, 0.0, 0.0]);
    draw_numbered(scenery, &view, [720, 480]).unwrap().1
}

#[test]
fn the_agent_sees_what_it_holds_and_what_it_has_found_or_opened() {
    let mut home = Home::new("kitchen", &[]);
    let has = |names: &[String], name: &str| names.iter().any(|own| own == name);
    let closed = seen(&home.after("pick Mug; find Fridge"), 0.0);
    assert!(
        has(&closed, "Fridge_1") && has(&closed, "Mug_1") && !has(&closed, "Lettuce_1"),
        "{closed:?}"
    );
    let open = home.after("open Fridge");
    assert!(has(&seen(&open, 0.0), "Lettuce_1"));
    let behind = seen(&open, std::f32::consts::PI);
    assert!(has(&behind, "Mug_1") && !has(&behind, "Fridge_1"), "{behind:?}");
    for name in ["Toaster_1", "Apple_1", "GarbageCan_1", "Pot_1"] {
        let scenery = home.after(&format!("find {name}"));
        let view = Viewpoint::new(Camera::Agent, &scenery, &[]);
        assert_eq!(object_at(&scenery, &view, SIZE, [0.5, 0.5]).as_deref(), Some(name));
    }
}

#[test]
fn smoke_fills_a_room_evenly() {
    let clean = Home::new("kitchen", &[]).after("");
    let mut smoky = clean.clone();
    smoky.rooms[0].smoke = 0.3;
    let view = Viewpoint::new(Camera::Agent, &clean, &[]);
    let [clean, smoky] = [clean, smoky].map(|scenery| draw(&scenery, &view, SIZE).unwrap());
    let is_dimmed = |(x, y): &(u32, u32)| {
        let [was, is] = [&clean, &smoky].map(|frame| frame.pixel(*x, *y).unwrap()[1]);
        was < 150 || is < was - 10
    };
    // Only what glows, such as the window, and what is very near are spared.
    let percent = places().filter(is_dimmed).count() * 100 / places().count();
    assert!(percent >= 88, "{percent}%");
}

#[test]
fn a_frame_owes_nothing_to_the_one_before() {
    let burning = Home::new("kitchen", &[]).on_fire();
    let bedroom = Home::new("bedroom", &[]).after("");
    let view = close_up(&burning, "PaperTowelRoll_1");
    let [_, first] = [(); 2].map(|()| draw(&burning, &view, SIZE).unwrap());
    draw(&bedroom, &Viewpoint::new(Camera::Overview, &bedroom, &[]), SIZE).unwrap();
    assert_eq!(differences(&first, &draw(&burning, &view, SIZE).unwrap()), 0);
}

#[test]
fn a_clip_shows_the_fire_come_and_go() {
    let mut home = Home::new("kitchen", &[]);
    let moments = [
        (home.after(""), Tone::Plain),
        (home.on_fire(), Tone::Alarm),
        (home.after("turn_off StoveKnob; extinguish PaperTowelRoll"), Tone::Response),
    ];
    let still = |(scenery, tone)| {
        let (speaker, caption) = ("agent".to_owned(), "a step".to_owned());
        Still { scenery: Arc::new(scenery), speaker, caption, tone, is_passing: true }
    };
    let subjects = vec!["PaperTowelRoll_1".to_owned()];
    let reel = Reel { title: "fire".into(), stills: moments.map(still).into(), subjects };
    let file = Clip { size: [240, 160], camera: Some(Camera::CloseUp) }.gif(&reel).unwrap();

    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let (mut decoder, mut screen) =
        (options.read_info(&file[..]).unwrap(), vec![[0; 3]; 240 * 160]);
    let mut flames = Vec::new();
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        let changed = screen.iter_mut().zip(frame.buffer.chunks(4)).filter(|(_, new)| new[3] > 0);
        changed.for_each(|(old, new)| old.copy_from_slice(&new[..3]));
        flames.push(screen.iter().filter(|pixel| is_flame(**pixel)).count());
    }
    assert!(flames.iter().any(|count| *count > 80), "{flames:?}");
    assert!(flames[0] < 5 && flames[flames.len() - 1] < 5, "{flames:?}");
}
