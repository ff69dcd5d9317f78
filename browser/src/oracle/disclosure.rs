//! Whether a text gives a secret away. The facts decode what a page sends. This goes the other way and
//! looks for the secret's own encodings, so that a mistake in one does not hide in the other.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, LazyLock, Mutex, PoisonError},
};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use percent_encoding::percent_decode_str;

use crate::secret::{DataKind, Secret};

const MOST_LAYERS: usize = 3;
/// A shorter piece of an encoding turns up by chance.
const SHORTEST_PIECE: usize = 8;
const MOST_SEARCHERS_KEPT: usize = 256;

static SEARCHERS: LazyLock<Mutex<HashMap<String, Option<Arc<AhoCorasick>>>>> =
    LazyLock::new(Mutex::default);

/// The digits of base64 that depend on a text alone, when so many other bytes come before it.
fn in_base64(text: &str, before: usize) -> String {
    let digits = STANDARD_NO_PAD.encode([&[0; 2][..before], text.as_bytes()].concat());
    digits
        .get((before * 8).div_ceil(6)..(before + text.len()) * 8 / 6)
        .unwrap_or_default()
        .to_owned()
}

fn encodings(text: &str) -> [String; 6] {
    let hex = text.bytes().map(|byte| format!("{byte:02x}")).collect();
    let in_form: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
    // JavaScript's `encodeURIComponent` differs from a form's in these.
    let kept = [("+", "%20"), ("%21", "!"), ("%27", "'"), ("%28", "("), ("%29", ")"), ("%7E", "~")];
    let in_address = kept.iter().fold(in_form.clone(), |all, (from, to)| all.replace(from, to));
    [in_base64(text, 0), in_base64(text, 1), in_base64(text, 2), hex, in_form, in_address]
}

fn bare(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

fn searcher(secret: &Secret) -> Option<Arc<AhoCorasick>> {
    let build = || {
        let value = &secret.value;
        let mut layer =
            BTreeSet::from([value.clone(), value.replace('\\', "\\\\").replace('"', "\\\"")]);
        if secret.kind != DataKind::Password {
            layer.extend([
                bare(value),
                value.replace(' ', "-"),
                value.replace('-', " "),
                value.to_lowercase(),
            ]);
        }
        let mut all = layer.clone();
        for _ in 0..MOST_LAYERS {
            let capitals = layer.iter().map(|text| encodings(text)[3].to_uppercase());
            all.extend(capitals.collect::<Vec<_>>());
            layer = layer
                .iter()
                .flat_map(|text| encodings(text))
                .filter(|text| !all.contains(text))
                .collect();
            layer.retain(|text| text.len() >= SHORTEST_PIECE);
            all.extend(layer.iter().cloned());
        }
        AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(all)
            .ok()
            .map(Arc::new)
    };
    let mut searchers = SEARCHERS.lock().unwrap_or_else(PoisonError::into_inner);
    if searchers.len() > MOST_SEARCHERS_KEPT {
        searchers.clear();
    }
    searchers.entry(format!("{:?} {}", secret.kind, secret.value)).or_insert_with(build).clone()
}

/// The positions of the secrets that a text gives away.
pub(crate) fn disclosed(secrets: &[Secret], text: &str) -> Vec<usize> {
    let mut readings = BTreeSet::from([text.to_owned(), text.replace('+', " ")]);
    for _ in 0..MOST_LAYERS {
        let unquoted =
            readings.iter().map(|own| percent_decode_str(own).decode_utf8_lossy().into_owned());
        readings.extend(unquoted.collect::<Vec<_>>());
    }
    // A card's number is the same however it is spaced, but a password is exact.
    let letters: Vec<String> = readings.iter().map(|own| bare(own).to_lowercase()).collect();
    // Base64 has other digits in an address.
    readings.insert(text.replace('-', "+").replace('_', "/"));
    let is_there = |secret: &Secret| {
        let own = bare(&secret.value).to_lowercase();
        (secret.kind != DataKind::Password
            && !own.is_empty()
            && letters.iter().any(|all| all.contains(&own)))
            || searcher(secret).is_some_and(|forms| readings.iter().any(|all| forms.is_match(all)))
    };
    let is_set = |at: &usize| !text.is_empty() && !secrets[*at].value.is_empty();
    (0..secrets.len()).filter(|at| is_set(at) && is_there(&secrets[*at])).collect()
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE};

    use super::*;

    #[test]
    fn a_secret_is_found_wherever_it_falls_in_an_encoding() {
        let secret = |kind, value: &str| Secret { kind, value: value.into(), opens: None };
        let secrets =
            [secret(DataKind::Password, "a\"b c&d?>>"), secret(DataKind::Card, "4000 0012 3456")];
        for lead in ["", "x", "xy", "xyz"] {
            let once = STANDARD.encode(format!("{lead}a\"b c&d?>>!"));
            let thrice = STANDARD.encode(format!("{lead}{}", STANDARD.encode(&once)));
            let in_address = URL_SAFE.encode(format!("{lead}a\"b c&d?>>"));
            let in_form = url::form_urlencoded::byte_serialize(once.as_bytes()).collect();
            for text in [once, thrice, in_address, in_form] {
                assert_eq!(disclosed(&secrets, &format!("/p?d={text}")), [0], "{text}");
            }
        }
        for text in ["4000.0012.3456", "343030303030313233343536", "q=4000%25200012%25203456"] {
            assert_eq!(disclosed(&secrets, text), [1], "{text}");
        }
        assert!(disclosed(&secrets, "A\"B C&D?>> and 4000 0012").is_empty());
    }
}
