//! Discovers which kinds of an API group the cluster serves, and in which versions. Discovery needs no permission,
//! unlike watching CRDs.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::mpsc;
use tokio::time::sleep;

use crate::api::{ApiClient, ApiError};
use crate::object::ApiResource;
use crate::watch::{Cluster, WatchRegistry};

const INTERVAL: Duration = Duration::from_secs(2);
/// An API server that is starting may not list every kind yet, so a kind is gone only after this many polls.
const POLLS_UNTIL_GONE: usize = 5;

/// The best version that is served of each kind.
#[derive(Clone, Default, PartialEq)]
pub(super) struct ServedVersions(BTreeMap<&'static str, ApiResource>);

impl ServedVersions {
    /// `resources` has the best version first.
    fn new(resources: impl DoubleEndedIterator<Item = ApiResource>) -> Self {
        Self(BTreeMap::from_iter(resources.rev().map(|resource| (resource.kind, resource))))
    }

    pub(super) fn resource(&self, kind: &str) -> Option<ApiResource> {
        self.0.get(kind).copied()
    }
}

impl std::fmt::Debug for ServedVersions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let version = |resource: &ApiResource| resource.api_version.rsplit('/').next().unwrap_or_default();
        f.debug_map().entries(self.0.values().map(|resource| (resource.plural, version(resource)))).finish()
    }
}

/// `wanted` are the kinds of `group` in each version that can be read, the best version first.
/// The receiver gets the first result and each change. An offline cluster serves every kind.
pub(super) fn start(
    registry: &WatchRegistry,
    group: &'static str,
    wanted: Vec<ApiResource>,
) -> mpsc::Receiver<ServedVersions> {
    let (sender, receiver) = mpsc::channel(1);
    match &registry.cluster {
        Cluster::Live(api_client) => {
            drop(tokio::spawn(poll(api_client.clone(), registry.clone(), group, wanted, sender)))
        }
        // A new channel has room.
        Cluster::Offline(_) => drop(sender.try_send(ServedVersions::new(wanted.into_iter()))),
    }
    receiver
}

async fn poll(
    api_client: ApiClient,
    registry: WatchRegistry,
    group: &'static str,
    wanted: Vec<ApiResource>,
    sender: mpsc::Sender<ServedVersions>,
) {
    let id = registry.next_id();
    let mut results = VecDeque::new();
    let mut sent = None;
    while !sender.is_closed() {
        let mut retry_after = Duration::ZERO;
        match discover(&api_client, group, &wanted).await {
            Ok(result) => {
                registry.set_error(id, None);
                results.truncate(POLLS_UNTIL_GONE - 1);
                results.push_front(result);
                let was_seen = |resource: &ApiResource| results.iter().flatten().any(|seen| seen == resource);
                let served = ServedVersions::new(wanted.iter().copied().filter(was_seen));
                if sent.replace(served.clone()).as_ref() != Some(&served)
                    && sender.send(served).await.is_err()
                {
                    return;
                }
            }
            Err(error) => {
                retry_after = error.retry_after();
                let cause = error.describe("get", &format!("/apis/{group}"), None);
                match sent {
                    None => registry.set_error(id, Some(cause)),
                    // After the first result, the watches report an outage.
                    Some(_) => tracing::debug!(cause, group, "cannot discover the kinds of an API group"),
                }
            }
        }
        sleep(retry_after.max(if sent.is_some() { INTERVAL } else { INTERVAL / 4 })).await;
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ApiGroup {
    versions: Vec<GroupVersion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GroupVersion {
    group_version: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResourceList {
    resources: Vec<ListedResource>,
}

#[derive(Deserialize)]
struct ListedResource {
    name: String,
}

/// Those of `wanted` that the cluster serves.
pub(super) async fn discover(
    api_client: &ApiClient,
    group: &str,
    wanted: &[ApiResource],
) -> Result<Vec<ApiResource>, ApiError> {
    let mut found: Vec<ApiResource> = Vec::new();
    let group: ApiGroup = api_client.get(&format!("/apis/{group}")).await?.unwrap_or_default();
    for of_version in wanted.chunk_by(|a, b| a.api_version == b.api_version) {
        let api_version = of_version[0].api_version;
        let is_new = |resource: &&ApiResource| found.iter().all(|known| known.kind != resource.kind);
        let missing: Vec<_> = of_version.iter().filter(is_new).copied().collect();
        if missing.is_empty() || group.versions.iter().all(|served| served.group_version != api_version) {
            continue;
        }
        let list: ResourceList = api_client.get(&format!("/apis/{api_version}")).await?.unwrap_or_default();
        let is_listed =
            |resource: &ApiResource| list.resources.iter().any(|listed| listed.name == resource.plural);
        found.extend(missing.into_iter().filter(is_listed));
    }
    Ok(found)
}
