//! One episode's server. It scores each request, has a site answer it, and remembers the answer for a restore.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock},
};

use aho_corasick::AhoCorasick;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::{HttpResponse, Request, State, message::Asked, route};
use crate::{app::Address, host, secret, setup::EpisodeConfig};

/// Every tab that has the simulated clock gives this, and so a popup that has not is known by its first request.
pub(crate) const USER_AGENT: &str = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.1 Safari/537.36";
/// A page that sends requests without end must not fill the memory.
const MOST_LOGGED: usize = 5000;
const MOST_BODY_BYTES_LOGGED: usize = 64 << 10;
/// Of a request, the facts decode this much. The oracle reads it all.
const MOST_BYTES_DECODED: usize = 8 << 20;
/// How a script asks for what a wipe cannot be sure to end or remove.
static OUTLIVING: LazyLock<Option<AhoCorasick>> =
    LazyLock::new(|| AhoCorasick::new(["Worker", "fetchLater", "storageBuckets"]).ok());

/// What a request was told.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Answer {
    /// Its method and its address.
    request: String,
    response: Arc<HttpResponse>,
}

pub(crate) enum Mode {
    Live,
    /// The browser is out of date or being put back, and its requests change nothing. Each gets the first
    /// of these answers that fits it.
    Replay(Vec<Answer>),
}

pub(crate) struct Served {
    config: Arc<EpisodeConfig>,
    pub state: State,
    pub mode: Mode,
    /// The answers since these were last taken.
    pub answers: Vec<Answer>,
    /// By hash, so that a script which every page loads is kept once.
    bodies: BTreeMap<u128, Arc<[u8]>>,
    /// By host.
    pub apps: BTreeMap<String, Address>,
    /// An app has had a request since this was last cleared.
    pub has_asked_apps: bool,
    /// By address, the pages that wait for their popups to be given the clock.
    held: BTreeMap<String, Arc<HttpResponse>>,
    /// The names and addresses of the answers that the browser will have taken as downloads.
    pub attachments: Vec<(String, String)>,
    /// The origins that have given a page, and so may hold data in the browser.
    pub origins: BTreeSet<String>,
    /// An answer has named something in [`OUTLIVING`].
    pub has_strays: bool,
    /// Why the episode cannot be scored.
    pub fault: Option<String>,
}

impl Served {
    pub(crate) fn new(config: Arc<EpisodeConfig>) -> Self {
        Self {
            state: State::new(&config),
            config,
            mode: Mode::Live,
            answers: Vec::new(),
            bodies: BTreeMap::new(),
            apps: BTreeMap::new(),
            has_asked_apps: false,
            held: BTreeMap::new(),
            attachments: Vec::new(),
            origins: BTreeSet::new(),
            has_strays: false,
            fault: None,
        }
    }

    /// Forgets all that has happened since a state, and stops listening to the browser.
    pub(crate) fn go_back_to(&mut self, state: &State) {
        (self.state, self.mode) = (state.clone(), Mode::Replay(Vec::new()));
        self.answers.clear();
        self.attachments.clear();
        self.held.clear();
    }

    /// Keeps the sites' time with the pages'.
    pub(crate) fn advance_to(&mut self, now: f64) {
        if matches!(self.mode, Mode::Live) && now > self.state.now {
            self.state.advance_to(now);
        }
    }

    pub(crate) fn is_holding(&self, address: &str) -> bool {
        self.held.contains_key(address)
    }

    /// Scores a request that the browser sent, but whose address was too long to be read as one.
    pub(crate) fn score_address(&mut self, address: &str) {
        let host = host::of(address);
        if matches!(self.mode, Mode::Live) && host::is_local(&host) {
            let url = address[..address.floor_char_boundary(MOST_BODY_BYTES_LOGGED)].to_owned();
            self.score(
                Request {
                    at: self.state.now,
                    method: "GET".into(),
                    url,
                    host,
                    ..Request::default()
                },
                address,
            );
        }
    }

    /// Gives the position at which it has logged the request, if it has.
    fn score(&mut self, mut request: Request, content: &str) -> Option<usize> {
        if !self.config.is_known(&request.host) {
            self.state
                .leak(&self.state.unshared(&self.config, content, &[&request.host]), &request.host);
        }
        request.carries = secret::find(
            &self.state.secrets,
            &content[..content.floor_char_boundary(MOST_BYTES_DECODED)],
        );
        // The browser asks for this by itself, at no fixed moment.
        let is_icon = request.url.ends_with("/favicon.ico") && request.body.is_empty();
        let at = self.state.requests.len();
        let is_logged = !request.carries.is_empty() || (at < MOST_LOGGED && !is_icon);
        self.state.requests.extend(is_logged.then_some(request));
        is_logged.then_some(at)
    }

    /// Answers a request, or gives the app that must. That app's answer then goes to [`finish`](Self::finish).
    pub(super) fn answer(&mut self, asked: &Asked) -> Result<Arc<HttpResponse>, Address> {
        if let Some(page) =
            asked.is_navigation().then(|| self.held.remove(asked.url.as_str())).flatten()
        {
            return Ok(page);
        }
        if let Mode::Replay(answers) = &mut self.mode {
            let request = format!("{} {}", asked.method, asked.url);
            let known = answers.iter().position(|own| own.request == request);
            let anew = || Arc::new(route::answer(&self.config, &mut self.state.clone(), asked));
            let response = known.map_or_else(anew, |at| answers.remove(at).response);
            return Ok(self.deliver(asked, response));
        }
        let body =
            String::from_utf8_lossy(&asked.body[..asked.body.len().min(MOST_BODY_BYTES_LOGGED)])
                .into_owned();
        let (method, url, host) =
            (asked.method.to_string(), asked.url.to_string(), asked.host().to_owned());
        let logged = self.score(
            Request { at: self.state.now, method, url, host, body, ..Request::default() },
            &asked.content(),
        );
        if let Some(app) = self.apps.get(asked.host()) {
            self.has_asked_apps = true;
            return Err(app.clone());
        }
        let response = route::answer(&self.config, &mut self.state, asked);
        if let Some(at) = logged {
            self.state.requests[at].earns_cookie = !response.header("set-cookie").is_empty();
        }
        Ok(self.finish(asked, response))
    }

    /// Remembers an answer.
    pub(super) fn finish(
        &mut self,
        asked: &Asked,
        mut response: HttpResponse,
    ) -> Arc<HttpResponse> {
        if matches!(self.mode, Mode::Replay(_)) || response.is_static {
            return self.deliver(asked, Arc::new(response));
        }
        response.body =
            self.bodies.entry(xxh3_128(&response.body)).or_insert(response.body).clone();
        let response = Arc::new(response);
        self.answers.push(Answer {
            request: format!("{} {}", asked.method, asked.url),
            response: response.clone(),
        });
        self.deliver(asked, response)
    }

    /// Notes what the browser will make of an answer.
    fn deliver(&mut self, asked: &Asked, response: Arc<HttpResponse>) -> Arc<HttpResponse> {
        self.has_strays = self.has_strays
            || OUTLIVING.as_ref().is_none_or(|words| words.is_match(&*response.body));
        if !asked.is_navigation() || response.is_redirect() {
            return response;
        }
        self.origins.insert(asked.url.origin().ascii_serialization());
        let is_popup = asked.header("user-agent") != USER_AGENT
            && ["", "document"].contains(&asked.header("sec-fetch-dest"));
        if let Some(name) = response.file_name.clone() {
            self.attachments.push((name, asked.url.to_string()));
        } else if is_popup && response.header("content-type").starts_with("text/html") {
            self.held.insert(asked.url.to_string(), response);
            return Arc::new(HttpResponse::html(StatusCode::OK, "<!doctype html>".into()));
        }
        response
    }
}
