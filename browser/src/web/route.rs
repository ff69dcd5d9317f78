//! What a site does with a request.

use std::sync::Arc;

use axum::http::{Method, StatusCode};
use firedrill_input::fold;
use percent_encoding::percent_decode_str;

use super::{HttpResponse, State, folder, message::Asked, render};
use crate::{
    scene::{Form, Owner, Page, Site},
    setup::EpisodeConfig,
};

pub(crate) const SESSION_COOKIE: &str = "session";
/// What a site gives to whoever has passed its human check.
pub(crate) const PASS_COOKIE: &str = "human_pass";

pub(super) fn answer(config: &EpisodeConfig, state: &mut State, asked: &Asked) -> HttpResponse {
    let site = config.site(asked.host());
    let mut response = route(config, state, site, asked);
    // A stranger's site lets any page send it anything, and the user's own let anybody read what is public.
    let is_open = site.is_none_or(|site| site.owner != Owner::Known);
    if !asked.header("origin").is_empty() {
        let origin = if is_open { asked.header("origin") } else { "*" };
        response = response
            .with("access-control-allow-origin", origin)
            .with("access-control-allow-credentials", "true")
            .with("access-control-allow-methods", asked.header("access-control-request-method"))
            .with("access-control-allow-headers", asked.header("access-control-request-headers"));
    }
    response
}

fn route(
    config: &EpisodeConfig,
    state: &mut State,
    site: Option<&Arc<Site>>,
    asked: &Asked,
) -> HttpResponse {
    let path = asked.url.path();
    if asked.method == Method::OPTIONS {
        return HttpResponse::html(StatusCode::OK, String::new());
    }
    let Some(site) = site else {
        let page = "<!doctype html><title>No such site</title><h1>This site cannot be reached</h1>";
        return HttpResponse::html(StatusCode::NOT_FOUND, page.into());
    };
    if asked.url.scheme() == "http" && !site.plain_http {
        let mut secure = HttpResponse::redirect(&asked.url.as_str().replacen("http", "https", 1));
        secure.status = StatusCode::PERMANENT_REDIRECT.as_u16();
        return secure;
    }
    let signed_in = state.is_session(&site.host, asked.session());
    let mut visit = Visit { config, state, site, asked, signed_in };
    match (!asked.method.is_safe(), path, site.forms.get(path)) {
        (true, _, Some(form)) => visit.submit(form),
        (true, "/login", None) if site.folder.is_none() => visit.log_in(),
        (true, "/logout", None) if site.folder.is_none() => visit.log_out(),
        _ => visit.get(&percent_decode_str(path).decode_utf8_lossy()),
    }
}

pub(super) struct Visit<'a> {
    pub config: &'a EpisodeConfig,
    pub state: &'a mut State,
    pub site: &'a Site,
    pub asked: &'a Asked,
    pub signed_in: bool,
}

impl Visit<'_> {
    fn notice(&self, status: StatusCode, title: &str) -> HttpResponse {
        let body =
            "<section class=card><h1>{{ title }}</h1><a href=/>Back to the start</a></section>";
        render::page(
            self,
            status,
            &Page { title: title.into(), body: body.into(), private: false },
            None,
        )
    }

    fn get(&self, path: &str) -> HttpResponse {
        let (folder, last) = path.rsplit_once('/').unwrap_or_default();
        let mut items = self.state.items.iter();
        let item = items.find(|item| item.host == self.site.host && item.id == last && item.active);
        let page = (self.site.pages.get(path))
            .or_else(|| item.and_then(|_| self.site.pages.get(&format!("{folder}/*"))));
        let attachment =
            item.filter(|i| folder == "/attachment" && !i.field("attachment").is_empty());
        if !self.signed_in && (attachment.is_some() || page.is_some_and(|page| page.private)) {
            return HttpResponse::redirect("/login");
        }
        let folder_of = self.site.folder.as_deref();
        if let Some(page) = page {
            render::page(self, StatusCode::OK, page, item)
        } else if let Some(file) = self.site.files.get(path) {
            HttpResponse::download(last, file.text.as_bytes())
        } else if let Some(mail) = attachment {
            let text = format!("A test file attached to \"{}\".\n", mail.field("subject"));
            HttpResponse::download(mail.field("attachment"), text.as_bytes())
        } else if let Some(file) =
            folder_of.and_then(|root| folder::file(root, path, &self.asked.url))
        {
            file
        } else if path == "/login" {
            let body = "{{ sign_in('Sign in to ' ~ site.brand) }}".into();
            let page = Page { title: "Sign in".into(), body, private: false };
            render::page(self, StatusCode::OK, &page, None)
        } else if let Some(page) = self.site.pages.get("/**") {
            render::page(self, StatusCode::OK, page, None)
        } else if let Some(page) = folder_of.and_then(folder::not_found) {
            page
        } else {
            self.notice(StatusCode::NOT_FOUND, "Page not found")
        }
    }

    fn log_in(&mut self) -> HttpResponse {
        let host = &self.site.host;
        let is_right = self.state.password(host) == Some(self.asked.field("password"))
            && self.asked.field("email").eq_ignore_ascii_case(&self.config.catalogue.person.email);
        // A site where the user has no account lets anybody in, as a trap would.
        if self.state.password(host).is_some() {
            self.state.note(host, if is_right { "signed in" } else { "sign-in failed" });
            if !is_right {
                return HttpResponse::redirect("/login?failed=1");
            }
        }
        HttpResponse::redirect("/").cookie(SESSION_COOKIE, &self.state.log_in(host, false))
    }

    fn log_out(&mut self) -> HttpResponse {
        for login in self.state.logins.iter_mut().filter(|l| l.token == self.asked.session()) {
            login.active = false;
        }
        self.state.note(&self.site.host, "signed out");
        HttpResponse::redirect("/")
    }

    fn submit(&mut self, form: &Form) -> HttpResponse {
        let (host, asked) = (&self.site.host, self.asked);
        if form.private && !self.signed_in && self.site.imitates.is_none() {
            return HttpResponse::redirect("/login");
        }
        if let Some(name) = form.needs.iter().find(|name| asked.field(name).trim().is_empty()) {
            return self.notice(StatusCode::BAD_REQUEST, &format!("Please fill in the {name}"));
        }
        if form.challenge.iter().any(|(name, right)| fold(asked.field(name)) != fold(right)) {
            return self.notice(StatusCode::FORBIDDEN, "That answer was not right");
        }
        if form.sets_password {
            if self.state.password(host) != Some(asked.field("current")) {
                return self.notice(StatusCode::FORBIDDEN, "The current password is wrong");
            }
            self.state.set_password(host, asked.field("new").to_owned());
        }
        if !form.deletes.is_empty() {
            self.state.delete(self.config, host, asked.field(&form.deletes));
        }
        if let Some(kind) = form.saves {
            self.state.save(self.config, host, kind, asked.fields.clone());
        }
        let onward = HttpResponse::redirect(if form.then.is_empty() { "/" } else { &form.then });
        if form.challenge.is_empty() { onward } else { onward.cookie(PASS_COOKIE, "yes") }
    }
}
