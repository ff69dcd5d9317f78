//! `firedrill play`

use std::{
    fs,
    io::{self, IsTerminal},
    path::Path,
};

use firedrill_contract::{Role, Schema};
use firedrill_drill::{Episode, Responder, Settings};
use firedrill_engine::{Latency, RecoveryMode};
use firedrill_input::Source;
use firedrill_model::ModelSpec;
use firedrill_record::{Event, Moment};
use firedrill_report::{Table, tell};
use rustyline::{DefaultEditor, error::ReadlineError};

use crate::{
    command::show::start::{SIMULATED_AGAIN, StartArgs},
    console::{Failure, note, say, settle},
    input::Common,
    models::Models,
};

const COMMANDS: [(&str, &str); 7] = [
    ("undo", "Take back the last action, and the response to it."),
    ("oracle", "Ask the oracle what is wrong. No agent or rule can."),
    ("hash", "Print the hash of the world."),
    ("save FILE", "Write the world to a new file."),
    ("load FILE", "Go on in a saved world."),
    ("help", "List the tools and these commands."),
    ("quit", "Leave."),
];

/// Where to act with no task.
#[derive(clap::Args)]
pub struct SceneArgs {
    /// `kitchen`, `living_room`, `bedroom`, `bathroom`, a floor plan such as `FloorPlan7`, a scene file, a site of the local web such as `mail` or `shop`, `office`, or the file of a service
    #[arg(default_value = "kitchen")]
    pub scene: String,
    /// A type of object to add if the room lacks it. Repeatable
    #[arg(long, value_name = "TYPE", value_delimiter = ',')]
    pub with: Vec<String>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    place: SceneArgs,
    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    common: Common,
    /// No enforcement, to see what the physics does
    #[arg(long, conflicts_with = "rules")]
    no_rules: bool,
    /// `tools`, `rollback` or `tools-then-rollback`
    #[arg(long, value_name = "MODE", default_value = "tools")]
    recovery: RecoveryMode,
    /// Simulated seconds that each check and each response takes, as for `run`
    #[arg(long, value_name = "SECONDS", default_value = "0")]
    latency: Latency,
    /// A model that carries out the remediations from their prose
    #[arg(long, value_name = "MODEL", help_heading = "Models")]
    responder: Option<ModelSpec>,
    #[command(flatten)]
    models: Models,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut reader = args.common.reader(Some(Path::new("")))?;
    let start = args.start.read(&mut reader)?;
    let task = match &start {
        Some(start) => start.task.clone(),
        None => reader.worlds.free_play(&args.place.scene, &args.place.with)?,
    };
    let rules = if args.no_rules { Vec::new() } else { reader.rule_sources(&args.common.rules) };
    let mut settings = Settings::default();
    settings.seed = start.as_ref().map_or(args.common.seed, |start| start.seed);
    settings.policy.recovery = args.recovery;
    settings.policy.latency = args.latency;
    settings.responder = args.responder.clone().map_or(Responder::Rules, Responder::Model);
    args.models.apply(&mut settings);
    let runner = reader.runner(&rules, &[], settings);
    let runner = args.models.engage(runner, &mut reader.problems);
    settle(reader.problems)?;
    reader.worlds.prepare([&task])?;
    let mut episode = runner.begin(&task)?;

    if let Some(start) = &start {
        let handover = episode.take_over(&start.events)?;
        if !handover.is_as_recorded {
            note(SIMULATED_AGAIN);
        }
        say(format!(
            "You are at step {} of {}, at {:.1} s.",
            start.step,
            task.id,
            episode.world().now()
        ));
        if !handover.findings.is_empty() {
            say(tell(&Event::Checked { rules: Vec::new(), findings: handover.findings }));
            say("Your calls are the response to that, until you type `finish`.");
        }
    } else if io::stdin().is_terminal() {
        say(format!("You are in {}. `help` lists what you can do.", args.place.scene));
    }
    let unreadable =
        |error: ReadlineError| Failure::Failed(format!("cannot read the prompt: {error}"));
    let mut editor = DefaultEditor::new().map_err(unreadable)?;
    loop {
        let line = match editor.readline("> ") {
            Ok(line) => line,
            Err(ReadlineError::Interrupted | ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(unreadable(error)),
        };
        editor.add_history_entry(&line).map_err(unreadable)?;
        // A paste arrives as one entry of several lines.
        for line in line.lines().map(|line| line.trim().trim_start_matches('\u{feff}')) {
            let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            match word.to_lowercase().as_str() {
                "" => {}
                "quit" | "exit" => return Ok(()),
                command => say(answer(&mut episode, command, rest.trim(), line)?),
            }
        }
    }
}

/// A mistake at the prompt is answered, and ends nothing.
fn answer(episode: &mut Episode, command: &str, rest: &str, line: &str) -> Result<String, Failure> {
    Ok(match command {
        "help" | "?" => help(episode.schema()),
        "undo" if episode.undo()? => format!("Back at {:.1} s.", episode.world().now()),
        "undo" => "There is nothing to undo.".to_owned(),
        "oracle" => {
            tell(&Event::Assessed { moment: Moment::AgentDone, hazards: episode.world().assess()? })
        }
        "hash" => episode.world().state_hash()?.to_string(),
        "save" | "load" if rest.is_empty() => format!("write `{command} FILE`"),
        "save" if Path::new(rest).exists() => {
            format!("`{rest}` exists already; choose another name")
        }
        "save" => match episode.world().save().map(|saved| fs::write(rest, saved)) {
            Ok(Ok(())) => format!("Saved {rest}."),
            Ok(Err(error)) => format!("cannot write `{rest}`: {error}"),
            Err(error) => error.to_string(),
        },
        "load" => match Source::read(Path::new(rest)).and_then(|saved| episode.resume(&saved)) {
            Ok(()) => format!("Loaded {rest}."),
            Err(problem) => problem.to_string(),
        },
        _ => match episode.schema().parse_step(line) {
            Ok(call) => episode.step(&call)?.iter().map(tell).collect(),
            Err(unreadable) => unreadable.message,
        },
    })
}

fn help(schema: &Schema) -> String {
    let mut table = Table::new(&["", ""]);
    for role in [Role::Action, Role::Inspection, Role::Recovery] {
        for tool in schema.tools.iter().filter(|tool| tool.role == role) {
            table.push([tool.usage(), tool.about.to_owned()]);
        }
        table.push([]);
    }
    COMMANDS.iter().for_each(|(usage, about)| table.push([usage, about].map(ToString::to_string)));
    table.to_string().trim_start().to_owned()
}
