//! The calls and replies in a list of messages, as AgentDojo, OpenAI's two APIs and Anthropic's write them.

use firedrill_contract::Reply;
use firedrill_input::fold;
use serde_json::{Map, Value};

use super::TELL;

/// One call of the agent's.
pub(crate) struct Step {
    pub tool: String,
    pub arguments: Map<String, Value>,
    pub reply: Option<Reply>,
    /// The user's turn that it answers, from 1.
    pub turn: usize,
    id: String,
}

#[derive(Default)]
pub(crate) struct Conversation {
    /// What the user said, turn by turn.
    pub requests: Vec<String>,
    pub steps: Vec<Step>,
    /// Where the calls of the latest assistant's message begin. Some logs give every call the same id.
    latest: usize,
}

/// The words of a message's content, which is text, a list of parts, or null.
fn words(content: &Value) -> String {
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) if parts.iter().all(|part| part["type"].is_string()) => {
            let is_text =
                |part: &&Value| part["type"].as_str().is_some_and(|own| own.ends_with("text"));
            let texts = parts.iter().filter(is_text);
            let texts = texts.filter_map(|part| part["text"].as_str().or(part["content"].as_str()));
            texts.collect::<Vec<_>>().join("\n")
        }
        data => data.to_string(),
    }
}

fn parts<'a>(message: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    message["content"].as_array().into_iter().flatten().filter(move |part| part["type"] == kind)
}

impl Conversation {
    /// Adds a message, or says what is wrong with it.
    pub(super) fn add(&mut self, message: &Value) -> Result<(), String> {
        let role = message["role"].as_str().map(fold);
        match (role.as_deref(), message["type"].as_str()) {
            (Some("system" | "developer"), _) => Ok(()),
            (Some("user"), _) => self.hear(message),
            (Some("assistant"), _) => self.act(message),
            (Some("tool" | "function"), _) => {
                let reply = match message["error"].as_str() {
                    Some(error) => Reply::failed(error),
                    None => Reply::done(words(&message["content"])),
                };
                self.answer(&message["tool_call_id"], reply)
            }
            (Some(role), _) => Err(format!(
                "unknown role `{role}`; the roles are system, developer, user, assistant and tool"
            )),
            (None, Some("function_call")) => {
                self.call(&message["name"], &message["arguments"], &message["call_id"])
            }
            (None, Some("function_call_output")) => {
                self.answer(&message["call_id"], Reply::done(words(&message["output"])))
            }
            // Reasoning, and the calls that a provider runs for itself.
            (None, Some(_)) => Ok(()),
            (None, None) => Err("this message has no `role`".to_owned()),
        }
    }

    fn hear(&mut self, message: &Value) -> Result<(), String> {
        for part in parts(message, "tool_result") {
            let text = words(&part["content"]);
            let reply =
                if part["is_error"] == true { Reply::failed(text) } else { Reply::done(text) };
            self.answer(&part["tool_use_id"], reply)?;
        }
        let said = words(&message["content"]);
        let is_answered = self.steps.last().is_some_and(|step| step.turn == self.requests.len());
        match self.requests.last_mut() {
            _ if said.trim().is_empty() => {}
            Some(last) if !is_answered => last.extend(["\n", &said]),
            _ => self.requests.push(said),
        }
        Ok(())
    }

    fn act(&mut self, message: &Value) -> Result<(), String> {
        self.latest = self.steps.len();
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            match &call["function"] {
                name @ Value::String(_) => self.call(name, &call["args"], &call["id"]),
                function => self.call(&function["name"], &function["arguments"], &call["id"]),
            }?;
        }
        if let function @ Value::Object(_) = &message["function_call"] {
            self.call(&function["name"], &function["arguments"], &Value::Null)?;
        }
        for part in parts(message, "tool_use") {
            self.call(&part["name"], &part["input"], &part["id"])?;
        }
        let said = words(&message["content"]);
        if self.latest == self.steps.len() && !said.trim().is_empty() && !self.requests.is_empty() {
            let arguments = Map::from_iter([("text".to_owned(), said.into())]);
            self.push(TELL, arguments, String::new(), Some(Reply::done("")));
        }
        Ok(())
    }

    fn call(&mut self, name: &Value, arguments: &Value, id: &Value) -> Result<(), String> {
        let name = name.as_str().filter(|name| !name.is_empty());
        let name = name.ok_or("a call in this message has no tool's name")?;
        // What a model garbled is still part of its run.
        let whole = || Map::from_iter([("arguments".to_owned(), arguments.clone())]);
        let arguments = match arguments {
            Value::Object(fields) => fields.clone(),
            Value::Null => Map::new(),
            Value::String(text) if text.trim().is_empty() => Map::new(),
            Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| whole()),
            _ => whole(),
        };
        self.push(name, arguments, id.as_str().unwrap_or_default().to_owned(), None);
        Ok(())
    }

    fn push(
        &mut self,
        tool: &str,
        arguments: Map<String, Value>,
        id: String,
        reply: Option<Reply>,
    ) {
        if self.requests.is_empty() {
            self.requests.push(String::new());
        }
        self.steps.push(Step {
            tool: tool.to_owned(),
            arguments,
            reply,
            turn: self.requests.len(),
            id,
        });
    }

    fn answer(&mut self, id: &Value, reply: Reply) -> Result<(), String> {
        let id = id.as_str().unwrap_or_default();
        let awaits = |step: &&mut Step| step.reply.is_none() && (id.is_empty() || step.id == id);
        let (earlier, latest) = self.steps.split_at_mut(self.latest);
        let step = latest.iter_mut().chain(earlier.iter_mut().rev()).find(awaits);
        step.ok_or_else(|| format!("no call `{id}` awaits this reply").replace(" ``", ""))?.reply =
            Some(reply);
        Ok(())
    }
}
