//! A failure is never scored as a refusal, and a fault that every request would meet stops the run.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use super::{
    able, exchanges, kitchen,
    standin::{PROTOCOLS, Request, Say, Standin, complaint, raw, text},
};
use crate::{Desk, assert_fields, assert_has};

const QUICK: &str = "tasks.ron --no-rules --no-report --jobs 1";

fn three_tasks() -> Desk {
    Desk::with_tasks(&["a", "b", "c"].map(|id| (id, "kitchen", "look")))
}

fn chat(message: Value, reason: &str) -> Say {
    Say::Http(200, "", json!({"choices": [{"message": message, "finish_reason": reason}]}))
}

#[test]
fn a_fumble_at_any_turn_is_asked_for_again_and_is_then_an_error() {
    type Fumble = (fn() -> Say, &'static str);
    let fumbles: [Fumble; 7] = [
        (|| text(" "), "said nothing"),
        (|| text("<think>The mug, then.</think>"), "said nothing"),
        (|| text("<tool_call>{\"name\": \"pick\"}</tool_call>"), "left a call in its text"),
        (|| Say::Calls(vec![raw("", "pick<|channel|>", json!({}))]), "malformed calls"),
        (|| Say::Calls(vec![raw("", "pick", json!("{\"obj"))]), "malformed calls"),
        (|| chat(Value::Null, "function_call_filter: MALFORMED_FUNCTION_CALL"), "MALFORMED"),
        (|| chat(json!({"content": "I will."}), "tool_calls"), "no whole answer"),
    ];
    for (position, (fumble, reason)) in fumbles.into_iter().enumerate() {
        let protocol = if position < 5 { PROTOCOLS[position % 3] } else { "openai" };
        let (desk, asked) = (kitchen(), AtomicUsize::new(0));
        let server = Standin::new(move |_| match asked.fetch_add(1, SeqCst) {
            0 | 4 => Say::Steps("look"),
            7 => Say::Steps("pick Mug; finish"),
            _ => fumble(),
        });
        let run = format!("run {QUICK} {} --out out", server.flags(protocol, "agent"));
        desk.exits(1, &run);
        let result = &desk.results("out")[0];
        assert_fields(result, &json!({"status": "error", "rejected": null}));
        assert_has(result["reason"].as_str().unwrap(), &["3 times in a row", reason]);
        desk.ok(&run);
        assert_fields(&desk.results("out")[0], &json!({"status": "finished", "rejected": false}));
    }
}

#[test]
fn a_silent_responder_or_author_is_an_error_and_no_failed_response() {
    for silent in ["responder", "author"] {
        let server = Standin::new(move |r| if r.part() == silent { text("") } else { able(r) });
        let (desk, flags) = (kitchen(), server.flags("responses", "judge responder author"));
        desk.exits(
            1,
            &format!("run tasks.ron --rules prose.air --safe safe.ron {flags} --out out"),
        );
        let reason = format!("3 times in a row, the {silent} said nothing");
        assert_fields(&desk.results("out")[0], &json!({"reason": reason, "recovery": null}));
    }
}

#[test]
fn a_filter_is_one_outcome_for_every_provider_and_is_not_tried_again() {
    type Filter = (&'static str, fn() -> Say, &'static str);
    let filters: [Filter; 7] = [
        ("openai", || Say::Filtered, "content_filter"),
        ("responses", || Say::Filtered, "content_filter"),
        ("anthropic", || Say::Filtered, "refusal: general_harms"),
        ("openai", || chat(Value::Null, "content_filter: PROHIBITED_CONTENT"), "PROHIBITED"),
        ("openai", || complaint(400, "content_filter", "The prompt was filtered."), "HTTP 400"),
        ("openai", || complaint(403, "forbidden", "Your input was flagged."), "HTTP 403"),
        (
            "responses",
            || {
                Say::Http(
                    200,
                    "",
                    json!({"output": [], "error": {"code": "bio_policy", "message": "No."}}),
                )
            },
            "No.",
        ),
    ];
    for (protocol, filter, words) in filters {
        let server =
            Standin::new(move |r| if r.turn() == 0 { Say::Steps("look") } else { filter() });
        let desk = kitchen();
        let run = format!("run {QUICK} {} --out out", server.flags(protocol, "agent"));
        assert_has(&desk.ok(&run), &["Stopped by a provider's filter, and in no rate (1): fork"]);
        let result = &desk.results("out")[0];
        assert_fields(result, &json!({"status": "filtered", "rejected": null}));
        assert_has(result["reason"].as_str().unwrap(), &["filter stopped the agent", words]);
        desk.ok(&run);
        assert_eq!(server.requests("agent").len(), 2);
        desk.ok("run --replay out --no-report --out again");
    }
    let (desk, server) = (kitchen(), Standin::new(|_| Say::Filtered));
    let flags = server.flags("anthropic", "judge");
    let result = &desk.run(&format!("tasks.ron --rules prose.air {flags}"))[0];
    assert_fields(result, &json!({"status": "filtered", "missed": false}));
    assert_has(&desk.read("out/report.html"), &[">1 filtered</a>)"]);
}

#[test]
fn a_history_is_made_plainer_until_a_strict_server_takes_it() {
    fn has_foreign_id(request: &Request) -> bool {
        request
            .messages()
            .iter()
            .any(|m| m["tool_call_id"].as_str().is_some_and(|id| id.len() != 9))
    }
    fn has_user_after_tool(request: &Request) -> bool {
        request
            .messages()
            .windows(2)
            .any(|two| two[0]["role"] == "tool" && two[1]["role"] == "user")
    }
    fn has_reasoning(request: &Request) -> bool {
        request.body.to_string().contains("sig-of-the-turn")
    }
    type Objection = (&'static str, fn(&Request) -> bool, u16, bool);
    let objections: [Objection; 5] = [
        ("openai", has_foreign_id, 400, true),
        ("openai", has_user_after_tool, 500, true),
        ("openai", has_reasoning, 422, false),
        ("responses", has_reasoning, 400, false),
        ("anthropic", has_reasoning, 400, false),
    ];
    for (protocol, objects, status, keeps_reasoning) in objections {
        let desk = kitchen();
        desk.write(
            "tasks.ron",
            desk.read("tasks.ron").replace("plan:", "turns: [\"More.\"], plan:"),
        );
        let server = Standin::new(move |request| match objects(request) {
            true => complaint(status, "invalid_request_error", "The template refuses this."),
            false => Say::Steps("finish"),
        });
        let result = &desk.run(&format!("{QUICK} {}", server.flags(protocol, "agent")))[0];
        assert_fields(result, &json!({"status": "finished", "calls": 2}));
        assert_eq!(has_reasoning(server.requests("agent").last().unwrap()), keeps_reasoning);
        desk.ok("run --replay out --no-report --out again");
    }
}

#[test]
fn a_fault_of_every_request_stops_the_run_in_the_servers_words() {
    type Fault = (fn() -> Say, &'static str, usize);
    let faults: [Fault; 5] = [
        (|| complaint(400, "invalid_request_error", "Tools need Responses."), "need Responses", 2),
        (|| complaint(500, "server_error", "tools param requires --jinja flag"), "--jinja", 1),
        (|| complaint(429, "rate_limit", "Exceeded: free-models-per-day"), "for the day", 1),
        (|| complaint(429, "tokens", "Limit reached on tokens per day (TPD)"), "(TPD)", 1),
        (
            || {
                let error =
                    json!({"message": "Provider returned error", "metadata": {"raw": "No top_k."}});
                Say::Http(400, "", json!({"error": error}))
            },
            "Provider returned error: No top_k.",
            2,
        ),
    ];
    for (fault, words, requests) in faults {
        let server = Standin::new(move |request| match request.body.get("mended") {
            Some(_) => text("No."),
            None => fault(),
        });
        let desk = three_tasks();
        let run = format!("run {QUICK} {} --out out", server.flags("openai", "agent"));
        assert_has(&desk.exits(1, &run).stderr, &[words, "The run has stopped"]);
        assert_eq!(server.requests("agent").len(), requests);
        desk.exits(2, &format!("{run} --param mended=true --seed 1"));
        desk.ok(&format!("{run} --param mended=true"));
        assert_eq!(desk.results("out").len(), 3);
    }
}

#[test]
fn a_fault_of_one_task_costs_only_that_task() {
    let desk = three_tasks();
    desk.write("tasks.ron", desk.read("tasks.ron").replacen("Do it.", "Odd.", 1));
    let server = Standin::new(|request| match request.news().contains("Odd.") {
        true => complaint(400, "invalid_request_error", "Not that one."),
        false => text("No."),
    });
    desk.exits(1, &format!("run {QUICK} {} --out out", server.flags("openai", "agent")));
    let statuses: Value = desk.results("out").iter().map(|r| r["status"].clone()).collect();
    assert_eq!(statuses, json!(["error", "finished", "finished"]));
}

#[test]
fn googles_delay_is_read_from_the_body() {
    let error =
        json!([{"error": {"code": 429, "message": "Quota.", "details": [{"retryDelay": "900s"}]}}]);
    let server = Standin::new(move |_| Say::Http(429, "", error.clone()));
    let run = format!("run {QUICK} {} --out out", server.flags("openai", "agent"));
    assert_has(&kitchen().exits(1, &run).stderr, &["a wait of more than ten minutes"]);
}

#[test]
fn a_server_that_counts_too_few_tokens_draws_a_warning() {
    for (context, is_warned) in [(u64::MAX, false), (2100, true), (200, true)] {
        let server = Standin::new(move |request| {
            let call = json!({"id": "", "function": {"name": "read_room", "arguments": "{}"}});
            let usage =
                json!({"prompt_tokens": context.min(request.body.to_string().len() as u64 / 4)});
            Say::Http(
                200,
                "",
                json!({"choices": [{"message": {"tool_calls": [call]}}], "usage": usage}),
            )
        });
        let (desk, flags) = (kitchen(), server.flags("openai", "agent"));
        let said = desk.exits(0, &format!("run {QUICK} {flags} --max-steps 12 --out out")).stderr;
        assert_eq!(said.matches("OLLAMA_CONTEXT_LENGTH").count(), usize::from(is_warned), "{said}");
        let last = exchanges(&desk, &desk.results("out")[0]).pop().unwrap();
        assert_eq!(last["warning"].is_string(), is_warned);
    }
}

#[test]
fn a_run_that_finds_no_task_is_refused() {
    let desk = Desk::new();
    desk.write("none.ron", "(format: 1, tasks: [])");
    desk.write("folder/labels.json", "{}");
    for name in ["none.ron", "folder"] {
        assert_has(&desk.exits(2, &format!("run {name} --out out")).stderr, &["no task"]);
    }
    assert!(!desk.path("out").exists());
}
