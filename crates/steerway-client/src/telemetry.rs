//! The client's metrics, for the recorder of the `metrics` crate. No label takes its value from a server.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use metrics::{Counter, Gauge, counter, describe_counter, describe_gauge, gauge};
use rustls::pki_types::CertificateDer;
use steerway_net::CertificateSource;
use steerway_xds::ResourceType;

use crate::Bootstrap;
use crate::upstream::UpstreamEvent;

pub(crate) const STREAMS: &str = "steerway_client_streams_total";
pub(crate) const FAILURES: &str = "steerway_client_failed_rounds_total";
pub(crate) const REJECTIONS: &str = "steerway_client_nacks_total";
pub(crate) const SERVED: &str = "steerway_client_streams_served";
const EXPIRY: &str = "steerway_client_certificate_expiry_timestamp_seconds";

// gRFC A78.
const CONNECTED: &str = "grpc.xds_client.connected";
const SERVER_FAILURE: &str = "grpc.xds_client.server_failure";
const VALID_UPDATES: &str = "grpc.xds_client.resource_updates_valid";
const INVALID_UPDATES: &str = "grpc.xds_client.resource_updates_invalid";
const RESOURCES: &str = "grpc.xds_client.resources";
/// The label `grpc.target`. gRPC has a client for each target, where this one serves them all.
const TARGET: &str = "#shared";

/// A connection may outlive its certificates, so the files are polled rather than read at the next handshake.
const EXPIRY_INTERVAL: Duration = Duration::from_secs(60);

/// Registers every series at zero, since `rate` misses the first increment of a series that is new.
pub(crate) fn declare() {
    for (name, help) in [
        (STREAMS, "xDS streams opened"),
        (FAILURES, "Rounds in which no xDS server answered"),
        (REJECTIONS, "xDS responses rejected"),
    ] {
        describe_counter!(name, help);
        counter!(name).increment(0);
    }
    for event in UpstreamEvent::ALL {
        describe_counter!(name_of(event), event.counter().1);
        counter_of(event).increment(0);
    }
    describe_gauge!(SERVED, "xDS streams that are open and have been answered");
    gauge!(SERVED).increment(0);
    describe_gauge!(EXPIRY, "When the first certificate in a file expires");
    describe_gauge!(CONNECTED, "Whether the client has a working ADS stream to the xDS server");
    describe_counter!(SERVER_FAILURE, "Times that the xDS server went from healthy to unhealthy");
    describe_counter!(VALID_UPDATES, "Valid resources received, changed or not");
    describe_counter!(INVALID_UPDATES, "Invalid resources received");
    describe_gauge!(RESOURCES, "Resources that are watched");
}

/// Whether one entry of `xds_servers` works, as far as is known.
pub(crate) struct ServerHealth {
    is_healthy: Option<bool>,
    uri: String,
    failures: Counter,
}

impl ServerHealth {
    pub(crate) fn new(uri: &str) -> Self {
        let failures = counter!(SERVER_FAILURE, "grpc.target" => TARGET, "grpc.xds.server" => uri.to_owned());
        failures.increment(0);
        Self { is_healthy: None, uri: uri.into(), failures }
    }

    /// A first stream counts as working. After a failure only a response does.
    pub(crate) fn handle_opened(&mut self) {
        self.set(self.is_healthy.unwrap_or(true));
    }

    pub(crate) fn set(&mut self, is_healthy: bool) {
        if self.is_healthy.replace(is_healthy) != Some(false) && !is_healthy {
            self.failures.increment(1);
        }
        self.connected().set(u8::from(is_healthy));
    }

    /// The client has left a fallback server, which is no failure.
    pub(crate) fn handle_unused(&mut self) {
        self.is_healthy = None;
        self.connected().set(0);
    }

    fn connected(&self) -> Gauge {
        gauge!(CONNECTED, "grpc.target" => TARGET, "grpc.xds.server" => self.uri.clone())
    }
}

fn type_label(resource_type: &ResourceType) -> String {
    resource_type.url().rsplit('/').next().unwrap_or_default().into()
}

pub(crate) fn count_updates(server: &str, resource_type: &ResourceType, received: usize, invalid: usize) {
    let labels = [
        ("grpc.target", TARGET.into()),
        ("grpc.xds.server", server.to_owned()),
        ("grpc.xds.resource_type", type_label(resource_type)),
    ];
    counter!(VALID_UPDATES, &labels).increment(received.saturating_sub(invalid) as u64);
    counter!(INVALID_UPDATES, &labels).increment(invalid as u64);
}

/// By type and cache state.
pub(crate) type ResourceCounts = BTreeMap<(ResourceType, &'static str), u32>;

/// One client's part of `grpc.xds_client.resources`, to which all clients of the process add.
#[derive(Default)]
pub(crate) struct ResourceGauges(ResourceCounts);

impl ResourceGauges {
    pub(crate) fn set(&mut self, counts: ResourceCounts) {
        let earlier = std::mem::replace(&mut self.0, counts);
        let count = |counts: &ResourceCounts, key| f64::from(counts.get(key).copied().unwrap_or(0));
        for key in self.0.keys().chain(earlier.keys().filter(|key| !self.0.contains_key(key))) {
            Self::gauge(key).increment(count(&self.0, key) - count(&earlier, key));
        }
    }

    fn gauge((resource_type, state): &(ResourceType, &'static str)) -> Gauge {
        gauge!(
            RESOURCES,
            "grpc.target" => TARGET,
            "grpc.xds.authority" => "#old",
            "grpc.xds.cache_state" => *state,
            "grpc.xds.resource_type" => type_label(resource_type),
        )
    }
}

impl Drop for ResourceGauges {
    fn drop(&mut self) {
        self.set(ResourceCounts::new());
    }
}

fn name_of(event: UpstreamEvent) -> String {
    format!("steerway_client_{}_total", event.counter().0)
}

pub(crate) fn counter_of(event: UpstreamEvent) -> Counter {
    counter!(name_of(event), "reason" => event.reason())
}

pub(crate) async fn follow_expiry(bootstrap: Arc<Bootstrap>) {
    let of_servers = bootstrap.tiers.iter().filter_map(|tier| Some(&tier.security.as_ref()?.trust));
    let all: Vec<_> =
        of_servers.chain(bootstrap.providers.values()).filter_map(CertificateSource::files).collect();
    if all.is_empty() {
        return;
    }
    loop {
        for &files in &all {
            let read = files.clone();
            // Files that cannot be used are reported by the handshake that needs them.
            let Ok(Ok(loaded)) = tokio::task::spawn_blocking(move || read.current()).await else { continue };
            if let Some(path) = &files.ca {
                set_expiry(path, &loaded.authorities);
            }
            if let (Some((path, _)), Some(identity)) = (&files.identity, &loaded.identity) {
                set_expiry(path, &identity.cert);
            }
        }
        tokio::time::sleep(EXPIRY_INTERVAL).await;
    }
}

fn set_expiry(path: &Path, certificates: &[CertificateDer<'_>]) {
    let parsed = certificates.iter().filter_map(|der| x509_parser::parse_x509_certificate(der).ok());
    if let Some(end) = parsed.map(|(_, certificate)| certificate.validity().not_after.timestamp()).min() {
        gauge!(EXPIRY, "path" => path.display().to_string()).set(end as f64);
    }
}
