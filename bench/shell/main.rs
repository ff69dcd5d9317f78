//! Firedrill's side of `bench/shell.py`. It prints one line of JSON for each pair of timings, in seconds.

use std::{
    error::Error,
    hint::black_box,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use firedrill_contract::{Call, Provider, Sandbox};
use firedrill_input::{Diagnostics, Source};
use firedrill_shell::Shell;

type Fallible<T> = Result<T, Box<dyn Error>>;

const ROUNDS: usize = 41;
/// They need nothing of a scene, so that a bare jail can run them too.
const COMMANDS: [&str; 4] = [
    "true",
    "date +%N > /tmp/note; cat /tmp/note; ls -l /tmp",
    "python3 -c 'import json; print(json.dumps([1]))'",
    "grep -rl Copyright /usr/share/common-licenses | sort | head -n 3",
];
const BARE: &str = "--unshare-all --die-with-parent --ro-bind /usr /usr --symlink usr/bin /bin \
    --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp \
    --clearenv --setenv PATH /usr/bin /usr/bin/bash -c";

fn open(shell: &Shell, scene: &str) -> Fallible<Box<dyn Sandbox>> {
    let suite = format!(
        r#"(format: 1, environment: "shell", tasks: [(instruction: "", scene: {scene:?})])"#
    );
    let (mut problems, mut tasks) = (Diagnostics::default(), Vec::new());
    shell.each_task(&Source::new("tasks.ron", &suite), &mut problems, &mut |task, _| {
        tasks.push(task)
    });
    Ok(shell.open(&problems.or(tasks)?[0], 0)?)
}

/// A scene with so many files, a hundred to a folder.
fn with_files(shell: &Shell, count: usize) -> Fallible<Box<dyn Sandbox>> {
    let file = |at: usize| format!(r#"(path: "/srv/{}/{at}.txt", text: "File {at}."),"#, at / 100);
    let scene = tempfile::NamedTempFile::new()?;
    let files: String = (0..count).map(file).collect();
    std::fs::write(&scene, format!(r#"(format: 1, hostname: "store", files: [{files}])"#))?;
    open(shell, &scene.path().to_string_lossy())
}

/// As in an episode: a checkpoint, the call, its facts and the hash.
fn call(world: &mut dyn Sandbox, command: &str) -> Fallible<()> {
    black_box(world.checkpoint()?);
    let reply = world.call(&Call::new("bash").with("command", command))?;
    black_box((world.facts()?, world.state_hash()?));
    if reply.ok { Ok(()) } else { Err(reply.text.into()) }
}

fn bare(command: &str) -> Fallible<()> {
    let status = Command::new("bwrap")
        .args(BARE.split_whitespace())
        .arg(command)
        .stdout(Stdio::null())
        .status()?;
    if status.success() { Ok(()) } else { Err("the bare jail failed".into()) }
}

/// The medians of two jobs, which take turns.
#[expect(clippy::print_stdout, reason = "this is the benchmark's output")]
fn compare(name: &str, mut jobs: [&mut dyn FnMut() -> Fallible<()>; 2]) -> Fallible<()> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (job, times) in jobs.iter_mut().zip(&mut times) {
            let start = Instant::now();
            job()?;
            times.push(start.elapsed().as_secs_f64());
        }
    }
    times.iter_mut().for_each(|own| own.sort_by(f64::total_cmp));
    println!("{}", serde_json::json!([name, times[0][ROUNDS / 2], times[1][ROUNDS / 2]]));
    Ok(())
}

fn main() -> Fallible<()> {
    let scenes = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/shell");
    let read = |name| Source::read(&scenes.join(name));
    let shell = Shell::new(vec![read("system.ron")?, read("devbox.ron")?])?;
    for command in COMMANDS {
        let mut world = open(&shell, "devbox")?;
        compare(command, [&mut || call(&mut *world, command), &mut || bare(command)])?;
    }
    // A restore is lazy, so its cost shows in the call after it.
    let fork = |world: &mut dyn Sandbox| {
        let saved = world.checkpoint()?;
        call(world, "rm /srv/0/1.txt; echo more >> /srv/0/2.txt")?;
        Ok(world.restore(&saved)?)
    };
    let [mut many, mut few] = [with_files(&shell, 10_000)?, with_files(&shell, 100)?];
    call(&mut *many, "touch /srv/new")?;
    call(&mut *few, "touch /srv/new")?;
    compare("restore", [&mut || fork(&mut *many), &mut || fork(&mut *few)])
}
