//! The client's metrics, for the recorder of the `metrics` crate. No label takes its value from a server.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use metrics::{Counter, counter, describe_counter, describe_gauge, gauge};
use rustls::pki_types::CertificateDer;
use steerway_net::CertificateFiles;

use crate::Bootstrap;
use crate::upstream::UpstreamEvent;

pub(crate) const STREAMS: &str = "steerway_client_streams_total";
pub(crate) const FAILURES: &str = "steerway_client_failed_rounds_total";
pub(crate) const REJECTIONS: &str = "steerway_client_nacks_total";
pub(crate) const SERVED: &str = "steerway_client_streams_served";
const EXPIRY: &str = "steerway_client_certificate_expiry_timestamp_seconds";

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
}

fn name_of(event: UpstreamEvent) -> String {
    format!("steerway_client_{}_total", event.counter().0)
}

pub(crate) fn counter_of(event: UpstreamEvent) -> Counter {
    counter!(name_of(event), "reason" => event.reason())
}

pub(crate) async fn follow_expiry(bootstrap: Arc<Bootstrap>) {
    let of_servers = bootstrap.tiers.iter().filter_map(|tier| Some(&tier.security.as_ref()?.trust));
    let all: Vec<&Arc<CertificateFiles>> = of_servers.chain(bootstrap.providers.values()).collect();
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
