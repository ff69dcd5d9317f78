//! `include_dir` cannot tell Cargo which files it has read.

fn main() {
    for folder in ["rules", "scenes", "tasks"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
