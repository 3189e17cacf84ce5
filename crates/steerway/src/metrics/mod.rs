//! What `serve` counts. No label takes its value from a client.

mod landing;
mod sources;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use steerway_runtime::metrics::register;
use steerway_server::{Event, ResourceType};

use self::landing::Landing;
pub(crate) use self::sources::SourceGauges;

pub(crate) const TYPES: [(ResourceType, &str); 5] = [
    (ResourceType::CLUSTER, "clusters"),
    (ResourceType::ENDPOINTS, "endpoints"),
    (ResourceType::LISTENER, "listeners"),
    (ResourceType::ROUTES, "routes"),
    (ResourceType::SECRET, "secrets"),
];

/// A counter for each known type and one for the rest, found without a lock.
struct ByType(Vec<Counter>);

impl ByType {
    fn register(registry: &mut Registry, name: &str, help: &str) -> Self {
        let family: Labelled<Counter> = register(registry, name, help);
        let labels = TYPES.map(|(_, label)| label).into_iter().chain(["other"]);
        Self(labels.map(|label| family.get_or_create(&[("type", label)]).clone()).collect())
    }

    fn add(&self, resource_type: &ResourceType, amount: usize) {
        self.0[TYPES.iter().position(|(known, _)| known == resource_type).unwrap_or(TYPES.len())]
            .inc_by(amount as u64);
    }
}

type Labelled<M> = Family<[(&'static str, &'static str); 1], M>;

pub(crate) struct Metrics {
    streams: Gauge,
    responses: ByType,
    resources_sent: ByType,
    acks: ByType,
    nacks: ByType,
    blanks: [Counter; 2],
    pub(crate) landing: Landing,
    warming_timeouts: Counter,
    refusals: [Counter; 2],
    moves: [Counter; 2],
    stale: Gauge,
    peers: Gauge,
    diverged: Gauge,
    services: Gauge,
    proxies: Gauge,
}

/// A counter for each value of one label, so that all show from the start.
fn counters<const N: usize>(
    registry: &mut Registry,
    (name, help): (&str, &str),
    label: &'static str,
    values: [&'static str; N],
) -> [Counter; N] {
    let family: Labelled<Counter> = register(registry, name, help);
    values.map(|value| family.get_or_create(&[(label, value)]).clone())
}

impl Metrics {
    pub(crate) fn new(registry: &mut Registry) -> Self {
        let landing = Landing::default();
        registry.register_collector(Box::new(landing.clone()));
        Self {
            landing,
            blanks: counters(
                registry,
                ("xds_blank_answers", "Names that were answered with a blank, since nobody provides them"),
                "type",
                ["endpoints", "routes"],
            ),
            diverged: register(
                registry,
                "peers_diverged",
                "Other replicas that have served other configuration for 10 s",
            ),
            streams: register(registry, "xds_streams", "Open xDS streams"),
            responses: ByType::register(registry, "xds_responses", "Responses sent"),
            resources_sent: ByType::register(
                registry,
                "xds_resources_sent",
                "Resources in the responses sent",
            ),
            acks: ByType::register(registry, "xds_acks", "Responses accepted"),
            nacks: ByType::register(registry, "xds_nacks", "Responses rejected"),
            warming_timeouts: register(
                registry,
                "xds_warming_timeouts",
                "Routes and listeners sent before their cluster was accepted",
            ),
            refusals: counters(registry, ("xds_refusals", "Streams refused"), "reason", ["identity", "full"]),
            moves: counters(
                registry,
                ("xds_moves", "Clients asked to move to another replica"),
                "reason",
                ["shed", "advised"],
            ),
            stale: register(registry, "stale", "1 while this replica tells clients to prefer another"),
            peers: register(registry, "peers", "Other replicas that answer"),
            services: register(registry, "services", "Services served"),
            proxies: register(registry, "proxies", "Proxies defined"),
        }
    }

    pub(crate) fn refused(&self, code: tonic::Code) {
        self.refusals[usize::from(code == tonic::Code::ResourceExhausted)].inc();
    }

    pub(crate) fn asked_to_move(&self, is_advised: bool) {
        self.moves[usize::from(is_advised)].inc();
    }

    pub(crate) fn replica(&self, is_stale: bool, peers: usize, diverged: usize) {
        self.diverged.set(diverged as i64);
        self.stale.set(is_stale.into());
        self.peers.set(peers as i64);
    }

    pub(crate) fn count(&self, event: Event<'_>) {
        match event {
            Event::Connected { .. } => _ = self.streams.inc(),
            Event::Disconnected { .. } => _ = self.streams.dec(),
            Event::Sent { resource_type, resources, .. } => {
                self.responses.add(resource_type, 1);
                self.resources_sent.add(resource_type, resources);
            }
            Event::Acked { resource_type, delay, .. } => {
                self.acks.add(resource_type, 1);
                delay.into_iter().for_each(|delay| self.landing.observe(delay));
            }
            Event::NotFound { resource_type: &ResourceType::ENDPOINTS, .. } => _ = self.blanks[0].inc(),
            Event::NotFound { resource_type: &ResourceType::ROUTES, .. } => _ = self.blanks[1].inc(),
            Event::Nacked { resource_type, .. } => self.nacks.add(resource_type, 1),
            Event::WarmingTimedOut { .. } => _ = self.warming_timeouts.inc(),
            _ => {}
        }
    }

    pub(crate) fn configured(&self, services: usize, proxies: usize) {
        self.services.set(services as i64);
        self.proxies.set(proxies as i64);
    }
}
