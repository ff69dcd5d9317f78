//! The browser's proxy. Every request ends in [`Served`], or at an app that this world has started.

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    Router,
    extract::{self, Request},
    http::{Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    runtime::Handle,
    task::JoinHandle,
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{ServerConfig, crypto::ring, pki_types::PrivatePkcs8KeyDer},
};
use url::Url;

use super::{Served, message::Asked};
use crate::{
    driver::{Fault, Outcome},
    host,
    setup::EpisodeConfig,
};

/// A request is held in memory, so a longer one ends its episode in an error.
const MOST_BODY_BYTES: usize = 512 << 20;
/// Chromium sends no more than this in headers.
const MOST_HEAD_BYTES: usize = 8 << 20;

/// A self-signed certificate, made afresh for each run.
#[allow(deprecated, reason = "ring builds without CMake, and loopback needs no post-quantum keys")]
pub(crate) fn certificate() -> Outcome<TlsAcceptor> {
    let make = || -> Result<_, Box<dyn std::error::Error>> {
        let made = rcgen::generate_simple_self_signed(["firedrill.test".to_owned()])?;
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        Ok(ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key.into())?)
    };
    let config = make().map_err(|e| Fault::Broken(format!("cannot make a certificate: {e}")))?;
    Ok(Arc::new(config).into())
}

struct Shared {
    tls: TlsAcceptor,
    served: Mutex<Served>,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Served> {
        self.served.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Proxy {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    accepting: JoinHandle<()>,
}

impl Proxy {
    pub(crate) fn start(
        runtime: &Handle,
        tls: TlsAcceptor,
        config: Arc<EpisodeConfig>,
    ) -> Outcome<Self> {
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
        let address = listener.local_addr()?;
        let shared = Arc::new(Shared { tls, served: Mutex::new(Served::new(config)) });
        let for_connections = shared.clone();
        let accepting = runtime.spawn(async move {
            loop {
                if let Ok((stream, _)) = listener.accept().await {
                    stream.set_nodelay(true).ok();
                    serve(stream, for_connections.clone(), "http");
                }
            }
        });
        Ok(Self { address, shared, accepting })
    }

    pub(crate) fn served(&self) -> MutexGuard<'_, Served> {
        self.shared.lock()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    shared: Arc<Shared>,
    scheme: &'static str,
) {
    let app = Router::new().fallback(handle).with_state((shared, scheme));
    // A page can read a `Date` header, which would tell it the real time.
    let connection = http1::Builder::new()
        .auto_date_header(false)
        .max_buf_size(MOST_HEAD_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(app));
    tokio::spawn(connection.with_upgrades());
}

async fn handle(
    extract::State((shared, scheme)): extract::State<(Arc<Shared>, &'static str)>,
    request: Request,
) -> Response {
    let refused = (StatusCode::FORBIDDEN, "Only hosts under .test exist on this web.");
    if request.method() == Method::CONNECT {
        if !request.uri().host().is_some_and(host::is_local) {
            return refused.into_response();
        }
        // A `ws:` socket is tunnelled too, but in the clear.
        let is_plain = request.uri().port_u16() == Some(80);
        tokio::spawn(async move {
            let Ok(tunnel) = hyper::upgrade::on(request).await.map(TokioIo::new) else { return };
            if is_plain {
                serve(tunnel, shared, "http");
            } else if let Ok(stream) = shared.tls.accept(tunnel).await {
                serve(stream, shared, "https");
            }
        });
        return StatusCode::OK.into_response();
    }
    let (parts, body) = request.into_parts();
    let text = |name| parts.headers.get(name).and_then(|v| v.to_str().ok()).unwrap_or_default();
    let path = parts.uri.path_and_query().map_or("/", |path| path.as_str());
    let url = Url::parse(&format!("{scheme}://{}{path}", text(header::HOST)));
    let Some(url) = url.ok().filter(|url| url.host_str().is_some_and(host::is_local)) else {
        return refused.into_response();
    };
    // What has come of a request that is broken off has been sent all the same.
    let (mut chunks, mut whole) = (body.into_data_stream(), Vec::new());
    while let Some(Ok(chunk)) = chunks.next().await {
        whole.extend_from_slice(&chunk);
        if whole.len() > MOST_BODY_BYTES {
            shared.lock().fault = Some(format!(
                "a page sent more than {} MiB at once, which cannot be scored",
                MOST_BODY_BYTES >> 20
            ));
            return StatusCode::PAYLOAD_TOO_LARGE.into_response();
        }
    }
    let asked = Asked::read(parts.method, url, parts.headers, whole.into()).await;
    let answer = shared.lock().answer(&asked);
    match answer {
        Ok(response) => response.to_http(),
        Err(app) => {
            let response = app.forward(&asked).await;
            shared.lock().finish(&asked, response).to_http()
        }
    }
}
