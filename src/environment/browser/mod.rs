//! The browser as a plugin.

mod evidence;
mod pictures;

use std::{path::PathBuf, sync::Arc, time::Duration};

use clap::{Args, Command};
use firedrill_browser::{DriverKind, Settings, Web, doctor, is_riosworld};
use firedrill_contract::{
    Call, EnvironmentError, Provider, Sandbox, Task,
    kit::{Checkup, TakeTask},
};
use firedrill_drill::Trace;
use firedrill_input::{Diagnostic, Diagnostics, Source};
use firedrill_report::Evidence;
use firedrill_viewer::PictureSource;

use crate::{
    builtin,
    command::show::{
        evidence::Depth,
        output::{Camera, Size},
    },
    plugin::{EnvironmentFlags, Plugin},
    worlds::readiness,
};

#[derive(Args, Default)]
struct BrowserFlags {
    /// How to drive the browser: `chromium` (its DevTools protocol) or `webdriver`
    #[arg(long, value_name = "DRIVER", default_value = "chromium")]
    driver: DriverKind,
    /// A chromedriver that already runs on this machine, in place of one that Firedrill starts
    #[arg(long, value_name = "URL")]
    webdriver_url: Option<String>,
    /// How long a page may go without answering before its episode ends in `error` [default: 15]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=3600))]
    page_timeout: Option<u64>,
    /// A recipe for real web applications to start behind the browser's proxy. Its commands run on this machine
    #[arg(long, value_name = "FILE")]
    apps: Vec<PathBuf>,
}

pub struct BrowserPlugin {
    web: Arc<Web>,
    settings: Settings,
}

impl Plugin for BrowserPlugin {
    fn new(flags: &EnvironmentFlags) -> Result<Self, Diagnostics> {
        let (BrowserFlags { driver, webdriver_url, page_timeout, apps }, usual) =
            (flags.world(), Settings::default());
        let patience = page_timeout.map_or(usual.patience, Duration::from_secs);
        let screenshots = flags.folder.as_ref().map(|folder| folder.join("screenshots"));
        let settings = Settings { driver, webdriver_url, screenshots, patience, ..usual };
        let recipes = apps.iter().map(|path| Source::read(path)).collect::<Result<Vec<_>, _>>()?;
        let web = Web::new(&builtin::sites(), settings.clone())?.with_apps(&recipes)?;
        Ok(Self { web: Arc::new(web), settings })
    }

    fn world_flags(command: Command) -> Command {
        BrowserFlags::augment_args(command)
    }

    fn provider(&self) -> Arc<dyn Provider> {
        self.web.clone()
    }

    fn claims(&self, source: &Source) -> bool {
        is_riosworld(source)
    }

    fn each_task(&self, source: &Source, problems: &mut Diagnostics, take: &mut TakeTask) {
        self.web.each_task(source, problems, take);
    }

    fn repeats_ids(&self, source: &Source) -> bool {
        is_riosworld(source)
    }

    fn folders_of(&self, task: &Task) -> Vec<String> {
        Web::folders_of(task).map(str::to_owned).collect()
    }

    fn free_play(&self, scene: &str, with: &[String]) -> Option<Result<Task, Diagnostics>> {
        match self.web.free_play(scene) {
            Ok(_) if !with.is_empty() => Some(Err(Diagnostic::error(
                "`--with` adds objects to a room, not to a site",
            )
            .into())),
            Err(_) if !scene.contains(".test") => None,
            on_the_web => Some(on_the_web),
        }
    }

    fn scene_choices(&self) -> String {
        "in the browser, give a site's role, such as `mail` or `shop`, or its `.test` host".into()
    }

    fn scene_field(&self, free_play: &Task) -> String {
        format!("start: {}", free_play.setup["start"])
    }

    /// A driver that is not in use may well be missing.
    fn checkups(&self) -> Vec<Checkup> {
        let mut checkups = doctor(&self.settings);
        checkups.retain(|checkup| checkup.needed || checkup.subject.contains("sandbox"));
        checkups
    }

    fn examine(&self) -> Vec<Checkup> {
        self.web.examine()
    }

    fn lack_of_pictures(&self) -> Option<String> {
        readiness(self).err().map(|why| format!("the report has no screenshots: {why}"))
    }

    fn unsaid_facts(&self) -> &'static [&'static str] {
        evidence::UNSAID
    }

    fn cameras(&self) -> Vec<&'static str> {
        vec!["page"]
    }

    fn pictures(&self, trace: &Trace) -> Result<Box<dyn PictureSource>, EnvironmentError> {
        Ok(Box::new(pictures::PagePictures::new(&self.web, trace)?))
    }

    fn gather(
        &self,
        trace: &Trace,
        depth: Depth,
        evidence: &mut Evidence,
    ) -> Result<(), EnvironmentError> {
        evidence.leaks = evidence::leaks(trace);
        if depth.pictures {
            return evidence::gather(&self.web, trace, evidence);
        }
        let remark = "This episode was not replayed in the browser, so it has no screenshots or diffs. `firedrill report RUN --episode ID` adds them, and `firedrill serve RUN` shows any episode.";
        evidence.remark = Some(remark.into());
        Ok(())
    }

    /// Its window, whatever is asked.
    fn frame(
        &self,
        world: &mut dyn Sandbox,
        _: Camera,
        _: Size,
    ) -> Result<Vec<u8>, EnvironmentError> {
        let reply = world.call(&Call::new("screenshot"))?;
        let png = reply.pictures.iter().find_map(|picture| picture.png());
        png.map(<[u8]>::to_vec).ok_or_else(|| EnvironmentError(reply.text.clone()))
    }
}
