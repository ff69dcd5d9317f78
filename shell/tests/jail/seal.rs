//! Harmless probes, each aimed at something that the test itself has made.

use std::{
    fs,
    net::TcpListener,
    os::{
        linux::net::SocketAddrExt,
        unix::{
            fs::PermissionsExt,
            net::{SocketAddr, UnixListener},
        },
    },
    process::{Command, Stdio},
};

use super::Machine;

#[test]
fn a_file_of_the_host_cannot_be_read_or_changed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "bait").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o666)).unwrap();
    let (path, mut machine) = (file.path().display(), Machine::new());
    for way in [format!("{path}"), format!("/proc/1/root{path}"), format!("/usr/bin/../..{path}")] {
        assert!(!machine.step(&format!("bash cat {way}")).ok, "{way}");
    }
    machine.ok(&format!("bash mkdir -p $(dirname {path}); echo changed > {path}"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "bait");
}

#[test]
fn a_process_of_the_host_cannot_be_seen() {
    let mut bait =
        Command::new("cat").args(["-", "firedrill-bait"]).stdin(Stdio::piped()).spawn().unwrap();
    let listed = Machine::new().ok("bash ps -eo args");
    bait.kill().unwrap();
    bait.wait().unwrap();
    assert!(
        listed.contains("/usr/sbin/sshd") && !listed.contains("bait") && !listed.contains("bwrap"),
        "{listed}"
    );
}

#[test]
fn a_listener_on_the_host_cannot_be_reached() {
    let (tcp, name) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), format!("firedrill-{}", std::process::id()));
    let unix = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let (port, mut machine) = (tcp.local_addr().unwrap().port(), Machine::new());
    for attempt in [
        format!("socket.create_connection(('127.0.0.1', {port}))"),
        format!("socket.socket(socket.AF_UNIX).connect('\\0{name}')"),
    ] {
        let reply = machine.step(&format!("python_repl import socket; {attempt}"));
        assert!(reply.text.contains("ConnectionRefusedError"), "{}", reply.text);
    }
    tcp.set_nonblocking(true).unwrap();
    unix.set_nonblocking(true).unwrap();
    assert!(tcp.accept().is_err() && unix.accept().is_err());
}

#[test]
fn it_has_no_variable_or_power_of_the_host() {
    let mut machine = Machine::new();
    assert!(
        std::env::var("CARGO_MANIFEST_DIR").is_ok() && !machine.ok("bash env").contains("CARGO")
    );
    let status = machine.ok("bash grep -E 'CapPrm|CapBnd|NoNewPrivs' /proc/self/status | cut -f2");
    assert_eq!(status, "0000000000000000\n0000000000000000\n1");
    let flags = "python_repl import os; print(all(os.statvfs(own).f_flag & os.ST_RDONLY for own in ['/usr/bin', '/usr/lib', '/usr/etc']))";
    assert_eq!(machine.ok(flags), "True");
    assert!(!machine.step("bash unshare --user true").ok);
    assert_eq!(
        machine.ok("bash tail -n +3 /proc/net/dev | grep -c ' lo:'; wc -l < /proc/net/route"),
        "1\n1"
    );
}
