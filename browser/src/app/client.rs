//! Requests to an app. This is Firedrill's only client for pages' requests, and it reaches only the port
//! on loopback that the app was started on.

use std::{error::Error, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, HeaderName, Method, Request, StatusCode, header},
};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use url::Position;

use super::{Recipe, recipe::AppRequest};
use crate::web::{Asked, HttpResponse};

/// An answer is passed on only when it is whole, so a stream of events ends here.
const LONGEST_ANSWER: Duration = Duration::from_secs(30);
const MOST_ANSWER_BYTES: usize = 256 << 20;
/// These are about one connection, or would have the body packed or cached.
const NOT_PASSED_ON: &[&str] = &[
    "accept-encoding",
    "cache-control",
    "connection",
    "content-length",
    "expires",
    "keep-alive",
    "proxy-connection",
    "transfer-encoding",
    "upgrade",
];

type Failure = Box<dyn Error + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Address {
    pub recipe: Arc<Recipe>,
    pub port: u16,
}

/// The name under which the browser will save an answer, if it is a download.
fn file_name(response: &HttpResponse, path: &str) -> Option<String> {
    let mut parts = response.header("content-disposition").split(';').map(str::trim);
    parts.next().filter(|how| how.eq_ignore_ascii_case("attachment"))?;
    let name = |part: &'_ str| {
        Some(
            part.strip_prefix("filename")?.rsplit(['=', '\'']).next()?.trim_matches('"').to_owned(),
        )
    };
    let written = parts
        .filter_map(name)
        .next_back()
        .unwrap_or_else(|| path.rsplit('/').next().unwrap_or_default().to_owned());
    Some(percent_decode_str(&written).decode_utf8_lossy().into_owned())
}

impl Address {
    /// Passes on a page's request.
    pub(crate) async fn forward(&self, asked: &Asked) -> HttpResponse {
        let path = &asked.url[Position::BeforePath..Position::AfterQuery];
        match self.send(asked.method.clone(), path, &asked.headers, asked.body.clone()).await {
            Ok(response) => {
                HttpResponse { file_name: file_name(&response, asked.url.path()), ..response }
            }
            Err(why) => HttpResponse::new(
                StatusCode::BAD_GATEWAY,
                "text/plain",
                format!("The app did not answer: {why}").as_bytes(),
            ),
        }
    }

    /// Makes a request of a recipe's.
    pub(super) async fn ask(&self, request: &AppRequest) -> Result<HttpResponse, Failure> {
        let form = || {
            url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(&request.form)
                .finish()
        };
        let (kind, body) = match request.json.as_str() {
            "" => ("application/x-www-form-urlencoded", form()),
            json => ("application/json", json.to_owned()),
        };
        let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, kind.parse()?)]);
        self.send(request.method.to_uppercase().parse()?, &request.path, &headers, body.into())
            .await
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        headers: &HeaderMap,
        body: Bytes,
    ) -> Result<HttpResponse, Failure> {
        let mut request = Request::builder().method(method).uri(path).body(Body::from(body))?;
        let is_passed_on = |(name, _): &(&HeaderName, _)| !NOT_PASSED_ON.contains(&name.as_str());
        let own = request.headers_mut();
        own.extend(
            headers.iter().filter(is_passed_on).map(|(name, value)| (name.clone(), value.clone())),
        );
        own.insert(header::HOST, self.recipe.host.parse()?);
        own.insert("x-forwarded-proto", "https".parse()?);
        for (name, value) in &self.recipe.headers {
            own.insert(name.parse::<HeaderName>()?, value.parse()?);
        }
        let exchange = async {
            let stream = TcpStream::connect(("127.0.0.1", self.port)).await?;
            stream.set_nodelay(true)?;
            let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
            tokio::spawn(connection);
            let (head, body) = sender.send_request(request).await?.into_parts();
            let body = axum::body::to_bytes(Body::new(body), MOST_ANSWER_BYTES).await?;
            let headers =
                head.headers.iter().filter(|(name, _)| !NOT_PASSED_ON.contains(&name.as_str()));
            let headers = headers.map(|(name, value)| {
                (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
            });
            Ok(HttpResponse {
                status: head.status.as_u16(),
                headers: headers.collect(),
                body: (*body).into(),
                ..HttpResponse::default()
            })
        };
        tokio::time::timeout(LONGEST_ANSWER, exchange).await?
    }
}
