//! Files as people save them, and files that are too much.

mod formatting;
mod limits;
mod untidy;
