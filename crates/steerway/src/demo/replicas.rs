//! Three `steerway serve` processes that read one file.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use futures_util::future::join_all;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use steerway_client::internal::{ServerConnection, fetch_report};
use steerway_net::{Candidate, DialTarget, Dialer, PeerAddress};
use steerway_runtime::http1;
use steerway_xds::internal::{ReplicaReport, ServerCondition};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::child::{ChildProcess, ReservedPorts};
use super::poll::{TIMEOUT, poll_until};
use crate::status::api::Status;

const FILE: &str = "steerway.yaml";
pub(super) const CA: &str = "ca.crt";
/// The limit that the "locked out" incident is about.
pub(super) const MAX_STREAMS: u64 = 2;

pub(super) struct Replicas {
    folder: PathBuf,
    all: Vec<ReplicaProcess>,
}

pub(super) struct ReplicaProcess {
    /// The xDS port, with TLS and a certificate that names only its IP address.
    pub(super) xds: SocketAddr,
    /// The plain-text port for gRPC clients.
    pub(super) grpc: SocketAddr,
    admin: SocketAddr,
    child: ChildProcess,
}

impl Replicas {
    pub(super) async fn start(folder: &Path, config: &str) -> Result<Self> {
        let mut replicas = Self { folder: folder.into(), all: Vec::new() };
        replicas.write(config)?;
        let ca = create_ca(folder)?;
        let mut reserved = Vec::new();
        for host in 1..=3 {
            let mut ports = ReservedPorts::default();
            // Some systems have only one loopback address.
            let xds = ports
                .reserve(Ipv4Addr::new(127, 0, 0, host))
                .or_else(|_| ports.reserve(Ipv4Addr::LOCALHOST))?;
            reserved.push((format!("replica-{host}"), xds, ports));
        }
        let peers = reserved.iter().map(|(_, xds, _)| xds.to_string()).collect::<Vec<_>>().join(",");
        for (name, xds, mut ports) in reserved {
            let grpc = ports.reserve(Ipv4Addr::LOCALHOST)?;
            let admin = ports.reserve(Ipv4Addr::LOCALHOST)?;
            let key = KeyPair::generate()?;
            let certificate = CertificateParams::new([xds.ip().to_string()])?.signed_by(&key, &ca)?;
            write(&folder.join(format!("{name}.crt")), &certificate.pem())?;
            write(&folder.join(format!("{name}.key")), &key.serialize_pem())?;
            let args = format!(
                "serve {FILE} --listen {xds} --grpc-listen {grpc} --admin {admin} --peers {peers} \
                 --max-streams {MAX_STREAMS} --tls-ca {CA} --tls-cert {name}.crt --tls-key {name}.key --state-dir {name}"
            );
            let child = ChildProcess::start(&name, folder, &args, ports)?;
            replicas.all.push(ReplicaProcess { xds, grpc, admin, child });
        }
        let loaded = poll_until(async || match replicas.ensure_running() {
            Ok(()) => replicas.common_config_hash().await.map(Ok),
            Err(error) => Some(Err(error)),
        });
        loaded.await.with_context(|| {
            format!("the replicas have not all reported the same configuration in {TIMEOUT:?}")
        })??;
        Ok(replicas)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &ReplicaProcess> {
        self.all.iter()
    }

    pub(super) fn admin(&self) -> SocketAddr {
        self.all[0].admin
    }

    pub(super) fn file(&self) -> PathBuf {
        self.folder.join(FILE)
    }

    pub(super) fn write(&self, config: &str) -> Result<()> {
        let temporary = self.folder.join(".draft");
        write(&temporary, config)?;
        fs::rename(temporary, self.file()).context("cannot replace the demo's file")
    }

    /// Fails if a replica has exited.
    pub(super) fn ensure_running(&mut self) -> Result<()> {
        self.all.iter_mut().try_for_each(|replica| replica.child.ensure_running())
    }

    /// Each replica's report, if all answer.
    pub(super) async fn reports(&self) -> Option<Vec<ReplicaReport>> {
        join_all(self.iter().map(|replica| report(replica.grpc))).await.into_iter().collect()
    }

    /// Why a change has halted, as `steerway status` says it.
    pub(super) async fn halt_cause(&self) -> Result<Option<String>> {
        let request =
            http::Request::get("/v1/status?limit=0").header("host", "localhost").body(String::new())?;
        let ask =
            async { http1::send(Box::new(TcpStream::connect(self.admin()).await?), request, 1 << 20).await };
        let (_, body) = timeout(TIMEOUT, ask).await.context("a replica does not tell its status")??;
        let Status { rollouts, .. } = serde_json::from_slice(&body)?;
        Ok(rollouts.into_iter().find_map(|rollout| rollout.cause))
    }

    /// The config hash, if all replicas are fresh and agree on it.
    pub(super) async fn common_config_hash(&self) -> Option<u64> {
        let reports = self.reports().await?;
        let state = reports.first()?.state;
        reports
            .iter()
            .all(|report| report.condition() == ServerCondition::Fresh && report.state == state)
            .then_some(state)
    }
}

async fn report(replica: SocketAddr) -> Option<ReplicaReport> {
    let address = PeerAddress::Tcp(replica);
    let server = Candidate { target: DialTarget::Fixed(address.clone()), address, priority: 0 };
    let connection = Dialer::for_servers(None).connect(&server).await.ok()?;
    fetch_report(ServerConnection { server: &server, connection: &connection }).await.ok()
}

/// The CA's key is never written to disk.
fn create_ca(folder: &Path) -> Result<CertifiedIssuer<'static, KeyPair>> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "Steerway demo");
    let ca = CertifiedIssuer::self_signed(params, KeyPair::generate()?)?;
    write(&folder.join(CA), &ca.pem())?;
    Ok(ca)
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {path:?}"))
}
