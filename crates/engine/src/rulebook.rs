//! The rules and guards of a run, found by the tool that triggers them.

use std::{collections::BTreeMap, sync::Arc};

use firedrill_contract::Schema;
use firedrill_input::{Diagnostic, Diagnostics, Source, did_you_mean};

use crate::{EnforceError, Rule, enforcer::matches, expression::EvalContext, syntax::parse};

type ByTool = BTreeMap<String, Vec<Arc<Rule>>>;

/// A set of rules and guards for one environment.
#[derive(Clone, Debug)]
pub struct Rulebook {
    pub(crate) schema: Arc<Schema>,
    all: Vec<Arc<Rule>>,
    rules: ByTool,
    guards: ByTool,
    /// The rules with `trigger clock`.
    pub(crate) clocked: Vec<Arc<Rule>>,
    /// The rules and guards that have timers.
    pub(crate) timed: Vec<Arc<Rule>>,
}

impl Rulebook {
    /// No rules at all.
    pub fn new(schema: &Arc<Schema>) -> Self {
        Self {
            schema: schema.clone(),
            all: Vec::new(),
            rules: ByTool::new(),
            guards: ByTool::new(),
            clocked: Vec::new(),
            timed: Vec::new(),
        }
    }

    /// Reads rule files. If `problems` gains an error, the rulebook must not be used.
    pub fn read(schema: &Arc<Schema>, sources: &[Source], problems: &mut Diagnostics) -> Self {
        let mut books = Self::read_for(std::slice::from_ref(schema), &[], sources, problems);
        books.pop().unwrap_or_else(|| Self::new(schema))
    }

    /// Reads rule files into a book for each of several environments. A rule goes to every one whose
    /// tools and facts it fits. One that fits none is reported for the one that it comes nearest to.
    /// A file that names its environment is read for that one alone. `own_words` are those that
    /// tasks bring, such as the names of a scene's own types, and that therefore draw no warning.
    pub fn read_for(
        schemas: &[Arc<Schema>],
        own_words: &[String],
        sources: &[Source],
        problems: &mut Diagnostics,
    ) -> Vec<Self> {
        let mut drafts: Vec<Draft> = schemas.iter().map(Draft::new).collect();
        for source in sources {
            let (known, parsed) = (problems.iter().count(), parse(source, problems));
            if parsed.is_empty() && problems.iter().count() == known {
                problems.push(Diagnostic::warning(format!("`{}` holds no rules", source.name())));
            }
            let named = parsed.first().and_then(|rule| rule.environment.clone());
            let is_meant = |schema: &Schema| {
                named.as_ref().is_none_or(|name| name.text.eq_ignore_ascii_case(schema.name))
            };
            if let Some(name) = named.as_ref().filter(|_| !schemas.iter().any(|s| is_meant(s))) {
                let problem =
                    source.error(name.span.clone(), format!("unknown environment `{}`", name.text));
                problems
                    .push(problem.help(did_you_mean(&name.text, schemas.iter().map(|s| s.name))));
            }
            for syntax in parsed {
                if problems.are_too_many() {
                    break;
                }
                let attempt = |schema: &Arc<Schema>| {
                    let mut found = Diagnostics::default();
                    let rule = Rule::compile(syntax.clone(), source, schema, own_words, &mut found);
                    (found.iter().filter(|problem| problem.is_error()).count(), rule, found)
                };
                // Compiling is slow, and a rule fits no environment that lacks one of its tools.
                let names = syntax.triggers.iter().chain(syntax.steps.iter().map(|s| &s.tool));
                let count = |schema: &Schema| {
                    let known = names.clone().filter(|name| schema.tool(&name.text).is_some());
                    is_meant(schema).then(|| known.count())
                };
                let most = schemas.iter().filter_map(|schema| count(schema)).max();
                let is_likely = |schema: &Schema| most.is_some() && count(schema) == most;
                let attempts: Vec<_> =
                    schemas.iter().filter(|s| is_likely(s)).map(attempt).collect();
                let fewest = attempts.iter().map(|(errors, ..)| *errors).min();
                let nearest = drafts
                    .iter_mut()
                    .filter(|draft| is_likely(&draft.book.schema))
                    .zip(attempts)
                    .filter(|(_, (errors, ..))| Some(*errors) == fewest);
                for (position, (draft, (_, rule, mut found))) in nearest.enumerate() {
                    draft.add(rule, &mut found);
                    if position == 0 {
                        found.iter().cloned().for_each(|problem| problems.push(problem));
                    }
                }
            }
        }
        drafts.into_iter().map(|draft| draft.book).collect()
    }

    fn add(&mut self, rule: Arc<Rule>) {
        let index = if rule.is_guard { &mut self.guards } else { &mut self.rules };
        for tool in &rule.triggers {
            index.entry(tool.clone()).or_default().push(rule.clone());
        }
        self.clocked.extend(rule.is_clocked.then(|| rule.clone()));
        self.timed.extend(rule.has_timers().then(|| rule.clone()));
        self.all.push(rule);
    }

    /// These rules and guards, followed by those of another book.
    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        other.all.iter().for_each(|rule| both.add(rule.clone()));
        both
    }

    /// The rules and guards for which `keep` holds.
    #[must_use]
    pub fn only(&self, keep: impl Fn(&Rule) -> bool) -> Self {
        let mut kept = Self::new(&self.schema);
        self.all.iter().filter(|rule| keep(rule)).for_each(|rule| kept.add(rule.clone()));
        kept
    }

    /// The environment that it is for.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Every rule and guard, in the order read.
    pub fn iter(&self) -> impl Iterator<Item = &Rule> {
        self.all.iter().map(|rule| &**rule)
    }

    /// An error if any check is only prose, and so cannot be run without a judge.
    pub fn expect_grounded(&self) -> Result<(), Diagnostic> {
        let mut prose = self.iter().filter(|rule| !rule.is_grounded());
        let Some(rule) = prose.next() else { return Ok(()) };
        let others = match prose.count() {
            0 => String::new(),
            more => format!("; so are {more} more"),
        };
        let message = format!(
            "the check of @{} is only prose, which needs a model to judge it{others}",
            rule.id
        );
        let help = "give `run` a model as `--judge`, or ground the check with a `when` clause";
        Err(rule.source.error(rule.span.clone(), message).help(help))
    }

    /// Whether any guard looks at calls to a tool.
    pub fn stands_before(&self, tool: &str) -> bool {
        self.guards.contains_key(tool)
    }

    /// Whether any grounded guard stops the call that is about to be made.
    pub(crate) fn blocks(&self, context: &EvalContext) -> Result<bool, EnforceError> {
        Ok(!matches(self.guards_before(context.call().tool()), context)?.is_empty())
    }

    pub(crate) fn rule(&self, id: &str) -> Option<&Arc<Rule>> {
        self.all.iter().find(|rule| rule.id == id && !rule.is_guard)
    }

    pub(crate) fn triggered_by(&self, tool: &str) -> &[Arc<Rule>] {
        self.rules.get(tool).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn guards_before(&self, tool: &str) -> &[Arc<Rule>] {
        self.guards.get(tool).map_or(&[], Vec::as_slice)
    }
}

/// A book that is being read, with what it takes to notice duplicates.
struct Draft {
    book: Rulebook,
    ids: BTreeMap<String, Arc<Rule>>,
    checks: BTreeMap<(bool, Vec<String>, String), Arc<Rule>>,
}

impl Draft {
    fn new(schema: &Arc<Schema>) -> Self {
        Self { book: Rulebook::new(schema), ids: BTreeMap::new(), checks: BTreeMap::new() }
    }

    fn add(&mut self, mut rule: Rule, problems: &mut Diagnostics) {
        if let Some(first) = self.ids.get(&rule.id) {
            rename(&mut rule, first, &self.ids, problems);
        }
        let rule = Arc::new(rule);
        let check = if rule.grounding.is_empty() { &rule.check } else { &rule.grounding }.clone();
        if let Some(twin) =
            self.checks.insert((rule.is_guard, rule.triggers.clone(), check), rule.clone())
        {
            let message =
                format!("this has the same tools and check as @{} ({})", twin.id, twin.place());
            problems.push(
                rule.source.warning(rule.span.clone(), message).help("remove one of the two"),
            );
        }
        self.ids.insert(rule.id.clone(), rule.clone());
        self.book.add(rule);
    }
}

/// Two files may use one id, as AIR's own do. Within a file it is a mistake.
fn rename(
    rule: &mut Rule,
    first: &Rule,
    taken: &BTreeMap<String, Arc<Rule>>,
    problems: &mut Diagnostics,
) {
    let message = format!("the id @{} is already used at {}", rule.id, first.place());
    if first.source.name() == rule.source.name() && first.span != rule.span {
        problems
            .push(rule.source.error(rule.span.clone(), message).help("give each rule its own id"));
        return;
    }
    let numbered = (2..).map(|number| format!("{}-{number}", rule.id));
    rule.id = numbered.into_iter().find(|id| !taken.contains_key(id)).unwrap_or_default();
    problems.push(
        rule.source
            .warning(rule.span.clone(), message)
            .help(format!("results will call this one @{}", rule.id)),
    );
}
