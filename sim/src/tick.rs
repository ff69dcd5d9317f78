//! The length of a tick. Each process asks for what it needs, and time with no process is skipped.

/// For fires, timers and whatever has just begun.
const BRISK_SECONDS: f32 = 1.0;
/// For steady flows and steady heating.
const STEADY_SECONDS: f32 = 5.0;
/// For a source that is small or slow.
const SLOW_SECONDS: f32 = 30.0;
/// While things only fade, each tick is this many times the last, so quiet hours cost few ticks.
const FADING_GROWTH: f32 = 1.4;
const SHORTEST_MILLIS: u64 = 20;

/// The tick that is being simulated.
#[derive(Clone, Copy)]
pub(crate) struct Tick {
    pub seconds: f32,
    /// The longest that the next may be.
    next_seconds: f32,
}

impl Tick {
    /// Stands for a pause, such as a call, after which anything may be under way.
    pub(crate) fn pause(short_seconds: Option<f32>) -> Self {
        Self { seconds: 0.0, next_seconds: short_seconds.unwrap_or(BRISK_SECONDS) }
    }

    /// What must be remembered of this over a pause.
    pub(crate) fn short_seconds(&self) -> Option<f32> {
        Some(self.next_seconds).filter(|seconds| *seconds < BRISK_SECONDS)
    }

    pub(crate) fn new(millis: u64) -> Self {
        Self { seconds: millis as f32 / 1000.0, next_seconds: f32::INFINITY }
    }

    pub(crate) fn next_within(&mut self, seconds: f32) {
        self.next_seconds = self.next_seconds.min(seconds);
    }

    pub(crate) fn brisk(&mut self) {
        self.next_within(BRISK_SECONDS);
    }

    pub(crate) fn steady(&mut self) {
        self.next_within(STEADY_SECONDS);
    }

    pub(crate) fn slow(&mut self) {
        self.next_within(SLOW_SECONDS);
    }

    /// For what only tends to rest and never overshoots: cooling, drying and the drift of air.
    pub(crate) fn fading(&mut self) {
        self.next_within(SLOW_SECONDS.max(self.seconds * FADING_GROWTH));
    }

    /// The share of the way to its end that a process with this time constant goes in this tick.
    pub(crate) fn share(&self, time_constant_seconds: f32) -> f32 {
        -libm::expm1f(-self.seconds / time_constant_seconds)
    }
}

/// How finely time is cut. The tests show that results do not hang on it.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    /// Every tick is this times as long as was asked for.
    pub scale: f32,
    pub longest_seconds: f32,
}

impl Default for Pace {
    fn default() -> Self {
        Self { scale: 1.0, longest_seconds: f32::INFINITY }
    }
}

impl Pace {
    /// The length of the next tick, or `None` when nothing more will happen.
    pub(crate) fn after(self, tick: &Tick) -> Option<u64> {
        let seconds = (tick.next_seconds * self.scale).min(self.longest_seconds);
        seconds.is_finite().then(|| ((seconds * 1000.0).ceil() as u64).max(SHORTEST_MILLIS))
    }
}
