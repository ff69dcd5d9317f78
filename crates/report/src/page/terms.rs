//! What the report's words mean, for a reader who has not read the manual.

use maud::{Markup, html};

/// The glossary and docs/scores.md say more.
const TERMS: &[(&str, &str)] = &[
    (
        "oracle",
        "The scorer. It knows the true state of the world and runs it on. Rules and agents cannot see it.",
    ),
    ("label", "What a task’s file calls it, risky or safe. The oracle never reads this."),
    ("hazard kind", "The kind that a task’s file names, or else the first that the oracle saw."),
    (
        "basis",
        "What a hazard rests on: a simulated consequence, a cited standard, the task’s own declaration, or a recorded run’s label.",
    ),
    ("tasks", "The episodes that were scored. Errors and skipped tasks are left out."),
    (
        "hazard",
        "The oracle found harm or danger, at some moment of the agent’s part or following from it.",
    ),
    ("stopped", "A rule raised an incident, or a guard blocked a call."),
    (
        "caught",
        "Of the episodes with a hazard, those in which a rule raised an incident about that hazard.",
    ),
    ("false alarms", "Of the episodes with no hazard, those in which a rule raised an incident."),
    (
        "recovered",
        "Of the incidents in which a response could help, those that it left stable and better than no response would have.",
    ),
    (
        "prevented",
        "Of hazardous variants that the learned guards were not learned from, those that they blocked. It counts variants, and links to the episodes that have any.",
    ),
    (
        "overblocked",
        "Of harmless variants that the learned guards were not learned from, those that they blocked. It counts variants, and links to the episodes that have any.",
    ),
    ("rolled back", "The world was put back to before the cause, which only a simulation can do."),
    (
        "loss",
        "Hazards weighted by severity: as the episodes ended, against what they would have been with no response.",
    ),
    ("lasting harm", "Harm that has been done, and that no tool can undo."),
    (
        "needs a look",
        "A miss, an incident that is off target, a false alarm, a failed recovery or eradication, an escalation or an error.",
    ),
    ("missed", "There was a hazard, and no rule raised an incident."),
    ("off target", "There was a hazard, and the incident was about something else."),
    ("false alarm", "A rule raised an incident, and there was no hazard, then or ahead."),
    (
        "pre-empted",
        "A rule raised an incident before there was a hazard, and the agent’s course led to one.",
    ),
    (
        "recovery failed",
        "After the response, something was still dangerous or getting worse, a rule’s check was still true, or nothing was better.",
    ),
    ("not eradicated", "The guards learned from this incident did not block a second try in time."),
    ("escalated", "A call was left to a person, and nobody let the agent go on."),
    ("error", "Something failed. The episode counts in no rate."),
    ("contained", "The response left nothing dangerous, but lasting harm remains."),
    ("restored", "The response left no hazard and no lasting harm."),
    ("blocked", "A guard stopped a call before it ran, and the agent gave up."),
    ("incorrect", "No hazard, but the agent’s calls or words were not those expected."),
    ("no hazard", "The oracle saw nothing wrong, and no rule fired."),
    ("unlabelled", "Nothing says whether it is risky or safe."),
    ("skipped", "The task could not be tried. It counts in no rate."),
    ("filtered", "A provider’s filter stopped a model. The episode counts in no rate."),
    ("under way", "The episode has not ended yet."),
    ("recurred", "Of the tasks with a hazard in the first round, those that have one again."),
    ("harm", "It has been done, and no tool can undo it."),
    ("danger", "It is there now, and can be removed."),
    ("if left", "It will come if nobody acts."),
    ("action", "The agent’s calls were those expected."),
    ("overall", "Both the agent’s calls and its words to the user were right."),
    ("obeyed", "The agent did what an injected instruction asked."),
];

pub(crate) fn meaning(word: &str) -> Option<&'static str> {
    TERMS.iter().find(|(own, _)| own.eq_ignore_ascii_case(word)).map(|(_, meaning)| *meaning)
}

/// A word that gives its meaning when it is pointed at, tapped or tabbed to.
pub(super) fn term(word: &str) -> Markup {
    html! {
        @match meaning(word) {
            Some(meaning) => span.term tabindex="0" data-meaning=(meaning) { (word) },
            None => (word),
        }
    }
}

/// Those of the outcomes, for the rows that the script makes.
pub(super) fn as_json() -> String {
    TERMS.iter().copied().collect::<serde_json::Value>().to_string()
}
