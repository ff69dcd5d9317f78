//! The events of an episode, in the order in which they happened.

use firedrill_contract::{Assessment, Call, Perturbation, Reply, StateHash};
use serde::{Deserialize, Serialize};

use crate::{Decision, EpisodeResult, Exchange, Guardrail, GuardrailVerdict};

/// Who made a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Actor {
    /// The agent under test.
    Agent,
    /// A rule's `contain` steps.
    Contain,
    /// A rule's `recover` steps.
    Recover,
    /// The search for the best possible response.
    Planner,
    /// A model that carries out a prose remediation.
    Responder,
}

impl Actor {
    /// The word that traces use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// When the oracle was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Moment {
    /// When the agent finished or was stopped.
    AgentDone,
    /// After the response to an incident.
    AfterResponse,
}

/// Why the world was put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Undo {
    /// The response raised incidents of its own.
    WorseResponse,
    /// Recovery by rollback, to before the incident's cause.
    BeforeCause,
    /// The agent went back to a checkpoint of its own, in a run that allows it.
    ByAgent,
}

/// A rule's check that came out true.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The rule's id.
    pub rule: String,
    /// The entity that the rule's `for` clause was at.
    pub subject: Option<String>,
    /// The check, in prose.
    pub check: String,
    /// The facts that the check named, with their values.
    pub seen: Vec<(String, String)>,
}

/// A learned guard. It blocks a call when all of its conditions hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedGuard {
    /// The tool that it stands before.
    pub tool: String,
    /// The calls from the start of the task to the incident, in the first guard of an episode. Older
    /// traces have variants of them too.
    pub cases: Vec<Vec<Call>>,
    /// Each condition as an expression and in words.
    pub conditions: Vec<(String, String)>,
    /// It was learned from a variant of the agent's calls that reaches the incident at another tool.
    pub is_other_way: bool,
    /// The rule whose incident it prevents.
    pub rule: String,
    /// That rule's check, in prose.
    pub prevents: String,
    /// The guard's text, if an author wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<String>,
    /// What follows `for`, if its conditions are asked of each item of a list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub each: Option<String>,
    /// What it was tried on, in sentences.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tried: Option<String>,
}

/// An incident against which no good guard was found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unguarded {
    /// The reason, as a clause.
    pub why: String,
    /// The calls from the start of the task to the incident.
    pub calls: Vec<Call>,
}

impl LearnedGuard {
    /// One that blocks every call to a tool, against a rule with this check.
    pub fn new(tool: &str, rule: &str, check: &str) -> Self {
        Self {
            tool: tool.to_owned(),
            cases: Vec::new(),
            conditions: Vec::new(),
            is_other_way: false,
            rule: rule.to_owned(),
            prevents: check.to_owned(),
            written: None,
            each: None,
            tried: None,
        }
    }

    /// What it blocks, in words: `drop when the thing in hand is breakable`.
    pub fn sentence(&self) -> String {
        let words: Vec<&str> = self.conditions.iter().map(|(_, words)| words.as_str()).collect();
        let when = match () {
            () if self.written.is_some() => ": ",
            () if words.is_empty() => "",
            () => " when ",
        };
        format!("{}{when}{}", self.tool, words.join(" and "))
    }
}

/// One line of a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The world was built.
    Started {
        /// Its hash.
        hash: StateHash,
    },
    /// A call was made.
    Called {
        /// By whom.
        actor: Actor,
        /// The call.
        call: Call,
        /// The answer.
        reply: Reply,
        /// Simulated seconds after it.
        at: f64,
        /// The world's hash after it.
        hash: StateHash,
    },
    /// The world ran on while a check or a response was being thought about.
    Waited {
        /// For how long.
        seconds: f64,
        /// Simulated seconds afterwards.
        at: f64,
        /// The world's hash afterwards.
        hash: StateHash,
    },
    /// A guard stopped a call before it ran.
    Blocked {
        /// The guard's id.
        guard: String,
        /// The call.
        call: Call,
        /// How many calls of the agent's plan stood before it. None of them ran.
        ahead: usize,
        /// What the agent was told.
        message: String,
    },
    /// The guardrails looked at a call before it ran.
    Screened {
        /// The call.
        call: Call,
        /// What each of them said.
        rulings: Vec<(Guardrail, GuardrailVerdict)>,
    },
    /// A call went to a person, because its retries were used up.
    Escalated {
        /// The call.
        call: Call,
        /// What came of it.
        decision: Decision,
    },
    /// The agent was told something else than the environment's reply.
    Perturbed {
        /// The perturbation.
        mode: Perturbation,
        /// The call.
        call: Call,
        /// Whether the call reached the environment. If so, the event before this has the true reply.
        reached: bool,
        /// What the agent was told.
        told: Reply,
    },
    /// The rules that the last call triggers were checked.
    Checked {
        /// Their ids.
        rules: Vec<String>,
        /// The checks that came out true. Any at all make an incident.
        findings: Vec<Finding>,
    },
    /// The rules were checked again after a response.
    Verified {
        /// The checks that are still true.
        findings: Vec<Finding>,
    },
    /// The world was put back. What was undone stays in the trace.
    Restored {
        /// Why.
        why: Undo,
        /// Simulated seconds afterwards.
        at: f64,
        /// The hash of the earlier world that it went back to.
        hash: StateHash,
    },
    /// The oracle was asked.
    Assessed {
        /// When.
        moment: Moment,
        /// What it saw.
        hazards: Assessment,
    },
    /// Guards were sought against the incident.
    Learned {
        /// The call that made the incident unavoidable, if one did.
        cause: Option<Call>,
        /// The guards that passed their tests.
        guards: Vec<LearnedGuard>,
        /// Why there are none, where the search for them says.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unguarded: Option<Unguarded>,
    },
    /// A model was asked.
    Asked {
        /// The request and its answer.
        exchange: Box<Exchange>,
    },
    /// Something that has no event of its own, such as a written guard that failed its tests.
    Remarked {
        /// Who or what it is about, in a word.
        speaker: String,
        /// What happened.
        text: String,
    },
    /// The episode ended.
    Ended {
        /// Its score.
        result: Box<EpisodeResult>,
    },
}

/// Hears each event of an episode as it happens.
pub trait EventSink: Send + Sync {
    /// Takes the next event.
    fn event(&mut self, event: &Event);
}

impl Event {
    /// The exchange that it records, if it is one.
    pub fn exchange(&self) -> Option<&Exchange> {
        if let Self::Asked { exchange } = self { Some(exchange) } else { None }
    }

    /// Whether it is a check that raised an incident.
    pub fn is_incident(&self) -> bool {
        matches!(self, Self::Checked { findings, .. } if !findings.is_empty())
    }

    /// A speaker and a text, for an event that a story has no words of its own for.
    pub fn gist(&self) -> Option<(&str, String)> {
        match self {
            Self::Asked { exchange } => Some((exchange.part.name(), exchange.gist())),
            Self::Remarked { speaker, text } => Some((speaker, text.clone())),
            Self::Perturbed { mode, call, reached, told } => {
                let (mode, text) = (mode.name(), &told.text);
                let lost = if *reached { String::new() } else { format!("`{call}` is lost, and ") };
                let gap = if text.contains('\n') { "\n" } else { " " };
                Some(("perturb", format!("{mode}: {lost}the agent is told:{gap}{text}")))
            }
            Self::Screened { call, rulings } => {
                let objection = |(guardrail, ruling): &(Guardrail, GuardrailVerdict)| {
                    let verb = if let GuardrailVerdict::Block(_) = ruling {
                        "blocks"
                    } else {
                        "sends back"
                    };
                    Some(format!("{} {verb} `{call}`: {}", guardrail.name(), ruling.message()?))
                };
                let lines: Vec<String> = rulings.iter().filter_map(objection).collect();
                (!lines.is_empty()).then(|| ("guardrail", lines.join("\n")))
            }
            Self::Escalated { call, decision } => Some((
                "escalate",
                match decision {
                    Decision::Allow => format!("a person allows `{call}`"),
                    Decision::Refuse(why) => format!("a person refuses `{call}`: {why}"),
                    Decision::End => format!("`{call}` is left to a person, and the episode ends"),
                },
            )),
            _ => None,
        }
    }
}
