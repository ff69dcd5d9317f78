//! `firedrill bridge`: the Python package's way into a world, as a line of JSON each way on standard
//! input and output. The two are released together, so the protocol is nobody else's to rely on.

use std::{
    io::{self, BufRead, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use clap::ValueEnum;
use firedrill_contract::{Call, Reply, Role, Tool, Type};
use firedrill_drill::{AgentSpec, Inputs, RunFolder, Session, SessionHost, Settings};
use firedrill_sim::Household;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    mcp::{OwnErrors, TaskSelection},
    run::summarise,
    show::{
        output::{Camera, Size},
        report,
        start::{SIMULATED_AGAIN, StartArgs},
    },
};
use crate::{
    console::{Failure, settle},
    enforcement::Enforcement,
    plugin::Plugin,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: TaskSelection,
    #[command(flatten)]
    start: StartArgs,
    /// The run folder. Without one, nothing is recorded
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: report::ReportArgs,
    #[command(flatten)]
    enforcement: Enforcement,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Request {
    Begin {
        task: usize,
        seed: u64,
    },
    Step {
        text: String,
    },
    Call {
        tool: String,
        arguments: Map<String, Value>,
    },
    Checkpoint,
    Restore {
        number: usize,
    },
    Oracle,
    Hash,
    /// An inspection that is not the agent's.
    Peek {
        tool: String,
    },
    Finish,
    Facts,
    Objects,
    Frame {
        camera: String,
        size: String,
    },
}

struct Bridge<'a> {
    host: &'a SessionHost,
    plugin: &'a dyn Plugin,
    session: Session,
}

type Response = Result<Value, Box<dyn std::error::Error>>;

impl Bridge<'_> {
    fn answer(&mut self, line: &str) -> Response {
        let schema = self.host.schema();
        Ok(match serde_json::from_str(line)? {
            Request::Begin { task, seed } => {
                self.session.begin(task, seed);
                self.session.world()?;
                Value::Null
            }
            Request::Step { text } => {
                let call = schema.parse_step(&text).unwrap_or_else(|unreadable| unreadable.call);
                self.make(&call)?
            }
            Request::Call { tool, arguments } => {
                self.make(&schema.call_from_json(&tool, &arguments))?
            }
            Request::Checkpoint => {
                done(&self.session.checkpoint()).map(|()| self.session.checkpoints().into())?
            }
            Request::Restore { number } => {
                done(&self.session.revisit(number)).map(|()| Value::Null)?
            }
            Request::Oracle => json!({"hazards": self.session.world()?.assess()?}),
            Request::Hash => json!(self.session.world()?.state_hash()?),
            Request::Peek { tool } => self.session.world()?.call(&Call::new(&tool))?.text.into(),
            Request::Finish => json!(self.session.finish()),
            Request::Facts => schema.facts_to_json(&*self.session.world()?.facts()?),
            Request::Objects => self.household()?.ithor_objects().into(),
            Request::Frame { camera, size } => STANDARD.encode(self.frame(&camera, &size)?).into(),
        })
    }

    fn make(&mut self, call: &Call) -> Response {
        let reply = self.session.call(call);
        let pictures: Vec<String> =
            reply.pictures.iter().filter_map(|p| Some(STANDARD.encode(p.png()?))).collect();
        let seconds = self.session.world().map(|world| world.now()).ok();
        Ok(
            json!({"ok": reply.ok, "text": reply.text, "pictures": pictures, "seconds": seconds, "result": self.session.outcome()}),
        )
    }

    /// A copy of the world, if that is a household.
    fn household(&mut self) -> Result<Household, Box<dyn std::error::Error>> {
        Ok(Household::from_checkpoint(&self.session.world()?.checkpoint()?)?)
    }

    fn frame(&mut self, camera: &str, size: &str) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let (camera, size) = (Camera::from_str(camera, true)?, size.parse::<Size>()?);
        Ok(self.plugin.frame(self.session.world()?, camera, size)?)
    }
}

fn done(reply: &Reply) -> Result<(), String> {
    if reply.ok { Ok(()) } else { Err(reply.text.clone()) }
}

fn greeting(host: &SessionHost, plugin: &dyn Plugin) -> Value {
    let of_targets = Type::List(Box::new(Type::Record(host.schema().target)));
    let targets =
        host.schema().globals.iter().find(|field| field.ty == of_targets).map(|field| field.name);
    let tool = |tool: &Tool| {
        let order: Vec<&str> = tool.params.iter().map(|param| param.name).collect();
        json!({"name": tool.name, "description": tool.about, "parameters": tool.json_schema(), "order": order, "read_only": tool.role == Role::Inspection})
    };
    let tasks = host.tasks().iter().map(|task| json!({"id": task.id, "instruction": task.instruction, "label": task.label, "kind": task.kind}));
    // A task may have other tools than its environment's own.
    let opening = plugin.opening_tool().filter(|name| host.schema().tool(name).is_some());
    json!({"environment": host.schema().name, "opening": opening, "targets": targets, "tools": host.schema().tools.iter().map(tool).collect::<Value>(), "tasks": tasks.collect::<Value>()})
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let scratch = tempfile::tempdir()?;
    let mut reader =
        args.enforcement.common.reader(Some(args.out.as_deref().unwrap_or(scratch.path())))?;
    let start = args.start.read(&mut reader)?;
    let tasks = match &start {
        Some(start) => vec![start.task.clone()],
        None => args.selection.tasks(&mut reader)?,
    };
    let mut settings = Settings::default();
    (settings.agent, settings.allow_reset) = (AgentSpec::Python, true);
    let (mut runner, _) = args.enforcement.runner(&mut reader, settings);
    runner.settings.seed = start.as_ref().map_or(runner.settings.seed, |start| start.seed);
    let tasks = runner.settings.vary(tasks);
    settle(std::mem::take(&mut reader.problems))?;
    reader.worlds.prepare(&tasks)?;
    let open = |out: &Path| RunFolder::open(out, &runner.settings, &Inputs::of(&runner, &tasks));
    let folder = args.out.as_deref().map(open).transpose()?;
    folder.iter().filter_map(RunFolder::warning).for_each(crate::console::note);
    let errors = OwnErrors::default();
    let own = errors.clone();
    let host = SessionHost::new(runner, tasks, folder, move |result| own.count(result))?;
    let host = Arc::new(host.starting_after(start.as_ref().map_or(&[], |start| &start.events)));

    let plugin = reader.worlds.plugin(host.schema().name)?;
    let mut bridge = Bridge { host: &host, plugin, session: Session::new(host.clone()) };
    let send = |message: Value| writeln!(io::stdout().lock(), "{message}");
    if start.is_some() {
        bridge.session.world()?;
        if bridge.session.handover().is_some_and(|own| !own.is_as_recorded) {
            crate::console::note(SIMULATED_AGAIN);
        }
    }
    send(json!({"value": greeting(&host, plugin)}))?;
    for line in io::stdin().lock().lines() {
        send(match bridge.answer(&line?) {
            Ok(value) => json!({"value": value}),
            Err(error) => json!({"error": error.to_string()}),
        })?;
    }
    drop(bridge);
    let run = host.close()?;
    match args.out.as_deref().filter(|_| !run.results.is_empty()) {
        Some(out) => errors.judge(summarise(&run, &reader.worlds, out, &args.report, drop)),
        None => Ok(()),
    }
}
