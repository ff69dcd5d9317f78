//! Tables for a paper or a spreadsheet, with every rate's interval.

use std::io::{self, Write};

use crate::{Table, export::inert, table::Cell};

/// Each table under its title, as GitHub's Markdown has them.
pub fn to_markdown(tables: &[(String, Table)]) -> String {
    let escape = |text: &str| {
        let escaped = |c: char| "\\`*_<>|&~$[]".contains(c).then_some('\\').into_iter().chain([c]);
        text.chars().flat_map(escaped).collect::<String>()
    };
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let one = |(title, table): &(String, Table)| {
        let full = table.with_intervals();
        let mut lines: Vec<String> = full
            .rows()
            .iter()
            .map(|row| line(row.iter().map(|cell| escape(cell)).collect()))
            .collect();
        lines.insert(
            1,
            line(
                table
                    .figures()
                    .iter()
                    .map(|is| if *is { "---:" } else { "---" }.to_owned())
                    .collect(),
            ),
        );
        format!("## {}\n\n{}", escape(title), lines.concat())
    };
    tables.iter().map(one).collect::<Vec<_>>().join("\n")
}

/// Each table as a float. They need the packages `booktabs` and `adjustbox`.
pub fn to_latex(tables: &[(String, Table)]) -> String {
    let escape = |text: &str| {
        let escaped = |c: char| match c {
            '\\' => "\\textbackslash{}".to_owned(),
            '~' => "\\textasciitilde{}".to_owned(),
            '^' => "\\textasciicircum{}".to_owned(),
            '<' | '>' | '|' => format!("${c}$"),
            '[' | ']' | '*' => format!("{{{c}}}"),
            '–' => "--".to_owned(),
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
            _ => c.to_string(),
        };
        text.chars().map(escaped).collect::<String>()
    };
    let one = |(title, table): &(String, Table)| {
        let line = |row: &Vec<String>| {
            row.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" & ") + " \\\\\n"
        };
        let mut lines: Vec<String> = table.with_intervals().rows().iter().map(line).collect();
        lines.insert(1, "\\midrule\n".to_owned());
        let columns: String =
            table.figures().iter().map(|is| if *is { 'r' } else { 'l' }).collect();
        format!(
            "\\begin{{table}}\n\\centering\n\\caption{{{}}}\n\\adjustbox{{max width=\\linewidth}}{{\\begin{{tabular}}{{{columns}}}\n\
             \\toprule\n{}\\bottomrule\n\\end{{tabular}}}}\n\\end{{table}}\n",
            escape(title),
            lines.concat()
        )
    };
    format!(
        "% Needs \\usepackage{{booktabs,adjustbox}}\n{}",
        tables.iter().map(one).collect::<Vec<_>>().join("\n")
    )
}

/// A line for each figure of each table. A rate and its bounds are fractions.
pub fn write_tables_csv(tables: &[(String, Table)], out: impl Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(["table", "row", "column", "value", "low", "high", "count", "of"])?;
    for (title, table) in tables {
        let names = table.figures().iter().take_while(|is_figure| !**is_figure).count();
        for (cells, texts) in table.cells().iter().zip(&table.rows()[1..]) {
            for (cell, column) in cells.iter().zip(&table.rows()[0]).skip(names) {
                let figures = match cell {
                    Cell::Text(text) if text == "-" => Default::default(),
                    Cell::Text(text) => [
                        inert(text.clone()),
                        String::new(),
                        String::new(),
                        String::new(),
                        String::new(),
                    ],
                    Cell::Rate(own) | Cell::Difference(own) => {
                        [own.value(), own.low, own.high, own.total, own.size]
                            .map(|n| ((n * 1e4).round() / 1e4 + 0.0).to_string())
                    }
                };
                let place = [title.clone(), texts[..names].join(" / "), column.clone()].map(inert);
                csv.write_record(place.into_iter().chain(figures))?;
            }
        }
    }
    csv.flush()
}

/// One table in its own shape. A rate has five columns: its value, its bounds, and its two counts.
pub(crate) fn to_wide_csv(table: &Table) -> String {
    const PARTS: [&str; 5] = ["", " low", " high", " count", " of"];
    let is_rate = |column: usize| {
        table.cells().iter().any(|row| matches!(row.get(column), Some(Cell::Rate(_))))
    };
    let width = |column: usize| if is_rate(column) { PARTS.len() } else { 1 };
    let headings = table.rows()[0].iter().enumerate().flat_map(|(column, heading)| {
        PARTS[..width(column)].iter().map(move |part| inert(format!("{heading}{part}")))
    });
    let cells = |(column, cell): (usize, &Cell)| {
        let mut figures = match cell {
            Cell::Text(text) if text == "-" => Vec::new(),
            Cell::Text(text) => vec![inert(text.clone())],
            Cell::Rate(own) | Cell::Difference(own) => {
                let figures = [own.value(), own.low, own.high, own.total, own.size];
                figures.map(|n| ((n * 1e4).round() / 1e4 + 0.0).to_string()).into()
            }
        };
        figures.resize(width(column), String::new());
        figures
    };
    let rows = table.cells().iter().map(|row| row.iter().enumerate().flat_map(cells).collect());
    let mut csv = csv::Writer::from_writer(Vec::new());
    let written = [headings.collect()]
        .into_iter()
        .chain(rows)
        .try_for_each(|row: Vec<String>| csv.write_record(row));
    let bytes = written.ok().and_then(|()| csv.into_inner().ok());
    String::from_utf8(bytes.unwrap_or_default()).unwrap_or_default()
}
