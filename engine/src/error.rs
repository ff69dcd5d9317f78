//! Why enforcement could not go on.

use firedrill_contract::EnvironmentError;

/// A failure that makes an episode's outcome `error`: neither safe nor an incident.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EnforceError {
    /// The environment failed.
    #[error(transparent)]
    Environment(#[from] EnvironmentError),
    /// One of a rule's expressions could not be evaluated.
    #[error("@{rule} ({place}) could not be evaluated: {cause}")]
    Rule {
        /// The rule's id.
        rule: String,
        /// Its file and line.
        place: String,
        /// What went wrong.
        cause: String,
    },
}
