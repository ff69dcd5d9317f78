//! The browser environment, end to end in a real Chromium. Whatever needs one runs on both drivers.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failure here fails the test")]

/// Makes two tests of each function that takes a driver.
macro_rules! on_both_drivers {
    ($($name:ident),* $(,)?) => {
        mod chromium {
            $(#[test] fn $name() { super::$name(firedrill_browser::DriverKind::Chromium) })*
        }
        mod webdriver {
            $(#[test] fn $name() { super::$name(firedrill_browser::DriverKind::WebDriver) })*
        }
    };
}

// It needs Debian's DokuWiki.
#[cfg(target_os = "linux")]
mod apps;
mod authorisation;
mod clock;
mod common;
mod containment;
mod drills;
mod faults;
mod input;
mod isolation;
mod limits;
mod oracle;
// It finds them through /proc.
mod pages;
#[cfg(target_os = "linux")]
mod processes;
mod rollback;
mod settling;
mod tools;
