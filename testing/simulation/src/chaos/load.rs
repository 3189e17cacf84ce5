//! The check that the replicas count each request that Envoys report, and count it once.

use std::time::Duration;

use anyhow::{Result, ensure};
use http_body_util::{BodyExt, Empty};
use tokio::time::sleep;

use super::Chaos;
use crate::desired_config::DesiredConfig;
use crate::http::send;

/// An Envoy takes this long to notice a half-open connection, and to try a lost replica.
const SETTLING: Duration = Duration::from_secs(25);
/// Each Envoy reports once in this time.
const WINDOW: Duration = Duration::from_secs(11);
const DELIVERY: Duration = Duration::from_millis(100);

impl Chaos {
    pub(crate) async fn check_load(&self, config: &DesiredConfig) -> Result<()> {
        sleep(SETTLING).await;
        let (reported_before, counted_before) = self.load(config).await?;
        ensure!(
            counted_before <= reported_before,
            "{counted_before} requests were counted of {reported_before}"
        );
        sleep(WINDOW).await;
        let (reported, counted) = self.load(config).await?;
        let (reported, counted) = (reported - reported_before, counted - counted_before);
        ensure!(
            reported > 0 && counted == reported,
            "Envoys reported {reported} requests, and {counted} were counted"
        );
        Ok(())
    }

    /// The requests that were reported, and those that the replicas have counted, at a moment with no report on its way.
    async fn load(&self, config: &DesiredConfig) -> Result<(usize, usize)> {
        loop {
            let reported = self.checker.stats().reported_requests;
            sleep(DELIVERY).await;
            let counted = self.counted_requests(&config.steady.name()).await?;
            if self.checker.stats().reported_requests == reported {
                return Ok((reported, counted));
            }
        }
    }

    async fn counted_requests(&self, service: &str) -> Result<usize> {
        let lost = *self.lost.lock();
        let series = format!("steerway_load_requests_total{{service=\"{service}\"");
        let mut sum = 0;
        for (_, replica) in self.fleet.replicas.iter().enumerate().filter(|(index, _)| Some(*index) != lost) {
            let request = http::Request::get("/metrics").body(Empty::<bytes::Bytes>::new())?;
            let response = send(replica.host.clone(), "127.0.0.1:18001".parse()?, request).await?;
            let text = String::from_utf8(response.into_body().collect().await?.to_bytes().into())?;
            for (_, value) in
                text.lines().filter(|line| line.starts_with(&series)).filter_map(|line| line.rsplit_once(' '))
            {
                sum += value.parse::<usize>()?;
            }
        }
        Ok(sum)
    }
}
