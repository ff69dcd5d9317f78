//! What the form for a branch says about itself.

use firedrill_contract::Schema;
use firedrill_drill::Trace;
use firedrill_engine::Rulebook;
use firedrill_record::ModelRole;
use firedrill_report::markup::shortened;
use maud::{Markup, html};

/// Where the branch begins, and what of the episode's set-up it goes without.
pub(crate) fn about(trace: &Trace, from: usize, rules: &Rulebook) -> Markup {
    let (steps, settings) = (trace.steps(), &trace.settings);
    let kept = steps.iter().filter(|(at, _)| *at < from).count();
    let has = |role| settings.models().any(|(own, _)| own == role);
    let limits = [
        (has(ModelRole::Agent), "The model is not asked again, so these calls are a script."),
        (has(ModelRole::Judge), "No judge is asked, so each rule’s expression decides alone."),
        (rules.iter().any(|rule| !rule.is_grounded()), "Rules that are only prose are left out."),
        (!settings.perturb.is_empty(), "From there on no reply is perturbed."),
        (settings.guardrails.is_some(), "From there on there are no guardrails."),
        (
            trace.task.environment == "recorded",
            "A recorded run answers only the calls that were made in it.",
        ),
    ];
    html! {
        p {
            @match steps.get(kept) {
                Some((at, call)) if kept > 0 => {
                    "The branch keeps all before step " (at) ", " code { (shortened(&call.to_string(), 80)) } ". "
                }
                _ => "The branch begins at the agent’s first call. ",
            }
            "The run itself is never changed."
        }
        p.note { @for (_, words) in limits.iter().filter(|(holds, _)| *holds) { (words) " " } }
    }
}

pub(crate) fn tools(schema: &Schema) -> Markup {
    html! { ul.tools.scrolling { @for tool in &schema.tools { li { code { (tool.usage()) } " " span.note { (tool.about) } } } } }
}
