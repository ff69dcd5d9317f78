//! Follows a trace's events in a fresh world, checks every hash, and keeps each moment.

use firedrill_contract::{Call, Checkpoint, Environment, EnvironmentError, Reply, StateHash};

use crate::Event;

/// No run waits longer than this at once.
const LONGEST_WAIT_SECONDS: f64 = 1e6;

/// Why a replay could not go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    /// The world parted from its trace, and would show what never was.
    // A trace's first line is its header, and lines count from 1.
    #[error("line {} of the trace does not replay as recorded: {how}", event + 2)]
    Differs {
        /// The position of the first event at which they differ.
        event: usize,
        /// How they differ.
        how: String,
    },
    /// The environment failed.
    #[error(transparent)]
    Environment(#[from] EnvironmentError),
}

impl From<ReplayError> for EnvironmentError {
    fn from(error: ReplayError) -> Self {
        Self(error.to_string())
    }
}

/// The world after an event.
#[derive(Clone)]
pub struct Stop {
    /// The world.
    pub world: Checkpoint,
    /// Its hash in the trace.
    pub hash: StateHash,
    /// Its simulated time.
    pub seconds: f64,
}

/// A replay that is under way. In a world that is not deterministic it compares no hashes.
#[derive(Default)]
pub struct Replayer {
    /// The world after each event so far.
    pub stops: Vec<Stop>,
    /// How many hashes have been compared.
    pub checked: usize,
    /// The first event that came out otherwise than recorded, in a replay that goes on regardless.
    pub parted_at: Option<usize>,
    is_lenient: bool,
}

impl Replayer {
    /// One that goes on where the world parts from its trace, as it does after the physics has
    /// changed. Whoever shows a world from [`parted_at`](Self::parted_at) on must say so.
    pub fn lenient() -> Self {
        Self { is_lenient: true, ..Self::default() }
    }

    /// Whether the world after an event is known to be the recorded one.
    pub fn is_as_recorded(&self, event: usize) -> bool {
        self.parted_at.is_none_or(|parted| event < parted)
    }

    /// Puts a world where it was after an event, or with `early` so many seconds before the end of that
    /// event, which must then be a wait.
    pub fn go_to(
        &self,
        world: &mut dyn Environment,
        event: usize,
        early: f64,
    ) -> Result<(), EnvironmentError> {
        let unknown = || EnvironmentError(format!("the replay has not come to step {event}"));
        let stop = self.stops.get(event).ok_or_else(unknown)?;
        let Some(before) = event.checked_sub(1).filter(|_| early > 0.0) else {
            return world.restore(&stop.world);
        };
        world.restore(&self.stops[before].world)?;
        world.idle((stop.seconds - self.stops[before].seconds - early).max(0.0))
    }

    fn part(&mut self, how: String) -> Result<(), ReplayError> {
        let event = self.stops.len();
        self.parted_at.get_or_insert(event);
        if self.is_lenient { Ok(()) } else { Err(ReplayError::Differs { event, how }) }
    }

    /// [Skims](Self::skim) all of a trace's events.
    pub fn through(events: &[Event], world: &mut dyn Environment) -> Result<Self, ReplayError> {
        let mut replayer = Self::default();
        events.iter().try_for_each(|event| replayer.skim(event, world))?;
        Ok(replayer)
    }

    /// Makes the next event happen, unless it is a call that changed nothing.
    pub fn skim(&mut self, event: &Event, world: &mut dyn Environment) -> Result<(), ReplayError> {
        match (event, self.stops.last()) {
            (Event::Called { hash, .. }, Some(last)) if last.hash == *hash => {
                self.stops.push(last.clone());
                Ok(())
            }
            _ => self.step(event, world, |world, call| world.call(call)),
        }
    }

    /// Makes the next event happen. If it is a call, `make` makes it.
    pub fn step(
        &mut self,
        event: &Event,
        world: &mut dyn Environment,
        make: impl FnOnce(&mut dyn Environment, &Call) -> Result<Reply, EnvironmentError>,
    ) -> Result<(), ReplayError> {
        let position = self.stops.len();
        let differs = |how: String| Err(ReplayError::Differs { event: position, how });
        let is_exact = world.forking().is_deterministic;
        let hash = match event {
            Event::Started { hash } => *hash,
            Event::Called { call, reply, hash, .. } => {
                let again = make(world, call)?;
                if again.ok != reply.ok {
                    self.part(format!("`{call}` is now answered: {}", again.text))?;
                }
                *hash
            }
            Event::Waited { seconds, hash, .. } => {
                if !(0.0..=LONGEST_WAIT_SECONDS).contains(seconds) {
                    return differs(format!("it waits for {seconds} s, which no run does"));
                }
                world.idle(*seconds).map(|()| *hash)?
            }
            Event::Restored { hash, .. } => match self.stops.iter().rfind(|s| s.hash == *hash) {
                Some(earlier) => world.restore(&earlier.world).map(|()| *hash)?,
                None => return differs(format!("it goes back to {hash}, where it never was")),
            },
            _ => match self.stops.last() {
                Some(last) => {
                    self.stops.push(last.clone());
                    return Ok(());
                }
                None => world.state_hash()?,
            },
        };
        let found = world.state_hash()?;
        if is_exact && found != hash {
            self.part(format!("the trace has the hash {hash}, and the replay {found}"))?;
        }
        self.checked += usize::from(is_exact);
        self.stops.push(Stop { world: world.checkpoint()?, hash, seconds: world.now() });
        Ok(())
    }
}
