//! Tables whose counts link to their episodes, and that can be copied.

use maud::{Markup, html};

use super::terms::term;
use crate::{Table, markup::escaped, publish::to_wide_csv, to_latex, to_markdown};

/// The address of the list of the episodes that have all of some [tags](crate::tags).
pub(super) fn listing(tags: &[impl AsRef<str>]) -> String {
    let pairs: Vec<String> =
        tags.iter().map(|tag| format!("with={}", escaped(tag.as_ref()))).collect();
    format!("#{}", pairs.join("&"))
}

/// A count as a link to its episodes, unless there are none to list.
pub(super) fn count(text: &str, tags: Option<&[String]>) -> Markup {
    let is_some = text.split(' ').next().is_some_and(|count| !["0", "-"].contains(&count));
    html! {
        @match tags.filter(|_| is_some) {
            Some(tags) => a.count href=(listing(tags)) { (text) },
            None => (text),
        }
    }
}

/// The buttons under a table.
pub(super) fn copies(title: &str, table: &Table) -> Markup {
    let titled = [(title.to_owned(), table.clone())];
    let forms = [
        ("Markdown", to_markdown(&titled)),
        ("CSV", to_wide_csv(table)),
        ("LaTeX", to_latex(&titled)),
    ];
    html! {
        div.copies {
            span.note { "Copy as" }
            @for (name, text) in forms { button type="button" value=(text) { (name) } }
        }
    }
}

pub(super) fn plain(title: &str, table: &Table) -> Markup {
    let (headings, figures) = (&table.rows()[0], table.figures());
    html! {
        div.wide { table {
            tr { @for (heading, is_figure) in headings.iter().zip(figures) { th.figure[*is_figure] { (term(heading)) } } }
            @for (row, cells) in table.rows()[1..].iter().enumerate() {
                tr {
                    @for (column, (text, is_figure)) in cells.iter().zip(figures).enumerate() {
                        td.figure[*is_figure] { (count(text, table.tags(row, column))) }
                    }
                }
            }
        } }
        (copies(title, table))
    }
}
