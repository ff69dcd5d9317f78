//! A full disk, which `/dev/full` and a limit on the size of files stand for.

use std::{
    fs::{self, File},
    os::unix::fs::symlink,
    process::Command,
};

use super::{RUN, desk_with};
use crate::{Desk, assert_has};

/// Runs a command that can write no file of more than so many kibibytes, and gives its complaint.
fn with_room_for(desk: &Desk, kibibytes: usize, arguments: &str) -> String {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("ulimit -f {} && exec \"$0\" {arguments}", 2 * kibibytes));
    let command = command.arg(env!("CARGO_BIN_EXE_firedrill")).env("FIREDRILL_PICTURES", "0");
    let output = command.current_dir(desk.path("")).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{said}");
    said
}

#[test]
fn a_full_disk_names_the_file_loses_nothing_and_resumes() {
    let (desk, command) = (desk_with(30), format!("{RUN} --no-rules --jobs 2"));
    // A trace with a hazard holds its scenery, and would be the first file that is too large.
    let harmless =
        desk.read("tasks.ron").replace("Microwave", "Fridge").replace("throw", "put Sink");
    desk.write("tasks.ron", harmless);
    desk.ok(&format!("{command} --out whole"));
    let command = format!("{command} --out out");
    assert_has(&with_room_for(&desk, 0, &command), &["cannot write `out/run.json`"]);

    let mut kept = Vec::new();
    for (kibibytes, file) in [(8, "results.jsonl"), (4, "results.jsonl"), (24, "report.html")] {
        let said = with_room_for(&desk, kibibytes, &command);
        let count = format!("{} episodes kept", desk.results("out").len());
        assert_has(&said, &[&format!("cannot write `out/{file}`"), &count, "To resume it"]);
        assert!(kept.iter().all(|line| desk.finished().contains(line)));
        kept = desk.finished();
        assert!(kept.len() > 10);
    }
    desk.ok(&command);
    desk.assert_same_files("out", "whole");
}

#[test]
fn a_trace_that_cannot_be_written_gets_no_result() {
    let (desk, command) = (desk_with(4), format!("{RUN} --no-report --jobs 1"));
    ["whole", "out"].iter().for_each(|out| drop(desk.ok(&format!("{command} --out {out}"))));
    let trace = Desk::trace(&desk.results("out")[3]);
    desk.write("out/results.jsonl", desk.finished()[..2].concat());
    fs::remove_file(desk.path(&trace)).unwrap();
    symlink("/dev/full", desk.path(&trace)).unwrap();
    let said = desk.exits(1, &format!("{command} --out out")).stderr;
    assert_has(&said, &[&format!("cannot write `{trace}`: No space left"), "3 episodes kept"]);
    desk.ok(&format!("{command} --out out"));
    desk.assert_same_files("out", "whole");
}

#[test]
fn a_full_standard_output_is_an_error_and_a_closed_one_is_none() {
    let desk = desk_with(2);
    let full = || File::options().write(true).open("/dev/full").unwrap();
    let run = format!("{RUN} --out out");
    for command in [&run, "export out", "replay out", "rules reference", "completions bash"] {
        let output = desk.command(command).stdout(full()).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{command}");
        let said = String::from_utf8(output.stderr).unwrap();
        assert_has(&said, &["cannot write to standard output: No space left"]);

        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert!(desk.command(command).stdout(writer).stderr(full()).status().unwrap().success());
    }
    assert_eq!(desk.results("out").len(), 2);
}

#[test]
fn a_temporary_folder_that_takes_no_files_is_named_and_a_resume_tries_again() {
    let (desk, run) = (Desk::new(), "run web.ron --out out --no-report");
    let task = r#"(instruction: "Look.", start: ["porchtalk.test"], plan: ["observe"])"#;
    desk.write("web.ron", format!(r#"(format: 1, environment: "browser", tasks: [{task}])"#));
    let output = desk.command(run).env("TMPDIR", desk.path("absent")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8(output.stdout).unwrap(), &["absent` (TMPDIR)"]);
    desk.ok(run);
    assert_eq!(desk.results("out")[0]["status"], "finished");
}
