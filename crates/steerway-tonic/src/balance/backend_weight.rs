//! A backend's weight, from its ORCA reports (gRFCs A51 and A58).

use std::convert::Infallible;
use std::time::Duration;

use base64::Engine;
use envoy_types::pb::google::protobuf;
use http::HeaderMap;
use parking_lot::Mutex;
use prost::Message;
use steerway_client::internal::{CallEnd, CallEvent, GrpcCall};
use steerway_net::{Backoff, Http2Connection};
use tokio::time::Instant;
use tonic::Code;

use crate::orca_report::{BINARY_METADATA, OrcaLoadReport, OrcaLoadReportRequest, STREAM_PATH, TRAILER};
use crate::resources::WrrConfig;

/// As for a report in a trailer.
const MAX_REPORT_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub(crate) struct BackendWeight(Mutex<Option<Reported>>);

#[derive(Debug, Clone, Copy)]
struct Reported {
    weight: f64,
    /// The first report since the backend connected, or since its weight expired.
    since: Option<Instant>,
    last: Instant,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Weight {
    Usable(f64),
    NotYetUsable,
    Stale,
}

impl BackendWeight {
    pub(crate) fn read_trailers(&self, trailers: &HeaderMap, error_penalty: f64) {
        let Some(value) = trailers.get(TRAILER) else { return };
        let bytes = BINARY_METADATA.decode(value).map_err(|error| error.to_string());
        if let Err(cause) = bytes.and_then(|bytes| self.read_report(&bytes, error_penalty)) {
            tracing::debug!(cause, "an ORCA report is not valid");
        }
    }

    fn read_report(&self, bytes: &[u8], error_penalty: f64) -> Result<(), String> {
        let report = OrcaLoadReport::decode(bytes).map_err(|error| error.to_string())?;
        self.update(&report, error_penalty, Instant::now());
        Ok(())
    }

    fn update(&self, report: &OrcaLoadReport, error_penalty: f64, now: Instant) {
        let &OrcaLoadReport { application_utilization, cpu_utilization, rps_fractional: qps, eps, .. } =
            report;
        let utilization =
            if application_utilization > 0.0 { application_utilization } else { cpu_utilization };
        let weight = qps / (utilization + eps.max(0.0) / qps * error_penalty);
        if utilization > 0.0 && qps > 0.0 && weight.is_normal() {
            let mut reported = self.0.lock();
            let since = reported.and_then(|earlier| earlier.since).or(Some(now));
            *reported = Some(Reported { weight, since, last: now });
        }
    }

    /// Starts the blackout period again.
    pub(super) fn handle_connected(&self) {
        self.0.lock().iter_mut().for_each(|reported| reported.since = None);
    }

    pub(super) fn get(&self, config: &WrrConfig, now: Instant) -> Weight {
        let Some(reported) = &mut *self.0.lock() else { return Weight::NotYetUsable };
        if now - reported.last >= config.expiration {
            reported.since = None;
            return Weight::Stale;
        }
        let reporting_for = reported.since.map_or(Duration::ZERO, |since| now - since);
        if reporting_for < config.blackout { Weight::NotYetUsable } else { Weight::Usable(reported.weight) }
    }

    /// Takes out-of-band reports for as long as the connection lasts.
    pub(super) async fn follow(
        &self,
        connection: &Http2Connection,
        authority: &str,
        period: Duration,
        error_penalty: f64,
    ) -> Infallible {
        let mut backoff = Backoff::default();
        let mut has_warned = false;
        loop {
            let Err(CallEnd { code, cause }) =
                self.stream(connection, authority, period, error_penalty, &mut backoff).await;
            let backend = connection.address();
            if code == Some(Code::Unimplemented) {
                tracing::error!(%backend, "a backend has no ORCA service, so it gets the mean weight");
                return std::future::pending().await;
            }
            if code.is_some_and(|code| code != Code::Ok) && !std::mem::replace(&mut has_warned, true) {
                tracing::warn!(%backend, cause, "a backend refuses the stream of ORCA reports");
            } else {
                tracing::debug!(%backend, cause, "the stream of ORCA reports ended");
            }
            tokio::time::sleep(backoff.next_delay()).await;
        }
    }

    async fn stream(
        &self,
        connection: &Http2Connection,
        authority: &str,
        period: Duration,
        error_penalty: f64,
        backoff: &mut Backoff,
    ) -> Result<Infallible, CallEnd> {
        let _slot = connection.slot().await.ok_or("the connection has failed")?;
        let mut call = GrpcCall::open_with_authority(connection, authority, STREAM_PATH, HeaderMap::new())?;
        call.max_response_bytes = MAX_REPORT_BYTES;
        let interval = protobuf::Duration {
            seconds: period.as_secs().cast_signed(),
            nanos: period.subsec_nanos().cast_signed(),
        };
        call.send_last(&OrcaLoadReportRequest { report_interval: Some(interval) }.encode_to_vec())?;
        loop {
            if let CallEvent::Message(report) = call.next().await? {
                self.read_report(&report, error_penalty)?;
                *backoff = Backoff::default();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weight_counts_after_the_blackout_and_until_it_expires() {
        let seconds = Duration::from_secs;
        let config = WrrConfig {
            oob_period: None,
            blackout: seconds(10),
            expiration: seconds(180),
            update_period: seconds(1),
            error_penalty: 2.0,
        };
        let start = Instant::now();
        let weight = BackendWeight::default();
        let at = |time| weight.get(&config, start + seconds(time));
        let report = OrcaLoadReport {
            cpu_utilization: 0.9,
            application_utilization: 0.25,
            rps_fractional: 80.0,
            eps: 10.0,
        };
        for rps_fractional in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            weight.update(&OrcaLoadReport { rps_fractional, ..report.clone() }, 2.0, start);
        }
        assert_eq!(at(20), Weight::NotYetUsable);

        weight.update(&report, 2.0, start);
        assert_eq!([at(9), at(10), at(180)], [Weight::NotYetUsable, Weight::Usable(160.0), Weight::Stale]);
        weight.update(&report, 2.0, start + seconds(200));
        assert_eq!([at(209), at(210)], [Weight::NotYetUsable, Weight::Usable(160.0)]);
        weight.handle_connected();
        assert_eq!(at(211), Weight::NotYetUsable);
    }
}
