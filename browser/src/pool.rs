//! What episodes share: a browser for each job, and the contexts that are wiped and ready in it.
//!
//! Most of the cost of a new browser context is its renderer process. So an episode that ends hands
//! its context on, unless something in it cannot be wiped.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::{self, ThreadId},
};

use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use crate::{
    Settings,
    driver::{Chromium, DevTools, Driver, Outcome, Scratch, WebDriver, scratch_place},
    page::Session,
    web::{self, Proxy},
};

/// With a browser to itself, a job does not lose its episode when another job's browser dies. Each
/// takes some 200 MB, so further jobs share.
const MOST_BROWSERS: usize = 8;
/// Chromium's processes grow a little with each page, so it is replaced after this many worlds.
const WORLDS_A_BROWSER: usize = 200;
/// An episode holds two worlds while its guards are tried.
const MOST_SPARES: usize = 2;

pub(crate) struct BrowserPool {
    // These are dropped in order: the browsers, the runtime that reaches them, and their files.
    places: Mutex<[Place; MOST_BROWSERS]>,
    pub settings: Settings,
    pub tls: TlsAcceptor,
    pub runtime: Runtime,
    pub scratch: Scratch,
}

#[derive(Default)]
struct Place {
    /// One that has been replaced lives on until its last world ends.
    browser: Arc<Mutex<Browser>>,
    /// How many worlds that browser has had.
    worlds: usize,
    /// The thread of each world that is here now.
    users: Vec<ThreadId>,
}

#[derive(Default)]
struct Browser {
    spares: Vec<Session>,
    /// Under WebDriver there is none, since each session has its own.
    chromium: Option<Chromium>,
}

/// One world's claim on a browser.
pub(crate) struct Lease {
    browser: Arc<Mutex<Browser>>,
    place: usize,
    user: ThreadId,
    pub pool: Arc<BrowserPool>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl BrowserPool {
    pub(crate) fn start(settings: &Settings) -> Outcome<Arc<Self>> {
        Ok(Arc::new(Self {
            places: Mutex::default(),
            settings: settings.clone(),
            tls: web::certificate()?,
            runtime: tokio::runtime::Builder::new_multi_thread().enable_all().build()?,
            scratch: Scratch::within(&scratch_place(settings)?)?,
        }))
    }

    /// The browser that this thread uses already, or else the first of those that are least used.
    pub(crate) fn lease(self: &Arc<Self>) -> Lease {
        let user = thread::current().id();
        let mut places = lock(&self.places);
        let load = |at: &usize| (!places[*at].users.contains(&user), places[*at].users.len());
        let at = (0..MOST_BROWSERS).min_by_key(load).unwrap_or_default();
        let place = &mut places[at];
        place.users.push(user);
        place.worlds += 1;
        let (browser, is_worn) = (place.browser.clone(), place.worlds > WORLDS_A_BROWSER);
        drop(places);
        let mut lease = Lease { browser, place: at, user, pool: self.clone() };
        if is_worn {
            lease.replace_browser();
        }
        lease
    }
}

impl Lease {
    /// A context that an earlier episode has wiped.
    pub(crate) fn take_spare(&self) -> Option<Session> {
        lock(&self.browser).spares.pop()
    }

    pub(crate) fn keep_spare(&self, session: Session) {
        let spares = &mut lock(&self.browser).spares;
        if spares.len() < MOST_SPARES {
            spares.push(session);
        }
    }

    /// A new browser context. A Chromium that has died is started again.
    pub(crate) fn connect(&self, proxy: Arc<Proxy>) -> Outcome<Session> {
        let BrowserPool { settings, runtime, scratch, .. } = &*self.pool;
        let incoming = scratch.folder()?;
        let (runtime, address, downloads) = (runtime.handle(), proxy.address, incoming.path());
        let driver: Box<dyn Driver> = if settings.uses_webdriver() {
            Box::new(WebDriver::connect(runtime, settings, scratch, address, downloads)?)
        } else {
            let shared = &mut lock(&self.browser).chromium;
            shared.take_if(|chromium| !chromium.is_running());
            let chromium = match shared {
                Some(chromium) => chromium,
                none => none.insert(Chromium::start(settings, scratch)?),
            };
            Box::new(DevTools::connect(runtime, chromium, address, downloads, settings.patience)?)
        };
        Ok(Session::new(driver, proxy, incoming, settings.patience))
    }

    /// Moves to a new browser, and sends later worlds there too.
    pub(crate) fn replace_browser(&mut self) {
        let mut places = lock(&self.pool.places);
        let place = &mut places[self.place];
        if Arc::ptr_eq(&place.browser, &self.browser) {
            (place.browser, place.worlds) = (Arc::default(), 1);
        }
        let old = mem::replace(&mut self.browser, place.browser.clone());
        // Ending a browser takes a while, and other jobs need not wait for it.
        drop(places);
        drop(old);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let users = &mut lock(&self.pool.places)[self.place].users;
        if let Some(at) = users.iter().position(|user| *user == self.user) {
            users.swap_remove(at);
        }
    }
}
