//! Which episodes of a run get a page in its report, and which of those get pictures.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::Path,
};

use firedrill_drill::{Results, Trace};
use firedrill_record::Status;

use super::{
    evidence::Depth,
    stored::{heading, read_trace},
};
use crate::{console::note, worlds::Worlds};

/// Which episodes get how much.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    pub pages: usize,
    pub pictures: usize,
    /// How many are tried with delays.
    pub swept: usize,
    pub tasks: &'a [String],
}

pub struct Chosen {
    /// Each with its position in the run.
    pub episodes: Vec<(usize, Trace, Depth)>,
    pub remarks: Vec<String>,
}

/// The first so many of some episodes when their environments take turns. Each environment's own stay
/// in their order, and one that runs out leaves its share to the others.
fn in_turns<'a>(
    episodes: impl Iterator<Item = &'a (usize, String)>,
    most: usize,
) -> BTreeSet<usize> {
    let mut taken: BTreeMap<&str, usize> = BTreeMap::new();
    let turn = |(position, environment): &'a (usize, String)| {
        (*taken.entry(environment).and_modify(|count| *count += 1).or_default(), *position)
    };
    let mut turns: Vec<(usize, usize)> = episodes.map(turn).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    turns.into_iter().take(most).map(|(_, position)| position).collect()
}

/// The `named` episodes get everything. `order` has those that may get a page, the most deserving first.
pub fn choose(
    worlds: &Worlds,
    folder: &Path,
    results: &Results,
    (named, order): (&[usize], &[usize]),
    extent: Extent,
) -> io::Result<Chosen> {
    let most_pages = extent.pages.max(extent.pictures);
    let (mut candidates, mut counts) = (Vec::new(), BTreeMap::<String, usize>::new());
    // With no pictures to share, no more need be read than get a page.
    let looked_at = if extent.pictures == 0 { most_pages + named.len() } else { usize::MAX };
    for position in
        named.iter().chain(order.iter().filter(|at| !named.contains(at))).take(looked_at)
    {
        let result = results.get(*position)?;
        let was_played = result.status != Status::Skipped;
        let environment =
            if was_played { heading(folder, &result).environment } else { String::new() };
        let count = counts.entry(environment.clone()).or_default();
        *count += 1;
        candidates.extend((*count <= most_pages + named.len()).then_some((*position, environment)));
    }

    let mut remarks = Vec::new();
    let mut can_be_pictured = |environment: &&String| {
        let Ok(plugin) = worlds.plugin(environment) else { return false };
        let lack = plugin.lack_of_pictures().inspect(|why| note(format!("note: {why}")));
        remarks.extend(lack.iter().map(|why| format!("Note: {why}.")));
        lack.is_none() && !plugin.cameras().is_empty()
    };
    let wants_pictures = extent.pictures > 0 || !named.is_empty();
    let pictured: Vec<&String> =
        counts.keys().filter(|own| wants_pictures && can_be_pictured(own)).collect();
    let (own, others) = candidates.split_at(named.len().min(candidates.len()));
    let has_camera = |(_, environment): &&(usize, String)| pictured.contains(&environment);
    let mut with_pictures = in_turns(others.iter().filter(has_camera), extent.pictures);
    let mut pages_left = most_pages - with_pictures.len();
    with_pictures.extend(own.iter().filter(has_camera).map(|(position, _)| position));

    let mut episodes = Vec::new();
    for (position, _) in &candidates {
        let pictures = with_pictures.contains(position);
        if !pictures && !named.contains(position) {
            let Some(left) = pages_left.checked_sub(1) else { continue };
            pages_left = left;
        }
        let result = results.get(*position)?;
        match read_trace(folder, &result) {
            Ok(trace) => episodes.push((
                *position,
                trace,
                Depth { pictures, delays: episodes.len() < extent.swept },
            )),
            Err(problem) => {
                note(problem);
                remarks.push(format!("The trace of {} could not be read.", result.task));
            }
        }
    }
    Ok(Chosen { episodes, remarks })
}
