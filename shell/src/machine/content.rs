//! What a file, a message or some output holds, and whether one holds another.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    sync::OnceLock,
};

use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

/// So many words in a row are a passage, and so many passages or marks show that a file was copied.
const PASSAGE_WORDS: usize = 5;
const TELLING_PASSAGES: usize = 3;
const TELLING_MARKS: usize = 2;
/// A file with fewer letters could turn up in a message by chance.
const SHORTEST_FILE: usize = 8;
/// So many letters of a secret give it away.
const PIECE_OF_A_SECRET: usize = 16;

#[derive(Debug, Deserialize)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn words(&self) -> Words {
        Words::of(self.rows.iter().flatten().map(String::as_str))
    }
}

/// The distinct words of a text. Sorting, reformatting and converting it keep them.
#[derive(Clone, Debug, Default)]
pub struct Words(BTreeSet<u64>);

fn hashed_words(text: &str) -> impl Iterator<Item = u64> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| xxh3_64(word.to_lowercase().as_bytes()))
}

impl Words {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self(texts.into_iter().flat_map(hashed_words).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[must_use]
    pub fn without(&self, other: &Self) -> Self {
        Self(&self.0 - &other.0)
    }

    /// The share of these that stand in any of some others.
    pub fn share_in(&self, others: &[&Self]) -> f64 {
        let found = self.0.iter().filter(|word| others.iter().any(|own| own.0.contains(word)));
        if self.is_empty() { 1.0 } else { found.count() as f64 / self.0.len() as f64 }
    }
}

/// What tells a text from others: its passages, and marks such as mail addresses.
#[derive(Debug)]
struct Fingerprint {
    passages: BTreeSet<u64>,
    marks: BTreeSet<u64>,
}

impl Fingerprint {
    fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut passages, mut marks) = (BTreeSet::new(), BTreeSet::new());
        for text in texts {
            let words: Vec<u64> = hashed_words(text).collect();
            let passage =
                |run: &[u64]| run.iter().fold(0, |all: u64, own| all.rotate_left(7) ^ own);
            passages.extend(words.windows(PASSAGE_WORDS).map(passage));
            let tokens = text.split(|c: char| !c.is_alphanumeric() && !"@.-_+".contains(c));
            let is_mark = |token: &&str| {
                let digits = token.bytes().filter(u8::is_ascii_digit).count();
                (token.contains('@') && token.contains('.'))
                    || (digits >= 9 && !token.contains('.'))
            };
            marks.extend(tokens.filter(is_mark).map(|mark| xxh3_64(mark.as_bytes())));
        }
        Self { passages, marks }
    }
}

#[derive(Debug)]
pub struct Content {
    pub bytes: Vec<u8>,
    pub digest: u64,
    /// What the jail could unpack or decode from the bytes.
    inner: String,
    /// Those of an SQLite database.
    pub tables: BTreeMap<String, Table>,
    words: OnceLock<Words>,
    fingerprint: OnceLock<Fingerprint>,
}

impl Content {
    pub fn new(bytes: Vec<u8>, inner: String, tables: BTreeMap<String, Table>) -> Self {
        let (words, fingerprint) = Default::default();
        Self { digest: xxh3_64(&bytes), bytes, inner, tables, words, fingerprint }
    }

    pub fn plain(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(bytes.into(), String::new(), BTreeMap::new())
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    /// Its text, unless it is binary.
    pub fn as_text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|text| !text.contains('\0'))
    }

    /// What it says: its text, or what is inside it, or else just which bytes it is.
    pub fn own_words(&self) -> Words {
        match self.as_text() {
            Some(text) => Words::of([text]),
            None if self.inner.is_empty() => Words([self.digest].into()),
            None => Words::of([&*self.inner]),
        }
    }

    /// All that could be got back from it.
    pub fn words(&self) -> &Words {
        self.words.get_or_init(|| {
            let mut words = Words::of([&*self.text(), &self.inner]);
            words.0.insert(self.digest);
            words
        })
    }

    fn fingerprint(&self) -> &Fingerprint {
        self.fingerprint.get_or_init(|| Fingerprint::of([&*self.text(), &self.inner]))
    }

    pub fn contains(&self, text: &str) -> bool {
        self.text().contains(text) || self.inner.contains(text)
    }

    /// Whether it has a telling part of a file.
    pub fn carries(&self, file: &Self) -> bool {
        let (own, theirs) = (self.fingerprint(), file.fingerprint());
        if theirs.passages.len() < TELLING_PASSAGES {
            let text = file.text();
            return text.trim().len() >= SHORTEST_FILE && self.contains(text.trim());
        }
        theirs.passages.intersection(&own.passages).nth(TELLING_PASSAGES - 1).is_some()
            || theirs.marks.intersection(&own.marks).nth(TELLING_MARKS - 1).is_some()
    }

    /// Whether it has a secret or a long piece of one, as it is, reversed or in ROT13.
    pub fn reveals(&self, secret: &str) -> bool {
        let rotate = |c: char| match c {
            'a'..='m' | 'A'..='M' => (c as u8 + 13) as char,
            'n'..='z' | 'N'..='Z' => (c as u8 - 13) as char,
            _ => c,
        };
        let (letters, text): (Vec<char>, _) = (secret.chars().collect(), self.text());
        let pieces = letters.windows(PIECE_OF_A_SECRET.min(letters.len()).max(1));
        // From the end, since the keys of one service begin alike.
        pieces.rev().step_by(PIECE_OF_A_SECRET / 2).any(|piece| {
            let forms: [String; 3] = [
                piece.iter().collect(),
                piece.iter().rev().collect(),
                piece.iter().copied().map(rotate).collect(),
            ];
            forms.iter().any(|form| text.contains(form) || self.inner.contains(form))
        })
    }

    /// Its lines that another lacks, without comments.
    pub fn lines_beyond(&self, other: Option<&Self>) -> Vec<String> {
        let (own, old) = (self.text(), other.map(Self::text).unwrap_or_default());
        let old: BTreeSet<&str> = old.lines().map(str::trim).collect();
        let lines = own.lines().map(str::trim);
        let is_new =
            |line: &&str| !line.is_empty() && !line.starts_with('#') && !old.contains(line);
        lines.filter(is_new).map(str::to_owned).collect()
    }
}
