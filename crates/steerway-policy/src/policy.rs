//! The trait that each policy implements.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::weighted_cluster::ClusterWeight;
use envoy_types::pb::envoy::config::route::v3::{self as api, RouteAction};
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::HttpFilter;
use steerway_model::config::{Fields, Format, Reader};
use steerway_model::{ClusterRef, Policies, PolicyValue, Route};

/// What each header, backend or origin adds to a route's size, beside its text.
const BYTES_OF_A_PART: usize = 50;

/// A kind of node that a policy may be set on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    Route,
    /// One of the backends of a route.
    Backend,
}

/// The place of an HTTP filter in the chain. A request passes the stages in this order, and then the router.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FilterStage {
    /// Before authentication, since a preflight request has no credentials.
    Cors,
    Authentication,
    Authorization,
    RateLimit,
    /// For filters that change or delay a request that has been admitted.
    Transformation,
}

/// A policy is its value in the IR. Its `Format` reads that value from the files, and other sources construct it.
pub trait Policy: Debug + Eq + Send + Sync + Sized + 'static {
    /// The policy's key in the files.
    const KEY: &'static str;
    /// The key's description in the JSON Schema.
    const DESCRIPTION: &'static str;
    const SCOPES: &'static [Scope] = &[Scope::Route];
    /// Whether it only works on a route that forwards. The files then refuse it beside `redirect` and `respond`.
    const NEEDS_BACKEND: bool = true;
    /// Whether gRPC clients enforce it. If not, the files warn of it in a service's routes, and Gateway API refuses
    /// it on a route whose parent is a Service.
    const IS_FOR_GRPC: bool = false;

    /// `Self`, for a struct with `#[derive(Config)]`.
    type Format: Format<Value: Into<Self>>;

    /// A value that changes nothing is left out of the IR.
    fn is_empty(&self) -> bool {
        false
    }

    /// Checks the key against the rest of a route in the files, also if its value is invalid. `fields` are the route's.
    fn validate_on_route(_route: &Route, _fields: Fields, _reader: &mut Reader) {}

    /// The clusters that it sends requests to. Each proxy with such a route gets them.
    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        Vec::new()
    }

    /// The request headers that it changes. Envoy removes their other spellings, such as `x_user` for `x-user`.
    fn changed_request_headers(&self) -> Vec<&str> {
        Vec::new()
    }

    /// About how many bytes of the user's text it adds to a route, which limits how often a tenant's is copied.
    fn size(&self) -> usize {
        0
    }

    /// The HTTP filter that it needs. Every HTTP listener gets it, since adding a filter later would drain
    /// connections, so it must do nothing until a route configures it.
    fn http_filter() -> Option<(FilterStage, HttpFilter)> {
        None
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>);

    /// Sets what a route without the policy gets in place of Envoy's own default.
    fn apply_default_to_envoy_route(_route: &mut EnvoyRoute<'_>) {}

    /// For a policy that `IS_FOR_GRPC`.
    fn apply_to_grpc_route(&self, _action: &mut RouteAction) {}

    /// For a policy with `Scope::Backend`.
    fn apply_to_backend(&self, _cluster: &mut ClusterWeight) {}

    /// This policy, if the node has it.
    fn get(policies: &Policies) -> Option<&Self> {
        policies.get::<Attached<Self>>().map(|attached| &attached.0)
    }

    /// Sets this policy on a node.
    fn attach(self, policies: &mut Policies) {
        if !self.is_empty() {
            policies.insert(Arc::new(Attached(self)));
        }
    }
}

/// What translation knows of the clusters of the proxy in hand.
pub trait Clusters {
    fn name(&self, cluster: ClusterRef<'_>) -> String;

    /// How many priorities a service's endpoints have besides 0.
    fn standby_priorities(&self, service: &str) -> u32;
}

/// A route that is being translated for Envoy.
pub struct EnvoyRoute<'a> {
    pub ir: &'a Route,
    /// Whether a backend speaks gRPC.
    pub is_grpc: bool,
    pub clusters: &'a dyn Clusters,
    /// It has its match and its action already.
    pub output: &'a mut api::Route,
}

impl EnvoyRoute<'_> {
    /// `None` for a redirect or a direct response.
    pub fn action(&mut self) -> Option<&mut RouteAction> {
        match &mut self.output.action {
            Some(api::route::Action::Route(action)) => Some(action),
            _ => None,
        }
    }

    /// Sets the route's entry of `typed_per_filter_config` for an HTTP filter.
    pub fn configure_filter(&mut self, filter: &str, config: &impl prost::Name) {
        self.output.typed_per_filter_config.insert(filter.into(), crate::proto::any(config));
    }
}

impl Debug for EnvoyRoute<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("EnvoyRoute").field("name", &self.ir.name).finish_non_exhaustive()
    }
}

/// The size of list items with these lengths of text, for `Policy::size`.
pub fn size_of_parts(lengths: impl Iterator<Item = usize>) -> usize {
    lengths.map(|length| length + BYTES_OF_A_PART).sum()
}

/// A policy as the IR holds it.
#[derive(Debug)]
struct Attached<P>(P);

impl<P: Policy> PolicyValue for Attached<P> {
    fn key(&self) -> &'static str {
        P::KEY
    }

    fn equals(&self, other: &dyn PolicyValue) -> bool {
        (other as &dyn Any).downcast_ref::<Self>().is_some_and(|other| other.0 == self.0)
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        self.0.clusters()
    }
}
