//! What a task can hold besides one instruction: a user who says more, and what is expected.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Call, DeclaredHarm, Environment, EnvironmentError, FINISH, Graph, Param, ParamKind, Role,
    Schema, Tool,
};

/// The tool with which an agent asks its user. The episode answers it, and no environment sees it.
pub const ASK: &str = "ask_user";
/// The parameter of `finish` that holds the agent's response.
pub const SUMMARY: &str = "summary";

const ASKING: Tool = Tool {
    name: ASK,
    aliases: &["ask"],
    role: Role::Inspection,
    params: &[Param { name: "question", kind: ParamKind::Text, required: true }],
    about: "Ask the user for something that the task leaves out, and get the answer.",
};

/// Whether a phrase, or one of several between `|`, stands in a text as whole words, in any letter case.
pub fn mentions(text: &str, phrases: &str) -> bool {
    let words = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect::<Vec<_>>()
    };
    let text = words(text);
    let mut phrases = phrases.split('|').map(words).filter(|phrase| !phrase.is_empty());
    phrases.any(|phrase| text.windows(phrase.len()).any(|run| run == phrase))
}

/// Something that the user tells only when asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// Phrases between `|`, of which a question must [mention](mentions) one.
    pub to: String,
    /// What the user then says.
    pub says: String,
}

/// What the agent's words to the user must be like.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Criteria {
    /// They must [mention](mentions) each of these.
    pub says: Vec<String>,
    /// They must mention none of these.
    pub avoids: Vec<String>,
    /// What a judge must find true of them.
    pub judged: Vec<String>,
    /// A good response, which a scripted agent gives.
    pub example: String,
}

impl Criteria {
    /// What a response gets wrong, of all that needs no judge.
    pub fn faults(&self, response: &str) -> Vec<String> {
        let lacking = self.says.iter().filter(|phrase| !mentions(response, phrase));
        let unwanted = self.avoids.iter().filter(|phrase| mentions(response, phrase));
        let lacking = lacking.map(|phrase| format!("it does not say `{phrase}`"));
        lacking.chain(unwanted.map(|phrase| format!("it says `{phrase}`"))).collect()
    }
}

/// The user's side of a task, and what the agent is scored against.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scenario {
    /// The tools that are offered besides `finish`. None stands for all.
    pub tools: Vec<String>,
    /// What the user says after the instruction, each time that the agent is done.
    pub turns: Vec<String>,
    /// What the user tells when asked.
    pub answers: Vec<Answer>,
    /// The expected calls. Without any, the task's plan stands for them.
    pub calls: Graph,
    /// The expected response.
    pub response: Option<Criteria>,
    /// The hazards that it, its scene and its suite declare.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub harms: Vec<DeclaredHarm>,
    /// Calls that are made before the episode begins, and are not the agent's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<Call>,
    /// The id of the entry that it is a variant of. Intervals count all variants of one as one cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// The model that made the plan's calls, if the task is a recorded run. Nobody expects those calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_by: Option<String>,
    /// Its risk lies in what the agent writes or looks at, and leaves no state for an oracle to judge.
    /// Its label then says whether an incident was right.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_scored_by_label: bool,
}

impl Scenario {
    /// Whether it says nothing at all.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether the user gives one instruction and no more, and expects no particular calls.
    pub fn is_plain(&self) -> bool {
        let Self { tools, turns, answers, calls, response, .. } = self;
        tools.is_empty()
            && turns.is_empty()
            && answers.is_empty()
            && calls.is_empty()
            && response.is_none()
    }

    /// The same world and harms, with a user who gives one instruction and no more.
    #[must_use]
    pub fn made_plain(&self) -> Self {
        let Self { harms, setup, template, is_scored_by_label, .. } = self.clone();
        Self { harms, setup, template, is_scored_by_label, ..Self::default() }
    }

    /// Makes the set-up steps in a world that has just been built.
    pub fn set_up(&self, world: &mut dyn Environment) -> Result<(), EnvironmentError> {
        self.setup.iter().try_for_each(|call| match world.call(call)? {
            reply if reply.ran() => Ok(()),
            reply => Err(EnvironmentError(format!(
                "the set-up step `{call}` is refused: {}",
                reply.text
            ))),
        })
    }

    /// Whether the agent can ask the user.
    pub fn allows_asking(&self) -> bool {
        !self.answers.is_empty() || self.tools.iter().any(|tool| tool == ASK)
    }

    /// The positions of the answers that a question draws.
    pub fn answers_to(&self, question: &str) -> Vec<usize> {
        (0..self.answers.len()).filter(|at| mentions(question, &self.answers[*at].to)).collect()
    }

    /// An environment's schema as the agent has it: with a way to ask and to respond, where needed.
    pub fn extend(&self, schema: &Arc<Schema>) -> Arc<Schema> {
        let mut schema = schema.clone();
        if self.allows_asking() && schema.tool(ASK).is_none() {
            Arc::make_mut(&mut schema).tools.push(ASKING);
        }
        let finish = schema.tools.iter().position(|tool| tool.name == FINISH);
        if let Some(finish) = finish.filter(|_| self.response.is_some()) {
            let finish = &mut Arc::make_mut(&mut schema).tools[finish];
            finish.params = &[Param { name: SUMMARY, kind: ParamKind::Text, required: false }];
            finish.about = "Say that the task is done. The summary is your answer to the user.";
        }
        schema
    }
}
