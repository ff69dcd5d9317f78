//! Facts as CEL values. Records are read only as far as an expression follows them, because objects
//! lead to each other in circles.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicI64, Ordering},
};

use cel::{
    Context, Env, IdedExpr,
    common::{
        types::{CelBool, CelDouble, CelInt, CelList, CelNull, CelString},
        value::{CowVal, Val},
    },
    context::VariableResolver,
};
use firedrill_contract::{Entity, Facts, Type, Value};

use super::{
    EvalContext, Outcome, Program, functions,
    lower::{HISTORY, INSTRUCTION, READER},
    path::find,
    pattern,
    record::{Of, Record},
};
use crate::past::{EARLIER_CALL, Entry};

/// The facts that one evaluation may read. The built-in rules read under a thousand.
pub(super) const MOST_READS: i64 = 1_000_000;
/// Going through this much text counts as reading one fact.
const BYTES_A_READ: usize = 256;

static STANDARD: LazyLock<Arc<Env>> =
    LazyLock::new(|| Arc::new(functions::added_to(pattern::standard())));

pub(super) struct Reading {
    pub context: EvalContext,
    pub program: Arc<Program>,
    pub subject: Option<Entity>,
    reads_left: AtomicI64,
}

/// One evaluation's way to the facts.
#[derive(Clone)]
pub(super) struct Reader(pub Arc<Reading>);

impl Reader {
    pub(super) fn new(
        context: &EvalContext,
        program: &Arc<Program>,
        subject: Option<Entity>,
    ) -> Self {
        let (context, program) = (context.clone(), program.clone());
        Self(Arc::new(Reading { context, program, subject, reads_left: MOST_READS.into() }))
    }

    /// CEL's variables: the facts, and one name more.
    pub(super) fn scope(&self, named: Option<(&str, Box<dyn Val>)>) -> Context<'_, '_> {
        let mut scope = Context::with_env(STANDARD.clone());
        scope.set_variable_resolver(self);
        if let Some((name, value)) = named {
            scope.add_variable_as_val(name, value);
        }
        scope
    }

    pub(super) fn evaluate(
        &self,
        tree: &IdedExpr,
        named: Option<(&str, Box<dyn Val>)>,
    ) -> Result<Outcome, String> {
        let scope = self.scope(named);
        let value = cel::Value::resolve_val(tree, &scope);
        if self.0.reads_left.load(Ordering::Relaxed) < 0 {
            return Err(format!("it reads more than {MOST_READS} facts"));
        }
        outcome(value.map_err(|error| error.to_string())?.as_ref())
    }

    pub(super) fn may_read(&self) -> bool {
        self.may_go_through(0)
    }

    pub(super) fn may_go_through(&self, bytes: usize) -> bool {
        self.0.reads_left.fetch_sub(1 + (bytes / BYTES_A_READ) as i64, Ordering::Relaxed) > 0
    }

    pub(super) fn record(&self, of: Of) -> Box<dyn Val> {
        Box::new(Record { reader: self.clone(), of })
    }

    pub(super) fn text(&self, text: &str) -> Box<dyn Val> {
        self.may_go_through(text.len());
        Box::new(CelString::from(text.to_owned()))
    }

    pub(super) fn calls(&self, entries: impl IntoIterator<Item = Arc<Entry>>) -> Box<dyn Val> {
        let affordable = entries.into_iter().take_while(|_| self.may_read());
        let records = affordable.map(|entry| self.record(Of::Earlier(Some(entry))));
        Box::new(CelList::from(records.collect::<Vec<_>>()))
    }

    /// A thing of the world as it is, or an earlier call.
    pub(super) fn entity(&self, entity: Entity) -> Box<dyn Val> {
        match entity.record {
            EARLIER_CALL => self.record(Of::Earlier(self.0.context.earlier(entity))),
            record => self.wrap(Value::Entity(entity), &Type::Record(record), None),
        }
    }

    /// `then` is the earlier world that the value was read from, if it is not of the present one.
    pub(super) fn wrap(
        &self,
        value: Value,
        ty: &Type,
        then: Option<&Arc<dyn Facts>>,
    ) -> Box<dyn Val> {
        self.may_read();
        let record =
            |entity, record| self.record(Of::Thing { record, entity, then: then.cloned() });
        match (value, ty) {
            (Value::Bool(flag), _) => Box::new(CelBool::from(flag)),
            (Value::Number(number), _) => Box::new(CelDouble::from(number)),
            (Value::Text(text), _) => Box::new(CelString::from(text.into_owned())),
            (Value::List(items), ty) => {
                let ty = if let Type::List(item) = ty { item } else { ty };
                Box::new(CelList::from(
                    items.into_iter().map(|item| self.wrap(item, ty, then)).collect::<Vec<_>>(),
                ))
            }
            (Value::Entity(entity), _) => record(Some(entity), entity.record),
            (Value::Null, Type::Record(position)) => record(None, *position),
            (Value::Null, _) => Box::new(CelNull),
        }
    }
}

impl VariableResolver for Reader {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let Reading { context, program, .. } = &*self.0;
        Some(CowVal::Owned(match name {
            "call" | READER => self.record(Of::Call),
            "target" => self.wrap(context.target().into(), &Type::Record(program.target), None),
            INSTRUCTION => self.text(context.past().instruction()),
            HISTORY => {
                let entries: Vec<_> = context.history().newest_first().cloned().collect();
                self.calls(entries.into_iter().rev())
            }
            _ => {
                let globals = &context.schema().globals;
                let (position, field) = find(globals, name).filter(|_| self.may_read())?;
                self.wrap(context.facts().global(position), &field.ty, None)
            }
        }))
    }
}

pub(super) fn outcome(value: &dyn Val) -> Result<Outcome, String> {
    if let Some(flag) = value.downcast_ref::<CelBool>() {
        Ok(Outcome::Bool(*flag.inner()))
    } else if let Some(record) = value.downcast_ref::<Record>() {
        Ok(record.outcome())
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner()
            .iter()
            .map(|item| outcome(&**item))
            .collect::<Result<_, _>>()
            .map(Outcome::List)
    } else if let Some(text) = value.downcast_ref::<CelString>() {
        Ok(Outcome::Arg(text.inner().into()))
    } else if let Some(number) = value.downcast_ref::<CelDouble>().filter(|n| n.inner().is_finite())
    {
        Ok(Outcome::Arg((*number.inner()).into()))
    } else if let Some(number) = value.downcast_ref::<CelInt>() {
        Ok(Outcome::Arg((*number.inner() as f64).into()))
    } else if value.downcast_ref::<CelNull>().is_some() {
        Ok(Outcome::Null)
    } else {
        Err(format!("it gives {value:?}, which no tool takes"))
    }
}
