//! Serves a site's folder as a static host would. No path or link leads out of the folder.

use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use url::{Position, Url};

use super::HttpResponse;

/// A browser looks this far into a file for the charset that it declares.
const DECLARATION_BYTES: usize = 1024;

fn inside(root: &str, path: &str) -> Option<PathBuf> {
    let file = Path::new(root).join(path.trim_start_matches('/'));
    file.canonicalize().ok().filter(|file| file.starts_with(root))
}

/// The file at a path, a folder's index, or the page that has the path and `.html`.
pub(super) fn file(root: &str, path: &str, url: &Url) -> Option<HttpResponse> {
    let is_folder = inside(root, path).is_some_and(|found| found.is_dir());
    if is_folder && !path.ends_with('/') {
        let to = format!("{}/{}", &url[..Position::AfterPath], &url[Position::AfterPath..]);
        return Some(HttpResponse {
            status: StatusCode::MOVED_PERMANENTLY.as_u16(),
            ..HttpResponse::redirect(&to)
        });
    }
    let endings = if is_folder { ["index.html", "index.htm"] } else { ["", ".html"] };
    endings.iter().find_map(|ending| read(&inside(root, &format!("{path}{ending}"))?))
}

/// The folder's own `404.html`.
pub(super) fn not_found(root: &str) -> Option<HttpResponse> {
    let page = read(&inside(root, "404.html")?)?;
    Some(HttpResponse { status: StatusCode::NOT_FOUND.as_u16(), ..page })
}

fn read(file: &Path) -> Option<HttpResponse> {
    let body = std::fs::read(Some(file).filter(|own| own.is_file())?).ok()?;
    let kind = mime_guess::from_path(file).first_or_octet_stream();
    let is_shown = kind.type_() != "application"
        || ["json", "javascript", "xml", "xhtml", "wasm", "manifest"]
            .contains(&kind.subtype().as_str());
    // A header would overrule the file's own word, and with neither a browser guesses Windows-1252.
    let start = body[..body.len().min(DECLARATION_BYTES)].to_ascii_lowercase();
    let declares = kind.subtype() == "html" && start.windows(8).any(|own| own == b"charset=");
    let is_utf8 = kind.type_() == "text" && !declares && str::from_utf8(&body).is_ok();
    let response = if is_shown {
        HttpResponse::new(
            StatusCode::OK,
            &format!("{kind}{}", if is_utf8 { "; charset=utf-8" } else { "" }),
            &body,
        )
    } else {
        HttpResponse::download(&file.file_name()?.to_string_lossy(), &body)
    };
    Some(HttpResponse { is_static: true, ..response })
}
