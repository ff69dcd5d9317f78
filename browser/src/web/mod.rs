//! The local web: one episode's sites, behind the proxy that is the browser's only way anywhere.

mod folder;
mod message;
mod proxy;
mod render;
mod route;
mod served;
mod state;

pub(crate) use self::{
    message::{Asked, HttpResponse},
    proxy::{Proxy, certificate},
    route::{PASS_COOKIE, SESSION_COOKIE},
    served::{Answer, Mode, Served, USER_AGENT},
    state::{DELETED, Item, ItemKind, Request, State},
};
