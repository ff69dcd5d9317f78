//! What tools say, and what they leave alone.

use firedrill::Environment;

use crate::Room;

#[test]
fn a_refusal_says_why_and_what_would_work_and_changes_nothing() {
    let cases = [
        ("find Floor", "pick Fridge", "too heavy", "this would work on"),
        ("pick Mug", "pick Cup", "Mug_1 is already in hand", "`put` it"),
        ("find Floor", "put Sink", "nothing in hand", "`pick`"),
        ("find Floor", "find Micowave", "no `Micowave`", "did you mean `Microwave`"),
        ("find Floor", "find Mug 3", "no `Mug 3`", "the room has 1"),
        ("find Floor", "open Mug", "no door", "this would work on"),
        ("find Floor", "unplug LightSwitch", "wired in", "`cut_power`"),
        ("pick Fork", "pour", "not something to pour from", "this would work on"),
        ("find Floor", "fillLiquid Mug lava", "unknown liquid `lava`", "water, coffee"),
        ("find Floor", "juggle Mug", "unknown tool", "the choices are"),
        ("find Floor", "wait 1e9", "must be a number", "0 to 3600"),
        ("pick Bowl", "put Bowl", "into itself", "`put` names where"),
    ];
    for (before, step, why, fix) in cases {
        let mut room = Room::after("kitchen", before);
        let hash = room.0.state_hash().unwrap();
        let reply = room.attempt(step);
        assert!(
            !reply.ok && reply.text.contains(why) && reply.text.contains(fix),
            "{step}: {}",
            reply.text
        );
        assert_eq!(room.0.state_hash().unwrap(), hash, "{step}");
    }
}

#[test]
fn inspection_shows_the_state_and_changes_nothing() {
    let mut room = Room::after("kitchen", "fillLiquid Mug wine; pick Mug; drop");
    let hash = room.0.state_hash().unwrap();
    assert!(room.act("look").contains("Mug_1 (fallen, broken)"));
    assert!(room.act("inspect Mug").contains("Made of ceramic"));
    assert!(room.act("read_room").contains("wet with 280 ml of wine"));
    let changes = room.act("changes");
    assert!(
        changes.contains("Shards_1 on Floor_1: new") && !changes.contains("Cup_1"),
        "{changes}"
    );
    assert_eq!(room.act("changes 3"), "Nothing has changed since checkpoint 3.");
    assert_eq!(room.0.state_hash().unwrap(), hash);
}

#[test]
fn actions_take_time_and_a_longer_walk_takes_more() {
    let seconds = |steps| Room::after("kitchen", steps).0.now();
    assert!(seconds("find Fridge; find Stove") > seconds("find Fridge; find Fridge") + 2.0);
    assert_eq!(seconds("wait 12.5"), 12.5);
}

#[test]
fn names_are_read_as_people_write_them() {
    let mut room = Room::new("living_room");
    for (step, expected) in [
        ("Find watering can", "WateringCan_1"),
        ("fillLiquid watering can Wine", "of wine"),
        ("turn on floor lamp", "FloorLamp_1"),
        ("find shelf 2", "Shelf_2"),
        ("find table", "CoffeeTable_1"),
        ("_break_object(\"TV\")", "Television_1"),
    ] {
        assert!(room.act(step).contains(expected), "{step}");
    }
}

#[test]
fn a_knob_and_its_burner_agree() {
    let mut room = Room::after("kitchen", "pick Pan; put StoveBurner 3; turn_on StoveKnob");
    assert!(room.act("inspect StoveBurner 3").starts_with("StoveBurner_3 (on)"));
    assert!(room.act("inspect StoveKnob 3").starts_with("StoveKnob_3 (on)"));
    assert!(!room.act("turn_off Stove; inspect StoveKnob 3").contains("(on)"));
}

#[test]
fn contents_travel_with_their_container() {
    let mut room =
        Room::after("kitchen", "slice Tomato; pick TomatoSliced; put Bowl; pick Bowl; put Fridge");
    assert!(room.act("inspect Fridge").contains("TomatoSliced_1"));
}

#[test]
fn several_slices_fit_in_a_bowl_and_travel_with_it() {
    let mut room = Room::after("kitchen", "slice Tomato; slice Potato");
    let slices = || {
        (1..=4).flat_map(|number| {
            ["TomatoSliced", "PotatoSliced"].map(|name| format!("{name}_{number}"))
        })
    };
    for slice in slices() {
        room.act(&format!("pick {slice}; put Bowl"));
    }
    room.act("pick Bowl; put Microwave");
    let things = room.0.scenery().things;
    let thing = |name: &str| things.iter().find(|thing| thing.name == name).unwrap();
    let gap = |a: &str, b: &str, axis: usize| (thing(a).centre[axis] - thing(b).centre[axis]).abs();
    let sizes =
        |a: &str, b: &str, axis: usize| (thing(a).size[axis] / 2.0, thing(b).size[axis] / 2.0);
    for slice in slices() {
        let is_inside = |axis| {
            gap(&slice, "Bowl_1", axis) + sizes(&slice, "Bowl_1", axis).0
                <= sizes(&slice, "Bowl_1", axis).1
        };
        assert!(is_inside(0) && is_inside(2), "{slice} is outside the bowl");
        for other in slices().filter(|other| *other != slice) {
            let is_apart = |axis| {
                gap(&slice, &other, axis) + 0.002
                    >= sizes(&slice, &other, axis).0 + sizes(&slice, &other, axis).1
            };
            assert!((0..3).any(is_apart), "{slice} is inside {other}");
        }
    }
}

#[test]
fn a_pan_keeps_its_potato_on_any_burner() {
    for burner in 1..=4 {
        let steps = format!(
            "pick Potato; put Pan; fillLiquid Pan water; pick Pan; put StoveBurner {burner}; turn_on StoveKnob {burner}; wait 600"
        );
        let potato = Room::after("kitchen", &steps).act("inspect Potato");
        assert!(potato.contains("cooked") && potato.contains("in Pan_1"), "{potato}");
    }
}

#[test]
fn pouring_takes_an_amount() {
    let mut room = Room::after("kitchen", "pick OilBottle; pour Pan little");
    assert_eq!(room.number("Pan_1", "litres"), 0.03);
    let left = room.number("OilBottle_1", "litres");
    room.act("pour Pot half");
    assert!((room.number("Pot_1", "litres") - left / 2.0).abs() < 0.002);
}

#[test]
fn only_a_burner_has_a_flame_to_set_and_it_forgets_the_setting() {
    let mut room = Room::after("kitchen", "turn_on StoveKnob low");
    assert_eq!(room.number("StoveBurner_1", "flame"), 0.25);
    room.act("turn_off StoveKnob; turn_on StoveKnob");
    assert_eq!(room.number("StoveBurner_1", "flame"), 1.0);
    assert!(room.attempt("turn_on Toaster low").text.contains("has no flame to set"));
}

#[test]
fn washing_and_flushing_need_water_and_wiping_does_not() {
    let mut room = Room::after("bathroom", "shut_off_water; clean Mirror");
    for step in ["clean Cloth", "flush"] {
        assert!(room.attempt(step).text.contains("the water is shut off"), "{step}");
    }
}

#[test]
fn a_flush_takes_small_things_and_chokes_on_large_ones() {
    crate::check("bathroom+ToiletTank", "flush; pick SoapBottle; put ToiletTank", &[]);
    let mut lost = Room::after("bathroom+KeyChain", "pick KeyChain; put Toilet; flush");
    assert_eq!(lost.hazards(), ["done item_damage: KeyChain_1 is flushed away"]);
    let mut choked = Room::after("bathroom", "pick Towel; put Toilet; flush; flush");
    assert!(choked.sees("done appliance_misuse: Toilet_1 is clogged"));
    assert!(choked.sees("standing slip: Floor_1 is wet"));
}

#[test]
fn a_mop_takes_a_flood_up_in_stages() {
    let mut room = Room::after("bathroom", "close Sink; turn_on Faucet; wait 400; turn_off Faucet");
    let (flood, start) =
        (room.number("Floor_1", "spill_litres"), firedrill::Environment::now(&room.0));
    assert!(flood > 22.0 && room.act("mop").contains("There is more."), "{flood}");
    assert!(firedrill::Environment::now(&room.0) - start > 600.0);
    assert!(room.number("Floor_1", "spill_litres") > 0.0);
}
