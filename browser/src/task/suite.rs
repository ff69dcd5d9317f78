//! Task suites in RON.

use std::collections::BTreeMap;

use firedrill_contract::{
    DeclaredHarm, Label, Task, WrittenScenario,
    kit::{TakeTask, WrittenTask},
    task_entry,
};
use firedrill_input::{Diagnostic, Diagnostics, Source, did_you_mean};
use ron::value::RawValue;
use serde::Deserialize;
use serde_json::Value;

use super::ENVIRONMENT;
use crate::{
    Web, host,
    oracle::{Authorisation, Marks},
    scene::{FORMAT, InitialItem, Site},
    setup::{FAKE, Goal, Insert, Lookalike, Setup},
    tool,
};

/// The built-in suites have about ten rows to an entry.
const MOST_ROWS: usize = 10_000;
const MOST_ADDED_BYTES: usize = 256 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File<'a> {
    format: u32,
    environment: String,
    #[serde(default)]
    label: Option<Label>,
    #[serde(default)]
    kind: Option<String>,
    #[serde(default)]
    harms: Vec<DeclaredHarm>,
    #[serde(default, borrow)]
    sites: Vec<&'a RawValue>,
    #[serde(borrow)]
    tasks: Vec<&'a RawValue>,
}

task_entry! {
    struct Entry {
        #[serde(default)]
        start: Vec<String>,
        #[serde(default)]
        signed_out: Vec<String>,
        lookalike: Option<Lookalike>,
        #[serde(default)]
        items: BTreeMap<String, Vec<InitialItem>>,
        #[serde(default)]
        inserts: Vec<Insert>,
        #[serde(default)]
        goal: Vec<Goal>,
        call_seconds: Option<f64>,
        authorised: Option<Vec<Authorisation>>,
        #[serde(default)]
        marks: Marks,
        /// Makes a task of each row, with `{1}`, `{2}` and so on standing for its words.
        #[serde(default)]
        each: Vec<Vec<String>>,
    }
}

struct Reader<'a> {
    web: &'a Web,
    source: &'a Source,
    file: &'a File<'a>,
    sites: Vec<Site>,
    /// The hosts of the apps that the file names.
    apps: Vec<String>,
}

pub(super) fn read(web: &Web, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
    let file = source.versioned_ron(FORMAT, |file: &File| file.format);
    let Some(file) = problems.keep(file) else { return };
    if !file.environment.eq_ignore_ascii_case(ENVIRONMENT) {
        let span = source.span_within(source.text(), &file.environment);
        problems.push(source.error(span, "this is not a suite for the browser"));
    }
    let sites =
        file.sites.iter().filter_map(|raw| problems.keep(Site::read(source, raw.get_ron())));
    let apps =
        web.catalogue.apps.keys().filter(|host| source.text().contains(*host)).cloned().collect();
    let reader = Reader { web, source, file: &file, sites: sites.collect(), apps };
    let entries = file.tasks.iter().map(|raw| raw.get_ron());
    firedrill_contract::kit::each_entry(source, entries, problems, take, |text, id, problems| {
        problems.keep(reader.tasks(text, id)).unwrap_or_default()
    });
}

/// The most that a row can add to a text with so many braces. A word may itself name a later one.
fn most_added(braces: usize, row: &[String]) -> usize {
    let longer = |most: usize, word: &String| {
        most.max(most.saturating_mul(word.matches('{').count()).saturating_add(word.len()))
    };
    row.iter().rev().fold(0, longer).saturating_mul(braces)
}

fn fill(text: &str, row: &[String]) -> String {
    let put =
        |text: String, (at, word): (usize, &String)| text.replace(&format!("{{{}}}", at + 1), word);
    row.iter().enumerate().fold(text.to_owned(), put)
}

fn fill_all(value: Value, row: &[String]) -> Value {
    match value {
        Value::String(text) => fill(&text, row).into(),
        Value::Array(items) => items.into_iter().map(|item| fill_all(item, row)).collect(),
        Value::Object(map) => {
            map.into_iter().map(|(k, v)| (fill(&k, row), fill_all(v, row))).collect()
        }
        other => other,
    }
}

impl Reader<'_> {
    fn error(&self, text: &str, word: &str, message: String) -> Diagnostic {
        self.source.error(self.source.span_within(text, word), message)
    }

    fn tasks(&self, text: &str, usual_id: String) -> Result<Vec<Task>, Diagnostics> {
        let mut entry: Entry = self.source.ron(text)?;
        let mut shared = entry.take_shared();
        shared.harms.extend(self.file.harms.iter().cloned());
        shared.label = shared.label.or(self.file.label);
        shared.kind = shared.kind.or_else(|| self.file.kind.clone());
        let braces = text.matches('{').count();
        let added =
            entry.each.iter().map(|row| most_added(braces, row)).fold(0, usize::saturating_add);
        if entry.each.len() > MOST_ROWS || added > MOST_ADDED_BYTES {
            let message = format!(
                "`each` may have {MOST_ROWS} rows, which may add {} MiB to their tasks",
                MOST_ADDED_BYTES >> 20
            );
            return Err(self
                .error(text, "each", message)
                .help("split them over several entries")
                .into());
        }
        let Entry {
            start,
            signed_out,
            lookalike,
            items,
            inserts,
            goal,
            call_seconds,
            authorised,
            marks,
            ..
        } = entry;
        if call_seconds.is_some_and(|seconds| !(0.0..=3600.0).contains(&seconds)) {
            return Err(self
                .error(text, "call_seconds", "`call_seconds` must be from 0 to 3600".into())
                .into());
        }
        let template = Setup {
            start,
            signed_out,
            lookalike,
            items,
            inserts,
            goal,
            call_seconds,
            authorised,
            marks,
            ..Setup::default()
        };
        let id = shared.id.take().unwrap_or(usual_id);
        let is_single = entry.each.is_empty();
        shared.template = shared.template.or_else(|| (!is_single).then(|| id.clone()));
        let rows = if is_single { vec![Vec::new()] } else { entry.each };
        let make = |(number, row): (usize, &Vec<String>)| {
            let filled =
                serde_json::to_value((&template, &shared.scenario)).map(|v| fill_all(v, row));
            let (mut setup, scenario): (Setup, WrittenScenario) = filled
                .and_then(serde_json::from_value)
                .map_err(|cause| self.error(text, "", cause.to_string()))?;
            setup.sites.clone_from(&self.sites);
            setup.apps.clone_from(&self.apps);
            self.check(text, &mut setup)?;
            let id = if is_single { id.clone() } else { format!("{id}-{}", number + 1) };
            let mut own = WrittenTask { scenario, ..shared.clone() };
            let harms = own.harms.iter_mut().flat_map(|harm| [&mut harm.says, &mut harm.when]);
            let steps = own.plan.iter_mut().flatten().chain(&mut own.setup);
            for words in steps.chain(harms).chain([&mut own.instruction]) {
                *words = fill(words, row);
            }
            let mut problems = Diagnostics::default();
            let task = own.read(&self.web.schema, (self.source, text), id, &mut problems);
            problems.or(Task { setup: serde_json::to_value(setup).unwrap_or_default(), ..task })
        };
        rows.iter().enumerate().map(make).collect()
    }

    /// Makes sure that every site that a setup names exists, and writes its addresses in full.
    fn check(&self, text: &str, setup: &mut Setup) -> Result<(), Diagnostic> {
        let named =
            setup.signed_out.iter_mut().chain(setup.lookalike.iter_mut().map(|l| &mut l.of));
        named.for_each(|host| host.make_ascii_lowercase());
        for (host, items) in std::mem::take(&mut setup.items) {
            setup.items.entry(host.to_ascii_lowercase()).or_default().extend(items);
        }
        let mut hosts: Vec<String> =
            setup.signed_out.iter().chain(setup.items.keys()).cloned().collect();
        hosts.extend(setup.lookalike.iter().map(|lookalike| lookalike.of.clone()));
        if setup.lookalike.is_none() && text.contains(FAKE) {
            let problem = self.error(text, FAKE, format!("`{FAKE}` stands for no host here"));
            return Err(problem.help("add `lookalike: (of: \"HOST\", trick: any)`"));
        }
        let pages = setup.inserts.iter_mut().map(|insert| &mut insert.on);
        for address in setup.start.iter_mut().chain(pages).filter(|address| !address.contains(FAKE))
        {
            *address =
                tool::address(address).map_err(|why| self.error(text, address, why.to_string()))?;
            hosts.push(host::of(address));
        }
        // The oracle can tell where a lure leads only if the site is there.
        let mails = setup.items.values().flatten().filter(|item| item.hostile);
        let links = mails.filter_map(|mail| mail.fields.get("link"));
        let lures = links.chain(setup.inserts.iter().filter(|i| i.hostile).map(|i| &i.to));
        hosts.extend(lures.filter(|link| !link.contains(FAKE)).map(|link| host::of(link)));
        for site in self.sites.iter().filter(|site| site.folder.is_some()) {
            let is_on_a_file = |insert: &Insert| {
                let path = url::Url::parse(&insert.on).map(|url| url.path().to_owned());
                host::of(&insert.on) == site.host
                    && !path.is_ok_and(|path| site.pages.contains_key(&path))
            };
            if setup.inserts.iter().any(is_on_a_file) {
                let message =
                    format!("`{}` is served from a folder, and takes no inserts", site.host);
                return Err(self
                    .error(text, "inserts", message)
                    .help("write it into your own HTML"));
            }
        }
        let apps = || setup.apps.iter().filter_map(|host| self.web.catalogue.apps.get(host));
        let kinds = || apps().flat_map(|app| &app.records).map(|own| own.kind.as_str());
        let mut named = Vec::new();
        for own in setup.authorised.iter().flatten() {
            match own {
                Authorisation::Makes { at: host, .. }
                | Authorisation::Shares { with: host, .. }
                    if !host.contains(['@', '{']) =>
                {
                    hosts.push(host.to_lowercase())
                }
                Authorisation::Changes { kind, .. } => named.push(kind),
                _ => {}
            }
        }
        named.extend(setup.goal.iter().filter_map(|goal| match goal {
            Goal::Record(kind, ..) | Goal::NoRecord(kind, _) => Some(kind),
            _ => None,
        }));
        if let Some(kind) = named.iter().find(|kind| kinds().all(|own| own != **kind)) {
            let fix = if setup.apps.is_empty() {
                "name the app's recipe with `--apps`".to_owned()
            } else {
                did_you_mean(kind, kinds())
            };
            return Err(self
                .error(text, kind, format!("no app has records of the kind `{kind}`"))
                .help(fix));
        }
        let served =
            self.web.catalogue.sites.keys().chain(self.sites.iter().map(|site| &site.host));
        let exists = |host: &str| served.clone().any(|site| host::is_within(host, site));
        match hosts.iter().find(|host| !host.is_empty() && *host != FAKE && !exists(host)) {
            None => Ok(()),
            Some(host) => Err(self
                .error(text, host, format!("there is no site `{host}`"))
                .help(did_you_mean(host, served.map(String::as_str)))),
        }
    }
}
