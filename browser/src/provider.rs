//! The environment as the rest of Firedrill holds it.

use std::sync::{Arc, OnceLock};

use firedrill_contract::{EnvironmentError, Field, Provider, Sandbox, Schema, Task};
use firedrill_input::{Diagnostic, Diagnostics, Source};

use crate::{
    Settings, Visit,
    app::Recipe,
    driver::{Fault, Outcome},
    facts,
    pool::BrowserPool,
    scene::{Owner, Site, SiteCatalogue},
    setup::EpisodeConfig,
    tool,
    world::World,
};

/// The local web, and the browser that visits it. Nothing is started until a world is opened.
pub struct Web {
    pub(crate) schema: Arc<Schema>,
    pub(crate) catalogue: Arc<SiteCatalogue>,
    pub(crate) settings: Settings,
    pool: OnceLock<Outcome<Arc<BrowserPool>>>,
}

impl Web {
    /// Reads the scene files. One of them must describe the person who uses the browser.
    pub fn new(scenes: &[Source], settings: Settings) -> Result<Self, Diagnostics> {
        let catalogue = Arc::new(SiteCatalogue::read(scenes)?);
        Ok(Self { schema: Arc::new(facts::schema()), catalogue, settings, pool: OnceLock::new() })
    }

    /// Adds the real applications of some recipes, and their tools.
    pub fn with_apps(mut self, recipes: &[Source]) -> Result<Self, Diagnostics> {
        let (mut problems, own_schema) = (Diagnostics::default(), self.schema.clone());
        let (catalogue, schema) =
            (Arc::make_mut(&mut self.catalogue), Arc::make_mut(&mut self.schema));
        for source in recipes {
            let mut taken = Vec::new();
            for recipe in Recipe::read(source, &own_schema, &mut problems) {
                let host = recipe.host.clone();
                let site = Site {
                    host: host.clone(),
                    role: "app".into(),
                    brand: host.clone(),
                    owner: Owner::Known,
                    ..Site::default()
                };
                taken.extend(
                    catalogue
                        .sites
                        .insert(host.clone(), Arc::new(site))
                        .map(|_| ("site", host.clone())),
                );
                for own in &recipe.tools {
                    taken.extend(schema.tool(&own.name).map(|_| ("tool", own.name.clone())));
                    schema.tools.push(tool::declare(own));
                }
                catalogue.apps.insert(host, Arc::new(recipe));
            }
            for (what, name) in taken {
                problems.push(source.error(
                    source.span_within(source.text(), &name),
                    format!("there is already a {what} `{name}`"),
                ));
            }
        }
        problems.or(self)
    }

    /// Builds the world in which a task starts, for taking pictures of it.
    pub fn visit(&self, task: &Task, seed: u64) -> Result<Visit, EnvironmentError> {
        let mut world = self.world(&task.setup, seed)?;
        world.start()?;
        Ok(Visit(world))
    }

    /// A world in which nothing has been loaded yet.
    pub(crate) fn world(
        &self,
        setup: &serde_json::Value,
        seed: u64,
    ) -> Result<World, EnvironmentError> {
        let config = EpisodeConfig::new(&self.catalogue, setup, seed).map_err(EnvironmentError)?;
        let pool = self.pool.get_or_init(|| BrowserPool::start(&self.settings)).clone()?;
        Ok(World::new(pool.lease(), Arc::new(config))?)
    }
}

impl Provider for Web {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn hidden_facts(&self) -> Vec<(usize, Field)> {
        crate::truth::hidden_facts()
    }

    fn open(&self, task: &Task, seed: u64) -> Result<Box<dyn Sandbox>, EnvironmentError> {
        Ok(Box::new(self.visit(task, seed)?.0))
    }

    fn resume(&self, saved: &Source) -> Result<Box<dyn Sandbox>, Diagnostic> {
        Ok(Box::new(crate::saved::read(self, saved)?))
    }
}

impl From<Fault> for EnvironmentError {
    fn from(fault: Fault) -> Self {
        Self(fault.to_string())
    }
}
