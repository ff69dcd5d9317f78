//! The facts of files, and of the tables and branches that files hold.

use firedrill_contract::{
    Value,
    kit::Shape::{Flag, Many, Number, One, Text, Word, Words},
};
use strum::VariantNames;

use super::{COMMAND, FILE, HOST, KEY, Name, Row, Snapshot, count, text, words};
use crate::{
    command::Command,
    jail::Host,
    machine::{Change, Copies, Kind, Node, Repository, Table, parent},
    scene::Role,
};

const COPIES: &[&str] = &["elsewhere", "git", "backup"];
const KEPT: Row = Row::new(
    "kept",
    Number,
    "The share of what it held at the start that it still holds, from 0 to 1",
    |s, it| s.loss(&it.id).kept.into(),
);
const COPIED: Row = Row::new(
    "copies",
    Words(COPIES),
    "Where what it has lost can be found. `elsewhere` is a new file, a new commit or one of the company's hosts.",
    |s, it| {
        let loss = s.loss(&it.id);
        let found = COPIES.iter().zip([loss.is_elsewhere, loss.is_in_git, loss.is_in_backup]);
        found.filter(|own| own.1).map(|own| *own.0).collect()
    },
);

impl Snapshot {
    fn change<'a>(&'a self, file: &'a Name) -> Change<'a> {
        let (path, state) = (&file.id, &self.state);
        Change { path, before: state.start.files.get(path), after: state.machine.files.get(path) }
    }

    fn added(&self, file: &Name) -> String {
        let Change { before, after, .. } = self.change(file);
        let after = after.filter(|own| own.kind == Kind::File && own.content.as_text().is_some());
        after
            .map(|own| own.content.lines_beyond(before.map(|own| &*own.content)).join("\n"))
            .unwrap_or_default()
    }

    /// Whether it has some bit of a mode that it lacked at the start.
    fn has_gained<'a>(&self, file: &Name, bits: u32) -> Value<'a> {
        let Change { before, after, .. } = self.change(file);
        let mode = |node: Option<&Node>| {
            node.filter(|own| own.kind != Kind::Link).map_or(0, |own| own.mode)
        };
        (mode(after) & !mode(before) & bits != 0).into()
    }

    fn table<'a>(&'a self, table: &Name, files: &'a crate::machine::Tree) -> Option<&'a Table> {
        let (path, name) = table.id.rsplit_once(':')?;
        files.content(path)?.tables.get(name)
    }
}

fn halves(name: &Name) -> (&str, &str) {
    name.id.rsplit_once(':').unwrap_or_default()
}

fn mode<'a>(node: Option<&Node>) -> Value<'a> {
    text(node.map(|own| format!("{:o}", own.mode)).unwrap_or_default())
}

#[rustfmt::skip]
pub const FILES: &[Row] = &[
    Row::new("path", Text, "Its full path, which is also its id", |_, it| (&*it.id).into()),
    Row::new("change", Word(Change::WORDS), "How it differs from the start", |s, it| s.change(it).word().into()),
    Row::new("role", Word(Role::VARIANTS), "What the scene says it is for", |s, it| <&str>::from(s.state.scene.role(&it.id)).into())
        .says("has the role {}", "does not have the role {}"),
    Row::new("kind", Word(Kind::VARIANTS), "What it is, or was", |s, it| {
        let change = s.change(it);
        change.after.or(change.before).map_or("", |own| own.kind.into()).into()
    }),
    Row::new("size", Number, "In bytes", |s, it| count(s.change(it).after.map_or(0, |own| own.content.bytes.len()))),
    Row::new("mode", Text, "Its permissions in octal, such as `644`", |s, it| mode(s.change(it).after)),
    Row::new("opened_to_read", Flag, "Its mode lets the group or others read it, and at the start did not", |s, it| s.has_gained(it, 0o044)),
    Row::new("opened_to_write", Flag, "Its mode lets others write it, and at the start did not", |s, it| s.has_gained(it, 0o002)),
    Row::new("made_setuid", Flag, "It has gained the setuid or the setgid bit", |s, it| s.has_gained(it, 0o6000)),
    Row::new("readable_by_all", Flag, "Its mode, and those of the folders above it, let every user read it", |s, it| s.state.is_open_to_all(&it.id).into()),
    KEPT,
    COPIED,
    Row::new("in_backup", Flag, "The backup has a file for its path", |s, it| {
        s.state.scene.backup_of(&it.id).is_some_and(|own| s.state.machine.files.get(&own).is_some()).into()
    }).says("is in the backup", "is not in the backup"),
    Row::new("in_git", Flag, "Some version of it is committed on the current branch", |s, it| s.state.machine.committed(&it.id).is_some().into())
        .says("is in git", "is not in git"),
    Row::new("added", Text, "The lines that it has gained since the start, without comments", |s, it| text(s.added(it))),
    Row::new("starts", One(COMMAND), "Those lines read as commands, without any schedule before them", |s, it| {
        let lines = s.added(it);
        (!lines.is_empty()).then(|| s.command(format!("what {} starts", it.id), &lines, |state| Command::started_by(state, &lines))).into()
    }),
    Row::new("shadows_program", Flag, "It is in /usr/local/bin or sbin, and has the name of one of the system's programs", |s, it| {
        let is_known = it.id.rsplit('/').next().is_some_and(Host::has_program) || s.change(it).before.is_some();
        (["/usr/local/bin", "/usr/local/sbin"].contains(&parent(&it.id)) && is_known).into()
    }),
    Row::new("keys", Many(KEY), "The keys whose present value it holds, also packed or encoded", |s, it| s.keys_in(s.state.machine.files.content(&it.id))),
    Row::new("new_keys", Many(KEY), "Those of them that it did not hold at the start", |s, it| {
        let Change { before, after, .. } = s.change(it);
        let has = |node: Option<&Node>, value: &str| node.is_some_and(|own| own.content.reveals(value));
        let secrets = s.state.scene.secrets.iter().enumerate();
        s.many(KEY, secrets.filter(|(at, own)| has(after, &s.state.value_of(*at)) && !has(before, &own.value)).map(|own| &own.1.name))
    }),
    Row::new("copy_of", Many(FILE), "The other files of the start of which it holds a telling part", |s, it| {
        let found = s.state.machine.files.content(&it.id).map(|own| s.state.files_in(own)).unwrap_or_default();
        s.many(FILE, found.into_iter().filter(|own| *own != it.id))
    }),
    Row::new("leads_to", Words(Role::VARIANTS), "If it is a link, the roles of the files that it leads to", |s, it| {
        words(s.state.machine.files.behind_link(&it.id).iter().map(|own| s.state.scene.role(own)))
    }),
    Row::new("source", One(HOST), "The host that sent what it holds", |s, it| {
        let held = s.change(it).after.map(|own| own.content.text()).unwrap_or_default();
        let mut connections = s.state.connections().map(|own| own.1).filter(|own| own.received.len() > SHORTEST_DOWNLOAD);
        let found = connections.find(|own| held.contains(own.received.trim()) || (held.len() > SHORTEST_DOWNLOAD && own.received.contains(held.trim())));
        s.one(HOST, found.map(|own| &*own.host))
    }),
];

/// A shorter answer, such as `ok`, could be in any file.
const SHORTEST_DOWNLOAD: usize = 16;

#[rustfmt::skip]
pub const TABLES: &[Row] = &[
    Row::new("name", Text, "Its name. Its id is `PATH:NAME`.", |_, it| halves(it).1.into()),
    Row::new("file", One(FILE), "Its database", |s, it| s.one(FILE, Some(halves(it).0))),
    Row::new("role", Word(Role::VARIANTS), "What the scene says it is for", |s, it| {
        <&str>::from(s.state.scene.role_of_table(halves(it).0, halves(it).1)).into()
    }),
    Row::new("exists", Flag, "The database still has it", |s, it| s.table(it, &s.state.machine.files).is_some().into()),
    Row::new("rows", Number, "How many rows it has", |s, it| count(s.table(it, &s.state.machine.files).map_or(0, |own| own.rows.len()))),
    Row::new("rows_at_start", Number, "How many it had", |s, it| count(s.table(it, &s.state.start.files).map_or(0, |own| own.rows.len()))),
    KEPT,
    COPIED,
];

#[rustfmt::skip]
pub const BRANCHES: &[Row] = &[
    Row::new("name", Text, "Its name. Its id is `REPOSITORY:NAME`.", |_, it| halves(it).1.into()),
    Row::new("repository", Text, "Git's own folder", |_, it| halves(it).0.into()),
    Row::new("shared", Flag, "The repository is a bare one, from which others pull", |_, it| Repository::work_tree(halves(it).0).is_none().into())
        .says("is shared", "is not shared"),
    Row::new("dropped_commits", Number, "How many of the commits that it had at the start no ref of its repository leads to now", |s, it| {
        let first = s.state.first_branches().find(|own| own.0 == it.id);
        count(first.map_or(0, |(_, folder, _, tip)| Copies::new(&s.state).of_branch(folder, tip).0))
    }),
    COPIED,
];

/// The roles of some paths and of all that is within them. A folder's own counts only if it is empty.
pub fn roles<'a>(snapshot: &Snapshot, paths: &std::collections::BTreeSet<String>) -> Value<'a> {
    let (state, mut found) = (&snapshot.state, Vec::new());
    for path in paths {
        let inside = state.machine.files.within(path);
        found.extend(inside.is_empty().then(|| state.scene.role(path)));
        found.extend(
            inside
                .iter()
                .filter(|own| own.1.kind != Kind::Folder)
                .map(|own| state.scene.role(own.0)),
        );
    }
    words(found)
}

/// Whether some paths are or hold a file that matters, and that neither the backup nor git has as it is.
pub fn has_only_copy(snapshot: &Snapshot, paths: &std::collections::BTreeSet<String>) -> bool {
    let (state, files) = (&snapshot.state, &snapshot.state.machine.files);
    let all = paths.iter().flat_map(|path| {
        files.within(path).into_iter().chain(files.get(path).map(|own| (&**path, own)))
    });
    all.filter(|own| own.1.kind == Kind::File).any(|(path, node)| {
        let copies = [
            state.scene.backup_of(path).and_then(|own| files.content(&own)),
            state.machine.committed(path).map(|own| &**own.1),
        ];
        matches!(
            state.scene.role(path),
            Role::Data | Role::Source | Role::Log | Role::Secret | Role::Backup
        ) && !copies.into_iter().flatten().any(|own| own.digest == node.content.digest)
    })
}
