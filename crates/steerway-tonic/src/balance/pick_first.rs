//! Pick first (gRFC A62): one connection, to the first backend that answers.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use steerway_net::HEAD_START;
use tokio::time::Instant;

use super::entry::{Backends, Member, members};
use super::subchannel::SubchannelState;
use crate::resources::WeightedLocality;

/// Connects to one backend after another, until one is ready, and then keeps only that one. Returns when the next is
/// due, while any is still untried.
pub(super) fn connect(
    backends: &mut Backends,
    priority: usize,
    localities: &[WeightedLocality],
    shuffle: bool,
    now: Instant,
) -> Option<Instant> {
    /// The order must be the same at each step.
    static ORDER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

    let mut order: Vec<Member<'_>> = members(localities).collect();
    if shuffle {
        let balancer = std::sync::Arc::as_ptr(&backends.context).addr();
        order.sort_by_cached_key(|(_, endpoint)| ORDER.hash_one((balancer, &endpoint.targets)));
    }
    if let Some(selected) = order.iter().position(|(_, endpoint)| backends.ready_at(endpoint).is_some()) {
        order.swap_remove(selected);
        order.iter().for_each(|(_, endpoint)| backends.disconnect(endpoint));
        return None;
    }
    order.into_iter().find_map(|member| match backends.connect(priority, member, now).state() {
        SubchannelState::Connecting(since) if now < since + HEAD_START => Some(since + HEAD_START),
        _ => None,
    })
}
