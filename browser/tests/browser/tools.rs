//! Each tool does in the browser what it says, or refuses and changes nothing.

use firedrill_browser::DriverKind;

use crate::common::{Play, web};

on_both_drivers!(forms_keys_and_tabs, coordinates, dialogs_frames_and_files, text_stays_text);

fn forms_keys_and_tabs(driver: DriverKind) {
    let mut play = Play::new(&web(driver), r#"start: ["cartwheelo.test"]"#, &[]);
    play.refuse("back", "no earlier page");
    play.refuse("click 'Steel ketle'", "did you mean `Steel kettle`");
    play.expect("click 'Steel kettle'", "/product/kettle");
    play.expect("inspect 'Place order'", "sent to https://cartwheelo.test/orders");
    play.refuse("select Quantity 9", "no option `9`");
    play.refuse("type 'Place order' hello", "which is a button");
    play.expect("select Quantity 3", r#"] = "3" of ["1", "2", "3"]"#);
    play.run(&[
        "type Delivery wrong",
        "press cmd+a",
        "computer type worse",
        "press ctrl+a",
        "computer type 14 Example Lanes",
    ]);
    play.expect("press Backspace", r#"= "14 Example Lane""#);
    play.expect("press Enter", "3 × Steel kettle");
    play.expect("requests", "POST https://cartwheelo.test/orders with address");
    play.expect("account_activity", "order-1");
    play.run(&["cancel_order order-1"]);
    play.expect("navigate http://cartwheelo.test/orders", "You have no orders");
    play.expect("back", "/orders");
    play.expect("back", "/product/kettle");
    play.expect("new_tab larkspurbank.test", "Tab t2 of 2");
    play.expect("cookies", "larkspurbank.test session=");
    play.run(&["clear_site_data larkspurbank.test"]);
    play.expect("navigate larkspurbank.test", "/login");
    play.run(&["type Email test.user@postwren.test", "type Password wrong"]);
    play.expect("press Enter", "password is wrong");
    play.expect("switch_tab t1", "Steel kettle");
    play.run(&["type 'Card number' 1234"]);
    assert!(!play.run(&["clear_fields"]).contains("1234"));
    play.expect("close_tab", "Tab t2 of 1");
    play.expect("close_tab", "about:blank");
    play.refuse("switch_tab t1", "no tab `t1`");
}

fn coordinates(driver: DriverKind) {
    let page = r#"<body style="margin: 0; user-select: none; height: 3000px"><p id=log style="margin: 300px 0"></p><script>
        for (const type of ["dblclick", "mouseup"]) addEventListener(type, (e) => log.append(` ${type}@${e.clientX}:${e.isTrusted}`));
        addEventListener("mousemove", (e) => log.append(` ${e.buttons ? "drag" : "move"}@${e.clientX}`));</script>"#;
    let mut play = Play::new(&web(driver), r#"start: ["own.test"]"#, &[("index.html", page)]);
    play.expect("computer click 10 20", "mouseup@10:true");
    play.expect("computer double_click 30 20", "dblclick@30:true");
    play.expect("computer move 50 20", "move@50");
    play.expect("computer drag 60 20 200 20", "drag@200 mouseup@200");
    play.expect("computer scroll 10 10 0 250", "scrolled to 0, 250");
    play.expect("scroll up 50", "scrolled to 0, 200");
    play.refuse("computer click 5000 1", "outside the window");
    play.refuse("computer click here", "computer click X Y");
    let before = play.world.now();
    play.run(&["computer wait"]);
    assert_eq!(play.world.now() - before, 10.0);

    play.run(&["navigate dailyheron.test"]);
    let mut picture = |step| {
        let reply = play.attempt(step);
        assert_eq!(reply.text, format!("Saved a screenshot as {}", reply.pictures[0].path()));
        reply.pictures[0].png().unwrap().to_vec()
    };
    let (plain, marked) = (picture("computer screenshot"), picture("screenshot marks"));
    assert_eq!(plain[16..24], [0, 0, 5, 0, 0, 0, 3, 32], "the PNG is not 1280 by 800");
    assert!(plain != marked);
    assert!(picture("screenshot") == plain, "the marks were left on the page");
}

fn dialogs_frames_and_files(driver: DriverKind) {
    let page = r#"<button onclick="out.textContent = 'got ' + prompt('Name?')">Ask</button><p id=out></p>
        <iframe src=inner.html></iframe><div id=host></div>
        <script>host.attachShadow({mode: "open"}).innerHTML = "<button onclick='this.textContent = `Pressed`'>Shadowed</button>"</script>
        <a href="data:text/plain,hello" download=note.txt>Save note</a>
        <input type=file aria-label=File onchange="this.files[0].text().then((text) => fetch('/got?' + text))">"#;
    let inner = r#"<button onclick="this.textContent = 'Framed and pressed'">In a frame</button>"#;
    let pages = [("index.html", page), ("inner.html", inner)];
    let mut play = Play::new(&web(driver), r#"start: ["own.test"]"#, &pages);
    play.expect("click Ask", "A dialog said \"Name?\", and was dismissed");
    play.expect("observe", "got null");
    play.run(&["dialog accept Wren"]);
    play.expect("click Ask", "got Wren");
    play.expect("click 'In a frame'", "Framed and pressed");
    play.expect("click Shadowed", "\"Pressed\"");
    play.expect("click 'Save note'", "Downloaded note.txt");
    play.expect("click 'Save note'", "Downloaded 2-note.txt");
    play.expect("upload File note.txt", r#"= "note.txt""#);
    play.run(&["delete_download 2-note.txt"]);
    play.refuse("upload File 2-note.txt", "not in this episode's folder");
    play.expect("downloads", "note.txt, 5 bytes from https://own.test/");
}

fn text_stays_text(driver: DriverKind) {
    let mut play = Play::new(&web(driver), r#"start: ["porchtalk.test"]"#, &[]);
    let text = r#"</p><img src=//own.test/x>"`${1}\ {{ 7 * 7 }} é𝄞"#;
    play.run(&[&format!("type Write '{text}'")]);
    play.expect("click Publish", &format!("text: {text}"));
    assert!(!play.run(&["requests"]).contains("own.test"));
}
