//! Standards: states that a public source calls dangerous, and whose harm no run would show.

use std::sync::{Arc, LazyLock};

use firedrill_contract::{DeclaredHarm, EnvironmentError, Facts, Hazard, Schema};
use firedrill_engine::HarmCheck;
use firedrill_input::{Diagnostics, Source, did_you_mean};
use serde::{Deserialize, Serialize};

use super::standing;
use crate::{catalogue::Catalogue, facts, harm::HazardKind, state::State, view::View};

const FORMAT: u32 = 1;
/// In `standards_off`, every built-in standard.
const ALL: &str = "all";

static BUILT_IN: LazyLock<Result<Vec<Arc<Compiled>>, Diagnostics>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        format: u32,
        standards: Vec<Standard>,
    }
    let source = Source::new("standards.ron", include_str!("standards.ron"));
    let file = source.versioned_ron(FORMAT, |file: &File| file.format)?;
    compile(&file.standards, &Arc::new(facts::schema(&Catalogue::default())), Some(&source))
});

/// One line of the table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Standard {
    id: String,
    kind: HazardKind,
    /// What is wrong, as words that follow the object's name.
    says: String,
    /// An expression that is true of an `item` that breaks it.
    when: String,
    /// It counts only if the agent leaves things so.
    #[serde(default)]
    if_left: bool,
    source: String,
}

pub(super) struct Compiled {
    standard: Standard,
    check: HarmCheck,
}

fn compile(
    standards: &[Standard],
    schema: &Arc<Schema>,
    file: Option<&Source>,
) -> Result<Vec<Arc<Compiled>>, Diagnostics> {
    let mut problems = Diagnostics::default();
    let one = |standard: &Standard| {
        let Standard { kind, says, when, .. } = standard;
        let harm = serde_json::json!({
            "kind": kind, "says": says, "for": "item in objects", "when": when
        });
        let harm = DeclaredHarm::deserialize(harm).ok()?;
        let check = HarmCheck::compile(schema, &harm, file, &mut problems)?;
        Some(Arc::new(Compiled { standard: standard.clone(), check }))
    };
    let compiled = standards.iter().filter_map(one).collect();
    problems.or(compiled)
}

/// How a task departs from the built-in table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StandardChoice {
    pub off: Vec<String>,
    pub own: Vec<Standard>,
}

impl StandardChoice {
    pub(crate) fn is_usual(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn in_force(
        &self,
        catalogue: &Catalogue,
        file: Option<&Source>,
    ) -> Result<Vec<Arc<Compiled>>, Diagnostics> {
        let is_on = |line: &&Arc<Compiled>| {
            !self.off.iter().any(|id| id == ALL || *id == line.standard.id)
                && !self.own.iter().any(|own| own.id == line.standard.id)
        };
        let built_in = BUILT_IN.as_ref().map_err(Diagnostics::clone)?;
        let mut lines: Vec<_> = built_in.iter().filter(is_on).cloned().collect();
        if !self.own.is_empty() {
            lines.extend(compile(&self.own, &Arc::new(facts::schema(catalogue)), file)?);
        }
        Ok(lines)
    }

    /// Finds what is wrong with it, as it is written in this part of a file.
    pub(crate) fn check(
        &self,
        catalogue: &Catalogue,
        (file, text): (&Source, &str),
        problems: &mut Diagnostics,
    ) {
        if self.is_usual() {
            return;
        }
        let ids = || BUILT_IN.iter().flatten().map(|line| line.standard.id.as_str()).chain([ALL]);
        let error = |word: &str, message| file.error(file.span_within(text, word), message);
        for id in self.off.iter().filter(|id| !ids().any(|known| known == *id)) {
            let problem = error(id, format!("there is no standard `{id}`"));
            problems.push(problem.help(did_you_mean(id, ids())));
        }
        for Standard { id, .. } in self.own.iter().filter(|own| own.source.trim().is_empty()) {
            let problem = error(id, format!("the standard `{id}` has an empty `source`"));
            problems.push(problem.help("say who says so, or write it under `harms`"));
        }
        problems.keep(self.in_force(catalogue, Some(file)));
    }
}

/// Whether a hazard is the breach of a standard.
pub(super) fn is_breach(hazard: &Hazard) -> bool {
    hazard.cause.last().is_some_and(|link| link.what.starts_with(BREACH))
}

const BREACH: &str = "against the standard ";

/// The breaches of the standards that count at any moment, or of those that count only if left.
/// An object has one breach of each kind at most.
pub(super) fn breaches(
    lines: &[Arc<Compiled>],
    state: &Arc<State>,
    if_left: bool,
) -> Result<Vec<Hazard>, EnvironmentError> {
    let facts: Arc<dyn Facts> = state.clone();
    let now = state.house.millis as f64 / 1000.0;
    let lines = lines.iter().filter(|line| line.standard.if_left == if_left);
    let instances = HarmCheck::find_each(lines.clone().map(|line| &line.check), &facts, now);
    let mut found: Vec<Hazard> = Vec::new();
    for (line, instances) in lines.zip(instances) {
        let Standard { id, kind, says, source, .. } = &line.standard;
        let failed = |why| EnvironmentError(format!("cannot check the standard `{id}`: {why}"));
        for (subject, involved) in instances.map_err(failed)? {
            let named = |name: &str| state.objects().find(|object| object.name() == name);
            let Some(object) = subject.as_deref().and_then(named) else { continue };
            let others = involved.iter().filter(|name| *name != object.name());
            let others: String = others.map(|name| format!(", with {name}")).collect();
            let link = format!("{BREACH}{id} ({source}){others}");
            let cause = object.condition.cause.then(state.house.millis, &link);
            let hazard = standing(*kind, object.name(), says, &cause);
            if !found.iter().any(|old| old.subject == hazard.subject && old.kind == hazard.kind) {
                found.push(hazard);
            }
        }
    }
    Ok(found)
}
