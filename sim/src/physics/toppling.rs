//! A load that stands high on a narrow base falls off it, and so does one that is nudged from a ledge.

use rapier3d::math::Vector;

use crate::{
    object::{Id, Obj},
    space::flat,
    view::View,
    world_mut::WorldMut,
};

// All estimates.
/// Nobody sets a load down straighter than this: the tangent of 12 degrees.
const LEAN: f32 = 0.21;
/// A lighter load does not upset what it stands on.
const UPSETS_KG: f32 = 0.2;
const NUDGE_METRES_PER_SECOND: f32 = 0.3;

/// Whether a thing balances on top of another. Cloth and paper drape.
fn is_balanced_on(load: Obj, base: Obj) -> bool {
    base.is_portable() && !base.kind().encloses() && !base.is_absorbent() && !load.is_absorbent()
}

/// Whether the least lean would take a load's weight outside a base in the stack under it.
pub(crate) fn is_unsteady(view: &impl View, load: Obj) -> bool {
    let mut stack = view.ancestors(load.id()).take_while(|base| is_balanced_on(load, *base));
    load.kind().mass >= UPSETS_KG
        && stack.any(|base| {
            let half_width = base.body.size.x.min(base.body.size.z) / 2.0;
            half_width < LEAN * (load.body.centre.y - base.body.bottom())
        })
}

impl WorldMut<'_> {
    /// Tips an object over the edge of what it rests on, towards the room. Gives the seconds that it falls.
    pub(crate) fn topple(&mut self, id: Id) -> f32 {
        let (load, base) = (self.get(id), self.get(self.beneath(id)));
        let (centre, ledge) = (load.body.centre, base.slab_at(load.body.centre));
        let inwards = flat(self.house.rooms[self.room_of(load)].middle() - ledge.centre).signum();
        let across = if ledge.reach().x < ledge.reach().z { Vector::X } else { Vector::Z };
        let edge = ledge.centre + inwards * (ledge.reach() + load.body.reach() / 2.0);
        let way = inwards * across;
        self.note(id, &format!("falls off {}", base.name()));
        let from = centre + (edge - centre) * across;
        self.fly(id, from, way * NUDGE_METRES_PER_SECOND, Vector::Y.cross(way))
    }
}
