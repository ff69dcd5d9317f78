//! The default driver: chromiumoxide's connection to a Chromium that episodes share.
//!
//! chromiumoxide's `Browser` attaches to every episode's pages and drops events that it cannot
//! parse, so each episode holds a bare `Connection` instead, and reads it while it waits.

use std::{
    collections::BTreeMap, net::SocketAddr, net::TcpListener, path::Path, sync::LazyLock,
    time::Duration,
};

use chromiumoxide::{
    Connection,
    types::{CallId, EventMessage, Message, Method, MethodId, Response},
};
use futures::StreamExt;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{runtime::Handle, time::Instant};

use super::{
    Activity, Command, Driver, Fault, Outcome, Scratch, Settings,
    process::{LONGEST_START, Supervised},
    program, refuse,
};

const OWN_SWITCHES: [&str; 3] = [
    "--user-data-dir=profile",
    "--remote-debugging-port=0",
    // Each context keeps one renderer process, where it would start one for every tab and site.
    // WebDriver cannot have this: it would not see a dialog in one tab that holds up another.
    "--renderer-process-limit=1",
];

/// The side in pixels of what Chromium paints of a tab. Pages are laid out in an emulated window.
const REAL_WINDOW: u32 = 16;

/// The process that episodes share.
pub(crate) struct Chromium {
    process: Supervised,
    address: String,
    /// The proxy of whatever belongs to no episode. Nothing ever answers on it.
    _dead_end: TcpListener,
}

impl Chromium {
    pub(crate) fn start(settings: &Settings, scratch: &Scratch) -> Outcome<Self> {
        let dead_end = TcpListener::bind("127.0.0.1:0")?;
        let mut args = program::switches(dead_end.local_addr()?);
        args.extend(OWN_SWITCHES.map(String::from));
        let program = program::browser(settings)?;
        let (process, address) =
            Supervised::start(&program, &args, scratch, "DevTools listening on")?;
        Ok(Self { process, address, _dead_end: dead_end })
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.process.is_running()
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    method: MethodId,
    session_id: Option<String>,
    #[serde(default)]
    params: Value,
}

impl Method for Event {
    fn identifier(&self) -> MethodId {
        self.method.clone()
    }
}

impl EventMessage for Event {
    fn session_id(&self) -> Option<&str> {
        self.session_id.as_deref()
    }
}

/// A page's text may hold half of a surrogate pair, which Chromium passes on and no Rust string can hold.
fn without_half_pairs(json: &str) -> String {
    static ESCAPES: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."));
    let mend =
        |found: &Captures| found.get(1).map_or("\u{fffd}", |whole| whole.as_str()).to_owned();
    ESCAPES
        .as_ref()
        .map_or_else(|_| json.to_owned(), |all| all.replace_all(json, mend).into_owned())
}

/// A browser context, which Chromium disposes of when the connection closes.
pub(crate) struct DevTools {
    runtime: Handle,
    connection: Connection<Event>,
    context: Value,
    /// By tab.
    sessions: BTreeMap<String, String>,
    activity: Activity,
    /// An event has come since the last [`listen`](Driver::listen).
    has_news: bool,
    patience: Duration,
}

impl DevTools {
    pub(crate) fn connect(
        runtime: &Handle,
        chromium: &Chromium,
        proxy: SocketAddr,
        downloads: &Path,
        patience: Duration,
    ) -> Outcome<Self> {
        let unreachable = |cause: String| Fault::Broken(format!("cannot reach Chromium: {cause}"));
        let connecting = Connection::connect(&chromium.address);
        let connection = runtime
            .block_on(async { tokio::time::timeout(LONGEST_START, connecting).await })
            .map_err(|late| unreachable(late.to_string()))?
            .map_err(|error| unreachable(error.to_string()))?;
        let mut driver = Self {
            runtime: runtime.clone(),
            connection,
            context: Value::Null,
            sessions: BTreeMap::new(),
            activity: Activity::default(),
            has_news: false,
            patience,
        };
        let context = json!({
            "disposeOnDetach": true,
            "proxyServer": format!("http://{proxy}"),
            "proxyBypassList": "<-loopback>",
        });
        driver.context =
            driver.ask(None, "Target.createBrowserContext", context)?["browserContextId"].take();
        // The events serve only to end a wait, since a popup's download has no others.
        let behaviour = json!({
            "behavior": "allow",
            "browserContextId": driver.context,
            "downloadPath": downloads,
            "eventsEnabled": true,
        });
        driver.ask(None, "Browser.setDownloadBehavior", behaviour)?;
        Ok(driver)
    }

    fn post(&mut self, session: Option<String>, method: &str, params: Value) -> Outcome<CallId> {
        self.connection
            .submit_command(method.to_owned().into(), session.map(Into::into), params)
            .map_err(|error| Fault::Broken(error.to_string()))
    }

    fn ask(&mut self, session: Option<String>, method: &str, params: Value) -> Outcome<Value> {
        let id = self.post(session.clone(), method, params)?;
        self.answers(session.as_ref(), &[id])?.swap_remove(0)
    }

    fn answers(
        &mut self,
        session: Option<&String>,
        ids: &[CallId],
    ) -> Outcome<Vec<Outcome<Value>>> {
        let longest = if session.is_some() { self.patience } else { LONGEST_START };
        let (mut answers, mut missing) = (vec![refuse("the tab has closed"); ids.len()], ids.len());
        let mut deadline = Instant::now() + longest;
        while missing > 0
            && session.is_none_or(|own| self.sessions.values().any(|open| open == own))
        {
            if let Some(Message::Response(Response { id, result, error })) =
                self.receive(deadline)?
                && let Some(at) = ids.iter().position(|own| *own == id)
            {
                answers[at] = error.map_or(Ok(result.unwrap_or_default()), |e| refuse(e.message));
                (missing, deadline) = (missing - 1, Instant::now() + longest);
            } else if Instant::now() >= deadline {
                return Err(Fault::Lost("the page stopped responding".into()));
            }
        }
        Ok(answers)
    }

    /// The next message, if one comes in time. An event has been dealt with.
    fn receive(&mut self, deadline: Instant) -> Outcome<Option<Message<Event>>> {
        let next = async { tokio::time::timeout_at(deadline, self.connection.next()).await };
        let message = match self.runtime.block_on(next) {
            Err(_) => return Ok(None),
            Ok(Some(Err(chromiumoxide::error::CdpError::InvalidMessage(text, _)))) => {
                let Ok(message) = serde_json::from_str(&without_half_pairs(&text)) else {
                    return Ok(None);
                };
                message
            }
            Ok(Some(Ok(message))) => message,
            Ok(_) => return Err(Fault::Broken("Chromium has gone away".into())),
        };
        if let Message::Event(Event { method, session_id, params }) = &message {
            self.has_news = true;
            match &**method {
                "Inspector.targetCrashed" => return Err(Fault::Lost("the page crashed".into())),
                "Target.detachedFromTarget" => {
                    self.sessions.retain(|_, session| params["sessionId"] != **session);
                    self.activity
                        .note("Page.frameDetached", &json!({"frameId": params["targetId"]}));
                }
                "Page.javascriptDialogOpening" => {
                    self.activity.note_dialog(params["message"].as_str().unwrap_or_default())?;
                    let text = self.activity.answer.clone();
                    let accept = text.is_some() || params["type"] == "beforeunload";
                    let answer = json!({"accept": accept, "promptText": text.unwrap_or_default()});
                    self.post(session_id.clone(), "Page.handleJavaScriptDialog", answer)?;
                }
                "Page.windowOpen" => {
                    // So that the popup's arrival is an event too.
                    self.post(None, "Target.setDiscoverTargets", json!({"discover": true}))?;
                    self.activity.note(method, params);
                }
                _ => self.activity.note(method, params),
            }
        }
        Ok(Some(message))
    }

    fn attach(&mut self, tab: &str) -> Outcome<()> {
        let attached =
            self.ask(None, "Target.attachToTarget", json!({"targetId": tab, "flatten": true}))?;
        let session = attached["sessionId"].as_str().unwrap_or_default().to_owned();
        self.sessions.insert(tab.to_owned(), session.clone());
        for domain in ["Inspector.enable", "Page.enable", "Network.enable"] {
            self.post(Some(session.clone()), domain, json!({}))?;
        }
        Ok(())
    }
}

impl Driver for DevTools {
    fn open_tab(&mut self) -> Outcome<String> {
        let target = json!({"url": "about:blank", "browserContextId": self.context});
        let mut small = target.clone();
        (small["width"], small["height"]) = (REAL_WINDOW.into(), REAL_WINDOW.into());
        let created = match self.ask(None, "Target.createTarget", small) {
            // Only the headless shell gives each tab a window of its own.
            Err(Fault::Refused(_)) => self.ask(None, "Target.createTarget", target),
            created => created,
        }?;
        let tab = created["targetId"].as_str().unwrap_or_default().to_owned();
        self.attach(&tab)?;
        Ok(tab)
    }

    fn close_tab(&mut self, tab: &str) -> Outcome<()> {
        self.ask(None, "Target.closeTarget", json!({"targetId": tab}))?;
        let deadline = Instant::now() + self.patience;
        while self.sessions.contains_key(tab) && Instant::now() < deadline {
            self.receive(deadline)?;
        }
        Ok(())
    }

    fn tabs(&mut self) -> Outcome<Vec<String>> {
        let listed = self.ask(None, "Target.getTargets", json!({}))?;
        let tabs: Vec<String> = (listed["targetInfos"].as_array().into_iter().flatten())
            .filter(|info| info["type"] == "page" && info["browserContextId"] == self.context)
            .filter_map(|info| Some(info["targetId"].as_str()?.to_owned()))
            .collect();
        let mut open = Vec::new();
        for tab in tabs {
            match if self.sessions.contains_key(&tab) { Ok(()) } else { self.attach(&tab) } {
                Ok(()) => open.push(tab),
                Err(Fault::Refused(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(open)
    }

    fn send(&mut self, tab: &str, method: &str, params: Value) -> Outcome<Value> {
        match self.sessions.get(tab).cloned() {
            Some(session) => self.ask(Some(session), method, params),
            None => refuse("the tab has closed"),
        }
    }

    fn send_all(&mut self, tab: &str, commands: Vec<Command>) -> Outcome<Vec<Outcome<Value>>> {
        let Some(session) = self.sessions.get(tab).cloned() else {
            return refuse("the tab has closed");
        };
        let post = |(method, params)| self.post(Some(session.clone()), method, params);
        let ids = commands.into_iter().map(post).collect::<Outcome<Vec<_>>>()?;
        self.answers(Some(&session), &ids)
    }

    fn listen(&mut self, longest: Duration) -> Outcome<()> {
        if !longest.is_zero() {
            if !self.has_news {
                self.receive(Instant::now() + longest)?;
            }
            self.has_news = false;
        }
        Ok(())
    }

    fn activity(&mut self) -> &mut Activity {
        &mut self.activity
    }
}
