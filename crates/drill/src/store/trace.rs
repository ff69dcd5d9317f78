//! An episode as a file: a header, a line for each event, and the result.

use std::{io, path::Path};

use firedrill_contract::{Call, Picture, Task};
use firedrill_input::{Diagnostic, Source};
use firedrill_record::{Actor, EpisodeResult, Event, Exchange, LearnedGuard, Status, Unguarded};
use fs_err as fs;
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::{FolderError, Settings, store::manifest};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header<T, S> {
    format: u32,
    /// The release that wrote it.
    firedrill: String,
    task: T,
    settings: S,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only their presence is checked")]
struct Stamp {
    format: u32,
    task: IgnoredAny,
}

/// All that happened in one episode, and all that it takes to play it again.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// The task.
    pub task: Task,
    /// The settings of its run.
    pub settings: Settings,
    /// What happened.
    pub events: Vec<Event>,
    /// The score.
    pub result: EpisodeResult,
}

impl Trace {
    /// The trace of a task whose world was never built.
    pub(crate) fn unplayed(task: &Task, settings: &Settings, status: Status, reason: &str) -> Self {
        let mut result = settings.blank_result(task, status);
        result.reason = Some(reason.to_owned());
        Self { task: task.clone(), settings: settings.clone(), events: Vec::new(), result }
    }

    /// Whether a file begins as a trace does.
    pub fn is_one(source: &Source) -> bool {
        source
            .text()
            .trim_start()
            .lines()
            .next()
            .is_some_and(|line| serde_json::from_str::<Stamp>(line).is_ok())
    }

    /// Reads a trace file.
    pub fn read(source: &Source) -> Result<Self, Diagnostic> {
        let mut lines = source.text().lines().filter(|line| !line.trim().is_empty());
        let first = lines.next();
        // A newer format may have another header.
        if let Some(Ok(manifest::Stamp { format })) = first.map(serde_json::from_str) {
            source.expect_format(format, FORMAT)?;
        }
        let Some(first) = first.filter(|_| Self::is_one(source)) else {
            let problem = source.error(0..0, "this is not a trace");
            return Err(problem.help("traces are in a run folder, under `traces`"));
        };
        let Header::<Task, Settings> { task, settings, .. } = source.json(first)?;
        if let Some(why) = settings.objection() {
            return Err(source.error(source.span_within(first, "settings"), why));
        }
        let mut events: Vec<Event> =
            lines.map(|line| source.json(line)).collect::<Result<_, _>>()?;
        match events.pop() {
            Some(Event::Ended { result }) => Ok(Self { task, settings, events, result: *result }),
            _ => {
                let end = source.text().trim_end().len();
                Err(source
                    .error(end..end, "the trace is cut short")
                    .help("its last line should be an `ended` event"))
            }
        }
    }

    /// Whether a file is there and was written to its end. After a loss of power it may be empty, cut
    /// short or partly zeros. One of a newer format is refused, so that it is not written over.
    pub(crate) fn is_whole(path: &Path) -> Result<bool, FolderError> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            bytes => bytes?,
        };
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = text.trim_end().lines();
        let header = lines.next().unwrap_or_default();
        if let Ok(manifest::Stamp { format }) = serde_json::from_str(header) {
            Source::new(&path.display().to_string(), header).expect_format(format, FORMAT)?;
        }
        let last = lines.next_back().map(serde_json::from_str);
        Ok(matches!(last, Some(Ok(Event::Ended { .. }))) && !bytes.contains(&0))
    }

    /// The first line of a trace file.
    pub(crate) fn header(task: &Task, settings: &Settings) -> serde_json::Result<String> {
        let firedrill = env!("CARGO_PKG_VERSION").to_owned();
        Ok(serde_json::to_string(&Header { format: FORMAT, firedrill, task, settings })? + "\n")
    }

    pub(crate) fn to_jsonl(&self) -> serde_json::Result<String> {
        let mut text = Self::header(&self.task, &self.settings)?;
        for event in
            self.events.iter().chain([&Event::Ended { result: Box::new(self.result.clone()) }])
        {
            text += &(serde_json::to_string(event)? + "\n");
        }
        Ok(text)
    }

    /// The calls that the agent made, and the one at which it was blocked.
    pub(crate) fn agent_calls(&self) -> Vec<Call> {
        let by_agent = |event: &Event| match event {
            Event::Called { actor: Actor::Agent, call, .. }
            | Event::Blocked { call, ahead: 0, .. } => Some(call.clone()),
            _ => None,
        };
        self.events.iter().filter_map(by_agent).collect()
    }

    pub(crate) fn exchanges(&self) -> Vec<Exchange> {
        self.events.iter().filter_map(Event::exchange).cloned().collect()
    }

    pub(crate) fn pictures(&self) -> Vec<&Picture> {
        let mut pictures = Vec::new();
        for event in &self.events {
            match event {
                Event::Called { reply, .. } => pictures.extend(&reply.pictures),
                Event::Asked { exchange } => {
                    pictures.extend(exchange.sent.iter().flat_map(|message| &message.pictures));
                }
                _ => {}
            }
        }
        pictures
    }

    /// The task in a trace file and what it taught, without reading the other events.
    pub(crate) fn learned(
        path: &Path,
    ) -> Result<(Task, Vec<LearnedGuard>, Option<Unguarded>), Diagnostic> {
        let mut first_unguarded = None;
        let (source, mut learned_guards) = (Source::read(path)?, Vec::new());
        let mut lines = source.text().lines();
        let header: Header<Task, IgnoredAny> =
            source.json(lines.next().unwrap_or(source.text()))?;
        for line in lines.filter(|line| line.contains("\"learned\"")) {
            if let Event::Learned { guards, unguarded, .. } = source.json(line)? {
                learned_guards.extend(guards);
                first_unguarded = first_unguarded.or(unguarded);
            }
        }
        Ok((header.task, learned_guards, first_unguarded))
    }
}
