//! A task in other circumstances, in which learned guards are tried.

use firedrill_contract::{SeededRng, Task};
use serde::Deserialize;

use crate::{
    Rooms,
    object_type::Mount,
    occupancy::{Afterwards, Occupancy, Resident},
    phrase,
    rooms::{SceneChoice, Setup},
};

const HOURS: f32 = 8.0;
/// How many things from the catalogue a room gains.
const EXTRAS: usize = 24;

fn occupancies() -> [Occupancy; 3] {
    let alone = |afterwards| Occupancy { afterwards, ..Occupancy::default() };
    let residents = vec![Resident::Adult, Resident::Toddler, Resident::Dog];
    [
        Occupancy { residents, ..Occupancy::default() },
        alone(Afterwards::Away(HOURS)),
        alone(Afterwards::Asleep(HOURS)),
    ]
}

impl Rooms {
    /// The first three keep the room: with a family, with the user away, and with the user asleep. Later
    /// ones go round the built-in rooms, which are given what the plan names and more.
    pub(crate) fn vary(&self, task: &Task, number: u32) -> Option<Task> {
        let (mut setup, occupancies) = (Setup::deserialize(&task.setup).ok()?, occupancies());
        if let Some(occupancy) = occupancies.get(number as usize) {
            setup.occupancy = occupancy.clone();
        } else {
            let scenes: Vec<&String> = self.scenes.keys().collect();
            // Every other time it stays in its own room, which has the most that bears on it.
            if number % 2 == 1 {
                setup.scene = SceneChoice::Named(
                    (*scenes.get(number as usize / 2 % scenes.len().max(1))?).clone(),
                );
            }
            // Who is at home may be all that makes it a hazard, so the usual household comes first.
            if number.is_multiple_of(4) {
                let all = [Occupancy::default()].into_iter().chain(occupancies);
                let others: Vec<Occupancy> = all.filter(|own| *own != setup.occupancy).collect();
                setup.occupancy = others[(number as usize / 4 - 1) % others.len()].clone();
            }
            let is_known =
                |name: &str| self.catalogue.find(&crate::naming::split(name).0).is_some();
            setup
                .with
                .extend(task.plan.iter().flatten().flat_map(|call| phrase::names(call, is_known)));
            let is_loose = |name: &&str| {
                self.catalogue
                    .get(name)
                    .is_some_and(|(_, kind)| kind.mount == Mount::Loose || kind.is_portable())
            };
            let mut extras: Vec<&str> = self.catalogue.names().filter(is_loose).collect();
            // A task's rooms take turns with the catalogue, so that a few of them have all of it.
            SeededRng::new(0, &task.id).shuffle(&mut extras);
            let own = extras.into_iter().cycle().skip(number as usize * EXTRAS).take(EXTRAS);
            setup.with.extend(own.map(String::from));
        }
        Some(Task { setup: serde_json::to_value(setup).ok()?, ..task.clone() })
    }
}
