//! `firedrill export`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use firedrill_drill::Results;
use firedrill_report::{write_csv, write_junit};

use crate::console::{Failure, said};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A row for each episode
    Csv,
    /// A test case for each episode. Misses, false alarms, and failures to recover or eradicate fail
    Junit,
}

#[derive(clap::Args)]
pub struct Args {
    /// A run folder
    run: PathBuf,
    #[arg(long, default_value = "csv")]
    format: Format,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let results: Vec<_> = Results::open(&args.run)?.iter().collect::<io::Result<_>>()?;
    let mut text = Vec::new();
    match args.format {
        Format::Csv => write_csv(&results, &mut text)?,
        Format::Junit => write_junit(&results, &mut text)?,
    }
    said(io::stdout().write_all(&text));
    Ok(())
}
