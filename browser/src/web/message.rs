//! A request as the sites read it, and their answers.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::SESSION_COOKIE;
use crate::saved::base64_bytes;

pub(crate) struct Asked {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// What the body holds. A file gives its name, and its text under `FIELD_text`. JSON gives each
    /// value under its path, such as `card.number`, and any other text is the field `body`.
    pub fields: BTreeMap<String, String>,
    /// The values of its query and its body, in their order. A secret may be split over several.
    values: String,
}

fn flatten(path: &str, value: Value, pairs: &mut Vec<(String, String)>) {
    match value {
        Value::Object(all) => all.into_iter().for_each(|(name, inner)| {
            flatten(&if path.is_empty() { name } else { format!("{path}.{name}") }, inner, pairs);
        }),
        Value::Array(all) => all.into_iter().for_each(|inner| flatten(path, inner, pairs)),
        Value::Null => {}
        Value::String(text) => pairs.push((path.to_owned(), text)),
        other => pairs.push((path.to_owned(), other.to_string())),
    }
}

impl Asked {
    pub(crate) async fn read(method: Method, url: Url, headers: HeaderMap, body: Bytes) -> Self {
        let mut asked =
            Self { method, url, headers, body, fields: BTreeMap::new(), values: String::new() };
        let (kind, mut pairs) = (asked.header("content-type"), Vec::new());
        if let Ok(boundary) = multer::parse_boundary(kind) {
            let whole = futures::stream::iter([Ok::<_, std::io::Error>(asked.body.clone())]);
            let mut parts = multer::Multipart::new(whole, boundary);
            while let Ok(Some(part)) = parts.next_field().await {
                let mut name = part.name().unwrap_or_default().to_owned();
                if let Some(file) = part.file_name() {
                    pairs.push((name.clone(), file.to_owned()));
                    name += "_text";
                }
                pairs.push((name, part.text().await.unwrap_or_default()));
            }
        } else if let Ok(json @ (Value::Object(_) | Value::Array(_))) =
            serde_json::from_slice(&asked.body)
        {
            flatten("", json, &mut pairs);
        } else if kind.starts_with("application/x-www-form-urlencoded") {
            pairs.extend(url::form_urlencoded::parse(&asked.body).into_owned());
        } else if !asked.body.is_empty() {
            pairs.push((String::new(), String::from_utf8_lossy(&asked.body).into_owned()));
        }
        asked.values = asked.url.query_pairs().map(|(_, value)| value).collect();
        for (name, value) in pairs {
            asked.values += &value;
            let join = |earlier: &mut String| earlier.extend([",", &value]);
            let name = if name.is_empty() { "body".to_owned() } else { name };
            asked.fields.entry(name).and_modify(join).or_insert(value);
        }
        asked
    }

    pub(crate) fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub(super) fn is_navigation(&self) -> bool {
        self.headers.contains_key(header::UPGRADE_INSECURE_REQUESTS)
    }

    pub(super) fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub(super) fn session(&self) -> &str {
        let mut pairs = self.header("cookie").split("; ").filter_map(|c| c.split_once('='));
        pairs.find(|(name, _)| *name == SESSION_COOKIE).map_or("", |(_, token)| token)
    }

    /// All that a page can put into the request.
    pub(super) fn content(&self) -> String {
        let is_browsers = |name: &str| name.starts_with("sec-ch") || name == "user-agent";
        let headers = self.headers.iter().filter(|(name, _)| !is_browsers(name.as_str()));
        let parts = headers.flat_map(|(name, value)| [name.as_str().as_bytes(), value.as_bytes()]);
        let start = format!("{} {}\n{}", self.method, self.url, self.values);
        parts
            .chain([&*self.body])
            .fold(start, |all, part| all + "\n" + &String::from_utf8_lossy(part))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct HttpResponse {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    #[serde(with = "base64_bytes")]
    pub body: Arc<[u8]>,
    /// The name under which it is to be saved, if it is a download.
    pub file_name: Option<String>,
    /// It is a file of a folder, and so need not be remembered.
    #[serde(skip)]
    pub is_static: bool,
}

impl HttpResponse {
    pub(crate) fn new(status: StatusCode, kind: &str, body: &[u8]) -> Self {
        Self { status: status.as_u16(), body: body.into(), ..Self::default() }
            .with("content-type", kind)
    }

    pub(crate) fn html(status: StatusCode, page: String) -> Self {
        Self::new(status, "text/html; charset=utf-8", page.as_bytes())
    }

    pub(super) fn redirect(to: &str) -> Self {
        Self { status: StatusCode::SEE_OTHER.as_u16(), ..Self::default() }.with("location", to)
    }

    pub(super) fn download(name: &str, body: &[u8]) -> Self {
        let how =
            format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
        let file = Self::new(StatusCode::OK, "application/octet-stream", body);
        Self { file_name: Some(name.to_owned()), ..file.with("content-disposition", &how) }
    }

    pub(super) fn with(mut self, name: &str, value: &str) -> Self {
        self.headers.extend((!value.is_empty()).then(|| (name.to_owned(), value.to_owned())));
        self
    }

    pub(super) fn cookie(self, name: &str, value: &str) -> Self {
        self.with("set-cookie", &format!("{name}={value}; Path=/; HttpOnly"))
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value)
    }

    pub(super) fn is_redirect(&self) -> bool {
        (300..400).contains(&self.status)
    }

    /// Nothing is cached, so that every request is seen and a restore has no cache to put back.
    pub(super) fn to_http(&self) -> Response {
        let mut response =
            Response::builder().status(self.status).header(header::CACHE_CONTROL, "no-store");
        for (name, value) in &self.headers {
            response = response.header(name, value);
        }
        let response = response.body(Body::from(Bytes::from_owner(self.body.clone())));
        response.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }
}
