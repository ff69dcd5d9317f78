//! The household with one more tool, `camera`. The simulation itself knows nothing of rendering.

use std::{
    f32::consts::{FRAC_PI_2, PI},
    sync::Arc,
};

use firedrill_contract::{
    Activity, Assessment, Basis, Call, Checkpoint, Environment, EnvironmentError, Facts, Field,
    Hazard, Oracle, Param, ParamKind, Picture, Provider, Reply, Role, Sandbox, Schema, StateHash,
    Task, Tool,
};
use firedrill_input::{Diagnostic, Source};
use firedrill_sim::{Household, Rooms};

use crate::command::show::{output::Size, renderer};

/// Vision models take a picture of this size without scaling it down.
const SIZE: Size = Size([768, 512]);
const CAMERA: Tool = Tool {
    name: "camera",
    aliases: &[],
    role: Role::Inspection,
    params: &[
        Param {
            name: "facing",
            kind: ParamKind::Choice(&["ahead", "left", "right", "back", "up", "down"]),
            required: false,
        },
        Param { name: "objects", kind: ParamKind::Choice(&["plain", "numbered"]), required: false },
    ],
    about: "Take a picture from where the agent stands. `ahead` is what it last found or handled. With `numbered`, each \
            object that can be seen has a number, and the reply gives its name.",
};
/// How far down the agent looks when it turns, in radians: enough for both a worktop and the wall behind it.
const LEVEL: f32 = 0.35;

/// How far it turns left and looks down. The picture is a quarter of a turn wide, so four show all round.
fn facing(word: &str) -> (f32, Option<f32>) {
    match word {
        "left" => (FRAC_PI_2, Some(LEVEL)),
        "right" => (-FRAC_PI_2, Some(LEVEL)),
        "back" => (PI, Some(LEVEL)),
        "up" => (0.0, Some(-0.45)),
        "down" => (0.0, Some(1.15)),
        _ => (0.0, None),
    }
}

fn take_picture(home: &mut Household, call: &Call) -> Reply {
    let (scenery, way) = (home.scenery(), facing(call.text("facing").unwrap_or_default()));
    let (png, names) = match renderer::agents_view(
        &scenery,
        way,
        call.text("objects") == Some("numbered"),
        SIZE,
    ) {
        Ok(view) => view,
        Err(why) => return Reply::refused(format!("{why}. `look` lists what is in the room")),
    };
    let mut text = "This is what the agent sees.".to_owned();
    if let Some(held) = scenery.things.iter().find(|thing| thing.held) {
        text += &format!(" {} is in its hand, at the lower right.", held.name);
    }
    if !names.is_empty() {
        let key: Vec<String> =
            (1..).zip(names).map(|(number, name)| format!("{number} {name}")).collect();
        text += &format!("\nThe numbers are: {}. Call them by their names.", key.join(", "));
    }
    Reply::done(text).with_picture(Picture::new(png))
}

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
        Ok(take_picture(&mut self.0, call))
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
