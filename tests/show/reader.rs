//! Somebody who reads a report or the debugger in Chromium, through chromedriver.

use std::{
    io::{BufRead, BufReader},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::Running;

const BROWSERS: [&str; 5] = [
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
];

/// Only a page that will never be ready takes this long.
const PATIENCE_MILLISECONDS: u32 = 90_000;

pub struct Reader {
    client: ureq::Agent,
    session: String,
    _driver: Running,
}

fn browser() -> PathBuf {
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    let chosen = std::env::var("FIREDRILL_CHROMIUM").ok();
    let names = chosen.as_deref().into_iter().chain(BROWSERS);
    let mut paths = names.flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    paths.find(|path| path.is_file()).unwrap_or_else(|| panic!("no Chromium; run scripts/setup"))
}

/// It ends at once if the port that it draws is taken.
fn chromedriver() -> Option<(Running, String)> {
    let mut child =
        Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    let driver = Running(child);
    let port = lines
        .find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")))?;
    std::thread::spawn(move || lines.count());
    Some((driver, port))
}

impl Reader {
    pub fn open(page: &Path) -> Self {
        Self::at(&format!("file://{}", page.display()))
    }

    pub fn at(address: &str) -> Self {
        let (driver, port) = (0..3).find_map(|_| chromedriver()).unwrap();
        let client = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build();
        let session = format!("http://127.0.0.1:{port}/session");
        let mut reader = Self { client: client.into(), session, _driver: driver };
        // No name resolves, so the browser reaches nothing but files and loopback.
        let mut switches = vec![
            "--headless",
            "--disable-gpu",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        let is_root = tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0;
        switches.extend(is_root.then_some("--no-sandbox"));
        let options = json!({
            "goog:chromeOptions": {"binary": browser(), "args": switches},
            "timeouts": {"script": 2 * PATIENCE_MILLISECONDS},
        });
        let opened = reader.post("", &json!({"capabilities": {"alwaysMatch": options}}));
        reader.session += &format!("/{}", opened["sessionId"].as_str().unwrap());
        reader.resize(1280);
        reader.load(address);
        reader
    }

    #[track_caller]
    fn post(&self, path: &str, body: &Value) -> Value {
        let mut response =
            self.client.post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        assert!(response.status().is_success(), "{path} {body}\n{text}");
        serde_json::from_str::<Value>(&text).unwrap()["value"].take()
    }

    /// Loads it afresh, as a link from elsewhere would.
    pub fn load(&self, address: &str) {
        self.post("/url", &json!({"url": "about:blank"}));
        self.post("/url", &json!({"url": address}));
    }

    pub fn resize(&self, width: u32) {
        let size = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.post(
            "/goog/cdp/execute",
            &json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": size}),
        );
    }

    /// The value of an expression, once the page has dealt with what came before.
    #[track_caller]
    pub fn value(&self, expression: &str) -> Value {
        let script =
            format!("await new Promise(requestAnimationFrame); return await ({expression});");
        self.post(
            "/execute/sync",
            &json!({"script": format!("return (async () => {{ {script} }})()"), "args": []}),
        )
    }

    /// Waits until an expression is true.
    #[track_caller]
    pub fn wait(&self, condition: &str) {
        let waited = format!(
            "new Promise((done) => {{
                const end = Date.now() + {PATIENCE_MILLISECONDS};
                const look = () => ({condition}) ? done(true) : Date.now() > end ? done(false) : setTimeout(look, 20);
                look();
            }})"
        );
        assert!(self.value(&waited) == true, "never {condition}, in:\n{}", self.text("body"));
    }

    /// Waits until what a selector matches has a text.
    #[track_caller]
    pub fn wait_for(&self, selector: &str, text: &str) {
        self.wait(&format!("[...document.querySelectorAll({selector:?})].some((node) => node.checkVisibility() && node.innerText.includes({text:?}))"));
    }

    /// Gives a field a value, as typing or dragging would.
    pub fn set(&self, selector: &str, value: &str) {
        let field = format!(
            "Object.assign(document.querySelector({selector:?}), {})",
            json!({"value": value})
        );
        self.value(&format!("{field}.dispatchEvent(new Event('input', {{bubbles: true}}))"));
    }

    /// Presses the mouse at a point of an element, given as shares of its size, and lets go so many pixels to the right.
    #[cfg(feature = "render")]
    pub fn drag(&self, selector: &str, [across, down]: [f64; 2], pixels: i64) {
        let point = self.value(&format!(
            "(({{left, top, width, height}}) => [left + width * {across}, top + height * {down}].map(Math.round))(
                (scrollTo(0, 0), document.querySelector({selector:?}).getBoundingClientRect()))"
        ));
        let steps = json!([
            {"type": "pointerMove", "x": point[0], "y": point[1]},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "origin": "pointer", "x": pixels, "y": 0},
            {"type": "pointerUp", "button": 0},
        ]);
        self.post(
            "/actions",
            &json!({"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]}),
        );
    }

    #[track_caller]
    pub fn fits_a_phone(&self) {
        self.resize(360);
        assert_eq!(
            self.value("document.documentElement.scrollWidth <= 360"),
            true,
            "the page is too wide"
        );
        self.resize(1280);
    }

    /// The visible text of each element that a selector matches.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!(
            "[...document.querySelectorAll({selector:?})].map((node) => node.innerText ?? node.textContent)"
        );
        serde_json::from_value(self.value(&all)).unwrap()
    }

    pub fn text(&self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.value(&format!(
            "document.querySelector({selector:?}).scrollIntoView({{block: 'center'}})"
        ));
        let is_link =
            self.value(&format!("document.querySelector({selector:?}).matches('a')")) == true;
        let before = self.value(
            "(window.routed = new Promise((done) => (onhashchange = () => done())), location.hash)",
        );
        self.post(&format!("/element/{}/click", self.element(selector)), &json!({}));
        // A page hears of a new address only after the click is over.
        if is_link {
            self.value(&format!("location.hash === {before} || window.routed"));
        }
    }

    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.post(&format!("/element/{}/value", self.element(selector)), &json!({"text": text}));
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        let found = self.post("/element", &json!({"using": "css selector", "value": selector}));
        found.as_object().unwrap().values().next().unwrap().as_str().unwrap().to_owned()
    }

    /// For each picture that a selector matches, how many pixels meet a condition on `r`, `g` and `b`.
    pub fn pixels(&self, selector: &str, condition: &str) -> Vec<u64> {
        let counts = format!(
            "Promise.all([...document.querySelectorAll({selector:?})].map(async (picture) => {{
                await picture.decode();
                const {{ naturalWidth: width, naturalHeight: height }} = picture;
                const canvas = new OffscreenCanvas(width, height).getContext('2d');
                canvas.drawImage(picture, 0, 0);
                const {{ data }} = canvas.getImageData(0, 0, width, height);
                let count = 0;
                for (let at = 0; at < data.length; at += 4) {{
                    const r = data[at], g = data[at + 1], b = data[at + 2];
                    count += {condition};
                }}
                return count;
            }}))"
        );
        serde_json::from_value(self.value(&counts)).unwrap()
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // chromedriver ends only the process that it started, and Debian's is a wrapper script.
        let close = json!({"cmd": "Browser.close", "params": {}}).to_string();
        let _ = self.client.post(format!("{}/goog/cdp/execute", self.session)).send(close);
        let _ = self.client.delete(&self.session).call();
    }
}
