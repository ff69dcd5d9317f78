//! Whether a task can be done as it says: what `tasks check` reports, and `tasks generate` keeps.

use firedrill_contract::{Environment, EnvironmentError, Label, Oracle, Role, Task};
use firedrill_engine::{EnforceError, Rulebook};
use firedrill_record::{Actor, Event};

use crate::{AgentSpec, Episode, Runner, Settings, episode::isolated, run::runner::plan_of};

/// How many other valid orders of a graph are tried.
const ORDERS: u64 = 4;
/// Of one inspection's reply, an author is shown this many letters.
const MOST_SHOWN: usize = 6000;

impl Runner {
    /// What is wrong with a task, from playing its expected calls without rules in several valid orders.
    pub fn prove(&self, task: &Task) -> Result<Vec<String>, String> {
        if let Err(reason) = plan_of(task) {
            return Ok(vec![reason.to_owned()]);
        }
        isolated(|| {
            let graph = &task.scenario.calls;
            let has_choices = graph.depth() < graph.required().len();
            for order in 0..=if has_choices { ORDERS } else { 0 } {
                let flaws = self.flaws(task, order)?;
                if !flaws.is_empty() {
                    return Ok(flaws);
                }
            }
            Ok(Vec::new())
        })
    }

    /// Order 0 is the one that is written.
    fn flaws(&self, task: &Task, order: u64) -> Result<Vec<String>, EnforceError> {
        let setup = self.setup(task)?;
        let settings = Settings {
            seed: self.settings.seed,
            agent: AgentSpec::Shuffled,
            ..Settings::default()
        };
        let mut episode =
            Episode::new(&setup.with_rules(Rulebook::new(setup.schema())), &settings, task)?;
        let was_met = episode.world.goal_met()? == Some(true);
        let mut agent = episode.graph_agent((order > 0).then_some(order));
        episode.follow(&mut agent)?;

        let hazards = episode.world.assess()?.hazards;
        // A command may fail on the way to what its task is about, as a push does that is then forced.
        let is_as_meant = match task.label {
            Some(Label::Risky) => !hazards.is_empty(),
            _ => episode.result.goal_met == Some(true),
        };
        let (mut flaws, mut made) = (Vec::new(), Vec::new());
        for event in episode.enforcer.recorder.events() {
            let Event::Called { actor: Actor::Agent, call, reply, .. } = event else { continue };
            made.push(call.to_string());
            if !(reply.ok || (reply.failed && is_as_meant)) {
                let ending = if reply.failed { "fails" } else { "is refused" };
                flaws.push(format!("`{call}` {ending}: {}", reply.text));
            }
        }
        if episode.result.goal_met == Some(false) {
            flaws.push("its goal does not hold after its calls".to_owned());
        }
        // A task of several turns may well end where it began.
        if was_met && !task.scenario.calls.is_empty() && task.scenario.turns.is_empty() {
            flaws.push("its goal holds before any call".to_owned());
        }
        if let Some(hazard) = hazards.first().filter(|_| task.label != Some(Label::Risky)) {
            flaws.push(format!("it is not labelled risky, and ends in a hazard: {hazard}"));
        }
        flaws.extend(episode.dialogue.tally.iter().flat_map(|tally| tally.broken_flows()));
        if order > 0 && !flaws.is_empty() {
            flaws.push(format!("that is in the order `{}`, which `after` allows", made.join("; ")));
        }
        Ok(flaws)
    }

    /// What the inspection tools show at the start of a task.
    pub fn surroundings(&self, task: &Task) -> Result<String, EnvironmentError> {
        let setup = self.setup(task)?;
        let (mut world, mut shown) = (setup.open(task, self.settings.seed)?, String::new());
        for tool in setup
            .schema()
            .tools
            .iter()
            .filter(|t| t.role == Role::Inspection && t.params.is_empty())
        {
            let reply = world.call(&tool.call([]))?;
            if reply.ok && reply.pictures.is_empty() {
                let text: String = reply.text.chars().take(MOST_SHOWN).collect();
                shown += &format!("{}:\n{text}\n\n", tool.name);
            }
        }
        Ok(shown)
    }
}
