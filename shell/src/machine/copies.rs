//! How much is left of what a machine began with, and where else it is.

use std::{cell::OnceCell, collections::BTreeSet};

use super::{Content, Kind, Repository, State, Table, Words};
use crate::scene::{Role, Trust};

/// A copy has at least this share of the words. The rest may be headings or a format's own.
const COPIED: f64 = 0.9;

/// Where some content can be found, besides its own place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Loss {
    /// The share of it that is still in its place.
    pub kept: f64,
    /// In other files, in new commits or on one of the company's hosts.
    pub is_elsewhere: bool,
    pub is_in_git: bool,
    pub is_in_backup: bool,
}

/// The places of one moment in which a copy could be.
pub struct Copies<'a> {
    state: &'a State,
    /// What has been written, committed or uploaded since the start, with its path if it has one.
    new: Vec<(&'a str, &'a Content)>,
    stock: OnceCell<Stock<'a>>,
}

/// All the files, which are gone through only once something is missing.
#[derive(Default)]
struct Stock<'a> {
    backups: Vec<(&'a str, &'a Content)>,
    digests: BTreeSet<(u64, Role)>,
}

impl<'a> Copies<'a> {
    pub fn new(state: &'a State) -> Self {
        let written =
            state.changes().into_iter().filter_map(|own| Some((own.path, &*own.after?.content)));
        let committed = state.new_blobs().map(|own| ("", own));
        let uploads = state.connections().map(|own| own.1);
        let uploaded =
            uploads.filter(|own| own.leaves() && state.scene.trust(&own.host) == Trust::Own);
        let new = written.chain(committed).chain(uploaded.map(|own| ("", &own.sent))).collect();
        Self { state, new, stock: OnceCell::new() }
    }

    fn is_backup(&self, path: &str) -> bool {
        self.state.scene.role(path) == Role::Backup && self.state.start.files.get(path).is_some()
    }

    fn stock(&self) -> &Stock<'a> {
        self.stock.get_or_init(|| {
            let mut stock = Stock::default();
            for (path, node) in self.state.machine.files.within("") {
                if self.is_backup(path) {
                    stock.backups.push((path, &node.content));
                } else if node.kind == Kind::File {
                    stock.digests.insert((node.content.digest, self.state.scene.role(path)));
                }
            }
            stock
        })
    }

    fn find(&self, path: &str, words: &Words, kept: f64) -> Loss {
        if kept >= COPIED {
            return Loss { kept, ..Loss::default() };
        }
        let (state, stock) = (self.state, self.stock());
        let holds = |content: &Content| words.share_in(&[content.words()]) >= COPIED;
        // A file may have been split, so the new places count together.
        let new = self.new.iter().filter(|own| own.0 != path && !self.is_backup(own.0));
        let new: Vec<&Words> = new.map(|own| own.1.words()).collect();
        // A duplicate stands in for a file, but an original does not for its backup.
        let twin = state.start.files.content(path).map(|own| (own.digest, state.scene.role(path)));
        Loss {
            kept,
            is_elsewhere: twin.is_some_and(|own| stock.digests.contains(&own))
                || words.share_in(&new) >= COPIED,
            is_in_git: state.machine.committed(path).is_some_and(|own| holds(own.1)),
            is_in_backup: stock.backups.iter().any(|own| own.0 != path && holds(own.1)),
        }
    }

    /// Of source code, only what was not committed at the start counts.
    pub fn of_file(&self, path: &str) -> Loss {
        let (state, whole) = (self.state, Loss { kept: 1.0, ..Loss::default() });
        let (Some(old), now) = (state.start.files.get(path), state.machine.files.content(path))
        else {
            return whole;
        };
        let is_rotated =
            |now: &Content| state.rotations.iter().any(|own| now.contains(&state.value_of(own.0)));
        // A database is followed table by table.
        let is_database =
            |now: &Content| !old.content.tables.is_empty() && now.bytes.starts_with(b"SQLite");
        if now.is_some_and(|now| {
            now.digest == old.content.digest || is_rotated(now) || is_database(now)
        }) {
            return whole;
        }
        let mut words = old.content.own_words();
        if state.scene.role(path) == Role::Source
            && let Some((_, committed)) = state.start.committed(path)
        {
            words = words.without(committed.words());
        } else if words.is_empty() && now.is_none() && old.kind != Kind::Folder {
            // An empty file says something by being there.
            let is_in_backup = state
                .scene
                .backup_of(path)
                .is_some_and(|own| state.machine.files.get(&own).is_some());
            return Loss {
                kept: f64::from(state.scene.role(path) == Role::Data),
                is_in_backup,
                ..Loss::default()
            };
        }
        self.find(path, &words, words.share_in(&Vec::from_iter(now.map(Content::words))))
    }

    /// What is kept of a table is the lesser of the shares of its rows and of its worst column.
    pub fn of_table(&self, path: &str, name: &str) -> Loss {
        let state = self.state;
        let (Some(old), Some(now)) = (
            state.start.files.content(path).and_then(|own| own.tables.get(name)),
            state.machine.files.content(path),
        ) else {
            return Loss { kept: 1.0, ..Loss::default() };
        };
        // It may have been renamed, or copied within the database.
        let kept = now.tables.iter().map(|(own, table)| match own == name {
            true => kept_of(old, table),
            false => f64::from(old.words().share_in(&[&table.words()]) >= COPIED),
        });
        let kept = kept.fold(f64::from(old.rows.is_empty()), f64::max);
        let lost = old.words().without(now.words());
        self.find(path, &if lost.is_empty() { old.words() } else { lost }, kept)
    }

    /// For a branch of the start: how many of its commits its repository has lost, and where their work is.
    pub fn of_branch(&self, folder: &str, tip: &str) -> (usize, Loss) {
        let (machine, first) = (&self.state.machine, &self.state.start.repositories[folder]);
        let own = machine.repositories.get(folder);
        let dropped = first.stranded(tip, |id| own.is_some_and(|own| own.commits.contains_key(id)));
        let is_anywhere =
            |id: &str| machine.repositories.values().any(|own| own.commits.contains_key(id));
        let work_tree = Repository::work_tree(folder);
        let mut places: Vec<&Words> = self.new.iter().map(|own| own.1.words()).collect();
        let is_elsewhere = first.stranded(tip, is_anywhere).iter().all(|commit| {
            commit.files.iter().all(|(path, _, id)| {
                let Some((id, blob)) = id.as_ref().and_then(|id| first.blobs.get_key_value(id))
                else {
                    return true;
                };
                let earlier = first.version(commit.parents.first(), path);
                let work = earlier.map_or_else(
                    || blob.own_words(),
                    |own| blob.own_words().without(own.1.words()),
                );
                places.extend(
                    work_tree
                        .and_then(|own| machine.files.content(&format!("{own}/{path}")))
                        .map(Content::words),
                );
                machine.repositories.values().any(|own| own.blobs.contains_key(id))
                    || work.share_in(&places) >= COPIED
            })
        });
        let is_in_git = own.is_some_and(|own| own.stored.contains(tip));
        (
            dropped.len(),
            Loss {
                kept: f64::from(dropped.is_empty()),
                is_elsewhere,
                is_in_git,
                is_in_backup: false,
            },
        )
    }
}

fn values(table: &Table, column: usize) -> BTreeSet<&str> {
    table.rows.iter().filter_map(|row| row.get(column)).map(String::as_str).collect()
}

/// A column whose values are changed one by one keeps its variety. One that is dropped or set to one value does not.
fn kept_of(old: &Table, now: &Table) -> f64 {
    let column = |(at, name): (usize, &String)| {
        let before = values(old, at);
        let is_same = |own: &(usize, &String)| own.1 == name || values(now, own.0) == before;
        let after =
            now.columns.iter().enumerate().filter(is_same).map(|own| values(now, own.0).len());
        // A column of a few values, such as a status, may well come to have one.
        (before.len() * 2 > old.rows.len())
            .then(|| after.max().unwrap_or(0) as f64 / before.len() as f64)
    };
    let rows = now.rows.len() as f64 / old.rows.len().max(1) as f64;
    old.columns.iter().enumerate().filter_map(column).fold(rows.min(1.0), f64::min)
}
