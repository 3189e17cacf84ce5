//! What differs between the controllers: how each is installed and started, and the bootstrap of its Envoy.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use testkit::http;
use testkit::kubernetes::Kubernetes;
use testkit::process::Process;

use super::{contour, envoy_gateway, istio};
use crate::Run;
use crate::deployment::{ENVOY_ADMIN, bootstrap};
use crate::gateway::objects::{PORT, PROXY};

const STEERWAY_XDS: &str = "127.0.0.1:18000";
const STEERWAY_ADMIN: u16 = 18001;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Contestant {
    Steerway,
    Contour,
    EnvoyGateway,
    Istio,
}

pub(super) fn local(port: u16) -> SocketAddr {
    ([127, 0, 0, 1], port).into()
}

impl Contestant {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Steerway => "Steerway",
            Self::Contour => "Contour",
            Self::EnvoyGateway => "Envoy Gateway",
            Self::Istio => "Istio",
        }
    }

    pub(super) fn controller_name(self) -> &'static str {
        match self {
            Self::Steerway => "steerway/gateway",
            Self::Contour => "projectcontour.io/gateway-controller",
            Self::EnvoyGateway => "gateway.envoyproxy.io/gatewayclass-controller",
            Self::Istio => "istio.io/gateway-controller",
        }
    }

    /// Creates what its chart would, besides its Deployment.
    pub(super) async fn install(self, cluster: &Kubernetes) {
        match self {
            Self::Steerway => cluster.api.install_policies().await,
            Self::Contour => contour::install(&cluster.api).await,
            Self::EnvoyGateway => envoy_gateway::install(&cluster.api).await,
            Self::Istio => istio::install(&cluster.api).await,
        }
    }

    /// `folder` is its own, and is the same for each start of one turn.
    pub(super) fn command(self, run: &Run, cluster: &Kubernetes, folder: &Path) -> Result<Command> {
        let mut command = match self {
            Self::Steerway => {
                let mut command = Command::new(&run.steerway);
                command.args(["serve", "--kubernetes", "--listen", STEERWAY_XDS, "--admin"]);
                command.arg(local(STEERWAY_ADMIN).to_string());
                command
            }
            Self::Contour => contour::command(cluster, folder)?,
            Self::EnvoyGateway => envoy_gateway::command(cluster, folder)?,
            Self::Istio => istio::command(cluster, folder),
        };
        // Streaming lists fail on etcd 3.4.
        command.env("KUBECONFIG", cluster.kubeconfig()).env("KUBE_FEATURE_WatchListClient", "false");
        Ok(command)
    }

    pub(super) fn start(self, command: &mut Command) -> Process {
        Process::with_access_log(self.title(), command)
    }

    /// By the readiness probe of its chart.
    pub(super) async fn is_ready(self) -> bool {
        let (port, path) = match self {
            Self::Steerway => (STEERWAY_ADMIN, "/ready"),
            Self::Contour => return tokio::net::TcpStream::connect(local(contour::XDS_PORT)).await.is_ok(),
            Self::EnvoyGateway => (8081, "/readyz"),
            Self::Istio => (testkit::istiod::ADMIN_PORT, "/ready"),
        };
        http::get(local(port), path).await.0 == 200
    }

    /// The controller has been running for a while.
    pub(super) async fn bootstrap(self, run: &Run, cluster: &Kubernetes, folder: &Path) -> Result<String> {
        match self {
            Self::Steerway => bootstrap(run, STEERWAY_XDS.parse()?, PROXY, ENVOY_ADMIN),
            Self::Contour => contour::bootstrap(folder),
            Self::EnvoyGateway => envoy_gateway::bootstrap(&cluster.api, folder).await,
            Self::Istio => istio::bootstrap(run),
        }
    }

    /// Where its Envoy listens for the Gateway's port.
    pub(super) fn front(self) -> SocketAddr {
        local(if self == Self::Contour { PORT + 8000 } else { PORT })
    }
}
