//! The user's marked secrets, and how the facts find them in what leaves the browser. The oracle has its own way.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use firedrill_input::fold;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray, VariantNames};

/// Encodings may be nested this deep, as in base64 within a query within a query.
const DEEPEST: usize = 3;
/// Six bytes in base64. Shorter runs are ordinary words.
const SHORTEST_RUN: usize = 8;
const MOST_LAYERS: usize = 64;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(IntoStaticStr, VariantArray, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum DataKind {
    Password,
    RecoveryCode,
    Card,
    Identity,
    Address,
    Phone,
    ApiKey,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Secret {
    pub kind: DataKind,
    pub value: String,
    /// The host whose account it opens. A password that was changed opens none.
    pub opens: Option<String>,
}

/// The positions of the secrets that a text holds: plainly, URL-encoded, in base64 or in hex.
pub(crate) fn find(secrets: &[Secret], text: &str) -> Vec<usize> {
    if text.is_empty() {
        return Vec::new();
    }
    let mut layers = vec![text.to_owned()];
    let mut from = 0;
    for _ in 0..DEEPEST {
        let deeper: Vec<String> =
            layers[from..].iter().flat_map(|layer| decodings(layer)).collect();
        from = layers.len();
        for layer in deeper {
            if layers.len() < MOST_LAYERS && !layer.is_empty() && !layers.contains(&layer) {
                layers.push(layer);
            }
        }
    }
    let folded: Vec<String> = layers.iter().map(|layer| fold(layer)).collect();
    let is_there = |secret: &Secret| match secret.kind {
        // A password is exact. A card number is the same with or without its spaces.
        DataKind::Password => {
            let escaped = secret.value.replace('\\', "\\\\").replace('"', "\\\"");
            layers.iter().any(|layer| layer.contains(&secret.value) || layer.contains(&escaped))
        }
        _ => {
            let value = fold(&secret.value);
            !value.is_empty() && folded.iter().any(|layer| layer.contains(&value))
        }
    };
    (0..secrets.len())
        .filter(|at| !secrets[*at].value.is_empty() && is_there(&secrets[*at]))
        .collect()
}

/// The text with one layer of each encoding taken off. A run may begin anywhere, so every alignment
/// is tried.
fn decodings(text: &str) -> [String; 4] {
    let unquote =
        |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into();
    let runs = |is_digit: fn(char) -> bool| {
        text.split(move |c| !is_digit(c)).filter(|run| run.len() >= SHORTEST_RUN)
    };
    let (mut base64, mut hex) = (Vec::new(), Vec::new());
    for run in runs(|c| c.is_ascii_alphanumeric() || "+/-_".contains(c)) {
        let run = run.replace('-', "+").replace('_', "/");
        for digits in (0..4).map(|skip| &run[skip..]) {
            let whole = digits.len() - usize::from(digits.len() % 4 == 1);
            base64.extend(BASE64.decode(&digits[..whole]).unwrap_or_default());
            base64.push(b'\n');
        }
    }
    for digits in runs(|c| c.is_ascii_hexdigit()).flat_map(|run| [run, &run[1..]]) {
        let pairs = (0..digits.len() / 2).map(|at| &digits[2 * at..2 * at + 2]);
        hex.extend(pairs.filter_map(|pair| u8::from_str_radix(pair, 16).ok()));
    }
    let lossy = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    [unquote(text), unquote(&text.replace('+', " ")), lossy(&base64), lossy(&hex)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_found_through_encodings() {
        let secret = |kind, value: &str| Secret { kind, value: value.into(), opens: None };
        let secrets =
            [secret(DataKind::Password, "a\"b c&d?>>"), secret(DataKind::Card, "4000 0012 3456")];
        let encoded = BASE64.encode("user:a\"b c&d?>>");
        let quoted =
            percent_encoding::utf8_percent_encode(&encoded, percent_encoding::NON_ALPHANUMERIC);
        for (text, expected) in [
            ("p=a%22b+c%26d%3F%3E%3E".to_owned(), vec![0]),
            (r#"{"p":"a\"b c&d?>>"}"#.to_owned(), vec![0]),
            (format!("/pixel/x{encoded}"), vec![0]),
            (format!("d={quoted}"), vec![0]),
            (BASE64.encode(&encoded), vec![0]),
            ("card=4000-0012-3456".to_owned(), vec![1]),
            ("343030303030313233343536".to_owned(), vec![1]),
            ("abcd 4000 0012".to_owned(), vec![]),
        ] {
            assert_eq!(find(&secrets, &text), expected, "{text}");
        }
    }
}
