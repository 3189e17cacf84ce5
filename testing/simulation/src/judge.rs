//! What must hold at every moment.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::Arc;

use anyhow::{Error, Result, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;

use crate::truth::{IDLE, STEADY, Truth};

#[derive(Clone, Default)]
pub(crate) struct Judge(Arc<Mutex<Record>>);

#[derive(Default)]
struct Record {
    /// Every state that the configuration has had. Replicas may lag, so any of them may be served.
    history: Vec<Truth>,
    failure: Option<Error>,
    tally: Tally,
    /// Of the replica or agent that now runs on each host.
    known_clusters: BTreeMap<IpAddr, KnownClusters>,
}

/// Those that one run of a replica or an agent has sent to any Envoy.
pub(crate) type KnownClusters = Arc<Mutex<BTreeSet<String>>>;

/// How much a run has tried.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) faults: usize,
    pub(crate) edits: usize,
    pub(crate) judged_moves: usize,
}

impl Judge {
    /// An error of the task fails the run.
    pub(crate) fn spawn(
        &self,
        task: impl Future<Output = Result<()>> + Send + 'static,
    ) -> AbortOnDropHandle<()> {
        let judge = self.clone();
        AbortOnDropHandle::new(tokio::spawn(async move {
            if let Err(error) = task.await {
                tracing::error!("{error:#}");
                judge.0.lock().failure.get_or_insert(error);
            }
        }))
    }

    pub(crate) fn verdict(&self) -> Result<Tally> {
        let mut record = self.0.lock();
        record.failure.take().map_or(Ok(record.tally), Err)
    }

    pub(crate) fn count(&self, what: impl FnOnce(&mut Tally) -> &mut usize) {
        *what(&mut self.0.lock().tally) += 1;
    }

    pub(crate) fn record(&self, truth: &Truth) {
        self.0.lock().history.push(truth.clone());
    }

    pub(crate) fn note_start(&self, host: IpAddr) {
        self.0.lock().known_clusters.remove(&host);
    }

    pub(crate) fn known_clusters(&self, host: IpAddr) -> KnownClusters {
        self.0.lock().known_clusters.entry(host).or_default().clone()
    }

    fn was_ever(&self, check: impl Fn(&Truth) -> bool) -> bool {
        self.0.lock().history.iter().any(check)
    }

    pub(crate) fn check_key(&self, identity: &str, key: &str) -> Result<()> {
        let is_entitled = |truth: &Truth| {
            truth.proxies.values().any(|proxy| proxy.key == key && proxy.identities.contains(&identity))
        };
        ensure!(self.was_ever(is_entitled), "it was sent a key that `{identity}` never had a right to");
        Ok(())
    }

    /// Old clusters may linger beside them.
    pub(crate) fn check_clusters(&self, held: &BTreeSet<String>) -> Result<()> {
        ensure!(
            self.was_ever(|truth| truth.targets().is_subset(held)),
            "it was left with only the clusters {held:?}"
        );
        Ok(())
    }

    pub(crate) fn check_routes(&self, targets: &BTreeSet<String>) -> Result<()> {
        ensure!(self.was_ever(|truth| truth.targets() == *targets), "it was sent routes to only {targets:?}");
        Ok(())
    }

    /// A replica that does not know a pool rightly answers with a blank.
    pub(crate) fn check_endpoints(&self, name: &str, endpoints: &BTreeSet<IpAddr>) -> Result<()> {
        let is_known =
            |truth: &Truth| truth.services().any(|pool| pool.name == name && pool.endpoints == *endpoints);
        let may_be_blank = endpoints.is_empty() && ![IDLE, STEADY].contains(&name);
        ensure!(
            may_be_blank || self.was_ever(is_known),
            "it was sent {endpoints:?} as the endpoints of {name}"
        );
        Ok(())
    }
}
