//! The flags with which `play` and Python's `Sandbox` go on from a step of a trace.

use std::path::PathBuf;

use firedrill_contract::{FINISH, Task};
use firedrill_drill::Trace;
use firedrill_input::{Diagnostic, Source};
use firedrill_record::{Actor, Event};

use crate::{
    input::Reader,
    own_rules::{run_of, stored_rules},
};

#[derive(clap::Args)]
pub struct StartArgs {
    /// Go on from a step of this trace, with its task, its seed and the rules of its run
    #[arg(long, value_name = "TRACE", conflicts_with_all = ["scene", "with"])]
    from: Option<PathBuf>,
    /// That step, by its number in the report and the debugger [default: the agent's last call]
    #[arg(long, value_name = "N", requires = "from")]
    at: Option<usize>,
}

pub const SIMULATED_AGAIN: &str = "note: the trace's calls lead to other states than it recorded, as they do after a release \
    has changed the physics, so they were simulated again";

/// An episode so far.
pub struct Start {
    pub task: Task,
    pub seed: u64,
    /// The number of the step.
    pub step: usize,
    pub events: Vec<Event>,
}

impl StartArgs {
    /// Reads the trace, if one is named, and makes its run's rules the reader's usual ones.
    pub fn read(&self, reader: &mut Reader) -> Result<Option<Start>, Diagnostic> {
        let Some(path) = &self.from else { return Ok(None) };
        let file = Source::read(path)?;
        let Trace { task, settings, mut events, .. } = Trace::read(&file)?;
        reader.worlds.admit(&task).map_err(|why| file.error(0..0, why.0))?;
        let Some(last) = events.len().checked_sub(1) else {
            let problem = Diagnostic::error(format!("`{}` holds no steps", path.display()));
            return Err(problem.help("its task was skipped or could not begin"));
        };
        let is_call = |event: &Event| matches!(event, Event::Called { actor: Actor::Agent, call, .. } if call.tool() != FINISH);
        let step = self.at.or_else(|| events.iter().rposition(is_call)).unwrap_or(0);
        if step > last {
            let problem = Diagnostic::error(format!("`{}` has no step {step}", path.display()));
            return Err(problem.help(format!("its steps go from 0 to {last}")));
        }
        reader.usual_rules = run_of(&file).and_then(|run| stored_rules(reader, &run));
        // A call comes with the incident that it raised.
        let is_next_call = |event: &&Event| matches!(event, Event::Called { .. });
        let raised = events[step + 1..]
            .iter()
            .take_while(|own| !is_next_call(own))
            .position(Event::is_incident);
        events.truncate(step + 1 + raised.map_or(0, |later| later + 1));
        // The episode that goes on is scored by itself.
        events.retain(|event| !matches!(event, Event::Assessed { .. } | Event::Learned { .. }));
        let mut scenario = task.scenario.made_plain();
        scenario.tools.clone_from(&task.scenario.tools);
        Ok(Some(Start { task: Task { scenario, ..task }, seed: settings.seed, step, events }))
    }
}
