//! A file for each subcommand.

pub mod feasibility;
pub mod play;
pub mod replay;
pub mod rules;
pub mod run;
