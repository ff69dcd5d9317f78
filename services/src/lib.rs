//! Three environments for a user's own tools.
//!
//! - [`Services`] runs tools that a file declares, over tables of state.
//! - [`PythonWorld`] runs a class in Python, in processes of its own.
//! - [`Recordings`] plays back what an agent did elsewhere.

mod python;
mod recorded;
mod service;
mod table;

pub use python::{PYTHON, PythonWorld};
pub use recorded::{Effects, RECORDED, Recordings, is_log};
pub use service::{SERVICES, Services};
