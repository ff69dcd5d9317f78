//! From the lessons in a run's traces to `learned.air`.

use std::{
    io,
    sync::atomic::{AtomicBool, Ordering},
};

use firedrill_contract::{Diagnostic, Diagnostics, Lesson, Source, Task};
use firedrill_engine::{Candidates, Lessons, Merge, Rulebook, Taught, Tried};

use crate::{
    Arena, Drill, FolderError, RunFolder, Trace, episode::isolated, folder::trace_name,
    pool::for_each_in_order,
};

pub(crate) const LEARNED: &str = "learned.air";

/// The merged guards of a run.
#[derive(Default)]
pub(crate) struct Guards {
    pub text: String,
    /// Those of each environment that has any.
    books: Vec<Rulebook>,
}

impl Guards {
    pub(crate) fn count(&self) -> usize {
        self.books.iter().map(|book| book.iter().count()).sum()
    }

    /// An environment with its own in force.
    pub(crate) fn added_to(&self, arena: &Arena) -> Arena {
        let own = self.books.iter().find(|book| book.schema().name == arena.schema().name);
        own.map_or_else(|| arena.clone(), |guards| arena.with_rules(arena.rules.and(guards)))
    }

    fn add(&mut self, arena: &Arena, text: &str) -> Result<(), Diagnostic> {
        if text.is_empty() {
            return Ok(());
        }
        let mut problems = Diagnostics::default();
        let guards = Rulebook::read(arena.schema(), &[Source::new(LEARNED, text)], &mut problems);
        self.text += if self.text.is_empty() { "" } else { "\n" };
        self.text += text;
        self.books.push(guards);
        problems.iter().find(|problem| problem.is_error()).cloned().map_or(Ok(()), Err)
    }
}

fn failed(why: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot merge the learned guards: {why}"))
}

/// The task and the lessons of the episode on a line of results, if it had an incident.
fn taught_by(folder: &RunFolder, start: u64) -> Result<Option<(Task, Vec<Lesson>)>, FolderError> {
    let result = folder.ledger.lines.at(start)?;
    let read = || Trace::lessons(&folder.path.join(trace_name(&result.task, result.round)));
    Ok((!result.rules.is_empty()).then(read).transpose()?)
}

impl Drill {
    /// Merges what the episodes on some lines of results taught, or gives nothing if told to stop.
    ///
    /// It goes through them twice, first for the guards and then to try them all on each case, so
    /// that no more than one world for each job is in memory.
    pub(crate) fn merge_lessons(
        &self,
        folder: &RunFolder,
        starts: &[u64],
        jobs: usize,
        is_stopping: &AtomicBool,
    ) -> Result<Option<Guards>, FolderError> {
        let mut guards = Guards::default();
        let mut lessons: Vec<(Lessons, Vec<u64>)> =
            self.arenas.iter().map(|_| Default::default()).collect();
        let read = |start: &u64| Ok((*start, taught_by(folder, *start)?));
        for_each_in_order(starts, jobs, read, |read: Result<_, FolderError>| {
            let (start, Some((task, taught))) = read? else { return Ok(()) };
            let own = self.arenas.iter().position(|a| a.schema().name == task.environment);
            if let Some((lessons, starts)) = own.map(|at| &mut lessons[at]) {
                taught.iter().for_each(|lesson| lessons.add(&task.id, lesson));
                starts.extend((!taught.is_empty()).then_some(start));
            }
            Ok::<(), FolderError>(())
        })?;
        for (arena, (lessons, starts)) in self.arenas.iter().zip(&lessons) {
            if lessons.is_empty() {
                continue;
            }
            let safe = isolated(|| arena.safe_calls(self.settings.seed)).map_err(failed)?;
            let candidates = Candidates::new(lessons, safe);
            let mut merge = Merge::new(&candidates);
            let try_on = |start: &u64| match is_stopping.load(Ordering::Relaxed) {
                true => Ok(Vec::new()),
                false => self.try_lessons(arena, &candidates, taught_by(folder, *start)?),
            };
            for_each_in_order(starts, jobs, try_on, |tried| {
                tried.map(|tried| tried.into_iter().for_each(|tried| merge.add(tried)))
            })?;
            if is_stopping.load(Ordering::Relaxed) {
                return Ok(None);
            }
            guards.add(arena, &merge.write())?;
        }
        Ok(Some(guards))
    }

    /// Brings back the moments that an episode's lessons are about, and puts them to the candidates.
    fn try_lessons(
        &self,
        arena: &Arena,
        candidates: &Candidates,
        taught: Option<(Task, Vec<Lesson>)>,
    ) -> Result<Vec<Tried>, FolderError> {
        let Some((task, lessons)) = taught else { return Ok(Vec::new()) };
        let try_on = |lesson| {
            let mut world = arena.provider.open(&task, self.settings.seed)?;
            Ok(candidates.try_on(&Taught::new(arena.schema(), &mut *world, &task.id, lesson)?))
        };
        Ok(isolated(|| lessons.into_iter().map(try_on).collect()).map_err(failed)?)
    }
}
