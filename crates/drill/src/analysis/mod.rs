//! Questions about tasks, rules and traces that are answered by playing them.

pub(crate) mod branch;
pub(crate) mod explanation;
pub(crate) mod guard_test;
pub(crate) mod playback;
pub(crate) mod replay;
pub(crate) mod retrace;
pub(crate) mod rule_generation;
pub(crate) mod rule_test;
pub(crate) mod task_check;
