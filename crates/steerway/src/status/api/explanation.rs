use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Change, ClientStatus, Problem};

/// The services of the replica that was asked.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Services {
    /// How many services match the filter.
    pub(crate) matching: usize,
    /// One page of the matching services. Services that are in use and have no usable endpoint come first.
    pub(crate) services: Vec<ServiceSummary>,
    /// The first 100 proxies.
    pub(crate) proxies: Vec<ProxySummary>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ServiceSummary {
    pub(crate) name: String,
    /// The sources that define the service: `files`, `kubernetes` or `consul`.
    pub(crate) sources: Vec<String>,
    pub(crate) endpoints: usize,
    /// How many of the endpoints get requests.
    pub(crate) served: usize,
    /// The proxies that have a route to the service.
    pub(crate) proxies: Vec<String>,
    /// Whether a client of this replica subscribes to the service.
    pub(crate) asked_for: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ProxySummary {
    pub(crate) name: String,
    /// The addresses of the proxy's listeners.
    pub(crate) listeners: Vec<String>,
    /// How many services the proxy has a route to.
    pub(crate) services: usize,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ServicesQuery {
    /// Only services with this text in their name, in any letter case.
    pub(crate) search: Option<String>,
    /// How many services to skip.
    pub(crate) offset: Option<usize>,
    /// How many services to return. The default is 50, and the most 100,000.
    pub(crate) limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ExplainQuery {
    /// A service, a proxy, or a node's id.
    pub(crate) name: String,
}

/// The service, proxy and clients that have one name. Clients come from every replica.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Explanation {
    pub(crate) name: String,
    pub(crate) service: Option<ServiceDetail>,
    pub(crate) proxy: Option<ProxyDetail>,
    /// The first 10 clients with this id.
    pub(crate) nodes: Vec<NodeDetail>,
    /// The last streams with this id that ended or were refused, newest first.
    pub(crate) departures: Vec<Disconnect>,
    /// If nothing has this name, the most similar name that exists.
    pub(crate) nearest: Option<String>,
    /// The problems that concern this name.
    pub(crate) problems: Vec<Problem>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ServiceDetail {
    /// Where the service is defined: a file and line, or an object of a source.
    pub(crate) defined: Vec<String>,
    pub(crate) protocol: String,
    /// Envoy's load-balancing policy. Where none is set, gRPC clients use round robin.
    pub(crate) balancer: String,
    pub(crate) policies: Vec<PolicyDetail>,
    /// Notes from the service's source.
    pub(crate) remarks: Vec<String>,
    /// The version of the service's endpoints.
    pub(crate) version: Option<String>,
    pub(crate) endpoints: Vec<EndpointDetail>,
    /// The first 1,000 routes that lead to the service.
    pub(crate) routes: Vec<RouteDetail>,
    /// The clients that subscribe to the service's endpoints, by the version that they have accepted.
    pub(crate) holders: Vec<VersionHolders>,
    /// The last changes, newest first.
    pub(crate) changes: Vec<Change>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct EndpointDetail {
    pub(crate) address: String,
    /// The endpoint's Pod, or its node in Consul.
    pub(crate) instance: Option<String>,
    pub(crate) zone: Option<String>,
    pub(crate) weight: u16,
    pub(crate) priority: u32,
    /// Whether clients are told that the endpoint can take requests.
    pub(crate) served: bool,
    /// What the server knows of the endpoint. The server itself checks no endpoint.
    pub(crate) why: String,
    /// How many Envoys use the endpoint's service and report on it, which takes `steerway agent --envoy`.
    /// It is 0 if none does, or if the endpoint is not served.
    #[serde(default)]
    pub(crate) reporting_envoys: usize,
    /// What those Envoys find wrong with the endpoint. An Envoy may report several states. An empty list does not
    /// prove that the endpoint works: without a health check, an Envoy learns of a failure only from a request.
    #[serde(default)]
    pub(crate) failures: Vec<EndpointFailure>,
}

/// The Envoys that see an endpoint in one failure state.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct EndpointFailure {
    /// `ejected` by outlier detection; `failing_health_check`; or `failing_to_connect`, if recent connections
    /// were refused or timed out. Later releases may add states.
    pub(crate) state: String,
    /// For an endpoint that is a DNS name, the one of its addresses that fails.
    pub(crate) resolved_address: Option<String>,
    /// How many of the reporting Envoys see this state.
    pub(crate) envoys: usize,
    /// The first few of those Envoys.
    pub(crate) reporters: Vec<Reporter>,
    /// The age of the newest of their reports. An agent reports when something changes.
    pub(crate) seconds_ago: f64,
}

/// An Envoy whose agent reports on its endpoints.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reporter {
    /// The node's id.
    pub(crate) node: String,
    /// The address from which its agent is connected.
    pub(crate) address: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RouteDetail {
    /// The proxy that has the route. A route without a proxy is for gRPC clients.
    pub(crate) proxy: Option<String>,
    /// A listener's address, or the `xds:///` name that is dialled.
    pub(crate) entry: String,
    /// The route's name. TCP and UDP proxies have none.
    pub(crate) name: Option<String>,
    /// A description of what the route matches.
    pub(crate) matches: String,
    pub(crate) service: String,
    /// The service's share of the route's requests.
    pub(crate) percent: f64,
}

/// A policy that is in effect on a listener, a route or a service.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PolicyDetail {
    /// The listener's address.
    pub(crate) entry: Option<String>,
    /// The route's name.
    pub(crate) route: Option<String>,
    /// A description of what the route matches.
    pub(crate) matches: Option<String>,
    /// The policy's key, or `(invalid)` where the route fails closed.
    pub(crate) key: String,
    /// A summary without secrets. It is `false` where an inherited policy is turned off.
    pub(crate) value: String,
    /// Where it is set: a file and line, or an object. A policy that combines two has both.
    pub(crate) defined: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Holders")]
pub(crate) struct VersionHolders {
    /// The accepted version, or null for clients that have accepted none.
    pub(crate) version: Option<String>,
    /// Whether the clients' replica serves this version now.
    pub(crate) current: bool,
    pub(crate) clients: usize,
    /// The node ids of the first few clients.
    pub(crate) nodes: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ProxyDetail {
    pub(crate) defined: Vec<String>,
    /// The first 1,000 routes.
    pub(crate) routes: Vec<RouteDetail>,
    /// The first 5,000 policies of its listeners and routes, with those that they inherit.
    pub(crate) policies: Vec<PolicyDetail>,
    /// How many Envoys name the proxy.
    pub(crate) client_count: usize,
    /// The first 50 of those Envoys.
    pub(crate) clients: Vec<ClientStatus>,
    /// The last changes, newest first.
    pub(crate) changes: Vec<Change>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NodeDetail {
    pub(crate) client: ClientStatus,
    /// Which view the client gets, and why.
    pub(crate) view: String,
    /// The client's last xDS messages, oldest first.
    pub(crate) exchanges: Vec<Exchange>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Exchange {
    pub(crate) seconds_ago: f64,
    /// `asked`, `sent`, `accepted` or `rejected`.
    pub(crate) event: String,
    #[serde(rename = "type")]
    pub(crate) resource_type: String,
    /// A prefix of the response's version.
    pub(crate) version: Option<String>,
    /// How many names were subscribed to, where 0 is the wildcard; or how many resources were sent.
    pub(crate) resources: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Departure")]
pub(crate) struct Disconnect {
    pub(crate) replica: String,
    pub(crate) seconds_ago: f64,
    pub(crate) refused: bool,
    pub(crate) reason: String,
}
