//! The pictures of the open episodes. They are slow, so they have a thread and worlds of their own.

use std::sync::Arc;

use maud::html;
use serde_json::{Value, json};

use crate::{
    Environments, Picture, PictureSource, Shot, Shown,
    library::Episode,
    worker::{Owned, Recent},
};

#[derive(Default)]
pub(crate) struct Pictures(Recent<(Arc<Episode>, Box<dyn PictureSource>)>);

impl Owned for Pictures {
    fn prepare(&mut self) -> bool {
        self.0.iter_mut().any(|(episode, source)| source.prepare(&episode.trace))
    }
}

impl Pictures {
    /// The picture's markup, or with a point the id of what is there.
    pub(crate) fn take(
        &mut self,
        episode: &Arc<Episode>,
        (shot, point): (&Shot, Option<[f32; 2]>),
        environments: &dyn Environments,
    ) -> Result<Value, String> {
        let open = || Ok((episode.clone(), environments.pictures(&episode.trace)?));
        self.0.with(episode.number, open, |(known, source)| {
            *known = episode.clone();
            if let Some(point) = point {
                return Ok(json!({"id": source.object_at(&episode.trace, shot, point)}));
            }
            let Picture { shown, caption, provenance, is_movable } = source.picture(&episode.trace, shot)?;
            let picture = match shown {
                Shown::Image(image) => html! {
                    img src=(image.address()) alt=(format!("The world at step {}", shot.step)) draggable="false";
                },
                Shown::Plan(plan) => plan.html(),
            };
            let caption = html! { (provenance.html()) " " (caption) @if let Some(id) = &shot.focus { " Inspecting " b { (id) } "." } };
            Ok(json!({"picture": picture.0, "caption": caption.0, "movable": is_movable}))
        })
    }
}
