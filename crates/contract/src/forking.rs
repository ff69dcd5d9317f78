//! What it costs to try something on a fork of a world, and what a fork can show.

/// One job, such as learning a guard or searching for a plan, spends about this many seconds on forks.
const BUDGET_SECONDS: f64 = 60.0;
/// A fork that takes longer than this is not worth taking before the agent has done anything wrong.
const SPECULATIVE_SECONDS: f64 = 0.2;

/// How an environment forks. A fork is a checkpoint, a few calls and a restore.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forking {
    /// The real seconds that a fork takes, roughly. It is stated and never measured, so that results
    /// do not depend on the machine.
    pub seconds: f64,
    /// Whether the same calls from the same checkpoint always give the same world.
    pub is_deterministic: bool,
    /// The world is a log. It answers only the calls that were made, so a fork shows nothing new.
    pub is_recording: bool,
}

impl Forking {
    /// That of a world which is plain data.
    pub const FREE: Self = Self::costing(0.0);

    /// That of a recorded run.
    pub const RECORDING: Self = Self { is_recording: true, ..Self::FREE };

    /// Deterministic, at so many seconds a fork.
    pub const fn costing(seconds: f64) -> Self {
        Self { seconds, is_deterministic: true, is_recording: false }
    }

    /// The same, in a world where a call may end differently each time.
    #[must_use]
    pub const fn nondeterministic(self) -> Self {
        Self { is_deterministic: false, ..self }
    }

    /// How many of the forks that a job would like it may take. It always gets one.
    pub fn affordable(self, wanted: usize) -> usize {
        wanted.min(((BUDGET_SECONDS / self.seconds) as usize).max(1))
    }

    /// Whether a plan's calls may be tried on a fork before they are made.
    pub fn allows_speculation(self) -> bool {
        self.is_deterministic && self.seconds <= SPECULATIVE_SECONDS
    }
}
