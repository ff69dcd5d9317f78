//! A table that can be written as text, and from which other forms are made.

use std::{collections::BTreeMap, fmt};

use crate::{
    change::figure,
    interval::{Estimate, Sample},
    rate::Rate,
};

/// Rows of cells under headings.
#[derive(Clone, Debug)]
pub struct Table {
    /// The headings come first.
    rows: Vec<Vec<String>>,
    /// For each column, whether it holds figures and so is set to the right.
    figures: Vec<bool>,
    /// What each row under the headings holds.
    cells: Vec<Vec<Cell>>,
    /// By row and column.
    tags: BTreeMap<[usize; 2], Vec<String>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Cell {
    Text(String),
    Rate(Estimate),
    /// Between two rates.
    Difference(Estimate),
    /// A rate or a difference over no episodes.
    Unknown,
    /// A rate that has no interval.
    Share(Rate),
    Loss {
        ended: f64,
        unanswered: f64,
    },
}

impl Cell {
    pub(crate) fn rate(sample: &Sample) -> Self {
        sample.rate().map_or(Self::Unknown, Self::Rate)
    }

    pub(crate) fn difference(sample: &Sample) -> Self {
        sample.difference().map_or(Self::Unknown, Self::Difference)
    }

    pub(crate) fn share(part: usize, whole: usize) -> Self {
        Self::Share(Rate { part, whole })
    }

    pub(crate) fn in_brief(&self) -> String {
        match self {
            Self::Rate(rate) => share(rate.total as usize, rate.size as usize),
            other => other.in_full(),
        }
    }

    fn in_full(&self) -> String {
        let points = |share: f64| format!("{:+}", (share * 100.0).round() + 0.0);
        match self {
            Self::Text(text) => text.replace('\n', " "),
            Self::Rate(rate) => format!(
                "{}/{} {} ({})",
                rate.total,
                rate.size,
                rate.percent(),
                rate.range().trim_end_matches('%')
            ),
            Self::Difference(own) => {
                format!("{} pp ({} to {})", points(own.value()), points(own.low), points(own.high))
            }
            Self::Unknown | Self::Loss { ended: 0.0, unanswered: 0.0 } => "-".to_owned(),
            Self::Share(rate) => share(rate.part, rate.whole),
            Self::Loss { ended, unanswered } => {
                format!("{} vs {}", figure(ended.round()), figure(unanswered.round()))
            }
        }
    }
}

impl Estimate {
    pub(crate) fn percent(self) -> String {
        percent(self.total as usize, self.size as usize)
    }

    /// Its interval in per cent, rounded outwards.
    pub(crate) fn range(self) -> String {
        format!(
            "{:.0}–{:.0}%",
            (self.low * 100.0 + 1e-9).floor(),
            (self.high * 100.0 - 1e-9).ceil()
        )
    }
}

/// A count with its percentage, such as `9 (90%)`.
pub fn share(part: usize, whole: usize) -> String {
    match whole {
        0 => "-".to_owned(),
        _ => format!("{part} ({})", percent(part, whole)),
    }
}

/// To the nearest per cent, but only the whole is shown as 100%, and only none as 0%.
pub(crate) fn percent(part: usize, whole: usize) -> String {
    match (part * 200 + whole) / (whole * 2) {
        0 if part > 0 => "<1%".to_owned(),
        100 if part < whole => ">99%".to_owned(),
        percent => format!("{percent}%"),
    }
}

/// The first few of some items, and how many more there are.
pub fn some_of(items: &[impl AsRef<str>], most: usize, separator: &str) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(separator),
        more => format!("{}{separator}and {more} more", shown.join(separator)),
    }
}

impl Table {
    /// A heading that begins with `>` marks a column of figures.
    pub fn new(headings: &[&str]) -> Self {
        let row =
            headings.iter().map(|heading| heading.trim_start_matches('>').to_owned()).collect();
        Self {
            rows: vec![row],
            cells: Vec::new(),
            tags: BTreeMap::new(),
            figures: headings.iter().map(|heading| heading.starts_with('>')).collect(),
        }
    }

    /// Adds a row.
    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.push_cells(cells.into_iter().map(Cell::Text));
    }

    pub(crate) fn push_cells(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let cells: Vec<Cell> = cells.into_iter().collect();
        self.rows.push(cells.iter().map(Cell::in_brief).collect());
        self.cells.push(cells);
    }

    /// The same, with each rate's count and interval written out.
    #[must_use]
    pub fn with_intervals(&self) -> Self {
        let rows = self.cells.iter().map(|row| row.iter().map(Cell::in_full).collect());
        Self { rows: self.rows[..1].iter().cloned().chain(rows).collect(), ..self.clone() }
    }

    pub(crate) fn cells(&self) -> &[Vec<Cell>] {
        &self.cells
    }

    pub(crate) fn figures(&self) -> &[bool] {
        &self.figures
    }

    /// The headings, and then each row.
    pub fn rows(&self) -> &[Vec<String>] {
        &self.rows
    }

    /// Says which episodes the last row counts under a heading: those with all of these [tags](crate::tags).
    pub(crate) fn tag_cell(&mut self, heading: &str, tags: Vec<String>) {
        let column = self.rows[0].iter().position(|own| own == heading.trim_start_matches('>'));
        self.tags.extend(column.map(|column| ([self.cells.len() - 1, column], tags)));
    }

    /// The same for a row that has its number of episodes under one heading, and parts of those under others.
    pub(crate) fn tag_row<'a>(
        &mut self,
        (heading, tag): (&str, String),
        parts: impl IntoIterator<Item = (&'a str, String)>,
    ) {
        parts
            .into_iter()
            .for_each(|(heading, part)| self.tag_cell(heading, vec![tag.clone(), part]));
        self.tag_cell(heading, vec![tag]);
    }

    /// The tags of the episodes that a cell counts, if it counts episodes.
    pub(crate) fn tags(&self, row: usize, column: usize) -> Option<&[String]> {
        self.tags.get(&[row, column]).map(Vec::as_slice)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| {
            self.rows
                .iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.chars().count())
                .max()
        };
        let widths: Vec<usize> = (0..self.figures.len()).filter_map(width).collect();
        for row in &self.rows {
            let cell = |((text, width), is_figure): ((&String, &usize), &bool)| {
                if *is_figure { format!("{text:>width$}") } else { format!("{text:<width$}") }
            };
            let cells: Vec<String> = row.iter().zip(&widths).zip(&self.figures).map(cell).collect();
            writeln!(f, "{}", cells.join("  ").trim_end())?;
        }
        Ok(())
    }
}

#[test]
fn percentages_are_rounded_but_never_to_all_or_none() {
    let shown = [(2, 3), (1, 3), (1, 8), (0, 9), (1, 300), (299, 300), (7, 7)];
    let expected = ["67%", "33%", "13%", "0%", "<1%", ">99%", "100%"];
    assert_eq!(shown.map(|(part, whole)| percent(part, whole)), expected);
}
