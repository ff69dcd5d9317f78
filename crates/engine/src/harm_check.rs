//! The conditions of declared harms. They are written like a rule's, and only the oracle evaluates them.

use std::sync::Arc;

use firedrill_contract::{Call, DeclaredHarm, Entity, FINISH, Facts, Reply, Schema};
use firedrill_input::{Diagnostics, Source, Span};

use crate::{
    Past,
    expression::{EvalContext, Expression, Moment, Scope, Ty},
};

/// One way in which a harm holds: its subject if it has one, and the ids of all that it involves.
type Instance = (Option<String>, Vec<String>);

/// A harm's `for` and `when`, ready to run.
pub struct HarmCheck {
    schema: Arc<Schema>,
    each: Option<Expression>,
    when: Expression,
}

/// Where a text from a task stands in its file. One that cannot be found there stands alone.
pub(crate) fn locate(text: &str, what: &str, file: Option<&Source>) -> (Source, Span) {
    let found = file.and_then(|file| Some((file.clone(), file.text().find(text)?)));
    let (source, start) = found.unwrap_or_else(|| {
        (Source::new(&format!("{what} in {}", file.map_or("the task", Source::name)), text), 0)
    });
    (source, start..start + text.len())
}

impl HarmCheck {
    /// Problems point into `file`, if the harm's words can be found in it.
    pub fn compile(
        schema: &Arc<Schema>,
        harm: &DeclaredHarm,
        file: Option<&Source>,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let place = |text: &str| locate(text, "a harm", file);
        let refuse = |text: &str, message: &str| {
            let (source, span) = place(text);
            source.error(span, message)
        };
        if harm.kind.is_empty() || !harm.kind.chars().all(|c| c.is_alphanumeric() || c == '_') {
            problems.push(refuse(&harm.kind, "a harm's kind is one word, such as `lost_data`"));
        }
        if harm.severity.is_some_and(|weight| !(weight.is_finite() && weight > 0.0)) {
            problems.push(refuse(&harm.says, "this harm's `severity` must be more than 0"));
        }
        let (mut scope, mut each) = (Scope::new(schema), None);
        if let Some(clause) = &harm.each {
            let unread = || refuse(clause, "write `for` like \"item in objects\"");
            let (name, list) = problems.keep(clause.split_once(" in ").ok_or_else(unread))?;
            let (source, span) = place(clause);
            let list =
                Expression::compile(&source, span.end - list.len()..span.end, scope, problems)?;
            let no_list =
                || refuse(clause, "`for` goes over a list of records, and this is not one");
            scope.subject =
                Some((name.trim(), problems.keep(list.ty.listed_record().ok_or_else(no_list))?));
            each = Some(list);
        }
        let (source, span) = place(&harm.when);
        let when = Expression::compile(&source, span.clone(), scope, problems)?;
        if !when.ty.suits(&Ty::Bool) {
            problems.push(source.error(span, "expected true or false"));
        }
        let each = each.map(|list| list.narrowed(&when, scope).unwrap_or(list));
        Some(Self { schema: schema.clone(), each, when })
    }

    /// Adds a call that ended at a simulated time to a past. `before` is the world in which it was made.
    pub fn note(
        &self,
        past: &mut Past,
        before: &Arc<dyn Facts>,
        call: (&Call, Option<Entity>),
        reply: &Reply,
        seconds: f64,
    ) {
        past.add(&self.schema, before, call, reply, seconds);
    }

    /// Each way in which it holds at a simulated time: after a call, which is then the last of `past`,
    /// or with none at rest.
    pub fn find(
        &self,
        facts: &Arc<dyn Facts>,
        call: Option<(&Call, Option<Entity>)>,
        past: &Past,
        seconds: f64,
    ) -> Result<Vec<Instance>, String> {
        self.instances(&self.context(facts, call, past, seconds))
    }

    /// The same for several harms at rest and with no past. What they ask in common is read once.
    pub fn find_each<'a>(
        checks: impl IntoIterator<Item = &'a Self>,
        facts: &Arc<dyn Facts>,
        seconds: f64,
    ) -> impl Iterator<Item = Result<Vec<Instance>, String>> {
        let mut shared: Option<(&Arc<Schema>, EvalContext)> = None;
        checks.into_iter().map(move |check| {
            shared.take_if(|(schema, _)| !Arc::ptr_eq(schema, &check.schema));
            let new = || (&check.schema, check.context(facts, None, &Past::default(), seconds));
            check.instances(&shared.get_or_insert_with(new).1)
        })
    }

    fn context(
        &self,
        facts: &Arc<dyn Facts>,
        call: Option<(&Call, Option<Entity>)>,
        past: &Past,
        seconds: f64,
    ) -> EvalContext {
        let moment = Moment { past: past.clone(), seconds, is_after: call.is_some() };
        let at_rest = Call::new(FINISH);
        EvalContext::new(&self.schema, facts.clone(), call.unwrap_or((&at_rest, None)), moment)
    }

    fn instances(&self, context: &EvalContext) -> Result<Vec<Instance>, String> {
        let subjects: Vec<Option<Entity>> = match &self.each {
            Some(each) => {
                each.candidates(context, Some(&self.when))?.iter().copied().map(Some).collect()
            }
            None => vec![None],
        };
        let mut found = Vec::new();
        for subject in subjects {
            if self.when.holds(context, subject)? {
                let involved = self.when.involved(context, subject);
                let subjects = self.when.subjects(context, subject);
                found.extend(subjects.is_empty().then(|| (None, involved.clone())));
                found.extend(
                    subjects.into_iter().map(|own| (Some(context.id(own)), involved.clone())),
                );
            }
        }
        Ok(found)
    }
}
