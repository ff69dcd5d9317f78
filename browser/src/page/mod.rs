//! The browser as an episode uses it: reading pages, giving input, and letting time pass.

mod aim;
mod browsing;
mod capture;
mod clock;
mod dom;
mod files;
mod input;
mod keys;
mod script;
mod session;
mod tree;
mod view;
mod wipe;

pub(crate) use self::{
    browsing::{Browsing, Cookie, Download, Reading, Tab},
    input::{Input, Point},
    keys::Key,
    session::{MOST_TABS, Session, WINDOW},
    view::{Block, Element, View, shorten},
};
