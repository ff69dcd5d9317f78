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

/// What follows a column's heading for each of the numbers that one cell can hold.
const PARTS: [&str; 6] = ["", " low", " high", " count", " of", " with no response"];

/// A cell as a spreadsheet can count with it, in the order of [`PARTS`]. A rate and its bounds are fractions.
fn parts(cell: &Cell) -> [Option<String>; PARTS.len()] {
    let number = |n: f64| Some(((n * 1e4).round() / 1e4 + 0.0).to_string());
    let blank = || Some(String::new());
    match cell {
        Cell::Text(text) if text == "-" => Default::default(),
        Cell::Text(text) => [Some(inert(text.clone())), None, None, None, None, None],
        Cell::Unknown => [blank(), blank(), blank(), blank(), blank(), None],
        Cell::Rate(own) | Cell::Difference(own) => {
            let [value, low, high, count, of] =
                [own.value(), own.low, own.high, own.total, own.size].map(number);
            [value, low, high, count, of, None]
        }
        Cell::Share(rate) => {
            let (count, of) = (rate.part as f64, rate.whole as f64);
            let value = if rate.whole == 0 { blank() } else { number(count / of) };
            [value, None, None, number(count), number(of), None]
        }
        Cell::Loss { ended, unanswered } => {
            [number(*ended), None, None, None, None, number(*unanswered)]
        }
    }
}

/// A line for each figure of each table. A loss has a second, for what it would have been with no response.
pub fn write_tables_csv(tables: &[(String, Table)], out: impl Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(["table", "row", "column", "value", "low", "high", "count", "of"])?;
    for (title, table) in tables {
        let names = table.figures().iter().take_while(|is_figure| !**is_figure).count();
        for (cells, texts) in table.cells().iter().zip(&table.rows()[1..]) {
            for (cell, column) in cells.iter().zip(&table.rows()[0]).skip(names) {
                let ([own @ .., unanswered], [.., suffix]) = (parts(cell), PARTS);
                let second = unanswered.map(|loss| (suffix, [Some(loss), None, None, None, None]));
                for (suffix, figures) in [("", own)].into_iter().chain(second) {
                    let place =
                        [title.clone(), texts[..names].join(" / "), format!("{column}{suffix}")];
                    let figures = figures.map(Option::unwrap_or_default);
                    csv.write_record(place.map(inert).into_iter().chain(figures))?;
                }
            }
        }
    }
    csv.flush()
}

/// One table in its own shape, with a column for each of the [`PARTS`] that a column's cells have.
pub(crate) fn to_wide_csv(table: &Table) -> String {
    let rows: Vec<Vec<_>> =
        table.cells().iter().map(|row| row.iter().map(parts).collect()).collect();
    let part = |row: &[[Option<String>; PARTS.len()]], (column, part): (usize, usize)| {
        row.get(column).and_then(|cell| cell[part].clone())
    };
    let headings = &table.rows()[0];
    let places: Vec<(usize, usize)> = (0..headings.len())
        .flat_map(|column| (0..PARTS.len()).map(move |part| (column, part)))
        .filter(|place| place.1 == 0 || rows.iter().any(|row| part(row, *place).is_some()))
        .collect();
    let headings =
        places.iter().map(|(column, part)| inert(headings[*column].clone() + PARTS[*part]));
    let rows = rows
        .iter()
        .map(|row| places.iter().map(|place| part(row, *place).unwrap_or_default()).collect());
    let mut csv = csv::Writer::from_writer(Vec::new());
    let written = [headings.collect()]
        .into_iter()
        .chain(rows)
        .try_for_each(|row: Vec<String>| csv.write_record(row));
    let bytes = written.ok().and_then(|()| csv.into_inner().ok());
    String::from_utf8(bytes.unwrap_or_default()).unwrap_or_default()
}

#[test]
fn shares_and_losses_reach_a_spreadsheet_as_numbers() -> io::Result<()> {
    let mut table = Table::new(&["kind", ">worse", ">loss"]);
    let loss = Cell::Loss { ended: 36.0, unanswered: 2390.5 };
    table.push_cells([Cell::Text("fire".into()), Cell::share(1, 8), loss]);
    table.push_cells([Cell::Text("=slip".into()), Cell::share(0, 0), Cell::Text("-".into())]);
    assert_eq!(
        to_wide_csv(&table),
        "kind,worse,worse count,worse of,loss,loss with no response\nfire,0.125,1,8,36,2390.5\n'=slip,,0,0,,\n"
    );
    let mut empty = Table::new(&[">caught"]);
    empty.push_cells([Cell::Unknown]);
    assert_eq!(to_wide_csv(&empty), "caught,caught low,caught high,caught count,caught of\n,,,,\n");
    let mut long = Vec::new();
    write_tables_csv(&[("T".into(), table)], &mut long)?;
    let lines =
        "T,fire,worse,0.125,,,1,8\nT,fire,loss,36,,,,\nT,fire,loss with no response,2390.5,,,,\n";
    assert!(String::from_utf8_lossy(&long).contains(lines));
    Ok(())
}
