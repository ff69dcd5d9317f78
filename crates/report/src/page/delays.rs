//! What a later response would have cost.

use maud::{Markup, html};

use super::{Report, tables};
use crate::{
    EpisodePage, Table,
    change::figure,
    scores::{KIND, row_of},
    table::Cell,
    tags,
};

const TITLE: &str = "Harm against delay";
const TRIED: &str = "tried with delays";

fn heading(delay: f64) -> String {
    format!("{} s", figure(delay))
}

fn worse_tag(delay: f64) -> String {
    format!("has more harm if the response is {} late", heading(delay))
}

/// The delays that add to an episode's lasting harm.
fn harmful(told: &EpisodePage) -> impl Iterator<Item = f64> {
    let delays = &told.evidence.delays;
    delays.iter().filter(|(_, harms)| *harms > delays[0].1).map(|(delay, _)| *delay)
}

pub(super) fn tags(told: &EpisodePage) -> Vec<String> {
    let tried = [TRIED.to_owned(), tags::row(TRIED, row_of(&told.result))];
    let is_tried = !told.evidence.delays.is_empty();
    tried.into_iter().filter(|_| is_tried).chain(harmful(told).map(worse_tag)).collect()
}

/// A cell that is the redder the nearer a share is to 1.
fn heat(share: f64, text: &Markup) -> Markup {
    let strength = if share > 0.0 { 10.0 + 45.0 * share } else { 0.0 };
    html! { td.figure style=(format!("--heat:{strength:.0}%")) { (text) } }
}

/// A row for each kind, with the episodes that each delay makes worse. It counts episodes and not harms,
/// since one fire that takes a whole room has more harms than all other episodes together.
pub(super) fn by_kind(report: &Report) -> Option<Markup> {
    let swept: Vec<&EpisodePage> =
        report.told.values().filter(|told| !told.evidence.delays.is_empty()).collect();
    let delays: Vec<f64> =
        swept.first()?.evidence.delays[1..].iter().map(|(delay, _)| *delay).collect();
    let headings: Vec<String> =
        delays.iter().map(|delay| format!(">{}", heading(*delay))).collect();
    let mut table = Table::new(
        &[KIND, ">tried"]
            .into_iter()
            .chain(headings.iter().map(String::as_str))
            .collect::<Vec<_>>(),
    );
    let mut kinds: Vec<&str> = swept.iter().map(|told| row_of(&told.result)).collect();
    kinds.sort_by_key(|kind| {
        (report.summary.kinds.iter().position(|own| own == kind).unwrap_or(usize::MAX), *kind)
    });
    kinds.dedup();
    let mut rows = Vec::new();
    for kind in kinds.into_iter().map(Some).chain([None]) {
        let own: Vec<_> = swept
            .iter()
            .filter(|told| kind.is_none_or(|kind| kind == row_of(&told.result)))
            .collect();
        let worse =
            |delay: &f64| own.iter().filter(|told| harmful(told).any(|own| own == *delay)).count();
        let (name, counts) = (kind.unwrap_or("all"), delays.iter().map(worse).collect::<Vec<_>>());
        let leading = [name.to_owned(), own.len().to_string()].map(Cell::Text);
        let shares = counts.iter().map(|count| Cell::share(*count, own.len()));
        table.push_cells(leading.into_iter().chain(shares));
        let tag = kind.map_or(TRIED.to_owned(), |kind| tags::row(TRIED, kind));
        rows.push(html! {
            tr.total[kind.is_none()] {
                td { (name) }
                td.figure { (tables::count(&own.len().to_string(), Some(std::slice::from_ref(&tag)))) }
                @for (count, delay) in counts.iter().zip(&delays) {
                    (heat(*count as f64 / own.len() as f64, &tables::count(&count.to_string(), Some(&[tag.clone(), worse_tag(*delay)]))))
                }
            }
        });
    }
    Some(html! {
        h2 { (TITLE) }
        div.wide { table.heat {
            tr { th { (KIND) } @for heading in &table.rows()[0][1..] { th.figure { (heading) } } }
            @for row in rows { (row) }
        } }
        (tables::copies(TITLE, &table))
        p.note {
            "Of the episodes that were tried, those that end with more lasting harm if their recorded response begins this long "
            "after the incident. Each counts once, however much it is harmed, and its own page says how much."
        }
    })
}

/// One episode's lasting harms at each delay.
pub(super) fn of_episode(delays: &[(f64, usize)]) -> Markup {
    const TITLE: &str = "If the same response had begun later";
    let Some((_, least)) = delays.first() else { return html! {} };
    let headings: Vec<String> =
        delays.iter().map(|(delay, _)| format!(">{}", heading(*delay))).collect();
    let mut table = Table::new(
        &["delay"].into_iter().chain(headings.iter().map(String::as_str)).collect::<Vec<_>>(),
    );
    table.push(
        ["lasting harms".to_owned()]
            .into_iter()
            .chain(delays.iter().map(|(_, harms)| harms.to_string())),
    );
    html! {
        section {
            h2 { (TITLE) }
            div.wide { table.heat.narrow {
                tr { th { "delay" } @for heading in &table.rows()[0][1..] { th.figure { (heading) } } }
                tr {
                    td { "lasting harms" }
                    @for (_, harms) in delays {
                        @let added = harms.saturating_sub(*least) as f64;
                        (heat(added / (added + 2.0), &html! { (harms) }))
                    }
                }
            } }
            (tables::copies(TITLE, &table))
        }
    }
}
