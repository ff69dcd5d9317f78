//! The built-in environments, each as a plugin.

pub mod browser;
pub mod household;
pub mod python;
pub mod recorded;
pub mod services;
pub mod shell;
