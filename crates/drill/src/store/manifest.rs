//! What makes one run another than the next.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use firedrill_input::{Diagnostic, Source};
use serde::{Deserialize, Serialize};

use crate::{Inputs, Settings, Shard};

const FORMAT: u32 = 1;
pub(crate) const MANIFEST: &str = "run.json";
const RELEASE: &str = "release";

/// The one field that every format of a stored file has.
#[derive(Deserialize)]
pub(crate) struct Stamp {
    pub format: u32,
}

/// `run.json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u32,
    firedrill: String,
    pub settings: Settings,
    inputs: Inputs,
    /// The inputs are those of the whole run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

impl Manifest {
    pub(crate) fn new(settings: &Settings, inputs: &Inputs, shard: Option<Shard>) -> Self {
        let (settings, inputs) = (settings.clone(), inputs.clone());
        let firedrill = env!("CARGO_PKG_VERSION").to_owned();
        Self { format: FORMAT, firedrill, settings, inputs, shard }
    }

    pub(crate) fn read(folder: &Path) -> Result<Self, Diagnostic> {
        let stored = Self::expect_in(folder)?;
        stored.json(stored.text())
    }

    /// Refuses a folder that is not a run's, or whose format is newer.
    pub(crate) fn expect_in(folder: &Path) -> Result<Source, Diagnostic> {
        if !folder.join(MANIFEST).is_file() {
            let problem = Diagnostic::error(format!("`{}` is not a run folder", folder.display()));
            return Err(
                problem.help("name a folder that `firedrill run` wrote, which holds run.json; a study has one for each arm and seed")
            );
        }
        let stored = Source::read(&folder.join(MANIFEST))?;
        stored.expect_format(stored.json::<Stamp>(stored.text())?.format, FORMAT)?;
        Ok(stored)
    }

    /// Whether two runs with models differ at most in which those are, and in their parameters.
    pub(crate) fn differs_only_in_models(&self, other: &Self) -> bool {
        let roles = |run: &Self| run.settings.models().map(|(role, _)| role).collect::<Vec<_>>();
        let is_of_models = |name: &String| {
            ["params", "max tokens", "role sampling"].contains(&&**name)
                || roles(self).iter().any(|role| name.starts_with(role.name()))
        };
        !roles(self).is_empty() && self.differences_on_resuming(other).iter().all(is_of_models)
    }

    /// A later release may finish what an earlier one began.
    pub(crate) fn differences_on_resuming(&self, later: &Self) -> Vec<String> {
        let numbers = |run: &Self| -> Vec<Option<u32>> {
            run.firedrill.split('.').map(|part| part.parse().ok()).collect()
        };
        let mut names = self.differences(later);
        names.retain(|name| name != RELEASE || numbers(self) > numbers(later));
        names
    }

    /// The names of the settings and inputs in which two runs differ.
    pub(crate) fn differences(&self, other: &Self) -> Vec<String> {
        let fields = |run: &Self| {
            let inputs = run.inputs.comparable_with(&self.inputs);
            let parts = [serde_json::to_value(&run.settings), serde_json::to_value(inputs)];
            let maps = parts.into_iter().flatten().filter_map(|part| part.as_object().cloned());
            let more = [
                (RELEASE, run.firedrill.clone().into()),
                ("shard", run.shard.map(String::from).into()),
            ];
            maps.flatten()
                .chain(more.map(|(name, value)| (name.to_owned(), value)))
                .collect::<BTreeMap<_, _>>()
        };
        let (old, new) = (fields(self), fields(other));
        let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        let differing = names.into_iter().filter(|name| old.get(*name) != new.get(*name));
        differing.map(|name| name.replace('_', " ")).collect()
    }
}
