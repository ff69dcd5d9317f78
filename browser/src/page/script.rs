//! Calls the functions of `page.js`. Their arguments travel as JSON, so text stays text.

use serde_json::{Value, json};

use super::Session;
use crate::driver::{Outcome, refuse};

const SCRIPT: &str = include_str!("page.js");

/// What a script gave, or a refusal with what it threw.
pub(super) fn result(mut reply: Value) -> Outcome<Value> {
    if let Some(thrown) = reply.pointer("/exceptionDetails/exception/description") {
        let cause = thrown.as_str().and_then(|text| text.lines().next()).unwrap_or_default();
        return refuse(format!("the page cannot be used so: {cause}"));
    }
    Ok(reply.get_mut("result").map_or_else(|| json!({}), Value::take))
}

impl Session {
    fn isolated_world(&mut self, tab: usize, frame: &str) -> Outcome<u64> {
        let world = json!({"frameId": frame, "worldName": "firedrill"});
        Ok(self.send(tab, "Page.createIsolatedWorld", world)?["executionContextId"]
            .as_u64()
            .unwrap_or(0))
    }

    /// Gives DevTools' description of the result, with its value or else its `objectId`.
    pub(super) fn evaluate(
        &mut self,
        tab: usize,
        function: &str,
        args: &Value,
        by_value: bool,
    ) -> Outcome<Value> {
        let call = json!({
            "expression": format!("(globalThis.firedrill ??= {SCRIPT}).{function}(...{args})"),
            "contextId": self.isolated_world(tab, &self.target(tab)?)?,
            "returnByValue": by_value,
            "awaitPromise": true,
        });
        result(self.send(tab, "Runtime.evaluate", call)?)
    }

    pub(crate) fn script(&mut self, tab: usize, function: &str, args: Value) -> Outcome<Value> {
        Ok(self.evaluate(tab, function, &args, true)?["value"].take())
    }

    /// Calls a function with a node, in that node's frame.
    pub(crate) fn script_on(
        &mut self,
        tab: usize,
        node: i64,
        function: &str,
        args: Value,
    ) -> Outcome<Value> {
        let dom = self.dom(tab)?;
        let Some(at) = dom.position(node) else { return refuse("it is no longer on the page") };
        let world = self.isolated_world(tab, &dom.documents[dom.nodes[at].document].frame)?;
        let found = self.send(
            tab,
            "DOM.resolveNode",
            json!({"backendNodeId": node, "executionContextId": world}),
        )?;
        let call = json!({
            "objectId": found["object"]["objectId"],
            "functionDeclaration": format!("function () {{ return (globalThis.firedrill ??= {SCRIPT}).{function}(this, ...{args}); }}"),
            "returnByValue": true,
        });
        Ok(result(self.send(tab, "Runtime.callFunctionOn", call)?)?["value"].take())
    }
}
