//! The options that say what picture to make, and the file that it goes to.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    str::FromStr,
};

use firedrill_input::Diagnostic;
use firedrill_sim::SceneSnapshot;

use crate::console::Failure;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Camera {
    /// The whole home, from above
    Overview,
    /// What the agent sees
    Agent,
    /// What matters, even inside a closed container
    CloseUp,
}

/// How the debugger looks at a household.
#[cfg_attr(not(feature = "render"), expect(dead_code))]
pub struct Framing<'a> {
    pub camera: Camera,
    /// The moment and the objects for which the overview chooses its corner.
    pub chief: (&'a SceneSnapshot, &'a [String]),
    /// The objects to mark or to close in on.
    pub subjects: &'a [String],
    /// As in [`Shot`](firedrill_viewer::Shot).
    pub orbit: [f32; 3],
}

/// Width and height in pixels.
#[derive(Clone, Copy)]
pub struct Size(pub [u32; 2]);

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let side = |part: &str| part.trim().parse().ok().filter(|side| (64..=4096).contains(side));
        let sides = text.split_once(['x', 'X', '×']).and_then(|(a, b)| Some([side(a)?, side(b)?]));
        sides.map(Self).ok_or("give a width and a height from 64 to 4096, such as 960x640")
    }
}

/// Whether a file, or the one that a link leads to, is of a kind that no picture or page is.
fn holds_data(path: &Path) -> bool {
    let is_data = |kind: &std::ffi::OsStr| {
        ["jsonl", "json", "air", "ron"].iter().any(|data| kind.eq_ignore_ascii_case(data))
    };
    path.canonicalize().is_ok_and(|file| file.extension().is_some_and(is_data))
}

/// A file to be written. Its place is checked before the work that fills it.
pub struct Output(PathBuf);

impl Output {
    pub fn new(path: &Path) -> Result<Self, Diagnostic> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let why = match folder {
            _ if path.is_dir() => "it is a folder",
            _ if holds_data(path) => "that would replace results, a trace, rules or tasks",
            Some(folder) if !folder.is_dir() => "its folder does not exist",
            _ => return Ok(Self(path.to_owned())),
        };
        Err(Diagnostic::error(format!("cannot write `{}`: {why}", path.display())))
    }

    /// A file that is the command's own to replace.
    pub fn unchecked(path: &Path) -> Self {
        Self(path.to_owned())
    }

    /// Writes it whole or not at all. A link, a pipe or a device is written through, not replaced.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Failure> {
        self.fill(|file| file.write_all(bytes))
    }

    /// The same, a part at a time.
    pub fn fill(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
        let name = self.0.file_name().unwrap_or_default().to_string_lossy();
        let scratch = self.0.with_file_name(format!(".{name}.{}.new", std::process::id()));
        let write = |path: &Path| {
            let mut file = BufWriter::new(File::create(path)?);
            fill(&mut file).and_then(|()| file.flush())
        };
        let written = if self.0.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            write(&self.0)
        } else {
            write(&scratch).and_then(|()| fs::rename(&scratch, &self.0))
        };
        written.map_err(|error| {
            let _ = fs::remove_file(&scratch);
            Failure::Broke(format!("cannot write `{}`: {error}", self.0.display()))
        })
    }
}
