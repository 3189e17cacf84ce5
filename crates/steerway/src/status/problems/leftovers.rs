//! Tells the subscriptions that an Envoy needs from those that a removed listener or cluster has left behind.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use steerway_server::ResourceType;
use steerway_server::internal::SyncStatus;
use steerway_translate::resolve::ItemKind;
use steerway_xds::Version;
use steerway_xds::internal::EXTENSION_CONFIG;

use super::findings::Scope;
use crate::status::clients::ConnectedClient;

/// Envoy's default drain time, and a minute for it to unsubscribe.
const MAX_DRAIN: Duration = Duration::from_secs(11 * 60);

/// Whether what subscribes to a missing name may be a listener or cluster that is draining.
pub(super) fn may_be_left_over(
    scope: Scope<'_>,
    client: &ConnectedClient,
    sync: &SyncStatus,
    name: &str,
    now: Instant,
) -> bool {
    let Some(proxy) = client.first.proxy() else { return false };
    if ![ResourceType::ROUTES, ResourceType::SECRET, ResourceType::ENDPOINTS, EXTENSION_CONFIG]
        .contains(&sync.resource_type)
    {
        return false;
    }
    let resolver = &scope.context.config.read().resolver;
    let connected_at = client.connected_at();
    let withdrawn_at = sync.withdrawn_at(name, now);
    let last_change = resolver
        .history()
        .and_then(|history| history.last_change_until(ItemKind::Proxy, proxy, withdrawn_at?));
    let last_change = last_change.or(resolver.proxy_removal(proxy).map(|removal| removal.at));
    let is_resumed = client.sync_statuses.iter().any(|sync| sync.is_resumed);
    let name = MissingName {
        is_endpoints: sync.resource_type == ResourceType::ENDPOINTS,
        withdrawn_at,
        proxy_changed_at: last_change.filter(|&at| at >= connected_at),
        resumed_at: is_resumed.then_some(connected_at),
    };
    name.may_be_draining(now)
}

#[derive(Default, Clone, Copy)]
struct MissingName {
    is_endpoints: bool,
    /// `None` if the name has been missing for as long as the stream has subscribed to it.
    withdrawn_at: Option<Instant>,
    /// The proxy's last change between the Envoy's connecting and `withdrawn_at`.
    proxy_changed_at: Option<Instant>,
    /// When the Envoy reconnected. What it removed before that is not known.
    resumed_at: Option<Instant>,
}

impl MissingName {
    fn may_be_draining(self, now: Instant) -> bool {
        let is_recent = |at: Option<Instant>| at.is_some_and(|at| now < at + MAX_DRAIN);
        // Only a change of the proxy removes a cluster. A change of a service may also remove a secret.
        let may_have_lost_its_user = !self.is_endpoints || is_recent(self.proxy_changed_at);
        is_recent(self.resumed_at) || is_recent(self.withdrawn_at) && may_have_lost_its_user
    }
}

/// The names that served resources refer to. Clients that are served the same share an entry.
#[derive(Default)]
pub(super) struct References<'a>(HashMap<(Version, &'a ResourceType), HashSet<&'a str>>);

impl<'a> References<'a> {
    pub(super) fn has(
        &mut self,
        client: &'a ConnectedClient,
        resource_type: &'a ResourceType,
        name: &str,
    ) -> bool {
        let mut referrers =
            client.sync_statuses.iter().filter(|sync| sync.resource_type != ResourceType::ENDPOINTS);
        referrers.any(|sync| {
            let names = self.0.entry((sync.version(), resource_type));
            names.or_insert_with(|| sync.references(resource_type).collect()).contains(name)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_name_is_left_over_only_for_the_drain_time() {
        let start = Instant::now();
        let after = |minutes: u64| start + Duration::from_secs(minutes * 60);
        let withdrawn = MissingName { withdrawn_at: Some(start), ..Default::default() };
        let resumed = MissingName { resumed_at: Some(start), ..Default::default() };
        let endpoints = MissingName { is_endpoints: true, proxy_changed_at: Some(start), ..withdrawn };
        for name in [withdrawn, resumed, endpoints] {
            assert_eq!([0, 10, 11].map(|minutes| name.may_be_draining(after(minutes))), [true, true, false]);
        }
        assert!(!MissingName { withdrawn_at: None, ..endpoints }.may_be_draining(start));
        assert!(!MissingName { proxy_changed_at: None, ..endpoints }.may_be_draining(start));
    }
}
