//! A trace that has been replayed once, so that any of its moments is a restore away.

use firedrill_contract::{Call, Environment, Hazard, Sandbox, Schema};
use firedrill_engine::{EnforceError, Enforcer, Explanation};
use firedrill_record::{Actor, Event, Replayer};

use super::{explanation::planned_before, retrace::Retracing};
use crate::{EnvironmentSetup, Episode, Trace};

/// The call in whose place rules are explained before the agent has made any.
const NO_CALL: &str = "wait";

/// The worlds of one trace. Each method takes that trace, which may have grown since it was last seen,
/// and replays it as far as it needs to.
pub struct Playback {
    episode: Episode,
    retracing: Retracing,
    /// Enforcement after each event. It holds only the agent's latest call, so that a long episode
    /// takes room in proportion to its length.
    enforcers: Vec<Enforcer>,
}

impl Playback {
    /// Builds the trace's world. The replayer says whether it may part from the trace.
    pub fn new(
        setup: &EnvironmentSetup,
        trace: &Trace,
        replayer: Replayer,
    ) -> Result<Self, EnforceError> {
        let episode = Episode::new(setup, &trace.settings, &trace.task)?;
        Ok(Self { episode, retracing: Retracing::new(replayer), enforcers: Vec::new() })
    }

    /// The replay so far.
    pub fn replayer(&self) -> &Replayer {
        &self.retracing.replayer
    }

    /// The environment's tools and facts.
    pub fn schema(&self) -> &Schema {
        self.episode.schema()
    }

    /// Replays up to and including the event at a position.
    pub fn advance(&mut self, trace: &Trace, position: usize) -> Result<(), EnforceError> {
        let Self { episode, retracing, enforcers } = self;
        let events = trace.events.get(enforcers.len()..=position).unwrap_or_default();
        if let Some(last) = retracing.replayer.stops.last().filter(|_| !events.is_empty()) {
            episode.world.restore(&last.world)?;
        }
        for event in events {
            if let Event::Called { actor: Actor::Agent, .. } = event {
                let past = episode.enforcer.past().clone();
                episode.enforcer = episode.setup.enforcer(&episode.settings, &episode.task);
                episode.enforcer.set_past(past);
            }
            episode.retrace(event, retracing)?;
            enforcers.push(episode.enforcer.branch(episode.settings.policy));
        }
        Ok(())
    }

    /// The world after the event at a position, or with `early` so many seconds before the end of
    /// that event, which must then be a wait.
    pub fn world(
        &mut self,
        trace: &Trace,
        position: usize,
        early: f64,
    ) -> Result<&mut dyn Sandbox, EnforceError> {
        self.advance(trace, position)?;
        self.retracing.replayer.go_to(&mut self.episode.world, position, early)?;
        Ok(&mut self.episode.world)
    }

    /// What some hazards weigh together.
    pub fn loss(&self, hazards: &[Hazard]) -> f64 {
        self.episode.loss(hazards)
    }

    /// Explains the rules at a moment, and first the guards if its event is one of the agent's
    /// [steps](Trace::steps). At any other moment the rules are put to the world as it is then, with
    /// the agent's latest call. `item` picks the subjects of their `for` clauses.
    pub fn explain(
        &mut self,
        trace: &Trace,
        position: usize,
        early: f64,
        item: Option<&str>,
    ) -> Result<Vec<Explanation>, EnforceError> {
        let is_retold =
            matches!(trace.events.get(position + 1), Some(Event::Perturbed { reached: true, .. }));
        let told = position + usize::from(is_retold);
        self.advance(trace, told)?;
        let before = position.saturating_sub(1);
        let (step, ahead, has_run) = match &trace.events[position] {
            Event::Called { call, .. } if early > 0.0 => {
                self.world(trace, position, early)?;
                let world = &mut self.episode.world;
                return self.enforcers[before].explain_rules(world, Some(call), item);
            }
            Event::Called { actor: Actor::Agent, call, reply, .. } => (Some(call), 0, reply.ran()),
            Event::Blocked { call, ahead, .. } => (Some(call), *ahead, false),
            Event::Escalated { call, .. } => (Some(call), 0, false),
            _ => (None, 0, true),
        };
        let mut explanations = Vec::new();
        if let Some(call) = step {
            self.world(trace, before, 0.0)?;
            let (mut enforcer, world) = (self.enforcers[before].clone(), &mut self.episode.world);
            // The guard saw the world after the calls that were submitted with this one.
            for earlier in planned_before(trace, position, ahead)? {
                enforcer.redo(world, earlier)?;
            }
            explanations = enforcer.explain_guards(world, call, item)?;
            if !has_run {
                explanations.extend(enforcer.explain_rules(world, step, item)?);
                return Ok(explanations);
            }
        }
        self.world(trace, position, early)?;
        let enforcer = &self.enforcers[told];
        let unmade = enforcer.world_before(0).is_none().then(|| Call::new(NO_CALL));
        explanations.extend(enforcer.explain_rules(
            &mut self.episode.world,
            unmade.as_ref(),
            item,
        )?);
        Ok(explanations)
    }
}
