//! This replica's Envoys, and the stage whose view each of their streams has.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use steerway_model::Name;
use steerway_rollout::{EnvoyReport, Recorder};
use steerway_server::internal::{BehindReason, REBALANCED, StreamHandle, SyncStatus};
use steerway_server::{Client, Hello, ResourceType, View};
use steerway_translate::{EnvoyClass, NodeClass};
use steerway_util::text::{printable, without_keys};
use steerway_xds::internal::COMMAND_HEADER;

const MAX_REJECTIONS: usize = 8;
const MAX_REJECTION_BYTES: usize = 500;

#[derive(Default)]
pub(crate) struct StagedEnvoys(Mutex<Registry>);

#[derive(Default)]
struct Registry {
    /// By proxy and by key.
    envoys: HashMap<Name, BTreeMap<String, Envoy>>,
    /// The proxy and the key of each stream.
    streams: HashMap<u64, (Name, String)>,
    /// Of the proxies that have rollouts.
    memberships: HashMap<Name, Membership>,
}

#[derive(Clone, Default)]
struct Envoy {
    /// One, or without ADS several.
    streams: BTreeMap<u64, (StreamHandle, EnvoyClass)>,
    stage: Option<u8>,
}

pub(super) struct Membership {
    /// The first stage of each Envoy that is in one.
    pub(super) stages: BTreeMap<String, u8>,
    pub(super) recorder: Arc<Mutex<Recorder>>,
}

impl StagedEnvoys {
    /// Registers the stream if it is an Envoy's, and returns its view.
    pub(crate) fn admit(&self, hello: &Hello, node: NodeClass<'_>) -> View {
        let NodeClass::Envoy { proxy, class, stage: _ } = node else { return node.view() };
        if hello.headers().contains_key(COMMAND_HEADER) {
            return node.view();
        }
        let client = hello.client();
        let Registry { envoys, streams, memberships } = &mut *self.0.lock();
        let proxy = Name::from(proxy);
        let of_proxy = envoys.entry(proxy.clone()).or_default();
        let key = key_of(client, |key| client.is_aggregated() && of_proxy.contains_key(key));
        let envoy = of_proxy.entry(key.clone()).or_default();
        envoy.stage = memberships.get(&proxy).and_then(|membership| membership.stages.get(&key).copied());
        envoy.streams.insert(client.stream_id(), (StreamHandle::of(hello), class));
        let view = NodeClass::Envoy { proxy: &proxy, class, stage: envoy.stage }.view();
        streams.insert(client.stream_id(), (proxy, key));
        view
    }

    /// `is_expected` says that this replica is shutting down.
    pub(crate) fn release(&self, client: &Client, reason: &str, is_expected: bool) {
        let Registry { envoys, streams, memberships } = &mut *self.0.lock();
        let Some((proxy, key)) = streams.remove(&client.stream_id()) else { return };
        let Some(of_proxy) = envoys.get_mut(&proxy) else { return };
        let Some(envoy) = of_proxy.get_mut(&key) else { return };
        envoy.streams.remove(&client.stream_id());
        if !envoy.streams.is_empty() {
            return;
        }
        if let Some(membership) =
            memberships.get(&proxy).filter(|_| !is_expected && !reason.contains(REBALANCED))
        {
            membership.recorder.lock().record_disconnect(&key, envoy.stage);
        }
        of_proxy.remove(&key);
        if of_proxy.is_empty() {
            envoys.remove(&proxy);
        }
    }

    pub(super) fn recorder(&self, proxy: &str) -> Option<Arc<Mutex<Recorder>>> {
        self.0.lock().memberships.get(proxy).map(|membership| membership.recorder.clone())
    }

    /// Gives each Envoy the view of its stage.
    pub(super) fn assign(&self, new: HashMap<Name, Membership>) {
        let mut moves = Vec::new();
        {
            let Registry { envoys, memberships, .. } = &mut *self.0.lock();
            let proxies: BTreeSet<_> = memberships.keys().chain(new.keys()).collect();
            for proxy in proxies {
                for (key, envoy) in envoys.get_mut(proxy).into_iter().flatten() {
                    let stage = new.get(proxy).and_then(|membership| membership.stages.get(key).copied());
                    if std::mem::replace(&mut envoy.stage, stage) != stage {
                        let view =
                            |class: &EnvoyClass| NodeClass::Envoy { proxy, class: *class, stage }.view();
                        moves.extend(
                            envoy.streams.values().map(|(stream, class)| (stream.clone(), view(class))),
                        );
                    }
                }
            }
            *memberships = new;
        }
        // A stream's own lock is never taken under the registry's.
        moves.into_iter().for_each(|(stream, view)| stream.set_view(view));
    }

    pub(super) fn reports(&self, proxy: &str) -> Vec<EnvoyReport> {
        let envoys = self.0.lock().envoys.get(proxy).cloned().unwrap_or_default();
        envoys.into_iter().map(|(key, envoy)| envoy.report(key)).collect()
    }
}

/// Of the Envoys that share a node id and an IP address, all but the first on each replica are known by their connection.
fn key_of(client: &Client, is_taken: impl Fn(&str) -> bool) -> String {
    let ip = client.address().map_or("?".into(), |address| address.ip().to_canonical().to_string());
    let key = format!("{} at {ip}", printable(client.node_id()));
    let port = client.address().map_or(0, |address| address.port());
    if is_taken(&key) { format!("{key} (port {port}, stream {})", client.stream_id()) } else { key }
}

impl Envoy {
    fn report(self, key: String) -> EnvoyReport {
        let mut types: Vec<_> =
            self.streams.values().flat_map(|(stream, _)| stream.sync_statuses()).collect();
        types.retain(|status| {
            ![ResourceType::ENDPOINTS, ResourceType::SECRET].contains(&status.resource_type)
        });
        let has_listeners = types.iter().any(|status| status.resource_type == ResourceType::LISTENER);
        let rejection = |reason: &str| {
            let reason = printable(&without_keys(reason).lines().collect::<Vec<_>>().join(" "));
            reason[..reason.floor_char_boundary(MAX_REJECTION_BYTES)].to_owned()
        };
        let nacks = types.iter().flat_map(|status| &status.rejections);
        EnvoyReport {
            key,
            stage: self.stage,
            has_accepted: has_listeners && types.iter().all(has_answered),
            rejections: nacks.take(MAX_REJECTIONS).map(|nack| rejection(&nack.reason)).collect(),
        }
    }
}

fn has_answered(status: &SyncStatus) -> bool {
    match status.behind {
        None | Some((_, BehindReason::Nacked)) => true,
        // What only lingers is no part of the change.
        Some((_, BehindReason::MakeBeforeBreak)) => status
            .names()
            .all(|name| status.resource(name).is_none_or(|own| own.is_accepted || own.served.is_none())),
        Some(_) => false,
    }
}
