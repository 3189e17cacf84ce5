//! The ports and names that the servers, the agents and the injector of the mesh must agree on.

/// Where a sidecar takes the connections that its Pod opens, and those that come to it.
pub const OUTBOUND_PORT: u16 = 15001;
pub const INBOUND_PORT: u16 = 15006;
/// The agent's admin port, which also takes the kubelet's probes.
pub const AGENT_PORT: u16 = 18011;

/// The `SO_PRIORITY` of a sidecar's own sockets, by which capture tells them from the application's. Setting it takes
/// no capability and no user of its own, and `IP_TOS` leads to neither value.
pub const SIDECAR_PRIORITY: u32 = 5;
/// The same for its connections to the application, which must not come back to it.
pub const APPLICATION_PRIORITY: u32 = 3;

/// For each list of what capture leaves alone. All rules must fit into one netlink message.
pub const MAX_EXCLUSIONS: usize = 100;

/// The name of the rule that refuses plain text. It sorts before all others.
pub const STRICT_RULE: &str = "(mutual TLS is strict)";

/// How long a connection to a new destination waits for its configuration.
pub const DESTINATION_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(5);

/// The secrets that an agent serves its Envoy.
pub const CERTIFICATE_SECRET: &str = "steerway/certificate";
pub const ROOTS_SECRET: &str = "steerway/roots";

/// In the names of a proxyless workload's server resources, this stands where a service's name would.
pub const WORKLOAD_SERVICE: &str = "(workload)";

/// What stands for a sidecar where another Envoy has the name of its proxy.
pub const SIDECAR_PROXY: &str = "(sidecar)";

/// The audience of the tokens by which Pods prove who they are.
pub const TOKEN_AUDIENCE: &str = "steerway";
pub const DEFAULT_TRUST_DOMAIN: &str = "cluster.local";

/// What the SPIFFE IDs of a namespace's service accounts start with.
pub fn namespace_prefix(trust_domain: &str, namespace: &str) -> String {
    format!("spiffe://{trust_domain}/ns/{namespace}/sa/")
}

pub fn service_account_id(trust_domain: &str, namespace: &str, account: &str) -> String {
    namespace_prefix(trust_domain, namespace) + account
}
