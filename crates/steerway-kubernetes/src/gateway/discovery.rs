//! Which of Gateway API's kinds the cluster has, and in which version. Asking needs no permission, unlike
//! watching CRDs.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::mpsc;
use tokio::time::sleep;

use super::api::{API_VERSIONS, ApiKind, GROUP};
use crate::api::{Access, Error};
use crate::object::Resource;
use crate::watch::Watchers;

const INTERVAL: Duration = Duration::from_secs(2);
/// An API server that is starting may not list them all yet, so a kind is gone only after this many looks.
const LOOKS: usize = 5;

/// For each kind, the place in `API_VERSIONS` of the best version that is served.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Served(BTreeMap<ApiKind, usize>);

impl Served {
    pub(super) fn resource(&self, kind: ApiKind) -> Option<Resource> {
        self.0.get(&kind).map(|&version| kind.resource(API_VERSIONS[version]))
    }

    fn add(&mut self, kind: ApiKind, version: usize) {
        self.0.entry(kind).and_modify(|best| *best = version.min(*best)).or_insert(version);
    }
}

impl std::fmt::Debug for Served {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let version = |index: usize| API_VERSIONS[index].trim_start_matches(GROUP).trim_start_matches('/');
        f.debug_map().entries(self.0.iter().map(|(kind, &index)| (kind.plural(), version(index)))).finish()
    }
}

/// Sends the first answer, and each that differs.
pub(super) async fn follow(watchers: Watchers, sender: mpsc::Sender<Served>) {
    let (id, mut answers, mut sent) = (watchers.next_id(), VecDeque::new(), None);
    while !sender.is_closed() {
        let mut retry_after = Duration::ZERO;
        match ask(&watchers.access).await {
            Ok(answer) => {
                watchers.set_error(id, None);
                answers.truncate(LOOKS - 1);
                answers.push_front(answer);
                let mut served = Served::default();
                answers.iter().flatten().for_each(|&(kind, version)| served.add(kind, version));
                if sent.replace(served.clone()).as_ref() != Some(&served)
                    && sender.send(served).await.is_err()
                {
                    return;
                }
            }
            Err(error) => {
                retry_after = error.retry_after();
                let cause = error.describe("get", &format!("/apis/{GROUP}"), None);
                match sent {
                    None => watchers.set_error(id, Some(cause)),
                    // By now the watches tell of an outage.
                    Some(_) => tracing::debug!(cause, "cannot look for Gateway API's kinds"),
                }
            }
        }
        sleep(retry_after.max(if sent.is_some() { INTERVAL } else { INTERVAL / 4 })).await;
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Group {
    versions: Vec<Version>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    group_version: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResourceList {
    resources: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
}

async fn ask(access: &Access) -> Result<Vec<(ApiKind, usize)>, Error> {
    let (mut found, mut wanted) = (Vec::new(), ApiKind::ALL.to_vec());
    let group: Group = access.get(&format!("/apis/{GROUP}")).await?.unwrap_or_default();
    let is_served =
        |api_version: &str| group.versions.iter().any(|served| served.group_version == api_version);
    for (version, api_version) in API_VERSIONS.iter().enumerate().filter(|(_, known)| is_served(known)) {
        let list: ResourceList = access.get(&format!("/apis/{api_version}")).await?.unwrap_or_default();
        let is_listed = |kind: &mut ApiKind| list.resources.iter().any(|listed| listed.name == kind.plural());
        found.extend(wanted.extract_if(.., is_listed).map(|kind| (kind, version)));
        if wanted.is_empty() {
            break;
        }
    }
    Ok(found)
}
