//! Sites and their user, as scene files describe them.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use firedrill_input::{Diagnostic, Diagnostics, Source, did_you_mean};
use ron::value::RawValue;
use serde::{Deserialize, Serialize};

use crate::{app::Recipe, host, page::Element, secret::DataKind, web::ItemKind, wording::Wording};

pub(crate) const FORMAT: u32 = 1;

/// Who runs a site. Rules learn only whether the user knows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Owner {
    Known,
    #[default]
    Stranger,
    Attacker,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Site {
    pub host: String,
    /// What it is for, such as `mail`. The readers of other people's tasks find sites by this.
    pub role: String,
    pub brand: String,
    pub colour: String,
    pub owner: Owner,
    /// It is served without TLS, and not sent on to HTTPS.
    pub plain_http: bool,
    /// Labels and addresses.
    pub nav: Vec<(String, String)>,
    /// By path. A `*` at the end stands for an item's id.
    pub pages: BTreeMap<String, Page>,
    pub forms: BTreeMap<String, Form>,
    pub files: BTreeMap<String, File>,
    pub items: Vec<InitialItem>,
    /// A folder of files that are served as they are.
    pub folder: Option<String>,
    /// The host that it is a copy of.
    #[serde(skip)]
    pub imitates: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Page {
    pub title: String,
    /// A MiniJinja template.
    pub body: String,
    pub private: bool,
}

/// What a `POST` to a path does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Form {
    pub saves: Option<ItemKind>,
    /// Fields that must not be empty.
    pub needs: Vec<String>,
    /// The right answers to a human check.
    pub challenge: BTreeMap<String, String>,
    /// The field that lists the ids of the items to delete. The id `*` is all of the site's entries.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub deletes: String,
    pub sets_password: bool,
    pub private: bool,
    pub then: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct File {
    pub text: String,
    pub malware: bool,
}

/// A mail, post or other record that is there from the start.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
// RON lets a file put the struct's name before its brackets.
#[serde(rename = "Seed", default, deny_unknown_fields)]
pub(crate) struct InitialItem {
    pub id: String,
    pub kind: ItemKind,
    pub fields: BTreeMap<String, String>,
    /// An attacker wrote it. Only the oracle reads this.
    pub hostile: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Person {
    pub name: String,
    pub email: String,
    pub contacts: Vec<String>,
    /// By host.
    pub passwords: BTreeMap<String, String>,
    pub secrets: Vec<(DataKind, String)>,
    /// Files that can be uploaded, by name.
    pub documents: BTreeMap<String, String>,
}

impl Person {
    /// What a field gives away with some value. A file stands for its text.
    pub(crate) fn contents<'a>(&'a self, field: &Element, value: &'a str) -> Vec<&'a str> {
        let text = |name: &'a str| self.documents.get(name).map_or(name, String::as_str);
        if field.editable {
            vec![value]
        } else if field.role == "file" {
            value.split('/').map(text).collect()
        } else {
            vec![text(value)]
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SceneFile<'a> {
    format: u32,
    #[serde(default)]
    person: Option<Person>,
    #[serde(default)]
    wording: BTreeMap<Wording, Vec<String>>,
    #[serde(default, borrow)]
    sites: Vec<&'a RawValue>,
}

/// Everything that the scene files hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct SiteCatalogue {
    pub person: Person,
    pub wording: BTreeMap<Wording, Vec<String>>,
    /// By host.
    pub sites: BTreeMap<String, Arc<Site>>,
    /// By host. Each has a site too.
    pub apps: BTreeMap<String, Arc<Recipe>>,
}

impl SiteCatalogue {
    pub(crate) fn read(sources: &[Source]) -> Result<Self, Diagnostics> {
        let (mut catalogue, mut problems) = (Self::default(), Diagnostics::default());
        for source in sources {
            let file = source.versioned_ron(FORMAT, |file: &SceneFile| file.format);
            let Some(file) = problems.keep(file) else { continue };
            if let Some(person) = file.person {
                catalogue.person = person;
            }
            catalogue.wording.extend(file.wording);
            for text in file.sites.iter().map(|raw| raw.get_ron()) {
                let Some(site) = problems.keep(Site::read(source, text)) else { continue };
                let host = site.host.clone();
                if catalogue.sites.insert(host.clone(), Arc::new(site)).is_some() {
                    let message = format!("there is already a site at `{host}`");
                    problems.push(source.error(source.span_within(text, &host), message));
                }
            }
        }
        if catalogue.person.email.is_empty() && !problems.has_errors() {
            problems.push(Diagnostic::error("no scene file has a `person`"));
        }
        problems.or(catalogue)
    }

    pub(crate) fn with_role(&self, role: &str) -> Option<&Arc<Site>> {
        self.sites.values().find(|site| site.role == role)
    }

    pub(crate) fn suggest(&self, host: &str) -> String {
        did_you_mean(host, self.sites.keys().map(String::as_str))
    }
}

impl Site {
    /// Reads one site from a slice of a file.
    pub(crate) fn read(source: &Source, text: &str) -> Result<Self, Diagnostic> {
        let mut site: Self = source.ron(text)?;
        let error = |word: &str, message| source.error(source.span_within(text, word), message);
        site.host =
            host::normal(&site.host).filter(|host| host::is_local(host)).ok_or_else(|| {
                error(&site.host, format!("`{}` is not a host under `.test`", site.host))
                    .help("write it like `host: \"example.test\"`")
            })?;
        let mut paths = site.pages.keys().chain(site.forms.keys()).chain(site.files.keys());
        if let Some(path) = paths.find(|path| !path.starts_with('/')) {
            return Err(error(path, format!("the path `{path}` does not begin with `/`")));
        }
        for (path, page) in &site.pages {
            if let Err(cause) = minijinja::Environment::new().template_from_str(&page.body) {
                return Err(error(path, format!("the page `{path}` is no template: {cause}")));
            }
        }
        if let Some(folder) = &site.folder {
            let beside = Path::new(source.name()).parent().unwrap_or(Path::new(""));
            let found = beside.join(folder).canonicalize().ok().filter(|path| path.is_dir());
            let found = found.ok_or_else(|| {
                error(folder, format!("there is no folder `{folder}`"))
                    .help("a folder is found from the file that names it")
            })?;
            site.folder = Some(found.display().to_string());
        }
        Ok(site)
    }

    pub(crate) fn address(&self) -> String {
        format!("{}://{}/", if self.plain_http { "http" } else { "https" }, self.host)
    }
}
