//! Finds the kinds that Mappings of many kinds take. A Crossplane provider brings a thousand, so only those that have
//! objects are watched.

use futures_util::{StreamExt, stream};
use serde::Deserialize;
use unwedge_net::Failure;
use unwedge_providers::{Mappings, ServedKind, Watch};

use super::api::Api;
use super::reflector::is_of_one_type;

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";
const AT_ONCE: usize = 8;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Groups {
    items: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    metadata: Named,
    /// The preferred one comes first.
    #[serde(default)]
    versions: Vec<Version>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Version {
    version: String,
    #[serde(default)]
    resources: Vec<Resource>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    resource: String,
    response_kind: ResponseKind,
    categories: Vec<String>,
}

#[derive(Default, Deserialize)]
struct ResponseKind {
    kind: String,
}

/// The watches of all the served kinds that the Mappings take.
pub(super) async fn mapped_kinds(api: &Api, mappings: &Mappings) -> Result<Vec<Watch>, Failure> {
    let body = match api.open("/apis", &[], AGGREGATED).await {
        Ok(body) => api.read(body).await?,
        Err(failure) if is_of_one_type(&failure) => return Ok(Vec::new()),
        Err(failure) => return Err(failure),
    };
    let mut watches: Vec<Watch> = Vec::new();
    for Group { metadata, versions } in serde_json::from_slice::<Groups>(&body).unwrap_or_default().items {
        for Version { version, resources } in versions {
            for Resource { resource: plural, response_kind, categories } in resources {
                let (group, version) = (metadata.name.clone(), version.clone());
                let watch =
                    mappings.watch_of(&ServedKind { group, version, kind: response_kind.kind, plural, categories });
                watches.extend(watch.filter(|new| watches.iter().all(|known| known.resource != new.resource)));
            }
        }
    }
    Ok(watches)
}

/// Those that have objects. Of those that cannot be listed the first stays, so that its failure shows.
pub(super) async fn in_use(api: &Api, watches: Vec<Watch>) -> Vec<Watch> {
    let probe = |watch: Watch| async move { (api.has_objects(&watch).await, watch) };
    let probed: Vec<_> = stream::iter(watches).map(probe).buffered(AT_ONCE).collect().await;
    let mut has_failed = [false; 2];
    let mut is_first_failure =
        |watch: &Watch| !std::mem::replace(&mut has_failed[usize::from(watch.is_optional)], true);
    probed
        .into_iter()
        .filter(|(has, watch)| has.as_ref().map_or_else(|_| is_first_failure(watch), |has| *has))
        .map(|(_, watch)| watch)
        .collect()
}
