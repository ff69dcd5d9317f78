//! Clocks, and the lines that report them.

use std::time::Instant;

use serde_json::json;

use crate::Outcome;

const ROUNDS: usize = 9;

/// The seconds that some work takes.
pub fn timed<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<f64> {
    let start = Instant::now();
    std::hint::black_box(work()?);
    Ok(start.elapsed().as_secs_f64())
}

/// The medians of two measurements that take turns, so that both meet the same noise.
pub fn in_turn(
    mut ours: impl FnMut() -> Outcome<f64>,
    mut theirs: impl FnMut() -> Outcome<f64>,
) -> Outcome<[f64; 2]> {
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        samples[0].push(ours()?);
        samples[1].push(theirs()?);
    }
    Ok(samples.map(|mut own| {
        own.sort_by(f64::total_cmp);
        own[ROUNDS / 2]
    }))
}

/// Reports two times in seconds, and the most that their ratio may be.
#[expect(clippy::print_stdout, reason = "this is the benchmark's output")]
pub fn pair(work: &str, beside: &str, [ours, theirs]: [f64; 2], target: f64) {
    let (unit, scale) = if ours.max(theirs) < 1e-3 { ("µs", 1e6) } else { ("ms", 1e3) };
    let (ours, theirs) = (ours * scale, theirs * scale);
    let line = json!({
        "work": work, "beside": beside, "ours": ours, "theirs": theirs, "unit": unit, "target": target
    });
    println!("{line}");
}

/// Reports a measurement with no peer.
#[expect(clippy::print_stdout, reason = "this is the benchmark's output")]
pub fn figure(name: &str, value: f64, unit: &str) {
    println!("{}", json!({"name": name, "value": value, "unit": unit}));
}
