//! go-control-plane as an ADS server, SotW and delta, driven through `go/control-plane`.
//!
//! Like any grpc-go server it sends no response headers before its first response, so a client must
//! send its first request without waiting for them. [`crate::xds::Client`] waits, and cannot be used.

use std::net::SocketAddr;
use std::process::Command;

use serde_json::{Value, json};
use steerway_xds::Resource;

use crate::process::{LinePipe, Process, peer};

pub struct GoControlPlane {
    pub address: SocketAddr,
    /// Logs `sotw stream opened`, `delta stream opened` and `NACK of TYPE_URL: REASON`.
    pub process: Process,
    pipe: LinePipe,
}

impl GoControlPlane {
    /// Returns once it listens. Requests wait unanswered until the first [`set`](Self::set).
    pub async fn start(address: SocketAddr) -> Self {
        let mut command = Command::new(peer("go-control-plane", "STEERWAY_TEST_GO_CONTROL_PLANE"));
        let (process, mut pipe) = LinePipe::start("go-control-plane", command.arg(address.to_string()));

        let address = pipe.read_line("its start").await.parse().unwrap();
        Self { address, process, pipe }
    }

    /// Replaces everything that is served, to every node, and returns once that is applied.
    pub async fn set(&mut self, resources: &[Resource]) {
        let snapshot: Value = resources
            .iter()
            .map(|resource| json!({"type": resource.resource_type().url(), "value": resource.as_bytes()}))
            .collect();
        assert_eq!(self.pipe.exchange(&snapshot).await, "applied");
    }
}

#[cfg(test)]
mod tests {
    use envoy_types::pb::envoy::service::discovery::v3 as api;
    use prost::Message;
    use steerway_xds::ResourceType;

    use super::*;
    use crate::net::private_ip;
    use crate::resources::{cluster, endpoints};
    use crate::script::{Reply, Script, VARIANTS, Variant};
    use crate::within;

    /// The first answer to a request for the cluster `a`.
    async fn ask(server: &GoControlPlane, variant: Variant) -> Reply {
        use api::aggregated_discovery_service_client::AggregatedDiscoveryServiceClient as Ads;

        fn open_with<M: Message + Default>(request: &[u8]) -> impl tokio_stream::Stream<Item = M> + use<M> {
            let first = tokio_stream::once(M::decode(request).unwrap());
            tokio_stream::StreamExt::chain(first, tokio_stream::pending())
        }

        let mut script = Script::new(variant, "test", "any");
        let request = script.subscribe(&ResourceType::CLUSTER, &["a"]);
        let endpoint = tonic::transport::Endpoint::new(format!("http://{}", server.address)).unwrap();
        let mut ads = Ads::new(endpoint.connect().await.unwrap());
        let response = within("an xDS response", async {
            if variant == Variant::Delta {
                let mut stream = ads.delta_aggregated_resources(open_with(&request)).await.unwrap();
                stream.get_mut().message().await.unwrap().unwrap().encode_to_vec()
            } else {
                let mut stream = ads.stream_aggregated_resources(open_with(&request)).await.unwrap();
                stream.get_mut().message().await.unwrap().unwrap().encode_to_vec()
            }
        });
        script.read(&response.await)
    }

    #[tokio::test]
    async fn a_request_for_some_of_the_names_is_answered_from_the_latest_snapshot() {
        let mut server = GoControlPlane::start("127.0.0.1:0".parse().unwrap()).await;
        for (revision, variant) in (1..).zip(VARIANTS) {
            server.set(&[cluster("a", revision), cluster("b", 1)]).await;
            assert_eq!(ask(&server, variant).await.resources, [cluster("a", revision)]);
        }
        server.set(&[]).await;
        assert_eq!(ask(&server, Variant::Sotw).await.resources, []);
    }

    #[tokio::test]
    async fn a_version_depends_on_its_own_type_alone_and_outlives_a_restart() {
        let address = (private_ip(), 18000).into();
        let mut versions = Vec::new();
        for (revision, port) in [(1, 1), (1, 2), (2, 2)] {
            let mut server = GoControlPlane::start(address).await;
            server.set(&[cluster("a", revision), endpoints("a", [port])]).await;
            versions.push(ask(&server, Variant::Sotw).await.version);
        }
        assert!(versions[0] == versions[1] && versions[1] != versions[2], "{versions:?}");
    }
}
