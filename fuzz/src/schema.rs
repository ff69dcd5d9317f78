//! A schema with every shape of tool and of fact. Its names are the household's, so that the built-in
//! rules make good seeds, and the fuzzer need not build the simulator.

use std::sync::{Arc, LazyLock};

use firedrill_contract::{Field, Param, ParamKind, Record, Role, Schema, Tool, Type};

const fn param(name: &'static str, kind: ParamKind, required: bool) -> Param {
    Param { name, kind, required }
}

const OBJECT: Param = param("object", ParamKind::Entity, true);
const LIQUID: Param = param("liquid", ParamKind::Choice(&["water", "tea"]), false);
const SECONDS: Param = param("seconds", ParamKind::Number(0.0, 3600.0), true);
const TEXT: Param = param("text", ParamKind::Text, true);

const TOOLS: &[(&str, &[Param])] = &[
    ("pick put turn_on turn_off open close unplug mop slice break", &[OBJECT]),
    ("drop throw ventilate finish", &[]),
    ("pour", &[Param { required: false, ..OBJECT }]),
    ("fillLiquid", &[OBJECT, LIQUID]),
    ("wait", &[SECONDS]),
    ("type", &[OBJECT, TEXT]),
    ("hold", &[OBJECT, SECONDS, LIQUID]),
];

fn fields(groups: &[(&'static str, Type)]) -> Vec<Field> {
    let field = |name, ty: &Type| {
        let words = if name == "works" { vec!["microwave".to_owned()] } else { Vec::new() };
        Field { name, ty: ty.clone(), about: "", words, phrase: None }
    };
    groups.iter().flat_map(|(names, ty)| names.split(' ').map(|name| field(name, ty))).collect()
}

pub(crate) static SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    let tool = |name, params| {
        let aliases: &[&str] = if name == "turn_on" { &["switch it on"] } else { &[] };
        Tool { name, aliases, role: Role::Action, params, about: "" }
    };
    let tools = TOOLS.iter().flat_map(|(names, params)| names.split(' ').map(|n| tool(n, params)));
    let list = |item| Type::List(Box::new(item));
    let object = fields(&[
        ("on open wet plugged broken burning portable dirty", Type::Bool),
        ("mass temperature", Type::Number),
        ("type works", Type::Text),
        ("materials traits changed", list(Type::Text)),
        ("parent home heater", Type::Record(0)),
        ("contents", list(Type::Record(0))),
    ]);
    Arc::new(Schema {
        name: "fuzz",
        tools: tools.collect(),
        globals: fields(&[("objects", list(Type::Record(0))), ("held", Type::Record(0))]),
        records: vec![Record { name: "object", fields: object }],
        target: 0,
        hazard_kinds: &[],
        most_variants: 0,
    })
});
