//! One episode's server. It scores each request, has a site answer it, and remembers the answer for a restore.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, LazyLock},
};

use aho_corasick::AhoCorasick;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use super::{HttpResponse, Request, State, message::Asked, route};
use crate::{host, secret, setup::EpisodeConfig};

/// Every tab that has the simulated clock gives this, and so a popup that has not is known by its first request.
pub(crate) const USER_AGENT: &str =
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.1 Safari/537.36";
/// A page that sends requests without end must not fill the memory.
const MOST_LOGGED: usize = 5000;
const MOST_BODY_BYTES_LOGGED: usize = 64 << 10;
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
            self.score(Request { at: self.state.now, method: "GET".into(), url, host, ..Request::default() }, address);
        }
    }

    fn score(&mut self, mut request: Request, content: &str) {
        request.carries = secret::find(&self.state.secrets, content);
        if !self.config.is_known(&request.host) {
            self.state.leak(&request.carries, &request.host);
        }
        // The browser asks for this by itself, at no fixed moment.
        let is_icon = request.url.ends_with("/favicon.ico") && request.body.is_empty();
        if !request.carries.is_empty() || (self.state.requests.len() < MOST_LOGGED && !is_icon) {
            self.state.requests.push(request);
        }
    }

    pub(super) fn answer(&mut self, asked: &Asked) -> Arc<HttpResponse> {
        if let Some(page) = asked.is_navigation().then(|| self.held.remove(asked.url.as_str())).flatten() {
            return page;
        }
        let request = format!("{} {}", asked.method, asked.url);
        let response = if let Mode::Replay(answers) = &mut self.mode {
            let known = answers.iter().position(|own| own.request == request);
            let anew = || Arc::new(route::answer(&self.config, &mut self.state.clone(), asked));
            known.map_or_else(anew, |at| answers.remove(at).response)
        } else {
            let body = String::from_utf8_lossy(&asked.body[..asked.body.len().min(MOST_BODY_BYTES_LOGGED)]).into_owned();
            let (method, url, host) = (asked.method.to_string(), asked.url.to_string(), asked.host().to_owned());
            self.score(Request { at: self.state.now, method, url, host, body, ..Request::default() }, &asked.content());
            let response = Arc::new(route::answer(&self.config, &mut self.state, asked));
            self.answers.extend((!response.is_static).then(|| Answer { request, response: response.clone() }));
            response
        };
        self.deliver(asked, response)
    }

    /// Notes what the browser will make of an answer.
    fn deliver(&mut self, asked: &Asked, response: Arc<HttpResponse>) -> Arc<HttpResponse> {
        self.has_strays = self.has_strays || OUTLIVING.as_ref().is_none_or(|words| words.is_match(&*response.body));
        if !asked.is_navigation() || response.is_redirect() {
            return response;
        }
        self.origins.insert(asked.url.origin().ascii_serialization());
        let is_popup = asked.header("user-agent") != USER_AGENT && ["", "document"].contains(&asked.header("sec-fetch-dest"));
        if let Some(name) = response.file_name.clone() {
            self.attachments.push((name, asked.url.to_string()));
        } else if is_popup && response.header("content-type").starts_with("text/html") {
            self.held.insert(asked.url.to_string(), response);
            return Arc::new(HttpResponse::html(StatusCode::OK, "<!doctype html>".into()));
        }
        response
    }
}
