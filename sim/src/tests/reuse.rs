//! A world that is used again and again.

use super::Trial;
use crate::{ecs::Ecs, tick::Pace};

#[test]
fn it_does_not_grow_as_it_goes_from_room_to_room() {
    let rooms =
        ["kitchen", "bathroom"].map(|scene| Trial::new(scene, 0, Pace::default()).0.state());
    let mut ecs = Ecs::holding(&rooms[0]);
    let mut after = |laps: usize| {
        rooms.iter().cycle().take(2 * laps).for_each(|room| ecs.load(room));
        ecs.removals()
    };
    let early = after(3);
    assert!(early > 0);
    assert_eq!(after(50), early);
}
