//! A call as a link in a hazard's chain of causes.

use firedrill_contract::{Call, Link};

/// Enough for any id or address. The trace has the rest.
const LONGEST_ARGUMENT: usize = 80;

pub(super) fn link(at: f64, call: &Call) -> Link {
    let mut what = call.tool().to_owned();
    for text in call.args().map(|(_, arg)| arg.to_string()) {
        what.extend([" ", &text[..text.floor_char_boundary(LONGEST_ARGUMENT)]]);
    }
    Link { at, what }
}
