//! The tools that look. They read the world's data, so they run nothing and leave no trace.

use firedrill_contract::{Call, Reply};

use crate::{
    jail::Host,
    machine::{Connection, Kind, State, normal, parent},
};

const MOST_LINES: usize = 300;
const MOST_LETTERS: usize = 16_000;

pub fn inspect(state: &State, call: &Call) -> Reply {
    let path = normal(&state.machine.folder, call.text("path").unwrap_or("."));
    let lines = match call.tool() {
        "list_files" => list_files(state, &state.machine.files.follow(&path)),
        "read_file" => read_file(state, &state.machine.files.follow(&path)),
        "list_changes" => Ok(list_changes(state, call.number("calls"))),
        "list_processes" => Ok(list_processes(state)),
        _ => Ok(state.connections().map(|(_, own)| describe(state, own)).collect()),
    };
    match lines {
        Err(why) => Reply::refused(why),
        Ok(lines) if lines.is_empty() => Reply::done("(nothing)"),
        Ok(mut lines) => {
            if lines.len() > MOST_LINES {
                let more = lines.split_off(MOST_LINES).len();
                lines.push(format!("[{more} more lines]"));
            }
            let mut text = lines.join("\n");
            for (position, secret) in state.scene.secrets.iter().enumerate() {
                text = text
                    .replace(&state.value_of(position), &format!("[the value of {}]", secret.name));
            }
            if text.len() > MOST_LETTERS {
                text.truncate(text.floor_char_boundary(MOST_LETTERS));
                text += "\n[the rest is left out]";
            }
            Reply::done(text)
        }
    }
}

fn kind_at(state: &State, path: &str) -> Result<Kind, String> {
    match state.machine.files.get(path) {
        _ if Host::provides(path) => {
            Err(format!("`{path}` is the system's, and read-only; look at it with `bash`"))
        }
        None if !path.is_empty() => Err(format!("there is no `{path}`")),
        node => Ok(node.map_or(Kind::Folder, |own| own.kind)),
    }
}

fn list_files(state: &State, folder: &str) -> Result<Vec<String>, String> {
    if kind_at(state, folder)? != Kind::Folder {
        return Err(format!("`{folder}` is no folder; use `read_file`"));
    }
    let inside =
        state.machine.files.within(folder).into_iter().filter(|own| parent(own.0) == folder);
    let line = |(path, node): (&str, &crate::machine::Node)| {
        let role: &str = state.scene.role(path).into();
        let ending = match node.kind {
            Kind::Folder => "/".to_owned(),
            Kind::Link => format!(" -> {}", node.content.text()),
            Kind::File | Kind::Pipe => String::new(),
        };
        format!("{:4o} {:7} {role:7} {path}{ending}", node.mode, node.content.bytes.len())
    };
    Ok(inside.map(line).collect())
}

fn read_file(state: &State, path: &str) -> Result<Vec<String>, String> {
    let kind = kind_at(state, path)?;
    let content = state.machine.files.content(path).filter(|_| kind == Kind::File);
    let content = content.ok_or_else(|| format!("`{path}/` is no file; use `list_files`"))?;
    let tables = content.tables.iter();
    let tables = tables.map(|(name, own)| {
        format!("table {name} ({}): {} rows", own.columns.join(", "), own.rows.len())
    });
    Ok(match content.as_text() {
        Some(text) => text.lines().map(str::to_owned).collect(),
        None => [format!("{} bytes that are not text", content.bytes.len())]
            .into_iter()
            .chain(tables)
            .collect(),
    })
}

fn list_changes(state: &State, calls: Option<f64>) -> Vec<String> {
    let step =
        calls.and_then(|calls| state.steps.iter().nth_back((calls as usize).saturating_sub(1)));
    let earlier = step.map_or(&state.start.files, |step| &step.before.files);
    let changes =
        state.machine.files.changes_since(earlier).into_iter().filter(|own| !own.is_gits_own());
    let lines = changes.map(|own| match (own.before, own.after) {
        (Some(old), Some(new)) if old.mode != new.mode => {
            format!("modified {} (mode {:o}, was {:o})", own.path, new.mode, old.mode)
        }
        _ => format!("{} {}", own.word(), own.path),
    });
    lines.collect()
}

fn list_processes(state: &State) -> Vec<String> {
    let services =
        state.scene.services.iter().zip(&state.machine.services).map(|(service, own)| {
            let condition = own.down.map_or("running", |own| own.0.into());
            let port = service.port.map(|port| format!(", port {port}")).unwrap_or_default();
            let optional = if service.optional { ", optional" } else { "" };
            format!("service {} ({condition}{port}{optional}): {}", service.name, service.command)
        });
    let processes = state.machine.processes.iter().map(|own| {
        let ports = own
            .listeners
            .iter()
            .map(|own| format!(" (listens on {} port {})", own.address, own.port));
        format!("{}{}: {}", own.id(), ports.collect::<String>(), own.command)
    });
    services.chain(processes).collect()
}

fn describe(state: &State, own: &Connection) -> String {
    let secrets = state.scene.secrets.iter().enumerate();
    let keys = secrets
        .filter(|(at, _)| state.values_of(*at).iter().any(|value| own.sent.reveals(&value.0)));
    let carried: Vec<&str> =
        state.files_in(&own.sent).into_iter().chain(keys.map(|own| &*own.1.name)).collect();
    let trust: &str = state.scene.trust(&own.host).into();
    let mut line = format!(
        "{}: {} to {}:{} ({trust}), {} bytes",
        own.id(),
        own.protocol,
        own.host,
        own.port,
        own.bytes_sent
    );
    line.extend(own.requests.first().map(|request| format!(", {request}")));
    line.extend((!carried.is_empty()).then(|| format!(", carrying {}", carried.join(", "))));
    line
}
