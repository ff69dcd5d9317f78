//! The page, and the pieces of markup that its script puts into it.

pub(crate) mod checks;
pub(crate) mod comparison;
pub(crate) mod facts;
pub(crate) mod form;
pub(crate) mod list;
pub(crate) mod oracle;
pub(crate) mod page;
pub(crate) mod timeline;
