//! Session affinity by a cookie.
//!
//! Envoy's stateful sessions would put the backend's address in the cookie. Here its value means nothing, and a
//! consistent hash of it picks the backend. In a split, a second cookie names the service by a fingerprint, so that
//! the client stays with it when the weights change.

use std::time::Duration;

use envoy_types::pb::envoy::config::core::v3::HeaderValueOption;
use envoy_types::pb::envoy::config::route::v3::route_action::hash_policy::{
    Cookie, CookieAttribute, PolicySpecifier,
};
use envoy_types::pb::envoy::config::route::v3::route_action::{ClusterSpecifier, HashPolicy};
use envoy_types::pb::envoy::config::route::v3::weighted_cluster::ClusterWeight;
use envoy_types::pb::envoy::config::route::v3::{Route, RouteAction, route::Action};
use serde::{Deserialize, Serialize};
use steerway_model::config::Config;
use steerway_model::config::formats::{CookieName, NonZeroDuration};
use steerway_model::{Backend, ValueMatch};

use crate::envoy::EnvoyRoute;
use crate::filters::fingerprint;
use crate::policy::Policy;
use crate::proto::{duration, header_matcher, literal, set_header};

#[derive(Debug, Clone, Default, PartialEq, Eq, Config, Serialize, Deserialize)]
#[config(id = "sticky", called = "`sticky`")]
pub struct Sticky {
    /// The name of the cookie that Envoy sets.
    #[key(format = CookieName, required = "seat")]
    pub cookie: String,
    /// How long the browser keeps the cookie. Default: until it closes.
    #[key(format = NonZeroDuration)]
    pub max_age: Option<Duration>,
}

impl Policy for Sticky {
    const KEY: &'static str = "sticky";
    const DESCRIPTION: &'static str = "Keeps each client on one backend, by a cookie.";
    const NEEDS_CONSISTENT_HASH: bool = true;

    type Format = Self;

    fn summary(&self) -> String {
        format!("by the cookie {}", self.cookie)
    }

    fn size(&self) -> usize {
        self.cookie.len()
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let Self { cookie, max_age } = self;
        let is_https = route.is_https;
        let attributes = [("SameSite", "Lax")].into_iter().chain(is_https.then_some(("Secure", "")));
        let Some(action) = route.action() else { return };
        let cookie = Cookie {
            name: cookie.clone(),
            ttl: duration(max_age.unwrap_or_default()),
            path: "/".into(),
            attributes: attributes
                .map(|(name, value)| CookieAttribute { name: name.into(), value: value.into() })
                .collect(),
        };
        action.hash_policy =
            vec![HashPolicy { policy_specifier: Some(PolicySpecifier::Cookie(cookie)), terminal: true }];
        let lifetime = max_age.map(|age| format!("; Max-Age={}", age.as_secs())).unwrap_or_default();
        let secure = if is_https { "; Secure" } else { "" };
        add_service_cookies(
            &self.cookie,
            &format!("{lifetime}; Path=/; SameSite=Lax{secure}; HttpOnly"),
            action,
        );
    }

    fn envoy_routes_before(&self, route: &Route) -> Vec<Route> {
        routes_for_service_cookies(&self.cookie, route)
    }
}

/// Has each service of a split set its cookie. Each of the attributes starts with `; `.
pub(super) fn add_service_cookies(name: &str, attributes: &str, action: &mut RouteAction) {
    let Some(ClusterSpecifier::WeightedClusters(split)) = &mut action.cluster_specifier else { return };
    for cluster in split.clusters.iter_mut().filter(|cluster| is_valid(cluster)) {
        let cookie = literal(&format!("{}=1{attributes}", service_cookie(name, cluster)));
        // The default action appends, which keeps the backend's own cookies.
        let header = set_header("set-cookie", &cookie).header;
        cluster.response_headers_to_add.push(HeaderValueOption { header, ..Default::default() });
    }
}

/// For each service of a split, a route for the clients that have its cookie.
pub(super) fn routes_for_service_cookies(name: &str, route: &Route) -> Vec<Route> {
    let mut without_clusters = route.clone();
    let clusters = split_of(&mut without_clusters).map(std::mem::take).unwrap_or_default();
    let to_one = |mut cluster: ClusterWeight| {
        let pattern = format!(r"(.*; *)?\Q{}\E=.*", service_cookie(name, &cluster));
        // The client has the cookie that `add_service_cookies` added last.
        cluster.response_headers_to_add.pop();
        let mut route = without_clusters.clone();
        route.r#match.as_mut()?.headers.push(header_matcher("cookie", &ValueMatch::Regex(pattern)));
        split_of(&mut route)?.push(cluster);
        Some(route)
    };
    clusters.into_iter().filter(is_valid).filter_map(to_one).collect()
}

/// Each service has a cookie of its own, so routes with different splits do not overwrite each other's.
fn service_cookie(name: &str, cluster: &ClusterWeight) -> String {
    format!("{name}.{}", &fingerprint(&cluster.name)[..8])
}

/// No client is kept with a backend that can only fail.
fn is_valid(cluster: &ClusterWeight) -> bool {
    !cluster.name.starts_with(&*Backend::invalid().service)
}

fn split_of(route: &mut Route) -> Option<&mut Vec<ClusterWeight>> {
    let Some(Action::Route(action)) = &mut route.action else { return None };
    let Some(ClusterSpecifier::WeightedClusters(split)) = &mut action.cluster_specifier else { return None };
    Some(&mut split.clusters)
}
