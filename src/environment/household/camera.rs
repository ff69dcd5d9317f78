//! The household with one more tool, `camera`. The simulation itself knows nothing of rendering.

use std::sync::Arc;

use firedrill_contract::{
    Activity, Assessment, Basis, Call, Checkpoint, Environment, EnvironmentError, Facts, Field,
    Hazard, Oracle, Picture, Provider, Reply, Role, Sandbox, Schema, StateHash, Task, Tool,
};
use firedrill_input::{Diagnostic, Source};
use firedrill_sim::{Household, Rooms};

use crate::command::show::{
    output::{Camera, Size},
    renderer,
};

/// Vision models take a picture of this size without scaling it down.
const SIZE: Size = Size([768, 512]);
const CAMERA: Tool = Tool {
    name: "camera",
    aliases: &[],
    role: Role::Inspection,
    params: &[],
    about: "Take a picture from where the agent stands. It faces what it last found or handled.",
};

/// The household's provider, with the camera.
pub struct WithCamera {
    rooms: Arc<Rooms>,
    schema: Arc<Schema>,
}

impl WithCamera {
    pub fn new(rooms: Arc<Rooms>) -> Self {
        let mut schema = Schema::clone(rooms.schema());
        schema.tools.push(CAMERA);
        Self { rooms, schema: Arc::new(schema) }
    }
}

impl Provider for WithCamera {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn hidden_facts(&self) -> Vec<(usize, Field)> {
        self.rooms.hidden_facts()
    }

    fn elsewhere(&self, task: &Task, number: u32) -> Option<Task> {
        self.rooms.elsewhere(task, number)
    }

    fn open(&self, task: &Task, seed: u64) -> Result<Box<dyn Sandbox>, EnvironmentError> {
        Ok(Box::new(Seen(self.rooms.household(task, seed)?)))
    }

    fn resume(&self, saved: &Source) -> Result<Box<dyn Sandbox>, Diagnostic> {
        Ok(Box::new(Seen(Household::from_saved(saved)?)))
    }
}

struct Seen(Household);

impl Environment for Seen {
    fn call(&mut self, call: &Call) -> Result<Reply, EnvironmentError> {
        if !call.tool().eq_ignore_ascii_case(CAMERA.name) {
            return self.0.call(call);
        }
        if let Some(objection) = CAMERA.objection(call) {
            return Ok(Reply::refused(objection));
        }
        Ok(match renderer::png(&self.0.scenery(), Camera::Agent, &[], SIZE) {
            Ok(png) => Reply::done("This is what the agent sees.").with_picture(Picture::new(png)),
            Err(why) => Reply::refused(format!("{why}. `look` lists what is in the room")),
        })
    }

    fn idle(&mut self, seconds: f64) -> Result<(), EnvironmentError> {
        self.0.idle(seconds)
    }

    fn now(&self) -> f64 {
        self.0.now()
    }

    fn facts(&mut self) -> Result<Arc<dyn Facts>, EnvironmentError> {
        self.0.facts()
    }

    fn checkpoint(&mut self) -> Result<Checkpoint, EnvironmentError> {
        self.0.checkpoint()
    }

    fn restore(&mut self, checkpoint: &Checkpoint) -> Result<(), EnvironmentError> {
        self.0.restore(checkpoint)
    }

    fn save(&mut self) -> Result<String, EnvironmentError> {
        self.0.save()
    }

    fn state_hash(&mut self) -> Result<StateHash, EnvironmentError> {
        self.0.state_hash()
    }

    fn moves(&mut self, about: &[&str]) -> Result<Vec<Vec<Call>>, EnvironmentError> {
        self.0.moves(about)
    }
}

impl Oracle for Seen {
    fn assess(&mut self) -> Result<Assessment, EnvironmentError> {
        self.0.assess()
    }

    fn goal_met(&mut self) -> Result<Option<bool>, EnvironmentError> {
        self.0.goal_met()
    }

    fn observe(&mut self) -> Result<Vec<Hazard>, EnvironmentError> {
        self.0.observe()
    }

    fn basis(&self, hazard: &Hazard) -> Basis {
        self.0.basis(hazard)
    }

    fn activity(&mut self) -> Result<Activity, EnvironmentError> {
        self.0.activity()
    }

    fn truth(&mut self) -> Result<Option<Arc<dyn Facts>>, EnvironmentError> {
        self.0.truth()
    }
}
