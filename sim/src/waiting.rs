//! Where the residents wait while the agent works.

use firedrill_contract::kit::Word as _;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use rapier3d::math::Vector;

use crate::{
    object::Obj, occupancy::Resident, route::Ground, space::flat, state::State, view::View,
};

/// The places in the home that are weighed for each resident.
const TRIES: usize = 60;
/// How near they come to a wall, and to each other or the agent.
const WALL_METRES: f32 = 0.35;
const APART_METRES: f32 = 0.7;
/// They are out of the way this far from every tap, hob and fridge.
const CLEAR_METRES: f32 = 2.0;

pub(crate) struct Spot {
    pub who: Resident,
    pub position: Vector,
}

/// Each has a seeded place that is out of the way, and steps aside to its next when the agent comes
/// there. One that finds no free floor is outside.
pub(crate) fn whereabouts_of_residents(state: &State) -> Vec<Spot> {
    let ground = Ground::of(state);
    let workplaces = state.objects().filter(|o| o.kind().works.is_some() && !o.is_portable());
    let workplaces: Vec<Vector> = workplaces.map(|o| flat(o.body.centre)).collect();
    let mut random = Pcg32::seed_from_u64(state.outlook.seed);
    let mut spots: Vec<Spot> = Vec::new();
    for who in state.occupancy.residents.iter().copied() {
        let mut place = || {
            let room =
                &state.house.rooms[random.random_range(0..state.house.rooms.len() as u32) as usize];
            let share = Vector::new(random.random(), 0.0, random.random());
            flat(room.corner + WALL_METRES + share * (room.size - 2.0 * WALL_METRES))
        };
        let others = || spots.iter().map(|spot| spot.position).chain([state.agent.position]);
        let is_free = |at: &Vector| {
            ground.is_free(*at) && others().all(|other| other.distance(*at) >= APART_METRES)
        };
        let clearance = |at: &Vector| {
            workplaces.iter().map(|work| work.distance(*at)).fold(CLEAR_METRES, f32::min)
        };
        let places = (0..TRIES).map(|_| place()).filter(is_free);
        if let Some(position) = places.max_by(|a, b| clearance(a).total_cmp(&clearance(b))) {
            spots.push(Spot { who, position });
        }
    }
    spots
}

impl Spot {
    /// As `look` says it.
    pub(crate) fn line(&self, state: &State) -> String {
        let room = state.house.floor_at(self.position);
        let furniture =
            state.objects().filter(|o| o.place.parent == Some(room) && !o.is_portable());
        let gap = |o: &Obj| flat(o.slab_at(self.position).centre).distance(self.position);
        let nearest = furniture.min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(state.get(room));
        format!("The {} is by {}.", self.who.name(), nearest.name())
    }
}
