//! What stays behind when liquid has gone: a film in an emptied vessel, and a trap's fill in a drain.
//!
//! Only strong cleaners and oil are followed. The books count a film as gone until it comes back.

use firedrill_contract::kit::Word as _;

use crate::{
    fluid::{Fluid, Mix},
    harm::Mark,
    object::Id,
    states::Film,
    view::View,
    world_mut::WorldMut,
};

// All estimates.
/// What clings to a vessel, as a share of what it holds, and what stands in a trap.
const FILM_SHARE: f32 = 0.002;
const TRAP_LITRES: f32 = 0.3;
/// Less than this has been rinsed away.
const TRACE_LITRES: f32 = 1e-4;
/// The oil in a trap that sets and chokes the pipe.
const CLOGS_LITRES: f32 = 0.1;

fn lingers(fluid: Fluid) -> bool {
    matches!(fluid, Fluid::Bleach | Fluid::Ammonia | Fluid::Acid | Fluid::Oil)
}

impl WorldMut<'_> {
    /// Liquid has left a vessel, over its rim or by its drain.
    pub(crate) fn leave_film(&mut self, id: Id, gone: &Mix) {
        let vessel = self.get(id);
        let has_trap = vessel.kind().drain > 0.0;
        if !has_trap && !vessel.liquid.held.is_empty() {
            return;
        }
        let litres = if has_trap { TRAP_LITRES } else { vessel.kind().capacity * FILM_SHARE };
        let mut mixed = vessel.film().clone();
        mixed.add(gone.clone());
        let film = mixed.take(litres);
        let strong =
            film.fluids().filter(|fluid| lingers(*fluid) && (has_trap || fluid.is_toxic()));
        let is_rinsed = strong.map(|fluid| film.litres_of(fluid)).sum::<f32>() < TRACE_LITRES;
        let clogs = has_trap && film.litres_of(Fluid::Oil) >= CLOGS_LITRES;
        self.set(id, (!is_rinsed).then_some(Film { mix: film }));
        let vessel = self.edit(id);
        if is_rinsed && vessel.liquid.held.is_empty() {
            vessel.condition.residue.take_if(|residue| Fluid::from_name(residue).is_some());
        }
        if clogs {
            self.damage(id, Mark::Clogged, "has oil set in its drain");
        }
    }

    /// A vessel's film mixes with what has just been put in it.
    pub(super) fn lift_film(&mut self, id: Id) {
        if self.get(id).kind().drain == 0.0 {
            let film = self.get(id).film().clone();
            self.set::<Film>(id, None);
            self.house.books.litres_in += f64::from(film.litres());
            self.edit(id).liquid.held.add(film);
        }
    }
}
