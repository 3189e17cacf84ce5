//! The invariants that must hold at every moment.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::Arc;

use anyhow::{Error, Result, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;

use crate::desired_config::{DesiredConfig, ServiceSource, route_path};

#[derive(Clone, Default)]
pub(crate) struct InvariantChecker(Arc<Mutex<CheckerState>>);

#[derive(Default)]
struct CheckerState {
    /// Every state that the configuration has had. Replicas may lag, so any of them may be served.
    history: Vec<DesiredConfig>,
    failure: Option<Error>,
    stats: RunStats,
    /// The clusters known to the replica or agent that now runs on each host.
    known_clusters: BTreeMap<IpAddr, KnownClusters>,
}

/// The clusters that one run of a replica or an agent has sent to any Envoy.
pub(crate) type KnownClusters = Arc<Mutex<BTreeSet<String>>>;

/// How much a run has exercised.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct RunStats {
    pub(crate) faults: usize,
    pub(crate) edits: usize,
    pub(crate) bad_edits: usize,
    pub(crate) checked_moves: usize,
    pub(crate) source_faults: usize,
    /// Guarded routes whose clients were checked, once after each change of a route or a filter.
    pub(crate) checked_guards: usize,
    /// CSRs that named another's identity, and were signed for the sender's own.
    pub(crate) forged_requests: usize,
    pub(crate) reported_requests: usize,
}

impl InvariantChecker {
    /// An error of the task fails the run.
    pub(crate) fn spawn(
        &self,
        task: impl Future<Output = Result<()>> + Send + 'static,
    ) -> AbortOnDropHandle<()> {
        let checker = self.clone();
        AbortOnDropHandle::new(tokio::spawn(async move {
            if let Err(error) = task.await {
                tracing::error!("{error:#}");
                checker.0.lock().failure.get_or_insert(error);
            }
        }))
    }

    pub(crate) fn result(&self) -> Result<RunStats> {
        let mut record = self.0.lock();
        record.failure.take().map_or(Ok(record.stats), Err)
    }

    pub(crate) fn count(&self, what: impl FnOnce(&mut RunStats) -> &mut usize) {
        self.add(1, what);
    }

    pub(crate) fn add(&self, count: usize, what: impl FnOnce(&mut RunStats) -> &mut usize) {
        *what(&mut self.0.lock().stats) += count;
    }

    pub(crate) fn stats(&self) -> RunStats {
        self.0.lock().stats
    }

    pub(crate) fn steady_service(&self) -> String {
        self.0.lock().history.first().map(|config| config.steady.name()).unwrap_or_default()
    }

    pub(crate) fn record(&self, config: &DesiredConfig) {
        self.0.lock().history.push(config.clone());
    }

    pub(crate) fn note_start(&self, host: IpAddr) {
        self.0.lock().known_clusters.remove(&host);
    }

    pub(crate) fn known_clusters(&self, host: IpAddr) -> KnownClusters {
        self.0.lock().known_clusters.entry(host).or_default().clone()
    }

    fn was_ever(&self, check: impl Fn(&DesiredConfig) -> bool) -> bool {
        self.0.lock().history.iter().any(check)
    }

    pub(crate) fn check_key(&self, identity: &str, key: &str) -> Result<()> {
        let is_entitled = |config: &DesiredConfig| {
            config.proxies.values().any(|proxy| proxy.key == key && proxy.identities.contains(&identity))
        };
        ensure!(self.was_ever(is_entitled), "it was sent a key that `{identity}` never had a right to");
        Ok(())
    }

    /// Checks that an Envoy has all the clusters of some configuration. Old clusters may linger beside them.
    pub(crate) fn check_clusters(&self, held: &BTreeSet<String>) -> Result<()> {
        ensure!(
            self.was_ever(|config| config.targets().is_subset(held)),
            "it was left with only the clusters {held:?}"
        );
        Ok(())
    }

    pub(crate) fn check_routes(&self, targets: &BTreeSet<String>) -> Result<()> {
        ensure!(
            self.was_ever(|config| config.targets() == *targets),
            "it was sent routes to only {targets:?}"
        );
        Ok(())
    }

    /// A client passes a route only if some configuration has let it reach that route's service. A rollout gives a new
    /// guard to the route's last good service at once, so there the route's path counts.
    pub(crate) fn check_admitted(&self, path: &str, cluster: &str, client: IpAddr) -> Result<()> {
        let admits = |config: &DesiredConfig| {
            config.services().enumerate().any(|(place, service)| {
                let is_same =
                    if config.has_rollouts { route_path(place) == path } else { service.name() == cluster };
                is_same && service.admitted_clients().contains(&client)
            })
        };
        ensure!(
            self.was_ever(admits),
            "it lets {client} through {path} to {cluster}, which no guard ever did"
        );
        Ok(())
    }

    /// A replica that does not know a pool rightly answers with a blank. No failure of a source empties the steady
    /// service, though a client that is new in a failure of DNS gets no endpoints for it.
    pub(crate) fn check_endpoints(
        &self,
        name: &str,
        endpoints: &BTreeSet<IpAddr>,
        had_some: bool,
    ) -> Result<()> {
        let is_right = |config: &DesiredConfig| {
            let may_be_blank =
                config.steady.name() != name || config.steady.source == ServiceSource::Dns && !had_some;
            endpoints.is_empty() && may_be_blank
                || config.services().any(|service| service.name() == name && service.endpoints == *endpoints)
        };
        ensure!(self.was_ever(is_right), "it was sent {endpoints:?} as the endpoints of {name}");
        Ok(())
    }
}
