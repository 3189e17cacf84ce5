//! The Prometheus metrics of `serve`. No label takes its value from a client.

mod ack_latency;
mod sources;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use steerway_runtime::metrics::register;
use steerway_server::{Event, ResourceType};

use self::ack_latency::AckLatency;
pub(crate) use self::sources::SourceGauges;

pub(crate) const TYPE_NAMES: [(ResourceType, &str); 6] = [
    (ResourceType::CLUSTER, "clusters"),
    (ResourceType::ENDPOINTS, "endpoints"),
    (ResourceType::LISTENER, "listeners"),
    (ResourceType::ROUTES, "routes"),
    (ResourceType::SECRET, "secrets"),
    (steerway_xds::internal::HOST_TABLE, "virtual_hosts"),
];

/// A counter for each known type and one for the rest, found without a lock.
struct CountersByType(Vec<Counter>);

impl CountersByType {
    fn register(registry: &mut Registry, name: &str, help: &str) -> Self {
        let family: OneLabelFamily<Counter> = register(registry, name, help);
        let labels = TYPE_NAMES.map(|(_, label)| label).into_iter().chain(["other"]);
        Self(labels.map(|label| family.get_or_create(&[("type", label)]).clone()).collect())
    }

    fn add(&self, resource_type: &ResourceType, amount: usize) {
        self.0[TYPE_NAMES.iter().position(|(known, _)| known == resource_type).unwrap_or(TYPE_NAMES.len())]
            .inc_by(amount as u64);
    }
}

type OneLabelFamily<M> = Family<[(&'static str, &'static str); 1], M>;

pub(crate) struct Metrics {
    streams: Gauge,
    responses: CountersByType,
    resources_sent: CountersByType,
    acks: CountersByType,
    nacks: CountersByType,
    blank_endpoints: Counter,
    blank_routes: Counter,
    pub(crate) ack_latency: AckLatency,
    warming_timeouts: Counter,
    refusals_for_identity: Counter,
    refusals_when_full: Counter,
    shed_moves: Counter,
    advised_moves: Counter,
    stale: Gauge,
    peers: Gauge,
    diverged: Gauge,
    services: Gauge,
    proxies: Gauge,
}

/// A counter for each value of one label, so that every series exists from the start.
fn counters<const N: usize>(
    registry: &mut Registry,
    name: &str,
    help: &str,
    label: &'static str,
    values: [&'static str; N],
) -> [Counter; N] {
    let family: OneLabelFamily<Counter> = register(registry, name, help);
    values.map(|value| family.get_or_create(&[(label, value)]).clone())
}

impl Metrics {
    pub(crate) fn new(registry: &mut Registry) -> Self {
        let ack_latency = AckLatency::default();
        registry.register_collector(Box::new(ack_latency.clone()));
        let [blank_endpoints, blank_routes] = counters(
            registry,
            "xds_blank_answers",
            "Names answered with an empty resource because no source provides them",
            "type",
            ["endpoints", "routes"],
        );
        let [refusals_for_identity, refusals_when_full] =
            counters(registry, "xds_refusals", "Streams refused", "reason", ["identity", "full"]);
        let [shed_moves, advised_moves] = counters(
            registry,
            "xds_moves",
            "Clients asked to move to another replica",
            "reason",
            ["shed", "advised"],
        );
        Self {
            ack_latency,
            blank_endpoints,
            blank_routes,
            refusals_for_identity,
            refusals_when_full,
            shed_moves,
            advised_moves,
            diverged: register(
                registry,
                "peers_diverged",
                "Other replicas that have served a different configuration for 10 s",
            ),
            streams: register(registry, "xds_streams", "Open xDS streams"),
            responses: CountersByType::register(registry, "xds_responses", "Responses sent"),
            resources_sent: CountersByType::register(
                registry,
                "xds_resources_sent",
                "Resources in the responses sent",
            ),
            acks: CountersByType::register(registry, "xds_acks", "Responses that clients ACKed"),
            nacks: CountersByType::register(registry, "xds_nacks", "Responses that clients NACKed"),
            warming_timeouts: register(
                registry,
                "xds_warming_timeouts",
                "Routes and listeners sent before their cluster was accepted",
            ),
            stale: register(registry, "stale", "1 while this replica tells clients to prefer another"),
            peers: register(registry, "peers", "Other replicas that answer"),
            services: register(registry, "services", "Services served"),
            proxies: register(registry, "proxies", "Proxies defined"),
        }
    }

    pub(crate) fn record_refusal(&self, code: tonic::Code) {
        match code {
            tonic::Code::ResourceExhausted => self.refusals_when_full.inc(),
            _ => self.refusals_for_identity.inc(),
        };
    }

    pub(crate) fn record_move(&self, is_advised: bool) {
        let moves = if is_advised { &self.advised_moves } else { &self.shed_moves };
        moves.inc();
    }

    pub(crate) fn set_replica_gauges(&self, is_stale: bool, peers: usize, diverged: usize) {
        self.diverged.set(diverged as i64);
        self.stale.set(is_stale.into());
        self.peers.set(peers as i64);
    }

    pub(crate) fn record_event(&self, event: Event<'_>) {
        match event {
            Event::Connected { .. } => _ = self.streams.inc(),
            Event::Disconnected { .. } => _ = self.streams.dec(),
            Event::Sent { resource_type, resources, .. } => {
                self.responses.add(resource_type, 1);
                self.resources_sent.add(resource_type, resources);
            }
            Event::Acked { resource_type, delay, .. } => {
                self.acks.add(resource_type, 1);
                if let Some(delay) = delay {
                    self.ack_latency.observe(delay);
                }
            }
            Event::NotFound { resource_type: &ResourceType::ENDPOINTS, .. } => _ = self.blank_endpoints.inc(),
            Event::NotFound { resource_type: &ResourceType::ROUTES, .. } => _ = self.blank_routes.inc(),
            Event::Nacked { resource_type, .. } => self.nacks.add(resource_type, 1),
            Event::WarmingTimedOut { .. } => _ = self.warming_timeouts.inc(),
            _ => {}
        }
    }

    pub(crate) fn set_config_gauges(&self, services: usize, proxies: usize) {
        self.services.set(services as i64);
        self.proxies.set(proxies as i64);
    }
}
