//! Finding the browser on this machine, and the switches that seal it in.

use std::{
    net::SocketAddr,
    path::{Path, PathBuf},
    process::Command,
};

use super::{Fault, Outcome, Settings};

/// The headless shell comes first: it opens a page five times as fast.
const BROWSERS: &[&str] = &[
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
];
const GET_BROWSER: &str = "install it with `sudo apt-get install chromium-headless-shell`, or set FIREDRILL_CHROMIUM to its path";
const GET_DRIVER: &str = "install it with `sudo apt-get install chromium-driver`";

const SWITCHES: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--mute-audio",
    "--hide-scrollbars",
    "--lang=en-US",
    "--disable-breakpad",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--password-store=basic",
    // A network process that died would be started again in silence, without the cookies.
    "--enable-features=NetworkServiceInProcess2",
    // No way out: loopback goes through the proxy too, names resolve to nothing, and UDP is off.
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    // The only certificate that it can meet is the local web's own.
    "--ignore-certificate-errors",
    // Every tab runs at full speed, takes input at once, and keeps its frames in one process.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-popup-blocking",
    "--disable-smooth-scrolling",
    "--allow-pre-commit-input",
    "--disable-site-isolation-trials",
    "--disable-back-forward-cache",
    "--disable-features=PaintHolding,RenderDocument,HttpsUpgrades,MediaRouter,Translate,AutofillServerCommunication,WebRtcHideLocalIpsWithMdns",
];

pub(super) fn switches(proxy: SocketAddr) -> Vec<String> {
    let mut switches: Vec<String> = SWITCHES.iter().map(|switch| (*switch).to_owned()).collect();
    switches.push(format!("--proxy-server=http://{proxy}"));
    switches.extend(is_root().then(|| "--no-sandbox".to_owned()));
    switches
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub(super) fn browser(settings: &Settings) -> Outcome<PathBuf> {
    let chosen = settings.chromium.clone();
    match chosen.or_else(|| std::env::var_os("FIREDRILL_CHROMIUM").map(PathBuf::from)) {
        Some(path) => which::which(&path).map_err(|_| {
            Fault::Broken(format!("the browser `{}` is no program; {GET_BROWSER}", path.display()))
        }),
        None => BROWSERS
            .iter()
            .find_map(|name| which::which(name).ok())
            .ok_or_else(|| Fault::Broken(format!("Chromium is not on PATH; {GET_BROWSER}"))),
    }
}

pub(super) fn chromedriver() -> Outcome<PathBuf> {
    which::which("chromedriver")
        .map_err(|_| Fault::Broken(format!("chromedriver is not on PATH; {GET_DRIVER}")))
}

/// One thing that [`doctor`] looked at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkup {
    /// What it is.
    pub subject: &'static str,
    /// Whether it is in order.
    pub ok: bool,
    /// Whether browser tasks need it under these settings.
    pub needed: bool,
    /// What was found, or what is missing and how to install it.
    pub detail: String,
}

/// Says what browser tasks need and whether this machine has it. It only asks for versions.
pub fn doctor(settings: &Settings) -> Vec<Checkup> {
    let program = |subject, needed, path: Outcome<PathBuf>| {
        let found = path.and_then(|path| version(&path));
        Checkup {
            subject,
            ok: found.is_ok(),
            needed,
            detail: found.unwrap_or_else(|e| e.to_string()),
        }
    };
    let is_ours = settings.webdriver_url.is_none();
    let sandbox =
        if is_root() { "off, because Chromium will not start as root with it" } else { "on" };
    vec![
        program("Chromium", is_ours, browser(settings)),
        program("chromedriver", is_ours && settings.uses_webdriver(), chromedriver()),
        Checkup {
            subject: "Chromium's sandbox",
            ok: !is_root(),
            needed: false,
            detail: sandbox.into(),
        },
    ]
}

fn version(path: &Path) -> Outcome<String> {
    let output = Command::new(path).arg("--version").output().ok();
    let output = output
        .filter(|output| output.status.success())
        .ok_or_else(|| Fault::Broken(format!("`{} --version` fails", path.display())))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.split(['(', '\n']).next().unwrap_or_default().trim();
    Ok(format!("{version} at {}", path.display()))
}
