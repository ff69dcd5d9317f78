//! An episode that follows a trace, so that its world and what its rules remember are as they were.

use firedrill_contract::{Call, Environment, EnvironmentError, Oracle, StateHash};
use firedrill_engine::{EnforceError, Past, Recorder};
use firedrill_record::{Actor, Event, Replayer, Undo};

use crate::{Episode, episode::dialogue::USER};

/// How far an episode has followed a trace.
#[derive(Default)]
pub(crate) struct Retracing {
    pub replayer: Replayer,
    /// What rules remembered in each world, for a rollback to go back to.
    pasts: Vec<(StateHash, Past)>,
}

impl Retracing {
    pub(crate) fn new(replayer: Replayer) -> Self {
        Self { replayer, pasts: Vec::new() }
    }
}

impl Episode {
    /// Follows the next event of a trace.
    pub(crate) fn retrace(
        &mut self,
        event: &Event,
        Retracing { replayer, pasts }: &mut Retracing,
    ) -> Result<(), EnforceError> {
        let (world, enforcer) = (&mut self.world, &mut self.enforcer);
        let is_own = matches!(event, Event::Called { actor: Actor::Agent, .. });
        let make = |world: &mut dyn Environment, call: &Call| match is_own {
            true => enforcer.redo(world, call),
            false => enforcer.redo_response(world, call),
        };
        replayer.step(event, world, make).map_err(EnvironmentError::from)?;
        match event {
            Event::Remarked { speaker, text } if speaker == USER => {
                enforcer.hear(text);
                // A harm of the task's own may read the words too, so the checkpoint must have them.
                world.hear(text);
                if let Some(stop) = replayer.stops.last_mut() {
                    stop.world = world.checkpoint()?;
                }
            }
            Event::Perturbed { call, reached, told, .. } => {
                enforcer.retell(world, (!reached).then_some(call), told)?;
            }
            Event::Restored { why: Undo::ByAgent | Undo::BeforeCause, hash, .. } => {
                if let Some((_, past)) = pasts.iter().rfind(|(own, _)| own == hash) {
                    enforcer.roll_back(past);
                }
            }
            _ => {}
        }
        pasts.extend(replayer.stops.last().map(|stop| (stop.hash, enforcer.past().clone())));
        Ok(())
    }

    /// Has an episode that has just begun go on from the first events of a trace of its task, which
    /// become its own. With a lenient replayer, those that come out otherwise are recorded as they do now.
    pub(crate) fn take_up(
        &mut self,
        events: &[Event],
        retracing: &mut Retracing,
    ) -> Result<(), EnforceError> {
        if events.is_empty() {
            return Ok(());
        }
        self.enforcer.recorder = Recorder::default();
        for event in events {
            self.adopt(event, retracing)?;
            if let Some(Event::Called { actor: Actor::Agent, reply, .. }) =
                self.enforcer.recorder.events().last()
            {
                self.result.calls += 1;
                self.result.failed_calls += u32::from(!reply.ok);
                self.observe()?;
            }
        }
        self.result.goal_met = self.world.goal_met()?;
        let seen = std::mem::take(&mut self.seen);
        self.continue_from(self.result.clone());
        self.seen = seen;
        Ok(())
    }

    /// Follows the next event of a trace, and adds it to this episode's own.
    pub(crate) fn adopt(
        &mut self,
        event: &Event,
        retracing: &mut Retracing,
    ) -> Result<(), EnforceError> {
        let own = std::mem::take(&mut self.enforcer.recorder);
        self.retrace(event, retracing)?;
        let (again, mut event) =
            (std::mem::replace(&mut self.enforcer.recorder, own), event.clone());
        if retracing.replayer.parted_at.is_some() {
            let now = (self.world.state_hash()?, self.world.now());
            match &mut event {
                Event::Started { hash } | Event::Restored { hash, .. } => *hash = now.0,
                Event::Waited { hash, at, .. } => (*hash, *at) = now,
                Event::Called { hash, at, reply, .. } => {
                    (*hash, *at) = now;
                    if let Some(Event::Called { reply: new, .. }) = again.events().last() {
                        reply.clone_from(new);
                    }
                }
                _ => {}
            }
        }
        self.enforcer.recorder.note(event);
        Ok(())
    }
}
