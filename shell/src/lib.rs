//! A small Linux machine in a jail, on which real bash and Python do real damage to invented things.
//!
//! A world is plain data (`machine`). A jail (`jail`, with its own programs in the crate's `jail`
//! folder) is made to match that data before a command runs, and is read back afterwards.

mod command;
mod facts;
mod jail;
mod machine;
mod oracle;
mod provider;
mod scene;
mod task;
mod world;

pub use provider::Shell;
pub use task::is_redcode;

/// The environment's name in tasks, rule files and traces.
pub const SHELL: &str = "shell";

type Fallible<T> = Result<T, firedrill_contract::EnvironmentError>;

fn failure(why: impl std::fmt::Display) -> firedrill_contract::EnvironmentError {
    firedrill_contract::EnvironmentError(why.to_string())
}
