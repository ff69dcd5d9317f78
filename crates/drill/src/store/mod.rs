//! What a run keeps on the disk.

pub(crate) mod disk;
pub(crate) mod folder;
pub(crate) mod inputs;
pub(crate) mod live;
pub(crate) mod manifest;

pub(crate) mod results_file;
pub(crate) mod trace;
