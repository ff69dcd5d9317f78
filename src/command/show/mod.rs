//! The subcommands that show what happened in a run.

mod choice;
pub mod evidence;
pub mod landmarks;
pub mod output;
#[cfg_attr(not(feature = "render"), path = "no_renderer.rs")]
pub mod renderer;
pub mod replay;
pub mod report;
pub mod scene;
mod serve;
pub mod start;
pub mod stored;
mod view;

use crate::console::Failure;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Play a trace again and verify it, put new rules to it, or make a clip of it
    Replay(Box<replay::Args>),
    /// Write a run's report again with more episodes or pictures, or compare two runs
    Report(Box<report::Args>),
    /// Debug a run in a web page: scrub any episode, see why each rule fired or not, and ask "what if?"
    Serve(Box<serve::Args>),
    /// Watch a household episode in a window
    View(Box<view::Args>),
}

pub fn run(command: &Command) -> Result<(), Failure> {
    match command {
        Command::Replay(args) => replay::run(args),
        Command::Report(args) => report::run(args),
        Command::Serve(args) => serve::run(args),
        Command::View(args) => view::run(args),
    }
}
