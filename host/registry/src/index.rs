//! A static list of policies. It is not trusted: it only says where to look, and each plugin is verified itself.

use semver::Version;
use serde::Serialize;
use unwedge_input::{API_VERSION, Diagnostic, Field, InputText, documents, expect_type};
use unwedge_model::Signer;

use crate::about::About;
use crate::config::{IndexConfig, IndexLocation};
use crate::http::Http;
use crate::reference::{Digest, Reference, is_listed_name, version_of};

const LARGEST_INDEX: u64 = 32 << 20;

/// One version of a policy.
#[derive(Clone, Debug, Serialize)]
pub struct Release {
    /// Where it is, with its digest. A built-in policy has none.
    pub plugin: Option<Reference>,
    /// Whose key the index's maker saw on it.
    pub signer: Option<Signer>,
    /// What it says about itself.
    #[serde(flatten)]
    pub about: About,
}

impl Release {
    /// Its version, if that is a semantic one.
    pub fn version(&self) -> Option<Version> {
        self.about.version.parse().ok()
    }
}

/// A policy and its versions.
#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    /// Its name in this index.
    pub name: String,
    /// The newest first.
    pub versions: Vec<Release>,
}

/// A version that should not be used.
#[derive(Clone, Debug, Serialize)]
pub struct Withdrawal {
    /// Its tag or digest, or with neither, every version in a repository.
    pub plugin: Reference,
    pub reason: String,
}

/// An `index.json`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Index {
    /// What its maker calls it.
    pub title: String,
    /// In order of name.
    pub policies: Vec<Listing>,
    pub withdrawn: Vec<Withdrawal>,
}

fn reference(item: Field<'_>) -> Result<Reference, Diagnostic> {
    item.required("plugin")?.parse().map_err(|problem: Diagnostic| item.get("plugin").problem(problem.message, REBUILD))
}

const REBUILD: &str = "ask its maker to run `unwedge index build` again";

fn release(item: Field<'_>) -> Result<Release, Diagnostic> {
    let plugin = reference(item)?;
    let signer = item.get("signer");
    let version = item.required("version")?;
    if plugin.digest().is_none() || Version::parse(version).is_err() {
        return Err(item.problem("needs a digest in `plugin`, and a `version` such as 1.0.0", REBUILD));
    }
    let fingerprint =
        signer.get("fingerprint").parsed("a digest", REBUILD, |text| Digest::try_from(text.to_owned()).ok())?;
    let name = signer.get("name").string()?.unwrap_or_default();
    let about = About {
        version: version.into(),
        summary: item.get("summary").string()?.unwrap_or_default(),
        matches: serde_json::from_value(item.get("match").to_json()).unwrap_or_default(),
        verbs: item.get("verbs").words(None)?,
        paths: serde_json::from_value(item.get("paths").to_json()).unwrap_or_default(),
        settings: item.get("settings").to_json(),
        watches: item.get("watches").words(None)?,
        catalogs: item.get("catalogs").words(None)?,
        has_no_policy: item.get("hasNoPolicy").to_json() == true,
        ..About::default()
    };
    Ok(Release {
        plugin: Some(plugin),
        signer: fingerprint.map(|fingerprint| Signer { name, fingerprint: fingerprint.to_string() }),
        about,
    })
}

impl Index {
    /// The name of its file in a folder.
    pub const FILE: &str = "index.json";

    /// Reads one. Fields that a later release adds are passed over.
    pub fn read(source: &InputText) -> Result<Self, Diagnostic> {
        let read = documents(source, Self::from_document).and_then(|all| match <[_; 1]>::try_from(all) {
            Ok([index]) => index,
            Err(_) => Err(Diagnostic::new(source.name(), "is not one index", "")),
        });
        read.map_err(|problem| Diagnostic {
            fix: format!("check its address; if that is right, upgrade unwedge or {REBUILD}"),
            ..problem
        })
    }

    fn from_document(document: Field<'_>) -> Result<Self, Diagnostic> {
        expect_type(document, "Index")?;
        let mut index = Self { title: document.get("title").string()?.unwrap_or_default(), ..Self::default() };
        let mut names = std::collections::HashSet::new();
        for item in document.get("policies").items()? {
            let name = item.required("name")?;
            if !is_listed_name(name) || !names.insert(name) {
                return Err(item.get("name").problem("is not a plain name of its own", REBUILD));
            }
            let versions = item.get("versions").items()?.map(release).collect::<Result<_, _>>()?;
            index.policies.push(Listing { name: name.into(), versions });
        }
        for item in document.get("withdrawn").items()? {
            index.withdrawn.push(Withdrawal {
                plugin: reference(item)?,
                reason: item.get("reason").string()?.unwrap_or_default(),
            });
        }
        index.sort();
        Ok(index)
    }

    /// Reads the one that a config names.
    pub fn fetch(config: &IndexConfig) -> Result<Self, Diagnostic> {
        let mut url = match &config.location {
            IndexLocation::Path(path) if path.is_dir() => return Self::read(&InputText::open(&path.join(Self::FILE))?),
            IndexLocation::Path(path) => return Self::read(&InputText::open(path)?),
            IndexLocation::Url(url) => url.clone(),
        };
        if !url.path().ends_with(".json") {
            url.set_path(&format!("{}/{}", url.path().trim_end_matches('/'), Self::FILE));
        }
        // By name, since its query may be a token.
        let name = format!("the index {}", config.name);
        let http = Http::new(name.clone(), url.clone(), config.ca_file.as_deref())?;
        let body = http.body(http.expect(http.send(url, |client, url| client.get(url))?)?, LARGEST_INDEX, None)?;
        Self::read(&InputText::decode(name, body)?)
    }

    /// Puts names in order, and the newest version first.
    pub fn sort(&mut self) {
        self.policies.sort_by(|a, b| a.name.cmp(&b.name));
        for listing in &mut self.policies {
            listing.versions.sort_by_cached_key(|release| std::cmp::Reverse(release.version()));
        }
    }

    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Typed<'a> {
            api_version: &'a str,
            kind: &'a str,
            #[serde(flatten)]
            index: &'a Index,
        }
        serde_json::to_string_pretty(&Typed { api_version: API_VERSION, kind: "Index", index: self })
            .unwrap_or_default()
            + "\n"
    }

    /// Why a plugin is withdrawn, if it is.
    pub fn withdrawal(&self, plugin: &Reference) -> Option<&str> {
        let covers = |withdrawn: &Reference| match (withdrawn.tag(), withdrawn.digest()) {
            _ if withdrawn.repository() != plugin.repository() => false,
            (None, None) => true,
            (tag, digest) => {
                tag.zip(plugin.tag())
                    .is_some_and(|(a, b)| a == b || version_of(a).is_some_and(|a| Some(a) == version_of(b)))
                    || (digest.is_some() && digest == plugin.digest())
            }
        };
        self.withdrawn.iter().find(|withdrawal| covers(&withdrawal.plugin)).map(|withdrawal| withdrawal.reason.as_str())
    }

    /// The version to take when none is named: the newest that is not withdrawn, and no pre-release if there is another.
    pub fn best<'a>(&self, listing: &'a Listing) -> Option<&'a Release> {
        let standing = listing
            .versions
            .iter()
            .filter(|release| release.plugin.as_ref().is_none_or(|plugin| self.withdrawal(plugin).is_none()));
        standing.min_by_key(|release| release.version().is_some_and(|version| !version.pre.is_empty()))
    }
}
