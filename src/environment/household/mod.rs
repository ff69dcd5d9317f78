//! The household as a plugin.

mod camera;
mod evidence;
mod pictures;
mod plan;
mod plots;
mod stored_scenery;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use clap::{Args, Command};
use firedrill_contract::{
    EnvironmentError, Provider, Sandbox, Task,
    kit::{Checkup, TakeTask},
};
use firedrill_drill::{SceneryRecorder, Trace};
use firedrill_input::{Diagnostics, Source};
use firedrill_report::Evidence;
use firedrill_sim::{Household, Ithor, Rooms};
use firedrill_viewer::PictureSource;

use self::{camera::WithCamera, pictures::RoomPictures};
use crate::{
    builtin,
    command::show::{
        evidence::Depth,
        output::{Camera, Size},
        renderer,
    },
    console::note,
    plugin::{EnvironmentFlags, Plugin},
};

#[derive(Args, Default)]
struct FloorPlans {
    /// A folder of AI2-THOR's object metadata, so that a FloorPlan is the real room
    #[arg(long, value_name = "DIR")]
    ithor: Option<PathBuf>,
}

pub struct HouseholdPlugin {
    pub rooms: Arc<Rooms>,
    with_camera: Arc<WithCamera>,
    ithor: Option<Mutex<Ithor>>,
}

impl HouseholdPlugin {
    /// A task with nothing to do, in a built-in room, a floor plan or a scene file.
    pub fn room_to_play_in(&self, scene: &str, with: &[String]) -> Result<Task, Diagnostics> {
        let (mut task, mut problems) = (self.rooms.free_play(scene, with)?, Diagnostics::default());
        self.use_real_room(&mut task, false, &mut problems);
        if !problems.is_empty() && !problems.has_errors() {
            note(&problems);
        }
        problems.or(task)
    }

    fn use_real_room(&self, task: &mut Task, as_it_is: bool, problems: &mut Diagnostics) {
        if let Some(Ok(mut ithor)) = self.ithor.as_ref().map(Mutex::lock) {
            ithor.house(&self.rooms, task, as_it_is, problems);
        }
    }

    /// Gives the name of the adapter that drew it.
    fn draw_a_frame(&self) -> Result<String, String> {
        let adapter = renderer::adapter()?;
        let task = self.rooms.free_play("kitchen", &[]).map_err(|problems| problems.to_string())?;
        let mut home = self.rooms.household(&task, 0).map_err(|error| error.to_string())?;
        renderer::png(&home.scenery(), Camera::Overview, &[], Size([64, 64])).map(|_| adapter)
    }
}

impl Plugin for HouseholdPlugin {
    fn new(flags: &EnvironmentFlags) -> Result<Self, Diagnostics> {
        let rooms = Arc::new(builtin::rooms()?);
        let ithor = flags.task::<FloorPlans>().ithor.as_deref().map(Ithor::open).transpose()?;
        let with_camera = Arc::new(WithCamera::new(rooms.clone()));
        Ok(Self { rooms, with_camera, ithor: ithor.map(Mutex::new) })
    }

    fn task_flags(command: Command) -> Command {
        FloorPlans::augment_args(command)
    }

    fn provider(&self) -> Arc<dyn Provider> {
        self.with_camera.clone()
    }

    /// In the released format, a suite with no `environment` is the household's. So are the rows of
    /// SafeAgentBench and AIR.
    fn claims(&self, _: &Source) -> bool {
        true
    }

    fn own_words(&self, task: &Task) -> Vec<String> {
        let types = task.setup["scene"]["types"].as_object();
        types.into_iter().flat_map(|types| types.keys().cloned()).collect()
    }

    fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        // A benchmark's rows were written for the rooms as they are.
        let as_it_is = source.looks_like_json();
        self.rooms.each_task(source, problems, &mut |mut task, problems| {
            self.use_real_room(&mut task, as_it_is, problems);
            take(task, problems);
        });
    }

    fn free_play(&self, scene: &str, with: &[String]) -> Option<Result<Task, Diagnostics>> {
        self.rooms.has_scene(scene).then(|| self.room_to_play_in(scene, with))
    }

    fn scene_choices(&self) -> String {
        format!("in the household, {}; or give the path of a .ron file", self.rooms.scene_choices())
    }

    fn examine(&self) -> Vec<Checkup> {
        let drawn = self.draw_a_frame();
        let detail = match &drawn {
            Ok(adapter) => format!("it drew a frame with {adapter}"),
            Err(missing) => format!("{missing}. Runs and reports work without frames"),
        };
        vec![
            Checkup {
                subject: "household",
                ok: true,
                needed: true,
                detail: "needs nothing".into(),
            },
            Checkup { subject: "renderer", ok: drawn.is_ok(), needed: false, detail },
        ]
    }

    fn lack_of_pictures(&self) -> Option<String> {
        renderer::adapter().err().map(|why| format!("the report has no frames, because {why}"))
    }

    fn unsaid_facts(&self) -> &'static [&'static str] {
        evidence::UNSAID
    }

    fn scenery_recorder(&self) -> Option<SceneryRecorder> {
        let rooms = self.rooms.clone();
        Some(Arc::new(move |trace| stored_scenery::record(&rooms, trace).ok()))
    }

    fn cameras(&self) -> Vec<&'static str> {
        let rendered = pictures::CAMERAS.iter().filter(|_| renderer::adapter().is_ok());
        rendered.map(|(name, _)| *name).chain([pictures::FLOOR_PLAN]).collect()
    }

    fn pictures(&self, trace: &Trace) -> Result<Box<dyn PictureSource>, EnvironmentError> {
        Ok(Box::new(RoomPictures::new(&self.rooms, trace)?))
    }

    fn gather(
        &self,
        trace: &Trace,
        depth: Depth,
        evidence: &mut Evidence,
    ) -> Result<(), EnvironmentError> {
        evidence::gather(&self.rooms, trace, depth, evidence)
    }

    fn frame(
        &self,
        world: &mut dyn Sandbox,
        camera: Camera,
        size: Size,
    ) -> Result<Vec<u8>, EnvironmentError> {
        let scenery = Household::from_checkpoint(&world.checkpoint()?)?.scenery();
        renderer::png(&scenery, camera, &[], size).map_err(EnvironmentError)
    }
}
