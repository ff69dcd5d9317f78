//! The real browser behind a world. It is made to show the world only when a call needs it.

use std::sync::{Arc, MutexGuard};

use firedrill_contract::Reply;
use tempfile::TempDir;

use crate::{
    app::{AppRequest, Files, RunningApp},
    driver::{Fault, Outcome, refuse},
    journal::Journal,
    page::{Browsing, Session},
    pool::Lease,
    setup::EpisodeConfig,
    tool::{SECONDS_BEFORE_START, ToolContext},
    web::{Mode, Proxy, Served, State},
    world::WorldState,
};

pub(crate) struct Window {
    /// What has been done to the browser, and how it was last read, if those are known.
    shown: Option<(Journal, Arc<Browsing>)>,
    // These are dropped in order: the context, its server, its apps, its files, and the browser under them.
    session: Option<Session>,
    proxy: Arc<Proxy>,
    apps: Vec<RunningApp>,
    folder: TempDir,
    lease: Lease,
}

impl Window {
    pub(crate) fn new(lease: Lease, config: &Arc<EpisodeConfig>) -> Outcome<Self> {
        let pool = &lease.pool;
        let folder = pool.scratch.folder()?;
        for part in ["documents", "downloads"] {
            std::fs::create_dir(folder.path().join(part))?;
        }
        for (name, text) in &config.catalogue.person.documents {
            let bare = std::path::Path::new(name).file_name().unwrap_or_default();
            std::fs::write(folder.path().join("documents").join(bare), text)?;
        }
        let session = lease.take_spare();
        let proxy = match &session {
            Some(spare) => {
                *spare.proxy.served() = Served::new(config.clone());
                spare.proxy.clone()
            }
            None => {
                Arc::new(Proxy::start(pool.runtime.handle(), pool.tls.clone(), config.clone())?)
            }
        };
        Ok(Self { shown: None, session, proxy, apps: Vec::new(), folder, lease })
    }

    /// Starts the apps that a task needs, and gives their files.
    pub(crate) fn start_apps(&mut self, config: &EpisodeConfig) -> Outcome<Vec<Arc<Files>>> {
        let recipes = config.setup.apps.iter().filter_map(|host| config.app(host));
        self.apps = recipes
            .map(|recipe| RunningApp::start(recipe, &self.lease.pool))
            .collect::<Outcome<_>>()?;
        self.served().has_asked_apps = true;
        Ok(self.read_apps(None)?.unwrap_or_default())
    }

    /// Has the server's state take in the apps' records, and gives their files, if they have had a request.
    pub(crate) fn read_apps(&mut self, at: Option<f64>) -> Outcome<Option<Vec<Arc<Files>>>> {
        if !std::mem::take(&mut self.served().has_asked_apps) {
            return Ok(None);
        }
        let mut records = self.served().state.records.clone();
        self.apps.iter_mut().for_each(|app| app.is_stale = true);
        let files =
            self.apps.iter_mut().map(|app| app.read(&mut records, at)).collect::<Outcome<_>>()?;
        self.served().state.records = records;
        Ok(Some(files))
    }

    /// Gives each app the files that it has in a world.
    fn put_back_apps(&mut self, moment: &WorldState) -> Outcome<()> {
        let has_asked = std::mem::take(&mut self.served().has_asked_apps);
        for (app, files) in self.apps.iter_mut().zip(&moment.apps) {
            app.is_stale |= has_asked;
            app.put_back(files)?;
            self.proxy.served().apps.insert(app.address.recipe.host.clone(), app.address.clone());
        }
        Ok(())
    }

    /// Makes requests of a recipe's to its app, until one fails.
    pub(crate) fn ask_app(
        &mut self,
        moment: &WorldState,
        host: &str,
        requests: &[AppRequest],
    ) -> Outcome<Result<(), String>> {
        self.put_back_apps(moment)?;
        self.served().has_asked_apps = true;
        let apps = self.apps.iter().filter(|app| app.address.recipe.host == host);
        Ok(apps.flat_map(|app| requests.iter().map(|request| app.ask(request).map(drop))).collect())
    }

    pub(crate) fn served(&self) -> MutexGuard<'_, Served> {
        self.proxy.served()
    }

    /// Notes that the browser shows a world.
    pub(crate) fn shows(&mut self, moment: &WorldState) {
        self.shown = Some((moment.journal.clone(), moment.browsing.clone()));
    }

    /// Takes back what has been done since a world was shown.
    pub(crate) fn disown(&mut self, moment: &WorldState) {
        if self.session.as_ref().is_none_or(|session| session.has_changed) {
            self.shown = None;
            self.served().go_back_to(&moment.state);
        }
    }

    /// Makes the browser show a world, and uses it. After a refusal or a fault the world is as it was
    /// before, and after a fault the next use gets a new browser.
    pub(crate) fn work(
        &mut self,
        moment: &WorldState,
        act: impl FnOnce(&mut ToolContext) -> Outcome<String>,
    ) -> Outcome<(Reply, Arc<Browsing>)> {
        let outcome = self.show(moment).and_then(|browsing| {
            self.put_back_apps(moment)?;
            self.served().mode = Mode::Live;
            let mut context = self.context(&moment.config, &browsing)?;
            context.session.begin(moment.state.now, browsing.dialog_answer.clone());
            let text = act(&mut context)?;
            let reply = context.picture.into_iter().fold(Reply::done(text), Reply::with_picture);
            let done = (reply, Arc::new(context.browsing));
            self.served().fault.take().map_or(Ok(done), |why| Err(Fault::Lost(why)))
        });
        if let Err(Fault::Lost(_) | Fault::Broken(_)) = outcome {
            self.session = None;
            self.lease.replace_browser();
        }
        if outcome.is_err() {
            self.disown(moment);
        }
        outcome
    }

    fn context<'a>(
        &'a mut self,
        config: &'a EpisodeConfig,
        browsing: &Browsing,
    ) -> Outcome<ToolContext<'a>> {
        let session = match &mut self.session {
            Some(session) => session,
            none => none.insert(self.lease.connect(self.proxy.clone())?),
        };
        (session.folder, session.seed) = (self.folder.path().to_owned(), config.seed);
        let screenshots =
            self.lease.pool.settings.screenshots.as_deref().unwrap_or(self.folder.path());
        Ok(ToolContext {
            session,
            browsing: browsing.clone(),
            config,
            seconds: 0.0,
            screenshots,
            picture: None,
            news: Vec::new(),
        })
    }

    /// Brings the browser to a world, and checks that it came out the same. Gives it as this browser has it.
    fn show(&mut self, moment: &WorldState) -> Outcome<Arc<Browsing>> {
        let is_shown = |journal| moment.journal.since(journal).is_some_and(<[_]>::is_empty);
        if let Some((_, browsing)) = self.shown.as_ref().filter(|(journal, _)| is_shown(journal)) {
            return Ok(browsing.clone());
        }
        let mut attempt = || {
            let browsing = self.rebuild(&moment.config, &moment.journal)?;
            let difference = browsing.difference(&moment.browsing);
            self.shown.take_if(|_| difference.is_some());
            difference.map_or(Ok(browsing), refuse)
        };
        // What still runs in real time, such as a worker, may have been late only this once.
        attempt().or_else(|fault| fault.unless_refused().and_then(|()| attempt())).map_err(
            |fault| match fault {
                Fault::Refused(why) => {
                    Fault::Lost(format!("the browser could not be put back as it was: {why}"))
                }
                other => other,
            },
        )
    }

    /// Does the steps of a journal that the browser has not had. If it has had others, it starts afresh.
    pub(crate) fn rebuild(
        &mut self,
        config: &EpisodeConfig,
        journal: &Journal,
    ) -> Outcome<Arc<Browsing>> {
        self.served().mode = Mode::Replay(Vec::new());
        let (done, mut browsing) =
            match self.shown.take().filter(|(done, _)| journal.since(done).is_some()) {
                Some(shown) => shown,
                None => (Journal::default(), self.empty(config)?),
            };
        for step in journal.since(&done).unwrap_or_default() {
            self.served().mode = Mode::Replay(step.answers.clone());
            let mut context = self.context(config, &browsing)?;
            step.act.perform(&mut context, step.at)?;
            browsing = Arc::new(context.browsing);
        }
        self.shown = Some((journal.clone(), browsing.clone()));
        Ok(browsing)
    }

    /// Makes the browser as it is before an episode. A context that cannot be wiped for sure is replaced.
    fn empty(&mut self, config: &EpisodeConfig) -> Outcome<Arc<Browsing>> {
        if let Some(used) = self.session.as_mut().filter(|session| session.has_tabs())
            && !used.wipe()?
        {
            self.session = None;
        }
        let browsing = Browsing::at_first(&State::new(config));
        let context = self.context(config, &browsing)?;
        context.session.begin(-SECONDS_BEFORE_START, None);
        context.session.prepare(&browsing)?;
        Ok(Arc::new(browsing))
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.served().mode = Mode::Replay(Vec::new());
        if let Some(mut session) = self.session.take()
            && !std::thread::panicking()
            && session.wipe() == Ok(true)
        {
            self.lease.keep_spare(session);
        }
    }
}
