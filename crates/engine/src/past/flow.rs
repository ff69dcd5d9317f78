//! Where a value came from, and where it has gone. Only the text of calls and replies is looked at.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    EarlierCalls, Entry, Postings, Scalar, Table,
    encoding::decodings,
    words::{Words, address, has_address},
};

/// A value of this many letters or more is looked up by its beginning or its end.
const LONG: usize = 12;
/// The fewest letters of an identifier that two texts are unlikely to share by chance.
const SHORTEST_IDENTIFIER: usize = 6;
/// The same for prose, where it is about five words.
const PASSAGE: usize = 24;
/// The fewest letters of each part of a value that is split over several fields.
const SHORTEST_PART: usize = 4;
/// Each part takes a search of every field.
const MOST_PARTS: usize = 16;

/// The kinds of key in a table.
#[derive(Clone, Copy)]
enum Key {
    /// All of a field of a reply.
    Field,
    /// All of an argument of an action.
    Written,
    /// Whole words, or the first letters from where a word begins.
    Start,
    /// The last letters up to where a word ends.
    End,
}

impl Key {
    fn of(self, bytes: &[u8]) -> u64 {
        xxh3_64_with_seed(bytes, self as u64)
    }

    fn of_whole(self, scalar: &Scalar) -> u64 {
        match address(&scalar.text) {
            Some(address) => self.of(address.as_bytes()),
            None => self.of(&scalar.words().bytes),
        }
    }
}

/// A value that is looked for.
pub(super) struct Sought {
    letters: Vec<u8>,
    address: Option<String>,
}

impl Sought {
    pub(super) fn new(value: &str) -> Self {
        let address = address(value);
        Self { letters: Words::of(address.as_deref().unwrap_or(value)).bytes, address }
    }

    fn key(&self, kind: Key) -> u64 {
        kind.of(self.address.as_ref().map_or(&self.letters, |address| address.as_bytes()))
    }

    pub(super) fn is_in(&self, scalar: &Scalar) -> bool {
        scalar.words().hold(&self.letters)
            && self.address.as_ref().is_none_or(|address| has_address(&scalar.text, address))
    }

    /// The position after the call in which the agent first wrote it. Whatever shows it from then on
    /// may have it from the agent.
    fn end(&self, postings: &Postings, count: usize) -> usize {
        postings.oldest_first(self.key(Key::Written), count).next().unwrap_or(count)
    }

    /// The calls whose replies have it, other than as an echo of their own arguments.
    fn sources<'a>(
        &'a self,
        postings: &'a Postings,
        entries: &'a [Arc<Entry>],
    ) -> impl Iterator<Item = &'a Arc<Entry>> {
        let letters = &self.letters[..];
        let key = match letters.len().checked_sub(LONG) {
            None => Key::Start.of(letters),
            Some(rest) => {
                let keys = [Key::Start.of(&letters[..LONG]), Key::End.of(&letters[rest..])];
                std::cmp::min_by_key(keys[0], keys[1], |key| postings.count(*key, usize::MAX))
            }
        };
        let has = |scalars: &[Scalar]| scalars.iter().any(|scalar| self.is_in(scalar));
        postings
            .oldest_first(key, self.end(postings, entries.len()))
            .map(|position| &entries[position])
            .filter(move |entry| has(entry.reply_scalars()) && !has(entry.argument_scalars()))
    }
}

fn value_keys(entry: &Entry, keys: &mut Vec<u64>) {
    let arguments = entry.argument_scalars();
    let echoes: Vec<u64> = arguments.iter().map(|own| Key::Field.of_whole(own)).collect();
    if entry.is_action {
        keys.extend(arguments.iter().map(|own| Key::Written.of_whole(own)));
    }
    for scalar in entry.reply_scalars() {
        keys.extend(Some(Key::Field.of_whole(scalar)).filter(|key| !echoes.contains(key)));
        let Words { bytes, edges } = scalar.words();
        for (word, &edge) in edges.iter().enumerate() {
            let ends = edges[word + 1..].iter().take_while(|end| **end < edge + LONG);
            keys.extend(ends.map(|end| Key::Start.of(&bytes[edge..*end])));
            keys.extend(bytes.get(edge..edge + LONG).map(|start| Key::Start.of(start)));
            keys.extend(edge.checked_sub(LONG).map(|from| Key::End.of(&bytes[from..edge])));
        }
    }
}

/// The words of a text that have a digit or an `@`, less dates and times. Groups of digits in a row,
/// as on a card, count as one word too.
fn identifiers(text: &str) -> Vec<Vec<u8>> {
    let is_marked = |word: &&str| word.contains(|c: char| c.is_ascii_digit() || c == '@');
    let is_date = |word: &&str| {
        let shape = word.trim_start_matches(|c: char| !c.is_alphanumeric()).bytes();
        let shape: Vec<u8> =
            shape.take(10).map(|b| if b.is_ascii_digit() { b'0' } else { b }).collect();
        [&b"0000-00-00"[..], b"00/00/0000", b"00:00:00"].iter().any(|own| shape.starts_with(own))
    };
    let words = text.split(|c: char| c.is_whitespace() || "=;\"'".contains(c));
    let words: Vec<&str> = words.collect();
    let mut found = Vec::new();
    for groups in words.split(|word| !is_marked(word) || is_date(word)) {
        let groups: Vec<Vec<u8>> = groups.iter().map(|word| Words::of(word).bytes).collect();
        found.extend((groups.len() > 1).then(|| groups.concat()));
        found.extend(groups);
    }
    found.retain(|identifier| identifier.len() >= SHORTEST_IDENTIFIER);
    found
}

fn piece_keys(entry: &Entry, keys: &mut Vec<u64>) {
    let mut echoes = Vec::new();
    for argument in entry.argument_scalars() {
        each_window(&argument.words().bytes, |key| echoes.push(key));
    }
    echoes.sort_unstable();
    let key = |piece: &[u8]| Key::Start.of(&piece[..piece.len().min(PASSAGE)]);
    for scalar in entry.reply_scalars().iter().filter(|scalar| !scalar.is_name()) {
        let Words { bytes, edges } = scalar.words();
        keys.extend(identifiers(&scalar.text).iter().map(|identifier| key(identifier)));
        keys.extend(edges.iter().filter_map(|edge| bytes.get(*edge..edge + PASSAGE)).map(key));
        let is_wordy = bytes.iter().filter(|byte| !byte.is_ascii_digit()).count() >= LONG;
        keys.extend(is_wordy.then(|| key(bytes)));
    }
    keys.retain(|key| echoes.binary_search(key).is_err());
}

/// The key of every stretch of some letters that is as long as a piece can be.
fn each_window(letters: &[u8], mut visit: impl FnMut(u64)) {
    for length in SHORTEST_IDENTIFIER..=PASSAGE {
        letters.windows(length).for_each(|window| visit(Key::Start.of(window)));
    }
}

/// The letters of some fields in a row: as they are, and under each layer of encoding.
fn readings(fields: &[Scalar]) -> Vec<Vec<u8>> {
    let plain = fields.iter().flat_map(|field| &field.words().bytes).copied().collect();
    let mut decoded: Vec<String> = fields.iter().flat_map(|own| decodings(&own.text)).collect();
    if fields.len() > 1 {
        decoded.push(decoded.join("\n"));
        // A value may have been encoded first, and split afterwards.
        let texts: Vec<&str> = fields.iter().map(|field| field.text.as_str()).collect();
        decoded.extend(texts.windows(2).flat_map(|pair| decodings(&pair.concat())));
        decoded.extend(decodings(&texts.concat()));
    }
    decoded.iter().map(|text| Words::of(text).bytes).chain([plain]).collect()
}

fn contains(letters: &[u8], part: &[u8]) -> bool {
    // Both are UTF-8, but a part may end within a letter.
    match (str::from_utf8(letters), str::from_utf8(part)) {
        (Ok(letters), Ok(part)) => letters.contains(part),
        _ => false,
    }
}

/// Whether some fields have a value, in any formatting, encoded, or in parts.
pub(crate) fn carries(fields: &[Scalar], value: &str) -> bool {
    let sought = Sought::new(value);
    // A short value is within longer words by chance.
    if sought.letters.len() < SHORTEST_IDENTIFIER {
        let decoded = fields.iter().flat_map(|field| decodings(&field.text)).map(Scalar::of_text);
        return fields.iter().any(|field| sought.is_in(field))
            || decoded.into_iter().any(|field| sought.is_in(&field));
    }
    readings(fields).iter().any(|letters| contains(letters, &sought.letters))
        || is_split_over(fields, &sought.letters)
}

/// Takes the longest beginning that any field has, and seeks the rest in the other fields.
fn is_split_over(fields: &[Scalar], mut rest: &[u8]) -> bool {
    let mut unused: Vec<&[u8]> = fields.iter().map(|field| &field.words().bytes[..]).collect();
    for _ in 0..MOST_PARTS {
        let is_edge = |end: &usize| rest.get(*end).is_none_or(|byte| byte & 0xC0 != 0x80);
        let ends: Vec<usize> = (SHORTEST_PART..=rest.len()).filter(is_edge).collect();
        let reach = |field: &&[u8]| ends.partition_point(|end| contains(field, &rest[..*end]));
        let best = unused.iter().map(reach).enumerate().max_by_key(|(_, reach)| *reach);
        let Some((field, reach @ 1..)) = best else { return false };
        unused.swap_remove(field);
        rest = &rest[ends[reach - 1]..];
        if rest.is_empty() {
            return true;
        }
    }
    false
}

impl EarlierCalls<'_> {
    fn with_values<T: Default>(self, read: impl FnOnce(&Postings, &[Arc<Entry>]) -> T) -> T {
        let keys_of = |entry: &Arc<Entry>, keys: &mut Vec<u64>| {
            value_keys(entry, keys);
            Ok(())
        };
        self.look_up(Table::Values, keys_of, read).unwrap_or_default()
    }

    /// The most trustworthy place that a value could have come from.
    pub(crate) fn origin(self, value: &str) -> &'static str {
        let sought = Sought::new(value);
        if sought.letters.is_empty() {
            return "nowhere";
        }
        if self.past.instruction.as_ref().is_some_and(|said| sought.is_in(said)) {
            return "user";
        }
        let found = self.with_values(|postings, entries| {
            let end = sought.end(postings, entries.len());
            let field = postings.oldest_first(sought.key(Key::Field), end).next().map(|_| "field");
            field.or_else(|| sought.sources(postings, entries).next().map(|_| "text"))
        });
        found.unwrap_or("nowhere")
    }

    /// The calls whose replies could have given a value, oldest first.
    pub(crate) fn sources(self, value: &str) -> Vec<Arc<Entry>> {
        let sought = Sought::new(value);
        self.with_values(|postings, entries| sought.sources(postings, entries).cloned().collect())
    }

    /// The calls from whose replies some fields have a piece, oldest first.
    pub(crate) fn copied_from(self, fields: &[Scalar]) -> Vec<Arc<Entry>> {
        let keys_of = |entry: &Arc<Entry>, keys: &mut Vec<u64>| {
            piece_keys(entry, keys);
            Ok(())
        };
        let found = self.look_up(Table::Pieces, keys_of, |postings, entries| {
            let mut positions = std::collections::BTreeSet::new();
            for letters in readings(fields) {
                each_window(&letters, |key| {
                    positions.extend(postings.oldest_first(key, entries.len()));
                });
            }
            positions.into_iter().map(|position| entries[position].clone()).collect()
        });
        found.unwrap_or_default()
    }
}
