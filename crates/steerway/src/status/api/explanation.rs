use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Change, ClientRef, ClientStatus, PolicyDetail, Problem, ProblemCount, Removal, RouteDetail, ServiceLoad,
};

/// The services of the replica that was asked.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Services {
    /// How many services match the filter.
    pub(crate) matching: usize,
    /// One page of the matching services. An exact match of `search` comes first, then names that start with it, then the rest.
    /// Within each, services that are in use and not wholly served come first.
    pub(crate) services: Vec<ServiceSummary>,
    /// One page of the matching proxies. An exact match of `proxy_search` comes first, then names that start with it, then the rest.
    pub(crate) proxies: Vec<ProxySummary>,
    /// How many proxies match `proxy_search`.
    #[serde(default)]
    pub(crate) matching_proxies: usize,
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
    /// `served` if all that its requests can go to has a served endpoint: the service itself, and the services that its own routes lead to.
    /// `no_endpoints` if none of that has one, and otherwise `partly_served`. It does not say whether the endpoints work.
    #[serde(default)]
    pub(crate) health: String,
    /// For a service with routes of its own, where they lead and what has no endpoints.
    #[serde(default)]
    pub(crate) health_reason: Option<String>,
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
    /// Only proxies with this text in their name, in any letter case.
    pub(crate) proxy_search: Option<String>,
    /// How many proxies to skip.
    pub(crate) proxy_offset: Option<usize>,
    /// How many proxies to return. The default is 100, and the most 100,000.
    pub(crate) proxy_limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ExplainQuery {
    /// A service, a proxy, a node's id, or the `IP:PORT` that a client connects from.
    pub(crate) name: String,
    /// Only the clients that connect from this `IP:PORT` or IP address, and only their problems.
    pub(crate) address: Option<String>,
    /// How many of `nodes`, and of a proxy's `clients`, to skip.
    pub(crate) client_offset: Option<usize>,
    /// How many of them to return. The default is 10 for `nodes`, and 50 for a proxy's `clients`.
    pub(crate) client_limit: Option<usize>,
    /// Only problems of this kind.
    pub(crate) problem_kind: Option<String>,
    /// How many problems of each kind to skip. `problem_offset` and `problem_limit` may add up to 100,000.
    pub(crate) problem_offset: Option<usize>,
    /// How many problems of each kind to return. The default is 20.
    pub(crate) problem_limit: Option<usize>,
    /// Only routes with this text in their name, entry, match, action or origin, in any letter case. An exact name comes first.
    pub(crate) route_search: Option<String>,
    /// How many routes of each list to skip.
    pub(crate) route_offset: Option<usize>,
    /// How many routes of each list to return. The default is 1,000, and the most 100,000.
    pub(crate) route_limit: Option<usize>,
}

/// The service, proxy and clients that have one name. Clients come from every replica.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Explanation {
    pub(crate) name: String,
    pub(crate) service: Option<ServiceDetail>,
    pub(crate) proxy: Option<ProxyDetail>,
    /// One page of the clients with this id or address. Those with the most severe problem come first.
    pub(crate) nodes: Vec<NodeDetail>,
    /// How many clients have this id or address.
    #[serde(default)]
    pub(crate) node_count: usize,
    /// The last 10 streams with this id or address that ended or were refused, newest first.
    pub(crate) departures: Vec<Disconnect>,
    /// How many such streams the replicas remember. Each remembers its last 1,000 of all ids.
    #[serde(default)]
    pub(crate) departure_count: usize,
    /// Set if no service or proxy has this name, and one that had it was removed.
    #[serde(default)]
    pub(crate) removed: Option<Removal>,
    /// If nothing has this name and nothing of this name was removed, the most similar name that exists.
    pub(crate) nearest: Option<String>,
    /// One page of each kind of the problems that concern this name.
    pub(crate) problems: Vec<Problem>,
    /// How many problems there are of each kind that has any, regardless of `problem_kind` and the page. The most severe come first.
    #[serde(default)]
    pub(crate) problem_counts: Vec<ProblemCount>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ServiceDetail {
    /// Where the service is defined: a file and line, or an object of a source.
    pub(crate) defined: Vec<String>,
    pub(crate) protocol: String,
    /// Envoy's load-balancing policy. Where none is set, gRPC clients use round robin.
    pub(crate) balancer: String,
    /// The load-balancing policy of gRPC clients, if it is not `balancer`.
    #[serde(default)]
    pub(crate) grpc_balancer: Option<String>,
    pub(crate) policies: Vec<PolicyDetail>,
    /// `served` if all that its requests can go to has a served endpoint: the service itself, and the services that its own routes lead to.
    /// `no_endpoints` if none of that has one, and otherwise `partly_served`. It does not say whether the endpoints work.
    #[serde(default)]
    pub(crate) health: String,
    /// For a service with routes of its own, where they lead and what has no endpoints.
    #[serde(default)]
    pub(crate) health_reason: Option<String>,
    /// Notes from the service's source.
    pub(crate) remarks: Vec<String>,
    /// The version of the service's endpoints.
    pub(crate) version: Option<String>,
    pub(crate) endpoints: Vec<EndpointDetail>,
    /// Null if no client has reported any in the last minute.
    #[serde(default)]
    pub(crate) load: Option<ServiceLoad>,
    /// One page of the routes that lead to the service, also through a policy such as `mirror`, or through a `failover`.
    pub(crate) routes: Vec<RouteDetail>,
    /// How many such routes match `route_search`.
    #[serde(default)]
    pub(crate) route_count: usize,
    /// What else sends to the service: failovers, and the settings of listeners.
    #[serde(default)]
    pub(crate) other_uses: Vec<String>,
    /// The services that list it in their `failover`. Their clients get its endpoints too, and are not in `holders`.
    #[serde(default)]
    pub(crate) failovers: Vec<String>,
    /// One page of the service's own routes, which gRPC clients follow when they dial it.
    #[serde(default)]
    pub(crate) own_routes: Vec<RouteDetail>,
    /// How many of its own routes match `route_search`.
    #[serde(default)]
    pub(crate) own_route_count: usize,
    /// The policies of `own_routes`.
    #[serde(default)]
    pub(crate) own_route_policies: Vec<PolicyDetail>,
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
    /// How many Envoys use the endpoint's service, or a failover that lists it, and report on it, which takes `steerway agent --envoy`.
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
    /// were refused, timed out or failed their TLS handshake. Later releases may add states.
    pub(crate) state: String,
    /// For an endpoint that is a DNS name, the one of its addresses that fails.
    pub(crate) resolved_address: Option<String>,
    /// How many of the reporting Envoys see this state.
    pub(crate) envoys: usize,
    /// The first few of those Envoys.
    pub(crate) reporters: Vec<ClientRef>,
    /// The age of the newest of their reports. An agent reports when something changes.
    pub(crate) seconds_ago: f64,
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
    /// The same clients, with their addresses.
    #[serde(default)]
    pub(crate) first_clients: Vec<ClientRef>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ProxyDetail {
    pub(crate) defined: Vec<String>,
    /// One page of the routes, listener by listener, in the order in which they are tried.
    pub(crate) routes: Vec<RouteDetail>,
    /// How many routes match `route_search`.
    #[serde(default)]
    pub(crate) route_count: usize,
    /// The policies of its listeners, and of the routes on the page with those that they inherit.
    pub(crate) policies: Vec<PolicyDetail>,
    /// How many Envoys name the proxy.
    pub(crate) client_count: usize,
    /// One page of those Envoys: rejecting, then behind, then synced.
    pub(crate) clients: Vec<ClientStatus>,
    /// The last changes, newest first.
    pub(crate) changes: Vec<Change>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NodeDetail {
    pub(crate) client: ClientStatus,
    /// The kind of the client's most severe problem, if it has one.
    #[serde(default)]
    pub(crate) problem_kind: Option<String>,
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
    /// The IP address and port that the stream came from.
    #[serde(default)]
    pub(crate) address: Option<String>,
    pub(crate) replica: String,
    pub(crate) seconds_ago: f64,
    pub(crate) refused: bool,
    pub(crate) reason: String,
}
