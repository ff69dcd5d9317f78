//! What an object can do. Each ability is a component that follows from its type, so none is in a
//! checkpoint or a hash.
//!
//! They are kept in sparse sets, which leaves all objects in one table.

use std::sync::Arc;

use bevy_ecs::prelude::*;

use crate::object_type::{Appliance, ObjectType, Trait};

macro_rules! abilities {
    ($kind:ident: $($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* } if let $pattern:pat = $source:expr,)*) => {
        $(
            $(#[$doc])*
            #[derive(Component)]
            #[component(storage = "SparseSet")]
            pub(crate) struct $name { $(pub $field: $type),* }
        )*

        /// A command that gives an entity the abilities of a type, and no others.
        pub(crate) fn equip(entity: Entity, $kind: Arc<ObjectType>) -> impl FnOnce(&mut World) {
            move |world| {
                let mut entity = world.entity_mut(entity);
                $(if let $pattern = $source {
                    entity.insert($name { $($field),* });
                } else if entity.contains::<$name>() {
                    entity.remove::<$name>();
                })*
            }
        }
    };
}

abilities! { kind:
    Burner { watts: f32 } if let Some(Appliance::Burner { watts }) = kind.works,
    /// A candle's wick.
    Wick { watts: f32 } if let Some(Appliance::Flame { watts }) = kind.works,
    /// A bare element, which heats what touches it.
    Element { watts: f32 } if let Some(Appliance::Toaster { watts, .. } | Appliance::Heater { watts }) = kind.works,
    /// It heats what faces it.
    Radiator { watts: f32 } if let Some(Appliance::Heater { watts }) = kind.works,
    Magnetron { watts: f32 } if let Some(Appliance::Microwave { watts, .. }) = kind.works,
    Oven { watts: f32 } if let Some(Appliance::Oven { watts }) = kind.works,
    /// The plate of an iron.
    Soleplate { watts: f32 } if let Some(Appliance::Iron { watts }) = kind.works,
    Bulb { watts: f32 } if let (None, true, watts) = (kind.works, kind.is(Trait::Light), kind.watts),
    /// An extension lead.
    Lead {} if let (Some(Appliance::Socket), true) = (kind.works, kind.is_portable()),
    /// A tap or a shower.
    Outlet { litres_per_minute: f32 } if let Some(Appliance::Tap { litres_per_minute } | Appliance::Shower { litres_per_minute }) = kind.works,
    Brewer { seconds: f32 } if let Some(Appliance::Brewer { seconds }) = kind.works,
    Timer { seconds: f32 } if let Some(seconds) = kind.works.and_then(Appliance::timer_seconds),
    Chiller { celsius: f32 } if let Some(Appliance::Chiller { celsius }) = kind.works,
    Drain { litres_per_minute: f32 } if let (true, litres_per_minute) = (kind.drain > 0.0, kind.drain),
    Battery { watt_hours: f32 } if let (true, watt_hours) = (kind.watt_hours > 0.0, kind.watt_hours),
    Electric {} if let true = kind.is_electric(),
    /// What it draws from the mains when it runs.
    Load { watts: f32 } if let (true, watts) = (kind.mains_watts() > 0.0, kind.mains_watts()),
    Perishable {} if let true = kind.is(Trait::Perishable),
}
