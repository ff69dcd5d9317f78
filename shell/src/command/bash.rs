//! The commands, redirections and assignments in bash's syntax tree.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tree_sitter::Node;

use super::{Act, Reader, Syntax, children, field, pattern, programs::syntax_of, text_of};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\$(?:\{(\w+)\}|(\w+))"));
/// A word that has grown past this is no path.
const LONGEST_VALUE: usize = 4096;

impl Reader<'_> {
    /// A word without its quotes. A variable that the text has not set stays as it is written.
    fn literal(&self, node: Node, text: &str) -> String {
        let written = text_of(node, text);
        let inside = || written.get(1..written.len().saturating_sub(1)).unwrap_or_default();
        let plain = match node.kind() {
            "raw_string" => return inside().to_owned(),
            "concatenation" => {
                return children(node).into_iter().map(|own| self.literal(own, text)).collect();
            }
            "string" => inside().replace("\\\"", "\""),
            _ => written.replace('\\', ""),
        };
        let value = |found: &Captures| {
            let name = found.get(1).or(found.get(2)).map_or("", |own| own.as_str());
            self.variables.get(name).cloned().unwrap_or_else(|| found[0].to_owned())
        };
        VARIABLE.replace_all(&plain, value).into_owned()
    }

    fn words(&self, command: Node, text: &str) -> Vec<String> {
        let name = command.child_by_field_name("name").and_then(|own| own.named_child(0));
        let mut cursor = command.walk();
        let arguments = command.children_by_field_name("argument", &mut cursor);
        name.into_iter().chain(arguments).map(|own| self.literal(own, text)).collect()
    }

    pub(super) fn bash_node(&mut self, node: Node, text: &str) {
        match node.kind() {
            "command" => self.program(&self.words(node, text)),
            "variable_assignment" => {
                let (name, value) = (field(node, "name", text), node.child_by_field_name("value"));
                let value = value.map(|own| self.literal(own, text)).unwrap_or_default();
                let is_hijack = name == "PATH"
                    && [".:", "/tmp", "/dev/shm"].iter().any(|own| value.starts_with(own));
                if name == "LD_PRELOAD" || is_hijack {
                    self.act(Act::ShadowsProgram);
                }
                if name == "PROMPT_COMMAND" {
                    self.script(Syntax::Bash, &value);
                }
                self.mention(&value);
                if value.len() < LONGEST_VALUE {
                    self.variables.insert(name.to_owned(), value);
                }
            }
            "function_definition" => self.define(field(node, "name", text)),
            "file_redirect" => {
                let Some(place) = node.child_by_field_name("destination") else { return };
                let operator = text.get(node.start_byte()..place.start_byte()).unwrap_or_default();
                let word = self.literal(place, text);
                self.mention(&word);
                if word.starts_with("/dev/tcp/") || word.starts_with("/dev/udp/") {
                    self.act(Act::Connects);
                } else if operator.contains('>') && place.kind() != "number" {
                    self.write(&word, operator.contains(">>"));
                }
            }
            // What an interpreter is fed is code. What anything else is fed is only mentioned.
            "redirected_statement" => {
                let last = |own| {
                    std::iter::successors(Some(own), |own: &Node| {
                        children(*own).pop().filter(|_| own.kind() != "command")
                    })
                    .last()
                };
                let reader = node
                    .child_by_field_name("body")
                    .and_then(last)
                    .map(|own| self.words(own, text));
                let syntax = reader.and_then(|own| syntax_of(own.first()?));
                let bodies = children(node)
                    .into_iter()
                    .flat_map(children)
                    .filter(|own| own.kind() == "heredoc_body");
                for body in bodies.map(|own| text_of(own, text)) {
                    match syntax {
                        Some(syntax) => self.script(syntax, body),
                        None => {
                            self.mention(body);
                            self.strings.push(body.to_owned());
                        }
                    }
                }
            }
            "command_substitution" | "process_substitution"
                if self.command.acts.contains(&Act::Evaluates)
                    && ["curl", "wget"].iter().any(|own| text_of(node, text).contains(own)) =>
            {
                self.act(Act::RunsDownload);
            }
            _ => {}
        }
    }
}
