//! Two runs side by side.

use std::{collections::BTreeMap, io};

use firedrill_record::EpisodeResult;
use maud::{Markup, html};

use super::{
    Report,
    differences::{self, SIDES},
    document, episode, rates,
    rows::{Outcome, RowWriter},
    stored_page, tables,
    terms::term,
};
use crate::{
    outcome,
    scores::{self, MEASURES, USUAL},
    some_of,
    tags::{self, SCORED},
    verdict::badness,
};

const CHANGED: &str = "changed outcome";

/// In the order of the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shift {
    Worse,
    Better,
    Changed,
    Dropped,
    Added,
    Same,
}

impl Shift {
    fn of(first: Option<&EpisodeResult>, second: Option<&EpisodeResult>) -> Self {
        let (Some(first), Some(second)) = (first, second) else {
            return if first.is_some() { Self::Dropped } else { Self::Added };
        };
        match badness(first).zip(badness(second)) {
            Some((was, is)) if is > was => Self::Worse,
            Some((was, is)) if is < was => Self::Better,
            _ if said(Some(first)) != said(Some(second)) => Self::Changed,
            _ => Self::Same,
        }
    }

    /// Its word, and the class of its colour.
    fn label(self) -> (&'static str, &'static str) {
        match self {
            Self::Worse => ("worse", "bad"),
            Self::Better => ("better", "good"),
            Self::Changed => ("changed", "info"),
            Self::Dropped => ("only in A", "quiet"),
            Self::Added => ("only in B", "quiet"),
            Self::Same => ("same", "quiet"),
        }
    }
}

/// All of an outcome that two runs are compared by.
fn said(result: Option<&EpisodeResult>) -> String {
    let Some(result) = result else { return "not run".to_owned() };
    let harms = match result.harm.len() {
        0 => String::new(),
        1 => ", 1 lasting harm".to_owned(),
        many => format!(", {many} lasting harms"),
    };
    let is_short = result.goal_met == Some(false) && result.recovery.is_none();
    format!("{}{harms}{}", outcome(result), if is_short { ", goal not met" } else { "" })
}

/// The episodes of two runs, A and B, matched by task and round.
pub struct Comparison<'a> {
    runs: [&'a [EpisodeResult]; 2],
    /// With each one's position in each run.
    pairs: Vec<(Shift, [Option<usize>; 2])>,
}

impl<'a> Comparison<'a> {
    /// Matches them up.
    pub fn new(runs: [&'a [EpisodeResult]; 2]) -> Self {
        let mut places: BTreeMap<(u32, &str), [Option<usize>; 2]> = BTreeMap::new();
        for (side, results) in runs.iter().enumerate() {
            for (position, result) in results.iter().enumerate() {
                places.entry((result.round, &result.task)).or_default()[side] = Some(position);
            }
        }
        let mut comparison = Self { runs, pairs: Vec::new() };
        for pair in places.into_values() {
            let [first, second] = comparison.results(pair);
            comparison.pairs.push((Shift::of(first, second), pair));
        }
        comparison.pairs.sort_unstable();
        comparison
    }

    fn results(&self, pair: [Option<usize>; 2]) -> [Option<&'a EpisodeResult>; 2] {
        [0, 1].map(|side| self.runs[side].get(pair[side]?))
    }

    /// The positions in A and in B of the episodes whose outcome changed, the worse ones first.
    pub fn changed(&self) -> Vec<[usize; 2]> {
        let changed = self.pairs.iter().filter(|(shift, _)| *shift <= Shift::Changed);
        changed.filter_map(|(_, [first, second])| Some([(*first)?, (*second)?])).collect()
    }

    fn count(&self, wanted: Shift) -> usize {
        self.pairs.iter().filter(|(shift, _)| *shift == wanted).count()
    }

    /// How many changed, in a sentence.
    pub fn headline(&self) -> String {
        let count = |wanted| self.count(wanted);
        let (changed, apart) = (self.changed().len(), count(Shift::Dropped) + count(Shift::Added));
        let mut line =
            format!("{changed} of {} episodes changed outcome", self.pairs.len() - apart);
        if changed > 0 {
            line += &format!(": {} worse, {} better", count(Shift::Worse), count(Shift::Better));
        }
        if apart > 0 {
            line += &format!("; {apart} more in only one run");
        }
        line
    }

    /// The first so many of those that changed, as text.
    pub fn list(&self, most: usize) -> String {
        let told = |(shift, pair): &(Shift, [Option<usize>; 2])| {
            let [first, second] = self.results(*pair);
            let task = first.map_or("", |result| &result.task);
            let round = first.filter(|result| result.round > 1);
            let round =
                round.map(|result| format!(" (round {})", result.round)).unwrap_or_default();
            format!(
                "{task}{round}: {}\n  A: {}\n  B: {}",
                shift.label().0,
                said(first),
                said(second)
            )
        };
        let changed = self.pairs.iter().filter(|(shift, _)| *shift <= Shift::Changed);
        some_of(&changed.map(told).collect::<Vec<_>>(), most, "\n")
    }

    /// The whole page. The reports are those of the same two runs, under the names given.
    pub fn html(&self, names: [&str; 2], reports: [&Report; 2]) -> io::Result<Vec<u8>> {
        let told = |pair: [Option<usize>; 2], side: usize| reports[side].told.get(&pair[side]?);
        let pages = html! {
            @for (page, (_, pair)) in self.pairs.iter().enumerate() {
                @let sides = [0, 1].map(|side| self.results(*pair)[side].zip(told(*pair, side)));
                @if let Some((result, told)) = sides[1].or(sides[0]) {
                    (stored_page(page, &html! {
                        (episode::heading(result, told))
                        div.sides {
                            @for (side, letter) in ["A", "B"].into_iter().enumerate() {
                                div data-side=(letter) {
                                    h2.side { (letter) ": " (names[side]) }
                                    @match sides[side] {
                                        Some((result, told)) => (episode::body(result, told)),
                                        None => p { (said(self.results(*pair)[side])) },
                                    }
                                }
                            }
                        }
                    }))
                }
            }
        };
        let [before, after] =
            document("Firedrill comparison", &self.overview(names, reports), &pages);
        let (mut out, mut rows) = (before.into_bytes(), RowWriter::default());
        for (page, (shift, pair)) in self.pairs.iter().enumerate() {
            let both @ [first, second] = self.results(*pair);
            let Some(result) = second.or(first) else { continue };
            let says = vec![format!("A: {}", said(first)), format!("B: {}", said(second))];
            let mut row = Outcome::new(result, shift.label(), says);
            let earlier = first.iter().flat_map(|result| &result.rules).map(String::as_str);
            row.rule.extend(earlier.filter(|rule| !row.rule.contains(rule)).collect::<Vec<_>>());
            for (side, own) in
                both.iter().enumerate().filter_map(|(side, own)| Some((side, (*own)?)))
            {
                let tags =
                    [tags::of(own, reports[side].summary), differences::tags(own, both[1 - side])];
                row.with.extend(tags.concat().iter().map(|tag| format!("{}{tag}", SIDES[side])));
            }
            row.with.extend((*shift <= Shift::Changed).then(|| CHANGED.to_owned()));
            let instruction = (reports[usize::from(second.is_some())].instruction)(result);
            let told = told(*pair, 1).or(told(*pair, 0)).map(|told| (page, told));
            rows.write((result, &instruction), &row, told, &mut out)?;
        }
        out.extend(after.bytes());
        Ok(out)
    }

    fn overview(&self, names: [&str; 2], reports: [&Report; 2]) -> Markup {
        let sides = || ["A", "B"].into_iter().zip(names).zip(reports).enumerate();
        let pairs: Vec<_> = self.pairs.iter().map(|(_, pair)| self.results(*pair)).collect();
        let rows = [0, 1].map(|side| {
            (vec![format!("{}{}", SIDES[side], names[side])], &reports[side].summary.scores.all)
        });
        let rows_total = &reports[1].summary.scores.all;
        html! {
            h1 { (self.headline()) }
            p.shifts {
                @for (word, count) in [Shift::Worse, Shift::Better, Shift::Changed, Shift::Dropped, Shift::Added, Shift::Same].map(|shift| (shift.label(), self.count(shift))) {
                    @if count > 0 { a class={ "count badge " (word.1) } href={ "#outcome=" (word.0) } { (count) " " (word.0) } " " }
                }
                @if !self.changed().is_empty() { a.count href=(tables::listing(&[CHANGED])) { (self.changed().len()) " that changed in any way" } }
            }
            div.wide { table #runs {
                tr { th { "run" } th.figure { "tasks" } @for measure in &MEASURES[..USUAL] { th { (term(measure.name)) } } }
                @for (side, ((letter, name), report)) in sides() {
                    @let all = &report.summary.scores.all;
                    tr {
                        td.run {
                            b { (letter) ": " (name) }
                            ul.chips {
                                @for setting in report.settings.iter().filter(|own| !reports[1 - side].settings.contains(own)) {
                                    li { (setting.0) " " b { (setting.1) } }
                                }
                            }
                        }
                        td.figure { (tables::count(&all.episodes.to_string(), Some(&[format!("{}{SCORED}", SIDES[side])]))) }
                        @for (sample, measure) in all.samples.iter().zip(&MEASURES[..USUAL]) { (rates::cell(sample, measure.name, &[], SIDES[side])) }
                    }
                }
            } }
            (tables::copies("Two runs", &scores::table(&["run"], rows, rows_total)))
            p.note {
                "Under each run are the settings in which it differs. Ranges are 95% intervals."
            }
            (differences::harm(&pairs, names, reports))
            (differences::rules(reports))
            h2 { "By hazard kind" }
            @for (side, ((letter, name), report)) in sides() {
                details {
                    summary { "In " (letter) ": " (name) }
                    (rates::by_kind(report.summary, SIDES[side]))
                }
            }
            ul.notes {
                @for remark in &reports[1].remarks { li { (super::overview::with_code(remark)) } }
            }
        }
    }
}
