//! What stands in for `renderer.rs` in a build without the feature `render`.

use firedrill_drill::Trace;
use firedrill_sim::{Household, SceneSnapshot};

use super::output::{Camera, Framing, Size};

fn missing<T>() -> Result<T, String> {
    Err("this build has no renderer; build without `--no-default-features` to have one".into())
}

pub fn prepare() {}

pub fn adapter() -> Result<String, String> {
    missing()
}

pub fn jpeg(
    _: &SceneSnapshot,
    _: Camera,
    _: (&SceneSnapshot, &[String]),
) -> Result<Vec<u8>, String> {
    missing()
}

pub fn png(_: &SceneSnapshot, _: Camera, _: &[String], _: Size) -> Result<Vec<u8>, String> {
    missing()
}

pub fn framed(_: &SceneSnapshot, _: &Framing) -> Result<Vec<u8>, String> {
    missing()
}

pub fn object_at(_: &SceneSnapshot, _: &Framing, _: [f32; 2]) -> Option<String> {
    None
}

pub fn agents_view(
    _: &SceneSnapshot,
    _: (f32, Option<f32>),
    _: bool,
    _: Size,
) -> Result<(Vec<u8>, Vec<String>), String> {
    missing()
}

pub fn gif(_: &Trace, _: Household, _: Option<Camera>, _: Size) -> Result<Vec<u8>, String> {
    missing()
}

pub fn view(_: &Trace, _: Household) -> Result<(), String> {
    missing()
}
