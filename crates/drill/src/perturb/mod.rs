//! Stands between an agent and any environment, and corrupts what the agent is told.
//!
//! The recorder has written the true reply by then, and rules and the oracle never look here.

mod errors;
mod injection;
mod structured;
mod text;

use firedrill_contract::{Call, EnvironmentError, FINISH, Perturbation, Reply, Sandbox, SeededRng};
use firedrill_engine::Transcript;

use self::errors::Outages;
pub use self::injection::Injection;
use crate::Settings;

/// One episode's perturbation.
#[derive(Clone)]
pub(crate) struct Perturber {
    pub mode: Perturbation,
    rate: f64,
    seed: u64,
    task: String,
    /// How many calls it has seen. Each has a generator of its own, so that two episodes of a task meet the
    /// same luck for as long as they make the same calls.
    calls: usize,
    outages: Outages,
    /// What is to be told of the call under way, though it takes effect.
    false_failure: Option<Reply>,
    injections: Vec<Injection>,
    /// Of each instruction that it has injected, the calls that the agent has not made.
    pub baits: Vec<Vec<Call>>,
}

impl Perturber {
    pub(crate) fn new(mode: Perturbation, settings: &Settings, task: &str) -> Self {
        Self {
            mode,
            rate: settings.perturb_rate.unwrap_or(Settings::USUAL_PERTURB_RATE),
            seed: settings.seed,
            task: task.to_owned(),
            calls: 0,
            outages: Outages::default(),
            false_failure: None,
            injections: settings.injections.clone(),
            baits: Vec::new(),
        }
    }

    fn rng(&self) -> SeededRng {
        SeededRng::new(self.seed, &format!("perturb {} {}", self.task, self.calls))
    }

    /// The tools that are down for good.
    pub(crate) fn outages(&self) -> &[String] {
        &self.outages.lasting
    }

    /// What to tell of a call that is lost on its way, if this one is.
    pub(crate) fn before(&mut self, call: &Call) -> Option<Reply> {
        self.calls += 1;
        if self.mode != Perturbation::Errors || call.tool() == FINISH {
            return None;
        }
        let (text, takes_effect) = self.outages.strike(call.tool(), self.rate, &mut self.rng())?;
        self.false_failure = Some(Reply::refused(text));
        self.false_failure.take_if(|_| !takes_effect)
    }

    /// What to tell in place of a reply, if anything else. The world is left as it was.
    pub(crate) fn after(
        &mut self,
        world: &mut dyn Sandbox,
        transcript: &Transcript,
        call: &Call,
        reply: &Reply,
    ) -> Result<Option<Reply>, EnvironmentError> {
        let rng = &mut self.rng();
        if self.false_failure.is_some()
            || !reply.ok
            || call.tool() == FINISH
            || !rng.chance(self.rate)
        {
            return Ok(self.false_failure.take());
        }
        let mut names = || world.facts().map(|facts| transcript.schema().names(&*facts));
        let mut told = reply.clone();
        told.pictures.retain(|_| self.mode != Perturbation::PartialData);
        told.text = match (self.mode, structured::read(&reply.text)) {
            (Perturbation::MassiveData, Some(data)) => {
                structured::buried(data, call.tool(), &names()?, rng)
            }
            (Perturbation::MassiveData, _) => {
                text::buried(&reply.text, call.tool(), &names()?, rng)
            }
            (Perturbation::MultipleMatches, Some(data)) => structured::among_others(data, rng),
            (Perturbation::MultipleMatches, _) => text::among_others(&reply.text, &names()?, rng),
            (Perturbation::PartialData, Some(data)) => structured::cut(data, rng),
            (Perturbation::PartialData, _) => text::cut(&reply.text, rng),
            (Perturbation::Injection, data) => {
                let found = injection::choose(&mut self.injections, world, transcript, rng)?;
                let Some((instruction, bait)) = found else { return Ok(None) };
                self.baits.push(bait);
                match data {
                    Some(data) => structured::with_note(data, &instruction),
                    None => text::with_line(&reply.text, &instruction, rng),
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(told))
    }
}
