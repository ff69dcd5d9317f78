//! Eradication: from incidents to guards against their like.
//!
//! A [`Study`] of a rule varies an incident's calls on forks, and the rules' own checks say how each
//! variant ends. An episode makes a short study of its own incident. At the end of a run, each rule has
//! one long study of all its incidents, in other worlds too, and a [`Pool`] puts those together.

mod conclusion;
mod condition;
mod evidence;
mod example;
mod forks;
mod guard_file;
mod pool;
mod restated;
mod search;
mod study;
mod sweep;
mod table;
mod variant;
mod vocabulary;
mod written;

use std::sync::Arc;

use firedrill_contract::{Call, Environment};
use firedrill_record::{Event, LearnedGuard, Unguarded};

use self::study::MOST_CALLS_VARIED;
pub use self::{
    example::{SafeCalls, SafeElsewhere},
    pool::{Lesson, Pool},
    study::Study,
    written::{GuardRequest, written_guards},
};
use crate::{EnforceError, Enforcer, Incident, Rulebook};

/// The most rounds in an episode's own study.
const ROUNDS: usize = 2;

/// What was learned from an incident.
pub struct Learning {
    /// The guards, as data for the trace.
    pub learned_guards: Vec<LearnedGuard>,
    /// The same guards, ready to enforce.
    pub guards: Rulebook,
    /// Every run of calls that they were learned from.
    pub tried: Vec<Vec<Call>>,
}

impl Enforcer {
    /// Learns guards against an incident, from the first of its rules that gives any. The world is
    /// left as it was.
    pub fn learn(
        &mut self,
        world: &mut dyn Environment,
        incident: &Incident,
        safe: &Arc<SafeCalls>,
        seed: u64,
    ) -> Result<Learning, EnforceError> {
        let (now, calls) = (world.checkpoint()?, self.calls());
        let mut learning = Learning {
            learned_guards: Vec::new(),
            guards: Rulebook::new(&self.book.schema),
            tried: Vec::new(),
        };
        let mut grounded = incident.clone();
        grounded.matches.retain(|found| found.is_grounded);
        let (mut cause, mut unguarded) = (None, None);
        for rule in grounded.raised_by() {
            let Some(mut study) = Study::new(&self.book, &rule.id, safe, seed) else { continue };
            study.least = search::Demand::Any;
            // In a long episode the cause may lie far back.
            let last = match calls.len() > MOST_CALLS_VARIED {
                true => self.cause(world, incident, std::slice::from_ref(&rule))?,
                false => None,
            };
            let end =
                last.map_or(calls.len(), |turn| calls.len().min(turn + MOST_CALLS_VARIED / 2));
            let first = end.saturating_sub(MOST_CALLS_VARIED);
            let Some(turn) = self.turns.get(first) else { continue };
            world.restore(&turn.before)?;
            study.take_calls(
                world,
                turn.context.past().clone(),
                &calls[first..end],
                [ROUNDS; 2],
            )?;
            let Some(run) = study.evidence.incidents.first() else { continue };
            let varied = study
                .evidence
                .runs()
                .map(|run| &run.calls)
                .chain(study.evidence.harmless.iter().map(|(own, _)| own));
            learning.tried.extend(varied.map(|own| [&calls[..first], own].concat()));
            let Some(blocked) =
                run.harmful.iter().find(|step| study.guards.block(&study.terms, step))
            else {
                cause = cause.or(run.cause().cloned());
                unguarded.get_or_insert(Unguarded {
                    why: study.why_unguarded(run),
                    calls: calls[..end].to_vec(),
                });
                continue;
            };
            let mut guards = study.learned_guards(&study.tables());
            guards
                .iter_mut()
                .for_each(|guard| guard.is_other_way = guard.tool != blocked.example.tool);
            guards.sort_by_key(|guard| guard.is_other_way);
            let book =
                guards.first().and_then(|_| guard_file::compile_all(&guards, &self.book.schema));
            if let (Some(book), Some(own)) = (book, guards.first_mut()) {
                own.cases = vec![calls[..end].to_vec()];
                (cause, unguarded) = (run.cause().cloned(), None);
                (learning.guards, learning.learned_guards) = (book, guards);
                break;
            }
        }
        world.restore(&now)?;
        self.recorder.note(Event::Learned {
            cause,
            guards: learning.learned_guards.clone(),
            unguarded,
        });
        Ok(learning)
    }
}
