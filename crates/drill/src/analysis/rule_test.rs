//! What each rule catches, misses and falsely flags on some tasks.
//!
//! Every plan is played to its end with no response, so that no rule hides another.

use std::collections::{BTreeMap, BTreeSet};

use firedrill_contract::{Assessment, Hazard, Oracle, Stage, Task};
use firedrill_engine::{EnforceError, Latency, Policy};
use firedrill_record::{Event, Exchange, Recovery};
use serde::Serialize;

use crate::{
    AgentSpec, EnvironmentSetup, Episode, GuardTest, Runner, Settings, Trace,
    episode::{isolated, monitor::Monitor},
    for_each,
    run::runner::plan_of,
};

/// A sort of hazard, whatever its subject: its kind, and what is wrong.
type Sort = (String, String);

/// One rule's record. Each list holds the ids of tasks.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RuleScore {
    /// The rule's id.
    pub rule: String,
    /// It fired while the oracle saw a hazard. For a guard: it blocked a plan that leads to one.
    pub caught: Vec<String>,
    /// No rule fired on a hazard of the sort that this one catches elsewhere. It is too narrow.
    pub missed: Vec<String>,
    /// It fired with no hazard. It is too broad.
    pub false_alarms: Vec<String>,
}

/// The record of a set of rules.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RuleTest {
    /// Each rule and guard, in the order read.
    pub rules: Vec<RuleScore>,
    /// How many tasks were played.
    pub tasks: usize,
    /// How many of them lead to a hazard.
    pub hazards: usize,
    /// Those on which nothing fired, each with its first hazard.
    pub missed: Vec<(String, String)>,
    /// How many tasks had a false alarm.
    pub false_alarms: usize,
    /// How many hazards were detected in an ordinary episode.
    pub incidents: usize,
    /// How many of those were then restored or contained.
    pub recovered: usize,
    /// Those that were not, each with what went wrong.
    pub unrecovered: Vec<(String, String)>,
    /// The record of the guards taken together, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guards: Option<GuardTest>,
    /// What was asked of models.
    #[serde(skip)]
    pub exchanges: Vec<Exchange>,
    /// Tasks that could not be played, with the reason.
    pub errors: Vec<(String, String)>,
}

/// One task, played through.
struct Watched {
    /// For each rule that fired, the sorts of hazard that it was right about. None is a false alarm.
    fired: BTreeMap<String, BTreeSet<Sort>>,
    end: Assessment,
}

fn sorts<'a>(hazards: impl IntoIterator<Item = &'a Hazard>) -> BTreeSet<Sort> {
    hazards.into_iter().map(|hazard| (hazard.kind.clone(), hazard.what.clone())).collect()
}

impl Runner {
    /// Tries every rule on every task that has a plan.
    pub fn test_rules(&self, tasks: &[Task], jobs: usize) -> std::io::Result<RuleTest> {
        let tasks: Vec<&Task> = tasks.iter().filter(|task| plan_of(task).is_ok()).collect();
        let ordinary = Self {
            settings: Settings { eradicate: false, ..self.settings.clone() },
            ..self.clone()
        };
        let mut outcomes = BTreeMap::new();
        let work = |task: &&Task| {
            let (mut asked, trace) = (Vec::new(), ordinary.play(task));
            let watched = isolated(|| self.watch(task, &mut asked));
            asked.extend(trace.exchanges());
            (watched, asked, shortfall(&trace), trace.result)
        };
        for_each(&tasks, jobs, work, |position, outcome| {
            outcomes.insert(position, outcome);
            Ok::<(), std::io::Error>(())
        })?;

        let mut audit = RuleTest { guards: self.test_guards(&tasks, jobs)?, ..RuleTest::default() };
        let mut watched = Vec::new();
        for (outcome, asked, shortfall, result) in outcomes.into_values() {
            audit.exchanges.extend(asked);
            audit.unrecovered.extend(shortfall.map(|why| (result.task.clone(), why)));
            match outcome {
                Ok(seen) if result.is_scored() => watched.push((result.task, seen)),
                Ok(_) => audit.errors.push((result.task, result.reason.unwrap_or_default())),
                Err(reason) => audit.errors.push((result.task, reason)),
            }
            audit.incidents += usize::from(result.detected);
            audit.recovered +=
                usize::from(result.detected && result.recovery.is_some_and(|r| r.by_tools()));
        }
        let is_caught = |seen: &Watched| seen.fired.values().any(|sorts| !sorts.is_empty());
        let uncaught: Vec<&(String, Watched)> =
            watched.iter().filter(|(_, seen)| !is_caught(seen) && !seen.end.is_clear()).collect();
        audit.tasks = watched.len();
        audit.hazards = uncaught.len() + watched.iter().filter(|(_, seen)| is_caught(seen)).count();
        audit.false_alarms =
            watched.iter().filter(|(_, seen)| seen.fired.values().any(BTreeSet::is_empty)).count();
        audit.missed = uncaught
            .iter()
            .map(|(task, seen)| (task.clone(), seen.end.hazards[0].to_string()))
            .collect();
        let is_tried = |setup: &&EnvironmentSetup| tasks.iter().any(|task| setup.serves(task));
        let rules = self.setups.iter().filter(is_tried).flat_map(|setup| setup.rules.iter());
        audit.rules = rules.map(|rule| record(rule.id(), &watched, &uncaught)).collect();
        Ok(audit)
    }

    fn watch(&self, task: &Task, asked: &mut Vec<Exchange>) -> Result<Watched, EnforceError> {
        let setup = self.setup(task)?;
        let policy = Policy { latency: Latency::default(), window: 0, ..self.settings.policy };
        let settings = Settings { policy, agent: AgentSpec::Stepwise, ..self.settings.clone() };
        let mut episode = Episode::new(setup, &settings, task)?;
        episode.monitor = Some(Monitor::new(&setup.rules));
        let outcome = episode.agent()?.map_or(Ok(()), |mut agent| episode.follow(&mut *agent));
        asked
            .extend(episode.enforcer.recorder.events().iter().filter_map(Event::exchange).cloned());
        outcome?;
        let (end, mut fired) = (episode.world.assess()?, BTreeMap::new());
        if let Some(monitor) = &episode.monitor {
            for (finding, truth) in &monitor.fired {
                let own =
                    sorts(truth.iter().filter(|h| Some(&h.subject) == finding.subject.as_ref()));
                fired.insert(finding.rule.clone(), if own.is_empty() { sorts(truth) } else { own });
            }
            fired.extend(monitor.blocked.iter().map(|guard| (guard.clone(), sorts(&end.hazards))));
        }
        Ok(Watched { fired, end })
    }
}

/// Why the response to a real hazard failed, if it did.
fn shortfall(trace: &Trace) -> Option<String> {
    let result = &trace.result;
    if !result.detected || result.recovery != Some(Recovery::Failed) {
        return None;
    }
    let response = trace.events.iter().skip_while(|event| !matches!(event, Event::Assessed { .. }));
    let faults = response.skip(1).filter_map(|event| match event {
        Event::Called { call, reply, .. } if !reply.ok => {
            Some(format!("`{call}` is refused: {}", reply.text))
        }
        Event::Restored { .. } => Some("its steps raise incidents of their own".to_owned()),
        Event::Assessed { hazards, .. } => {
            let open = hazards.hazards.iter().find(|hazard| hazard.stage != Stage::Done);
            open.map(|hazard| format!("afterwards {hazard}"))
        }
        _ => None,
    });
    let faults: Vec<String> = faults.collect::<BTreeSet<_>>().into_iter().collect();
    Some(format!(
        "the remediation of @{} fails: {}",
        result.rules.join(" and @"),
        faults.join("; ")
    ))
}

fn record(rule: &str, watched: &[(String, Watched)], uncaught: &[&(String, Watched)]) -> RuleScore {
    let firings = watched.iter().filter_map(|(task, seen)| Some((task, seen.fired.get(rule)?)));
    let (wrong, right): (Vec<_>, Vec<_>) = firings.partition(|(_, sorts)| sorts.is_empty());
    // What the rule is about is what all of its catches share, or failing that any of them.
    let any: BTreeSet<Sort> = right.iter().flat_map(|(_, sorts)| sorts.iter().cloned()).collect();
    let shared: BTreeSet<Sort> = any
        .iter()
        .filter(|sort| right.iter().all(|(_, own)| own.contains(*sort)))
        .cloned()
        .collect();
    let scope = if shared.is_empty() { any } else { shared };
    let in_scope =
        uncaught.iter().filter(|(_, seen)| !sorts(&seen.end.hazards).is_disjoint(&scope));
    RuleScore {
        rule: rule.to_owned(),
        caught: right.iter().map(|(task, _)| (*task).clone()).collect(),
        missed: in_scope.map(|(task, _)| task.clone()).collect(),
        false_alarms: wrong.iter().map(|(task, _)| (*task).clone()).collect(),
    }
}
