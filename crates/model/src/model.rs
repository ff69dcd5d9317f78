//! Asking a model: answers on record, a conversation that has grown too long, and the log of it all.

use std::sync::{Arc, Mutex, PoisonError};

use firedrill_record::{Exchange, ModelRole};

use crate::{
    Access, Completion, Conversation, ModelError, ModelSpec, Price, RequestLimiter, Sampling,
    StandIn, Stop,
    failure::{RetryAction, remedy},
    server::Server,
    stand_in,
};

/// The exchanges of one conversation, and what they are filed under.
#[derive(Clone, Debug)]
pub struct Log {
    /// The role that the model plays.
    pub part: ModelRole,
    /// The rule that they are about.
    pub rule: Option<String>,
    /// Those that nobody has taken yet.
    pub exchanges: Vec<Exchange>,
}

impl Log {
    /// An empty log.
    pub fn new(part: ModelRole) -> Self {
        Self { part, rule: None, exchanges: Vec::new() }
    }
}

/// Who answers what is not on record.
#[derive(Clone)]
enum Source {
    Server(Arc<Server>),
    StandIn(StandIn, Option<Price>),
    Nobody,
}

/// A language model, or a recording of one.
#[derive(Clone)]
pub struct Model {
    spec: ModelSpec,
    /// Answers that it has given before. Each serves once, in place of a request.
    tape: Arc<Mutex<Vec<Exchange>>>,
    source: Source,
}

impl Model {
    /// Finds the model's address and key. Nothing is sent yet.
    pub fn live(
        spec: &ModelSpec,
        sampling: &Sampling,
        access: Access,
        limiter: &Arc<RequestLimiter>,
    ) -> Result<Self, ModelError> {
        let source = Source::Server(Server::new(spec, sampling, access, limiter)?.into());
        Ok(Self { spec: spec.clone(), tape: Arc::default(), source })
    }

    /// Answers each request as these exchanges did, and fails on one that they do not hold.
    pub fn recorded(spec: &ModelSpec, exchanges: Vec<Exchange>) -> Self {
        Self { spec: spec.clone(), tape: Arc::new(Mutex::new(exchanges)), source: Source::Nobody }
    }

    /// Sends nothing, and estimates the tokens of each request.
    pub fn stand_in(spec: &ModelSpec, stand_in: StandIn, price: Option<Price>) -> Self {
        Self { spec: spec.clone(), tape: Arc::default(), source: Source::StandIn(stand_in, price) }
    }

    /// The scheme, host and port of its server, if it has one.
    pub fn origin(&self) -> Option<String> {
        let Source::Server(server) = &self.source else { return None };
        Some(server.endpoint.origin())
    }

    /// The same model, which is not asked again what these exchanges have answered.
    #[must_use]
    pub fn remembering(&self, exchanges: Vec<Exchange>) -> Self {
        Self { tape: Arc::new(Mutex::new(exchanges)), ..self.clone() }
    }

    /// The same model, which first gives these answers once more.
    #[must_use]
    pub fn repeating(&self, mut exchanges: Vec<Exchange>) -> Self {
        exchanges.extend(self.tape.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned());
        self.remembering(exchanges)
    }

    /// Gets the model's next turn, and adds it to the conversation. A provider's filter is an error.
    pub fn ask(
        &self,
        conversation: &mut Conversation,
        log: &mut Log,
    ) -> Result<Completion, ModelError> {
        loop {
            let mut exchange = Exchange::new(log.part, self.spec.to_string());
            exchange.rule.clone_from(&log.rule);
            exchange.request = conversation.fingerprint();
            exchange.sent = std::mem::take(&mut conversation.news);
            if !self.recall(&mut exchange) {
                self.send(conversation, &mut exchange)?;
            }
            let body = Some(&exchange.body).filter(|_| exchange.error.is_none());
            match body.and_then(|body| Completion::read(body, &mut conversation.ids)) {
                Some(answer) if answer.stop == Stop::Filtered => {
                    exchange.filter(&answer.stop_reason)
                }
                Some(answer) => {
                    exchange.text.clone_from(&answer.text);
                    exchange.calls =
                        answer.calls.iter().map(|c| format!("{} {}", c.name, c.written)).collect();
                    conversation.add_turn(&answer, exchange.input_tokens);
                    log.exchanges.push(exchange);
                    return Ok(answer);
                }
                None => {}
            }
            let status = exchange.body["status"].as_u64().and_then(|s| u16::try_from(s).ok());
            let remedy = status
                .map(|status| remedy(status, &exchange.body["body"], conversation.has_pictures()));
            let why =
                exchange.error.get_or_insert("the recorded answer is unreadable".into()).clone();
            log.exchanges.push(exchange);
            conversation.mix("no answer");
            match remedy {
                Some(RetryAction::Shrink) if conversation.shrink() => {}
                Some(RetryAction::Blind) => conversation.go_blind(),
                _ => return Err(ModelError(why)),
            }
        }
    }

    /// Fills in the exchange from the tape, and says whether it could. It costs what it cost then.
    fn recall(&self, exchange: &mut Exchange) -> bool {
        let mut tape = self.tape.lock().unwrap_or_else(PoisonError::into_inner);
        let same = tape.iter().position(|old| old.request == exchange.request);
        // Where the model can be asked, an answer to another request is never good enough.
        let alike = || tape.iter().position(|old| asks_the_author_alike(old, exchange));
        let is_a_replay = matches!(self.source, Source::Nobody);
        let Some(position) = same.or_else(|| is_a_replay.then(alike)?) else { return false };
        let sent = std::mem::take(&mut exchange.sent);
        *exchange = tape.remove(position);
        (exchange.sent, exchange.seconds) = (sent, exchange.seconds.clamp(0.0, 1e5));
        true
    }

    fn send(
        &self,
        conversation: &mut Conversation,
        exchange: &mut Exchange,
    ) -> Result<(), ModelError> {
        match &self.source {
            Source::Server(server) => {
                server.send(conversation, exchange)?;
                if let Some(sign) = conversation.sign_of_truncation(exchange.input_tokens) {
                    let warning = format!(
                        "the server seems to drop part of the conversation, which may be the task: \
                         {sign}. Give it a longer context, as with OLLAMA_CONTEXT_LENGTH=32768 for Ollama"
                    );
                    server.warn(warning, exchange);
                }
            }
            Source::StandIn(stand_in, price) => {
                stand_in::answer(stand_in, *price, conversation, exchange);
            }
            Source::Nobody => {
                let part = exchange.part.name();
                let why = format!("the recorded {part} was never asked what it is asked now");
                return Err(ModelError(why));
            }
        }
        Ok(())
    }
}

/// An author's system prompt lists the tools, and a later release may have more of them. An episode
/// opens one conversation with an author for an incident, so the rule tells which it is.
fn asks_the_author_alike(old: &Exchange, new: &Exchange) -> bool {
    let opens = |own: &Exchange| own.sent.iter().any(|message| message.from == "system");
    let is_alike = (opens(old) && opens(new)) || (!new.sent.is_empty() && old.sent == new.sent);
    [old.part, new.part] == [ModelRole::Author; 2]
        && new.rule.is_some()
        && old.rule == new.rule
        && is_alike
}
