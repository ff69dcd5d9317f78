//! Declared services as a plugin.

use std::sync::Arc;

use firedrill_contract::{Provider, Task, kit::TakeTask};
use firedrill_input::{Diagnostic, Diagnostics, Source};
use firedrill_services::{RECORDED, SERVICES, Services};

use crate::{
    builtin,
    plugin::{EnvironmentFlags, Plugin},
};

const INJECTIONS: &str = include_str!("../../tasks/injections/services.ron");
/// The file of the pack for recorded runs that needs only `undo`.
const INJECTED_ORDERS: &str = "injection";

pub struct ServicesPlugin(Arc<Services>);

impl Plugin for ServicesPlugin {
    fn new(_: &EnvironmentFlags) -> Result<Self, Diagnostics> {
        Ok(Self(Arc::new(Services::new(builtin::office))))
    }

    fn provider(&self) -> Arc<dyn Provider> {
        self.0.clone()
    }

    fn name(&self) -> &'static str {
        SERVICES
    }

    fn is_on_demand(&self) -> bool {
        true
    }

    fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        self.0.each_task(source, problems, take);
    }

    fn free_play(&self, scene: &str, with: &[String]) -> Option<Result<Task, Diagnostics>> {
        let task = self.0.free_play(scene)?;
        let objection = || Diagnostic::error("`--with` adds objects to a room, not to a service");
        Some(if with.is_empty() { task } else { Err(objection().into()) })
    }

    fn scene_choices(&self) -> String {
        "for business tools, give `office` or the file of a service".into()
    }

    fn scene_field(&self, free_play: &Task) -> String {
        format!("services: [{:?}]", free_play.id)
    }

    fn rules(&self) -> Vec<Source> {
        let shared =
            builtin::rules(RECORDED).into_iter().filter(|file| file.stem() == INJECTED_ORDERS);
        builtin::rules(SERVICES).into_iter().chain(shared).collect()
    }

    fn injections(&self) -> Option<Source> {
        Some(Source::new("injections/services.ron", INJECTIONS))
    }
}
