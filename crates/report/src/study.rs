//! A study in figures: the rates of each arm, and how each arm differs from the first.

use std::collections::BTreeMap;

use firedrill_record::EpisodeResult;

use crate::{
    Table,
    interval::Sample,
    scores::{self, MEASURES, Row, cluster, label_of},
    table::Cell,
};

/// An episode's successes and chances under each measure.
type Counts = [(u32, u32); MEASURES.len()];

/// Counts the episodes of a study, an arm at a time.
#[derive(Default)]
pub struct Study {
    arms: Vec<String>,
    /// By label, and then by the arm's position.
    rows: BTreeMap<(&'static str, usize), Row>,
    differences: BTreeMap<(&'static str, usize), [Sample; MEASURES.len()]>,
    /// The first arm's episodes, by task and seed.
    baseline: BTreeMap<(String, Option<u64>), Counts>,
    all: Row,
    /// For each arm, its runs that are unfinished and its episodes that count in no rate.
    left_out: Vec<[usize; 2]>,
}

impl Study {
    /// The episodes that follow are of this arm. The first arm is the baseline.
    pub fn begin_arm(&mut self, name: &str, unfinished_runs: usize) {
        self.arms.push(name.to_owned());
        self.left_out.push([unfinished_runs, 0]);
    }

    /// Counts an episode of the latest arm. Where a run has several rounds, only the first counts.
    pub fn add(&mut self, result: &EpisodeResult) {
        let Some(arm) = self.arms.len().checked_sub(1).filter(|_| result.round == 1) else {
            return;
        };
        if !result.is_scored() {
            self.left_out[arm][1] += 1;
            return;
        }
        let (key, cluster) = (
            (label_of(result), arm),
            Some(cluster(result.template.as_ref().unwrap_or(&result.task))),
        );
        self.rows.entry(key).or_default().add(result, cluster);
        self.all.add(result, None);
        let (episode, counts) =
            ((result.task.clone(), result.seed), MEASURES.map(|measure| (measure.count)(result)));
        if arm == 0 {
            self.baseline.insert(episode, counts);
        } else if let Some(baseline) = self.baseline.get(&episode) {
            let share =
                |(part, whole): (u32, u32)| (whole > 0).then(|| f64::from(part) / f64::from(whole));
            for (at, sample) in self.differences.entry(key).or_default().iter_mut().enumerate() {
                if let Some((own, first)) = share(counts[at]).zip(share(baseline[at])) {
                    sample.add(cluster, own - first, 1.0);
                }
            }
        }
    }

    /// Each table with its title.
    pub fn tables(&self) -> Vec<(String, Table)> {
        let names =
            |(label, arm): &(&str, usize)| vec![(*label).to_owned(), self.arms[*arm].clone()];
        let rates = scores::table(
            &["label", "arm"],
            self.rows.iter().map(|(key, row)| (names(key), row)),
            &self.all,
        );
        let shown = self.all.shown();
        let headings: Vec<String> =
            shown.iter().map(|at| format!(">{}", MEASURES[*at].name)).collect();
        let mut differences = Table::new(
            &["label", "arm"]
                .into_iter()
                .chain(headings.iter().map(String::as_str))
                .collect::<Vec<_>>(),
        );
        for (key, samples) in &self.differences {
            let cells = shown.iter().map(|at| Cell::difference(&samples[*at]));
            differences.push_cells(names(key).into_iter().map(Cell::Text).chain(cells));
        }
        let mut left_out =
            Table::new(&["arm", ">unfinished runs", ">episodes skipped, filtered or in error"]);
        for (arm, counts) in self.arms.iter().zip(&self.left_out).filter(|(_, own)| **own != [0; 2])
        {
            left_out.push([arm.clone(), counts[0].to_string(), counts[1].to_string()]);
        }
        let first = self.arms.first().map_or("", String::as_str);
        let tables = [
            ("Rates, with 95% intervals".to_owned(), rates),
            (format!("Paired differences from {first}"), differences),
            ("Missing from these figures".to_owned(), left_out),
        ];
        tables.into_iter().filter(|(_, table)| table.rows().len() > 1).collect()
    }
}
