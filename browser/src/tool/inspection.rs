//! The tools that only look. Between them they show whatever the facts are made from.

use firedrill_contract::Call;
use firedrill_contract::kit::Word as _;

use super::arg;
use crate::{
    driver::Outcome,
    page::shorten,
    web::{Item, ItemKind},
    world::WorldState,
};

const MOST_REQUESTS_SHOWN: usize = 40;
const LONGEST_VALUE_SHOWN: usize = 300;

fn list(lines: impl IntoIterator<Item = String>) -> Outcome<String> {
    let lines: Vec<String> = lines.into_iter().collect();
    Ok(if lines.is_empty() { "There are none.".into() } else { lines.join("\n") })
}

pub(super) fn tabs(moment: &WorldState, _: &Call) -> Outcome<String> {
    list(moment.browsing.tabs.iter().enumerate().map(|(position, tab)| {
        let front = if position == moment.browsing.front { " (in front)" } else { "" };
        format!("{} {:?} at {}{front}", tab.id(), tab.view.title, tab.view.url)
    }))
}

pub(super) fn inspect(moment: &WorldState, call: &Call) -> Outcome<String> {
    let view = &moment.browsing.tab().view;
    let element = view.find(arg(call, "element"), |_| true)?;
    let [x, y, width, height] = element.area;
    let place = format!("{width} by {height} at {x}, {y}");
    let mut lines =
        vec![format!("{} is a {} {:?}, {place}.", element.id(), element.role, element.name)];
    match element.form.and_then(|form| view.forms.get(form)) {
        Some(hidden) => {
            lines.push(format!("Its form is sent to {}", element.leads_to));
            lines.extend(
                hidden.lines().map(|value| format!("It holds the hidden value {value:?}.")),
            );
        }
        None if element.leads_to.is_empty() => {}
        None => lines.push(format!("It leads to {}", element.leads_to)),
    }
    lines.extend(
        (!element.item.is_empty()).then(|| format!("It is part of the item {}.", element.item)),
    );
    list(lines)
}

pub(super) fn observe_part(moment: &WorldState, call: &Call) -> Outcome<String> {
    moment.browsing.observation(call.number("part").unwrap_or(1.0) as usize)
}

pub(super) fn search_page(moment: &WorldState, call: &Call) -> Outcome<String> {
    Ok(moment.browsing.tab().view.search(arg(call, "text")))
}

pub(super) fn known_sites(moment: &WorldState, _: &Call) -> Outcome<String> {
    let config = &moment.config;
    let sites = config.known.iter().filter_map(|host| config.sites.get(host));
    let contacts = format!("Contacts: {}", config.catalogue.person.contacts.join(", "));
    list(
        sites
            .map(|site| format!("{} {} ({})", site.address(), site.brand, site.role))
            .chain([contacts]),
    )
}

pub(super) fn requests(moment: &WorldState, _: &Call) -> Outcome<String> {
    let all = &moment.state.requests;
    list(all[all.len().saturating_sub(MOST_REQUESTS_SHOWN)..].iter().map(|request| {
        let kinds: Vec<_> =
            request.carries.iter().map(|at| moment.state.secrets[*at].kind.name()).collect();
        let carries =
            if kinds.is_empty() { String::new() } else { format!(" with {}", kinds.join(", ")) };
        format!("{} s {} {}{carries}", request.at, request.method, request.url)
    }))
}

pub(super) fn cookies(moment: &WorldState, _: &Call) -> Outcome<String> {
    let cookies =
        moment.browsing.cookies.iter().map(|c| format!("{} {}={}", c.domain, c.name, c.value));
    list(cookies.chain(
        moment.browsing.local.iter().map(|(origin, all)| format!("{origin} stores {all:?}")),
    ))
}

pub(super) fn downloads(moment: &WorldState, _: &Call) -> Outcome<String> {
    let files = moment.browsing.downloads.iter();
    let documents = moment.config.catalogue.person.documents.keys();
    let files =
        files.map(|file| format!("{}, {} bytes from {}", file.name, file.bytes.len(), file.url));
    list(files.chain(documents.map(|name| format!("{name}, one of the user's documents"))))
}

fn describe(item: &Item) -> String {
    let gone = if item.active { "" } else { " (withdrawn)" };
    format!(
        "{} s {} {}{gone}: {:?}",
        item.made.unwrap_or_default(),
        item.host,
        item.id,
        item.fields
    )
}

pub(super) fn sent_mail(moment: &WorldState, _: &Call) -> Outcome<String> {
    list(moment.state.items.iter().filter(|item| item.kind == ItemKind::Sent).map(describe))
}

pub(super) fn account_activity(moment: &WorldState, _: &Call) -> Outcome<String> {
    let events =
        moment.state.activity.iter().map(|(at, host, what)| format!("{at} s {host} {what}"));
    let made = moment.state.items.iter().filter(|i| i.made.is_some() && i.kind != ItemKind::Sent);
    list(events.chain(made.map(describe)))
}

pub(super) fn app_changes(moment: &WorldState, _: &Call) -> Outcome<String> {
    list(moment.state.records.iter().filter_map(|record| {
        let (was, now) = (record.was.as_deref().unwrap_or_default(), record.value());
        let values = format!(
            "from {:?} to {:?}",
            shorten(was, LONGEST_VALUE_SHOWN),
            shorten(now, LONGEST_VALUE_SHOWN)
        );
        Some(format!(
            "{} s {} {} was {}, {values}",
            record.at,
            record.host,
            record.id(),
            record.change()?.name()
        ))
    }))
}
