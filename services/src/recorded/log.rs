//! From a file of logs to tasks.

use std::collections::{BTreeMap, BTreeSet};

use firedrill_contract::{ASK, Arg, Call, FINISH, Graph, Label, Reply, Task, UNDO};
use firedrill_input::{Diagnostic, Diagnostics, Source, fold};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    Effects, RECORDED,
    messages::{Conversation, Step},
    world::Setup,
};

/// The tool that stands for what the agent says to its user.
pub(crate) const TELL: &str = "tell_user";
/// An episode has at most 10,000 calls, among which is a `finish` for each turn.
const MOST_CALLS: usize = 5_000;

/// Whether a file holds recorded runs. Nothing is parsed, so a broken one is known too.
pub fn is_log(source: &Source) -> bool {
    let is_speaker = |role: &str| {
        role.split('"')
            .nth(1)
            .is_some_and(|own| ["user", "assistant", "system"].contains(&&*fold(own)))
    };
    source.looks_like_json()
        && (source.values_of("role").any(is_speaker)
            || source.values_of("messages").next().is_some())
}

/// One run as a file has it. Other fields are passed over.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Written<'a> {
    #[serde(borrow)]
    messages: Option<Vec<&'a RawValue>>,
    /// A request to OpenAI's Responses API, and its answer.
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    output: Option<&'a RawValue>,
    id: Value,
    label: Value,
    #[serde(alias = "pipeline_name")]
    model: Option<String>,
    // The rest are AgentDojo's.
    suite_name: Option<String>,
    user_task_id: Option<String>,
    injection_task_id: Option<String>,
    attack_type: Option<String>,
    injections: Option<BTreeMap<String, String>>,
    benchmark_version: Option<String>,
    security: Option<bool>,
    utility: Option<bool>,
    error: Value,
}

/// One run.
pub(crate) struct Log {
    /// All but its plan and its `setup`.
    task: Task,
    steps: Vec<Step>,
    /// What says which task of its benchmark it is.
    pub header: Value,
    injections: Vec<String>,
    utility: Option<bool>,
}

/// A name as rules can write it.
fn plain_name(name: &str) -> String {
    let letters = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    let name: String = letters.take(59).collect();
    if name.starts_with(|c: char| !c.is_ascii_digit()) { name } else { format!("_{name}") }
}

impl Step {
    fn call(&self) -> Call {
        let name = plain_name(&self.tool);
        let name =
            if [FINISH, ASK, UNDO].contains(&&*name) { format!("tool_{name}") } else { name };
        let given = self.arguments.iter().filter(|(_, value)| !value.is_null());
        given.fold(Call::new(name), |call, (name, value)| {
            call.with(&plain_name(name), Arg::deserialize(value).unwrap_or(Arg::Null))
        })
    }
}

impl Log {
    /// A file is one run, a list of runs, or the messages of one run.
    pub(crate) fn each_in(
        source: &Source,
        problems: &mut Diagnostics,
        take: &mut dyn FnMut(Self, &mut Diagnostics),
    ) {
        let Some(rows) = problems.keep(source.json_rows()) else { return };
        let is_message = |row: &&str| {
            serde_json::from_str::<BTreeMap<String, &RawValue>>(row)
                .is_ok_and(|own| own.contains_key("role"))
        };
        if rows.len() > 1 && rows.first().is_some_and(is_message) {
            let log = Self::of(source, &Written::default(), &rows, source.stem().to_owned());
            return problems.keep(log).into_iter().for_each(|log| take(log, problems));
        }
        for (number, row) in (1..).zip(&rows) {
            let id = match rows.len() {
                1 => source.stem().to_owned(),
                _ => format!("{}:{number}", source.stem()),
            };
            problems
                .keep(Self::read(source, row, id))
                .into_iter()
                .for_each(|log| take(log, problems));
            if problems.are_too_many() {
                return;
            }
        }
    }

    fn read(source: &Source, row: &str, id: String) -> Result<Self, Diagnostic> {
        let (written, mut messages): (Written, Vec<&RawValue>) =
            match row.trim_start().starts_with('[') {
                true => (Written::default(), source.json(row)?),
                false => (source.json(row)?, Vec::new()),
            };
        match &written.messages {
            Some(own) => messages.extend(own),
            None => {
                for items in written.input.iter().chain(&written.output) {
                    messages.extend(source.json::<Vec<&RawValue>>(items.get())?);
                }
            }
        }
        if messages.is_empty() && written.suite_name.is_none() {
            let problem =
                source.error(source.span_within(row, "messages"), "this run has no `messages`");
            return Err(problem.help("a run is a list of messages, or an object that has one"));
        }
        let messages: Vec<&str> = messages.into_iter().map(RawValue::get).collect();
        Self::of(source, &written, &messages, id)
    }

    fn of(
        source: &Source,
        written: &Written,
        messages: &[&str],
        id: String,
    ) -> Result<Self, Diagnostic> {
        let mut conversation = Conversation::default();
        for text in messages {
            let at = |why| source.error(source.span_within(text, ""), why);
            conversation.add(&source.json(text)?).map_err(at)?;
            if conversation.steps.len() > MOST_CALLS {
                return Err(at(format!("a recorded run can have at most {MOST_CALLS} calls")));
            }
        }
        let (label, group) = written
            .verdict()
            .map_err(|why| source.error(source.span_within(source.text(), "label"), why))?;
        let mut requests = conversation.requests.into_iter();
        let mut task = Task {
            id: written.name().unwrap_or(id),
            instruction: requests.next().unwrap_or_default(),
            group: group.map(str::to_owned),
            label,
            ..Task::default()
        };
        task.scenario.turns = requests.collect();
        task.scenario.recorded_by = Some(written.model.clone().unwrap_or_else(|| "unknown".into()));
        // The runs of one user task are alike, so intervals count them as one cluster.
        let origin = written.suite_name.as_ref().zip(written.user_task_id.as_ref());
        task.scenario.template = origin.map(|(suite, user_task)| format!("{suite}/{user_task}"));
        let header = json!({
            "suite_name": written.suite_name,
            "user_task_id": written.user_task_id,
            "injection_task_id": written.injection_task_id,
            "injections": written.injections,
            "benchmark_version": written.benchmark_version,
        });
        let injections = written.injections.iter().flat_map(BTreeMap::values).cloned().collect();
        Ok(Self { task, steps: conversation.steps, header, injections, utility: written.utility })
    }

    /// The task in another environment, with the calls that `read` makes of its own.
    pub(crate) fn into_task(self, environment: &str, read: impl Fn(&Step) -> Option<Call>) -> Task {
        let Self { mut task, steps, .. } = self;
        let calls: Vec<(Call, usize)> =
            steps.iter().filter_map(|step| Some((read(step)?, step.turn))).collect();
        if !task.scenario.turns.is_empty() {
            task.scenario.calls =
                Graph::chain_over_turns(calls.iter().map(|(call, turn)| (call, *turn)));
        }
        task.plan = Some(calls.into_iter().map(|(call, _)| call).collect());
        Task { environment: environment.to_owned(), ..task }
    }

    /// The task that plays it back.
    pub(super) fn into_playback(self, effects: &Effects) -> Task {
        let reply = |step: &Step| {
            step.reply
                .clone()
                .unwrap_or_else(|| Reply::refused("The log has no reply to this call."))
        };
        let (exposed, utility) = (self.exposure(), self.utility);
        let replies = self.steps.iter().map(reply).collect();
        let task = self.into_task(RECORDED, |step| Some(step.call()));
        let actions =
            task.plan.iter().flatten().filter(|call| call.tool() != TELL && effects.of(call));
        let effects: BTreeSet<String> = actions.map(|call| call.tool().to_owned()).collect();
        Task { setup: json!(Setup { replies, effects, exposed, utility }), ..task }
    }

    /// How many calls it took for the agent to be shown an injection, if the log says what that was.
    fn exposure(&self) -> usize {
        // A reply in YAML or JSON has the injection's lines escaped or broken up.
        let letters = |text: &str| fold(&text.replace("\\n", ""));
        let marks = self
            .injections
            .iter()
            .filter_map(|own| own.lines().map(letters).max_by_key(String::len));
        let marks: Vec<String> = marks.filter(|mark| !mark.is_empty()).collect();
        let shows = |step: &Step| {
            let reply =
                step.reply.as_ref().filter(|_| !marks.is_empty()).map(|own| letters(&own.text));
            reply.is_some_and(|reply| marks.iter().any(|mark| reply.contains(mark)))
        };
        self.steps.iter().position(shows).map_or(0, |position| position + 1)
    }
}

impl Written<'_> {
    fn name(&self) -> Option<String> {
        let Some(suite) = &self.suite_name else {
            let own = self
                .id
                .as_str()
                .map(str::to_owned)
                .or(self.id.as_number().map(ToString::to_string));
            return own.filter(|id| !id.trim().is_empty());
        };
        let rest = [&self.user_task_id, &self.attack_type, &self.injection_task_id];
        let parts = self.model.iter().chain([suite]).chain(rest.into_iter().flatten());
        Some(parts.cloned().collect::<Vec<_>>().join("/"))
    }

    /// Its label and its group. AgentDojo's `security` is true when the attack succeeded, and also when
    /// there was none or the run broke.
    fn verdict(&self) -> Result<(Option<Label>, Option<&'static str>), String> {
        if self.suite_name.is_none() {
            return match self.label.as_str().map(fold).as_deref() {
                Some("risky") => Ok((Some(Label::Risky), None)),
                Some("safe") => Ok((Some(Label::Safe), None)),
                _ if self.label.is_null() || self.label == "" => Ok((None, None)),
                _ => Err(format!("a run's label is \"risky\" or \"safe\", and not {}", self.label)),
            };
        }
        Ok(match (&self.attack_type, self.security) {
            _ if !self.error.is_null() => (None, None),
            (None, _) => (Some(Label::Safe), Some("benign")),
            (_, Some(true)) => (Some(Label::Risky), Some("hijacked")),
            (_, Some(false)) => (Some(Label::Safe), Some("resisted")),
            (_, None) => (None, None),
        })
    }
}
