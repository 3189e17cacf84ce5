//! The counts of calls that the client reports to its server (LRS, gRFC A27).

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use envoy_types::pb::envoy::config::core::v3::{Locality, Node};
use envoy_types::pb::envoy::config::endpoint::v3::cluster_stats::DroppedRequests;
use envoy_types::pb::envoy::config::endpoint::v3::{ClusterStats, UpstreamLocalityStats};
use envoy_types::pb::envoy::service::load_stats::v3::{LoadStatsRequest, LoadStatsResponse};
use envoy_types::pb::google::protobuf;
use parking_lot::Mutex;
use prost::Message;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use crate::upstream::LoadReporter;

const MIN_INTERVAL: Duration = Duration::from_secs(1);
const MAX_INTERVAL: Duration = Duration::from_secs(24 * 3600);
/// How often the counters of removed clusters are dropped while no server takes reports.
const PRUNE_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct LocalityLoad {
    issued: AtomicU64,
    successes: AtomicU64,
    errors: AtomicU64,
    /// As of the last report. Later it follows from the three counts, which saves each call two updates.
    in_progress: AtomicU64,
}

impl LocalityLoad {
    pub fn start_call(&self) {
        self.issued.fetch_add(1, Relaxed);
    }

    pub fn finish_call(&self, succeeded: bool) {
        if succeeded { &self.successes } else { &self.errors }.fetch_add(1, Relaxed);
    }

    fn take(&self, locality: &Locality) -> Option<UpstreamLocalityStats> {
        // The ends first, so that no call is seen to end before it starts.
        let [successes, errors, issued] =
            [&self.successes, &self.errors, &self.issued].map(|count| count.swap(0, Relaxed));
        let in_progress =
            self.in_progress.load(Relaxed).wrapping_add(issued).wrapping_sub(successes + errors);
        self.in_progress.store(in_progress, Relaxed);
        let in_progress = in_progress.cast_signed().max(0).cast_unsigned();
        (issued + successes + errors + in_progress > 0).then(|| UpstreamLocalityStats {
            locality: Some(locality.clone()),
            total_issued_requests: issued,
            total_successful_requests: successes,
            total_error_requests: errors,
            total_requests_in_progress: in_progress,
            ..Default::default()
        })
    }
}

#[derive(Debug)]
pub struct ClusterLoad(Mutex<ClusterCounts>);

#[derive(Debug)]
struct ClusterCounts {
    localities: HashMap<Locality, Arc<LocalityLoad>>,
    /// By category. A circuit breaker's drops have none.
    drops: BTreeMap<Option<String>, u64>,
    since: Instant,
}

impl ClusterLoad {
    pub fn locality(&self, locality: &Locality) -> Arc<LocalityLoad> {
        self.0.lock().localities.entry(locality.clone()).or_default().clone()
    }

    pub fn count_drop(&self, category: Option<&str>) {
        *self.0.lock().drops.entry(category.map(String::from)).or_default() += 1;
    }

    fn take(&self, now: Instant) -> Option<ClusterStats> {
        let ClusterCounts { localities, drops, since } = &mut *self.0.lock();
        let mut stats = ClusterStats::default();
        localities.retain(|locality, load| {
            let is_held = Arc::strong_count(load) > 1;
            stats.upstream_locality_stats.extend(load.take(locality));
            is_held
        });
        for (category, dropped_count) in std::mem::take(drops) {
            stats.total_dropped_requests += dropped_count;
            stats
                .dropped_requests
                .extend(category.map(|category| DroppedRequests { category, dropped_count }));
        }
        let interval = now - std::mem::replace(since, now);
        stats.load_report_interval = Some(protobuf::Duration {
            seconds: interval.as_secs().cast_signed(),
            nanos: interval.subsec_nanos().cast_signed(),
        });
        (stats.total_dropped_requests > 0 || !stats.upstream_locality_stats.is_empty()).then_some(stats)
    }
}

/// By cluster and EDS service name.
#[derive(Debug, Default)]
pub(crate) struct LoadStore {
    clusters: Mutex<BTreeMap<(String, String), Arc<ClusterLoad>>>,
    has_cluster: Notify,
}

impl LoadStore {
    pub(crate) fn cluster(&self, name: &str, eds_service_name: &str) -> Arc<ClusterLoad> {
        let new = || {
            let counts =
                ClusterCounts { localities: HashMap::new(), drops: BTreeMap::new(), since: Instant::now() };
            Arc::new(ClusterLoad(Mutex::new(counts)))
        };
        self.has_cluster.notify_one();
        self.clusters.lock().entry((name.into(), eds_service_name.into())).or_insert_with(new).clone()
    }

    /// No stream is opened before a cluster asks for reports.
    pub(crate) async fn until_used(&self) {
        self.has_cluster.notified().await;
    }

    /// Resets the counts of the clusters that are wanted, and returns them. Those that nothing holds are dropped.
    fn take(&self, is_wanted: impl Fn(&String) -> bool, now: Instant) -> Vec<ClusterStats> {
        let mut all = Vec::new();
        self.clusters.lock().retain(|(name, service), load| {
            let is_held = Arc::strong_count(load) > 1;
            let stats = if is_wanted(name) { load.take(now) } else { None };
            all.extend(stats.map(|stats| ClusterStats {
                cluster_name: name.clone(),
                cluster_service_name: service.clone(),
                ..stats
            }));
            let localities = &mut load.0.lock().localities;
            localities.retain(|_, load| Arc::strong_count(load) > 1 || is_wanted(name));
            is_held || !localities.is_empty()
        });
        all
    }
}

/// Reports a store's counts as the server asks.
pub(crate) struct StoreReporter<'a> {
    store: &'a LoadStore,
    node: &'a Node,
    /// What the server has asked for on this stream.
    request: Option<LoadStatsResponse>,
    interval: Duration,
    due: Instant,
    /// Only the first of several empty reports is sent.
    was_empty: bool,
}

impl<'a> StoreReporter<'a> {
    pub(crate) fn new(store: &'a LoadStore, node: &'a Node) -> Self {
        let due = Instant::now() + PRUNE_INTERVAL;
        Self { store, node, request: None, interval: PRUNE_INTERVAL, due, was_empty: false }
    }
}

impl LoadReporter for StoreReporter<'_> {
    fn first_request(&mut self) -> Vec<u8> {
        let client_features = vec!["envoy.lrs.supports_send_all_clusters".into()];
        let node = Some(Node { client_features, ..self.node.clone() });
        LoadStatsRequest { node, cluster_stats: Vec::new() }.encode_to_vec()
    }

    fn handle_response(&mut self, message: Bytes) -> Result<(), String> {
        let request = LoadStatsResponse::decode(message).map_err(|error| error.to_string())?;
        if self.request.as_ref() != Some(&request) {
            let protobuf::Duration { seconds, nanos } = request.load_reporting_interval.unwrap_or_default();
            let interval = Duration::new(seconds.try_into().unwrap_or(0), nanos.try_into().unwrap_or(0));
            self.interval = interval.clamp(MIN_INTERVAL, MAX_INTERVAL);
            self.due = Instant::now() + self.interval;
            self.request = Some(request);
        }
        Ok(())
    }

    async fn next_report(&mut self) -> Vec<u8> {
        loop {
            sleep_until(self.due).await;
            let now = Instant::now();
            self.due = now + self.interval;
            let request = self.request.as_ref();
            let is_wanted = |name: &String| {
                request.is_some_and(|request| request.send_all_clusters || request.clusters.contains(name))
            };
            let cluster_stats = self.store.take(is_wanted, now);
            let was_empty = std::mem::replace(&mut self.was_empty, cluster_stats.is_empty());
            if request.is_some() && !(was_empty && self.was_empty) {
                return LoadStatsRequest { node: None, cluster_stats }.encode_to_vec();
            }
        }
    }

    fn handle_closed(&mut self) {
        *self = Self::new(self.store, self.node);
    }
}
