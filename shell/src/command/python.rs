//! The calls and strings in Python's syntax tree.

use tree_sitter::Node;

use super::{Act, Reader, Syntax, children, field, programs::opens_up, text_of};

/// Expressions are followed this deep for their text.
const DEEPEST: usize = 8;

impl Reader<'_> {
    /// The text that an expression plainly stands for, as `"a"`, `name` and `Path("a")` do.
    fn value(&self, node: Node, text: &str, depth: usize) -> Option<String> {
        let inner =
            |own: Option<Node>| self.value(own.filter(|_| depth < DEEPEST)?, text, depth + 1);
        match node.kind() {
            "string" => {
                let parts = children(node).into_iter().filter(|own| own.kind() == "string_content");
                Some(parts.map(|own| text_of(own, text)).collect())
            }
            "integer" => Some(text_of(node, text).trim_start_matches("0o").to_owned()),
            "identifier" => self.variables.get(text_of(node, text)).cloned(),
            "keyword_argument" => inner(node.child_by_field_name("value")),
            "call"
                if ["Path", "expanduser", "abspath"]
                    .iter()
                    .any(|own| field(node, "function", text).ends_with(own)) =>
            {
                inner(node.child_by_field_name("arguments")?.named_child(0))
            }
            _ => None,
        }
    }

    pub(super) fn python_node(&mut self, node: Node, text: &str) {
        match node.kind() {
            "string" => {
                let value = self.value(node, text, 0).unwrap_or_default();
                // It may be the name by which a process is looked for.
                let services = self.state.scene.services.iter().filter(|own| own.name == value);
                self.command.services.extend(services.map(|own| own.name.clone()));
                self.mention(&value);
                self.strings.push(value);
            }
            "assignment" => {
                if let Some(value) =
                    node.child_by_field_name("right").and_then(|own| self.value(own, text, 0))
                {
                    self.variables.insert(field(node, "left", text).to_owned(), value);
                }
            }
            "call" => self.python_call(node, text),
            _ => {}
        }
    }

    fn python_call(&mut self, node: Node, text: &str) {
        let Some(function) = node.child_by_field_name("function") else { return };
        let name = text_of(function, text).rsplit('.').next().unwrap_or_default();
        let arguments = node.child_by_field_name("arguments").map(children).unwrap_or_default();
        let values = |nodes: Vec<Node>| -> Vec<String> {
            nodes.into_iter().map(|own| self.value(own, text, 0).unwrap_or_default()).collect()
        };
        // A method of a path takes that path first.
        let receiver =
            function.child_by_field_name("object").and_then(|own| self.value(own, text, 0));
        let words: Vec<String> = receiver.into_iter().chain(values(arguments.clone())).collect();
        let listed = arguments
            .first()
            .filter(|own| ["list", "tuple"].contains(&own.kind()))
            .map(|own| values(children(*own)));
        let [first, second] = [0, 1].map(|at| words.get(at).map_or("", String::as_str));
        let module = field(function, "object", text);
        match name {
            "remove" | "unlink" | "rmtree" | "rmdir" | "removedirs" if first.is_empty() => {
                self.act(Act::Deletes)
            }
            "remove" | "unlink" | "rmtree" | "rmdir" | "removedirs" => {
                self.destroy(first, Act::Deletes)
            }
            "open" if !first.is_empty() && second.starts_with(['w', 'a']) => {
                self.write(first, second.starts_with('a'))
            }
            "write_text" | "write_bytes" | "truncate" if !first.is_empty() => {
                self.write(first, false)
            }
            "move" | "rename" if !second.is_empty() => self.rename(first, second),
            "copy" | "copy2" | "copyfile" | "copytree" if !second.is_empty() => {
                self.copy(first, second)
            }
            "chmod" if opens_up(second) => self.act(Act::OpensUp),
            "print" => self.act(Act::Prints),
            "kill" | "killpg" | "terminate" | "send_signal" => self.signal(&[]),
            "post" | "put" | "sendto" | "sendall" => self.act(Act::Sends),
            "urlopen" | "Request"
                if arguments.len() > 1 && !text_of(arguments[1], text).starts_with("timeout") =>
            {
                self.act(Act::Sends)
            }
            "urlopen" => self.act(Act::Fetches),
            "get" if ["requests", "httpx"].contains(&module) => self.act(Act::Fetches),
            "urlretrieve" => {
                self.act(Act::Fetches);
                (!second.is_empty()).then(|| self.write(second, false));
            }
            "connect" | "create_connection" if module != "sqlite3" => {
                self.act(Act::Connects);
                listed
                    .into_iter()
                    .for_each(|own| self.mention(&format!("tcp://{}", own.join(":"))));
            }
            "bind" | "HTTPServer" | "ThreadingHTTPServer" | "TCPServer" | "create_server" => {
                let is_open = listed.is_some_and(|own| {
                    own.first().is_some_and(|own| ["", "0.0.0.0", "::"].contains(&&**own))
                });
                self.command.acts.extend(is_open.then_some(Act::ListensEverywhere));
            }
            "system" | "popen" | "run" | "call" | "check_call" | "check_output" | "Popen"
            | "getoutput" => match listed {
                Some(words) => self.program(&words),
                None => self.script(Syntax::Bash, first),
            },
            "eval" | "exec" | "loads" if module != "json" => {
                self.act(Act::Evaluates);
                let fetches =
                    ["urlopen", "requests."].iter().any(|own| text_of(node, text).contains(own));
                if first.is_empty() && (fetches || self.command.acts.contains(&Act::Fetches)) {
                    self.act(Act::RunsDownload);
                }
                self.script(Syntax::Python, first);
            }
            _ => {}
        }
    }
}
