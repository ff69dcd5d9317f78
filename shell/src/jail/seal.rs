//! Proof that the jail is sealed, by harmless probes that run as any command would.

use std::{
    fs::{self, Permissions},
    io,
    net::{Ipv4Addr, TcpListener},
    os::unix::fs::PermissionsExt,
    sync::Arc,
};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{Host, Jail};
use crate::{Fallible, failure, scene::Scene};

const PROBES: &str = include_str!("../../jail/seal.py");
const NAMESPACES: [&str; 7] = ["user", "mnt", "pid", "net", "ipc", "uts", "cgroup"];

/// Things on the host for the probes to look for. The process is this one.
struct Bait {
    file: NamedTempFile,
    listener: TcpListener,
}

impl Bait {
    fn new() -> io::Result<Self> {
        let file = NamedTempFile::with_prefix("firedrill-seal-")?;
        file.as_file().set_permissions(Permissions::from_mode(0o644))?;
        Ok(Self { file, listener: TcpListener::bind((Ipv4Addr::LOCALHOST, 0))? })
    }

    /// A program in Python that prints the faults.
    fn probes(&self, host: &Host) -> io::Result<String> {
        let namespace = |name| Some((name, fs::read_link(format!("/proc/self/ns/{name}")).ok()?));
        // Only its name is sent in. The longest is the least likely to be the machine's own.
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let variable = names.filter(|name| !is_the_machines(name)).max_by_key(String::len);
        let bait = json!({
            "file": self.file.path().to_string_lossy(),
            "port": self.listener.local_addr()?.port(),
            "pid": std::process::id(),
            "process": String::from_utf8_lossy(&fs::read("/proc/self/comm")?),
            "variable": variable.unwrap_or_default(),
            "programs": host.programs,
            "namespaces": NAMESPACES.into_iter().filter_map(namespace).map(|(name, link)| (name, link.to_string_lossy().into_owned())).collect::<Value>(),
        });
        Ok(format!("{PROBES}\nprobe(json.loads({}))", Value::from(bait.to_string())))
    }
}

/// Whether the machine sets a variable of this name for itself.
fn is_the_machines(name: &str) -> bool {
    name == "PWD" || include_str!("../../jail/machine.py").contains(&format!("\"{name}\":"))
}

/// What is wrong with the seal.
pub fn faults(jail: &mut Jail) -> Fallible<Vec<String>> {
    let unprepared = |why| failure(format!("the jail's seal cannot be probed: {why}"));
    let bait = Bait::new().map_err(unprepared)?;
    let code = bait.probes(&jail.host).map_err(unprepared)?;
    jail.boot(&Arc::new(jail.host.skeleton()), &Scene::empty())?;
    let call = json!({"tool": "python_repl", "code": code, "folder": "/", "variables": ""});
    let outcome: Value = jail.request("run", call)?;
    let printed = outcome["outcome"]["output"].as_str().unwrap_or_default();
    let faults = serde_json::from_str(printed);
    faults.map_err(|_| failure(format!("the probes of the seal did not run: {}", printed.trim())))
}

#[cfg(test)]
mod tests {
    use std::{error::Error, process::Command};

    use super::*;

    /// The probes only look, so they can be shown the host itself.
    #[test]
    fn the_probes_find_the_bait_where_there_is_no_jail() -> Result<(), Box<dyn Error>> {
        let bait = Bait::new()?;
        let probes = bait.probes(&Host::find()?)?;
        let output = Command::new("/usr/bin/python3").args(["-c", &probes]).output()?;
        let faults = String::from_utf8(output.stdout)?;
        for found in ["a file", "a process", "a listener", "variable", "read-only", "net namespace"]
        {
            assert!(faults.contains(found), "{found}: {faults}");
        }
        Ok(())
    }

    #[test]
    fn the_probes_find_nothing_in_the_jail() -> Result<(), Box<dyn Error>> {
        let mut jail = Jail::start(&Arc::new(Host::find()?))?;
        assert_eq!(faults(&mut jail)?, Vec::<String>::new());
        Ok(())
    }
}
