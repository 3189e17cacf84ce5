use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Change, ClientStatus, Problem};

/// The services of the replica that was asked.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Services {
    /// How many the filters leave.
    pub(crate) matching: usize,
    /// One page of those: the ones that are in use and have no endpoint to offer come first.
    pub(crate) services: Vec<ServiceSummary>,
    /// The first 100.
    pub(crate) proxies: Vec<ProxySummary>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ServiceSummary {
    pub(crate) name: String,
    /// Those of `files`, `kubernetes` and `consul` that say something of it.
    pub(crate) sources: Vec<String>,
    pub(crate) endpoints: usize,
    /// Those of them that get requests.
    pub(crate) served: usize,
    /// The proxies that have a route to it.
    pub(crate) proxies: Vec<String>,
    /// Whether a client of this replica asks for it.
    pub(crate) asked_for: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ProxySummary {
    pub(crate) name: String,
    /// Their addresses.
    pub(crate) listeners: Vec<String>,
    /// How many it has a route to.
    pub(crate) services: usize,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct ServicesQuery {
    /// Only services with this text in their name, in any letter case.
    pub(crate) search: Option<String>,
    /// How many to skip.
    pub(crate) offset: Option<usize>,
    /// How many to give. The default is 50, and the most 100,000.
    pub(crate) limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ExplainQuery {
    /// A service, a proxy, or a node's id.
    pub(crate) name: String,
}

/// All that goes by one name. Clients are those of every replica.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Explanation {
    pub(crate) name: String,
    pub(crate) service: Option<ServiceDetail>,
    pub(crate) proxy: Option<ProxyDetail>,
    /// The first 10 clients with this id.
    pub(crate) nodes: Vec<NodeDetail>,
    /// The last streams with this id that ended or were refused, newest first.
    pub(crate) departures: Vec<Departure>,
    /// If nothing has this name, the nearest that something has.
    pub(crate) nearest: Option<String>,
    /// Those that bear on it.
    pub(crate) problems: Vec<Problem>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ServiceDetail {
    /// A file and line, or an object of a source.
    pub(crate) defined: Vec<String>,
    pub(crate) protocol: String,
    /// As Envoy has it. Where none is set, gRPC clients use round robin.
    pub(crate) balancer: String,
    /// What its source has to say of it.
    pub(crate) remarks: Vec<String>,
    /// Of its endpoints.
    pub(crate) version: Option<String>,
    pub(crate) endpoints: Vec<EndpointDetail>,
    /// The first 1,000 that lead to it.
    pub(crate) routes: Vec<RouteDetail>,
    /// The clients that ask for its endpoints, by the version that they have accepted.
    pub(crate) holders: Vec<Holders>,
    /// Newest first.
    pub(crate) changes: Vec<Change>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct EndpointDetail {
    pub(crate) address: String,
    /// Its Pod, or its node in Consul.
    pub(crate) instance: Option<String>,
    pub(crate) zone: Option<String>,
    pub(crate) weight: u16,
    pub(crate) priority: u32,
    /// Whether clients are told that it can take requests.
    pub(crate) served: bool,
    pub(crate) why: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RouteDetail {
    /// The proxy that has the route; without one, it is for gRPC clients.
    pub(crate) proxy: Option<String>,
    /// A listener's address, or the `xds:///` name that is dialled.
    pub(crate) entry: String,
    /// In words.
    pub(crate) matches: String,
    pub(crate) service: String,
    /// Of the route's requests.
    pub(crate) percent: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Holders {
    /// Absent for those that have accepted none.
    pub(crate) version: Option<String>,
    /// Whether it is the version that their replica serves now.
    pub(crate) current: bool,
    pub(crate) clients: usize,
    /// The first few of them.
    pub(crate) nodes: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ProxyDetail {
    pub(crate) defined: Vec<String>,
    /// The first 1,000.
    pub(crate) routes: Vec<RouteDetail>,
    /// How many Envoys name it.
    pub(crate) client_count: usize,
    /// The first 50 of them.
    pub(crate) clients: Vec<ClientStatus>,
    /// Newest first.
    pub(crate) changes: Vec<Change>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NodeDetail {
    pub(crate) client: ClientStatus,
    /// Which view it gets, and why.
    pub(crate) view: String,
    /// Oldest first.
    pub(crate) exchanges: Vec<Exchange>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Exchange {
    pub(crate) seconds_ago: f64,
    /// `asked`, `sent`, `accepted` or `rejected`.
    pub(crate) event: String,
    #[serde(rename = "type")]
    pub(crate) resource_type: String,
    /// The start of the response's version.
    pub(crate) version: Option<String>,
    /// The names asked for, where 0 is all; or the resources sent.
    pub(crate) resources: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Departure {
    pub(crate) replica: String,
    pub(crate) seconds_ago: f64,
    pub(crate) refused: bool,
    pub(crate) reason: String,
}
