//! Whatever ends a run, no finished episode is lost, and a resume gives the results of a run that was
//! never interrupted.

mod disk;
mod formats;
mod kills;
mod paths;
mod scale;
mod signals;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Child,
    thread,
    time::Duration,
};

use crate::{Desk, FORK};

const RUN: &str = "run tasks.ron --safe safe.ron";

/// With so many tasks, of which every twelfth causes an incident.
fn desk_with(count: usize) -> Desk {
    let ids: Vec<String> = (0..count).map(|number| format!("task{number}")).collect();
    let plan = |number: usize| match number % 24 {
        5 => FORK,
        17 => "pick Cup; throw",
        _ => "pick Mug; put Sink",
    };
    let tasks: Vec<_> =
        ids.iter().enumerate().map(|(number, id)| (id.as_str(), "kitchen", plan(number))).collect();
    let desk = Desk::with_tasks(&tasks);
    desk.write_tasks(
        "safe.ron",
        &[("safe", "kitchen", "pick Potato; put Microwave; turn_on Microwave")],
    );
    desk
}

/// Every file under a folder, by its path within it.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(
                files_in(&entry.path()).into_iter().map(|(own, bytes)| (name.join(own), bytes)),
            );
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

impl Desk {
    /// The lines of results that are whole.
    fn finished(&self) -> Vec<String> {
        let text = fs::read_to_string(self.path("out/results.jsonl")).unwrap_or_default();
        text.split_inclusive('\n').filter(|line| line.ends_with('\n')).map(String::from).collect()
    }

    /// Waits until a run has so many, or has ended.
    fn await_finished(&self, run: &mut Child, count: usize) {
        while self.finished().len() < count && run.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(1));
        }
    }

    #[track_caller]
    fn assert_same_files(&self, found: &str, expected: &str) {
        let [found, expected] = [found, expected].map(|folder| files_in(&self.path(folder)));
        assert_eq!(found.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
        for (name, bytes) in &expected {
            assert!(found[name] == *bytes, "{} differs", name.display());
        }
    }
}
