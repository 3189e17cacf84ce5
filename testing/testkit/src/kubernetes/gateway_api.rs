//! Gateway API's CRDs, from its Go module.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::Api;
use crate::process::peer;
use crate::until;

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
#[derive(Clone, Copy, PartialEq)]
pub enum ReleaseChannel {
    Standard,
    Experimental,
}

/// In YAML. Those for Contour's own deployment are left out, since they are large.
pub fn contour_crds() -> Vec<String> {
    let file = Path::new(&peer("Contour", "STEERWAY_TEST_CONTOUR")).join("examples/contour/01-crds.yaml");
    let text = fs::read_to_string(file).unwrap();
    text.split("\n---\n").filter(|yaml| !yaml.contains("\n    kind: Contour")).map(Into::into).collect()
}

impl Api {
    /// Returns when the API server serves them.
    pub async fn install_gateway_api(&self, channel: ReleaseChannel) {
        self.install_crds("STEERWAY_TEST_GATEWAY_API", channel, |yaml| yaml).await;
    }

    /// `variable` names the module's folder, and `edit` changes each CRD's YAML.
    pub async fn install_crds(
        &self,
        variable: &str,
        channel: ReleaseChannel,
        edit: impl Fn(String) -> String,
    ) {
        let folder = match channel {
            ReleaseChannel::Standard => "config/crd/standard",
            ReleaseChannel::Experimental => "config/crd/experimental",
        };
        self.install_crds_in(&Path::new(&peer("Gateway API", variable)).join(folder), edit).await;
    }

    /// Installs the CRDs of Steerway's chart.
    pub async fn install_policies(&self) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deploy/helm/steerway/crds");
        self.install_crds_in(&folder, |yaml| yaml).await;
    }

    /// Installs the CRDs of HTTPProxy, ExtensionService and TLSCertificateDelegation.
    pub async fn install_contour_crds(&self) {
        self.install_each(contour_crds()).await;
    }

    pub async fn install_crds_in(&self, folder: &Path, edit: impl Fn(String) -> String) {
        let files =
            fs::read_dir(folder).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
        self.install_each(files.map(edit).collect()).await;
    }

    async fn install_each(&self, documents: Vec<String>) {
        let mut wanted = Vec::new();
        for yaml in documents {
            if yaml.lines().any(|line| line == "kind: CustomResourceDefinition") {
                let request = http::Request::post(CRDS).header("content-type", "application/yaml");
                let created = self.0.request::<Value>(request.body(yaml.into()).unwrap());
                let crd = crate::within("a CRD to be created", created).await.unwrap();
                let text = |value: &Value| value.as_str().unwrap().to_owned();
                let path = format!(
                    "/apis/{}/{}",
                    text(&crd["spec"]["group"]),
                    text(&crd["status"]["storedVersions"][0])
                );
                wanted.push((path, crd["spec"]["names"]["kind"].to_string()));
            }
        }
        // Discovery lists a kind once it is established, and is far smaller than the CRDs.
        for (path, kind) in wanted {
            until("the CRDs to be served", async || {
                self.call(http::Method::GET, &path, None)
                    .await
                    .unwrap_or_default()
                    .to_string()
                    .contains(&kind)
            })
            .await;
        }
    }
}
