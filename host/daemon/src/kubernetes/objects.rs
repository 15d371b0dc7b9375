//! Lists and watches the Policy, Mapping and Catalog objects.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, SelectAll, StreamExt};
use kube::api::{Api, ListParams, WatchEvent, WatchParams};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout_at};
use unwedge_input::API_VERSION;
use unwedge_loader::object_path;
use unwedge_net::Failure;

use super::cluster::{Cluster, CustomKind, Object, Objects};
use super::raw_object::RawObject;
use crate::state::{Handle, Part};

const KINDS: [CustomKind; 3] = [
    CustomKind { api_version: API_VERSION, kind: "Policy", plural: "policies" },
    CustomKind { api_version: API_VERSION, kind: "Mapping", plural: "mappings" },
    CustomKind { api_version: API_VERSION, kind: "Catalog", plural: "catalogs" },
];
/// A new list finds a CRD that was installed since the last one, and replaces a watch that has silently died.
const RELIST_AFTER: Duration = Duration::from_secs(30);
const RETRY_AFTER: Duration = Duration::from_secs(3);
/// Changes are gathered for this long, so that objects which are applied together cause one reload.
const DEBOUNCE: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Listing {
    objects: Objects,
    collections: Vec<Collection>,
}

/// A kind that the server has, and the version to watch it from.
struct Collection {
    kind: CustomKind,
    resource_version: String,
}

enum Change {
    Applied(Object),
    Deleted(Object),
    /// The watch has ended or failed, so later changes would be missed.
    WatchEnded,
}

impl Object {
    fn read(kind: CustomKind, RawObject { metadata, spec, status }: RawObject) -> Option<Self> {
        let name = metadata.name?;
        let manifest = format!(
            r#"{{"apiVersion":"{API_VERSION}","kind":"{}","metadata":{},"spec":{}}}"#,
            kind.kind,
            json!({"name": name}),
            spec.as_ref().map_or("null", |spec| spec.get()),
        );
        Some(Self {
            kind,
            namespace: metadata.namespace?,
            name,
            generation: metadata.generation?,
            manifest: manifest.into_bytes().into(),
            status,
        })
    }

    fn path(&self) -> PathBuf {
        object_path(&self.namespace, self.kind.plural, &self.name)
    }
}

impl Change {
    fn read(kind: CustomKind, event: kube::Result<WatchEvent<RawObject>>) -> Option<Self> {
        match event {
            Ok(WatchEvent::Added(item) | WatchEvent::Modified(item)) => Object::read(kind, item).map(Self::Applied),
            Ok(WatchEvent::Deleted(item)) => Object::read(kind, item).map(Self::Deleted),
            Ok(WatchEvent::Bookmark(_)) => None,
            Ok(WatchEvent::Error(_)) | Err(_) => Some(Self::WatchEnded),
        }
    }
}

/// Keeps `cluster.objects` up to date. While the objects cannot be listed, the last ones keep running.
pub async fn follow(cluster: &Cluster, state: &Handle) -> anyhow::Result<()> {
    loop {
        let listed = list(cluster).await;
        if let Ok(listing) = &listed {
            publish(cluster, &listing.objects);
        }
        state.report(Part::Objects, "Policy objects", listed.as_ref().map(drop)).await?;
        let Listing { objects, collections } = listed.unwrap_or_default();
        match watch(cluster, &collections).await {
            Ok(changes) if !collections.is_empty() => {
                apply_changes(cluster, objects, changes).await;
                sleep(DEBOUNCE).await;
            }
            _ => sleep(RETRY_AFTER).await,
        }
    }
}

async fn list(cluster: &Cluster) -> Result<Listing, Failure> {
    let client = cluster.client.connect().await?;
    // The server checks rights before it looks for a kind, so asking for a kind with no CRD could give a 403.
    let served = cluster.client.read(client.list_api_group_resources(API_VERSION)).await?.unwrap_or_default();
    let mut listing = Listing::default();
    for kind in KINDS {
        if !served.resources.iter().any(|resource| resource.name == kind.plural) {
            continue;
        }
        let api = Api::<RawObject>::all_with(client.clone(), &kind.resource());
        let Some(list) = cluster.client.read(api.list(&ListParams::default())).await? else { continue };
        let objects = list.items.into_iter().filter_map(|item| Object::read(kind, item));
        listing.objects.extend(objects.map(|object| (object.path(), object)));
        let resource_version = list.metadata.resource_version.unwrap_or_default();
        listing.collections.push(Collection { kind, resource_version });
    }
    Ok(listing)
}

type Changes = SelectAll<BoxStream<'static, Change>>;

async fn watch(cluster: &Cluster, collections: &[Collection]) -> Result<Changes, Failure> {
    let mut changes = Changes::new();
    for collection in collections {
        let kind = collection.kind;
        let api = Api::<RawObject>::all_with(cluster.client.connect().await?, &kind.resource());
        let events = cluster.client.send(api.watch(&WatchParams::default(), &collection.resource_version)).await?;
        let of_kind = events.filter_map(move |event| std::future::ready(Change::read(kind, event)));
        changes.push(of_kind.chain(stream::iter([Change::WatchEnded])).boxed());
    }
    Ok(changes)
}

/// Runs until it is time to list again.
async fn apply_changes(cluster: &Cluster, mut objects: Objects, mut changes: Changes) {
    let relist_at = Instant::now() + RELIST_AFTER;
    let mut publish_at = None;
    loop {
        match timeout_at(publish_at.unwrap_or(relist_at), changes.next()).await {
            Ok(Some(Change::Applied(object))) => _ = objects.insert(object.path(), object),
            Ok(Some(Change::Deleted(object))) => _ = objects.remove(&object.path()),
            Err(_) if publish_at.is_some() => {
                publish(cluster, &objects);
                publish_at = None;
                continue;
            }
            Ok(Some(Change::WatchEnded) | None) | Err(_) => return publish(cluster, &objects),
        }
        publish_at.get_or_insert_with(|| Instant::now() + DEBOUNCE);
    }
}

/// Wakes the reloader only if a spec has changed, since a new status is no reason for a reload.
fn publish(cluster: &Cluster, objects: &Objects) {
    cluster.objects.send_if_modified(|published| {
        let previous = published.replace(objects.clone());
        !previous.is_some_and(|previous| have_same_specs(&previous, objects))
    });
}

fn have_same_specs(old: &Objects, new: &Objects) -> bool {
    old.keys().eq(new.keys())
        && old
            .values()
            .zip(new.values())
            .all(|(old, new)| old.generation == new.generation && old.manifest == new.manifest)
}
