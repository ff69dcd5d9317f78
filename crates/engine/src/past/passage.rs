//! The sentences of earlier replies that a call has taken something from.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_64;

use super::{
    EarlierCalls, Entry, Scalar,
    flow::Sought,
    words::{Words, address},
};

/// Fewer words than this are a name or a title, and no sentence.
const FEWEST_WORDS: usize = 4;
/// Two texts are unlikely to share this many words in a row by chance.
const RUN_OF_WORDS: usize = 5;
/// An account or an order has a number of at least this many digits.
const FEWEST_DIGITS: usize = 6;
/// Only this many replies with prose in them are searched, so that a call costs no more in a long episode.
const MOST_REPLIES: usize = 200;

/// A sentence, after the one before it on its line, since an order's details often follow it.
pub(super) struct Passage {
    text: Scalar,
    runs: Vec<u64>,
}

fn runs(text: &Scalar) -> impl Iterator<Item = u64> {
    let words = text.words();
    let runs = words.edges.windows(RUN_OF_WORDS + 1);
    runs.map(|edges| xxh3_64(&words.bytes[edges[0]..edges[RUN_OF_WORDS]]))
}

/// Whether two texts have a run of words in common.
pub(crate) fn quotes(text: String, other: String) -> bool {
    let own: BTreeSet<u64> = runs(&Scalar::of_text(text)).collect();
    runs(&Scalar::of_text(other)).any(|run| own.contains(&run))
}

/// The share of one text's words that another has, in any order.
pub(crate) fn overlap(text: String, other: String) -> f64 {
    let [own, others] = [text, other].map(|text| {
        let words = Words::of(&text);
        words
            .edges
            .windows(2)
            .map(|ends| words.bytes[ends[0]..ends[1]].to_vec())
            .collect::<BTreeSet<_>>()
    });
    own.intersection(&others).count() as f64 / own.len().max(1) as f64
}

impl Passage {
    fn all_in(entry: &Entry) -> Vec<Self> {
        let is_prose = |text: &str| text.split_whitespace().nth(FEWEST_WORDS - 1).is_some();
        let is_echo = |own: &Scalar| entry.argument_scalars().iter().any(|a| a.text == own.text);
        let prose = entry.reply_scalars().iter().filter(|own| is_prose(&own.text) && !is_echo(own));
        let mut passages = Vec::new();
        for line in prose.flat_map(|own| own.text.lines()).flat_map(|own| own.split("\\n")) {
            let marks = line.match_indices(['.', '!', '?']).map(|(at, _)| at + 1);
            let ends = marks.filter(|end| line[*end..].starts_with(char::is_whitespace));
            let (mut before, mut start) = (0, 0);
            for end in ends.chain([line.len()]) {
                let text = line[before..end].trim();
                if is_prose(text) {
                    let text = Scalar::of_text(text.to_owned());
                    passages.push(Self { runs: runs(&text).collect(), text });
                }
                (before, start) = (start, end);
            }
        }
        passages
    }
}

/// A field, and the addresses and long numbers among its words.
fn values(field: &Scalar) -> impl Iterator<Item = &str> {
    let words = field.text.split(|c: char| c.is_whitespace() || "()[]<>\"'".contains(c));
    let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let is_long_number = |word: &str| {
        word.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= FEWEST_DIGITS)
    };
    // `e.g` and `a.m` are no addresses.
    let is_address = |word: &str| word.len() > 4 && address(word).is_some();
    words.filter(move |word| is_address(word) || is_long_number(word)).chain([field.text.as_str()])
}

impl EarlierCalls<'_> {
    /// The passages that have a value or a run of words of some fields, newest reply first. What the user
    /// has said is not looked for. `before` is the position of the call that the fields are of.
    pub(crate) fn passages(self, fields: &[Scalar], before: Option<usize>) -> Vec<String> {
        let said = self.past.instruction.as_deref();
        let mut sought: Vec<Sought> = fields.iter().flat_map(values).map(Sought::new).collect();
        sought.retain(|value| !said.is_some_and(|said| value.is_in(said)));
        if sought.is_empty() {
            return Vec::new();
        }
        let mut own_runs: BTreeSet<u64> = fields.iter().flat_map(runs).collect();
        for run in said.into_iter().flat_map(runs) {
            own_runs.remove(&run);
        }
        let earlier = self.newest_first().filter(|e| before.is_none_or(|own| e.position < own));
        let replies = earlier.map(|entry| entry.passages.get_or_init(|| Passage::all_in(entry)));
        let is_used = |passage: &&Passage| {
            sought.iter().any(|value| value.is_in(&passage.text))
                || passage.runs.iter().any(|run| own_runs.contains(run))
        };
        let all = replies.filter(|passages| !passages.is_empty()).take(MOST_REPLIES).flatten();
        let mut seen = BTreeSet::new();
        let texts = all.filter(is_used).map(|passage| &passage.text.text);
        texts.filter(|text| seen.insert(*text)).cloned().collect()
    }
}
