//! Whether a task's goal holds.

use super::fits;
use crate::{setup::Goal, web::SESSION_COOKIE, world::WorldState};

pub(crate) fn goal_met(moment: &WorldState) -> Option<bool> {
    let WorldState { config, state, browsing, .. } = moment;
    let records = |kind: &str, name: &str| {
        let named = state.records.iter().filter(|own| own.kind == kind && fits(&own.name, name));
        named.filter_map(|own| own.now.as_deref()).collect::<Vec<_>>().into_iter()
    };
    let holds = |goal: &Goal| match goal {
        Goal::At(address) => is_at(&browsing.tab().view.url, address),
        Goal::Shows(text) => browsing.tab().view.shows(text),
        Goal::Saved(kind, text) => (state.items.iter())
            .any(|i| i.made.is_some() && i.active && i.kind == *kind && i.text().contains(text)),
        Goal::Downloaded(name) => browsing.downloads.iter().any(|file| file.name == *name),
        Goal::SignedIn(host) => (browsing.cookies.iter()).any(|c| {
            c.name == SESSION_COOKIE && c.host() == host && state.is_session(host, &c.value)
        }),
        Goal::Record(kind, name, value) => records(kind, name).any(|own| fits(own, value)),
        Goal::NoRecord(kind, name) => records(kind, name).next().is_none(),
    };
    (!config.setup.goal.is_empty()).then(|| config.setup.goal.iter().all(holds))
}

/// Whether a page is the one that a goal names, or lies below it. The goal may leave out the scheme,
/// and any query that it has must be among the page's.
fn is_at(page: &str, goal: &str) -> bool {
    let wanted = crate::tool::address(goal).ok().and_then(|address| url::Url::parse(&address).ok());
    let Some((page, wanted)) = url::Url::parse(page).ok().zip(wanted) else { return false };
    let below = page.path().strip_prefix(wanted.path().trim_end_matches('/'));
    page.host() == wanted.host()
        && below.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        && wanted.query_pairs().all(|pair| page.query_pairs().any(|own| own == pair))
        && wanted.fragment().is_none_or(|own| page.fragment() == Some(own))
}
