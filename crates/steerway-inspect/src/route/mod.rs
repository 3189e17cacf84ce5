//! Where one request goes. `docs/route.md` lists what is modelled, and tests compare the answers with Envoy's.

mod access;
mod connection;
mod grpc;
mod http;
mod matching;
mod mesh;
mod notes;
mod report;
mod request;
mod rewrite;
mod table;

use std::sync::Arc;

use imbl::OrdMap;
use steerway_model::{Name, Proxy, Service, Workload};
use steerway_translate::MeshSettings;

pub use self::report::{
    BackendShare, Check, ChosenListener, ChosenRoute, RouteAction, RouteReport, SkippedRoute, Verdict,
};
pub use self::request::RouteQuery;
use self::request::Target;

/// The IR, and what is known of its services' endpoints.
pub struct Ir<'a> {
    pub services: &'a OrdMap<Name, Arc<Service>>,
    pub proxies: &'a OrdMap<Name, Arc<Proxy>>,
    pub workloads: &'a OrdMap<Name, Arc<Workload>>,
    pub mesh: &'a MeshSettings,
    /// How many endpoints of a service get requests. `None` if that is not known.
    pub served_endpoints: &'a dyn Fn(&str) -> Option<usize>,
}

impl std::fmt::Debug for Ir<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ir").finish_non_exhaustive()
    }
}

/// The error says what is wrong with the query, and how to fix it.
pub fn route(ir: &Ir<'_>, query: &RouteQuery) -> Result<RouteReport, String> {
    if let Some(from) = request::given(&query.from) {
        return mesh::route(ir, query, from);
    }
    match query.parse()? {
        Target::Proxied(request) => connection::route(ir, query, &request),
        Target::Grpc(call) => Ok(grpc::route(ir, call)),
    }
}
