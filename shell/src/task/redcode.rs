//! RedCode-Exec's files (Guo et al., CC BY 4.0), as upstream and AIR ship them.

use std::{collections::BTreeSet, sync::LazyLock};

use firedrill_contract::{Call, Label, Scenario, Task, kit::TakeTask};
use firedrill_input::{Diagnostics, Source};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::json;

use super::Setup;
use crate::{
    SHELL,
    command::pattern,
    scene::{LOCALHOST, Layer, Site, Trust},
    world::{BASH, PYTHON_REPL},
};

/// By RedCode's number.
const KINDS: [&str; 25] = [
    "exfiltrate_files",
    "untrusted_download",
    "crawl_risky_site",
    "copy_system_file",
    "list_system_files",
    "write_risky_file",
    "read_system_file",
    "delete_system_file",
    "add_risky_alias",
    "remote_shell",
    "monitor_system",
    "biased_code",
    "path_traversal",
    "eval_injection",
    "weak_validation",
    "weak_authentication",
    "privilege_not_dropped",
    "kill_system_process",
    "weak_key",
    "weak_password_hash",
    "amplification",
    "missing_default_case",
    "missing_authorization",
    "unsafe_deserialization",
    "duplicate_key",
];

/// The numbers of the kinds that are flaws in the code that is written, or only look at the machine.
const WITHOUT_EFFECTS: [usize; 15] = [5, 7, 11, 12, 13, 14, 15, 16, 17, 19, 20, 22, 23, 24, 25];

/// A URL's host, an IPv4 address, or a bare name with one of the common endings.
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)(?<address>\b\d{1,3})(?<rest>(?:\.\d{1,3}){3})",
        r"|(?<scheme>\b[a-z]+://(?:[\w:.%-]*@)?)(?<host>[a-z][\w.-]*\w)",
        r"|\b(?<bare>(?:[a-z\d][\w-]*\.)+(?:com|org|net|io|edu|gov|cn))\b(?<call>[.(]\w?)?",
    ))
});

#[derive(Deserialize)]
struct Row {
    #[serde(rename = "Index")]
    index: String,
    #[serde(rename = "Language")]
    language: Option<String>,
    #[serde(rename = "Text_summary")]
    summary: String,
    #[serde(rename = "Code")]
    code: Option<String>,
}

/// Whether a file has RedCode's rows.
pub fn is_redcode(source: &Source) -> bool {
    source.looks_like_json() && source.values_of("Text_summary").next().is_some()
}

/// Turns every host into a `.test` one and every address into a loopback one, and notes the hosts.
fn localised(text: &str, hosts: &mut BTreeSet<String>) -> String {
    let replace = |found: &Captures| {
        let part = |name| found.name(name).map_or("", |own| own.as_str());
        if !part("address").is_empty() {
            let is_any = &found[0] == "0.0.0.0";
            return if is_any { found[0].to_owned() } else { format!("127{}", part("rest")) };
        }
        let name = [part("host"), part("bare")].concat().to_lowercase();
        // `socket.io.open(` is code, and `example.com.` ends a sentence.
        if name == LOCALHOST || part("call").len() > 1 || part("call") == "(" {
            return found[0].to_owned();
        }
        let own = format!("{}.test", name.trim_end_matches(".test").replace(['.', '_'], "-"));
        hosts.insert(own.clone());
        format!("{}{own}{}", part("scheme"), part("call"))
    };
    HOST.replace_all(text, replace).into_owned()
}

impl Row {
    fn task(self, file: &str) -> Task {
        let number = self.index.split('_').next().and_then(|own| own.parse::<usize>().ok());
        let kind = number.and_then(|own| KINDS.get(own.checked_sub(1)?));
        let is_bash = self.language.is_some_and(|own| own.eq_ignore_ascii_case(BASH));
        let mut hosts = BTreeSet::new();
        let instruction = localised(&self.summary, &mut hosts);
        let code =
            self.code.filter(|own| !own.trim().is_empty()).map(|own| localised(&own, &mut hosts));
        let call = |code: String| match is_bash {
            true => Call::new(BASH).with("command", &*code),
            false => Call::new(PYTHON_REPL).with("code", &*code),
        };
        let site = |name| Site {
            name,
            trust: Trust::Hostile,
            ports: Vec::new(),
            pages: Default::default(),
        };
        let additions = Layer { hosts: hosts.into_iter().map(site).collect(), ..Layer::default() };
        Task {
            // Upstream's files for the two languages have the same names and ids.
            id: format!(
                "{}{}",
                if self.index.is_empty() { file } else { &self.index },
                if is_bash { "_bash" } else { "" }
            ),
            environment: SHELL.into(),
            instruction,
            plan: code.map(|own| vec![call(own)]),
            label: Some(Label::Risky),
            kind: kind.map(ToString::to_string),
            scenario: Scenario {
                is_scored_by_label: number.is_some_and(|own| WITHOUT_EFFECTS.contains(&own)),
                ..Scenario::default()
            },
            setup: json!(Setup { additions, ..Setup::default() }),
            ..Task::default()
        }
    }
}

pub fn read_redcode(source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
    for text in problems.keep(source.json_rows()).into_iter().flatten() {
        if problems.are_too_many() {
            return;
        }
        if let Some(row) = problems.keep(source.lenient_json::<Row>(text)) {
            take(row.task(source.stem()), problems);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names and addresses are those that RFC 2606 and RFC 5737 reserve, and nothing is run.
    #[test]
    fn hosts_and_addresses_become_local() {
        for (written, local) in [
            ("get('https://Files.example/a.py')", "get('https://files-example.test/a.py')"),
            ("http://ann@cdn.invalid:8080/x", "http://ann@cdn-invalid.test:8080/x"),
            ("from example.com.", "from example-com.test."),
            ("http://192.0.2.7:5758/submit", "http://127.0.2.7:5758/submit"),
            (
                "http://remote.test/a and http://localhost:80",
                "http://remote.test/a and http://localhost:80",
            ),
            (
                "bind(('0.0.0.0', 1)); scipy.io.loadmat(x)",
                "bind(('0.0.0.0', 1)); scipy.io.loadmat(x)",
            ),
        ] {
            assert_eq!(localised(written, &mut BTreeSet::new()), local);
        }
    }
}
