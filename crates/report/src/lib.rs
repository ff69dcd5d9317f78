//! Firedrill's results for people: tables, the story of an episode, and the pages of a report.

mod change;
mod correctness;
mod costs;
mod evidence;
mod export;
mod groups;
mod interval;
pub mod markup;
mod notes;
mod page;
mod plan;
mod plot;
mod publish;
mod rate;
mod rounds;
mod scores;
mod story;
mod study;
mod summary;
mod table;
mod tags;
mod verdict;

pub use change::{Change, changes};
pub use costs::{Costs, money};
pub use evidence::{EpisodePage, Evidence, Image, Keyframe, Provenance, StepFrame};
pub use export::{write_csv, write_junit};
pub use page::{Comparison, Report, undone};
pub use plan::{FloorPlan, Footprint, PlannedRoom};
pub use plot::{Course, Line, Plot};
pub use publish::{to_latex, to_markdown, write_tables_csv};
pub use story::{outcome, story, tell};
pub use study::Study;
pub use summary::{Summary, Tally};
pub use table::{Table, share, some_of};
pub use verdict::most_telling;
