//! A real Consul, with its default limits. Each has a loopback address to itself.

use std::ffi::{OsStr, OsString};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use serde_json::{Value, json};

use crate::http::{self, Connection};
use crate::net::private_ip;
use crate::process::{Process, logging_stdout, peer};
use crate::until;

/// The token that may do anything, where ACLs are on.
pub const ROOT_TOKEN: &str = "root";

pub struct Consul {
    pub process: Process,
    pub http: SocketAddr,
}

fn program() -> OsString {
    peer("Consul", "STEERWAY_TEST_CONSUL")
}

impl Consul {
    /// One server, in memory. Returns once it leads.
    pub async fn start(hcl: &[&str]) -> Self {
        let consul = Self::spawn(&program(), private_ip(), &["-dev"], hcl);
        consul.has_a_leader().await;
        consul
    }

    /// The same with its mesh, on 127.0.0.1, for a test that has a network to itself.
    pub async fn with_mesh(program: &OsStr, hcl: &[&str]) -> Self {
        let consul =
            Self::spawn(program, Ipv4Addr::LOCALHOST, &["-dev"], &[hcl, &["connect{enabled=true}"]].concat());
        consul.has_a_leader().await;
        until("Consul's CA", async || {
            http::get(consul.http, "/v1/connect/ca/roots").await.1.contains("BEGIN")
        })
        .await;
        consul
    }

    /// One of several servers, which keeps its state in `folder`.
    pub fn server(ip: Ipv4Addr, all: &[Ipv4Addr], folder: &Path) -> Self {
        let mut flags = vec![
            "-server".into(),
            format!("-bootstrap-expect={}", all.len()),
            format!("-data-dir={}", folder.display()),
        ];
        flags.extend(all.iter().map(|other| format!("-retry-join={other}")));
        let flags: Vec<_> = flags.iter().map(String::as_str).collect();
        Self::spawn(
            &program(),
            ip,
            &flags,
            &["performance{raft_multiplier=1}", "retry_interval=\"200ms\"", "ports{serf_wan=-1}"],
        )
    }

    /// Another agent, such as a client or the server of another datacenter.
    pub async fn beside(ip: Ipv4Addr, flags: &[&str], hcl: &[&str]) -> Self {
        let consul = Self::spawn(&program(), ip, flags, hcl);
        consul.has_a_leader().await;
        consul
    }

    fn spawn(program: &OsStr, ip: Ipv4Addr, flags: &[&str], hcl: &[&str]) -> Self {
        let mut command = logging_stdout(program.into());
        command.arg("agent").args(flags);
        command.args(
            ["bind", "client", "advertise", "advertise-wan", "serf-wan-bind"]
                .map(|flag| format!("-{flag}={ip}")),
        );
        command.args(["-log-level=warn", &format!("-node=server-{}", ip.to_bits())]);
        let quiet = ["disable_update_check=true", "connect{enabled=false}", "ports{dns=-1,grpc=-1}"];
        command.args(quiet.iter().chain(hcl).map(|setting| format!("-hcl={setting}")));
        Self { process: Process::start("Consul", &mut command), http: (ip, 8500).into() }
    }

    pub async fn has_a_leader(&self) {
        let ask = async || {
            http::get_with(self.http, "/v1/catalog/services", &[("x-consul-token", ROOT_TOKEN)]).await
        };
        until(
            "Consul to have a leader",
            async || matches!(ask().await, (200, listed) if listed.contains("consul")),
        )
        .await;
    }

    /// Later ones mark what ACLs have hidden.
    pub async fn is_version_1_7(&self) -> bool {
        self.call("GET", "/v1/agent/self", Value::Null).await["Config"]["Version"]
            .as_str()
            .unwrap()
            .starts_with("1.7.")
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.http)
    }

    pub async fn call(&self, method: &str, path: &str, body: Value) -> Value {
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let mut connection = Connection::to(self.http).await.unwrap();
        let (status, text) =
            connection.send(method, path, &[("x-consul-token", ROOT_TOKEN)], body).await.unwrap();
        assert_eq!(status, 200, "{path}: {text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// Registers an instance straight into the catalog, on a node named after it, with one check.
    pub async fn register(&self, service: &str, address: SocketAddr, status: &str) {
        let check = json!({"CheckID": service, "Name": "check", "ServiceID": service, "Status": status});
        let service = json!({"Service": service, "Port": address.port()});
        self.call(
            "PUT",
            "/v1/catalog/register",
            json!({"Node": node_of(address), "Address": address.ip(), "Service": service, "Check": check}),
        )
        .await;
    }

    pub async fn deregister(&self, service: &str, address: SocketAddr) {
        self.call("PUT", "/v1/catalog/deregister", json!({"Node": node_of(address), "ServiceID": service}))
            .await;
    }
}

pub fn node_of(address: SocketAddr) -> String {
    address.to_string().replace(['.', ':'], "-")
}
