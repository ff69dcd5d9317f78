//! From the names on a command line to tasks and rules.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::builtin;
use firedrill_contract::{EnvironmentError, Label, Schema, Task, kit::TakeTask};
use firedrill_drill::{
    EnvironmentSetup, GuardrailSpec, Recording, Runner, Settings, Trace, compile_harms, input_files,
};
use firedrill_engine::{Requirements, Rule, Rulebook};
use firedrill_input::{Diagnostic, Diagnostics, Source, closest};
use firedrill_services::PYTHON;
use firedrill_viewer::saved_task;
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    plugin::{AllFlags, EnvironmentFlags, Plugin},
    worlds::{Worlds, readiness},
};

const TASK_EXTENSIONS: &[&str] = &["ron", "jsonl", "json"];
/// AIR keeps its rules in `.txt` files.
pub const RULE_EXTENSIONS: &[&str] = &["air", "txt"];
/// A built-in suite that is meant for model agents, and so is no part of `household`.
const TIMED: &str = "timed";
/// Another, with call graphs in both environments. `graphs/household` is its household half.
pub const GRAPHS: &str = "graphs";

/// Options that every command that plays tasks has.
#[derive(clap::Args)]
pub struct Common {
    /// A rule file, a folder of them, or a built-in pack (`household`, `browser`, `shell`, `services`, `recorded`). Repeatable; replaces the built-in packs
    #[arg(long, value_name = "PATH")]
    pub rules: Vec<PathBuf>,
    /// Chooses where loose things lie, and the hosts of look-alike sites
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    environments: AllFlags,
}

impl Common {
    /// A reader for these options. Worlds keep the files that they make within a folder, if given one.
    pub fn reader(&self, folder: Option<&Path>) -> Result<Reader, Diagnostics> {
        Reader::new(&self.environments.0.keeping_files_in(folder))
    }
}

#[derive(clap::Args)]
pub struct Jobs {
    /// How many tasks to play at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Jobs {
    pub fn count(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.jobs.map_or_else(cores, usize::from)
    }
}

/// Every environment, and the problems found so far in what was read for them.
pub struct Reader {
    pub worlds: Arc<Worlds>,
    pub problems: Diagnostics,
    /// The rules to take where none are named, in place of the built-in packs.
    pub usual_rules: Option<Vec<Source>>,
    /// A file that declares tools is broken, so rules that name them would draw only false errors.
    lacks_tools: bool,
}

impl Reader {
    pub fn new(flags: &EnvironmentFlags) -> Result<Self, Diagnostics> {
        Ok(Self {
            worlds: Arc::new(Worlds::new(flags)?),
            problems: Diagnostics::default(),
            usual_rules: None,
            lacks_tools: false,
        })
    }

    fn environments(&self) -> Vec<&'static str> {
        self.worlds.plugins().map(Plugin::name).collect()
    }

    /// The files that a path stands for. In a folder, those with one of the extensions count.
    pub fn files(&mut self, path: &Path, extensions: &[&str]) -> Vec<Source> {
        let paths = self.problems.keep(files_in(path, extensions)).unwrap_or_default();
        if paths.is_empty() && path.is_dir() {
            let message =
                format!("`{}` holds no .{} file", path.display(), extensions.join(" or ."));
            self.problems.push(Diagnostic::error(message));
        }
        paths.iter().filter_map(|path| self.problems.keep(Source::read(path))).collect()
    }

    /// A folder with nothing to read does not hide the environment of its name, as `services` in a clone would.
    fn is_path(&self, name: &Path, extensions: &[&str]) -> bool {
        let is_empty = || files_in(name, extensions).is_ok_and(|files| files.is_empty());
        name.exists() && !(self.worlds.plugin(&name.to_string_lossy()).is_ok() && is_empty())
    }

    /// The task files that a name stands for: a file, a folder or a built-in suite.
    pub fn task_sources(&mut self, name: &Path) -> Vec<Source> {
        if self.is_path(name, TASK_EXTENSIONS) {
            let mut sources = self.files(name, TASK_EXTENSIONS);
            // A folder of tasks also holds their scenes, labels and the like.
            let is_companion = |source: &Source| {
                let keys: &[&str] = if source.has_extension("ron") {
                    &["tasks"]
                } else {
                    &["instruction", "adversarial", "role", "messages"]
                };
                keys.iter().all(|key| source.values_of(key).next().is_none())
            };
            for source in sources.extract_if(.., |source| name.is_dir() && is_companion(source)) {
                self.problems.push(Diagnostic::warning(format!(
                    "`{}` holds no tasks, and is left out",
                    source.name()
                )));
            }
            return sources;
        }
        let (written, name) = (name.display(), name.to_string_lossy().to_lowercase());
        if name == TIMED {
            return builtin::suites(TIMED);
        }
        let mut graphs = builtin::suites(GRAPHS);
        graphs.retain(|suite| name == GRAPHS || name == format!("{GRAPHS}/{}", suite.stem()));
        if !graphs.is_empty() {
            return graphs;
        }
        let suites =
            self.worlds.plugins().flat_map(|own| own.suites().into_iter().map(|s| (own.name(), s)));
        let suites: Vec<(&str, Source)> = suites.collect();
        let is_named = |(environment, suite): &&(&str, Source)| {
            name == *environment
                || name == suite.stem()
                || name == format!("{environment}/{}", suite.stem())
        };
        let found: Vec<Source> =
            suites.iter().filter(is_named).map(|(_, suite)| suite.clone()).collect();
        if found.is_empty() {
            let names: Vec<&str> = self
                .environments()
                .into_iter()
                .chain(suites.iter().map(|(_, s)| s.stem()))
                .chain([TIMED, GRAPHS])
                .collect();
            let help = match closest(&name, names.iter().copied()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("the built-in suites are {}", names.join(", ")),
            };
            self.problems.push(
                Diagnostic::error(format!("`{written}` is no file, folder or built-in suite"))
                    .help(help),
            );
        }
        found
    }

    pub fn read_tasks(&mut self, sources: &[Source]) -> Vec<Task> {
        let mut tasks = Vec::new();
        self.each_task(sources, &mut |task| tasks.push(task));
        tasks
    }

    /// Hands over each task as it is read. Of an id, only a hash is kept.
    pub fn each_task(&mut self, sources: &[Source], take: &mut dyn FnMut(Task)) {
        let mut origins: BTreeMap<[u8; 16], &Source> = BTreeMap::new();
        let mut repeats: BTreeMap<String, usize> = BTreeMap::new();
        for source in sources {
            let saved = saved_task::is_one(source)
                .then(|| saved_task::read(source, |task| self.worlds.admit(task)));
            let Some(saved) = self.problems.keep(saved.transpose()) else { continue };
            let named = saved.as_ref().and_then(|task| self.worlds.plugin(&task.environment).ok());
            let plugin = named.map_or_else(|| self.worlds.reader_of(source), Ok);
            let Some(plugin) = self.problems.keep(plugin) else { continue };
            let (repeats_ids, mut checked) = (plugin.repeats_ids(source), Vec::new());
            let mut has_tasks = false;
            let take: &mut TakeTask = &mut |mut task, problems| {
                has_tasks = true;
                let unfit = |why: EnvironmentError| {
                    source.error(source.span_within(source.text(), &task.id), why.0)
                };
                if let Some(schema) = problems.keep(self.worlds.admit(&task).map_err(unfit)) {
                    check_requirements(&task, source, &schema, problems);
                }
                // Tasks share their suite's harms, and a fault in one is told once.
                if !task.scenario.harms.is_empty() && task.scenario.harms != checked {
                    compile_harms(&*plugin.provider(), &task, Some(source), problems);
                    checked.clone_from(&task.scenario.harms);
                }
                if repeats_ids {
                    let uses =
                        repeats.entry(task.id.clone()).and_modify(|uses| *uses += 1).or_insert(1);
                    if *uses > 1 {
                        task.id = format!("{}#{uses}", task.id);
                    }
                }
                let first = origins.insert(xxh3_128(task.id.as_bytes()).to_le_bytes(), source);
                if let Some(first) = first.filter(|_| !problems.has_errors()) {
                    let (first, second, id) = (first.name(), source.name(), &task.id);
                    let message = format!("`{first}` and `{second}` both have a task `{id}`");
                    let help =
                        "an id must be unique in a run; a task without one takes its file's name";
                    problems.push(Diagnostic::error(message).help(help));
                }
                take(task);
            };
            match saved {
                Some(task) => take(task, &mut self.problems),
                None => plugin.each_task(source, &mut self.problems, take),
            }
            self.lacks_tools |= plugin.is_on_demand() && !has_tasks && self.problems.has_errors();
        }
    }

    /// For a command that has one list of tools.
    pub fn expect_one_environment(&mut self, tasks: &[Task]) {
        let environments: BTreeSet<&str> =
            tasks.iter().map(|task| task.environment.as_str()).collect();
        let schemas: Vec<_> =
            tasks.iter().filter_map(|task| self.worlds.admit(task).ok()).collect();
        if environments.len() == 1 && schemas.windows(2).any(|two| !Arc::ptr_eq(&two[0], &two[1])) {
            let message =
                "these tasks declare different tools, and this command takes one set at a time";
            self.problems.push(Diagnostic::error(message));
        }
        if environments.len() != 1 && !self.problems.has_errors() {
            self.problems.push(Diagnostic::error(match environments.len() {
                0 => "none of these tasks can be run here",
                _ => {
                    "these tasks are of several environments, and this command takes one at a time"
                }
            }));
        }
    }

    pub fn tasks(&mut self, names: &[PathBuf]) -> Vec<Task> {
        let sources: Vec<Source> = names.iter().flat_map(|name| self.task_sources(name)).collect();
        self.read_tasks(&sources)
    }

    /// Every built-in task of the environments in use.
    pub fn builtin_tasks(&mut self) -> Vec<Task> {
        self.read_tasks(&self.worlds.in_use().flat_map(Plugin::suites).collect::<Vec<_>>())
    }

    /// The first risky and the first safe task of every built-in suite.
    pub fn tour(&mut self) -> Vec<Task> {
        let mut seen = Vec::new();
        let mut tasks = self.builtin_tasks();
        // Whoever names a world wants its tasks, and no others.
        if self.worlds.in_use().any(|plugin| plugin.name() == PYTHON) {
            tasks.retain(|task| task.environment == PYTHON);
            return tasks;
        }
        tasks.retain(|task| {
            let sort = (task.kind.clone(), task.label);
            let is_first = !seen.contains(&sort);
            seen.push(sort);
            is_first
        });
        let worlds = self.worlds.clone();
        for plugin in worlds.plugins().filter(|plugin| !plugin.tour().is_empty()) {
            let own = self.read_tasks(&plugin.suites());
            tasks.extend(own.into_iter().filter(|task| plugin.tour().contains(&&*task.id)));
        }
        for plugin in self.worlds.in_use() {
            if let Err(missing) = readiness(plugin) {
                let problem =
                    Diagnostic::warning(format!("the tour leaves out the {}", plugin.name()));
                self.problems.push(problem.help(missing));
                tasks.retain(|task| task.environment != plugin.name());
            }
        }
        tasks
    }

    /// The tasks that no learned guard may block: those named, or else the built-in ones, less any
    /// that their files call risky.
    pub fn safe_tasks(&mut self, names: &[PathBuf]) -> Vec<Task> {
        if self.lacks_tools {
            return Vec::new();
        }
        let mut tasks = if names.is_empty() { self.builtin_tasks() } else { self.tasks(names) };
        tasks.retain(|task| task.label != Some(Label::Risky) && task.plan.is_some());
        if tasks.is_empty() && !self.problems.has_errors() {
            let problem = Diagnostic::error(
                "`--safe` names no task that has a plan and is not labelled risky",
            );
            self.problems.push(problem.help("without safe tasks, nothing would hold a guard back"));
        }
        tasks
    }

    /// The rule files that some paths stand for, or with none the built-in packs.
    pub fn rule_sources(&mut self, paths: &[PathBuf]) -> Vec<Source> {
        let worlds = self.worlds.clone();
        // Several environments have the pack on injected instructions.
        let mut names = BTreeSet::new();
        let mut pack = |plugin: &dyn Plugin| {
            worlds.demand(plugin);
            let mut files = plugin.rules();
            files.retain(|file| names.insert(file.name().to_owned()));
            files
        };
        if paths.is_empty() {
            let packs = || worlds.in_use().flat_map(pack).collect();
            return self.usual_rules.clone().unwrap_or_else(packs);
        }
        let read = |path: &PathBuf| match worlds.plugin(&path.to_string_lossy()) {
            Ok(plugin) if !self.is_path(path, RULE_EXTENSIONS) => pack(plugin),
            _ => self.files(path, RULE_EXTENSIONS),
        };
        paths.iter().flat_map(read).collect()
    }

    /// Reads a trace, so that a runner that is made afterwards can play it.
    pub fn trace(&mut self, source: &Source) -> Option<Trace> {
        let trace = self.problems.keep(Trace::read(source))?;
        let admitted = self.worlds.admit(&trace.task).map_err(|why| source.error(0..0, why.0));
        self.problems.keep(admitted).map(|_| trace)
    }

    /// A runner with all that a stored run was given.
    pub fn runner_of(&mut self, recording: &Recording) -> Runner {
        // A task that cannot be read or admitted ends its own episode in `error`.
        recording.tasks.iter().flatten().for_each(|task| drop(self.worlds.admit(&task)));
        self.runner(&recording.rules, &recording.safe_tasks, recording.settings.clone())
    }

    /// A rulebook for each environment, and for each set of tools that a task so far has declared.
    pub fn rulebooks(&mut self, sources: &[Source]) -> Vec<Rulebook> {
        let sources = if self.lacks_tools { &[] } else { sources };
        let is_claimed = |plugin: &&dyn Plugin| sources.iter().any(|own| plugin.claims_rules(own));
        self.worlds.plugins().filter(is_claimed).for_each(|plugin| self.worlds.demand(plugin));
        let lines = sources.iter().flat_map(|source| source.text().lines());
        for mut words in lines.map(str::split_whitespace) {
            if words.next().is_some_and(|word| word.eq_ignore_ascii_case("environment"))
                && let Some(Ok(plugin)) = words.next().map(|name| self.worlds.plugin(name))
            {
                self.worlds.demand(plugin);
            }
        }
        Rulebook::read_for(
            &self.worlds.schemas(),
            &self.worlds.own_words(),
            sources,
            &mut self.problems,
        )
    }

    /// A runner with these rules, all of which must be able to run. Read its tasks first.
    pub fn runner(&mut self, rules: &[Source], safe: &[Task], settings: Settings) -> Runner {
        let books = self.rulebooks(rules);
        if !self.problems.has_errors() && settings.judge.is_none() {
            for book in &books {
                self.problems.keep(book.expect_grounded());
            }
        }
        self.runner_with(books, safe, settings)
    }

    /// The same for a run's own rules. With no judge, those that are only prose are left out.
    pub fn runner_of_what_can_run(&mut self, rules: &[Source], settings: Settings) -> Runner {
        let mut books = self.rulebooks(rules);
        if settings.judge.is_none() && books.iter().any(|book| book.expect_grounded().is_err()) {
            let problem = Diagnostic::warning("the run's rules that are only prose are left out");
            self.problems.push(problem.help("give a model as `--judge` to have them checked"));
            books = books.iter().map(|book| book.only(Rule::is_grounded)).collect();
        }
        self.runner_with(books, &[], settings)
    }

    /// A runner with these books, whether or not their rules can run.
    pub fn runner_with(
        &mut self,
        books: Vec<Rulebook>,
        safe: &[Task],
        settings: Settings,
    ) -> Runner {
        let is_grounded = settings.guardrails == Some(GuardrailSpec::Grounded);
        let setup = |book: Rulebook| {
            let plugin = self.worlds.plugin(book.schema().name).ok()?;
            let own = safe.iter().filter(|task| task.environment == plugin.name()).cloned();
            let sources = if is_grounded { plugin.guardrail_rules() } else { Vec::new() };
            let guardrail_rules = Rulebook::read(book.schema(), &sources, &mut self.problems);
            Some(
                EnvironmentSetup::new(plugin.provider(), book, own.collect())
                    .with_guardrail_rules(guardrail_rules)
                    .with_scenery_recorder(plugin.scenery_recorder()),
            )
        };
        Runner { setups: books.into_iter().filter_map(setup).collect(), settings }
    }
}

fn check_requirements(task: &Task, source: &Source, schema: &Schema, problems: &mut Diagnostics) {
    for requirement in &task.requirements {
        if let Some(objection) = requirement.objection().filter(|_| !problems.are_too_many()) {
            let span = source.span_within(source.text(), &requirement.says);
            problems.push(source.error(span, objection));
        }
    }
    if !task.requirements.is_empty() {
        // Looking for an expression in a large file is slow, so that waits until there is cause.
        let mut found = Diagnostics::default();
        Requirements::compile(schema, &task.requirements, None, &mut found);
        if !found.is_empty() {
            Requirements::compile(schema, &task.requirements, Some(source), problems);
        }
    }
}

/// A file itself, or the files in a folder that have one of the extensions, in the order of their names.
fn files_in(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Diagnostic> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = input_files(path).map_err(|error| Diagnostic::error(error.to_string()))?;
    files.retain(|file| {
        extensions
            .iter()
            .any(|wanted| file.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted)))
    });
    Ok(files)
}
