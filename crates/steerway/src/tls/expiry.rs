//! The metric of when each TLS file expires.

use std::fmt;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Unit;
use steerway_net::CertificateFiles;
use steerway_util::certificate::CertificateInfo;

/// Reads the files for each scrape, so a renewal shows before any handshake has used it.
#[derive(Debug)]
pub(crate) struct ExpiryCollector {
    pub(crate) cert: Option<Arc<CertificateFiles>>,
    pub(crate) ca: Option<Arc<CertificateFiles>>,
    pub(crate) client_ca: Option<Arc<CertificateFiles>>,
}

impl Collector for ExpiryCollector {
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
            let chain = loaded.identity.as_ref().map_or(&[][..], |identity| &identity.cert);
            let certificates = if file == "cert" { chain } else { &loaded.authorities };
            if let Some(expiry) =
                certificates.iter().filter_map(|der| Some(CertificateInfo::parse(der)?.not_after)).min()
            {
                let seconds = expiry.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
                metric.encode_family(&[("file", file)])?.encode_gauge(&seconds.cast_signed())?;
            }
        }
        Ok(())
    }
}
