//! A folder of files, read as `check` would read it, again and again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use unwedge_input::{Problem, Source, files};
use unwedge_providers::{Happening, Listed, Scrubbed, TypeName};

use crate::feed::{Account, Feed, Part};
use crate::retry::Failure;
use crate::supervisor::Span;
use crate::{Health, Listing, SourceConfig, Watcher};

#[derive(Default)]
struct File {
    stamp: Option<(SystemTime, u64, PathBuf)>,
    /// What it held when it last parsed.
    good: Scrubbed,
    problem: Option<Problem>,
}

/// What the folder says as a whole.
#[derive(Default)]
struct Told {
    objects: BTreeMap<(TypeName, String), Arc<str>>,
    listed: BTreeSet<Part>,
    partial: BTreeSet<TypeName>,
}

pub(crate) async fn run(path: &Path, listed: &[Listed], config: &SourceConfig, feed: &Feed, span: Span) {
    let (mut watcher, mut known, mut told) = (Watcher::default(), BTreeMap::new(), None);
    loop {
        if span == Span::Forever {
            watcher.watch(&[path.to_owned()]);
        }
        if let Err(error) = path.metadata() {
            feed.lock().lost(&Failure::new(format!("{} cannot be read: {error}", path.display())));
        } else {
            let mut account = feed.lock();
            known = read_all(path, known, &mut account);
            let was_lost = account.heard();
            told = Some(tell(&known, listed, told.filter(|_| !was_lost), &mut account));
        }
        feed.flush().await;
        if span != Span::Forever {
            return;
        }
        // The interval covers file systems that report no changes, such as NFS.
        let _ = tokio::time::timeout(config.interval, watcher.changed()).await;
    }
}

fn read_all(folder: &Path, mut known: BTreeMap<String, File>, account: &mut Account) -> BTreeMap<String, File> {
    let mut present = BTreeMap::new();
    for found in files(folder) {
        let name = found.as_ref().map_or_else(|problem| problem.file.clone(), |path| path.display().to_string());
        let mut file = known.remove(&name).unwrap_or_default();
        let stamp = |path: &PathBuf| {
            path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len(), path.canonicalize().ok()?)))
        };
        let stamp = found.as_ref().ok().and_then(stamp);
        // Two saves within the clock's grain leave the same stamp, so a recent one proves nothing.
        let is_settled =
            stamp.as_ref().is_some_and(|(modified, ..)| modified.elapsed().is_ok_and(|age| age.as_secs() >= 2));
        if file.stamp.is_none() || file.stamp != stamp {
            let had = file.problem.take();
            file.read(found.and_then(|path| Source::open(&path)), &name, account);
            if let Some(problem) = file.problem.as_ref().filter(|problem| had.as_ref() != Some(problem)) {
                tracing::warn!(problem = problem.to_string(), "a file cannot be read");
            }
        }
        file.stamp = stamp.filter(|_| is_settled);
        present.insert(name, file);
    }
    let listing = |(name, file): (&String, &File)| Listing {
        name: name.clone(),
        state: if file.problem.is_some() { Health::Partial } else { Health::Fresh },
        objects: file.good.objects.len(),
        lists: 1,
        optional: false,
        error: file.problem.as_ref().map(Problem::to_string),
    };
    account.files = present.iter().map(listing).collect();
    present
}

impl File {
    /// A file that is broken or half written keeps what it last held.
    fn read(&mut self, source: Result<Source, Problem>, name: &str, account: &mut Account) {
        let mut new = match source {
            Ok(source) => account.scrubber.scrub(&source, None),
            Err(problem) => Scrubbed { broken: Some(problem), ..Scrubbed::default() },
        };
        if new.broken.is_none() && new.is_blank && !self.good.objects.is_empty() {
            new.broken = Some(Problem::new(name, "is empty", "write it again, or delete it to forget its objects"));
        }
        self.problem = new.broken.clone().or(new.problems.first().cloned());
        if new.broken.is_none() {
            // An object with a wrong value has not gone away.
            let keys: BTreeSet<_> = new.objects.iter().map(|it| (it.of, it.key.clone())).collect();
            let old = std::mem::take(&mut self.good.objects).into_iter();
            new.objects
                .extend(old.filter(|it| new.partial.contains(&it.of) && !keys.contains(&(it.of, it.key.clone()))));
            self.good = new;
        } else {
            let known: BTreeSet<_> = self.good.objects.iter().map(|it| (it.of, &it.key)).collect();
            let missed: Vec<_> =
                new.objects.iter().filter(|it| !known.contains(&(it.of, &it.key))).map(|it| it.of).collect();
            self.good.partial = missed;
        }
    }
}

fn tell(files: &BTreeMap<String, File>, listed: &[Listed], before: Option<Told>, account: &mut Account) -> Told {
    let mut now = Told::default();
    now.listed.extend(listed.iter().flat_map(|listed| listed.kinds().map(|of| Part::of(of, listed.cluster()))));
    for File { good, .. } in files.values() {
        now.objects.extend(good.objects.iter().map(|it| ((it.of, it.key.clone()), it.json.clone())));
        now.listed.extend(good.empty.iter().map(|of| Part::of(*of, None)));
        now.partial.extend(&good.partial);
    }
    // A listing cannot be taken back alone, so a change in them starts the source afresh, within one update.
    let before =
        before.filter(|before| (&before.listed, &before.partial) == (&now.listed, &now.partial)).unwrap_or_else(|| {
            account.say(Happening::Dropped, None, None);
            now.listed.iter().for_each(|part| account.say_list(Happening::Listed, part, &[]));
            now.partial.iter().for_each(|of| account.say_list(Happening::Partial, &Part::of(*of, None), &[]));
            Told::default()
        });
    for (_, json) in before.objects.iter().filter(|(key, _)| !now.objects.contains_key(*key)) {
        account.say(Happening::Deleted, None, Some(json.to_string()));
    }
    for (key, json) in &now.objects {
        match before.objects.get(key) {
            Some(old) if old == json => {}
            Some(_) => account.say(Happening::Modified, None, Some(json.to_string())),
            None => account.say(Happening::Added, None, Some(json.to_string())),
        }
    }
    now
}
