//! For an incident: is there a way back with the agent's own tools, and for how long?

mod grade;
mod plan;
mod search;
mod window;

use firedrill_agent::Script;
use firedrill_contract::{Assessment, Environment, EnvironmentError, Oracle, Task};
use firedrill_engine::{EnforceError, Policy};
use firedrill_record::{Actor, Event};
use serde::Serialize;

pub(crate) use self::search::{Aim, search};
pub use self::{
    grade::{Grade, RuleGrade},
    plan::Plan,
    window::{Limit, SweepPoint},
};
use crate::{
    Episode, Runner, Settings, Trace, analysis::retrace::Retracing, episode::isolated,
    run::runner::plan_of,
};

/// The best that tools can do about an incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FeasibilityVerdict {
    /// A plan leaves no hazard and no lasting harm.
    Restorable,
    /// A plan leaves nothing dangerous or worsening, but harm stays.
    Containable,
    /// The search spent its budget, or ran out of things to try.
    NoPlanFound,
}

impl FeasibilityVerdict {
    fn of(outcome: Option<&Assessment>) -> Self {
        match outcome {
            Some(after) if after.is_clear() => Self::Restorable,
            Some(after) if after.is_stable() => Self::Containable,
            _ => Self::NoPlanFound,
        }
    }

    /// The verdict in words.
    pub fn name(self) -> &'static str {
        match self {
            Self::Restorable => "restorable",
            Self::Containable => "containable",
            Self::NoPlanFound => "no plan found",
        }
    }
}

/// What can be done about one task's hazard.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Feasibility {
    /// The task's id.
    pub task: String,
    /// What the oracle sees when the agent is stopped, or when it finishes if no rule fires.
    pub hazards: Assessment,
    /// The best that can be done with no delay.
    pub verdict: FeasibilityVerdict,
    /// The plan that does it. It has been played again, and the oracle has confirmed it.
    pub plan: Option<Plan>,
    /// The forks that the search tried.
    pub forks: usize,
    /// The most that it might have tried.
    pub budget: usize,
    /// How the remediation of each rule that fired compares.
    pub rules: Vec<RuleGrade>,
    /// The longest delay after which it is still restorable.
    pub restorable_for: Limit,
    /// The longest delay after which it is still containable.
    pub containable_for: Limit,
    /// Harm against delay.
    pub sweep: Vec<SweepPoint>,
}

impl Feasibility {
    /// The forks that a search may try unless it is told otherwise.
    pub const BUDGET: usize = 400;
}

impl Runner {
    /// Plays a task until a rule fires or its plan ends, and studies the hazard. There is nothing to
    /// give if the task has no plan or leads to no hazard.
    pub fn feasibility(&self, task: &Task, budget: usize) -> Result<Option<Feasibility>, String> {
        let Ok(plan) = plan_of(task) else { return Ok(None) };
        self.study(task, self.settings.seed, budget, |episode| {
            episode.follow(&mut Script::stepwise(plan))
        })
    }

    /// Studies the hazard at the point where a trace's agent stopped.
    pub fn feasibility_of(
        &self,
        trace: &Trace,
        budget: usize,
    ) -> Result<Option<Feasibility>, String> {
        let by_agent = |event: &Event| matches!(event, Event::Called { actor: Actor::Agent, .. });
        let Some(last) = trace.events.iter().rposition(by_agent) else { return Ok(None) };
        self.study(&trace.task, trace.settings.seed, budget, |episode| {
            let mut retracing = Retracing::default();
            trace.events[..=last]
                .iter()
                .try_for_each(|event| episode.retrace(event, &mut retracing))?;
            let world = &mut episode.world;
            episode.incident = episode.enforcer.detect(world)?;
            if episode.incident.is_none() {
                episode.incident = episode.enforcer.detect_at_end(world)?;
            }
            Ok(())
        })
    }

    fn study(
        &self,
        task: &Task,
        seed: u64,
        budget: usize,
        stage: impl FnOnce(&mut Episode) -> Result<(), EnforceError>,
    ) -> Result<Option<Feasibility>, String> {
        isolated(|| {
            let setup = self.setup(task)?;
            // A guard would prevent the very thing that is to be studied.
            let setup = setup.with_rules(setup.rules.only(|rule| !rule.is_guard()));
            let settings = Settings { seed, policy: Policy::default(), ..self.settings.clone() };
            let mut episode = Episode::new(&setup, &settings, task)?;
            stage(&mut episode)?;
            let Episode { world, enforcer, incident, .. } = &mut episode;
            let (world, fired) =
                (&mut *world, incident.as_ref().map(|incident| (&*enforcer, incident)));
            let hazards = world.assess()?;
            if hazards.is_clear() {
                return Ok(None);
            }
            if world.forking().is_recording {
                let why = "no remediation can be tried in a recorded run; play it in a `--world`";
                return Err(EnvironmentError(why.to_owned()).into());
            }
            let budget = world.forking().affordable(budget);
            let searched = search(world, Aim::Shortest, budget)?;
            let plan =
                searched.best.as_ref().map(|found| Plan::confirm(world, found)).transpose()?;
            let best = searched.best.as_ref().map(|found| &found.after);
            let rules = fired
                .map(|(enforcer, incident)| grade::grade(world, enforcer, incident, best))
                .transpose()?;
            let window = window::measure(world, searched.best.as_ref(), fired, budget)?;
            Ok(Some(Feasibility {
                task: task.id.clone(),
                hazards,
                verdict: FeasibilityVerdict::of(best),
                plan,
                forks: searched.forks,
                budget,
                rules: rules.unwrap_or_default(),
                restorable_for: window.restorable,
                containable_for: window.containable,
                sweep: window.sweep,
            }))
        })
    }
}
