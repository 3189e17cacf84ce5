//! Reads one load report. Only services and zones that the sources have are counted, so no client adds a row.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use imbl::OrdMap;
use prost::Message;
use steerway_model::resource_names::service_of_cluster;
use steerway_model::{Name, Service};
use steerway_xds::internal::{Malformed, WireFields, text};

use super::table::{LoadCounts, LoadKey};

const REQUEST_CLUSTER_STATS: u32 = 2;
const CLUSTER_NAME: u32 = 1;
const CLUSTER_LOCALITY_STATS: u32 = 2;
const STATS_LOCALITY: u32 = 1;
const LOCALITY_ZONE: u32 = 2;

/// The counts of `ClusterStats`. Its lists are read in place, since decoding them takes many times their size.
#[derive(Message)]
struct ClusterCounts {
    #[prost(uint64, tag = 3)]
    total_dropped_requests: u64,
}

/// The counts of `UpstreamLocalityStats`.
#[derive(Message)]
struct LocalityCounts {
    #[prost(uint64, tag = 2)]
    total_successful_requests: u64,
    #[prost(uint64, tag = 4)]
    total_error_requests: u64,
}

pub(super) fn read(
    request: &[u8],
    caller_zone: Option<&Name>,
    services: &OrdMap<Name, Arc<Service>>,
) -> Result<BTreeMap<LoadKey, LoadCounts>, Malformed> {
    let mut sums = BTreeMap::<_, LoadCounts>::new();
    let mut zones = HashMap::<_, HashSet<_>>::new();
    for cluster in WireFields(request).repeated(REQUEST_CLUSTER_STATS) {
        let cluster = cluster?;
        let name = service_of_cluster(text(WireFields(cluster).get(CLUSTER_NAME)?)?);
        let mut add = |zone: &str, mut counts: LoadCounts| {
            // Envoy lists every cluster, and most are idle.
            let is_idle = counts == LoadCounts::default();
            let Some((name, service)) = (!is_idle).then(|| services.get_key_value(name)).flatten() else {
                return;
            };
            let known = || service.endpoints.iter().flat_map(|endpoint| &endpoint.zone).collect();
            let zone = zones.entry(name).or_insert_with(known).get(&Name::from(zone)).copied();
            if zone.zip(caller_zone).is_some_and(|(own, callers)| own != callers) {
                counts.cross_zone = counts.requests;
            }
            *sums.entry(LoadKey { service: name.clone(), zone: zone.cloned() }).or_default() += counts;
        };
        let dropped = ClusterCounts::decode(cluster).or(Err(Malformed))?.total_dropped_requests;
        add("", LoadCounts { dropped, ..Default::default() });
        for stats in WireFields(cluster).repeated(CLUSTER_LOCALITY_STATS) {
            let stats = stats?;
            let zone = text(WireFields(WireFields(stats).get(STATS_LOCALITY)?).get(LOCALITY_ZONE)?)?;
            let LocalityCounts { total_successful_requests: successes, total_error_requests: errors } =
                LocalityCounts::decode(stats).or(Err(Malformed))?;
            add(
                zone,
                LoadCounts { requests: successes.saturating_add(errors), errors, ..Default::default() },
            );
        }
    }
    Ok(sums)
}
