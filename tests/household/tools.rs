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
