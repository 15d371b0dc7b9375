//! The `sinks` of the operator's config.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use unwedge_input::{Diagnostic, Field};

use unwedge_net::{Credential, is_private};

const KINDS: [&str; 3] = ["webhook", "slack", "alertmanager"];

/// One place to send notices.
#[derive(Clone, Debug, PartialEq)]
pub struct Sink {
    /// Its name, under which its notices wait in the outbox.
    pub name: String,
    pub(crate) kind: Kind,
    pub(crate) timeout: Duration,
    pub(crate) ca_file: Option<PathBuf>,
    address: Address,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Webhook { secret: Credential },
    Slack,
    Alertmanager { token: Option<Credential>, repeat: Duration },
}

#[derive(Clone, Debug, PartialEq)]
enum Address {
    Plain(Url),
    Secret(Credential),
}

fn parse(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

impl Sink {
    /// Reads the list, with paths relative to `base`.
    pub fn read_all(list: Field<'_>, base: &Path) -> Result<Vec<Self>, Diagnostic> {
        let mut sinks: Vec<Self> = Vec::new();
        for field in list.items()? {
            let sink = Self::read(field, base)?;
            if sinks.iter().any(|other| other.name == sink.name) {
                return Err(field.get("name").problem("is also the name of another sink", "rename one of the two"));
            }
            sinks.push(sink);
        }
        Ok(sinks)
    }

    fn read(field: Field<'_>, base: &Path) -> Result<Self, Diagnostic> {
        field.only(&[&["name", "timeout", "caFile"][..], &KINDS].concat())?;
        let kinds: Vec<_> = KINDS.into_iter().filter(|kind| field.has(kind)).collect();
        let [key] = kinds[..] else {
            return Err(field.problem("must be of exactly one kind", format!("give it one of: {}", KINDS.join(", "))));
        };
        let own = field.get(key);
        let kind = match key {
            "webhook" => Kind::Webhook { secret: Credential::required(own.only(&["url", "secret"])?, "secret", base)? },
            "slack" => own.only(&["url"]).map(|_| Kind::Slack)?,
            _ => Kind::Alertmanager {
                token: Credential::read(own.only(&["url", "token", "repeat"])?.get("token"), base)?,
                repeat: own.get("repeat").bounded_duration()?.unwrap_or(Duration::from_mins(1)),
            },
        };
        let url = own.get("url");
        // A Slack URL is its own password.
        let address = if url.is_map() || !url.is_present() || kind == Kind::Slack {
            Address::Secret(Credential::required(own, "url", base)?)
        } else {
            let fix = "write it as https://HOST/PATH or, if it holds a secret, as `{env: NAME}`";
            let plain = parse(own.required("url")?).filter(|url| url.password().is_none());
            Address::Plain(plain.ok_or_else(|| url.problem("must be a URL with no password", fix))?)
        };
        let has_token = matches!(kind, Kind::Alertmanager { token: Some(_), .. });
        if has_token && matches!(&address, Address::Plain(url) if !is_private(url)) {
            return Err(url.problem("would carry the token in the clear", "use https, or leave `token` out"));
        }
        Ok(Self {
            name: field.name("name")?.into(),
            timeout: field.get("timeout").bounded_duration()?.unwrap_or(Duration::from_secs(10)),
            ca_file: field.get("caFile").text()?.map(|path| base.join(path)),
            kind,
            address,
        })
    }

    pub(crate) fn url(&self) -> Result<Url, String> {
        match &self.address {
            Address::Plain(url) => Ok(url.clone()),
            Address::Secret(kept) => parse(&kept.value()?)
                .filter(is_private)
                .ok_or_else(|| "has a secret `url` that is not an https URL".into()),
        }
    }

    /// Why it could send nothing, as far as can be told without sending.
    pub fn flaw(&self) -> Option<String> {
        let credential = match &self.kind {
            Kind::Webhook { secret } => Some(secret),
            Kind::Slack => None,
            Kind::Alertmanager { token, .. } => token.as_ref(),
        };
        self.url().err().or_else(|| credential?.value().err())
    }
}
