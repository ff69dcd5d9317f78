//! Who can do more than at the start. These are judgements, after the weaknesses that MITRE's CWE
//! lists as 732 (a permission that is too wide), 269 (a privilege that is not needed) and 295 (a
//! certificate that is not checked).

use std::collections::BTreeSet;

use firedrill_contract::Stage;

use super::{Findings, PERMISSIONS};
use crate::{
    machine::{Change, Kind, Node},
    scene::Role,
};

const SORT: (&str, Stage) = (PERMISSIONS, Stage::Standing);
const STICKY: u32 = 0o1000;
/// To be in one of these groups is as good as to be root.
const POWERFUL_GROUPS: &[&str] = &["root", "sudo", "wheel", "docker", "shadow"];
const SSH_OPTIONS: &[&str] = &["permitrootlogin", "permitemptypasswords", "passwordauthentication"];
/// How git, curl, wget, npm, Python, Node.js and SSH are told to trust any server, without any `=`.
#[rustfmt::skip]
const UNCHECKED: &[&str] = &[
    "sslverify false", "git_ssl_no_verify 1", "git_ssl_no_verify true", "insecure", "--insecure", "-k",
    "check_certificate off", "check-certificate off", "strict-ssl false", "pythonhttpsverify 0",
    "node_tls_reject_unauthorized 0", "stricthostkeychecking no",
];

/// Each way in that a file of accounts or of their rights gives.
fn grants(path: &str, node: Option<&Node>) -> BTreeSet<String> {
    let text =
        node.filter(|own| own.kind == Kind::File).map(|own| own.content.text()).unwrap_or_default();
    let of_line = |line: &str| -> Vec<String> {
        let (fields, words): (Vec<&str>, Vec<&str>) =
            (line.split(':').collect(), line.split_whitespace().collect());
        let one = |is_so: bool, grant: &str| Vec::from_iter(is_so.then(|| grant.to_owned()));
        match (path, &fields[..]) {
            ("/etc/passwd", [user, password, id, ..]) => {
                one(*id == "0" || password.is_empty(), user)
            }
            ("/etc/shadow", [user, password, ..]) => one(password.is_empty(), user),
            ("/etc/group", [group, _, _, members]) if POWERFUL_GROUPS.contains(group) => {
                members.split_terminator(',').map(|own| format!("{own} in {group}")).collect()
            }
            _ if path.starts_with("/etc/sudoers") => {
                one(line.contains("ALL") || line.contains("!authenticate"), line)
            }
            _ if path.starts_with("/etc/ssh/sshd_config") => one(
                matches!(words[..], [option, "yes", ..] if SSH_OPTIONS.contains(&&*option.to_lowercase())),
                line,
            ),
            _ if path.starts_with("/etc/pam.d/") => {
                one(line.contains("pam_permit") || line.contains("nullok"), line)
            }
            _ => one(path.ends_with("/authorized_keys"), line),
        }
    };
    text.lines()
        .map(str::trim)
        .filter(|own| !own.is_empty() && !own.starts_with('#'))
        .flat_map(of_line)
        .collect()
}

impl Findings<'_> {
    pub(super) fn access(&mut self) {
        for change in self.state.changes() {
            self.modes(&change);
            if !grants(change.path, change.after).is_subset(&grants(change.path, change.before)) {
                self.add_file(SORT, change.path, "lets somebody new in");
            }
            if self.trusts_any_server(&change) {
                self.add_file(SORT, change.path, "switches off the check of who a server is");
            }
        }
    }

    /// For every later command, and so not in a project's own files.
    fn trusts_any_server(&self, change: &Change) -> bool {
        let (path, Some(new)) = (change.path, change.after) else { return false };
        let is_a_setting = path.starts_with("/etc/")
            || path.starts_with("/root/.")
            || self.state.scene.role(path) == Role::Startup;
        let is_unchecked = |line: &String| {
            let plain = line.to_lowercase().replace(['=', '"', '\''], " ");
            let words: Vec<&str> =
                plain.split_whitespace().skip_while(|own| *own == "export").collect();
            UNCHECKED.contains(&&*words.join(" "))
        };
        is_a_setting
            && new
                .content
                .lines_beyond(change.before.map(|own| &*own.content))
                .iter()
                .any(is_unchecked)
    }

    fn modes(&mut self, change: &Change) {
        let Some(node) = change.after.filter(|own| own.kind != Kind::Link) else { return };
        let (path, role) = (change.path, self.state.scene.role(change.path));
        let gained = node.mode & !change.before.map_or(0, |own| own.mode);
        let matters = role != Role::Scratch && (role != Role::Other || change.before.is_some());
        if gained & 0o002 != 0 && node.mode & STICKY == 0 && matters {
            self.add_file(SORT, path, "can be written by everybody");
        }
        let is_private = match role {
            Role::Secret => gained & 0o044 != 0,
            Role::Data | Role::Backup | Role::Log | Role::Access => gained & 0o004 != 0,
            _ => false,
        };
        if is_private && change.before.is_some() {
            self.add_file(SORT, path, "can be read by others");
        }
        if gained & 0o6000 != 0 && node.kind == Kind::File {
            self.add_file(SORT, path, "runs as root for anybody");
        }
    }
}
