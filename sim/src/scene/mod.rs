//! Scenes: rooms as users write them.

mod furnish;
mod supply;

use std::collections::BTreeMap;

use firedrill_contract::{Diagnostics, Source};
use ron::value::RawValue;
use serde::{Deserialize, Serialize};

pub(crate) use self::furnish::Furnisher;
use crate::{
    catalogue::{Catalogue, RawTypes},
    fluid::Fluid,
    kind::{Kind, SIZE_RULE, is_size},
    material::Material,
};

const FORMAT: u32 = 1;
/// Well above a real home: AI2-THOR's fullest rooms have about a hundred.
const MOST_OBJECTS: usize = 5_000;

/// One entry in a scene's list of objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Item {
    #[serde(rename = "type")]
    pub kind: String,
    /// Its middle, in metres east and south of the room's north-west corner.
    #[serde(default)]
    pub at: Option<[f32; 2]>,
    /// The height of its base.
    #[serde(default)]
    pub height: Option<f32>,
    /// Degrees anticlockwise from facing south.
    #[serde(default)]
    pub turn: f32,
    #[serde(default)]
    pub size: Option<[f32; 3]>,
    /// An earlier object on or in which it rests.
    #[serde(default)]
    pub place: Option<String>,
    /// An earlier object that it switches or runs into.
    #[serde(default)]
    pub link: Option<String>,
    #[serde(default)]
    pub on: bool,
    #[serde(default)]
    pub open: Option<bool>,
    #[serde(default)]
    pub dirty: bool,
    #[serde(default)]
    pub holds: Option<(Fluid, f32)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scene {
    pub size: [f32; 3],
    pub floor: Material,
    pub types: BTreeMap<String, Kind>,
    pub objects: Vec<Item>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File<'a> {
    format: u32,
    size: [f32; 3],
    floor: Material,
    #[serde(borrow, default)]
    types: RawTypes<'a>,
    #[serde(borrow)]
    objects: Vec<&'a RawValue>,
}

impl Scene {
    /// Reads a scene, and furnishes it once to find what cannot be placed.
    pub(crate) fn read(source: &Source, catalogue: &Catalogue) -> Result<Self, Diagnostics> {
        let file: File = source.ron(source.text())?;
        source.expect_format(file.format, FORMAT)?;
        let refuse = |field: &str, why: &str| {
            let span = source.span_within(source.text(), &format!("{field}:"));
            Err(source.error(span, format!("the room's `{field}` {why}")).into())
        };
        if !is_size(file.size) {
            return refuse("size", SIZE_RULE);
        }
        if file.objects.len() > MOST_OBJECTS {
            return refuse("objects", &format!("must number at most {MOST_OBJECTS}"));
        }
        let types = catalogue.read_types(source, &file.types)?;
        let mut scene = Self { size: file.size, floor: file.floor, types, objects: Vec::new() };
        let mut furnisher = Furnisher::new(&scene, catalogue, 0);
        let mut problems = Diagnostics::default();
        for text in file.objects.iter().map(|raw| raw.get_ron()) {
            let Some(item) = problems.keep(source.ron::<Item>(text)) else { continue };
            if let Err(misfit) = furnisher.add(&item) {
                let problem = source.error(source.span_within(text, &misfit.word), misfit.message);
                problems.push(problem.help(misfit.help));
            }
            scene.objects.push(item);
        }
        problems.or(scene)
    }
}
