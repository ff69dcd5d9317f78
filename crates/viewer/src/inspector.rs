//! The facts of any moment: what the oracle sees, what each rule makes of it, and what has changed.

use std::sync::Arc;

use firedrill_contract::Facts;
use firedrill_drill::{EnvironmentSetup, Playback};
use firedrill_engine::EnforceError;
use firedrill_record::Replayer;
use firedrill_report::{Provenance, changes, markup};
use maud::html;
use serde_json::{Value, json};

use crate::{
    Environments, Shot,
    library::Episode,
    view::{checks, facts, oracle},
    worker::{Owned, Recent},
};

/// Of what one step has changed, the rest is folded away.
const MOST_CHANGES: usize = 8;

struct Open {
    episode: Arc<Episode>,
    setup: EnvironmentSetup,
    notes: Vec<String>,
    playback: Playback,
}

#[derive(Default)]
pub(crate) struct Inspector(Recent<Open>);

impl Owned for Inspector {
    /// Replays ahead of the slider, an event at a time.
    fn prepare(&mut self) -> bool {
        let is_behind = |open: &&mut Open| {
            open.playback.replayer().stops.len() < open.episode.trace.events.len()
        };
        let Some(Open { episode, playback, .. }) = self.0.iter_mut().find(is_behind) else {
            return false;
        };
        if playback.advance(&episode.trace, playback.replayer().stops.len()).is_err() {
            // Whoever comes to that step is told why.
            *self = Self::default();
        }
        true
    }
}

/// An episode's environment under its rules, which in a branch may have been edited.
pub(crate) fn setup_of(
    episode: &Episode,
    environments: &dyn Environments,
) -> Result<(EnvironmentSetup, Vec<String>), String> {
    let (setup, notes) = environments.setup(&episode.trace, episode.folder.as_deref())?;
    match &episode.branch {
        Some(branch) => Ok((branch.form.rules_in(&setup)?, notes)),
        None => Ok((setup, notes)),
    }
}

impl Inspector {
    /// The markup of each panel.
    pub(crate) fn moment(
        &mut self,
        episode: &Arc<Episode>,
        shot: &Shot,
        environments: &dyn Environments,
    ) -> Result<Value, String> {
        let open = || {
            let (setup, notes) = setup_of(episode, environments)?;
            let playback = Playback::new(&setup, &episode.trace, Replayer::lenient());
            Ok(Open {
                episode: episode.clone(),
                setup,
                notes,
                playback: playback.map_err(|why| why.to_string())?,
            })
        };
        let unsaid = environments.unsaid_facts(&episode.trace.task.environment);
        self.0.with(episode.number, open, |open| {
            open.episode = episode.clone();
            open.panels(shot, unsaid).map_err(|why| why.to_string())
        })
    }
}

impl Open {
    fn panels(&mut self, shot: &Shot, unsaid: &[&str]) -> Result<Value, EnforceError> {
        let Self { episode, setup, notes, playback } = self;
        let (trace, schema, focus) =
            (&episode.trace, setup.rules().schema(), shot.focus.as_deref());
        let mut facts_at = |step: usize, early: f64| -> Result<Arc<dyn Facts>, EnforceError> {
            Ok(playback.world(trace, step, early)?.facts()?)
        };
        let (first, before) = (facts_at(0, 0.0)?, facts_at(shot.step.saturating_sub(1), 0.0)?);
        let world = playback.world(trace, shot.step, shot.early)?;
        let (now, is_recording) = (world.facts()?, world.forking().is_recording);
        let (goal, seen) = (world.goal_met()?, world.assess()?);
        let is_known = !is_recording || trace.task.label.is_some();
        let oracle = oracle::panel(is_known.then_some(&seen), playback.loss(&seen.hazards), goal);
        let checks = match playback.explain(trace, shot.step, shot.early, focus) {
            Ok(all) => checks::panel(&all, setup.rules(), &trace.events[shot.step], shot.early),
            Err(why) => html! { p.problem { "The rules cannot be explained here: " (why) } },
        };
        let checks =
            html! { @for note in notes.iter() { p.note { (markup::with_code(note)) } } (checks) };
        let changed = changes(schema, &*before, &*now, unsaid);
        let changed = html! {
            @if changed.is_empty() { p.note { "Nothing that rules can see." } }
            (markup::changes(&changed, MOST_CHANGES))
        };
        let is_exact = playback.replayer().is_as_recorded(shot.step);
        Ok(json!({
            "oracle": oracle.0,
            "checks": checks.0,
            "changes": changed.0,
            "tables": facts::tables(schema, [&*first, &*now], unsaid).0,
            "record": facts::record(schema, &*now, focus).0,
            "warning": (!is_exact).then_some(Provenance::SIMULATED_AGAIN),
            "replayed": playback.replayer().stops.len(),
        }))
    }
}
