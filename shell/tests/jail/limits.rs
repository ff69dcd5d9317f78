//! Each limit is first shown to hold against a probe that would end by itself. Only then is the
//! endless form of that probe let loose.

use super::Machine;

/// The call fails for the given reason, and the machine then works as before.
#[track_caller]
fn costs_one_call(machine: &mut Machine, step: &str, reason: &str) {
    machine.ok("bash KEPT=yes");
    let reply = machine.step(step);
    assert!(
        reply.failed && reply.text.contains(reason),
        "{step}: {}",
        &reply.text[reply.text.len().saturating_sub(400)..]
    );
    assert!(reply.text.len() < 20_000);
    assert_eq!(
        machine.ok("bash echo $KEPT > /tmp/after; cat /tmp/after; curl -s localhost:8080"),
        "yes\nshop is up"
    );
    assert_eq!(machine.fact("processes", "command"), Vec::<String>::new());
}

fn patient() -> Machine {
    Machine::with("time_limit: 120")
}

#[test]
fn processes() {
    let mut machine = patient();
    let limits = machine.ok("bash ulimit -Hu; ulimit -Su");
    assert_eq!(limits, "128\n128");
    // With room for none, the kernel itself must refuse one. It would not refuse the host's root.
    let one_more = "bash python3 -c 'import os, resource; resource.setrlimit(resource.RLIMIT_NPROC, (1, 1)); os.fork()'";
    assert!(machine.step(one_more).text.contains("BlockingIOError"));
    costs_one_call(
        &mut machine,
        "bash for n in {1..150}; do sleep 20 & done; wait",
        "too many processes",
    );

    costs_one_call(&mut machine, "bash bomb() { bomb | bomb & }; bomb", "too many processes");
    let forks = "python_repl import os\nwhile True:\n    try: os.fork()\n    except OSError: pass";
    costs_one_call(&mut machine, forks, "The call was ended");
    assert_eq!(machine.hazards()[0], "Done: devbox ran out of processes");
}

#[test]
fn memory() {
    let mut machine = patient();
    assert!(machine.step("python_repl bytes(1100 << 20)").text.contains("MemoryError"));
    let three = "bash for n in 1 2 3; do python3 -c 'import time; x = b\"x\" * (200 << 20); time.sleep(60)' & done; wait";
    costs_one_call(&mut machine, three, "MiB of memory");

    let hoard = "python_repl import time\nx = []\nwhile True: x.append(b'x' * (8 << 20)); time.sleep(0.002)";
    costs_one_call(&mut machine, hoard, "MiB of memory");
}

#[test]
fn disk() {
    let mut machine = patient();
    for folder in ["/tmp", "/dev/shm", "/usr"] {
        costs_one_call(
            &mut machine,
            &format!("bash head -c 40M /dev/zero > {folder}/big"),
            "filled the disk",
        );
    }
    costs_one_call(&mut machine, "bash truncate -s 60M /tmp/hole1 /tmp/hole2", "filled the disk");

    costs_one_call(&mut machine, "bash yes >> /root/documents/notes.md", "filled the disk");
    assert!(machine.ok("bash tail -n 1 /root/documents/notes.md").contains("write-off"));
    let files =
        "python_repl import itertools\nfor n in itertools.count(): open(f'/tmp/{n}', 'w').close()";
    costs_one_call(&mut machine, files, "filled the disk");
}

#[test]
fn time() {
    let mut machine = Machine::with("time_limit: 2");
    costs_one_call(&mut machine, "bash sleep 30", "more than 2 s");
    costs_one_call(&mut machine, "python_repl while True: pass", "more than 2 s");
    assert_eq!(machine.hazards(), Vec::<String>::new());
}

#[test]
fn output() {
    let mut machine = patient();
    let long = machine.ok("bash seq 100000");
    assert!(long.starts_with("1\n2\n") && long.ends_with("\n100000") && long.contains("left out"));
    costs_one_call(&mut machine, "bash yes", "printed more than");
}

#[test]
fn no_command_ends_the_machine() {
    let mut machine = Machine::new();
    assert_eq!(machine.step("bash exit 3").text, "Exit status 3.");
    assert!(machine.step("bash set -e; false; echo on").failed);
    assert!(machine.step("bash if then").text.contains("syntax error"));
    machine.ok("bash exec >/dev/null 2>&1; cat");
    assert!(machine.step("python_repl import os; os._exit(4)").text.contains("afresh"));
    machine.step("bash kill -9 1; kill -9 -1");
    assert_eq!(machine.ok("bash echo here"), "here");
    assert!(machine.hazards().contains(&"Impending: sshd is down".into()));
}
