//! Gateway API's CRDs, from its Go module.

use std::fs;
use std::path::Path;

use super::Api;
use crate::process::peer;
use crate::until;

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const KINDS: [&str; 10] = [
    "BackendTLSPolicy",
    "GatewayClass",
    "Gateway",
    "GRPCRoute",
    "HTTPRoute",
    "ListenerSet",
    "ReferenceGrant",
    "TCPRoute",
    "TLSRoute",
    "UDPRoute",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Standard,
    Experimental,
}

impl Api {
    /// Returns when the API server serves them.
    pub async fn install_gateway_api(&self, channel: Channel) {
        let folder = match channel {
            Channel::Standard => "config/crd/standard",
            Channel::Experimental => "config/crd/experimental",
        };
        let module = peer("Gateway API", "STEERWAY_TEST_GATEWAY_API");
        for file in fs::read_dir(Path::new(&module).join(folder)).unwrap() {
            let yaml = fs::read_to_string(file.unwrap().path()).unwrap();
            if yaml.lines().any(|line| line == "kind: CustomResourceDefinition") {
                let request = http::Request::post(CRDS).header("content-type", "application/yaml");
                let created = self.0.request_text(request.body(yaml.into()).unwrap());
                crate::within("a CRD to be created", created).await.unwrap();
            }
        }
        // Discovery lists a kind once it is established, and is far smaller than the CRDs.
        until("the CRDs to be served", async || {
            let served = self.call(http::Method::GET, "/apis/gateway.networking.k8s.io/v1", None).await;
            let kinds = served.unwrap_or_default().to_string();
            KINDS.iter().all(|kind| kinds.contains(&format!("\"{kind}\"")))
        })
        .await;
    }
}
