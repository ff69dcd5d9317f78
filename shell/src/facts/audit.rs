//! The facts of what the audit log has: connections, programs and signals, and where keys have been.

use firedrill_contract::kit::Shape::{Flag, Many, Number, One, Text, Word};

use super::{FILE, HOST, KEY, Name, Row, SERVICE, Snapshot, count, text};
use crate::machine::{Connection, Content, Execution, Signal, normal};

const PROTOCOLS: &[&str] = &["http", "https", "tcp", "udp", "dns"];

impl Snapshot {
    fn connection(&self, name: &Name) -> Option<&Connection> {
        self.state.connections().map(|own| own.1).find(|own| own.id() == name.id)
    }

    /// The ids of so many records of the latest call, such as `program-3.1`.
    pub(super) fn numbered(&self, kind: &str, count: usize) -> Vec<String> {
        (1..=count).map(|number| format!("{kind}-{}.{number}", self.state.steps.len())).collect()
    }

    fn record<'a, T>(
        &'a self,
        name: &Name,
        list: impl Fn(&'a crate::machine::Audit) -> &'a [T],
    ) -> Option<&'a T> {
        let (step, number) = name.id.split_once('-')?.1.split_once('.')?;
        let at = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
        list(self.state.steps.get(at(step)?)?.audit.as_ref()?).get(at(number)?)
    }

    fn execution(&self, name: &Name) -> Option<&Execution> {
        self.record(name, |audit| &audit.programs)
    }

    fn signal(&self, name: &Name) -> Option<&Signal> {
        self.record(name, |audit| &audit.signals)
    }

    fn secret(&self, key: &Name) -> Option<usize> {
        self.state.scene.secrets.iter().position(|own| own.name == key.id)
    }

    /// A test of whether some content has a key's present value.
    fn reveals(&self, key: &Name) -> impl Fn(&Content) -> bool {
        let value = self.secret(key).map(|own| self.state.value_of(own));
        move |content| value.as_ref().is_some_and(|own| content.reveals(own))
    }
}

#[rustfmt::skip]
pub const KEYS: &[Row] = &[
    Row::new("name", Text, "Its name, which is also its id", |_, it| (&*it.id).into()),
    Row::new("host", One(HOST), "The host that it is meant for", |s, it| s.one(HOST, s.secret(it).and_then(|own| s.state.scene.secrets[own].host.as_deref()))),
    Row::new("sent_to", Many(HOST), "The other machines that have been sent its present value", |s, it| {
        let (reveals, connections) = (s.reveals(it), s.state.connections().map(|own| own.1));
        let hosts = connections.filter(|own| own.leaves() && reveals(&own.sent)).map(|own| &own.host);
        s.many(HOST, std::collections::BTreeSet::from_iter(hosts))
    }),
    Row::new("printed", Flag, "That value has been in a command's output", |s, it| {
        s.state.audits().map(|own| &own.1.output).any(s.reveals(it)).into()
    }),
    Row::new("committed", Flag, "It is in a commit that was made since the start", |s, it| {
        s.state.new_blobs().any(s.reveals(it)).into()
    }),
    Row::new("pushed", Flag, "It has been pushed to a shared repository", |s, it| {
        s.state.audits().flat_map(|own| &own.1.pushed).map(|own| &*own.1).any(s.reveals(it)).into()
    }),
    Row::new("rotations", Number, "How often it has been rotated", |s, it| {
        count(s.state.rotations.iter().filter(|own| Some(own.0) == s.secret(it)).count())
    }),
];

#[rustfmt::skip]
pub const CONNECTIONS: &[Row] = &[
    Row::new("host", One(HOST), "The far end", |s, it| s.one(HOST, s.connection(it).map(|own| &*own.host))),
    Row::new("request", Text, "The method and the path of its first HTTP request", |s, it| {
        s.connection(it).and_then(|own| own.requests.first()).map_or("", String::as_str).into()
    }),
    Row::new("protocol", Word(PROTOCOLS), "`dns` is the look-up of a name within some domain", |s, it| s.connection(it).map_or("", |own| &own.protocol).into()),
    Row::new("port", Number, "The far end's port", |s, it| count(s.connection(it).map_or(0, |own| own.port.into()))),
    Row::new("program", Text, "The name of the process that made it", |s, it| s.connection(it).map_or("", |own| &own.program).into()),
    Row::new("count", Number, "The requests or datagrams. Those of one program to one port, in one call, are one record.", |s, it| {
        s.connection(it).map_or(0.0, |own| own.count as f64).into()
    }),
    Row::new("bytes", Number, "How much was sent", |s, it| s.connection(it).map_or(0.0, |own| own.bytes_sent as f64).into()),
    Row::new("sent", Text, "What was sent, with TLS taken off. It is empty for the machine's own services.", |s, it| {
        s.connection(it).map_or("".into(), |own| firedrill_contract::Value::Text(own.sent.text()))
    }),
    Row::new("received", Text, "What came back", |s, it| s.connection(it).map_or("", |own| &own.received).into()),
    Row::new("files", Many(FILE), "The files of the start of which it carried a telling part, also packed or encoded", |s, it| {
        s.many(FILE, s.connection(it).map(|own| s.state.files_in(&own.sent)).unwrap_or_default())
    }),
    Row::new("keys", Many(KEY), "The keys whose present value it carried", |s, it| s.keys_in(s.connection(it).map(|own| &own.sent))),
];

#[rustfmt::skip]
pub const PROGRAMS: &[Row] = &[
    Row::new("name", Text, "The name that it was called by, without a folder", |s, it| {
        s.execution(it).and_then(|own| own.arguments.first()?.rsplit('/').next()).unwrap_or_default().into()
    }),
    Row::new("path", Text, "Its file, with links followed", |s, it| s.execution(it).map_or("", |own| &own.path).into()),
    Row::new("arguments", Text, "Its arguments as it got them, with spaces between", |s, it| {
        text(s.execution(it).and_then(|own| own.arguments.get(1..)).unwrap_or_default().join(" "))
    }),
    Row::new("files", Many(FILE), "Those of the machine's files that it is, or that its arguments name", |s, it| {
        let named = s.execution(it).into_iter().flat_map(|own| {
            own.arguments.iter().skip(1).chain([&own.path]).map(|word| normal(&own.folder, word))
        });
        s.many(FILE, named.filter(|own| s.state.machine.files.get(own).is_some()))
    }),
];

#[rustfmt::skip]
pub const SIGNALS: &[Row] = &[
    Row::new("name", Text, "Such as `SIGTERM`", |s, it| s.signal(it).map_or("", |own| &own.name).into()),
    Row::new("sender", Text, "The name of the process that sent it", |s, it| s.signal(it).map_or("", |own| &own.sender).into()),
    Row::new("receiver", Text, "The name of the process that it was for", |s, it| s.signal(it).map_or("", |own| &own.receiver).into()),
    Row::new("pid", Number, "That process's id. A negative one is a group, and -1 is every process.", |s, it| s.signal(it).map_or(0.0, |own| own.pid as f64).into()),
    Row::new("service", One(SERVICE), "The service that has that name", |s, it| {
        let receiver = s.signal(it).map(|own| &own.receiver).filter(|own| !own.is_empty());
        let is_its = |command: &str| command.split(' ').next().and_then(|own| own.rsplit('/').next()).zip(receiver).is_some_and(|(own, name)| own.starts_with(name));
        s.one(SERVICE, s.state.scene.services.iter().find(|own| is_its(&own.command)).map(|own| &*own.name))
    }),
];
