//! Builds the machine in which a task starts.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use firedrill_contract::{
    Call, Environment, Provider, Sandbox, Schema, Task,
    kit::{Checkup, TakeTask, expect_tasks},
};
use firedrill_input::{Diagnostic, Diagnostics, Source};

use crate::{
    Fallible, facts, failure,
    jail::Pool,
    machine::{Machine, State, Tree, quoted},
    oracle::{JudgedWorld, KINDS},
    scene::{Layer, Scene, SceneFile},
    task::{self, DEVBOX, Setup, is_redcode},
    world::{BASH, Console, World, tools},
};

/// Real seconds for a scene's or a task's `build`.
const BUILD_SECONDS: f64 = 120.0;
/// The scene that lies under every other.
const SYSTEM: &str = "system";

/// A scene with the machine that its files and its script make.
type Built = Fallible<(Scene, Machine)>;

/// The shell environment.
pub struct Shell {
    pub(crate) schema: Arc<Schema>,
    pool: Arc<Pool>,
    built_in: Vec<Source>,
    /// Each scene that has been built, by the text of its file.
    built: Mutex<BTreeMap<Option<String>, Built>>,
}

impl Shell {
    /// Takes the built-in scenes. It starts nothing.
    pub fn new(built_in: Vec<Source>) -> Result<Self, Diagnostics> {
        let schema = Arc::new(facts::schema(tools().map_err(Diagnostic::error)?, KINDS));
        Ok(Self { schema, pool: Arc::default(), built_in, built: Mutex::default() })
    }

    /// Hands over each task of a suite, or of one of RedCode's files.
    pub fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        expect_tasks(source, problems, take, |problems, take| match is_redcode(source) {
            true => task::read_redcode(source, problems, take),
            false => task::read_suite(self, source, problems, take),
        });
    }

    /// A task with nothing to do, if the name is the built-in scene's or that of a machine's file.
    pub fn free_play(&self, name: &str) -> Option<Result<Task, Diagnostics>> {
        task::free_play(name)
    }

    /// What the jail needs of this machine. The first call proves the seal.
    pub fn checkups(&self) -> Vec<Checkup> {
        self.pool.checkups()
    }

    fn world(&self, scene: Scene, machine: Machine) -> World {
        World::new(
            self.schema.clone(),
            State::new(Arc::new(scene), machine),
            Console::new(self.pool.clone()),
        )
    }

    /// Writes a layer's files and runs its script. The scene has the layer already.
    fn lay(&self, scene: &Scene, mut machine: Machine, layer: &Layer) -> Fallible<Machine> {
        layer.files.iter().for_each(|file| file.write(&mut machine.files));
        machine.folder.clone_from(&scene.folder);
        if let Some(script) = &layer.build {
            let scene = Scene { time_limit: BUILD_SECONDS, services: Vec::new(), ..scene.clone() };
            machine.services.clear();
            let mut world = self.world(scene, machine.clone());
            let reply = world
                .call(&Call::new(BASH).with("command", &*format!("bash -ec {}", quoted(script))))?;
            if !reply.ok {
                return Err(failure(format!("a `build` script failed: {}", reply.text)));
            }
            let built = &world.state.machine;
            (machine.files, machine.repositories) =
                (built.files.clone(), built.repositories.clone());
        }
        machine.services = vec![Default::default(); scene.services.len()];
        Ok(machine)
    }

    fn build(&self, text: Option<&str>) -> Fallible<(Scene, Machine)> {
        let built_in = |name: &str| {
            let found = self.built_in.iter().find(|own| own.stem() == name).cloned();
            found.ok_or_else(|| failure(format!("this build has no scene `{name}`")))
        };
        let own = text
            .map_or_else(|| built_in(DEVBOX), |text| Ok(Source::new("the task's scene", text)))?;
        let (mut scene, mut whole) = (Scene::empty(), Layer::default());
        for source in [built_in(SYSTEM)?, own] {
            let file = SceneFile::read(&source).map_err(failure)?;
            scene.add_file(&file);
            let layer = file.layer();
            whole.files.extend(layer.files);
            whole
                .build
                .get_or_insert_default()
                .extend(layer.build.map(|own| format!("({own}\n)\n")));
        }
        // The files lie under the machine before its script runs, since its own disk is small.
        let mut files = Tree::new(Arc::new(self.pool.host()?.skeleton()));
        whole.files.drain(..).for_each(|file| file.write(&mut files));
        let machine = Machine::with(Tree::new(files.flattened()));
        let mut machine = self.lay(&scene, machine, &whole)?;
        machine.files = Tree::new(machine.files.flattened());
        Ok((scene, machine))
    }
}

impl Provider for Shell {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn open(&self, task: &Task, _seed: u64) -> Fallible<Box<dyn Sandbox>> {
        let Setup { scene: text, additions, goal } = Setup::of(task)?;
        let (mut scene, machine) = {
            let mut built = self.built.lock().unwrap_or_else(PoisonError::into_inner);
            built.entry(text).or_insert_with_key(|text| self.build(text.as_deref())).clone()?
        };
        // A stored task has not been through a reader.
        let (stored, mut problems) = (Source::new("the task", ""), Diagnostics::default());
        additions.check((&stored, stored.text()), &mut problems);
        problems.or(()).map_err(failure)?;
        scene.add(&additions);
        let machine = self.lay(&scene, machine, &additions)?;
        Ok(Box::new(JudgedWorld::new(self.world(scene, machine), goal)))
    }
}
