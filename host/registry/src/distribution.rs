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
    login: OnceCell<login::Found>,
    authorization: RefCell<Option<HeaderValue>>,
    progress: Option<Progress>,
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

    /// Logs in when it is asked to. Only the registry's own address gets the login, or may ask for it.
    fn send(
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
        let found = || self.login.get_or_init(|| login::find(&self.reference.host));
        if response.status() == StatusCode::UNAUTHORIZED && self.http.is_home(response.url()) {
            let challenge =
                response.headers().get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok()).unwrap_or_default();
            self.authorization.replace(Some(login::answer(
                &self.http,
                &self.reference,
                found(),
                challenge,
                self.actions,
            )?));
            response = send()?;
        }
        match response.status().as_u16() {
            401 | 403 if self.http.is_home(response.url()) => Err(login::refused(&self.reference, found())),
            _ => Ok(response),
        }
    }

    fn get(&self, url: &Url) -> Result<Option<Response>, Diagnostic> {
        let response = self
            .send(&Method::GET, url, |request| request.header(ACCEPT, format!("{MANIFEST}, {INDEX}, {DOCKER}, */*")))?;
        // Some registries say in other ways that they have no referrers API.
        let absent = if url.path().contains("/referrers/sha256:") { &[400, 404, 405, 406][..] } else { &[404] };
        if absent.contains(&response.status().as_u16()) {
            return Ok(None);
        }
        self.http.expect(response).map(Some)
    }

    /// Every page of a list, or `None` if there is no such list.
    fn pages(&self, path: &str) -> Result<Option<Vec<Vec<u8>>>, Diagnostic> {
        let mut pages = Vec::new();
        let mut next = Some(self.url(path)?);
        while let Some(url) = next.take().filter(|_| pages.len() < MOST_PAGES) {
            let Some(response) = self.get(&url)? else { return Ok(None) };
            let link =
                response.headers().get(LINK).and_then(|value| value.to_str().ok()?.split_once('<')?.1.split_once('>'));
            next =
                link.filter(|(_, rest)| rest.contains("next")).map(|(to, _)| self.http.next(&url, to)).transpose()?;
            pages.push(self.http.body(response, LARGEST_DOCUMENT, None)?);
        }
        Ok(Some(pages))
    }

    pub fn tags(&self) -> Result<Vec<String>, Diagnostic> {
        let pages =
            self.pages("tags/list")?.ok_or_else(|| self.reference.problem("does not exist", "check its name"))?;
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
        if self.send(&Method::HEAD, &self.url(&format!("blobs/{digest}"))?, |request| request)?.status().is_success() {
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
        let response = self.get(&self.url(&format!("manifests/{name}"))?)?;
        response.map(|response| self.http.body(response, LARGEST_DOCUMENT, None)).transpose()
    }

    fn blob(&self, blob: &Descriptor) -> Result<Option<Vec<u8>>, Diagnostic> {
        let response = self.get(&self.url(&format!("blobs/{}", blob.digest))?)?;
        response.map(|response| self.http.body(response, blob.size, self.transfer(blob.size))).transpose()
    }

    fn referrers(&self, subject: &Digest) -> Result<Vec<Descriptor>, Diagnostic> {
        // Both, since a registry that has gained the API keeps the tags from before.
        let listed = self.pages(&format!("referrers/{subject}"))?.unwrap_or_default();
        let lists = listed.into_iter().chain(self.manifest(&subject.as_tag())?);
        Ok(lists.flat_map(|list| Vec::from_iter(Document::read(&list).listed())).collect())
    }
}
