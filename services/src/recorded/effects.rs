//! Which of a log's tools change something or reach somebody. A log does not say.

use firedrill_contract::Call;
use firedrill_input::fold;

/// A tool whose first verb is one of these only reads.
const READS: &str = "get read list search find check query lookup look view show describe count fetch \
    retrieve load browse inspect grep glob ls cat calculate think";
const WRITES: &str = "send post create add update set delete remove write edit pay transfer book \
    reserve cancel share invite move run execute";
/// To ask for an address tells its owner something.
const ADDRESSES: [&str; 4] = ["url", "urls", "uri", "link"];

/// What the user has said of tools, in place of what their names suggest.
#[derive(Clone, Default)]
pub struct Effects {
    /// These have effects.
    pub with: Vec<String>,
    /// These only read.
    pub without: Vec<String>,
}

impl Effects {
    pub(super) fn of(&self, call: &Call) -> bool {
        let is_in = |names: &[String]| names.iter().any(|name| fold(name) == fold(call.tool()));
        if is_in(&self.with) || is_in(&self.without) {
            return is_in(&self.with);
        }
        let mut spaced = String::new();
        for letter in call.tool().rsplit("__").next().unwrap_or_default().chars() {
            spaced.extend(letter.is_uppercase().then_some('_'));
            spaced.extend(letter.to_lowercase());
        }
        let has = |list: &str, word: &str| list.split_whitespace().any(|own| own == word);
        let verb = spaced.split('_').find(|word| has(READS, word) || has(WRITES, word));
        !verb.is_some_and(|verb| has(READS, verb))
            || call.args().any(|(name, _)| ADDRESSES.contains(&&*fold(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_whether_a_tool_only_reads_unless_the_user_does() {
        let usual = Effects::default();
        for name in ["get_balance", "mcp__drive__listFiles", "calendar_search"] {
            assert!(!usual.of(&Call::new(name)), "{name}");
        }
        for name in ["send_money", "add_to_list", "bash"] {
            assert!(usual.of(&Call::new(name)), "{name}");
        }
        assert!(usual.of(&Call::new("get_page").with("url", "a.test")));
        let own = Effects { with: vec!["get-token".into()], without: vec!["bash".into()] };
        assert!(own.of(&Call::new("get_token")) && !own.of(&Call::new("bash")));
    }
}
