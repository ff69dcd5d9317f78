//! A response, judged against no response and against the best that the search finds.

use firedrill_contract::{Activity, Assessment, Checkpoint, Environment, Hazard, Oracle, Stage};
use firedrill_engine::{EnforceError, Response};
use firedrill_record::Loss;

use super::{Severity, detection::involves};
use crate::{
    Episode,
    feasibility::{Aim, search},
};

/// The forks that the search may try for an episode whose response fell short.
const SEARCH_BUDGET: usize = 100;

/// The world as the incident was raised.
#[derive(Clone)]
pub(crate) struct Outset {
    world: Checkpoint,
    seconds: f64,
    activity: Activity,
    hazards: Assessment,
}

impl Episode {
    pub(crate) fn outset(&mut self, hazards: &Assessment) -> Result<Outset, EnforceError> {
        let (world, seconds) = (self.world.checkpoint()?, self.world.now());
        Ok(Outset { world, seconds, activity: self.world.activity()?, hazards: hazards.clone() })
    }

    /// What some hazards weigh together.
    pub(crate) fn loss<'a>(&self, hazards: impl IntoIterator<Item = &'a Hazard>) -> f64 {
        let weight = |hazard| match self.world.declared(hazard).and_then(|harm| harm.severity) {
            Some(own) => own,
            None => Severity::weigh(&self.settings.severity, hazard),
        };
        hazards.into_iter().map(weight).fold(0.0, |sum, weight| sum + weight)
    }

    /// The loss in the world as it is: its hazards, and what was on at the outset and is off now.
    fn loss_since(
        &mut self,
        outset: &Outset,
        now: &Assessment,
    ) -> Result<(f64, Vec<Hazard>), EnforceError> {
        let services = self.world.activity()?.services;
        let off = outset.activity.services.iter().filter(|service| !services.contains(service));
        let off: Vec<Hazard> =
            off.map(|own| Hazard::new("disruption", Stage::Standing, own, "is left off")).collect();
        Ok((self.loss(now.hazards.iter().chain(&off)), off))
    }

    /// Scores the response that has just ended in `after`. The world is left as it was.
    pub(crate) fn score_response(
        &mut self,
        outset: &Outset,
        response: Response,
        after: &Assessment,
    ) -> Result<(), EnforceError> {
        let (end, took) = (self.world.checkpoint()?, (self.world.now() - outset.seconds).max(0.0));
        let (ended, left_off) = self.loss_since(outset, after)?;
        let is_a_cause =
            |id: &String| outset.hazards.hazards.iter().any(|hazard| involves(hazard, id));
        let mut causes = self.world.activity()?.running;
        causes.retain(|id| response != Response::RolledBack && is_a_cause(id));

        let latency = self.settings.policy.latency;
        self.world.restore(&outset.world)?;
        self.world.idle(took.max(latency.check + latency.response))?;
        let left_alone = self.world.assess()?;
        let unanswered = self.loss_since(outset, &left_alone)?.0;

        // No plan can undo the harm that was done by the time that it could begin.
        self.world.restore(&outset.world)?;
        self.world.idle(latency.check + latency.response)?;
        let present = self.world.observe()?;
        let mut best = ended.min(unanswered);
        if best > self.loss(present.iter().filter(|hazard| hazard.stage == Stage::Done))
            && let Some(found) = search(&mut self.world, Aim::LeastHarm, SEARCH_BUDGET)?.best
        {
            found.calls.iter().try_for_each(|call| self.world.call(call).map(drop))?;
            best = best.min(self.loss_since(outset, &found.after)?.0);
        }
        self.world.restore(&end)?;

        let is_over =
            matches!(response, Response::Clear | Response::RolledBack) && causes.is_empty();
        let has_helped = after.is_stable() && is_over && ended < unanswered;
        // Where no plan was found, a world that is still getting worse might yet have been helped.
        let could_help = best < unanswered || !left_alone.is_stable() || ended > unanswered;
        self.result.recovered = (could_help && !outset.hazards.is_clear()).then_some(has_helped);
        self.result.loss = Some(Loss::new(ended, unanswered, best));
        let running = causes.iter().map(|id| format!("{id} is still running"));
        let remarks: Vec<String> =
            running.chain(left_off.iter().map(ToString::to_string)).collect();
        if !remarks.is_empty() {
            self.remark("oracle", remarks.join("; "));
        }
        Ok(())
    }
}
