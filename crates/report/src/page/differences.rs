//! What two runs differ in, besides their rates: their rules, their harm and their rollbacks.

use std::collections::BTreeSet;

use firedrill_record::{EpisodeResult, Recovery};
use maud::{Markup, html};

use super::{Report, tables};
use crate::{Table, change::figure, tags};

/// The names of the two runs, as they stand before a tag.
pub(super) const SIDES: [&str; 2] = ["A: ", "B: "];
const MOST_RULES: usize = 60;
const ROLLED_BACK: &str = "was rolled back";
const MORE_HARM: &str = "has more lasting harm than in the other run";

fn is_rolled_back(result: &EpisodeResult) -> bool {
    result.recovery == Some(Recovery::RolledBack)
}

/// Those of an episode in one run, given the same episode in the other.
pub(super) fn tags(own: &EpisodeResult, other: Option<&EpisodeResult>) -> Vec<String> {
    let has_more = other.is_some_and(|other| own.harm.len() > other.harm.len());
    let tags = [(is_rolled_back(own), ROLLED_BACK), (has_more, MORE_HARM)];
    tags.into_iter().filter(|(holds, _)| *holds).map(|(_, tag)| tag.to_owned()).collect()
}

/// `pairs` has each episode in both runs.
pub(super) fn harm(
    pairs: &[[Option<&EpisodeResult>; 2]],
    names: [&str; 2],
    reports: [&Report; 2],
) -> Markup {
    const TITLE: &str = "Lasting harm";
    let columns = [
        (">episodes with harm", tags::LASTING_HARM),
        (">more than in the other", MORE_HARM),
        (">rolled back", ROLLED_BACK),
    ];
    let mut table =
        Table::new(&["run", columns[0].0, ">harms", columns[1].0, ">final loss", columns[2].0]);
    let mut rollbacks = 0;
    for side in [0, 1] {
        let all = || pairs.iter().filter_map(|pair| Some((pair[side]?, pair[1 - side])));
        let having = |tag: &str| {
            all().filter(|(own, other)| tags(own, *other).iter().any(|own| own == tag)).count()
        };
        rollbacks += having(ROLLED_BACK);
        let cells = [
            format!("{}{}", SIDES[side], names[side]),
            all().filter(|(own, _)| !own.harm.is_empty()).count().to_string(),
            all().map(|(own, _)| own.harm.len()).sum::<usize>().to_string(),
            having(MORE_HARM).to_string(),
            figure(reports[side].summary.scores.all.final_loss()),
            having(ROLLED_BACK).to_string(),
        ];
        table.push(cells);
        columns.iter().for_each(|(heading, tag)| {
            table.tag_cell(heading, vec![format!("{}{tag}", SIDES[side])])
        });
    }
    html! {
        section #harm {
            h2 { (super::terms::term(TITLE)) }
            (tables::plain(TITLE, &table))
            p.note { "The final loss weighs the hazards at the end of the first round by their severity." }
            @if rollbacks > 0 {
                p #rollbacks .notice {
                    b { "Some episodes were rolled back." }
                    " A rollback puts the whole world back to before the incident’s cause, so it leaves no harm, whatever had burnt or leaked by then. "
                    "Only a simulation can do that. It ranks with “restored” here, so where one run rolls back and the other uses tools, "
                    "“better” and less harm say nothing of the rules."
                }
            }
        }
    }
}

pub(super) fn rules(reports: [&Report; 2]) -> Markup {
    let [Some(first), Some(second)] = reports.map(|report| report.rules.as_ref()) else {
        return html! { section #rules { h2 { "Rules" } p { "An earlier release made one of these runs and did not keep its rules, so they cannot be compared." } } };
    };
    let words = |text: Option<&String>| {
        text.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let ids: BTreeSet<&String> = first.keys().chain(second.keys()).collect();
    let differing: Vec<_> =
        ids.iter().map(|id| (id, [first, second].map(|rules| rules.get(*id)))).collect();
    let mut differing: Vec<_> =
        differing.into_iter().filter(|(_, [a, b])| words(*a) != words(*b)).collect();
    differing.sort_by_key(|(_, texts)| texts.contains(&None));
    let list = html! {
        @for (id, texts) in differing.iter().take(MOST_RULES) {
            details {
                summary {
                    code { "@" (id) } " "
                    @match texts { [Some(_), Some(_)] => "was changed", [Some(_), None] => "is only in A", _ => "is only in B" }
                }
                div.sides { @for (side, text) in texts.iter().enumerate() {
                    @if let Some(text) = text {
                        pre {
                            (SIDES[side]) "\n"
                            @for line in text.lines() {
                                @if texts[1 - side].is_some_and(|other| other.lines().all(|own| own.trim() != line.trim())) { mark { (line) } } @else { (line) }
                                "\n"
                            }
                        }
                    }
                } }
            }
        }
        @if differing.len() > MOST_RULES { p.note { "and " (differing.len() - MOST_RULES) " more" } }
    };
    html! {
        section #rules {
            h2 { "Rules" }
            @match [first.len(), second.len()] {
                [0, 0] => p { "Neither run had any rules." },
                [0, count] => details { summary { b { "A had no rules." } " B had " (count) "." } (list) },
                [count, 0] => details { summary { b { "B had no rules." } " A had " (count) "." } (list) },
                [count, _] if differing.is_empty() => p { "Both runs had the same rules, " (count) " in all." },
                _ => { p { "The runs differ in " (differing.len()) " of " (ids.len()) " rules." } (list) }
            }
        }
    }
}
