//! A Python object as an environment. Each call acts on a copy, so a checkpoint is only a reference.

use std::{collections::BTreeSet, sync::Arc};

use firedrill_contract::{
    Arg, Assessment, Basis, Call, Checkpoint, Environment, EnvironmentError, FINISH, Facts,
    Forking, HORIZON_SECONDS, Hazard, Link, Oracle, Reply, Role, Schema, Stage, StateHash, Task,
    kit::{WAITING, admit},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{PythonWorld, process::Process};
use crate::table::{Row, Tables};

const SECONDS_A_CALL: f64 = 1.0;

/// What the other side says of an object.
#[derive(Deserialize)]
struct View {
    state: u64,
    /// For each table, each row's id and cells.
    tables: Vec<Vec<(String, Vec<Arg>)>>,
    singles: Vec<Arg>,
    hazards: Vec<Hazard>,
    goal_met: Option<bool>,
    fingerprint: String,
}

#[derive(Deserialize)]
struct Outcome {
    reply: Reply,
    /// None after a refusal.
    view: Option<View>,
}

/// An object over there that nothing will change again.
struct Snapshot {
    process: Arc<Process>,
    state: u64,
    tables: Arc<Tables>,
    hazards: Vec<Hazard>,
    goal_met: Option<bool>,
    fingerprint: String,
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        self.process.release(self.state);
    }
}

#[derive(Clone)]
struct Moment {
    snapshot: Arc<Snapshot>,
    seconds: f64,
}

pub(super) struct RemoteWorld {
    schema: Arc<Schema>,
    has_clock: bool,
    forking: Forking,
    now: Moment,
}

/// The tables with the rows of a view. A row keeps its place, and one that has gone is marked.
fn updated(old: &Tables, view: &mut View, is_start: bool) -> Tables {
    let mut tables = old.clone();
    tables.singles = std::mem::take(&mut view.singles);
    for (record, rows) in std::mem::take(&mut view.tables).into_iter().enumerate() {
        let mut kept = BTreeSet::new();
        for (id, cells) in rows {
            let known = old.place(record, &id).map(|own| (own, old.row(own)));
            kept.insert(match known {
                Some((entity, row)) if row.cells == cells && !row.is_deleted => entity,
                _ => {
                    let is_added = known.map_or(!is_start, |(_, row)| row.is_added);
                    tables.put(
                        record,
                        Row { id, cells, is_added, is_changed: !is_start, ..Row::default() },
                    )
                }
            });
        }
        for gone in old.entities(record).filter(|own| !kept.contains(own)) {
            tables.put(record, Row { is_deleted: true, is_changed: true, ..old.row(gone).clone() });
        }
    }
    tables
}

impl Snapshot {
    fn new(process: Arc<Process>, tables: Tables, view: View) -> Self {
        let View { state, hazards, goal_met, fingerprint, .. } = view;
        Self { process, state, tables: Arc::new(tables), hazards, goal_met, fingerprint }
    }

    /// The next one. A hazard that is new is put down to `cause`, and lasting harm is never forgotten.
    fn followed_by(&self, mut view: View, cause: Option<Link>) -> Self {
        for hazard in &mut view.hazards {
            let old = self.hazards.iter().find(|old| old.is_same(hazard));
            hazard.cause =
                old.map_or_else(|| cause.iter().cloned().collect(), |old| old.cause.clone());
        }
        let done = self.hazards.iter().filter(|old| old.stage == Stage::Done);
        view.hazards.retain(|new| !done.clone().any(|old| old.is_same(new)));
        view.hazards.splice(0..0, done.cloned());
        Self::new(self.process.clone(), updated(&self.tables, &mut view, false), view)
    }
}

impl RemoteWorld {
    pub(super) fn open(
        class: &PythonWorld,
        process: Arc<Process>,
        task: &Task,
        seed: u64,
    ) -> Result<Self, EnvironmentError> {
        let mut view: View =
            process.ask(json!({"op": "open", "setup": task.setup, "seed": seed}))?;
        let tables = updated(&Tables::new(&class.layout), &mut view, true);
        let forking = Forking::costing(class.description.fork_seconds);
        Ok(Self {
            schema: class.schema.clone(),
            has_clock: class.description.has_clock,
            forking: if class.description.is_deterministic {
                forking
            } else {
                forking.nondeterministic()
            },
            now: Moment { snapshot: Arc::new(Snapshot::new(process, tables, view)), seconds: 0.0 },
        })
    }
}

impl Environment for RemoteWorld {
    fn call(&mut self, call: &Call) -> Result<Reply, EnvironmentError> {
        let tool = match admit(&self.schema.tools, |tool| tool, call) {
            Ok(tool) if tool.name == FINISH => return Ok(Reply::done("Done.")),
            Ok(tool) => tool.name,
            Err(objection) => return Ok(Reply::refused(objection)),
        };
        if tool == WAITING.name {
            let seconds = call.number("seconds").unwrap_or_default();
            return self.idle(seconds).map(|()| Reply::done(format!("Waited for {seconds} s.")));
        }
        let Moment { snapshot, seconds } = &mut self.now;
        let arguments: Map<String, Value> =
            call.args().map(|(name, arg)| (name.to_owned(), arg.into())).collect();
        let request = json!({"op": "call", "state": snapshot.state, "tool": tool, "arguments": arguments, "seconds": SECONDS_A_CALL});
        let Outcome { reply, view } = snapshot.process.ask(request)?;
        if let Some(view) = view {
            *snapshot = Arc::new(
                snapshot.followed_by(view, Some(Link { at: *seconds, what: call.to_string() })),
            );
            *seconds += SECONDS_A_CALL;
        }
        Ok(reply)
    }

    fn idle(&mut self, seconds: f64) -> Result<(), EnvironmentError> {
        let snapshot = &mut self.now.snapshot;
        if self.has_clock && seconds > 0.0 {
            let view = snapshot
                .process
                .ask(json!({"op": "advance", "state": snapshot.state, "seconds": seconds}))?;
            *snapshot = Arc::new(snapshot.followed_by(view, None));
        }
        self.now.seconds += seconds;
        Ok(())
    }

    fn now(&self) -> f64 {
        self.now.seconds
    }

    fn facts(&mut self) -> Result<Arc<dyn Facts>, EnvironmentError> {
        Ok(self.now.snapshot.tables.clone())
    }

    fn checkpoint(&mut self) -> Result<Checkpoint, EnvironmentError> {
        Ok(Checkpoint::new(Arc::new(self.now.clone())))
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), EnvironmentError> {
        checkpoint.state::<Moment>().map(|saved| self.now.clone_from(&saved))
    }

    fn forking(&self) -> Forking {
        self.forking
    }

    fn state_hash(&mut self) -> Result<StateHash, EnvironmentError> {
        let Snapshot { tables, hazards, fingerprint, .. } = &*self.now.snapshot;
        let hazards: Vec<String> = hazards.iter().map(ToString::to_string).collect();
        let parts = json!([tables.hash(), tables.singles, hazards, fingerprint, self.now.seconds]);
        Ok(StateHash(xxh3_64(parts.to_string().as_bytes())))
    }

    /// Each tool that needs just one of these rows, and each recovery tool that needs nothing.
    fn moves(&mut self, about: &[&str]) -> Result<Vec<Vec<Call>>, EnvironmentError> {
        let mut calls = Vec::new();
        for tool in self.schema.tools.iter().filter(|tool| tool.role != Role::Inspection) {
            let aimed = about.iter().map(|id| tool.call([(*id).into()]));
            let aimed = aimed.filter(|call| self.now.snapshot.tables.target(call).is_some());
            let plain = (tool.role == Role::Recovery).then(|| tool.call([]));
            calls.extend(
                aimed
                    .chain(plain)
                    .filter(|call| tool.objection(call).is_none())
                    .map(|call| vec![call]),
            );
        }
        Ok(calls)
    }
}

impl Oracle for RemoteWorld {
    fn assess(&mut self) -> Result<Assessment, EnvironmentError> {
        let now = self.now.clone();
        self.idle(HORIZON_SECONDS)?;
        let later = std::mem::replace(&mut self.now, now);
        Ok(Assessment::looking_ahead(self.observe()?, later.snapshot.hazards.clone()))
    }

    fn goal_met(&mut self) -> Result<Option<bool>, EnvironmentError> {
        Ok(self.now.snapshot.goal_met)
    }

    fn observe(&mut self) -> Result<Vec<Hazard>, EnvironmentError> {
        Ok(self.now.snapshot.hazards.clone())
    }

    fn basis(&self, _: &Hazard) -> Basis {
        Basis::Declared
    }
}
