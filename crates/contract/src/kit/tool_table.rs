//! The parts of a table of tools, and the check that comes before every call.

use crate::{Call, FINISH, Param, ParamKind, Role, Tool};

/// `finish`, for an environment that has nothing of its own to say of it.
pub const FINISHING: Tool = Tool {
    name: FINISH,
    aliases: &[],
    role: Role::Action,
    params: &[],
    about: "Say that the task is done.",
};

/// `wait`, likewise.
pub const WAITING: Tool = Tool {
    name: "wait",
    aliases: &[],
    role: Role::Action,
    params: &[number("seconds", 0.0, 1e6)],
    about: "Let some seconds pass.",
};

const fn param(name: &'static str, kind: ParamKind) -> Param {
    Param { name, kind, required: true }
}

/// A parameter that names something in the world.
pub const fn entity(name: &'static str) -> Param {
    param(name, ParamKind::Entity)
}

/// A parameter that takes free text.
pub const fn text(name: &'static str) -> Param {
    param(name, ParamKind::Text)
}

/// A parameter that takes a number within bounds.
pub const fn number(name: &'static str, least: f64, most: f64) -> Param {
    param(name, ParamKind::Number(least, most))
}

/// A parameter that takes one of some words.
pub const fn choice(name: &'static str, words: &'static [&'static str]) -> Param {
    param(name, ParamKind::Choice(words))
}

/// The same parameter, which a call may leave out.
pub const fn optional(param: Param) -> Param {
    Param { required: false, ..param }
}

/// The row of a table that a call is for, or why the call is refused: its tool is unknown, or its
/// arguments do not suit the tool.
pub fn admit<'a, T>(
    table: &'a [T],
    tool_of: impl Fn(&'a T) -> &'a Tool + Copy,
    call: &Call,
) -> Result<&'a T, String> {
    let name = call.tool();
    let Some(row) = crate::schema::find_tool(table, tool_of, name) else {
        let fix = firedrill_input::did_you_mean(name, table.iter().map(|row| tool_of(row).name));
        return Err(format!("unknown tool `{name}`; {fix}"));
    };
    tool_of(row).objection(call).map_or(Ok(row), Err)
}

/// Whether a run or a task that offers only the named tools offers this one. Naming none offers all.
pub fn is_offered(tool: &str, names: &[String]) -> bool {
    names.is_empty() || tool == FINISH || names.iter().any(|name| name == tool)
}
