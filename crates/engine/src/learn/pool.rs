//! The studies of a run put together: each rule's guards must also spare what the others found harmless.

use std::{cmp::Reverse, collections::BTreeSet, sync::Arc};

use firedrill_record::LearnedGuard;

use super::{
    Study,
    conclusion::Tables,
    condition::Condition,
    evidence::Guards,
    table::{Rows, Table},
};

/// How often a search for one more guard may fail.
const PATIENCE: usize = 8;

/// The examples of several studies, by tool.
pub struct Pool(Tables);

/// The guards that a study comes to with all of a pool's examples.
pub struct Choice(Guards);

/// What was learned against one rule.
pub struct Lesson {
    /// The rule's id.
    pub rule: String,
    /// Its guards, less those that another rule's make needless.
    pub guards: Vec<LearnedGuard>,
    /// Why some of its incidents have none.
    pub unguarded: BTreeSet<String>,
}

impl Pool {
    /// Of studies that share their safe calls.
    pub fn new(studies: &[Study]) -> Self {
        let Some(safe) = studies.first().map(|study| &study.safe) else {
            return Self(Tables::new());
        };
        let found = studies.iter().map(|study| &study.evidence);
        let table = |tool| (tool, Arc::new(Table::new(found.clone(), safe, tool)));
        let tools: BTreeSet<&str> =
            studies.iter().flat_map(|study| study.evidence.tools()).collect();
        Self(tools.into_iter().map(table).collect())
    }

    /// Another study's forks were not left to run on, so what it calls harmless may lead to a slow incident.
    fn tables_for(&self, study: &Study) -> Tables {
        if study.evidence.looks_ahead { study.tables() } else { self.0.clone() }
    }

    /// Chooses a study's guards again.
    pub fn choose(&self, study: &Study) -> Choice {
        Choice(study.evidence.guards(
            (&study.terms, &study.safe),
            &self.tables_for(study),
            PATIENCE,
            study.least,
        ))
    }

    /// Gives a lesson for each study, in their order.
    pub fn lessons(&self, studies: &mut [Study], choices: Vec<Choice>) -> Vec<Lesson> {
        for (study, Choice(guards)) in studies.iter_mut().zip(choices) {
            // Where no incident itself can be guarded against, the other ways to it are left open too.
            let prevents_one =
                study.evidence.incidents.iter().any(|run| guards.prevent(&study.terms, run));
            study.guards = if prevents_one { guards } else { Guards::default() };
        }
        let unguarded = |study: &Study| {
            let open = study
                .evidence
                .incidents
                .iter()
                .filter(|run| !study.guards.prevent(&study.terms, run));
            open.map(|run| study.why_unguarded(run)).collect()
        };
        let unguarded: Vec<BTreeSet<String>> = studies.iter().map(unguarded).collect();
        self.0.iter().for_each(|(tool, table)| drop_the_needless(studies, tool, table));
        let lesson = |(study, unguarded): (&Study, _)| {
            let (rule, guards) =
                (study.terms.rule.id.clone(), study.learned_guards(&self.tables_for(study)));
            Lesson { rule, guards, unguarded }
        };
        studies.iter().zip(unguarded).map(lesson).collect()
    }
}

/// Shards come of breaking things, so a guard against them may have nothing of its own to do. The most
/// doubtful guards are the first to go, and then those that block least.
fn drop_the_needless(studies: &mut [Study], tool: &str, table: &Table) {
    let mut all: Vec<(usize, Vec<_>, Rows)> = Vec::new();
    for (number, study) in studies.iter().enumerate() {
        let own = study.guards.searched.get(tool).into_iter().flatten();
        all.extend(own.map(|guard| {
            (number, guard.clone(), table.blocked_by(guard).without(&table.harmless))
        }));
    }
    all.sort_by_key(|(number, guard, rows)| {
        let doubt = |own: &Condition| table.vocabulary.doubt(*own, &studies[*number].terms.hints);
        (Reverse(guard.iter().map(doubt).sum::<usize>()), rows.count(), Reverse(guard.len()))
    });
    let mut position = 0;
    while let Some((number, guard, rows)) = all.get(position) {
        let study = &mut studies[*number];
        let others = all.iter().enumerate().filter(|(other, _)| *other != position);
        let left = others.fold(rows.clone(), |left, (_, (.., theirs))| left.without(theirs));
        let causes = table.rows_where(|row| row.raises(&study.terms.rule));
        if rows.and(&causes).count() > 0 && left.and(&causes).count() == 0 {
            study
                .guards
                .searched
                .get_mut(tool)
                .into_iter()
                .for_each(|own| own.retain(|other| other != guard));
            all.remove(position);
        } else {
            position += 1;
        }
    }
}
