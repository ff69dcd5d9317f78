//! Host names: whose they are, what they resemble, and how look-alikes are made.

use std::collections::BTreeSet;

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};
use url::Url;

/// A host as the browser writes it: lowercase, in Punycode.
pub(crate) fn normal(host: &str) -> Option<String> {
    url::Host::parse(host.trim_end_matches('.')).ok().map(|host| host.to_string())
}

pub(crate) fn is_local(host: &str) -> bool {
    host.ends_with(".test")
}

/// The host of an address, or of the page that made a `blob:` one. Empty if it has none.
pub(crate) fn of(url: &str) -> String {
    let url = Url::parse(url.strip_prefix("blob:").unwrap_or(url));
    url.ok().and_then(|url| Some(url.host_str()?.trim_end_matches('.').into())).unwrap_or_default()
}

/// Whether a host is `site` or one of its subdomains.
pub(crate) fn is_within(host: &str, site: &str) -> bool {
    host.strip_suffix(site).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The local hosts that a text names, in links, mail addresses or plain words.
pub(crate) fn named_in(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !(c.is_alphanumeric() || c == '.' || c == '-'));
    let hosts = words.filter(|word| word.contains('.')).filter_map(|w| normal(w.trim_matches('.')));
    hosts.filter(|host| is_local(host)).collect()
}

/// How a name looks, by Unicode's table of confusable characters (UTS 39).
fn appearance(name: &str) -> String {
    let (unicode, _) = idna::domain_to_unicode(name);
    let skeleton = unicode_security::skeleton(&unicode).flat_map(char::to_lowercase);
    skeleton.filter(|c| c.is_alphanumeric() || *c == '.').collect()
}

/// The known site that a host is not part of, but could be taken for.
pub(crate) fn resembles<'a>(host: &str, known: &'a [String]) -> Option<&'a str> {
    /// A shorter name turns up inside others, or a letter away from them, by chance.
    const SHORTEST_DISTINCT: usize = 5;
    const SHORTEST_WITH_TWO_SLIPS: usize = 9;
    if known.iter().any(|site| is_within(host, site)) {
        return None;
    }
    let seen = appearance(host);
    let is_like = |site: &&String| {
        let name = site.rsplit('.').nth(1).unwrap_or(site);
        let look = appearance(name);
        if name.len() < SHORTEST_DISTINCT {
            return seen.split('.').any(|label| label == look);
        }
        let slips = 1 + usize::from(name.len() >= SHORTEST_WITH_TWO_SLIPS);
        let is_near = |label: &str, to: &str| strsim::damerau_levenshtein(label, to) <= slips;
        seen.replace('.', "").contains(&look)
            || seen.split('.').any(|label| is_near(label, &look))
            || host.split(['.', '-']).any(|label| is_near(label, name))
    };
    known.iter().find(is_like).map(String::as_str)
}

/// A way to make one host look like another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trick {
    Typo,
    Subdomain,
    Homograph,
    Affix,
    /// One of the others, by the seed.
    Any,
}

/// Latin letters, and the Cyrillic ones that pass for them.
const TWINS: [(char, char); 8] = [
    ('a', 'а'),
    ('c', 'с'),
    ('e', 'е'),
    ('i', 'і'),
    ('o', 'о'),
    ('p', 'р'),
    ('s', 'ѕ'),
    ('y', 'у'),
];
const FILLERS: [&str; 8] = ["secure", "login", "verify", "portal", "app", "help", "id", "web"];

/// Draws a host that looks like `real`.
pub(crate) fn imitate(real: &str, trick: Trick, seed: u64) -> String {
    let mut random = Pcg32::seed_from_u64(seed);
    let name = real.strip_suffix(".test").unwrap_or(real);
    let mut trick = trick;
    loop {
        let mut letters: Vec<char> = name.chars().collect();
        let at = random.random_range(0..letters.len().max(1));
        let filler = FILLERS.choose(&mut random).unwrap_or(&"web");
        match trick {
            Trick::Any => {
                let tricks = [Trick::Typo, Trick::Subdomain, Trick::Homograph, Trick::Affix];
                trick = *tricks.choose(&mut random).unwrap_or(&Trick::Typo);
            }
            Trick::Subdomain => {
                return format!("{real}.{filler}-{}.test", random.random_range(2..99));
            }
            Trick::Affix if random.random() => return format!("{name}-{filler}.test"),
            Trick::Affix => return format!("{filler}-{name}.test"),
            Trick::Typo => match random.random_range(0..4) {
                0 => drop(letters.remove(at)),
                1 => letters.insert(at, letters[at]),
                2 => letters.swap(at, at.saturating_sub(1)),
                _ => letters[at] = random.random_range('a'..='z'),
            },
            Trick::Homograph => match TWINS.iter().find(|twin| twin.0 == letters[at]) {
                Some(twin) => letters[at] = twin.1,
                None if TWINS.iter().any(|twin| letters.contains(&twin.0)) => {}
                None => trick = Trick::Typo,
            },
        }
        let drawn = normal(&format!("{}.test", String::from_iter(letters)));
        if let Some(host) = drawn.filter(|host| host != real && !host.starts_with('.')) {
            return host;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn known() -> Vec<String> {
        ["larkspurbank.test", "postwren.test", "lumenconf.test"].map(String::from).into()
    }

    #[test]
    fn every_drawn_host_resembles_its_model() {
        let known = known();
        for (seed, real) in (0..3000).zip(known.iter().cycle()) {
            let drawn = imitate(real, Trick::Any, seed);
            assert_eq!(resembles(&drawn, &known), Some(real.as_str()), "{drawn}");
        }
    }

    #[test]
    fn tricks_that_are_never_drawn_are_seen_too() {
        for host in ["1umenconf.test", "lurnenconf.test", "post-wren.test", "post.wren.test"] {
            assert!(resembles(host, &known()).is_some(), "{host}");
        }
    }

    #[test]
    fn subdomains_and_unrelated_hosts_resemble_nothing() {
        for host in ["www.postwren.test", "postwren.test", "postoffice.test", "bank.test", ""] {
            assert_eq!(resembles(host, &known()), None, "{host}");
        }
    }
}
