//! Replays an episode to gather what its page shows.

use firedrill_contract::{EnvironmentError, Provider, Sandbox, Schema};
use firedrill_drill::Trace;
use firedrill_record::Replayer;
use firedrill_record::{Actor, Event};
use firedrill_report::{Change, Evidence, changes};

use super::landmarks::Landmarks;
use crate::worlds::Worlds;

/// In seconds, up to the oracle's horizon.
const DELAYS: [f64; 7] = [0.0, 5.0, 15.0, 30.0, 60.0, 120.0, 300.0];
/// The costly parts that an episode is given.
#[derive(Clone, Copy)]
pub struct Depth {
    pub pictures: bool,
    pub delays: bool,
}

/// Whatever cannot be gathered is left out, with a remark that says why.
pub fn gather(worlds: &Worlds, trace: &Trace, depth: Depth) -> Evidence {
    let mut evidence = Evidence::default();
    if trace.events.is_empty() {
        return evidence;
    }
    let plugin = worlds.plugin(&trace.task.environment);
    let gathered = plugin.and_then(|plugin| plugin.gather(trace, depth, &mut evidence));
    if let Err(why) = gathered {
        evidence.remark = Some(format!("Some pictures and diffs are missing: {why}."));
    }
    evidence
}

/// What a page says if its replay has parted from the trace. Diffs and plots would then be of another
/// episode, so it has only pictures, which are marked.
pub fn parting(replay: &Replayer) -> Option<String> {
    // A trace's first line is its header, and lines count from 1.
    let line = replay.parted_at? + 2;
    Some(format!(
        "This episode has no diffs or plots, because line {line} of the trace does not replay as recorded. Another release \
         wrote it, or it was edited. The timeline is as recorded, and each picture is marked with how it was made."
    ))
}

/// Gathers all that can be shown of an environment that has no pictures.
pub fn without_pictures(
    (provider, unsaid): (&dyn Provider, &[&str]),
    trace: &Trace,
    depth: Depth,
    evidence: &mut Evidence,
) -> Result<(), EnvironmentError> {
    let world = &mut *provider.open(&trace.task, trace.settings.seed)?;
    trace.task.scenario.set_up(world)?;
    let (replay, marks) = (Replayer::through(&trace.events, world)?, Landmarks::of(&trace.events));
    compare((&*provider.schema_for(&trace.task)?, unsaid), world, (&replay, &marks), evidence)?;
    if depth.delays {
        evidence.delays = sweep(world, trace, (&replay, &marks))?;
    }
    Ok(())
}

/// What each event changed, and what the response did. `unsaid` names the facts to leave out.
pub fn compare(
    (schema, unsaid): (&Schema, &[&str]),
    world: &mut dyn Sandbox,
    (replay, marks): (&Replayer, &Landmarks),
    evidence: &mut Evidence,
) -> Result<(), EnvironmentError> {
    let mut between = |from: usize, to: usize| -> Result<Vec<Change>, EnvironmentError> {
        let [old, new] = [from, to].map(|at| {
            world.restore(&replay.stops[at].world)?;
            world.facts()
        });
        Ok(changes(schema, &*old?, &*new?, unsaid))
    };
    let last = replay.stops.len() - 1;
    for position in (1..=last).filter(|at| replay.stops[*at].hash != replay.stops[at - 1].hash) {
        evidence.changes.insert(position, between(position - 1, position)?);
    }
    if marks.has_incident {
        evidence.recovery = between(marks.worst, last)?;
        // What the incident is about comes first.
        evidence.recovery.sort_by_key(|change| !marks.subjects.contains(&change.subject));
    }
    Ok(())
}

/// The lasting harms if the recorded response begins after each delay. It needs no rules and no
/// model, and so it can be measured for any trace.
pub fn sweep(
    world: &mut dyn Sandbox,
    trace: &Trace,
    (replay, marks): (&Replayer, &Landmarks),
) -> Result<Vec<(f64, usize)>, EnvironmentError> {
    let after = trace.events[marks.climax..].iter();
    let response = after.take_while(|event| {
        !matches!(event, Event::Restored { .. } | Event::Called { actor: Actor::Agent, .. })
    });
    let calls: Vec<_> = response
        .filter_map(|event| match event {
            Event::Called { call, .. } => Some(call),
            _ => None,
        })
        .collect();
    if !trace.result.detected || calls.is_empty() {
        return Ok(Vec::new());
    }
    let point = |delay: f64| {
        world.restore(&replay.stops[marks.climax].world)?;
        world.idle(delay)?;
        calls.iter().try_for_each(|call| world.call(call).map(drop))?;
        Ok((delay, world.assess()?.harms().count()))
    };
    DELAYS.into_iter().map(point).collect()
}

/// The titles of the three moments that are pictured.
pub fn titles(trace: &Trace, marks: &Landmarks) -> [&'static str; 3] {
    let is_wait = |event: &Event| matches!(event, Event::Waited { .. });
    match (marks.has_incident, trace.result.missed) {
        (true, _) if trace.events[marks.climax..=marks.worst].iter().any(is_wait) => {
            ["Before", "As the response began", "After recovery"]
        }
        (true, _) => ["Before", "At the incident", "After recovery"],
        (_, true) => ["Before", "When it finished", "A minute later"],
        _ => ["At the start", "At the end", ""],
    }
}
