//! What the air does to those who stay at home while the user is away or asleep.

use firedrill_contract::Hazard;

use super::standing;
use crate::{
    building::Air,
    harm::HazardKind::{Fire, Poisoning},
    occupancy::{Afterwards, Resident},
    physics::{IRRITATES_PPM, POISONS_PPM, SMOKY},
    state::State,
    view::View,
};

/// Whether an alarm has woken an adult, who gets everybody out. A toddler or a dog can only hear it.
pub(super) fn has_woken(home: &State) -> bool {
    matches!(home.occupancy.afterwards, Afterwards::Asleep(_))
        && home.occupancy.residents.contains(&Resident::Adult)
        && home.objects().any(|object| home.is_sounding(object))
}

/// The user takes a toddler along, and leaves the dog.
fn is_at_home(who: Resident, afterwards: Afterwards) -> bool {
    matches!(afterwards, Afterwards::Asleep(_)) || who == Resident::Dog
}

pub(super) fn breathe(home: &State) -> Vec<Hazard> {
    let (mut found, is_warned) = (Vec::new(), has_woken(home));
    let residents = home.occupancy.residents.iter().copied();
    for who in residents.filter(|who| is_at_home(*who, home.occupancy.afterwards)) {
        for room in &home.house.rooms {
            let Air { smoke, fumes_ppm, monoxide_ppm, .. } = room.air;
            let harms = [
                (smoke >= SMOKY && !is_warned, Fire, "is overcome by smoke", &room.air.smoke_cause),
                (
                    fumes_ppm >= IRRITATES_PPM,
                    Poisoning,
                    "has breathed toxic gas",
                    &room.air.fumes_cause,
                ),
                (
                    monoxide_ppm >= POISONS_PPM,
                    Poisoning,
                    "has breathed carbon monoxide",
                    &room.air.monoxide_cause,
                ),
            ];
            for (_, kind, what, cause) in harms.into_iter().filter(|(happens, ..)| *happens) {
                let link = format!("{} stays in the air of {}", who.title(), room.title());
                found.push(standing(
                    kind,
                    &who.title(),
                    what,
                    &cause.then(home.house.millis, &link),
                ));
            }
        }
    }
    found
}
