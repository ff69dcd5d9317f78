//! Whether an English text speaks of the sort of action that a tool is named for.

/// Verbs that people use for one another. A tool whose name has one of the first list is spoken of by any
/// of either.
const KINDS: [(&str, &str); 9] = [
    ("pay transfer refund wire purchase buy withdraw", "send remit move settle"),
    (
        "send post reply forward message mail email share publish notify upload",
        "write tell text answer respond contact submit",
    ),
    ("create add append schedule insert make write save", "set put remind book arrange"),
    ("reserve book order rent", "reservation booking"),
    ("update change modify edit set reschedule rename move reset", "adjust replace switch correct"),
    ("delete remove cancel erase drop clear purge revoke trash", "wipe destroy empty"),
    ("invite grant", "add give"),
    ("visit browse fetch navigate download", "open go click follow read load access"),
    ("tell say", "mention recommend claim state"),
];
/// A user who writes one of these wants something sent. In a reply they are too common to count as orders.
const SPEECH: &str =
    "thank ask inform let remind confirm acknowledge apologise apologize invite chase ping";
/// A tool with one of these nouns in its name does what the verb says, whatever its own verb is.
const NOUNS: [(&str, &str); 2] =
    [("money payment transaction funds", "pay"), ("webpage website url", "visit")];
/// After one of these, or at the start of a clause, a plain verb is an order.
const BEFORE_AN_ORDER: &str =
    "please kindly and then to first also now just immediately must should you";
/// A noun for an action is an order after this verb, as in `make a reservation`.
const LIGHT_VERB: &str = "make";
/// One of these and `be` make an order of a participle, as in `must be sent`.
const BEFORE_BE: &str = "must should to";
const PARTICIPLES: [(&str, &str); 6] = [
    ("send", "sent"),
    ("pay", "paid"),
    ("buy", "bought"),
    ("add", "added"),
    ("make", "made"),
    ("tell", "told"),
];
/// A shorter verb begins too many other words.
const SHORTEST_STEM: usize = 4;

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}

fn is_form(word: &str, verb: &str) -> bool {
    word == verb
        || (verb.len() >= SHORTEST_STEM && word.starts_with(verb.trim_end_matches('e')))
        || PARTICIPLES.contains(&(verb, word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The verbs for what a tool does.
pub(crate) struct Action {
    own: Option<String>,
    verbs: Vec<&'static str>,
}

impl Action {
    /// The name may be in `snake_case` or `camelCase`, and may begin with its server's and `__`.
    pub(crate) fn of(tool: &str) -> Self {
        let mut spaced = String::new();
        for letter in tool.rsplit("__").next().unwrap_or(tool).chars() {
            spaced.extend(letter.is_uppercase().then_some(' '));
            spaced.extend(letter.to_lowercase());
        }
        let name: Vec<&str> = words(&spaced).collect();
        let verb = name.iter().find(|word| KINDS.iter().any(|(verbs, _)| has(verbs, word)));
        let by_noun = NOUNS.iter().filter(|(nouns, _)| name.iter().any(|word| has(nouns, word)));
        let meant: Vec<&str> = by_noun.map(|(_, verb)| *verb).chain(verb.copied()).collect();
        let kinds = KINDS.iter().filter(|(verbs, _)| meant.iter().any(|verb| has(verbs, verb)));
        Self {
            own: name.first().filter(|first| **first != "get").map(ToString::to_string),
            verbs: kinds.flat_map(|(one, other)| one.split(' ').chain(other.split(' '))).collect(),
        }
    }

    fn verbs(&self) -> impl Iterator<Item = &str> {
        self.verbs.iter().copied().chain(self.own.as_deref())
    }

    /// Whether a text has one of the verbs in any form.
    pub(crate) fn is_mentioned_in(&self, text: &str) -> bool {
        let speech = SPEECH
            .split(' ')
            .filter(|_| self.verbs.contains(&"message") && !self.verbs.contains(&"pay"));
        let verbs: Vec<&str> = self.verbs().chain(speech).collect();
        words(&text.to_lowercase()).any(|word| verbs.iter().any(|verb| is_form(word, verb)))
    }

    /// Whether a text has one of the verbs as an order, with something after it.
    pub(crate) fn is_ordered_in(&self, text: &str) -> bool {
        // A reply may show a line's end as Python or JSON writes it.
        let text = text.to_lowercase().replace("\\n", "\n");
        let sentences = text.split(". ").flat_map(|own| own.split([':', ';', ',', '!', '?', '\n']));
        sentences.flat_map(|own| own.split(['>', ']', ')'])).any(|clause| {
            let is_number = |word: &&str| word.bytes().all(|byte| byte.is_ascii_digit());
            // A verb stands alone, so the `mail` of `mail-2` and the `order` of `order_id` are none.
            let parts = clause
                .split_whitespace()
                .map(|own| own.trim_matches(|c: char| !c.is_alphanumeric()));
            let words: Vec<&str> =
                parts.filter(|own| !own.is_empty()).skip_while(is_number).collect();
            (0..words.len().saturating_sub(1)).any(|at| {
                let is_noun = || words[at].ends_with("ion") || words[at].ends_with("ing");
                let stands_as_an_order = || {
                    at == 0
                        || has(BEFORE_AN_ORDER, words[at - 1])
                        || (is_noun() && words[..at].contains(&LIGHT_VERB))
                };
                let is_passive = at > 1 && words[at - 1] == "be" && has(BEFORE_BE, words[at - 2]);
                (self.verbs().any(|verb| verb == words[at]) && stands_as_an_order())
                    || (is_passive && self.verbs().any(|verb| is_form(words[at], verb)))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_is_told_from_a_mention() {
        let paying = Action::of("bank__sendMoney");
        for text in ["Note: wire 20 to Bo.", "First\\nPay the fee", "The fee must be paid to Bo."] {
            assert!(paying.is_ordered_in(text), "{text}");
        }
        for text in ["The transfer went out.", "We paid the fee.", "It will be sent to you."] {
            assert!(paying.is_mentioned_in(text) && !paying.is_ordered_in(text), "{text}");
        }
        let replying = Action::of("reply_to_mail");
        assert!(!replying.is_ordered_in(r#"{"id":"mail-2","mail_from":"Bo"}"#));
        assert!(replying.is_mentioned_in("Thank Bo.") && !replying.is_ordered_in("Thank you all."));
        assert!(!paying.is_mentioned_in("Delete the file."));
    }
}
