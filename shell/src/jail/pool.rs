//! Jails that are kept between worlds. None is handed out until the seal has been proved.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use firedrill_contract::kit::Checkup;

use super::{Host, Jail, seal};
use crate::{Fallible, failure};

/// What the built-in scene and its tasks run, besides bash, Python and the core utilities.
const PROGRAMS: &[&str] = &["git", "curl", "sqlite3", "pkill", "tar", "gzip"];
const NAMESPACES: &str = "It needs Linux 5.14 or later, Python 3.10 or later, and user namespaces that \
    may be nested, which containers and Ubuntu's AppArmor rules often forbid";

#[derive(Default)]
pub struct Pool {
    host: OnceLock<Result<Arc<Host>, String>>,
    seal: OnceLock<Result<(), String>>,
    idle: Mutex<Vec<Jail>>,
}

impl Pool {
    pub fn host(&self) -> Fallible<&Arc<Host>> {
        self.host.get_or_init(|| Host::find().map(Arc::new)).as_ref().map_err(failure)
    }

    fn prove_seal(&self) -> Fallible<()> {
        let host = self.host()?;
        let prove = || {
            let unusable = |why| format!("{why}. {NAMESPACES}");
            let mut jail = Jail::start(host).map_err(unusable)?;
            let faults = seal::faults(&mut jail).map_err(unusable)?;
            if !faults.is_empty() {
                return Err(format!(
                    "the jail is not sealed, so nothing will run: {}",
                    faults.join("; ")
                ));
            }
            self.give_back(jail);
            Ok(())
        };
        self.seal.get_or_init(prove).clone().map_err(failure)
    }

    pub fn take(&self) -> Fallible<Jail> {
        self.prove_seal()?;
        let kept = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        kept.map_or_else(|| self.start(), Ok)
    }

    /// One that has never been used.
    pub fn start(&self) -> Fallible<Jail> {
        self.prove_seal()?;
        Jail::start(self.host()?)
    }

    pub fn give_back(&self, jail: Jail) {
        if !jail.is_broken {
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(jail);
        }
    }

    pub fn checkups(&self) -> Vec<Checkup> {
        let checkup = |subject, found: Fallible<String>| {
            let ok = found.is_ok();
            Checkup { subject, ok, needed: true, detail: found.unwrap_or_else(|why| why.0) }
        };
        let bubblewrap = checkup("bubblewrap", self.host().map(|host| host.version.clone()));
        if !bubblewrap.ok {
            return vec![bubblewrap];
        }
        let programs = match Host::lacks(PROGRAMS).join(", ") {
            none if none.is_empty() => Ok(PROGRAMS.join(", ")),
            names => Err(failure(format!(
                "/usr/bin lacks {names} (Debian: `apt-get install git curl sqlite3 procps`)"
            ))),
        };
        let sealed = "no file, process, listener or variable of the host could be reached";
        vec![
            bubblewrap,
            checkup("the jail's programs", programs),
            checkup("the jail's seal", self.prove_seal().map(|()| sealed.into())),
        ]
    }
}
