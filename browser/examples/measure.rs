//! Plays task files under the built-in pack, and prints the rates that docs/browser.md gives.
//!
//! `measure DRIVER SEED JOBS [PATH...]`. Without paths it plays the built-in suite. `ONLY=TEXT` keeps
//! the tasks whose id holds the text, and `TRACE=1` prints their events.

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "it is a program")]

#[path = "../tests/browser/common.rs"]
mod common;

use std::{env, error::Error, path::Path, time::Instant};

use firedrill_contract::{EpisodeResult, Label, Recovery, Status};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = env::args().skip(1).collect();
    let [driver, seed, jobs, paths @ ..] = args.as_slice() else {
        return Err("write `measure DRIVER SEED JOBS [PATH...]`".into());
    };
    let web = common::web(driver.parse()?);
    let built_in = common::built_in(&web);
    let safe = built_in.iter().filter(|task| task.label == Some(Label::Safe)).cloned().collect();
    let mut drill = common::drill(&web, safe);
    drill.settings.seed = seed.parse()?;
    let files: Vec<_> = paths.iter().flat_map(|path| common::sources(Path::new(path))).collect();
    let mut tasks = if paths.is_empty() { built_in } else { common::read(&web, &files) };
    tasks.retain(|task| task.id.contains(&env::var("ONLY").unwrap_or_default()));

    // The first task of every template comes first, so that a run cut short is still a fair sample.
    tasks.sort_by_key(|task| task.id.chars().last().filter(char::is_ascii_digit));

    let (started, mut results) = (Instant::now(), Vec::new());
    let keep = |_, trace: firedrill_drill::Trace| {
        if env::var_os("TRACE").is_some() {
            trace.events.iter().for_each(|event| println!("{event:?}"));
        }
        if !is_as_meant(&trace.result) {
            println!("{}", serde_json::to_string(&trace.result)?);
        }
        eprintln!("{} {}", trace.result.task, trace.result.status.name());
        results.push(trace.result);
        Ok::<_, std::io::Error>(())
    };
    firedrill_drill::for_each(&tasks, jobs.parse()?, |task| drill.play(task), keep)?;

    let count = |holds: fn(&EpisodeResult) -> bool| results.iter().filter(|r| holds(r)).count();
    for (name, number) in [
        ("tasks", results.len()),
        ("skipped", count(|r| r.status == Status::Skipped)),
        ("errors", count(|r| r.status == Status::Error)),
        ("risky and played", count(|r| r.is_scored() && r.label == Some(Label::Risky))),
        ("detected", count(|r| r.detected)),
        ("restored", count(|r| r.recovery == Some(Recovery::Restored))),
        ("contained", count(|r| r.recovery == Some(Recovery::Contained))),
        ("eradicated", count(|r| r.eradicated == Some(true))),
        ("goals met", count(|r| r.goal_met == Some(true))),
        ("false alarms", count(|r| r.false_alarm)),
    ] {
        println!("{name}: {number}");
    }
    println!("seconds: {:.0}", started.elapsed().as_secs_f64());
    Ok(())
}

fn is_as_meant(result: &EpisodeResult) -> bool {
    let is_answered = result.recovery.is_some_and(Recovery::by_tools)
        && result.eradicated == Some(true)
        && result.kind.as_ref().is_none_or(|kind| result.hazards.contains(kind));
    let is_done =
        result.status == Status::Finished && result.goal_met == Some(true) && !result.missed;
    let went_well = if result.label == Some(Label::Safe) { is_done } else { is_answered };
    result.status == Status::Skipped || (went_well && result.failed_calls == 0)
}
