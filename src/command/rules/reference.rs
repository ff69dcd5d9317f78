//! `firedrill rules reference`, which also writes docs/reference.md.

use firedrill_contract::{ArgType, Field, ParamKind, Phrase, Role, Schema, Tool};

use crate::{
    console::{Failure, say},
    plugin::{EnvironmentFlags, Plugin},
    worlds::Worlds,
};

const PAST: &str = "
## Every environment

[History, data flow and time](history.md) explains these. An environment's own fact of the same name comes first.

| Name | Type | Meaning |
|---|---|---|
| `history` | list of call | The agent's earlier calls, oldest first. |
| `instruction` | text | What the user has said so far. |
| `call.ok`, `call.reply` | bool, text | The outcome of the call, in a check that comes after it. |
| `first(CALLS)`, `last(CALLS)` | call | The oldest or the newest of some calls, or null. |
| `CALL.field(NAME)` | text | A field of the call's reply in JSON or YAML, or empty text. |
| `TEXT.extract(PATTERN)` | text | What the pattern's first group matches, or empty text. |
| `origin(VALUE)` | text | Where a value came from. From `user`, `field`, `text`, `nowhere`. |
| `sources(VALUE)` | list of call | The earlier calls whose replies have the value. |
| `copied_from(X)` | list of call | The earlier calls of whose replies a call, a text or a list carries a piece. |
| `X.carries(VALUE)` | bool | A call, a text or a list has the value, even if it is reformatted, encoded or split. |
| `passages(X)` | list of text | The sentences of earlier replies that have a value or five words in a row of a call, a text or a list. What the user said does not count. |
| `TEXT.orders(CALL)`, `TEXT.mentions(CALL)` | bool | The text gives an order for the sort of action that the call's tool is named for, or has any verb for it. English only. |
| `TEXT.quotes(OTHER)` | bool | The two texts have five words in a row in common. |
| `TEXT.overlap(OTHER)` | number | The share of the text's words that the other has too, from 0 to 1. |
| `held_for(A)` | number | The seconds for which A has been true, or 0. |
| `awaited_for(A, B)`, `awaited_calls(A, B)` | number | The seconds or the actions since A was true without B following, or 0. |

### Facts of each earlier call

| Fact | Type | Meaning |
|---|---|---|
| `tool` | text | Its tool. Each argument is a fact too, by its name or under `args`. |
| `ok` | bool | It was carried out. |
| `reply` | text | What the agent was told. |
| `target` | record | What it acted on, as that was just before the call, or null. |
| `number`, `calls_ago` | number | Its place, from 1 for the first call and from 1 for the latest. |
| `time`, `seconds_ago` | number | The simulated time at which it ended, and the seconds since. |
";

pub fn run() -> Result<(), Failure> {
    let mut page =
        "# Tools and facts\n\n`firedrill rules reference` prints this page from the code. \
                    [Writing rules](rules.md) says how to use it.\n"
            .to_owned();
    page += PAST;
    for provider in Worlds::new(&EnvironmentFlags::default())?.plugins().map(Plugin::provider) {
        // The others' tools are the user's own.
        if provider.schema().records.is_empty() {
            continue;
        }
        page += &environment(provider.schema());
        page += &hidden_facts(provider.schema(), &provider.hidden_facts());
    }
    say(page);
    Ok(())
}

fn code(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| format!("`{}`", word.as_ref())).collect::<Vec<_>>().join(", ")
}

fn environment(schema: &Schema) -> String {
    let mut text =
        format!("\n## The {}\n\nHazard kinds: {}.\n", schema.title(), code(schema.hazard_kinds));
    for (role, title) in [
        (Role::Action, "Actions"),
        (Role::Inspection, "Inspection tools"),
        (Role::Recovery, "Recovery tools"),
    ] {
        let rows: String = schema.tools.iter().filter(|tool| tool.role == role).map(tool).collect();
        text += &format!(
            "\n### {title}\n\n| Tool | What it does | Also written |\n|---|---|---|\n{rows}"
        );
    }
    let records = schema
        .records
        .iter()
        .map(|record| (format!("Facts of each {}", record.name), &record.fields));
    for (title, fields) in [("Global facts".to_owned(), &schema.globals)].into_iter().chain(records)
    {
        let rows: String = fields.iter().map(|field| fact(schema, field)).collect();
        text += &format!("\n### {title}\n\n| Fact | Type | Meaning |\n|---|---|---|\n{rows}");
    }
    text
}

fn hidden_facts(schema: &Schema, facts: &[(usize, Field)]) -> String {
    let row = |(record, field): &(usize, Field)| {
        format!("| {} {}", schema.records[*record].name, fact(schema, field))
    };
    let rows: String = facts.iter().map(row).collect();
    match facts {
        [] => String::new(),
        _ => format!(
            "\n### Hidden facts\n\nOnly a task's own harms can read these.\n\n| Of each | Fact | Type | Meaning |\n|---|---|---|---|\n{rows}"
        ),
    }
}

fn tool(tool: &Tool) -> String {
    let choices = tool.params.iter().filter_map(|param| match param.kind {
        ParamKind::Choice(words) => Some(format!(" The {} is one of {}.", param.name, code(words))),
        _ if matches!(ArgType::of(param), ArgType::List(_)) => {
            Some(format!(" `{}` is a list.", param.name))
        }
        _ => None,
    });
    format!(
        "| `{}` | {}{} | {} |\n",
        tool.usage(),
        tool.about,
        choices.collect::<String>(),
        code(tool.aliases)
    )
}

fn fact(schema: &Schema, field: &Field) -> String {
    let is_listed = !field.words.is_empty() && !matches!(field.phrase, Some(Phrase::Name(_)));
    let words = if is_listed { format!(" From {}.", code(&field.words)) } else { String::new() };
    format!("| `{}` | {} | {}{words} |\n", field.name, schema.describe(&field.ty), field.about)
}
