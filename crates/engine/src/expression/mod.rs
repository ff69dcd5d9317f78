//! Expressions in CEL, checked against an environment's schema and evaluated over its facts.

mod argument;
mod bridge;
mod context;
mod cost;
mod explain;
mod fast_path;
mod functions;
mod involved;
mod listing;
mod literals;
mod lower;
mod outcome;
mod path;
mod pattern;
mod record;
mod search;
mod spelling;
mod timer;
mod tree;
mod ty;
mod typing;
mod typing_past;
mod unparse;

use std::{borrow::Cow, sync::Arc};

use cel::{
    IdedExpr,
    common::ast::{Expr, LiteralValue},
    parser::Parser,
};
use firedrill_contract::{Arg, ArgType, Entity, Schema, Tool, target_record};
use firedrill_input::{Diagnostic, Diagnostics, Source, Span};

pub use self::explain::Part;
use self::{
    bridge::Reader,
    fast_path::FastPath,
    path::Path,
    search::Search,
    typing::{Checker, Found},
};
pub(crate) use self::{
    context::{EvalContext, Moment},
    literals::{Limit, Literals},
    outcome::Outcome,
    timer::Timer,
    ty::Ty,
};
use crate::syntax::outside_strings;

/// Both far above any real check. CEL's parser and evaluator recurse, and have no limits of their own.
const MOST_BYTES: usize = 4_000;
const MOST_NESTED: usize = 24;

/// What an expression may name besides the schema's globals.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub schema: &'a Schema,
    /// The tools that `call.tool` can be, unless it can be any.
    pub tools: Option<&'a [String]>,
    /// The name of the `for` clause, and the type of record that it stands for.
    pub subject: Option<(&'a str, usize)>,
    /// The call has no reply yet.
    pub is_before_the_call: bool,
    pub has_timers: bool,
    /// Words that facts can be in some task, though the schema does not list them.
    pub own_words: &'a [String],
}

impl<'a> Scope<'a> {
    /// After a call to any tool.
    pub(crate) fn new(schema: &'a Schema) -> Self {
        Self {
            schema,
            tools: None,
            subject: None,
            is_before_the_call: false,
            has_timers: false,
            own_words: &[],
        }
    }

    /// That of a timer's conditions, which are looked at after every call.
    fn of_any_call(self) -> Self {
        Self { subject: self.subject, own_words: self.own_words, ..Self::new(self.schema) }
    }

    fn tools(self) -> impl Iterator<Item = &'a Tool> {
        let is_named = move |tool: &&Tool| {
            self.tools.is_none_or(|own| own.iter().any(|name| name == tool.name))
        };
        self.schema.tools.iter().filter(is_named)
    }

    /// The types of record that its tools act on, each once.
    fn targets(self) -> Vec<usize> {
        let aims = |tool: &&Tool| tool.has_target();
        let mut records: Vec<usize> =
            self.tools().filter(aims).map(|tool| target_record(self.schema, tool)).collect();
        records.sort_unstable();
        records.dedup();
        records
    }

    /// The type of record that `target` is.
    pub(crate) fn target(self) -> usize {
        self.targets().first().copied().unwrap_or(self.schema.target)
    }
}

/// What an evaluation needs besides the expression's tree.
#[derive(Debug)]
struct Program {
    /// Those of `call`. Where two of the tools have a parameter of one name, the first counts.
    arguments: Vec<(&'static str, ArgType)>,
    /// Those that it reads of earlier calls.
    earlier_arguments: Vec<(&'static str, ArgType)>,
    /// The type of record that `target` is.
    target: usize,
    searches: Vec<Search>,
    timers: Vec<Timer>,
}

#[derive(Debug)]
pub(crate) struct Expression {
    program: Arc<Program>,
    tree: IdedExpr,
    subject_name: Option<String>,
    fast_path: FastPath,
    /// See [`FastPath::gate`].
    gate: Option<Vec<usize>>,
    /// The facts that it names outright, to show with a finding.
    paths: Vec<Path>,
    pub found: Found,
    pub ty: Ty,
}

impl Expression {
    /// Compiles the text at a span of a file. Errors and warnings go into `problems`.
    pub(crate) fn compile(
        source: &Source,
        span: Span,
        scope: Scope,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let (mut tree, info) = problems.keep(parse(source, span.clone()))?;
        let mut checker = Checker::new(source, span.clone(), scope, &info);
        let ty = checker.check(&mut tree);
        let (found, faults) = checker.finish();
        faults.iter().cloned().for_each(|problem| problems.push(problem));
        (!faults.has_errors()).then_some(())?;
        let too_dear = |why| source.error(span, why).help("use `for`, or split the rule");
        problems.keep(cost::bound(&mut tree).map_err(too_dear))?;
        let program = Program::new(scope, &found.earlier_arguments);
        Some(Self { found, ..Self::assemble(tree, program, scope, ty) })
    }

    /// From a tree that has been checked.
    fn assemble(mut tree: IdedExpr, mut program: Program, scope: Scope, ty: Ty) -> Self {
        let (fast_path, paths) = (FastPath::of(&tree, scope), Path::all_in(&tree, scope));
        program.lower(&mut tree, scope);
        Self {
            program: Arc::new(program),
            subject_name: scope.subject.map(|(name, _)| name.to_owned()),
            gate: fast_path.gate(),
            fast_path,
            paths,
            tree,
            found: Found::default(),
            ty,
        }
    }

    /// If it is `history`, a list of only those calls of which `when` can be true.
    pub(crate) fn narrowed(&self, when: &Self, scope: Scope) -> Option<Self> {
        let name =
            when.subject_name.as_deref().filter(|_| tree::is_name(&self.tree, lower::HISTORY))?;
        let mut program = Program::new(scope, &when.program.earlier_arguments);
        let tree = program.search(name, Some(&when.tree), true);
        Some(Self::assemble(tree, program, Scope { subject: None, ..scope }, self.ty.clone()))
    }

    pub(crate) fn timers(&self) -> &[Timer] {
        &self.program.timers
    }

    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.found.mentions.iter().any(|own| own == name)
    }

    pub(crate) fn holds(
        &self,
        context: &EvalContext,
        subject: Option<Entity>,
    ) -> Result<bool, String> {
        if self.fast_path.decide(context, subject) == Some(false) {
            return Ok(false);
        }
        match self.evaluate(context, subject)? {
            Outcome::Bool(holds) => Ok(holds),
            _ => Err("it is neither true nor false".to_owned()),
        }
    }

    pub(crate) fn evaluate(
        &self,
        context: &EvalContext,
        subject: Option<Entity>,
    ) -> Result<Outcome, String> {
        match &self.fast_path {
            FastPath::Whole(path) => Ok(path.read(context, subject).into()),
            _ => self.evaluate_part(&self.tree, context, subject),
        }
    }

    fn evaluate_part(
        &self,
        part: &IdedExpr,
        context: &EvalContext,
        subject: Option<Entity>,
    ) -> Result<Outcome, String> {
        let reader = Reader::new(context, &self.program, subject);
        reader
            .evaluate(part, self.subject_name.as_deref().zip(subject.map(|own| reader.entity(own))))
    }

    /// The entities of the list that it gives, less some of which `when` cannot be true.
    pub(crate) fn candidates<'a>(
        &self,
        context: &'a EvalContext,
        when: Option<&Self>,
    ) -> Result<Cow<'a, [Entity]>, String> {
        match &self.fast_path {
            FastPath::Whole(path) if let Some(global) = path.global() => {
                Ok(context.listed(global, when.and_then(|when| when.gate.as_deref())))
            }
            _ => Ok(self.evaluate(context, None)?.entities().collect()),
        }
    }

    /// Its value, if it is written out as a number or as text.
    pub(crate) fn literal(&self) -> Option<Arg> {
        match &self.tree.expr {
            Expr::Literal(LiteralValue::String(text)) => Some(text.inner().into()),
            Expr::Literal(LiteralValue::Double(number)) => Some((*number.inner()).into()),
            Expr::Literal(LiteralValue::Int(number)) => Some((*number.inner() as f64).into()),
            _ => None,
        }
    }

    /// Whether its form alone shows that it is never true.
    pub(crate) fn is_contradictory(&self) -> bool {
        self.fast_path.is_contradictory()
    }

    /// The facts that it names outright, with their values.
    pub(crate) fn seen(
        &self,
        context: &EvalContext,
        subject: Option<Entity>,
    ) -> Vec<(String, String)> {
        let seen = |path: &Path| (path.text.clone(), context.show(&path.read(context, subject)));
        let recalled = self.found.remembers.then(|| self.recalled(context, subject));
        let facts = self.paths.iter().filter(|path| path.is_field()).map(seen);
        facts.chain(recalled.into_iter().flatten()).collect()
    }
}

fn parse(
    source: &Source,
    span: Span,
) -> Result<(IdedExpr, cel::common::ast::SourceInfo), Diagnostic> {
    let text = &source.text()[span.clone()];
    let refuse = |why: String| {
        Err(source.error(span.start..span.start, why).help("split it over several rules"))
    };
    if text.len() > MOST_BYTES {
        return refuse(format!("this expression is longer than {MOST_BYTES} bytes"));
    }
    let text = &spelling::respell(text);
    let depths = outside_strings(text).scan(0_usize, |depth, (_, letter)| {
        *depth = (*depth + usize::from("([{".contains(letter)))
            .saturating_sub(")]}".contains(letter).into());
        Some(*depth)
    });
    if depths.max().unwrap_or(0) > MOST_NESTED {
        return refuse(format!("this expression has brackets more than {MOST_NESTED} deep"));
    }
    Parser::new().parse_with_source_info(text).map_err(|errors| {
        let (message, (line, column)) = errors.errors.first().map_or(("", (1, 1)), |e| (&e.msg, e.pos));
        let line_start: usize = text.split_inclusive('\n').take(line.max(1) as usize - 1).map(str::len).sum();
        let within = text[line_start..].char_indices().nth(column.max(1) as usize - 1);
        let at = span.start + within.map_or(text.len(), |(byte, _)| line_start + byte);
        let cause = message.trim_start_matches("Syntax error: ").split(" expecting ").next().unwrap_or_default();
        let problem = source.error(at..at + 1, format!("cannot read this expression: {}", cause.replace("'<EOF>'", "at its end")));
        problem.help("it is CEL: `==`, `&&`, `||`, `!`, `\"metal\" in item.materials`, `list.exists(x, ...)`")
    })
}
