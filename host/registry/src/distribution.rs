//! One repository, through the OCI distribution API.

use std::cell::{OnceCell, RefCell};
use std::io::{self, Cursor, Read};
use std::sync::Arc;

use reqwest::blocking::{Body, RequestBuilder, Response};
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderValue, LINK, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode, Url};
use unwedge_input::Diagnostic;
use unwedge_net::is_loopback;

use crate::artifact::Store;
use crate::config::HostConfig;
use crate::docker;
use crate::http::{Http, LONGEST_TRANSFER, Progress, Transfer};
use crate::login;
use crate::oci::{self, Descriptor, Document, INDEX, LARGEST_DOCUMENT, MANIFEST};
use crate::reference::{Digest, Reference};

/// Ends a list whose pages lead in a circle.
const MOST_PAGES: usize = 100;
/// Docker's types too, so that an image is called what it is, and not "missing".
const DOCKER: &str =
    "application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json";

pub struct Registry {
    http: Http,
    reference: Reference,
    actions: &'static str,
    login: OnceCell<docker::Found>,
    authorization: RefCell<Option<HeaderValue>>,
    progress: Option<Progress>,
}

/// What a request is for, which decides what a refusal means.
#[derive(Clone, Copy)]
enum Sought {
    /// Something that should be there.
    Content,
    Tag,
    SignatureTag,
    Referrers,
}

struct Upload {
    bytes: Cursor<Arc<[u8]>>,
    transfer: Option<Transfer>,
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        if let Some(advance) = &mut self.transfer {
            advance(count as u64);
        }
        Ok(count)
    }
}

impl Registry {
    pub fn new(
        reference: &Reference,
        config: &HostConfig,
        actions: &'static str,
        progress: Option<Progress>,
    ) -> Result<Self, Diagnostic> {
        let host = if reference.host == "docker.io" { "registry-1.docker.io" } else { &reference.host };
        let url = |scheme: &str| {
            Url::parse(&format!("{scheme}://{host}/v2/{}/", reference.path))
                .map_err(|error| reference.problem(format_args!("has no usable host: {error}"), "correct it"))
        };
        let is_plain = config.plain_http.unwrap_or(is_loopback(&url("http")?) && config.ca_file.is_none());
        let http =
            Http::new(reference.to_string(), url(if is_plain { "http" } else { "https" })?, config.ca_file.as_deref())?;
        Ok(Self {
            http,
            reference: reference.clone(),
            actions,
            login: OnceCell::new(),
            authorization: RefCell::default(),
            progress,
        })
    }

    fn url(&self, path: &str) -> Result<Url, Diagnostic> {
        self.http.next(&self.http.home, path)
    }

    fn login(&self) -> &docker::Found {
        self.login.get_or_init(|| docker::find(&self.reference.host))
    }

    /// Logs in when it is asked to. Only the registry's own address gets the login, or may ask for it.
    fn ask(
        &self,
        method: &Method,
        url: &Url,
        more: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Diagnostic> {
        let send = || {
            self.http.send(url.clone(), |client, url| {
                let is_home = self.http.is_home(&url);
                let mut request = client.request(method.clone(), url);
                if is_home && let Some(authorization) = &*self.authorization.borrow() {
                    request = request.header(AUTHORIZATION, authorization.clone());
                }
                more(request)
            })
        };
        let mut response = send()?;
        if response.status() == StatusCode::UNAUTHORIZED && self.http.is_home(response.url()) {
            let challenge =
                response.headers().get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok()).unwrap_or_default();
            self.authorization.replace(Some(login::answer(
                &self.http,
                &self.reference,
                self.login(),
                challenge,
                self.actions,
            )?));
            response = send()?;
        }
        Ok(response)
    }

    fn unless_refused(&self, response: Response) -> Result<Response, Diagnostic> {
        match response.status().as_u16() {
            401 | 403 if self.http.is_home(response.url()) => Err(login::refused(&self.reference, self.login())),
            _ => Ok(response),
        }
    }

    fn send(
        &self,
        method: &Method,
        url: &Url,
        more: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, Diagnostic> {
        self.unless_refused(self.ask(method, url, more)?)
    }

    fn get(&self, url: &Url, sought: Sought) -> Result<Option<Response>, Diagnostic> {
        let response = self
            .ask(&Method::GET, url, |request| request.header(ACCEPT, format!("{MANIFEST}, {INDEX}, {DOCKER}, */*")))?;
        match (response.status().as_u16(), sought) {
            // Some registries say in other ways that they have no referrers API.
            (404, _) | (400 | 405 | 406, Sought::Referrers) => Ok(None),
            // Some answer 403 for what they lack. If the login is at fault, the write that follows says so.
            (403, Sought::Tag | Sought::SignatureTag | Sought::Referrers) if self.actions.contains("push") => Ok(None),
            (403, Sought::SignatureTag | Sought::Referrers) => Err(self.reference.problem(
                "was answered with 403 at a request for signatures, so either there are none or they may not be read",
                "ask its publisher to sign it; if it is signed, log in as a user who may read the whole repository",
            )),
            _ => self.http.expect(self.unless_refused(response)?).map(Some),
        }
    }

    /// Every page of a list, or `None` if there is no such list.
    fn pages(&self, path: &str, sought: Sought) -> Result<Option<Vec<Vec<u8>>>, Diagnostic> {
        let mut pages = Vec::new();
        let mut next = Some(self.url(path)?);
        while let Some(url) = next.take().filter(|_| pages.len() < MOST_PAGES) {
            let Some(response) = self.get(&url, sought)? else { return Ok(None) };
            let link =
                response.headers().get(LINK).and_then(|value| value.to_str().ok()?.split_once('<')?.1.split_once('>'));
            next =
                link.filter(|(_, rest)| rest.contains("next")).map(|(to, _)| self.http.next(&url, to)).transpose()?;
            pages.push(self.http.body(response, LARGEST_DOCUMENT, None)?);
        }
        Ok(Some(pages))
    }

    pub fn tags(&self) -> Result<Vec<String>, Diagnostic> {
        let pages = self
            .pages("tags/list", Sought::Content)?
            .ok_or_else(|| self.reference.problem("does not exist", "check its name"))?;
        let tags = |page: &Vec<u8>| {
            serde_json::from_value(serde_json::from_slice::<serde_json::Value>(page).ok()?.get("tags")?.clone()).ok()
        };
        Ok(pages.iter().filter_map::<Vec<String>, _>(tags).flatten().collect())
    }

    fn transfer(&self, size: u64) -> Option<Transfer> {
        self.progress.as_ref().map(|begin| begin(&self.reference.path, size))
    }

    pub fn put_blob(&self, bytes: &[u8]) -> Result<(), Diagnostic> {
        let digest = Digest::of(bytes);
        let size = bytes.len() as u64;
        if self.ask(&Method::HEAD, &self.url(&format!("blobs/{digest}"))?, |request| request)?.status().is_success() {
            return Ok(());
        }
        let begun = self.send(&Method::POST, &self.url("blobs/uploads/")?, |request| request.body(""))?;
        let mut url = self.http.location(&self.http.expect(begun)?)?;
        let bytes = Arc::<[u8]>::from(bytes);
        url.query_pairs_mut().append_pair("digest", &digest.to_string());
        let response = self.send(&Method::PUT, &url, |request| {
            let body = Body::sized(Upload { bytes: Cursor::new(bytes.clone()), transfer: self.transfer(size) }, size);
            request.header(CONTENT_TYPE, "application/octet-stream").timeout(LONGEST_TRANSFER).body(body)
        })?;
        self.http.expect(response).map(drop)
    }

    /// True if the registry has taken note of the manifest's subject itself.
    pub fn put_manifest(&self, name: &str, media_type: &str, bytes: &[u8]) -> Result<bool, Diagnostic> {
        let url = self.url(&format!("manifests/{name}"))?;
        let response =
            self.send(&Method::PUT, &url, |request| request.header(CONTENT_TYPE, media_type).body(bytes.to_vec()))?;
        Ok(self.http.expect(response)?.headers().contains_key("oci-subject"))
    }

    /// Adds a manifest to the list that stands in for the referrers API.
    pub fn list_referrer(&self, subject: &Digest, referrer: &Descriptor) -> Result<(), Diagnostic> {
        let mut listed =
            Document::read(&self.manifest(&subject.as_tag())?.unwrap_or_default()).manifests.unwrap_or_default();
        listed.push(serde_json::json!(referrer));
        self.put_manifest(&subject.as_tag(), INDEX, &oci::list(listed)).map(drop)
    }
}

impl Store for Registry {
    fn manifest(&self, name: &str) -> Result<Option<Vec<u8>>, Diagnostic> {
        let sought = if name.starts_with("sha256:") {
            Sought::Content
        } else if name.starts_with("sha256-") {
            Sought::SignatureTag
        } else {
            Sought::Tag
        };
        let response = self.get(&self.url(&format!("manifests/{name}"))?, sought)?;
        response.map(|response| self.http.body(response, LARGEST_DOCUMENT, None)).transpose()
    }

    fn blob(&self, blob: &Descriptor) -> Result<Option<Vec<u8>>, Diagnostic> {
        let response = self.get(&self.url(&format!("blobs/{}", blob.digest))?, Sought::Content)?;
        response.map(|response| self.http.body(response, blob.size, self.transfer(blob.size))).transpose()
    }

    fn referrers(&self, subject: &Digest) -> Result<Vec<Descriptor>, Diagnostic> {
        // Both, since a registry that has gained the API keeps the tags from before.
        let paged = self.pages(&format!("referrers/{subject}"), Sought::Referrers);
        let tagged = self.manifest(&subject.as_tag());
        let lists = paged.iter().flatten().flatten().chain(tagged.iter().flatten());
        let referrers: Vec<_> = lists.flat_map(|list| Vec::from_iter(Document::read(list).listed())).collect();
        // One list is enough, so a failure of the other matters only if nothing was found.
        if referrers.is_empty() {
            paged?;
            tagged?;
        }
        Ok(referrers)
    }
}
