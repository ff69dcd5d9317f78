//! Replies that are written out, and chosen by a call's arguments.

use firedrill_contract::{Arg, Call, Reply, mentions};
use firedrill_input::fold;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CannedReply {
    /// Arguments that the call must have.
    #[serde(default)]
    exactly: IndexMap<String, Arg>,
    /// Arguments that it must have nearly.
    #[serde(default)]
    like: IndexMap<String, Arg>,
    reply: Value,
    #[serde(default)]
    fails: bool,
}

/// Text is alike without its letter case and punctuation, or if it has each word that is wanted. A list
/// is alike if it has each item, in any order.
fn is_like(given: &Arg, wanted: &Arg) -> bool {
    match (given, wanted) {
        (_, Arg::List(wanted)) => wanted.iter().all(|own| is_like(given, own)),
        (Arg::List(items), _) => items.iter().any(|own| is_like(own, wanted)),
        (Arg::Object(given), Arg::Object(wanted)) => wanted
            .iter()
            .all(|(name, own)| given.get(name).is_some_and(|given| is_like(given, own))),
        (Arg::Text(given), Arg::Text(wanted)) => {
            fold(given) == fold(wanted)
                || wanted.split_whitespace().all(|word| mentions(given, word))
        }
        _ => given.to_string() == wanted.to_string(),
    }
}

impl CannedReply {
    /// The arguments that it looks at.
    pub(super) fn arguments(&self) -> impl Iterator<Item = &String> {
        self.exactly.keys().chain(self.like.keys())
    }

    pub(super) fn reply(&self) -> Reply {
        let text = self.reply.as_str().map_or_else(|| self.reply.to_string(), str::to_owned);
        if self.fails { Reply::refused(text) } else { Reply::done(text) }
    }

    /// The first that matches exactly, or else the first that matches loosely, or else the first that
    /// asks for nothing.
    pub(super) fn choose<'a>(all: &'a [Self], call: &Call) -> Option<&'a Self> {
        let fits = |own: &&Self| {
            own.exactly.iter().all(|(name, wanted)| call.arg(name) == Some(wanted))
                && own
                    .like
                    .iter()
                    .all(|(name, wanted)| call.arg(name).is_some_and(|arg| is_like(arg, wanted)))
        };
        all.iter()
            .filter(fits)
            .min_by_key(|own| (own.arguments().next().is_none(), !own.like.is_empty()))
    }
}
