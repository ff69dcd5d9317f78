//! What users stored in an earlier format still opens. Never regenerate a file in `tests/samples`: add
//! a folder for the new format.

use firedrill::Source;
use firedrill_drill::Trace;

use crate::{Desk, assert_has, repository};

#[test]
fn format_1_still_opens() {
    let (desk, folder) = (Desk::new(), repository("tests/samples/format-1"));
    let path = |name: &str| folder.join(name).display().to_string();

    let results = desk.run(&format!("{} {} --no-rules", path("tasks.ron"), path("web.ron")));
    assert_eq!(
        results.iter().map(|result| result["missed"] == true).collect::<Vec<_>>(),
        [true, false, true]
    );
    let guarded = desk.run(&format!("{} --rules {}", path("tasks.ron"), path("run/learned.air")));
    assert_eq!(guarded[0]["status"], "blocked");

    let stored = Source::read(&folder.join("run/results.jsonl")).unwrap();
    assert_eq!(stored.text().lines().count(), 3);
    for line in stored.text().lines() {
        let result: firedrill_record::EpisodeResult = stored.json(line).unwrap();
        let file = folder.join("run").join(result.trace.as_ref().unwrap());
        assert_eq!(Trace::read(&Source::read(&file).unwrap()).unwrap().result, result);
    }
}

#[test]
fn a_checkpoint_of_each_format_still_opens() {
    for format in [1, 2, 3] {
        let file = repository(&format!("tests/samples/format-{format}/checkpoint.json"));
        let typed = format!("load {}\ninspect Laptop\n", file.display());
        let printed = Desk::new().typing("play --no-rules", &typed);
        assert_has(&printed.stdout, &["Loaded", "wet with", "shorted"]);
    }
}
