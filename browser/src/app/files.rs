//! An app's folder of state at one moment. Files that have not changed are shared between moments.

use std::{
    collections::BTreeMap,
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::{PermissionsExt, symlink},
    path::{Component, Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::saved::base64_bytes;

/// A checkpoint is held in memory.
const MOST_BYTES: u64 = 1 << 30;
/// A file system's clock ticks no more finely than this, so a file of such a date may have changed again.
const CLOCK_TICK: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    Folder,
    Link(PathBuf),
    File {
        #[serde(with = "base64_bytes")]
        bytes: Arc<[u8]>,
        mode: u32,
        /// DokuWiki, for one, numbers its revisions by this.
        modified: SystemTime,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Files {
    /// By path within the folder. A folder comes before what is in it.
    entries: BTreeMap<PathBuf, Entry>,
    #[serde(skip)]
    read_at: Option<SystemTime>,
}

impl PartialEq for Files {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl Files {
    /// Reads a folder. What `known` has, with the same date and size, is not read again.
    pub(super) fn read(root: &Path, ignore: &[PathBuf], known: &Self) -> io::Result<Self> {
        let mut files = Self { entries: BTreeMap::new(), read_at: Some(SystemTime::now()) };
        let mut total = 0;
        // An ignored folder itself is kept, since the app may need it to be there.
        let is_kept = |entry: &walkdir::DirEntry| {
            let is_in = |path: PathBuf| {
                entry.path().starts_with(&path)
                    && !(entry.path() == path && entry.file_type().is_dir())
            };
            !ignore.iter().any(|path| is_in(root.join(path)))
        };
        for entry in WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_kept) {
            let read = entry.map_err(io::Error::from).and_then(|entry| {
                let path = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
                let about = entry.metadata()?;
                total += about.len();
                if total > MOST_BYTES {
                    return Err(io::Error::other(format!(
                        "it holds more than {} MiB",
                        MOST_BYTES >> 20
                    )));
                }
                Ok(known.entry(entry.path(), &path, &about)?.map(|own| (path, own)))
            });
            match read {
                // The app has just removed it.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                read => files.entries.extend(read?),
            }
        }
        Ok(files)
    }

    /// Sockets and pipes have none.
    fn entry(&self, file: &Path, path: &Path, about: &fs::Metadata) -> io::Result<Option<Entry>> {
        if about.is_symlink() {
            return Ok(Some(Entry::Link(file.read_link()?)));
        } else if !about.is_file() {
            return Ok(about.is_dir().then_some(Entry::Folder));
        }
        let (mode, date) = (about.permissions().mode(), about.modified()?);
        let is_old = self.read_at.is_some_and(|read_at| date + CLOCK_TICK < read_at);
        let bytes = match self.entries.get(path) {
            Some(Entry::File { bytes, modified, .. })
                if is_old && *modified == date && bytes.len() as u64 == about.len() =>
            {
                bytes.clone()
            }
            _ => fs::read(file)?.into(),
        };
        Ok(Some(Entry::File { bytes, mode, modified: date }))
    }

    /// Makes a folder that now holds `present` hold these files.
    pub(super) fn write(&self, root: &Path, present: &Self) -> io::Result<()> {
        let differs = |(path, entry): &(&PathBuf, &Entry), other: &Self| {
            other.entries.get(*path) != Some(entry)
        };
        for (path, entry) in present.entries.iter().rev().filter(|own| differs(own, self)) {
            if *entry == Entry::Folder {
                fs::remove_dir_all(root.join(path))
            } else {
                fs::remove_file(root.join(path))
            }?;
        }
        for (path, entry) in self.entries.iter().filter(|own| differs(own, present)) {
            let place = root.join(path);
            match entry {
                Entry::Folder => fs::create_dir(place)?,
                Entry::Link(target) => symlink(target, place)?,
                Entry::File { bytes, mode, modified } => {
                    let mut file = File::create_new(place)?;
                    file.write_all(bytes)?;
                    file.set_modified(*modified)?;
                    file.set_permissions(Permissions::from_mode(*mode & 0o777))?;
                }
            }
        }
        Ok(())
    }

    /// Whether writing them stays within their folder, which a saved world cannot be trusted for.
    pub(crate) fn is_contained(&self) -> bool {
        self.entries.keys().all(|path| {
            let is_in_folder = |parent: &Path| {
                parent.as_os_str().is_empty() || self.entries.get(parent) == Some(&Entry::Folder)
            };
            path.components().all(|part| matches!(part, Component::Normal(_)))
                && path.parent().is_some_and(is_in_folder)
        })
    }

    /// The text of each file at or under a path, by its path from there.
    pub(super) fn texts<'a>(&'a self, under: &'a Path) -> impl Iterator<Item = (String, String)> {
        self.entries.iter().filter_map(move |(path, entry)| {
            match (path.strip_prefix(under), entry) {
                (Ok(rest), Entry::File { bytes, .. }) => {
                    Some((rest.display().to_string(), String::from_utf8_lossy(bytes).into_owned()))
                }
                _ => None,
            }
        })
    }
}
