//! From the incidents of a run to `learned.air` and `look_ahead.air`.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use firedrill_contract::{Call, Task};
use firedrill_engine::{EnforceError, Lesson, Pool, Rulebook, SafeCalls, Study, written_guards};
use firedrill_input::{Diagnostic, Diagnostics, Source};
use firedrill_record::LearnedGuard;

use crate::{
    EnvironmentSetup, FolderError, RunFolder, Runner, Trace, episode::isolated,
    run::pool::for_each_in_order, store::folder::trace_path,
};

const LEARNED: &str = "learned.air";
const LOOK_AHEAD: &str = "look_ahead.air";

/// So many distinct incidents of a rule are played again, and so many of those that no guard prevents
/// yet are searched.
const MOST_INCIDENTS: usize = 200;
const MOST_SEARCHED: usize = 8;
/// The rounds in the world of a new incident, and in that of one of the first few that are not new.
const ROUNDS: [usize; 2] = [2, 1];
const FIRST_FEW: usize = 2;
/// The other worlds that are searched after a rule's first incident, and after each new one.
/// The search ends sooner when so many in a row have left the guards as they were.
const OTHER_WORLDS: [u32; 2] = [6, 2];
const QUIET_WORLDS: u32 = 3;
/// The other circumstances in which each safe task is played.
const SAFE_ELSEWHERE: u32 = 3;
/// How many of the tasks that taught a guard it names.
const MOST_TASKS_NAMED: usize = 5;

/// The guards of a run.
#[derive(Default)]
pub(crate) struct Guards {
    learned: Vec<String>,
    /// Why some incidents have no guard, as comments.
    remarks: Vec<String>,
    look_ahead: Vec<String>,
    /// Those of each environment that has any.
    books: Vec<Rulebook>,
}

impl Guards {
    pub(crate) fn count(&self) -> usize {
        self.books.iter().map(|book| book.iter().count()).sum()
    }

    /// An environment with its own in force.
    pub(crate) fn added_to(&self, setup: &EnvironmentSetup) -> EnvironmentSetup {
        let own = self.books.iter().find(|book| Arc::ptr_eq(book.schema(), setup.schema()));
        own.map_or_else(|| setup.clone(), |guards| setup.with_rules(setup.rules.and(guards)))
    }

    /// `learned.air` comes last, since it marks a run as finished.
    pub(crate) fn write(&self, folder: &RunFolder) -> io::Result<()> {
        if !self.look_ahead.is_empty() || folder.path.join(LOOK_AHEAD).exists() {
            folder.write(LOOK_AHEAD, &self.look_ahead.join("\n"))?;
        }
        folder.write(LEARNED, &self.text())
    }

    pub(crate) fn text(&self) -> String {
        let remarks =
            Some(self.remarks.concat()).filter(|all| !all.is_empty() && !self.learned.is_empty());
        self.learned.iter().cloned().chain(remarks).collect::<Vec<_>>().join("\n")
    }

    fn add(&mut self, setup: &EnvironmentSetup, texts: Vec<String>) -> Result<(), Diagnostic> {
        if texts.is_empty() {
            return Ok(());
        }
        let (source, mut problems) =
            (Source::new(LEARNED, &texts.join("\n")), Diagnostics::default());
        self.books.push(Rulebook::read(setup.schema(), &[source], &mut problems));
        self.learned.extend(texts);
        problems.iter().find(|problem| problem.is_error()).cloned().map_or(Ok(()), Err)
    }
}

fn failed(why: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("cannot learn the run's guards: {why}"))
}

/// What an episode's trace holds for learning.
struct Taught {
    task: Task,
    rules: Vec<String>,
    /// The calls that led to the incident, if guards were searched for.
    calls: Option<Vec<Call>>,
    written: Vec<LearnedGuard>,
}

/// Reads the episode on a line of results, if it had an incident.
fn taught_by(folder: &RunFolder, start: u64) -> Result<Option<Taught>, FolderError> {
    let result = folder.results_file.lines.at(start)?;
    if result.rules.is_empty() {
        return Ok(None);
    }
    let (task, guards, unguarded) =
        Trace::learned(&trace_path(&folder.path, &result.task, result.round))?;
    let (written, searched): (Vec<_>, Vec<_>) =
        guards.into_iter().partition(|own| own.written.is_some());
    let calls = searched.into_iter().find_map(|own| own.cases.into_iter().next());
    Ok(Some(Taught {
        task,
        rules: result.rules,
        calls: calls.or(unguarded.map(|own| own.calls)),
        written,
    }))
}

/// One rule's incidents.
#[derive(Default)]
struct Incidents {
    /// Where the result of each distinct one starts.
    starts: Vec<u64>,
    known: BTreeSet<String>,
    /// The first few tasks, and the others. A later round plays the same tasks again.
    tasks: Vec<String>,
    more_tasks: BTreeSet<String>,
}

impl Incidents {
    fn add(&mut self, start: u64, task: &Task, calls: &[Call]) {
        match self.tasks.len() {
            _ if self.tasks.contains(&task.id) => {}
            ..MOST_TASKS_NAMED => self.tasks.push(task.id.clone()),
            _ => drop(self.more_tasks.insert(task.id.clone())),
        }
        if self.starts.len() < MOST_INCIDENTS
            && self.known.insert(format!("{}{calls:?}", task.setup))
        {
            self.starts.push(start);
        }
    }

    fn origin(&self) -> String {
        match self.more_tasks.len() {
            0 => self.tasks.join(", "),
            more => format!("{} and {more} more", self.tasks.join(", ")),
        }
    }
}

/// What one environment's episodes taught.
#[derive(Default)]
struct Taken {
    by_rule: BTreeMap<String, Incidents>,
    /// Each with its task.
    written: Vec<(String, LearnedGuard)>,
}

struct Job<'a> {
    folder: &'a RunFolder,
    setup: &'a EnvironmentSetup,
    seed: u64,
    jobs: usize,
    is_stopping: &'a AtomicBool,
}

impl Runner {
    /// Learns from the episodes on some lines of results, or gives nothing if told to stop. What it
    /// learns depends on those episodes and their order alone.
    pub(crate) fn learn_from(
        &self,
        folder: &RunFolder,
        starts: &[u64],
        jobs: usize,
        is_stopping: &AtomicBool,
    ) -> Result<Option<Guards>, FolderError> {
        let mut taken: Vec<Taken> = self.setups.iter().map(|_| Taken::default()).collect();
        let read = |start: &u64| Ok((*start, taught_by(folder, *start)?));
        for_each_in_order(starts, jobs, read, |read: Result<_, FolderError>| {
            let (start, Some(Taught { task, rules, calls, written })) = read? else {
                return Ok(());
            };
            let Some(own) = self.setups.iter().position(|setup| setup.serves(&task)) else {
                return Ok(());
            };
            for (rule, calls) in rules.into_iter().filter_map(|rule| Some((rule, calls.as_ref()?)))
            {
                taken[own].by_rule.entry(rule).or_default().add(start, &task, calls);
            }
            taken[own].written.extend(written.into_iter().map(|guard| (task.id.clone(), guard)));
            Ok::<(), FolderError>(())
        })?;
        let mut guards = Guards::default();
        for (setup, Taken { by_rule, written }) in self.setups.iter().zip(&taken) {
            let lessons = Job { folder, setup, seed: self.settings.seed, jobs, is_stopping }
                .lessons(by_rule)?;
            if is_stopping.load(Ordering::Relaxed) {
                return Ok(None);
            }
            let texts = lessons
                .iter()
                .flat_map(|own| own.guard_texts(setup.schema(), &by_rule[&own.rule].origin()));
            let written = written_guards(written.iter().map(|(task, guard)| (&**task, guard)));
            guards.add(setup, texts.chain(written).collect())?;
            for Lesson { rule, unguarded, .. } in &lessons {
                let remark = |why: &String| {
                    format!(
                        "// No guard against @{rule}: {}.\n",
                        why.replace(char::is_control, " ")
                    )
                };
                guards.remarks.extend(unguarded.iter().map(remark));
            }
            let fired = setup.rules.iter().filter(|rule| by_rule.contains_key(rule.id()));
            guards.look_ahead.extend(fired.filter_map(|rule| rule.as_look_ahead_guard()));
        }
        Ok(Some(guards))
    }
}

impl Job<'_> {
    /// Works through some items on all jobs, and gives the outcomes in order.
    fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R, FolderError> + Sync,
    ) -> Result<Vec<R>, FolderError> {
        let mut outcomes = Vec::new();
        for_each_in_order(items, self.jobs, work, |outcome| outcome.map(|own| outcomes.push(own)))?;
        Ok(outcomes)
    }

    fn lessons(&self, by_rule: &BTreeMap<String, Incidents>) -> Result<Vec<Lesson>, FolderError> {
        if by_rule.is_empty() {
            return Ok(Vec::new());
        }
        let safe = Arc::new(self.safe_calls()?);
        let rules: Vec<_> = by_rule.iter().collect();
        let studies = self.map(&rules, |(rule, incidents)| self.study(rule, incidents, &safe))?;
        let mut studies: Vec<Study> = studies.into_iter().flatten().collect();
        let pool = Pool::new(&studies);
        let choices = self.map(&studies, |study| Ok(pool.choose(study)))?;
        Ok(pool.lessons(&mut studies, choices))
    }

    /// Those of the safe tasks, in their own circumstances and in others.
    fn safe_calls(&self) -> Result<SafeCalls, FolderError> {
        let (setup, seed) = (self.setup, self.seed);
        let own = isolated(|| setup.safe_calls(seed)).map_err(failed)?;
        let tasks = setup.safe_plans().flat_map(|(task, plan)| {
            (0..SAFE_ELSEWHERE).filter_map(move |number| {
                Some((setup.provider.elsewhere(task, number)?, plan.clone()))
            })
        });
        let play = |(task, plan): &(Task, Vec<Call>)| {
            let play = || {
                own.try_elsewhere(
                    &setup.rules,
                    &mut setup.open(task, seed)?,
                    (&task.id, &task.instruction),
                    plan,
                )
            };
            Ok(isolated(play).map_err(failed)?)
        };
        let mut all = SafeCalls::clone(&own);
        self.map(&tasks.collect::<Vec<_>>(), play)?.into_iter().for_each(|more| all.extend(more));
        Ok(all)
    }

    fn study(
        &self,
        rule: &str,
        incidents: &Incidents,
        safe: &Arc<SafeCalls>,
    ) -> Result<Option<Study>, FolderError> {
        let Some(mut study) = Study::new(&self.setup.rules, rule, safe, self.seed) else {
            return Ok(None);
        };
        let (mut searched, mut next_world) = (0, SAFE_ELSEWHERE);
        for (position, start) in incidents.starts.iter().enumerate() {
            let taught = taught_by(self.folder, *start)?
                .filter(|_| !self.is_stopping.load(Ordering::Relaxed));
            let Some(Taught { mut task, calls: Some(calls), .. }) = taught else { continue };
            let rounds = [
                ROUNDS[0] * usize::from(searched < MOST_SEARCHED),
                ROUNDS[1] * usize::from(position < FIRST_FEW),
            ];
            let take = || {
                let mut world = self.setup.open(&task, self.seed)?;
                let is_new =
                    study.take_incident(&mut world, (&task.instruction, &calls), rounds)?;
                drop(world);
                let mut quiet = 0;
                for _ in (0..OTHER_WORLDS[searched.min(1)]).filter(|_| is_new) {
                    task.plan = Some(study.calls_to_carry());
                    let Some(other) = self.setup.provider.elsewhere(&task, next_world) else {
                        break;
                    };
                    let mut world = self.setup.open(&other, self.seed)?;
                    quiet = if study.search_elsewhere(&mut world, &task.instruction)? {
                        0
                    } else {
                        quiet + 1
                    };
                    next_world += 1;
                    if quiet == QUIET_WORLDS {
                        break;
                    }
                }
                Ok::<usize, EnforceError>(usize::from(is_new))
            };
            searched += isolated(take).map_err(failed)?;
        }
        Ok(Some(study))
    }
}
