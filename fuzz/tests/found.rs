//! Input that once broke a parser, and the seeds that the search starts from.

use std::{fs, path::Path};

#[test]
fn what_the_fuzzer_found_no_longer_breaks_a_parser() {
    type Check = fn(&[u8]);
    let targets: [(_, Check); 3] = [
        ("rules", firedrill_fuzz::rules),
        ("steps", firedrill_fuzz::steps),
        ("files", firedrill_fuzz::files),
    ];
    for (name, check) in targets {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("found").join(name);
        let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
        assert!(!paths.is_empty());
        for path in paths {
            let bytes = fs::read(&path).unwrap();
            assert!(std::panic::catch_unwind(|| check(&bytes)).is_ok(), "{}", path.display());
        }
    }
}
