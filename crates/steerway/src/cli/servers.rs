//! The flags by which `agent` and `doctor` find the xDS servers.

use std::net::SocketAddr;

use steerway_runtime::servers::{ServerEntry, ServerResolver};

#[derive(clap::Args)]
pub(super) struct ServerArgs {
    /// Replicas of the xDS server: IP:PORT, NAME:PORT, srv:NAME or unix:PATH
    #[arg(long, env = "STEERWAY_SERVERS", value_name = "ADDR", value_delimiter = ',', group = "source")]
    servers: Vec<ServerEntry>,
    /// A shell command that prints the servers' addresses; run again whenever another server is needed
    #[arg(long, env = "STEERWAY_SERVERS_COMMAND", value_name = "COMMAND", group = "source")]
    servers_command: Option<String>,
    /// The DNS servers that resolve the servers' names [default: the system's]
    #[arg(long, env = "STEERWAY_DNS_SERVER", value_name = "IP:PORT", value_delimiter = ',')]
    dns_server: Vec<SocketAddr>,
}

impl ServerArgs {
    pub(super) fn into_parts(mut self) -> (Vec<ServerEntry>, ServerResolver) {
        if let Some(command) = self.servers_command {
            self.servers.push(ServerEntry::Command(command));
        }
        // Only a member beside Consul may leave both out.
        if self.servers.is_empty() {
            self.servers.extend("127.0.0.1:18000".parse::<ServerEntry>());
        }
        (self.servers, ServerResolver::new(self.dns_server))
    }
}
