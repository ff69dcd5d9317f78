//! The form that describes a branch: what it offers at a moment, and what it means when it is sent.

use firedrill_contract::Schema;
use firedrill_drill::{BranchResponse, EnvironmentSetup, Move, Trace, WhatIf};
use firedrill_engine::{Latency, Rule, Rulebook};
use firedrill_input::{Diagnostics, Source, did_you_mean};
use firedrill_record::{Actor, Event};
use serde::{Deserialize, Serialize};

use crate::{Environments, library::Episode, step_text, view::timeline::wait_seconds};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Responder {
    #[default]
    Rules,
    Search,
    Calls,
}

/// Its fields as the user typed them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Form {
    /// The position of the first event that is not kept.
    pub from: usize,
    pub calls: String,
    pub responder: Responder,
    pub response: String,
    pub delay: f64,
    /// Rules that are added, or that replace those of their ids.
    pub rules: String,
    /// The ids of the rules that are switched off, or `*` for all.
    pub without: String,
}

/// Where the agent's part ends in an incident or the oracle's verdict, if it has.
fn verdict_from(events: &[Event], start: usize) -> Option<usize> {
    (start..events.len())
        .find(|at| events[*at].is_incident() || matches!(events[*at], Event::Assessed { .. }))
}

impl Form {
    /// The form that would play an episode again as it was, from the agent's call at a moment or the
    /// last before it. Within a wait, the agent waits only as far as that moment, and no more follows.
    /// Within the wait for a response, that response begins at the moment.
    pub(crate) fn at(episode: &Episode, schema: &Schema, step: usize, early: f64) -> Self {
        let (trace, events) = (&episode.trace, &episode.trace.events);
        let from = trace.steps().iter().map(|(at, _)| *at).rfind(|at| *at <= step);
        let from = from.unwrap_or(events.len().min(1));
        let mut moves = trace.moves_from(from);
        if let Some(Event::Called { call, .. }) =
            events.get(from).filter(|_| from == step && early > 0.0)
        {
            let seconds = ((wait_seconds(events, step) - early) * 100.0).round() / 100.0;
            moves = vec![Move::Call(call.clone().with("seconds", seconds))];
        }
        let answer = verdict_from(events, from).map_or(&[][..], |verdict| &events[verdict..]);
        let answer = answer.iter().take_while(|event| {
            !matches!(event, Event::Called { actor: Actor::Agent, .. } | Event::Restored { .. })
        });
        let (mut response, mut waited) = (Vec::new(), None);
        for event in answer {
            match event {
                Event::Called { call, .. } => response.push(Move::Call(call.clone())),
                Event::Waited { seconds, .. } if response.is_empty() => {
                    *waited.get_or_insert(0.0) += seconds
                }
                _ => {}
            }
        }
        let Latency { check, response: usual, measured } = trace.settings.policy.latency;
        let delay = waited.filter(|_| measured).map_or(usual, |all: f64| (all - check).max(0.0));
        let is_delay = matches!(events[step], Event::Waited { .. })
            && verdict_from(events, from).is_some_and(|at| at < step);
        let delay =
            if is_delay { ((delay - early).max(0.0) * 100.0).round() / 100.0 } else { delay };
        let inherited = episode.branch.as_ref().map(|branch| branch.form.clone());
        let responder = match trace.settings.responder {
            firedrill_drill::Responder::Rules => Responder::Rules,
            firedrill_drill::Responder::Planner => Responder::Search,
            _ => Responder::Calls,
        };
        Self {
            from,
            calls: step_text::write(schema, &moves),
            response: step_text::write(schema, &response),
            delay: delay.min(Latency::LONGEST_SECONDS),
            ..inherited.unwrap_or(Self { responder, ..Self::default() })
        }
    }

    /// The rules that the user has written.
    pub(crate) fn edited(&self, setup: &EnvironmentSetup) -> Result<Rulebook, String> {
        let (schema, mut problems) = (setup.rules().schema(), Diagnostics::default());
        if self.rules.trim().is_empty() {
            return Ok(Rulebook::new(schema));
        }
        let book = Rulebook::read(schema, &[Source::new("your rules", &self.rules)], &mut problems);
        let book = problems.or(book).map_err(|problems| problems.to_string())?;
        if let Some(rule) = book.iter().find(|rule| !rule.is_grounded()) {
            return Err(format!("@{} has no `when`, and a branch asks no judge.", rule.id()));
        }
        Ok(book)
    }

    /// A run's environment under its rules as they were edited. Those that are only prose need a judge,
    /// and are left out.
    pub(crate) fn rules_in(&self, setup: &EnvironmentSetup) -> Result<EnvironmentSetup, String> {
        let (recorded, edited) = (setup.rules(), self.edited(setup)?);
        let off = self.without.split([' ', ',']).map(|id| id.trim_start_matches('@'));
        let off: Vec<&str> = off.filter(|id| !id.is_empty()).collect();
        let ids = || recorded.iter().map(Rule::id);
        if let Some(id) = off.iter().find(|id| **id != "*" && ids().all(|own| own != **id)) {
            return Err(format!(
                "There is no rule @{id} to switch off; {}",
                did_you_mean(id, ids())
            ));
        }
        let is_kept =
            |rule: &Rule| rule.is_grounded() && !off.iter().any(|id| ["*", rule.id()].contains(id));
        // An edited rule keeps its place, since remediations are carried out in the rules' order.
        let mut book = Rulebook::new(recorded.schema());
        for rule in recorded.iter() {
            let own = edited.only(|other| other.id() == rule.id());
            book = match own.iter().next() {
                Some(_) => book.and(&own),
                None => book.and(&recorded.only(|other| other.id() == rule.id() && is_kept(other))),
            };
        }
        Ok(setup.with_rules(book.and(&edited.only(|rule| ids().all(|id| id != rule.id())))))
    }

    /// Plays the branch that it describes.
    pub(crate) fn play(
        &self,
        from: &Episode,
        environments: &dyn Environments,
    ) -> Result<Trace, String> {
        let (recorded, _) = environments.setup(&from.trace, from.folder.as_deref())?;
        let (setup, most) = (self.rules_in(&recorded)?, Latency::LONGEST_SECONDS);
        let schema = setup.rules().schema();
        if !(0.0..=most).contains(&self.delay) {
            return Err(format!("The delay must be from 0 to {most} seconds."));
        }
        let call = |own: Move| match own {
            Move::Call(call) => Ok(call),
            Move::User(_) => Err("A response has only calls, and no `user:` line."),
        };
        let response = match self.responder {
            Responder::Rules => BranchResponse::Rules,
            Responder::Search => BranchResponse::Search,
            Responder::Calls => {
                let moves = step_text::read(schema, &self.response, "the response")?;
                BranchResponse::Calls(moves.into_iter().map(call).collect::<Result<_, _>>()?)
            }
        };
        let moves = step_text::read(schema, &self.calls, "the agent’s calls")?;
        setup.branch(&from.trace, &WhatIf { from: self.from, moves, response, delay: self.delay })
    }
}
