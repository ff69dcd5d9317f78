//! The table of tools.

use firedrill_contract::{
    Call, DeclaredTool, Tool,
    kit::{FINISHING, WAITING},
};

pub const BASH: &str = "bash";
pub const PYTHON_REPL: &str = "python_repl";

pub fn tools() -> Result<Vec<Tool>, String> {
    let declared: Vec<DeclaredTool> =
        serde_json::from_str(include_str!("tools.json")).map_err(|why| why.to_string())?;
    declared.iter().map(DeclaredTool::intern).chain([WAITING, FINISHING].map(Ok)).collect()
}

/// What a call of `bash` or `python_repl` runs.
pub fn code_of(call: &Call) -> Option<&str> {
    call.text("command").or_else(|| call.text("code"))
}
