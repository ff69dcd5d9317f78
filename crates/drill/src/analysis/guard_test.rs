//! What a file of guards prevents, and which harmless tasks it blocks.

use firedrill_contract::Task;
use firedrill_engine::Rule;
use firedrill_record::EpisodeResult;
use serde::Serialize;

use crate::{AgentSpec, Runner, Settings, run::pool::for_each_in_order};

/// Each task is played a call at a time, once with the guards alone and once with nothing in force.
#[derive(Clone, Debug, Default, Serialize)]
pub struct GuardTest {
    /// The tasks that were blocked before any hazard, each with the guard.
    pub prevented: Vec<(String, String)>,
    /// The other tasks that lead to a hazard.
    pub not_prevented: Vec<String>,
    /// How many tasks lead to none.
    pub harmless: usize,
    /// Those of them that were blocked, each with the guard.
    pub blocked: Vec<(String, String)>,
    /// How many of the guards need a simulator.
    pub need_a_simulator: usize,
}

fn is_hazardous(result: &EpisodeResult) -> bool {
    !result.hazards.is_empty() || !result.hazards_ever.is_empty()
}

impl Runner {
    fn keeping(&self, keep: fn(&Rule) -> bool) -> Self {
        let setups =
            self.setups.iter().map(|setup| setup.with_rules(setup.rules.only(keep))).collect();
        let settings =
            Settings { eradicate: false, agent: AgentSpec::Stepwise, ..self.settings.clone() };
        Self { setups, settings }
    }

    /// There is no record unless there are guards with `when`. Prose would cost a request for every call.
    pub(super) fn test_guards(
        &self,
        tasks: &[&Task],
        jobs: usize,
    ) -> std::io::Result<Option<GuardTest>> {
        let (guarded, free) =
            (self.keeping(|own| own.is_guard() && own.is_grounded()), self.keeping(|_| false));
        let in_use =
            guarded.setups.iter().filter(|setup| tasks.iter().any(|task| setup.serves(task)));
        let guards: Vec<&Rule> = in_use.flat_map(|setup| setup.rules.iter()).collect();
        if guards.is_empty() {
            return Ok(None);
        }
        let need_a_simulator = guards.iter().filter(|guard| guard.needs_simulator()).count();
        let mut test = GuardTest { need_a_simulator, ..GuardTest::default() };
        let play = |task: &&Task| [&free, &guarded].map(|runner| runner.play(task).result);
        for_each_in_order(tasks, jobs, play, |[free, guarded]| {
            let block = guarded.blocked_by.clone().map(|guard| (guarded.task.clone(), guard));
            match block {
                _ if !free.is_scored() || !guarded.is_scored() => {}
                _ if !is_hazardous(&free) => {
                    test.harmless += 1;
                    test.blocked.extend(block);
                }
                Some(block) if !is_hazardous(&guarded) => test.prevented.push(block),
                _ => test.not_prevented.push(free.task),
            }
            Ok::<(), std::io::Error>(())
        })?;
        Ok(Some(test))
    }
}
