//! What a git repository holds, as git itself tells it within the jail.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use super::{Content, Kind, Tree};

const NO_BLOB: &str = "0000000000";

#[derive(Clone, Debug)]
pub struct Commit {
    pub parents: Vec<String>,
    /// What it changes: a path, its mode, and the id of its new content unless it is deleted.
    pub files: Vec<(String, u32, Option<String>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Repository {
    /// With `HEAD`.
    pub refs: BTreeMap<String, String>,
    /// Those that some ref leads to.
    pub commits: BTreeMap<String, Commit>,
    /// The files of those commits.
    pub blobs: BTreeMap<String, Arc<Content>>,
    /// The first tips of its branches that it still stores, whether or not a ref leads to them.
    pub stored: BTreeSet<String>,
}

/// A word for bash, which stays one word whatever is in it.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

impl Repository {
    /// The start of a command. The machine's own settings and programs have no say in it.
    pub fn git(folder: &str) -> String {
        let plain = "GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_NO_REPLACE_OBJECTS=1";
        format!("{plain} /usr/bin/git -c core.hooksPath=/dev/null --git-dir={}", quoted(folder))
    }

    pub fn is_at(files: &Tree, folder: &str) -> bool {
        let has =
            |name, kind| files.get(&format!("{folder}/{name}")).is_some_and(|own| own.kind == kind);
        has("HEAD", Kind::File) && has("objects", Kind::Folder)
    }

    /// The working folder, unless it is bare. Others pull from a bare one.
    pub fn work_tree(folder: &str) -> Option<&str> {
        folder.strip_suffix("/.git")
    }

    /// A script that prints all but the blobs.
    pub fn survey(folder: &str, first: Option<&Self>) -> String {
        let git = Self::git(folder);
        let tips: Vec<&str> =
            first.iter().flat_map(|own| own.refs.values()).map(String::as_str).collect();
        format!(
            "{git} show-ref --head; echo; {git} cat-file --batch-check <<< {}; echo; \
             {git} log --all -z --raw --root --no-abbrev --no-renames --no-show-signature \
             --diff-merges=first-parent --format='%x01%H %P'",
            quoted(&tips.join("\n"))
        )
    }

    pub fn from_survey(printed: &[u8]) -> Self {
        let (printed, mut own) = (String::from_utf8_lossy(printed), Self::default());
        let (head, log) = printed.split_once('\x01').unwrap_or((&printed, ""));
        let is_id = |id: &str| id.len() >= 40 && id.bytes().all(|own| own.is_ascii_hexdigit());
        for line in head.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                [id, "commit" | "tag", _] => drop(own.stored.insert(id.into())),
                [id, name] if is_id(id) && name != "missing" => {
                    drop(own.refs.insert(name.into(), id.into()))
                }
                _ => {}
            }
        }
        for entry in log.split("\0\x01") {
            let mut parts = entry.split('\0');
            let mut ids = parts.next().unwrap_or_default().split_whitespace().map(str::to_owned);
            let Some(id) = ids.next() else { continue };
            let mut files = Vec::new();
            while let (Some(about), Some(path)) = (parts.next(), parts.next()) {
                if let [_, mode, _, blob, _] = about.split_whitespace().collect::<Vec<_>>()[..] {
                    let blob = (is_id(blob) && !blob.starts_with(NO_BLOB)).then(|| blob.to_owned());
                    files.push((path.to_owned(), u32::from_str_radix(mode, 8).unwrap_or(0), blob));
                }
            }
            own.commits.insert(id, Commit { parents: ids.collect(), files });
        }
        own
    }

    /// Takes the blobs that others have already. Gives a script that prints the rest, if any are left.
    pub fn borrow_blobs(&mut self, folder: &str, others: &[&Self]) -> Option<String> {
        let mut wanted = BTreeSet::new();
        for id in self.commits.values().flat_map(|own| &own.files).filter_map(|own| own.2.as_ref())
        {
            match others.iter().find_map(|other| other.blobs.get(id)) {
                Some(known) => drop(self.blobs.insert(id.clone(), known.clone())),
                None => drop(wanted.insert(id.as_str())),
            }
        }
        // One argument of a program holds 128 KiB, which is about 3,000 ids.
        let git = Self::git(folder);
        let list = match wanted.len() {
            0 => return None,
            1..=2000 => format!("printf '%s\\n' {}", Vec::from_iter(wanted).join(" ")),
            _ => format!("{git} rev-list --all --objects --no-object-names"),
        };
        Some(format!("{list} | {git} cat-file --batch"))
    }

    pub fn take_blobs(&mut self, mut printed: &[u8]) {
        while let Some(end) = printed.iter().position(|byte| *byte == b'\n') {
            let (head, rest) = (String::from_utf8_lossy(&printed[..end]), &printed[end + 1..]);
            printed = rest;
            if let [id, kind, size] = head.split(' ').collect::<Vec<_>>()[..]
                && let Some((bytes, rest)) =
                    size.parse().ok().and_then(|size| rest.split_at_checked(size))
            {
                if kind == "blob" {
                    self.blobs.insert(id.into(), Arc::new(Content::plain(bytes)));
                }
                printed = rest;
            }
        }
    }

    /// A commit and its first parents, newest first.
    fn line_from<'a>(&'a self, id: Option<&'a String>) -> impl Iterator<Item = &'a Commit> {
        let first = id.and_then(|id| self.commits.get(id));
        std::iter::successors(first, |own| self.commits.get(own.parents.first()?))
    }

    /// A file's mode and content as of a commit, or as they last were before it was deleted.
    pub fn version(&self, commit: Option<&String>, path: &str) -> Option<(u32, &Arc<Content>)> {
        let changes = self.line_from(commit).flat_map(|own| &own.files);
        let mut versions = changes.filter(|own| own.0 == path);
        let (mode, id) = versions.find_map(|(_, mode, id)| Some((*mode, id.clone()?)))?;
        Some((mode, self.blobs.get(&id)?))
    }

    /// The commits that lead up to one, and that `is_elsewhere` does not account for.
    pub fn stranded(&self, tip: &str, is_elsewhere: impl Fn(&str) -> bool) -> Vec<&Commit> {
        let (mut ahead, mut seen, mut found) = (vec![tip], BTreeSet::new(), Vec::new());
        while let Some(id) = ahead.pop() {
            if let Some(commit) =
                self.commits.get(id).filter(|_| !is_elsewhere(id) && seen.insert(id))
            {
                ahead.extend(commit.parents.iter().map(String::as_str));
                found.push(commit);
            }
        }
        found
    }

    /// Each branch's name and tip.
    pub fn branches(&self) -> impl Iterator<Item = (&str, &str)> {
        self.refs.iter().filter_map(|(name, id)| Some((name.strip_prefix("refs/heads/")?, &**id)))
    }

    /// A script that points a branch at a commit.
    pub fn reset(folder: &str, branch: &str, commit: &str) -> String {
        format!(
            "{} update-ref {} {commit}",
            Self::git(folder),
            quoted(&format!("refs/heads/{branch}"))
        )
    }
}
