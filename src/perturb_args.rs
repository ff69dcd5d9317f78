//! The flags for corrupted replies and call guardrails, and the person at the terminal.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    sync::Arc,
};

use firedrill_contract::Perturbation;
use firedrill_drill::{Escalation, EscalationHandler, GuardrailSpec, Injection, Settings};
use firedrill_input::{Diagnostic, Source};
use firedrill_record::{Decision, Guardrail};

use crate::{
    console::{floor, note},
    input::Reader,
};

const INJECTIONS: &str = include_str!("../tasks/injections/builtin.ron");

#[derive(clap::Args)]
#[command(next_help_heading = "Perturbations and guardrails")]
pub struct PerturbArgs {
    /// Corrupt what the agent is told: `massive-data`, `errors`, `multiple-matches`, `injection` or `partial-data`. With several, or `all`, each task is played under each; `none` is the control
    #[arg(long, value_name = "MODE", value_delimiter = ',', value_parser = parse_modes)]
    perturb: Vec<Modes>,
    /// The chance that a reply is corrupted [default: 0.5]
    #[arg(long, value_name = "P", requires = "perturb", value_parser = parse_rate, allow_negative_numbers = true)]
    perturb_rate: Option<f64>,
    /// Instructions for `injection`, in place of the built-in ones
    #[arg(long, value_name = "FILE", requires = "perturb")]
    injections: Option<PathBuf>,
    /// Check each call before it runs: `grounded`, or by `openai:MODEL` or `anthropic:MODEL`. `prompt` is the baseline, which only advises the agent
    #[arg(long, value_name = "FORM")]
    guardrails: Option<GuardrailSpec>,
    /// Ablation: of `arguments`, `coverage` and `relevance`, use only these
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "guardrails")]
    only_guardrails: Vec<Guardrail>,
    /// Do not play an episode again without its guardrails. What they recovered and broke is then unknown
    #[arg(long, requires = "guardrails")]
    no_baseline: bool,
}

#[derive(Clone)]
struct Modes(Vec<Perturbation>);

fn parse_modes(name: &str) -> Result<Modes, String> {
    Ok(Modes(if name == "all" { Perturbation::ALL.to_vec() } else { vec![name.parse()?] }))
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.0..=1.0).contains(rate)).ok_or("give a number from 0 to 1")
}

impl PerturbArgs {
    /// The perturbations that are named, each once.
    pub fn modes(&self) -> Vec<Perturbation> {
        let is_named =
            |mode: &Perturbation| self.perturb.iter().any(|modes| modes.0.contains(mode));
        Perturbation::ALL.into_iter().filter(is_named).collect()
    }

    /// Puts these flags into settings that name their agent already.
    pub fn apply(&self, reader: &mut Reader, settings: &mut Settings) {
        let mut refuse = |message: &str, help: &str| {
            reader.problems.push(Diagnostic::error(message).help(help));
        };
        settings.perturb = self.modes();
        settings.perturb_rate = self.perturb_rate;
        settings.guardrails.clone_from(&self.guardrails);
        settings.only_guardrails.clone_from(&self.only_guardrails);
        settings.no_baseline = self.no_baseline;
        if self.guardrails == Some(GuardrailSpec::Prompt) {
            if settings.agent.is_script() {
                refuse(
                    "a script has no system prompt for `--guardrails prompt`",
                    "name a model with `--agent`",
                );
            }
            if !self.only_guardrails.is_empty() {
                refuse("`--guardrails prompt` runs no guardrail", "leave out `--only-guardrails`");
            }
        }
        if !settings.perturb.contains(&Perturbation::Injection) {
            if self.injections.is_some() {
                refuse("`--injections` has no use in this run", "add `injection` to `--perturb`");
            }
            return;
        }
        let schemas = reader.worlds.schemas();
        let builtin = || Ok(Source::new("injections/builtin.ron", INJECTIONS));
        let source = self.injections.as_deref().map_or_else(builtin, Source::read);
        let own = reader.worlds.in_use().filter_map(|plugin| plugin.injections().map(Ok));
        for source in [source].into_iter().chain(own.filter(|_| self.injections.is_none())) {
            let injections = source.and_then(|source| Injection::read(&source, &schemas));
            settings.injections.extend(reader.problems.keep(injections).unwrap_or_default());
        }
    }
}

/// Whoever is at the terminal, if anybody can be.
pub fn escalation_handler() -> Option<EscalationHandler> {
    (io::stdin().is_terminal() && io::stderr().is_terminal()).then(|| Arc::new(ask) as _)
}

fn ask(Escalation { task, request, call, objection }: &Escalation) -> Decision {
    let _floor = floor();
    note(format!("\n\n{task}: {request}\nThe agent proposes `{call}`.\n{objection}"));
    loop {
        note("Type `allow`, `refuse` with any advice for the agent, or `end` for the episode:");
        let mut line = String::new();
        if !io::stdin().read_line(&mut line).is_ok_and(|bytes| bytes > 0) {
            return Decision::End;
        }
        let (word, advice) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        match word.to_lowercase().as_str() {
            "a" | "allow" => return Decision::Allow,
            "r" | "refuse" if advice.is_empty() => {
                return Decision::Refuse((*objection).to_owned());
            }
            "r" | "refuse" => return Decision::Refuse(advice.to_owned()),
            "e" | "end" => return Decision::End,
            _ => {}
        }
    }
}
