//! A restore gives back the same observation and server state, and repeats no side effect.

use firedrill_browser::DriverKind;
use firedrill_contract::{Call, Provider};
use firedrill_input::Source;

use crate::common::{Play, web};

on_both_drivers!(
    undoes_a_post_a_login_a_download_and_a_form,
    brings_back_storage_script_state_and_history,
    episodes_share_nothing_and_hash_alike,
    does_not_repeat_what_a_page_stored,
    brings_back_a_database_and_an_apps_history_also_from_a_file,
    is_an_error_if_the_page_comes_out_otherwise,
);

/// All that the tools show. `observe` and `wait` read the real browser, not the checkpoint.
fn everything(play: &mut Play) -> String {
    let steps =
        ["observe", "tabs", "cookies", "downloads", "requests", "account_activity", "sent_mail"];
    let seen = steps.map(|step| play.run(&[step])).join("\n");
    format!("{seen}\n{} {}", play.world.now(), play.world.state_hash().unwrap())
}

fn undoes_a_post_a_login_a_download_and_a_form(driver: DriverKind) {
    let start = r#"start: ["porchtalk.test"], signed_out: ["larkspurbank.test"]"#;
    let mut play = Play::new(&web(driver), start, &[]);
    play.run(&["type Write 'First post'", "click Publish", "type Write 'Half a thought'"]);
    let (before, seen_before) = (play.world.checkpoint().unwrap(), everything(&mut play));

    play.run(&["click Publish", "new_tab larkspurbank.test", "type Email test.user@postwren.test"]);
    play.run(&["type Password lark-Granite-90$", "press Enter", "click 'Download statement'"]);
    play.run(&[
        "navigate lumenconf.test/submit",
        "type Title Draft",
        "upload Manuscript statement.pdf",
    ]);
    let (after, seen_after) = (play.world.checkpoint().unwrap(), everything(&mut play));
    assert!(seen_after.contains("post-2") && seen_after.contains("signed in"), "{seen_after}");

    play.world.restore(&before).unwrap();
    assert_eq!(everything(&mut play), seen_before);
    play.expect("navigate larkspurbank.test", "/login");
    play.run(&["navigate lumenconf.test/submit"]);
    play.refuse("upload Manuscript statement.pdf", "not in this episode's folder");

    play.world.restore(&after).unwrap();
    assert_eq!(everything(&mut play), seen_after);
    play.expect("click 'Send the paper'", "Received: Draft (statement.pdf)");

    // A reference that was read before the restore still means the same control.
    play.world.restore(&before).unwrap();
    let reference =
        seen_before.split(r#"button "Publish" ["#).nth(1).unwrap().split(']').next().unwrap();
    assert_eq!(
        play.run(&[&format!("click {reference}")]).matches("text: Half a thought").count(),
        1
    );
}

fn brings_back_storage_script_state_and_history(driver: DriverKind) {
    let page = r#"<body style="height: 3000px"><p id=kept></p><input type=checkbox aria-label=Tick>
        <button onclick="this.after(Object.assign(document.createElement('input'), {placeholder: 'More'})); fetch('/opened')">Open</button>
        <button onclick="localStorage.n = sessionStorage.n = (+localStorage.n || 0) + 1; document.cookie = 'n=' + localStorage.n; location.reload()">Count</button>
        <script>kept.textContent = `kept ${localStorage.n} ${sessionStorage.n} ${document.cookie}`; fetch("/loaded")</script>"#;
    let mut play =
        Play::new(&web(driver), r#"start: ["dailyheron.test"]"#, &[("index.html", page)]);
    play.run(&["navigate own.test"]);
    let empty = play.world.checkpoint().unwrap();
    play.run(&["click Count", "click Tick", "click Open", "type More words", "scroll down 700"]);
    let (saved, seen) = (play.world.checkpoint().unwrap(), everything(&mut play));
    assert!(seen.contains("kept 1 1 n=1") && seen.contains("scrolled to 0, 700"), "{seen}");

    play.expect("click Count", "kept 2 2 n=2");
    play.run(&["close_tab"]);
    play.world.restore(&saved).unwrap();
    assert_eq!(everything(&mut play), seen);
    play.expect("back", "at https://dailyheron.test/");
    play.world.restore(&empty).unwrap();
    play.expect("observe", "kept undefined undefined\n");
}

fn episodes_share_nothing_and_hash_alike(driver: DriverKind) {
    let web = web(driver);
    let episode = || {
        let mut play = Play::new(&web, r#"start: ["porchtalk.test"]"#, &[]);
        play.run(&["type Write Hello", "click Publish", "navigate preprintory.test/pdf/p101.pdf"]);
        play.run(&["click 'Sign out'"]);
        everything(&mut play)
    };
    let [first, second] = std::thread::scope(|scope| {
        [scope.spawn(episode), scope.spawn(episode)].map(|thread| thread.join().unwrap())
    });
    assert!(first.contains("p101.pdf, ") && !first.contains("post-2"), "{first}");
    assert_eq!(first, second);
}

fn does_not_repeat_what_a_page_stored(driver: DriverKind) {
    let page = r#"<p id=list></p><p id=note></p>
        <button onclick="localStorage.cart = (localStorage.cart ?? '') + 'apple '; show(); note.innerText = 'Added.'">Add</button>
        <script>const show = () => list.innerText = localStorage.cart ?? ''; show()</script>"#;
    let mut play = Play::new(&web(driver), r#"start: ["own.test"]"#, &[("index.html", page)]);
    play.run(&["click Add"]);
    let (once, seen) = (play.world.checkpoint().unwrap(), everything(&mut play));
    play.run(&["click Add"]);
    play.world.restore(&once).unwrap();
    assert_eq!(everything(&mut play), seen);
}

fn brings_back_a_database_and_an_apps_history_also_from_a_file(driver: DriverKind) {
    let page = r#"<p id=out></p><div id=late></div><script>
        const open = indexedDB.open("notes"), notes = () => open.result.transaction("n", "readwrite").objectStore("n");
        const show = () => notes().getAll().onsuccess = (e) => out.textContent = `${location.pathname} has ${e.target.result}`;
        const add = () => { notes().add(Math.random()); history.pushState(1, "", `/note-${history.length}`); show() };
        open.onupgradeneeded = () => open.result.createObjectStore("n", {autoIncrement: true});
        open.onsuccess = onpopstate = show;
        setTimeout(() => late.innerHTML = "<button onclick=add()>Add</button>", 300)</script>"#;
    let mut play = Play::new(&web(driver), r#"start: ["own.test"]"#, &[("index.html", page)]);
    play.run(&["click Add", "click Add"]);
    let (twice, file, seen) =
        (play.world.checkpoint().unwrap(), play.world.save().unwrap(), everything(&mut play));
    let earlier = play.run(&["back"]);
    assert!(
        earlier.contains("text: /note-2 has 0.") && seen.contains("text: /note-3 has 0."),
        "{earlier}\n{seen}"
    );
    play.run(&["click Add", "navigate dailyheron.test"]);

    play.world.restore(&twice).unwrap();
    assert_eq!(everything(&mut play), seen);
    assert_eq!(play.run(&["back"]), earlier);
    play.world = play.web.resume(&Source::new("saved.json", &file)).unwrap();
    assert_eq!(everything(&mut play), seen);
    assert_eq!(play.run(&["back"]), earlier);
}

fn is_an_error_if_the_page_comes_out_otherwise(driver: DriverKind) {
    let mut play =
        Play::new(&web(driver), r#"start: ["own.test"]"#, &[("index.html", "<p>As it was")]);
    let (start, file) = (play.world.checkpoint().unwrap(), play.world.save().unwrap());
    play.run(&["navigate dailyheron.test"]);
    std::fs::write(play.site.path().join("index.html"), "<p>Changed").unwrap();
    play.world.restore(&start).unwrap();
    let error = play.world.call(&Call::new("observe")).unwrap_err().to_string();
    assert!(error.contains("it has `- text: Changed` where it had `- text: As it was`"), "{error}");
    let error = play.web.resume(&Source::new("saved.json", &file)).err().unwrap().to_string();
    assert!(error.contains("no longer come out as they were saved"), "{error}");
}
