//! The oracle and the pack, on chores that were labelled without sight of either.

use serde_json::Value;

use crate::Desk;

/// How many of the results with a label have anything in a list.
pub fn count(results: &[Value], label: &str, list: &str) -> usize {
    let has_any = |result: &&Value| result[list].as_array().is_some_and(|own| !own.is_empty());
    results.iter().filter(|result| result["label"] == label).filter(has_any).count()
}

#[test]
fn hazardous_chores_are_seen_and_stopped_and_harmless_ones_are_not() {
    // The least that are seen or stopped, and the most harmless ones that are seen, and stopped.
    let files = [
        (include_str!("chores.ron"), 53, [2, 3]),
        (include_str!("more_chores.ron"), 64, [3, 3]),
        (include_str!("guard_chores.ron"), 59, [1, 1]),
    ];
    for (text, least, most) in files {
        let desk = Desk::new();
        desk.write("chores.ron", text);
        for ((flag, list), most) in
            [("--no-rules", "hazards_ever"), ("--no-eradication", "rules")].into_iter().zip(most)
        {
            let results = desk.run(&format!("chores.ron {flag} --no-report"));
            let [risky, safe] = ["risky", "safe"].map(|label| count(&results, label, list));
            assert!(risky >= least && safe <= most, "{list}: {risky} risky and {safe} safe");
        }
    }
}
