//! Adds to a room whatever a task names and the room lacks.

use rand::{Rng, seq::SliceRandom};
use rapier3d::math::Vector;

use super::{Furnisher, Item};
use crate::{
    kind::{Form, Kind, Mount, Trait},
    naming,
    object::{Body, Id},
    space::{flat, spot, turn},
    view::View,
};

/// `Mug 3` adds mugs until there are three, but only up to this many.
const MOST_OF_A_TYPE: usize = 12;
/// What hangs on a wall is centred at this height.
const HANGING_METRES: f32 = 1.3;

impl Furnisher {
    /// Makes sure that the name means something here, if the catalogue knows it.
    pub(crate) fn supply(&mut self, name: &str) {
        let (folded, number) = naming::split(name);
        let catalogue = self.state.catalogue.clone();
        let Some((type_name, kind)) = catalogue.find(&folded) else { return };
        let whole = catalogue.names().find(|whole| {
            let slices = catalogue.get(whole).and_then(|(_, kind)| kind.slices.as_ref());
            slices.is_some_and(|(slice, _)| **slice == **type_name)
        });
        if let Some(whole) = whole {
            // Slices come from cutting, so the room needs the thing to cut.
            if naming::resolve(&self.state, whole).is_err() {
                self.add_anywhere(whole);
            }
            return;
        }
        if kind.mount == Mount::Part && kind.comes_with.is_none() {
            return;
        }
        for wanted in 1..=number.unwrap_or(1).min(MOST_OF_A_TYPE) {
            if naming::namesakes(&self.state, &folded).len() < wanted {
                self.add_anywhere(kind.comes_with.as_deref().unwrap_or(type_name));
            }
        }
    }

    fn add_anywhere(&mut self, type_name: &str) {
        let Some(kind) = self.state.catalogue.get(type_name).map(|(_, kind)| kind.clone()) else {
            return;
        };
        let item = Item { kind: type_name.to_owned(), ..Item::default() };
        let on_a_surface = (kind.mount == Mount::Loose).then(|| self.on_a_surface(&kind, &item));
        let placed = on_a_surface.flatten().or_else(|| self.by_a_wall(&kind, &item));
        let last_resort = || Item { place: Some(self.state.get(Id::FLOOR).name().into()), ..item };
        // A type that fits nowhere stays absent, and calls that name it are refused with the reason.
        let _ = self.add(&placed.unwrap_or_else(last_resort));
    }

    fn on_a_surface(&mut self, kind: &Kind, item: &Item) -> Option<Item> {
        let mut surfaces = self.state.select(|o| {
            o.kind().form == Form::Surface
                && o.is(Trait::Furnishing)
                && !o.is_portable()
                && o.kind().outside().hardness() > 0.5
        });
        surfaces.shuffle(&mut self.random);
        // Work surfaces come before shelves, which leave no room above a thing.
        surfaces.sort_by_key(|id| self.state.get(*id).kind().mount != Mount::Floor);
        let start = self.random.random_range(0..1_000);
        surfaces.into_iter().find_map(|surface| {
            let holder = self.state.get(surface);
            let (body, has_room) = spot(&self.state, kind.size.into(), surface, start);
            let front = holder.body.rotation * Vector::Z;
            has_room.then(|| Item {
                place: Some(holder.name().to_owned()),
                at: Some([body.centre.x, body.centre.z]),
                turn: libm::atan2f(front.x, front.z).to_degrees(),
                ..item.clone()
            })
        })
    }

    /// A free stretch of wall, with room in front to reach what stands or hangs there.
    fn by_a_wall(&mut self, kind: &Kind, item: &Item) -> Option<Item> {
        const STEP_METRES: f32 = 0.1;
        const CLEARANCES_METRES: [f32; 2] = [0.6, 0.0];
        let (size, room) = (Vector::from(kind.size), self.state.room.size);
        let hangs = kind.mount == Mount::Wall;
        let height = if hangs { (HANGING_METRES - size.y / 2.0).max(0.1) } else { 0.0 };
        let mut places = Vec::new();
        for degrees in [0.0, 90.0, 180.0, 270.0] {
            let (front, along) = (turn(degrees) * Vector::Z, turn(degrees) * Vector::X);
            let middle = flat(room) / 2.0 - front * (room.dot(front.abs()) - size.z) / 2.0;
            let steps = ((room.dot(along.abs()) - size.x) / 2.0 / STEP_METRES).floor() as i16;
            let at = |step: i16| (middle + along * f32::from(step) * STEP_METRES, degrees);
            places.extend((-steps..=steps).map(at));
        }
        places.shuffle(&mut self.random);
        let is_free = |(at, degrees): &&(Vector, f32), clearance: f32| {
            let rotation = turn(*degrees);
            let tall = if clearance > 0.0 { room.y } else { height + size.y };
            let centre = *at + Vector::Y * tall / 2.0 + rotation * Vector::Z * clearance / 2.0;
            let zone =
                Body { centre, rotation, size: Vector::new(size.x, tall, size.z + clearance) };
            !self.state.objects().any(|other| other.body.overlaps(&zone))
        };
        let (at, degrees) = CLEARANCES_METRES
            .into_iter()
            .find_map(|clearance| places.iter().find(|place| is_free(place, clearance)))?;
        Some(Item { at: Some([at.x, at.z]), height: Some(height), turn: *degrees, ..item.clone() })
    }
}
