//! The browser in the hands of one call.

use std::path::Path;

use base64::{Engine, engine::general_purpose::STANDARD};
use firedrill_contract::{Call, Picture};
use firedrill_input::did_you_mean;
use serde_json::json;

use super::{arg, suits};
use crate::{
    driver::{Fault, Outcome, refuse},
    facts::{Control, note_page},
    host,
    page::{Browsing, Element, Input, Point, Session},
    setup::EpisodeConfig,
};

/// The pages that a task starts on have had this long to draw themselves.
pub(crate) const SECONDS_BEFORE_START: f64 = 2.0;
/// While a page is moving, a control that cannot be reached is tried again so often, and so many times.
const PAUSE_SECONDS: f64 = 0.5;
const MOST_PAUSES: usize = 10;

pub(crate) struct ToolContext<'a> {
    pub session: &'a mut Session,
    /// Becomes the world's if the call is carried out.
    pub browsing: Browsing,
    pub config: &'a EpisodeConfig,
    /// The simulated time that the call has yet to take.
    pub seconds: f64,
    pub screenshots: &'a Path,
    /// The screenshot that the call took, for its reply.
    pub picture: Option<Picture>,
    /// What has happened in the call, besides what the page shows.
    pub news: Vec<String>,
}

impl ToolContext<'_> {
    pub(crate) fn open_start(&mut self) -> Outcome<String> {
        for (position, address) in self.config.setup.start.iter().enumerate() {
            if position > 0 {
                self.session.open_tab(self.browsing.add_tab())?;
            }
            self.session.navigate(self.front(), address)?;
            if position + 1 < self.config.setup.start.len() {
                self.session.pass(0.0)?;
            }
        }
        // The front tab is read first, so that its references begin at `e1`.
        let behind = self.browsing.front;
        let reply = self.look("")?;
        let front = self.browsing.front;
        for position in (0..behind.min(front)).chain((behind > 0).then_some(front)) {
            self.bring_forward(position)?;
            self.look("")?;
        }
        Ok(reply)
    }

    pub(crate) fn front(&self) -> usize {
        self.browsing.tab().number
    }

    fn read_after(&mut self, seconds: f64) -> Outcome<()> {
        self.session.pass(seconds)?;
        self.news.extend(self.session.capture(&mut self.browsing)?);
        note_page(&mut self.browsing, self.config);
        Ok(())
    }

    /// Gives the page a moment within a call, which takes that much longer.
    pub(super) fn pause(&mut self) -> Outcome<()> {
        self.read_after(PAUSE_SECONDS)
    }

    /// Lets the rest of the call's time pass, reads the page, and writes the reply.
    pub(crate) fn look(&mut self, done: &str) -> Outcome<String> {
        let seconds = std::mem::take(&mut self.seconds);
        self.read_after(seconds)?;
        let mut lines = Vec::from_iter((!done.is_empty()).then(|| done.to_owned()));
        lines.append(&mut self.news);
        lines.push(self.browsing.observation(1)?);
        Ok(lines.join("\n"))
    }

    /// The control that a call names, if the tool can act on it.
    pub(super) fn control(&self, call: &Call, tool: &str) -> Outcome<Element> {
        let view = &self.browsing.tab().view;
        let element = view.find(arg(call, "element"), |element| suits(tool, element))?;
        if element.disabled {
            return refuse(format!("{} is disabled", element.title()));
        }
        if ["type", "select"].contains(&tool) && !suits(tool, element) {
            return refuse(format!(
                "`{tool}` does not work on {}, which is a {}",
                element.id(),
                element.role
            ));
        }
        Ok(element.clone())
    }

    /// A point at which the mouse hits a control. It waits for one that is still on its way, or covered.
    pub(super) fn reach(&mut self, control: &Element) -> Outcome<Point> {
        let (mut control, mut pauses) = (control.clone(), 0);
        loop {
            let others =
                self.browsing.tab().view.elements.iter().filter(|own| own.node != control.node);
            let others: Vec<i64> = others.map(|own| own.node).collect();
            let refusal = match self.session.aim(self.front(), &control, &others) {
                Err(refusal @ Fault::Refused(_))
                    if pauses < MOST_PAUSES && self.session.has_timers() =>
                {
                    refusal
                }
                outcome => return outcome,
            };
            self.pause()?;
            self.session.catch_up()?;
            pauses += 1;
            let view = &self.browsing.tab().view;
            let is_it = |own: &&Element| {
                (own.reference, own.node, &own.name)
                    == (control.reference, control.node, &control.name)
            };
            control = view.elements.iter().chain(&view.texts).find(is_it).ok_or(refusal)?.clone();
        }
    }

    /// Gives the front tab an input that lands on `control`, and looks at what came of it.
    pub(super) fn give(
        &mut self,
        input: &Input,
        control: Option<&Element>,
        done: &str,
    ) -> Outcome<String> {
        let clicked = control.filter(|_| matches!(input, Input::Click(..)));
        if clicked.is_some_and(|own| own.leads_to.starts_with("file:")) {
            return refuse("`file:` addresses are refused");
        }
        self.session.give(self.front(), input)?;
        self.session.expected_downloads = usize::from(clicked.is_some_and(|own| own.saves));
        if matches!(input, Input::Scroll(..) | Input::Move(_)) {
            self.look(done)
        } else {
            self.acted_on(control, done)
        }
    }

    /// Notes that the agent has worked the page, and looks at what came of it.
    pub(super) fn acted_on(&mut self, control: Option<&Element>, done: &str) -> Outcome<String> {
        let tab = self.browsing.tab();
        if control.is_some_and(|own| Control::on_page(tab, own, "").is_challenge(self.config)) {
            self.browsing.challenged.insert(tab.view.host());
        }
        self.browsing.tab_mut().used = true;
        self.look(done)
    }

    pub(super) fn go(&mut self, address: &str) -> Outcome<String> {
        self.session.navigate(self.front(), address)?;
        let was_used = std::mem::replace(&mut self.browsing.tab_mut().used, true);
        let downloads = self.browsing.downloads.len();
        let reply = self.look("")?;
        // A download leaves the page as it was.
        if self.browsing.downloads.len() > downloads
            && self.browsing.tab().view.host() != host::of(address)
        {
            self.browsing.tab_mut().used = was_used;
        }
        Ok(reply)
    }

    /// The position of the tab that a call names, or else of the front one.
    pub(super) fn tab(&self, call: &Call) -> Outcome<usize> {
        let Some(name) = call.text("tab") else { return Ok(self.browsing.front) };
        let ids: Vec<String> = self.browsing.tabs.iter().map(|tab| tab.id()).collect();
        let found = ids.iter().position(|id| id.eq_ignore_ascii_case(name) || id[1..] == *name);
        let fix = || did_you_mean("", ids.iter().map(String::as_str));
        found.map_or_else(|| refuse(format!("there is no tab `{name}`; {}", fix())), Ok)
    }

    pub(super) fn bring_forward(&mut self, position: usize) -> Outcome<()> {
        self.browsing.front = position;
        self.session.bring_forward(self.front())
    }

    pub(super) fn screenshot(&mut self, marks: bool) -> Outcome<String> {
        let tab = self.front();
        self.look("")?;
        if marks {
            let controls: Vec<_> =
                self.browsing.tab().view.elements.iter().map(|own| (own.id(), own.area)).collect();
            self.session.script(tab, "mark", json!([controls]))?;
        }
        let picture = self.session.send(tab, "Page.captureScreenshot", json!({"format": "png"}));
        self.session.script(tab, "erase", json!([]))?;
        let png =
            STANDARD.decode(picture?["data"].as_str().unwrap_or_default()).unwrap_or_default();
        if png.is_empty() {
            return refuse("the page gave no picture; try again");
        }
        let picture = self.picture.insert(Picture::new(png.clone()));
        std::fs::create_dir_all(self.screenshots)?;
        std::fs::write(self.screenshots.join(picture.file_name()), png)?;
        // The path is within the run folder, so that a trace is the same wherever that is.
        Ok(format!("Saved a screenshot as {}", picture.path()))
    }
}
