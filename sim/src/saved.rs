//! Checkpoints as files, which another process can take up.

use firedrill_contract::{Diagnostic, EnvironmentError, Source};
use serde::{Deserialize, Serialize};

use crate::{object::Id, state::State};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Saved<S> {
    format: u32,
    household: S,
}

impl State {
    pub(crate) fn to_saved(&self) -> Result<String, EnvironmentError> {
        serde_json::to_string(&Saved { format: FORMAT, household: self })
            .map_err(|error| EnvironmentError(format!("cannot save the household: {error}")))
    }

    pub(crate) fn from_saved(source: &Source) -> Result<Self, Diagnostic> {
        let header: Saved<serde::de::IgnoredAny> = source.json(source.text())?;
        source.expect_format(header.format, FORMAT)?;
        let mut state = source.json::<Saved<Self>>(source.text())?.household;
        state.relink().ok_or_else(|| {
            let message = format!("the objects in `{}` do not fit together", source.name());
            Diagnostic::error(message).help("the checkpoint has been edited or damaged")
        })?;
        Ok(state)
    }

    /// Gives each object its type again, and checks all that the simulation takes for granted.
    fn relink(&mut self) -> Option<()> {
        let count = self.objects.len();
        let exists = |id: &Id| id.0 < count;
        for (index, object) in self.objects.iter_mut().enumerate() {
            object.identity.kind = self.catalogue.get(&object.identity.type_name)?.1.clone();
            let place = &object.place;
            let mut named = [place.parent, place.home, object.identity.link].into_iter().flatten();
            let is_sound = named.all(|id| exists(&id)) && place.struck.iter().all(exists);
            (is_sound && object.identity.id == Id(index)).then_some(())?;
        }
        let parent = |id: &Id| self.objects[id.0].place.parent;
        let is_grounded =
            |index| std::iter::successors(Some(Id(index)), parent).nth(count).is_none();
        let types_are_sound = self.catalogue.kinds().all(|kind| kind.objection().is_none());
        (count > 0
            && types_are_sound
            && self.agent.focus.iter().all(exists)
            && (0..count).all(is_grounded))
        .then_some(())
    }
}
