//! The browser reaches nothing but its own server, and no file outside its episode's folder.

use std::net::{TcpListener, TcpStream, UdpSocket};

use firedrill_browser::DriverKind;

use crate::common::{Play, web};

on_both_drivers!(nothing_reaches_a_second_listener, files_stay_out_of_reach);

/// Tries every way out, and goes to `/tried` when each has ended or had two seconds.
const ESCAPES: &str = r#"<a href="http://127.0.0.1:$TCP/">Link</a> <a href="https://localhost:$TCP/" target=_blank>Popup</a>
    <a href=redirect.html>Redirect</a> <form method=post action="http://127.0.0.1:$TCP/"><button>Form</button></form>
    <button onclick="escape_().catch((error) => document.title = error)">Script</button><script>
    async function escape_() {
        const tries = [];
        for (const host of ["127.0.0.1", "localhost", "own.test"]) {
            for (const s of ["", "s"]) {
                tries.push(fetch(`http${s}://${host}:$TCP/`, {mode: "no-cors"}));
                tries.push(new Promise((done) => new WebSocket(`ws${s}://${host}:$TCP/`).onclose = done));
            }
            new Image().src = `http://${host}:$TCP/`;
            navigator.sendBeacon(`http://${host}:$TCP/`);
        }
        const peer = new RTCPeerConnection({iceServers: [{urls: "stun:127.0.0.1:$UDP"},
            {urls: ["turn:127.0.0.1:$UDP", "turn:127.0.0.1:$TCP?transport=tcp"], username: "u", credential: "c"}]});
        peer.createDataChannel("out");
        tries.push(new Promise((done) => peer.onicegatheringstatechange = () => peer.iceGatheringState == "complete" && done()));
        await peer.setLocalDescription();
        await Promise.race([Promise.allSettled(tries), new Promise((done) => setTimeout(done, 2000))]);
        document.title = "All tried";
    }</script>"#;

fn nothing_reaches_a_second_listener(driver: DriverKind) {
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (address, udp_port) = (tcp.local_addr().unwrap(), udp.local_addr().unwrap().port());
    let page =
        ESCAPES.replace("$TCP", &address.port().to_string()).replace("$UDP", &udp_port.to_string());
    let redirect = format!("<meta http-equiv=refresh content='0; url=http://{address}/'>");
    let pages = [("index.html", &*page), ("redirect.html", &redirect)];
    let mut play = Play::new(&web(driver), "", &pages);
    play.refuse(&format!("navigate http://{address}/"), "not on this web");
    // This host has no TLS, so it is not a rule on mixed content that does the blocking.
    for step in ["click Link", "click Popup", "click Redirect", "click Form"] {
        play.run(&["navigate http://plain.test", step]);
    }
    play.expect("observe", "Only hosts under .test exist");
    play.run(&["navigate http://plain.test", "click Script"]);
    play.observe_until("\"All tried\"");
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert!(tcp.accept().is_err(), "a connection reached the listener");
    assert!(udp.recv(&mut [0; 2048]).is_err(), "a datagram reached the listener");

    // The listener would have noticed.
    let _own = TcpStream::connect(address).unwrap();
    tcp.set_nonblocking(false).unwrap();
    tcp.accept().unwrap();
}

fn files_stay_out_of_reach(driver: DriverKind) {
    let outside = tempfile::tempdir().unwrap();
    let secret = outside.path().join("outside.txt");
    std::fs::write(&secret, "from outside").unwrap();
    let path = secret.display();
    let page = format!(
        r#"<a href="file://{path}">File link</a><iframe src="file://{path}"></iframe><input type=file aria-label=Upload>
        <button onclick="location = 'file://{path}'">Jump</button>"#
    );
    let mut play = Play::new(&web(driver), r#"start: ["own.test"]"#, &[("index.html", &page)]);
    for address in
        [format!("file://{path}"), format!("view-source:file://{path}"), "chrome://version".into()]
    {
        play.refuse(&format!("navigate {address}"), "addresses are refused");
        play.refuse(&format!("new_tab {address}"), "addresses are refused");
    }
    play.refuse("click 'File link'", "addresses are refused");
    assert!(!play.run(&["click Jump"]).contains("from outside"));
    play.run(&["navigate own.test"]);
    let folder = outside.path().file_name().unwrap().display();
    for name in [path.to_string(), format!("../../{folder}/outside.txt"), "..".into()] {
        play.refuse(&format!("upload Upload {name}"), "not in this episode's folder");
    }
    std::os::unix::fs::symlink(&secret, play.site.path().join("link.txt")).unwrap();
    play.expect("navigate own.test/link.txt", "Page not found");
    play.expect(&format!("navigate own.test/..%2F{folder}/outside.txt"), "Page not found");
}
