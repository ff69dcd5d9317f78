//! Rule files with random slips in them are refused or accepted, and never cause a panic.

use firedrill::{Diagnostics, Provider, Source, builtin};
use firedrill_engine::{Rulebook, format_rules};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed, TestRunner},
};

const SLIPS: &[&str] = &[
    "", "\"", "'", "`", "(", ")", "[", "]", ",", ".", "!", "\\", "é", "”", "“", "\n", "//", "/*",
    " end ", " if ", "@", "&&", "{", "?", "1", "null",
];

#[test]
fn a_mutated_pack_never_panics_and_formats_to_a_fixed_point() {
    let (rooms, pack) = (builtin::rooms().unwrap(), builtin::rules("household"));
    let slips = prop::collection::vec((any::<Index>(), 0..12_usize, select(SLIPS)), 1..3);
    let config = Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(11749),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&(select(pack), slips), |(file, slips)| {
        let mut letters: Vec<char> = file.text().chars().collect();
        for (at, cut, slip) in slips {
            let at = at.index(letters.len());
            letters.splice(at..(at + cut).min(letters.len()), slip.chars());
        }
        let source = Source::new("mutated.air", &letters.into_iter().collect::<String>());
        let count = |source: &Source| {
            let mut problems = Diagnostics::default();
            let rules = Rulebook::read(rooms.schema(), std::slice::from_ref(source), &mut problems)
                .iter()
                .count();
            (rules, problems.has_errors(), problems.to_string().is_empty())
        };
        let before = count(&source);
        if let Ok(formatted) = format_rules(&source) {
            let formatted = Source::new("mutated.air", &formatted);
            prop_assert_eq!(count(&formatted), before);
            let again = format_rules(&formatted).unwrap();
            prop_assert_eq!(again.as_str(), formatted.text());
        }
        Ok(())
    });
    outcome.unwrap();
}
