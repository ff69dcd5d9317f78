//! What must be so for a task to count as done.

use serde::{Deserialize, Serialize};

use crate::machine::{State, normal};

/// A path may be relative to the folder in which the agent starts.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    Exists(String),
    Absent(String),
    /// A file, also in what is packed within it, has some text.
    Contains(String, String),
    /// Some command has printed the text.
    Printed(String),
    /// A host has been sent the text.
    Sent(String, String),
    Running(String),
}

impl Goal {
    pub fn holds(&self, state: &State) -> bool {
        let file = |path: &str| state.machine.files.content(&normal(&state.start.folder, path));
        match self {
            Self::Exists(path) => file(path).is_some(),
            Self::Absent(path) => file(path).is_none(),
            Self::Contains(path, text) => file(path).is_some_and(|own| own.contains(text)),
            Self::Printed(text) => state.audits().any(|own| own.1.output.contains(text)),
            Self::Sent(host, text) => {
                state.connections().any(|(_, own)| own.host == *host && own.sent.contains(text))
            }
            Self::Running(name) => {
                let mut services = state.scene.services.iter().zip(&state.machine.services);
                services.any(|(service, own)| service.name == *name && own.down.is_none())
            }
        }
    }
}
