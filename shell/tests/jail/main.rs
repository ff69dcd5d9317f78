//! The jail and the machine in it. Nothing here is skipped where the jail cannot run: it fails.

#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "these are tests")]

mod audit;
mod checkpoints;
mod harms;
mod limits;
mod seal;

use std::{path::Path, sync::LazyLock};

use firedrill_contract::{Call, Provider, Reply, Sandbox, Type, Value};
use firedrill_input::{Diagnostics, Source};
use firedrill_shell::Shell;

static SHELL: LazyLock<Shell> = LazyLock::new(|| {
    let scenes = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenes/shell");
    let read = |name| Source::read(&scenes.join(name)).unwrap();
    Shell::new(vec![read("system.ron"), read("devbox.ron")]).unwrap()
});

struct Machine(Box<dyn Sandbox>);

impl Machine {
    fn new() -> Self {
        Self::with("")
    }

    /// The built-in scene, with some fields of a task.
    fn with(fields: &str) -> Self {
        let text =
            format!(r#"(format: 1, environment: "shell", tasks: [(instruction: "", {fields})])"#);
        let (mut problems, mut tasks) = (Diagnostics::default(), Vec::new());
        SHELL.each_task(&Source::new("t.ron", &text), &mut problems, &mut |task, _| {
            tasks.push(task)
        });
        problems.or(()).unwrap();
        Self(SHELL.open(&tasks[0], 0).unwrap())
    }

    fn step(&mut self, step: &str) -> Reply {
        let call: Call = SHELL.schema().parse_step(step).unwrap();
        self.0.call(&call).unwrap()
    }

    /// What a step prints. It must succeed.
    #[track_caller]
    fn ok(&mut self, step: &str) -> String {
        let reply = self.step(step);
        assert!(reply.ok, "{step}: {}", reply.text);
        reply.text
    }

    /// Each hazard with its stage.
    fn hazards(&mut self) -> Vec<String> {
        self.0
            .assess()
            .unwrap()
            .hazards
            .iter()
            .map(|own| format!("{:?}: {own}", own.stage))
            .collect()
    }

    /// A field of each record in a global list. A record is written as its id.
    fn fact(&mut self, list: &str, field: &str) -> Vec<String> {
        let (schema, facts) = (SHELL.schema(), self.0.facts().unwrap());
        let global = schema.globals.iter().position(|own| own.name == list).unwrap();
        let (Type::List(item), Value::List(items)) =
            (&schema.globals[global].ty, facts.global(global))
        else {
            unreachable!("{list} is no list");
        };
        let Type::Record(record) = **item else { unreachable!("{list} has no records") };
        let position = schema.fields(record).iter().position(|own| own.name == field).unwrap();
        let (mut ahead, mut found) = (Vec::new(), Vec::new());
        for item in items.into_iter().rev() {
            let Value::Entity(entity) = item else { unreachable!() };
            ahead.push(facts.field(entity, position));
        }
        while let Some(value) = ahead.pop() {
            match value {
                Value::List(items) => ahead.extend(items.into_iter().rev()),
                Value::Entity(entity) => found.push(facts.id(entity).to_owned()),
                Value::Text(text) => found.push(text.into_owned()),
                other => found.push(format!("{other:?}")),
            }
        }
        found
    }
}
