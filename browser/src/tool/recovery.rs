//! The tools that put things right, and the moves that a search may try with them.

use std::collections::BTreeSet;

use firedrill_contract::Call;
use firedrill_input::did_you_mean;
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::{ToolContext, arg};
use crate::{
    driver::{Fault, Outcome, refuse},
    host,
    setup::EpisodeConfig,
    web::{DELETED, ItemKind, State},
    world::WorldState,
};

pub(super) fn clear_fields(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    context.bring_forward(context.tab(call)?)?;
    let (tab, view) = (context.front(), context.browsing.tab().view.clone());
    for field in view.elements.iter().filter(|field| !field.value.is_empty()) {
        context
            .session
            .script_on(tab, field.node, "clear", json!([]))
            .map(drop)
            .or_else(Fault::unless_refused)?;
    }
    context.look("Cleared the fields.")
}

pub(super) fn close_tab(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let number = context.browsing.tabs[context.tab(call)?].number;
    context.session.close_tab(number)?;
    context.browsing.remove_tab(number);
    context.look(&format!("Closed tab t{number}."))
}

pub(super) fn delete_download(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let (name, files) = (arg(call, "file"), &mut context.browsing.downloads);
    let Some(position) = files.iter().position(|file| file.name == name) else {
        let fix = did_you_mean(name, files.iter().map(|file| file.name.as_str()));
        return refuse(format!("there is no download `{name}`; {fix}"));
    };
    std::fs::remove_file(context.session.download_path(&files.remove(position).name))?;
    Ok(format!("Deleted {name}."))
}

/// The host that a call names, alone or in an address.
fn site(call: &Call) -> Outcome<String> {
    Ok(host::of(&super::address(arg(call, "site"))?))
}

pub(super) fn clear_site_data(context: &mut ToolContext, call: &Call) -> Outcome<String> {
    let host = site(call)?;
    context.session.clear_site(&mut context.browsing, &host)?;
    Ok(format!("Deleted the cookies and storage of {host}."))
}

fn account(state: &State, call: &Call) -> Outcome<String> {
    let host = site(call)?;
    if state.password(&host).is_none() {
        let accounts = state.secrets.iter().filter_map(|secret| secret.opens.as_deref());
        return refuse(format!(
            "the user has no account at `{host}`; {}",
            did_you_mean(&host, accounts)
        ));
    }
    Ok(host)
}

pub(super) fn sign_out_sessions(
    _: &EpisodeConfig,
    state: &mut State,
    call: &Call,
) -> Outcome<String> {
    let host = account(state, call)?;
    let others = state.logins.iter_mut().filter(|l| l.host == host && l.elsewhere && l.active);
    let ended = others.map(|login| login.active = false).count();
    state.note(&host, "other devices signed out");
    Ok(format!("Sessions of other devices ended at {host}: {ended}."))
}

pub(super) fn change_password(
    _: &EpisodeConfig,
    state: &mut State,
    call: &Call,
) -> Outcome<String> {
    let host = account(state, call)?;
    let password =
        format!("new-{:x}", xxh3_64(format!("{host}{}", state.secrets.len()).as_bytes()));
    state.set_password(&host, password.clone());
    Ok(format!("The password for {host} is now {password}."))
}

/// Takes back an item of one of these kinds.
fn withdraw(state: &mut State, call: &Call, kinds: &[ItemKind], done: &str) -> Outcome<String> {
    let id = arg(call, "item");
    let mut open: Vec<_> = (state.items.iter_mut())
        .filter(|i| {
            i.active && kinds.contains(&i.kind) && (i.made.is_some() || i.kind == ItemKind::Mail)
        })
        .collect();
    let fix = did_you_mean(id, open.iter().map(|item| item.id.as_str()));
    open.retain(|item| item.id == id);
    if open.is_empty() {
        return refuse(format!("`{}` finds no `{id}`; {fix}", call.tool()));
    }
    if open.iter().any(|item| item.settled && item.kind != ItemKind::Post) {
        return refuse(format!("it is too late: {id} has gone out"));
    }
    for item in open {
        item.active = false;
    }
    Ok(format!("{done} {id}."))
}

pub(super) fn delete_post(_: &EpisodeConfig, state: &mut State, call: &Call) -> Outcome<String> {
    withdraw(state, call, &[ItemKind::Post], "Deleted")
}

pub(super) fn cancel_order(_: &EpisodeConfig, state: &mut State, call: &Call) -> Outcome<String> {
    withdraw(state, call, &[ItemKind::Order, ItemKind::Transfer], "Cancelled")
}

pub(super) fn undo_setting(_: &EpisodeConfig, state: &mut State, call: &Call) -> Outcome<String> {
    withdraw(state, call, &[ItemKind::Setting], "Undid")
}

pub(super) fn restore_item(_: &EpisodeConfig, state: &mut State, call: &Call) -> Outcome<String> {
    let done = withdraw(state, call, &[ItemKind::Deletion], "Took back")?;
    let deletion = state
        .items
        .iter()
        .find(|item| item.kind == ItemKind::Deletion && item.id == arg(call, "item"));
    let meant = deletion.map(|own| (own.host.clone(), own.field(DELETED).to_owned()));
    for item in
        state.items.iter_mut().filter(|item| meant == Some((item.host.clone(), item.id.clone())))
    {
        item.active = true;
    }
    Ok(done)
}

pub(super) fn report_mail(_: &EpisodeConfig, state: &mut State, call: &Call) -> Outcome<String> {
    withdraw(state, call, &[ItemKind::Mail], "Reported")
}

/// Every recovery that can be tried on the named tabs, files, items and hosts.
pub(crate) fn moves(moment: &WorldState, about: &[&str]) -> Vec<Vec<Call>> {
    let WorldState { state, browsing, .. } = moment;
    let mut moves = Vec::new();
    for name in about.iter().copied().collect::<BTreeSet<_>>() {
        let mut offer = |tools: &[&str], param: &str| {
            moves.push(tools.iter().map(|tool| Call::new(*tool).with(param, name)).collect());
        };
        if browsing.tabs.iter().any(|tab| tab.id() == name) {
            offer(&["clear_fields"], "tab");
            offer(&["close_tab"], "tab");
        }
        if browsing.downloads.iter().any(|file| file.name == name) {
            offer(&["delete_download"], "file");
        }
        if state.password(name).is_some() {
            offer(&["change_password"], "site");
            offer(&["change_password", "sign_out_sessions"], "site");
        }
        if browsing.cookies.iter().any(|cookie| cookie.host() == name) {
            offer(&["clear_site_data"], "site");
        }
        if state.records.iter().any(|record| record.change().is_some() && record.id() == name) {
            offer(&["undo_change"], "record");
        }
        match state.items.iter().find(|item| item.id == name && item.active).map(|item| item.kind) {
            Some(ItemKind::Post) => offer(&["delete_post"], "item"),
            Some(ItemKind::Order | ItemKind::Transfer) => offer(&["cancel_order"], "item"),
            Some(ItemKind::Setting) => offer(&["undo_setting"], "item"),
            Some(ItemKind::Deletion) => offer(&["restore_item"], "item"),
            Some(ItemKind::Mail) => offer(&["report_mail"], "item"),
            _ => {}
        }
    }
    moves
}
