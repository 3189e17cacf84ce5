//! The trait that each policy implements.

use std::any::Any;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;

use envoy_types::pb::envoy::config::route::v3::{self as api, RouteAction, RouteConfiguration};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use steerway_model::config::{Definitions, Fields, Format, Json, Node, Reader};
use steerway_model::{
    ClusterRef, Guard, Match, Origin, Policies, PolicyEntry, PolicyTraits, PolicyValue, Route,
};
use steerway_util::text::list_some;

use crate::envoy::{EnvoyRoute, ProxyView, Target};
use crate::filters::ChainFilter;
use crate::prediction::{Prediction, SampleRequest};

/// What each header, backend or origin adds to a route's size, beside its text.
const BYTES_OF_A_PART: usize = 50;

/// A place where a policy may be set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    Route,
    /// The `defaults` of a listener or a proxy, which routes inherit. A route turns one off with `false`.
    Defaults,
    /// One of the backends of a route.
    Backend,
    Listener,
    Proxy,
    Service,
}

/// A policy is its value in the IR. Its `Format` reads that value from the files and from CRDs, and serde stores it for
/// rollouts.
pub trait Policy: Debug + Eq + Serialize + DeserializeOwned + Send + Sync + Sized + 'static {
    /// The policy's key in the files.
    const KEY: &'static str;
    /// The key's description in the JSON Schema.
    const DESCRIPTION: &'static str;
    const SCOPES: &'static [Scope] = &[Scope::Route, Scope::Defaults];
    /// Whether it only works on a route that forwards. The files then refuse it beside `redirect` and `respond`.
    const NEEDS_BACKEND: bool = true;
    /// Whether gRPC clients enforce it. If not, the files warn of it in a service's routes, and Gateway API refuses
    /// it on a route whose parent is a Service.
    const IS_FOR_GRPC: bool = false;
    const GUARD: Guard = Guard::No;
    /// Whether TCP proxying inherits it too.
    const IS_FOR_CONNECTIONS: bool = false;
    /// Whether the 404 for a request that matches no route inherits it.
    const IS_FOR_GENERATED_ROUTES: bool = false;
    /// Whether the route's backends must be chosen by a consistent hash.
    const NEEDS_CONSISTENT_HASH: bool = false;
    /// Whether it implements `apply_to_route_table`.
    const IS_IN_ROUTE_TABLE: bool = false;
    /// Whether a Kubernetes object may set it. If not, only the operator's files may.
    const IS_FOR_TENANTS: bool = true;
    /// Whether the files and the policy CRDs have its key. If not, only a source sets it, and its format is `NoKey`.
    /// It may then share its `KEY` with a policy that it replaces.
    const HAS_KEY: bool = true;
    /// Its name in the stored state of a rollout. Two policies without a key of their own must not share one.
    const STORED_KEY: &'static str = Self::KEY;
    /// Whether a rollout stages its changes. Those of a guard are staged only where they loosen it.
    const IS_STAGED: bool = true;

    /// `Self`, for a struct with `#[derive(Config)]`.
    type Format: Format<Value: Into<Self>>;

    /// The value in a few words for `explain`, without secrets.
    fn summary(&self) -> String;

    /// `plan` compares this text across processes, so `Debug` must tell all values apart, and in a fixed order.
    fn comparable(&self) -> String {
        format!("{self:?}")
    }

    /// For a policy that may answer a request itself: what `route` says of this one.
    fn predict(&self, _request: &SampleRequest<'_>) -> Option<Prediction> {
        None
    }

    /// A value that changes nothing is left out of the IR.
    fn is_empty(&self) -> bool {
        false
    }

    /// For a guard: one that enforces both this and the guard of a wider scope that has another owner. Without one,
    /// the route fails closed.
    fn combine(&self, _wider: &Self) -> Option<Self> {
        None
    }

    /// Checks the key against the rest of a route in the files, also if its value is invalid. `fields` are the route's.
    fn validate_on_route(_route: &Route, _fields: Fields, _reader: &mut Reader) {}

    /// The clusters that it sends requests to. Each proxy with such a route gets them.
    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        Vec::new()
    }

    /// Requests that it answers itself on the hosts of its route, such as the end of a login.
    fn own_matches(&self) -> Vec<Match> {
        Vec::new()
    }

    /// The request headers that it changes. Envoy removes their other spellings, such as `x_user` for `x-user`.
    fn changed_request_headers(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The request headers in which it tells the backend who the client is. Envoy removes them from requests.
    fn guard_headers(&self) -> Vec<&str> {
        Vec::new()
    }

    /// About how many bytes of the user's text it adds to a route, which limits how often a tenant's is copied.
    fn size(&self) -> usize {
        0
    }

    /// The HTTP filters that it needs. Every HTTP listener gets them, since adding a filter later would drain
    /// connections. They are disabled until a route turns them on.
    fn http_filters() -> Vec<ChainFilter> {
        Vec::new()
    }

    fn apply_to_envoy_route(&self, _route: &mut EnvoyRoute<'_>) {}

    /// Sets what a route without the policy gets in place of Envoy's own default.
    fn apply_default_to_envoy_route(_route: &mut EnvoyRoute<'_>) {}

    /// Variants of the finished route, each for some of its requests. They are put before it.
    fn envoy_routes_before(&self, _route: &api::Route) -> Vec<api::Route> {
        Vec::new()
    }

    /// Sets what all routes of a table share. With VHDS, Envoy gets this before the routes, so a route must name its
    /// part by content, and one that names no part must be unaffected.
    fn apply_to_route_table(_routes: &[Arc<Route>], _table: &mut RouteConfiguration) {}

    /// Changes any other part of Envoy's configuration.
    fn apply(&self, _target: &mut Target<'_>, _proxy: &dyn ProxyView) {}

    /// Like `apply`, where the policy is not set.
    fn apply_default(_target: &mut Target<'_>, _proxy: &dyn ProxyView) {}

    /// For a policy that `IS_FOR_GRPC`.
    fn apply_to_grpc_route(&self, _action: &mut RouteAction) {}

    /// This policy, if the node has it.
    fn get(policies: &Policies) -> Option<&Self> {
        policies.get::<Attached<Self>>().map(|attached| &attached.0)
    }

    /// Sets this policy on a node, as a part of the node's own definition.
    fn attach(self, policies: &mut Policies) {
        self.attach_from(Origin::Generated, policies);
    }

    fn attach_from(self, origin: Origin, policies: &mut Policies) {
        if !self.is_empty() {
            policies.insert(PolicyEntry::new(Self::KEY, Some(Arc::new(Attached(self))), origin));
        }
    }
}

/// The format of a policy that has no key in the files. Nothing reads it.
#[derive(Debug)]
pub struct NoKey<P>(PhantomData<P>);

impl<P> Format for NoKey<P> {
    type Value = P;

    fn read(node: &Node, reader: &mut Reader) -> Option<P> {
        reader.refuse(node.span, "this cannot be set here", "remove it")
    }

    fn schema(_: &mut Definitions) -> Json {
        Json::Bool(false)
    }
}

/// The size of list items with these lengths of text, for `Policy::size`.
pub fn size_of_parts(lengths: impl Iterator<Item = usize>) -> usize {
    lengths.map(|length| length + BYTES_OF_A_PART).sum()
}

/// The first few items and a count of the rest, for `Policy::summary`.
pub(crate) fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    list_some(items.into_iter().map(|item| item.to_string()), SHOWN)
}

/// A policy as the IR holds it.
#[derive(Debug)]
struct Attached<P>(P);

/// Several policies may have one key.
pub(crate) fn stored_kind<P: Policy>() -> String {
    let scope = match P::SCOPES {
        [Scope::Service] => " of a service",
        [Scope::Listener] => " of a listener",
        _ => "",
    };
    format!("{}{scope}{}", P::STORED_KEY, if P::HAS_KEY { "" } else { " (keyless)" })
}

pub(crate) fn from_stored<P: Policy>(json: &str) -> serde_json::Result<Arc<dyn PolicyValue>> {
    Ok(Arc::new(Attached::<P>(serde_json::from_str(json)?)))
}

impl<P: Policy> Attached<P> {
    fn of(value: &dyn PolicyValue) -> Option<&P> {
        (value as &dyn Any).downcast_ref::<Self>().map(|attached| &attached.0)
    }
}

impl<P: Policy> PolicyValue for Attached<P> {
    fn traits(&self) -> PolicyTraits {
        PolicyTraits {
            guard: P::GUARD,
            is_for_routes: P::SCOPES.contains(&Scope::Route),
            is_for_generated_routes: P::IS_FOR_GENERATED_ROUTES,
            is_for_connections: P::IS_FOR_CONNECTIONS,
            needs_consistent_hash: P::NEEDS_CONSISTENT_HASH,
            is_in_route_table: P::IS_IN_ROUTE_TABLE,
            is_keyless: !P::HAS_KEY,
            is_never_staged: !P::IS_STAGED,
        }
    }

    fn equals(&self, other: &dyn PolicyValue) -> bool {
        Self::of(other) == Some(&self.0)
    }

    fn summary(&self) -> String {
        self.0.summary()
    }

    fn comparable(&self) -> String {
        self.0.comparable()
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        self.0.clusters()
    }

    fn combine(&self, wider: &dyn PolicyValue) -> Option<Arc<dyn PolicyValue>> {
        Some(Arc::new(Self(self.0.combine(Self::of(wider)?)?)))
    }

    fn own_matches(&self) -> Vec<Match> {
        self.0.own_matches()
    }

    fn to_stored(&self) -> serde_json::Result<(String, Box<RawValue>)> {
        Ok((stored_kind::<P>(), serde_json::value::to_raw_value(&self.0)?))
    }
}
