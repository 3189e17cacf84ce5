//! `/metrics`. No label takes its value from a client.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use steerway_server::{Event, ResourceType};

const TYPES: [(ResourceType, &str); 5] = [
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
        let family = Family::<[(&str, &str); 1], Counter>::default();
        registry.register(name, help, family.clone());
        let labels = TYPES.map(|(_, label)| label).into_iter().chain(["other"]);
        Self(labels.map(|label| family.get_or_create(&[("type", label)]).clone()).collect())
    }

    fn add(&self, resource_type: &ResourceType, amount: usize) {
        self.0[TYPES.iter().position(|(known, _)| known == resource_type).unwrap_or(TYPES.len())]
            .inc_by(amount as u64);
    }
}

pub(crate) struct Metrics {
    registry: Registry,
    streams: Gauge,
    responses: ByType,
    resources_sent: ByType,
    acks: ByType,
    nacks: ByType,
    warming_timeouts: Counter,
    files_valid: Gauge,
    services: Gauge,
    proxies: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("steerway");
        let mut gauge = |name, help| {
            let gauge = Gauge::default();
            registry.register(name, help, gauge.clone());
            gauge
        };
        let streams = gauge("xds_streams", "Open xDS streams");
        let files_valid =
            gauge("files_valid", "1 if the files are valid, 0 if the last good state is served instead");
        let (services, proxies) = (gauge("services", "Services served"), gauge("proxies", "Proxies defined"));
        let warming_timeouts = Counter::default();
        registry.register(
            "xds_warming_timeouts",
            "Routes and listeners sent before their cluster was accepted",
            warming_timeouts.clone(),
        );
        Self {
            responses: ByType::register(&mut registry, "xds_responses", "Responses sent"),
            resources_sent: ByType::register(
                &mut registry,
                "xds_resources_sent",
                "Resources in the responses sent",
            ),
            acks: ByType::register(&mut registry, "xds_acks", "Responses accepted"),
            nacks: ByType::register(&mut registry, "xds_nacks", "Responses rejected"),
            registry,
            streams,
            warming_timeouts,
            files_valid,
            services,
            proxies,
        }
    }

    pub(crate) fn count(&self, event: Event<'_>) {
        match event {
            Event::Connected { .. } => _ = self.streams.inc(),
            Event::Disconnected { .. } => _ = self.streams.dec(),
            Event::Sent { resource_type, resources, .. } => {
                self.responses.add(resource_type, 1);
                self.resources_sent.add(resource_type, resources);
            }
            Event::Acked { resource_type, .. } => self.acks.add(resource_type, 1),
            Event::Nacked { resource_type, .. } => self.nacks.add(resource_type, 1),
            Event::WarmingTimedOut { .. } => _ = self.warming_timeouts.inc(),
            _ => {}
        }
    }

    pub(crate) fn files_read(&self, valid: bool) {
        self.files_valid.set(valid.into());
    }

    pub(crate) fn configured(&self, services: usize, proxies: usize) {
        self.services.set(services as i64);
        self.proxies.set(proxies as i64);
    }

    pub(super) fn encode(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }
}
