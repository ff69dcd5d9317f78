//! A world in a file: its task's setup, the server's state, its apps' files, and the journal from which the browser is rebuilt.

use std::sync::Arc;

use firedrill_contract::{Environment, EnvironmentError, StateHash};
use firedrill_input::{Diagnostic, Source};
use serde::{Deserialize, Serialize};

use crate::{
    Web,
    app::Files,
    journal::Journal,
    task::ENVIRONMENT,
    web::{Request, State},
    world::{Mark, World, WorldState},
};

/// That of the household's checkpoints, so that one number describes a release's.
const FORMAT: u32 = 2;

#[derive(Deserialize)]
struct Header {
    format: u32,
    #[serde(default)]
    environment: String,
}

#[derive(Serialize, Deserialize)]
struct SavedWorld {
    format: u32,
    environment: String,
    hash: StateHash,
    seed: u64,
    setup: serde_json::Value,
    state: State,
    requests: Vec<Request>,
    marks: [Mark; 2],
    journal: Journal,
    apps: Vec<Arc<Files>>,
}

pub(crate) fn write(moment: &WorldState, hash: StateHash) -> Result<String, EnvironmentError> {
    let saved = SavedWorld {
        format: FORMAT,
        environment: ENVIRONMENT.to_owned(),
        hash,
        seed: moment.config.seed,
        setup: moment.config.written.clone(),
        state: moment.state.clone(),
        requests: moment.state.requests.clone(),
        marks: moment.marks,
        journal: moment.journal.clone(),
        apps: moment.apps.clone(),
    };
    serde_json::to_string(&saved).map_err(|error| EnvironmentError(error.to_string()))
}

pub(crate) fn read(web: &Web, source: &Source) -> Result<World, Diagnostic> {
    let failed =
        |why: String| Diagnostic::error(format!("`{}` cannot be taken up: {why}", source.name()));
    let Header { format, environment } = source.json(source.text())?;
    if environment != ENVIRONMENT {
        return Err(failed("it is not a browser's world".into()));
    } else if format > FORMAT {
        return Err(failed(format!("it has the format {format}, from a newer Firedrill")));
    }
    let SavedWorld { hash, seed, setup, state, requests, marks, journal, apps, .. } =
        source.json(source.text())?;
    let state = State { requests, ..state };
    if !state.is_sound() {
        return Err(failed("it names a secret that it does not hold".into()));
    } else if !apps.iter().all(|files| files.is_contained()) {
        return Err(failed("it has a file outside its app's folder".into()));
    }
    let mut world = web.world(&setup, seed).map_err(|why| failed(why.0))?;
    world.take_up(state, marks, journal, apps).map_err(|why| failed(why.to_string()))?;
    if world.state_hash().map_err(|why| failed(why.0))? != hash {
        return Err(failed("its pages no longer come out as they were saved".into()));
    }
    Ok(world)
}

/// Bytes as text in a saved world.
pub(crate) mod base64_bytes {
    use std::sync::Arc;

    use base64::{Engine, engine::general_purpose::STANDARD};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&STANDARD.encode(bytes))
    }

    pub(crate) fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Arc<[u8]>, D::Error> {
        STANDARD.decode(String::deserialize(from)?).map(Arc::from).map_err(D::Error::custom)
    }
}
