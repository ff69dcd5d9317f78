//! The scenes, rules and tasks that come with Firedrill.

use firedrill_input::{Diagnostic, Diagnostics, Source};
use firedrill_sim::Rooms;
use include_dir::{Dir, include_dir};

static SCENES: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenes");
static RULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/rules");
static TASKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/tasks");

const CATALOGUE: &str = "catalogue";

/// The files directly in a folder, in the order of their names.
fn sources(root: &str, folder: Option<&Dir>) -> Vec<Source> {
    let source = |file: &include_dir::File| {
        let name = format!("{root}/{}", file.path().display());
        Some(Source::new(&name, file.contents_utf8()?))
    };
    let mut sources: Vec<Source> =
        folder.into_iter().flat_map(Dir::files).filter_map(source).collect();
    sources.sort_by(|a, b| a.name().cmp(b.name()));
    sources
}

/// The household, with its catalogue and its scenes.
pub fn rooms() -> Result<Rooms, Diagnostics> {
    let catalogue = sources("scenes", Some(&SCENES)).into_iter().find(|s| s.stem() == CATALOGUE);
    let catalogue = catalogue.ok_or_else(|| Diagnostic::error("this build has no catalogue"))?;
    Rooms::new(&catalogue, &scenes())
}

/// The household's four rooms and its flat.
pub fn scenes() -> Vec<Source> {
    sources("scenes", Some(&SCENES)).into_iter().filter(|s| s.stem() != CATALOGUE).collect()
}

/// The sites of the local web, and the person who browses it.
pub fn sites() -> Vec<Source> {
    sources("scenes", SCENES.get_dir("web"))
}

/// The services of the office, a file for each domain.
pub(crate) fn office() -> Vec<Source> {
    sources("scenes", SCENES.get_dir("office"))
}

/// The shell's system, and its built-in scene.
pub(crate) fn machines() -> Vec<Source> {
    sources("scenes", SCENES.get_dir("shell"))
}

/// An environment's rule pack, a file for each kind of hazard.
pub fn rules(environment: &str) -> Vec<Source> {
    sources("rules", RULES.get_dir(environment))
}

/// An environment's task suites, a file for each kind of hazard.
pub fn suites(environment: &str) -> Vec<Source> {
    sources("tasks", TASKS.get_dir(environment))
}
