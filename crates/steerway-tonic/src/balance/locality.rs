//! The picker of one locality, or of a whole priority if the policy knows no localities.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use envoy_types::pb::envoy::config::core::v3::Locality;
use metrics::Label;
use tokio::time::Instant;

use super::entry::{Backends, members};
use super::picker::{LocalityPicker, RingSlot};
use super::ring::Ring;
use super::subchannel::Subchannel;
use super::wrr::{self, Schedule};
use crate::resources::{LbAlgorithm, WeightedLocality};

/// What outlives a locality's pickers, until its endpoints or its cluster change.
pub(super) struct LocalityState {
    next: Arc<AtomicUsize>,
    ring: Option<Arc<Ring>>,
}

impl Default for LocalityState {
    /// A random start, or all clients would begin at the same backend.
    fn default() -> Self {
        Self { next: Arc::new(usize::from(fastrand::u16(..)).into()), ring: None }
    }
}

impl LocalityState {
    /// `None` if no backend is ready. Calls that hash to a backend that `is_awaited` wait for it.
    pub(super) fn picker(
        &mut self,
        backends: &Backends,
        localities: &[WeightedLocality],
        is_awaited: impl Fn(&Subchannel) -> bool,
        now: Instant,
    ) -> Option<LocalityPicker> {
        let endpoints = members(localities).map(|(_, endpoint)| endpoint);
        let ready: Vec<_> = endpoints.clone().filter_map(|endpoint| backends.ready_at(endpoint)).collect();
        if ready.is_empty() {
            return None;
        }
        let next = self.next.clone();
        let policy = backends.cluster.policy;
        Some(match policy.algorithm {
            LbAlgorithm::RoundRobin | LbAlgorithm::PickFirst { .. } => {
                LocalityPicker::RoundRobin { ready, next, schedule: None }
            }
            LbAlgorithm::WeightedRoundRobin(config) => {
                let weights: Vec<_> =
                    ready.iter().map(|backend| backend.subchannel.weight.get(&config, now)).collect();
                let schedule = Schedule::new(&weights);
                let locality = if policy.by_locality { label_of(&localities[0].name) } else { String::new() };
                let target = backends.context.channel.target.clone();
                let labels = [Label::new("grpc.target", target), Label::new("grpc.lb.locality", locality)];
                wrr::record(&weights, schedule.is_some(), &labels);
                LocalityPicker::RoundRobin { ready, next, schedule }
            }
            LbAlgorithm::LeastRequest { choice_count } => {
                LocalityPicker::LeastRequest { ready, choice_count }
            }
            LbAlgorithm::RingHash { min_size, max_size } => {
                let ring = self.ring.get_or_insert_with(|| {
                    Arc::new(Ring::new(&ring_members(localities), min_size, max_size))
                });
                let slots = endpoints.map(|endpoint| match backends.ready_at(endpoint) {
                    Some(ready) => RingSlot::Ready(ready),
                    None if backends.get(endpoint).is_some_and(|subchannel| is_awaited(subchannel)) => {
                        RingSlot::Connecting
                    }
                    None => RingSlot::Unavailable,
                });
                LocalityPicker::Ring { ring: ring.clone(), slots: slots.collect() }
            }
        })
    }
}

/// gRFC A78.
fn label_of(Locality { region, zone, sub_zone }: &Locality) -> String {
    format!("{{region={region:?}, zone={zone:?}, sub_zone={sub_zone:?}}}")
}

fn ring_members(localities: &[WeightedLocality]) -> Vec<(String, f64)> {
    let keyed = members(localities).map(|(locality, endpoint)| {
        let key = endpoint.hash_key.as_deref().map_or_else(|| endpoint.targets[0].to_string(), String::from);
        (key, f64::from(locality.weight) * f64::from(endpoint.weight))
    });
    keyed.collect()
}
