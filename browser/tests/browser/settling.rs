//! A reply shows what a call has led to, however many steps the page takes to get there.

use firedrill_browser::DriverKind;

use crate::common::{Play, web};

on_both_drivers!(pages_that_update_late);

const PAGE: &str = r#"<p id=out></p><script>const get = async (name) => (await fetch(name)).status</script>
    <button onclick="setTimeout(() => out.textContent = 'After a turn')">Turn</button>
    <button onclick="get('next.html').then((first) => get('none').then((second) => out.textContent = `${first} then ${second}`))">Fetch</button>
    <button onclick="get('next.html').then(() => location = 'hop.html')">Hop</button>
    <button onclick="setTimeout(() => window.open('hop.html'))">Popup</button>
    <button onclick="setTimeout(() => out.textContent = 'After a while', 300)">Later</button>
    <button onclick="localStorage.half = out.textContent = 'Half \ud83d \\ud83d'">Half</button>"#;

fn pages_that_update_late(driver: DriverKind) {
    let hop = "<script>location = 'http://own.test/next.html'</script>";
    let pages = [("index.html", PAGE), ("hop.html", hop), ("next.html", "<h1>Arrived</h1>")];
    let mut play = Play::new(&web(driver), r#"start: ["own.test"]"#, &pages);
    play.expect("click Turn", "After a turn");
    play.expect("click Fetch", "200 then 404");
    play.expect("click Half", "Half \u{fffd} \\ud83d");
    play.expect("click Later", "After a while");
    play.expect("click Popup", "heading \"Arrived\"");
    play.run(&["close_tab"]);
    play.expect("click Hop", "at https://own.test/next.html\n- heading \"Arrived\"");
}
