//! The household's part of the benchmark that runs in one process. It prints a JSON object a line, for
//! `python3 -m bench` to collect.

mod bare;
mod episodes;
mod physics;
mod timing;

use std::error::Error;

use firedrill::{Diagnostics, Rooms, Task, builtin};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;
type Part = fn(&Rooms, &[Task]) -> Outcome;

fn main() -> Outcome {
    let rooms = builtin::rooms()?;
    let tasks = built_in_tasks(&rooms)?;
    // Cargo passes `--bench`. Any other word picks a part, which is handy under a profiler.
    let wanted: Vec<String> = std::env::args().skip(1).filter(|w| !w.starts_with('-')).collect();
    let parts: [(&str, Part); 4] = [
        ("absences", physics::absences),
        ("checkpoints", physics::checkpoints),
        ("rules", episodes::many_rules),
        ("objects", episodes::many_objects),
    ];
    for (name, part) in parts {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            part(&rooms, &tasks)?;
        }
    }
    Ok(())
}

fn built_in_tasks(rooms: &Rooms) -> Result<Vec<Task>, Diagnostics> {
    let mut problems = Diagnostics::default();
    let suites = builtin::suites("household");
    let tasks = suites.iter().flat_map(|suite| rooms.read_tasks(suite, &mut problems)).collect();
    problems.or(tasks)
}
