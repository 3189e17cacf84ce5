//! The load that an Envoy reports, all of which is said to have gone to the steady service.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, ensure};
use envoy_types::pb::envoy::config::endpoint::v3::{ClusterStats, UpstreamLocalityStats};
use envoy_types::pb::envoy::service::load_stats::v3::{LoadStatsRequest, LoadStatsResponse};
use prost::Message;
use steerway_xds::internal::LRS_PATH;
use tokio::time::{sleep, timeout};

use super::SimEnvoy;
use super::stream::GrpcStream;

const RETRY_DELAY: Duration = Duration::from_secs(5);
const REQUESTS_PER_REPORT: usize = 7;

impl SimEnvoy {
    pub(super) async fn report_load(&self) -> Infallible {
        for &server in self.uplink.servers.iter().cycle() {
            let Err(error) = self.report_load_to(server).await;
            tracing::debug!(envoy = self.profile.name, "its load reports have ended: {error:#}");
            sleep(RETRY_DELAY).await;
        }
        std::future::pending().await
    }

    async fn report_load_to(&self, server: SocketAddr) -> Result<Infallible> {
        let mut stream = GrpcStream::open(&self.uplink, server, LRS_PATH, &[]).await?;
        let node = Some(self.state.lock().node());
        let first = LoadStatsRequest { node, ..Default::default() }.encode_to_vec();
        let mut response = stream.exchange([first]).await?;
        loop {
            let seconds = LoadStatsResponse::decode(response.clone())?
                .load_reporting_interval
                .unwrap_or_default()
                .seconds;
            ensure!(seconds > 0, "it was asked for no interval");
            if let Ok(next) = timeout(Duration::from_secs(seconds.try_into()?), stream.exchange([])).await {
                response = next?;
                continue;
            }
            let total_successful_requests = REQUESTS_PER_REPORT.try_into()?;
            let stats = ClusterStats {
                cluster_name: self.checker.steady_service(),
                upstream_locality_stats: vec![UpstreamLocalityStats {
                    total_successful_requests,
                    ..Default::default()
                }],
                ..Default::default()
            };
            stream.send(
                &LoadStatsRequest { cluster_stats: vec![stats], ..Default::default() }.encode_to_vec(),
            )?;
            self.checker.add(REQUESTS_PER_REPORT, |stats| &mut stats.reported_requests);
        }
    }
}
