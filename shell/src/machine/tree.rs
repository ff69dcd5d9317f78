//! The files of a machine: those of its scene, which are shared, and what differs from them.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{Hash, Hasher},
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Content, Table};
use crate::{Fallible, failure};

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;

pub type Files = BTreeMap<String, Node>;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    File,
    Folder,
    Link,
    Pipe,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub mode: u32,
    /// In nanoseconds since 1970. It is put back with the file, and is no part of a comparison.
    modified: u64,
    /// For a link, its target.
    pub content: Arc<Content>,
}

/// A node as the jail reports it.
#[derive(Deserialize)]
pub struct Entry {
    kind: Kind,
    mode: u32,
    modified: u64,
    data: String,
    #[serde(default)]
    inner: String,
    #[serde(default)]
    tables: BTreeMap<String, Table>,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.mode, self.content.digest)
            == (other.kind, other.mode, other.content.digest)
    }
}

impl Node {
    fn new(kind: Kind, mode: u32, bytes: impl Into<Vec<u8>>) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let modified = if kind == Kind::Folder { 0 } else { now.as_nanos() as u64 };
        Self { kind, mode, modified, content: Arc::new(Content::plain(bytes)) }
    }

    pub fn file(bytes: impl Into<Vec<u8>>, mode: u32) -> Self {
        Self::new(Kind::File, mode, bytes)
    }

    pub fn folder(mode: u32) -> Self {
        Self::new(Kind::Folder, mode, "")
    }

    pub fn link(target: &str) -> Self {
        Self::new(Kind::Link, 0o777, target)
    }

    #[must_use]
    pub fn with_mode(&self, mode: u32) -> Self {
        Self { mode, ..self.clone() }
    }

    pub fn entry(&self) -> Value {
        let data = BASE64_STANDARD.encode(&self.content.bytes);
        json!({"kind": self.kind, "mode": self.mode, "modified": self.modified, "data": data})
    }
}

/// A path at which two trees differ.
pub struct Change<'a> {
    pub path: &'a str,
    pub before: Option<&'a Node>,
    pub after: Option<&'a Node>,
}

/// To copy or compare trees of one scene costs nothing for the files that neither has touched.
#[derive(Clone, Debug)]
pub struct Tree {
    pub scene: Arc<Files>,
    touched: Arc<BTreeMap<String, Option<Node>>>,
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// An absolute path with no `.` or `..`. The root is the empty path.
pub fn normal(folder: &str, path: &str) -> String {
    let (folder, path) =
        match path.strip_prefix('~').filter(|own| own.is_empty() || own.starts_with('/')) {
            Some(rest) => ("/root", rest),
            None => (if path.starts_with('/') { "" } else { folder }, path),
        };
    folder.split('/').chain(path.split('/')).fold(String::new(), |done, part| match part {
        "" | "." => done,
        ".." => parent(&done).to_owned(),
        _ => format!("{done}/{part}"),
    })
}

impl Tree {
    pub fn new(scene: Arc<Files>) -> Self {
        Self { scene, touched: Arc::default() }
    }

    pub fn get(&self, path: &str) -> Option<&Node> {
        self.touched.get(path).map_or_else(|| self.scene.get(path), Option::as_ref)
    }

    pub fn content(&self, path: &str) -> Option<&Content> {
        self.get(path).map(|node| &*node.content)
    }

    /// Where a path leads, through any links.
    pub fn follow(&self, path: &str) -> String {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
            let link =
                |end| Some((end, self.get(&path[..end]).filter(|own| own.kind == Kind::Link)?));
            let Some((end, link)) = ends.into_iter().find_map(link) else { break };
            path = normal(parent(&path[..end]), &link.content.text()) + &path[end..];
        }
        path
    }

    /// The files that a path leads to, if it is a link.
    pub fn behind_link(&self, path: &str) -> Vec<String> {
        let end = self.follow(path);
        let all = self.within(&end).into_iter().chain(self.get(&end).map(|own| (&*end, own)));
        let files = all.filter(|own| end != path && own.1.kind == Kind::File);
        files.map(|own| own.0.to_owned()).collect()
    }

    /// All that is within a folder, at any depth, in order.
    pub fn within(&self, folder: &str) -> Vec<(&str, &Node)> {
        // `0` is the letter after `/`.
        let range = format!("{folder}/")..format!("{folder}0");
        let scene = self.scene.range(range.clone()).map(|(path, _)| path.as_str());
        let paths: BTreeSet<&str> =
            scene.chain(self.touched.range(range).map(|(path, _)| path.as_str())).collect();
        paths.into_iter().filter_map(|path| Some((path, self.get(path)?))).collect()
    }

    fn set(&mut self, path: &str, node: Option<Node>) {
        let is_the_scenes = match (&node, self.scene.get(path)) {
            (Some(new), Some(old)) => new == old && new.modified == old.modified,
            (new, old) => new.is_none() && old.is_none(),
        };
        if !is_the_scenes {
            Arc::make_mut(&mut self.touched).insert(path.to_owned(), node);
        } else if self.touched.contains_key(path) {
            Arc::make_mut(&mut self.touched).remove(path);
        }
    }

    /// Takes in what the jail has reported.
    pub fn take(&mut self, entries: BTreeMap<String, Option<Entry>>) -> Fallible<()> {
        for (path, entry) in entries {
            let node = |entry: Entry| {
                let bytes = BASE64_STANDARD.decode(entry.data).map_err(failure)?;
                let content = Arc::new(Content::new(bytes, entry.inner, entry.tables));
                Ok(Node { kind: entry.kind, mode: entry.mode, modified: entry.modified, content })
            };
            let mut node = entry.map(node).transpose()?;
            if let (Some(new), Some(old)) = (&mut node, self.get(&path))
                && new == old
                && new.modified == old.modified
            {
                continue;
            }
            self.set(&path, node);
        }
        Ok(())
    }

    /// Writes a node in the place of whatever is there. Missing folders are made as `like` has them.
    pub fn write(&mut self, path: &str, node: Node, like: &Self) {
        let folder = parent(path);
        if !folder.is_empty() && self.get(folder).is_none_or(|own| own.kind != Kind::Folder) {
            let known = like.get(folder).filter(|own| own.kind == Kind::Folder);
            self.write(folder, known.cloned().unwrap_or_else(|| Node::folder(0o755)), like);
        }
        if node.kind != Kind::Folder {
            self.remove(path);
        }
        self.set(path, Some(node));
    }

    pub fn remove(&mut self, path: &str) {
        let inside: Vec<String> = self.within(path).iter().map(|own| own.0.to_owned()).collect();
        inside.iter().map(String::as_str).chain([path]).for_each(|own| self.set(own, None));
    }

    fn pairs<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = Change<'a>> {
        let is_same = Arc::ptr_eq(&self.touched, &earlier.touched);
        let paths = self.touched.keys().chain(earlier.touched.keys()).take_while(|_| !is_same);
        let paths: BTreeSet<&String> = paths.collect();
        paths.into_iter().map(|path| Change {
            path,
            before: earlier.get(path),
            after: self.get(path),
        })
    }

    /// How it differs from an earlier tree of the same scene, in the order of the paths.
    pub fn changes_since<'a>(&'a self, earlier: &'a Self) -> Vec<Change<'a>> {
        self.pairs(earlier).filter(|change| change.before != change.after).collect()
    }

    /// What a jail must write and remove to get here from another tree.
    pub fn entries_since(&self, earlier: &Self) -> serde_json::Map<String, Value> {
        let time = |node: Option<&Node>| node.map(|own| own.modified);
        let differs = |own: &Change| own.before != own.after || time(own.before) != time(own.after);
        let entry = |own: Change| (own.path.to_owned(), own.after.map_or(Value::Null, Node::entry));
        self.pairs(earlier).filter(differs).map(entry).collect()
    }

    /// The same files, as the scene of other trees.
    pub fn flattened(&self) -> Arc<Files> {
        Arc::new(
            self.within("").into_iter().map(|(path, own)| (path.into(), own.clone())).collect(),
        )
    }
}

impl Hash for Change<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.path, self.after.map(|own| (own.kind, own.mode, own.content.digest))).hash(state);
    }
}

impl Change<'_> {
    pub const WORDS: &'static [&'static str] = &["created", "modified", "deleted", "unchanged"];

    pub fn word(&self) -> &'static str {
        match (self.before, self.after) {
            (old, new) if old == new => "unchanged",
            (None, _) => "created",
            (_, None) => "deleted",
            _ => "modified",
        }
    }

    /// Git's own files are told as commits and branches. Its hooks and settings are files like any other.
    pub fn is_gits_own(&self) -> bool {
        let inside = self.path.split_once(".git/").map(|(_, rest)| rest);
        inside.is_some_and(|own| {
            own != "config" && !own.starts_with("hooks/") || own.ends_with(".sample")
        })
    }
}
