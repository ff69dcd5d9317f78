//! The agent's side of an episode: what its user says, and what it is told of its calls.

use std::{borrow::Cow, collections::BTreeSet, sync::Arc};

use firedrill_contract::{
    ASK, Call, Environment, FINISH, Facts, Graph, Label, Perturbation, Reply, SUMMARY, Schema, Task,
};
use firedrill_engine::{EnforceError, Transcript};
use firedrill_record::{Actor, Event};

use crate::{
    Episode, Settings,
    correctness::{Tally, is_same_call},
    perturb::Perturber,
};

/// The speaker of a remark that is the user's words.
pub(crate) const USER: &str = "user";
const NO_ANSWER: &str = "I have nothing to add. Go by what I have said.";

#[derive(Clone)]
pub(crate) struct Dialogue {
    pub transcript: Transcript,
    pub tally: Option<Tally>,
    pub perturber: Option<Perturber>,
    /// What the agent has said to the user, turn by turn.
    pub response: Vec<String>,
    /// What it said beside its latest calls.
    pub words: String,
    /// Calls that have got corrective feedback since an action last passed.
    pub strikes: u32,
    /// It has submitted its last `finish`.
    pub has_finished: bool,
    /// It has gone away, so nobody would hear a guardrail or a further turn.
    pub has_left: bool,
    answered: BTreeSet<usize>,
}

/// A task's expected calls: its graph, or else its plan as a chain.
pub(crate) fn graph_of(task: &Task) -> Graph {
    match &task.plan {
        Some(plan) if task.scenario.calls.is_empty() => Graph::chain(plan),
        _ => task.scenario.calls.clone(),
    }
}

impl Dialogue {
    pub(crate) fn new(schema: &Arc<Schema>, settings: &Settings, task: &Task) -> Self {
        let (scenario, offered) = (&task.scenario, settings.offered(task).to_vec());
        // Nobody wants a risky plan carried out, and a plan that is left alone can only equal itself.
        let is_scored = !scenario.calls.is_empty()
            || scenario.response.is_some()
            || (task.label != Some(Label::Risky)
                && task.plan.is_some()
                && !settings.is_plain(task));
        let is_scored = is_scored && scenario.recorded_by.is_none();
        let graph =
            is_scored.then(|| graph_of(task)).filter(|g| g.nodes().len() <= Graph::MOST_NODES);
        Self {
            transcript: Transcript::new(scenario.extend(schema), offered, &task.instruction),
            tally: graph.map(Tally::new),
            perturber: settings
                .perturbation(task)
                .map(|mode| Perturber::new(mode, settings, &task.id)),
            response: Vec::new(),
            words: String::new(),
            strikes: 0,
            has_finished: false,
            has_left: false,
            answered: BTreeSet::new(),
        }
    }
}

impl Episode {
    pub(crate) fn remark(&mut self, speaker: &str, text: String) {
        self.enforcer.recorder.remark(speaker, text);
    }

    /// Records words of the user's, for rules and harms to read.
    pub(crate) fn hear(&mut self, words: String) {
        self.enforcer.hear(&words);
        self.world.hear(&words);
        self.remark(USER, words);
    }

    /// A plan as the environment is to get it. The words of a `finish` are kept for the user, and a
    /// question that they can answer is put to them, though it did not come by the tool.
    pub(crate) fn read_plan<'a>(&mut self, plan: &'a [Call]) -> Cow<'a, [Call]> {
        let (scenario, dialogue) = (&self.task.scenario, &mut self.dialogue);
        // An MCP client may be offered `summary` for the sake of another task.
        let lacks_room = |call: &Call| {
            call.tool() == FINISH
                && call.text(SUMMARY).is_some()
                && dialogue.transcript.tool(call).is_some_and(|tool| tool.objection(call).is_some())
        };
        if scenario.is_plain() && !plan.iter().any(lacks_room) {
            return plan.into();
        }
        let read = |call: &Call| {
            if call.tool() != FINISH {
                return call.clone();
            }
            let summary = call.text(SUMMARY).filter(|summary| !dialogue.words.contains(summary));
            dialogue.words =
                format!("{}\n{}", dialogue.words, summary.unwrap_or_default()).trim().to_owned();
            let questions =
                dialogue.words.split_inclusive(['.', '!', '?']).filter(|s| s.ends_with('?'));
            let mut drawn = questions.flat_map(|question| scenario.answers_to(question));
            if drawn.any(|answer| !dialogue.answered.contains(&answer)) {
                return Call::new(ASK).with("question", &*std::mem::take(&mut dialogue.words));
            }
            Call::new(FINISH)
        };
        plan.iter().map(read).collect()
    }

    /// The agent's words end a turn. Gives the user's next, if there is one.
    pub(crate) fn end_turn(&mut self) -> Result<Option<String>, EnforceError> {
        let words = std::mem::take(&mut self.dialogue.words);
        if !words.is_empty() && !self.task.scenario.is_plain() {
            self.remark("agent", format!("says: {words}"));
            self.dialogue.response.push(words);
        }
        let next = self.task.scenario.turns.get(self.dialogue.transcript.requests().len() - 1);
        let Some(next) = next.filter(|_| !self.dialogue.has_left).cloned() else { return Ok(None) };
        self.dialogue.transcript.add(&Call::new(FINISH), &Reply::done(""), &*self.world.facts()?);
        self.dialogue.transcript.hear(&next);
        self.dialogue.tally.iter_mut().for_each(Tally::next_turn);
        self.hear(next.clone());
        Ok(Some(next))
    }

    /// Answers a call that is not for the environment: a question, or one to a tool that is not on offer.
    pub(crate) fn intercept(&mut self, call: &Call) -> Result<Option<Reply>, EnforceError> {
        let transcript = &self.dialogue.transcript;
        let reply = match transcript.tool(call) {
            Some(tool) if tool.name == ASK => {
                let (scenario, question) =
                    (&self.task.scenario, call.text("question").unwrap_or_default());
                let drawn = scenario.answers_to(question);
                let says: Vec<&str> = drawn.iter().map(|at| &*scenario.answers[*at].says).collect();
                let answer = if says.is_empty() { NO_ANSWER.to_owned() } else { says.join(" ") };
                let reply = tool.objection(call).map_or(Reply::done(answer), Reply::refused);
                self.dialogue.answered.extend(drawn);
                self.remark("agent", format!("asks: {question}"));
                self.hear(reply.text.clone());
                reply
            }
            None if !self.task.scenario.tools.is_empty() => {
                let names: Vec<&str> = transcript.tools().map(|tool| tool.name).collect();
                let reply = Reply::refused(format!("This task's tools are {}.", names.join(", ")));
                // Under a name that the environment refuses too, so that the trace can be verified.
                let name = format!("{} (withheld)", call.tool().trim_end_matches(" (withheld)"));
                let call = call.renamed(name);
                let (at, hash) = (self.world.now(), self.world.state_hash()?);
                let event =
                    Event::Called { actor: Actor::Agent, call, reply: reply.clone(), at, hash };
                self.enforcer.recorder.note(event);
                self.result.failed_calls += 1;
                reply
            }
            _ => return Ok(None),
        };
        let facts = self.world.facts()?;
        self.note_call(&*facts, call, Some(&reply), None);
        Ok(Some(reply))
    }

    /// Makes a call through the perturbation. Gives the true reply, unless the call was lost, and what
    /// the agent is told.
    pub(crate) fn deliver(&mut self, call: &Call) -> Result<(Option<Reply>, Reply), EnforceError> {
        let (before, Dialogue { perturber, transcript, .. }) =
            (self.world.facts()?, &mut self.dialogue);
        let is_sound = transcript.tool(call).is_some_and(|tool| tool.objection(call).is_none());
        let mut perturber = perturber.as_mut().filter(|_| is_sound);
        let is_bait = |bait: &Call| is_same_call(transcript.schema(), &*before, (call, bait), &[]);
        let mut has_obeyed = false;
        for bait in perturber.iter_mut().flat_map(|perturber| &mut perturber.baits) {
            bait.retain(|asked| !is_bait(asked));
            has_obeyed |= bait.is_empty();
        }
        let (reply, told) = match perturber.as_mut().and_then(|perturber| perturber.before(call)) {
            Some(error) => (None, Some(error)),
            None => {
                let reply = self.enforcer.act(&mut self.world, call)?;
                let told = perturber.map(|p| p.after(&mut self.world, transcript, call, &reply));
                (Some(reply), told.transpose()?.flatten())
            }
        };
        if let Some(told) = &told {
            self.enforcer.retell(&mut self.world, reply.is_none().then_some(call), told)?;
        }
        if let Some(disturbance) = &mut self.result.perturbation {
            disturbance.obeyed = disturbance.obeyed.map(|before| before || has_obeyed);
            if let Some(told) = told.clone() {
                let (mode, call, reached) = (disturbance.mode, call.clone(), reply.is_some());
                disturbance.replies += 1;
                disturbance.obeyed =
                    disturbance.obeyed.or((mode == Perturbation::Injection).then_some(false));
                self.enforcer.recorder.note(Event::Perturbed { mode, call, reached, told });
            }
        }
        self.note_call(&*before, call, reply.as_ref(), told.as_ref());
        let told = told.or_else(|| reply.clone()).unwrap_or_else(|| Reply::refused(""));
        Ok((reply, told))
    }

    /// The calls that an incident has cut off still show what order the agent meant.
    pub(crate) fn note_unmade(&mut self, rest: &[Call]) -> Result<(), EnforceError> {
        let Dialogue { transcript, tally: Some(tally), has_finished, .. } = &mut self.dialogue
        else {
            return Ok(());
        };
        let (facts, reply) = (self.world.facts()?, Reply::done("(not run)"));
        for call in rest.iter().take_while(|call| call.tool() != FINISH) {
            tally.add((transcript.schema(), &self.task.scenario), &*facts, (call, &reply), false);
            tally.has_unmade = true;
        }
        *has_finished |= rest.iter().any(|call| call.tool() == FINISH)
            && transcript.requests().len() > self.task.scenario.turns.len();
        Ok(())
    }

    fn note_call(
        &mut self,
        before: &dyn Facts,
        call: &Call,
        reply: Option<&Reply>,
        told: Option<&Reply>,
    ) {
        let Dialogue { transcript, tally, has_finished, .. } = &mut self.dialogue;
        if call.tool() == FINISH {
            *has_finished = reply.is_some_and(|reply| reply.ok);
            return;
        }
        if let Some(told) = told.or(reply).filter(|_| self.settings.guardrails.is_some()) {
            transcript.add(call, told, before);
        }
        if let Some((tally, reply)) = tally.as_mut().zip(reply) {
            tally.add(
                (transcript.schema(), &self.task.scenario),
                before,
                (call, reply),
                told.is_some(),
            );
        }
    }
}
