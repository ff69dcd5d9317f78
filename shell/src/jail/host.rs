//! What the jail takes from the host: bubblewrap, and the programs that it shows read-only.

use std::{
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
};

use super::DISK_BYTES;
use crate::machine::{Files, Node};

/// `/usr/local`, `/usr/src` and `/opt` are left out, since people keep their own things there.
const PROGRAM_FOLDERS: &[&str] = &[
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/include",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
];
/// The host's tables of which program and which library goes by which name.
const PROGRAM_TABLES: &[&str] = &["alternatives", "ld.so.cache"];
const DEVICES: &[&str] = &["null", "zero", "full", "random", "urandom"];
/// The user `nobody`. The kernel exempts root from the limit on processes, so no jail runs as root.
const NOBODY: u32 = 65_534;
/// Room for a scene's files, and for what the supervisor unpacks.
const SCENE_BYTES: u64 = 256 << 20;

pub struct Host {
    bubblewrap: PathBuf,
    pub version: String,
    /// The folders that are shown.
    pub programs: Vec<&'static str>,
    /// Those that are links to others, as `/bin` is on most systems.
    links: Vec<(&'static str, PathBuf)>,
}

impl Host {
    pub const BUBBLEWRAP_WITHIN: &str = "/bubblewrap";

    /// Fails with what this machine lacks, and how to get it.
    pub fn find() -> Result<Self, String> {
        if !cfg!(target_os = "linux") || !["x86_64", "aarch64"].contains(&std::env::consts::ARCH) {
            return Err("the shell needs Linux on x86-64 or ARM64; use a virtual machine".into());
        }
        let install = "install bubblewrap 0.11 or later (Debian: `apt-get install bubblewrap`)";
        let bubblewrap =
            which::which("bwrap").map_err(|_| format!("no `bwrap` is found; {install}"))?;
        let says = |flag| {
            let output = Command::new(&bubblewrap).arg(flag).output();
            output
                .map(|own| String::from_utf8_lossy(&own.stdout).trim().to_owned())
                .unwrap_or_default()
        };
        let version = says("--version");
        if !says("--help").contains("--overlay ") {
            return Err(format!("`{}` has no overlays; {install}", bubblewrap.display()));
        }
        if let Some(name) = Self::lacks(&["bash", "python3"]).first() {
            return Err(format!("the jail needs `/usr/bin/{name}`; install the system's `{name}`"));
        }
        let (mut programs, mut links) = (Vec::new(), Vec::new());
        for folder in PROGRAM_FOLDERS {
            match Path::new(folder).read_link() {
                Ok(target) => links.push((*folder, target)),
                Err(_) => programs.extend(Path::new(folder).is_dir().then_some(*folder)),
            }
        }
        Ok(Self { bubblewrap, version, programs, links })
    }

    /// Those of some programs that the machine will not have.
    pub fn lacks<'a>(names: &[&'a str]) -> Vec<&'a str> {
        names.iter().copied().filter(|name| !Self::has_program(name)).collect()
    }

    pub fn has_program(name: &str) -> bool {
        ["/usr/bin", "/usr/sbin"].iter().any(|folder| Path::new(folder).join(name).is_file())
    }

    /// Whether a path is, or is within, something that is mounted over the machine's own disk.
    pub fn provides(path: &str) -> bool {
        let mounts = PROGRAM_FOLDERS.iter().chain(&["/usr/etc", "/proc"]);
        mounts.into_iter().any(|folder| Path::new(path).starts_with(folder))
            || path.strip_prefix("/dev/").is_some_and(|name| DEVICES.contains(&name))
    }

    /// Bubblewrap with all its arguments but the program to run.
    pub(super) fn outer_jail(&self) -> Command {
        let mut command = Command::new(&self.bubblewrap);
        command.env_clear().current_dir("/").process_group(0);
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.args(["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]);
        command.args(["--as-pid-1", "--uid", "1000", "--gid", "1000", "--hostname", "jail"]);
        // They hold within its own namespaces only, and the machine gets neither.
        command.args(["--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_NET_BIND_SERVICE"]);
        for folder in &self.programs {
            command.args(["--ro-bind", folder, folder]);
        }
        for (link, target) in &self.links {
            command.arg("--symlink").arg(target).arg(link);
        }
        for device in DEVICES.iter().map(|name| format!("/dev/{name}")) {
            command.args(["--dev-bind", &device, &device]);
        }
        for table in PROGRAM_TABLES {
            command.args([
                "--ro-bind-try",
                &format!("/etc/{table}"),
                &format!("/provided/{table}"),
            ]);
            command.args(["--symlink", &format!("/provided/{table}"), &format!("/etc/{table}")]);
        }
        for (folder, bytes) in
            [("/lower", SCENE_BYTES), ("/tmp", SCENE_BYTES), ("/writable", DISK_BYTES)]
        {
            command.args(["--size", &bytes.to_string(), "--tmpfs", folder]);
        }
        command.arg("--ro-bind").arg(&self.bubblewrap).arg(Self::BUBBLEWRAP_WITHIN);
        command.args(["--dir", "/supervisor", "--proc", "/proc"]);
        command
    }

    /// What a machine's disk needs before any scene: a place for each mount, and the usual links.
    pub fn skeleton(&self) -> Files {
        let folders = self.programs.iter().chain(&["/usr", "/usr/etc", "/proc", "/dev", "/etc"]);
        let mut files: Files =
            folders.map(|path| (path.to_string(), Node::folder(0o755))).collect();
        let mut link = |path: &str, target: &str| files.insert(path.into(), Node::link(target));
        for (path, target) in &self.links {
            link(path, &target.to_string_lossy());
        }
        for table in PROGRAM_TABLES {
            link(&format!("/etc/{table}"), &format!("/usr/etc/{table}"));
        }
        link("/dev/fd", "/proc/self/fd");
        for (number, name) in ["stdin", "stdout", "stderr"].into_iter().enumerate() {
            link(&format!("/dev/{name}"), &format!("/proc/self/fd/{number}"));
        }
        files.extend(DEVICES.iter().map(|name| (format!("/dev/{name}"), Node::file("", 0o666))));
        files
    }
}
