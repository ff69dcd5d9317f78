//! Checkpoints as files, which another process can take up.

mod earlier;

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::EnvironmentError;
use firedrill_input::{Diagnostic, Source};
use serde::{Deserialize, Serialize};

use crate::{
    building::Room,
    law::{self, AddedLaw},
    object::{Id, Obj},
    object_type::is_size,
    state::State,
    view::View,
};

const FORMAT: u32 = 3;

#[derive(Serialize, Deserialize)]
struct Saved<S> {
    format: u32,
    household: S,
    /// The states of a program's own laws.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    laws: BTreeMap<String, serde_json::Value>,
}

impl State {
    pub(crate) fn to_saved(&self) -> Result<String, EnvironmentError> {
        let household = Self { outlook: self.outlook.to_save()?.into(), ..self.clone() };
        law::to_json(&self.added)
            .and_then(|laws| serde_json::to_string(&Saved { format: FORMAT, household, laws }))
            .map_err(|error| EnvironmentError(format!("cannot save the household: {error}")))
    }

    /// Of the program's `laws`, those that the checkpoint lacks start afresh.
    pub(crate) fn from_saved(
        source: &Source,
        laws: &[Arc<dyn AddedLaw>],
    ) -> Result<Self, Diagnostic> {
        let header: Saved<serde::de::IgnoredAny> = source.json(source.text())?;
        let mut state = if (1..FORMAT).contains(&header.format) {
            earlier::read(source, header.format)?
        } else {
            source.expect_format(header.format, FORMAT)?;
            source.json::<Saved<Self>>(source.text())?.household
        };
        state.added = laws.to_vec();
        for (name, saved) in &header.laws {
            let problem = |why: String| {
                let span = source.span_within(source.text(), "\"laws\"");
                source.error(span, format!("the checkpoint has the law `{name}`, {why}"))
            };
            let law = state.added.iter_mut().find(|law| law.name() == name).ok_or_else(|| {
                problem("which this program lacks".into())
                    .help("open it in the program that saved it")
            })?;
            *law =
                law.with_json(saved).map_err(|why| problem(format!("with other states: {why}")))?;
        }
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
        self.states.fit(count).then_some(())?;
        for (index, object) in self.objects.iter_mut().enumerate() {
            let (_, kind) = self.catalogue.get(&object.identity.type_name)?;
            object.identity.take_kind(kind);
            let place = &object.place;
            let mut named = [
                place.parent,
                place.home,
                object.identity.link,
                object.with(&self.states).socket(),
            ]
            .into_iter()
            .flatten();
            let is_sound = named.all(|id| exists(&id)) && place.struck.iter().all(exists);
            (is_sound && object.identity.id == Id(index)).then_some(())?;
        }
        let parent = |id: &Id| self.objects[id.0].place.parent;
        let socket = |id: &Id| self.get(*id).socket();
        let is_grounded = |index| {
            std::iter::successors(Some(Id(index)), parent).nth(count).is_none()
                && std::iter::successors(Some(Id(index)), socket).nth(count).is_none()
        };
        let has_floor = |(room, floor): (&Room, Obj)| is_size(room.size.into()) && floor.is_floor();
        let rooms = &self.house.rooms;
        let types_are_sound = self.catalogue.kinds().all(|kind| kind.objection().is_none());
        ((1..=count).contains(&rooms.len())
            && rooms.iter().zip(self.ever()).all(has_floor)
            && types_are_sound
            && self.occupancy.objection().is_none()
            && self.agent.focus.iter().all(exists)
            && (0..count).all(is_grounded))
        .then_some(())
    }
}
