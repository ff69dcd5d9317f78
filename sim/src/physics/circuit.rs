//! Sockets and breakers. Each room is one circuit.

use bevy_app::App;
use bevy_ecs::prelude::*;

use super::Process;
use crate::{
    abilities::Load,
    building::Breaker,
    object::{Id, Obj},
    object_type::{Appliance, Power},
    states::{Cord, On},
    view::View,
    world_mut::{Home, WorldMut},
};

/// A 16 A breaker at 230 V.
const RATED_WATTS: f32 = 3680.0;
/// The overload that a breaker carries for ever, and the strain that trips it. With these it trips
/// within the hour at 1.45 times its rating and within the minute at 2.55, as home breakers do.
const CARRIES: f32 = 1.13;
const TRIPS_SECONDS: f32 = 100.0;
/// An estimate.
const CORD_METRES: f32 = 1.8;

pub(super) fn plugin(app: &mut App, process: Process) {
    process.add_laws(app, load_circuits);
}

/// What draws on a room's circuit now.
fn loads(view: &impl View, room: usize) -> impl Iterator<Item = Obj<'_>> {
    let draws = |object: &Obj| object.is_on() && object.kind().mains_watts() > 0.0;
    view.objects().filter(draws).filter(move |o| view.room_of(*o) == room && view.is_running(*o))
}

pub(crate) fn load_watts(view: &impl View, room: usize) -> f32 {
    loads(view, room).fold(0.0, |sum, object| sum + object.kind().mains_watts())
}

/// What running devices draw from one socket or lead.
pub(crate) fn drawn_watts(view: &impl View, socket: Id) -> f32 {
    let loads = view.objects().filter(|o| o.socket() == Some(socket) && view.is_running(*o));
    loads.fold(0.0, |sum, object| sum + object.kind().mains_watts())
}

pub(crate) fn is_overloaded(view: &impl View, room: usize) -> bool {
    load_watts(view, room) > CARRIES * RATED_WATTS
}

fn load_circuits(devices: Query<(&'static Id, &'static Load), With<On>>, home: Home) {
    let mut home = home.open();
    let running = home.running(&devices);
    for room in 0..home.house.rooms.len() {
        let here = running.iter().filter(|(id, _)| home.room_of(home.get(*id)) == room);
        let watts: f32 = here.map(|(_, load)| load.watts).sum();
        let before = home.house.rooms[room].breaker.strain;
        let load = watts / RATED_WATTS;
        if load <= CARRIES && before == 0.0 {
            continue;
        }
        home.tick.brisk();
        let strain = before + (load * load - CARRIES * CARRIES) * home.tick.seconds / TRIPS_SECONDS;
        let last = loads(&home, room).max_by_key(|object| object.on_since_millis());
        let (last, cause) =
            last.map(|object| (object.id(), object.condition.cause.clone())).unzip();
        home.house.rooms[room].breaker.strain = strain.max(0.0);
        home.house.rooms[room].breaker.cause.take_in(&cause.unwrap_or_default());
        if let Some(id) = last.filter(|_| strain >= 1.0) {
            home.trip_breaker(id, &format!("overloads the circuit to {:.1} kW", watts / 1000.0));
        }
    }
}

/// The socket that a device's cord reaches. Without one it is taken to have a socket of its own.
pub(crate) fn nearest_socket(view: &impl View, device: Obj) -> Option<Id> {
    if device.kind().power != Power::Plug {
        return None;
    }
    let is_socket = |object: Obj| object.kind().works == Some(Appliance::Socket);
    // A lead goes only into the wall, so that no chain of them can feed itself.
    let fits = |socket: &Obj| {
        is_socket(*socket)
            && (socket.kind().power == Power::Wired || !is_socket(device))
            && view.room_of(*socket) == view.room_of(device)
    };
    let gaps =
        view.objects().filter(fits).map(|socket| (socket.body.distance(device.body), socket.id()));
    gaps.filter(|(gap, _)| *gap <= CORD_METRES).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
}

impl WorldMut<'_> {
    /// Trips the breaker of the circuit that an object is on. `why` is said of the object.
    pub(super) fn trip_breaker(&mut self, id: Id, why: &str) {
        self.note(id, &format!("{why}, and trips the breaker"));
        let (room, cause) = (self.room_of(self.get(id)), self.get(id).condition.cause.clone());
        self.house.rooms[room].breaker = Breaker { tripped: true, strain: 0.0, cause };
        for fridge in self.select(|o| o.is_fridge() && self.room_of(o) == room) {
            self.blame(fridge, id);
        }
        self.tick.brisk();
    }

    /// Moves a device's plug to the socket that it now reaches.
    pub(crate) fn replug(&mut self, id: Id) {
        self.set(id, nearest_socket(self, self.get(id)).map(|socket| Cord { socket }));
    }
}
