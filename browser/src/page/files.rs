//! An episode's folder: the user's `documents` and the finished `downloads`.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde_json::json;

use super::{Browsing, Download, Element, Session};
use crate::driver::{Fault, Outcome, refuse};

/// How long a download may still take once its page has been read, if no part of it has come yet and
/// if one has.
const LONGEST_DOWNLOAD: [Duration; 2] = [Duration::from_secs(3), Duration::from_secs(60)];
const POLL: Duration = Duration::from_millis(20);

impl Session {
    /// The path of a document or a download. A name is never a path.
    pub(crate) fn file(&self, name: &str) -> Outcome<PathBuf> {
        let is_bare = Path::new(name).file_name().is_some_and(|bare| bare == name);
        let paths = ["documents", "downloads"].map(|folder| self.folder.join(folder).join(name));
        let found = paths.into_iter().find(|path| is_bare && path.is_file());
        found.map_or_else(|| refuse(format!("`{name}` is not in this episode's folder")), Ok)
    }

    pub(crate) fn download_path(&self, name: &str) -> PathBuf {
        self.folder.join("downloads").join(name)
    }

    /// The files that Chromium has finished saving. The folder is asked, because a download that
    /// opens a tab of its own is over before that tab's events can be had.
    pub(super) fn arrived(&self) -> Vec<String> {
        let entries = self.incoming.path().read_dir().into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.filter_map(|e| e.file_name().into_string().ok()).collect();
        let unfinished: Vec<String> = names
            .iter()
            .filter_map(|name| Some(name.strip_suffix(".crdownload")?.into()))
            .collect();
        names.retain(|name| {
            !name.ends_with(".crdownload") && !name.starts_with('.') && !unfinished.contains(name)
        });
        names.sort();
        names
    }

    pub(super) fn awaits_download(&mut self) -> bool {
        let announced = self.proxy.served().attachments.len().max(self.expected_downloads);
        let activity = self.driver.activity();
        let expected = announced.max(activity.downloads.len());
        let coming = expected.saturating_sub(activity.downloads_cancelled);
        coming > 0 && self.arrived().len() < coming
    }

    /// Waits for the downloads that are certain to come. If one went missing, so would its hazard.
    fn expect_downloads(&mut self, browsing: &Browsing) -> Outcome<()> {
        // The news of a file may come after the file has been taken.
        let is_new = |name: &&String| browsing.downloads.iter().all(|file| file.name != **name);
        let names = |sources: &[(String, String)]| -> BTreeSet<String> {
            sources.iter().map(|(name, _)| name).filter(is_new).cloned().collect()
        };
        let began = Instant::now();
        loop {
            let served = names(&self.proxy.served().attachments);
            let activity = self.driver.activity();
            let begun = names(&activity.downloads);
            let certain =
                begun.len().saturating_sub(activity.downloads_cancelled).max(served.len());
            if certain == 0 {
                return Ok(());
            }
            let arrived = self.arrived();
            if arrived.len() >= certain {
                return Ok(());
            }
            let is_coming = self.incoming.path().read_dir()?.count() > arrived.len();
            if began.elapsed() > LONGEST_DOWNLOAD[usize::from(is_coming)] {
                let name = served.iter().chain(&begun).find(|name| !arrived.contains(name));
                let what = format!("the download `{}` never arrived", name.map_or("", |name| name));
                return Err(Fault::missing_file(&what));
            }
            self.driver.listen(POLL)?;
        }
    }

    /// Chromium attaches a file that it cannot read as readily as any other, and then sends nothing.
    fn expect_readable(&mut self, tab: usize, path: &Path) -> Outcome<()> {
        let field = self.evaluate(tab, "spareField", &json!([]), false)?;
        let files = json!({"objectId": field["objectId"], "files": [path]});
        self.send(tab, "DOM.setFileInputFiles", files)?;
        if self.script(tab, "spareBytes", json!([]))? == path.metadata()?.len() {
            return Ok(());
        }
        let name = path.file_name().unwrap_or_default().display();
        Err(Fault::missing_file(&format!("the browser cannot read the upload `{name}`")))
    }

    /// Moves what has arrived into `browsing`, and says what it was.
    pub(super) fn take_downloads(&mut self, browsing: &mut Browsing) -> Outcome<Vec<String>> {
        self.expect_downloads(browsing)?;
        let activity = self.driver.activity();
        let mut sources = std::mem::take(&mut activity.downloads);
        (activity.downloads_cancelled, self.expected_downloads) = (0, 0);
        sources.append(&mut self.proxy.served().attachments);
        let mut news = Vec::new();
        for saved in self.arrived() {
            let source = sources.iter().find(|(name, _)| *name == saved).or(sources.first());
            // A blob's address is random, and a data address is the whole file.
            let url = source.map(|(_, url)| url).filter(|url| url.starts_with("http"));
            let url = url.unwrap_or(&browsing.tab().view.url).clone();
            let numbered = (2..).map(|number| format!("{number}-{saved}"));
            let is_free = |name: &String| browsing.downloads.iter().all(|file| file.name != *name);
            let name =
                std::iter::once(saved.clone()).chain(numbered).find(is_free).unwrap_or_default();
            let path = self.download_path(&name);
            std::fs::rename(self.incoming.path().join(&saved), &path)?;
            news.push(format!("Downloaded {name}."));
            browsing.downloads.push(Download {
                name,
                url,
                at: self.now.max(0.0),
                bytes: std::fs::read(path)?.into(),
            });
        }
        Ok(news)
    }

    /// Puts a file into a field, or into the one for which the page has just asked.
    pub(crate) fn upload(
        &mut self,
        tab: usize,
        field: Option<&Element>,
        name: &str,
    ) -> Outcome<()> {
        let asked = self.driver.activity().file_chooser.take();
        let Some(node) = field.map(|own| own.node).or(asked) else {
            return refuse("that control asks for no file");
        };
        self.expect_readable(tab, &self.file(name)?)?;
        let dom = self.dom(tab)?;
        let own = dom.position(node).map(|at| &dom.nodes[at]);
        let adds =
            own.is_some_and(|own| own.attribute("multiple").is_some() && !own.text.is_empty());
        let earlier = self.handles.get(&tab).and_then(|handle| handle.uploads.get(&node));
        let mut names = earlier.filter(|_| adds).cloned().unwrap_or_default();
        names.push(name.to_owned());
        let paths = names.iter().map(|name| self.file(name)).collect::<Outcome<Vec<_>>>()?;
        self.has_changed = true;
        self.send(tab, "DOM.setFileInputFiles", json!({"backendNodeId": node, "files": paths}))?;
        self.handles.entry(tab).and_modify(|handle| drop(handle.uploads.insert(node, names)));
        Ok(())
    }
}
