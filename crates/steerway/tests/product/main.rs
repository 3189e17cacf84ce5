//! The `steerway` binary as its users meet it, with real Envoy and real gRPC.
#![cfg(test)]

macro_rules! in_both_variants {
    ($($scenario:ident),*) => {$(
        mod $scenario {
            #[tokio::test]
            async fn delta() {
                super::$scenario(crate::DELTA).await;
            }

            #[tokio::test]
            async fn sotw() {
                super::$scenario(crate::SOTW).await;
            }
        }
    )*};
}

mod admin_api;
mod agent;
mod agent_cache;
mod agent_envoy;
mod check;
mod check_filters;
mod check_manifests;
mod client_commands;
mod commands;
mod consul;
mod demo;
mod dns;
mod doctor;
mod edge;
mod endpoint_health;
mod envoy_changes;
mod envoy_faults;
mod envoy_features;
mod envoy_filters;
mod envoy_lifecycle;
mod envoy_requests;
mod envoy_udp;
mod grpc;
mod grpc_go;
mod grpc_others;
mod guides;
mod identity;
mod input_limits;
mod kubernetes;
mod limits;
mod local_users;
mod logs;
mod manual;
mod migrate;
mod monitoring;
mod page;
mod plan;
mod promises;
mod proxyless;
mod replicas;
mod rollouts;
mod route;
mod schema;
mod status;
mod status_clients;
mod status_rejections;
mod status_services;
mod terminal;
mod upgrade;
mod views;
mod virtual_hosts;
mod watching;

use std::collections::BTreeSet;
use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::{Command, Output};

use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::endpoint::v3::{ClusterLoadAssignment, lb_endpoint::HostIdentifier};
use prost::Message;
use steerway_xds::{Resource, ResourceType};
use tempfile::TempDir;
use testkit::backend::Backend;
use testkit::certs::Authority;
use testkit::envoy::Envoy;
use testkit::fleet::{CLIENT, Fleet, SHARED_NAME};
use testkit::grpc_core::GrpcCore;
use testkit::script::{Script, VARIANTS, Variant};
use testkit::serve::Serve;
use testkit::xds::Client;
use testkit::{http, until};

const STEERWAY: &str = env!("CARGO_BIN_EXE_steerway");
const SHOP: &str = include_str!("../../../../examples/shop/shop.yaml");
const EVERY_KEY: &str = include_str!("../fixtures/format-1.yaml");

const CDS: &ResourceType = &ResourceType::CLUSTER;
const EDS: &ResourceType = &ResourceType::ENDPOINTS;
const LDS: &ResourceType = &ResourceType::LISTENER;
const RDS: &ResourceType = &ResourceType::ROUTES;
const SDS: &ResourceType = &ResourceType::SECRET;

const DELTA: &[&str] = &[];
const SOTW: &[&str] = &["--sotw"];

fn steerway(args: &[&str]) -> Output {
    Command::new(STEERWAY).args(args).output().unwrap()
}

fn stdout(output: &Output) -> String {
    String::from_utf8(output.stdout.clone()).unwrap()
}

/// Runs `steerway` without blocking the runtime that the test's own servers need.
async fn run(args: &[impl AsRef<std::ffi::OsStr>]) -> Output {
    testkit::within(
        "steerway to end",
        tokio::process::Command::new(STEERWAY).args(args).kill_on_drop(true).output(),
    )
    .await
    .unwrap()
}

fn concat_args(first: &[&str], more: Vec<String>) -> Vec<String> {
    first.iter().map(|arg| arg.to_string()).chain(more).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

fn one_service(name: &str, settings: &str) -> String {
    format!(
        "services: {{{name}: {{{settings}}}}}\nproxies: {{edge: {{listeners: [{{address: 127.0.0.1:8080, routes: [{{to: {name}}}]}}]}}}}"
    )
}

/// A configuration in which the proxy `edge` listens at `address`, and its one service is on the same IP.
fn fleet_config(address: SocketAddr, backend_port: u16) -> String {
    let proxy =
        format!("{{identities: ['{CLIENT}'], listeners: [{{address: {address}, routes: [{{to: web}}]}}]}}");
    format!("services: {{web: {{endpoints: [{}:{backend_port}]}}}}\nproxies: {{edge: {proxy}}}", address.ip())
}

/// A folder of configuration, and a loopback address of its own that stands in for 127.0.0.1 in it.
struct Lab {
    folder: TempDir,
    /// Stands in for the folder of the user's state.
    home: TempDir,
    ip: Ipv4Addr,
}

impl Lab {
    fn with(config: &str) -> Self {
        let lab = Self {
            folder: TempDir::new().unwrap(),
            home: TempDir::new().unwrap(),
            ip: testkit::net::private_ip(),
        };
        lab.write(config);
        lab
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn at(&self, port: u16) -> SocketAddr {
        (self.ip, port).into()
    }

    fn write(&self, config: &str) {
        fs::write(self.path("main.yaml"), config.replace("127.0.0.1", &self.ip.to_string())).unwrap();
    }

    /// Writes `ca.crt`, and `id.crt` and `id.key` for the name `shop.test`.
    fn write_certificates(&self) -> Authority {
        let authority = Authority::named("test");
        fs::write(self.path("ca.crt"), authority.pem()).unwrap();
        authority.issue("shop.test").write(self.folder.path(), "id");
        authority
    }

    async fn backend(&self, port: u16, name: &str) -> Backend {
        Backend::on(self.at(port), name, None).await
    }

    async fn serve(&self) -> Serve {
        self.serve_with(&[]).await
    }

    /// The server always listens on the same address, so that clients find it again after a restart.
    async fn serve_with(&self, flags: &[&str]) -> Serve {
        let folder = self.folder.path().to_str().unwrap();
        let listen = self.at(18000).to_string();
        let mut command = Command::new(STEERWAY);
        command
            .args(["serve", folder, "--listen", &listen])
            .args(flags)
            .env("XDG_STATE_HOME", self.home.path());
        let serve = Serve::run(&mut command).await;
        serve.ready().await;
        serve
    }

    fn start_envoy(&self, server: SocketAddr, flags: &[&str]) -> Envoy {
        let server = server.to_string();
        let admin = self.at(9901).to_string();
        let args =
            [&["bootstrap", "envoy", "--server", &server, "--proxy", "edge", "--admin", &admin], flags]
                .concat();
        Envoy::start(&stdout(&steerway(&args)), self.at(9901))
    }

    async fn envoy(&self, flags: &[&str]) -> Envoy {
        let envoy = self.start_envoy(self.at(18000), flags);
        envoy.ready().await;
        envoy
    }

    /// An agent for the server of `serve`, always on the same address.
    async fn agent(&self, flags: &[&str]) -> Serve {
        let servers = self.at(18000).to_string();
        let listen = self.at(18010).to_string();
        Serve::agent(STEERWAY, ["--servers", &servers, "--listen", &listen].iter().chain(flags)).await
    }

    fn grpc(&self, flags: &[&str]) -> GrpcCore {
        GrpcCore::start(&stdout(&steerway(
            &[&["bootstrap", "grpc", "--server", &self.at(18000).to_string()], flags].concat(),
        )))
    }

    async fn scripted_client(&self, user_agent: &str, proxy: &str) -> Client {
        Client::ads(self.at(18000), Script::new(Variant::Delta, user_agent, proxy)).await
    }

    /// A backend's name, or the status if it is not 200.
    async fn get(&self, path: &str, headers: &[(&str, &str)]) -> String {
        match http::get_with(self.at(8080), path, headers).await {
            (200, body) => body,
            (status, _) => status.to_string(),
        }
    }

    async fn outcomes(&self, path: &str, headers: &[(&str, &str)]) -> Vec<String> {
        let mut connection = http::Connection::to(self.at(8080)).await.unwrap();
        let mut outcomes = Vec::new();
        for _ in 0..40 {
            let (status, body) = connection.get(path, headers).await.unwrap();
            outcomes.push(if status == 200 { body } else { status.to_string() });
        }
        outcomes
    }

    /// Waits until a round of requests through Envoy has exactly these outcomes.
    async fn settles_on(&self, path: &str, expected: &[&str]) {
        let what = format!("{path} to end in {expected:?}");
        until(&what, async || BTreeSet::from_iter(self.outcomes(path, &[]).await).iter().eq(expected)).await;
    }
}

fn addresses(endpoints: &Resource) -> Vec<String> {
    let assignment = ClusterLoadAssignment::decode(endpoints.as_bytes()).unwrap();
    let members = assignment.endpoints.into_iter().flat_map(|locality| locality.lb_endpoints);
    members
        .map(|member| {
            let Some(HostIdentifier::Endpoint(endpoint)) = member.host_identifier else { panic!() };
            let Some(core::address::Address::SocketAddress(socket)) = endpoint.address.unwrap().address
            else {
                panic!()
            };
            let Some(core::socket_address::PortSpecifier::PortValue(port)) = socket.port_specifier else {
                panic!()
            };
            format!("{}:{port}", socket.address)
        })
        .collect()
}

/// Waits until a client that follows a service's endpoints has these as its healthy ones.
async fn wait_for_endpoints(client: &mut Client, name: &str, expected: &[&str]) {
    let mut names = client.script.names(EDS);
    if !names.iter().any(|known| known == name) {
        names.push(name.into());
        client.subscribe(EDS, &names).await;
    }
    client
        .accept_until(EDS, |held| {
            held.iter().any(|endpoints| endpoints.name() == name && healthy_addresses(endpoints) == expected)
        })
        .await;
}

fn healthy_addresses(endpoints: &Resource) -> Vec<String> {
    let localities = ClusterLoadAssignment::decode(endpoints.as_bytes()).unwrap().endpoints;
    let states = localities
        .into_iter()
        .flat_map(|locality| locality.lb_endpoints)
        .map(|member| member.health_status());
    addresses(endpoints)
        .into_iter()
        .zip(states)
        .filter(|(_, state)| *state == core::HealthStatus::Healthy)
        .map(|(address, _)| address)
        .collect()
}

async fn grpc_xds_client(serve: &Serve) -> Client {
    Client::ads(serve.xds, Script::new(Variant::Delta, "test", "")).await
}

fn grpc_bootstrap(server: SocketAddr) -> String {
    stdout(&steerway(&["bootstrap", "grpc", "--server", &server.to_string()]))
}
