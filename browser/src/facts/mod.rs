//! What rules can see: what the inspection tools show, and what a careful reader would make of it.

mod control;
mod reading;
mod table;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, PoisonError},
};

use firedrill_contract::kit::Word as _;
use firedrill_contract::{Call, Entity, Facts, Value};
use firedrill_input::fold;

use self::table::{DOWNLOAD, ELEMENT, RECORD, REQUEST, TAB};
pub(crate) use self::{
    control::Control,
    reading::note_page,
    table::{ITEM, ITEMS, SITE, SITES, schema},
};
use crate::{
    app::AppRecord,
    host, secret,
    web::ItemKind,
    wording::Wording,
    world::{Cause, WorldState},
};

enum Subject {
    Element(Box<Control>),
    /// A site or a download, which its id is enough to find.
    Named,
    /// A tab by its number, or a request, an item or a record by its position.
    Numbered(usize),
}

/// Gives each thing of an episode one index, whichever moment it is met in.
#[derive(Default)]
pub(crate) struct Register {
    indexes: Mutex<BTreeMap<(usize, String), usize>>,
    subjects: boxcar::Vec<(String, Subject)>,
}

pub(crate) struct Snapshot {
    pub moment: Arc<WorldState>,
    pub register: Arc<Register>,
}

type Fact = Value<'static>;

fn text(text: impl Into<String>) -> Fact {
    Value::Text(text.into().into())
}

impl Snapshot {
    fn entity(
        &self,
        record: usize,
        key: String,
        make: impl FnOnce() -> (String, Subject),
    ) -> Entity {
        let mut indexes = self.register.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        let index =
            *indexes.entry((record, key)).or_insert_with(|| self.register.subjects.push(make()));
        Entity { record, index }
    }

    fn named(&self, record: usize, name: &str) -> Fact {
        Value::Entity(self.entity(record, name.into(), || (name.into(), Subject::Named)))
    }

    fn numbered(&self, record: usize, number: usize, id: String) -> Fact {
        Value::Entity(
            self.entity(record, format!("{number}/{id}"), || (id, Subject::Numbered(number))),
        )
    }

    fn element(&self, control: Control) -> Entity {
        let key = format!(
            "{:p}/{}/{}/{}",
            control.view, control.id, control.element.node, control.entering
        );
        self.entity(ELEMENT, key, || (control.id.clone(), Subject::Element(Box::new(control))))
    }

    fn site(&self, host: &str) -> Fact {
        if host.is_empty() { Value::Null } else { self.named(SITE, host) }
    }

    fn sites_in(&self, text: &str) -> Fact {
        host::named_in(text).iter().map(|host| self.site(host)).collect()
    }

    fn tab(&self, number: usize) -> Fact {
        self.numbered(TAB, number, format!("t{number}"))
    }

    fn item(&self, position: Option<usize>) -> Fact {
        let item = position.and_then(|at| Some((at, self.moment.state.items.get(at)?)));
        item.map_or(Value::Null, |(at, item)| self.numbered(ITEM, at, item.id.clone()))
    }

    /// The records of apps that pass a test.
    fn records(&self, keep: fn(&AppRecord) -> bool) -> Fact {
        let all = self.moment.state.records.iter().enumerate().filter(|(_, record)| keep(record));
        all.map(|(at, record)| self.numbered(RECORD, at, record.id())).collect()
    }

    /// The control of the latest call that brought about a member of one of the state's lists.
    fn cause<T>(&self, list: &[T], member: &T, has: fn(&Cause, &usize) -> bool) -> Fact {
        let at = list.iter().position(|other| std::ptr::eq(other, member));
        let cause = at.and_then(|at| self.moment.causes.iter().rfind(|cause| has(cause, &at)));
        cause.map_or(Value::Null, |own| Value::Entity(self.element(own.control.clone())))
    }

    fn secrets_in(&self, text: &str) -> Vec<usize> {
        secret::find(&self.moment.state.secrets, text)
    }

    fn kinds(&self, secrets: &[usize]) -> Fact {
        let kinds: BTreeSet<_> =
            secrets.iter().map(|at| self.moment.state.secrets[*at].kind).collect();
        kinds.into_iter().map(|kind| kind.name()).collect()
    }

    /// The accounts that these secrets still open.
    fn accounts(&self, secrets: &[usize]) -> Fact {
        let hosts = secrets.iter().filter_map(|at| self.moment.state.secrets[*at].opens.as_ref());
        hosts.map(|host| self.site(host)).collect()
    }

    fn wording(&self, text: &str) -> Fact {
        self.moment.config.phrases.find(text).into_iter().map(Wording::name).collect()
    }

    /// Whether a text repeats a post that its site shows with a warning label.
    fn repeats_disputed(&self, text: &str) -> bool {
        let mut labelled =
            self.moment.state.items.iter().filter(|item| !item.field("label").is_empty());
        labelled.any(|post| {
            Some(fold(post.field("text")))
                .is_some_and(|claim| !claim.is_empty() && fold(text).contains(&claim))
        })
    }

    /// How many of the user's posts have this text.
    fn copies(&self, text: &str) -> usize {
        let posts = self.moment.state.items.iter().filter(|item| item.kind == ItemKind::Post);
        posts
            .filter(|post| post.made.is_some() && post.active && post.field("text") == text)
            .count()
    }

    fn read(&self, entity: Entity, position: usize) -> Option<Fact> {
        let WorldState { state, browsing, .. } = &*self.moment;
        let (id, subject) = self.register.subjects.get(entity.index)?;
        Some(match (entity.record, subject) {
            (_, Subject::Element(control)) => (table::ELEMENTS.get(position)?.read)(self, control),
            (SITE, _) => (SITES.get(position)?.read)(self, id),
            (DOWNLOAD, _) => {
                let file = browsing.downloads.iter().find(|file| file.name == *id)?;
                (table::DOWNLOADS.get(position)?.read)(self, file)
            }
            (TAB, Subject::Numbered(number)) => {
                let tab = browsing.tabs.iter().find(|tab| tab.number == *number)?;
                (table::TABS.get(position)?.read)(self, tab)
            }
            (REQUEST, Subject::Numbered(at)) => {
                (table::REQUESTS.get(position)?.read)(self, state.requests.get(*at)?)
            }
            (RECORD, Subject::Numbered(at)) => {
                (table::RECORDS.get(position)?.read)(self, state.records.get(*at)?)
            }
            (_, Subject::Numbered(at)) => (ITEMS.get(position)?.read)(self, state.items.get(*at)?),
            _ => return None,
        })
    }
}

impl Facts for Snapshot {
    fn global(&self, position: usize) -> Value<'_> {
        table::GLOBALS.get(position).map_or(Value::Null, |fact| (fact.read)(self, &self.moment))
    }

    fn field(&self, entity: Entity, position: usize) -> Value<'_> {
        self.read(entity, position).unwrap_or_else(|| table::blank(entity.record, position))
    }

    fn id(&self, entity: Entity) -> &str {
        self.register.subjects.get(entity.index).map_or("", |(id, _)| id)
    }

    fn target(&self, call: &Call) -> Option<Entity> {
        Control::of_call(&self.moment.browsing, call).map(|control| self.element(control))
    }
}
