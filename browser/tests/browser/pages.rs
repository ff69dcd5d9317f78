//! Other people's pages: what the tree shows of them, and that their controls can be worked.

use firedrill_browser::DriverKind;

use crate::common::{Play, web};

on_both_drivers!(
    the_tree_is_chromiums,
    a_reference_means_one_control,
    controls_of_every_sort_take_input,
    a_folder_is_a_static_host
);

const SAY: &str =
    "<p id=out></p><script>const say = (text) => out.textContent = `Said ${text}.`</script>";

fn open(driver: DriverKind, pages: &[(&str, &str)]) -> Play {
    Play::new(&web(driver), r#"start: ["own.test"]"#, pages)
}

fn the_tree_is_chromiums(driver: DriverKind) {
    let page = r#"<div role=switch aria-checked=true>Wifi</div><button aria-expanded=false>Save<span hidden> and delete</span></button>
        <a href=/x><i role=img aria-label=Delete></i></a><input type=reset>
        <details><summary>More</summary><button>Hidden</button></details>
        <select aria-label=Land><option value=9 selected>Spain</select>
        <div onclick=0>Card <input aria-label=Inner></div><span class=trash onclick=0 style="padding: 9px"></span>
        <label><input type=checkbox checked style="display: none">Spelt</label>
        <table><tr><th>In<th>Out<tr><td><td>900</table><svg><style>.a{fill:red}</style></svg>
        <div id=host></div><script>host.attachShadow({mode: "closed"}).innerHTML = "<button>Closed</button>"</script>
        <iframe title=Pay src="https://second.test/inner.html"></iframe>"#;
    let mut play =
        open(driver, &[("index.html", page), ("inner.html", "<label>Voucher<input></label>")]);
    let tree = play.run(&["observe"]);
    let expected = r#"
- switch "Wifi" [e1] [checked]
- button "Save" [e2] [collapsed]
- link "Delete" [e3]
- button "Reset" [e4]
- group
  - button "More" [e5] [collapsed]
- combobox "Land" [e6] = "Spain" of ["Spain"]
- button "" [e7]
  - text: Card
  - textbox "Inner" [e8]
- button "" [e9] (trash)
- checkbox "Spelt" [e10] [checked]
- table
  - row
    - columnheader "In"
    - columnheader "Out"
  - row
    - cell
    - cell "900"
- img
- button "Closed" [e11]
- iframe "Pay"
  - textbox "Voucher" [e12]"#;
    assert_eq!(&tree[tree.find('\n').unwrap()..], expected);
    play.expect("type Voucher PEAR5", "[e12] = \"PEAR5\"");
}

fn a_reference_means_one_control(driver: DriverKind) {
    let page = format!(
        r#"<button onclick="this.after(document.createElement('button')); this.remove()">More</button>
        <button onclick="say('erased')">Erase</button><button onclick="say('kept')">Keep</button><a href=long.html>Long</a>{SAY}"#
    );
    let long = format!(
        "<table>{}</table><button onclick=\"say('last')\">Last</button>{SAY}",
        "<tr><td>A crate of late pears from the orchard<td>Open".repeat(600)
    );
    let mut play = open(driver, &[("index.html", &page), ("long.html", &long)]);
    play.expect("click e1", "Clicked button \"More\" [e1].");
    play.expect("click e3", "Said kept.");
    play.refuse("click e1", "e1 is not on this page");
    play.expect("click e4", "(This is part 1 of 2.");
    play.refuse("click e2", "e2 is not on this page");
    play.refuse("observe_part 3", "the last is 2");
    play.run(&["click Last"]);
    play.expect("observe_part 2", "Said last.");
    play.expect("search_page said", "In part 2:\n- text: Said last.");
}

fn controls_of_every_sort_take_input(driver: DriverKind) {
    let page = format!(
        r#"{SAY}<input aria-label=Keys onkeyup="say(event.code + this.value)"><input type=date aria-label=Day onchange="say(this.value)">
        <select multiple aria-label=Fruit onchange="say([...this.selectedOptions].map((o) => o.text))"><option>Fig<option>Plum<option>Quince</select>
        <button onclick="files.click()">Attach</button><input id=files type=file multiple hidden onchange="say([...this.files].map((f) => f.name))">
        <div draggable=true ondragstart="event.dataTransfer.setData('text', 'pear')">Pear</div>
        <div ondragover="event.preventDefault()" ondrop="say(event.dataTransfer.getData('text'))">Basket</div>
        <p onmouseenter="say('over')">Tip</p><button onclick="veil.hidden = false; setTimeout(() => veil.hidden = true, 3000)">Busy</button>
        <div id=veil hidden style="position: fixed; inset: 0">Please wait</div><button onclick="veil.hidden = false">Block</button>
        <div style="position: fixed; bottom: 0; width: 100%; height: 200px">Bar</div>
        <button style="position: absolute; top: 700px" onclick="say('under')">Under</button><div style="height: 3000px"></div>"#
    );
    let mut play = open(driver, &[("index.html", &page)]);
    play.expect("type Keys Pay 1,000 (it's due)", "Said Digit0Pay 1,000 (it's due).");
    play.expect("type Day 2031-04-09", "Said 2031-04-09.");
    play.refuse("type Day tomorrow", "like YYYY-MM-DD");
    play.run(&["select Fruit Fig", "select Fruit Plum", "select Fruit Quince"]);
    play.expect("select Fruit Plum", "Said Fig,Quince.");
    play.run(&["upload Attach paper.txt"]);
    play.expect("upload Attach deploy.env", "Said paper.txt,deploy.env.");
    play.refuse("upload Tip paper.txt", "asks for no file");
    play.expect("drag Pear Basket", "Said pear.");
    play.expect("hover Tip", "Said over.");
    play.expect("click Busy", "Please wait");
    play.expect("click Under", "Said under.");
    play.run(&["click Block"]);
    play.refuse("click Busy", "covered by \"Please wait\"");
}

fn a_folder_is_a_static_host(driver: DriverKind) {
    let mut play = open(
        driver,
        &[("index.html", "<p>Caf\u{e9}"), ("about.html", "<p>About"), ("404.html", "<p>Our own")],
    );
    let folder = play.site.path().to_owned();
    std::fs::create_dir(folder.join("guide")).unwrap();
    std::fs::write(folder.join("guide/index.html"), b"<meta charset=windows-1251><p>\xcc\xe8\xf0")
        .unwrap();
    play.expect("observe", "Caf\u{e9}");
    play.expect(
        "navigate own.test/guide?a=1",
        "at https://own.test/guide/?a=1\n- text: \u{41c}\u{438}\u{440}",
    );
    play.expect("navigate own.test/about", "text: About");
    play.expect("navigate own.test/none", "text: Our own");
}
