//! Describes the effective policies for `explain`.

use steerway_model::{Origin, Policies, PolicyEntry, Proxy, Service};

use super::api::PolicyDetail;
use super::routes::describe_match;

pub(super) const MAX_POLICIES: usize = 5000;

/// Each listener's own policies, and then those of its routes.
pub(super) fn of_proxy(proxy: &Proxy) -> impl Iterator<Item = PolicyDetail> {
    proxy.listeners.iter().flat_map(|listener| {
        let entry = listener.address.to_string();
        // The chains of an HTTP listener differ only in what their routes inherit.
        let is_http = |index: usize| listener.filter_chains[index].routes().is_some();
        let chains = listener
            .filter_chains
            .iter()
            .enumerate()
            .filter(move |(index, _)| *index == 0 || !is_http(*index));
        let own = chains.map(|(_, chain)| {
            let is_used = |entry: &PolicyEntry| match entry.traits() {
                traits if chain.routes().is_some() => !traits.is_for_routes,
                traits => !traits.is_for_routes || traits.is_for_connections || entry.is_failure(),
            };
            let matches = chain
                .server_name
                .as_ref()
                .filter(|_| chain.routes().is_none())
                .map(|host| format!("server name {}", host.0));
            (
                None,
                matches,
                chain.policies.filtered(|entry| entry.value.is_some() && is_used(entry)),
                &listener.origin,
            )
        });
        let routes = listener
            .route_tables()
            .into_iter()
            .flat_map(|table| &table.routes)
            .filter(|route| !route.policies.is_empty());
        let of_routes = routes.map(|route| {
            (
                Some(route.name.to_string()),
                Some(describe_match(&route.matches)),
                route.policies.clone(),
                &route.origin,
            )
        });
        own.chain(of_routes).flat_map(move |(route, matches, policies, origin)| {
            let place = |detail| PolicyDetail {
                entry: Some(entry.clone()),
                route: route.clone(),
                matches: matches.clone(),
                ..detail
            };
            details(&policies, origin).map(place).collect::<Vec<_>>()
        })
    })
}

pub(super) fn of_service(service: &Service) -> Vec<PolicyDetail> {
    details(&service.settings.policies, &Origin::Generated).collect()
}

/// `of_node` is the origin of the policies that are a part of the node's own definition.
fn details(policies: &Policies, of_node: &Origin) -> impl Iterator<Item = PolicyDetail> {
    policies.entries().iter().map(move |entry| {
        let (first, second) = &entry.origins;
        let first = if matches!(first, Origin::Generated) { of_node } else { first };
        PolicyDetail {
            entry: None,
            route: None,
            matches: None,
            key: entry.key.into(),
            value: entry.value.as_ref().map_or("false".into(), |value| value.summary()),
            defined: [first].into_iter().chain(second.as_deref()).map(Origin::to_string).collect(),
        }
    })
}
