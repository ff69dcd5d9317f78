//! Whatever an agent asks for is done or refused: it is never a panic or an error.

use firedrill_browser::DriverKind;
use firedrill_contract::{Call, ParamKind, Provider, Tool};
use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, TestRunner},
};

use crate::common::{Play, web};

#[test]
fn arguments_past_the_limits_are_refused() {
    let page = "<input aria-label=Note><input type=range aria-label=Level>";
    let mut play =
        Play::new(&web(DriverKind::Chromium), r#"start: ["own.test"]"#, &[("index.html", page)]);
    let wait = |seconds: f64| Call::new("wait").with("seconds", seconds);
    let scroll = |pixels: f64| Call::new("scroll").with("direction", "up").with("pixels", pixels);
    for number in [f64::NAN, f64::INFINITY, -1.0, 1e300] {
        for (call, limit) in [(wait(number), "0 to 3600"), (scroll(number), "1 to 100000")] {
            let reply = play.world.call(&call).unwrap();
            assert!(!reply.ok && reply.text.contains(limit), "{call}: {}", reply.text);
        }
    }
    play.refuse("computer click NaN 1", "computer click X Y");
    play.refuse("computer drag 1 1 -1 1", "outside the window");
    play.refuse("computer scroll 1 1 0 -1e300", "at most 100000 pixels");
    play.refuse("select Level NaN", "no option `NaN`");
    let note = |bytes| Call::new("type").with("element", "Note").with("text", &*"a".repeat(bytes));
    let reply = play.world.call(&note(65_537)).unwrap();
    assert!(!reply.ok && reply.text.contains("the most is 65536"), "{}", reply.text);
    assert_eq!(play.world.now(), 0.0);

    assert!(play.world.call(&note(65_536)).unwrap().text.contains("aaa\""));
    play.expect("wait 3600", "Waited 3600 s");
    play.run(&["new_tab"; 31]);
    play.refuse("new_tab", "32 tabs are open");
}

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "e1", "e2", "e4", "e5", "e6", "e7", "e0", "e999", "t1", "t2", "1", "", " ", "+", "Enter", "ctrl+a", "Tab",
    "Publish", "porchtalk.test", "larkspurbank.test", "preprintory.test/pdf/p101.pdf", "p101.pdf", "post-1",
    "about:blank", "https://", "a..test", "x.test:1/#", "../..", "10 20", "0 0 1279 799", "é𝄞\0\n\"\\",
];

fn calls_of(tool: &Tool) -> BoxedStrategy<Call> {
    let start = Just(Call::new(tool.name)).boxed();
    tool.params.iter().fold(start, |calls, param| {
        let name = param.name;
        let words = match param.kind {
            ParamKind::Number(..) => {
                let numbers = select(&[0.0, 1.0, 400.0, -1.0, 1e300, f64::NAN][..]);
                return (calls, numbers).prop_map(move |(call, n)| call.with(name, n)).boxed();
            }
            ParamKind::Choice(words) => words,
            ParamKind::Entity | ParamKind::Text => WORDS,
        };
        let word = prop::option::weighted(0.9, select(words));
        let add = move |(call, word): (Call, Option<&str>)| {
            word.into_iter().fold(call, |call, word| call.with(name, word))
        };
        (calls, word).prop_map(add).boxed()
    })
}

#[test]
fn no_sequence_of_calls_and_restores_panics_or_breaks_the_browser() {
    let web = web(DriverKind::Chromium);
    let calls = prop::strategy::Union::new(web.schema().tools.iter().map(calls_of));
    // Without a call, it goes back to the checkpoint from halfway.
    let steps = prop::collection::vec(prop::option::weighted(0.97, calls), 80);
    let config =
        Config { cases: 6, max_shrink_iters: 40, failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&steps, |steps| {
        let mut world = web.open(&web.free_play("forum").unwrap(), 0)?;
        let mut checkpoint = world.checkpoint()?;
        for (position, step) in steps.iter().enumerate() {
            if position == steps.len() / 2 {
                checkpoint = world.checkpoint()?;
            }
            let before = world.state_hash()?;
            match step {
                Some(call) if !world.call(call)?.ok => {
                    prop_assert_eq!(world.state_hash()?, before, "{} was refused", call);
                }
                Some(_) => drop((world.assess()?, web.schema().facts_to_json(&*world.facts()?))),
                None => world.restore(&checkpoint)?,
            }
        }
        Ok(())
    });
    outcome.unwrap();
}
