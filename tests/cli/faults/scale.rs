//! A run's memory does not follow its size. `bench/soak.py` holds that for real episodes.

use std::{fs, process::Stdio, thread, time::Duration};

use crate::{Desk, assert_has};

/// The most memory that a command has used, in kibibytes.
fn peak(desk: &Desk, arguments: &str) -> u64 {
    let mut run = desk.command(arguments).stdout(Stdio::null()).spawn().unwrap();
    let mut peak = 0;
    while run.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", run.id())).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak = line.map_or(peak, |line| line.trim_end_matches("kB").trim().parse().unwrap());
        thread::sleep(Duration::from_millis(2));
    }
    assert!(run.wait().unwrap().success() && peak > 0, "{arguments}");
    peak
}

/// Tasks with no plan are skipped, which is quick, and each still has its scene, trace and result.
#[test]
fn ten_times_the_tasks_take_little_more_memory_to_run_resume_and_merge() {
    let peaks = [500, 5000].map(|count| {
        let desk = Desk::new();
        let mugs = "(type: \"Mug\", place: \"Desk\"),".repeat(12);
        let room =
            "(format: 1, size: (3, 2.5, 3), floor: wood, objects: [(type: \"Desk\", at: (1, 1)),";
        desk.write("room.ron", format!("{room} {mugs}])"));
        let tasks = "(scene: \"room.ron\", instruction: \"Tidy up.\"),\n".repeat(count);
        desk.write("tasks.ron", format!("(format: 1, tasks: [{tasks}])"));
        let run = "run tasks.ron --shard 1/1 --jobs 2 --out out";
        let peaks =
            [run, run, "merge out --jobs 2 --out whole"].map(|command| peak(&desk, command));
        assert_eq!(desk.read("whole/results.jsonl").lines().count(), count);
        assert_has(&desk.read("whole/report.html"), &[&format!("\"tasks:{count}\"")]);
        peaks
    });
    for (few, many) in peaks[0].into_iter().zip(peaks[1]) {
        assert!(2 * many <= 3 * few, "{peaks:?}");
    }
}
