//! Steady calls through the real channel.

use std::collections::{BTreeSet, VecDeque};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use steerway_client::internal::set_network;
use steerway_client::{BootstrapBuilder, Client};
use steerway_tonic::Channel;
use tokio::time::{sleep, timeout};
use tonic::{Code, Status};
use tower::ServiceExt;

use crate::backend;
use crate::desired_config::{DesiredConfig, SHOP};
use crate::network::SimHost;

const PAUSE: Duration = Duration::from_millis(400);
const DEADLINE: Duration = Duration::from_secs(1);
/// Enough for round robin to reach every backend of a pool.
const REMEMBERED: usize = 4;

pub(crate) struct SimCaller {
    pub(crate) name: &'static str,
    pub(crate) host: SimHost,
    /// Where the servers should find it to be.
    zone: &'static str,
    channel: Channel,
    /// Where the last calls landed.
    outcomes: Mutex<VecDeque<Result<IpAddr, Status>>>,
}

impl SimCaller {
    pub(crate) fn new(
        name: &'static str,
        host: SimHost,
        zone: &'static str,
        bootstrap: BootstrapBuilder,
        delta: bool,
    ) -> Result<Self> {
        let mut bootstrap = bootstrap.node_id(name).build()?;
        set_network(&mut bootstrap, Some(Arc::new(host.clone())));
        let client = Client::builder(bootstrap).delta(delta).build()?;
        let channel = Channel::builder(format!("xds:///{SHOP}")).client(client).build()?;
        Ok(Self { name, host, zone, channel, outcomes: Mutex::default() })
    }

    /// Returns only when an invariant is violated.
    pub(crate) async fn run(self: Arc<Self>) -> Result<()> {
        loop {
            let request = http::Request::post("/shop.Shop/Buy")
                .header("grpc-timeout", format!("{}S", DEADLINE.as_secs()));
            let call = self.channel.clone().oneshot(request.body(tonic::body::Body::empty())?);
            let ended = timeout(DEADLINE + Duration::from_millis(10), call).await;
            let outcome =
                match ended.with_context(|| format!("a call of {} outlived its deadline", self.name))? {
                    Ok(response) => match response.headers().get(backend::HEADER) {
                        Some(ip) => Ok(ip.to_str()?.parse()?),
                        None => Err(Status::from_header_map(response.headers())
                            .context("a call ended with no status")?),
                    },
                    Err(status) => Err(status),
                };
            self.note(outcome);
            sleep(PAUSE).await;
        }
    }

    fn note(&self, outcome: Result<IpAddr, Status>) {
        let mut outcomes = self.outcomes.lock();
        outcomes.truncate(REMEMBERED - 1);
        outcomes.push_front(outcome);
    }

    /// Checks that the last calls reached exactly the configured backends. With none, calls must fail at once.
    pub(crate) fn check_converged(&self, config: &DesiredConfig) -> Result<()> {
        let outcomes = self.outcomes.lock();
        let expected = &config.pools[0].preferred_endpoints(Some(self.zone));
        let landed: BTreeSet<_> = outcomes.iter().flatten().copied().collect();
        let mut failures = outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
        ensure!(
            landed == *expected
                && failures.all(|status| expected.is_empty() && status.code() == Code::Unavailable),
            "the calls of {} should land on {expected:?}, and end in {outcomes:?}",
            self.name
        );
        Ok(())
    }
}
