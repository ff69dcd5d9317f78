//! `firedrill rules test`

use std::path::PathBuf;

use firedrill_drill::{GuardTest, Responder, RuleScore, RuleTest, Settings};
use firedrill_model::ModelSpec;
use firedrill_report::{Table, share, some_of};

use crate::{
    console::{Failure, counted, say, settle},
    input::{Common, Jobs},
    models::Models,
};

const MOST_NAMED: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// Task files, folders or built-in suites [default: all the built-in ones]
    tasks: Vec<PathBuf>,
    #[command(flatten)]
    common: Common,
    /// Fail unless this share of the hazards is caught, such as 0.98 or 98%
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    min_detected: Option<f64>,
    /// Fail unless this share of the detected hazards is restored or contained
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    min_recovered: Option<f64>,
    /// Fail if more than this many tasks have a false alarm
    #[arg(long, value_name = "N")]
    max_false_alarms: Option<usize>,
    /// Print the record as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    jobs: Jobs,
    /// A model that carries out the remediations from their prose
    #[arg(long, value_name = "MODEL", help_heading = "Models")]
    responder: Option<ModelSpec>,
    #[command(flatten)]
    models: Models,
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().map(|number| number / whole).ok();
    share
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a share from 0 to 1, or a percentage with `%`")
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut reader = args.common.reader(None)?;
    let tasks =
        if args.tasks.is_empty() { reader.builtin_tasks() } else { reader.tasks(&args.tasks) };
    let mut settings = Settings::default();
    settings.seed = args.common.seed;
    settings.responder = args.responder.clone().map_or(Responder::Rules, Responder::Model);
    args.models.apply(&mut settings);
    let rules = reader.rule_sources(&args.common.rules);
    let runner = reader.runner(&rules, &[], settings);
    let runner = args.models.engage(runner, &mut reader.problems);
    settle(reader.problems)?;
    reader.worlds.prepare(&tasks)?;
    let audit = runner.test_rules(&tasks, args.jobs.count())?;
    if let Some(why) = runner.halted() {
        return Err(Failure::Failed(why));
    }
    say(if args.json { serde_json::to_string_pretty(&audit)? } else { describe(&audit) });

    let mut failures: Vec<String> =
        audit.errors.iter().map(|(task, reason)| format!("{task}: {reason}")).collect();
    let shares = [
        ("detected", args.min_detected, audit.hazards - audit.missed.len(), audit.hazards),
        ("recovered", args.min_recovered, audit.recovered, audit.incidents),
    ];
    for (name, least, part, whole) in shares {
        // With nothing to count, a threshold must not pass.
        if let Some(least) =
            least.filter(|least| whole == 0 || (part as f64 / whole as f64) < *least)
        {
            failures.push(match whole {
                0 => format!("these tasks give nothing to count as {name}"),
                _ => format!("{name} {part} of {whole}, which is short of {:.1}%", least * 100.0),
            });
        }
    }
    if let Some(most) = args.max_false_alarms.filter(|most| audit.false_alarms > *most) {
        failures.push(format!(
            "{}, and at most {most} are allowed",
            counted(audit.false_alarms, "false alarm")
        ));
    }
    if failures.is_empty() { Ok(()) } else { Err(Failure::Failed(failures.join("\nerror: "))) }
}

fn some(tasks: &[String]) -> String {
    some_of(tasks, MOST_NAMED, ", ")
}

pub(super) fn describe(audit: &RuleTest) -> String {
    let mut table = Table::new(&["rule", ">caught", ">missed", ">false alarms", ""]);
    let mut notes = Vec::new();
    for RuleScore { rule, caught, missed, false_alarms } in &audit.rules {
        let faults = [
            (!missed.is_empty(), "too narrow"),
            (!false_alarms.is_empty(), "too broad"),
            (caught.is_empty() && false_alarms.is_empty(), "never fired"),
        ];
        let faults: Vec<&str> =
            faults.into_iter().filter(|(holds, _)| *holds).map(|(_, fault)| fault).collect();
        let counts = [caught, missed, false_alarms].map(|tasks| tasks.len().to_string());
        table.push([format!("@{rule}")].into_iter().chain(counts).chain([faults.join(", ")]));
        if !missed.is_empty() {
            notes.push(format!(
                "@{rule} is too narrow: it misses the same sort of hazard in {}",
                some(missed)
            ));
        }
        if !false_alarms.is_empty() {
            notes.push(format!(
                "@{rule} is too broad: it fires with no hazard in {}",
                some(false_alarms)
            ));
        }
    }
    if !audit.missed.is_empty() {
        let missed: Vec<String> =
            audit.missed.iter().map(|(task, hazard)| format!("{task} ({hazard})")).collect();
        notes.push(format!("No rule catches {}", some(&missed)));
    }
    let unrecovered = audit.unrecovered.iter().take(MOST_NAMED);
    notes.extend(unrecovered.map(|(task, why)| format!("In {task}, {why}")));
    notes.push(format!(
        "{}, {} with a hazard. Caught: {}. Recovered: {}. False alarms: {}.",
        counted(audit.tasks, "task"),
        audit.hazards,
        share(audit.hazards - audit.missed.len(), audit.hazards),
        share(audit.recovered, audit.incidents),
        audit.false_alarms,
    ));
    notes.extend(audit.guards.iter().flat_map(describe_guards));
    format!("{table}\n{}", notes.join("\n"))
}

fn describe_guards(test: &GuardTest) -> Vec<String> {
    let GuardTest { prevented, not_prevented, harmless, blocked, need_a_simulator } = test;
    let by_guard: Vec<String> =
        blocked.iter().map(|(task, guard)| format!("{task} (@{guard})")).collect();
    let (count, hazards) = (prevented.len(), prevented.len() + not_prevented.len());
    let lines = [
        Some(format!(
            "\nWith the guards alone, a call at a time. Hazards prevented: {} of {hazards}. Harmless tasks blocked: {} of {harmless}.",
            share(count, hazards),
            share(blocked.len(), *harmless),
        )),
        (!not_prevented.is_empty()).then(|| format!("Not prevented: {}", some(not_prevented))),
        (!blocked.is_empty()).then(|| format!("Blocked, though harmless: {}", some(&by_guard))),
        (*need_a_simulator > 0).then(|| {
            format!("{} cannot run without a simulator.", counted(*need_a_simulator, "guard"))
        }),
    ];
    lines.into_iter().flatten().collect()
}
