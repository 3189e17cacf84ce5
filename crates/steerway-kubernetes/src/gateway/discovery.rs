//! Discovers which kinds of an API group the cluster serves, and in which versions. Discovery needs no permission,
//! unlike watching CRDs.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::api::{API_VERSIONS, ApiKind};
use crate::api::{ApiClient, ApiError};
use crate::object::ApiResource;
use crate::watch::{Cluster, WatchRegistry};

const INTERVAL: Duration = Duration::from_secs(2);
/// An API server that is starting may not list every kind yet, so a kind is gone only after this many polls.
const POLLS_UNTIL_GONE: usize = 5;

/// For each kind, the index in `API_VERSIONS` of the best version that is served.
#[derive(Clone, Default, PartialEq)]
pub(super) struct ServedVersions(BTreeMap<ApiKind, usize>);

impl ServedVersions {
    pub(super) fn resource(&self, kind: ApiKind) -> Option<ApiResource> {
        self.0.get(&kind).map(|&version| kind.resource(API_VERSIONS[version]))
    }

    fn add(&mut self, kind: ApiKind, version: usize) {
        self.0.entry(kind).and_modify(|best| *best = version.min(*best)).or_insert(version);
    }
}

impl std::fmt::Debug for ServedVersions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let version = |index: usize| API_VERSIONS[index].rsplit('/').next().unwrap_or_default();
        f.debug_map().entries(self.0.iter().map(|(kind, &index)| (kind.plural(), version(index)))).finish()
    }
}

/// The receiver gets the first result and each change. An offline cluster serves every kind.
pub(super) fn start(registry: &WatchRegistry, group: &'static str) -> mpsc::Receiver<ServedVersions> {
    let (sender, receiver) = mpsc::channel(1);
    match &registry.cluster {
        Cluster::Live(api_client) => {
            drop(tokio::spawn(poll(api_client.clone(), registry.clone(), group, sender)))
        }
        Cluster::Offline(_) => {
            let best = API_VERSIONS.iter().position(|version| version.starts_with(group));
            let kinds = ApiKind::ALL.into_iter().filter(|kind| kind.group() == group);
            let served = ServedVersions(kinds.filter_map(|kind| Some((kind, best?))).collect());
            // A new channel has room.
            drop(sender.try_send(served));
        }
    }
    receiver
}

async fn poll(
    api_client: ApiClient,
    registry: WatchRegistry,
    group: &'static str,
    sender: mpsc::Sender<ServedVersions>,
) {
    let id = registry.next_id();
    let mut results = VecDeque::new();
    let mut sent = None;
    while !sender.is_closed() {
        let mut retry_after = Duration::ZERO;
        match discover(&api_client, group).await {
            Ok(result) => {
                registry.set_error(id, None);
                results.truncate(POLLS_UNTIL_GONE - 1);
                results.push_front(result);
                let mut served = ServedVersions::default();
                results.iter().flatten().for_each(|&(kind, version)| served.add(kind, version));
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

async fn discover(api_client: &ApiClient, group: &str) -> Result<Vec<(ApiKind, usize)>, ApiError> {
    let mut found = Vec::new();
    let mut wanted = Vec::from_iter(ApiKind::ALL.into_iter().filter(|kind| kind.group() == group));
    let group: ApiGroup = api_client.get(&format!("/apis/{group}")).await?.unwrap_or_default();
    let is_served =
        |api_version: &str| group.versions.iter().any(|served| served.group_version == api_version);
    for (version, api_version) in API_VERSIONS.iter().enumerate().filter(|(_, known)| is_served(known)) {
        let list: ResourceList = api_client.get(&format!("/apis/{api_version}")).await?.unwrap_or_default();
        let is_listed = |kind: &mut ApiKind| list.resources.iter().any(|listed| listed.name == kind.plural());
        found.extend(wanted.extract_if(.., is_listed).map(|kind| (kind, version)));
        if wanted.is_empty() {
            break;
        }
    }
    Ok(found)
}
