//! A Pod that joins the mesh without a proxy. A new Pod may take over its name and its address.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::json;
use steerway_util::mesh::{DEFAULT_TRUST_DOMAIN, TOKEN_AUDIENCE, service_account_id};

use super::HeldIdentity;
use crate::network::SimHost;
use crate::program::SimProgram;
use crate::sources::{SimKubernetes, Token};

/// The zone of the Node that runs the members.
pub(crate) const MEMBER_ZONE: &str = "a";

/// Each Pod has a service account of its own.
#[derive(Clone)]
pub(crate) struct SimPod {
    name: &'static str,
    generation: usize,
    /// Holds a folder for each generation.
    home: PathBuf,
}

impl SimPod {
    pub(super) fn new(name: &'static str, folder: &Path) -> Self {
        Self { name, generation: 0, home: folder.join(name) }
    }

    fn uid(&self) -> String {
        format!("{}-{}", self.name, self.generation)
    }

    fn folder(&self) -> PathBuf {
        self.home.join(self.generation.to_string())
    }

    pub(crate) fn identity(&self) -> String {
        service_account_id(DEFAULT_TRUST_DOMAIN, "default", &self.uid())
    }

    pub(super) fn token(&self) -> Token {
        Token {
            account: self.uid(),
            audience: TOKEN_AUDIENCE.into(),
            pod: Some((self.name.into(), self.uid())),
        }
    }

    /// The Pod that had its name before.
    pub(super) fn predecessor(&self) -> Option<Self> {
        Some(Self { generation: self.generation.checked_sub(1)?, ..self.clone() })
    }

    pub(crate) fn held_identity(&self) -> Result<Option<HeldIdentity>> {
        match ["identity-1.pem", "roots-1.pem"].map(|name| fs::read_to_string(self.folder().join(name))) {
            [Ok(identity), Ok(roots)] => HeldIdentity::parse(identity, roots).map(Some),
            _ => Ok(None),
        }
    }

    pub(super) fn create(&self, kubernetes: &SimKubernetes, host: &SimHost) {
        let labels = json!({"topology.kubernetes.io/zone": MEMBER_ZONE});
        kubernetes.put("nodes", json!({"metadata": {"name": "node", "labels": labels}}));
        let annotations = json!({"steerway/injected": "grpc"});
        let pod = json!({
            "metadata": {"name": self.name, "namespace": "default", "uid": self.uid(), "annotations": annotations},
            "spec": {"serviceAccountName": self.uid(), "nodeName": "node"},
            "status": {"podIPs": [{"ip": host.ip}]},
        });
        kubernetes.put("pods", pod);
    }
}

pub(crate) struct SimMember {
    pub(crate) host: SimHost,
    pub(crate) agent: Mutex<SimProgram>,
    pod: Mutex<SimPod>,
    /// The agent's command line, without what differs from Pod to Pod.
    args: Vec<String>,
}

impl SimMember {
    /// The agent does not run yet.
    pub(crate) fn new(
        name: &'static str,
        folder: &Path,
        agent: SimProgram,
        args: Vec<String>,
    ) -> Result<Self> {
        let member = Self {
            host: agent.host.clone(),
            agent: agent.into(),
            pod: SimPod::new(name, folder).into(),
            args,
        };
        member.create_pod()?;
        Ok(member)
    }

    pub(crate) fn pod(&self) -> SimPod {
        self.pod.lock().clone()
    }

    /// Kills the agent, and puts a Pod of another service account in the place of its own.
    pub(crate) fn replace_pod(&self) -> Result<()> {
        self.agent.lock().kill();
        self.agent.lock().sources.kubernetes.delete("pods", self.pod().name);
        self.pod.lock().generation += 1;
        self.create_pod()
    }

    fn create_pod(&self) -> Result<()> {
        let (pod, mut agent) = (self.pod(), self.agent.lock());
        pod.create(&agent.sources.kubernetes, &self.host);
        let token = pod.folder().join("token");
        fs::create_dir_all(pod.folder())?;
        fs::write(&token, serde_json::to_string(&pod.token())?)?;
        let own =
            [format!("--token-file={}", token.display()), format!("--grpc-dir={}", pod.folder().display())];
        agent.args = [&self.args[..], &own].concat();
        Ok(())
    }
}
