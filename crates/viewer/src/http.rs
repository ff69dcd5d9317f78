//! The socket, what is served at it, and who is let in.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::Path,
    sync::Arc,
};

use axum::{
    Router,
    body::Bytes,
    extract::{self, DefaultBodyLimit, Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use firedrill_contract::Picture;
use firedrill_input::Diagnostic;
use firedrill_report::markup::STYLE;
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use crate::{Environments, api::Api, view::page};

/// The names of loopback. With any other, a site could point its own name here and read the answers.
const HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];
const MOST_BODY_BYTES: usize = 2 << 20;
const JSON: &str = "application/json";
const SCRIPTS: [(&str, &str); 6] = [
    ("main.js", include_str!("page/main.js")),
    ("list.js", include_str!("page/list.js")),
    ("pane.js", include_str!("page/pane.js")),
    ("saving.js", include_str!("page/saving.js")),
    ("server.js", include_str!("page/server.js")),
    ("what_if.js", include_str!("page/what_if.js")),
];
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

/// The debugger of some runs, bound to a port of loopback.
pub struct Debugger {
    listener: TcpListener,
    address: SocketAddr,
    api: Arc<Api>,
}

impl Debugger {
    /// `root` is a trace, a run's folder, or a folder with runs below it, such as a study's. The first
    /// of the ports that is free is taken.
    pub fn open(
        root: &Path,
        ports: &[u16],
        environments: Arc<dyn Environments>,
    ) -> Result<Self, Diagnostic> {
        let api = Arc::new(Api::open(root, environments)?);
        let addresses: Vec<SocketAddr> =
            ports.iter().map(|port| (Ipv4Addr::LOCALHOST, *port).into()).collect();
        let bind = || -> io::Result<Self> {
            let listener = TcpListener::bind(&addresses[..])?;
            listener.set_nonblocking(true)?;
            Ok(Self { address: listener.local_addr()?, listener, api })
        };
        bind().map_err(|why| {
            Diagnostic::error(format!(
                "cannot listen at port {}: {why}",
                ports.first().unwrap_or(&0)
            ))
            .help("choose another with `--port`; port 0 takes any that is free")
        })
    }

    /// Serves until SIGINT or SIGTERM. `ready` is given the page's address once those are heard.
    /// SIGHUP is left as it is, so that `nohup` works.
    pub fn serve(self, ready: impl FnOnce(&str)) -> io::Result<()> {
        let router = Router::new()
            .route("/", get(async || typed("text/html", page::document())))
            .route("/page/{name}", get(asset))
            .route("/screenshots/{name}", get(screenshot))
            .route("/api", post(ask))
            .fallback(async || {
                (StatusCode::NOT_FOUND, "There is no such page. The debugger is at /.")
            })
            .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
            .layer(middleware::from_fn(admit))
            .with_state(self.api.clone());
        tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(async {
            let (mut interrupt, mut terminate) =
                (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
            let server = axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router);
            ready(&format!("http://{}/", self.address));
            tokio::select! {
                failed = server => failed,
                _ = interrupt.recv() => Ok(()),
                _ = terminate.recv() => Ok(()),
            }
        })
    }
}

fn typed(kind: &str, text: String) -> Response {
    ([(header::CONTENT_TYPE, format!("{kind}; charset=utf-8"))], text).into_response()
}

/// Why a request is not the page's own, if it is not. Any port may be named, for a tunnel's sake.
fn objection(method: &Method, path: &str, headers: &HeaderMap) -> Option<&'static str> {
    let value = |name: &str| headers.get(name).map(|own| own.to_str().unwrap_or("?"));
    let host = value("host").unwrap_or_default();
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    let is_link = path == "/" && value("sec-fetch-mode") == Some("navigate");
    if !HOSTS.iter().any(|own| own.eq_ignore_ascii_case(name)) {
        Some("The debugger answers only at 127.0.0.1 and localhost.")
    } else if value("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
        || (value("sec-fetch-site").is_some_and(|site| !["same-origin", "none"].contains(&site))
            && !is_link)
    {
        Some("The debugger answers no other site.")
    } else if method == Method::POST
        && !value("content-type").is_some_and(|kind| kind.starts_with(JSON))
    {
        // A browser sends this type to another origin only if asked first, and nothing here says yes.
        Some("The debugger takes only application/json.")
    } else {
        None
    }
}

async fn admit(request: Request, next: Next) -> Response {
    let mut response = match objection(request.method(), request.uri().path(), request.headers()) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn asset(extract::Path(name): extract::Path<String>) -> Response {
    match SCRIPTS.iter().find(|(own, _)| *own == name) {
        Some((_, script)) => typed("text/javascript", (*script).to_owned()),
        None if name == "page.css" => {
            typed("text/css", [STYLE, include_str!("page/debugger.css")].concat())
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// A picture that an agent was given. Only its hash is taken from the address, so that names no other file.
async fn screenshot(
    State(api): State<Arc<Api>>,
    extract::Path(name): extract::Path<String>,
) -> Response {
    let read = move || {
        let hash = name.strip_prefix("screenshot-")?.strip_suffix(".png")?;
        let path = Picture::try_from(hash.to_owned()).ok()?.path();
        api.run_folders().iter().find_map(|folder| std::fs::read(folder.join(&path)).ok())
    };
    match tokio::task::spawn_blocking(read).await {
        Ok(Some(png)) => ([(header::CONTENT_TYPE, "image/png")], png).into_response(),
        _ => (StatusCode::NOT_FOUND, "The run folder has no such picture yet.").into_response(),
    }
}

async fn ask(State(api): State<Arc<Api>>, body: Bytes) -> Response {
    let answer = move || {
        api.answer(
            serde_json::from_slice(&body)
                .map_err(|why| format!("This request cannot be read: {why}"))?,
        )
    };
    let answer = tokio::task::spawn_blocking(answer)
        .await
        .unwrap_or_else(|why| Err(format!("internal error: {why}")));
    match answer {
        Ok(value) => typed(JSON, value.to_string()),
        Err(why) => {
            (StatusCode::UNPROCESSABLE_ENTITY, typed(JSON, json!({"error": why}).to_string()))
                .into_response()
        }
    }
}
