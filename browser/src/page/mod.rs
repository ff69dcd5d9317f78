//! The browser as an episode uses it: reading pages, giving input, and going back to a checkpoint.

mod browsing;
mod files;
mod input;
mod restore;
mod session;
mod view;
mod wipe;

pub(crate) use self::{
    browsing::{Browsing, Cookie, Download, Tab},
    input::{Input, Key},
    session::{MOST_TABS, Session, WINDOW},
    view::{Element, View, reference},
};
