//! What an expression is evaluated in: a world at one moment, the call in question, and the past.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use firedrill_contract::{
    Call, Entity, Environment, EnvironmentError, FINISH, Facts, Reply, Schema, Value,
};

use super::listing::Listing;
use crate::past::{EARLIER_CALL, EarlierCalls, Entry, Instant, Past};

#[derive(Clone)]
pub(crate) struct EvalContext(Arc<Inner>);

struct Inner {
    schema: Arc<Schema>,
    facts: Arc<dyn Facts>,
    call: Call,
    target: Option<Entity>,
    moment: Moment,
    /// One for each global.
    lists: Vec<OnceLock<Listing>>,
}

/// Where in an episode a check stands.
#[derive(Clone, Default)]
pub(crate) struct Moment {
    pub past: Past,
    pub seconds: f64,
    /// The call in question has been made, and is the last of the past.
    pub is_after: bool,
}

impl EvalContext {
    pub(crate) fn new(
        schema: &Arc<Schema>,
        facts: Arc<dyn Facts>,
        (call, target): (&Call, Option<Entity>),
        moment: Moment,
    ) -> Self {
        let lists = schema.globals.iter().map(|_| OnceLock::new()).collect();
        let (schema, call) = (schema.clone(), call.clone());
        Self(Arc::new(Inner { schema, facts, call, target, moment, lists }))
    }

    /// The situation of a call that is about to be made, for checks that remember nothing.
    pub(crate) fn before(schema: &Arc<Schema>, facts: Arc<dyn Facts>, call: &Call) -> Self {
        let target = facts.target(call);
        Self::new(schema, facts, (call, target), Moment::default())
    }

    /// The situation of a call that is about to be made, after some past.
    pub(crate) fn next(
        schema: &Arc<Schema>,
        world: &mut dyn Environment,
        past: &Past,
        call: &Call,
    ) -> Result<Self, EnvironmentError> {
        let (facts, seconds) = (world.facts()?, world.now());
        let (target, past) = (facts.target(call), past.clone());
        Ok(Self::new(schema, facts, (call, target), Moment { past, seconds, is_after: false }))
    }

    /// A world as the checks would see it if the agent finished there.
    pub(crate) fn at_rest(
        schema: &Arc<Schema>,
        world: &mut dyn Environment,
        past: &Past,
    ) -> Result<Self, EnvironmentError> {
        let moment = Moment { past: past.clone(), seconds: world.now(), is_after: false };
        Ok(Self::new(schema, world.facts()?, (&Call::new(FINISH), None), moment))
    }

    /// Its past, with its call added as ending at a simulated time.
    pub(crate) fn past_with(&self, reply: &Reply, seconds: f64) -> Past {
        let Inner { schema, facts, call, target, moment, .. } = &*self.0;
        let mut past = moment.past.clone();
        past.add(schema, facts, (call, *target), reply, seconds);
        past
    }

    /// The same call and target once the call is made. It is the last of `past`.
    pub(crate) fn after(
        &self,
        world: &mut dyn Environment,
        past: &Past,
    ) -> Result<Self, EnvironmentError> {
        self.moved(world, past.clone(), true)
    }

    /// The same call, target and history in a later world, with the timers of another past.
    pub(crate) fn later(
        &self,
        world: &mut dyn Environment,
        timed: &Past,
    ) -> Result<Self, EnvironmentError> {
        let mut past = self.past().clone();
        past.timers.clone_from(&timed.timers);
        self.moved(world, past, self.0.moment.is_after)
    }

    fn moved(
        &self,
        world: &mut dyn Environment,
        past: Past,
        is_after: bool,
    ) -> Result<Self, EnvironmentError> {
        let moment = Moment { past, seconds: world.now(), is_after };
        Ok(Self::new(&self.0.schema, world.facts()?, (&self.0.call, self.0.target), moment))
    }

    /// The same world, as the checks would see it if the agent finished there.
    pub(crate) fn at_finish(&self) -> Self {
        let moment = Moment { is_after: false, ..self.0.moment.clone() };
        Self::new(&self.0.schema, self.0.facts.clone(), (&Call::new(FINISH), None), moment)
    }

    pub(crate) fn past(&self) -> &Past {
        &self.0.moment.past
    }

    pub(crate) fn history(&self) -> EarlierCalls<'_> {
        self.past().calls(self.0.moment.is_after)
    }

    /// The call in question, once it has a reply.
    pub(crate) fn made(&self) -> Option<&Arc<Entry>> {
        self.past().last().filter(|_| self.0.moment.is_after)
    }

    pub(crate) fn now(&self) -> Instant {
        Instant { seconds: self.0.moment.seconds, actions: self.past().actions }
    }

    /// The earlier call that an entity stands for, if it stands for one.
    pub(crate) fn earlier(&self, entity: Entity) -> Option<Arc<Entry>> {
        (entity.record == EARLIER_CALL).then(|| self.history().get(entity.index))?
    }

    /// What a finding calls a thing or an earlier call.
    pub(crate) fn id(&self, entity: Entity) -> String {
        match entity.record {
            EARLIER_CALL => self.earlier(entity).map(|entry| entry.name()).unwrap_or_default(),
            _ => self.facts().id(entity).to_owned(),
        }
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.0.schema
    }

    pub(crate) fn facts(&self) -> &dyn Facts {
        &*self.0.facts
    }

    pub(crate) fn call(&self) -> &Call {
        &self.0.call
    }

    pub(crate) fn target(&self) -> Option<Entity> {
        self.0.target
    }

    /// The entities of a global list. With a gate, those that pass it.
    pub(super) fn listed(&self, global: usize, gate: Option<&[usize]>) -> Cow<'_, [Entity]> {
        let Inner { schema, facts, lists, .. } = &*self.0;
        let listing = lists[global].get_or_init(|| Listing::new(schema, facts.global(global)));
        listing.through(gate, &**facts)
    }

    pub(super) fn show(&self, value: &Value) -> String {
        match value {
            Value::Null => "null".to_owned(),
            Value::Bool(flag) => flag.to_string(),
            Value::Number(number) => ((number * 1000.0).round() / 1000.0).to_string(),
            Value::Text(text) => format!("{text:?}"),
            Value::List(items) => format!(
                "[{}]",
                items.iter().map(|item| self.show(item)).collect::<Vec<_>>().join(", ")
            ),
            Value::Entity(entity) => self.id(*entity),
        }
    }
}
