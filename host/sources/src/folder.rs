//! A folder of files, read as `check` would read it, again and again.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::{Diagnostic, FilePath, InputText, Invalid, files};
use unwedge_net::Failure;
use unwedge_providers::{EventType, Listed, Redacted, RedactedObject, Redactor, TypeName};

use crate::cache::SourceCache;
use crate::listing_key::ListingKey;
use crate::run_mode::RunMode;
use crate::sender::EventSender;
use crate::source::{Settings, Source, Writable};
use crate::status::{Health, Listing};
use crate::watcher::Watcher;

/// Two saves in quick succession can leave the same stamp, and a file may be half written for a moment.
const SETTLES_AFTER: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Fields")]
#[schemars(with = "Fields")]
pub(crate) struct Config {
    pub path: PathBuf,
    pub listed: Vec<Listed>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fields {
    path: FilePath,
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    listed: Vec<Option<String>>,
}

impl TryFrom<Fields> for Config {
    type Error = Invalid;

    fn try_from(fields: Fields) -> Result<Self, Invalid> {
        let mut listed = Vec::new();
        for (index, kind) in fields.listed.into_iter().enumerate() {
            match kind.unwrap_or_default().parse::<Listed>() {
                Ok(kind) => listed.push(kind),
                Err(error) => {
                    return Err(Invalid::new("is not a kind to list", error.to_string()).under(index).under("listed"));
                }
            }
        }
        Ok(Self { path: fields.path.resolve(), listed })
    }
}

impl Source for Config {
    fn run<'a>(&'a self, settings: &'a Settings, sender: &'a EventSender, mode: RunMode) -> BoxFuture<'a, ()> {
        Box::pin(run(&self.path, &self.listed, settings, sender, mode))
    }

    fn files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn reads_mapped_kinds(&self) -> bool {
        true
    }

    fn writable(&self) -> Option<&dyn Writable> {
        None
    }
}

type Key = (TypeName, String);

/// A file whose stamp is unchanged is not read again.
#[derive(PartialEq)]
struct Stamp {
    modified: SystemTime,
    size: u64,
    /// Where its links lead.
    target: PathBuf,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self { modified: metadata.modified().ok()?, size: metadata.len(), target: path.canonicalize().ok()? })
    }

    fn is_recent(&self) -> bool {
        self.modified.elapsed().is_ok_and(|age| age < SETTLES_AFTER)
    }
}

#[derive(Default)]
struct File {
    /// Set once it has settled.
    stamp: Option<Stamp>,
    /// What it held when it last parsed.
    good: Redacted,
    problem: Option<Diagnostic>,
    /// Whether it cannot be read as a whole, so that `good` is only what it once held.
    is_broken: bool,
    is_settled: bool,
}

struct Folder {
    path: PathBuf,
    redactor: Redactor,
    files: BTreeMap<String, File>,
}

/// What the folder says as a whole.
#[derive(Default)]
struct Contents {
    objects: BTreeMap<Key, Arc<str>>,
    listings: Listings,
}

#[derive(Default, PartialEq)]
struct Listings {
    whole: BTreeSet<ListingKey>,
    partial: BTreeSet<TypeName>,
    /// The objects that may still exist and cannot be read. No event is emitted for them, so they stay as they were.
    withheld: BTreeSet<Key>,
    has_unread_part: bool,
}

async fn run(path: &Path, listed: &[Listed], settings: &Settings, sender: &EventSender, mode: RunMode) {
    let mut folder =
        Folder { path: path.into(), redactor: Redactor::with(settings.projection.clone()), files: BTreeMap::new() };
    let mut watcher = Watcher::default();
    let mut emitted = None;
    loop {
        if mode == RunMode::Forever {
            watcher.watch(&[path.to_owned()]);
        }
        match if path.is_dir() { path.read_dir().map(drop) } else { path.metadata().map(drop) } {
            Err(error) => sender.lock().lost(&Failure::new(format!("{} cannot be read: {error}", path.display()))),
            Ok(()) => {
                let listed = listed.to_vec();
                let read = tokio::task::spawn_blocking(move || {
                    folder.read();
                    (folder.contents(&listed), folder)
                });
                let (contents, listings);
                ((contents, listings), folder) = read.await.unwrap_or_else(|error| panic!("{error}"));
                let mut cache = sender.lock();
                cache.files = listings;
                let was_lost = cache.answered();
                emit_changes(emitted.filter(|_| !was_lost), &contents, &mut cache);
                emitted = Some(contents);
            }
        }
        sender.flush().await;
        if mode != RunMode::Forever {
            return;
        }
        // The interval covers file systems that report no changes, such as NFS.
        let is_unsettled = folder.files.values().any(|file| file.is_broken && !file.is_settled);
        let wait = if is_unsettled { SETTLES_AFTER.min(settings.interval) } else { settings.interval };
        let _ = tokio::time::timeout(wait, watcher.changed()).await;
    }
}

impl Folder {
    fn read(&mut self) {
        let mut before = std::mem::take(&mut self.files);
        for found in files(&self.path) {
            let name = found.as_ref().map_or_else(|problem| problem.file.clone(), |path| path.display().to_string());
            let mut file = before.remove(&name).unwrap_or_default();
            let stamp = found.as_deref().ok().and_then(Stamp::of);
            file.is_settled = !stamp.as_ref().is_some_and(Stamp::is_recent);
            if found.is_err() {
                // The files in a folder that cannot be read have not gone away.
                let inside = before.extract_if(.., |inner, _| Path::new(inner).starts_with(&name));
                self.files.extend(
                    inside
                        .map(|(inner, file)| (inner, File { is_broken: true, is_settled: true, stamp: None, ..file })),
                );
            }
            // A change of permissions leaves the stamp as it was.
            let may_be_read = || found.as_ref().is_ok_and(|path| std::fs::File::open(path).is_ok());
            if file.stamp.is_none() || file.stamp != stamp || file.is_broken || !may_be_read() {
                let had = file.problem.take();
                file.read(found.and_then(|path| InputText::open(&path)), &name, &mut self.redactor);
                if let Some(problem) = file.problem.as_ref().filter(|problem| had.as_ref() != Some(problem)) {
                    tracing::warn!(problem = problem.to_string(), "a file cannot be read");
                }
            }
            file.stamp = stamp.filter(|_| file.is_settled);
            self.files.insert(name, file);
        }
        // Masking comes last, because a message may quote a credential from a later file.
        for object in self.files.values_mut().flat_map(|file| &mut file.good.objects) {
            self.redactor.mask_again(object);
        }
    }

    /// All that it holds, and the state of each file.
    fn contents(&self, listed: &[Listed]) -> (Contents, Vec<Listing>) {
        let mut all = BTreeMap::<Key, (&str, &RedactedObject)>::new();
        let mut listings = Listings::default();
        let mut states = Vec::new();
        listings
            .whole
            .extend(listed.iter().flat_map(|listed| listed.kinds().map(|of| ListingKey::of(of, listed.cluster()))));
        for (name, file) in &self.files {
            let mut problem = file.problem.clone();
            for object in &file.good.objects {
                let key = (object.of, object.key.clone());
                let own_name = object.key.rsplit_once('/').unwrap_or_default().0;
                let mut is_withheld = (file.is_broken && file.is_settled)
                    || file.good.problems.iter().any(|(unreadable, _)| unreadable == own_name);
                match all.entry(key.clone()) {
                    Entry::Vacant(place) => _ = place.insert((name, object)),
                    Entry::Occupied(mut place) => {
                        let (other_file, other) = *place.get();
                        let title = format!("{} {}", object.of.1, own_name.rsplit('/').next().unwrap_or_default());
                        let clash = object.version.clash(name, &other.version, other_file, &title);
                        is_withheld |= clash.is_some();
                        problem = problem.or(clash);
                        if !object.version.is_before(&other.version) {
                            place.insert((name, object));
                        }
                    }
                }
                if is_withheld {
                    listings.withheld.insert(key);
                }
            }
            listings.whole.extend(file.good.empty.iter().map(|of| ListingKey::of(*of, None)));
            listings.partial.extend(&file.good.partial);
            listings.has_unread_part |= file.is_broken && file.good.objects.is_empty();
            states.push(Listing {
                name: name.clone(),
                state: if problem.is_some() || file.is_broken { Health::Partial } else { Health::Fresh },
                objects: file.good.objects.len(),
                lists: 1,
                error: problem.as_ref().map(Diagnostic::to_string),
                ..Listing::default()
            });
        }
        listings.partial.extend(listings.withheld.iter().map(|(of, _)| *of));
        let emitted = all.into_iter().filter(|(key, _)| !listings.withheld.contains(key));
        (Contents { objects: emitted.map(|(key, (_, object))| (key, object.json.clone())).collect(), listings }, states)
    }
}

impl File {
    /// A file that is broken or half written keeps what it last held.
    fn read(&mut self, source: Result<InputText, Diagnostic>, name: &str, redactor: &mut Redactor) {
        let mut new = match source {
            Ok(source) => redactor.redact(&source, None),
            Err(problem) => Redacted { broken: Some(problem), ..Redacted::default() },
        };
        if new.broken.is_none() && new.is_blank && !self.good.objects.is_empty() {
            new.broken = Some(Diagnostic::new(name, "is empty", "write it again, or delete it to forget its objects"));
        }
        self.problem = new.broken.clone().or(new.problems.first().map(|(_, problem)| problem.clone()));
        self.is_broken = new.broken.is_some();
        if !self.is_broken {
            // An object with a wrong value has not gone away.
            let is_unreadable = |object: &RedactedObject| {
                let own_name = object.key.rsplit_once('/').unwrap_or_default().0;
                new.partial.contains(&object.of)
                    && new.problems.iter().any(|(name, _)| name == own_name || name.ends_with('/'))
            };
            let keys: BTreeSet<_> = new.objects.iter().map(|object| (object.of, object.key.clone())).collect();
            let old = std::mem::take(&mut self.good.objects).into_iter();
            let kept: Vec<_> = old
                .filter(|object| is_unreadable(object) && !keys.contains(&(object.of, object.key.clone())))
                .collect();
            new.objects.extend(kept);
            self.good = new;
        } else {
            let known: BTreeSet<_> = self.good.objects.iter().map(|object| (object.of, &object.key)).collect();
            let missed: Vec<_> = new
                .objects
                .iter()
                .filter(|object| !known.contains(&(object.of, &object.key)))
                .map(|object| object.of)
                .collect();
            self.good.partial = missed;
        }
    }
}

fn emit_changes(before: Option<Contents>, now: &Contents, cache: &mut SourceCache) {
    let before = match before {
        Some(before) if before.listings == now.listings => before,
        // No event takes back a single listing, so the source is dropped and emitted again within one update.
        _ => {
            cache.emit(EventType::Dropped, None, None);
            for listing_key in &now.listings.whole {
                cache.emit_list(EventType::Listed, listing_key, &[]);
            }
            for of in &now.listings.partial {
                cache.emit_list(EventType::Partial, &ListingKey::of(*of, None), &[]);
            }
            if now.listings.has_unread_part {
                cache.emit(EventType::Partial, None, None);
            }
            Contents::default()
        }
    };
    for (_, json) in before.objects.iter().filter(|(key, _)| !now.objects.contains_key(*key)) {
        cache.emit(EventType::Deleted, None, Some(json.to_string()));
    }
    for (key, json) in &now.objects {
        match before.objects.get(key) {
            Some(old) if old == json => {}
            Some(_) => cache.emit(EventType::Modified, None, Some(json.to_string())),
            None => cache.emit(EventType::Added, None, Some(json.to_string())),
        }
    }
}
