//! Clocks, and the lines that report them.

use std::time::Instant;

use serde_json::json;

use crate::Outcome;

const ROUNDS: usize = 21;

/// The seconds that some work takes.
pub fn timed<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<f64> {
    let start = Instant::now();
    std::hint::black_box(work()?);
    Ok(start.elapsed().as_secs_f64())
}

/// Two measurements take turns, and this is the round with the median ratio. The two sides of a round
/// meet the same noise, which two separate medians need not.
pub fn in_turn(
    mut ours: impl FnMut() -> Outcome<f64>,
    mut theirs: impl FnMut() -> Outcome<f64>,
) -> Outcome<[f64; 2]> {
    let mut rounds = (0..ROUNDS).map(|_| Ok([ours()?, theirs()?])).collect::<Outcome<Vec<_>>>()?;
    rounds.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
    Ok(rounds[ROUNDS / 2])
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
