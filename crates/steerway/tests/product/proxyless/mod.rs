//! gRPC clients and servers without a proxy: ours beside those of grpc-go and C core.

/// Makes a test with our channel and one with grpc-go of each `async fn(ClientKind)`.
macro_rules! with_both_clients {
    ($($scenario:ident),* $(,)?) => {$(
        mod $scenario {
            #[tokio::test]
            async fn channel() {
                super::$scenario(super::ClientKind::Channel).await;
            }

            #[tokio::test]
            async fn grpc_go() {
                super::$scenario(super::ClientKind::Go).await;
            }
        }
    )*};
}

mod callers;
mod interop;
mod load;
mod servers;
mod zones;

use serde_json::{Value, json};

pub(crate) use self::callers::{AnyClient, ClientKind};
pub(crate) use self::servers::tonic_server;
use super::status::{api, says};
use super::*;

impl Lab {
    /// For the server of `serve`, unless the flags name another.
    fn grpc_bootstrap(&self, flags: &[&str]) -> String {
        let server = self.at(18000).to_string();
        let default: &[&str] = if flags.contains(&"--server") { &[] } else { &["--server", &server] };
        stdout(&steerway(&[&["bootstrap", "grpc"], default, flags].concat()))
    }

    /// The backend `a1` is in the zone `a`, on the port 9011. `b2` is on 9022.
    async fn zoned_backends(&self, names: &[&str]) -> Vec<Backend> {
        futures_util::future::join_all(names.iter().map(|name| self.backend(port_of(name), name))).await
    }
}

fn port_of(backend: &str) -> u16 {
    let [zone, number] = backend.as_bytes().try_into().unwrap();
    9010 + 10 * u16::from(zone - b'a') + u16::from(number - b'0')
}

fn endpoints(backends: &[&str], unhealthy: &[&str]) -> Value {
    let endpoint = |name: &&str| {
        let health = if unhealthy.contains(name) { "unhealthy" } else { "healthy" };
        json!({"address": format!("127.0.0.1:{}", port_of(name)), "zone": name[..1], "health": health})
    };
    backends.iter().map(endpoint).collect()
}

/// The service `api`, which prefers zones, behind the proxy `edge`.
fn zoned(backends: &[&str], unhealthy: &[&str]) -> String {
    let api = json!({"protocol": "grpc", "prefer_zone": true, "endpoints": endpoints(backends, unhealthy)});
    let edge = json!({"listeners": [{"address": "127.0.0.1:8080", "routes": [{"to": "api"}]}]});
    json!({"services": {"api": api}, "proxies": {"edge": edge}}).to_string()
}
