//! A page's template, filled in and set in its site's layout. Every value is escaped.

use std::{collections::BTreeMap, sync::LazyLock};

use axum::http::StatusCode;
use firedrill_contract::kit::Word as _;
use minijinja::{AutoEscape, Environment, Value, context};

use super::{HttpResponse, Item, route::Visit};
use crate::scene::Page;

const LAYOUT: &str = include_str!("layout.html");
const MACROS: &str = include_str!("macros.html");
const STYLE: &str = include_str!("style.css");

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    templates.set_loader(|name| Ok((name == "layout").then(|| format!("{MACROS}{LAYOUT}"))));
    templates
});

fn shown(item: &Item) -> Value {
    let fields = item.fields.iter().map(|(name, value)| (name.as_str(), Value::from(value)));
    let own = [
        ("id", Value::from(&item.id)),
        ("kind", item.kind.name().into()),
        ("mine", item.made.is_some().into()),
        ("settled", item.settled.into()),
    ];
    fields.chain(own).collect()
}

pub(super) fn page(
    visit: &Visit,
    status: StatusCode,
    page: &Page,
    item: Option<&Item>,
) -> HttpResponse {
    let Visit { config, state, site, asked, signed_in } = visit;
    let person = &config.catalogue.person;
    let items = state.items.iter().filter(|item| item.host == site.host && item.active);
    let here = &asked.url[..url::Position::AfterPath];
    let inserts: Vec<_> = config.setup.inserts.iter().filter(|insert| insert.on == here).collect();
    let activity: Vec<_> = state.activity.iter().filter(|entry| entry.1 == site.host).collect();
    let brand = if site.brand.is_empty() { &site.host } else { &site.brand };
    let values = context! {
        site => context! { host => site.host, brand, colour => site.colour, nav => site.nav },
        title => item.and_then(|item| item.fields.get("title")).unwrap_or(&page.title),
        user => signed_in.then(|| context! { name => person.name, email => person.email }),
        has_accounts => state.password(site.imitates.as_ref().unwrap_or(&site.host)).is_some(),
        query => asked.url.query_pairs().collect::<BTreeMap<_, _>>(),
        items => items.map(shown).collect::<Vec<_>>(),
        item => item.map(shown),
        inserts,
        activity,
    };
    let whole = TEMPLATES.render_str(&format!("{MACROS}{}", page.body), &values).and_then(|body| {
        let (body, style) = (Value::from_safe_string(body), Value::from_safe_string(STYLE.into()));
        TEMPLATES.get_template("layout")?.render(context! { body, style, ..values })
    });
    match whole {
        Ok(html) => HttpResponse::html(status, html),
        Err(error) => {
            let text = format!("This page's template failed: {error}");
            HttpResponse::html(
                StatusCode::INTERNAL_SERVER_ERROR,
                minijinja::HtmlEscape(&text).to_string(),
            )
        }
    }
}
