//! What every environment would otherwise write for itself.

mod checkup;
mod fact_table;
mod suite;
mod tool_table;
mod word;

pub use self::{
    checkup::Checkup,
    fact_table::{FactRow, Shape},
    suite::{TakeTask, WrittenTask, each_entry, expect_tasks},
    tool_table::{FINISHING, WAITING, admit, choice, entity, is_offered, number, optional, text},
    word::Word,
};
