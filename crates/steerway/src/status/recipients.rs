//! The connected clients that a planned change would reach.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use steerway_inspect::plan::{Audience, ClientGroup};
use steerway_model::resource_names::ServerResource;

use super::api::MAX_SAMPLE_NODES;
use super::clients::ConnectedClient;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Recipients {
    /// How many replicas have answered. One of an older release does not.
    pub(super) replicas: usize,
    /// Sorted by proxy.
    pub(super) groups: Vec<ClientGroup>,
    /// The services of the audience that a gRPC client subscribes to.
    pub(super) dialled: BTreeSet<String>,
}

impl Recipients {
    pub(super) fn among(clients: &[ConnectedClient], audience: &Audience) -> Self {
        let mut dialled = BTreeSet::new();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for client in clients {
            let proxy = client.first.proxy();
            let is_reached = match proxy {
                Some(proxy) => audience.proxies.contains(proxy),
                None => {
                    add_subscriptions(client, &audience.grpc_services, &mut dialled)
                        || serves_any(client, &audience.grpc_servers)
                }
            };
            if is_reached {
                groups.entry(proxy).or_default().push(client);
            }
        }
        let name = |client: &&ConnectedClient| match client.first.handle.client().address() {
            Some(address) => format!("{} at {address}", client.node()),
            None => client.node().into(),
        };
        let group = |(proxy, clients): (Option<&str>, Vec<_>)| ClientGroup {
            proxy: proxy.map(Into::into),
            count: clients.len(),
            first: clients.iter().take(MAX_SAMPLE_NODES).map(name).collect(),
        };
        Self {
            replicas: 1,
            groups: groups.into_iter().map(group).collect(),
            dialled: dialled.into_iter().cloned().collect(),
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.replicas += other.replicas;
        self.dialled.extend(other.dialled);
        for group in other.groups {
            match self.groups.binary_search_by(|own| own.proxy.cmp(&group.proxy)) {
                Ok(index) => {
                    let own = &mut self.groups[index];
                    own.count += group.count;
                    own.first.extend(group.first);
                    own.first.truncate(MAX_SAMPLE_NODES);
                }
                Err(index) => self.groups.insert(index, group),
            }
        }
    }
}

/// Each of a gRPC client's resources has the name of a service. Returns whether it has any of these.
fn add_subscriptions<'a>(
    client: &ConnectedClient,
    services: &'a BTreeSet<String>,
    found: &mut BTreeSet<&'a String>,
) -> bool {
    let names = client.sync_statuses.iter().flat_map(|sync| sync.names());
    let own: Vec<_> = names.filter_map(|name| services.get(&**name)).collect();
    found.extend(&own);
    !own.is_empty()
}

fn serves_any(client: &ConnectedClient, services: &BTreeSet<String>) -> bool {
    let names = client.sync_statuses.iter().flat_map(|sync| sync.names());
    names.filter_map(|name| ServerResource::parse(name)).any(|resource| services.contains(resource.service))
}
