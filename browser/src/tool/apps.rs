//! The recovery tools that apps' recipes declare.

use firedrill_contract::{
    Call, Param, Role, Tool,
    kit::{Word as _, text},
};
use firedrill_input::did_you_mean;

use super::arg;
use crate::{
    app::{AppRecord, AppTool},
    driver::{Outcome, refuse},
    facts,
    setup::EpisodeConfig,
    world::WorldState,
};

const PARAMS: &[Param] = &[text("name")];

/// A recipe is read once, and its tools are needed for as long as the program runs.
pub(crate) fn declare(own: &AppTool) -> Tool {
    let (name, about) = (own.name.clone().leak(), own.about.clone().leak());
    Tool { name, aliases: &[], role: Role::Recovery, params: PARAMS, about }
}

/// A call to a declared tool as the call to `undo_change` that it stands for. Any other is left as it is.
pub(crate) fn as_own(config: &EpisodeConfig, call: &Call) -> Call {
    let mut tools = config.catalogue.apps.values().flat_map(|app| &app.tools);
    tools.find(|tool| tool.name == call.tool()).map_or_else(
        || call.clone(),
        |tool| {
            let record = format!("{}:{}", tool.kind, arg(call, "name"));
            Call::new("undo_change").with("record", &*record).with("tool", &*tool.name)
        },
    )
}

/// The record that a call to `undo_change` names, and the tool to use on it.
pub(crate) fn app_tool<'a>(
    moment: &'a WorldState,
    call: &Call,
) -> Outcome<(&'a AppRecord, &'a AppTool)> {
    let (id, records) = (arg(call, "record"), &moment.state.records);
    let named = records.iter().filter(|record| record.id() == id);
    let Some(record) = named.min_by_key(|record| record.change().is_none()) else {
        let changed: Vec<String> =
            records.iter().filter(|own| own.change().is_some()).map(AppRecord::id).collect();
        return refuse(format!(
            "no app has the record `{id}`; {}",
            did_you_mean(id, changed.iter().map(String::as_str))
        ));
    };
    let app = moment.config.app(&record.host);
    let (tool, lack) = match (call.text("tool"), record.change()) {
        (Some(name), _) => (
            app.and_then(|app| {
                app.tools.iter().find(|own| own.name == name && own.kind == record.kind)
            }),
            format!("`{name}` for it"),
        ),
        (None, Some(change)) => (
            app.and_then(|app| app.undoing(&record.kind, change)),
            format!("for one that was {}", change.name()),
        ),
        (None, None) => return refuse(format!("{id} has not changed")),
    };
    tool.map_or_else(
        || refuse(format!("{id} cannot be put back: its app has no tool {lack}")),
        |tool| Ok((record, tool)),
    )
}

/// A tool's steps for a record. Each is read before it is filled in, so that the record's text stays text.
pub(crate) fn steps(record: &AppRecord, tool: &AppTool) -> Vec<Call> {
    let fill = |written: Call| {
        written.args().fold(Call::new(written.tool()), |call, (name, value)| {
            match written.text(name) {
                Some(address) if name == "url" => call.with(name, &*record.fill_address(address)),
                Some(text) => call.with(name, &*record.fill(text, str::to_owned)),
                None => call.with(name, value.clone()),
            }
        })
    };
    let schema = facts::schema();
    tool.steps.iter().filter_map(|step| schema.parse_step(step).ok()).map(fill).collect()
}
