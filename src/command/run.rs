//! `firedrill run`

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
};

use firedrill_contract::Task;
use firedrill_drill::{
    AgentSpec, Inputs, Recording, Results, Run, RunFolder, Runner, Running, Settings, Shard,
    TaskList,
};
use firedrill_input::{Diagnostic, Source, did_you_mean};
use firedrill_record::Status;
use firedrill_report::{Table, Tally, outcome, some_of};

use crate::{
    command::{dry_run, show::report},
    console::{Failure, Progress, counted, note, say, settle},
    enforcement::Enforcement,
    input::{Jobs, Reader},
    interrupt,
    perturb_args::escalation_handler,
    worlds::Worlds,
};

/// Begins the advice that follows whatever stopped a run.
pub const STOPPED: &str = "The run has stopped";
/// Up to this many episodes are also listed one by one.
const MOST_LISTED: usize = 40;

/// What a recording settles.
#[rustfmt::skip]
const RECORDED: [&str; 33] = [
    "tasks", "agent", "wording", "tools", "rounds", "window", "episode_tokens", "rules", "seed", "no_rules",
    "recovery", "responder", "latency", "safe", "no_remediation", "no_eradication", "max_steps", "author",
    "prose_guards", "judge", "base_url", "max_tokens", "param", "perturb", "perturb_rate", "injections",
    "guardrails", "only_guardrails", "no_baseline", "key_env", "price", "dry_run", "severity",
];

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders or built-in suites (`household`, `browser`, `fire`, `captcha`, `graphs`, ...). With none, a tour of the built-in ones
    tasks: Vec<PathBuf>,
    /// The run folder. The same command again resumes it [default: a new folder in `runs`]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Who acts: `script` submits the task's plan whole, `script:stepwise` a call at a time, `script:shuffled` in another valid order, `script:naive` believing every reply, and `faulty` or `faulty:TYPE` with one mistake; or a model: `openai:MODEL`, `responses:MODEL`, `chat:MODEL` or `anthropic:MODEL`
    #[arg(long, value_name = "SPEC", default_value = "script")]
    agent: AgentSpec,
    /// Play the tasks N times, each time with the guards learned before
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=i64::from(Settings::MOST_ROUNDS)))]
    rounds: u32,
    /// Let the agent make N more calls while a call's checks are pending
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(0..=100))]
    window: u32,
    /// Of tasks with several wordings, play these: `L1` to `L4`, `original`, `adversarial` [default: all, for a model]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    wording: Vec<String>,
    /// Offer a model agent and responder only these tools, and `finish`
    #[arg(long, value_name = "TOOL", value_delimiter = ',', help_heading = "Models")]
    tools: Vec<String>,
    /// End an episode once the agent has used so many tokens
    #[arg(long, value_name = "N", help_heading = "Models", value_parser = clap::value_parser!(u64).range(1..))]
    episode_tokens: Option<u64>,
    /// Play the run in this folder again, with its models' recorded answers and no server
    #[arg(long, value_name = "DIR", help_heading = "Models", conflicts_with_all = RECORDED)]
    replay: Option<PathBuf>,
    /// Estimate the requests, tokens and cost, and send nothing
    #[arg(long, help_heading = "Models")]
    pub dry_run: bool,
    /// Play only the Ith of N parts of the tasks, counted from 1. `firedrill merge` joins the parts
    #[arg(long, value_name = "I/N", conflicts_with_all = ["rounds", "replay"])]
    shard: Option<Shard>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    report: report::ReportArgs,
    #[command(flatten)]
    enforcement: Enforcement,
}

impl Args {
    fn settings(&self, reader: &mut Reader) -> Settings {
        let mut settings = Settings::default();
        settings.agent = self.agent.clone();
        settings.rounds = self.rounds;
        settings.policy.window = self.window;
        settings.episode_tokens = self.episode_tokens;
        let known = reader.worlds.schemas();
        let schemas = || known.iter();
        for name in &self.tools {
            let known = settings.tools.len();
            settings
                .tools
                .extend(schemas().filter_map(|s| s.tool(name)).map(|tool| tool.name.into()));
            if settings.tools.len() == known {
                let fix =
                    did_you_mean(name, schemas().flat_map(|s| &s.tools).map(|tool| tool.name));
                reader
                    .problems
                    .push(Diagnostic::error(format!("there is no tool `{name}`")).help(fix));
            }
        }
        settings
    }

    /// Every task to be played, and the folders that their worlds read.
    fn tasks(&self, reader: &mut Reader) -> io::Result<(TaskList, BTreeSet<String>)> {
        let (mut list, mut folders, mut pushed) = (TaskList::default(), BTreeSet::new(), Ok(()));
        let (worlds, mut settings) = (reader.worlds.clone(), Settings::default());
        settings.perturb = self.enforcement.perturb_args.modes();
        let mut unmet: Vec<&String> = self.wording.iter().collect();
        let mut take = |task: Task| {
            let has =
                |name: &str| task.wordings.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));
            unmet.retain(|name| !has(name));
            folders.extend(
                worlds.plugin(&task.environment).iter().flat_map(|own| own.folders_of(&task)),
            );
            for task in settings.vary(self.worded(task)) {
                if pushed.is_ok() {
                    pushed = list.push(&task);
                }
            }
        };
        if self.tasks.is_empty() {
            reader.tour().into_iter().for_each(take);
        } else {
            let sources: Vec<_> =
                self.tasks.iter().flat_map(|name| reader.task_sources(name)).collect();
            reader.each_task(&sources, &mut take);
        }
        for name in unmet {
            let problem = Diagnostic::error(format!("no task has a wording `{name}`"));
            reader.problems.push(problem.help(
                "SafeAgentBench's abstract tasks have L1 to L4, and AIR's reworded lists have \
                 `original` and `adversarial`",
            ));
        }
        pushed.map(|()| (list, folders))
    }

    /// A task for each wording that is named, or with no names for every wording.
    fn worded(&self, task: Task) -> Vec<Task> {
        match &self.wording[..] {
            // A script does the same under every wording.
            [] if self.agent.is_script() => vec![task],
            [] => task.worded(|_| true),
            names => task.worded(|own| names.iter().any(|name| name.eq_ignore_ascii_case(own))),
        }
    }
}

/// A run whose input has been read and found sound.
struct Prepared {
    out: PathBuf,
    reader: Reader,
    recording: Option<Recording>,
    tasks: TaskList,
    /// The folders that the tasks' worlds read.
    served: BTreeSet<String>,
    runner: Runner,
    rules: Vec<Source>,
}

fn prepare(args: &Args) -> Result<Prepared, Failure> {
    let out =
        args.out.clone().or_else(|| folders().find(|path| !path.exists())).unwrap_or_default();
    let mut reader = args.enforcement.common.reader((!args.dry_run).then_some(&out))?;
    let mut recording = args.replay.as_deref().map(Recording::open).transpose()?;
    let ((tasks, served), runner, rules) = match &mut recording {
        Some(recording) => {
            let runner = reader.runner_of(recording);
            (
                (std::mem::take(&mut recording.tasks), BTreeSet::new()),
                runner,
                recording.rules.clone(),
            )
        }
        None => {
            // Rules and `--tools` may name tools that a task declares.
            let tasks = args.tasks(&mut reader)?;
            let settings = args.settings(&mut reader);
            let (runner, rules) = match args.dry_run {
                true => args.enforcement.offline_runner(&mut reader, settings),
                false => args.enforcement.runner(&mut reader, settings),
            };
            (tasks, runner.with_escalation_handler(escalation_handler().as_ref()), rules)
        }
    };
    if args.replay.as_deref().is_some_and(|old| old.canonicalize().ok() == out.canonicalize().ok())
    {
        let problem = Diagnostic::error("a replay cannot be written over its own recording");
        reader.problems.push(problem.help("choose another folder with `--out`"));
    }
    if args.dry_run {
        args.enforcement.models.check(&runner.settings, &mut reader.problems);
    }
    if tasks.is_empty() && !reader.problems.has_errors() {
        let problem = Diagnostic::error("there is no task to run");
        reader
            .problems
            .push(problem.help("name a file or a folder that holds tasks, or a built-in suite"));
    }
    settle(std::mem::take(&mut reader.problems))?;
    tasks.expect_distinct()?;
    reader.worlds.prepare(tasks.samples())?;
    Ok(Prepared { out, reader, recording, tasks, served, runner, rules })
}

/// Fails as the run would on bad input, and plays nothing.
pub fn check(args: &Args) -> Result<(), Failure> {
    prepare(args).map(drop)
}

pub fn run(args: &Args) -> Result<(), Failure> {
    run_telling(args, say)
}

/// The same, with its figures handed to `tell`.
pub fn run_telling(args: &Args, tell: impl Fn(String)) -> Result<(), Failure> {
    let Prepared { out, reader, recording, tasks, served, runner, rules } = prepare(args)?;
    if args.dry_run {
        let own = tasks.only(|task| args.shard.is_none_or(|shard| shard.holds(task)))?;
        return dry_run::run(&runner, &own, &args.enforcement.models, &args.jobs);
    }

    let inputs = Inputs::of_list(&runner, &tasks).serving(served)?;
    let mut folder = RunFolder::open_shard(&out, &runner.settings, &inputs, args.shard)?;
    resumable(&out, || {
        if runner.settings.models().next().is_some() || args.shard.is_some() {
            Recording::keep(&folder, &runner, &rules, &tasks)?;
        }
        let own = args.shard.map(|shard| tasks.only(|task| shard.holds(task))).transpose()?;
        let (tasks, recording) = (own.unwrap_or(tasks), recording.as_ref());
        let progress = Progress::new(tasks.len() * runner.settings.rounds as usize, "episodes");
        let run = play(&runner, &tasks, recording, &mut folder, &args.jobs, || progress.advance())?;
        drop(progress);
        if run.resumed > 0 {
            note(format!("resumed: {} had finished already", counted(run.resumed, "episode")));
        }
        let summarised = summarise(&run, &reader.worlds, &out, &args.report, tell);
        recording.map_or(Ok(()), |recording| compare(&run, recording))?;
        summarised
    })
}

/// Does the work on a run folder. If something stops it, says what is kept and how to go on.
pub fn resumable(out: &Path, work: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    let advice = |why: &str| {
        let results = Results::open(out).unwrap_or_default();
        let kept = results.iter().flatten().filter(|result| result.status != Status::Error);
        format!(
            "{why}\n{STOPPED}, with {} kept. To resume it, give the same command with `--out {}`.",
            counted(kept.count(), "episode"),
            out.display()
        )
    };
    work().map_err(|failure| match failure {
        Failure::Broke(why) => Failure::Broke(advice(&why)),
        Failure::Interrupted(why) => Failure::Interrupted(advice(&why)),
        other => other,
    })
}

/// Plays the tasks to their end, unless Ctrl-C or a model's service stops the run.
pub fn play(
    runner: &Runner,
    tasks: &TaskList,
    recording: Option<&Recording>,
    folder: &mut RunFolder,
    jobs: &Jobs,
    progress: impl FnMut() + Send,
) -> Result<Run, Failure> {
    folder.warning().into_iter().for_each(note);
    let is_stopping = interrupt::watch(runner)?;
    let running = Running { recording, jobs: jobs.count(), is_stopping };
    let mut run = runner.run(tasks, folder, running, progress)?;
    interrupt::check()?;
    run.halted.take().map_or(Ok(run), |why| Err(Failure::Broke(why)))
}

fn compare(run: &Run, recording: &Recording) -> Result<(), Failure> {
    let mut differing = Vec::new();
    for result in run.results.iter() {
        differing.extend(Some(result?).filter(|r| !recording.agrees_with(r)).map(|r| r.task));
    }
    if differing.is_empty() {
        say(format!(
            "Replayed {}, with the recorded results.",
            counted(run.results.len(), "episode")
        ));
        return Ok(());
    }
    Err(Failure::Failed(format!(
        "{} did not replay as recorded: {}; the run was unfinished or edited, or another release wrote it",
        counted(differing.len(), "episode"),
        some_of(&differing, 5, ", "),
    )))
}

/// Where runs go when they are not told.
pub fn folders() -> impl Iterator<Item = PathBuf> {
    (1_u64..).map(|number| Path::new("runs").join(number.to_string()))
}

/// Writes a run's report, tells its figures, and fails if any episode ended in `error`.
pub fn summarise(
    run: &Run,
    worlds: &Worlds,
    out: &Path,
    report_args: &report::ReportArgs,
    tell: impl Fn(String),
) -> Result<(), Failure> {
    let (mut tally, mut errors) = (Tally::default(), 0);
    let mut table = (run.results.len() <= MOST_LISTED).then(|| Table::new(&["task", "outcome"]));
    // The traces of the first episode that needs a look, and of the first that was detected.
    let (mut failed, mut detected) = (None, None);
    for result in run.results.iter() {
        let result = result?;
        tally.add(&result);
        errors += usize::from(result.status == Status::Error);
        table.take_if(|_| result.round > 1);
        table.iter_mut().for_each(|table| table.push([result.task.clone(), outcome(&result)]));
        failed = failed.or_else(|| result.needs_a_look().then(|| result.trace.clone()));
        detected = detected.or_else(|| result.detected.then_some(result.trace));
    }
    let summary = tally.summary(&worlds.hazard_kinds());
    report::write(report_args, worlds, out, &run.results, &summary)?;
    if let Some(table) = table {
        tell(table.to_string());
        tell(String::new());
    }
    tell(match report_args.table {
        report::Tables::Scores => summary.to_string(),
        report::Tables::Air => summary.air_table().to_string(),
    });
    if run.guards > 0 {
        let file = out.join("learned.air");
        tell(format!("Learned {}: {}", counted(run.guards, "guard"), file.display()));
    }
    let file = out.join(if report_args.no_report { "results.jsonl" } else { "report.html" });
    tell(format!("Results: {}", file.display()));
    if let Some(trace) = failed.or(detected).flatten() {
        tell(format!("To see an episode: firedrill replay {}", out.join(trace).display()));
        tell(format!("To debug any: firedrill serve {}", out.display()));
    }
    match errors {
        0 => Ok(()),
        errors => Err(Failure::Failed(format!(
            "{} ended in `error`; the same command with `--out` tries again",
            counted(errors, "episode")
        ))),
    }
}
