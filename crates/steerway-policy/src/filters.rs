//! The HTTP filters of policies.
//!
//! Most of Envoy's filters take their settings only in the listener, where a change drains every connection. So the
//! listener has a *slot* for such a filter: an ECDS resource with a composite filter. That holds an *instance* for
//! each distinct policy of the proxy, and a route names its instance in the filter state.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use aws_lc_rs::digest;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use envoy_types::pb::envoy::config::core::v3::{self as core, ConfigSource};
use envoy_types::pb::envoy::extensions::common::matching::v3::ExtensionWithMatcher;
use envoy_types::pb::envoy::extensions::filters::http::composite::v3::Composite;
use envoy_types::pb::envoy::extensions::filters::http::ext_authz::v3::{ExtAuthz, ext_authz::Services};
use envoy_types::pb::envoy::extensions::filters::http::fault::v3::{
    FaultAbort, HttpFault, fault_abort::ErrorType,
};
use envoy_types::pb::envoy::extensions::filters::http::lua::v3::Lua;
use envoy_types::pb::envoy::extensions::filters::http::set_filter_state::v3::Config as SetFilterState;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::{
    HttpFilter, http_filter::ConfigType,
};
use envoy_types::pb::envoy::extensions::matching::common_inputs::network::v3::FilterStateInput;
use envoy_types::pb::xds::r#type::matcher::v3::matcher::OnMatch;
use envoy_types::pb::xds::r#type::matcher::v3::matcher::matcher_list::Predicate;
use prost::Name;

use crate::matcher::{self, run};
use crate::proto::{any, filter_state_string, grpc_service, http_filter, millionths};
use crate::url::HttpOrigin;

/// The filter that copies a route's choice of instances into the filter state.
pub(crate) const SELECTOR: &str = "steerway.select";

/// No listener has this slot. Its instances only hold their origins.
pub(crate) static ORIGINS: FilterSlot =
    FilterSlot { name: "steerway.origins", stage: FilterStage::Selection, varies_by: &[] };

/// The place of an HTTP filter in the chain. A request passes the stages in this order, and then the router.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FilterStage {
    Selection,
    /// For filters that change responses, so that they see those of all later filters.
    Response,
    /// `request.lua`, which removes forged headers.
    Sanitizing,
    Addresses,
    /// Before authentication, since a preflight request has no credentials.
    Cors,
    /// Limits for each client address, which must count failed logins too.
    ClientRateLimit,
    BodyCount,
    Authentication,
    Authorization,
    /// The other limits, which a client that is not admitted must not use up.
    RateLimit,
    /// For filters that read or change a request that has been admitted.
    Transformation,
}

#[derive(Debug)]
pub enum ChainFilter {
    /// A filter that routes can configure by themselves.
    Inline(FilterStage, Box<HttpFilter>),
    Slot(&'static FilterSlot),
}

impl ChainFilter {
    pub(crate) fn disabled(stage: FilterStage, name: &str, config: &impl Name) -> Self {
        Self::Inline(stage, Box::new(HttpFilter { disabled: true, ..http_filter(name, config) }))
    }

    pub(crate) fn selector() -> Self {
        Self::disabled(FilterStage::Selection, SELECTOR, &SetFilterState::default())
    }

    pub fn stage(&self) -> FilterStage {
        match self {
            Self::Inline(stage, _) | Self::Slot(FilterSlot { stage, .. }) => *stage,
        }
    }

    pub fn slot(&self) -> Option<&'static FilterSlot> {
        if let Self::Slot(slot) = self { Some(slot) } else { None }
    }

    pub fn to_envoy(&self, config_source: Option<ConfigSource>) -> HttpFilter {
        match self {
            Self::Inline(_, filter) => HttpFilter::clone(filter),
            Self::Slot(slot) => {
                // The agent puts a Lua filter in the place of a resource that it withholds.
                let type_urls = vec![ExtensionWithMatcher::type_url(), Lua::type_url()];
                let source = core::ExtensionConfigSource { config_source, type_urls, ..Default::default() };
                let config_type = Some(ConfigType::ConfigDiscovery(source));
                HttpFilter { name: slot.name.into(), config_type, disabled: true, is_optional: false }
            }
        }
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FilterSlot {
    /// Of the filter, of its ECDS resource, and of its key in the filter state.
    pub name: &'static str,
    pub stage: FilterStage,
    /// The fields of `EnvoyNode` that its instances read.
    pub varies_by: &'static [Variation],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variation {
    Keys,
    Agent,
    BodySizeLimit,
    LimitOverride,
}

/// The kind of Envoy that an instance is built for.
#[derive(Debug, Default)]
pub struct EnvoyNode {
    /// Where it gets secrets. `None` if it may have none.
    pub secret_source: Option<ConfigSource>,
    /// Whether its agent checks passwords.
    pub has_agent: bool,
    pub has_body_size_limit: bool,
    /// Whether it can tell a rate limit service the limit.
    pub has_limit_override: bool,
}

/// It follows from the settings alone, so replicas agree on it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct InstanceId {
    pub slot: &'static FilterSlot,
    pub key: String,
}

impl InstanceId {
    pub(crate) fn new(slot: &'static FilterSlot, settings: &impl Hash) -> Self {
        Self { slot, key: fingerprint(settings) }
    }
}

pub type FilterInstances = BTreeMap<InstanceId, FilterInstance>;

#[derive(Clone)]
pub struct FilterInstance {
    action: Arc<dyn Fn(&EnvoyNode) -> OnMatch + Send + Sync>,
    /// The servers that it sends requests to, besides services.
    pub origins: Vec<HttpOrigin>,
    pub secrets: Option<FilterSecrets>,
}

/// Generic secrets for SDS. Envoy starts no subscription for a filter that arrives after its listener, so a cluster
/// without endpoints subscribes to them, and the filter shares that.
#[derive(Clone)]
pub struct FilterSecrets {
    pub cluster: String,
    pub by_name: Vec<(String, Vec<u8>)>,
}

impl FilterInstance {
    pub(crate) fn varying(action: impl Fn(&EnvoyNode) -> OnMatch + Send + Sync + 'static) -> Self {
        Self { action: Arc::new(action), origins: Vec::new(), secrets: None }
    }

    pub(crate) fn of(filter: &impl Name) -> Self {
        let action = run(filter);
        Self::varying(move |_| action.clone())
    }

    pub(crate) fn for_origin(origin: HttpOrigin) -> Self {
        Self { origins: vec![origin], ..Self::varying(|_| matcher::skip()) }
    }

    /// Takes another action for the requests that meet one of these conditions.
    pub(crate) fn unless(self, conditions: Vec<Predicate>, other: OnMatch) -> Self {
        if conditions.is_empty() {
            return self;
        }
        let own = self.action;
        let action = move |node: &EnvoyNode| {
            matcher::first_of(
                conditions.iter().map(|condition| (condition.clone(), other.clone())),
                own(node),
            )
        };
        Self { action: Arc::new(action), ..self }
    }
}

impl FilterSecrets {
    /// An action that names the cluster, so that the server sends the filter only once Envoy has the secrets.
    pub(crate) fn reference(&self) -> OnMatch {
        let services = Some(Services::GrpcService(grpc_service(self.cluster.clone())));
        run(&ExtAuthz { services, ..Default::default() })
    }
}

impl fmt::Debug for FilterSecrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cluster)
    }
}

impl fmt::Debug for FilterInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FilterInstance").finish_non_exhaustive()
    }
}

impl FilterSlot {
    /// The slot's ECDS resource, for these of its instances.
    pub fn config<'a>(
        &self,
        instances: impl Iterator<Item = (&'a str, &'a FilterInstance)>,
        node: &EnvoyNode,
    ) -> core::TypedExtensionConfig {
        // A route that is ahead of this resource must not pass unguarded.
        let unknown = run(&abort(503));
        let actions = instances.map(|(key, instance)| (key.into(), (instance.action)(node)));
        let input = FilterStateInput { key: self.name.into(), ..Default::default() };
        let composite = core::TypedExtensionConfig {
            name: "composite".into(),
            typed_config: Some(any(&Composite::default())),
        };
        let config = ExtensionWithMatcher {
            xds_matcher: Some(matcher::by_value(&input, actions.collect(), unknown)),
            extension_config: Some(composite),
            ..Default::default()
        };
        core::TypedExtensionConfig { name: self.name.into(), typed_config: Some(any(&config)) }
    }
}

/// A filter that answers every request with this status.
pub(crate) fn abort(status: u32) -> HttpFault {
    HttpFault {
        abort: Some(FaultAbort {
            percentage: millionths(1_000_000),
            error_type: Some(ErrorType::HttpStatus(status)),
            ..Default::default()
        }),
        ..Default::default()
    }
}

/// The selector's configuration for a route.
pub(crate) fn selection(selected: &[InstanceId]) -> SetFilterState {
    let value = |id: &InstanceId| filter_state_string(id.slot.name, &id.key);
    SetFilterState { on_request_headers: selected.iter().map(value).collect(), ..Default::default() }
}

/// A short name for a value. The hash is cryptographic, so that a tenant cannot take the name of another's policy.
pub(crate) fn fingerprint(value: &impl Hash) -> String {
    struct Sha256(digest::Context);

    impl Hasher for Sha256 {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }

        fn finish(&self) -> u64 {
            self.0.clone().finish().as_ref().first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
        }
    }

    let mut hasher = Sha256(digest::Context::new(&digest::SHA256));
    value.hash(&mut hasher);
    BASE64_URL_SAFE_NO_PAD.encode(&hasher.0.finish().as_ref()[..15])
}
