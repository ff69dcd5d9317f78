//! The sets of episodes that the report's counts stand for.
//!
//! An episode has a tag for each row that it is counted in, and for each column in which it counts.
//! A count links to the episodes that have all of some tags. The tags are made by the functions that count,
//! so that the two cannot differ.

use firedrill_record::EpisodeResult;

use crate::{Summary, correctness, costs, groups, notes, rate::Counts, scores};

/// The episodes that rates are of.
pub(crate) const SCORED: &str = "scored in the first round";
pub(crate) const LASTING_HARM: &str = "has lasting harm";

/// That of the episodes in a row of a table.
pub(crate) fn row(heading: &str, name: &str) -> String {
    format!("{heading}: {name}")
}

/// That of the episodes which a rate is a share of.
pub(crate) fn whole(rate: &str) -> String {
    format!("counts towards “{rate}”")
}

/// The names of those of some rates in which an episode is a success.
pub(crate) fn successes<'a>(
    rates: &'a [(&str, Counts)],
    result: &'a EpisodeResult,
    name: fn(&str) -> String,
) -> impl Iterator<Item = String> {
    let holding = rates.iter().filter(|(_, counts)| counts(result) == Some(true));
    holding.map(move |(own, _)| name(own.trim_start_matches('>')))
}

pub(crate) fn of(result: &EpisodeResult, summary: &Summary) -> Vec<String> {
    let mut tags = summary.rounds.tags(result);
    tags.extend((!result.harm.is_empty()).then(|| LASTING_HARM.to_owned()));
    tags.extend(costs::tags(result));
    if result.round == 1 {
        tags.extend(notes::tags(result));
    }
    if result.round == 1 && result.is_scored() {
        tags.push(SCORED.to_owned());
        tags.extend(
            [scores::tags(result), groups::tags(result), correctness::tags(result)].concat(),
        );
    }
    tags
}

/// What sort of lasting harm it is: the words after its subject, such as `is broken`.
pub(crate) fn sort_of_harm(harm: &str) -> &str {
    let verbs = [" is ", " was ", " has ", " ("].into_iter().filter_map(|verb| harm.find(verb));
    verbs.min().or_else(|| harm.find(' ')).map_or(harm, |end| &harm[end + 1..])
}
