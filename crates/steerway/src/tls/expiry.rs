//! When each of the TLS files ends, as a metric.

use std::fmt;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Unit;
use steerway_net::CertificateFiles;

use steerway_util::certificate::Certificate;

/// It reads the files for each scrape, so a renewal shows before any handshake has used it.
#[derive(Debug)]
pub(crate) struct Expiry {
    pub(crate) cert: Option<Arc<CertificateFiles>>,
    pub(crate) ca: Option<Arc<CertificateFiles>>,
    pub(crate) client_ca: Option<Arc<CertificateFiles>>,
}

impl Collector for Expiry {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let help = "When the first certificate in a file expires.";
        let mut metric = encoder.encode_descriptor(
            "certificate_expiry_timestamp",
            help,
            Some(&Unit::Seconds),
            MetricType::Gauge,
        )?;
        for (file, source) in [("cert", &self.cert), ("ca", &self.ca), ("client_ca", &self.client_ca)] {
            let Some(loaded) = source.as_ref().and_then(|files| files.current().ok()) else { continue };
            let own = loaded.identity.as_ref().map_or(&[][..], |identity| &identity.cert);
            let listed = if file == "cert" { own } else { &loaded.authorities };
            if let Some(end) = listed.iter().filter_map(|der| Some(Certificate::parse(der)?.not_after)).min()
            {
                let seconds = end.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
                metric.encode_family(&[("file", file)])?.encode_gauge(&seconds.cast_signed())?;
            }
        }
        Ok(())
    }
}
