//! Access by the client's address.

use std::net::IpAddr;
use std::sync::Arc;

use envoy_types::pb::envoy::config::listener::v3::{Filter, filter::ConfigType};
use envoy_types::pb::envoy::config::rbac::v3::{self as api, Principal, permission::Rule, principal};
use envoy_types::pb::envoy::extensions::filters::{http, network};
pub use ipnet::IpNet;
use ipnet::{Ipv4Net, Ipv6Net};
use serde::{Deserialize, Serialize};
use steerway_model::Guard;
use steerway_model::config::formats::List;
use steerway_model::config::{Definitions, Format, Json, Node, Reader, TextFormat, quoted};
use steerway_model::validate::InvalidValue;

use super::client_identity::{self, ClientIdentity};
use super::exemptions::Exemptions;
use crate::envoy::{EnvoyRoute, ProxyView, Target};
use crate::filters::{ChainFilter, FilterInstance, FilterSlot, FilterStage, abort, fingerprint};
use crate::matcher::run;
use crate::policy::{Policy, listed};
use crate::prediction::{Predicted, Prediction, SampleRequest};
use crate::proto::{any, cidr};

pub const MAX_NETWORKS: usize = 10_000;

pub(super) static SLOT: FilterSlot =
    FilterSlot { name: "steerway.addresses", stage: FilterStage::Addresses, varies_by: &[] };

/// Sorted, and without overlaps. Clones share the lists.
#[derive(Debug, Clone, Eq, Serialize, Deserialize)]
pub struct Networks {
    all: Arc<[IpNet]>,
    /// These are compared with the address of the connection's peer, even if that is a proxy.
    peers: Arc<[IpNet]>,
    /// Stands for the networks in the key of each route that has them.
    id: String,
}

impl PartialEq for Networks {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl std::hash::Hash for Networks {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Networks {
    pub fn new(networks: impl IntoIterator<Item = IpNet>) -> Self {
        let all = IpNet::aggregate(&networks.into_iter().collect());
        Self { id: fingerprint(&all), all: all.into(), peers: Arc::default() }
    }

    pub fn with_peers(self, peers: impl IntoIterator<Item = IpNet>) -> Self {
        let peers = IpNet::aggregate(&peers.into_iter().collect());
        if peers.is_empty() {
            self
        } else {
            Self { id: fingerprint(&(&self.all, &peers)), all: self.all, peers: peers.into() }
        }
    }

    fn is_empty(&self) -> bool {
        self.all.is_empty() && self.peers.is_empty()
    }

    fn summary(&self) -> String {
        let peers = self.peers.iter().map(|network| format!("the peer {network}"));
        listed(self.iter().map(ToString::to_string).chain(peers))
    }

    pub fn every_address() -> Self {
        Self::new([IpNet::V4(Ipv4Net::default()), IpNet::V6(Ipv6Net::default())])
    }

    pub fn has_every_address(&self) -> bool {
        *self == Self::every_address()
    }

    pub fn iter(&self) -> impl Iterator<Item = &IpNet> {
        self.all.iter()
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        self.iter().any(|network| network.contains(&address) || network.contains(&address.to_canonical()))
    }

    fn predict(&self, request: &SampleRequest<'_>, admits_listed: bool) -> Option<Prediction> {
        let Some(client) = request.client.filter(|_| self.peers.is_empty()) else {
            return Prediction::at(SLOT.stage, Predicted::Depends, "it goes by the client's address");
        };
        let is_listed = self.contains(client);
        let outcome = if is_listed == admits_listed { Predicted::Passes } else { Predicted::Answers(403) };
        Prediction::at(
            SLOT.stage,
            outcome,
            format!("{client} is {}listed", if is_listed { "" } else { "not " }),
        )
    }

    pub(super) fn principal(&self) -> Principal {
        // A load balancer with one socket for both families reports 192.0.2.1 as ::ffff:192.0.2.1.
        let mapped = self.iter().filter_map(|network| match network {
            IpNet::V4(v4) => {
                Ipv6Net::new(v4.addr().to_ipv6_mapped(), v4.prefix_len() + 96).ok().map(IpNet::V6)
            }
            IpNet::V6(_) => None,
        });
        let ids: Vec<_> = self
            .iter()
            .copied()
            .chain(mapped)
            .map(|network| of(principal::Identifier::RemoteIp(cidr(&network))))
            .chain(self.peers.iter().map(|network| of(principal::Identifier::DirectRemoteIp(cidr(network)))))
            .collect();
        if ids.is_empty() {
            not(of(principal::Identifier::Any(true)))
        } else {
            of(principal::Identifier::OrIds(principal::Set { ids }))
        }
    }
}

impl Format for Networks {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let networks = List::<Network>::read(node, reader)?;
        if networks.len() > MAX_NETWORKS {
            return reader.refuse(
                node.span,
                format!("more than the limit of {MAX_NETWORKS} addresses"),
                "use wider CIDRs",
            );
        }
        Some(Self::new(networks))
    }

    fn schema(definitions: &mut Definitions) -> Json {
        List::<Network>::schema(definitions)
    }
}

/// An address or a CIDR.
#[derive(Debug)]
pub struct Network;

impl TextFormat for Network {
    type Value = IpNet;

    fn parse(text: &str) -> Result<IpNet, InvalidValue> {
        let text = text.trim();
        // The standard parser refuses `010.0.0.1`, which some programs read as octal.
        let address = text.split('/').next().and_then(|address| address.parse::<IpAddr>().ok());
        let network = address.and_then(|address| {
            let written: IpNet = if text.contains('/') { text.parse().ok()? } else { address.into() };
            // An IPv4-mapped network stands for its IPv4 clients too.
            match (address.to_canonical(), written.prefix_len().checked_sub(96)) {
                (ipv4 @ IpAddr::V4(_), Some(length)) => IpNet::new(ipv4, length).ok(),
                _ => Some(written),
            }
        });
        network.map(|network: IpNet| network.trunc()).ok_or_else(|| {
            InvalidValue::new(
                format!("{} is not an address or a CIDR", quoted(text)),
                "write one such as 192.0.2.7, 192.0.2.0/24 or \"2001:db8::/32\"",
            )
        })
    }
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AllowIps(pub Networks);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DenyIps(pub Networks);

impl From<Networks> for AllowIps {
    fn from(networks: Networks) -> Self {
        Self(networks)
    }
}

impl From<Networks> for DenyIps {
    fn from(networks: Networks) -> Self {
        Self(networks)
    }
}

impl Policy for AllowIps {
    const KEY: &'static str = "allow_ips";
    const DESCRIPTION: &'static str = "The addresses and CIDRs of the only clients to admit. Others get 403.";
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Access;
    const IS_FOR_CONNECTIONS: bool = true;

    type Format = Networks;

    fn summary(&self) -> String {
        if self.0.is_empty() { "no address".into() } else { self.0.summary() }
    }

    fn predict(&self, request: &SampleRequest<'_>) -> Option<Prediction> {
        self.0.predict(request, true)
    }

    /// Two CIDRs are disjoint, or one contains the other.
    fn combine(&self, wider: &Self) -> Option<Self> {
        let within = |networks: &[IpNet], others: &[IpNet]| -> Vec<IpNet> {
            let is_within = |network: &&IpNet| {
                others[..others.partition_point(|other| other <= network)]
                    .last()
                    .is_some_and(|other| other.contains(*network))
            };
            networks.iter().filter(is_within).copied().collect()
        };
        if !self.0.peers.is_empty() || !wider.0.peers.is_empty() {
            return None;
        }
        let (own, wider) = (&self.0.all, &wider.0.all);
        Some(Self(Networks::new([within(own, wider), within(wider, own)].concat())))
    }

    fn http_filters() -> Vec<ChainFilter> {
        vec![ChainFilter::Slot(&SLOT)]
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        check_requests(route);
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        check_connections(Self::KEY, self.0.principal(), target);
    }
}

impl Policy for DenyIps {
    const KEY: &'static str = "deny_ips";
    const DESCRIPTION: &'static str =
        "The addresses and CIDRs of clients that get 403, also if `allow_ips` has them.";
    const NEEDS_BACKEND: bool = false;
    const GUARD: Guard = Guard::Access;
    const IS_FOR_CONNECTIONS: bool = true;

    type Format = Networks;

    fn summary(&self) -> String {
        self.0.summary()
    }

    fn predict(&self, request: &SampleRequest<'_>) -> Option<Prediction> {
        self.0.predict(request, false)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn combine(&self, wider: &Self) -> Option<Self> {
        let peers = self.0.peers.iter().chain(wider.0.peers.iter()).copied();
        Some(Self(Networks::new(self.0.iter().chain(wider.0.iter()).copied()).with_peers(peers)))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        check_requests(route);
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        check_connections(Self::KEY, not(self.0.principal()), target);
    }
}

/// One filter enforces both policies, looks up `Exemptions`, and tests the subject for `ClientIdentity`.
pub(super) fn check_requests(route: &mut EnvoyRoute<'_>) {
    if route.selected.iter().any(|instance| *instance.slot == SLOT) {
        return;
    }
    let allowed = AllowIps::get(&route.ir.policies).map(|policy| &policy.0);
    let denied = DenyIps::get(&route.ir.policies).map(|policy| &policy.0);
    let exemptions = Exemptions::get(&route.ir.policies);
    let subject = ClientIdentity::get(&route.ir.policies).and_then(|identity| identity.subject.as_deref());
    let build = || {
        let denied = denied.map(Networks::principal).map(not);
        let ids: Vec<_> = allowed.map(Networks::principal).into_iter().chain(denied).collect();
        let rules = if ids.is_empty() { None } else { allow_only(all_of(ids)) };
        let shadow_rules = exemptions.map(Exemptions::shadow_rules);
        let refused = subject.map(client_identity::has_other_subject).into_iter().collect();
        FilterInstance::of(&http::rbac::v3::Rbac { rules, shadow_rules, ..Default::default() })
            .unless(refused, run(&abort(403)))
    };
    if exemptions.is_none() && subject.is_none() {
        route.use_instance(&SLOT, &[allowed, denied], build);
    } else {
        route.use_instance(&SLOT, &([allowed, denied], exemptions, subject), build);
    }
}

fn check_connections(key: &str, admitted: Principal, target: &mut Target<'_>) {
    let Target::NetworkFilters(filters) = target else { return };
    let config = network::rbac::v3::Rbac {
        rules: allow_only(admitted),
        stat_prefix: key.into(),
        ..Default::default()
    };
    filters.push(Filter {
        name: format!("steerway.{key}"),
        config_type: Some(ConfigType::TypedConfig(any(&config))),
    });
}

fn allow_only(admitted: Principal) -> Option<api::Rbac> {
    Some(api::Rbac {
        action: api::rbac::Action::Allow.into(),
        policies: [("addresses".into(), policy_for(admitted))].into(),
        ..Default::default()
    })
}

pub(super) fn policy_for(clients: Principal) -> api::Policy {
    let permissions = vec![api::Permission { rule: Some(Rule::Any(true)) }];
    api::Policy { permissions, principals: vec![clients], ..Default::default() }
}

pub(super) fn all_of(ids: Vec<Principal>) -> Principal {
    of(principal::Identifier::AndIds(principal::Set { ids }))
}

fn of(identifier: principal::Identifier) -> Principal {
    Principal { identifier: Some(identifier) }
}

fn not(principal: Principal) -> Principal {
    of(principal::Identifier::NotId(Box::new(principal)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allow(networks: &str) -> AllowIps {
        AllowIps(Networks::new(networks.split(' ').map(|text| Network::parse(text).unwrap())))
    }

    #[test]
    fn two_lists_allow_only_what_both_do() {
        let wider = allow("10.0.0.0/8 192.0.2.7 2001:db8::/32");
        assert_eq!(
            allow("10.1.0.0/16 192.0.2.0/24 198.51.100.1").combine(&wider),
            Some(allow("10.1.0.0/16 192.0.2.7"))
        );
        assert_eq!(allow("0.0.0.0/0 ::/0").combine(&wider).as_ref(), Some(&wider));
        assert_eq!(allow("172.16.0.0/12").combine(&wider).unwrap().summary(), "no address");
    }
}
