//! An episode as a file: a header, a line for each event, and the result.

use std::{
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use firedrill_contract::{Call, Picture, Task};
use firedrill_input::{Diagnostic, Source};
use firedrill_record::{Actor, EpisodeResult, Event, Exchange, LearnedGuard, Status, Unguarded};
use fs_err as fs;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::Value;

use crate::{FolderError, Settings, store::manifest};

const FORMAT: u32 = 1;
/// No file that Firedrill reads is longer.
const MOST_HEADER_BYTES: u64 = 256 << 20;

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
    /// What the world looked like, in its environment's own terms, for a release with other physics.
    pub scenery: Option<Value>,
}

/// The last line. A release that knows no `scenery` reads it as the event `ended`.
#[derive(Serialize)]
struct Ending<'a> {
    #[serde(flatten)]
    event: Event,
    scenery: &'a Value,
}

/// What a list of episodes needs of a trace's first line.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct TaskHeading {
    /// The task's id.
    pub id: String,
    /// Its environment.
    pub environment: String,
    /// What the agent was told.
    pub instruction: String,
}

impl Trace {
    /// The trace of a task whose world was never built.
    pub(crate) fn unplayed(task: &Task, settings: &Settings, status: Status, reason: &str) -> Self {
        let mut result = settings.blank_result(task, status);
        result.reason = Some(reason.to_owned());
        let (task, settings) = (task.clone(), settings.clone());
        Self { task, settings, events: Vec::new(), result, scenery: None }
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
        #[derive(Deserialize)]
        struct Stored {
            scenery: Option<Value>,
        }
        let text = source.text().trim_end();
        let mut trace = Self::read_lines(source, text)?;
        let Some(Event::Ended { result }) = trace.events.pop() else {
            return Err(source
                .error(text.len()..text.len(), "the trace is cut short")
                .help("its last line should be an `ended` event"));
        };
        let last = text.lines().next_back().filter(|line| line.contains("\"scenery\":"));
        trace.scenery =
            last.map(|line| source.json::<Stored>(line)).transpose()?.and_then(|own| own.scenery);
        Ok(Self { result: *result, ..trace })
    }

    /// Reads the whole lines of a trace that is still being written. Its result is a blank one.
    pub fn read_so_far(source: &Source) -> Result<Self, Diagnostic> {
        let text = source.text();
        Self::read_lines(source, &text[..text.rfind('\n').unwrap_or(text.len())])
    }

    /// Reads no more of a trace file than its first line.
    pub fn heading(path: &Path) -> io::Result<TaskHeading> {
        let mut line = String::new();
        BufReader::new(fs::File::open(path)?.take(MOST_HEADER_BYTES)).read_line(&mut line)?;
        let line = line.trim_start_matches('\u{feff}');
        Ok(serde_json::from_str::<Header<TaskHeading, IgnoredAny>>(line)?.task)
    }

    /// `text` is a part of the source.
    fn read_lines(source: &Source, text: &str) -> Result<Self, Diagnostic> {
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        let first = lines.next();
        // A newer format may have another header.
        if let Some(Ok(manifest::Stamp { format })) = first.map(serde_json::from_str) {
            source.expect_format(format, FORMAT)?;
        }
        let Some(first) = first.filter(|_| Self::is_one(source)) else {
            let problem = source.error(0..0, "this is not a trace");
            return Err(problem.help("traces are the files in a run folder's `traces`"));
        };
        let Header::<Task, Settings> { task, settings, .. } = source.json(first)?;
        if let Some(why) = settings.objection() {
            return Err(source.error(source.span_within(first, "settings"), why));
        }
        let events = lines.map(|line| source.json(line)).collect::<Result<_, _>>()?;
        let result = settings.blank_result(&task, Status::Finished);
        Ok(Self { task, settings, events, result, scenery: None })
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

    /// The text of its file.
    pub fn to_jsonl(&self) -> serde_json::Result<String> {
        let mut text = Self::header(&self.task, &self.settings)?;
        for event in &self.events {
            text += &(serde_json::to_string(event)? + "\n");
        }
        let event = Event::Ended { result: Box::new(self.result.clone()) };
        text += &match &self.scenery {
            Some(scenery) => serde_json::to_string(&Ending { event, scenery })?,
            None => serde_json::to_string(&event)?,
        };
        Ok(text + "\n")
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
