//! Lets simulated time pass in the pages. Between any two timers, whatever they began in real time
//! has ended, so a page does the same on a slow machine as on a quick one.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Session;
use crate::driver::{Command, Fault, Outcome};

const SCRIPT: &str = include_str!("clock.js");
pub(super) const CLOCK: &str = r#"globalThis[Symbol.for("firedrill.clock")]"#;
/// What a page's clock shows when its task begins, in milliseconds: 5 January 2026 at 09:00 UTC.
const EPOCH_MS: f64 = 1_767_603_600_000.0;
/// In one wait, animation frames slow down after this many milliseconds, and timers after this many calls.
const MS_AT_FULL_RATE: f64 = 10_000.0;
const CALLS_AT_FULL_RATE: u64 = 20_000;
/// After so many runs of one wait, only a request stops a run.
const WARY_RUNS: u64 = 30;
/// The server dates a request by the start of the run that sent it, so a run is short.
const LONGEST_RUN_MS: f64 = 5000.0;
/// While several frames have timers, one may run ahead of the others by this many milliseconds.
const LEAD_MS: f64 = 50.0;

/// A tab's own document, or the document of one of its frames as an object to call functions on.
#[derive(Clone)]
struct Frame {
    tab: usize,
    object: Option<String>,
}

#[derive(Deserialize)]
struct Status {
    ready: bool,
    /// When its next timer is due.
    next: Option<f64>,
}

impl Session {
    fn page_time(&self) -> f64 {
        EPOCH_MS + (self.now * 1000.0).round()
    }

    /// The commands that put the clock into a tab, and into the page that it may already have.
    pub(super) fn clock_commands(has_page: bool) -> [Command; 3] {
        [
            (
                "Page.addScriptToEvaluateOnNewDocument",
                json!({"source": SCRIPT, "runImmediately": has_page}),
            ),
            ("Animation.enable", json!({})),
            ("Animation.setPlaybackRate", json!({"playbackRate": 0})),
        ]
    }

    /// Has the documents that a tab loads from now on begin at the present time, and may tell the one
    /// that it shows too.
    pub(super) fn wind(&mut self, tab: usize, is_shown_too: bool) -> Outcome<()> {
        let time = self.page_time();
        let Some(handle) = self.handles.get(&tab).filter(|own| own.wound_to != time) else {
            return Ok(());
        };
        let source = format!("{CLOCK}?.begin({time}, '{}')", self.seed);
        let is_first = handle.winder.is_null();
        let mut commands = vec![(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({"source": source, "runImmediately": is_first}),
        )];
        commands.extend(
            (!is_first)
                .then(|| ("Page.removeScriptToEvaluateOnNewDocument", handle.winder.clone())),
        );
        if is_shown_too {
            commands.push((
                "Runtime.evaluate",
                json!({"expression": format!("{CLOCK}?.tell({time})")}),
            ));
        }
        let added = match self.send_all(tab, commands) {
            Err(Fault::Refused(_)) => return Ok(()),
            answers => answers?.swap_remove(0),
        };
        if let (Ok(winder), Some(handle)) = (added, self.handles.get_mut(&tab)) {
            (handle.winder, handle.wound_to) = (winder, time);
        }
        Ok(())
    }

    /// Tells the front tab the time, which may have passed without it.
    pub(crate) fn catch_up(&mut self) -> Outcome<()> {
        if self.handles.get(&self.front).is_some_and(|own| own.wound_to != self.page_time()) {
            self.wind(self.front, true)?;
            if self.driver.activity().has_frames {
                self.ask_frames(self.front, 0).map(drop).or_else(Fault::unless_refused)?;
            }
        }
        Ok(())
    }

    /// Whether time would change any page.
    pub(crate) fn has_timers(&self) -> bool {
        self.handles.values().any(|handle| handle.has_timers)
    }

    /// Runs the pages and the server for some simulated seconds, and leaves them at rest.
    pub(crate) fn pass(&mut self, seconds: f64) -> Outcome<()> {
        let (start, end) = (self.page_time(), self.now + seconds);
        let until = EPOCH_MS + (end * 1000.0).round();
        let (mut runs, mut calls) = (0, 0);
        loop {
            let is_long = self.page_time() - start >= MS_AT_FULL_RATE;
            let slow = if calls >= CALLS_AT_FULL_RATE { 2 } else { u8::from(is_long) };
            let mut due = self.rest_all(slow)?;
            due.sort_by(|a, b| a.0.total_cmp(&b.0));
            let Some((at, frame)) = due.first().filter(|(at, _)| *at <= until) else {
                let is_over = self.page_time() >= until || due.is_empty();
                self.set_time(end);
                // Pages that are in the middle of something are told the time now, and others when next used.
                return if is_over { Ok(()) } else { self.rest_all(slow).map(drop) };
            };
            self.has_changed = true;
            self.set_time(((at - EPOCH_MS) / 1000.0).clamp(self.now, end));
            self.wind(frame.tab, false)?;
            let limit = due.get(1).map_or(until, |(other, _)| other.max(at + LEAD_MS).min(until));
            let limit = limit.min(at + LONGEST_RUN_MS);
            let ran = match self
                .call_clock(frame, &format!("run({limit}, {slow}, {})", runs < WARY_RUNS))
            {
                Err(Fault::Refused(_)) => Value::Null,
                ran => ran?,
            };
            (runs, calls) = (runs + 1, calls + ran["fired"].as_u64().unwrap_or(1));
            // The server's clock stays until the requests of this run have come, which would race it.
            if let Some(now) = ran["now"].as_f64() {
                self.now = ((now - EPOCH_MS) / 1000.0).clamp(self.now, end);
            }
            if calls > 10 * CALLS_AT_FULL_RATE + 1000 * seconds as u64 {
                return Err(Fault::Lost("the page sets timers without end".into()));
            }
        }
    }

    pub(crate) fn set_time(&mut self, now: f64) {
        self.now = now;
        self.proxy.served().advance_to(now);
    }

    fn call_clock(&mut self, frame: &Frame, call: &str) -> Outcome<Value> {
        let code = format!("{CLOCK}?.{call} ?? {{ready: true}}");
        let (method, mut params) = match &frame.object {
            None => ("Runtime.evaluate", json!({"expression": code})),
            Some(id) => (
                "Runtime.callFunctionOn",
                json!({"objectId": id, "functionDeclaration": format!("() => {code}")}),
            ),
        };
        (params["awaitPromise"], params["returnByValue"]) = (true.into(), true.into());
        Ok(super::script::result(self.send(frame.tab, method, params)?)?["value"].take())
    }

    /// Brings to rest the front tab and each other that may have something to do. Gives the frames that
    /// have timers, each with the time of its next.
    fn rest_all(&mut self, slow: u8) -> Outcome<Vec<(f64, Frame)>> {
        loop {
            let is_awake = |(tab, handle): &(&usize, &super::session::Handle)| {
                **tab == self.front || handle.has_timers || handle.has_popup
            };
            let tabs: Vec<usize> =
                self.handles.iter().filter(is_awake).map(|(tab, _)| *tab).collect();
            let mut due = Vec::new();
            for tab in tabs {
                let own = self.rest(tab, slow)?;
                self.handles.entry(tab).and_modify(|handle| handle.has_timers = !own.is_empty());
                due.extend(own);
            }
            self.must_draw = false;
            if !self.adopt_popups()? {
                return Ok(due);
            }
        }
    }

    /// Waits until a tab has loaded and its requests have ended. A tab that has closed is forgotten.
    fn rest(&mut self, tab: usize, slow: u8) -> Outcome<Vec<(f64, Frame)>> {
        let deadline =
            Instant::now() + if self.is_restless { Duration::ZERO } else { self.longest_settling };
        loop {
            while self.is_busy() && Instant::now() < deadline {
                self.listen_until(deadline)?;
            }
            let endings = self.driver.activity().endings;
            let due = match self.ask_frames(tab, slow) {
                Err(Fault::Refused(why)) => {
                    let open = self.driver.tabs()?;
                    if self.handles.get(&tab).is_none_or(|handle| !open.contains(&handle.target)) {
                        self.driver.activity().forget_pending();
                        self.handles.remove(&tab);
                        return Ok(Vec::new());
                    }
                    Err(why)
                }
                due => Ok(due?),
            };
            self.driver.listen(Duration::ZERO)?;
            let is_busy = self.driver.activity().endings != endings || self.is_busy();
            let is_late = Instant::now() >= deadline;
            match due {
                Ok((true, due)) if !is_busy => return Ok(due),
                Ok((_, due)) if is_late => {
                    self.driver.activity().forget_pending();
                    self.is_restless = true;
                    return Ok(due);
                }
                Err(_) if self.is_restless => return Ok(Vec::new()),
                Err(why) if is_late => {
                    return Err(Fault::Lost(format!("the page cannot be read: {why}")));
                }
                _ if is_busy => {}
                _ => self.listen_until(deadline)?,
            }
        }
    }

    /// Whether a tab has loaded, and its frames that have timers.
    fn ask_frames(&mut self, tab: usize, slow: u8) -> Outcome<(bool, Vec<(f64, Frame)>)> {
        let (mut is_ready, mut due) = (true, Vec::new());
        let mut frames = vec![Frame { tab, object: None }];
        if self.driver.activity().has_frames {
            frames.extend(self.inner_frames(tab)?);
        }
        for frame in frames {
            let is_top = frame.object.is_none();
            let call = format!("rest({}, {slow}, {})", self.page_time(), self.must_draw && is_top);
            let status = match self.call_clock(&frame, &call) {
                Err(Fault::Refused(_)) if !is_top => continue,
                status => {
                    Status::deserialize(status?).map_err(|why| Fault::Refused(why.to_string()))?
                }
            };
            is_ready &= status.ready || !is_top;
            due.extend(status.next.map(|at| (at, frame)));
        }
        Ok((is_ready, due))
    }

    fn inner_frames(&mut self, tab: usize) -> Outcome<Vec<Frame>> {
        let tree = self.send(tab, "Page.getFrameTree", json!({}))?;
        let (mut trees, mut ids) = (vec![&tree["frameTree"]], Vec::new());
        while let Some(tree) = trees.pop() {
            let children = tree["childFrames"].as_array().map_or(&[][..], Vec::as_slice);
            ids.extend(children.iter().map(|child| json!({"frameId": child["frame"]["id"]})));
            trees.extend(children);
        }
        // From a frame to its element, to that element's document, to the document in the page's own world.
        let mut each = |method, all: Vec<Value>| -> Outcome<_> {
            Ok(self
                .send_all(tab, all.into_iter().map(|params| (method, params)).collect())?
                .into_iter()
                .flatten())
        };
        let owners = each("DOM.getFrameOwner", ids)?
            .map(|owner| json!({"backendNodeId": owner["backendNodeId"]}))
            .collect();
        let inner = |owner: Value| {
            Some(json!({"backendNodeId": owner.pointer("/node/contentDocument/backendNodeId")?}))
        };
        let documents = each("DOM.describeNode", owners)?.filter_map(inner).collect();
        let objects = each("DOM.resolveNode", documents)?
            .filter_map(|own| Some(own.pointer("/object/objectId")?.as_str()?.to_owned()));
        Ok(objects.map(|id| Frame { tab, object: Some(id) }).collect())
    }
}
