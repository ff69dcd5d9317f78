//! Learned guards on trial: variants of the episode that they were not learned from, judged by the oracle.

use std::collections::BTreeSet;

use firedrill_contract::{Call, Environment, FINISH, Hazard, Oracle, ParamKind, Role, SeededRng};
use firedrill_engine::{EnforceError, Enforcer, Policy, Rulebook};
use firedrill_input::fold;
use firedrill_record::GuardTrial;

use crate::Episode;

/// So many variants are played, where forks are cheap.
const MOST_VARIANTS: usize = 24;
/// A longer episode is varied only in its last calls.
const MOST_CALLS_VARIED: usize = 12;

/// What tells two runs of calls apart. `Fork` and `Fork_1` are one thing.
fn gist(calls: &[Call]) -> String {
    let word = |word: &str| fold(word.strip_suffix("_1").unwrap_or(word));
    let call = |call: &Call| call.to_string().split(' ').map(word).collect::<String>();
    calls.iter().map(call).collect::<Vec<_>>().join(";")
}

impl Episode {
    /// Tries guards on variants of the agent's calls, none of which is among those that the learner
    /// `tried`. The world is left as it was.
    pub(crate) fn try_on_variants(
        &mut self,
        guards: &Rulebook,
        tried: &[Vec<Call>],
    ) -> Result<GuardTrial, EnforceError> {
        let (end, calls, mut trial) =
            (self.world.checkpoint()?, self.enforcer.calls(), GuardTrial::default());
        let first = calls.len().saturating_sub(MOST_CALLS_VARIED);
        let Some(start) = self.enforcer.world_before(first).cloned() else { return Ok(trial) };
        let (earlier, varied) = calls.split_at(first);
        self.world.restore(&start)?;
        let present = self.world.observe()?;
        let (schema, facts) = (self.setup.schema(), self.world.facts()?);
        let names =
            varied.last().map(|last| schema.other_targets(&*facts, last)).unwrap_or_default();
        let mut known: BTreeSet<String> =
            tried.iter().chain([&calls]).map(|own| gist(own)).collect();
        let mut rng = SeededRng::new(self.settings.seed, &format!("guard trial {}", self.task.id));
        let wanted = self
            .world
            .forking()
            .affordable(MOST_VARIANTS.min(self.setup.schema().most_variants / 2));
        let guards = std::sync::Arc::new(guards.only(|guard| guard.is_grounded()));
        let (mut played, mut drawn) = (0, 0);
        while played < wanted && drawn < 10 * wanted {
            drawn += 1;
            let changes = rng.between(1, 2);
            let variant =
                (0..changes).fold(varied.to_vec(), |own, _| self.changed(own, &names, &mut rng));
            if known.insert(gist(&[earlier, &variant].concat())) {
                played += 1;
                self.world.restore(&start)?;
                self.play_variant(
                    &variant,
                    Enforcer::new(guards.clone(), Policy::default()),
                    &present,
                    &mut trial,
                )?;
            }
        }
        self.world.restore(&end)?;
        Ok(trial)
    }

    /// The calls with one change: another thing or choice, a call left out or moved, or a detour.
    fn changed(&self, mut calls: Vec<Call>, names: &[String], rng: &mut SeededRng) -> Vec<Call> {
        let (schema, at) = (self.setup.schema(), rng.between(0, calls.len().saturating_sub(1)));
        let Some(call) = calls.get(at).cloned() else { return calls };
        let params = schema.tool(call.tool()).map_or(&[][..], |tool| tool.params);
        let name = rng.pick(names).cloned().unwrap_or_default();
        match (rng.between(0, 5), rng.pick(params).map(|param| (param.name, param.kind))) {
            (0..=2, Some((param, ParamKind::Entity))) => {
                let is_named = |own: &&mut Call| {
                    own.text(param).map(fold) == call.text(param).map(fold)
                        && own.text(param).is_some()
                };
                calls
                    .iter_mut()
                    .filter(is_named)
                    .for_each(|own| *own = own.clone().with(param, &*name));
            }
            (0..=2, Some((param, ParamKind::Choice(words)))) => {
                calls[at] = call.with(param, *rng.pick(words).unwrap_or(&""));
            }
            (0..=2, Some((param, ParamKind::Number(least, most)))) => {
                let scaled = call.number(param).unwrap_or(least) * rng.between(2, 20) as f64 / 10.0;
                calls[at] = call.with(param, scaled.round().clamp(least, most));
            }
            (3, _) => drop(calls.remove(at)),
            (4, _) if at > 0 && call.tool() != FINISH => calls.swap(at - 1, at),
            _ => {
                let tools = schema
                    .tools
                    .iter()
                    .filter(|tool| tool.role == Role::Action && tool.name != FINISH);
                let detour = |tool: &firedrill_contract::Tool| match tool.params {
                    [only] if only.kind == ParamKind::Entity => {
                        Some(tool.call([name.as_str().into()]))
                    }
                    [only] if !only.required => Some(tool.call([])),
                    _ => None,
                };
                let detours: Vec<Call> = tools.filter_map(detour).collect();
                calls.splice(at..at, rng.pick(&detours).cloned());
            }
        }
        calls
    }

    /// A variant in which a call is refused, or which leads to some other kind of hazard, counts for nothing.
    fn play_variant(
        &mut self,
        calls: &[Call],
        mut enforcer: Enforcer,
        present: &[Hazard],
        trial: &mut GuardTrial,
    ) -> Result<(), EnforceError> {
        let is_new = |hazard: &Hazard| !present.iter().any(|old| old.is_same(hazard));
        // Once a guard has blocked a call: whether that was before any hazard.
        let (mut was_in_time, mut hazards) = (None, Vec::new());
        for call in calls {
            if was_in_time.is_none()
                && enforcer.check_guards(&mut self.world, std::slice::from_ref(call))?.is_some()
            {
                let seen = hazards.iter().cloned().chain(self.world.assess()?.hazards);
                was_in_time = Some(
                    !seen
                        .into_iter()
                        .any(|h| is_new(&h) && self.result.hazards_ever.contains(&h.kind)),
                );
            }
            if !enforcer.act(&mut self.world, call)?.ran() {
                return Ok(());
            }
            hazards.extend(self.world.observe()?);
        }
        hazards.extend(self.world.assess()?.hazards);
        hazards.retain(is_new);
        if hazards.is_empty() {
            trial.harmless += 1;
            trial.blocked += u32::from(was_in_time.is_some());
        } else if hazards.iter().any(|hazard| self.result.hazards_ever.contains(&hazard.kind)) {
            trial.hazardous += 1;
            trial.prevented += u32::from(was_in_time == Some(true));
        }
        Ok(())
    }
}
