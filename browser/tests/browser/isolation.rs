//! An episode finds nothing of the one before it, though it may be given the same browser context.

use firedrill_browser::DriverKind;

use crate::common::{Play, web};

on_both_drivers!(nothing_that_a_page_keeps_is_handed_on, nor_what_a_wipe_would_miss);

/// Lists what it finds, and then keeps something in each of those places. It tries again as it closes.
const KEEPER: &str = r#"<p id=found></p><script>(async () => {
    const files = await navigator.storage.getDirectory();
    const places = {
        cookie: document.cookie.includes("kept"), local: localStorage.length, session: sessionStorage.length,
        name: window.name, history: history.length > 2, file: !(await files.keys().next()).done,
        database: (await indexedDB.databases()).length, cache: (await caches.keys()).length,
    };
    const keep = () => {
        document.cookie = "kept=1; max-age=999; secure; samesite=none; partitioned";
        document.cookie = localStorage.kept = sessionStorage.kept = window.name = "kept=2";
    };
    keep();
    history.pushState(1, "");
    await Promise.all([files.getFileHandle("kept", {create: true}), caches.open("kept"),
        new Promise((done) => indexedDB.open("kept").onsuccess = done)]);
    onpagehide = () => { keep(); navigator.sendBeacon("/parting", "14 Example Lane") };
    const text = found.textContent = `Found [${Object.keys(places).filter((place) => places[place])}]`;
    parent.postMessage(text, "*");
})()</script>"#;

fn nothing_that_a_page_keeps_is_handed_on(driver: DriverKind) {
    let web = web(driver);
    for _ in 0..3 {
        let mut play = Play::new(&web, r#"start: ["own.test"]"#, &[("index.html", KEEPER)]);
        let (page, hazards) = (play.observe_until("Found"), play.hazards());
        assert!(page.contains("Found []") && hazards.is_empty(), "{page}\n{hazards:?}");

        // The page would have noticed.
        play.run(&["navigate own.test/?again"]);
        let page = play.observe_until("Found");
        assert!(page.contains("[cookie,local,session,name,history,file,database,cache]"), "{page}");
    }
}

fn nor_what_a_wipe_would_miss(driver: DriverKind) {
    let framing = r#"<script>onmessage = (event) => document.title = event.data</script>
        <iframe src="https://second.test/keeper.html"></iframe>"#;
    let working = r#"<script>navigator.serviceWorker.getRegistrations().then(async (found) => {
        await navigator.serviceWorker.register("worker.js");
        document.title = `Found [${found}]` })</script>"#;
    let bucket = r#"<script>navigator.storageBuckets.keys().then(async (found) => {
        await navigator.storageBuckets.open("kept");
        document.title = `Found [${found}]` })</script>"#;
    let web = web(driver);
    for page in [framing, framing, working, working, bucket, bucket] {
        let pages = [("index.html", page), ("keeper.html", KEEPER), ("worker.js", "")];
        let page = Play::new(&web, r#"start: ["own.test"]"#, &pages).observe_until("Found");
        assert!(page.contains("Found []"), "{page}");
    }
}
